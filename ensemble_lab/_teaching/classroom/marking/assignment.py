"""An assignment that is open for marking: its questions, and its gradebook."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Connection, NullPool, create_engine, select
from sqlalchemy.exc import DBAPIError

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.reading import grade_id
from ensemble_lab._teaching.classroom.folder import GRADEBOOK_FILE, Course
from ensemble_lab._teaching.classroom.grade.migration import migrate
from ensemble_lab._teaching.classroom.gradebook import (
    answer_cells,
    explain,
    graded_cells,
    open_gradebook,
    released_entry,
)
from ensemble_lab._teaching.classroom.hand_marks import other_points, place_of
from ensemble_lab._teaching.classroom.marking.files import Tickets
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab._teaching.classroom.publish.typed_feedback import TypedQuestion, typed_questions
from ensemble_lab._teaching.classroom.questions import Text, Wording, schemes, wordings
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._teaching.classroom.rubric_store import Place, current_rubric
from ensemble_lab._teaching.classroom.rubrics import Rubric, Scheme
from ensemble_lab._teaching.classroom.seen_work import graded_files

#: The page says that a save failed after this long, and then tries again by itself.
_LOCK_WAIT_SECONDS = 2
#: On some disks, two changes within this time leave a folder with the same time of change.
_CLOCK_STEP_SECONDS = 2
#: Among the ids of questions, this stands for all the typed answers. No cell's id has a space.
TYPED = "typed answers"


class Written(NamedTuple):
    """A question that a person marks."""

    place: Place
    #: The id of the gradebook's row that its comments belong to.
    comment_row: str
    points: float
    wording: Wording
    scheme: Scheme
    model_answer: Text

    @property
    def id(self) -> str:
        return self.place.cell

    def rubric(self, db: Connection) -> Rubric:
        return current_rubric(db, self.place, self.scheme, self.points)


class Part(NamedTuple):
    """A part of a problem, whose answer is typed."""

    place: Place
    points: float
    wording: Wording
    question: TypedQuestion
    #: The right answer, with its tolerance.
    key: str


class _Graded(NamedTuple):
    """What a version of a student's record says."""

    version: tuple[int, ...]
    #: The digest of the submission; None unless grading it came to an end.
    submission: str | None
    has_marks: bool


class Assignment:
    """It follows changes to `source/` and to the records while the page is open."""

    def __init__(self, course: Course, name: str) -> None:
        self.course = course
        self.name = name
        self._engine = create_engine(
            f"{course.db_url}?timeout={_LOCK_WAIT_SECONDS}", poolclass=NullPool
        )
        self._source_version: tuple[int, ...] = ()
        self._records: dict[str, _Graded] = {}
        self._records_changed: float | None = None
        self._ungraded: set[str] = set()
        self.tickets = Tickets()
        self.grade_again = f"This work must be graded again first. Run: ensemble-lab grade {name}"
        self.refresh()

    def refresh(self) -> None:
        """Read the questions, if the instructor's notebook has changed since they last were."""
        version = _version(self.course.source(self.name).stat())
        if version != self._source_version:
            self.master = load_master(self.course, self.name)
            self._read_questions()
            self._source_version = version

    def _read_questions(self) -> None:
        words, typed = wordings(self.master), self.master.typed
        cells = {grade_id(cell): cell for cell in self.master.source.cells}
        questions = {}
        with open_gradebook(self.course) as gradebook:
            migrate(self.course, self.master, gradebook)
            entry = released_entry(gradebook, self.name)
            rows, comment_rows = graded_cells(entry), answer_cells(entry)
            for name, scheme in schemes(self.master).items():
                points = self.master.points[name]
                if points > 0 and name in rows and name in comment_rows:
                    model = Text.of(cells[name])._replace(source=scheme.model_answer)
                    place, comment_row = place_of(rows[name]), comment_rows[name].id
                    questions[name] = Written(
                        place, comment_row, points, words[name], scheme, model
                    )
            parts = [
                Part(place_of(rows[name]), points, words[name], question, typed[name].key_text())
                for name, question in typed_questions(self.master).items()
                if (points := self.master.points[name]) > 0 and name in rows
            ]
            self._notebook = entry.id
        if not questions and not parts:
            raise UserError(f"{self.name} has no written or typed question that carries points")
        self.questions, self.parts = questions, parts

    def question(self, name: str) -> Written:
        if name not in self.questions:
            raise UserError(f"{name} is no longer a question that carries points")
        return self.questions[name]

    def ungraded(self, db: Connection) -> set[str]:
        """Who could not be graded, or must be again, so that `autograded/` may not hold their work.

        Grading ends by putting a new record in the folder, so all is read only when that changes.
        """
        folder = self.course.record(self.name, "any").parent
        changed = folder.stat().st_mtime if folder.is_dir() else 0.0
        if changed != self._records_changed:
            is_settled = time.time() - changed > _CLOCK_STEP_SECONDS
            files = list(os.scandir(folder)) if folder.is_dir() else []
            students = ((file.name.removesuffix(".json"), file) for file in files)
            self._records = {
                student: self._record(student, _version(file.stat()))
                for student, file in students
                if student != file.name
            }
            marked = {(id, each.submission) for id, each in self._records.items() if each.has_marks}
            in_gradebook = graded_files(db, api.Notebook(id=self._notebook))
            self._ungraded = {id for id, _ in in_gradebook.items() - marked}
            self._records_changed = changed if is_settled else None
        return self._ungraded

    @property
    def has_records(self) -> bool:
        return bool(self._records)

    def graded_submission(self, student: str) -> str | None:
        """The digest of the submission that the student's notebook in `autograded/` came from."""
        if not self.course.autograded(self.name, student).is_file():
            return None
        return self._record(student, ()).submission

    def _record(self, student: str, version: tuple[int, ...]) -> _Graded:
        known = self._records.get(student)
        if known and known.version == version:
            return known
        record = read_record(self.course, self.name, student)
        if not (record and record.grader_digest):
            return _Graded(version, None, False)
        return _Graded(version, record.submission_digest, record.graded)

    def why_closed(self, db: Connection, question: Written) -> str:
        """Why no mark can be given now: it would be unclear what the mark is out of."""
        rescale = f"ensemble-lab points {self.name} {question.id} {question.points:g}"
        rows = (table.__table__ for table in (api.GradeCell, api.TaskCell))
        queries = (select(t.c.max_score).where(t.c.id == question.place.row) for t in rows)
        [before] = [points for query in queries for points in db.scalars(query)] or [None]
        if before == question.points:
            before = other_points(db, question.place, question.points)
        if before is None:
            return ""
        return (
            f"This question had {before:g} points, and now has {question.points:g}. "
            f"To go on marking, run: {rescale}"
        )

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Connection]:
        """One that writes holds the lock from its start, so what it has read cannot change."""
        if not (self.course.root / GRADEBOOK_FILE).is_file():
            raise GradebookUnavailable(f"{self.course.root} has no {GRADEBOOK_FILE}")
        try:
            with self._engine.begin() as db:
                db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except DBAPIError as error:
            cause = explain(error.orig).removesuffix(", and run this again")
            raise GradebookUnavailable(f"the gradebook could not be used: {cause}") from None


class GradebookUnavailable(UserError):
    """The same request may succeed later."""


def _version(file: os.stat_result) -> tuple[int, ...]:
    return file.st_mtime_ns, file.st_size
