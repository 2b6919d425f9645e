"""A class's marks for one assignment, as exports, feedback and the report all state them."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from nbgrader import api

from ensemble_lab._teaching.classroom.deadlines import (
    Deadlines,
    Lateness,
    lateness,
    read_deadlines,
)
from ensemble_lab._teaching.classroom.doubts import (
    class_notes,
    student_notes,
    unclaimed_extensions,
    why_in_doubt,
    why_penalty_in_doubt,
)
from ensemble_lab._teaching.classroom.entries import OUTDATED, Grade, read_comments, read_grades
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.migration import migrate
from ensemble_lab._teaching.classroom.gradebook import (
    answer_cells,
    graded_cells,
    open_gradebook,
    released_entry,
)
from ensemble_lab._teaching.classroom.hand_marks import place_of
from ensemble_lab._teaching.classroom.late_check import require_believable_due_date
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.master import Master, load_master
from ensemble_lab._teaching.classroom.publish.typed_feedback import TypedQuestion, typed_questions
from ensemble_lab._teaching.classroom.publish.withholding import Hold, find_hold
from ensemble_lab._teaching.classroom.questions import Wording, wordings
from ensemble_lab._teaching.classroom.receipts import Receipt, known_people, read_receipts
from ensemble_lab._teaching.classroom.records import Record, is_stale, read_record
from ensemble_lab._teaching.classroom.rubric_store import Stored, stored_answers, stored_rubric
from ensemble_lab._teaching.classroom.rubrics import Marking, Rubric


class Status(StrEnum):
    MARKED = "marked"
    AWAITING = "awaiting hand marks"
    UNGRADED = "could not be graded"
    ABSENT = "no submission"


class Question(NamedTuple):
    """A cell that carries points."""

    id: str
    points: float
    by_hand: bool

    @property
    def title(self) -> str:
        return self.id.removeprefix("test_")


@dataclass
class Result:
    """One student's standing."""

    person: Person
    receipt: Receipt
    status: Status = Status.ABSENT
    cause: str = ""
    #: By question id; None while it awaits a hand mark. Empty unless the work has a score.
    marks: dict[str, float | None] = field(default_factory=dict)
    hand_marked: set[str] = field(default_factory=set)
    #: By question id: the rubric items behind a mark, where they are what gave it.
    markings: dict[str, Marking] = field(default_factory=dict)
    extra_credit: dict[str, float] = field(default_factory=dict)
    #: The instructor's, by the id of the answer cell.
    comments: dict[str, str] = field(default_factory=dict)
    late: Lateness = Lateness()
    record: Record | None = None
    #: What the instructor should look at, in sentences. Students never see these.
    notes: list[str] = field(default_factory=list)

    @property
    def cause_is_in_the_work(self) -> bool:
        """Whether it has no mark because of what was handed in, which a student may be told."""
        causes = (self.record and self.record.cause, self.receipt.problem)
        return bool(self.cause) and self.cause in causes

    @property
    def raw_score(self) -> float | None:
        """The marks given so far, or None for work that has none."""
        return sum(mark or 0.0 for mark in self.marks.values()) if self.marks else None

    @property
    def penalty(self) -> float:
        return self.late.charged(self.raw_score or 0.0)

    @property
    def score(self) -> float | None:
        return None if self.raw_score is None else self.raw_score - self.penalty


@dataclass
class ClassMarks:
    """Everyone's results, in order of student id."""

    name: str
    master: Master
    questions: list[Question]
    results: list[Result]
    deadlines: Deadlines
    notes: list[str]
    #: By question id.
    wordings: dict[str, Wording] = field(default_factory=dict)
    rubrics: dict[str, Rubric] = field(default_factory=dict)
    #: Why feedback may not show the answers yet.
    hold: Hold = Hold()

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    @cached_property
    def typed(self) -> dict[str, TypedQuestion]:
        """By question id: the parts of a problem set, as feedback shows them."""
        return typed_questions(self.master)

    def label(self, question: Question) -> str:
        """A question's title. A part of a problem set also has the name of its problem."""
        if question.id in self.typed:
            return self.typed[question.id].title
        wording = self.wordings.get(question.id)
        return wording.title if wording else question.title

    def points_awaiting(self, result: Result) -> float:
        """The points of the questions that await a hand mark."""
        return sum(q.points for q in self.questions if result.marks.get(q.id, 0) is None)

    def having(self, *statuses: Status) -> list[Result]:
        return [result for result in self.results if result.status in statuses]


def _questions(master: Master, entry: api.Notebook) -> list[Question]:
    """The gradebook's graded cells, in the notebook's order."""
    cells, answers = graded_cells(entry), answer_cells(entry)
    in_order = [name for name in dict.fromkeys([*master.points, *cells]) if name in cells]
    return [Question(name, cells[name].max_score, name in answers) for name in in_order]


@dataclass(frozen=True)
class _Today:
    """The assignment as it stands, for which a mark must be current if it is to go out."""

    course: Course
    master: Master
    questions: list[Question]

    def why_unmarked(self, result: Result, grades: dict[str, Grade]) -> str:
        """Why work that was handed in has no score, or "" if it has one."""
        name, record = self.master.name, result.record
        regrade = f"run ensemble-lab grade {name}"
        if not self.course.submitted(name, result.person.id).is_dir():
            return result.receipt.problem or "its files are no longer in submitted/"
        if record is None or not grades:
            return f"it has not been graded yet: {regrade}"
        if is_stale(self.course, name, record):
            return f"it has changed since it was graded: {regrade}"
        if not record.grader_digest:
            return f"its grading was cut short, or an upgrade reads its answers better: {regrade}"
        if any(grade.files != record.submission_digest for grade in grades.values()):
            return f"the gradebook's marks are for another version of it: {regrade}"
        if record.cause and not self._is_marked_by_hand(grades):
            return record.cause
        if change := self._change_since(record, grades):
            return f"{change} since it was graded: {regrade}"
        problems = (self._hand_mark_problem(q, grades[q.id]) for q in self._counted())
        return next(filter(None, problems), "")

    def _counted(self) -> list[Question]:
        return [question for question in self.questions if question.points > 0]

    def _is_marked_by_hand(self, grades: dict[str, Grade]) -> bool:
        return all(_hand_mark(grades[question.id]) is not None for question in self._counted())

    def _change_since(self, record: Record, grades: dict[str, Grade]) -> str:
        for question in self.questions:
            if self.master.points.get(question.id, question.points) != question.points:
                return f"the points of {question.title} have changed"
        if not record.graded:
            return ""  # Its marks are all by hand, so no test bears on them.
        if not record.test_digests:
            return "its record has been replaced by an older one"
        for name, digest in record.test_digests.items():  # No student had a cell added since.
            if self.master.test_digests.get(name) != digest:
                return f"{name} has changed"
        for question in self._counted():
            mark = record.questions.get(question.id)
            if question.id in record.waiting and record.points[question.id] != question.points:
                return f"the points of {question.title} have changed"
            if mark and mark.points != question.points:
                return f"the points of {question.title} have changed"
            if mark and mark.score != grades[question.id].automatic:
                return f"the gradebook's mark for {question.title} has changed"
        return ""

    def _hand_mark_problem(self, question: Question, grade: Grade) -> str:
        if _hand_mark(grade) is None:
            return ""
        points = f"{question.points:g}"
        mark = f"the hand mark for {question.title} is {marks_text(grade.by_hand)}"
        rescale = f"ensemble-lab points {self.master.name} {question.title} {points}"
        if grade.out_of not in (None, question.points):
            return (
                f"{mark} of {grade.out_of:g}, but the question has {points} points. To rescale, "
                f"run {rescale}. To keep the marks as typed, add --marked-out-of {points}"
            )
        if grade.by_hand and grade.by_hand > question.points:
            return (
                f"{mark} of {points}. Mark it again, with any bonus as extra credit. If the marks "
                f"were given out of N points, run {rescale} --marked-out-of N"
            )
        return ""


def _hand_mark(grade: Grade) -> float | None:
    return None if grade.is_outdated else grade.by_hand


def _enter_marks(result: Result, questions: list[Question], grades: dict[str, Grade]) -> None:
    for question in questions:
        grade = grades[question.id]
        if question.points == 0:
            mark: float | None = 0.0
        elif grade.is_outdated:
            mark = None
            result.notes.append(f"{OUTDATED} ({question.id})")
        elif grade.by_hand is None:
            mark = grade.automatic
        else:
            mark = grade.by_hand
            result.hand_marked.add(question.id)
            if mark < 0:
                result.notes.append(f"The hand mark for {question.title} is {marks_text(mark)}.")
        result.marks[question.id] = None if mark is None else mark + grade.extra_credit
        result.extra_credit[question.id] = grade.extra_credit
    result.status = Status.AWAITING if None in result.marks.values() else Status.MARKED


def _read_rubrics(
    gradebook: api.Gradebook, entry: api.Notebook
) -> tuple[dict[str, Rubric], dict[str, Stored]]:
    """The rubrics by question id, and what is kept for each answer by the id of its grade."""
    db = gradebook.db.connection()
    rubrics: dict[str, Rubric] = {}
    answers: dict[str, Stored] = {}
    for name, row in graded_cells(entry).items():
        if row.max_score > 0 and (rubric := stored_rubric(db, place_of(row))):
            rubrics[name] = rubric
            answers |= stored_answers(db, place_of(row))
    return rubrics, answers


def _enter_markings(result: Result, grades: dict[str, Grade], answers: dict[str, Stored]) -> None:
    for name, grade in grades.items():
        answer = answers.get(grade.id, Stored())
        if answer.marking and name in result.hand_marked:
            result.markings[name] = answer.marking
        if answer.flagged:
            result.notes.append(f"A marker flagged {name} for a second look.")


def _flags(record: Record) -> list[str]:
    return [f"{flag.words} ({flag.cell})" if flag.cell else flag.words for flag in record.flags]


def read_marks(course: Course, name: str, going_out: bool = True) -> ClassMarks:
    """The class's marks, with today's late policy. This changes no mark.

    Marks that are `going_out` are refused while the due date looks like a slip.
    """
    master = load_master(course, name)
    deadlines = read_deadlines(course.root)
    policy = deadlines.policy(name)
    receipts = read_receipts(course, name)
    results = []
    with open_gradebook(course) as gradebook:
        migrate(course, master, gradebook)
        entry = released_entry(gradebook, name)
        today = _Today(course, master, _questions(master, entry))
        grades = read_grades(gradebook, entry)
        comments = read_comments(gradebook, entry)
        rubrics, answers = _read_rubrics(gradebook, entry)
        submissions = {s.student_id: s for s in gradebook.assignment_submissions(name)}
        people = list(known_people(course, name, gradebook, receipts))
        unclaimed = unclaimed_extensions(people, policy)
        for person in people:
            student = person.id
            result = Result(person, receipts.get(student, Receipt()), comments=comments[student])
            results.append(result)
            on_file = course.submitted(name, student).is_dir()
            if not (on_file or student in submissions or result.receipt.problem):
                continue
            result.record = read_record(course, name, student)
            if student in submissions:
                result.late = lateness(submissions[student], course.root, policy)
            result.cause = (
                today.why_unmarked(result, grades[student])
                or why_in_doubt(student, name, result.receipt, result.late)
                or why_penalty_in_doubt(person, result.late, policy, unclaimed)
            )
            if result.record and not result.cause:
                _enter_marks(result, today.questions, grades[student])
            else:
                result.status = Status.UNGRADED
            _enter_markings(result, grades[student], answers)
            if result.record:
                result.notes += _flags(result.record)
            result.notes += student_notes(student, name, result.receipt, result.late, deadlines)
        hold = find_hold(course, entry.assignment, people, deadlines)
    if going_out:
        require_believable_due_date(deadlines, name, ((r.raw_score, r.late) for r in results))
    scored = [result.late for result in results if result.marks]
    notes = class_notes(unclaimed, scored)
    notes += master.kept_back
    return ClassMarks(
        name, master, today.questions, results, deadlines, notes, wordings(master), rubrics, hold
    )
