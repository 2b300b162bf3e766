"""The objective's terms. Each gives one value for each example; the GAN averages them over all replicas."""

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


def match_loss(embedding: tf.Tensor, own_text: tf.Tensor, codes: tf.Tensor, texts: tf.Tensor) -> tf.Tensor:
    """Contrastive: each of `[B,K,D]` should be nearer to its own text `[B,S]` than to the others of `[N,S]`.

    `codes` `[N,D]` are the codes of `texts`. A text that is in the batch twice is right both times.
    """
    similarity = MATCH_SHARPNESS * tf.einsum("bkd,nd->bkn", embedding, codes)
    same = tf.reduce_all(own_text[:, None] == texts[None], -1)[:, None]
    right = tf.reduce_logsumexp(tf.where(same, similarity, -1e4), -1)
    return tf.reduce_mean(tf.reduce_logsumexp(similarity, -1) - right, 1)


def quantile_loss(guess: tf.Tensor, quantile: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    """Least when `guess` is that quantile of the truth, so that random quantiles learn its whole spread."""
    error = truth - guess
    return tf.maximum(quantile * error, (quantile - 1) * error)
