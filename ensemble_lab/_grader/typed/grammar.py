"""What a typed answer may look like. An entry that these rules do not read is not certain.

An entry goes through `REWRITES`, and `RULES` must then match all of it. The patterns run in
Python and in JavaScript, so they use only what the two have in common.
"""

#: The kinds of answer. The question's form settles what a comma means; its key never does.
LETTER, WHOLE, SHORT, LONG = "letter", "whole", "1 or 2 places", "3 or more places"
_DECIMALS = SHORT, LONG
_NUMBERS = WHOLE, SHORT, LONG

MAX_LENGTH = 200
#: Added to every tolerance, so that floating point does not decide an entry at its very edge.
SLACK = 1e-9

#: No rule matches this, so a rewrite that leaves it refuses the entry.
_DOUBT = "?"
_QUOTE = "[\"'`“”„‘’«»]"
_DIGITS = r"(?:\d+\.?\d*|\.\d+)"
#: The digits before the first separator of thousands.
_THOUSANDS = r"(?<![\d.,])([1-9]\d{0,2})"
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NOUNS = (
    "bag|bean|bin|bit|class(?:es)?|classifier|beginner|error|feature|fold|label|leaf|leaves|"
    "learner|level|line|member|mistake|model|nat|node|point|round|row|sample|split|step|stump|"
    "tree|unit|vote|voter"
)
_LETTER_NOUNS = "answer|choice|class|feature|learner|letter|member|model|option|row|split|winner"


def _rewrite(pattern: str, replacement: str, *kinds: str) -> tuple[str, str, tuple[str, ...]]:
    return pattern, replacement, kinds or (LETTER, *_NUMBERS)


#: What Unicode's NFKC form would change in meaning: it makes 2² into 22, and 1½ into 11/2.
BEFORE_NFKC = [
    _rewrite("([⁺⁻]?[⁰¹²³⁴-⁹]+)", r"^(\1)"),
    _rewrite("([¼-¾⅐-⅞])", r"(\1)"),
]

#: Each is applied once to the whole entry, which is by now in NFKC form and in lower case.
REWRITES = [
    # Characters that keyboards and copied text bring
    _rewrite(r"[\u00ad\u200b-\u200f\u2060\ufeff]", ""),
    _rewrite(r"[\t-\r\x85\u2028\u2029]", " "),
    _rewrite(rf"[^ =]{_QUOTE} ?[+*]", _DOUBT),  # Python joins and repeats strings.
    _rewrite(rf"(?<!\d){_QUOTE}+|{_QUOTE}+(?!\d)", ""),  # 2'5 is 2.5 in Spain.
    _rewrite("[−‐-―]", "-"),
    _rewrite("[⁄∕÷]", "/"),
    _rewrite("[∙⋅•]", "·"),
    _rewrite("≥", ">="),
    _rewrite("≤", "<="),
    # TeX and Markdown
    _rewrite(r"\\+(?:left|right)\b|\$|\\+[()]", ""),
    _rewrite(r"\\+[,; ]", " "),
    _rewrite(r"\{,\}", ","),
    _rewrite(r"\\+(?:text|textbf|mathrm|mathbf|boxed)\{([^{}]*)\}", r" \1 "),
    _rewrite(r"\\+[dt]?frac\{([^{}]+)\}\{([^{}]+)\}", r"((\1)/(\2))"),
    _rewrite(r"\\+(?:times|cdot)", "*"),
    _rewrite(r"\\+(?=[a-z%])", ""),
    _rewrite(r"^ *\*+([^*]+)\*+[ .]*$", r"\1"),
    _rewrite(" +", " "),
    _rewrite("^ | $", ""),
    # Words
    _rewrite(r"\b(?:not|no(?![.] ?\d)|or|but|except|than|half|twice|double|times)\b", _DOUBT),
    _rewrite(r"\b(?:hundred|thousand|million)", _DOUBT),
    _rewrite(r"\b(?:per ?cent|pct)(?:age)?\b", "%"),
    *(_rewrite(rf"\b{word}\b", str(n), *_NUMBERS) for n, word in enumerate(_NUMBER_WORDS.split())),
    _rewrite(r"\b(?:minus|negative)\b", "-"),
    _rewrite(r"^(\d+) (?:out of|of|in) (\d+)", r"\1/\2", *_DECIMALS),
    # A raised point is a decimal point in one number alone. Between whole numbers it may be either.
    _rewrite(r"^([^\d(]*\d+)·(\d+\D*)$", r"\1.\2", *_DECIMALS),
    _rewrite(r"(?<![\d.])\d+·\d+(?![\d.])", _DOUBT),
    # Separators of thousands, and then decimal commas
    _rewrite(r"^(-?0), (\d+)$", r"\1,\2", *_DECIMALS),  # A formatter adds this space to a tuple.
    _rewrite(rf"{_THOUSANDS}([ ,_])(\d{{3}})\2(\d{{3}})(?!\d)", r"\1\3\4"),
    _rewrite(rf"{_THOUSANDS}[ _](\d{{3}})(?!\d)", r"\1\2"),
    _rewrite(rf"{_THOUSANDS},(\d{{3}}\.\d)", r"\1\2"),
    _rewrite(rf"^{_THOUSANDS}\.(\d{{3}},\d+)$", r"\1\2"),
    _rewrite(rf"^\D*{_THOUSANDS}(?:\.\d{{3}}|,000)\D*$", _DOUBT, WHOLE),
    _rewrite(rf"{_THOUSANDS},(\d{{3}})(?![\d,])", r"\1\2", WHOLE),
    _rewrite(rf"{_THOUSANDS},\d{{3}}(?!\d)", _DOUBT, SHORT),
    _rewrite(r"\blog\(.*\d,\d", _DOUBT),  # Python takes a base after the comma.
    _rewrite(r"(?<![\d.,])(\d+),(0{1,2})(?![\d,])", r"\1.\2", WHOLE),
    _rewrite(r"(?<![\d.,])(\d+),(\d+)(?![\d,]|\.\d)|^,(\d+)$", r"\1.\2\3", *_DECIMALS),
    # What looks like arithmetic, and may be something else
    _rewrite(rf"^[a-z =:]*(?!1(?:\.0*)?-){_DIGITS}-{_DIGITS}[a-z %]*$", _DOUBT),  # a range
    _rewrite(rf"/ ?{_DIGITS} ?%", _DOUBT),
    _rewrite(":-", _DOUBT),  # In "Answer:- 4" the dash is punctuation.
    _rewrite(r"\.\d{1,2}\.\.", _DOUBT),  # 0.3... may be a third.
    _rewrite(r"^(?:[^(\[{]*[(\[{]){21}", _DOUBT),  # too deep for Python's stack
    # Arithmetic as it is written by hand
    _rewrite(r"\*\*", "^"),
    _rewrite(r"[×·∗]|(?<=[\d)]) ?x ?(?=[\d(])", "*"),
    _rewrite(r"^0\*|\* ?10-\d", _DOUBT),  # 0x10, and a power of 10 whose ^ was lost
    _rewrite("√", "sqrt"),
    _rewrite(rf"(ln|sqrt) ?({_DIGITS})(?= ?(?:[=≈)]|$))", r"\1(\2)"),
    _rewrite(rf"((?:^|[-+=(]) ?(?:{_DIGITS}|\(1/2\))) ?(?=ln|sqrt)", r"\1*"),
    # A bare "log" has the base 10 on a calculator, e in Python and 2 in an entropy.
    _rewrite(r"\b(?:np|numpy|math)\.log\(", "ln("),
    _rewrite(r"\b(?:np|numpy|math)\.", ""),
    _rewrite(r", ?dtype=\w+", ""),
]

_NAME = "a-zα-ωħŷȳ"
#: A token may follow a space. The text of its group, if it has one, is a value.
TOKENS = {
    "NUMBER": rf"({_DIGITS}(?:e[-+]?\d+)?)(?!\d|\.\d)",
    "A_LETTER": r"([a-z])\b",
    "+": r"\+",
    "-": "-(?!>)",
    "*": r"\*",
    "/": "/",
    "^": r"\^",
    "%": "%",
    ",": ",",
    "(": r"[(\[{]",
    ")": r"[)\]}]",
    "SPACE_(": r"(?<= )\(",
    "E^": r"e ?\^",
    **{name.upper(): name for name in ("exp", "ln", "sqrt", "ceil", "floor", "round", "fraction")},
    "LOG2": r"log_?(?:2|\{2\})",
    "LOG10": r"log_?(?:10|\{10\})",
    # What NumPy prints around a number
    "TYPE": r"float(?:16|32|64)?|u?int(?:8|16|32|64)|array|decimal|str_?",
    "EQUALS": r"[,;]? ?(?:=>|->|~=|[=≈≃≅~→⇒]|approx\b\.?|so\b|i\.e\.|rounded(?: up| down)? to\b)",
    # A name or a formula in symbols. A number of its own in there could be another answer.
    "NAME_IS": rf"(?=\(*[{_NAME}])"
    rf"(?:[{_NAME}\u0300-\u036f _^+*/{{}}-]|(?<=[{_NAME}_^{{])\d|\([^()]*\))+?"
    r"(?:[=≈~→]|:=?| is\b:?| equals\b|(?= approx\b))",
    "ABOUT": r"(?:[=≈≃≅~→]|->|=>|(?:about|approx(?:imately)?|around|roughly|ca|ans(?:wer)?|exactly|"
    r"(?:it )?(?:approaches|tends to|converges to))\b\.?)",
    "BOUND": rf"at (?:least|most)|(?:[{_NAME}]\w* ?)?[<>]=",
    "NOUN": rf"(?:(?:in|on|at|after) )?(?:the )?(?:(?:{_NOUNS})(?: number| no\.?)? ?#?|l|#|no\.)"
    r"(?= ?\d)",
    "UNIT": rf"(?:st|nd|rd|th)\b(?: (?:{_NOUNS})\b)?|"
    rf"(?:(?:weak|square|squared|training|test) )?(?:{_NOUNS})s?\b(?:\^2|\^\(2\))?",
    "ROUNDING": r",? ?\(?(?:(?:rounded )?(?:to )?\d ?(?:d\.? ?p|s\.? ?f|decimals?(?: places?)?)|"
    r"rounded(?: up| down| off)?|approx(?:imately)?)\.?\)?(?=[ .]*$)",
    "LETTER_NOUN": rf"(?:(?:the|my) )?(?:{_LETTER_NOUNS})\b(?: is\b)? ?[:=]?|it is\b|its\b",
    "AFTER_LETTER": r"[.:)\]]+| ?-|wins\b",
    "END": "[.,;]*$",
}

#: A parsing expression grammar: of the choices between bars, the first that matches is taken.
#: `:name` applies an operation to the values before it, as in postfix notation.
RULES = {
    LETTER: "one_letter letter_again END",
    WHOLE: "NUMBER END | chain END :whole",
    SHORT: "chain END",
    LONG: "chain END",
    "one_letter": "LETTER_NOUN one_letter | TYPE one_letter | ( one_letter | A_LETTER after_letter",
    "after_letter": "AFTER_LETTER |",
    "letter_again": "one_letter :first |",
    # In `3/8 = 0.375` the last number is the answer, if the working leads to it.
    "chain": "quantity restated | ABOUT chain | BOUND quantity :whole | NAME_IS chain",
    "restated": "ROUNDING | EQUALS chain :last | SPACE_( chain ) :first |",
    "quantity": "NOUN NUMBER | sum unit",
    "unit": "UNIT |",
    "sum": "product terms",
    "terms": "+ product :add terms | - product :subtract terms |",
    "product": "signed factors",
    "factors": "* signed :multiply factors | / signed :divide factors |",
    "signed": "- power :negate | + power | power",
    "power": "E^ signed :exp | atom exponent",
    "exponent": "^ signed :power |",
    "atom": "NUMBER percent | group percent | TYPE group | function",
    "percent": "% :percent |",
    "group": "( sum )",
    "function": "EXP group :exp | LN group :ln | LOG2 group :log2 | LOG10 group :log10 "
    "| SQRT group :sqrt | CEIL group :ceil | FLOOR group :floor "
    "| ROUND ( sum , NUMBER ) :round | FRACTION ( sum , sum ) :divide",
}


def as_json() -> dict[str, object]:
    """All of the above, for `entries.js`."""
    tables = {"before": BEFORE_NFKC, "rewrites": REWRITES, "tokens": TOKENS, "rules": RULES}
    return {"maxLength": MAX_LENGTH, "slack": SLACK, **tables}
