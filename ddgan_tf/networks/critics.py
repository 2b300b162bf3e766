"""The critics. Each scores how real its input is, given a text code, and embeds it for matching to captions."""

from typing import NamedTuple

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import (
    Network,
    Tensor,
    batch_norm,
    flatten,
    leaky_convolution,
    merge_leading,
    split_leading,
    unit_length,
)

FEATURES = 128
CHANGE_GAIN = 3  # Two frames of a clip differ by much less than their pixels vary.


class Verdict(NamedTuple):
    realism: Tensor  # [B,K] logits: one for each frame, or K = 1 for a whole clip.
    embedding: Tensor | None = None  # [B,K,D] of unit length, to compare with text codes.


class Head(Network):
    def __init__(self, code_width: int) -> None:
        super().__init__()
        self.features = layers.Dense(FEATURES, "leaky_relu", kernel_initializer="he_normal")
        self.realism = layers.Dense(1, dtype="float32")
        self.projection = layers.Dense(code_width, dtype="float32")
        self.embedding = layers.Dense(code_width, dtype="float32")

    def call(self, pooled: Tensor, code: Tensor) -> Verdict:
        """`[B,K,F]` and `[B,D]`."""
        features = self.features(pooled)
        agreement = ops.sum(self.projection(features) * ops.cast(code, "float32")[:, None, :], axis=-1)
        return Verdict(self.realism(features)[..., 0] + agreement, unit_length(self.embedding(features)))


class FrameCritic(Network):
    """Judges single frames, or things cut out of them."""

    def __init__(self, widths: tuple[int, ...], code_width: int, anywhere: bool, sees_change: bool = False) -> None:
        """`anywhere` pools over the frame, so that a thing counts the same wherever it is.

        `sees_change` adds how each frame differs from another of its clip, which shows motion at full size.
        """
        super().__init__()
        self.anywhere, self.sees_change = anywhere, sees_change
        self.stages = [leaky_convolution(layers.Conv2D, width, 4, 2) for width in widths[:-1]]
        self.stages.append(leaky_convolution(layers.Conv2D, widths[-1], 3, 1 if anywhere else 2))
        self.head = Head(code_width)

    def call(self, frames: Tensor, code: Tensor) -> Verdict:
        """`[B,K,H,W,C]` and `[B,D]`."""
        if self.sees_change:
            frames = ops.concatenate([frames, CHANGE_GAIN * (frames - ops.roll(frames, 1, axis=1))], axis=-1)
        maps = merge_leading(frames)
        for stage in self.stages:
            maps = stage(maps)
        if self.anywhere:
            pooled = ops.concatenate([ops.max(maps, axis=(1, 2)), ops.mean(maps, axis=(1, 2))], axis=-1)
        else:
            pooled = flatten(maps, 1)
        return self.head(split_leading(pooled, frames.shape[1]), code)


class ClipCritic(Network):
    """Judges a whole clip, and so its motion."""

    def __init__(self, widths: tuple[int, ...], code_width: int) -> None:
        super().__init__()
        self.stages = [leaky_convolution(layers.Conv3D, widths[0], (3, 4, 4), (1, 2, 2))]
        self.stages += [leaky_convolution(layers.Conv3D, width, 3, 2) for width in widths[1:]]
        self.head = Head(code_width)

    def call(self, clips: Tensor, code: Tensor) -> Verdict:
        """`[B,T,H,W,C]` and `[B,D]`."""
        maps = clips * 3  # Shrinking dims thin strokes.
        for stage in self.stages:
            maps = stage(maps)
        return self.head(flatten(maps, 1)[:, None], code)


class PaperCritic(Network):
    """VGG-like stages of Conv3D, batch norm, LeakyReLU, Conv3D and max pooling; the text joins last but one."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()

        def convolution(width: int, kernel: int) -> layers.Layer:
            return layers.Conv3D(
                width, kernel, padding="same", kernel_initializer=keras.initializers.RandomNormal(0, 0.02)
            )

        self.firsts = [convolution(width, 3) for width in widths]
        self.norms = [batch_norm() for _ in widths]
        self.seconds = [convolution(width, 3) for width in widths]
        self.joined, self.realism = convolution(widths[-1], 1), convolution(1, 3)

    def call(self, clips: Tensor, code: Tensor) -> Verdict:
        """`[B,T,H,W,C]` in [0, 1] and `[B,D]`."""
        maps = clips * 2 - 1
        for first, norm, second in zip(self.firsts, self.norms, self.seconds, strict=True):
            maps = second(ops.leaky_relu(norm(first(maps), training=True), 0.2))
            window = tuple(min(2, length) for length in maps.shape[1:4])
            maps = ops.max_pool(maps, window, window)
        text = ops.tile(code[:, None, None, None, :], (1, *maps.shape[1:4], 1))
        logits = self.realism(ops.leaky_relu(self.joined(ops.concatenate([maps, text], axis=-1)), 0.2))
        return Verdict(ops.mean(ops.cast(logits, "float32"), axis=(1, 2, 3)))
