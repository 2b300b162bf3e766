"""Words to states and a sentence code: a bidirectional LSTM, then a second LSTM."""

import warnings

import keras
from keras import layers, ops

from ddgan_tf.networks.blocks import Tensor, unit_length

# Unrolled, an LSTM is plain ops: no cuDNN kernel that a CPU server would lack, and no loop to differentiate.
# Past this many words the graph would take longer to trace than the loop costs.
LONGEST_UNROLLED = 16

# Each LSTM here is given its mask, so none needs to pass one on.
warnings.filterwarnings(
    "ignore", r"Layer .* \(of type (LSTM|Bidirectional)\) was passed an input with a mask"
)


def _lstm(width: int, tokens: int, dtype: str, sequences: bool) -> layers.LSTM:
    return layers.LSTM(
        width, return_sequences=sequences, unroll=tokens <= LONGEST_UNROLLED, use_cudnn=False, dtype=dtype
    )


class WordEncoder(keras.Model):
    """Each word's state in its sentence."""

    def __init__(self, words: int, tokens: int, width: int, recurrent: bool, dtype: str = "float32") -> None:
        super().__init__(dtype=dtype)
        self.embedding = layers.Embedding(
            words, width, keras.initializers.RandomNormal(stddev=1.0), dtype=dtype
        )
        self.context = (
            layers.Bidirectional(_lstm(width, tokens, dtype, True), dtype=dtype) if recurrent else None
        )

    def call(self, tokens: Tensor) -> Tensor:
        """int `[B,S]`, padded on the right with 0, to `[B,S,D]`."""
        embedded = self.embedding(tokens)
        if self.context is None:
            return embedded
        return ops.concatenate([self.context(embedded, mask=ops.greater(tokens, 0)), embedded], axis=-1)


class TextEncoder(keras.Model):
    """A sentence's code."""

    def __init__(self, words: int, tokens: int, width: int, recurrent: bool) -> None:
        super().__init__(dtype="float32")
        self.code_width = 2 * width
        self.words = WordEncoder(words, tokens, width, recurrent)
        self.summary_lstm = _lstm(width, tokens, "float32", False) if recurrent else None
        self.hidden = layers.Dense(4 * width, "leaky_relu", dtype="float32")
        self.project = layers.Dense(self.code_width, dtype="float32")

    def call(self, tokens: Tensor) -> Tensor:
        """int `[B,S]` to `[B,code_width]` of unit length."""
        mask = ops.greater(tokens, 0)
        states, weights = self.words(tokens), ops.cast(mask, "float32")[..., None]
        # The mean gives early words a short path to the code, so they are learnt as soon as late ones.
        summary = ops.sum(states * weights, axis=1) / ops.maximum(ops.sum(weights, axis=1), 1)
        if self.summary_lstm is not None:
            # Keras drops the mask between stacked LSTMs, which would let padding change the code.
            summary = ops.concatenate([self.summary_lstm(states, mask=mask), summary], axis=-1)
        return unit_length(self.project(self.hidden(summary)))
