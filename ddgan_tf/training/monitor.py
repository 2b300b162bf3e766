"""What a run reports: TensorBoard, `stats.jsonl`, sample sheets and validation scores."""

import json
from collections.abc import Sequence
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import tensorflow as tf
from tensorboard.plugins.image.metadata import create_summary_metadata

from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.evaluation.observation import observe
from ddgan_tf.evaluation.scores import Figures, caption_figures
from ddgan_tf.files import atomic_file
from ddgan_tf.media.gif import encode_gif
from ddgan_tf.media.sheets import spaced_frames, tile
from ddgan_tf.networks.blocks import Tensor
from ddgan_tf.networks.generators import build_generator
from ddgan_tf.training.plan import Plan

SAMPLES = 8
DRAW_BATCH = 32
# Generation seeds are never negative, so no reported figure uses the noise that chose a checkpoint.
VALIDATION_KEY = (-1, -1)


class Monitor:
    def __init__(self, plan: Plan, folder: Path, first_step: int) -> None:
        self.plan, self.folder = plan, folder
        self.writer = tf.summary.create_file_writer(str(folder / "tensorboard"))
        self.generator = build_generator(plan.blueprint)
        signature = [
            tf.TensorSpec((None, plan.blueprint.max_tokens), tf.int32),
            tf.TensorSpec((None, self.generator.noise_size)),
        ]
        self._draw = tf.function(self.generator.draw, input_signature=signature, autograph=False)

        dataset = plan.dataset
        # Imported captions may have words that only the validation split uses, so their samples come from train.
        indices = dataset.indices("validation" if plan.blueprint.has_grammar else "train")
        self.is_scored = plan.blueprint.has_grammar and plan.training.validation_clips > 0
        self.indices = np.random.default_rng(0).permutation(indices)[
            : max(SAMPLES, plan.training.validation_clips * self.is_scored)
        ]
        self.captions = [dataset.rows[index].text for index in self.indices]
        self.noise = tf.random.stateless_normal([len(self.indices), self.generator.noise_size], VALIDATION_KEY)
        self.real_samples = np.stack([read_stored_clip(dataset, index) for index in self.indices[:SAMPLES]])
        if self.is_scored:
            self.real = observe(
                zip(self.captions, (read_stored_clip(dataset, index) for index in self.indices), strict=True),
                dataset.info,
            )
        self._forget_after(first_step)

    def _forget_after(self, step: int) -> None:
        """Steps past the checkpoint that the run resumes from will be taken again."""
        stats = self.folder / "stats.jsonl"
        lines = stats.read_text(encoding="utf-8").splitlines() if stats.exists() else []
        self.stats = [line for line in lines if json.loads(line)["step"] <= step]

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

    def validate(self, step: int, weights: Sequence[Tensor]) -> Figures:
        """Draw the fixed samples with `weights`, and score them if the reader applies."""
        self.generator.set_weights([weight.numpy() for weight in weights])
        tokens = tf.gather(self.plan.tokens, self.indices)
        batches = (slice(start, start + DRAW_BATCH) for start in range(0, len(tokens), DRAW_BATCH))
        clips = np.concatenate([self._draw(tokens[rows], self.noise[rows]) for rows in batches])
        self._show(step, clips[:SAMPLES])
        if not self.is_scored:
            return {}
        figures = caption_figures(observe(zip(self.captions, clips, strict=True), self.plan.dataset.info), self.real)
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
