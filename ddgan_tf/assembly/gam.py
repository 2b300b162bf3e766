"""The generative adversarial metric (Im et al. 2016): two runs swap critics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from ddgan_tf.assembly.models import open_sampler
from ddgan_tf.assembly.planning import make_plan
from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.inference.catalog import LATEST
from ddgan_tf.settings import Recipe
from ddgan_tf.training.gan import GAN
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.run_folder import RunFolder

COMPARABLE = 1.25  # The test ratio must lie within this factor of 1.
BATCH = 32


class Contestant:
    def __init__(self, run_dir: Path, dataset: Dataset) -> None:
        stored = RunFolder(run_dir).description()
        if stored["data"]["fingerprint"] != dataset.fingerprint:
            raise UserError(f"{run_dir} was not trained on {dataset.folder}, so the comparison would not be valid.")
        self.plan = make_plan(dataset, Recipe.from_json(stored))
        self.objective = self.plan.build_objective(self.plan.build_generator())
        if "clip" not in self.objective.critics or self.plan.recipe.losses.loss != "logistic":
            raise UserError(
                f"The comparison is not valid: {run_dir} has no critic that calls a whole clip real or fake.\n"
                "It needs the deconv generator, its clip critic, and --loss=logistic."
            )
        if not RunFolder(run_dir).restore(GAN(self.objective, self.plan.recipe.training).state()).critic_share:
            raise UserError(f"{run_dir} has no checkpoint with trained critics yet.")
        self.sampler = open_sampler(run_dir / LATEST, select_sums=False)

    def share_called_real(self, indices: np.ndarray, clips: np.ndarray) -> float:
        """Averaged over its critics, for clips of the captions at `indices` in the data set."""
        called = []
        for start in range(0, len(clips), BATCH):
            video = tf.constant(clips[start : start + BATCH])
            batch = {"tokens": tf.gather(self.plan.tokens, indices[start : start + BATCH]), "video": video}
            shown = self.objective.real(batch, Noise(0, start, len(video)))
            verdicts = (critic(shown.images[name], shown.code) for name, critic in self.objective.critics.items())
            called.append(np.mean([np.mean(verdict.realism > 0, 1) for verdict in verdicts], 0))
        return float(np.concatenate(called).mean())


def compare(first: Path, second: Path, data_dir: str, samples: int) -> dict[str, Any]:
    dataset = Dataset.open(Path(data_dir)) if data_dir else RunFolder(first).find_data()
    indices = dataset.indices("test")[:samples]
    if not indices.size:
        raise UserError(f"{dataset.folder} has no test split.")
    rivals = Contestant(first, dataset), Contestant(second, dataset)
    real = np.stack([read_stored_clip(dataset, index) for index in indices])
    fakes = [rival.sampler.generate([dataset.rows[index].text for index in indices]) for rival in rivals]
    test_errors = [1 - rival.share_called_real(indices, real) for rival in rivals]
    sample_errors = [rival.share_called_real(indices, other) for rival, other in zip(rivals, fakes[::-1], strict=True)]
    steps = [rival.sampler.notes["step"] for rival in rivals]
    return {"samples": len(indices), "steps": steps, **judge(test_errors, sample_errors, [str(first), str(second)])}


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
