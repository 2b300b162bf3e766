"""What every way of training shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from ddgan_tf.config import CriticSettings
from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import pick, unit_length
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.networks.critics import ClipCritic, FrameCritic, PaperCritic
from ddgan_tf.networks.generators import Generator
from ddgan_tf.networks.placement import shrink
from ddgan_tf.networks.text_encoder import TextEncoder, word_embedding


class Shown(NamedTuple):
    images: dict[str, tf.Tensor]  # For each critic by name, `[N,K,H,W,C]` in [0, 1].
    texts: dict[str, tf.Tensor]  # For each encoder by name, the tokens `[N,S]` that go with them.


class Reading(NamedTuple):
    text: tf.Tensor  # [N,S]
    code: tf.Tensor  # [N,D]


class Attempt(NamedTuple):
    images: dict[str, tf.Tensor]
    divergence: tf.Tensor  # [B]
    losses: dict[str, tf.Tensor]  # The generator's other terms, each `[B]`.


class Game(ABC):
    """A generator, its critics, and the encoders that give the critics their text codes."""

    critics: dict[str, keras.Model]
    encoders: dict[str, keras.Layer]
    helpers: Sequence[keras.Model] = ()  # Trained with the generator, but no part of a saved model.

    def __init__(self, generator: Generator, blueprint: Blueprint, settings: CriticSettings) -> None:
        self.generator, self.blueprint, self.settings = generator, blueprint, settings
        self.critics, self.encoders = {}, {}

    def read(self, shown: Shown) -> dict[str, Reading]:
        """The text that each critic is given: a glyph's own word, or else the caption."""
        readings = {}
        for name, encoder in self.encoders.items():
            text = shown.texts[name]
            readings[name] = Reading(text, unit_length(encoder(text[:, 0])) if name == "word" else encoder(text))
        return {name: readings["word" if name == "glyph" else "caption"] for name in self.critics}

    def add_glyph_critic(self) -> None:
        self.encoders["word"] = word_embedding(self.blueprint)
        self.critics["glyph"] = FrameCritic(self.settings.frame_widths, self.blueprint.settings.text_width, False)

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
        if not settings.clip_widths:
            return
        encoder = self.encoders["caption"] = getattr(generator, "encoder", None) or TextEncoder(blueprint)
        width, is_paper = encoder.code_width, settings.critic_style == "paper"
        self.critics["clip"] = (
            PaperCritic(settings.clip_widths) if is_paper else ClipCritic(settings.clip_widths, width)
        )
        if settings.frame_widths and not settings.use_tracks:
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
        return Shown(self.views(video, self.choose_frames(batch, key)), {"caption": batch["tokens"]})
