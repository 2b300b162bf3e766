"""What the made data sets share: a scene picks a caption and tracks, and its glyphs follow them."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.scenes.mnist import Digits, GlyphPool
from ddgan_tf.digits.scenes.tracks import Tracks


class Script(NamedTuple):
    caption: str
    tracks: Tracks


class Scene(ABC):
    def __init__(self, info: DatasetInfo) -> None:
        self.info = info

    @abstractmethod
    def glyph_pool(self, digits: Digits, rng: np.random.Generator) -> GlyphPool:
        """The glyphs that this scene may show."""

    @abstractmethod
    def script(self, split: str, rng: np.random.Generator) -> Script:
        """A random caption and its tracks. Only the test split has held-out captions."""

    @abstractmethod
    def is_held_out(self, caption: str) -> bool:
        """Whether the train split never shows this canonical caption's combination."""

    def film(self, tracks: Tracks, pool: GlyphPool, rng: np.random.Generator) -> np.ndarray:
        """uint8 `[T,H,W,1]`, with a random glyph on each track. Where two overlap, the brighter shows."""
        side, size = self.info.glyph_size, self.info.size
        # The margin lets a glyph's empty border hang over the frame's edge.
        canvas = np.zeros((self.info.frames, size + 2 * side, size + 2 * side), np.uint8)
        for symbol, positions, visible in zip(*tracks, strict=True):
            if symbol < 0:
                continue
            glyph = pool[symbol][rng.integers(len(pool[symbol]))]
            for frame, (top, left), shown in zip(canvas, (positions + side).tolist(), visible, strict=True):
                if shown:
                    window = frame[top : top + side, left : left + side]
                    np.maximum(window, glyph, out=window)
        return canvas[:, side:-side, side:-side, None]


def empty_tracks(slots: int, frames: int) -> Tracks:
    return Tracks(np.full(slots, -1, np.int8), np.zeros((slots, frames, 2), np.int16), np.zeros((slots, frames), bool))


def bounce(travelled: np.ndarray, span: float) -> np.ndarray:
    """Reflect positions on a line between walls at 0 and `span`."""
    return span - np.abs(travelled % (2 * span) - span)
