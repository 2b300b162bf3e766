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

FORMAT = 2
CRITERIA = ("realism", "relevance", "coherence")
SCALE = range(1, 11)
_SCHEMA = """
CREATE TABLE clip (id INTEGER PRIMARY KEY, source TEXT NOT NULL, caption TEXT NOT NULL, gif BLOB NOT NULL);
CREATE TABLE rating (
    rater TEXT NOT NULL, clip INTEGER NOT NULL REFERENCES clip,
    realism INTEGER NOT NULL, relevance INTEGER NOT NULL, coherence INTEGER NOT NULL,
    comment TEXT NOT NULL, given_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (rater, clip)
);
"""
# Format 1 had no table of raters, and knew a name only in lower case.
_ADD_RATERS = (
    "CREATE TABLE IF NOT EXISTS rater (id TEXT PRIMARY KEY, name TEXT NOT NULL)",
    "INSERT OR IGNORE INTO rater SELECT DISTINCT rater, rater FROM rating",
    f"PRAGMA user_version = {FORMAT}",
)
MAX_NAME = 100


def rater_id(name: str) -> str:
    """Case and spacing do not make another rater."""
    return " ".join(name.casefold().split())[:MAX_NAME]


class Turn(NamedTuple):
    """One clip in a rater's order."""

    clip: int
    caption: str
    scores: dict[str, int]  # Empty until it is rated.
    comment: str


class Mean(NamedTuple):
    source: str
    criterion: str
    raters: int
    mean: float
    margin: float | None  # Of a 95% interval. One rater gives none.
    ratings: int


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
            database.executescript(_SCHEMA + ";".join(_ADD_RATERS))
            database.executemany("INSERT INTO clip (source, caption, gif) VALUES (?, ?, ?)", shuffled)
        return cls(path)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            yield database

    def gif(self, clip: int) -> bytes:
        with self._transaction() as database:
            return database.execute("SELECT gif FROM clip WHERE id = ?", (clip,)).fetchone()[0]

    def names(self) -> dict[str, str]:
        """Each rater's name as it was typed, by id."""
        with self._transaction() as database:
            names = dict(database.execute("SELECT DISTINCT rater, rater FROM rating"))
            if database.execute("PRAGMA user_version").fetchone()[0] > 1:
                names |= database.execute("SELECT id, name FROM rater")
        return names

    def join(self, name: str) -> bool:
        """False if the name is taken."""
        with self._transaction() as database:
            database.execute("BEGIN IMMEDIATE")
            for statement in _ADD_RATERS:
                database.execute(statement)
            return database.execute("INSERT OR IGNORE INTO rater VALUES (?, ?)", (rater_id(name), name)).rowcount > 0

    def turns(self, rater: str) -> list[Turn]:
        """Each rater has an order of their own, the same at every visit."""
        with self._transaction() as database:
            rows = database.execute(
                f"SELECT clip, comment, {', '.join(CRITERIA)} FROM rating WHERE rater = ?", (rater,)
            )
            given = {clip: (dict(zip(CRITERIA, scores, strict=True)), comment) for clip, comment, *scores in rows}
        order = random.Random(rater).sample(sorted(self.captions), len(self.captions))
        return [Turn(clip, self.captions[clip], *given.get(clip, ({}, ""))) for clip in order]

    def rate(self, rater: str, clip: int, scores: list[int], comment: str) -> None:
        """A second rating of a clip corrects the first."""
        with self._transaction() as database:
            database.execute(
                "INSERT OR REPLACE INTO rating (rater, clip, realism, relevance, coherence, comment) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (rater, clip, *scores, comment),
            )

    def means(self) -> list[Mean]:
        """One rater's ratings are not independent, so the interval is over the raters' own means."""
        means = []
        with self._transaction() as database:
            for source in sorted(self.sources):
                for criterion in CRITERIA:
                    query = f"SELECT avg({criterion}), count(*) FROM rating JOIN clip ON clip = id "
                    if rows := database.execute(query + "WHERE source = ? GROUP BY rater", (source,)).fetchall():
                        scores, counts = map(list, zip(*rows, strict=True))
                        means.append(
                            Mean(source, criterion, len(scores), statistics.mean(scores), _margin(scores), sum(counts))
                        )
        return means

    def export(self, file: TextIO) -> None:
        columns, names = ("rater", "source", "caption", *CRITERIA, "comment", "given_at", "clip"), self.names()
        with self._transaction() as database:
            query = f"SELECT {', '.join(columns)} FROM rating JOIN clip ON clip = id ORDER BY rating.rowid"
            rows = [[to_cell(str(cell)) for cell in (names[rater], *rest)] for rater, *rest in database.execute(query)]
        csv.writer(file).writerows([columns, *rows])


def _margin(scores: list[float]) -> float | None:
    freedom = len(scores) - 1
    if not freedom:
        return None
    # Student's t at 97.5%: exact for few raters, and within 0.5% from its expansion after that.
    t = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}.get(freedom, 1.96 + 2.372 / freedom + 2.823 / freedom**2)
    return t * statistics.stdev(scores) / math.sqrt(len(scores))
