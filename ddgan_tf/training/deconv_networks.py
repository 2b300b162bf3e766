"""The networks that train a deconv generator, and what they are shown."""

import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import pick
from ddgan_tf.networks.clip_encoder import SceneEncoder, SlotEncoder
from ddgan_tf.networks.critics import ClipCritic, FrameCritic, PaperCritic
from ddgan_tf.networks.deconv_generator import DeconvGenerator
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.resampling import shrink
from ddgan_tf.networks.text_encoder import TextEncoder
from ddgan_tf.settings import CriticSettings, LossSettings
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Objective, Shown
from ddgan_tf.training.views import Standardise, Statistics, View, choose_view


class DeconvNetworks(Objective):
    def __init__(
        self,
        generator: DeconvGenerator,
        config: ModelConfig,
        critics: CriticSettings,
        losses: LossSettings,
        statistics: Statistics,
    ) -> None:
        super().__init__(generator, losses)
        shape, data, is_paper = config.settings, config.data, critics.critic_style == "paper"
        self.critic_settings, self.size = critics, data.size
        self.is_scripted = not shape.motion_noise_width  # The caption alone fixes the motion.
        self.variances = {"frame": statistics.frame, "clip": statistics.sketch}
        generator.start_at(statistics.colour)
        # The paper's critic takes pixels as they are.
        centre, scale = (
            (0 * statistics.colour, 1) if is_paper else (statistics.colour, 0.5 / statistics.frame.whole**0.5)
        )
        self.standardise = self.helpers["standardise"] = Standardise(tuple(centre), scale)
        self.text_encoder = getattr(generator.text, "encoder", None) or TextEncoder(
            len(config.vocabulary), shape.text_width, shape.text_encoder == "lstm"
        )

        width = self.text_encoder.code_width
        if losses.clip_weight and critics.clip_widths:
            self.critics["clip"] = (
                PaperCritic(critics.clip_widths) if is_paper else ClipCritic(critics.clip_widths, width)
            )
        if losses.frame_weight and critics.frame_widths:
            sees_change = critics.critic_style == "change"
            self.critics["frame"] = FrameCritic(critics.frame_widths, width, anywhere=True, sees_change=sees_change)
        self.encoder = None
        if losses.reconstruction_weight:
            encoder = SceneEncoder if shape.slot_text == "scene" else SlotEncoder
            self.encoder = self.helpers["encoder"] = encoder(**config.arguments(encoder))
            self.critic_start, self.max_gradient_norm = losses.critic_start, 10.0

        # Networks make their weights when they first see something.
        tokens = tf.ones([1, config.max_tokens], tf.int32)
        times = tf.zeros([1, min(critics.clip_frames or data.frames, data.frames)], tf.int32)
        view = View(times, tf.zeros([*times.shape, data.size, data.size, data.channels]), times, times)
        for name, critic in self.critics.items():
            critic(self.images(view, view.frames)[name], self.text_encoder(tokens))
        if self.encoder is not None:
            self.encoder(view.frames, times, times, generator.text(tokens))

    def images(self, view: View, frames: tf.Tensor) -> dict[str, tf.Tensor]:
        """Each critic's part of `frames`, which are those at the view's times."""
        return {"clip": shrink(frames, self.critic_settings.clip_size), "frame": pick(frames, view.chosen)}

    def shown(self, view: View, tokens: tf.Tensor) -> Shown:
        images = {name: self.standardise(images) for name, images in self.images(view, view.frames).items()}
        return Shown(images, tokens, self.text_encoder(tokens))

    def real(self, batch: Batch, noise: Noise) -> Shown:
        return self.shown(choose_view(batch["video"], self.critic_settings, noise), batch["tokens"])
