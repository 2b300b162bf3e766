"""The hand generator's objective: a VAE with a learnt prior. Fields blend without blur, so it needs no critic."""

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.digits.board.hand_generator import HandGenerator
from ddgan_tf.networks.blocks import flatten
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.settings import LossSettings
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Losses, Objective, Shown

START_LOG_DEVIATION, PRIOR_DRAWS = -3, 8


class HandObjective(Objective):
    def __init__(self, generator: HandGenerator, losses: LossSettings, mean_clip: np.ndarray) -> None:
        super().__init__(generator, losses)
        self.mean_clip = tf.constant(mean_clip / 255, tf.float32)
        self.text_encoder, self.max_gradient_norm = keras.layers.Identity(), 100.0
        self.encoder = self.helpers["encoder"] = keras.layers.Dense(
            2 * generator.noise_size, use_bias=False, dtype="float32"
        )
        self.encoder(flatten(tf.zeros([1, *generator.clip_shape]), 1))

    def real(self, batch: Batch, noise: Noise) -> Shown:
        return Shown({}, batch["tokens"], batch["tokens"])

    def losses(self, batch: Batch, noise: Noise, critic_share: tf.Tensor | None, match_share: tf.Tensor) -> Losses:
        fields, width = tf.cast(batch["video"], tf.float32) / 255, self.generator.noise_size
        # Hands differ little, so the encoder sees only how each differs from the mean.
        mean, log_deviation = tf.split(self.encoder(flatten(fields - self.mean_clip, 1)) / 4, 2, 1)
        hands, divergence = sample_gaussian(mean, log_deviation / 8 + START_LOG_DEVIATION, noise.normal("hand", width))
        draws, times = noise.normal("flow", 1, PRIOR_DRAWS, width), noise.uniform("flow time", 1, PRIOR_DRAWS, 1)
        flow = self.generator.prior.error(
            tf.ones_like(mean[:, None, :1]), tf.stop_gradient(hands[:, None]), draws, times
        )
        terms = {
            "reconstruction": tf.reduce_sum(tf.square(self.generator.decode(hands) - fields), [1, 2, 3, 4]),
            "latent_kl": self.settings.kl_weight * divergence,
            "prior": flow[:, 0],
        }
        return Losses(terms, {}, {}, {})
