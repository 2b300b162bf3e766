"""Words to ids, in graph ops, so that an export carries its own vocabulary."""

from collections import Counter
from collections.abc import Sequence

import tensorflow as tf
import tensorflow_text as tf_text

from ddgan_tf.text.folding import fold
from ddgan_tf.text.strings import rewrite

PADDING = ""  # Id 0.

_SYMBOL = r"[^\pL\pM\p{Nd}\s.'’]"
_PUNCTUATION = r"[,;:!?\"“”‘()\-–—]|[.']+(\s|$)|(^|\s)'"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\pM*"
# Among numbers, punctuation means something. It is spelt in capitals, which no folded text has, while the rest goes.
_SPELT = {"MINUS": "-", "COLON": ":", "COMMA": ",", "BANG": "!", "BLANK": "?", "OPEN": "(", "CLOSE": ")"}
_SIGNS = [
    (r"(^|[^\pL])[-–] *([\d(?]|\.\d)", r"\1 MINUS \2"),
    (r"(\d) *[-–] *([\d(?])|−", r"\1 MINUS \2"),
    *[(r"(\d) ?: ?(\d)", r"\1 COLON \2"), (r"(\d),(\d)", r"\1 COMMA \2")] * 2,
    (r"(\d)!", r"\1 BANG "),
    (r"((?:[+×÷*/=<>]|MINUS) *)\?|\?( *(?:[+×÷*/=<>]|MINUS))", r"\1 BLANK \2"),
    *[(r"\(([^()]*\d[^()]*)\)", r" OPEN \1 CLOSE ")] * 3,
    (r"[。、「」『』《》【】«»„¿¡]", " "),
    (f"{_UNSPACED}|{_SYMBOL}", r" \0 "),
]


def normalise_free_text(captions: tf.Tensor, tokenizer: str = "signs") -> tf.Tensor:
    """Lower case words and symbols with single spaces, for models that have no grammar."""
    keeps_signs = tokenizer == "signs"
    # Symbols are set apart before folding, which would otherwise turn 3² into 32.
    text = fold(tf.strings.regex_replace(captions, r"[\pS\p{No}\p{Nl}\pC]" if keeps_signs else _SYMBOL, r" \0 "))
    rules = [("’", "'"), *_SIGNS * keeps_signs, (_PUNCTUATION, " "), *list(_SPELT.items()) * keeps_signs]
    return tf.strings.strip(rewrite(text, [*rules, (r"[\s\pZ\pC]+", " ")]))


def split_words(text: tf.Tensor) -> tf.RaggedTensor:
    # WhitespaceTokenizer's op is newer, and not every build of TF-Serving links it.
    return tf_text.RegexSplitter(" ").split(text)


def phrase_numbers(captions: tf.Tensor, tokenizer: str, length: int) -> tf.Tensor:
    """For free captions `[N]`, each word's phrase `[N,length]`. Where there is no comma, each word is one."""
    phrases = tf_text.regex_split(captions, r"[,;]\s|[，、；]")
    sizes = phrases.with_values(split_words(normalise_free_text(phrases.values, tokenizer)).row_lengths())
    numbers = tf.repeat(tf.ragged.range(phrases.row_lengths()).values, sizes.values)
    by_word = tf.RaggedTensor.from_row_lengths(numbers, tf.reduce_sum(sizes, 1)).to_tensor(shape=[None, length])
    return tf.where(phrases.row_lengths()[:, None] > 1, tf.cast(by_word, tf.int32) % length, tf.range(length))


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
    error = tf.where(counts > length, f"too-long: This model learnt captions of up to {length} words. Shorten it.", "")
    error = tf.where(
        tf.reduce_any(ids < 0, 1), 'unknown-word: This model never saw the word "' + unknown + '". Leave it out.', error
    )
    error = tf.where(counts == 0, "empty: The caption is empty. Type one like those that the model learnt.", error)
    return tf.maximum(ids, 0), error
