"""The classroom model's samplers: of its layers, which are a hand's symbols, and of its own small frames."""

import numpy as np
import tensorflow as tf

from ddgan_tf.digits.board.hand_generator import HandGenerator
from ddgan_tf.digits.board.layout import lay_out
from ddgan_tf.digits.board.numerals import ALPHABET, SIDE
from ddgan_tf.digits.board.painting import paint, pixel_centres, question_box_and_answer
from ddgan_tf.digits.board.settings import THINK
from ddgan_tf.digits.board.timing import ANSWER_SECONDS, answer_poses
from ddgan_tf.digits.captions.canonical import MOTIONS
from ddgan_tf.digits.captions.scope import EXAMPLES
from ddgan_tf.digits.legibility.selection import ILLEGIBLE_ERROR, LEGIBLE, ROUNDS, first_legible, load_classifier
from ddgan_tf.digits.sampler import understand_in_scope
from ddgan_tf.digits.scenes.settings import NUMERALS
from ddgan_tf.inference.model_file import ModelFile
from ddgan_tf.inference.sampler import Sampler
from ddgan_tf.networks.blocks import merge_leading, to_pixels

HEIGHT, WIDTH, FPS = 108, 192, 6


class HandSampler(Sampler):
    """A clip is the symbols of one legible hand. The caption is only checked."""

    def __init__(self, model: ModelFile, generator: HandGenerator, select_legible: bool) -> None:
        super().__init__(model, generator)
        self.example, self.classifier = EXAMPLES[NUMERALS], load_classifier()
        self.least_odds = LEGIBLE if select_legible else -np.inf
        self.noise_size = ROUNDS * generator.noise_size
        self.networks.append(self.classifier)

    def read(self, captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        understood, error = understand_in_scope(captions, NUMERALS)
        return understood, tf.cast(error == "", tf.int32)[:, None], error

    def render(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def attempt(rows: tf.Tensor, own_noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            fields = self.generator(own_noise[:, 0])
            odds = self.classifier.log_odds(merge_leading(fields), tf.tile(tf.range(len(ALPHABET)), tf.shape(rows)))
            worst = tf.reduce_min(tf.reshape(odds, [-1, len(ALPHABET)]), 1, keepdims=True)
            return to_pixels(fields), ~(worst >= self.least_odds)

        blank = tf.zeros([tf.shape(tokens)[0], len(ALPHABET), SIDE, SIDE, 1], tf.uint8)
        noise = tf.reshape(noise, [-1, 1, ROUNDS, self.generator.noise_size])
        hands, is_legible = first_legible(attempt, noise, blank, tokens[:, 0] > 0)
        return hands, tf.where(is_legible, "", ILLEGIBLE_ERROR)


class BoardSampler(HandSampler):
    def __init__(self, model: ModelFile, generator: HandGenerator, select_legible: bool) -> None:
        super().__init__(model, generator, select_legible)
        self.layers = HandSampler(model, generator, select_legible)
        self.layers.classifier = self.classifier
        times = np.arange(round((THINK + ANSWER_SECONDS) * FPS)) / FPS - THINK
        self.clip_shape, self.batch_size = (len(times), HEIGHT, WIDTH, 1), 16
        # Most frames repeat, and are drawn once.
        poses = np.stack([np.column_stack(answer_poses(times, motion)) for motion in MOTIONS]).astype(np.float32)
        self.poses, self.repeats = np.unique(poses, axis=1, return_inverse=True)

    def render(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        hands, flaw = super().render(understood, tokens, noise)
        layout, rows, columns = lay_out(understood), pixel_centres(HEIGHT, HEIGHT), pixel_centres(WIDTH, HEIGHT)
        question, box, answer = (
            paint(hands, marks, rows, columns, HEIGHT) for marks in question_box_and_answer(layout)
        )
        opacity, box_opacity, away, swing = tf.split(tf.gather(self.poses, layout.motion), [1, 1, 1, 2], 2)
        shifts = layout.scale[:, None, None] * swing - away * layout.box_centre[:, None] * [0, 1]
        answer = _shift(answer, tf.cast(tf.round(HEIGHT * shifts), tf.int32))
        ink = tf.maximum(
            question[:, None], tf.maximum(box[:, None] * box_opacity[..., None], answer * opacity[..., None])
        )
        return tf.gather(to_pixels(ink), self.repeats.ravel(), axis=1)[..., None], flaw


def _shift(ink: tf.Tensor, shifts: tf.Tensor) -> tf.Tensor:
    """`[N,H,W]` by whole pixels `[N,T,2]`, to `[N,T,H,W]`. Its border must be blank."""
    rows, columns = (
        tf.clip_by_value(tf.range(count) - shifts[..., axis, None], 0, count - 1)
        for axis, count in enumerate((HEIGHT, WIDTH))
    )
    moved = tf.gather(tf.transpose(ink, [0, 2, 1]), columns, batch_dims=1)
    return tf.gather(tf.transpose(moved, [0, 1, 3, 2]), rows, batch_dims=2)
