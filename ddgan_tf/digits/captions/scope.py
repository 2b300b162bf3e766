"""Which canonical captions each made data set holds, and their words."""

import re
from dataclasses import replace
from functools import cache

from ddgan_tf.digits.captions.canonical import DIGIT_COUNTS, MOTIONS, SYMBOLS, MovingDigit, all_sums, digits_caption

# The padding comes first. Each digit character is a word.
VOCABULARY = ("", *SYMBOLS, *"digit is moving still up down left right then while".split())
SPELLING_OUT = (r"\d", r"\0 ")
# The shipped models that a caption may pick, best first, each with the data set that it learnt.
PREFERRED = {"sbmg_layered": "sbmg", "tbmg": "tbmg", "many": "many", "math": "numerals"}
EXAMPLES = {"sbmg": "digit 3 is still", "tbmg": "3 and 4", "many": "3 and 4", "math": "3 + 4", "numerals": "3 + 4"}
_SCOPES = {
    "sbmg": "one digit",
    "tbmg": "two digits",
    "many": "one to four digits",
    "math": "a plain sum within 20, or from the tables to 10, with its result asked for",
    "numerals": "sums, comparisons, numbers and counting",
}


@cache
def scope_pattern(kind: str) -> str:
    """Matches the canonical captions that a model of the made data set `kind` draws."""
    if kind == "numerals":
        return r"[^d].*|digit \d is still"
    if kind == "math":
        return f"(?:{'|'.join(str(equation).replace('+', '[+]') for equation in all_sums())})(?: moving .*)?"
    counts = DIGIT_COUNTS[kind]
    return rf"(?:digit \d\D*){{{counts[0]},{counts[-1]}}}"


def beyond_scope(kind: str) -> str:
    return f"wrong-model: This model draws only {_SCOPES[kind]}. Choose another model, or let the caption pick one."


def best_model_for(canonical: str, counters: bool = False) -> str:
    """A still digit goes on the board if it is to have counters."""
    able = [name for name, kind in PREFERRED.items() if re.fullmatch(scope_pattern(kind), canonical)]
    return "math" if counters and "math" in able else able[0]


def longest_captions(kind: str) -> list[str]:
    if kind == "math":
        return [str(replace(equation, motion=MOTIONS[0])) for equation in all_sums()]
    return [digits_caption([MovingDigit(0, MOTIONS[0])] * DIGIT_COUNTS[kind][-1])]
