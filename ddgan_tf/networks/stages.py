"""What the deconv generators are made of."""

from typing import NamedTuple

import keras
from keras import layers, ops

from ddgan_tf.errors import UserError
from ddgan_tf.networks.blocks import Network, Tensor, batch_norm, merge_leading, split_leading
from ddgan_tf.networks.blueprint import Blueprint

# Most pixels are black, so the output starts out nearly so.
DARK = keras.initializers.Constant(-3)


def stage_sizes(blueprint: Blueprint) -> list[int]:
    """The size of the maps that have each of `--widths`."""
    stages, size = len(blueprint.settings.widths), blueprint.data.size
    if size % 2**stages:
        raise UserError(f"--widths names {stages} stages, which cannot double up to {size} pixels.")
    return [size >> left for left in range(stages, 0, -1)]


class Stage(Network):
    """Doubles the size of every frame, with weights shared over time."""

    def __init__(self, width: int, activation: str | None, is_styled: bool = True) -> None:
        super().__init__()
        self.deconv = layers.Conv2DTranspose(width, 4, 2, "same", use_bias=False)
        self.norm = batch_norm(affine=not is_styled and activation is not None)
        self.style = layers.Dense(2 * width, kernel_initializer="zeros") if is_styled else None
        self.activation = keras.activations.get(activation)

    def call(self, maps: Tensor, code: Tensor | None = None, training: bool = False) -> Tensor:
        """`[B,T,H,W,C]`, and a styled stage's `[B,D]`, to `[B,T,2H,2W,width]`."""
        grown = split_leading(self.norm(self.deconv(merge_leading(maps)), training=training), maps.shape[1])
        if self.style is None:
            return self.activation(grown)
        scale, shift = ops.split(self.style(code)[:, None, None, None, :], 2, axis=-1)
        return self.activation(grown * (1 + scale) + shift)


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

    def call(self, maps: Tensor, code: Tensor, training: bool = False) -> Tensor:
        hidden = self.activation(self.norm(self.first(merge_leading(maps)), training=training))
        return split_leading(self.upsample(self.second(hidden)), maps.shape[1])


class Drawing(NamedTuple):
    frames: Tensor  # [B,T,H,W,C] in [0, 1], or only the chosen frames.
    sketch: Tensor | None  # [B,T,s,s,C]: every frame at `sketch_size`.
    divergence: Tensor  # [B]
    whereabouts: Tensor | None = None  # [B,L,T,h,w,3]: what each word's own maps say of its position.
