"""The layered generator's objective. A made set's tracks teach the motion, and a critic of single glyphs the look."""

import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.digits.layered.generator import LayeredGenerator
from ddgan_tf.networks.blocks import merge_leading, pick, unit_length
from ddgan_tf.networks.critics import FrameCritic
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.text_encoder import word_embedding
from ddgan_tf.settings import CriticSettings, LossSettings
from ddgan_tf.training.losses import slot_mean
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Losses, Objective, Shown


class LayeredObjective(Objective):
    def __init__(
        self, generator: LayeredGenerator, config: ModelConfig, critics: CriticSettings, losses: LossSettings
    ) -> None:
        super().__init__(generator, losses)
        side, width = config.data.glyph_size, config.settings.text_width
        self.text_encoder = word_embedding(len(config.vocabulary), width)
        if losses.frame_weight:
            self.critics["frame"] = FrameCritic(critics.frame_widths, width, anywhere=False)
            self.critics["frame"](
                tf.zeros([1, 1, side, side, config.data.channels]), self.text_encoder(tf.zeros([1], tf.int32))
            )

    def real(self, batch: Batch, noise: Noise) -> Shown:
        words = merge_leading(pick(self.generator.drawn.words(batch["tokens"]), batch["slot"]))
        glyphs = tf.cast(merge_leading(batch["glyph"]), tf.float32) / 255
        return Shown(_view(glyphs, batch), words[:, None], unit_length(self.text_encoder(words)))

    def losses(self, batch: Batch, noise: Noise, critic_share: tf.Tensor | None, match_share: tf.Tensor) -> Losses:
        position, visible = tf.cast(batch["position"], tf.float32), tf.cast(batch["visible"], tf.float32)
        start = position[:, :, 0]
        motion = self.generator.move(batch["tokens"], noise.normal("motion", self.generator.noise_size), start)
        terms = {
            "start": tf.reduce_sum(quantile_loss(motion.start, motion.quantile, start), 2),
            # Squared: most glyphs of a sum are still, and under L1 their jitter drowns the few that move.
            "path": tf.reduce_mean(tf.square(start[:, :, None] + motion.shift - position), [2, 3]),
            "timing": 10 * tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(visible, motion.shown), 2),
            "kl": self.settings.kl_weight * motion.divergence,
        }
        terms = {name: slot_mean(values, tf.reduce_max(visible, 2)) for name, values in terms.items()}

        real = self.real(batch, noise)
        look = merge_leading(noise.normal("look", batch["slot"].shape[1], self.generator.look_width))
        glyphs = self.generator.glyph_generator(real.text[:, 0], look, training=True)
        return self.with_critics(terms, real, _view(glyphs, batch), critic_share, match_share)


def _view(glyphs: tf.Tensor, batch: Batch) -> dict[str, tf.Tensor]:
    # What another glyph may cover is hidden in real and generated glyphs alike.
    return {"frame": (glyphs * tf.cast(merge_leading(batch["clear"]), tf.float32))[:, None]}


def quantile_loss(guess: tf.Tensor, quantile: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    """Least when `guess` is that quantile of the truth, so that random quantiles learn its whole spread."""
    error = truth - guess
    return tf.maximum(quantile * error, (quantile - 1) * error)
