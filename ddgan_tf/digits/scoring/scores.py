"""Figures from the glyph detector's observations."""

from collections.abc import Callable

import numpy as np

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import DIGITS
from ddgan_tf.digits.scoring.detection import detect
from ddgan_tf.digits.scoring.observation import Observations, Role, observe
from ddgan_tf.digits.scoring.reading import ERRATIC
from ddgan_tf.evaluation.metrics import CaptionedClips, Figures, mean, ratio

# Variety and spread compare only glyphs of one digit and one motion. Across motions, a generator that
# draws the same clip every time for each caption would still look varied.


def glyph_distances(seen: Observations) -> list[float]:
    """Pixel distances (L2, pixels in [0, 1]) between two alike glyphs."""
    previous: dict[Role, np.ndarray] = {}
    distances = []
    for role, glyph in zip(seen.roles, seen.glyphs, strict=True):
        if role in previous and role[0] < len(DIGITS) and role[1] != ERRATIC:
            distances.append(float(np.linalg.norm(glyph / 255 - previous[role] / 255)))
        previous[role] = glyph
    return distances


def start_spread(seen: Observations) -> float | None:
    """The pooled standard deviation, in pixels, of where alike glyphs start."""
    groups = [starts for (_, motion), starts in seen.starts.items() if len(starts) > 1 and motion != ERRATIC]
    if not groups:
        return None
    variances = [np.var(starts, axis=0, ddof=1) for starts in groups]
    return float(np.sqrt(np.average(variances, axis=0, weights=[len(starts) - 1 for starts in groups])).mean())


def glyph_features(glyphs: list[np.ndarray]) -> np.ndarray:
    return detect(np.pad(np.stack(glyphs), [(0, 0), (2, 2), (2, 2)])[..., None]).features


def caption_figures(seen: Observations, real: Observations) -> Figures:
    """The quick figures that training also follows. Variety and spread are shares of the real clips'."""
    return {
        "caption_accuracy": mean(seen.right),
        "digit_accuracy": mean(seen.symbols_right),
        "motion_accuracy": mean(seen.motion_right),
        "variety": ratio(mean(glyph_distances(seen)), mean(glyph_distances(real))),
        "spread": ratio(start_spread(seen), start_spread(real)),
        "drift": mean(seen.drifts),
        "overlap": mean(seen.overlapping),
    }


def validator(real: CaptionedClips, info: DatasetInfo) -> Callable[[CaptionedClips], Figures]:
    """Scores clips against these real ones, which are read only once."""
    reference = observe(real, info)
    return lambda clips: caption_figures(observe(clips, info), reference)
