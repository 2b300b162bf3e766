"""Where each symbol of a question goes. The caption fixes that, so it is computed, in graph ops, and not learnt.

Positions are (down, right) from the middle of the board, in board heights.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.board.numerals import ALPHABET
from ddgan_tf.digits.captions.canonical import DIGITS, MOTIONS, STILL
from ddgan_tf.text.strings import rewrite

ASPECT = 16 / 9
LARGEST, WIDEST, TALLEST = 0.3, 0.88 * ASPECT, 0.8  # A numeral's height, and the room for the whole question.
# In numeral heights:
LINE_HEIGHT, BOX_HEIGHT, BOX_MARGIN = 1.8, 1.55, 0.16
_ADVANCES = dict.fromkeys(ALPHABET, 0.7) | dict.fromkeys(DIGITS, 0.92) | {"1": 0.38, "4": 1.04, ",": 0.36, " ": 0.46}
_CHARACTERS = f"{ALPHABET} []\n"

_TO_WRITING = [
    (r" (?:moving .*|is still)$", ""),
    (r"^(?:number|digit) (.*)", r"\1[]"),  # A lone number asks nothing.
    (r"^([^\[]*?)(\d+)$", r"\1[\2]"),
    (r"^count |\[\]$", ""),
    # A long count goes in lines of ten.
    (r"^((?:[^,]+,){10}) ((?:[^,]+,){10}) ", "\\1\n\\2\n"),
    (r"^((?:[^,\n]+,){10}) ((?:[^,]+,){2})", "\\1\n\\2"),
]


class Layout(NamedTuple):
    symbols: tf.Tensor  # [N,L]: indices into ALPHABET.
    centres: tf.Tensor  # [N,L,2]
    is_question: tf.Tensor  # [N,L]
    is_answer: tf.Tensor  # [N,L]
    box_centre: tf.Tensor  # [N,2]
    box_size: tf.Tensor  # [N,2]: no width if nothing is asked.
    scale: tf.Tensor  # [N]: a numeral's height.
    motion: tf.Tensor  # [N]: the answer's, as an index into MOTIONS.


def lay_out(understood: tf.Tensor, largest: float = LARGEST) -> Layout:
    """From canonical captions `[N]`."""
    codes = tf.strings.unicode_decode(rewrite(understood, _TO_WRITING) + "\0", "UTF-8").to_tensor(0)
    matches = tf.cast(codes[..., None] == np.array(list(map(ord, _CHARACTERS)), np.int32), tf.float32)
    is_symbol = tf.reduce_sum(matches[..., : len(ALPHABET)], 2) > 0
    opens, closes, breaks = tf.unstack(matches[..., -3:], 3, 2)
    advances = tf.reduce_sum(matches * [_ADVANCES.get(character, 0.0) for character in _CHARACTERS], 2)
    is_answer = is_symbol & (tf.cumsum(opens - closes, 1) > 0)

    # A box has room for two digits, so that its width does not give the answer away.
    answer_width = tf.reduce_sum(tf.where(is_answer, advances, 0), 1, keepdims=True)
    is_numeric = tf.reduce_any(is_answer & (tf.reduce_sum(matches[..., : len(DIGITS)], 2) > 0), 1, keepdims=True)
    box_width = tf.maximum(
        answer_width + 2 * BOX_MARGIN, tf.where(is_numeric, 2 * _ADVANCES["4"] + 2 * BOX_MARGIN, BOX_HEIGHT)
    )
    advances += (opens + closes) * (box_width - answer_width) / 2 + closes * 0.1

    lines = tf.cumsum(breaks, 1)
    on_line = tf.one_hot(tf.cast(lines, tf.int32), 3)
    ends = tf.reduce_sum(tf.cumsum(on_line * advances[..., None], 1) * on_line, 2)
    width, last_line = tf.reduce_max(ends, 1, keepdims=True), lines[:, -1:]
    scale = tf.minimum(largest, tf.minimum(WIDEST / tf.maximum(width, 1), TALLEST / (LINE_HEIGHT * (last_line + 1))))
    down, starts = LINE_HEIGHT * (lines - last_line / 2), ends - advances - width / 2
    box_centre = tf.reduce_sum(opens[..., None] * tf.stack([down, starts + box_width / 2], 2), 1)
    box_size = tf.concat([BOX_HEIGHT + 0 * box_width, box_width * tf.reduce_sum(opens, 1, keepdims=True)], 1)
    is_moving = [tf.strings.regex_full_match(understood, f".* moving {motion}") for motion in MOTIONS]
    return Layout(
        symbols=tf.argmax(matches[..., : len(ALPHABET)], 2, tf.int32),
        centres=scale[..., None] * tf.stack([down, starts + advances / 2], 2),
        is_question=is_symbol & ~is_answer,
        is_answer=is_answer,
        box_centre=scale * box_centre,
        box_size=scale * box_size,
        scale=scale[:, 0],
        motion=tf.where(tf.reduce_any(is_moving, 0), tf.argmax(is_moving, 0, tf.int32), MOTIONS.index(STILL)),
    )
