"""The deconv generator's stages. Each doubles the size of every frame, with weights shared over time."""

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, batch_norm, merge_leading, split_leading


class FiLM(Network):
    """Scales and shifts each channel by a code, the same in every frame."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = layers.Dense(2 * width, kernel_initializer="zeros")

    def call(self, maps: Tensor, code: Tensor, gain: Tensor = 1.0, centre: Tensor = 0.0) -> Tensor:
        """`[B,T,H,W,width]` and `[B,D]`. The maps count as `(maps - centre) * gain`, which costs no pass over them."""
        scale, shift = ops.split(self.project(code)[:, None, :], 2, axis=-1)
        scale = (1 + scale) * gain
        # A CPU broadcasts over one axis faster than over three.
        cells = ops.reshape(maps, (-1, maps.shape[1] * maps.shape[2] * maps.shape[3], maps.shape[4]))
        return ops.reshape(cells * scale + (shift - scale * centre), (-1, *maps.shape[1:]))


class Stage(Network):
    """Strided deconvolution, batch norm, FiLM, activation."""

    def __init__(self, width: int, activation: str) -> None:
        super().__init__()
        self.deconv = layers.Conv2DTranspose(width, 4, 2, "same", use_bias=False)
        self.norm = batch_norm(affine=False)
        self.film = FiLM(width)
        self.activation = keras.activations.get(activation)

    def call(self, maps: Tensor, code: Tensor, skip: Tensor | None = None, training: bool = False) -> Tensor:
        """`[B,T,H,W,C]` and `[B,D]` to `[B,T,2H,2W,width]`, which is also the shape of `skip`."""
        grown, norm = self.deconv(merge_leading(maps)), self.norm
        if training or not norm.built:
            grown = self.film(split_leading(norm(grown, training=training), maps.shape[1]), code)
        else:
            gain = ops.rsqrt(norm.moving_variance + norm.epsilon)
            grown = self.film(split_leading(grown, maps.shape[1]), code, gain, norm.moving_mean.value)
        return self.activation(grown if skip is None else grown + skip)


class PaperStage(Network):
    """Deconvolution, batch norm, activation, deconvolution, upsampling."""

    def __init__(self, width: int, activation: str) -> None:
        super().__init__()
        self.first, self.second = (
            layers.Conv2DTranspose(
                width, 3, padding="same", kernel_initializer=keras.initializers.RandomNormal(0, 0.02)
            )
            for _ in range(2)
        )
        self.norm = batch_norm()
        self.activation = keras.activations.get(activation)
        self.upsample = layers.UpSampling2D()

    def call(self, maps: Tensor, code: Tensor, skip: None = None, training: bool = False) -> Tensor:
        hidden = self.activation(self.norm(self.first(merge_leading(maps)), training=training))
        return split_leading(self.upsample(self.second(hidden)), maps.shape[1])


class LookLayers(Network):
    """Two 1×1 layers that turn each cell from where a slot is into how it looks there."""

    def __init__(self, width: int, hidden_width: int, activation: str) -> None:
        super().__init__()
        self.widen = layers.Conv2D(hidden_width, 1, use_bias=False)
        self.film = FiLM(hidden_width)
        self.narrow = layers.Conv2D(width, 1, use_bias=False)
        self.activation = keras.activations.get(activation)

    def call(self, maps: Tensor, look: Tensor) -> Tensor:
        """`[B,T,H,W,width]` and `[B,D]`."""
        hidden = self.activation(self.film(split_leading(self.widen(merge_leading(maps)), maps.shape[1]), look))
        return split_leading(self.narrow(merge_leading(hidden)), maps.shape[1])
