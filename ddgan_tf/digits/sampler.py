"""The sampler of a model that learnt a made data set."""

import keras
import tensorflow as tf

from ddgan_tf.digits.captions.grammar import understand
from ddgan_tf.digits.captions.scope import EXAMPLES, SPELLING_OUT, beyond_scope, scope_pattern
from ddgan_tf.digits.layered.generator import LayeredGenerator
from ddgan_tf.digits.legibility.glyph_selection import GlyphSelector
from ddgan_tf.digits.legibility.proofreading import Proofreader
from ddgan_tf.digits.legibility.selection import ILLEGIBLE_ERROR
from ddgan_tf.inference.model_file import ModelFile
from ddgan_tf.inference.sampler import Sampler
from ddgan_tf.text.strings import first_failure


def understand_in_scope(captions: tf.Tensor, kind: str) -> tuple[tf.Tensor, tf.Tensor]:
    understood, error = understand(captions)
    in_scope = tf.strings.regex_full_match(understood, scope_pattern(kind))
    return understood, first_failure([(error != "", error), (~in_scope, beyond_scope(kind))])


class DigitSampler(Sampler):
    """Reads captions by the grammar, and with `select_legible` shows only what is legible."""

    def __init__(self, model: ModelFile, generator: keras.Model, select_legible: bool) -> None:
        super().__init__(model, generator)
        self.kind = model.config.data.kind
        self.example = EXAMPLES[self.kind]
        self.selector: GlyphSelector | Proofreader | None = None
        if select_legible:
            selector = GlyphSelector if isinstance(generator, LayeredGenerator) else Proofreader
            self.selector = selector(generator, model.config)
            self.noise_size = self.selector.noise_size
            self.networks.append(self.selector.classifier)

    def understand(self, captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        understood, error = understand_in_scope(captions, self.kind)
        return understood, tf.strings.regex_replace(understood, *SPELLING_OUT), error

    def render(self, understood: tf.Tensor, tokens: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor | str]:
        if self.selector is None:
            return super().render(understood, tokens, noise)
        video, is_legible = self.selector.draw(understood, tokens, noise)
        return video, tf.where(is_legible, "", ILLEGIBLE_ERROR)
