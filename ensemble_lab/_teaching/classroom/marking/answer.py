"""Reading and changing one answer's mark, comment and flag."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, select, update

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.reading import printable
from ensemble_lab._teaching.classroom import seen_work
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.hand_marks import HandMark, store_notes
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking.assignment import Assignment, Written
from ensemble_lab._teaching.classroom.marking.queue import (
    COMMENTS,
    GRADES,
    GRADES_WITH_STUDENTS,
    SUBMISSIONS,
)
from ensemble_lab._teaching.classroom.marking.work import Work, read_work
from ensemble_lab._teaching.classroom.rubric_store import (
    Stored,
    store_answers,
    store_rubric,
    stored_answers,
)
from ensemble_lab._teaching.classroom.rubrics import Marking, Rubric, read_number

MOST_COMMENT = 20_000


class Conflict(UserError):
    """What the marker saw has been changed by someone else. Nothing was written."""


@dataclass(frozen=True)
class State:
    """All that a marker can change. The page sends it whole."""

    #: Whether `items` and `adjustment` give the mark.
    marked: bool = False
    items: dict[str, float] = field(default_factory=dict)
    #: Points, as typed.
    adjustment: str = ""
    #: A mark that was given elsewhere, such as in formgrader.
    typed: float | None = None
    #: Whether the mark was given to an earlier answer, and does not count yet.
    outdated: bool = False
    comment: str = ""
    #: Whether the comment was written for an earlier answer, which the student is told.
    old_comment: bool = False
    flagged: bool = False

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "State":
        """Raise a TypeError or a ValueError for anything that the page would not send."""
        state = cls(**data)
        kinds: dict[str, type] = {"items": dict, "adjustment": str, "comment": str}
        kinds |= dict.fromkeys(["marked", "outdated", "old_comment", "flagged"], bool)
        if not all(isinstance(data[name], kind) for name, kind in kinds.items()):
            raise TypeError("a field has the wrong type")
        if not all(0 < part <= 1 for part in state.items.values()):
            raise ValueError("an item's part must be above 0 and at most 1")
        if state.typed is not None and not abs(state.typed) < 1e9:
            raise ValueError("a mark must be a number")
        comment = printable(state.comment)
        return replace(state, comment=comment, items={k: float(v) for k, v in state.items.items()})

    def has_the_mark_of(self, other: "State") -> bool:
        comment = {"comment": other.comment, "old_comment": other.old_comment}
        return asdict(self) | comment | {"flagged": other.flagged} == asdict(other)


class Answer(NamedTuple):
    """One answer as it stands."""

    id: str
    work: Work
    state: State
    stored: Stored
    mark: float | None
    #: An answer that was left untouched has an automatic 0.
    is_blank: bool
    extra_credit: float
    comment_id: str
    #: A digest of the work and its points, which a mark is about.
    basis: str
    #: Why it cannot be marked now: the work on show is not what the gradebook has graded.
    closed: str

    @property
    def version(self) -> str:
        """A save must name the version that its marker saw."""
        return value_digest([asdict(self.state), self.basis])


def read_answer(
    db: Connection, assignment: Assignment, question: Written, id: str, work: Work | None = None
) -> Answer:
    """The `work` is read too, unless it is given."""
    its_comment = and_(
        COMMENTS.c.notebook_id == GRADES.c.notebook_id, COMMENTS.c.cell_id == question.comment_row
    )
    comment = COMMENTS.c.id.label("comment_id"), COMMENTS.c.manual_comment
    query = select(GRADES, SUBMISSIONS.c.student_id, *comment)
    query = query.select_from(GRADES_WITH_STUDENTS.join(COMMENTS, its_comment))
    row = db.execute(query.where(GRADES.c.id == id, GRADES.c.cell_id == question.place.row)).first()
    if row is None:
        raise UserError("this answer is not in the gradebook")
    stored = stored_answers(db, question.place, only=id).get(id, Stored())
    marking = stored.marking or Marking()
    graded, commented = (seen_work.work_of(db, each) for each in (id, row.comment_id))
    state = State(
        marked=stored.marking is not None,
        items=dict(marking.items),
        adjustment=marks_text(marking.adjustment * question.points or None),
        typed=None if stored.marking else row.manual_score,
        outdated=row.manual_score is not None and not graded.is_current,
        comment=row.manual_comment or "",
        old_comment=bool(row.manual_comment) and not commented.is_current,
        flagged=stored.flagged,
    )
    work = work or read_work(assignment, row.student_id, question.id)
    in_step = assignment.graded_submission(row.student_id) == graded.files
    in_step = in_step and work.graded.get(question.id, graded.work) == graded.work
    return Answer(
        id=id,
        work=work,
        state=state,
        stored=stored,
        mark=row.manual_score,
        is_blank=row.auto_score is not None,
        extra_credit=row.extra_credit or 0.0,
        comment_id=row.comment_id,
        basis=value_digest([graded.work, work.digest, question.points]),
        closed="" if in_step else assignment.grade_again,
    )


def write_answer(
    db: Connection, question: Written, rubric: Rubric, answer: Answer, wanted: State
) -> None:
    """Only what differs is written, so a comment or a flag never gives or confirms a mark."""
    if len(wanted.comment) > MOST_COMMENT:
        raise UserError(f"a comment may have at most {MOST_COMMENT:,} characters")
    stored = answer.stored._replace(flagged=wanted.flagged)
    if not wanted.has_the_mark_of(answer.state):
        marking = _marking(question, rubric, answer, wanted) if wanted.marked else None
        mark = rubric.mark(marking, question.points) if marking else wanted.typed
        needs_marking = not answer.is_blank if mark is None else wanted.outdated
        grade = update(GRADES).where(GRADES.c.id == answer.id)
        db.execute(grade.values(manual_score=mark, needs_manual_grade=needs_marking))
        if wanted.outdated:  # An undo has put it back.
            seen_work.outdate(db, answer.id)
        if mark is not None:
            share = rubric.share(marking) if marking else mark / question.points
            store_notes(db, {answer.id: HandMark(mark, question.points, share)})
        stored = Stored(marking, mark if marking else None, wanted.flagged)
    if wanted.comment != answer.state.comment:
        comment = update(COMMENTS).where(COMMENTS.c.id == answer.comment_id)
        db.execute(
            comment.values(manual_comment=wanted.comment if wanted.comment.strip() else None)
        )
    if wanted.old_comment != answer.state.old_comment:
        (seen_work.outdate if wanted.old_comment else seen_work.confirm)(db, answer.comment_id)
    store_rubric(db, question.place, replace(rubric, points=question.points))
    store_answers(db, {answer.id: stored})


def _marking(question: Written, rubric: Rubric, answer: Answer, wanted: State) -> Marking:
    if answer.stored.marking and wanted.adjustment == answer.state.adjustment:
        return Marking(wanted.items, answer.stored.marking.adjustment)  # Its text is rounded.
    points = read_number(wanted.adjustment) if wanted.adjustment.strip() else 0.0
    most = marks_text(question.points)
    if not rubric.items and not 0 <= points <= question.points:
        raise UserError(f"the mark must be from 0 to {most}, not {marks_text(points)}")
    if abs(points) > question.points:
        raise UserError(f"the adjustment must be from −{most} to {most}, not {marks_text(points)}")
    return Marking(wanted.items, points / question.points)
