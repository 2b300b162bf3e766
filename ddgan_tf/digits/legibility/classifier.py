"""A frozen classifier that says how legible a drawing of a symbol is.

It shares nothing with the glyph detector, so choosing by the legibility classifier does not choose by the score.
"""

from functools import cache

import numpy as np
import tensorflow as tf
from keras import layers, ops

from ddgan_tf.digits.board.numerals import ALPHABET
from ddgan_tf.networks.blocks import Network, Tensor, flatten

ILLEGIBLE = len(ALPHABET)
SIDE = 28


@cache
def _resizing_matrix(side: int) -> np.ndarray:
    """Resizing is linear, and faster as one matrix product."""
    with tf.init_scope():
        pixels = tf.reshape(tf.eye(side**2), [-1, side, side, 1])
        return flatten(tf.image.resize(pixels, (SIDE, SIDE), "lanczos3"), 1).numpy()


def to_side(glyphs: tf.Tensor) -> tf.Tensor:
    """`[N,g,g,1]` at the size that the classifier takes."""
    if (side := glyphs.shape[1]) == SIDE:
        return glyphs
    return tf.reshape(flatten(glyphs, 1) @ _resizing_matrix(side), [-1, SIDE, SIDE, 1])


class LegibilityClassifier(Network):
    def __init__(self) -> None:
        super().__init__()
        self.stack = [
            layers.Conv2D(24, 5, 2, "same", activation="relu"),
            layers.Conv2D(48, 3, 2, "same", activation="relu"),
            layers.Flatten(),
            layers.Dense(96, activation="relu"),
            layers.Dense(ILLEGIBLE + 1),
        ]
        self(ops.zeros((1, SIDE, SIDE, 1)))

    def call(self, glyphs: Tensor) -> Tensor:
        """`[N,28,28,1]` in [0, 1] to a logit for each symbol, and a last one for an illegible glyph."""
        for layer in self.stack:
            glyphs = layer(glyphs)
        return glyphs

    def log_odds(self, glyphs: tf.Tensor, symbols: tf.Tensor) -> tf.Tensor:
        """That each of `[N,g,g,1]` shows its symbol. Unlike probabilities, these still differ between clear glyphs."""
        logits = self(to_side(glyphs))
        others = logits - 1e4 * tf.one_hot(symbols, logits.shape[1])
        return tf.gather(logits, symbols, batch_dims=1) - tf.reduce_logsumexp(others, 1)
