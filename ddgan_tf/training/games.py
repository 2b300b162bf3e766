"""What the critics are shown, for each way of training a generator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from ddgan_tf.config import CriticSettings
from ddgan_tf.data.pipeline import Batch
from ddgan_tf.errors import UserError
from ddgan_tf.networks.blocks import merge_leading, pick, unit_length
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.critics import ClipCritic, FrameCritic, PaperCritic
from ddgan_tf.networks.generators import Generator
from ddgan_tf.networks.placement import place, shrink
from ddgan_tf.networks.text_encoder import TextEncoder, word_embedding
from ddgan_tf.text.canonical import SYMBOLS
from ddgan_tf.training.losses import quantile_loss

SKETCH_WEIGHT = 300.0
FREE_EVERY = 4  # One guided-game clip in this many is drawn from plain noise, as it will be in use.
LOOK_KL_WEIGHT = 0.4
WALL_WEIGHT = 0.02


class Shown(NamedTuple):
    images: dict[str, tf.Tensor]  # For each critic by name, `[N,K,H,W,C]` in [0, 1].
    text: tf.Tensor  # [N,S]: the tokens that they go with.


class Attempt(NamedTuple):
    images: dict[str, tf.Tensor]
    divergence: tf.Tensor  # [B]
    losses: dict[str, tf.Tensor]  # The generator's other terms, each `[B]`.


class Game(ABC):
    """A generator, its critics, and the encoder that gives the critics their text codes."""

    critics: dict[str, keras.Model]
    encoder: keras.Layer
    helpers: Sequence[keras.Model] = ()  # Trained with the generator, but no part of a saved model.

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        self.generator, self.blueprint, self.settings = generator, blueprint, settings

    def code(self, text: tf.Tensor) -> tf.Tensor:
        return self.encoder(text)

    def noise(self, batch: Batch, key: tf.Tensor) -> tf.Tensor:
        return tf.random.stateless_normal([batch["tokens"].shape[0], self.generator.noise_size], key)

    @abstractmethod
    def real(self, batch: Batch, key: tf.Tensor) -> Shown:
        """`key` seeds any random choice."""

    @abstractmethod
    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        """The generator's counterpart of each real image."""


class ClipGame(Game):
    """One critic sees whole clips, shrunk; another sees a few frames at full size."""

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        super().__init__(generator, blueprint, settings)
        self.encoder = getattr(generator, "encoder", None) or TextEncoder(blueprint)
        width, is_paper = self.encoder.code_width, settings.critic_style == "paper"
        self.critics = {
            "clip": PaperCritic(settings.clip_widths) if is_paper else ClipCritic(settings.clip_widths, width)
        }
        if settings.critic_frames:
            self.critics["frame"] = FrameCritic(settings.frame_widths, width, anywhere=True)

    def choose_frames(self, batch: Batch, key: tf.Tensor) -> tf.Tensor:
        """`[B,K]`, all different if the clip is long enough."""
        frames = self.blueprint.data.frames
        order = tf.argsort(tf.random.stateless_uniform([batch["tokens"].shape[0], frames], key + 1))
        return tf.gather(order, tf.range(self.settings.critic_frames) % frames, axis=1)

    def views(self, video: tf.Tensor, chosen: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"clip": shrink(video, self.settings.clip_size), "frame": pick(video, chosen)}

    def real(self, batch: Batch, key: tf.Tensor) -> Shown:
        video = tf.cast(batch["video"], tf.float32) / 255
        return Shown(self.views(video, self.choose_frames(batch, key)), batch["tokens"])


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
            raise UserError(
                f"--use_tracks needs a --noise_width of at least {3 * self.glyphs} for this data set."
            )
        pixels = blueprint.data.glyph_size**2 * blueprint.data.channels
        layers = [
            keras.layers.Dense(128, "elu", dtype="float32"),
            keras.layers.Dense(2 * look_width, dtype="float32"),
        ]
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
        look, divergence = sample_gaussian(
            mean, log_deviation, tf.random.stateless_normal(mean.shape, key + 3)
        )
        described = tf.reshape(tf.concat([batch["start_noise"], look], -1), [rows, -1])

        noise, is_guided = self.noise(batch, key), tf.range(rows) % FREE_EVERY < FREE_EVERY - 1
        free = noise.shape[1] - described.shape[1]
        attempt = self.draw(
            batch, key, tf.where(is_guided[:, None], tf.concat([noise[:, :free], described], 1), noise)
        )
        real, pixels = self.real(batch, key).images, self.blueprint.data.size**2
        weight = self.settings.guide_weight * tf.cast(is_guided, tf.float32)
        for name in self.critics:
            error = pixels * tf.reduce_mean(tf.square(attempt.images[name] - real[name]), [1, 2, 3, 4])
            attempt.losses[f"{name}_copy"] = weight * error
        attempt.losses["look_kl"] = weight * LOOK_KL_WEIGHT * tf.reduce_sum(divergence, 1)
        return attempt


class LayeredGame(ClipGame):
    """The frame critic trains only the look, and the clip critic only the motion."""

    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        data = self.blueprint.data
        glyphs, motion = self.generator(batch["tokens"], self.noise(batch, key), training=True)
        position = motion.start[:, :, None] + motion.shift - motion.shift[:, :, :1]
        whole = tf.gather(
            tf.stop_gradient(tf.round(position)), self.choose_frames(batch, key), axis=2, batch_dims=1
        )
        images = {
            "clip": place(
                tf.stop_gradient(glyphs), position, data.size, self.settings.clip_size or data.size
            ),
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
        width = blueprint.settings.text_width
        self.encoder = word_embedding(blueprint)
        self.critics = {"glyph": FrameCritic(settings.frame_widths, width, anywhere=False)}

    def code(self, text: tf.Tensor) -> tf.Tensor:
        return unit_length(self.encoder(text[:, 0]))

    def _words(self, batch: Batch) -> tf.Tensor:
        return merge_leading(pick(self.generator.words(batch["tokens"]), batch["layer"]))

    def _view(self, glyphs: tf.Tensor, batch: Batch) -> dict[str, tf.Tensor]:
        # What another glyph may cover is hidden in real and generated glyphs alike.
        return {"glyph": (glyphs * tf.cast(merge_leading(batch["clear"]), tf.float32))[:, None]}

    def real(self, batch: Batch, key: tf.Tensor) -> Shown:
        glyphs = tf.cast(merge_leading(batch["glyph"]), tf.float32) / 255
        return Shown(self._view(glyphs, batch), self._words(batch)[:, None])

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


def choose_game(blueprint: Blueprint, settings: CriticSettings) -> type[Game]:
    """Also refuses settings that do not go together."""
    is_deconv, sketch_size = blueprint.settings.generator == "deconv", blueprint.settings.sketch_size
    if is_deconv and sketch_size not in (0, settings.clip_size):
        raise UserError(f"--sketch_size={sketch_size} must equal --clip_size={settings.clip_size}, or be 0.")
    if not settings.critic_frames and (sketch_size or not is_deconv):
        raise UserError("--critic_frames=0 needs --generator=deconv and --sketch_size=0.")
    if is_deconv:
        return GuidedGame if settings.use_tracks else DeconvGame
    return TrackedGame if settings.use_tracks else LayeredGame
