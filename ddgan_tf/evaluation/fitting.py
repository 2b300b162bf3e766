"""Supervised training, for the networks that read clips."""

from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

Examples = Iterator[tuple[np.ndarray, np.ndarray]]  # Pixels from 0 to 255, and targets.
Loss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


def fit_network(network: keras.Model, examples: Examples, loss: Loss, batch_size: int, steps: int, name: str) -> None:
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=4e-3, warmup_steps=steps // 50)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    optimizer.build(network.trainable_variables)

    @tf.function(autograph=False)
    def train_step(pixels: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            value = tf.reduce_sum(loss(targets, network(tf.cast(pixels, tf.float32) / 255, training=True)))
        optimizer.apply(tape.gradient(value, network.trainable_variables), network.trainable_variables)
        return value / batch_size

    for _ in (progress := tqdm(range(steps), desc=f"fitting the {name}", mininterval=2, disable=None)):
        value = train_step(*map(np.stack, zip(*(next(examples) for _ in range(batch_size)), strict=True)))
        progress.set_postfix(loss=f"{float(value):.3f}", refresh=False)
