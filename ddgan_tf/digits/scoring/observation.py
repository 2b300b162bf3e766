"""Check clips against their captions, and keep what the scores need once the clips themselves are gone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, zip_longest

import numpy as np

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import SYMBOLS, Sum, parse_canonical
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE
from ddgan_tf.digits.scoring.detection import Detections, detect
from ddgan_tf.digits.scoring.reading import Sighting, read_digits, read_sum, shows_only
from ddgan_tf.evaluation.metrics import CaptionedClips

Role = tuple[int, str]  # A symbol and its motion.
NOTHING = "none"
CHUNK = 32
CLEAR_OF_OTHERS = 24  # Pixels between two digits' centres at which their ink hardly ever meets.


@dataclass
class Observations:
    # One entry for each clip:
    symbols_right: list[bool] = field(default_factory=list)
    motion_right: list[bool] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    overlapping: list[bool] = field(default_factory=list)
    captions: list[str] = field(default_factory=list)
    # For each clip of digits, the share of its first and of its last quarter of frames that show just those digits:
    early: list[float] = field(default_factory=list)
    late: list[float] = field(default_factory=list)
    # One entry for each glyph that the glyph detector followed:
    starts: dict[Role, list[np.ndarray]] = field(default_factory=dict)
    # One entry for each glyph that was seen clear of the others:
    roles: list[Role] = field(default_factory=list)
    glyphs: list[np.ndarray] = field(default_factory=list)  # uint8 [28,28], centred on its ink.
    drifts: list[float] = field(default_factory=list)
    # (wanted, read) for each symbol, where one that is missing or extra is paired with NOTHING:
    confusions: list[tuple[str, str]] = field(default_factory=list)

    def add(self, captions: list[str], videos: np.ndarray, finds: Detections, info: DatasetInfo) -> None:
        """Take in one chunk from `read_clips`."""
        for index, caption in enumerate(captions):
            meaning = parse_canonical(caption)
            if isinstance(meaning, Sum):
                symbols, motion, sightings = read_sum(finds.at(index))
                wanted = [(symbol, meaning.motion) for symbol in meaning.symbols]
                read = [(symbol, motion) for symbol in symbols]
                motion_right = motion == meaning.motion
            else:
                sightings = read_digits(finds.at(index))
                wanted = sorted((str(digit.digit), digit.motion) for digit in meaning)
                read = sorted((SYMBOLS[glyph.symbol], glyph.motion) for glyph in sightings)
                motion_right = sorted(motion for _, motion in wanted) == sorted(motion for _, motion in read)
                frames_right = shows_only(finds.at(index), [digit.digit for digit in meaning])
                quarter = max(1, len(frames_right) // 4)
                self.early.append(frames_right[:quarter].mean())
                self.late.append(frames_right[-quarter:].mean())
            wanted_symbols, read_symbols = ([symbol for symbol, _ in side] for side in (wanted, read))
            self.captions.append(caption)
            self.right.append(wanted == read)
            self.symbols_right.append(wanted_symbols == read_symbols)
            self.motion_right.append(motion_right)
            self.confusions += _pair_up(wanted_symbols, read_symbols)
            _note_glyphs(self, videos[index, ..., 0], sightings, info.glyph_width * GLYPH_SIZE // info.glyph_size)


def enlarge(videos: np.ndarray, info: DatasetInfo) -> np.ndarray:
    """`[N,T,H,W,...]`, scaled so that glyphs are the size that the glyph detector knows."""
    zoom = GLYPH_SIZE // info.glyph_size
    return videos if zoom == 1 else videos.repeat(zoom, 2).repeat(zoom, 3)


def read_clips(clips: CaptionedClips, info: DatasetInfo) -> Iterator[tuple[list[str], np.ndarray, Detections]]:
    """Chunks of captions, videos and the glyph detector's finds."""
    stream = iter(clips)
    while chunk := list(islice(stream, CHUNK)):
        videos = enlarge(np.stack([clip for _, clip in chunk]), info)
        yield [caption for caption, _ in chunk], videos, detect(videos)


def observe(clips: CaptionedClips, info: DatasetInfo) -> Observations:
    seen = Observations()
    for chunk in read_clips(clips, info):
        seen.add(*chunk, info)
    return seen


def _pair_up(wanted: list[str], read: list[str]) -> list[tuple[str, str]]:
    """Equal symbols pair first, so that one misread digit does not shift the others."""
    spare, pairs, missed = list(read), [], []
    for symbol in wanted:
        if symbol in spare:
            spare.remove(symbol)
            pairs.append((symbol, symbol))
        else:
            missed.append(symbol)
    return pairs + list(zip_longest(missed, spare, fillvalue=NOTHING))


def _note_glyphs(seen: Observations, video: np.ndarray, sightings: list[Sighting], ink_width: int) -> None:
    if not sightings:
        seen.overlapping.append(False)
        return
    paths = np.stack([glyph.path for glyph in sightings])  # [N,T,2]; in a sum, only the last frames.
    video = video[-paths.shape[1] :]
    apart = np.abs(paths[:, None] - paths).max(-1) + np.diag(np.full(len(paths), np.inf))[..., None]
    nearest = apart.min(1)
    seen.overlapping.append(bool(nearest.min() < GLYPH_SIZE / 2))
    for glyph, distance in zip(sightings, nearest, strict=True):
        role = glyph.symbol, glyph.motion
        seen.starts.setdefault(role, []).append(glyph.path[0])
        clear = np.flatnonzero(distance >= min(CLEAR_OF_OTHERS, ink_width))
        if clear.size:
            first, last = (_cut(video[time], glyph.path[time], ink_width) for time in clear[[0, -1]])
            seen.roles.append(role)
            seen.glyphs.append(first)
            if clear.size > 1:
                seen.drifts.append(float(np.linalg.norm((first.astype(float) - last) / 255)))


def _cut(frame: np.ndarray, centre: np.ndarray, ink_width: int) -> np.ndarray:
    """The glyph near `centre`, centred on its ink so that the glyph detector's small errors do not count as change."""
    padded = np.zeros(np.add(frame.shape, 2 * GLYPH_SIZE), np.uint8)
    padded[GLYPH_SIZE:-GLYPH_SIZE, GLYPH_SIZE:-GLYPH_SIZE] = frame
    offsets = np.arange(GLYPH_SIZE) - (GLYPH_SIZE - 1) / 2
    own_columns = np.abs(offsets) < ink_width / 2 + 1
    (row, column), corner = (centre + GLYPH_SIZE / 2).tolist(), None
    for _ in range(3):
        top, left = (min(max(round(start), 0), len(padded) - GLYPH_SIZE) for start in (row, column))
        if (top, left) == corner:
            break
        corner, glyph = (top, left), padded[top : top + GLYPH_SIZE, left : left + GLYPH_SIZE] * own_columns
        ink = glyph.astype(float)
        total = max(ink.sum(), 1)
        row, column = top + (offsets @ ink).sum() / total, left + (ink @ offsets).sum() / total
    return glyph


def centre_on_ink(glyphs: np.ndarray) -> np.ndarray:
    """uint8 `[N,28,28]`, each centred as it would be if it were cut out of a clip."""
    ink = glyphs.astype(np.float32)
    offsets = np.arange(GLYPH_SIZE) - (GLYPH_SIZE - 1) / 2
    shifts = np.round(np.stack([ink.sum(2) @ offsets, ink.sum(1) @ offsets], 1) / ink.sum((1, 2))[:, None])
    centred = glyphs.copy()
    for shift in np.unique(shifts, axis=0):
        rows = (shifts == shift).all(1)
        centred[rows] = np.roll(glyphs[rows], -shift.astype(int), (1, 2))
    return centred
