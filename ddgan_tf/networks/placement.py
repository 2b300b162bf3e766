"""Putting glyphs on frames, and shrinking frames."""

from functools import reduce

from keras import ops

from ddgan_tf.networks.blocks import Tensor, merge_leading, pick


def _tent(offsets: Tensor, source: int, target: int, step: float) -> Tensor:
    """`[...,target,source]`: moves a line of pixels by `offsets` `[...]` and shrinks it `step` times."""
    centres = (ops.arange(target, dtype="float32")[:, None] + 0.5) * step
    pixels = offsets[..., None, None] + ops.arange(source, dtype="float32") + 0.5
    return ops.relu(1 - ops.abs(pixels - centres) / step) / step


def shrink(clips: Tensor, size: int) -> Tensor:
    """`[B,T,H,H,C]` to `[B,T,size,size,C]`, smoothly enough that a move of one pixel still shows."""
    source = clips.shape[2]
    if size in (0, source):
        return clips
    matrix = _tent(ops.zeros(()), source, size, source / size)
    return ops.einsum("btiwc,jw->btijc", ops.einsum("ih,bthwc->btiwc", matrix, clips), matrix)


def place(glyphs: Tensor, positions: Tensor, frame_size: int, size: int) -> Tensor:
    """Glyphs `[B,L,g,g,C]` at `[B,L,T,2]`, drawn straight at `size`: `[B,T,size,size,C]`. Differentiable."""
    rows, columns = (_tent(positions[..., axis], glyphs.shape[2], size, frame_size / size) for axis in (0, 1))
    placed = ops.einsum("bltiwc,bltjw->bltijc", ops.einsum("bltih,blhwc->bltiwc", rows, glyphs), columns)
    return ops.max(placed, axis=1)


def cut(frames: Tensor, corners: Tensor, side: int) -> Tensor:
    """From frames `[N,H,H,C]`, the squares at `[N,L,2]`: `[N,L,side,side,C]`. Black beyond the edge."""
    rows, columns = (_tent(corners[..., axis], side, frames.shape[1], 1) for axis in (0, 1))
    return ops.einsum("nliwc,nlwj->nlijc", ops.einsum("nlhi,nhwc->nliwc", rows, frames), columns)


def stamp(glyphs: Tensor, corners: Tensor, visible: Tensor, size: int) -> Tensor:
    """What `place` draws at whole pixels, by copying columns and then rows, which is many times faster.

    uint8 `[B,L,g,g,C]`, int32 `[B,L,T,2]` and bool `[B,L,T]` to uint8 `[B,T,size,size,C]`.
    """
    _, layers, side, _, channels = glyphs.shape
    frames = corners.shape[2]
    # Which of a glyph's rows and columns each of a frame's shows: `side` is a black one, added here.
    source = ops.arange(size, dtype="int32") - corners[..., None]
    source = ops.where((source >= 0) & (source < side) & visible[..., None, None], source, side)
    columns = ops.swapaxes(ops.pad(glyphs, [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)]), 2, 3)
    strips = pick(merge_leading(columns), ops.reshape(source[:, :, :, 1], (-1, frames * size)))
    strips = ops.reshape(ops.swapaxes(strips, 1, 2), (-1, size * channels))  # In the order [B,L,g+1,T].

    glyph_numbers = ops.reshape(ops.arange(ops.shape(glyphs)[0] * layers, dtype="int32"), (-1, layers, 1, 1))
    rows = (glyph_numbers * (side + 1) + source[:, :, :, 0]) * frames + ops.arange(frames, dtype="int32")[:, None]
    video = reduce(ops.maximum, (ops.take(strips, layer, axis=0) for layer in ops.unstack(rows, layers, axis=1)))
    return ops.reshape(video, (-1, frames, size, size, channels))
