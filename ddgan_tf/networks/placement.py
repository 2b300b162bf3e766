"""Putting glyphs on frames, and shrinking frames."""

from keras import ops

from ddgan_tf.networks.blocks import Tensor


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


def stamp(glyphs: Tensor, corners: Tensor, visible: Tensor, size: int) -> Tensor:
    """What `place` draws at whole pixels, but touching only the glyphs' own pixels, so many times faster.

    uint8 `[B,L,g,g,C]`, int32 `[B,L,T,2]` and bool `[B,L,T]` to uint8 `[B,T,size,size,C]`.
    """
    batch, frames = ops.shape(glyphs)[0], corners.shape[2]
    side, channels = glyphs.shape[3:]
    # A glyph may hang over the edge by its own size; that margin is cut off at the end.
    padded = size + 2 * side
    corners = ops.clip(ops.where(visible[..., None], corners + side, 0), 0, size + side)
    frame_numbers = ops.reshape(ops.arange(batch * frames, dtype="int32"), (-1, 1, frames))
    origins = (frame_numbers * padded + corners[..., 0]) * padded + corners[..., 1]
    within = ops.arange(side, dtype="int32")
    addresses = origins[..., None] + ops.reshape(within[:, None] * padded + within, (-1,))
    ink = ops.repeat(ops.reshape(glyphs, (-1, 1, side * side * channels)), frames, axis=1)
    canvas = ops.segment_max(
        ops.reshape(ink, (-1, channels)), ops.reshape(addresses, (-1,)), batch * frames * padded**2
    )
    return ops.reshape(canvas, (-1, frames, padded, padded, channels))[:, :, side:-side, side:-side]
