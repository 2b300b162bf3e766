"""Work a sum out, in graph ops. The answer is never left to a network."""

import tensorflow as tf

from ddgan_tf.digits.captions.canonical import ADDITION_LIMIT, OPERATORS, TIMES_TABLE_LIMIT
from ddgan_tf.text.strings import contains, first_failure

OUT_OF_RANGE = (
    f"out-of-range: sums are + and - within {ADDITION_LIMIT}, "
    f"the times tables to {TIMES_TABLE_LIMIT} × {TIMES_TABLE_LIMIT}, and their divisions"
)


def solve(left: tf.Tensor, operator: tf.Tensor, right: tf.Tensor, answer: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """From strings `[N]`, of which any number may be `?`, to `a op b = c` and each row's error."""
    typed = tf.stack([left, right, answer], 1)
    is_blank, is_huge = typed == "?", contains(typed, r"\d{7}")
    a, b, c = tf.unstack(tf.strings.to_number(tf.where(is_blank | is_huge, "0", typed), tf.float64), 3, 1)
    which = tf.argmax(operator[:, None] == tf.constant(list(OPERATORS)), 1)

    def by_operator(*results: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.stack(results, 1), which, batch_dims=1)

    a = tf.where(is_blank[:, 0], by_operator(c - b, c + b, c / b, c * b), a)
    b = tf.where(is_blank[:, 1], by_operator(c - a, a - c, c / a, a / c), b)
    result = by_operator(a + b, a - b, a * b, a / b)
    numbers = tf.stack([a, b, result], 1)
    largest_factor = by_operator(result, a, tf.maximum(a, b), tf.maximum(b, result))

    digits = tf.strings.as_string(tf.cast(tf.where(tf.math.is_finite(numbers), numbers, 0), tf.int64))
    question = tf.strings.join([digits[:, 0], operator, digits[:, 1]], " ")
    as_typed = tf.strings.join([left, operator, right], " ")
    error = first_failure(
        [
            (tf.reduce_any(is_huge, 1), OUT_OF_RANGE),
            (tf.reduce_sum(tf.cast(is_blank, tf.int32), 1) > 1, "ambiguous: leave only one number blank"),
            ((operator == "÷") & (b == 0), "divide-by-zero: nothing can be divided by 0"),
            (~tf.reduce_all(tf.math.is_finite(numbers), 1), "ambiguous: no single number fills the blank"),
            (tf.reduce_any(numbers < 0, 1), "negative: " + as_typed + " needs a number below zero"),
            (
                tf.reduce_any(numbers != tf.round(numbers), 1),
                "remainder: " + as_typed + " does not come out as a whole number",
            ),
            (~is_blank[:, 2] & (result != c), "wrong-answer: " + question + " is " + digits[:, 2] + ", not " + answer),
            (
                largest_factor > tf.cast(tf.where(which < 2, ADDITION_LIMIT, TIMES_TABLE_LIMIT), tf.float64),
                OUT_OF_RANGE,
            ),
        ]
    )
    return question + " = " + digits[:, 2], error
