"""A part's key, and the test cell that stores it.

The cell calls `check_answer` twice. The second call has the key, and is among nbgrader's hidden
tests. So the key is in the course's `source/`, and nowhere in what students get.
"""

import ast
import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ensemble_lab._grader.runner.definitions import statements_of
from ensemble_lab._grader.typed.form import Form, as_read

#: The version of a stored key.
FORMAT = 1

_IMPORT = "from ensemble_lab.checks import check_answer"
_CALL = re.compile(r"^check_answer\(", re.MULTILINE)


@dataclass(frozen=True)
class Key:
    """All that marking a part needs. Its texts are Markdown, with TeX between dollar signs."""

    answer: float | str
    tolerance: float
    #: Other answers that the instructor has chosen to accept.
    also_accept: tuple[float | str, ...]
    #: Pairs of a wrong answer and the mistake that gives it.
    mistakes: tuple[tuple[float | str, str], ...]
    working: tuple[str, ...]
    #: For `find_section`.
    section: str

    @classmethod
    def from_stored(cls, stored: dict[str, Any], form: Form) -> Self:
        """The key in a test cell. An instructor may have edited it, so it is checked."""
        if stored.get("format") != FORMAT:
            raise ValueError(f"its key does not have format {FORMAT}: upgrade ensemble-lab")
        names = ["format", *cls.__dataclass_fields__]
        if set(stored) != set(names):
            raise ValueError(f"its key must have these entries, and no others: {', '.join(names)}")
        tolerance = stored["tolerance"]
        if type(tolerance) not in (int, float) or tolerance < 0:
            raise ValueError(f"its tolerance must be a number from 0 up, not {tolerance!r}")
        if not all(type(stored[name]) is list for name in ("also_accept", "mistakes", "working")):
            raise ValueError("its also_accept, mistakes and working must be lists, in [ ]")
        return cls(
            _checked(stored["answer"], form),
            tolerance,
            tuple(_checked(value, form) for value in stored["also_accept"]),
            tuple((_checked(value, form), str(words)) for value, words in stored["mistakes"]),
            tuple(map(str, stored["working"])),
            str(stored["section"]),
        )

    def source(self) -> str:
        """The key as Python, with a line for each entry, mistake and step."""
        lines = []
        for name, value in {"format": FORMAT, **vars(self)}.items():
            if isinstance(value, tuple) and value:
                items = [f"        {_literal(item)}," for item in value]
                lines += [f'    "{name}": [', *items, "    ],"]
            else:
                lines.append(f'    "{name}": {_literal(value)},')
        return "\n".join(["{", *lines, "}"])


class Check(NamedTuple):
    """What a test cell says of its part. A student's copy has no key."""

    assignment: str
    part: str
    form: Form
    key: Key | None = None

    def source(self) -> str:
        """The test cell. It imports `check_answer` itself, so that it works in any order."""
        call = f'check_answer("{self.assignment}", "{self.part}", '
        if self.form.letters:
            call += f'letters="{self.form.letters}"'
        else:
            call += f"decimals={self.form.decimals}"
        lines = [_IMPORT, f"{call})"]
        if self.key:
            hidden = f"{call}, key={self.key.source()})"
            lines += ["### BEGIN HIDDEN TESTS", hidden, "### END HIDDEN TESTS"]
        return "\n".join(lines)

    def key_text(self) -> str:
        """The answers that earn the points, for a marker."""
        assert self.key
        texts = []
        for answer in self.key.answer, *self.key.also_accept:
            texts.append(self.form.show(answer))
            if not isinstance(answer, str) and self.key.tolerance:
                lowest, highest = answer - self.key.tolerance, answer + self.key.tolerance
                texts[-1] += f" (from {self._bound(lowest)} to {self._bound(highest)})"
        return ", or ".join(texts)

    def _bound(self, value: float) -> str:
        return as_read(round(value, self.form.decimals + 2))


def calls_check_answer(source: str) -> bool:
    """Whether this is the test cell of a typed answer."""
    return _CALL.search(source) is not None


def read_check(source: str) -> Check:
    """The last call in a test cell. Raises ValueError, with the cause, if it cannot be read."""
    statements = statements_of(source)
    if statements is None:
        raise ValueError("it is not valid Python")
    calls = [_call(node) for node in statements if not isinstance(node, ast.ImportFrom)]
    if not calls:
        raise ValueError("it does not call check_answer")
    return calls[-1]


def _call(statement: ast.stmt) -> Check:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="check_answer")) as call):
            try:
                assignment, part = map(ast.literal_eval, call.args)
                options = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
                return _check(assignment, part, **options)
            except (TypeError, AttributeError):
                raise ValueError("its call of check_answer has the wrong arguments") from None
            except ValueError as error:
                if str(error).startswith("malformed node"):
                    raise ValueError("its values must be written out, as in 0.375") from None
                raise
    raise ValueError("it has code beside check_answer, which would not be run")


def _check(
    assignment: str, part: str, decimals: int = 0, letters: str = "", key: Any = None
) -> Check:
    if not re.fullmatch(r"\w+", part) or decimals not in range(11):
        raise TypeError
    form = Form(decimals, letters.upper())
    return Check(assignment, part, form, None if key is None else Key.from_stored(key, form))


def _checked(value: Any, form: Form) -> float | str:
    if form.letters and value not in list(form.letters):
        raise ValueError(f"its key has {value!r}, which is not one of the letters {form.letters}")
    if not form.letters and type(value) not in (int, float):
        raise ValueError(f"its key has {value!r} where a number without quotes must be")
    return value


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
