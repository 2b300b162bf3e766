"""Differentiable shifting, shrinking and cropping, each as two matrix products."""

import numpy as np
from keras import ops

from ddgan_tf.networks.blocks import Tensor


def _tent(offsets: Tensor, source: int, target: int, step: float) -> Tensor:
    """`[...,target,source]`: moves a line of pixels by `offsets` `[...]` and shrinks it `step` times."""
    centres = (ops.arange(target, dtype="float32")[:, None] + 0.5) * step
    pixels = offsets[..., None, None] + ops.arange(source, dtype="float32") + 0.5
    return ops.relu(1 - ops.abs(pixels - centres) / step) / step


def shrink(clips: Tensor, size: int) -> Tensor:
    """`[B,T,H,H,C]` to `[B,T,size,size,C]`, smoothly enough that a move of one pixel still shows."""
    _, frames, source, _, channels = clips.shape
    if size in (0, source):
        return clips
    matrix = _tent(ops.zeros(()), source, size, source / size)
    rows = ops.matmul(matrix, ops.reshape(clips, (-1, source, source * channels)))
    # One product for all channels: moving so short an axis out of the way takes ten times as long.
    across = ops.transpose(matrix)[:, None, :, None] * np.eye(channels, dtype=np.float32)[:, None]
    shrunk = ops.matmul(ops.reshape(rows, (-1, source * channels)), ops.reshape(across, (-1, size * channels)))
    return ops.reshape(shrunk, (-1, frames, size, size, channels))


def place(maps: Tensor, corners: Tensor, gain: Tensor, size: int, step: float) -> Tensor:
    """The sum of maps `[B,K,g,g,C]` at `[B,K,T,2]`, times `[B,K,T]`, shrunk `step` times: `[B,T,size,size,C]`."""
    rows, columns = (_tent(corners[..., axis], maps.shape[2], size, step) for axis in (0, 1))
    (_, slots, side, _, channels), frames = maps.shape, gain.shape[2]
    # The channels stay beside the columns throughout: moving so short an axis takes as long as the products.
    by_column = ops.reshape(ops.transpose(maps, (0, 1, 3, 4, 2)), (-1, side, channels * side))
    strips = ops.matmul(ops.reshape(columns, (-1, frames * size, side)), by_column)
    strips = ops.reshape(strips, (-1, slots, frames, size * channels, side))
    placed = ops.einsum("bktih,bktjh->btij", rows * gain[..., None, None], strips)
    return ops.reshape(placed, (-1, frames, size, size, channels))


def cut(frames: Tensor, corners: Tensor, side: int) -> Tensor:
    """From frames `[N,H,H,C]`, the squares at `[N,L,2]`: `[N,L,side,side,C]`. Zero beyond the edge."""
    rows, columns = (_tent(corners[..., axis], side, frames.shape[1], 1) for axis in (0, 1))
    strips = ops.einsum("nlhi,nhcw->nlicw", rows, ops.swapaxes(frames, 2, 3))
    return ops.swapaxes(ops.einsum("nlicw,nlwj->nlicj", strips, columns), 3, 4)
