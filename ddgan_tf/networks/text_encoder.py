"""Words to states and a sentence code: a bidirectional LSTM, then a second LSTM."""

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, unit_length
from ddgan_tf.networks.lstm import LSTM


def word_embedding(vocabulary_size: int, width: int, spread: float = 1.0, dtype: str = "float32") -> layers.Embedding:
    start = keras.initializers.RandomNormal(stddev=spread)
    return layers.Embedding(vocabulary_size, width, start, dtype=dtype)


def _mean_word(states: Tensor, present: Tensor) -> Tensor:
    return ops.sum(states * present, axis=1) / ops.maximum(ops.sum(present, axis=1), 1)


class WordEncoder(Network):
    """Each word's state in its sentence."""

    def __init__(self, vocabulary_size: int, width: int, recurrent: bool, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        self.embedding = word_embedding(vocabulary_size, width, dtype=dtype)
        self.context = LSTM(width, True, dtype) if recurrent else None

    def call(self, tokens: Tensor) -> Tensor:
        """int `[B,S]`, padded on the right with 0, to `[B,S,D]`."""
        embedded = self.embedding(tokens)
        present = ops.cast(ops.greater(tokens, 0), self.compute_dtype)[..., None]
        if self.context is None:
            return ops.concatenate([_mean_word(embedded, present)[:, None] * present, embedded], axis=-1)
        return ops.concatenate([self.context(embedded, present), embedded], axis=-1)


class TextEncoder(Network):
    """A sentence's code."""

    def __init__(self, vocabulary_size: int, width: int, recurrent: bool) -> None:
        super().__init__(dtype="float32")
        self.code_width = 2 * width
        self.words = WordEncoder(vocabulary_size, width, recurrent)
        self.sentence = LSTM(width, False, "float32") if recurrent else None
        self.hidden = layers.Dense(4 * width, "leaky_relu", dtype="float32")
        self.project = layers.Dense(self.code_width, dtype="float32")

    def call(self, tokens: Tensor) -> Tensor:
        """int `[B,S]` to `[B,code_width]` of unit length."""
        states, present = self.words(tokens), ops.cast(ops.greater(tokens, 0), "float32")[..., None]
        # The mean gives early words a short path to the code, so they are learnt as soon as late ones.
        summary = _mean_word(states, present)
        if self.sentence is not None:
            is_last = present - ops.pad(present[:, 1:], [(0, 0), (0, 1), (0, 0)])
            summary = ops.concatenate([ops.sum(self.sentence(states, present) * is_last, axis=1), summary], axis=-1)
        return unit_length(self.project(self.hidden(summary)))
