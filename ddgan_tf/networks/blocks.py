"""Small pieces that several networks use."""

import inspect
import math
from typing import Any, Self

import keras
from keras import layers, ops

Tensor = Any  # A tensor of whichever backend Keras runs on.


class Network(keras.Model):
    """A model whose layers make their weights during its first call."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        network = super().__new__(cls)
        _, *arguments = inspect.signature(cls.__init__).bind_partial(network, *args, **kwargs).arguments.items()
        vars(network)["_arguments"] = arguments
        return network

    def build(self, input_shape: Any) -> None:
        """Without this, Keras would first trace `call` at every level of nesting, which takes seconds."""

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return dict(self._arguments)


def batch_norm(affine: bool = True, dtype: str | None = None) -> layers.Layer:
    """Synchronised, so that several replicas compute what one would. Only TensorFlow needs and allows that."""
    is_tensorflow = keras.backend.backend() == "tensorflow"
    return layers.BatchNormalization(momentum=0.9, center=affine, scale=affine, synchronized=is_tensorflow, dtype=dtype)


def depth_to_space(maps: Tensor, block: int = 2) -> Tensor:
    """`[N,H,W,b*b*C]` to `[N,bH,bW,C]`. A CPU runs a one-channel convolution at full size ten times slower."""
    _, height, width, depth = ops.shape(maps)
    rows = ops.transpose(ops.reshape(maps, (-1, width, block, depth // block)), (0, 2, 1, 3))
    return ops.reshape(rows, (-1, block * height, block * width, depth // block**2))


def space_to_depth(maps: Tensor, block: int) -> Tensor:
    """The inverse of `depth_to_space`."""
    _, height, width, depth = maps.shape
    cells = ops.transpose(ops.reshape(maps, (-1, block, width // block, block * depth)), (0, 2, 1, 3))
    return ops.reshape(cells, (-1, height // block, width // block, block**2 * depth))


def leaky_convolution(kind: type[layers.Layer], width: int, kernel: Any, stride: Any) -> layers.Layer:
    return kind(width, kernel, stride, "same", activation="leaky_relu", kernel_initializer="he_normal")


def flatten(values: Tensor, kept: int) -> Tensor:
    """All axes after the first `kept` as one."""
    return ops.reshape(values, (-1, *values.shape[1:kept], math.prod(values.shape[kept:])))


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


def pick_frames(values: Tensor, times: Tensor) -> Tensor:
    """From `[B,K,T,...]`, each clip's own frames `[B,F]` of all its slots: `[B,K,F,...]`."""
    slots = values.shape[1]
    return split_leading(pick(merge_leading(values), ops.repeat(times, slots, axis=0)), slots)


def unit_length(vectors: Tensor) -> Tensor:
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-8)


def to_pixels(values: Tensor) -> Tensor:
    """[0, 1] to uint8."""
    return ops.cast(values * 255 + 0.5, "uint8")
