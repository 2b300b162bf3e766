"""The figures that need no network. They are cheap enough to follow during training."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ddgan_tf.data.pipeline import read_stored_clip
from ddgan_tf.data.store import Dataset
from ddgan_tf.evaluation.metrics import CaptionedClips, Figures, mean, ratio
from ddgan_tf.evaluation.video_classifier import thumbnails

MOST_TRAINING_CLIPS = 4000


class ClipSummary(NamedTuple):
    """All that is kept of a set of clips."""

    captions: np.ndarray  # [N]
    thumbnails: np.ndarray  # uint8 [N,16,32,32,C]
    frames: np.ndarray  # uint8 [N,H,W,C]: one of each clip, at random.
    changes: np.ndarray  # [N]: the mean absolute change from frame to frame, at full size.

    @classmethod
    def of(cls, clips: CaptionedClips) -> "ClipSummary":
        rng, rows = np.random.default_rng(0), []
        for caption, clip in clips:
            change = np.abs(np.diff(clip.astype(np.int16), axis=0)).mean()
            rows.append((caption, thumbnails(clip[None])[0], clip[rng.integers(len(clip))].copy(), change))
        return cls(*map(np.array, zip(*rows, strict=True) if rows else [()] * 4))

    def take(self, rows: np.ndarray | slice) -> "ClipSummary":
        return ClipSummary(*(part[rows] for part in self))


def stored_clips(dataset: Dataset, indices: Sequence[int] | np.ndarray) -> CaptionedClips:
    return ((dataset.rows[index].text, read_stored_clip(dataset, index)) for index in indices)


def _coarse(clips: ClipSummary) -> np.ndarray:
    """`[N,8,D]` in [0, 1]: every second frame, at 16×16."""
    small = thumbnails(clips.thumbnails, 16)[:, ::2]
    return small.reshape(*small.shape[:2], -1) / np.float32(255)


def _nearest(rows: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `[N,D]`, the index of the nearest of `[M,D]`, and the root mean square distance to it."""
    index = (np.einsum("md,md->m", known, known) - 2 * rows @ known.T).argmin(1)
    return index, np.sqrt(np.square(rows - known[index]).mean(1))


def _variety(clips: ClipSummary) -> float | None:
    """The mean distance between two clips of one caption."""
    order = np.argsort(clips.captions, kind="stable")
    is_pair = clips.captions[order[1:]] == clips.captions[order[:-1]]
    coarse = _coarse(clips)
    return mean(np.sqrt(np.square(coarse[order[1:][is_pair]] - coarse[order[:-1][is_pair]]).mean((1, 2))))


class TrainingClips:
    """A random sample of a data set's train split, to compare other clips with."""

    def __init__(self, dataset: Dataset, seed: int = 0) -> None:
        self.indices = np.random.default_rng(seed).permutation(dataset.indices("train"))[:MOST_TRAINING_CLIPS]
        self.clips = ClipSummary.of(stored_clips(dataset, self.indices))
        self.videos = np.array([dataset.rows[index].video or str(-index) for index in self.indices])
        self.coarse = _coarse(self.clips)

    def figures(self, clips: ClipSummary, real: ClipSummary) -> Figures:
        """Motion and variety are shares of those of `real`."""
        coarse, (count, frames, _) = _coarse(clips), self.coarse.shape
        own_frames = coarse[np.arange(len(coarse)), np.arange(len(coarse)) % frames]
        holders = _nearest(own_frames, self.coarse.reshape(count * frames, -1))[0] // frames
        _, distances = _nearest(coarse.reshape(len(coarse), -1), self.coarse.reshape(count, -1))
        return {
            "motion": ratio(mean(clips.changes), mean(real.changes)),
            "variety": ratio(_variety(clips), _variety(real)),
            "coverage": len(set(self.videos[holders])) / min(len(set(self.videos)), len(coarse)),
            "nearest_training_clip": 255 * float(distances.mean()),
        }


def pixel_validator(real: CaptionedClips, dataset: Dataset) -> Callable[[CaptionedClips], Figures]:
    training, reference = TrainingClips(dataset), ClipSummary.of(real)
    return lambda clips: training.figures(ClipSummary.of(clips), reference)
