"""Work a sum or a comparison out, in graph ops. The answer is never left to a network."""

from typing import NamedTuple

import tensorflow as tf

from ddgan_tf.digits.captions.canonical import ADDITION_LIMIT, LARGEST_NUMBER, OPERATORS, TIMES_TABLE_LIMIT
from ddgan_tf.text.strings import contains, first_failure, rewrite

OUT_OF_RANGE = (
    f"out-of-range: That number is too large. Use + and - within {ADDITION_LIMIT}, "
    f"or the times tables and their divisions, up to {TIMES_TABLE_LIMIT} × {TIMES_TABLE_LIMIT}."
)
ONE_BOX = "ambiguous: Only one number can be asked for. Fill in the others."
NO_SINGLE_ANSWER = "ambiguous: No single answer fits that gap. Fill it in, and leave another part open."
_SIDE = r"^(\S+)(?: (\S+) (\S+))?(?: (\S+) (\S+))?$"


class Terms(NamedTuple):
    """Numbers as they were typed: `3`, `[3]` if it is asked for, `?` if it is also left open, or nothing."""

    values: tf.Tensor
    is_blank: tf.Tensor
    is_asked: tf.Tensor

    @classmethod
    def of(cls, typed: tf.Tensor) -> "Terms":
        digits = rewrite(typed, [(r"\D", ""), (r"^\d{7,}$", "9999999"), ("^$", "0")])
        return cls(tf.strings.to_number(digits, tf.float64), typed == "?", contains(typed, r"[?\[]"))

    def written(self, values: tf.Tensor) -> tf.Tensor:
        digits = as_digits(values)
        return tf.where(self.is_asked, "[" + digits + "]", digits)


def as_digits(values: tf.Tensor) -> tf.Tensor:
    return tf.strings.as_string(tf.cast(tf.where(tf.math.is_finite(values), values, 0), tf.int64))


def count_true(flags: tf.Tensor, axis: int | list[int] = 1) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int32), axis)


def solve(left: tf.Tensor, relation: tf.Tensor, right: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Strings `[N]` to the whole statement, with what is asked for in square brackets, and each row's error.

    A side has up to three numbers. With three, its operators are + and -.
    """
    sides = tf.stack([left, right], 1)
    parts = [tf.strings.regex_replace(sides, _SIDE, rf"\{group}") for group in range(1, 6)]
    terms, (operator, second_operator) = Terms.of(tf.stack(parts[::2], 2)), parts[1::2]  # [N,2,3], and [N,2]
    which = tf.argmax(operator[..., None] == tf.constant(list(OPERATORS)), 2)
    sign = tf.where(second_operator == "-", -tf.ones([], tf.float64), 1)

    def by_operator(*results: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.stack(results, 2), which, batch_dims=2)

    def work_out(a: tf.Tensor, b: tf.Tensor, c: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        first = by_operator(a + b, a - b, a * b, a / b)
        return first, first + sign * c

    a, b, c = tf.unstack(terms.values, 3, 2)
    first, total = work_out(a, b, c)
    rest = total[:, ::-1] - sign * c  # What the first two numbers must come to, if the blank is one of them.
    missing = [
        by_operator(rest - b, rest + b, rest / b, rest * b),
        by_operator(rest - a, a - rest, rest / a, a / rest),
        sign * (total[:, ::-1] - first),
    ]
    values = tf.where(terms.is_blank, tf.stack(missing, 2), terms.values)
    a, b, c = tf.unstack(values, 3, 2)
    first, total = work_out(a, b, c)

    true_relation = tf.gather(
        ["<", "=", ">"], count_true(tf.stack([total[:, 0] >= total[:, 1], total[:, 0] > total[:, 1]], 1))
    )
    is_sign_asked, is_compared = contains(relation, r"[?\[]"), relation != "="
    written = tf.where(tf.stack(parts[::2], 2) == "", "", terms.written(values))
    sides_written = tf.strings.join([written[..., 0], operator, written[..., 1], second_operator, written[..., 2]], " ")
    shown = tf.where(is_sign_asked, "[" + true_relation + "]", true_relation)
    statement = rewrite(
        tf.strings.join([sides_written[:, 0], shown, sides_written[:, 1]], " "), [(" +", " "), (" $", "")]
    )

    numbers = tf.concat([values, first[..., None], total[..., None]], 2)
    largest = by_operator(*[tf.reduce_max(numbers, 2)] * 2, tf.maximum(a, b), tf.maximum(b, first))
    limits = tf.where(operator == "", LARGEST_NUMBER, tf.where(which < 2, ADDITION_LIMIT, TIMES_TABLE_LIMIT))
    typed = rewrite(tf.strings.join([left, relation, right], " "), [(r"[\[\]]| = \?$", "")])
    is_turned = (operator[:, 0] == "") & (operator[:, 1] != "")
    question, stated = (
        rewrite(tf.where(is_turned, *pair), [(r"[\[\]]", "")]) for pair in ((right, left), (left, right))
    )
    worth = as_digits(tf.where(is_turned, total[:, 1], total[:, 0]))
    comparison = tf.strings.join([as_digits(total[:, 0]), true_relation, as_digits(total[:, 1])], " ")
    is_false = (relation != "[?]") & (tf.strings.regex_replace(relation, r"[\[\]]", "") != true_relation)

    def anywhere(flags: tf.Tensor) -> tf.Tensor:
        return tf.reduce_any(flags, list(range(1, flags.shape.rank)))

    error = first_failure(
        [
            (anywhere(terms.values > 1e6), OUT_OF_RANGE),
            (count_true(terms.is_asked, [1, 2]) + tf.cast(is_sign_asked, tf.int32) > 1, ONE_BOX),
            (is_compared & anywhere(terms.is_blank), NO_SINGLE_ANSWER),
            (
                ~anywhere(operator != "") & anywhere(terms.is_blank),
                'unclear: There is nothing to work out. Try "3 + 4".',
            ),
            (
                anywhere((operator == "÷") & (b == 0)),
                "divide-by-zero: Nothing can be divided by 0. Divide by 1 or more.",
            ),
            (anywhere(~tf.math.is_finite(numbers)), NO_SINGLE_ANSWER),
            (anywhere(numbers < 0), "negative: " + typed + " needs a number below zero. Change one of its numbers."),
            (
                anywhere(numbers != tf.round(numbers)),
                "remainder: " + typed + " does not come out as a whole number. Use numbers from a times table.",
            ),
            (
                is_false & (is_compared | ~anywhere(operator != "")),
                "wrong-answer: That is not true: " + comparison + ". Correct the sign.",
            ),
            (
                is_false,
                "wrong-answer: " + question + " is " + worth + ", not " + stated + ". Correct it, or type ? there.",
            ),
            (anywhere(largest > tf.cast(limits, tf.float64)), OUT_OF_RANGE),
        ]
    )
    return statement, error
