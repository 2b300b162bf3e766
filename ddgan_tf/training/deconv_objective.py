"""The deconv generator's objective: a VAE-GAN with a learnt prior, from clips and captions alone.

An encoder describes each real clip as a few latent values for each slot. The generator must redraw the clip from
those and its caption, and fool the critics. A flow learns which values go with which caption, and supplies them in
use. Without reconstruction, what is left is the paper's GAN.
"""

import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import pick
from ddgan_tf.networks.clip_encoder import ClipEncoder, Posterior
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.critics import ClipCritic, FrameCritic, PaperCritic
from ddgan_tf.networks.deconv_generator import DeconvGenerator, Guide, Latents
from ddgan_tf.networks.look_map import Path
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.resampling import shrink
from ddgan_tf.networks.slot_text import SlotText
from ddgan_tf.networks.text_encoder import TextEncoder
from ddgan_tf.settings import CriticSettings, LossSettings
from ddgan_tf.training.losses import contrastive_loss, from_all_replicas, slot_mean
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Losses, Objective, Shown
from ddgan_tf.training.views import Standardise, Statistics, View, choose_view

GROUNDING_WEIGHT = 4.0
PATH_WEIGHT = 40.0  # For an error of the frame's width.
TRUSTED_WITHIN = 1 / 64  # Of the frame's width.
AGREEMENT_WEIGHT = 300.0
PRIOR_DRAWS, GROUNDED_FRAMES = 8, 2


class DeconvObjective(Objective):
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
        self.variances = {"frame": statistics.frame_variance, "clip": statistics.sketch_variance}
        generator.start_at(statistics.colour)
        # The paper's critic takes pixels as they are.
        centre, scale = (
            (0 * statistics.colour, 1) if is_paper else (statistics.colour, 0.5 / statistics.frame_variance**0.5)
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
            self.critics["frame"] = FrameCritic(critics.frame_widths, width, anywhere=True)
        self.encoder = None
        if losses.reconstruction_weight:
            self.encoder = self.helpers["encoder"] = ClipEncoder(**config.arguments(ClipEncoder))
            self.critic_start, self.max_gradient_norm = losses.critic_start, 10.0

        # Networks make their weights when they first see something.
        tokens = tf.ones([1, config.max_tokens], tf.int32)
        times = tf.zeros([1, min(critics.clip_frames or data.frames, data.frames)], tf.int32)
        view = View(times, tf.zeros([*times.shape, data.size, data.size, data.channels]), times, times)
        for name, critic in self.critics.items():
            critic(self._images(view, view.frames)[name], self.text_encoder(tokens))
        if self.encoder is not None:
            self.encoder(view.frames, times, times, generator.text(tokens))

    def losses(self, batch: Batch, noise: Noise, critic_share: tf.Tensor | None, match_share: tf.Tensor) -> Losses:
        settings, generator, terms = self.settings, self.generator, {}
        view = choose_view(batch["video"], self.critic_settings, noise)
        text = generator.text(batch["tokens"], training=True)
        latents, guide = generator.latents(text, noise.normal("latents", generator.noise_size)), None
        if self.encoder is not None:
            # The look comes from frames that are not redrawn. One slot may hide another, so several need more frames.
            glimpsed = view.others[:, : 2 if generator.slots == 1 else 4]
            posterior = self.encoder(2 * self.standardise(view.frames), view.times, glimpsed, text)
            latent, divergence = sample_gaussian(*posterior[:2], noise.normal("posterior", *posterior.mean.shape[1:]))
            motion, look = tf.split(latent, [latents.motion.shape[2], -1], 2)
            latents = Latents(motion, latents.condition, look)
            # Look maps go where the encoder found them. It can mistake one slot for another in a frame, which the
            # memory's smooth path does not: so once that is learnt, half of such clips follow the memory.
            unguided = critic_share / 2 if critic_share is not None and generator.slots > 1 else 0.0
            guide = Guide(posterior.centres, noise.uniform("guided") >= unguided)
            terms["latent_kl"] = settings.latent_kl_weight * tf.reduce_sum(divergence * text.present, 1)
            terms["grounding"] = GROUNDING_WEIGHT * self._grounding(posterior, view, text, batch["tokens"])

        has_sketch = generator.sketch is not None
        drawing = generator.decode(text, latents, view.times, view.chosen if has_sketch else None, guide, training=True)
        fakes = {"clip": drawing.sketch, "frame": drawing.frames} if has_sketch else self._images(view, drawing.frames)
        if settings.kl_weight:
            terms["kl"] = settings.kl_weight * slot_mean(drawing.divergence, text.present)
        if self.encoder is not None:
            for name, real in self._images(view, view.frames).items():
                error = _mean_square(fakes[name] - real) / self.variances[name]
                terms[f"{name}_reconstruction"] = settings.reconstruction_weight * error
            astray = tf.zeros_like(text.present)
            if drawing.path is not None:
                astray = _distance(drawing.path, tf.stop_gradient(posterior.centres)) / self.size
                terms["path"] = PATH_WEIGHT * slot_mean(astray, text.present)
        elif has_sketch:
            # The clip critic sees only the sketch, and nothing else would make the finished frames agree with it.
            finished = shrink(drawing.frames, generator.sketch_size)
            terms["sketch"] = AGREEMENT_WEIGHT * _mean_square(finished - pick(drawing.sketch, view.chosen))
        if generator.prior is not None:
            draws = noise.normal("flow", generator.slots, PRIOR_DRAWS, latent.shape[2])
            times = noise.uniform("flow time", generator.slots, PRIOR_DRAWS, 1)
            error = generator.prior.error(tf.stop_gradient(text.whole()), tf.stop_gradient(latent), draws, times)
            if generator.slots > 1:
                # A slot that was mistaken for another gets a smudge for its look, which the prior should not learn.
                error /= tf.stop_gradient(1 + tf.square(astray / TRUSTED_WITHIN)) ** 2
            terms["prior"] = settings.prior_weight * slot_mean(error, text.present)

        fakes = {name: self.standardise(images) for name, images in fakes.items()}
        return self.with_critics(terms, self.real(batch, noise), fakes, critic_share, match_share)

    def _grounding(self, posterior: Posterior, view: View, text: SlotText, tokens: tf.Tensor) -> tf.Tensor:
        """A clip must show each slot of its own caption better than that of the others, so each finds its subject."""
        queries, present = tf.nest.map_structure(from_all_replicas, (posterior.query, text.present))
        scores = self.encoder.finder.scores(
            pick(posterior.cells, view.others[:, :GROUNDED_FRAMES]),
            pick(view.times, view.others[:, :GROUNDED_FRAMES]),
            queries,
        )
        return slot_mean(contrastive_loss(scores - 1e4 * (1 - tf.transpose(present)), tokens), text.present)

    def _images(self, view: View, frames: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"clip": shrink(frames, self.critic_settings.clip_size), "frame": pick(frames, view.chosen)}

    def real(self, batch: Batch, noise: Noise) -> Shown:
        view = choose_view(batch["video"], self.critic_settings, noise)
        images = {name: self.standardise(images) for name, images in self._images(view, view.frames).items()}
        return Shown(images, batch["tokens"], self.text_encoder(batch["tokens"]))


def _mean_square(errors: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.square(errors), [1, 2, 3, 4])


def _distance(path: Path, centres: tf.Tensor) -> tf.Tensor:
    """`[B,K]`: a smooth L1 distance in pixels, averaged over the frames in which a slot shows."""
    distance = tf.sqrt(tf.reduce_sum(tf.square(path.centre - centres), -1) + 1) - 1
    shown = tf.stop_gradient(path.gain) + 1e-6
    return tf.reduce_sum(shown * distance, 2) / tf.reduce_sum(shown, 2)
