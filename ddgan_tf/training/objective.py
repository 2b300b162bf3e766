"""What an objective gives the trainer, and the critics' terms, which both objectives share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import keras
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.settings import LossSettings
from ddgan_tf.training.losses import critic_loss, generator_loss, match_loss
from ddgan_tf.training.noise import Noise

Terms = dict[str, tf.Tensor]  # Each has one value for each example, and is already weighted.


class Shown(NamedTuple):
    images: dict[str, tf.Tensor]  # For each critic by name, `[N,K,H,W,C]`.
    text: tf.Tensor  # [N,S]
    code: tf.Tensor  # [N,D]: the text as the critics read it.


class Losses(NamedTuple):
    generator: Terms
    critic: Terms
    accuracy: Terms
    fakes: dict[str, tf.Tensor]


class Objective(ABC):
    """A generator, and the networks that train it."""

    text_encoder: keras.Layer  # The critics'.
    critic_start = 0.0  # The share of a run that passes before the critics join.
    max_gradient_norm: float | None = None  # The generator's.

    def __init__(self, generator: keras.Model, settings: LossSettings) -> None:
        self.generator, self.settings = generator, settings
        self.critics: dict[str, keras.Model] = {}
        self.helpers: dict[str, keras.Layer] = {}  # Trained with the generator, but no part of a saved model.

    @abstractmethod
    def real(self, batch: Batch, noise: Noise) -> Shown:
        """What the critics see of real clips."""

    @abstractmethod
    def losses(self, batch: Batch, noise: Noise, critic_share: tf.Tensor | None, match_share: tf.Tensor) -> Losses:
        """The shares fade the critics' terms in. None leaves the critics out."""

    def with_critics(
        self, terms: Terms, real: Shown, fakes: dict[str, tf.Tensor], share: tf.Tensor | None, match_share: tf.Tensor
    ) -> Losses:
        settings, losses = self.settings, Losses(dict(terms), {}, {}, fakes)
        if share is None:
            return losses
        for name, critic in self.critics.items():
            weight = share * {"clip": settings.clip_weight, "frame": settings.frame_weight}[name]
            on_real, on_fake = critic(real.images[name], real.code), critic(fakes[name], real.code)
            losses.critic[name] = critic_loss(settings.loss, on_real.realism, on_fake.realism)
            losses.generator[name] = weight * generator_loss(settings.loss, on_fake.realism)
            if settings.match_weight and on_real.embedding is not None:
                # The critic learns the match on real clips only, so the generator cannot teach it a private code.
                losses.critic[f"{name}_match"] = match_loss(on_real.embedding, real.code, real.text)
                mismatch = match_loss(on_fake.embedding, real.code, real.text)
                losses.generator[f"{name}_match"] = weight * match_share * settings.match_weight * mismatch
            passed, fooled = (tf.reduce_mean(tf.cast(on.realism > 0, tf.float32), 1) for on in (on_real, on_fake))
            losses.accuracy.update({f"{name}_critic": (passed + 1 - fooled) / 2, f"generator_on_{name}": fooled})
        return losses
