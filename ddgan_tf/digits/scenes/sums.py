"""Sums: the question appears glyph by glyph, and after a pause the answer appears below it."""

import zlib
from collections import Counter
from itertools import compress

import numpy as np

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import DIRECTIONS, MOTIONS, SYMBOLS, Sum, all_sums
from ddgan_tf.digits.scenes.handwriting import INK_WIDTH, sum_glyphs
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, Digits, GlyphPool
from ddgan_tf.digits.scenes.scene import Scene, Script, bounce, empty_tracks
from ddgan_tf.digits.scenes.tracks import Tracks

# The layout and timing of a clip of 128×128 pixels and 32 frames; other clips are scaled from it.
SIZE, FRAMES = 128, 32
PITCH = INK_WIDTH + 2  # The longest question, 100 ÷ 10 =, fills the line without touching.
QUESTION_TOP, ANSWER_TOP = 6, 68
ANSWER_FRAME = 12
ANSWER_REACH, ANSWER_SPEED = 28, 4


def _layout(equation: Sum) -> str:
    return "".join("#" if symbol.isdigit() else symbol for symbol in equation.symbols)


def _kind(equation: Sum) -> tuple[str, bool]:
    """What is learnt apart: a layout, and whether it adds or takes 20, where every other tens digit is a 1."""
    return _layout(equation), equation.right == 20


class Sums(Scene):
    def __init__(self, info: DatasetInfo) -> None:
        super().__init__(info)
        self.sums = all_sums()
        self.slots = max(len(equation.symbols) for equation in self.sums)
        counts = Counter(map(_layout, self.sums))
        alike = np.array([counts[_layout(equation)] for equation in self.sums])
        # A tenth are held out, but none with a rare layout, which could not then be learnt.
        tenth = np.array([zlib.crc32(equation.symbols.encode()) % 10 == 0 for equation in self.sums])
        is_held_out = tenth & (alike >= 10)
        self.held_out = set(map(str, compress(self.sums, is_held_out)))
        # Half of the training clips go to kinds evenly, so that 10 × 10 is learnt as well as 2 + 3.
        kinds = Counter(map(_kind, self.sums))
        evenly = np.array([1 / (kinds[_kind(equation)] * len(kinds)) for equation in self.sums])
        odds = (1 / len(self.sums) + evenly) * ~is_held_out
        self.training_odds = odds / odds.sum()

    def glyph_pool(self, digits: Digits, rng: np.random.Generator) -> GlyphPool:
        side = self.info.glyph_size
        step = GLYPH_SIZE // side
        return [
            glyphs.reshape(-1, side, step, side, step).mean((2, 4)).round().astype(np.uint8)
            for glyphs in sum_glyphs(digits, rng)
        ]

    def script(self, split: str, rng: np.random.Generator) -> Script:
        index = rng.choice(len(self.sums), p=None if split == "test" else self.training_odds)
        chosen = self.sums[index]
        equation = Sum(chosen.left, chosen.operator, chosen.right, chosen.answer, MOTIONS[rng.integers(len(MOTIONS))])
        return Script(str(equation), self.tracks(equation))

    def is_held_out(self, caption: str) -> bool:
        return caption.partition(" moving ")[0] in self.held_out

    def tracks(self, equation: Sum) -> Tracks:
        tracks = empty_tracks(self.slots, self.info.frames)
        time = np.arange(self.info.frames) * FRAMES / self.info.frames
        travelled = ANSWER_SPEED * np.maximum(time - ANSWER_FRAME, 0)
        swing = bounce(ANSWER_REACH + travelled, 2 * ANSWER_REACH) - ANSWER_REACH
        question = equation.symbols.index("=") + 1
        for slot, symbol in enumerate(equation.symbols):
            if slot < question:
                position = np.array([QUESTION_TOP, _left_edge(slot, question)])
            else:
                rest = [ANSWER_TOP, _left_edge(slot - question, len(equation.symbols) - question)]
                position = rest + np.round(swing[:, None] * DIRECTIONS[equation.motion])
            tracks.symbol[slot] = SYMBOLS.index(symbol)
            tracks.position[slot] = position * self.info.size // SIZE
            tracks.visible[slot] = time >= (slot if slot < question else ANSWER_FRAME)
        return tracks


def _left_edge(place: int, count: int) -> int:
    """Of the glyph at `place` on a centred line of `count`."""
    return (SIZE - count * PITCH + PITCH - GLYPH_SIZE) // 2 + place * PITCH
