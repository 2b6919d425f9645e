"""Reading an assignment's grades and comments from the gradebook, with one query for each."""

from collections import defaultdict
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import select

from ensemble_lab._teaching.classroom.hand_marks import noted_hand_marks
from ensemble_lab._teaching.classroom.seen_work import WORK

OUTDATED = (
    "A hand mark was given to an earlier version of this work. It does not count until you mark "
    "the work again, with `ensemble-lab mark` or in formgrader."
)
_OLD_COMMENT = "(On an earlier version of this work.) "
_IS_CURRENT = WORK.c.seen == WORK.c.work


class Grade(NamedTuple):
    """What the gradebook holds for one student and one question."""

    automatic: float | None
    by_hand: float | None
    extra_credit: float
    #: Whether a hand mark or extra credit was given to other work than was last graded.
    is_outdated: bool
    #: A digest of the submission that was last graded into the gradebook.
    files: str
    #: The points that the hand mark was given out of; None if they have not changed since.
    out_of: float | None
    id: str


def read_grades(gradebook: api.Gradebook, entry: api.Notebook) -> dict[str, dict[str, Grade]]:
    """By student and cell id. A student with no entry has an empty one."""
    table, noted = api.Grade, noted_hand_marks(gradebook)
    columns = (table.auto_score, table.manual_score, table.extra_credit, _IS_CURRENT, WORK.c.files)
    found: dict[str, dict[str, Grade]] = defaultdict(dict)
    for student, cell, id, *values in _rows(gradebook, entry, table, table.id, *columns):
        automatic, by_hand, extra_credit, is_current, files = values
        is_outdated = not is_current and (by_hand is not None or bool(extra_credit))
        out_of = noted[id].points if id in noted else None
        found[student][cell] = Grade(
            automatic, by_hand, extra_credit or 0.0, is_outdated, files, out_of, id
        )
    return found


def read_comments(gradebook: api.Gradebook, entry: api.Notebook) -> dict[str, dict[str, str]]:
    """The markers' comments, by student and cell id."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    rows = _rows(gradebook, entry, api.Comment, api.Comment.manual_comment, _IS_CURRENT)
    for student, cell, words, is_current in rows:
        if words:
            found[student][cell] = words if is_current else _OLD_COMMENT + words
    return found


def _rows(gradebook: api.Gradebook, entry: api.Notebook, table: Any, *columns: Any) -> Any:
    return gradebook.db.execute(
        select(api.SubmittedAssignment.student_id, api.BaseCell.name, *columns)
        .select_from(table)
        .join(api.BaseCell)
        .outerjoin(WORK, WORK.c.id == table.id)
        .join(api.SubmittedNotebook, api.SubmittedNotebook.id == table.notebook_id)
        .join(api.SubmittedAssignment)
        .where(api.SubmittedNotebook.notebook_id == entry.id)
    )
