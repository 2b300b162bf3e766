"""Small pieces that several networks use."""

from typing import Any

import keras
from keras import layers, ops

Tensor = Any  # A tensor of whichever backend Keras runs on.


class Network(keras.Model):
    """A model whose layers make their weights during its first call."""

    def build(self, input_shape: Any) -> None:
        """Without this, Keras would first trace `call` at every level of nesting, which takes seconds."""


def batch_norm(affine: bool = True) -> layers.Layer:
    """Synchronised, so that several replicas compute what one would. Only TensorFlow needs and allows that."""
    is_tensorflow = keras.backend.backend() == "tensorflow"
    return layers.BatchNormalization(momentum=0.9, center=affine, scale=affine, synchronized=is_tensorflow)


def depth_to_space(maps: Tensor) -> Tensor:
    """`[N,H,W,4C]` to `[N,2H,2W,C]`. A CPU runs a one-channel convolution at full size ten times slower."""
    _, height, width, depth = ops.shape(maps)
    blocks = ops.reshape(maps, (-1, width, 2, depth // 2))
    return ops.reshape(ops.transpose(blocks, (0, 2, 1, 3)), (-1, 2 * height, 2 * width, depth // 4))


def merge_leading(values: Tensor) -> Tensor:
    """`[A,B,...]` to `[A*B,...]`."""
    return ops.reshape(values, (-1, *values.shape[2:]))


def split_leading(values: Tensor, inner: int) -> Tensor:
    """`[A*B,...]` to `[A,B,...]`, where B is `inner`."""
    return ops.reshape(values, (-1, inner, *values.shape[1:]))


def pick(values: Tensor, indices: Tensor) -> Tensor:
    """From each row of `[B,N,...]`, its own `[B,K]` entries: `[B,K,...]`."""
    offsets = ops.arange(ops.shape(indices)[0], dtype="int32")[:, None] * values.shape[1]
    return ops.take(merge_leading(values), indices + offsets, axis=0)


def unit_length(vectors: Tensor) -> Tensor:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-8)


def to_pixels(values: Tensor) -> Tensor:
    """[0, 1] to uint8."""
    return ops.cast(values * 255 + 0.5, "uint8")
