"""Figures from the reader's observations."""

import numpy as np

from ddgan_tf.data.mnist import GLYPH_SIZE
from ddgan_tf.evaluation.detection import detect
from ddgan_tf.evaluation.observation import Observations

Figures = dict[str, float | None]  # None where the clips gave too little to measure.


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of features `[N,F]`."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    spread, other_spread = (np.atleast_2d(np.cov(features, rowvar=False)) for features in (first, second))
    values, vectors = np.linalg.eigh(spread)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    shared = np.sqrt(np.linalg.eigvalsh(root @ other_spread @ root).clip(0)).sum()
    return float(
        np.square(first.mean(0) - second.mean(0)).sum() + np.trace(spread + other_spread) - 2 * shared
    )


def glyph_distance(seen: Observations) -> float | None:
    """The mean pixel distance (L2, pixels in [0, 1]) between two glyphs of one digit."""
    glyphs, symbols = np.reshape(seen.glyphs, (-1, GLYPH_SIZE**2)) / 255, np.array(seen.symbols)
    distances = [np.linalg.norm(np.diff(glyphs[symbols == digit], axis=0), axis=1) for digit in range(10)]
    return mean(np.concatenate(distances))


def start_spread(seen: Observations) -> float | None:
    return float(np.std(seen.starts, axis=0).mean()) if len(seen.starts) > 1 else None


def glyph_features(seen: Observations) -> np.ndarray:
    return detect(np.pad(np.stack(seen.glyphs), [(0, 0), (2, 2), (2, 2)])[..., None]).features


def mean(values: np.ndarray | list[float] | list[bool]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def ratio(value: float | None, real: float | None) -> float | None:
    return value / real if value is not None and real else None


def caption_figures(seen: Observations, real: Observations) -> Figures:
    """The quick figures that training also follows. Variety and spread are shares of the real clips'."""
    return {
        "caption_accuracy": mean(seen.right),
        "digit_accuracy": mean(seen.symbols_right),
        "motion_accuracy": mean(seen.motion_right),
        "variety": ratio(glyph_distance(seen), glyph_distance(real)),
        "spread": ratio(start_spread(seen), start_spread(real)),
        "drift": mean(seen.drifts),
        "overlap": mean(seen.overlapping),
    }
