"""Captions to clips, as one graph: Python, the command line and an export all run it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from ddgan_tf.archive import load_variables
from ddgan_tf.inference.catalog import describe_scope, scope_pattern
from ddgan_tf.inference.legibility import ILLEGIBLE_ERROR, LegiblePainter
from ddgan_tf.inference.model_file import read_model
from ddgan_tf.inference.proofreading import Proofreader
from ddgan_tf.inference.source import Clips, ClipSource, as_bytes
from ddgan_tf.networks.generators import build_generator
from ddgan_tf.networks.layered_generator import LayeredGenerator
from ddgan_tf.text.grammar import understand
from ddgan_tf.text.strings import first_failure, screen
from ddgan_tf.text.tokenizer import encode, normalise_free_text

CAPTIONS = tf.TensorSpec([None], tf.string, "caption")
SEEDS = tf.TensorSpec([None], tf.int64, "seed")
PIXELS_PER_BATCH = 2**22  # Larger batches outgrow the CPU's cache and run slower.


class Sampler(ClipSource):
    def __init__(self, path: Path, select_legible: bool = True) -> None:
        self.blueprint, self.notes = read_model(path)
        data = self.blueprint.data
        self.clip_shape = (data.frames, data.size, data.size, data.channels)
        self.batch_size = max(16, PIXELS_PER_BATCH // int(np.prod(self.clip_shape)))
        self.generator = build_generator(self.blueprint, for_sampling=True)
        load_variables(path, self.generator.weights)
        self.networks = [self.generator]
        self.selector: LegiblePainter | Proofreader | None = None
        if select_legible and data.kind == "math":
            selector = LegiblePainter if isinstance(self.generator, LayeredGenerator) else Proofreader
            self.selector = selector(self.generator, self.blueprint)
            self.networks.append(self.selector.clarity.judge)
        self._has_drawn = False
        self._traced = tf.function(self.sample, input_signature=[CAPTIONS, SEEDS], autograph=False, jit_compile=False)

    def draw(self, captions: Sequence[str], seeds: Sequence[int]) -> Clips:
        # Tracing takes as long as ten eager calls, and a command line often makes only one.
        sample, self._has_drawn = self._traced if self._has_drawn else self.sample, True
        outputs = sample(tf.constant(as_bytes(captions), tf.string), tf.constant(seeds, tf.int64))
        understood, error = ([text.decode() for text in outputs[name].numpy()] for name in ("understood", "error"))
        return Clips(outputs["video"].numpy(), understood, error)

    def read(self, captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Strings `[N]` to how each is understood, its tokens `[N,S]` and its error."""
        blueprint = self.blueprint
        if blueprint.has_grammar:
            understood, error = understand(captions)
            in_scope = tf.strings.regex_full_match(understood, scope_pattern(blueprint.data.kind))
            beyond = f"wrong-model: this model draws {describe_scope(blueprint.data.kind)}"
            error = first_failure([(error != "", error), (~in_scope, beyond)])
        else:
            typed, error = screen(captions)
            understood = normalise_free_text(typed)
        tokens, unknown = encode(understood, blueprint.vocabulary, blueprint.max_tokens, blueprint.has_grammar)
        error = tf.where(error != "", error, unknown)
        return understood, tf.where((error == "")[:, None], tokens, 0), error

    def sample(self, captions: tf.Tensor, seeds: tf.Tensor) -> dict[str, tf.Tensor]:
        """The outputs of both signatures. A row depends only on its own caption and seed."""
        understood, tokens, error = self.read(captions)
        noise = _noise(seeds, (self.selector or self.generator).noise_size)
        if self.selector is None:
            video = self.generator.draw(tokens, noise)
        else:
            video, is_legible = self.selector.draw(understood, tokens, noise)
            error = tf.where(is_legible, error, ILLEGIBLE_ERROR)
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
