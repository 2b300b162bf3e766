"""Four ways to give each slot its share of a caption. Each takes tokens `[B,S]`, padded on the right with 0."""

from typing import NamedTuple

import numpy as np
from keras import layers, ops

from ddgan_tf.networks.blocks import Network, Tensor, batch_norm
from ddgan_tf.networks.text_encoder import TextEncoder, WordEncoder, word_embedding

# Text as loud as the latent values drowns them: each caption then gets one clip.
TEXT_GAIN = 0.3


class SlotText(NamedTuple):
    motion: Tensor  # [B,K,D]: for how the slot moves.
    look: Tensor  # [B,K,D]: for how it looks.
    subject: Tensor  # [B,K,D]: for finding it in a real clip.
    present: Tensor  # [B,K]: 1, or 0 for a slot that this caption leaves empty.

    def whole(self) -> Tensor:
        return ops.concatenate([self.motion, self.look], axis=-1)


class LearntSlots(Network):
    """Each slot is a softmax over the words, which starts out on its own share of the sentence."""

    def __init__(self, vocabulary_size: int, width: int, recurrent: bool, slots: int) -> None:
        super().__init__(dtype="float32")
        self.slots = slots
        self.words = WordEncoder(vocabulary_size, width, recurrent)
        self.hidden = layers.Dense(4 * width, "relu", dtype="float32")
        self.attend = layers.Dense(slots, use_bias=False, kernel_initializer="zeros", dtype="float32")
        self.project = layers.Dense(2 * width, use_bias=False, dtype="float32")
        self.norm = batch_norm(affine=False, dtype="float32")
        self.embedding = word_embedding(vocabulary_size, width, TEXT_GAIN)
        self.salience = word_embedding(vocabulary_size, 1, 1e-6)

    def call(self, tokens: Tensor, training: bool = False) -> SlotText:
        is_word = ops.cast(tokens > 0, "float32")[..., None]
        place = (ops.cumsum(is_word, axis=1) - 0.5) / ops.maximum(ops.sum(is_word, axis=1, keepdims=True), 1)
        own_share = -4 * ops.square(place * self.slots - (np.arange(self.slots, dtype=np.float32) + 0.5))

        def pool(values: Tensor, logits: Tensor) -> Tensor:
            shares = ops.softmax(logits + own_share - 1e4 * (1 - is_word), axis=1)
            return ops.matmul(ops.swapaxes(shares, 1, 2), values)

        states = self.hidden(self.words(tokens))
        context = self.norm(self.project(pool(states, self.attend(states))), training=training)
        # Words without their context. A subject that knew which slot it is would let the slots split the frame
        # between them, in place of each finding what its words name.
        subject = pool(self.embedding(tokens), 10 * self.salience(tokens))
        look = ops.concatenate([TEXT_GAIN * context, subject], axis=-1)
        return SlotText(context, look, subject, ops.ones_like(context[..., 0]))


class SceneSlot(Network):
    """One slot, which adds the words up. So a detail counts the same however many others a caption leaves out."""

    def __init__(self, vocabulary_size: int, width: int, recurrent: bool) -> None:
        super().__init__(dtype="float32")
        self.words = WordEncoder(vocabulary_size, width, recurrent)
        self.hidden = layers.Dense(4 * width, "relu", dtype="float32")
        self.project = layers.Dense(3 * width, use_bias=False, dtype="float32")
        self.norm = batch_norm(affine=False, dtype="float32")

    def call(self, tokens: Tensor, training: bool = False) -> SlotText:
        states = self.hidden(self.words(tokens)) * ops.cast(tokens > 0, "float32")[..., None]
        code = self.norm(self.project(ops.sum(states, axis=1, keepdims=True)), training=training)
        return SlotText(code, TEXT_GAIN * code, code, ops.ones_like(code[..., 0]))


class DrawnWords:
    """Slot k is the k-th word of a caption that is one of `drawn_ids`."""

    def __init__(self, vocabulary_size: int, slots: int, drawn_ids: tuple[int, ...], alike_ids: tuple[int, ...]):
        self.slots, ids = slots, np.arange(vocabulary_size, dtype=np.int32)
        self._is_drawn = np.isin(ids, drawn_ids).astype(np.int32)
        self._alias = np.where(np.isin(ids, alike_ids), min(alike_ids, default=0), ids).astype(np.int32)

    def places(self, tokens: Tensor) -> Tensor:
        """One-hot int `[B,K,S]`: each slot's place in the caption. An empty slot is all zero."""
        drawn = ops.take(self._is_drawn, tokens, axis=0)
        rank = ops.cumsum(drawn, axis=1) * drawn
        return ops.cast(ops.equal(rank[:, None, :], ops.arange(1, self.slots + 1)[:, None]), "int32")

    def words(self, tokens: Tensor) -> Tensor:
        """Each slot's word, `[B,K]`: 0 for an empty slot."""
        return ops.sum(self.places(tokens) * tokens[:, None, :], axis=-1)

    def anonymous(self, tokens: Tensor) -> Tensor:
        """All of `alike_ids` as one word, so that a motion learnt with one of them holds for all."""
        return ops.take(self._alias, tokens, axis=0)


class DrawnSlots(Network):
    """A slot moves by its word's state in the sentence, and looks like the word alone."""

    def __init__(
        self,
        vocabulary_size: int,
        width: int,
        recurrent: bool,
        slots: int,
        drawn_ids: tuple[int, ...],
        alike_ids: tuple[int, ...],
    ) -> None:
        super().__init__(dtype="float32")
        self.drawn = DrawnWords(vocabulary_size, slots, drawn_ids, alike_ids)
        self.words = WordEncoder(vocabulary_size, width, recurrent)
        self.embedding = word_embedding(vocabulary_size, width, TEXT_GAIN)

    def call(self, tokens: Tensor, training: bool = False) -> SlotText:
        states = ops.matmul(ops.cast(self.drawn.places(tokens), "float32"), self.words(self.drawn.anonymous(tokens)))
        words = self.drawn.words(tokens)
        look = self.embedding(words)
        return SlotText(states, look, look, ops.cast(words > 0, "float32"))


class SentenceSlot(Network):
    """The paper's: one slot, which reads the sentence code. The critics train that code, on real clips."""

    def __init__(self, vocabulary_size: int, width: int, recurrent: bool) -> None:
        super().__init__(dtype="float32")
        self.encoder = TextEncoder(vocabulary_size, width, recurrent)
        self.norm = batch_norm(affine=False, dtype="float32")

    def call(self, tokens: Tensor, training: bool = False) -> SlotText:
        code = TEXT_GAIN * self.norm(ops.stop_gradient(self.encoder(tokens)), training=training)[:, None]
        return SlotText(code, code, code, ops.ones_like(code[..., 0]))
