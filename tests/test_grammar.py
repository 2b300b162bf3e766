import csv
import random
import re
from pathlib import Path

import pytest
import tensorflow as tf

from ddgan_tf.digits.captions.canonical import MOTIONS, MovingDigit, Sum, all_sums, digits_caption, parse_canonical
from ddgan_tf.digits.captions.grammar import LEXICON, understand

with (Path(__file__).parent / "captions.tsv").open(encoding="utf-8", newline="") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))

SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
SMALL += "sixteen seventeen eighteen nineteen".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
OPERATOR_WORDINGS = {
    "+": ["{} + {}", "{} plus {}", "add {} and {}", "the sum of {} and {}", "{} add {}"],
    "-": ["{} - {}", "{} − {}", "{} minus {}", "{} take away {}", "subtract {1} from {0}", "{1} less than {0}"],
    "×": ["{} × {}", "{} x {}", "{} * {}", "{} times {}", "{} multiplied by {}", "multiply {} by {}"],
    "÷": ["{} ÷ {}", "{} / {}", "{} divided by {}", "{} shared between {}", "divide {} by {}"],
}
MOTION_WORDINGS = {
    "up then down": ["is moving up then down", "goes up and down", "bouncing up-and-down", "moving from down to up"],
    "down then up": ["going down than up", "down/up", "moves from top to bottom", "is moving from up to down"],
    "left then right": ["sliding from right to left", "moves left & right", "moving to the left and back"],
    "right then left": ["going right and then left", "moving left to right", "bounces right, then left"],
    "still": ["is still", "is not moving", "doesn't move", "stays still"],
}


def read(captions):
    canonical, error = understand(tf.constant(captions))
    return [(c.decode(), e.decode()) for c, e in zip(canonical.numpy(), error.numpy(), strict=True)]


def assert_read_as(pairs):
    results = read([typed for typed, _ in pairs])
    wrong = [(typed, got) for (typed, meant), got in zip(pairs, results, strict=True) if got != (meant, "")]
    assert not wrong[:5]


def in_words(number):
    if number < 20:
        return SMALL[number]
    return (
        "one hundred" if number == 100 else TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")
    )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["caption"])
def test_captions_as_people_type_them(row):
    ((canonical, error),) = read([row["caption"]])
    if row["meaning"].startswith("refuse: "):
        kind = row["meaning"].split(": ")[1].replace("unknown symbol ²; never read it as 32", "unknown-symbol")
        assert (canonical, error.split(":")[0]) == ("", kind)
    else:
        assert canonical == row["meaning"] or (row["required"] == "no" and error and not canonical)


@pytest.mark.parametrize(
    ("caption", "reason"),
    [
        ("digit 4 moving up and dwon", 'unknown-word: "dwon"; did you mean "down"?'),
        ("digit 12", "not-a-digit: 12"),
        ("2 + 2 = 5", "wrong-answer: 2 + 2 is 4, not 5"),
        ("a red 7", '"red"'),
        ("digit 3 is moving", "unknown-motion"),
        ("digit 3 is moving up", "unknown-motion"),
        ("3 up and left", "unknown-motion"),
        ("3 moving up and down and left and right", "unknown-motion"),
        ("3 is not moving up and down", "unknown-motion"),
        ("two digits moving up and down", "unclear"),
        ("3, 4 moving up and down", "unclear"),
        ("3 4", "unclear"),
        ("3a + 4", "unclear"),
        ("3 is less than 5", "unclear"),
        ("one hundred and five", "unclear"),
        ("what is 3", "unclear"),
        ("1 and 2 and 3 and 4 and 5", "too-many"),
        ("1 + 2 + 3", "too-many"),
        ("-3 + 5", "negative"),
        ("3 + ? = 2", "negative"),
        ("0 × ? = 0", "ambiguous"),
        ("? + ? = 4", "ambiguous"),
        ("2 × ? = 7", "remainder"),
        ("2 + 2 != 5", "unknown-symbol"),
        ("3! + 1", "unknown-symbol"),
        ("½ + 1", "unknown-symbol"),
        ("\u202e3 - 1", "unknown-symbol"),
        (".5 + 1", "not-whole"),
        ("1,5 + 1", "not-whole"),
        ("1,000 + 1", "out-of-range"),
        ("9" * 40 + " + 1", "out-of-range"),
        ("11 × 2", "out-of-range"),
        ("22 ÷ 2", "out-of-range"),
        ("21 - 1", "out-of-range"),
        ("٣ + 1", "unknown-symbol"),
        ("twoé", '"twoé"'),
        ("3 " * 501, "too-long"),
        (b"3 + \xff4", "not-utf8"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_refusals_name_their_cause(caption, reason):
    ((canonical, error),) = read([caption])
    assert not canonical
    assert reason in error


def test_further_wordings():
    assert_read_as(
        [
            ("What is 3 and 4?", "3 + 4 = 7"),
            ("what is 3 + 4 equal to?", "3 + 4 = 7"),
            ("what is double 4?", "4 + 4 = 8"),
            ("7 = 3 + ?", "3 + 4 = 7"),
            ("3 + 4 = ?", "3 + 4 = 7"),
            ("3 + 4 =", "3 + 4 = 7"),
            ("two threes are six", "2 × 3 = 6"),
            ("half of 8", "8 ÷ 2 = 4"),
            (
                "Can you show me a still 3 and a 4 going up and down?",
                "digit 3 is still while digit 4 is moving up then down",
            ),
            (
                "1, 2 and 3 all move left and right",
                digits_caption([MovingDigit(d, "left then right") for d in (1, 2, 3)]),
            ),
            ("3 while 4 goes up and down", "digit 3 is still while digit 4 is moving up then down"),
        ]
    )


def test_every_sum_in_every_wording():
    rng, pairs = random.Random(0), []
    for equation in all_sums():
        for wording in OPERATOR_WORDINGS[equation.operator]:
            for spell in str, in_words:
                motion = rng.choice(MOTIONS)
                ending = rng.choice(["", " = ?", " = __", " = {}", " equals {}", " is {}", " makes {}"])
                typed = wording.format(spell(equation.left), spell(equation.right)) + ending.format(
                    spell(equation.answer)
                )
                if spell is str and rng.random() < 0.5:
                    typed = re.sub(r" ?([-+×÷=*/−]) ?", r"\1", typed)
                typed += rng.choice([" ", ", the answer "]) + rng.choice(MOTION_WORDINGS[motion])
                meant = Sum(equation.left, equation.operator, equation.right, equation.answer, motion)
                pairs.append((rng.choice([typed, typed.upper(), f" {typed}."]), str(meant)))
    assert_read_as(pairs)


def test_exactly_the_true_sums_in_range_are_accepted():
    in_range = {(s.left, s.operator, s.right): s for s in all_sums()}
    questions = [(a, op, b) for a in range(102) for op in "+-×÷" for b in range(23)]
    for question, (canonical, _) in zip(questions, read([f"{a}{op}{b}" for a, op, b in questions]), strict=True):
        assert canonical == str(in_range.get(question, ""))
    off_by_one = read([f"{s.left} {s.operator} {s.right} = {s.answer + 1}" for s in all_sums()])
    assert all(error.startswith("wrong-answer") for _, error in off_by_one)


def test_a_blank_operand_is_found_when_only_one_fits():
    sums = [s for s in all_sums() if s.operator in "+-" or s.answer]
    assert_read_as([(f"? {s.operator} {s.right} = {s.answer}", str(s)) for s in sums])
    assert_read_as([(f"{s.left} {s.operator} _ = {s.answer}", str(s)) for s in sums])


def test_lists_of_digits_in_random_wordings():
    rng, pairs = random.Random(1), []
    for _ in range(3000):
        digits = [MovingDigit(rng.randrange(10), rng.choice(MOTIONS)) for _ in range(rng.randint(1, 4))]
        clauses = [
            f"{rng.choice(['digit ', 'the digit ', 'a ', 'number ', ''])}{rng.choice([str, in_words])(digit.digit)} "
            + rng.choice(MOTION_WORDINGS[digit.motion])
            for digit in digits
        ]
        pairs.append((rng.choice([" and ", " while ", ", ", ". ", "; "]).join(clauses), digits_caption(digits)))
    assert_read_as(pairs + [(meant, meant) for _, meant in pairs])


def test_random_text_never_crashes_and_is_never_misread():
    rng = random.Random(2)
    pieces = [*LEXICON, *map(str, range(13)), *"+-×÷=?,./"] + [*"0123456789+-×÷=", "up and down", "and"] * 12
    texts = [" ".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(20000)]
    texts += [
        "".join(chr(rng.choice([rng.randrange(128), rng.randrange(0x3000)])) for _ in range(5)) for _ in range(3000)
    ]
    in_range, accepted = {s.symbols for s in all_sums()}, 0
    for text, (canonical, error) in zip(texts, read(texts), strict=True):
        assert bool(canonical) != bool(error), text
        if canonical:
            accepted += 1
            meaning = parse_canonical(canonical)
            assert meaning.symbols in in_range if isinstance(meaning, Sum) else digits_caption(meaning) == canonical
            # No typed numeral or motion goes missing. "2 3 s" is a count of threes.
            if not re.search(r"s\b|hundred|ty ", text):
                assert {str(int(n)) for n in re.findall("[0-9]+", text)} <= set(re.findall(r"\d+", canonical)), text
            assert ("up and down" in text) <= ("up then down" in canonical), text
    assert accepted > 500
    assert all(error for _, error in read([b"\x80" + rng.randbytes(20) for _ in range(500)]))


@pytest.mark.parametrize("word", ["not", "never", "no", "twice", "half", "minus", "left", "hundred", "nor"])
def test_a_word_that_changes_the_meaning_is_never_dropped(word):
    for caption in "digit 3 is moving up then down", "3 + 4 = 7":
        words = caption.split()
        variants = [" ".join([*words[:at], word, *words[at:]]) for at in range(len(words) + 1)]
        assert caption not in [canonical for canonical, _ in read(variants)]
