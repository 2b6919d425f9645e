"""`nbgrader export` in our courses: the same columns, but ungraded work is blank, not 0."""

import codecs
import csv
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.deadlines import settle
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.lms import gradebooks
from ensemble_lab._teaching.classroom.lms.sheets import inert
from ensemble_lab._teaching.classroom.publish.marks import Status, read_marks
from ensemble_lab._teaching.classroom.writing import whole_file

COLUMNS = (
    "assignment,duedate,timestamp,student_id,last_name,first_name,email,"
    "raw_score,late_submission_penalty,score,max_score"
)


def _naive(moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=None) if moment else None


def _is_own_export(path: Path) -> bool:
    return path.read_bytes().removeprefix(codecs.BOM_UTF8).startswith(COLUMNS.encode("ascii"))


def _is_lms_sheet(path: Path) -> bool:
    if not path.is_file() or _is_own_export(path):
        return False
    try:
        gradebooks.read_lms_sheet(path)
    except UserError:
        return False
    return True


class CsvExport(ExportPlugin):
    """Also quotes names, keeps them from being formulas, and applies today's late policy."""

    def export(self, gradebook: Gradebook) -> None:
        try:
            course = Course.open(self.parent.coursedir.root)
            path = self._destination()
            rows = list(self._rows(course, gradebook))
            self.log.info("Exporting grades to %s", path)
            with (
                whole_file(path) as partial,
                partial.open("w", encoding="utf-8", newline="") as file,
            ):
                csv.writer(file, lineterminator="\n").writerows([COLUMNS.split(","), *rows])
        except (UserError, OSError) as error:
            raise SystemExit(f"nbgrader export: {error}") from None

    def _destination(self) -> Path:
        """nbgrader's `grades.csv` is also a likely name for a sheet that came from the LMS."""
        if self.to:
            if _is_lms_sheet(Path(self.to)):
                raise UserError(f"{self.to} is a sheet from your LMS. Give --to another name.")
            return Path(self.to)
        path = Path("grades.csv")
        if path.is_file() and not _is_own_export(path):
            self.log.warning("%s was not written by nbgrader export, and is left as it is", path)
            return Path("nbgrader-grades.csv")
        return path

    def _rows(self, course: Course, gradebook: Gradebook) -> Iterator[list[object]]:
        names = set(map(str, self.assignment))
        students = set(map(str, self.student))
        for assignment in gradebook.assignments:
            name = assignment.name
            released = assignment.notebooks and name in course.assignments()
            if not released or (names and name not in names):
                continue
            settle(gradebook, course.root, name)
            marks = read_marks(course, name)
            due = _naive(marks.deadlines.policy(name).due) or assignment.duedate
            for result in marks.results:
                who = result.person
                if students and who.id not in students:
                    continue
                scores = [result.raw_score, result.penalty, result.score]
                if result.status is Status.ABSENT:
                    scores = [0.0, 0.0, 0.0]
                elif result.status is Status.UNGRADED:
                    scores = [None, None, None]
                    self.log.warning("%s, %s is left blank: %s", name, who.id, result.cause)
                elif result.status is Status.AWAITING:
                    scores[-1] = None  # This file has no status, so a score would pass for final.
                    self.log.warning("%s, %s still awaits hand marks", name, who.id)
                details = map(inert, (who.id, who.last_name, who.first_name, who.email))
                yield [name, due, _naive(result.late.submitted), *details, *scores, marks.points]
