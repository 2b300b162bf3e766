"""Describes a real clip as a Gaussian over each slot's latent values. For training only."""

from typing import NamedTuple

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import (
    Network,
    Tensor,
    flatten,
    leaky_convolution,
    merge_leading,
    pick,
    pick_frames,
    split_leading,
)
from ddgan_tf.networks.look_map import Guide
from ddgan_tf.networks.resampling import cut, shrink
from ddgan_tf.networks.slot_finder import Query, SlotFinder
from ddgan_tf.networks.slot_text import SlotText

HIDDEN = 128
START_LOG_DEVIATION = -1.5  # Narrow, so that the generator listens to the latent values from the first step.
# One wild sample in the first steps would stay in the averaged batch norm statistics, and spoil the saved model.
MOST_LOG_DEVIATION = 1.0


class Posterior(NamedTuple):
    mean: Tensor  # [B,K,D]: the motion's values, then the look's.
    log_deviation: Tensor
    # A whole scene needs no finding, and has none of these.
    centres: Tensor = None  # [B,K,F,2]: where each slot is, in pixels.
    cells: Tensor = None  # [B,F,n*n,D]
    query: Query | None = None


def _dense(width: int, activation: str | None = None, **options: object) -> layers.Layer:
    return layers.Dense(width, activation, dtype="float32", **options)


def _moments(width: int) -> layers.Layer:
    return _dense(2 * width, kernel_initializer=keras.initializers.RandomNormal(0, 0.02))


class ClipEncoder(Network):
    """Call a subclass with standardised frames `[B,F,H,W,C]`, their times `[B,F]`, those of them `[B,G]` that
    show the look, the slots' text, and a `Guide` if the glimpses are not to be taken where the slots are found.
    """

    prior_jitter = 1.0  # The share of the posterior's deviation that the prior learns.

    def __init__(self, frames: int, glimpse_size: int, motion_noise_width: int, noise_width: int) -> None:
        super().__init__(dtype="float32")
        self.frames, self.caption = frames, _dense(32)
        self.motion = [_dense(HIDDEN, "leaky_relu"), _moments(motion_noise_width)] if motion_noise_width else []
        self.glimpse_stages = [
            leaky_convolution(layers.Conv2D, width, 4, 2) for width in (16, 32, 32)[: 2 + (glimpse_size > 32)]
        ]
        self.glimpse, self.glimpse_caption = _dense(HIDDEN), _dense(HIDDEN, use_bias=False)
        self.clarity = _dense(1, kernel_initializer="zeros", use_bias=False)
        self.look = _moments(noise_width)

    def _gaussian(self, track: Tensor, times: Tensor, glimpses: Tensor, text: SlotText) -> tuple[Tensor, Tensor]:
        """The motion comes from each slot's `track` `[B,K,F,D]`, and the look from `glimpses` `[B,G,K,h,w,C]`."""
        caption = self.caption(text.whole())
        moments = [self._look(glimpses, caption)]
        if self.motion:
            count = times.shape[1]
            lateness = ops.cast(times, "float32") * count / self.frames - ops.arange(count, dtype="float32")
            lateness = (4 * lateness - 1)[:, None, :, None] * ops.ones_like(track[..., :1])
            track = flatten(ops.concatenate([track, lateness], axis=-1), 2)
            moments.insert(0, self.motion[1](self.motion[0](ops.concatenate([track, caption], axis=-1))))
        mean, log_deviation = (
            ops.concatenate(parts, axis=-1)
            for parts in zip(*(ops.split(part, 2, axis=-1) for part in moments), strict=True)
        )
        return mean, ops.minimum(log_deviation + START_LOG_DEVIATION, MOST_LOG_DEVIATION)

    def _look(self, glimpses: Tensor, caption: Tensor) -> Tensor:
        """The clearest glimpse counts most."""
        maps = merge_leading(merge_leading(glimpses))
        for stage in self.glimpse_stages:
            maps = stage(maps)
        hidden = ops.reshape(self.glimpse(flatten(maps, 1)), (-1, *glimpses.shape[1:3], HIDDEN))
        hidden = ops.leaky_relu(hidden + self.glimpse_caption(caption)[:, None])
        return self.look(ops.sum(ops.softmax(self.clarity(hidden), axis=1) * hidden, axis=1))


class SlotEncoder(ClipEncoder):
    """Follows each slot through the frames."""

    def __init__(
        self, *, frames: int, size: int, slots: int, slot_size: int, motion_noise_width: int, noise_width: int
    ) -> None:
        super().__init__(frames, slot_size or size, motion_noise_width, noise_width)
        self.size, self.slot_size = size, slot_size
        cell = min(size // 8, (slot_size or size) // 4)
        # Telling large things apart, where they may cover each other, takes more than finding one.
        is_wide = slots > 1 and cell >= 8
        self.finder = SlotFinder(frames, size, 1 << cell.bit_length() - 1, is_wide, is_scripted=not motion_noise_width)
        # With one slot, the whole frame is its business.
        self.summary = _dense(16) if slots == 1 and motion_noise_width else None

    def call(
        self, frames: Tensor, times: Tensor, glimpsed: Tensor, text: SlotText, guide: Guide | None = None
    ) -> Posterior:
        cells, query = self.finder(frames), self.finder.query(text)
        centres, features = self.finder.find(cells, times, text, query)
        track = [4 * (centres / self.size - 0.5), features]
        if self.summary is not None:
            track.append(self.summary(flatten(cells, 2) / 4)[:, None])
        shown = pick(frames, glimpsed)
        if self.slot_size:
            places = ops.swapaxes(pick_frames(centres if guide is None else guide.apply(centres), glimpsed), 1, 2)
            squares = cut(merge_leading(shown), merge_leading(places) - self.slot_size / 2, self.slot_size)
            glimpses = split_leading(squares, glimpsed.shape[1])
        else:
            glimpses = ops.expand_dims(shown, 2)
        return Posterior(*self._gaussian(ops.concatenate(track, axis=-1), times, glimpses, text), centres, cells, query)


class SceneEncoder(ClipEncoder):
    """One slot for the whole frame. How a frame differs from its clip's mean shows a pose without the look."""

    prior_jitter = 0.3  # A set has few scenes, and a value that strays between two of them draws a blend.

    def __init__(self, *, frames: int, size: int, motion_noise_width: int, noise_width: int) -> None:
        super().__init__(frames, size, motion_noise_width, noise_width)
        self.change_stages = [leaky_convolution(layers.Conv2D, width, 4, 2) for width in (16, 32)]
        self.summary = _dense(32)

    def call(self, frames: Tensor, times: Tensor, glimpsed: Tensor, text: SlotText, guide: None = None) -> Posterior:
        small = shrink(frames, 16)
        changes = small - ops.mean(small, axis=1, keepdims=True)
        maps = merge_leading(changes * ops.rsqrt(ops.mean(ops.square(changes), (1, 2, 3, 4), keepdims=True) + 1e-3))
        for stage in self.change_stages:
            maps = stage(maps)
        track = split_leading(self.summary(flatten(maps, 1)), frames.shape[1])[:, None]
        return Posterior(*self._gaussian(track, times, ops.expand_dims(pick(frames, glimpsed), 2), text))
