"""Check every frame of a deconv generator's sum, and draw it again until each glyph is legible."""

from dataclasses import replace

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.captions.canonical import MOTIONS, STILL, SYMBOLS
from ddgan_tf.digits.legibility.selection import LEGIBLE, ROUNDS, first_legible, load_classifier, symbols_of
from ddgan_tf.digits.scenes.sums import Sums
from ddgan_tf.digits.scenes.tracks import ink_columns
from ddgan_tf.networks.blocks import merge_leading, split_leading
from ddgan_tf.networks.deconv_generator import DeconvGenerator
from ddgan_tf.networks.model_config import ModelConfig
from ddgan_tf.networks.resampling import cut
from ddgan_tf.networks.slot_text import DrawnWords

STRAY_INK = 0.25  # The brightest that a pixel may be where no glyph belongs.


class Proofreader:
    """The generator does not say where its glyphs are, so they are read where the data set would put them."""

    def __init__(self, generator: DeconvGenerator, config: ModelConfig) -> None:
        self.generator, self.data, self.classifier = generator, config.data, load_classifier()
        self.noise_size, self.symbols = ROUNDS * generator.noise_size, symbols_of(config.vocabulary)

        scene, self.equals = Sums(self.data), config.vocabulary.index("=")
        self.drawn = DrawnWords(len(config.vocabulary), scene.slots, tuple(map(config.vocabulary.index, SYMBOLS)), ())
        self.is_wordwise = config.slots == scene.slots and set(config.drawn_words) == set(SYMBOLS)
        examples = {(sum_.symbols.index("="), len(sum_.symbols)): sum_ for sum_ in scene.sums}
        # By the place of the equals sign and the number of glyphs.
        self.layouts = np.zeros((scene.slots, scene.slots + 1), np.int32)
        self.layouts[tuple(zip(*examples, strict=True))] = range(len(examples))
        tracks = [scene.tracks(replace(sum_, motion=motion)) for sum_ in examples.values() for motion in MOTIONS]
        self.position = np.stack([track.position.swapaxes(0, 1) for track in tracks]).astype(np.float32)
        self.visible = np.stack([track.visible.T for track in tracks])

    def draw(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """uint8 `[B,T,H,W,1]`, and whether each row is legible."""
        words, data = self.drawn.words(tokens), self.data
        shape = [tf.argmax(words == self.equals, 1, tf.int32), tf.reduce_sum(tf.sign(words), 1)]
        endings = [r".*\d" if motion == STILL else f".* {motion}" for motion in MOTIONS]
        motion = tf.argmax([tf.strings.regex_full_match(understood, ending) for ending in endings], 0, tf.int32)
        track = tf.gather_nd(self.layouts, tf.stack(shape, 1)) * len(MOTIONS) + motion
        shares = self.drawn.slots if self.is_wordwise else 1
        noise = tf.reshape(noise, [-1, shares, ROUNDS, self.generator.noise_size // shares])

        def attempt(rows: tf.Tensor, own_noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            clips = self.generator.draw(tf.gather(tokens, rows), tf.reshape(own_noise, [-1, self.generator.noise_size]))
            faults = self._faults(tf.cast(clips, tf.float32) / 255, tf.gather(words, rows), tf.gather(track, rows))
            return clips, faults if self.is_wordwise else tf.reduce_any(faults, 1, keepdims=True)

        blank = tf.zeros([tf.shape(tokens)[0], data.frames, data.size, data.size, 1], tf.uint8)
        return first_legible(attempt, noise, blank, words[:, 0] > 0)

    def _faults(self, clips: tf.Tensor, words: tf.Tensor, track: tf.Tensor) -> tf.Tensor:
        """`[B,L]`: the glyphs that are unclear in some frame, or all of them if there is stray ink."""
        data, frames = self.data, merge_leading(clips)
        corners, visible = (merge_leading(tf.gather(table, track)) for table in (self.position, self.visible))
        shown = tf.where(visible)
        glyphs = tf.gather_nd(cut(frames, corners, data.glyph_size), shown) * ink_columns(
            data.glyph_size, data.glyph_width
        )
        symbols = tf.gather_nd(tf.repeat(tf.gather(self.symbols, words), data.frames, 0), shown)
        odds = self.classifier.log_odds(glyphs, symbols)
        is_unclear = tf.tensor_scatter_nd_update(tf.zeros_like(visible), shown, ~(odds >= LEGIBLE))

        offsets = tf.abs(np.arange(data.size, dtype=np.float32) - corners[..., None] - (data.glyph_size - 1) / 2)
        rows = tf.cast((offsets[:, :, 0] < data.glyph_size / 2) & visible[..., None], tf.float32)
        columns = tf.cast(offsets[:, :, 1] < data.glyph_width / 2 + 1, tf.float32)
        is_stray = (frames[..., 0] > STRAY_INK) & (tf.matmul(rows, columns, transpose_a=True) == 0)
        return tf.reduce_any(split_leading(is_unclear | tf.reduce_any(is_stray, [1, 2])[:, None], data.frames), 1)
