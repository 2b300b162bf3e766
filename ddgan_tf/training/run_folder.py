"""A run's folder: its settings, checkpoints and models."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ddgan_tf.archive import DamagedArchive, assign, read_archive, save_archive
from ddgan_tf.data.store import Dataset
from ddgan_tf.errors import UserError
from ddgan_tf.files import PARTIAL_PREFIX, atomic_file, parse_versioned, write_json
from ddgan_tf.inference.catalog import BEST, LATEST
from ddgan_tf.migration import keeps_its_objective, migrate_checkpoint, migrate_run
from ddgan_tf.settings import Recipe

FORMAT = 2
KEPT_CHECKPOINTS = 2
LOCK = ".lock"
GUIDE = """\
A ddgan-tf training run. The command that started it also resumes it.

run.json       the settings, any that it had earlier, and the data set's fingerprint
latest.npz     the generator's averaged weights at the last checkpoint, which --model=RUN loads
best.npz       the same, at the highest validation accuracy that kept variety (made data sets only)
checkpoints/   everything needed to resume; the last two are kept
stats.jsonl    losses and validation scores, one line for each checkpoint
samples/       the same captions and noise at each checkpoint, above real clips
tensorboard/   for `tensorboard --logdir`
"""


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    best_accuracy: float = -1.0
    critic_share: float = 0.0  # How far the critics have been faded in.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Become the folder's only writer. The system drops the lock if the process dies."""
        others = [entry for entry in self.path.glob("*") if not entry.name.startswith(".")]
        if others and not (self.path / "run.json").exists():
            raise UserError(f"{self.path} holds other files and is not a run. Choose another --run_dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise UserError(f"Another run is using {self.path}. Stop it, or choose another --run_dir.") from error
        try:
            if not self.checkpoints() and any((self.path / name).exists() for name in (LATEST, BEST)):
                raise UserError(
                    f"{self.path} holds a model, but no checkpoint to resume from, and is left as it is.\n"
                    f"Choose another --run_dir; add --init_from={self.path} to start from that model."
                )
            for leftover in self.path.rglob(f"{PARTIAL_PREFIX}*"):
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
            yield
        finally:
            lock.release()

    def description(self) -> dict[str, Any]:
        file = self.path / "run.json"
        if not file.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no run.json.")
        version, stored = parse_versioned(file.read_bytes(), file, FORMAT)
        try:
            stored = migrate_run(stored) if version == 1 else stored
            Recipe.from_json(stored), stored["data"]["fingerprint"], stored["data"]["folder"]
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{file} is damaged ({error!r}). Start a new run with --init_from={self.path}.") from error
        return stored

    def find_data(self) -> Dataset:
        """Where the run recorded it, or at the end of that path beside the run, if the two have moved together."""
        recorded = self.description()["data"]
        folder = Path(recorded["folder"])
        tails = [Path(*folder.parts[start:]) for start in range(len(folder.parts))]
        for candidate in [folder, *(parent / tail for parent in self.path.absolute().parents for tail in tails)]:
            with suppress(UserError, OSError):
                if (dataset := Dataset.open(candidate)).fingerprint == recorded["fingerprint"]:
                    return dataset
        raise UserError(f"The clips that {self.path} learnt from are no longer in {folder}. Give --data_dir.")

    def describe(self, description: dict[str, Any]) -> None:
        write_json(self.path / "run.json", {"format": FORMAT, **description})
        if not (guide := self.path / "README.txt").exists():
            with atomic_file(guide) as partial:
                partial.write_text(GUIDE, encoding="utf-8")

    def checkpoints(self) -> list[Path]:
        """Newest first."""
        return sorted((self.path / "checkpoints").glob("step-*.npz"), reverse=True)

    def save(self, progress: Progress, state: Mapping[str, Any]) -> None:
        path = self.path / "checkpoints" / f"step-{progress.step:09d}.npz"
        save_archive(path, asdict(progress), state)
        # A later name can only be a damaged checkpoint, which this run has fallen back from.
        for old in [other for other in self.checkpoints() if other <= path][KEPT_CHECKPOINTS:]:
            old.unlink()

    def restore(self, state: Mapping[str, Any]) -> Progress:
        """Load the newest checkpoint that is whole, if there is any checkpoint."""
        for path in self.checkpoints():
            try:
                return self._load(path, state)
            except DamagedArchive:
                print(f"{path} is damaged: falling back to the checkpoint before it.", file=sys.stderr)
        if self.checkpoints():
            raise UserError(f"No checkpoint in {self.path} is whole. Start a new run with --init_from={self.path}.")
        return Progress()

    def _load(self, path: Path, state: Mapping[str, Any]) -> Progress:
        version, description, arrays = read_archive(path)
        progress = Progress(**description)
        if version == 1:
            old_run = self.description()["format_1"]
            arrays, progress.critic_share = migrate_checkpoint(old_run, arrays), 1.0
            state = {name: variable for name, variable in state.items() if name in arrays}
            if not keeps_its_objective(old_run):
                progress.critic_share = 0.0
                print(
                    f"{self.path} began under an objective that this release no longer has. Its generator goes on "
                    "under the new objective, and the networks that train it start afresh.",
                    file=sys.stderr,
                )
        assign(state, arrays, path)
        return progress
