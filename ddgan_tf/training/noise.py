"""Random numbers that follow from the seed, the step and a clip's place in the batch.

So a resumed run needs no random state, and several replicas draw what one would.
"""

import zlib
from collections.abc import Callable

import tensorflow as tf


class Noise:
    """Each method gives `[clips,*shape]` for this replica's clips. Within a step, one name always gives one draw."""

    def __init__(self, seed: int, step: tf.Tensor | int, clips: int) -> None:
        # The pipeline's keys start with the seed itself, which is never negative.
        self.key, self.clips = tf.stack([tf.constant(-1 - seed, tf.int64), tf.cast(step, tf.int64)]), clips

    def normal(self, name: str, *shape: int) -> tf.Tensor:
        return self._draw(tf.random.stateless_normal, name, shape)

    def uniform(self, name: str, *shape: int) -> tf.Tensor:
        return self._draw(tf.random.stateless_uniform, name, shape)

    def _draw(self, sample: Callable[..., tf.Tensor], name: str, shape: tuple[int, ...]) -> tf.Tensor:
        replica = tf.distribute.get_replica_context()
        key = self.key + tf.constant([0, zlib.crc32(name.encode()) << 31], tf.int64)
        everyones = sample([replica.num_replicas_in_sync, self.clips, *shape], key, alg="philox")
        return tf.gather(everyones, replica.replica_id_in_sync_group)
