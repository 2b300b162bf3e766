"""The training loop."""

import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from ddgan_tf.data.pipeline import Batch, read_stored_clip
from ddgan_tf.errors import UserError
from ddgan_tf.evaluation.metrics import Figures
from ddgan_tf.inference.catalog import BEST, LATEST
from ddgan_tf.inference.model_file import ModelFile, save_model
from ddgan_tf.training.determinism import sums_as_written
from ddgan_tf.training.gan import GAN
from ddgan_tf.training.monitor import Monitor
from ddgan_tf.training.plan import Plan
from ddgan_tf.training.run_folder import Progress, RunFolder
from ddgan_tf.training.signals import catch_stop_signals
from ddgan_tf.training.warm_start import start_from
from ddgan_tf.training.workers import check_workers_agree, from_workers

LOG_EVERY = 50
CRITIC_FADE = 0.15  # The share of a run over which the critics are faded in, if they wait.


def train(
    plan: Plan, run_dir: Path, strategy: tf.distribute.Strategy, stop_after: int = 0, init_from: ModelFile | None = None
) -> Progress:
    """Start or resume the run in `run_dir`. `stop_after` pauses it after that many more steps."""
    if plan.recipe.training.batch_size % strategy.num_replicas_in_sync:
        raise UserError(f"--batch_size must divide among the {strategy.num_replicas_in_sync} replicas.")
    folder, is_writer = RunFolder(run_dir), strategy.extended.should_checkpoint
    with folder.claim() if is_writer else nullcontext(), sums_as_written():
        if folder.checkpoints():
            plan.check_resumes(folder.description(), run_dir)
        try:
            trainer = Trainer(plan, folder, strategy, is_writer, init_from)
            trainer.run(stop_after)
        except (tf.errors.InvalidArgumentError, tf.errors.NotFoundError):
            # TensorFlow does not say which file it could not decode. Reading them one by one does.
            for index in range(len(plan.dataset.rows)):
                read_stored_clip(plan.dataset, index)
            raise
        except tf.errors.ResourceExhaustedError as error:
            raise UserError(f"Out of disk space or memory: {error.message.splitlines()[0]}") from error
        except (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError) as error:
            raise UserError(
                "Another worker was lost. Restart every worker to resume from the last checkpoint."
            ) from error
    return trainer.progress


class Trainer:
    def __init__(
        self,
        plan: Plan,
        folder: RunFolder,
        strategy: tf.distribute.Strategy,
        is_writer: bool,
        init_from: ModelFile | None,
    ) -> None:
        self.plan, self.folder, self.strategy, self.settings = plan, folder, strategy, plan.recipe.training
        keras.utils.set_random_seed(self.settings.seed)
        keras.config.set_dtype_policy(self.settings.precision)
        try:
            with strategy.scope():
                self.gan = GAN(plan.build_objective(plan.build_generator()), self.settings)
        finally:
            keras.config.set_dtype_policy("float32")
        self.progress = folder.restore(self.gan.state())
        self.record = plan.describe(folder.description() if self.progress.step else None, self.progress.step)
        check_workers_agree(strategy, self.progress.step, plan)
        if init_from and not self.progress.step:
            start_from(init_from, plan.config, self.gan)
        self.monitor: Monitor | None = None
        self.is_writer = is_writer

    def _compile(
        self, replica_step: Callable[..., dict[str, tf.Tensor]], average: bool
    ) -> Callable[..., dict[str, tf.Tensor]]:
        def with_known_shapes(batch: Batch, *others: tf.Tensor) -> dict[str, tf.Tensor]:
            # A distributed iterator forgets the batch size, though every batch is full.
            rows = self.settings.batch_size // self.strategy.num_replicas_in_sync
            known = {name: tf.ensure_shape(part, [rows, *part.shape[1:]]) for name, part in batch.items()}
            return tf.distribute.get_replica_context().all_reduce("SUM", replica_step(known, *others))

        # XLA makes Conv3D many times slower than oneDNN on a CPU.
        @tf.function(jit_compile=False, autograph=False)
        def run(batch: Batch, step: tf.Tensor, critic_share: tf.Tensor | None, rate: tf.Tensor) -> dict[str, tf.Tensor]:
            self.gan.set_rate(rate)
            figures = self.strategy.run(with_known_shapes, (batch, step, critic_share))
            if average:
                self.gan.update_average(step)
            return self.strategy.experimental_local_results(figures)[0]

        return run

    def _critic_share(self) -> tf.Tensor | None:
        """None until the critics join. They stay if the run is then made longer."""
        start = self.gan.objective.critic_start
        due = min((self._fraction_done() - start) / CRITIC_FADE, 1.0) if start else 1.0
        self.progress.critic_share = max(self.progress.critic_share, due)
        return tf.constant(self.progress.critic_share, tf.float32) if self.progress.critic_share else None

    def _fraction_done(self) -> float:
        if self.settings.max_minutes:
            return self.progress.seconds / 60 / self.settings.max_minutes
        return self.progress.step / self.settings.steps

    def run(self, stop_after: int) -> None:
        settings, losses, progress = self.settings, self.plan.recipe.losses, self.progress
        if self._fraction_done() >= 1:
            print(
                f"{self.folder.path} is complete at step {progress.step}. Raise --steps or --max_minutes to go on.",
                file=sys.stderr,
            )
            return
        if self.is_writer:
            if not progress.step:
                self.folder.describe(self.record)
            self.monitor = Monitor(self.plan, self.folder.path, progress.step)
        batches = iter(
            self.strategy.distribute_datasets_from_function(
                lambda context: self.plan.batches(progress.step, context),
                # On a CPU, the batches are already where they are needed.
                tf.distribute.InputOptions(experimental_fetch_to_device=bool(tf.config.list_logical_devices("GPU"))),
            )
        )
        # Updates cannot sit inside a `tf.cond` under a strategy, so the penalty is traced apart.
        train_step, penalty_step = (
            self._compile(self.gan.train_step, True),
            self._compile(self.gan.penalty_step, False),
        )
        last_step = progress.step + stop_after if stop_after else math.inf
        recent: dict[str, list[tf.Tensor | float]] = defaultdict(list)
        clock = time.process_time if settings.clock == "cpu" else time.monotonic
        started, summary, is_over = clock() - progress.seconds, {}, False
        bar = tqdm(
            total=1,
            initial=self._fraction_done(),
            disable=self.monitor is None,
            mininterval=0.5 if sys.stderr.isatty() else 30,
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )
        with catch_stop_signals() as signals, bar:
            while not is_over:
                asked = time.monotonic()
                batch = next(batches)
                fetched = time.monotonic()
                rate = min(1.0, (1 - self._fraction_done()) / max(settings.decay_fraction, 1e-9))
                critic_share = self._critic_share()
                inputs = batch, tf.constant(progress.step, tf.int64), critic_share, tf.constant(rate)
                figures = train_step(*inputs)
                is_judged = critic_share is not None and self.gan.objective.critics
                if is_judged and losses.penalty_weight and progress.step % losses.penalty_every == 0:
                    figures |= penalty_step(*inputs)
                # Workers go by their mean clock, and all stop if one is told to.
                is_stopped, progress.seconds = (
                    from_workers(self.strategy, len(signals), clock() - started).mean(0).tolist()
                )
                progress.step += 1
                for name, value in figures.items():
                    recent[name].append(value)  # They stay on the device until they are summarised.
                recent["seconds"].append(time.monotonic() - asked)
                recent["waited"].append(fetched - asked)

                is_over = bool(is_stopped) or progress.step >= last_step or self._fraction_done() >= 1
                is_due = is_over or progress.step % settings.checkpoint_every == 0
                if is_due or progress.step % LOG_EVERY == 0:
                    summary = self._summarise(recent)
                    bar.set_postfix_str(f"step {progress.step}, {summary['speed/clips_per_second']:.0f} clips/s", False)
                if is_due:
                    self._checkpoint(summary)
                bar.update(min(self._fraction_done(), 1) - bar.n)

    def _check_finite(self, values: float | np.ndarray, name: str) -> None:
        if not np.isfinite(values).all():
            raise UserError(
                f"Training stopped at step {self.progress.step}: {name} is not finite. The last checkpoint is kept.\n"
                "Resume with a lower --learning_rate."
            )

    def _summarise(self, recent: dict[str, list[tf.Tensor | float]]) -> Figures:
        means = {name: float(tf.reduce_mean(tf.stack(values))) for name, values in recent.items()}
        recent.clear()
        for name, value in means.items():
            self._check_finite(value, name)
        seconds, waited = means.pop("seconds"), means.pop("waited")
        summary: Figures = {
            **means,
            "speed/clips_per_second": self.settings.batch_size / seconds,
            "speed/input_wait": waited / seconds,
        }
        if self.monitor:
            self.monitor.scalars(self.progress.step, summary)
        return summary

    def _checkpoint(self, summary: Figures) -> None:
        progress, state = self.progress, {name: variable.numpy() for name, variable in self.gan.state().items()}
        for values in state.values():
            self._check_finite(values, "a weight")
        if self.monitor is None:
            return
        averaged = {name: state[f"average/{name}"] for name in self.gan.averaged}
        scores = self.monitor.validate(progress.step, averaged)
        accuracy, variety = scores.get("caption_accuracy"), scores.get("variety") or 0
        names = [LATEST]
        if accuracy is not None and variety >= self.settings.min_variety and accuracy >= progress.best_accuracy:
            progress.best_accuracy = accuracy
            names.append(BEST)
        notes = {"step": progress.step, "minutes": progress.seconds / 60, "validation": scores}
        notes |= {group: self.record[group] for group in ("critics", "losses", "training")}
        # The checkpoint comes last: if it exists, so does all that describes its step.
        self.folder.describe(self.record)
        for name in names:
            save_model(self.folder.path / name, self.plan.config, averaged, notes)
        self.monitor.record(progress.step, {"minutes": progress.seconds / 60, **scores, **summary})
        self.folder.save(progress, state)
        if accuracy is not None:
            tqdm.write(f"step {progress.step}: {accuracy:.1%} of clips right, variety {variety:.2f}", sys.stderr)
