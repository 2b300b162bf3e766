"""Training the deconv generator."""

import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import pick
from ddgan_tf.networks.placement import shrink
from ddgan_tf.networks.stages import Drawing
from ddgan_tf.training.games.base import Attempt, ClipGame

SKETCH_WEIGHT = 300.0


class DeconvGame(ClipGame):
    def fake(self, batch: Batch, key: tf.Tensor) -> Attempt:
        chosen = self.choose_frames(batch, key)
        finished = chosen if self.blueprint.settings.sketch_size else None
        return self.attempt(self.generator(batch["tokens"], self.noise(batch, key), finished, training=True), chosen)

    def attempt(self, drawing: Drawing, chosen: tf.Tensor) -> Attempt:
        frames, sketch, divergence, _ = drawing
        if sketch is None:
            return Attempt(self.views(frames, chosen), divergence, {})
        # The clip critic sees only the sketch, so the finished frames must agree with it.
        error = tf.square(shrink(frames, self.settings.clip_size) - pick(sketch, chosen))
        agreement = SKETCH_WEIGHT * tf.reduce_mean(error, [1, 2, 3, 4])
        return Attempt({"clip": sketch, "frame": frames}, divergence, {"sketch": agreement})
