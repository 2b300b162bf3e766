"""Say what a clip shows, from the glyph detector's finds alone."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ddgan_tf.digits.captions.canonical import DIGITS, DIRECTIONS, STILL, SYMBOLS
from ddgan_tf.digits.scoring.detection import Detections

ERRATIC = "erratic"
FOUND = 0.2  # A find weaker than this is ignored.
PRESENT = 0.4  # The mean score, over all frames, of a glyph that is in the clip.
# In pixels:
STILL_WITHIN = 5
FIRST_MOVE = 4
SHORTEST_RETURN = 7
SAME_GLYPH_WITHIN = 9


class Sighting(NamedTuple):
    symbol: int
    motion: str
    path: np.ndarray  # [T,2]: the glyph's centre.


def name_motion(path: np.ndarray) -> str:
    """One of the five motions, or ERRATIC, for centres `[T,2]`."""
    axis = int(np.ptp(path, axis=0).argmax())
    along, across = path[:, axis], path[:, 1 - axis]
    reach = np.ptp(along)
    if reach < STILL_WITHIN:
        return STILL
    # One pass out and back is about as long as twice its reach; shuffled frames travel much farther.
    if np.ptp(across) > max(STILL_WITHIN + 2, reach / 4) or np.abs(np.diff(along)).sum() > 3 * reach:
        return ERRATIC
    away = along - along[0]
    moves = away[np.abs(away) >= FIRST_MOVE]
    if not moves.size:
        return ERRATIC
    sign = int(np.sign(moves[0]))
    outward = sign * away
    if outward.max() - outward[outward.argmax() :].min() < SHORTEST_RETURN:
        return ERRATIC
    direction = (sign, 0) if axis == 0 else (0, sign)
    return next(motion for motion, first_step in DIRECTIONS.items() if first_step == direction)


def read_digits(finds: Detections) -> list[Sighting]:
    """Every glyph that stays through one clip, with its motion."""
    sightings = []
    for symbol in np.unique(finds.symbol[finds.score > PRESENT]).tolist():
        scores = np.where(finds.symbol == symbol, finds.score, 0)
        order = np.argsort(-scores, axis=1, kind="stable")
        scores = np.take_along_axis(scores, order, 1)
        count = int((scores.mean(0) > PRESENT).sum())
        centres = np.take_along_axis(finds.centre, order[..., None], 1)[:, :count].copy()
        centres[scores[:, :count] < FOUND] = np.nan
        if count and not np.isnan(centres[:, -1]).all():
            sightings += [Sighting(symbol, name_motion(path), path) for path in _follow(centres)]
    return sightings


def shows_only(finds: Detections, symbols: list[int]) -> np.ndarray:
    """`[T]`: whether each frame of one clip has these symbols, and no others."""
    found = np.eye(len(SYMBOLS), dtype=int)[finds.symbol] * (finds.score > PRESENT)[..., None]
    return (found.sum(1) == np.bincount(symbols, minlength=len(SYMBOLS))).all(1)


def _follow(centres: np.ndarray) -> list[np.ndarray]:
    """Sort the centres `[T,N,2]` of N alike glyphs (NaN where unseen) into N paths `[T,2]`."""
    frames, count, _ = centres.shape
    paths = centres.copy()
    if count > 1:
        anchor = int(np.isfinite(centres[:, -1, 0]).argmax())  # The first frame that shows them all.
        for times in range(anchor + 1, frames), range(anchor - 1, -1, -1):
            last, velocity = centres[anchor].copy(), np.zeros((count, 2))
            for time in times:
                # A glyph goes on as before, or has bounced; either way it keeps to its lane.
                gaps = [np.linalg.norm((last + way * velocity)[:, None] - centres[time], axis=-1) for way in (1, -1)]
                gap = np.nan_to_num(np.minimum(gaps[0], gaps[1] + 3), nan=np.inf)
                paths[time] = np.nan
                while np.isfinite(gap).any():
                    glyph, find = np.unravel_index(gap.argmin(), gap.shape)
                    paths[time, glyph] = centres[time, find]
                    gap[glyph], gap[:, find] = np.inf, np.inf
                seen = np.isfinite(paths[time])
                velocity = np.where(seen, (paths[time] - last + velocity) / 2, velocity)
                last = np.where(seen, paths[time], last + velocity)
    return [_fill_gaps(path) for path in paths.swapaxes(0, 1)]


def _fill_gaps(path: np.ndarray) -> np.ndarray:
    seen = np.flatnonzero(np.isfinite(path[:, 0]))
    return np.stack([np.interp(np.arange(len(path)), seen, axis) for axis in path[seen].T], -1)


class SumReading(NamedTuple):
    symbols: str  # In reading order, or empty if the frames do not agree.
    motion: str  # The answer's.
    sightings: list[Sighting]


def read_sum(finds: Detections) -> SumReading:
    """What nine in ten frames of the clip's second half agree on, and how the answer moves once it appears."""
    # Most frames of a sum are alike, and are read once.
    keys = [row.tobytes() for row in np.dstack([finds.score, finds.symbol, finds.centre])]
    read = {key: _read_lines(finds.at(keys.index(key))) for key in set(keys)}
    frames = [read[key] for key in keys]
    texts = ["".join(SYMBOLS[symbol] for symbol, _ in glyphs) for glyphs in frames]
    late = texts[len(texts) // 2 :]
    text, votes = Counter(late).most_common(1)[0]
    answer = text.partition("=")[2]
    if votes < 0.9 * len(late) or not answer or not set(answer) <= set(DIGITS):
        return SumReading("", ERRATIC, [])
    paths = np.array(
        [[centre for _, centre in glyphs] for glyphs, seen in zip(frames, texts, strict=True) if seen == text]
    )
    sightings = [
        Sighting(SYMBOLS.index(symbol), name_motion(path), path)
        for symbol, path in zip(text, paths.swapaxes(0, 1), strict=True)
    ]
    question, answer_motions = (sightings[: -len(answer)], {glyph.motion for glyph in sightings[-len(answer) :]})
    is_orderly = len(answer_motions) == 1 and all(glyph.motion == STILL for glyph in question)
    return SumReading(text, answer_motions.pop() if is_orderly else ERRATIC, sightings)


def _read_lines(finds: Detections) -> list[tuple[int, np.ndarray]]:
    """One frame's symbols and centres: the top line from left to right, then what is below it."""
    strong = np.argsort(-finds.score)[: np.count_nonzero(finds.score > PRESENT)].tolist()
    # Plain lists, as NumPy is slow on so few values.
    centres, kept = finds.centre.tolist(), list[int]()
    for index in strong:
        row, column = centres[index]
        if all(max(abs(row - centres[at][0]), abs(column - centres[at][1])) > SAME_GLYPH_WITHIN for at in kept):
            kept.append(index)
    top = min((centres[index][0] for index in kept), default=0)
    kept.sort(key=lambda index: (centres[index][0] > top + SAME_GLYPH_WITHIN, centres[index][1]))
    return [(int(finds.symbol[index]), finds.centre[index]) for index in kept]
