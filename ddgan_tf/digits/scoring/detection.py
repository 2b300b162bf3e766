"""Run the frozen glyph detector over frames."""

from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.frozen import load_frozen
from ddgan_tf.digits.scoring.glyph_detector import CELL, GlyphDetector

MOST_GLYPHS = 12
PIXELS_PER_CALL = 2**18


class Detections(NamedTuple):
    """Each frame's strongest finds, strongest first. Leading axes are those of the frames."""

    score: np.ndarray  # [...,MOST_GLYPHS] from 0 to 1
    symbol: np.ndarray  # [...,MOST_GLYPHS]
    centre: np.ndarray  # [...,MOST_GLYPHS,2] in pixels
    features: np.ndarray  # [...,F]: the glyph detector's last maps, pooled over the frame.

    def at(self, index: int) -> "Detections":
        return Detections(*(part[index] for part in self))


@cache
def _finder() -> tf.types.experimental.PolymorphicFunction:
    detector = load_frozen(GlyphDetector(), "glyph_detector")
    around = tf.constant([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1)])

    @tf.function(input_signature=[tf.TensorSpec((None, None, None, 1), tf.uint8)])
    def find(frames: tf.Tensor) -> tuple[tf.Tensor, ...]:
        maps = detector.features(tf.cast(frames, tf.float32) / 255)
        heat = tf.sigmoid(detector.logits(maps))
        peaks = tf.where(heat == tf.nn.max_pool2d(heat, 3, 1, "SAME"), heat, 0)
        count, _, columns, symbols = tf.unstack(tf.shape(heat))
        _, found = tf.math.top_k(tf.reshape(peaks, [count, -1]), MOST_GLYPHS)
        symbol, cell = (found % symbols, tf.stack([found // symbols // columns, found // symbols % columns], -1))
        cells = cell[:, :, None] + around  # [N,K,9,2]
        where = tf.concat([cells + 1, tf.tile(symbol[..., None, None], [1, 1, 9, 1])], -1)
        shares = tf.gather_nd(tf.pad(heat, [[0, 0], [1, 1], [1, 1], [0, 0]]), where, batch_dims=1)
        total = tf.reduce_sum(shares, -1)
        centre = tf.reduce_sum(shares[..., None] * tf.cast(cells, tf.float32), 2) / (total[..., None] + 1e-9)
        return tf.minimum(total, 1), symbol, (centre + 0.5) * CELL, tf.reduce_mean(maps, [1, 2])

    return find


def detect(frames: np.ndarray) -> Detections:
    """Read uint8 `[...,H,W,1]`, whose glyphs are about 28 pixels high."""
    flat = frames.reshape(-1, *frames.shape[-3:])
    # Still glyphs make many frames the same as the one before, and those are read once.
    is_new = np.r_[True, (flat[1:] != flat[:-1]).any((1, 2, 3))]
    distinct, step = flat[is_new], max(1, PIXELS_PER_CALL // flat[0].size)
    chunks = [_finder()(distinct[start : start + step]) for start in range(0, len(distinct), step)]
    source = (np.cumsum(is_new) - 1).reshape(frames.shape[:-3])
    return Detections(*(np.concatenate(parts)[source] for parts in zip(*chunks, strict=True)))
