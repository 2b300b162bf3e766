"""Captions to clips, as one graph: Python, the command line and an export all run it."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from ddgan_tf.archive import assign
from ddgan_tf.inference.model_file import ModelFile
from ddgan_tf.inference.source import Clips, ClipSource, as_bytes
from ddgan_tf.networks.weights import named_weights
from ddgan_tf.text.strings import screen
from ddgan_tf.text.tokenizer import encode, normalise_free_text

CAPTIONS = tf.TensorSpec([None], tf.string, "caption")
SEEDS = tf.TensorSpec([None], tf.int64, "seed")
PIXELS_PER_BATCH = 2**22  # Larger batches outgrow the CPU's cache and run slower.
EAGER_BATCHES = 4


class Sampler(ClipSource):
    """For free captions. A subclass may read captions by a grammar, and check what it draws."""

    layers: "Sampler | None" = None

    def __init__(self, model: ModelFile, generator: keras.Model) -> None:
        self.config, self.notes, self.generator = model.config, model.notes, generator
        assign(named_weights(generator), model.weights, model.path)
        data = self.config.data
        self.clip_shape = (data.frames, data.size, data.size, data.channels)
        self.batch_size = max(16, PIXELS_PER_BATCH // int(np.prod(self.clip_shape)))
        self.networks, self.noise_size, self.example = [generator], generator.noise_size, self.config.vocabulary[1]
        self._has_drawn = self._is_traced = False
        self._traced = tf.function(self.sample, input_signature=[CAPTIONS, SEEDS], autograph=False, jit_compile=False)

    def _expect(self, count: int) -> None:
        # Tracing takes as long as several eager batches, and a command line often draws only one short list.
        self._is_traced, self._has_drawn = self._has_drawn or count > EAGER_BATCHES * self.batch_size, True

    def _draw(self, captions: Sequence[str], seeds: Sequence[int]) -> Clips:
        sample = self._traced if self._is_traced else self.sample
        outputs = sample(tf.constant(as_bytes(captions), tf.string), tf.constant(seeds, tf.int64))
        understood, error = ([text.decode() for text in outputs[name].numpy()] for name in ("understood", "error"))
        return Clips(outputs["video"].numpy(), understood, error)

    def understand(self, captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Strings `[N]` to how each is understood, its words with spaces between them, and its error."""
        typed, error = screen(captions)
        understood = normalise_free_text(typed, self.config.settings.tokenizer)
        return understood, understood, error

    def render(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor | str]:
        """uint8 `[N,T,H,W,C]`, and why a row may not be shown."""
        return self.generator.draw(tokens, noise), ""

    def read(self, captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Strings `[N]` to how each is understood, its tokens `[N,S]` and its error."""
        understood, words, error = self.understand(captions)
        tokens, unknown = encode(words, self.config.vocabulary, self.config.max_tokens)
        error = tf.where(error != "", error, unknown)
        return understood, tf.where((error == "")[:, None], tokens, 0), error

    def sample(self, captions: tf.Tensor, seeds: tf.Tensor) -> dict[str, tf.Tensor]:
        """The outputs of both signatures. A row depends only on its own caption and seed."""
        understood, tokens, error = self.read(captions)
        video, flaw = self.render(understood, tokens, _noise(seeds, self.noise_size))
        error = tf.where(error != "", error, flaw)
        is_good = error == ""
        video = tf.ensure_shape(video, [None, *self.clip_shape]) * tf.cast(is_good, tf.uint8)[:, None, None, None, None]
        return {"video": video, "understood": tf.where(is_good, understood, ""), "error": error, "seed": seeds}


def _noise(seeds: tf.Tensor, size: int) -> tf.Tensor:
    """Normal `[N,size]`, each row from its own seed."""
    keys = tf.stack([seeds, tf.zeros_like(seeds)], 1)
    return tf.map_fn(
        lambda key: tf.random.stateless_normal([size], key, alg="philox"),
        keys,
        fn_output_signature=tf.TensorSpec([size]),
    )
