"""A data set on disk: GIFs, `metadata.csv` and `dataset.json`."""

import csv
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_folder, content_hash, parse_versioned, write_json
from ddgan_tf.text.lists import from_cell, to_cell

FORMAT = 1
SPLITS = ("train", "validation", "test")
IMPORTED = "imported"


@dataclass(frozen=True)
class DatasetInfo:
    kind: str  # The scene that made it, or IMPORTED.
    frames: int
    size: int
    channels: int
    # For made sets: a glyph is a square of `glyph_size`, whose ink stays in the middle `glyph_width` columns.
    glyph_size: int = 28
    glyph_width: int = 28
    recipe: dict[str, Any] = field(default_factory=dict)  # The settings that it was made with.


class Row(NamedTuple):
    file_name: str
    text: str
    split: str
    held_out: bool = False  # Its caption is a combination that the train split never shows.
    video: str = ""  # Clips that were cut from one video have the same number here.


@dataclass(frozen=True)
class Dataset:
    folder: Path
    info: DatasetInfo
    rows: list[Row]
    written_digest: str  # Of the clips, when the set was written.

    @classmethod
    def open(cls, folder: Path) -> "Dataset":
        description = folder / "dataset.json"
        if not description.is_file():
            problem = "is not a whole data set: it has no dataset.json" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Use `ddgan dataset make` or `ddgan dataset import`.")
        _, stored = parse_versioned(description.read_bytes(), description, FORMAT)
        metadata = folder / "metadata.csv"
        try:
            with metadata.open(encoding="utf-8-sig", newline="") as lines:
                rows = [
                    Row(
                        row["file_name"],
                        from_cell(row["text"]),
                        row["split"],
                        row.get("held_out") == "1",
                        row.get("video") or "",
                    )
                    for row in csv.DictReader(lines)
                ]
        except (KeyError, ValueError, csv.Error) as error:
            raise UserError(f"{metadata} must be UTF-8 with columns file_name,text,split ({error}).") from error
        if len(rows) != (expected := stored.pop("clips")):
            raise UserError(f"{metadata} lists {len(rows)} clips, not {expected}. Make or import the set again.")
        written_digest = stored.pop("clips_sha256")
        return cls(folder, DatasetInfo(**stored), rows, written_digest)

    def indices(self, split: str) -> np.ndarray:
        return np.flatnonzero([row.split == split for row in self.rows])

    @cached_property
    def digest(self) -> str:
        """Of the clips as they are now, in the order in which they were written."""
        digest = hashlib.sha256()
        for name in sorted((row.file_name for row in self.rows), key=lambda name: (len(name), name)):
            try:
                digest.update((self.folder / name).read_bytes())
            except FileNotFoundError as error:
                raise UserError(f"{self.folder / name} is missing. Make or import the set again.") from error
        return digest.hexdigest()

    @property
    def fingerprint(self) -> str:
        """Changes with any clip or caption, but not when the folder moves."""
        return content_hash(json.dumps([self.digest, [row[:4] for row in self.rows]]).encode())


class DatasetWriter:
    """Collects clips in a scratch folder. Get one from `write_dataset`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows: list[Row] = []
        self._digest = hashlib.sha256()
        (folder / "clips").mkdir()

    def add(self, gif: bytes, text: str, split: str, held_out: bool = False, video: str = "") -> None:
        file_name = f"clips/{len(self.rows):06d}.gif"
        (self.folder / file_name).write_bytes(gif)
        self._digest.update(gif)
        self.rows.append(Row(file_name, text, split, held_out, video))

    def finish(self, info: DatasetInfo) -> None:
        with (self.folder / "metadata.csv").open("w", encoding="utf-8", newline="") as lines:
            cells = [(name, to_cell(text), split, int(held), video) for name, text, split, held, video in self.rows]
            csv.writer(lines).writerows([Row._fields, *cells])
        contents = {"clips": len(self.rows), "clips_sha256": self._digest.hexdigest()}
        write_json(self.folder / "dataset.json", {"format": FORMAT, **asdict(info), **contents})


@contextmanager
def write_dataset(folder: Path, info: DatasetInfo) -> Iterator[DatasetWriter]:
    """The data set appears at `folder` whole, or not at all."""
    with atomic_folder(folder, last="dataset.json") as partial:
        writer = DatasetWriter(partial)
        yield writer
        writer.finish(info)
