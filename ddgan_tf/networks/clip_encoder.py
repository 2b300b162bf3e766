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
    centres: Tensor  # [B,K,F,2]: where each slot is, in pixels.
    cells: Tensor  # [B,F,n*n,D]
    query: Query


class ClipEncoder(Network):
    def __init__(
        self,
        *,
        frames: int,
        size: int,
        slots: int,
        slot_size: int,
        motion_noise_width: int,
        noise_width: int,
        pose_width: int = 0,
    ) -> None:
        super().__init__(dtype="float32")
        self.frames, self.size, self.slot_size = frames, size, slot_size

        def dense(width: int, activation: str | None = None, **options: object) -> layers.Layer:
            return layers.Dense(width, activation, dtype="float32", **options)

        def moments(width: int) -> layers.Layer:
            return dense(2 * width, kernel_initializer=keras.initializers.RandomNormal(0, 0.02))

        cell = min(size // 8, (slot_size or size) // 4)
        # Telling large things apart, where they may cover each other, takes more than finding one.
        is_wide = slots > 1 and cell >= 8
        self.finder = SlotFinder(frames, size, 1 << cell.bit_length() - 1, is_wide, is_scripted=not motion_noise_width)
        self.caption = dense(32)
        # With one slot, the whole frame is its business.
        self.summary = dense(32 if pose_width else 16) if slots == 1 and motion_noise_width else None
        self.change_stages = [
            leaky_convolution(layers.Conv2D, width, 4, 2) for width in (16, 32) if pose_width and self.summary
        ]
        self.motion = [dense(HIDDEN, "leaky_relu"), moments(motion_noise_width)] if motion_noise_width else []
        self.glimpse_stages = [
            leaky_convolution(layers.Conv2D, width, 4, 2) for width in (16, 32, 32)[: 2 + ((slot_size or size) > 32)]
        ]
        self.glimpse, self.glimpse_caption = dense(HIDDEN), dense(HIDDEN, use_bias=False)
        self.clarity = dense(1, kernel_initializer="zeros", use_bias=False)
        self.look = moments(noise_width)

    def call(
        self, frames: Tensor, times: Tensor, glimpsed: Tensor, text: SlotText, guide: Guide | None = None
    ) -> Posterior:
        """Standardised frames `[B,F,H,W,C]` at `times` `[B,F]`. The look comes from `glimpsed` `[B,G]` of them.

        `guide` says where to take the glimpses, if not where the slots are found.
        """
        cells, query = self.finder(frames), self.finder.query(text)
        centres, features = self.finder.find(cells, times, text, query)
        caption = self.caption(text.whole())
        places = centres if guide is None else guide.apply(centres)
        moments = [self._look(pick(frames, glimpsed), pick_frames(places, glimpsed), caption)]
        if self.motion:
            count = times.shape[1]
            lateness = ops.cast(times, "float32") * count / self.frames - ops.arange(count, dtype="float32")
            lateness = (4 * lateness - 1)[:, None, :, None] * ops.ones_like(features[..., :1])
            track = [4 * (centres / self.size - 0.5), features, lateness]
            if self.summary is not None:
                whole = self._changes(frames) if self.change_stages else flatten(cells, 2) / 4
                track.append(self.summary(whole)[:, None])
            hidden = self.motion[0](ops.concatenate([flatten(ops.concatenate(track, axis=-1), 2), caption], axis=-1))
            moments.insert(0, self.motion[1](hidden))
        mean, log_deviation = (
            ops.concatenate(parts, axis=-1)
            for parts in zip(*(ops.split(part, 2, axis=-1) for part in moments), strict=True)
        )
        log_deviation = ops.minimum(log_deviation + START_LOG_DEVIATION, MOST_LOG_DEVIATION)
        return Posterior(mean, log_deviation, centres, cells, query)

    def _changes(self, frames: Tensor) -> Tensor:
        """`[B,F,D]`: how each frame differs from its clip's mean, which shows a pose without the look."""
        small = shrink(frames, 16)
        changes = small - ops.mean(small, axis=1, keepdims=True)
        maps = merge_leading(changes * ops.rsqrt(ops.mean(ops.square(changes), (1, 2, 3, 4), keepdims=True) + 1e-3))
        for stage in self.change_stages:
            maps = stage(maps)
        return split_leading(flatten(maps, 1), frames.shape[1])

    def _look(self, frames: Tensor, centres: Tensor, caption: Tensor) -> Tensor:
        """From a glimpse of each slot in each of `[B,G,H,W,C]`. The clearest glimpse counts most."""
        maps = merge_leading(frames)
        if self.slot_size:
            maps = merge_leading(
                cut(maps, merge_leading(ops.swapaxes(centres, 1, 2)) - self.slot_size / 2, self.slot_size)
            )
        for stage in self.glimpse_stages:
            maps = stage(maps)
        hidden = split_leading(self.glimpse(flatten(maps, 1)), centres.shape[1] if self.slot_size else 1)
        hidden = split_leading(hidden, frames.shape[1])  # [B,G,K,D]
        hidden = ops.leaky_relu(hidden + self.glimpse_caption(caption)[:, None])
        pooled = ops.sum(ops.softmax(self.clarity(hidden), axis=1) * hidden, axis=1)
        return self.look(pooled)
