"""Everything that defines a run."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from ddgan_tf.data.pipeline import Prepare, training_batches
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.metrics import CaptionedClips, Figures
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.settings import Recipe
from ddgan_tf.training.objective import Objective


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    recipe: Recipe
    config: ModelConfig
    tokens: tf.Tensor  # [N,S]: a row for each clip of the data set.
    prepare: Prepare
    build_generator: Callable[[], keras.Model]
    build_objective: Callable[[keras.Model], Objective]
    validator: Callable[[CaptionedClips], Callable[[CaptionedClips], Figures]]  # From real clips to a scorer.
    preset: str = ""  # The one that the recipe began from.

    def batches(self, first_step: int, context: tf.distribute.InputContext) -> tf.data.Dataset:
        size, seed = self.recipe.training.batch_size, self.recipe.training.seed
        return training_batches(self.dataset, self.tokens, self.prepare, size, seed, first_step, context)

    def describe(self, before: dict[str, Any] | None, step: int) -> dict[str, Any]:
        """The run's record. A setting that has changed since the record `before` goes into its history."""
        data = {"folder": str(self.dataset.folder.absolute()), "fingerprint": self.dataset.fingerprint}
        record = (before or {}) | {"preset": self.preset, "data": data, **asdict(self.recipe)}
        now, earlier = self.recipe.flat(), Recipe.from_json(before or record).flat()
        if changed := {name: value for name, value in earlier.items() if value != now[name]}:
            record["history"] = [*record.get("history", []), {"until_step": step, **changed}]
        return record

    def check_resumes(self, stored: dict[str, Any], run_dir: Path) -> None:
        """A run may change its length, rates and weights, but not its networks or its data."""
        before, now = Recipe.from_json(stored).architecture(), self.recipe.architecture()
        changes = [f"--{name} was {before[name]}, now {now[name]}" for name in now if before[name] != now[name]]
        if stored["data"]["fingerprint"] != self.dataset.fingerprint:
            changes.append(
                f"the data set in {self.dataset.folder} is not the one it had from {stored['data']['folder']}"
            )
        if changes:
            raise UserError(f"{run_dir} cannot resume: {'; '.join(changes)}.\nUndo that, or choose a new --run_dir.")
