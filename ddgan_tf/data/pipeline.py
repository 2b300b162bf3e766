"""The `tf.data` pipeline. It streams GIFs from disk, and a batch depends only on the seed and the step."""

import numpy as np
import tensorflow as tf

from ddgan_tf.data.store import Dataset, DatasetInfo, Tracks
from ddgan_tf.errors import UserError

Batch = dict[str, tf.Tensor]


def decode_clip(path: tf.Tensor, info: DatasetInfo) -> tf.Tensor:
    """uint8 `[T,H,W,3]`. Right for the GIFs of a data set, but not for GIFs from elsewhere."""
    return tf.ensure_shape(tf.io.decode_gif(tf.io.read_file(path)), (info.frames, info.size, info.size, 3))


def read_stored_clip(dataset: Dataset, index: int) -> np.ndarray:
    """uint8 `[T,H,W,C]`."""
    path = dataset.folder / dataset.rows[index].file_name
    try:
        return decode_clip(str(path), dataset.info).numpy()[..., : dataset.info.channels]
    except tf.errors.OpError as error:
        raise UserError(f"{path} is missing, damaged or of another size. Make or import the set again.") from error


def training_batches(
    dataset: Dataset,
    tokens: tf.Tensor,
    batch_size: int,
    seed: int,
    first_step: int,
    with_tracks: bool,
    glyphs: int,
    context: tf.distribute.InputContext,
) -> tf.data.Dataset:
    """Endless batches for this worker's replicas, drawn from the train split with replacement.

    `tokens` has a row for each clip of the data set. A batch has `tokens`; the tracks and `start_noise` if asked;
    and uint8 `video` or, if `glyphs` is set, only that many glyphs of each clip (`_cut_glyphs`).
    """
    info, train = dataset.info, tf.constant(dataset.indices("train"))
    paths = tf.constant([str(dataset.folder / row.file_name) for row in dataset.rows])
    share = batch_size // context.num_input_pipelines
    first = context.input_pipeline_id * share
    columns = {"tokens": tokens}
    if with_tracks and dataset.tracks:
        arrays = {**dataset.tracks._asdict(), "start_noise": _start_noise(dataset.tracks)}
        columns |= {name: tf.constant(array) for name, array in arrays.items()}

    def choose(step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        draws = tf.random.stateless_uniform([batch_size, 3], [seed, step], 0, 2**31 - 1, tf.int32)
        mine = draws[first : first + share]
        return tf.gather(train, mine[:, 0] % len(train)), mine[:, 1:]

    def load(index: tf.Tensor, key: tf.Tensor) -> Batch:
        video = decode_clip(paths[index], info)
        example = {name: tf.gather(column, index) for name, column in columns.items()}
        if with_tracks:
            example |= {name: tf.cast(example[name], tf.int32) for name in ("symbol", "position")}
        if glyphs:
            return example | _cut_glyphs(video, example["position"], example["visible"], glyphs, info, key)
        return example | {"video": video[..., : info.channels]}

    examples = tf.data.Dataset.counter(first_step).map(choose).unbatch().map(load, num_parallel_calls=2)
    return examples.batch(context.get_per_replica_batch_size(batch_size), drop_remainder=True).prefetch(4)


def _start_noise(tracks: Tracks) -> np.ndarray:
    """`[N,L,2]`: each start's rank among the glyphs that set off the same way, as a normal deviate."""
    start = tracks.position[:, :, 0].reshape(-1, 2)
    heading = np.sign(tracks.position[:, :, 1].reshape(-1, 2) - start) @ (3, 1)
    heading[tracks.symbol.ravel() < 0] = 5  # Spare layers rank among themselves.
    jittered = start + np.random.default_rng(0).random(start.shape)
    quantile = np.empty(start.shape, np.float32)
    for way in np.unique(heading):
        alike = heading == way
        quantile[alike] = (jittered[alike].argsort(0).argsort(0) + 0.5) / alike.sum()
    return tf.math.ndtri(quantile).numpy().reshape(len(tracks.symbol), -1, 2)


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
        [tf.slice(padded[k], [corner[k, 0], corner[k, 1], 0], [side, side, info.channels]) for k in range(count)]
    )

    # Each glyph's ink stays inside a box of `glyph_size` by `glyph_width`.
    centred = np.arange(side, dtype=np.float32) - (side - 1) / 2
    nearby = tf.cast(tf.gather(offsets, frame, axis=2, batch_dims=1), tf.float32)  # [K,L,2]
    rows = (tf.abs(centred - nearby[..., :1]) < side / 2) & tf.gather(others, frame, axis=2, batch_dims=1)[..., None]
    columns = tf.abs(centred - nearby[..., 1:]) < info.glyph_width / 2
    covered = tf.reduce_any(rows[..., :, None] & columns[..., None, :], 1)
    return {"layer": layer, "glyph": glyph, "clear": ~covered[..., None]}
