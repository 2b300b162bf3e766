"""Which canonical captions each made data set holds, and their words."""

import re
from dataclasses import replace

from ddgan_tf.digits.captions.canonical import DIGIT_COUNTS, MOTIONS, SYMBOLS, MovingDigit, all_sums, digits_caption

# The padding comes first. Each digit character is a word.
VOCABULARY = ("", *SYMBOLS, *"digit is moving still up down left right then while".split())
SPELLING_OUT = (r"\d", r"\0 ")
# The shipped models that a caption may pick, best first, each with the data set that it learnt.
PREFERRED = {"sbmg_layered": "sbmg", "tbmg": "tbmg", "many": "many", "math": "math"}
EXAMPLES = {"sbmg": "digit 3 is still", "tbmg": "3 and 4", "many": "3 and 4", "math": "3 + 4"}


def scope_pattern(kind: str) -> str:
    """Matches the canonical captions of the made data set `kind`."""
    if kind == "math":
        return r"\d.*"
    counts = DIGIT_COUNTS[kind]
    return rf"(?:digit \d\D*){{{counts[0]},{counts[-1]}}}"


def describe_scope(kind: str) -> str:
    return {"sbmg": "one digit", "tbmg": "two digits", "many": "one to four digits", "math": "sums"}[kind]


def best_model_for(canonical: str) -> str:
    return next(name for name, kind in PREFERRED.items() if re.fullmatch(scope_pattern(kind), canonical))


def longest_captions(kind: str) -> list[str]:
    if kind == "math":
        return [str(replace(equation, motion=MOTIONS[0])) for equation in all_sums()]
    return [digits_caption([MovingDigit(0, MOTIONS[0])] * DIGIT_COUNTS[kind][-1])]
