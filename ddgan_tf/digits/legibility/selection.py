"""Draw each glyph of a sum several times, and keep the drawing that the legibility classifier finds most legible."""

import tensorflow as tf

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.captions.canonical import SYMBOLS
from ddgan_tf.digits.frozen import load_frozen
from ddgan_tf.digits.layered.generator import LayeredGenerator
from ddgan_tf.digits.layered.motion_network import Motion
from ddgan_tf.digits.legibility.classifier import ILLEGIBLE, SIDE, LegibilityClassifier
from ddgan_tf.networks.model_config import ModelConfig

CANDIDATES = 3
ROUNDS = 8
LEGIBLE = 0.98  # The legibility classifier's probability for the right symbol.
SOFT_ALLOWANCE = 6.0  # In log odds.
ILLEGIBLE_ERROR = "illegible: no drawing of this sum was clear enough; try another seed"


class Clarity:
    def __init__(self, config: ModelConfig) -> None:
        self.classifier = load_frozen(LegibilityClassifier(), "legibility_classifier")
        self.symbols = [max(SYMBOLS.find(word), 0) for word in config.vocabulary]

    def log_odds(self, glyphs: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        """That each of `[N,g,g,1]` shows its word. Unlike probabilities, these still differ between clear glyphs."""
        if glyphs.shape[1] == SIDE:
            logits = self.classifier(glyphs)
        else:
            # The classifier takes the soft strokes of an enlarged glyph for spoilt ones, even in real clips. So they
            # are sharpened, and that verdict counts for less. Looking like another symbol counts in full.
            sharp = tf.clip_by_value(2 * tf.image.resize(glyphs, (SIDE, SIDE), "lanczos3") - 0.4, 0, 1)
            logits = self.classifier(sharp) - SOFT_ALLOWANCE * tf.one_hot(ILLEGIBLE, ILLEGIBLE + 1)
        symbols = tf.gather(self.symbols, words)
        others = logits - 1e4 * tf.one_hot(symbols, logits.shape[1])
        return tf.gather(logits, symbols, batch_dims=1) - tf.reduce_logsumexp(others, 1)


class GlyphSelector:
    def __init__(self, generator: LayeredGenerator, config: ModelConfig) -> None:
        self.generator, self.data, self.clarity = generator, config.data, Clarity(config)
        self.slots, self.width = config.slots, config.settings.noise_width
        self.glyph_shape = (config.data.glyph_size, config.data.glyph_size, 1)
        self.noise_size = generator.noise_size + self.slots * ROUNDS * CANDIDATES * self.width

    def draw(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """uint8 `[B,T,H,W,1]`, and whether each row is legible."""
        own = self.generator.noise_size
        words, motion = self.generator.drawn.words(tokens), self.generator.move(tokens, noise[:, :own])
        glyphs, is_legible = self.paint(words, noise[:, own:])
        return self.generator.compose(glyphs, motion), is_legible & is_laid_out(words, motion, self.data)

    def paint(self, words: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Words `[B,L]` and noise to glyphs `[B,L,g,g,1]`, and whether each row is legible."""
        words = tf.reshape(words, [-1])
        noise = tf.reshape(noise, [-1, ROUNDS, CANDIDATES, self.width])

        def redraw(attempt: tf.Tensor, glyphs: tf.Tensor, waiting: tf.Tensor) -> tuple[tf.Tensor, ...]:
            rows = tf.where(waiting)
            own_words = tf.repeat(tf.gather_nd(words, rows), CANDIDATES)
            looks = tf.reshape(tf.gather_nd(noise[:, attempt], rows), [-1, self.width])
            drawn = self.generator.glyph_generator(own_words, looks)
            odds = self.clarity.log_odds(drawn, own_words)
            odds, drawn = (tf.reshape(odds, [-1, CANDIDATES]), tf.reshape(drawn, [-1, CANDIDATES, *self.glyph_shape]))
            best = tf.gather(drawn, tf.argmax(odds, 1), batch_dims=1)
            unclear = ~(tf.sigmoid(tf.reduce_max(odds, 1)) >= LEGIBLE)
            update = tf.tensor_scatter_nd_update
            return attempt + 1, update(glyphs, rows, best), update(waiting, rows, unclear)

        _, glyphs, waiting = tf.while_loop(
            lambda attempt, _, waiting: (attempt < ROUNDS) & tf.reduce_any(waiting),
            redraw,
            (0, tf.zeros([tf.size(words), *self.glyph_shape]), words > 0),
        )
        is_legible = ~tf.reduce_any(tf.reshape(waiting, [-1, self.slots]), 1)
        return tf.reshape(glyphs, [-1, self.slots, *self.glyph_shape]), is_legible


def is_laid_out(words: tf.Tensor, motion: Motion, data: DatasetInfo) -> tf.Tensor:
    """`[B]`: whether every glyph ends up shown, stays in the frame, and follows the one before in reading order."""
    corners, shown, slack = motion.corners(), motion.shown > 0, data.glyph_size // 14
    margin = tf.constant([slack, (data.glyph_size - data.glyph_width) // 2 + slack])
    inside = tf.reduce_all((corners >= -margin) & (corners <= data.size - data.glyph_size + margin), -1)
    down, right = tf.unstack(corners[:, 1:] - corners[:, :-1], 2, -1)
    beside = (tf.abs(down) <= 2 * slack) & (right >= data.glyph_width - slack)
    follows = tf.pad(beside | (down >= data.glyph_size), [[0, 0], [1, 0], [0, 0]], constant_values=True)
    is_placed = shown[..., -1] & tf.reduce_all(~shown | (inside & follows), -1)
    return tf.reduce_all(is_placed | (words == 0), 1)
