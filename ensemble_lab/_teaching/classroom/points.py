"""Dropping or reweighting a question, before or after marking."""

import math
import re
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.reading import grade_id, is_test, marking
from ensemble_lab._teaching.classroom.deadlines import read_deadlines, settle
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.ledger import Ledger, open_ledger
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from ensemble_lab._teaching.classroom.grade.rescoring import rescore
from ensemble_lab._teaching.classroom.gradebook import graded_cells
from ensemble_lab._teaching.classroom.hand_marks import place_of, rescale_hand_marks
from ensemble_lab._teaching.classroom.master import (
    OUT_OF,
    Master,
    is_check_alone,
    load_master,
    scored_out_of,
)
from ensemble_lab._teaching.classroom.questions import schemes
from ensemble_lab._teaching.classroom.rubric_store import current_rubric, store_rubric
from ensemble_lab._teaching.classroom.writing import write_atomically

_MOST_POINTS = 10_000
_POINTS_OF_A_CHECK = re.compile(r"^(check\(.*\bpoints=)[\d.e+-]+", re.MULTILINE)


class Change(NamedTuple):
    """What `set_points` did."""

    cell: str
    before: float
    #: The points of the whole assignment.
    total: float
    #: How many hand marks have a new value.
    rescaled: int


def set_points(
    course: Course, name: str, question: str, points: float, marked_out_of: float | None = None
) -> Change:
    """Give a question new points. Every mark keeps its share of them, and penalties follow.

    A run that is cut short leaves the marks out of date, not wrong, and can be repeated.
    """
    if not (math.isfinite(points) and 0 <= points <= _MOST_POINTS):
        raise UserError(f"the points must be from 0 to {_MOST_POINTS}, not {points:g}")
    if marked_out_of is not None and not 0 < marked_out_of <= _MOST_POINTS:
        raise UserError(f"--marked-out-of must be above 0, and at most {_MOST_POINTS}")
    read_deadlines(course.root)  # A fault in it is reported before anything is changed.
    master = load_master(course, name)
    cell = _find_question(master, question)
    with one_writer(course), open_ledger(course, master) as ledger:
        _keep_rubric(ledger, cell)
        source = _with_points(master.source, cell, points)
        _write(course.source(name), source)
        changed = Ledger(ledger.gradebook, course, load_master(course, name))
        row = graded_cells(changed.entry)[cell]
        rescaled = rescale_hand_marks(ledger.gradebook, row, marked_out_of)
        rescore(changed)
        settle(ledger.gradebook, course.root, name)
        _write(course.release(name), changed.master.released)
    return Change(cell, master.points[cell], sum(changed.master.points.values()), rescaled)


def _keep_rubric(ledger: Ledger, name: str) -> None:
    """Store a question's rubric while its items are out of the points they were written for."""
    scheme = schemes(ledger.master).get(name)
    if scheme and scheme.items:
        row = graded_cells(ledger.entry)[name]
        db, place = ledger.db.connection(), place_of(row)
        store_rubric(db, place, current_rubric(db, place, scheme, row.max_score))
        ledger.db.commit()


def _find_question(master: Master, question: str) -> str:
    """The id of the cell that carries a question's points."""
    for cell in question, f"test_{question}":
        if cell in master.points:
            return cell
    known = ", ".join(cell.removeprefix("test_") for cell in master.points)
    raise UserError(f"{master.name} has no question {question!r}. It has: {known}")


def _with_points(source: NotebookNode, name: str, points: float) -> NotebookNode:
    notebook = deepcopy(source)
    [cell] = [cell for cell in notebook.cells if grade_id(cell) == name]
    if is_test(cell) and not is_check_alone(cell.source) and scored_out_of(cell) > 0:
        cell.metadata["ensemble_lab"] = {OUT_OF: scored_out_of(cell)}
    cell.source = _POINTS_OF_A_CHECK.sub(rf"\g<1>{points:g}", cell.source)
    marking(cell)["points"] = points
    return notebook


def _write(path: Path, notebook: NotebookNode) -> None:
    write_atomically(path, f"{nbformat.writes(notebook)}\n".encode())
