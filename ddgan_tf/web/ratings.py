"""A rating study as one SQLite file: its clips, its raters and their ratings."""

import csv
import math
import random
import sqlite3
import statistics
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from ddgan_tf.errors import UserError
from ddgan_tf.files import atomic_file
from ddgan_tf.text.lists import to_cell

FORMAT = 1
CRITERIA = ("realism", "relevance", "coherence")
SCALE = range(1, 11)
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE clip (id INTEGER PRIMARY KEY, source TEXT NOT NULL, caption TEXT NOT NULL, gif BLOB NOT NULL);
CREATE TABLE rating (
    rater TEXT NOT NULL, clip INTEGER NOT NULL REFERENCES clip,
    realism INTEGER NOT NULL, relevance INTEGER NOT NULL, coherence INTEGER NOT NULL,
    comment TEXT NOT NULL, given_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (rater, clip)
);
"""


class Turn(NamedTuple):
    clip: int | None  # None when the rater has finished.
    caption: str
    done: int
    total: int


class Mean(NamedTuple):
    source: str
    criterion: str
    raters: int
    mean: float
    margin: float | None  # Of a 95% interval. One rater gives none.


class Study:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise UserError(f"{path} does not exist. Start a study with --models=A,B.")
        try:
            with self._transaction() as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT:
                    raise UserError(
                        f"{path} has format {version}, and this release reads up to {FORMAT}. Upgrade ddgan-tf."
                    )
                self.captions = dict(database.execute("SELECT id, caption FROM clip"))
                self.sources = {source for (source,) in database.execute("SELECT DISTINCT source FROM clip")}
        except sqlite3.DatabaseError as error:
            raise UserError(f"{path} is not a study ({error}).") from error

    @classmethod
    def create(cls, path: Path, clips: Iterable[tuple[str, str, bytes]]) -> "Study":
        """From each clip's source, caption and GIF. They are numbered at random, so a number gives nothing away."""
        shuffled = list(clips)
        random.SystemRandom().shuffle(shuffled)
        with atomic_file(path) as partial, closing(sqlite3.connect(partial)) as database, database:
            database.executescript(_SCHEMA)
            database.executemany("INSERT INTO clip (source, caption, gif) VALUES (?, ?, ?)", shuffled)
        return cls(path)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            yield database

    def gif(self, clip: int) -> bytes:
        with self._transaction() as database:
            return database.execute("SELECT gif FROM clip WHERE id = ?", (clip,)).fetchone()[0]

    def turn(self, rater: str) -> Turn:
        """Each rater has an order of their own, the same at every visit."""
        with self._transaction() as database:
            rated = {clip for (clip,) in database.execute("SELECT clip FROM rating WHERE rater = ?", (rater,))}
        order = random.Random(rater).sample(sorted(self.captions), len(self.captions))
        clip = next((clip for clip in order if clip not in rated), None)
        return Turn(clip, self.captions.get(clip, ""), len(rated), len(order))

    def rate(self, rater: str, clip: int, scores: list[int], comment: str) -> None:
        """A form that is sent twice keeps its first answer."""
        with self._transaction() as database:
            database.execute(
                "INSERT OR IGNORE INTO rating (rater, clip, realism, relevance, coherence, comment) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (rater, clip, *scores, comment),
            )

    def means(self) -> list[Mean]:
        """One rater's ratings are not independent, so the interval is over the raters' own means."""
        means = []
        with self._transaction() as database:
            for source in sorted(self.sources):
                for criterion in CRITERIA:
                    query = f"SELECT avg({criterion}) FROM rating JOIN clip ON clip = id "
                    query += "WHERE source = ? GROUP BY rater"
                    scores = [score for (score,) in database.execute(query, (source,))]
                    if scores:
                        means.append(Mean(source, criterion, len(scores), statistics.mean(scores), _margin(scores)))
        return means

    def export(self, file: TextIO) -> None:
        columns = ("rater", "source", "caption", *CRITERIA, "comment", "given_at")
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT {', '.join(columns)} FROM rating JOIN clip ON clip = id ORDER BY rating.rowid"
            )
            csv.writer(file).writerows([columns, *([to_cell(str(cell)) for cell in row] for row in rows)])


def _margin(scores: list[float]) -> float | None:
    freedom = len(scores) - 1
    if not freedom:
        return None
    # Student's t at 97.5%: exact for few raters, and within 0.5% from its expansion after that.
    t = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}.get(freedom, 1.96 + 2.372 / freedom + 2.823 / freedom**2)
    return t * statistics.stdev(scores) / math.sqrt(len(scores))
