"""Counters that show a question's quantities: where each stands before the answer, and where it goes.

Positions are (down, right) from the middle of the board, in board heights.
"""

import re
from typing import NamedTuple

import numpy as np

MOST_IN_FRAMES, MOST_IN_GROUPS = 20, 30
CELL = 0.125
FRAMES_MIDDLE, ROWS_TOP = 0.0, 0.235  # Loose counters wait under the ten-frames.
GROUPS_MIDDLE, GROUPS_ROOM = 0.165, np.array([0.55, 1.62])
DIMMED = 0.3


class Counters(NamedTuple):
    before: np.ndarray  # [N,2]
    after: np.ndarray  # [N,2]
    opacity: np.ndarray  # [N,2]: before and after.
    is_ring: np.ndarray  # [N]: the second addend's look different.
    cell: float
    boxes: np.ndarray  # [K,2]: the centres of the ten-frames' cells, or of the groups.
    box_size: np.ndarray  # [2]
    box_opacity: tuple[int, int] = 1, 1


def arrange(understood: str) -> Counters | None:
    """None if this canonical caption has no counters."""
    if " moving " in understood:
        return None  # The answer would run into them.
    if lone := re.fullmatch(r"(?:number|digit) (\d+)(?: is still)?", understood):
        return _join([int(lone[1])], None)
    # The side with one number is the result, wherever it was typed.
    terms = re.sub(r"(\d+)$", r"[\1]", understood) if "[" not in understood else understood
    worked, result = sorted(terms.partition(" = ")[::2], key=lambda side: " " not in side)
    if not re.fullmatch(r"\S+(?: \+ \S+ \+| [-+×÷]) \S+ = \S+", f"{worked} = {result}"):
        return None
    operator, typed = worked.split()[1], [*worked.split()[::2], result]
    numbers, asked = [int(term.strip("[]")) for term in typed], ["[" in term for term in typed].index(True)
    if operator == "+":
        return _join(numbers[:-1], asked)
    if operator == "-":
        return _take_away(numbers[0], numbers[1], asked)
    if operator == "×":
        return _group(numbers[0], numbers[1], starts_loose=asked < 2)
    return _group(numbers[1], numbers[2], starts_loose=asked > 0)


def _grid(count: int, columns: int) -> np.ndarray:
    """`[count,2]` in cells, row by row, centred on the block that they fill."""
    places = np.stack(np.divmod(np.arange(count), max(columns, 1)), 1)
    return places - places.max(0, initial=0) / 2


def _ten_frames(total: int) -> np.ndarray:
    """The cells of one ten-frame, or of two side by side."""
    middles = [0.0] if total <= 10 else [-2.9, 2.9]
    return np.concatenate([_grid(10, 5) + np.array([0, middle]) for middle in middles]) * CELL + (FRAMES_MIDDLE, 0)


def _loose(count: int) -> np.ndarray:
    """In cells: rows of ten, with a gap after the fifth."""
    rows, columns = np.divmod(np.arange(count), 10)
    across = columns + 0.5 * (columns >= 5)
    return np.stack([rows, across - across.max(initial=0) / 2], 1)


def _join(addends: list[int], asked: int | None) -> Counters | None:
    """The first addend stands in the frames, and the others come up to it. One that is asked for is not yet shown."""
    if (total := sum(addends)) > MOST_IN_FRAMES:
        return None
    cells, owner = _ten_frames(total), np.repeat(np.arange(len(addends)), addends)
    before = np.concatenate([cells[: addends[0]], _loose(total - addends[0]) * CELL + (ROWS_TOP, 0)])
    opacity = np.stack([owner != asked, np.ones(total)], 1)
    return Counters(before, cells[:total], opacity, owner == 1, CELL, cells, np.full(2, CELL))


def _take_away(whole: int, taken: int, asked: int) -> Counters | None:
    """Those that leave stay in sight, dimmed. If the whole is asked for, they come back instead."""
    if whole > MOST_IN_FRAMES:
        return None
    cells, left = _ten_frames(whole), whole - taken
    stages = [cells[:whole], np.concatenate([cells[:left], _loose(taken) * CELL + (ROWS_TOP, 0)])]
    opacity = np.stack([np.ones(whole), np.where(np.arange(whole) < left, 1, DIMMED)], 1)
    before, after, opacity = (*stages[::-1], opacity[:, ::-1]) if asked == 0 else (*stages, opacity)
    return Counters(before, after, opacity, np.zeros(whole, bool), CELL, cells, np.full(2, CELL))


def _group(groups: int, each: int, starts_loose: bool) -> Counters | None:
    """Loose counters are shared out into boxes; or groups in boxes form rows."""
    if (total := groups * each) > MOST_IN_GROUPS:
        return None
    inside = _grid(each, -(-each // 3) if each > 3 else 1)
    box = 2 * inside.max(0, initial=0) + 1.4
    middles = _grid(groups, groups if groups <= 6 else -(-groups // 2)) * (box + 0.4)
    grouped = (middles[:, None] + inside).reshape(-1, 2)
    other = _loose(total) if starts_loose else _grid(total, each)
    if not starts_loose and groups > max(each, 4):
        other = other[:, ::-1]  # Columns fit where rows would not.
    other = other - (other[:, 0].mean() if total else 0, 0)
    extent = 2 * np.abs(np.concatenate([middles + box / 2, np.abs(other) + 0.5])).max(0, initial=1)
    cell, middle = min(CELL, *GROUPS_ROOM / extent), np.array([GROUPS_MIDDLE, 0])
    before, after = (middle + cell * places for places in ((other, grouped) if starts_loose else (grouped, other)))
    shown = (0, 1) if starts_loose else (1, 0)
    return Counters(
        before, after, np.ones((total, 2)), np.zeros(total, bool), cell, middle + cell * middles, cell * box, shown
    )
