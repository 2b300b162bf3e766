"""A small frozen detector that finds glyphs in frames. It scores clips and never trains a generator."""

import keras
from keras import layers, ops

from ddgan_tf.digits.captions.canonical import SYMBOLS
from ddgan_tf.networks.blocks import Network, Tensor, depth_to_space

CELL = 4  # Pixels a side of one cell of the output.


class GlyphDetector(Network):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = []
        for width, kernel, stride in [(16, 4, 2), (32, 4, 2), (64, 4, 2), (64, 3, 1), (96, 3, 1)]:
            self.trunk += [
                layers.Conv2D(width, kernel, stride, "same", use_bias=False),
                layers.BatchNormalization(momentum=0.95),
                layers.ReLU(),
            ]
        self.head = layers.Conv2D(4 * len(SYMBOLS), 1, bias_initializer=keras.initializers.Constant(-7))
        self(ops.zeros((1, 8, 8, 1)))

    def features(self, frames: Tensor, training: bool = False) -> Tensor:
        """`[N,H,W,1]` in [0, 1] to `[N,H/8,W/8,96]`."""
        for convolution, norm, activation in zip(*(self.trunk[at::3] for at in range(3)), strict=True):
            if training or not norm.built:
                frames = activation(norm(convolution(frames), training=training))
            else:
                # With the batch norm in its weights, the three run as one op.
                gain = norm.gamma * ops.rsqrt(norm.moving_variance + norm.epsilon)
                maps = convolution.convolution_op(frames, convolution.kernel * gain)
                frames = activation(maps + (norm.beta - norm.moving_mean * gain))
        return frames

    def logits(self, features: Tensor) -> Tensor:
        """`[N,H/4,W/4,symbols]`. A glyph shares a probability of 1 among the four cells round its centre."""
        return depth_to_space(self.head(features))

    def call(self, frames: Tensor, training: bool = False) -> Tensor:
        return self.logits(self.features(frames, training))
