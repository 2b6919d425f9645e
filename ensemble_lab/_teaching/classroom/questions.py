"""What a notebook says of each question: its title, its words, and what a marker is given."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import is_grade, is_solution, is_task

from ensemble_lab._grader.runner.reading import grade_id
from ensemble_lab._teaching.classroom.master import Master
from ensemble_lab._teaching.classroom.rubrics import Scheme, read_scheme

_HEADING = re.compile(r"\s*#{1,6} +(.+)\n*")
_POINTS = re.compile(r" *\([\d.]+ (points?|marks?)\)$")


class Text(NamedTuple):
    """Markdown, and the pictures that were pasted into its cell."""

    source: str
    attachments: dict[str, dict[str, str]]

    @classmethod
    def of(cls, cell: NotebookNode) -> "Text":
        return cls(cell.source, cell.get("attachments", {}))


class Wording(NamedTuple):
    """A question as students were given it."""

    #: Its heading, and also its id if another question has the same heading.
    title: str
    words: list[Text]
    #: For one part of a longer problem: the text between the problem's heading and this part.
    earlier: list[Text]


def wordings(master: Master) -> dict[str, Wording]:
    """By graded cell id. They come from the released notebook, so they hold no model answer."""
    cells = master.released.cells
    found = {
        name: _wording(cells, position, name)
        for position, cell in enumerate(cells)
        if (name := grade_id(cell) or "") in master.points
    }
    uses = Counter(wording.title for wording in found.values())
    for name, wording in found.items():
        if uses[wording.title] > 1:
            found[name] = wording._replace(title=f"{wording.title}: {name.removeprefix('test_')}")
    return found


def schemes(master: Master) -> dict[str, Scheme]:
    """By cell id, for the questions that only a person can mark."""
    found = {}
    for cell in master.source.cells:
        if is_task(cell) or (is_grade(cell) and is_solution(cell)):
            is_code = cell.cell_type == "code"
            scheme = Scheme(f"````\n{cell.source}\n````") if is_code else read_scheme(cell.source)
            found[grade_id(cell) or ""] = scheme
    return found


def written_answer(
    master: Master, cells: Sequence[dict[str, Any]], position: int
) -> list[dict[str, Any]]:
    """In a student's cells: the answer at this position, and the cells that they added below it.

    A task's own cell holds only the question, and is left out.
    """
    given = {_first_line(cell.source) for cell in master.released.cells} - {""}
    answer = [] if cells[position]["nbgrader"].get("task") else [cells[position]]
    for cell in cells[position + 1 :]:
        if cell["nbgrader"] or _first_line(cell["source"]) in given:
            break
        if cell["source"].strip():
            answer.append(cell)
    return answer


def _first_line(source: str) -> str:
    """It names a given cell even after the instructor has reworded the rest."""
    return source.strip().partition("\n")[0]


def _wording(cells: Sequence[NotebookNode], position: int, name: str) -> Wording:
    """Read upwards to a heading. Text above the question before this one is only its setting."""
    words: list[Text] = []
    earlier: list[Text] = []
    part = words
    for cell in reversed(cells[: position + 1]):
        if cell is not cells[position] and (is_grade(cell) or is_task(cell)):
            part = earlier
        if cell.cell_type != "markdown" or is_solution(cell):
            continue
        if heading := _HEADING.match(cell.source):
            part.insert(0, Text.of(cell)._replace(source=cell.source[heading.end() :]))
            title = _POINTS.sub("", heading[1].strip()).replace("`", "")
            return Wording(title, words, earlier)
        part.insert(0, Text.of(cell))
    return Wording(name.removeprefix("test_"), words, earlier)
