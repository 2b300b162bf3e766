"""Figures that apply to any clips."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

SHOWN = 12  # Samples in a report.
CaptionedClips = Iterable[tuple[str, np.ndarray]]  # With uint8 `[T,H,W,C]`.
Figures = dict[str, float | None]  # None where the clips gave too little to measure.


class Sample(NamedTuple):
    caption: str
    clip: np.ndarray
    is_right: bool | None = None  # None if nothing can tell.


class Evaluation(NamedTuple):
    figures: dict[str, Any]  # What `--json` prints.
    samples: list[Sample]
    real_samples: list[Sample]


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of features `[N,F]`."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    # Each covariance is `root.T @ root`. A root has no more rows than there are samples or features.
    root, other = (np.linalg.qr(rows - rows.mean(0), "r") / np.sqrt(len(rows) - 1) for rows in (first, second))
    spreads = np.square(root).sum() + np.square(other).sum() - 2 * np.linalg.svdvals(root @ other.T).sum()
    return float(np.square(first.mean(0) - second.mean(0)).sum() + spreads)


def inception_score(odds: np.ndarray) -> float:
    """From class probabilities `[N,classes]`, as one split."""
    odds = odds.astype(np.float64) + 1e-12
    return float(np.exp((odds * np.log(odds / odds.mean(0))).sum(1).mean()))


def mean(values: np.ndarray | list[float] | list[bool]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def interval(values: np.ndarray | list[float] | list[bool]) -> list[float] | None:
    """The 95% interval of a mean: Wilson's for a share of clips, and the normal one otherwise."""
    count, z = len(values), 1.96
    if count < 2:
        return None
    middle = float(np.mean(values))
    if np.asarray(values).dtype != bool:
        margin = z * float(np.std(values, ddof=1)) / count**0.5
        return [middle - margin, middle + margin]
    margin = z * (middle * (1 - middle) / count + z**2 / 4 / count**2) ** 0.5
    return [(middle + z**2 / 2 / count + way * margin) / (1 + z**2 / count) for way in (-1, 1)]


def ratio(value: float | None, real: float | None) -> float | None:
    return value / real if value is not None and real else None
