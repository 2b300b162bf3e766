"""What a caption can mean, and the one way each meaning is written. Plain Python."""

from dataclasses import dataclass

MAX_DIGITS = 4
# How many digits a caption has, in each data set of digits.
DIGIT_COUNTS = {"sbmg": range(1, 2), "tbmg": range(2, 3), "many": range(1, MAX_DIGITS + 1)}

STILL = "still"
# Each motion's first step, as (down, right).
DIRECTIONS = {
    "up then down": (-1, 0),
    "down then up": (1, 0),
    "left then right": (0, -1),
    "right then left": (0, 1),
    STILL: (0, 0),
}
MOTIONS = tuple(DIRECTIONS)

DIGITS = "0123456789"
OPERATORS = "+-×÷"
SYMBOLS = DIGITS + OPERATORS + "="  # Everything that is drawn; a symbol's id is its index.

ADDITION_LIMIT, TIMES_TABLE_LIMIT = 100, 12
LARGEST_NUMBER = TIMES_TABLE_LIMIT**2
LONGEST_COUNT = 21  # From 0 to 20.


@dataclass(frozen=True, order=True)
class MovingDigit:
    digit: int
    motion: str

    def __str__(self) -> str:
        action = STILL if self.motion == STILL else f"moving {self.motion}"
        return f"digit {self.digit} is {action}"


@dataclass(frozen=True, order=True)
class Sum:
    left: int
    operator: str
    right: int
    answer: int
    motion: str = STILL

    @property
    def symbols(self) -> str:
        """The glyphs in reading order, such as `9×9=81`."""
        return f"{self.left}{self.operator}{self.right}={self.answer}"

    def __str__(self) -> str:
        action = "" if self.motion == STILL else f" moving {self.motion}"
        return f"{self.left} {self.operator} {self.right} = {self.answer}{action}"


def digits_caption(digits: list[MovingDigit]) -> str:
    return " while ".join(map(str, digits))


def parse_canonical(caption: str) -> list[MovingDigit] | Sum:
    """The meaning of a canonical caption of digits, or of a plain sum."""
    if caption.startswith("digit "):
        clauses = [clause.split(" ", 3) for clause in caption.split(" while ")]
        return [MovingDigit(int(digit), action.removeprefix("moving ")) for _, digit, _, action in clauses]
    equation, _, motion = caption.partition(" moving ")
    left, operator, right, _, answer = equation.split(" ")
    return Sum(int(left), operator, int(right), int(answer), motion or STILL)


def all_sums(within: int = 20, tables: int = 10) -> list[Sum]:
    """+ and -, the times tables and their exact divisions. The defaults are those of the `math` data set."""
    sums = []
    for a in range(within + 1):
        for b in range(within + 1 - a):
            sums += [Sum(a, "+", b, a + b), Sum(a + b, "-", b, a)]
    for a in range(tables + 1):
        for b in range(tables + 1):
            sums.append(Sum(a, "×", b, a * b))
            if b:
                sums.append(Sum(a * b, "÷", b, a))
    return sums
