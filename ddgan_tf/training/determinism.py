"""Keeping a run the same to the last bit.

On a CPU, AddN starts its sum from whichever input no other op is still reading, which is a race between threads.
With three inputs or more, that changes the rounding, and `enable_op_determinism` does not prevent it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import tensorflow as tf


def ordered_gradients(loss: tf.Tensor, sources: Sequence[tf.Tensor]) -> list[tf.Tensor | None]:
    """A `GradientTape` would add all of a tensor's gradients in one AddN. This adds them two at a time."""
    gradients = tf.gradients(loss, list(sources), aggregation_method=tf.AggregationMethod.EXPERIMENTAL_TREE)
    # Dense, as embeddings are small; and on this replica's device, which `tf.gradients` leaves unset for some sums.
    return [None if gradient is None else tf.identity(tf.convert_to_tensor(gradient)) for gradient in gradients]


@contextmanager
def sums_as_written() -> Iterator[None]:
    """Keep the graph optimiser from merging additions into an AddN again."""
    before = tf.config.optimizer.get_experimental_options().get("arithmetic_optimization", True)
    tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({"arithmetic_optimization": before})
