"""Digits that bounce along one axis, or stay still."""

import numpy as np

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import DIRECTIONS, MOTIONS, MovingDigit, digits_caption, parse_canonical
from ddgan_tf.digits.scenes.mnist import Digits, GlyphPool
from ddgan_tf.digits.scenes.scene import Scene, Script, bounce, empty_tracks

# As shares of the room between the walls. Together they make both legs of every bounce plain to see.
PATH_LENGTH = 1.5
SHORTEST_FIRST_LEG = 0.2


class BouncingDigits(Scene):
    def __init__(self, info: DatasetInfo, counts: range) -> None:
        super().__init__(info)
        self.counts = counts

    def glyph_pool(self, digits: Digits, rng: np.random.Generator) -> GlyphPool:
        return digits.pool()

    def script(self, split: str, rng: np.random.Generator) -> Script:
        cast: list[MovingDigit] = []
        count = rng.integers(self.counts.start, self.counts.stop)
        while len(cast) < count:
            digit = MovingDigit(int(rng.integers(10)), MOTIONS[rng.integers(len(MOTIONS))])
            if split == "test" or not self._is_held_out(digit):
                cast.append(digit)
        tracks = empty_tracks(self.counts[-1], self.info.frames)
        for slot, digit in enumerate(cast):
            tracks.symbol[slot] = digit.digit
            tracks.position[slot] = self._path(digit.motion, rng)
            tracks.visible[slot] = True
        return Script(digits_caption(cast), tracks)

    def is_held_out(self, caption: str) -> bool:
        cast = parse_canonical(caption)
        return isinstance(cast, list) and any(map(self._is_held_out, cast))

    def _is_held_out(self, digit: MovingDigit) -> bool:
        return self.info.recipe["holdout"] and digit.motion == MOTIONS[digit.digit % len(MOTIONS)]

    def _path(self, motion: str, rng: np.random.Generator) -> np.ndarray:
        """Whole-pixel positions `[T,2]`."""
        room = self.info.size - self.info.glyph_size
        direction = np.array(DIRECTIONS[motion])
        lead = np.ceil(SHORTEST_FIRST_LEG * room)
        start = rng.integers(lead * (direction < 0), room - lead * (direction > 0), endpoint=True)
        travelled = np.linspace(0, PATH_LENGTH * room, self.info.frames)[:, None] * direction
        return np.round(bounce(start + travelled, room))
