"""The generative adversarial metric (Im et al. 2016): two runs swap critics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import tensorflow as tf

from ddgan_tf.config import CriticSettings, GeneratorSettings, TrainingSettings
from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.inference.catalog import LATEST
from ddgan_tf.inference.sampler import Sampler
from ddgan_tf.training.games.base import ClipGame
from ddgan_tf.training.gan import GAN
from ddgan_tf.training.plan import make_plan
from ddgan_tf.training.run_folder import RunFolder

COMPARABLE = 1.25  # The test ratio must lie within this factor of 1.
BATCH = 32


class Contestant:
    def __init__(self, run_dir: Path, dataset: Dataset) -> None:
        stored = RunFolder(run_dir).description()
        if stored["data"]["fingerprint"] != dataset.fingerprint:
            raise UserError(f"{run_dir} was not trained on {dataset.folder}, so the comparison would not be valid.")
        self.plan = make_plan(
            dataset,
            GeneratorSettings.from_json(stored["blueprint"]["settings"]),
            CriticSettings.from_json(stored["critics"]),
            TrainingSettings.from_json(stored["training"]),
        )
        gan = GAN(self.plan)
        if "clip" not in gan.game.critics or self.plan.training.loss != "logistic":
            raise UserError(
                f"The comparison is not valid: {run_dir} has no critic that calls a whole clip real or fake.\n"
                "It needs --loss=logistic, --clip_widths, and --nouse_tracks if the generator is layered."
            )
        if not RunFolder(run_dir).restore(gan.state()).step:
            raise UserError(f"{run_dir} has no checkpoint yet.")
        self.game, self.sampler = cast(ClipGame, gan.game), Sampler(run_dir / LATEST, select_legible=False)

    def share_called_real(self, indices: np.ndarray, clips: np.ndarray) -> float:
        """Averaged over its critics, for clips of the captions at `indices` in the data set."""
        called = []
        for start in range(0, len(clips), BATCH):
            batch = {
                "tokens": tf.gather(self.plan.tokens, indices[start : start + BATCH]),
                "video": clips[start : start + BATCH],
            }
            # Another run's clips have no tracks, so a critic of single glyphs has no vote.
            images = ClipGame.real(self.game, batch, tf.constant([0, start], tf.int64)).images
            code = self.game.encoders["caption"](batch["tokens"])
            critics = self.game.critics
            votes = [np.mean(critics[name](images[name], code).realism > 0, 1) for name in images if name in critics]
            called.append(np.mean(votes, 0))
        return float(np.concatenate(called).mean())


def compare(first: Path, second: Path, data_dir: str, samples: int) -> dict[str, Any]:
    dataset = Dataset.open(Path(data_dir or RunFolder(first).description()["data"]["folder"]))
    indices = dataset.indices("test")[:samples]
    if not indices.size:
        raise UserError(f"{dataset.folder} has no test split.")
    rivals = Contestant(first, dataset), Contestant(second, dataset)
    real = np.stack([read_stored_clip(dataset, index) for index in indices])
    fakes = [rival.sampler.generate([dataset.rows[index].text for index in indices]) for rival in rivals]
    test_errors = [1 - rival.share_called_real(indices, real) for rival in rivals]
    sample_errors = [rival.share_called_real(indices, other) for rival, other in zip(rivals, fakes[::-1], strict=True)]
    return {"samples": len(indices), **judge(test_errors, sample_errors, [str(first), str(second)])}


def judge(test_errors: Sequence[float], sample_errors: Sequence[float], names: Sequence[str]) -> dict[str, Any]:
    """From each run's critics' error rates: on real test clips, and on the other run's samples."""
    test_ratio, sample_ratio = (mine / theirs if theirs else None for mine, theirs in (test_errors, sample_errors))
    is_valid = test_ratio is not None and 1 / COMPARABLE <= test_ratio <= COMPARABLE
    if not is_valid:
        verdict = "Not valid: the critics' error rates on real test clips are not alike."
    elif sample_errors[0] == sample_errors[1]:
        verdict = "A tie."
    else:
        verdict = f"{names[sample_errors[0] > sample_errors[1]]} wins: it fools the other's critics more often."
    figures = {
        "test_errors": test_errors,
        "sample_errors": sample_errors,
        "test_ratio": test_ratio,
        "sample_ratio": sample_ratio,
    }
    return {**figures, "valid": is_valid, "verdict": verdict}
