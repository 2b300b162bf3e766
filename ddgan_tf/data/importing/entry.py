"""What every kind of source is turned into."""

from collections.abc import Callable
from typing import NamedTuple

from ddgan_tf.media.footage import ClipFormat, Footage


class Entry(NamedTuple):
    name: str  # How the report names it. Entries of one name stay in one split.
    text: str
    open: Callable[[ClipFormat], Footage]  # Called in another process.
    split: str = ""  # Empty leaves the choice to the importer.
    held_bytes: int = 0  # Of pixels that `open` carries with it.


class Listing(NamedTuple):
    entries: list[Entry]
    skipped: list[tuple[str, str]]  # Names and reasons.
    notes: list[str]
