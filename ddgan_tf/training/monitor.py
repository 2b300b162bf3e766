"""What a run reports: TensorBoard, `stats.jsonl`, sample sheets and validation scores."""

import json
from collections.abc import Mapping
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import tensorflow as tf
from tensorboard.plugins.image.metadata import create_summary_metadata

from ddgan_tf.archive import assign
from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import IMPORTED
from ddgan_tf.evaluation.metrics import Figures
from ddgan_tf.files import atomic_file
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.sheets import spaced_frames, tile
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.training.plan import Plan

SAMPLES = 8
DRAW_BATCH = 32
# Generation seeds are never negative, so no reported figure uses the noise that chose a checkpoint.
VALIDATION_KEY = (-1, -1)


class Monitor:
    def __init__(self, plan: Plan, folder: Path, first_step: int) -> None:
        self.plan, self.folder = plan, folder
        self.writer = tf.summary.create_file_writer(str(folder / "tensorboard"))
        self.generator = plan.build_generator()
        signature = [
            tf.TensorSpec((None, plan.config.max_tokens), tf.int32),
            tf.TensorSpec((None, self.generator.noise_size)),
        ]
        self._draw = tf.function(self.generator.draw, input_signature=signature, autograph=False)

        dataset = plan.dataset
        # Free captions may have words that only the validation split uses, so their samples come from train.
        indices = dataset.indices("train" if dataset.info.kind == IMPORTED else "validation")
        scored = plan.recipe.training.validation_clips
        self.indices = np.random.default_rng(0).permutation(indices)[: max(SAMPLES, scored)]
        self.captions = [dataset.rows[index].text for index in self.indices]
        self.noise = tf.random.stateless_normal([len(self.indices), self.generator.noise_size], VALIDATION_KEY)
        self.real_samples = np.stack([read_stored_clip(dataset, index) for index in self.indices[:SAMPLES]])
        real = zip(self.captions, (read_stored_clip(dataset, index) for index in self.indices), strict=True)
        self.score = plan.validator(real) if scored else None
        self._forget_after(first_step)

    def _forget_after(self, step: int) -> None:
        """Steps past the checkpoint that the run resumes from will be taken again."""
        stats = self.folder / "stats.jsonl"
        lines = stats.read_text(encoding="utf-8-sig", errors="replace").splitlines() if stats.exists() else []
        # A line that someone has added is theirs, and stays.
        self.stats = [line for line in lines if line.strip() and _step_of(line) <= step]

    def scalars(self, step: int, figures: Figures) -> None:
        with self.writer.as_default(step):
            for name, value in figures.items():
                if value is not None:
                    tf.summary.scalar(name, value)

    def record(self, step: int, figures: Figures) -> None:
        self.stats.append(json.dumps({"step": step, **figures}))
        with atomic_file(self.folder / "stats.jsonl") as partial:
            partial.write_text("\n".join(self.stats) + "\n", encoding="utf-8")
        self.writer.flush()

    def validate(self, step: int, weights: Mapping[str, np.ndarray]) -> Figures:
        """Draw the fixed samples with `weights`, and score them."""
        assign(named_weights(self.generator), weights, self.folder)
        tokens = tf.gather(self.plan.tokens, self.indices)
        batches = (slice(start, start + DRAW_BATCH) for start in range(0, len(tokens), DRAW_BATCH))
        clips = np.concatenate([self._draw(tokens[rows], self.noise[rows]) for rows in batches])
        self._show(step, clips[:SAMPLES])
        if self.score is None:
            return {}
        figures = self.score(zip(self.captions, clips, strict=True))
        self.scalars(step, {f"validation/{name}": value for name, value in figures.items()})
        return figures

    def _show(self, step: int, clips: np.ndarray) -> None:
        both = np.stack([clips, self.real_samples])  # [2,N,T,H,W,C]
        with atomic_file(self.folder / "samples" / f"step-{step:09d}.png") as partial:
            iio.imwrite(partial, tile(spaced_frames(np.concatenate([clips, self.real_samples[:2]]), 16)).squeeze())
        animation = tile(np.moveaxis(both, 2, 0))
        _, height, width, _ = animation.shape
        metadata = create_summary_metadata(None, "Generated clips above, and real clips of the same captions below.")
        with self.writer.as_default(step):
            tf.summary.write("samples", [str(width), str(height), encode_gif(animation)], metadata=metadata)


def _step_of(line: str) -> int:
    try:
        return int(json.loads(line)["step"])
    except (ValueError, KeyError, TypeError):
        return 0
