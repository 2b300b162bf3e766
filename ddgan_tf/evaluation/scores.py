"""Figures from the reader's observations."""

import numpy as np

from ddgan_tf.evaluation.detection import detect
from ddgan_tf.evaluation.observation import Observations, Role
from ddgan_tf.evaluation.reading import ERRATIC
from ddgan_tf.text.canonical import DIGITS

Figures = dict[str, float | None]  # None where the clips gave too little to measure.


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of features `[N,F]`."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    spread, other_spread = (np.atleast_2d(np.cov(features, rowvar=False)) for features in (first, second))
    values, vectors = np.linalg.eigh(spread)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    shared = np.sqrt(np.linalg.eigvalsh(root @ other_spread @ root).clip(0)).sum()
    return float(np.square(first.mean(0) - second.mean(0)).sum() + np.trace(spread + other_spread) - 2 * shared)


def inception_score(odds: np.ndarray) -> float:
    """From class probabilities `[N,classes]`, as one split."""
    odds = odds.astype(np.float64) + 1e-12
    return float(np.exp((odds * np.log(odds / odds.mean(0))).sum(1).mean()))


# Variety and spread compare only glyphs of one digit and one motion. Across motions, a generator that
# draws the same clip every time for each caption would still look varied.


def glyph_distance(seen: Observations) -> float | None:
    """The mean pixel distance (L2, pixels in [0, 1]) between two alike glyphs."""
    previous: dict[Role, np.ndarray] = {}
    distances = []
    for role, glyph in zip(seen.roles, seen.glyphs, strict=True):
        if role in previous and role[0] < len(DIGITS) and role[1] != ERRATIC:
            distances.append(float(np.linalg.norm(glyph / 255 - previous[role] / 255)))
        previous[role] = glyph
    return mean(distances)


def start_spread(seen: Observations) -> float | None:
    """The pooled standard deviation, in pixels, of where alike glyphs start."""
    groups = [starts for (_, motion), starts in seen.starts.items() if len(starts) > 1 and motion != ERRATIC]
    if not groups:
        return None
    variances = [np.var(starts, axis=0, ddof=1) for starts in groups]
    return float(np.sqrt(np.average(variances, axis=0, weights=[len(starts) - 1 for starts in groups])).mean())


def glyph_features(glyphs: list[np.ndarray]) -> np.ndarray:
    return detect(np.pad(np.stack(glyphs), [(0, 0), (2, 2), (2, 2)])[..., None]).features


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
