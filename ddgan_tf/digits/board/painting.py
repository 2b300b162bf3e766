"""A hand's fields to ink, at any size. The model's own frames and files of any size both come from here."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.board.layout import Layout
from ddgan_tf.digits.board.numerals import ALPHABET, BOX, BOX_SIDE, NUMERAL_HEIGHT, SIDE

EDGE, THIN_EDGE = 0.5, 0.75  # The field's value at the edge of the ink.
STEEPNESS = 0.46  # Its fall there, for each of its pixels.


class Marks(NamedTuple):
    """K symbols for each of N boards. Lengths are in board heights."""

    symbols: tf.Tensor  # [N,K]
    centres: tf.Tensor  # [N,K,2]
    is_shown: tf.Tensor  # [N,K]
    scale: tf.Tensor  # [N]: a numeral's height.
    stretch: tf.Tensor | float = 0.0  # [N,K,2]: how far each half is pulled away from the middle.
    edge: float = EDGE


def boxes(centres: tf.Tensor, sizes: tf.Tensor, scale: tf.Tensor) -> Marks:
    """The hand's own box, stretched to each of `sizes` `[N,K,2]`."""
    stretch = (sizes - BOX_SIDE * scale[:, None, None]) / 2
    symbols = tf.fill(tf.shape(sizes)[:2], ALPHABET.index(BOX))
    return Marks(symbols, centres, sizes[..., 1] > 0, scale, stretch, THIN_EDGE)


def question_box_and_answer(layout: Layout) -> tuple[Marks, Marks, Marks]:
    return (
        Marks(layout.symbols, layout.centres, layout.is_question, layout.scale),
        boxes(layout.box_centre[:, None], layout.box_size[:, None], layout.scale),
        Marks(layout.symbols, layout.centres, layout.is_answer, layout.scale),
    )


def pixel_centres(count: int, height: int) -> np.ndarray:
    return (np.arange(count, dtype=np.float32) + 0.5 - count / 2) / height


def paint(hands: tf.Tensor, marks: Marks, rows: np.ndarray, columns: np.ndarray, height: int) -> tf.Tensor:
    """Ink `[N,rows,columns]` from 0 to 1, at these `pixel_centres` of a board. `hands` is uint8 `[N,S,g,g,1]`."""
    fields = tf.cast(tf.gather(hands[..., 0], marks.symbols, batch_dims=1), tf.float32) / 255
    fields *= tf.cast(marks.is_shown, tf.float32)[..., None, None]
    pitch, stretch = marks.scale[:, None, None] / NUMERAL_HEIGHT, marks.stretch + 0 * marks.centres

    def weights(pixels: np.ndarray, axis: int) -> tf.Tensor:
        """Cubic interpolation, `[N,K,pixels,g]`."""
        offsets = pixels - marks.centres[..., axis, None]
        offsets = tf.sign(offsets) * tf.nn.relu(tf.abs(offsets) - stretch[..., axis, None])
        away = tf.minimum(tf.abs((offsets / pitch)[..., None] - pixel_centres(SIDE, 1)), 2)
        return tf.where(away < 1, (1.5 * away - 2.5) * tf.square(away) + 1, (1 - away) * tf.square(away - 2) / 2)

    field = tf.einsum("nkig,nkjg->nij", tf.matmul(weights(rows, 0), fields), weights(columns, 1))
    # The edge is one pixel wide, whatever the size.
    gain = tf.maximum(pitch * height / STEEPNESS, 0.55 / min(marks.edge, 1 - marks.edge))
    return tf.clip_by_value((field - marks.edge) * gain + 0.5, 0, 1)
