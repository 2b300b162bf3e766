"""A frozen classifier that picks the most legible of several drawings of a glyph.

It shares nothing with the glyph detector, so choosing by the legibility classifier does not choose by the score.
"""

from keras import layers, ops

from ddgan_tf.digits.captions.canonical import SYMBOLS
from ddgan_tf.networks.blocks import Network, Tensor

ILLEGIBLE = len(SYMBOLS)
SIDE = 28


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
