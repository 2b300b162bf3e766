"""How far redrawn frames are from the real ones, on the scale of the data's own variance."""

import tensorflow as tf

from ddgan_tf.networks.blocks import flatten
from ddgan_tf.settings import LossSettings
from ddgan_tf.training.objective import Terms
from ddgan_tf.training.views import Variance


def reconstruction_terms(name: str, errors: tf.Tensor, variance: Variance, settings: LossSettings) -> Terms:
    """From the `errors` `[B,F,H,W,C]` of the finished frames ("frame") or of the sketch ("clip")."""

    def scaled(squares: tf.Tensor, whole: float) -> tf.Tensor:
        # Under a root, an error keeps its pull against the critics as it shrinks.
        return tf.sqrt(squares / whole + 1e-4) if settings.reconstruction_loss == "rmse" else squares / whole

    terms = {f"{name}_reconstruction": settings.reconstruction_weight * scaled(mean_square(errors), variance.whole)}
    if settings.motion_weight:
        terms[f"{name}_motion"] = settings.motion_weight * scaled(_over_time(errors), variance.over_time)
    if settings.edge_weight and name == "frame":
        terms["edges"] = settings.edge_weight * scaled(_between_neighbours(errors), variance.whole)
    return terms


def mean_square(errors: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.square(flatten(errors, 1)), 1)


def _over_time(errors: tf.Tensor) -> tf.Tensor:
    count, frames = errors.shape[1], flatten(errors, 2)
    return mean_square(frames - tf.reduce_mean(frames, 1, keepdims=True)) * count / max(count - 1, 1)


def _between_neighbours(errors: tf.Tensor) -> tf.Tensor:
    """Down plus across. Rolling a flat frame wraps round at its border, but is faster than slicing."""
    frames, (width, channels) = flatten(errors, 2), errors.shape[3:]
    return sum(mean_square(frames - tf.roll(frames, shift, 2)) for shift in (width * channels, channels))
