"""A layered generator's clips, with legible glyphs in legible places."""

import tensorflow as tf

from ddgan_tf.data.store import DatasetInfo
from ddgan_tf.digits.layered.generator import LayeredGenerator
from ddgan_tf.digits.layered.motion_network import Motion
from ddgan_tf.digits.legibility.selection import LEGIBLE, ROUNDS, first_legible, load_classifier, symbols_of
from ddgan_tf.networks.model_config import ModelConfig

CANDIDATES = 5
STILL_WITHIN = 3  # Pixels.


class GlyphSelector:
    def __init__(self, generator: LayeredGenerator, config: ModelConfig) -> None:
        self.generator, self.data, self.classifier = generator, config.data, load_classifier()
        self.slots, self.width, self.symbols = config.slots, config.settings.noise_width, symbols_of(config.vocabulary)
        self.glyph_shape = (config.data.glyph_size, config.data.glyph_size, 1)
        self.noise_size = generator.noise_size + self.slots * ROUNDS * CANDIDATES * self.width

    def draw(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """uint8 `[B,T,H,W,1]`, and whether each row is legible."""
        own = self.generator.noise_size
        words, motion = self.generator.drawn.words(tokens), self.generator.move(tokens, noise[:, :own])
        glyphs, is_legible = self.paint(words, noise[:, own:])
        if self.data.kind == "math":
            is_legible &= is_laid_out(words, motion, self.data)
        else:
            motion = keep_still_apart(words, motion, self.data)
        return self.generator.compose(glyphs, motion), is_legible

    def paint(self, words: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Words `[B,L]` and noise to glyphs `[B,L,g,g,1]`, and whether each row is legible."""
        words = tf.reshape(words, [-1])

        def clearest(rows: tf.Tensor, looks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            own_words = tf.repeat(tf.gather(words, rows), CANDIDATES)
            drawn = self.generator.glyph_generator(own_words, tf.reshape(looks, [-1, self.width]))
            odds = tf.reshape(self.classifier.log_odds(drawn, tf.gather(self.symbols, own_words)), [-1, CANDIDATES])
            best = tf.gather(tf.reshape(drawn, [-1, CANDIDATES, *self.glyph_shape]), tf.argmax(odds, 1), batch_dims=1)
            return best, ~(tf.reduce_max(odds, 1, keepdims=True) >= LEGIBLE)

        noise = tf.reshape(noise, [-1, 1, ROUNDS, CANDIDATES * self.width])
        glyphs, is_legible = first_legible(clearest, noise, tf.zeros([tf.size(words), *self.glyph_shape]), words > 0)
        is_legible = tf.reduce_all(tf.reshape(is_legible, [-1, self.slots]), 1)
        return tf.reshape(glyphs, [-1, self.slots, *self.glyph_shape]), is_legible


def keep_still_apart(words: tf.Tensor, motion: Motion, data: DatasetInfo) -> Motion:
    """Each still glyph gets a column of the frame, in the caption's order. Two that met would never part."""
    is_still = (words > 0) & (tf.reduce_max(tf.abs(motion.shift), [2, 3]) < STILL_WITHIN)
    counted = tf.cast(is_still, motion.start.dtype)
    column = data.size / tf.maximum(tf.reduce_sum(counted, 1, keepdims=True), 1)
    top, left = tf.unstack(motion.start, 2, 2)
    share = tf.clip_by_value(left / (data.size - data.glyph_size), 0, 1)
    apart = (tf.cumsum(counted, 1) - 1) * column + share * (column - data.glyph_size)
    return motion._replace(start=tf.stack([top, tf.where(is_still, apart, left)], 2))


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
