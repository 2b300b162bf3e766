"""Unicode's NFKC case folding, by tables in the graph.

tensorflow-text has an op for it, but TF-Serving links that op without the ICU data that it needs.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tensorflow_text as tf_text

from ddgan_tf.text.strings import contains

_CODE_BITS = 21
# Every character that folds to something else lies in one of these.
_FOLDED = range(1, 0xD800), range(0xF900, 0x20000), range(0x2F800, 0x2FA1E), range(0xE0000, 0xE1000)
_MOST_MARKS = 3  # That compose with one letter.


class _Table(NamedTuple):
    keys: np.ndarray  # int64, sorted: a character's code, or the codes of two in a row.
    values: np.ndarray  # UTF-8


def fold(text: tf.Tensor) -> tf.Tensor:
    """Strings `[N]` of valid UTF-8 in lower case, with look-alike forms made plain and accents composed."""
    return tf.cond(tf.reduce_any(contains(text, r"[^\x00-\x7f]")), lambda: _fold(text), lambda: tf.strings.lower(text))


def _fold(text: tf.Tensor) -> tf.Tensor:
    singles, pairs = _tables()
    text = _substitute(text, singles, in_pairs=False)
    for _ in range(_MOST_MARKS):
        text = _substitute(text, pairs, in_pairs=True)
    return text


def _substitute(text: tf.Tensor, table: _Table, in_pairs: bool) -> tf.Tensor:
    # A last space gives every row a character, and every other character a neighbour.
    codes = tf.strings.unicode_decode(text + " ", "UTF-8")
    characters = tf.strings.unicode_encode(codes.flat_values[:, None], "UTF-8")
    keys = tf.cast(codes.flat_values, tf.int64)
    if in_pairs:
        keys = keys * 2**_CODE_BITS + tf.pad(keys[1:], [[0, 1]])
    place = tf.minimum(tf.searchsorted(table.keys, keys), len(table.keys) - 1)
    is_known = tf.gather(table.keys, place) == keys
    characters = tf.where(is_known, tf.gather(tf.constant(table.values), place), characters)
    if in_pairs:
        characters = tf.where(tf.pad(is_known[:-1], [[1, 0]]), "", characters)
    joined = tf.strings.reduce_join(codes.with_flat_values(characters).to_tensor(""), 1)
    return tf.strings.regex_replace(joined, " $", "")


@cache
def _tables() -> tuple[_Table, _Table]:
    characters = [chr(code) for codes in _FOLDED for code in codes]
    with tf.init_scope():
        folded = [text.decode() for text in tf_text.case_fold_utf8(characters).numpy()]
    singles, pairs = {}, {}
    for character, plain in zip(characters, folded, strict=True):
        if plain != character:
            singles[ord(character)] = plain
            continue
        parts = unicodedata.normalize("NFD", character)
        for index in range(1, len(parts)):
            rest = unicodedata.normalize("NFC", parts[:index] + parts[index + 1 :])
            if len(rest) == 1 and unicodedata.normalize("NFC", rest + parts[index]) == character:
                pairs[ord(rest) << _CODE_BITS | ord(parts[index])] = character
    first, second = (
        _Table(np.array(sorted(table), np.int64), np.array([table[key].encode() for key in sorted(table)], object))
        for table in (singles, pairs)
    )
    return first, second
