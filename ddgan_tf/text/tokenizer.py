"""Words to ids, in graph ops, so that an export carries its own vocabulary."""

from collections import Counter
from collections.abc import Sequence

import tensorflow as tf
import tensorflow_text as tf_text

from ddgan_tf.text.folding import fold

PADDING = ""  # Id 0.


def normalise_free_text(captions: tf.Tensor) -> tf.Tensor:
    """Lower case words and symbols with single spaces, for models that have no grammar."""
    # Symbols are set apart before folding, which would otherwise turn 3² into 32.
    text = tf.strings.regex_replace(captions, r"[^\pL\pM\p{Nd}\s.'’]", r" \0 ")
    text = tf.strings.regex_replace(fold(text), "’", "'")
    text = tf.strings.regex_replace(text, r"[,;:!?\"“”‘()\-–—]|[.']+(\s|$)|(^|\s)'", " ")
    return tf.strings.strip(tf.strings.regex_replace(text, r"[\s\pZ\pC]+", " "))


def split_words(text: tf.Tensor) -> tf.RaggedTensor:
    # WhitespaceTokenizer's op is newer, and not every build of TF-Serving links it.
    return tf_text.RegexSplitter(" ").split(text)


def build_vocabulary(captions: tf.Tensor) -> tuple[str, ...]:
    """The words of normalised free captions, commonest first."""
    counts = Counter(word.decode() for word in split_words(captions).flat_values.numpy())
    return (PADDING, *(word for word, _ in counts.most_common()))


def _word_ids(words: tf.Tensor, vocabulary: Sequence[str]) -> tf.Tensor:
    """int32, shaped like `words`: -1 for a word outside the vocabulary."""
    # Numbering the vocabulary first gives known words their own index. Unlike a lookup table, this needs no resource.
    _, ids = tf.unique(tf.concat([tf.constant(vocabulary), tf.reshape(words, [-1])], 0))
    ids = tf.reshape(ids[len(vocabulary) :], tf.shape(words))
    return tf.where(ids < len(vocabulary), ids, -1)


def encode(captions: tf.Tensor, vocabulary: Sequence[str], length: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Normalised captions `[N]` to ids `[N,length]`, padded with 0, and each row's error (empty if none)."""
    ragged = split_words(captions)
    counts = ragged.row_lengths()
    words = tf.ensure_shape(ragged.to_tensor("", shape=[None, length]), [None, length])
    ids = _word_ids(words, vocabulary)
    unknown = tf.gather(words, tf.argmin(ids, 1), batch_dims=1)
    error = tf.where(counts > length, f"too-long: this model was trained on captions of up to {length} words", "")
    error = tf.where(tf.reduce_any(ids < 0, 1), 'unknown-word: this model never saw the word "' + unknown + '"', error)
    error = tf.where(counts == 0, "empty: type a caption like those that the model was trained on", error)
    return tf.maximum(ids, 0), error
