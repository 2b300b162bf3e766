"""When the answer appears, and how it moves. Times are in seconds from the end of the thinking time."""

from typing import NamedTuple

import numpy as np

from ddgan_tf.digits.captions.canonical import DIRECTIONS, STILL

ANSWER_SECONDS = 4.0
FADE, SWING, SETTLE = 0.3, 1.6, 0.4  # So even a moving answer then stays for two seconds.
# In numeral heights:
REACH, LANE = np.array([1.1, 2.0]), 1.4  # Down and across; and below the line.


class Poses(NamedTuple):
    opacity: np.ndarray  # [T]: the answer's.
    box_opacity: np.ndarray  # [T]
    away: np.ndarray  # [T]: from 0 in its box, to 1 under the middle of the board.
    swing: np.ndarray  # [T,2]: from there, in numeral heights.


def ease(times: np.ndarray, start: float, seconds: float) -> np.ndarray:
    """From 0 to 1, gently at both ends."""
    share = ((times - start) / seconds).clip(0, 1)
    return share**2 * (3 - 2 * share)


def answer_poses(times: np.ndarray, motion: str) -> Poses:
    direction, opacity = np.array(DIRECTIONS[motion]), ease(times, 0, FADE)
    moving = (motion != STILL) * (1 - ease(times, SWING, SETTLE))
    # An answer that goes across would run into the question, so it does that underneath.
    away = abs(direction[1]) * (1 - ease(times, SWING - SETTLE, SETTLE))
    swing = np.sin(2 * np.pi * ease(times, 0, SWING))[:, None] * REACH * direction
    swing[:, 0] += moving * abs(direction[1]) * LANE
    return Poses(opacity, 1 - opacity * moving * abs(direction[0]), away, swing.round(6))
