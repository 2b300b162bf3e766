"""Train the frozen networks that ship with the package. None of them ever sees a generated clip."""

from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from ddgan_tf.archive import save_archive
from ddgan_tf.digits.captions.canonical import STILL, SYMBOLS, parse_canonical
from ddgan_tf.digits.legibility.classifier import ILLEGIBLE, LegibilityClassifier
from ddgan_tf.digits.scenes.handwriting import sum_glyphs
from ddgan_tf.digits.scenes.make import describe, scene_for
from ddgan_tf.digits.scenes.mnist import GLYPH_SIZE, Digits, GlyphPool, load_digits, load_sample
from ddgan_tf.digits.scenes.settings import SCENES, SceneSettings
from ddgan_tf.digits.scenes.sums import PITCH
from ddgan_tf.digits.scoring import video_features
from ddgan_tf.digits.scoring.glyph_detector import CELL, GlyphDetector
from ddgan_tf.networks.weights import named_weights

Examples = Iterator[tuple[np.ndarray, np.ndarray]]
FRAME = 64


def fit(name: str, mnist: str, steps: int, out: Path) -> None:
    """Train the network called `name` for `steps` steps, or its usual count if that is 0."""
    keras.utils.set_random_seed(list(RECIPES).index(name))
    build, examples, loss, batch_size, usual_steps = RECIPES[name]
    network, steps = build(), steps or usual_steps
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=4e-3, warmup_steps=steps // 50)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])

    @tf.function
    def train_step(pixels: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            value = tf.reduce_sum(loss(targets, network(tf.cast(pixels, tf.float32) / 255, training=True)))
        optimizer.apply(tape.gradient(value, network.trainable_variables), network.trainable_variables)
        return value / batch_size

    stream = examples(_training_digits(mnist), np.random.default_rng(list(RECIPES).index(name)))
    for _ in (progress := tqdm(range(steps), desc=f"fitting the {name}", mininterval=2)):
        value = train_step(*map(np.stack, zip(*(next(stream) for _ in range(batch_size)), strict=True)))
        progress.set_postfix(loss=f"{float(value):.3f}", refresh=False)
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
    """The glyphs of sums, and glyphs spoilt in the ways that a generator spoils them."""
    pool = sum_glyphs(digits, rng, share=0.6)
    while True:
        (symbol, glyph), (other_symbol, other) = _choose(pool, rng), _choose(pool, rng)
        flaw = rng.integers(10) if symbol != other_symbol else -1
        row, column = rng.permutation(np.argwhere((other if flaw == 3 else glyph) > 127))[0]
        patch = np.s_[max(row - 3, 0) : row + 4, max(column - 3, 0) : column + 4]
        spoilt = glyph.copy()
        if flaw == 0:  # Two symbols at once.
            spoilt = np.maximum(glyph * rng.uniform(0.5, 1), other * rng.uniform(0.5, 1))
        elif flaw == 1:  # Faint.
            spoilt = glyph * rng.uniform(0, 0.5)
        elif flaw == 2:  # A broken stroke.
            spoilt[patch] = 0
        elif flaw == 3:  # A stray mark.
            spoilt[patch] = np.maximum(glyph[patch], other[patch])
        is_spoilt = np.abs(spoilt.astype(int) - glyph).sum() > 12 * 255
        shown = np.roll(spoilt if is_spoilt else glyph, rng.integers(-1, 2, 2), (0, 1))
        yield shown.astype(np.uint8)[..., None], np.array(ILLEGIBLE if is_spoilt else symbol)


def _video_examples(digits: Digits, rng: np.random.Generator) -> Examples:
    """Clips of every made data set, some with their frames shuffled."""
    settings = SceneSettings(frames=video_features.FRAMES)
    scenes = [scene_for(describe(kind, settings, 0)) for kind in SCENES]
    pools = [scene.glyph_pool(digits, rng) for scene in scenes]
    while True:
        for scene, pool in zip(scenes, pools, strict=True):
            caption, tracks = scene.script("test", rng)
            clip, meaning = (
                video_features.thumbnails(scene.film(tracks, pool, rng)[None])[0],
                parse_canonical(caption),
            )
            labels = {part.motion for part in (meaning if isinstance(meaning, list) else [meaning])}
            if labels != {STILL} and rng.random() < 0.15:
                clip, labels = rng.permutation(clip), {"shuffled"}
            labels |= {SYMBOLS[symbol] for symbol in tracks.symbol if symbol >= 0}
            yield clip, np.array([label in labels for label in video_features.LABELS], np.float32)


Loss = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]
# Each network's constructor, examples, loss, batch size and usual step count.
RECIPES: dict[str, tuple[Callable[[], keras.Model], Callable[..., Examples], Loss, int, int]] = {
    "reader": (GlyphDetector, _detector_examples, tf.nn.sigmoid_cross_entropy_with_logits, 32, 20000),
    "judge": (LegibilityClassifier, _legibility_examples, tf.nn.sparse_softmax_cross_entropy_with_logits, 64, 8000),
    "watcher": (video_features.VideoFeatureNetwork, _video_examples, tf.nn.sigmoid_cross_entropy_with_logits, 32, 4000),
}
