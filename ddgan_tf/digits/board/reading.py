"""Read a board back from its pixels, with the glyph detector: it never saw a school numeral, and chooses none."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from ddgan_tf.digits.captions.canonical import SYMBOLS
from ddgan_tf.digits.scoring.detection import detect

NUMERAL, PATCH = 19, 40  # In pixels, as the detector knows digits.


class BoardReading(NamedTuple):
    symbols: str  # Of the whole line, with the answer in square brackets.
    features: np.ndarray  # [glyphs,F]


def _runs(is_ink: np.ndarray) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(is_ink, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def read_board(question: np.ndarray, answered: np.ndarray) -> BoardReading:
    """From the first and last frames of a sum, uint8 `[H,W,1]`, light on dark."""
    question, answered = question[..., 0], answered[..., 0]
    spans = _runs(question.max(0) > 64)
    if len(spans) < 2:
        return BoardReading("", np.zeros((0, 0)))
    rows = [np.flatnonzero(question[:, left:right].max(1) > 64) for left, right in spans]
    box, tallest, *_ = np.argsort([-np.ptp(lines) for lines in rows])
    middle, reach = rows[tallest].mean(), np.ptp(rows[tallest]) * PATCH / (NUMERAL + 2) / 2
    answer = np.where(question > 0, 0, answered)
    glyphs = [(question, span) for index, span in enumerate(spans) if index != box]
    glyphs[box:box] = inside = [(answer, span) for span in _runs(answer.max(0) > 64)]

    def patch(frame: np.ndarray, span: tuple[int, int]) -> np.ndarray:
        half = (span[1] - span[0]) / 2
        alone = Image.fromarray(frame[:, slice(*span)]).crop(
            (half - reach, middle - reach, half + reach, middle + reach)
        )
        return np.asarray(alone.resize((PATCH, PATCH)))

    finds = detect(np.stack([patch(*glyph) for glyph in glyphs])[..., None])
    symbols = [
        SYMBOLS[symbol] if score > 0.4 else "?"
        for symbol, score in zip(finds.symbol[:, 0], finds.score[:, 0], strict=True)
    ]
    symbols[box : box + len(inside)] = ["[", *symbols[box : box + len(inside)], "]"]
    return BoardReading("".join(symbols), finds.features)
