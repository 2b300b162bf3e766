"""Draws every symbol in one hand, from noise."""

from keras import initializers, layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, to_pixels
from ddgan_tf.networks.flow_prior import FlowPrior


class HandGenerator(Network):
    """Its clip has a frame for each symbol. The arguments are those of `GeneratorSettings` and `ModelConfig`."""

    def __init__(self, *, frames: int, size: int, noise_width: int, widths: tuple[int, ...], activation: str) -> None:
        super().__init__(dtype="float32")
        self.noise_size, self.clip_shape = noise_width, (frames, size, size, 1)
        self.prior = FlowPrior(noise_width, width=96)
        self.symbols = self.add_weight((frames, widths[0]), initializers.RandomNormal(0, 1), name="symbols")
        self.from_hand = layers.Dense(widths[0], dtype="float32")
        self.hidden = [layers.Dense(width, activation, dtype="float32") for width in widths]
        self.paint = layers.Dense(size * size, kernel_initializer="zeros", dtype="float32")
        self(ops.zeros((1, noise_width)))

    def decode(self, hands: Tensor) -> Tensor:
        """Latent values `[B,noise_width]` to fields `[B,symbols,size,size,1]`."""
        hidden = self.symbols + self.from_hand(hands)[:, None] / 2
        for layer in self.hidden:
            hidden = layer(hidden)
        return ops.reshape(self.paint(hidden), (-1, *self.clip_shape))

    def call(self, noise: Tensor) -> Tensor:
        # There is no caption to read: every hand writes the same symbols.
        return ops.clip(self.decode(self.prior(ops.ones_like(noise[:, :1]), noise)), 0, 1)

    def draw(self, tokens: Tensor, noise: Tensor) -> Tensor:
        """uint8 `[B,symbols,size,size,1]`."""
        return to_pixels(self(noise))
