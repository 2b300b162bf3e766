"""Finding the words of a caption that are drawn, such as its digits."""

import numpy as np
from keras import ops

from ddgan_tf.networks.blocks import Tensor
from ddgan_tf.networks.blueprint import Blueprint
from ddgan_tf.text.canonical import DIGITS


class DrawnWords:
    """Layer l is the caption's l-th drawn word. Every method takes tokens `[B,S]`."""

    def __init__(self, blueprint: Blueprint) -> None:
        vocabulary, self.layers = blueprint.vocabulary, blueprint.max_layers
        self._is_drawn = np.array([word in blueprint.settings.drawn_words for word in vocabulary], np.int32)
        digits = [index for index, word in enumerate(vocabulary) if word in tuple(DIGITS)]
        self._alias = np.array([digits[0] if index in digits else index for index in range(len(vocabulary))], np.int32)

    def slots(self, tokens: Tensor) -> Tensor:
        """One-hot int `[B,L,S]`: each layer's place in the caption. A spare layer is all zero."""
        drawn = ops.take(self._is_drawn, tokens, axis=0)
        rank = ops.cumsum(drawn, axis=1) * drawn
        return ops.cast(ops.equal(rank[:, None, :], ops.arange(1, self.layers + 1)[:, None]), "int32")

    def words(self, tokens: Tensor) -> Tensor:
        """Each layer's word, `[B,L]`: 0 for a spare layer."""
        return ops.sum(self.slots(tokens) * tokens[:, None, :], axis=-1)

    def anonymous(self, tokens: Tensor) -> Tensor:
        """Every digit as the same word, so that a motion learnt with one digit holds for all ten."""
        return ops.take(self._alias, tokens, axis=0)
