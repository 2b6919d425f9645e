"""What one cell says of a part, in text that need not be valid Python.

`answer_1a = 0,375` is a tuple to Python, and `answer_1a = 37.5%` is a syntax error. Here both are
just the text after the equals sign.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ensemble_lab._grader.typed.form import Form
from ensemble_lab._grader.typed.parsing import Value, agree

_QUOTES = "\"'`“”„‘’«»´"
_HIDDEN = re.compile("[\u200b-\u200f\u2060\ufeff]")
#: A string, a comment, a run of ordinary characters, or any one other.
_PIECE = re.compile(r'''(?s:""".*?""")|"[^"\n]*"|'[^'\n]*'|#.*|[^"'#;()\n]+|(?s:.)''')
#: What holds no answer: an import, a check, an empty or bare variable, and nbgrader's stub.
_IDLE = re.compile(
    r"(?:from \S+ )?import [\w ,.*]+|check_(?:answer|notebook)\(.*\)|raise NotImplementedError\(\)"
    rf"|answer_\w+(?: ?=[ {_QUOTES}]*)?|print\(answer_\w+\)"
    r"|# ?YOUR CODE HERE|#+(?: (?:BEGIN|END) SOLUTION)?"
)
#: A step of a calculation, which says nothing of the answer by itself.
_STEP = re.compile(r"\w+ ?=(?!=).*|print\(.*\)")
_PLAIN = re.compile(rf"[{_QUOTES}]*(?:[-+−]?[\d.,]*\d ?%?|[A-Za-z])[{_QUOTES}]*")
#: The last word of a comment, unless it ends a calculation. `# or 0.4` may be a second answer.
_LAST_WORD = re.compile(r"(?:^#+|[\w,.:;#] )(\S{1,30}?)[.?!]*$")


class Said(NamedTuple):
    """What cells say of a part."""

    #: What its variable is given, apart from empty quotation marks.
    given: list[str]
    #: The other statements and comments of those cells.
    rest: list[str]

    def value(self, form: Form) -> Value | None:
        """The answer, if there is one and all that could be an answer agrees with it."""
        statements = [line for line in self.rest if not line.startswith("#")]
        if not self.given and not (statements and _PLAIN.fullmatch(statements[0])):
            return None  # A calculation without the variable may be unfinished working.
        if any(line.partition("=")[0].strip() in self.given for line in statements if "=" in line):
            return None  # After `b = "C"`, the answer `b` is a variable.
        others = [line for line in statements if not _STEP.fullmatch(line)]
        ends = [_LAST_WORD.search(line) for line in self.rest if line.startswith("#")]
        words = [found[1] for found in ends if found and _PLAIN.fullmatch(found[1])]
        others += [word for word in words if form.read(word) is not None]
        first, *values = map(form.read, dict.fromkeys([*reversed(self.given), *others]))
        tolerance = form.rounding if form.decimals else 0
        for value in values:
            if first is None or value is None or not agree(first, value, tolerance):
                return None
        return first

    def text(self) -> str:
        """All of it, a line each, without what differs between two ways to type one entry."""
        return "\n".join(dict.fromkeys(self.given + self.rest))


def variable(part: str) -> str:
    """The name of a part's variable, which is also the id of its answer cell."""
    return f"answer_{part}"


def blank_answer(part: str) -> str:
    """A part's answer cell as students get it."""
    return f'{variable(part)} = ""'


def sets_variable(source: str, part: str) -> bool:
    """Whether a cell gives the part's variable a value, or changes it."""
    pattern = rf"(?:^|[;:,])[ \t`]*+{variable(part)}\b[^\n=]{{0,200}}(?::|(?<![!<>])=(?!=))"
    return variable(part) in source.lower() and bool(re.search(pattern, source, re.I | re.M))


def said_in(sources: list[str], part: str) -> Said:
    """What these cells say, if each is about the part."""
    said = Said([], [])
    assignment = re.compile(rf"`*{variable(part)} ?(?:=(?!=)|:(?!.*=))(.*)", re.IGNORECASE)
    for source in sources:
        for line in lines_of(source):
            if not (found := assignment.fullmatch(line)):
                said.rest.append(line)
            elif entry := found[1].strip(f" {_QUOTES}"):
                has_inner_quotes = any(quote in entry for quote in _QUOTES)
                said.given.append(found[1].strip() if has_inner_quotes else entry)
    return said


def lines_of(source: str) -> list[str]:
    """A cell's statements and comments that could hold an answer, each with single spaces."""
    lines = (" ".join(line.split()) for line in _statements(_HIDDEN.sub("", source)))
    return [line for line in lines if line.strip(_QUOTES) and not _IDLE.fullmatch(line)]


def _statements(source: str) -> Iterator[str]:
    """Split at each comment, semicolon and line end that is outside strings and brackets."""
    pieces: list[str] = []
    comments = []
    depth = 0
    for piece in _PIECE.findall(source):
        depth += (piece == "(") - (piece == ")")
        if piece.startswith("#"):
            comments.append(piece)
        elif piece in ";\n" and depth <= 0:
            yield "".join(pieces)
            pieces, depth = [], 0
        else:
            pieces.append(piece)
    yield "".join(pieces)
    yield from comments
