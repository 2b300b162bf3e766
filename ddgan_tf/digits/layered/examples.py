"""What the layered objective needs of each clip: its tracks, and a few of its glyphs."""

import numpy as np
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch, Prepare
from ddgan_tf.data.store import Dataset, DatasetInfo
from ddgan_tf.digits.scenes.tracks import load_tracks


def tracked_glyphs(dataset: Dataset, count: int) -> Prepare:
    tracks = load_tracks(dataset)
    positions, visibles = tf.constant(tracks.position), tf.constant(tracks.visible)

    def prepare(index: tf.Tensor, video: tf.Tensor, key: tf.Tensor) -> Batch:
        position, visible = tf.cast(tf.gather(positions, index), tf.int32), tf.gather(visibles, index)
        return {
            "position": position,
            "visible": visible,
            **_cut_glyphs(video, position, visible, count, dataset.info, key),
        }

    return prepare


def _cut_glyphs(
    video: tf.Tensor, position: tf.Tensor, visible: tf.Tensor, count: int, info: DatasetInfo, key: tf.Tensor
) -> Batch:
    """Cut `count` of a clip's glyphs out, each from the frame where it is farthest from the others.

    Gives `slot` `[K]`, uint8 `glyph` `[K,g,g,C]`, and bool `clear` `[K,g,g,1]`: where no other glyph can reach.
    """
    side = info.glyph_size
    present = tf.reduce_any(visible, 1)
    shuffled = tf.argsort(tf.random.stateless_uniform(present.shape, key) - tf.cast(present, tf.float32))
    slot = tf.gather(shuffled, tf.range(count) % tf.reduce_sum(tf.cast(present, tf.int32)))

    own = tf.gather(position, slot)  # [K,T,2]
    offsets = position[None] - own[:, None]  # [K,L,T,2]
    others = visible[None] & (tf.range(position.shape[0]) != slot[:, None])[..., None]
    distance = tf.reduce_min(tf.where(others, tf.reduce_max(tf.abs(offsets), -1), info.size), 1)
    frame = tf.argmax(tf.where(tf.gather(visible, slot), distance, -1), 1, tf.int32)

    padded = tf.pad(tf.gather(video, frame), [[0, 0], [side, side], [side, side], [0, 0]])
    corner = tf.gather(own, frame, batch_dims=1) + side
    glyph = tf.stack(
        [tf.slice(padded[k], [corner[k, 0], corner[k, 1], 0], [side, side, info.channels]) for k in range(count)]
    )

    # Each glyph's ink stays inside a box of `glyph_size` by `glyph_width`.
    centred = np.arange(side, dtype=np.float32) - (side - 1) / 2
    nearby = tf.cast(tf.gather(offsets, frame, axis=2, batch_dims=1), tf.float32)  # [K,L,2]
    rows = (tf.abs(centred - nearby[..., :1]) < side / 2) & tf.gather(others, frame, axis=2, batch_dims=1)[..., None]
    columns = tf.abs(centred - nearby[..., 1:]) < info.glyph_width / 2
    covered = tf.reduce_any(rows[..., :, None] & columns[..., None, :], 1)
    return {"slot": slot, "glyph": glyph, "clear": ~covered[..., None]}
