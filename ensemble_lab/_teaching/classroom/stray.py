"""Stray work: whatever a student added, outside an answer's own cell, that could be the answer.

An empty answer gets an automatic 0 only if there is none. A marker is shown all of it, so it is
part of the work that a hand mark belongs to.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from nbformat import NotebookNode
from nbgrader.utils import is_grade

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import is_notebook, is_too_large
from ensemble_lab._grader.runner.reading import (
    grade_id,
    is_answer,
    new_cell,
    printable,
    read_notebook,
)
from ensemble_lab._grader.runner.wording import Labels, is_untouched, squeezed, wording
from ensemble_lab._teaching.classroom.digests import file_digest
from ensemble_lab._teaching.classroom.master import Master
from ensemble_lab._teaching.classroom.prose import has_prose

#: In the metadata of a notebook in `autograded/`.
KEY = "ensemble_lab_stray"
#: With more files than this, none is opened to see whether it is only code.
_MOST_FILES = 50
_LARGEST_MODULE_MB = 1
_SHORT_LINE = 20
_BINARY_DATA = (".npy", ".npz", ".pkl", ".pickle", ".pyc", ".joblib")
_TEXT_DATA = (".csv", ".tsv", ".json")
_PICTURE = re.compile(r"!\[|<img")
_HEADING = re.compile(r"(?m)^#{1,6} +(.+)")
_QUESTION_NUMBER = re.compile(
    r"(?:\b(?:question|problem|answer|q) ?|^\W*)(\d+)\b(?!\.\d)", re.I | re.M
)
_SEVERAL_QUESTIONS = re.compile(r"\b(both|all|two|other|previous|next) (\w+ )?(questions?|answers)")


@dataclass(frozen=True)
class Stray:
    """One submission's stray work."""

    #: Each has `cell_type`, `source` and `attachments`. `file` names the file that it is in, unless
    #: that is the graded notebook. `under` is the heading above it. `answer` is the id of the
    #: written answer that it is, if that seems to answer another question too.
    cells: list[dict[str, Any]] = field(default_factory=list)
    #: A digest of each document, by its path within the submission.
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        """From the metadata of a graded notebook."""
        return cls(**metadata.get(KEY, {}))

    def __bool__(self) -> bool:
        return bool(self.cells or self.files)

    @property
    def documents(self) -> list[Any]:
        """The work that the reader of typed answers does not see: other files, and pictures."""
        unread = [cell for cell in self.cells if cell["file"] or _PICTURE.search(cell["source"])]
        return [*self.files.values(), *([cell["source"], cell["attachments"]] for cell in unread)]

    def beside(self, answer: str) -> list[Any]:
        """What a marker is shown beside an answer, without the names of files and headings."""
        cells = [[c["source"], c["attachments"]] for c in self.cells if c["answer"] != answer]
        return [*cells, *sorted(self.files.values())]


def find_stray(
    master: Master, handed: NotebookNode, repaired: NotebookNode, others: Mapping[str, Path]
) -> Stray:
    """From a notebook before and after its repair, and the student's other files by their paths."""
    written = [cell for cell in repaired.cells if is_answer(cell) and is_grade(cell)]
    search = _Search(master, written)
    cells = [*search.added(handed.cells), *_answers_to_several(master, written)]
    search.know(handed.cells)
    code = "\n".join(cell.source for cell in handed.cells if cell.cell_type == "code")
    files = {}
    for name, path in others.items():
        suffix = path.suffix.lower()
        if suffix in _BINARY_DATA or (suffix in _TEXT_DATA and path.name in code):
            continue
        theirs = _cells_of(path) if len(others) <= _MOST_FILES else None
        if theirs is None:
            files[printable(name)] = file_digest(path)
        else:
            cells += search.added(theirs, printable(name))
    return Stray(cells, files)


class _Search:
    """Finds the cells with lines that are neither the assignment's nor in a written answer."""

    def __init__(self, master: Master, written: Sequence[NotebookNode]) -> None:
        self.labels = Labels(master.released.cells)
        self.typed = master.typed_cells
        self.written = {grade_id(cell) for cell in written}
        #: If a person marks some code, then any code could be that answer.
        self.all_code = any(cell.cell_type == "code" for cell in written)
        self.code: set[str] = set()
        self.text = {""}
        self.know([*master.released.cells, *written])

    def know(self, cells: Sequence[NotebookNode]) -> None:
        lines = [line for cell in cells for line in cell.source.splitlines()]
        self.code.update(map(squeezed, lines))
        self.text.update(map(wording, lines))

    def added(self, cells: Sequence[NotebookNode], file: str = "") -> Iterator[dict[str, Any]]:
        heading, is_below = "", False
        for cell in cells:
            if self._is_stray(cell, file, is_below):
                yield _entry(cell, file=file, under=heading) | self._shortened(cell)
            elif cell.cell_type == "markdown":
                heading = [heading, *_HEADING.findall(cell.source)][-1]
                is_below = self.labels.of(cell) in self.written

    def _shortened(self, cell: NotebookNode) -> dict[str, str]:
        """Text without the assignment's own sentences. Short lines, such as `$$`, stay."""
        if cell.cell_type == "code":
            return {}
        lines = cell.source.splitlines()
        own = [line for line in lines if len(line) < _SHORT_LINE or self._is_new(line)]
        return {"source": "\n".join(own).strip()}

    def _is_new(self, line: str) -> bool:
        return squeezed(line) not in self.code and wording(line) not in self.text

    def _is_stray(self, cell: NotebookNode, file: str, is_below_an_answer: bool) -> bool:
        label = self.labels.of(cell)
        lines = cell.source.splitlines()
        if cell.cell_type != "code" or label in self.written or (self.all_code and not label):
            return any(map(self._is_new, lines))
        if label in self.typed and not file:
            return False  # The reader of typed answers sees to it.
        return any(squeezed(line) not in self.code for line in lines) and (
            label in self.typed or has_prose(cell.source, self.code, is_below_an_answer)
        )


def _entry(cell: NotebookNode, file: str = "", under: str = "", answer: str = "") -> dict[str, Any]:
    content = {"cell_type": cell.cell_type, "source": cell.source}
    content["attachments"] = cell.get("attachments", {})
    return content | {"file": file, "under": under, "answer": answer}


def _cells_of(path: Path) -> list[NotebookNode] | None:
    """The cells of another notebook, or a module as one cell. None for any other file."""
    try:
        if is_notebook(path.name):
            return read_notebook(path).cells
        if path.suffix == ".py" and not is_too_large(path.stat().st_size, _LARGEST_MODULE_MB):
            return [new_cell("code", path.read_text("utf-8-sig", "replace"))]
    except (UserError, PermissionError):
        pass
    return None


def _answers_to_several(master: Master, written: list[NotebookNode]) -> Iterator[dict[str, Any]]:
    """If an answer is empty: the other answers that speak of a question that is not their own."""
    heading, headings, empty = "", {}, set()
    theirs = {grade_id(cell): cell for cell in written}
    for cell in master.released.cells:
        if (name := grade_id(cell)) in theirs:
            headings[name] = heading
            if is_untouched(theirs[name].source, cell):
                empty.add(name)
        elif cell.cell_type == "markdown":
            heading = [heading, *_HEADING.findall(cell.source)][-1]
    numbers = {number for name in empty for number in re.findall(r"\d+", headings[name])[:1]}
    for name, cell in theirs.items():
        named = numbers.intersection(_QUESTION_NUMBER.findall(cell.source))
        if (
            empty
            and name not in empty
            and (named or _SEVERAL_QUESTIONS.search(cell.source.lower()))
        ):
            yield _entry(cell, under=headings[name], answer=name or "")
