"""The one loop that draws again until what is drawn is legible."""

import math
from collections.abc import Callable, Sequence

import tensorflow as tf

from ddgan_tf.digits.board.numerals import ALPHABET
from ddgan_tf.digits.frozen import load_frozen
from ddgan_tf.digits.legibility.classifier import LegibilityClassifier

ROUNDS = 32
LEGIBLE = math.log(90 / 10)  # The classifier's log odds for the right symbol.
ILLEGIBLE_ERROR = "illegible: No drawing of this was clear enough. Try another seed."

# From the indices `[n]` of some things and their noise `[n,parts,D]`, to their drawings and faults `[n,parts]`.
Attempt = Callable[[tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


def load_classifier() -> LegibilityClassifier:
    return load_frozen(LegibilityClassifier(), "legibility_classifier")


def symbols_of(vocabulary: Sequence[str]) -> list[int]:
    """Each word's class."""
    return [max(ALPHABET.find(word), 0) for word in vocabulary]


def first_legible(
    attempt: Attempt, noise: tf.Tensor, blank: tf.Tensor, wanted: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Fills `blank` `[N,...]` where `wanted` `[N]`, and says which drawings are legible.

    `noise` is `[N,parts,ROUNDS,D]`. A part that passes keeps its noise while the others are drawn again.
    """

    def redraw(tries: tf.Tensor, drawn: tf.Tensor, waiting: tf.Tensor) -> tuple[tf.Tensor, ...]:
        rows = tf.where(waiting)
        own_tries = tf.gather_nd(tries, rows)
        fresh, faults = attempt(rows[:, 0], tf.gather(tf.gather_nd(noise, rows), own_tries, batch_dims=2))
        updates = own_tries + tf.cast(faults, tf.int32), fresh, tf.reduce_any(faults, 1)
        return tuple(map(tf.tensor_scatter_nd_update, (tries, drawn, waiting), [rows] * 3, updates))

    start = tf.zeros([tf.shape(noise)[0], noise.shape[1]], tf.int32), blank, wanted
    _, drawn, waiting = tf.while_loop(lambda *state: tf.reduce_any(state[2]), redraw, start, maximum_iterations=ROUNDS)
    return drawn, ~waiting
