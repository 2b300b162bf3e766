"""What every kind of source is turned into."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ddgan_tf.media.reading import ClipFormat


class Entry(NamedTuple):
    name: str  # How the report names it. Entries of one name stay in one split.
    text: str
    read: Callable[[ClipFormat], np.ndarray]
    measure: Callable[[], int]  # The longer side of its frames, in pixels.
    split: str = ""  # Empty leaves the choice to the importer.


class Listing(NamedTuple):
    entries: list[Entry]
    skipped: list[tuple[str, str]]  # Names and reasons.
    notes: list[str]
