"""A lesson's topic, as a teacher names it, to its questions."""

import random
import re

import tensorflow as tf

from ddgan_tf.digits.captions import rules
from ddgan_tf.digits.captions.canonical import ADDITION_LIMIT, LARGEST_NUMBER, TIMES_TABLE_LIMIT, all_sums
from ddgan_tf.digits.captions.grammar import spell
from ddgan_tf.errors import UserError
from ddgan_tf.inference.source import as_bytes
from ddgan_tf.text.strings import rewrite, screen

TOPICS = (
    "number bonds to 10",
    "doubles",
    "halves",
    "the 3 times table",
    "adding within 20",
    "taking away within 10",
    "counting to 10",
    "counting in 5s",
)
QUESTIONS = 10  # Of a topic that has too many to ask them all.
_LIMIT = r"(?: (?:up to|to|within|of|for|that make) (\d{1,6}))?"


def questions_for(topic: str, seed: int, counters: bool = False) -> list[str] | None:
    """None if the words name no topic. The seed chooses the questions, where there is a choice."""
    words = rewrite(spell(screen(tf.constant(as_bytes([topic])))[0]), rules.NUMBERS).numpy()[0].decode()
    words, rng = re.sub(r"^(?:the|a lesson on|practi[cs]e) ", "", words.strip()), random.Random(seed)

    def limit(found: re.Match[str], usual: int, least: int, most: int) -> int:
        number = int(next(filter(None, found.groups()), usual))
        if not least <= number <= most:
            raise UserError(f"That topic goes from {least} to {most}, not {number}. Choose a number in that range.")
        return number

    def some(choices: list[str], most: int) -> list[str]:
        return choices if len(choices) <= most else rng.sample(choices, QUESTIONS)

    if found := re.fullmatch(rf"(?:number )?(?:bonds|pairs){_LIMIT}|(?:making|ways to make) (\d{{1,6}})", words):
        whole = limit(found, 10, 1, ADDITION_LIMIT)
        parts = range(0, whole + 1, 10 if whole == 100 else 1)
        return some([f"{part} + ? = {whole}" for part in parts], 21)
    if found := re.fullmatch(f"(?:doubles|doubling){_LIMIT}", words):
        # "Doubles to 10" ends at 10 + 10, and "doubles to 20" does too.
        most = limit(found, 10, 1, ADDITION_LIMIT)
        return some([f"{n} + {n}" for n in range(1, (most if most <= TIMES_TABLE_LIMIT else most // 2) + 1)], 20)
    if found := re.fullmatch(f"(?:halves|halving){_LIMIT}", words):
        return [f"{n} ÷ 2" for n in range(2, limit(found, 20, 2, 2 * TIMES_TABLE_LIMIT) + 1, 2)]
    if found := re.fullmatch(r"(\d{1,6}) (?:s )?(?:times|x|×) tables?|times tables? (?:of |for )?(\d{1,6})", words):
        table = limit(found, 0, 1, TIMES_TABLE_LIMIT)
        return [f"{n} × {table}" for n in range(1, TIMES_TABLE_LIMIT + 1)]
    for operator, names in ("+", "adding|addition|add|sums"), ("-", "taking away|take aways?|subtracting|subtraction"):
        if found := re.fullmatch(f"(?:{names}){_LIMIT}", words):
            sums = [each for each in all_sums(limit(found, 10, 2, ADDITION_LIMIT), 0) if each.operator == operator]
            sums = [each for each in sums if each.left and each.right and each.answer]
            return [f"{each.left} {operator} {each.right}" for each in rng.sample(sums, min(len(sums), QUESTIONS))]
    if found := re.fullmatch(r"(?:skip )?count(?:ing)? (?:in|by) (\d{1,6})(?: s)?", words):
        step = limit(found, 0, 1, TIMES_TABLE_LIMIT)
        return _runs(step, TIMES_TABLE_LIMIT * step, rng)
    if found := re.fullmatch(f"count(?:ing)?{_LIMIT}", words):
        last = limit(found, 10, 4, 20 if counters else LARGEST_NUMBER)
        if counters:
            return [f"number {n}" for n in rng.sample(range(1, last + 1), min(last, QUESTIONS))]
        return _runs(1, last, rng)
    return None


def _runs(step: int, last: int, rng: random.Random) -> list[str]:
    """Four numbers in a row, of which one is missing."""
    firsts = range(step, last - 3 * step + 1, step)
    runs = []
    for first in sorted(rng.sample(firsts, min(len(firsts), QUESTIONS))):
        gap = rng.randrange(1, 4)
        runs.append("count " + ", ".join("?" if at == gap else str(first + at * step) for at in range(4)))
    return runs
