import csv
import random
import re
from itertools import pairwise
from pathlib import Path

import pytest
import tensorflow as tf

from ddgan_tf.digits.captions.canonical import MOTIONS, MovingDigit, Sum, all_sums, digits_caption, parse_canonical
from ddgan_tf.digits.captions.grammar import LEXICON, understand

TABLES = [(Path(__file__).parent / name).read_text(encoding="utf-8") for name in ("captions.tsv", "classroom.tsv")]
ROWS = [row for table in TABLES for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)]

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


def test_captions_as_people_type_them():
    for row, (canonical, error) in zip(ROWS, read([row["caption"] for row in ROWS]), strict=True):
        if row["meaning"].startswith("refuse"):
            kind = row["meaning"].replace("unknown symbol ²;", "unknown-symbol:").removeprefix("refuse").strip(": ")
            assert not canonical and error.startswith(kind.partition(":")[0]), row
        else:
            assert canonical == row["meaning"] or (row["required"] == "no" and error and not canonical), row
    assert_read_as([(row["meaning"],) * 2 for row in ROWS if not row["meaning"].startswith("refuse")])


def test_a_classroom_row_stands_for_other_numbers_too():
    assert_read_as(
        [
            ("Add 30 to 52", "52 + 30 = 82"),
            ("Q12. 96 ÷ ⬜ = 8", "96 ÷ [12] = 8"),
            ("b) 40 = 15 + ...", "40 = 15 + 25"),
            ("What must I add to 35 to make 50?", "35 + [15] = 50"),
            ("What is the difference between 4 and 9?", "9 - 4 = 5"),
            ("How many fewer is 4 than 7?", "7 - 4 = 3"),
            ("how many fives are in thirty", "30 ÷ 5 = 6"),
            ("count back 3 from 9", "9 - 3 = 6"),
            ("count back from 10 in 2s", "count 10, 8, 6, 4, 2"),
            ("5,10,_,20", "count 5, 10, [15], 20"),
            ("_, 8, 6", "count [10], 8, 6"),
            ("What comes next: 3, 6, 9?", "count 3, 6, 9, 12"),
            ("Is 12 bigger than 21?", "12 [<] 21"),
            ("compare 7 and 7", "7 [=] 7"),
            ("10 - ? - 2 = 5", "10 - [3] - 2 = 5"),
            ("3 + ? = 7, answer bouncing up and down", "3 + [4] = 7 moving up then down"),
            ("3, 1, 4", "digit 3 is still while digit 1 is still while digit 4 is still"),
        ]
    )


@pytest.mark.parametrize(
    ("caption", "reason"),
    [
        ("digit 4 moving up and dwon", 'unknown-word: The word "dwon" is not known. Did you mean "down"?'),
        ("a cat", '"cat" is not known. Leave it out'),
        ("3 apples plus 2 apples", '"apples" is not known. Leave it out'),
        ("5 < 3", "wrong-answer"),
        ("3 + [5] = 7", "wrong-answer"),
        ("5 > ?", "ambiguous"),
        ("[3] + [4] = 7", "ambiguous"),
        ("10, 20, 35", "uneven"),
        ("count from 1 to 10 by 2", "uneven"),
        ("count to 100", "too-many"),
        ("what comes before 0", "negative"),
        ("3 - 5 + 4", "negative"),
        ("2 + 3 × 4", "too-many"),
        ("145", "out-of-range"),
        ("6 _ 8", "unclear"),
        ("10 - double 3", ""),
        ("20 - 2 less than 6", ""),
        ("10 minus the sum of 2 and 3", ""),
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
        ("one hundred and five", "unclear"),
        ("what is 3", "unclear"),
        ("1 and 2 and 3 and 4 and 5", "too-many"),
        ("1 + 2 + 3 + 4", "too-many"),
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
        ("13 × 2", "out-of-range"),
        ("26 ÷ 2", "out-of-range"),
        ("101 - 1", "out-of-range"),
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
    assert reason in error and re.fullmatch(r"[a-z8-]+: .+\. .+[.?]", error), "a kind, a reason and a next step"


def test_further_wordings():
    assert_read_as(
        [
            ("What is 3 and 4?", "3 + 4 = 7"),
            ("what is 3 + 4 equal to?", "3 + 4 = 7"),
            ("what is double 4?", "4 + 4 = 8"),
            ("7 = 3 + ?", "7 = 3 + 4"),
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
    in_range = {(s.left, s.operator, s.right): s for s in all_sums(100, 12)}
    questions = [(a, op, b) for a in range(146) for op in "+-×÷" for b in [*range(14), 50, 100, 101]]
    for question, (canonical, _) in zip(questions, read([f"{a}{op}{b}" for a, op, b in questions]), strict=True):
        assert canonical == str(in_range.get(question, ""))
    off_by_one = read([f"{s.left} {s.operator} {s.right} = {s.answer + 1}" for s in all_sums()])
    assert all(error.startswith("wrong-answer") for _, error in off_by_one)


def test_a_blank_operand_is_found_when_only_one_fits():
    sums = [s for s in all_sums() if s.operator in "+-" or s.answer]
    assert_read_as(
        [(f"? {s.operator} {s.right} = {s.answer}", f"[{s.left}] {s.operator} {s.right} = {s.answer}") for s in sums]
    )
    assert_read_as(
        [(f"{s.answer} = {s.left} {s.operator} _", f"{s.answer} = {s.left} {s.operator} {s.right}") for s in sums]
    )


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


def is_true(canonical):
    plain = re.sub(r"[\[\]]| moving .*", "", canonical)
    if canonical.startswith("digit"):
        return digits_caption(parse_canonical(canonical)) == canonical
    if canonical.startswith(("count", "number")):
        numbers = list(map(int, re.findall(r"\d+", plain)))
        return len({after - before for before, after in pairwise(numbers)}) <= 1
    return eval(plain.translate(str.maketrans({"×": "*", "÷": "/", "=": "=="})))


def test_random_text_never_crashes_and_is_never_misread():
    rng = random.Random(2)
    pieces = [*LEXICON, *map(str, range(13)), *"+-×÷=?,./<>_"] + [*"0123456789+-×÷=", "up and down", "and"] * 12
    texts = [" ".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(20000)]
    texts += [
        "".join(chr(rng.choice([rng.randrange(128), rng.randrange(0x3000)])) for _ in range(5)) for _ in range(3000)
    ]
    accepted = 0
    for text, (canonical, error) in zip(texts, read(texts), strict=True):
        assert bool(canonical) != bool(error), text
        if canonical:
            accepted += 1
            assert is_true(canonical), text
            # No typed numeral or motion goes missing. "2 3 s" is a count of threes, and "2 . " a question's number.
            if not re.search(r"s\b|hundred|ty |count|^\d+ ?\. ", text):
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
