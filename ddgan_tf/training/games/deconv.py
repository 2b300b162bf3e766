"""Training the deconv generator."""

import keras
import tensorflow as tf

from ddgan_tf.config import CriticSettings
from ddgan_tf.data.pipeline import Batch
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blocks import pick
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.generators import Generator
from ddgan_tf.networks.placement import shrink
from ddgan_tf.text.canonical import SYMBOLS
from ddgan_tf.training.games.base import Attempt, ClipGame

SKETCH_WEIGHT = 300.0
FREE_EVERY = 4  # One guided-game clip in this many is drawn from plain noise, as it will be in use.
LOOK_KL_WEIGHT = 0.4


class DeconvGame(ClipGame):
    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        return self.draw(batch, key, self.noise(batch, key))

    def draw(self, batch: Batch, key: tf.Tensor, noise: tf.Tensor) -> Attempt:
        chosen = self.choose_frames(batch, key)
        frames, sketch, divergence = self.generator(batch["tokens"], noise, chosen, training=True)
        if sketch is None:
            return Attempt(self.views(frames, chosen), divergence, {})
        # The clip critic sees only the sketch, so the finished frames must agree with it.
        error = tf.square(shrink(frames, self.settings.clip_size) - pick(sketch, chosen))
        agreement = SKETCH_WEIGHT * tf.reduce_mean(error, [1, 2, 3, 4])
        return Attempt({"clip": sketch, "frame": frames}, divergence, {"sketch": agreement})


class GuidedGame(DeconvGame):
    """Most clips are drawn from noise that describes a real clip, and must also reproduce that clip.

    With critics alone, the generator draws nearly one clip for each caption, and its glyph changes shape.
    Here each glyph's share of the noise says where it starts and, through a small encoder, how it looks.
    """

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        super().__init__(generator, blueprint, settings)
        self.glyphs = blueprint.max_layers
        look_width = blueprint.settings.noise_width // self.glyphs - 2
        if look_width < 1:
            raise UserError(f"--use_tracks needs a --noise_width of at least {3 * self.glyphs} for this data set.")
        pixels = blueprint.data.glyph_size**2 * blueprint.data.channels
        layers = [keras.layers.Dense(128, "elu", dtype="float32"), keras.layers.Dense(2 * look_width, dtype="float32")]
        self.helpers = [keras.Sequential([keras.Input((None, pixels + len(SYMBOLS))), *layers])]

    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        rows = batch["tokens"].shape[0]
        glyphs = tf.cast(batch["glyph"] * tf.cast(batch["clear"], tf.uint8), tf.float32) / 255
        symbols = tf.one_hot(pick(batch["symbol"], batch["layer"]), len(SYMBOLS))
        moments = self.helpers[0](tf.concat([tf.reshape(glyphs, [rows, self.glyphs, -1]), symbols], -1))
        # Back in caption order. A spare layer gets zeros, which are the moments of plain noise.
        slots = tf.one_hot(batch["layer"], self.glyphs)
        mean, log_deviation = tf.split(
            tf.matmul(slots / tf.maximum(tf.reduce_sum(slots, 1, True), 1), moments, True), 2, -1
        )
        look, divergence = sample_gaussian(mean, log_deviation, tf.random.stateless_normal(mean.shape, key + 3))
        described = tf.reshape(tf.concat([batch["start_noise"], look], -1), [rows, -1])

        noise, is_guided = self.noise(batch, key), tf.range(rows) % FREE_EVERY < FREE_EVERY - 1
        free = noise.shape[1] - described.shape[1]
        attempt = self.draw(batch, key, tf.where(is_guided[:, None], tf.concat([noise[:, :free], described], 1), noise))
        real, pixels = self.real(batch, key).images, self.blueprint.data.size**2
        weight = self.settings.guide_weight * tf.cast(is_guided, tf.float32)
        for name in self.critics:
            error = pixels * tf.reduce_mean(tf.square(attempt.images[name] - real[name]), [1, 2, 3, 4])
            attempt.losses[f"{name}_copy"] = weight * error
        attempt.losses["look_kl"] = weight * LOOK_KL_WEIGHT * tf.reduce_sum(divergence, 1)
        return attempt
