"""Captions as people type them to their canonical form, in graph ops, so that every interface agrees."""

import re

import tensorflow as tf

from ddgan_tf.digits.captions import rules
from ddgan_tf.digits.captions.arithmetic import OUT_OF_RANGE, solve
from ddgan_tf.digits.captions.canonical import MAX_DIGITS, MOTIONS
from ddgan_tf.text.folding import fold
from ddgan_tf.text.strings import Check, contains, first_failure, first_match, rewrite, screen

EXAMPLES = 'try "digit 3 is moving up and down" or "3 + 4"'
_THE_MOTIONS = f"the motions are {', '.join(MOTIONS)}"
_WORDING = [*rules.NUMBERS, *rules.FILLERS, *rules.MOTIONS, *rules.SUMS]
# A word is known if some rule mentions it.
LEXICON = sorted(
    {word for pattern, _ in _WORDING + rules.DIGITS for word in re.findall("[a-z]+", re.sub(r"\\.", " ", pattern))}
    | {"an"}
)


def understand(captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Strings `[N]` to each one's canonical form and its error. Exactly one of the two is empty."""
    typed, unreadable = screen(captions)
    folded = fold(typed)
    words = rewrite(folded, rules.SPELLING)
    tokens = rewrite(words, _WORDING)

    is_sum = tf.strings.regex_full_match(tokens, rules.SUM_FORM)
    equation = tf.where(is_sum, tokens, " 0 + 0 = 0 ")
    *parts, motion = (tf.strings.regex_replace(equation, rules.SUM_FORM, rf"\{group}") for group in range(1, 6))
    solved, wrong_sum = solve(*parts)

    clauses = rewrite(tokens, rules.DIGITS)
    is_digits = tf.strings.regex_full_match(clauses, rules.DIGITS_FORM)
    number = first_match(clauses, r"\d\d+")

    error = first_failure(
        [
            (unreadable != "", unreadable),
            *_spelling_checks(typed, folded, words),
            (is_sum, wrong_sum),
            (is_digits & (number != ""), "not-a-digit: " + number + " is not one of 0-9"),
            (
                is_digits & contains(clauses, f"(?:;.*){{{MAX_DIGITS}}}"),
                f"too-many: a clip has up to {MAX_DIGITS} digits",
            ),
            (is_digits, ""),
            *_form_checks(tokens),
        ],
        f"unclear: these words do not make one sum or a list of digits; {EXAMPLES}",
    )
    canonical = rewrite(
        tf.where(
            is_sum,
            solved + " " + tf.where(motion == "STILL", "", motion),
            tf.strings.regex_replace(clauses, r"\d", r"digit \0 is"),
        ),
        [
            *((token, f"moving {name}") for token, name in rules.MOTION_TOKENS.items()),
            ("STILL", "still"),
            (";", "while"),
        ],
    )
    return tf.where(error == "", tf.strings.strip(canonical), ""), error


def _spelling_checks(typed: tf.Tensor, folded: tf.Tensor, words: tf.Tensor) -> list[Check]:
    # Folding would turn ² and ① into plain digits, and hide marks that reverse the text: look before it.
    disguised = first_match(typed, r"[\p{No}\p{Nl}\x{202A}-\x{202E}\x{2066}-\x{2069}]")
    symbol = tf.where(disguised != "", disguised, first_match(words, r"[^\pL\pM\d ,.;:?/=+×÷-]"))
    symbol = tf.strings.regex_replace(symbol, r"\pC", "(an invisible character)")
    decimal = first_match(folded, r"\d+[.,]\d+|\B\.\d+")
    strange = tf.strings.regex_replace(words, rf"\b(?:{'|'.join(LEXICON)}) |[^\pL\pM]", " ")
    unknown = first_match(words, r"[a-z]*[^\x00-\x7f×÷][\pL\pM]*")
    unknown = tf.where(unknown != "", unknown, first_match(strange, r"\S+"))
    other_motion, other_look = (
        first_match(words, rf"\b(?:{kind})\b") for kind in (rules.OTHER_MOTIONS, rules.OTHER_LOOKS)
    )
    is_story = contains(words, " how many ") | (contains(strange, r"\S +\S+ +\S") & contains(words, r"\d .*\d"))
    return [
        (~contains(words, r"\S"), f"empty: {EXAMPLES}"),
        (is_story, 'word-problem: type the sum itself, such as "3 - 1"'),
        (symbol != "", "unknown-symbol: " + symbol + " has no meaning here"),
        (contains(decimal, r"^\d+,\d{3}$"), OUT_OF_RANGE),
        (decimal != "", "not-whole: " + decimal + " is not a whole number"),
        (other_motion != "", 'unknown-motion: "' + other_motion + f'"; {_THE_MOTIONS}'),
        (other_look != "", 'unsupported-word: "' + other_look + '"; colour, size and speed cannot be chosen'),
        (unknown != "", 'unknown-word: "' + unknown + '"' + _suggestion(unknown)),
    ]


def _form_checks(tokens: tf.Tensor) -> list[Check]:
    """Why a caption of known words fits no form."""
    return [
        (contains(tokens, r"(?:^|[-+×÷=]) - \d"), "negative: numbers below zero are not drawn"),
        (contains(tokens, r"[-+×÷] \d+ [-+×÷]"), "too-many: a sum has two numbers and one operator"),
        (
            contains(tokens, rf"\b(?:VERB|up|down|left|right)\b|(?:{rules.MOTION}) (?:\w+ )?(?:{rules.MOTION})"),
            f"unknown-motion: {_THE_MOTIONS}",
        ),
    ]


def _suggestion(words: tf.Tensor) -> tf.Tensor:
    """A known word with nearly the same letters, which catches a swap, a slip or a dropped letter."""
    width, candidates = 12, tf.constant([word for word in LEXICON if len(word) > 1])

    def letters(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        codes = tf.cast(tf.io.decode_raw(tf.strings.substr(text + " " * width, 0, width), tf.uint8), tf.int32)
        return codes, tf.reduce_sum(tf.one_hot(codes - ord("a"), 26), 1)

    (typed, typed_counts), (known, known_counts) = letters(words), letters(candidates)
    changed = tf.reduce_sum(tf.abs(typed_counts[:, None] - known_counts), -1)
    moved = tf.reduce_mean(tf.cast(typed[:, None] != known, tf.float32), -1)
    distance = changed + moved + tf.cast(typed[:, None, 0] != known[:, 0], tf.float32)
    is_close = (tf.reduce_min(distance, 1) < 2.2) & (tf.strings.length(words) > 2)
    return tf.where(is_close, '; did you mean "' + tf.gather(candidates, tf.argmin(distance, 1)) + '"?', "")
