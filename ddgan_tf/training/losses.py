"""Loss functions. Each gives one value for each example; the GAN averages them over all replicas."""

import tensorflow as tf

MATCH_SHARPNESS = 12.0


def critic_loss(kind: str, real: tf.Tensor, fake: tf.Tensor) -> tf.Tensor:
    """From logits `[B,K]`."""
    losses = fake - real if kind == "wasserstein" else tf.nn.softplus(-real) + tf.nn.softplus(fake)
    return tf.reduce_mean(losses, 1)


def generator_loss(kind: str, fake: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(-fake if kind == "wasserstein" else tf.nn.softplus(-fake), 1)


def gradient_penalty(kind: str, gradients: tf.Tensor) -> tf.Tensor:
    """From the gradients `[N,...]` of N scores at their own inputs: R1, or the Wasserstein penalty."""
    squared = tf.reduce_sum(tf.square(gradients), list(range(1, gradients.shape.rank)))
    return tf.square(tf.sqrt(squared + 1e-12) - 1) if kind == "wasserstein" else squared / 2


def match_loss(embedding: tf.Tensor, code: tf.Tensor, text: tf.Tensor) -> tf.Tensor:
    """Each of `[B,K,D]` should be nearer to the `code` `[B,D]` of its own `text` than to the batch's others."""
    similarity = MATCH_SHARPNESS * tf.einsum("bkd,nd->bkn", embedding, from_all_replicas(code))
    return tf.reduce_mean(contrastive_loss(similarity, text), 1)


def contrastive_loss(similarity: tf.Tensor, text: tf.Tensor) -> tf.Tensor:
    """`[B,K]`, from the logits `[B,K,N]` that a row's `text` `[B,S]` is each of those of all replicas.

    A text that is in the batch twice is right both times.
    """
    same = tf.reduce_all(text[:, None] == from_all_replicas(text)[None], -1)[:, None]
    return tf.reduce_logsumexp(similarity, -1) - tf.reduce_logsumexp(tf.where(same, similarity, -1e9), -1)


def from_all_replicas(values: tf.Tensor) -> tf.Tensor:
    replica = tf.distribute.get_replica_context()
    if replica.num_replicas_in_sync == 1:
        return values
    gathered = replica.all_gather(values, axis=0)
    return tf.ensure_shape(gathered, [replica.num_replicas_in_sync * values.shape[0], *values.shape[1:]])


def batch_mean(values: tf.Tensor) -> tf.Tensor:
    """This replica's share of the mean over all. `tf.nn.compute_average_loss` would add checks that wait for a CPU."""
    return tf.reduce_mean(values) / tf.distribute.get_replica_context().num_replicas_in_sync


def slot_mean(values: tf.Tensor, present: tf.Tensor) -> tf.Tensor:
    """Of `[B,K]`, over the slots that are present."""
    return tf.reduce_sum(values * present, 1) / tf.maximum(tf.reduce_sum(present, 1), 1)
