"""What a step sees of each clip: some of its frames, on the scale of the data's own statistics."""

from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.data.pipeline import Batch
from ddgan_tf.networks.blocks import Network, Tensor, pick
from ddgan_tf.networks.resampling import shrink
from ddgan_tf.settings import CriticSettings
from ddgan_tf.training.noise import Noise

CUT_SHORT = 0.4  # About this share of the captions that lose phrases.
LEAST_VARIANCE, LEAST_CHANGE = 1e-3, 0.02  # So that a nearly blank or still data set does not blow the losses up.


class Variance(NamedTuple):
    whole: float
    over_time: float

    @classmethod
    def of(cls, clips: np.ndarray) -> "Variance":
        whole = max(float(clips.var((0, 1, 2, 3), np.float64).mean()), LEAST_VARIANCE)
        return cls(whole, max(float(clips.var(1, ddof=1).mean()), LEAST_CHANGE * whole))


class Statistics(NamedTuple):
    colour: np.ndarray  # [C]: the mean.
    frame: Variance
    sketch: Variance

    @classmethod
    def of(cls, clips: np.ndarray, sketch_size: int) -> "Statistics":
        """From uint8 `[N,T,H,W,C]`."""
        frames = clips / np.float32(255)
        sketches = np.asarray(shrink(frames, sketch_size))
        return cls(frames.mean((0, 1, 2, 3), np.float64), Variance.of(frames), Variance.of(sketches))


class Standardise(Network):
    """To a mean of 0 and a deviation of a half. A checkpoint holds its figures, which the critics have learnt with."""

    def __init__(self, centre: tuple[float, ...], scale: float) -> None:
        super().__init__(dtype="float32")
        self.centre = keras.Variable(np.array(centre, np.float32), trainable=False, name="centre")
        self.scale = keras.Variable(np.float32(scale), trainable=False, name="scale")

    def call(self, frames: Tensor) -> Tensor:
        return (frames - self.centre) * self.scale


class View(NamedTuple):
    times: tf.Tensor  # [B,F]: one at random from each of F equal parts of the clip.
    frames: tf.Tensor  # [B,F,H,W,C] in [0, 1], at those times.
    chosen: tf.Tensor  # [B,N]: those of them that are redrawn and judged at full size.
    others: tf.Tensor  # [B,F]: all of them in random order, the chosen ones last.


def drop_words(batch: Batch, share: float, noise: Noise) -> tf.Tensor:
    """That share of the captions lose about half their phrases, and some their end too. Gives tokens `[B,S]`."""
    tokens, length = batch["tokens"], batch["tokens"].shape[1]
    if not share:
        return tokens
    is_dropped = pick(noise.uniform("phrases", length), batch["phrases"]) < 0.5
    is_dropped |= tf.range(length, dtype=tf.float32) > noise.uniform("caption end", 1) * length / CUT_SHORT
    kept = tf.where(is_dropped & (noise.uniform("word dropout", 1) < share), 0, tokens)
    kept = tf.where(tf.reduce_any(kept > 0, 1, keepdims=True), kept, tokens)
    return pick(kept, tf.argsort(tf.cast(kept == 0, tf.int32), stable=True))


def choose_view(video: tf.Tensor, settings: CriticSettings, noise: Noise) -> View:
    length = video.shape[1]
    count = min(settings.clip_frames or length, length)
    # Each frame has its own chance. With one start for all, the generator would learn to show each of them twice.
    ends = tf.range(count + 1) * length // count
    spans = ends[1:] - ends[:-1]
    times = ends[:-1] + tf.cast(noise.uniform("times", count) * length * count, tf.int32) % spans
    order = tf.argsort(noise.uniform("order", count))
    chosen = tf.gather(order, tf.range(settings.critic_frames) % count, axis=1)
    # A GPU cannot gather bytes.
    return View(times, pick(tf.cast(video, tf.float32), times) / 255, chosen, order[:, ::-1])
