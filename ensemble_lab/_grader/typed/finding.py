"""Finding a part's answer in a whole notebook. Grading and the student's own check both do so."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

from ensemble_lab._grader.runner.reading import grade_id
from ensemble_lab._grader.runner.wording import wording
from ensemble_lab._grader.typed.entries import Said, lines_of, said_in, sets_variable, variable
from ensemble_lab._grader.typed.form import Form
from ensemble_lab._grader.typed.parsing import Value

_PROBLEM = re.compile(r"## Problem (\d+)|(?:answer|test|written)_(\d+)|## Before you hand in")
#: A number that is shorter than a student's id.
_A_NUMBER = r"(?<!\w)\d{1,5}(?!\w)"
_VALUE = re.compile(r"\d+(?:[.,·]\d+)?|\b[A-Za-z]\b")
_PICTURE = r"\[picture |!\[|<img"
#: The start of a line that gives names a value.
_DEFINITION = re.compile(r"^[ \t]*+(?:def \w+|[^=\n]*+=)", re.MULTILINE)
_MAX_LENGTH = 4000


class Answer(NamedTuple):
    """What a student typed for a part, which is "" if it is blank, and its value if certain."""

    entry: str
    value: Value | None

    @property
    def waits(self) -> bool:
        """Whether only a marker can say what it earns."""
        return bool(self.entry) and self.value is None


class _Added(NamedTuple):
    """What a student wrote in one cell."""

    text: str
    is_code: bool
    #: The cell's name, if the assignment asks for an answer there.
    name: str
    #: The number of the problem under which it stands, or "".
    problem: str


class Work:
    """A student's cells, and those that they were given."""

    def __init__(self, cells: Sequence[Any], given: Iterable[Any]) -> None:
        self.cells = cells
        self.given = {cell.source for cell in given}

    def answer(self, part: str, form: Form) -> Answer:
        """An entry that waits holds all that a marker needs, so equal ones earn the same."""
        said = self.said(part)
        value = said.value(form)
        if value is not None:
            return Answer(said.given[-1] if said.given else said.rest[0], value)
        entry = said.text()
        if elsewhere := self._elsewhere(part, form, entry):
            entry = "\n\n".join([entry or "[blank]", "[In other cells]", *elsewhere])
        return Answer(_shortened(entry), None)

    def said(self, part: str) -> Said:
        """What the part's own cell says, with any other that sets its variable."""
        sources = []
        for name, is_code, source in self._with_answers:
            if name == variable(part) or (is_code and sets_variable(source, part)):
                sources.append(source)
            elif not is_code:
                sources += [line for line in source.splitlines() if sets_variable(line, part)]
        return said_in(sources, part)

    @cached_property
    def _with_answers(self) -> list[tuple[str, bool, str]]:
        """The answer cells, and those that name an answer's variable."""
        cells = ((grade_id(c) or "", c.cell_type == "code", c.source) for c in self.cells)
        return [cell for cell in cells if "answer_" in f"{cell[0]} {cell[2]}".lower()]

    def _elsewhere(self, part: str, form: Form, entry: str) -> list[str]:
        """What the student wrote in other cells that could be this answer, or that it uses."""
        problem, letter = re.findall(r"(\d*)(.*)", part)[0]
        label = rf"(?<![\d.]){problem}[ .(_]{{0,2}}{letter}\b|\b(?:problem|q\w*) ?{problem}\b"
        value = rf"\b[{form.letters}]\b" if form.letters else _A_NUMBER
        near, far, unused = [], [], []
        for cell in self._added:
            if cell.name == variable(part) or (cell.is_code and sets_variable(cell.text, part)):
                continue
            is_near = cell.problem == problem
            if re.search(label, cell.text, re.IGNORECASE) or (is_near and not _is_taken(cell)):
                near.append(cell.text)
            elif _is_loose(cell) and re.search(f"{value}|{_PICTURE}", cell.text, re.IGNORECASE):
                far.append(cell.text)
            elif cell.is_code:
                unused.append(cell.text)
        return near + far + _definitions("\n".join([entry, *near]), unused)

    @cached_property
    def _added(self) -> list[_Added]:
        added = []
        problem = ""
        for cell in self.cells:
            name, is_code = grade_id(cell) or "", cell.cell_type == "code"
            if heading := _PROBLEM.match(name if name or is_code else cell.source):
                problem = heading[1] or heading[2] or ""
            if text := self._own_text(cell):
                added.append(_Added(text, is_code, name, problem))
        return added

    def _own_text(self, cell: Any) -> str:
        lines = []
        if cell.source not in self.given:
            lines = [line.rstrip() for line in cell.source.splitlines()]
            lines = [line for line in lines if wording(line) not in self._given_lines]
        if cell.cell_type == "code":
            lines = list(filter(lines_of, lines))
        for name, picture in cell.get("attachments", {}).items():
            if f"attachment:{name}" in "".join(lines):
                lines.append(f"[picture {name} {_digest(str(picture))}]")
        return "\n".join(lines)

    @cached_property
    def _given_lines(self) -> set[str]:
        return {"", *(wording(line) for source in self.given for line in source.splitlines())}


def entry_of(cells: Sequence[Any], part: str) -> str:
    """What a repaired notebook has for a part, to show to its student."""
    return _shortened(Work(cells, []).said(part).text())


def _is_taken(cell: _Added) -> bool:
    """Whether a cell holds no more than one answer to another part."""
    said = said_in([cell.text], cell.name.removeprefix("answer_"))
    forms = Form(0), Form(3), Form(letters=ascii_uppercase)
    has_one_value = cell.name.startswith("answer_") and len(_VALUE.findall(said.text())) < 2
    return has_one_value or (bool(cell.name) and any(said.value(f) is not None for f in forms))


def _is_loose(cell: _Added) -> bool:
    """Whether a cell is neither another question's answer nor a calculation for one."""
    return not cell.name and not (cell.is_code and cell.problem)


def _definitions(text: str, code: list[str]) -> list[str]:
    """The cells that define a name in the text, or a name in one of those cells."""
    defined = {cell: _names(" ".join(_DEFINITION.findall(cell))) for cell in code}
    found: set[str] = set()
    waiting = [text]
    while waiting:
        names = _names(waiting.pop())
        needed = {cell for cell in code if names & defined[cell]} - found
        found |= needed
        waiting += needed
    return [cell for cell in code if cell in found]


def _names(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", text))


def _shortened(entry: str) -> str:
    if len(entry) <= _MAX_LENGTH:
        return entry
    return f"{entry[:_MAX_LENGTH]}\n[cut short {_digest(entry)}: see the notebook]"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
