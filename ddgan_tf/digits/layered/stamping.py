"""Putting glyphs on frames at whole pixels."""

from functools import reduce

from keras import ops

from ddgan_tf.networks.blocks import Tensor, merge_leading, pick


def stamp(glyphs: Tensor, corners: Tensor, visible: Tensor, size: int) -> Tensor:
    """Copies columns and then rows, which is many times faster than resampling. The brightest glyph shows.

    uint8 `[B,L,g,g,C]`, int32 `[B,L,T,2]` and bool `[B,L,T]` to uint8 `[B,T,size,size,C]`.
    """
    _, slots, side, _, channels = glyphs.shape
    frames = corners.shape[2]
    # Which of a glyph's rows and columns each of a frame's shows: `side` is a black one, added here.
    source = ops.arange(size, dtype="int32") - corners[..., None]
    source = ops.where((source >= 0) & (source < side) & visible[..., None, None], source, side)
    columns = ops.swapaxes(ops.pad(glyphs, [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)]), 2, 3)
    strips = pick(merge_leading(columns), ops.reshape(source[:, :, :, 1], (-1, frames * size)))
    strips = ops.reshape(ops.swapaxes(strips, 1, 2), (-1, size * channels))  # In the order [B,L,g+1,T].

    glyph_numbers = ops.reshape(ops.arange(ops.shape(glyphs)[0] * slots, dtype="int32"), (-1, slots, 1, 1))
    rows = (glyph_numbers * (side + 1) + source[:, :, :, 0]) * frames + ops.arange(frames, dtype="int32")[:, None]
    video = reduce(ops.maximum, (ops.take(strips, slot, axis=0) for slot in ops.unstack(rows, slots, axis=1)))
    return ops.reshape(video, (-1, frames, size, size, channels))
