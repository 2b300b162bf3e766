"""Muon (Jordan and others, 2024): a kernel moves equally far along every direction of its momentum.

Adam follows the few strongest, so it is slower to learn fine detail.
"""

import math

import keras
import tensorflow as tf

from ddgan_tf.training.adam import FusedAdam

MOMENTUM, WEIGHT_DECAY = 0.9, 0.05
LEAST_SIDE = 16  # A thinner kernel is an output layer, whose directions differ in worth.
QUINTIC, ITERATIONS = (3.4445, -4.775, 2.0315), 4


class Muon(FusedAdam):
    """Embeddings, biases and thin kernels are left to Adam."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._is_matrix = [
            weight.name == "kernel" and min(math.prod(weight.shape[:-1]), weight.shape[-1]) >= LEAST_SIDE
            for weight in variables
        ]

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        index = self._get_variable_index(variable)
        if not self._is_matrix[index]:
            return super().update_step(gradient, variable, learning_rate)
        momentum = self._momentums[index].value
        total = gradient + momentum
        momentum.assign(carried := MOMENTUM * total)
        matrix = tf.reshape(gradient + carried, [-1, gradient.shape[-1]])
        # Each weight moves by about the rate, as under Adam.
        step = orthogonalise(matrix, learning_rate * max(matrix.shape) ** 0.5)
        variable.assign(variable * (1 - WEIGHT_DECAY * learning_rate) - tf.reshape(step, variable.shape))


def orthogonalise(matrix: tf.Tensor, gain: tf.Tensor) -> tf.Tensor:
    """Brings each singular value near `gain`. The Newton-Schulz iterations work on the smaller Gram matrix."""
    is_tall, identity = matrix.shape[0] > matrix.shape[1], tf.eye(min(matrix.shape))
    gram = tf.matmul(matrix, matrix, transpose_a=is_tall, transpose_b=not is_tall)
    norm = tf.norm(gram) + 1e-18
    # Rounding can make an eigenvalue negative, which the iterations would blow up.
    gram, factor = gram / norm + 1e-6 * identity, None
    for _ in range(ITERATIONS):
        polynomial = QUINTIC[0] * identity + (QUINTIC[1] * identity + QUINTIC[2] * gram) @ gram
        factor, gram = polynomial if factor is None else factor @ polynomial, polynomial @ gram @ polynomial
    factor *= gain * tf.math.rsqrt(norm)
    return matrix @ factor if is_tall else factor @ matrix
