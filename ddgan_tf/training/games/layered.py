"""Training the layered generator."""

import tensorflow as tf

from ddgan_tf.config import CriticSettings
from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import merge_leading, pick
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.generators import Generator
from ddgan_tf.networks.placement import place
from ddgan_tf.training.games.base import Attempt, ClipGame, Game, Shown
from ddgan_tf.training.losses import quantile_loss

WALL_WEIGHT = 0.02


class LayeredGame(ClipGame):
    """The frame critic trains only the look, and the clip critic only the motion."""

    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        data = self.blueprint.data
        glyphs, motion = self.generator(batch["tokens"], self.noise(batch, key), training=True)
        position = motion.start[:, :, None] + motion.shift - motion.shift[:, :, :1]
        whole = tf.gather(tf.stop_gradient(tf.round(position)), self.choose_frames(batch, key), axis=2, batch_dims=1)
        images = {
            "clip": place(tf.stop_gradient(glyphs), position, data.size, self.settings.clip_size or data.size),
            "frame": place(glyphs, whole, data.size, data.size),
        }
        outside = position - tf.clip_by_value(position, 0, data.size - data.glyph_size)
        astray = tf.reduce_mean(tf.square(outside), [1, 2, 3]) + tf.reduce_mean(
            tf.square(motion.shift[:, :, 0]), [1, 2]
        )
        return Attempt(images, tf.reduce_mean(motion.divergence, 1), {"walls": WALL_WEIGHT * astray})


class TrackedGame(Game):
    """The data set's tracks teach the motion, and one critic sees single glyphs, each with its own word."""

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        super().__init__(generator, blueprint, settings)
        self.add_glyph_critic()

    def _words(self, batch: Batch) -> tf.Tensor:
        return merge_leading(pick(self.generator.drawn.words(batch["tokens"]), batch["layer"]))

    def _view(self, glyphs: tf.Tensor, batch: Batch) -> dict[str, tf.Tensor]:
        # What another glyph may cover is hidden in real and generated glyphs alike.
        return {"glyph": (glyphs * tf.cast(merge_leading(batch["clear"]), tf.float32))[:, None]}

    def real(self, batch: Batch, key: tf.Tensor) -> Shown:
        glyphs = tf.cast(merge_leading(batch["glyph"]), tf.float32) / 255
        return Shown(self._view(glyphs, batch), {"word": self._words(batch)[:, None]})

    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        words = self._words(batch)
        look = tf.random.stateless_normal([words.shape[0], self.generator.look_width], key + 1)
        glyphs = self.generator.painter(words, look, training=True)

        position, visible = tf.cast(batch["position"], tf.float32), tf.cast(batch["visible"], tf.float32)
        start = position[:, :, 0]
        motion = self.generator.move(batch["tokens"], self.noise(batch, key), start)
        used = tf.reduce_max(visible, 2)

        def over_layers(values: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(values * used, 1) / tf.reduce_sum(used, 1)

        # Squared: most glyphs of a sum are still, and under L1 their jitter drowns the few that move.
        error = tf.square(start[:, :, None] + motion.shift - position)
        losses = {
            "start": tf.reduce_sum(quantile_loss(motion.start, motion.quantile, start), 2),
            "path": tf.reduce_mean(error, [2, 3]),
            "timing": tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(visible, motion.shown), 2) * 10,
        }
        losses = {name: over_layers(values) for name, values in losses.items()}
        return Attempt(self._view(glyphs, batch), over_layers(motion.divergence), losses)
