"""An assignment that is open for marking: its written questions, and its gradebook."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Connection, NullPool, create_engine, select
from sqlalchemy.exc import DBAPIError

from ensemble_lab._errors import UserError
from ensemble_lab._runner.reading import grade_id
from ensemble_lab.course.folder import GRADEBOOK_FILE, Course
from ensemble_lab.course.grade.migration import migrate
from ensemble_lab.course.gradebook import (
    answer_cells,
    explain,
    graded_cells,
    open_gradebook,
    released_entry,
)
from ensemble_lab.course.hand_marks import other_points, place_of
from ensemble_lab.course.master import load_master
from ensemble_lab.course.questions import Text, Wording, schemes, wordings
from ensemble_lab.course.records import read_record
from ensemble_lab.course.rubric_store import Place
from ensemble_lab.course.rubrics import Scheme

#: The page says that a save failed after this long, and then tries again by itself.
_LOCK_WAIT_SECONDS = 2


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


class Assignment:
    """It follows changes to `source/` and to the records while the page is open."""

    def __init__(self, course: Course, name: str) -> None:
        self.course = course
        self.name = name
        self._engine = create_engine(
            f"{course.db_url}?timeout={_LOCK_WAIT_SECONDS}", poolclass=NullPool
        )
        self._source_version: tuple[int, ...] = ()
        self._graded: dict[str, tuple[tuple[int, ...], bool]] = {}
        self.refresh()
        self.ungraded()

    def refresh(self) -> None:
        """Read the questions, if the instructor's notebook has changed since they last were."""
        version = _version(self.course.source(self.name).stat())
        if version != self._source_version:
            self.master = load_master(self.course, self.name)
            self.questions = self._read_questions()
            self._source_version = version

    def _read_questions(self) -> dict[str, Written]:
        words = wordings(self.master)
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
        if not questions:
            raise UserError(f"{self.name} has no written question that carries points")
        return questions

    def question(self, name: str) -> Written:
        if name not in self.questions:
            raise UserError(f"{name} is no longer a question that carries points")
        return self.questions[name]

    def ungraded(self) -> set[str]:
        """Who could not be graded, so that `autograded/` may not hold their own answers."""
        folder = self.course.record(self.name, "any").parent
        found = set()
        for entry in list(os.scandir(folder)) if folder.is_dir() else []:
            student = entry.name.removesuffix(".json")
            if student == entry.name:
                continue
            version = _version(entry.stat())
            if student not in self._graded or self._graded[student][0] != version:
                record = read_record(self.course, self.name, student)
                self._graded[student] = version, bool(record and record.graded)
            if not self._graded[student][1]:
                found.add(student)
        return found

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
