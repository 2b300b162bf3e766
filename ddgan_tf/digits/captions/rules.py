"""How people word captions: a table of rewrites, applied in order. Patterns are RE2.

The rules turn lower case words into upper case tokens and symbols. A word is dropped only where a rule
shows that it adds nothing, so any other word is left over and the caption is refused.

    "What's five plus three?"         5 + 3 = ?
    "3 + __ = 7, bouncing up/down"    3 + ? = 7 UD
    "a 2 and a 5 go left to right"    2 RL ; 5 RL
"""

Rule = tuple[str, str]

MOTION_TOKENS = {"UD": "up then down", "DU": "down then up", "LR": "left then right", "RL": "right then left"}
MOVING = "|".join(MOTION_TOKENS)
MOTION = f"{MOVING}|STILL"
_VALUE = r"(\d+|\?)"

_SMALL = (
    "zero one two three four five six seven eight nine "
    "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_PLURALS = ["zeros", "ones", "twos", "threes", "fours", "fives", "sixes", "sevens", "eights", "nines", "tens"]


def _words(words: str, token: str) -> Rule:
    return rf"\b(?:{words})\b", token


def _opposites(first: str, second: str, token: str) -> list[Rule]:
    joined = r"(?:, )?(?:(?:and then|and|then|than|/|-) (?:back )?(?:VERB )?(?:to )?)?"
    return [
        # "From right to left" names where it starts, so its first move is to the left.
        _words(f"(?:from )?{second} to {first}", token),
        _words(f"(?:first )?(?:to )?{first} {joined}{second}|(?:to )?{first} and back", token),
    ]


# Characters to words and symbols with single spaces round them.
SPELLING: list[Rule] = [
    (r"[’‘`]", "'"),
    (r"[−–—‐‒➖]", "-"),
    (r"[*✕✖⨯∗·⋅]", "×"),
    (r"[∕⁄]", "/"),
    ("➕", "+"),
    ("➗", "÷"),
    (r"_+|[□☐▢]|\[ *\]", " ? "),
    (r"[\"“”]", " "),
    (r"(\pL)-(\pL)", r"\1 \2"),
    (r"\bwhat'?s\b", "what is"),
    (r"n't\b", " not"),
    (r"(\d)'s\b", r"\1s"),
    ("&", " and "),
    (r"\d+|[^\pL\pM\d\s]", r" \0 "),
    (r"[\s\pZ]+", " "),
    (r"^ ?|[ .!]*$", " "),
]

NUMBERS: list[Rule] = [
    *(_words(word, f"{value}TENS") for value, word in enumerate(_TENS, 2)),
    *(_words(word, str(value)) for value, word in enumerate(_SMALL)),
    *(_words(word, f"{value} s") for value, word in enumerate(_PLURALS)),
    _words("nought|naught", "0"),
    (r"TENS ([1-9])\b", r"\1"),
    ("TENS", "0"),
    (r"\b([1-9]) hundred\b", r"\100"),
    _words("(?:a )?hundred", "100"),
    (r"\b([1-9])00 and (\d\d?)\b", r"\1 hundred \2"),  # 105, or 100 + 5? It is left unread.
]

# Politeness and articles.
FILLERS: list[Rule] = [
    (r"^ (?:please (?:, )?)?(?:(?:can|could) you )?(?:please |just )?", " "),
    (r"^ (?:show|draw|make|display|generate|create|animate|write|give) (?:me |us )?", " "),
    (r"^ (?:an? )?(?:video|clip|animation|gif) of ", " "),
    (r"(?:, )?\b(?:please|thanks|thank you) (?:\? )?$", ""),
    (r"\b(?:the|an?) (\d|digit|number|answer|result|sum|product|still|left|right|top|bottom)", r"\1"),
    (r"\b(?:digit|digits|number|numbers) (\d|\?)", r"\1"),
    # A question mark is a blank only where a number could stand.
    (r"\b(\d+|what|down|up|left|right|still) (?:\? )+$", r"\1 "),
]

MOTIONS: list[Rule] = [
    _words("move|moves|moving|go|goes|going|bounce|bounces|bouncing|slide|slides|sliding", "VERB"),
    _words("jump|jumps|jumping|travel|travels|travelling|traveling|hop|hops|hopping", "VERB"),
    _words("upward|upwards", "up"),
    _words("downward|downwards", "down"),
    _words("leftward|leftwards", "left"),
    _words("rightward|rightwards", "right"),
    _words("(?:from )?top to bottom", "DU"),
    _words("(?:from )?bottom to top|vertically", "UD"),
    _words("(?:from )?side to side|back and forth|horizontally|sideways", "LR"),
    *_opposites("up", "down", "UD"),
    *_opposites("down", "up", "DU"),
    *_opposites("left", "right", "LR"),
    *_opposites("right", "left", "RL"),
    _words(
        "(?:does |do )?not VERB|(?:stay|stays|staying|stand|stands|standing|sit|sits|sitting|remains) still", "STILL"
    ),
    _words("still|static|stationary|motionless", "STILL"),
    (rf"\bVERB ({MOVING})\b", r"\1"),
    (rf"(?:, )?\b(?:that |which )?(?:is |are )?(both |all |each )?(?:is |are )?({MOTION})\b", r"\1\2"),
]

SUMS: list[Rule] = [
    (r"^ (?:what is|how much is|what does|calculate|solve|work out) (?:: )?", " ASK "),
    (r"^ ASK (\d+) and (\d+)", r" \1 + \2"),
    (r"^ ASK (.*\d .*\d.*|(?:double|twice|half) .*)", r" \1"),
    _words("what|blank|something", "?"),
    (rf"\b(?:subtract|take away|take) {_VALUE} (?:away )?from {_VALUE}", r"\2 - \1"),
    (rf"{_VALUE} (?:less than|fewer than|subtracted from) {_VALUE}", r"\2 - \1"),
    (rf"{_VALUE} more than {_VALUE}", r"\2 + \1"),
    (rf"\b(?:add|sum of) {_VALUE} (?:and|to) {_VALUE}", r"\1 + \2"),
    (rf"\b(?:multiply|product of) {_VALUE} (?:by|and) {_VALUE}", r"\1 × \2"),
    (rf"\b(?:divide|share) {_VALUE} (?:by|between|among) {_VALUE}", r"\1 ÷ \2"),
    (r"\bdouble (\d+)", r"\1 + \1"),
    (r"\btwice (\d+)", r"2 × \1"),
    (r"\b(?:half of|halve) (\d+)", r"\1 ÷ 2"),
    _words("plus|added to|add", "+"),
    _words("minus|take away|takeaway|subtract|less", "-"),
    _words("times|x|multiplied by|lots of|groups of", "×"),
    _words("divided by|over|shared (?:equally )?(?:between|among|by)", "÷"),
    (rf"{_VALUE} [/:] {_VALUE}", r"\1 ÷ \2"),
    _words("(?:is )?equal to|equals|equal|is|are|make|makes|leaves|gives", "="),
    ("= = ", "= "),
    (rf"^ {_VALUE} and {_VALUE} =", r" \1 + \2 ="),
    (r"^ (\d+) (\d+) s =", r" \1 × \2 ="),
    (rf"(?:[,.;] )?(?:and |with )?(?:answer|result) ({MOTION}) $", r"\1 "),
    (rf"= (?:\? \? )?((?:{MOTION}) )?$", r"= ? \1"),
    (rf"^ (\d+ [-+×÷] \d+) (?:\? )?((?:{MOTION}) )?$", r" \1 = ? \2"),
    (rf"^ {_VALUE} = {_VALUE} ([-+×÷]) {_VALUE} ", r" \2 \3 \4 = \1 "),
]

# Only for captions that hold no sum.
DIGITS: list[Rule] = [
    (r"\b2 (\d) s\b", r"\1 and \1"),
    (r"\b3 (\d) s\b", r"\1 and \1 and \1"),
    (r"\b4 (\d) s\b", r"\1 and \1 and \1 and \1"),
    (r"^ both (\d+ and \d)", r" \1"),
    (r"(^ |and |, |while )STILL (\d+) (and |, |while |$)", r"\1\2 STILL \3"),
    (r"(^ |and |, |while )STILL (\d+) $", r"\1\2 STILL "),
    (", and ", "and "),
    *[(r"(\d) , (\d+ and )", r"\1 and \2")] * 2,
    (rf"^ (\d+) and (\d+) ({MOTION}) and ({MOTION}) (?:, )?respectively $", r" \1 \3 ; \2 \4 "),
    (rf"(\d and \d+) (?:both|all|each) ({MOTION})", r"\1 \2"),
    # In a list joined by "and", the motion at its end belongs to every digit.
    *[(rf"(\d) and (\d+) ({MOTION})", r"\1 \3 and \2 \3")] * 3,
    (rf"(\d) , (\d+ (?:{MOVING}))", r"\1 UNCLEAR \2"),
    (r"(?:, )?\b(?:and|while|whilst|but) |[,.] ", "; "),
    (r"(\d) (;|$)", r"\1 STILL \2"),
]

SUM_FORM = rf" {_VALUE} ([-+×÷]) {_VALUE} = {_VALUE} (?:({MOTION}) )?"
DIGITS_FORM = rf" \d+ (?:{MOTION}) (?:; \d+ (?:{MOTION}) )*"

# Words that mean something which no model draws: each gets a reason of its own.
OTHER_MOTIONS = (
    "diagonal|diagonally|spin|spins|spinning|rotate|rotates|rotating|circle|circles|circling|around|zigzag|"
    "zoom|zooming|grow|growing|shrink|shrinking|fall|falls|falling|shake|shaking|flip|flipping|randomly"
)
OTHER_LOOKS = (
    "red|orange|yellow|green|blue|purple|pink|brown|black|white|grey|gray|big|large|huge|small|tiny|bold|"
    "thick|thin|fast|faster|quickly|slow|slower|slowly|upside"
)
