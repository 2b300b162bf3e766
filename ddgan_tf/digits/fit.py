"""Train the frozen networks that ship with the package. None of them ever sees a generated clip."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.archive import save_archive
from ddgan_tf.digits.board.numerals import write_alphabet
from ddgan_tf.digits.captions.canonical import STILL, SYMBOLS, parse_canonical
from ddgan_tf.digits.frozen import VIDEO_LABELS
from ddgan_tf.digits.legibility.classifier import ILLEGIBLE, LegibilityClassifier, to_side
from ddgan_tf.digits.scenes.handwriting import most_typical, sum_glyphs
from ddgan_tf.digits.scenes.make import describe, scene_for
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, Digits, GlyphPool, load_digits, load_sample
from ddgan_tf.digits.scenes.settings import SCENES, SceneSettings
from ddgan_tf.digits.scenes.sums import PITCH
from ddgan_tf.digits.scoring.glyph_detector import CELL, GlyphDetector
from ddgan_tf.evaluation import video_classifier
from ddgan_tf.evaluation.fitting import Examples, Loss, fit_network
from ddgan_tf.networks.weights import named_weights

FRAME = 64


def fit(name: str, mnist: str, steps: int, out: Path) -> None:
    """Train the network called `name` for `steps` steps, or its usual count if that is 0."""
    keras.utils.set_random_seed(list(RECIPES).index(name))
    build, examples, loss, batch_size, usual_steps = RECIPES[name]
    network, steps = build(), steps or usual_steps
    stream = examples(_training_digits(mnist), np.random.default_rng(list(RECIPES).index(name)))
    fit_network(network, stream, loss, batch_size, steps, name)
    save_archive(out, {"network": name, "steps": steps}, named_weights(network))


def _training_digits(mnist: str) -> Digits:
    digits = load_digits(mnist)["train"]
    if mnist == "sample":
        return digits
    # The built-in sample comes from MNIST's training set, and supplies validation and test glyphs.
    sample = {image.tobytes() for image in load_sample().images}
    return digits.take(np.array([image.tobytes() not in sample for image in digits.images]))


def _choose(pool: GlyphPool, rng: np.random.Generator) -> tuple[int, np.ndarray]:
    symbol = int(rng.integers(len(pool)))
    return symbol, pool[symbol][rng.integers(len(pool[symbol]))]


def _detector_examples(digits: Digits, rng: np.random.Generator) -> Examples:
    """Frames of loose digits, of lines of sums and of scraps, each with the map that the glyph detector should give."""
    loose, tidy = digits.pool(), sum_glyphs(digits, rng, share=0.8)
    margin, room = GLYPH_SIZE, FRAME - GLYPH_SIZE
    while True:
        canvas = np.zeros((FRAME + 2 * margin,) * 2, np.uint8)
        target = np.zeros((len(canvas) // CELL,) * 2 + (len(SYMBOLS),), np.float32)
        is_line = rng.random() < 0.25
        if is_line:
            top, left = rng.integers(-2, 5), rng.integers(-6, 7)
            corners = [(top + row, left + PITCH * place) for row in (0, 34) for place in range(3)]
            corners = [corner for corner in corners if rng.random() < 0.7]
        else:
            corners = rng.integers(-2, room + 3, (rng.choice([1, 2, 2, 2, 3, 3]), 2)).tolist()
        for top, left in np.reshape(corners, (-1, 2)).astype(int) + margin:
            symbol, glyph = _choose(tidy if is_line else loose, rng)
            if not is_line and rng.random() < 0.06:
                glyph = rng.permutation(glyph.reshape(4, 7, 4, 7).swapaxes(1, 2).reshape(16, 7, 7))
                glyph = glyph.reshape(4, 4, 7, 7).swapaxes(1, 2).reshape(GLYPH_SIZE, GLYPH_SIZE)
            else:
                (row, down), (column, right) = (divmod((edge + GLYPH_SIZE / 2) / CELL - 0.5, 1) for edge in (top, left))
                shares = np.outer([1 - down, down], [1 - right, right])
                target[int(row) : int(row) + 2, int(column) : int(column) + 2, symbol] += shares
            window = canvas[top : top + GLYPH_SIZE, left : left + GLYPH_SIZE]
            np.maximum(window, glyph, out=window)
        frame = canvas[margin:-margin, margin:-margin, None]
        if is_line and rng.random() < 0.25:  # Sums of 64×64 pixels are enlarged before they are read.
            frame = frame.reshape(FRAME // 2, 2, FRAME // 2, 2, 1).mean((1, 3)).repeat(2, 0).repeat(2, 1)
        inner = slice(margin // CELL, -margin // CELL)
        yield frame.astype(np.uint8), target[inner, inner].clip(0, 1)


def _legibility_examples(digits: Digits, rng: np.random.Generator) -> Examples:
    """Each kind of glyph that it judges: as it should be, and spoilt in the ways that a generator spoils it."""
    sums = sum_glyphs(digits, rng, share=0.6)
    # A small glyph is read wherever it stands, which is seldom on the same pixels.
    halved = [np.concatenate([_halved(np.roll(glyphs, shift, (1, 2))) for shift in (0, 1)]) for glyphs in sums]
    hands = np.stack([write_alphabet(rng) for _ in range(min(300, len(digits.labels) // 100))], 1)
    plain = most_typical(digits.pool(), 0.5)
    pools = [plain, plain, sums, halved, [_resized(glyphs) for glyphs in hands]]
    while True:
        pool = pools[rng.integers(len(pools))]
        (symbol, glyph), (other_symbol, other) = _choose(pool, rng), _choose(pool, rng)
        spoilt = _spoil(glyph, other, rng) if symbol != other_symbol else glyph
        is_spoilt = np.abs(spoilt - glyph.astype(float)).sum() > 12 * 255
        shown = np.roll(spoilt if is_spoilt else glyph, rng.integers(-1, 2, 2), (0, 1))
        yield shown.astype(np.float32)[..., None], np.array(ILLEGIBLE if is_spoilt else symbol)


def _resized(glyphs: np.ndarray) -> np.ndarray:
    return to_side(tf.constant(glyphs, tf.float32)).numpy()[..., 0]


def _halved(glyphs: np.ndarray) -> np.ndarray:
    return _resized(glyphs.reshape(-1, GLYPH_SIZE // 2, 2, GLYPH_SIZE // 2, 2, 1).mean((2, 4)))


def _spoil(glyph: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half of the time, it is left as it is."""
    flaw, spoilt = rng.integers(12), glyph.astype(np.float32)
    marked = other if flaw == 3 else glyph
    row, column = rng.choice(np.argwhere(marked > marked.max() / 2))
    patch = np.s_[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
    if flaw == 0:  # Two symbols at once.
        return np.maximum(glyph * rng.uniform(0.5, 1), other * rng.uniform(0.5, 1))
    if flaw == 1:  # Faint.
        return glyph * rng.uniform(0, 0.45)
    if flaw == 2:  # A broken stroke.
        spoilt[patch] = 0
    elif flaw == 3:  # A stray mark.
        spoilt[patch] = np.maximum(glyph[patch], other[patch])
    elif flaw == 4:  # A blot.
        spoilt[np.hypot(*(np.indices(glyph.shape).T - (row, column)).T) < rng.uniform(4, 6)] = glyph.max()
    elif flaw == 5 and np.abs(spoilt - other)[row:].sum() > 0.3 * spoilt.sum() < np.abs(spoilt - other)[:row].sum():
        spoilt[row:] = other[row:]  # The top of one symbol on the foot of another.
    return spoilt


def _video_examples(digits: Digits, rng: np.random.Generator) -> Examples:
    """Clips of every made data set, some with their frames shuffled."""
    settings = SceneSettings(frames=video_classifier.FRAMES)
    scenes = [scene_for(describe(kind, settings, 0)) for kind in SCENES]
    pools = [scene.glyph_pool(digits, rng) for scene in scenes]
    while True:
        for scene, pool in zip(scenes, pools, strict=True):
            caption, tracks = scene.script("test", rng)
            clip, meaning = (
                video_classifier.thumbnails(scene.film(tracks, pool, rng)[None])[0],
                parse_canonical(caption),
            )
            labels = {part.motion for part in (meaning if isinstance(meaning, list) else [meaning])}
            if labels != {STILL} and rng.random() < 0.15:
                clip, labels = rng.permutation(clip), {"shuffled"}
            labels |= {SYMBOLS[symbol] for symbol in tracks.symbol if symbol >= 0}
            yield clip, np.array([label in labels for label in VIDEO_LABELS], np.float32)


# Each network's constructor, examples, loss, batch size and usual step count.
RECIPES: dict[str, tuple[Callable[[], keras.Model], Callable[..., Examples], Loss, int, int]] = {
    "reader": (GlyphDetector, _detector_examples, tf.nn.sigmoid_cross_entropy_with_logits, 32, 20000),
    "judge": (LegibilityClassifier, _legibility_examples, tf.nn.sparse_softmax_cross_entropy_with_logits, 64, 12000),
    "watcher": (
        partial(video_classifier.VideoClassifier, len(VIDEO_LABELS)),
        _video_examples,
        tf.nn.sigmoid_cross_entropy_with_logits,
        32,
        4000,
    ),
}
