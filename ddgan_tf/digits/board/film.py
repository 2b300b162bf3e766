"""A board at any size, drawn from the model's layers."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.board.counters import Counters, arrange
from ddgan_tf.digits.board.layout import ASPECT, LARGEST, lay_out
from ddgan_tf.digits.board.numerals import ALPHABET, COUNTER, RING
from ddgan_tf.digits.board.painting import Marks, boxes, paint, pixel_centres, question_box_and_answer
from ddgan_tf.digits.board.settings import BoardSettings
from ddgan_tf.digits.board.timing import ANSWER_SECONDS, FADE, SETTLE, SWING, answer_poses, ease
from ddgan_tf.digits.captions.canonical import MOTIONS
from ddgan_tf.media.encoding import Shot

# Above counters, in board heights:
LINE_MIDDLE, LARGEST_OVER_COUNTERS = -0.325, 0.18
COUNTER_SIZE, FRAME_PEN = 0.78, 0.6  # Numeral heights, as shares of a cell.
COUNTERS_MOVE = SWING - FADE


class Sprite(NamedTuple):
    ink: np.ndarray  # uint8 [h,w]
    corner: np.ndarray  # [2]


class Board:
    def __init__(self, understood: str, hand: np.ndarray, height: int, counters: bool = False) -> None:
        """`hand` is a clip of the model's layers."""
        self.hand, self.shape = tf.constant(hand[None]), (height, 2 * round(height * ASPECT / 2))
        self.counters = arrange(understood) if counters else None
        if self.counters:
            understood = re.sub(r"^(?:number|digit) (\d+).*", r"[\1]", understood)  # How many are there?
        layout = lay_out(tf.constant([understood]), LARGEST_OVER_COUNTERS if self.counters else LARGEST)
        self.motion, self.scale = MOTIONS[int(layout.motion[0])], float(layout.scale[0])
        self.box_right = float(layout.box_centre[0, 1])
        up = tf.constant([LINE_MIDDLE if self.counters else 0.0, 0])
        self.sprites = [
            self._sprite(marks._replace(centres=marks.centres + up)) for marks in question_box_and_answer(layout)
        ]
        if self.counters:
            self.sprites += self._counter_sprites(self.counters)

    def _sprite(self, marks: Marks) -> Sprite:
        """Only the part of the board that the marks can reach is painted."""
        shown = np.asarray(marks.is_shown)[0]
        if not shown.any():
            return Sprite(np.zeros((0, 0), np.uint8), np.zeros(2, int))
        centres, reach = np.asarray(marks.centres)[0], np.asarray(marks.stretch + 0 * marks.centres)[0]
        reach = reach + 0.8 * float(marks.scale[0])
        grid = [pixel_centres(count, self.shape[0]) for count in self.shape]
        low, high = (centres - reach)[shown].min(0), (centres + reach)[shown].max(0)
        spans = [slice(*np.searchsorted(pixels, ends)) for pixels, *ends in zip(grid, low, high, strict=True)]
        ink = paint(self.hand, marks, grid[0][spans[0]], grid[1][spans[1]], self.shape[0])[0].numpy()
        return Sprite((ink * 255 + 0.5).astype(np.uint8), np.array([span.start for span in spans]))

    def _counter_sprites(self, counters: Counters) -> list[Sprite]:
        middle, size = tf.zeros([1, 1, 2]), tf.constant(counters.box_size[None, None], tf.float32)
        box = self._sprite(boxes(middle, size, tf.constant([FRAME_PEN * counters.cell], tf.float32)))
        scale = tf.constant([COUNTER_SIZE * counters.cell], tf.float32)
        plain, ring = (
            self._sprite(Marks([[ALPHABET.index(look)]], middle, [[True]], scale)) for look in (COUNTER, RING)
        )
        return [box] * len(counters.boxes) + [ring if is_ring else plain for is_ring in counters.is_ring]

    def _poses(self, times: np.ndarray) -> np.ndarray:
        """int `[T,sprites,3]`: how far down and right each is moved, and its opacity from 0 to 255."""
        poses = np.zeros((len(times), len(self.sprites), 3))
        # Counters move first, and the answer comes as they arrive.
        answer = answer_poses(times - bool(self.counters) * COUNTERS_MOVE, self.motion)
        poses[:, :3, 2] = np.stack([np.ones(len(times)), answer.box_opacity, answer.opacity], 1)
        poses[:, 2, :2] = self.scale * answer.swing - answer.away[:, None] * (0, self.box_right)
        if counters := self.counters:
            first, appeared = 3 + len(counters.boxes), ease(times, 0, FADE)[:, None]
            poses[:, 3:first, :2] = counters.boxes
            poses[:, 3:first, 2] = np.interp(appeared, (0, 1), counters.box_opacity)
            moved = ease(times, FADE, COUNTERS_MOVE - SETTLE / 2)[:, None]
            poses[:, first:, :2] = counters.before + moved[..., None] * (counters.after - counters.before)
            before, after = counters.opacity.T
            poses[:, first:, 2] = before + np.where(before, moved, appeared) * (after - before)
        poses[..., :2] *= poses[..., 2:] > 0
        return np.round(poses * (self.shape[0], self.shape[0], 255)).astype(int)

    def _frame(self, pose: np.ndarray) -> np.ndarray:
        frame = np.zeros((*self.shape, 1), np.uint8)
        for (ink, corner), (*shift, opacity) in zip(self.sprites, pose.tolist(), strict=True):
            top, left = corner + shift
            window = frame[max(top, 0) : max(top + ink.shape[0], 0), max(left, 0) : max(left + ink.shape[1], 0), 0]
            ink = ink[max(-top, 0) :, max(-left, 0) :][: window.shape[0], : window.shape[1]]
            if opacity:
                faded = ink if opacity == 255 else ((ink * np.uint16(opacity) + 127) // 255).astype(np.uint8)
                np.maximum(window, faded, out=window)
        return frame

    def still(self, is_answered: bool) -> np.ndarray:
        """uint8 `[H,W,1]`: the first frame or the last."""
        return self._frame(self._poses(np.array([ANSWER_SECONDS if is_answered else 0.0]))[0])

    def shots(self, settings: BoardSettings, fps: float) -> Iterator[Shot]:
        seconds = settings.think + (0 if settings.hide_answer else ANSWER_SECONDS)
        poses = self._poses(np.arange(max(round(seconds * fps), 1)) / fps - settings.think)
        for _, alike in groupby(poses, np.ndarray.tobytes):
            first, *rest = alike
            yield Shot(self._frame(first), 1 + len(rest))


def as_question(understood: str) -> str:
    """A canonical caption with `?` for what is asked."""
    if understood.startswith(("number", "digit")):
        return understood
    return re.sub(r"\[.*\]" if "[" in understood else r"\d+(?!.*\d)", "?", understood)
