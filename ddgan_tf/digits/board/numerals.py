"""The training set: school numerals and signs as pen strokes. A clip is one hand, and each frame is one symbol."""

import numpy as np

from ddgan_tf.digits.captions.canonical import SYMBOLS

BOX, COUNTER, RING = "□●○"
ALPHABET = f"{SYMBOLS}<>,{BOX}{COUNTER}{RING}"
SIDE, NUMERAL_HEIGHT = 32, 22  # In pixels. Other lengths are in numeral heights.
BOX_SIDE, PEN_RADIUS = 1.1, 0.068
CAPTION = "one hand"

Stroke = tuple[np.ndarray, float]  # Points `[N,2]` as (right, down), and how much wider than the pen it is.


def _arc(x: float, y: float, wide: float, tall: float, start: float = 0, end: float = 360) -> np.ndarray:
    """Part of an ellipse, in degrees anticlockwise from its right."""
    angles = np.radians(np.linspace(start, end, 2 + int(abs(end - start) / 12)))
    return np.stack([x + wide * np.cos(angles), y - tall * np.sin(angles)], 1)


def _stroke(*parts: np.ndarray | tuple[float, float], extra: float = 0) -> Stroke:
    return np.vstack(parts), extra


def _strokes(rng: np.random.Generator) -> dict[str, list[Stroke]]:
    """A numeral runs from 0 at its top to 1 at its foot. Hands vary smoothly, so any blend of two is legible too."""
    w, waist, curl, bowl = rng.uniform([0.27, 0.44, -12, 0.26], [0.34, 0.5, 12, 0.32])
    lean, sign = rng.uniform([0, 0.24], [1, 0.3])
    upper, lower, bar = waist / 2, (1 - waist) / 2, 0.2 + waist
    minus = _stroke((-sign, 0.5), (sign, 0.5))
    corners = BOX_SIDE / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) + (0, 0.5)
    return {
        "0": [_stroke(_arc(0, 0.5, w, 0.5))],
        "1": [_stroke((0, 0), (0, 1))],
        "2": [_stroke(_arc(0, upper + 0.02, 0.95 * w, upper + 0.02, 162 + curl, -38), (-w, 1), (w, 1))],
        "3": [
            _stroke(_arc(-0.02, upper, 0.92 * w, upper, 148 + curl, -90), (-0.07, waist)),
            _stroke(_arc(-0.02, 1 - lower, 1.06 * w, lower, 90, -150 - curl)),
        ],
        "4": [
            _stroke(((0.4 * lean - 1) * w, 0), (-1.1 * w, bar), (1.1 * w, bar)),
            _stroke((0.55 * w, 0), (0.55 * w, 1)),
        ],
        "5": [_stroke((0.85 * w, 0), (-0.7 * w, 0), _arc(-0.03, 0.98 - bowl, 1.08 * w, bowl + 0.02, 132, -142 - curl))],
        "6": [
            _stroke(_arc(0.4 * w, 1 - bowl, 1.4 * w, 1 - bowl, 82 - curl / 2, 180)),
            _stroke(_arc(0, 1 - bowl, w, bowl)),
        ],
        "7": [_stroke((-w, 0), (w, 0), (-(0.2 + 0.4 * lean) * w, 1))],
        "8": [_stroke(_arc(0, upper, 0.85 * w, upper)), _stroke(_arc(0, 1 - lower, w, lower))],
        "9": [
            _stroke(_arc(0, bowl - 0.02, 0.97 * w, bowl - 0.02)),
            _stroke((0.97 * w, bowl), ((0.95 - 0.3 * lean) * w, 1)),
        ],
        "+": [minus, _stroke((0, 0.5 - sign), (0, 0.5 + sign))],
        "-": [minus],
        "×": [
            _stroke((-0.85 * sign, 0.5 - way * 0.85 * sign), (0.85 * sign, 0.5 + way * 0.85 * sign)) for way in (1, -1)
        ],
        "÷": [minus, *(_stroke((0, y), (0, y), extra=0.025) for y in (0.22, 0.78))],
        "=": [_stroke((-sign, y), (sign, y)) for y in (0.36, 0.64)],
        "<": [_stroke((sign, 0.5 - sign), (-sign, 0.5), (sign, 0.5 + sign))],
        ">": [_stroke((-sign, 0.5 - sign), (sign, 0.5), (-sign, 0.5 + sign))],
        ",": [_stroke((0.03, 0.93), (-0.04, 1.09))],
        BOX: [_stroke(corners)],
        COUNTER: [_stroke((0, 0.5), (0, 0.5), extra=0.35)],
        RING: [_stroke(_arc(0, 0.5, 0.32, 0.32), extra=0.03)],
    }


def write_alphabet(rng: np.random.Generator) -> np.ndarray:
    """uint8 `[symbols,SIDE,SIDE,1]`: a soft field that falls with the distance to the stroke, to a half at its edge.

    Unlike ink, such a field enlarges to any size and still gives a clean edge.
    """
    strokes, pen = _strokes(rng), PEN_RADIUS * rng.uniform(0.86, 1.14)
    down, right = (np.indices((SIDE, SIDE)).reshape(2, -1, 1) - (SIDE - 1) / 2) / NUMERAL_HEIGHT
    pixels = (right + 1j * (down + 0.5)).astype(np.complex64)

    def distance(points: np.ndarray, extra: float) -> np.ndarray:
        line = (points @ [1, 1j]).astype(np.complex64)
        offsets, steps = pixels - line[:-1], np.diff(line)
        along = ((offsets * steps.conj()).real / (np.abs(steps) ** 2 + 1e-12)).clip(0, 1)
        return (np.abs(offsets - along * steps).min(1) - extra).clip(0)

    distances = np.array([np.min([distance(*stroke) for stroke in strokes[symbol]], 0) for symbol in ALPHABET])
    return np.round(255 * 2 ** -np.square(distances / pen)).astype(np.uint8).reshape(-1, SIDE, SIDE, 1)
