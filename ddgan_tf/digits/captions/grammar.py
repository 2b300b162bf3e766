"""Captions as people type them to their canonical form, in graph ops, so that every interface agrees."""

import re

import tensorflow as tf

from ddgan_tf.digits.captions import rules
from ddgan_tf.digits.captions.arithmetic import OUT_OF_RANGE, Terms, solve
from ddgan_tf.digits.captions.canonical import LARGEST_NUMBER, MAX_DIGITS, MOTIONS
from ddgan_tf.digits.captions.counting import TOO_LARGE, UNEVEN, count
from ddgan_tf.text.folding import fold
from ddgan_tf.text.strings import Check, contains, first_failure, first_match, rewrite, screen

EXAMPLES = 'Try "3 + 4", "count to 10" or "digit 3 is moving up and down".'
_THE_MOTIONS = f"Choose one of these: {', '.join(MOTIONS)}."
_WORDING = [*rules.NUMBERS, *rules.FILLERS, *rules.MOTIONS, *rules.COUNTING, *rules.COMPARISONS, *rules.SUMS]
# A word is known if some rule mentions it.
LEXICON = sorted(
    {word for pattern, _ in _WORDING + rules.DIGITS for word in re.findall("[a-z]+", re.sub(r"\\.", " ", pattern))}
    | {"an"}
)
_CANONICAL = [
    (r"\[(\d+)\]$", r"\1"),  # The last number is asked for anyway.
    (r"\[(\d+)\] ([A-Z])", r"\1 \2"),
    *((token, f"moving {name}") for token, name in rules.MOTION_TOKENS.items()),
    ("STILL", "still"),
    (";", "while"),
]


def spell(captions: tf.Tensor) -> tf.Tensor:
    """Lower case words, numerals and symbols, each with a space on both sides."""
    return rewrite(fold(rewrite(captions, rules.BEFORE_FOLDING)), rules.SPELLING)


def understand(captions: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Strings `[N]` to each one's canonical form and its error. Exactly one of the two is empty."""
    typed, unreadable = screen(captions)
    words = spell(typed)
    tokens = _larger_first(rewrite(words, _WORDING))

    is_sum = tf.strings.regex_full_match(tokens, rules.SUM_FORM)
    equation = tf.where(is_sum, tokens, " 0 = 0 ")
    *parts, motion = (tf.strings.regex_replace(equation, rules.SUM_FORM, rf"\{group}") for group in range(1, 5))
    solved, wrong_sum = solve(*parts)

    clauses = rewrite(tokens, rules.DIGITS)
    is_digits = tf.strings.regex_full_match(clauses, rules.DIGITS_FORM)
    number = first_match(clauses, r"\d\d+")

    is_count = tf.strings.regex_full_match(tokens, rules.COUNT_FORM)
    counted, wrong_count = count(rewrite(tf.where(is_count, tokens, ""), [("COUNT|,", " ")]))
    is_count &= ~(is_digits & (number == "") & (wrong_count == UNEVEN))  # "3, 1, 4" is three digits.
    is_count &= ~tf.strings.regex_full_match(tokens, r" \d+ \? \d+ ")  # The gap could be for a sign.
    is_number = tf.strings.regex_full_match(tokens, r" 0*[1-9]\d+ ")
    lone = Terms.of(tf.where(is_number, tokens, ""))

    error = first_failure(
        [
            (unreadable != "", unreadable),
            *_spelling_checks(typed, words),
            (is_sum, wrong_sum),
            (is_count, wrong_count),
            (is_number, tf.where(lone.values > LARGEST_NUMBER, TOO_LARGE, "")),
            (
                is_digits & (number != ""),
                "not-a-digit: " + number + " is not a digit. Use 0 to 9, or type the number alone or in a sum.",
            ),
            (
                is_digits & contains(clauses, f"(?:;.*){{{MAX_DIGITS}}}"),
                f"too-many: A clip has room for {MAX_DIGITS} digits. Leave some out.",
            ),
            (is_digits, ""),
            *_form_checks(tokens),
        ],
        f"unclear: These words do not make one sum, count or list of digits. {EXAMPLES}",
    )
    forms = [
        (is_sum, solved + " " + tf.where(motion == "STILL", "", motion)),
        (is_count, counted),
        (is_number, "number " + lone.written(lone.values)),
    ]
    canonical = tf.strings.strip(first_failure(forms, tf.strings.regex_replace(clauses, r"\d", r"digit \0 is")))
    return tf.where(error == "", rewrite(canonical, _CANONICAL), ""), error


def _larger_first(tokens: tf.Tensor) -> tf.Tensor:
    """A difference is the larger number less the smaller, in whichever order they were named."""
    pair = r"(\d+) DIFFERENCE (\d+)"
    found = first_match(tokens, pair)
    first, second = (Terms.of(tf.strings.regex_replace(found, pair, group)).values for group in (r"\1", r"\2"))
    return tf.where(first < second, *(tf.strings.regex_replace(tokens, pair, way) for way in (r"\2 - \1", r"\1 - \2")))


def _spelling_checks(typed: tf.Tensor, words: tf.Tensor) -> list[Check]:
    # Folding would turn ² and ① into plain digits, and hide marks that reverse the text: look before it.
    unfolded = rewrite(typed, rules.BEFORE_FOLDING)
    disguised = first_match(unfolded, r"[\p{No}\p{Nl}\x{202A}-\x{202E}\x{2066}-\x{2069}]")
    symbol = tf.where(disguised != "", disguised, first_match(words, r"[^\pL\pM\d ,.;:?/=+×÷<>\[\]_-]"))
    symbol = tf.strings.regex_replace(symbol, r"\pC", "(an invisible character)")
    decimal = rewrite(first_match(words, r"\d* ?(?:POINT|COMMA) \d+"), [(" ?POINT ", "."), (" ?COMMA ", ",")])
    strange = tf.strings.regex_replace(words, rf"\b(?:{'|'.join(LEXICON)}|POINT|COMMA) |[^\pL\pM]", " ")
    unknown = first_match(words, r"[a-z]*[^\x00-\x7f×÷][\pL\pM]*")
    unknown = tf.where(unknown != "", unknown, first_match(strange, r"\S+"))
    other_motion, other_look = (
        first_match(words, rf"\b(?:{kind})\b") for kind in (rules.OTHER_MOTIONS, rules.OTHER_LOOKS)
    )
    is_long_and_strange = contains(strange, r"\S +\S+ +\S") & contains(words, r"\d .*\d")
    is_story = (contains(words, " how many ") & (unknown != "")) | is_long_and_strange
    return [
        (~contains(words, r"\S"), f"empty: The caption is empty. {EXAMPLES}"),
        (is_story, 'word-problem: A story cannot be drawn. Type the sum itself, such as "3 - 1".'),
        (
            symbol != "",
            "unknown-symbol: The sign " + symbol + " has no meaning here. Use whole numbers and + - × ÷ = < >.",
        ),
        (contains(decimal, r"^\d+,\d{3}$"), OUT_OF_RANGE),
        (
            decimal != "",
            "not-whole: " + decimal + " is not a whole number. Use whole numbers, with a space after a comma.",
        ),
        (other_motion != "", 'unknown-motion: The motion "' + other_motion + f'" cannot be drawn. {_THE_MOTIONS}'),
        (
            other_look != "",
            'unsupported-word: Colour, size and speed cannot be chosen. Leave out "' + other_look + '".',
        ),
        (unknown != "", 'unknown-word: The word "' + unknown + '" is not known. ' + _next_step(unknown)),
    ]


def _form_checks(tokens: tf.Tensor) -> list[Check]:
    """Why a caption of known words fits no form."""
    return [
        (contains(tokens, r"(?:^|[-+×÷=<>,]) - \d"), "negative: Numbers below zero are not drawn. Use 0 or more."),
        (
            contains(tokens, r"[-+×÷] \S+ [-+×÷]"),
            "too-many: That is too long for one sum. Add or take away up to three numbers, or multiply or divide two.",
        ),
        (
            contains(tokens, rf"\b(?:VERB|up|down|left|right)\b|(?:{rules.MOTION}) (?:\w+ )?(?:{rules.MOTION})"),
            f"unknown-motion: That motion cannot be drawn. {_THE_MOTIONS}",
        ),
    ]


def _next_step(words: tf.Tensor) -> tf.Tensor:
    """A known word that a swap or a dropped letter would explain. Any less would turn "cat" into "can"."""
    width, candidates = 12, tf.constant([word for word in LEXICON if len(word) > 3])

    def letters(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        codes = tf.cast(tf.io.decode_raw(tf.strings.substr(text + " " * width, 0, width), tf.uint8), tf.int32)
        return codes, tf.reduce_sum(tf.one_hot(codes - ord("a"), 26), 1)

    (typed, typed_counts), (known, known_counts) = letters(words), letters(candidates)
    changed = tf.reduce_sum(tf.abs(typed_counts[:, None] - known_counts), -1)
    moved = tf.reduce_mean(tf.cast(typed[:, None] != known, tf.float32), -1)
    distance = changed + moved + 2 * tf.cast(typed[:, None, 0] != known[:, 0], tf.float32)
    length = tf.strings.length(words)
    is_close = tf.reduce_min(distance, 1) < tf.where(length > 6, 2.2, tf.where(length > 4, 1.5, 0.25))
    suggestion = 'Did you mean "' + tf.gather(candidates, tf.argmin(distance, 1)) + '"?'
    return tf.where(is_close, suggestion, 'Leave it out, and type only the numbers, such as "3 + 2".')
