"""A skip connection from a scene's look to its pixels, for the fine texture of what stands still.

Convolutions share their weights between places, and so are slow to learn a wall or a floor.
"""

from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, flatten

GAIN = 0.05  # A pixel has its own weights, which would otherwise jitter by more than the texture.


class Backdrop(Network):
    def __init__(self, width: int, size: int, channels: int) -> None:
        super().__init__(autocast=False)
        self.hidden = layers.Dense(width, "relu")
        self.to_pixels = layers.Dense(size * size * channels, use_bias=False, kernel_initializer="zeros")

    def call(self, logits: Tensor, look: Tensor) -> Tensor:
        """Adds one picture, from `look` `[B,D]`, to every frame of `[B,T,H,W,C]`."""
        picture = ops.cast(self.to_pixels(GAIN * self.hidden(look)), "float32")
        return ops.reshape(flatten(logits, 2) + picture[:, None], (-1, *logits.shape[1:]))
