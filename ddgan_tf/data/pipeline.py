"""The `tf.data` pipeline. It streams GIFs from disk, and a batch depends only on the seed and the step."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from ddgan_tf.data.store import Dataset, DatasetInfo
from ddgan_tf.errors import UserError
from ddgan_tf.runtime import usable_cores

Batch = dict[str, tf.Tensor]
# From a clip's row number, its uint8 frames and a random key, to what an objective needs of it.
Prepare = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], Batch]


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


def whole_clip(index: tf.Tensor, video: tf.Tensor, key: tf.Tensor) -> Batch:
    return {"video": video}


def with_phrases(phrases: tf.Tensor) -> Prepare:
    """`phrases` has a row for each clip of the data set."""
    return lambda index, video, key: {"video": video, "phrases": tf.gather(phrases, index)}


def training_batches(
    dataset: Dataset,
    tokens: tf.Tensor,
    prepare: Prepare,
    batch_size: int,
    seed: int,
    first_step: int,
    context: tf.distribute.InputContext,
) -> tf.data.Dataset:
    """Endless batches for this worker's replicas, drawn from the train split with replacement.

    `tokens` has a row for each clip of the data set. A batch has `tokens`, and what `prepare` gives.
    """
    info, train = dataset.info, tf.constant(dataset.indices("train"))
    paths = tf.constant([str(dataset.folder / row.file_name) for row in dataset.rows])
    share = batch_size // context.num_input_pipelines
    first = context.input_pipeline_id * share

    def choose(step: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        draws = tf.random.stateless_uniform([batch_size, 3], [seed, step], 0, 2**31 - 1, tf.int32)
        mine = draws[first : first + share]
        return tf.gather(train, mine[:, 0] % len(train)), mine[:, 1:]

    def load(index: tf.Tensor, key: tf.Tensor) -> Batch:
        video = decode_clip(paths[index], info)[..., : info.channels]
        return {"tokens": tf.gather(tokens, index), **prepare(index, video, key)}

    options = tf.data.Options()
    options.autotune.enabled = False  # Its thread sleeps for a minute at a time, and a finished run may wait for it.
    examples = tf.data.Dataset.counter(first_step).map(choose).unbatch().map(load, usable_cores())
    batches = examples.batch(context.get_per_replica_batch_size(batch_size), drop_remainder=True)
    return batches.prefetch(4).with_options(options)
