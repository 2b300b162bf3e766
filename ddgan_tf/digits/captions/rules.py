"""How people word captions: a table of rewrites, applied in order. Patterns are RE2.

The rules turn lower case words into upper case tokens and symbols. A word is dropped only where a rule
shows that it adds nothing, so any other word is left over and the caption is refused.

    "What's five plus three?"         5 + 3 = ?
    "3 + __ = 7, bouncing up/down"    3 + ? = 7 UD
    "count back from 5"               RANGE 5 1 1
    "a 2 and a 5 go left to right"    2 RL ; 5 RL
"""

Rule = tuple[str, str]

MOTION_TOKENS = {"UD": "up then down", "DU": "down then up", "LR": "left then right", "RL": "right then left"}
MOVING = "|".join(MOTION_TOKENS)
MOTION = f"{MOVING}|STILL"
_TERM = r"(?:\d+|\?|\[\d+\])"
_VALUE = f"({_TERM})"
_N = r"(\d+)"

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


BEFORE_FOLDING: list[Rule] = [(r"(^|[^\d\s]\s*)(?:½|\b1/2)\s*(?i:of)\b", r"\1 half of")]

# Characters to words and symbols with single spaces round them. A blank is _ until question marks are gone.
SPELLING: list[Rule] = [
    (r"[\s\pZ]+", " "),
    # A worksheet's bullets and question numbers. "1. 2" is two digits, so a number with a point needs a sum after it.
    (r"^ ?(?:[•◦▪‣·]|\(?(?:\d\d?|[a-l])\)|q(?:uestion)? ?\d\d?(?:[:)]|\.? ))", ""),
    (
        r"^ ?\d\d?\. (.*(?:[+×÷=<>*_□⬜]|\d ?[-−–x/] ?\d|\b(?:what|plus|add|minus|take|times|count|double|half)\b).*)",
        r"\1",
    ),
    *[(r"(\d),(\d+|_+|\?),", r"\1, \2, ")] * 2,
    (r"(, \d+),(\d)", r"\1, \2"),
    (r"(\d)\.(\d)|\B\.(\d)", r"\1 POINT \2\3"),
    (r"(\d),(\d)", r"\1 COMMA \2"),
    (r"^( ?\d+(?:,? \d+)+) \? ?$", r"\1 _"),
    (r"[’‘`]", "'"),
    (r"[−–—‐‒➖]", "-"),
    (r"[*✕✖⨯∗·⋅]", "×"),
    (r"[∕⁄]", "/"),
    ("➕", "+"),
    ("➗", "÷"),
    (r"([\d,+×÷x*/-]) ?\.{3,} ?$", r"\1 _"),
    (r"\.+ ?$", ""),
    (r"_+|\.{3,}|[□☐▢⬜◻◽○◯]|\[ *\?? *\]|\( *\)", " _ "),
    (r"[\"“”]", " "),
    (r"(\pL)-(\pL)", r"\1 \2"),
    (r"\bwhat'?s\b", "what is"),
    (r"\blet'?s\b", "let us"),
    (r"n't\b", " not"),
    (r"(\d)'s\b", r"\1s"),
    ("&", " and "),
    (r"\d+|[^\pL\pM\d\s]", r" \0 "),
    (r"[\s\pZ]+", " "),
    (r"^ ?|[ .!]*$", " "),
    (r"\[ (\d+|[<>=]) \]", r"[\1]"),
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
    (r"^ (\d+) and (\d+) \? $", r" \1 + \2 "),
    (r"^ (?:please (?:, )?)?(?:(?:can|could) you |let us )?(?:please |just )?(?:tell (?:me|us) )?", " "),
    (r"^ (?:complete|fill in the (?:blank|gap|box)|(?:find|fill in|what is) the missing number) (?:[:.?] |in )?", " "),
    (r"^ numbers (?:from )?(\d+) (?:-|to) (\d+) $", r" count from \1 to \2 "),
    (r"^ (?:show|draw|make|display|generate|create|animate|write|give) (?:me |us )?", " "),
    (r"^ (?:an? )?(?:video|clip|animation|gif) of ", " "),
    (r"(?:, )?\b(?:please|thanks|thank you) (?:\? )?$", ""),
    (r"\b(?:the|an?) (\d|digit|number|answer|result|sum|total|difference|product|still|left|right|top|bottom)", r"\1"),
    (r"^ digit (\d\d+) $", r" \1 STILL "),
    (r"\b(?:digit|digits|number|numbers) ([\d_?])", r"\1"),
    (r"\b(?:what|which) number\b", "what"),
    # A question mark is a blank only where a number could stand.
    (r"(\d\]?|_|\b(?:what|down|up|left|right|still|many|more|all|altogether|together|total|next|s)) (?:\? )+$", r"\1 "),
    (r"^ (\d+) _ $", r" \1 "),
    ("_", "?"),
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

COUNTING: list[Rule] = [
    (rf"^ count (?:on|up) {_N} from {_N}|^ from {_N} (?:, )?count on {_N}", r" \2\3 + \1\4"),
    (rf"^ count back {_N} from {_N}", r" \2 - \1"),
    (rf"^ what (?:comes|is) (?:just |next )?after {_N} $", r" COUNT \1 ? "),
    (rf"^ what (?:comes|is) (?:just )?before {_N} $", r" COUNT ? \1 "),
    (rf"^ what (?:comes|is) between {_N} and {_N} $", r" COUNT \1 ? \2 "),
    (r"^ what (?:comes|is) next (?:[:?,] )?([\d, ]*\d) (?:, )?(?:\? )?$", r" COUNT \1 ? "),
    (r"^ ([\d, ]*\d) (?:[,.] )?what (?:comes|is) next $", r" COUNT \1 ? "),
    (r"^ (?:skip )?count (?:back|backward|backwards|down) ", " BACK "),
    (r"^ (?:skip )?count (?:up |on |forward |forwards )?", " COUNT "),
    (rf"^ (COUNT|BACK) (.*?)(?:by|in|in steps of) {_N} (?:s )?(.*)", r" \1 \2\4STEP \3 "),
    (r"^ ((?:COUNT|BACK) (?:from \d+ )?(?:(?:up |down |back )?to \d+ )?)$", r" \1STEP 1 "),
    (rf"^ COUNT {_N} (?:to|-) {_N} $", r" RANGE \1 \2 1 "),
    (rf"^ (?:COUNT|BACK) from {_N} (?:up |down |back )?to {_N} STEP {_N} $", r" RANGE \1 \2 \3 "),
    (rf"^ COUNT (?:up )?to {_N} STEP {_N} $", r" RANGE \2 \1 \2 "),
    (rf"^ BACK from {_N} STEP {_N} $", r" RANGE \1 \2 \2 "),
    (rf"^ COUNT from {_N} STEP {_N} $", r" RANGE \1 ? \2 "),
    (rf"^ COUNT STEP {_N} $", r" RANGE \1 ? \1 "),
]

_MORE, _LESS = "greater|bigger|larger|more|higher", "less|fewer|smaller|lower"
COMPARISONS: list[Rule] = [
    (rf"^ how (?:many|much) (?:{_MORE}) is {_N} than {_N}", r" \1 - \2"),
    (rf"^ how (?:many|much) (?:{_LESS}) is {_N} than {_N}", r" \2 - \1"),
    (
        rf"^ which is (?:{_MORE}|{_LESS}) (?:[:,?] )?{_N} or {_N} $|^ compare {_N} (?:and|with|to) {_N} $",
        r" \1\3 [?] \2\4 ",
    ),
    (rf"^ is {_N} (?:(?:{_MORE}|{_LESS}) than|equal to) {_N} $", r" \1 [?] \2 "),
    (rf"\bis (?:{_MORE}) than\b", ">"),
    (rf"\bis (?:{_LESS}) than\b", "<"),
]

SUMS: list[Rule] = [
    (
        r"^ (?:what|how many|how much) (?:more )?(?:(?:do|must|should|can) (?:i|you|we) (?:need to |have to )?add to"
        rf"|(?:must|should) be added to|goes with) {_N} to (?:make|get|reach) {_N}",
        r" \1 + ? = \2",
    ),
    (rf"^ how many {_N} s (?:are (?:there )?)?(?:in|make) {_N}", r" \2 ÷ \1"),
    (r"^ what (.*\d) is (?:\? )?$", r" ASK \1 "),
    (
        r"^ (?:what|how much|how many) (?:is|are) |^ (?:what does|what do|calculate|solve|work out|find) (?:: )?",
        " ASK ",
    ),
    (r"^ (?:ASK )?(.*\d) (?:altogether|together|in all|in total) $", r" ASK \1 "),
    (rf"\b(?:add|sum of|total of) {_VALUE} (?:,|and) {_VALUE} (?:, )?(?:,|and) {_VALUE}", r"\1 + \2 + \3"),
    (rf"^ ASK {_N} (?:,|and) {_N} (?:, )?and {_N}", r" \1 + \2 + \3"),
    (rf"\bdifference between {_N} and {_N}", r"( \1 DIFFERENCE \2 )"),
    (r"^ ASK (\d+) and (\d+)", r" \1 + \2"),
    (r"^ ASK (.*\d .*\d.*|(?:double|twice|half) .*|\d+ (?:doubled|halved) )", r" \1"),
    _words("what|blank|something|how many more|how many", "?"),
    (rf"\b(?:subtract|take away|take) {_VALUE} (?:away )?from {_VALUE}", r"( \2 - \1 )"),
    (rf"{_VALUE} (?:less than|fewer than|subtracted from) {_VALUE}", r"( \2 - \1 )"),
    (rf"{_VALUE} more than {_VALUE}", r"( \2 + \1 )"),
    (rf"\badd {_VALUE} to {_VALUE}", r"( \2 + \1 )"),
    (rf"\b(?:add|sum of|total of) {_VALUE} and {_VALUE}", r"( \1 + \2 )"),
    (rf"\b(?:multiply|product of) {_VALUE} (?:by|and) {_VALUE}", r"\1 × \2"),
    (rf"\b(?:divide|share) {_VALUE} (?:by|between|among) {_VALUE}", r"\1 ÷ \2"),
    (r"\bdouble (\d+)|(\d+) doubled", r"( \1\2 + \1\2 )"),
    (r"\btwice (\d+)", r"2 × \1"),
    (r"\b(?:half of|half|halve) (\d+)|(\d+) halved", r"\1\2 ÷ 2"),
    _words("plus|added to|add", "+"),
    _words("minus|take away|takeaway|subtract|less", "-"),
    _words("times|x|multiplied by|lots of|groups of|sets of|rows of", "×"),
    _words("divided by|over|shared (?:equally )?(?:between|among|by)", "÷"),
    (rf"{_VALUE} [/:] {_VALUE}", r"\1 ÷ \2"),
    _words("(?:is )?equal to|(?:is )?the same as|equals|equal|is|are|make|makes|leaves|gives", "="),
    ("= = ", "= "),
    # A phrase stands only as a whole side: "10 - double 3" is not 10 - 3 + 3.
    *[(r"(^ |[=<>] )\( ([^()]*) \) ([^-+×÷]|$)", r"\1\2 \3")] * 2,
    *[(rf"^ ((?:{_TERM} \+ )?{_TERM}) and ({_TERM}(?: and {_TERM})? =)", r" \1 + \2")] * 2,
    (rf"^ {_VALUE} = {_VALUE} and {_VALUE} $", r" \1 = \2 + \3 "),
    (r"^ (\d+) (\d+) s (=|$)", r" \1 × \2 \3"),
    (rf"(?:[,.;] )?(?:and |with )?(?:answer|result) ({MOTION}) $", r"\1 "),
    (rf"= (?:\? \? )?((?:{MOTION}) )?$", r"= ? \1"),
    (rf"^ (\d+(?: (?:[-+×÷]|DIFFERENCE) \d+)+) (?:\? )?((?:{MOTION}) )?$", r" \1 = ? \2"),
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

_SIDE = rf"{_TERM}(?: [×÷] {_TERM}|(?: [-+] {_TERM}){{0,2}})"
# The left side, the relation, the right side and the motion.
SUM_FORM = rf" ({_SIDE}) ([=<>]|\[[=<>?]\]) ({_SIDE}) (?:({MOTION}) )?"
# "3 4" and "3, 4" are too short to be taken for counting unasked.
COUNT_FORM = rf" RANGE \d+ (?:\d+|\?) \d+ | COUNT (?:{_TERM} (?:, )?){{2,}}| (?:{_TERM} (?:, )?){{3,}}"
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
