"""Training the wordwise deconv generator on a data set's tracks."""

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.config import CriticSettings
from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import merge_leading, pick
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.generators import Generator
from ddgan_tf.networks.placement import cut
from ddgan_tf.networks.wordwise_generator import CELL
from ddgan_tf.text.canonical import SYMBOLS
from ddgan_tf.training.games.base import Attempt, Shown
from ddgan_tf.training.games.deconv import DeconvGame

FREE_EVERY = 4  # One clip in this many gets its looks from plain noise, as it will in use.


class GuidedGame(DeconvGame):
    """Clips are drawn from noise that describes a real clip, and must also reproduce that clip.

    With critics alone, the generator draws nearly one clip for each caption, and its glyph changes shape.
    Here each glyph's share of the noise says where it starts and, through a small encoder, how it looks.
    As the tracks say where each glyph should be, the frame critic sees single glyphs, each with its own word.
    """

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        super().__init__(generator, blueprint, settings)
        if settings.frame_widths:
            self.add_glyph_critic()
        inputs = keras.Input((None, blueprint.data.glyph_size**2 * blueprint.data.channels + len(SYMBOLS)))
        hidden = keras.layers.Dense(128, "elu", dtype="float32")
        moments = keras.layers.Dense(2 * blueprint.settings.noise_width, dtype="float32")
        self.helpers = [keras.Sequential([inputs, hidden, moments])]

    def _track(self, batch: Batch, chosen: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """In the chosen frames, each layer's corner `[B,K,L,2]` and whether it is visible `[B,K,L]`."""
        position, visible = (pick(keras.ops.swapaxes(batch[name], 1, 2), chosen) for name in ("position", "visible"))
        return tf.cast(position, tf.float32), visible

    def _glyphs(self, frames: tf.Tensor, batch: Batch, key: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Half of the layers, picked among the visible, cut from the chosen frames: `[N,1,g,g,C]`, and words."""
        position, visible = map(merge_leading, self._track(batch, self.choose_frames(batch, key)))
        order = tf.argsort(tf.random.stateless_uniform(visible.shape, key + 3) - tf.cast(visible, tf.float32))
        count = tf.maximum(tf.reduce_sum(tf.cast(visible, tf.int32), 1, True), 1)
        layer = pick(order, tf.range(max(1, visible.shape[1] // 2)) % count)
        glyphs = cut(merge_leading(frames), pick(position, layer), self.blueprint.data.glyph_size)
        words = pick(self.generator.drawn.words(batch["tokens"]), tf.reshape(layer, [frames.shape[0], -1]))
        return merge_leading(glyphs)[:, None], merge_leading(words)[:, None]

    def real(self, batch: Batch, key: tf.Tensor) -> Shown:
        images, texts = super().real(batch, key)
        images["glyph"], texts["word"] = self._glyphs(images["frame"], batch, key)
        return Shown(images, texts)

    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        chosen, real = self.choose_frames(batch, key), self.real(batch, key).images
        is_guided = tf.range(chosen.shape[0]) % FREE_EVERY < FREE_EVERY - 1
        noise, look_divergence = self._describe(batch, key, real["frame"], is_guided)
        drawing = self.generator(batch["tokens"], noise, chosen, training=True)
        if drawing.sketch is not None:
            images, _, losses = self.attempt(drawing, chosen)
            remembered = tf.tile(tf.range(self.blueprint.data.frames)[None], [chosen.shape[0], 1])
        else:
            images, losses, remembered = {"frame": drawing.frames}, {}, chosen
        losses["whereabouts"] = self._misplacement(drawing.whereabouts, batch, remembered)

        weight = self.settings.guide_weight * tf.cast(is_guided, tf.float32)
        losses["look_kl"] = weight * self.settings.look_kl_weight * look_divergence
        for name, image in images.items():
            error = tf.reduce_mean(tf.square(image - real[name]), [1, 2, 3, 4])
            losses[f"{name}_copy"] = weight * self.blueprint.data.size**2 * error
        return Attempt({**images, "glyph": self._glyphs(drawing.frames, batch, key)[0]}, drawing.divergence, losses)

    def _describe(
        self, batch: Batch, key: tf.Tensor, frames: tf.Tensor, is_guided: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The generator's noise for the real clips that have these chosen `frames`, and the KL of their looks."""
        position, visible = self._track(batch, self.choose_frames(batch, key))
        glyphs = cut(merge_leading(frames), merge_leading(position), self.blueprint.data.glyph_size)
        # Ink that is in every frame is the glyph's own, and not that of one that passes over it.
        glyphs = tf.reduce_min(tf.where(visible[..., None], tf.reshape(glyphs, [*visible.shape, -1]), 1), 1)
        is_seen = tf.cast(tf.reduce_any(visible, 1), tf.float32)[..., None]
        moments = self.helpers[0](tf.concat([glyphs, tf.one_hot(batch["symbol"], len(SYMBOLS))], -1)) * is_seen

        noise = tf.reshape(self.noise(batch, key), [*batch["symbol"].shape, -1])
        start, condition, free = tf.split(noise, [2, self.generator.look_start - 2, -1], -1)
        mean, log_deviation = tf.split(moments, 2, -1)
        look, divergence = sample_gaussian(mean, log_deviation, free)
        # A sum's caption fixes where its glyphs start, and noise that gave it away would be relied on.
        start = start if self.blueprint.data.kind == "math" else batch["start_noise"]
        described = tf.concat([start, condition, tf.where(is_guided[:, None, None], look, free)], -1)
        return tf.reshape(described, [is_guided.shape[0], -1]), tf.reduce_sum(divergence, 1)

    def _misplacement(self, whereabouts: tf.Tensor, batch: Batch, frames: tf.Tensor) -> tf.Tensor:
        """Each cell of a word's maps should tell how near the word is, and in which direction."""
        data = self.blueprint.data
        position, visible = (keras.ops.swapaxes(part, 1, 2)[:, :, :, None, None] for part in self._track(batch, frames))
        centres = (np.moveaxis(np.indices(whereabouts.shape[3:5]), 0, -1) + 0.5) * CELL
        reach = 2 + data.glyph_size * 3 / 14  # Pixels: 8 for a digit, and over half a cell for the smallest glyph.
        offset = (centres - position - data.glyph_size / 2) / reach
        nearness = tf.exp(-tf.reduce_sum(tf.square(offset), -1, True) / 2) * tf.cast(visible, tf.float32)[..., None]
        error = tf.square(whereabouts - tf.concat([nearness, nearness * offset], -1))
        return tf.reduce_sum(error, [1, 2, 3, 4, 5]) / frames.shape[1]
