"""The glyphs of sums: MNIST's plainest digits, and operators drawn as pen strokes."""

import numpy as np
from PIL import Image

from ddgan_tf.digits.captions.canonical import DIGITS, SYMBOLS
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, Digits, GlyphPool
from ddgan_tf.digits.scenes.tracks import ink_columns

INK_WIDTH = 16
LEGIBLE_SHARE = 0.25
OPERATOR_VARIANTS = 300

# Each stroke's two ends, as (down, right) from the glyph's centre. A dot is a stroke of no length.
STROKES: dict[str, list[tuple[tuple[float, float], ...]]] = {
    "+": [((-6, 0), (6, 0)), ((0, -5.6), (0, 5.6))],
    "-": [((0, -5.6), (0, 5.6))],
    "×": [((-5, -5), (5, 5)), ((-5, 5), (5, -5))],
    "÷": [((0, -5.6), (0, 5.6)), ((-6, 0), (-6, 0)), ((6, 0), (6, 0))],
    "=": [((-3.3, -5.6), (-3.3, 5.6)), ((3.3, -5.6), (3.3, 5.6))],
}


def sum_glyphs(digits: Digits, rng: np.random.Generator, share: float = LEGIBLE_SHARE) -> GlyphPool:
    """A pool of every symbol, with the most legible `share` of `digits`."""
    fitted = Digits(np.stack([_fit_cell(image) for image in digits.images]), digits.labels)
    operators = [_draw_operator(symbol, rng) for symbol in SYMBOLS[len(DIGITS) :]]
    return most_typical(fitted.pool(), share) + operators


def _fit_cell(image: np.ndarray) -> np.ndarray:
    """Centre the ink, squeezed to INK_WIDTH if it is wider."""
    picture = Image.fromarray(image)
    ink = picture.crop(picture.getbbox())
    ink = ink.resize((min(ink.width, INK_WIDTH), ink.height), Image.Resampling.BICUBIC)
    cell = Image.new("L", picture.size)
    cell.paste(ink, ((GLYPH_SIZE - ink.width) // 2, (GLYPH_SIZE - ink.height) // 2))
    return np.asarray(cell)


def most_typical(pool: GlyphPool, share: float) -> GlyphPool:
    """Keep the glyphs that look most like their own digit's average, and least like any other's."""

    def unit(images: np.ndarray) -> np.ndarray:
        flat = images.reshape(len(images), -1).astype(np.float32)
        return flat / np.linalg.norm(flat, axis=1, keepdims=True)

    averages = unit(np.stack([glyphs.mean(0) for glyphs in pool]))
    kept = []
    for digit, glyphs in enumerate(pool):
        likeness = unit(glyphs) @ averages.T
        margin = 2 * likeness[:, digit] - np.delete(likeness, digit, axis=1).max(1)
        kept.append(glyphs[np.argsort(-margin, kind="stable")[: max(1, round(share * len(glyphs)))]])
    return kept


def _draw_operator(symbol: str, rng: np.random.Generator) -> np.ndarray:
    """uint8 `[OPERATOR_VARIANTS,28,28]`, each with its own pen and its own wobble."""
    pixels = np.indices((GLYPH_SIZE, GLYPH_SIZE)).transpose(1, 2, 0) - (GLYPH_SIZE - 1) / 2
    pen = rng.uniform(1.0, 1.5, (OPERATOR_VARIANTS, 1, 1))
    ink = np.zeros((OPERATOR_VARIANTS, GLYPH_SIZE, GLYPH_SIZE))
    for ends in STROKES[symbol]:
        start, end = (np.add(point, rng.uniform(-0.6, 0.6, (OPERATOR_VARIANTS, 1, 1, 2))) for point in ends)
        along = ((pixels - start) * (end - start)).sum(-1) / ((end - start) ** 2).sum(-1)
        distance = np.linalg.norm(pixels - start - along.clip(0, 1)[..., None] * (end - start), axis=-1)
        radius = pen + (0.5 if ends[0] == ends[1] else 0)
        ink = np.maximum(ink, (radius + 0.5 - distance).clip(0, 1))
    return np.round(255 * ink * ink_columns(GLYPH_SIZE, INK_WIDTH).T).astype(np.uint8)
