"""Counting in even steps, in graph ops."""

import tensorflow as tf

from ddgan_tf.digits.captions.arithmetic import NO_SINGLE_ANSWER, ONE_BOX, Terms, count_true
from ddgan_tf.digits.captions.canonical import LARGEST_NUMBER, LONGEST_COUNT
from ddgan_tf.text.strings import contains, first_failure, rewrite
from ddgan_tf.text.tokenizer import split_words

TOO_LARGE = f"out-of-range: That number is too large. Use numbers up to {LARGEST_NUMBER}."
UNEVEN = 'uneven: These numbers do not go up or down in even steps. Check them, or try "count by 2s to 10".'


def count(listed: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Strings `[N]` to `count 3, 4, [5], 6` and each row's error.

    A row is numbers with spaces between them, or `RANGE first last step`, where a last of `?` means ten numbers.
    """
    is_range, places = contains(listed, "RANGE"), tf.range(LONGEST_COUNT, dtype=tf.float64)
    words = split_words(tf.strings.regex_replace(listed, "RANGE", ""))
    typed = tf.ensure_shape(words.to_tensor("", shape=[None, LONGEST_COUNT]), [None, LONGEST_COUNT])
    terms = Terms.of(typed)
    is_known = (typed != "") & ~terms.is_blank

    # A list's first and last known numbers give its step. With only one, the step is 1.
    early, late = tf.argmax(is_known, 1), LONGEST_COUNT - 1 - tf.argmax(is_known[:, ::-1], 1)
    low, high = (tf.gather(terms.values, place, batch_dims=1) for place in (early, late))
    step = tf.where(late > early, (high - low) / tf.cast(tf.maximum(late - early, 1), tf.float64), 1)
    start, length = low - step * tf.cast(early, tf.float64), tf.cast(words.row_lengths(), tf.float64)

    first, last, stride = tf.unstack(terms.values[:, :3], 3, 1)
    is_open = terms.is_blank[:, 1]
    start = tf.where(is_range, first, start)
    step = tf.where(is_range, tf.where((last < first) & ~is_open, -stride, stride), step)
    length = tf.where(is_range, tf.where(~is_open, tf.abs(last - first) / tf.maximum(stride, 1) + 1, 10), length)

    values, is_counted = start[:, None] + step[:, None] * places, places < length[:, None]
    terms = terms._replace(is_asked=terms.is_asked & ~is_range[:, None])
    written = tf.strings.reduce_join(tf.where(is_counted, terms.written(values) + ", ", ""), 1)
    is_misplaced = tf.reduce_any(is_known & (values != terms.values), 1) & ~is_range
    error = first_failure(
        [
            (
                length > LONGEST_COUNT,
                f"too-many: A board holds {LONGEST_COUNT} numbers. Count less far, or in larger steps.",
            ),
            (count_true(terms.is_asked) > 1, ONE_BOX),
            (~tf.reduce_any(is_known, 1), NO_SINGLE_ANSWER),
            (
                is_misplaced | (step == 0) | (step != tf.round(step)) | (length != tf.round(length)) | (length < 2),
                UNEVEN,
            ),
            (tf.reduce_any(is_counted & (values < 0), 1), "negative: That count goes below zero. Start it higher."),
            (tf.reduce_any(is_counted & (values > LARGEST_NUMBER), 1), TOO_LARGE),
        ]
    )
    return "count " + rewrite(written, [(", $", "")]), error
