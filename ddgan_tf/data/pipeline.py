"""The `tf.data` pipeline. It streams GIFs from disk, and a batch depends only on the seed and the step."""

import numpy as np
import tensorflow as tf

from ddgan_tf.data.store import Dataset, DatasetInfo

Batch = dict[str, tf.Tensor]


def decode_clip(path: tf.Tensor, info: DatasetInfo) -> tf.Tensor:
    """uint8 `[T,H,W,3]`. Right for the GIFs of a data set, but not for GIFs from elsewhere."""
    return tf.ensure_shape(tf.io.decode_gif(tf.io.read_file(path)), (info.frames, info.size, info.size, 3))


def training_batches(
    dataset: Dataset,
    tokens: tf.Tensor,
    batch_size: int,
    seed: int,
    first_step: int,
    glyphs: int,
    context: tf.distribute.InputContext,
) -> tf.data.Dataset:
    """Endless batches for this worker's replicas, drawn from the train split with replacement.

    `tokens` has a row for each clip of the data set. A batch has `tokens` and uint8 `video`. If `glyphs` is
    set, it has `position`, `visible` and that many glyphs of each clip (see `_cut_glyphs`) in place of `video`.
    """
    info, train = dataset.info, tf.constant(dataset.indices("train"))
    paths = tf.constant([str(dataset.folder / row.file_name) for row in dataset.rows])
    share = batch_size // context.num_input_pipelines
    first = context.input_pipeline_id * share
    tracks = [tf.constant(array) for array in dataset.tracks[1:]] if glyphs and dataset.tracks else []

    def choose(step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        draws = tf.random.stateless_uniform([batch_size, 3], [seed, step], 0, 2**31 - 1, tf.int32)
        mine = draws[first : first + share]
        return tf.gather(train, mine[:, 0] % len(train)), mine[:, 1:]

    def load(index: tf.Tensor, key: tf.Tensor) -> Batch:
        video = decode_clip(paths[index], info)
        if not tracks:
            return {"tokens": tokens[index], "video": video[..., : info.channels]}
        position, visible = tf.cast(tracks[0][index], tf.int32), tracks[1][index]
        cut = _cut_glyphs(video, position, visible, glyphs, info, key)
        return {"tokens": tokens[index], "position": position, "visible": visible, **cut}

    examples = tf.data.Dataset.counter(first_step).map(choose).unbatch().map(load, num_parallel_calls=2)
    return examples.batch(context.get_per_replica_batch_size(batch_size), drop_remainder=True).prefetch(4)


def _cut_glyphs(
    video: tf.Tensor, position: tf.Tensor, visible: tf.Tensor, count: int, info: DatasetInfo, key: tf.Tensor
) -> Batch:
    """Cut `count` of a clip's glyphs out, each from the frame where it is farthest from the others.

    Gives `layer` `[K]`, uint8 `glyph` `[K,g,g,C]`, and bool `clear` `[K,g,g,1]`: where no other glyph can reach.
    """
    side = info.glyph_size
    present = tf.reduce_any(visible, 1)
    shuffled = tf.argsort(tf.random.stateless_uniform(present.shape, key) - tf.cast(present, tf.float32))
    layer = tf.gather(shuffled, tf.range(count) % tf.reduce_sum(tf.cast(present, tf.int32)))

    own = tf.gather(position, layer)  # [K,T,2]
    offsets = position[None] - own[:, None]  # [K,L,T,2]
    others = visible[None] & (tf.range(position.shape[0]) != layer[:, None])[..., None]
    distance = tf.reduce_min(tf.where(others, tf.reduce_max(tf.abs(offsets), -1), info.size), 1)
    frame = tf.argmax(tf.where(tf.gather(visible, layer), distance, -1), 1, tf.int32)

    padded = tf.pad(tf.gather(video, frame), [[0, 0], [side, side], [side, side], [0, 0]])
    corner = tf.gather(own, frame, batch_dims=1) + side
    glyph = tf.stack(
        [
            tf.slice(padded[k], [corner[k, 0], corner[k, 1], 0], [side, side, info.channels])
            for k in range(count)
        ]
    )

    # Each glyph's ink stays inside a box of `glyph_size` by `glyph_width`.
    centred = np.arange(side, dtype=np.float32) - (side - 1) / 2
    nearby = tf.cast(tf.gather(offsets, frame, axis=2, batch_dims=1), tf.float32)  # [K,L,2]
    rows = (tf.abs(centred - nearby[..., :1]) < side / 2) & tf.gather(others, frame, axis=2, batch_dims=1)[
        ..., None
    ]
    columns = tf.abs(centred - nearby[..., 1:]) < info.glyph_width / 2
    covered = tf.reduce_any(rows[..., :, None] & columns[..., None, :], 1)
    return {"layer": layer, "glyph": glyph, "clear": ~covered[..., None]}
