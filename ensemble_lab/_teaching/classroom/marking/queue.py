"""A question's answers in the order in which they are marked, and how many are left."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Connection, func, select

from ensemble_lab._teaching.classroom.marking.assignment import Written

GRADES = api.Grade.__table__
COMMENTS = api.Comment.__table__
SUBMISSIONS = api.SubmittedAssignment.__table__
NOTEBOOKS = api.SubmittedNotebook.__table__
STUDENTS = api.Student.__table__
GRADES_WITH_STUDENTS = GRADES.join(NOTEBOOKS, GRADES.c.notebook_id == NOTEBOOKS.c.id).join(
    SUBMISSIONS, NOTEBOOKS.c.assignment_id == SUBMISSIONS.c.id
)
_MOST_COMMENTS = 500


class Entry(NamedTuple):
    """One answer. Its id is that of its grade, or of an entry that several students may share."""

    id: str
    students: Sequence[str]
    mark: float | None
    #: "unmarked", "changed" (since its mark), "marked", "blank" or "ungraded".
    status: str
    #: Words by which the list of all answers shows it.
    about: str = ""

    @property
    def is_left(self) -> bool:
        return self.status in ("unmarked", "changed")


def entries(db: Connection, question: Written, ungraded: Collection[str]) -> list[Entry]:
    """In order of id. Ids are random, so an answer's place says nothing of its author."""
    marks = GRADES.c.manual_score, GRADES.c.auto_score, GRADES.c.needs_manual_grade
    query = select(GRADES.c.id, SUBMISSIONS.c.student_id, *marks).select_from(GRADES_WITH_STUDENTS)
    query = query.where(GRADES.c.cell_id == question.place.row).order_by(GRADES.c.id)
    found = []
    for id, student, by_hand, automatic, needs_marking in db.execute(query).all():
        if by_hand is not None and not needs_marking:
            status = "marked"
        elif student in ungraded:
            status = "ungraded"
        elif by_hand is not None:
            status = "changed"
        else:
            status = "unmarked" if automatic is None or needs_marking else "blank"
        found.append(Entry(id, [student], by_hand, status))
    return found


def count_left(db: Connection, question: Written, ungraded: Collection[str]) -> int:
    """How many of its `entries` are left, without reading them."""
    query = select(func.count()).select_from(GRADES).where(GRADES.c.cell_id == question.place.row)
    query = query.where(GRADES.c.needs_manual_grade)
    if ungraded:
        theirs = select(NOTEBOOKS.c.id).join(SUBMISSIONS)
        theirs = theirs.where(SUBMISSIONS.c.student_id.in_(ungraded))
        query = query.where(GRADES.c.notebook_id.not_in(theirs))
    return db.scalar(query) or 0


def following(
    queue: Sequence[Entry], start: str | None, wanted: Callable[[Entry], bool]
) -> Entry | None:
    """The first wanted entry after `start`. The search goes round, and ends with `start` itself."""
    after = next((at + 1 for at, entry in enumerate(queue) if entry.id == start), 0)
    return next(filter(wanted, [*queue[after:], *queue[:after]]), None)


def names(db: Connection, only: Sequence[str] = ()) -> dict[str, str]:
    """Each student's name and id, by id."""
    query = select(STUDENTS.c.id, STUDENTS.c.first_name, STUDENTS.c.last_name)
    found = {}
    for id, first, last in db.execute(query.where(STUDENTS.c.id.in_(only)) if only else query):
        name = " ".join(filter(None, [first, last]))
        found[id] = f"{name} ({id})" if name else id
    return found


def used_comments(db: Connection, question: Written) -> list[tuple[str, int]]:
    """Each line of the question's comments, and how often it was used; commonest first."""
    query = select(COMMENTS.c.manual_comment).where(COMMENTS.c.cell_id == question.comment_row)
    comments = filter(None, db.scalars(query))
    lines = (line.strip() for comment in comments for line in comment.splitlines())
    return Counter(filter(None, lines)).most_common(_MOST_COMMENTS)
