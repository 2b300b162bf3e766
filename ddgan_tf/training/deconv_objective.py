"""The deconv generator's objective: a VAE-GAN with a learnt prior, from clips and captions alone.

An encoder describes each real clip as a few latent values for each slot. The generator must redraw the clip from
those and its caption, and fool the critics. A flow learns which values go with which caption, and supplies them in
use. Without reconstruction, what is left is the paper's GAN.
"""

import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import pick
from ddgan_tf.networks.clip_encoder import Posterior, SlotEncoder
from ddgan_tf.networks.conditioning import sample_gaussian
from ddgan_tf.networks.deconv_generator import Latents
from ddgan_tf.networks.look_map import Guide, Path
from ddgan_tf.networks.resampling import shrink
from ddgan_tf.networks.slot_text import SlotText
from ddgan_tf.training.deconv_networks import DeconvNetworks
from ddgan_tf.training.losses import contrastive_loss, from_all_replicas, slot_mean
from ddgan_tf.training.noise import Noise
from ddgan_tf.training.objective import Losses
from ddgan_tf.training.reconstruction import mean_square, reconstruction_terms
from ddgan_tf.training.views import View, choose_view, drop_words

GROUNDING_WEIGHT = 4.0
PATH_WEIGHT = 40.0  # For an error of the frame's width.
TRUSTED_WITHIN = 1 / 64  # Of the frame's width.
AGREEMENT_WEIGHT = 300.0
PRIOR_DRAWS, GROUNDED_FRAMES = 8, 2


class DeconvObjective(DeconvNetworks):
    def losses(self, batch: Batch, noise: Noise, critic_share: tf.Tensor | None, match_share: tf.Tensor) -> Losses:
        settings, generator, terms = self.settings, self.generator, {}
        view = choose_view(batch["video"], self.critic_settings, noise)
        text = generator.text(drop_words(batch, settings.word_dropout, noise), training=True)
        latents, guide = generator.latents(text, noise.normal("latents", generator.noise_size)), None
        if self.encoder is not None:
            # The look comes from frames that are not redrawn. One slot may hide another, so several need more frames.
            glimpsed = view.others[:, : 2 if generator.slots == 1 else 4]
            is_guided = noise.uniform("guided") >= self._unguided_share(critic_share)
            script = None
            if self.is_scripted and generator.look_map is not None:
                blank = Latents(tf.zeros(latents.motion.shape), latents.condition, tf.zeros(latents.look.shape))
                script = Guide(tf.stop_gradient(generator.decode(text, blank, view.times).path.centre), ~is_guided)
            posterior = self.encoder(2 * self.standardise(view.frames), view.times, glimpsed, text, script)
            jitter = noise.normal("posterior", *posterior.mean.shape[1:])
            latent, divergence = sample_gaussian(posterior.mean, posterior.log_deviation, jitter)
            motion, look = tf.split(latent, [latents.motion.shape[2], -1], 2)
            latents, guide = Latents(motion, latents.condition, look), Guide(posterior.centres, is_guided)
            terms["latent_kl"] = settings.latent_kl_weight * tf.reduce_sum(divergence * text.present, 1)
            if posterior.query is not None:
                grounding = _grounding(self.encoder, posterior, view, text, batch["tokens"])
                terms["grounding"] = GROUNDING_WEIGHT * grounding

        has_sketch = generator.sketch is not None
        drawing = generator.decode(text, latents, view.times, view.chosen if has_sketch else None, guide, training=True)
        fakes = {"clip": drawing.sketch, "frame": drawing.frames} if has_sketch else self.images(view, drawing.frames)
        if settings.kl_weight:
            terms["kl"] = settings.kl_weight * slot_mean(drawing.divergence, text.present)
        if self.encoder is not None:
            for name, real in self.images(view, view.frames).items():
                terms |= reconstruction_terms(name, fakes[name] - real, self.variances[name], settings)
            astray = tf.zeros_like(text.present)
            if drawing.path is not None:
                astray = _distance(drawing.path, tf.stop_gradient(posterior.centres)) / self.size
                terms["path"] = PATH_WEIGHT * slot_mean(astray, text.present)
        elif has_sketch:
            # The clip critic sees only the sketch, and nothing else would make the finished frames agree with it.
            finished = shrink(drawing.frames, generator.sketch_size)
            terms["sketch"] = AGREEMENT_WEIGHT * mean_square(finished - pick(drawing.sketch, view.chosen))
        if generator.prior is not None and self.encoder is not None:
            target = latent + (1 - self.encoder.prior_jitter) * (posterior.mean - latent)
            draws = noise.normal("flow", generator.slots, PRIOR_DRAWS, latent.shape[2])
            times = noise.uniform("flow time", generator.slots, PRIOR_DRAWS, 1)
            error = generator.prior.error(tf.stop_gradient(text.whole()), tf.stop_gradient(target), draws, times)
            if generator.slots > 1 and not self.is_scripted:
                # A slot that was mistaken for another gets a smudge for its look, which the prior should not learn.
                error /= tf.stop_gradient(1 + tf.square(astray / TRUSTED_WITHIN)) ** 2
            terms["prior"] = settings.prior_weight * slot_mean(error, text.present)

        fakes = {name: self.standardise(images) for name, images in fakes.items()}
        return self.with_critics(terms, self.shown(view, batch["tokens"]), fakes, critic_share, match_share)

    def _unguided_share(self, critic_share: tf.Tensor | None) -> tf.Tensor | float:
        """Look maps are drawn where the encoder found them, but for this share of clips, which follow the memory.

        The encoder can mistake one slot for another in a frame, and the memory's smooth path, once learnt, does not.
        """
        if critic_share is None:
            return 0.0
        return critic_share * (1.0 if self.is_scripted else 0.5 if self.generator.slots > 1 else 0.0)


def _grounding(encoder: SlotEncoder, posterior: Posterior, view: View, text: SlotText, tokens: tf.Tensor) -> tf.Tensor:
    """A clip must show each slot of its own caption better than that of the others, so each finds its subject."""
    queries, present = tf.nest.map_structure(from_all_replicas, (posterior.query, text.present))
    some = view.others[:, :GROUNDED_FRAMES]
    scores = encoder.finder.scores(pick(posterior.cells, some), pick(view.times, some), queries)
    return slot_mean(contrastive_loss(scores - 1e4 * (1 - tf.transpose(present)), tokens), text.present)


def _distance(path: Path, centres: tf.Tensor) -> tf.Tensor:
    """`[B,K]`: a smooth L1 distance in pixels, averaged over the frames in which a slot shows."""
    distance = tf.sqrt(tf.reduce_sum(tf.square(path.centre - centres), -1) + 1) - 1
    shown = tf.stop_gradient(path.gain) + 1e-6
    return tf.reduce_sum(shown * distance, 2) / tf.reduce_sum(shown, 2)
