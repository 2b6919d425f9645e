"""What `configure` plugs into `nbgrader generate_feedback`, and so into formgrader's button."""

import secrets
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbgrader.utils import rmtree
from traitlets import default

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import SECRET_FILE, TIMESTAMP_FILE, Course
from ensemble_lab._teaching.classroom.grade.submission import exchange_files
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import ClassMarks, read_marks
from ensemble_lab._teaching.classroom.writing import write_atomically


class FeedbackExporter(Exporter):
    """Writes the same page as `ensemble-lab export`, and what the exchange needs beside it."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.marks: dict[str, ClassMarks] = {}  # by assignment, for one run of nbgrader's

    @default("file_extension")
    def _html(self) -> str:
        return ".html"

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        name, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        course = Course.open(Path(self.config.CourseDirectory.root))
        # nbgrader has just copied the files of `source/` here, by way of `autograded/`.
        if course.feedback(name, student).is_dir():
            rmtree(str(course.feedback(name, student)))
        if name not in self.marks:
            self.marks[name] = self._read(course, name)
        [result] = [each for each in self.marks[name].results if each.person.id == student]
        if result.cause:
            self.log.warning("The page of %s has no mark: %s", student, result.cause)
        page = feedback_page(course, self.marks[name], result)
        self._prepare_release(course, name, student, page)
        return page, {**resources, "output_extension": self.file_extension}

    def _read(self, course: Course, name: str) -> ClassMarks:
        try:
            marks = read_marks(course, name)
        except UserError as error:  # After any other error, nbgrader would try the next student.
            raise SystemExit(f"nbgrader generate_feedback: {error}") from None
        if marks.hold and (marks.typed or marks.rubrics):
            self.log.warning("%s", marks.hold.for_instructor())
        return marks

    def _prepare_release(self, course: Course, name: str, student: str, page: str) -> None:
        """`release_feedback` stops at the first student who lacks a time or a secret."""
        submitted = course.submitted(name, student)
        files = exchange_files(submitted)
        if SECRET_FILE not in files and self.config.CourseDirectory.get("course_id"):
            self.log.warning("%s did not use the exchange, so cannot fetch their page", student)
        files.setdefault(TIMESTAMP_FILE, b"")
        files.setdefault(SECRET_FILE, secrets.token_hex(64).encode())
        # `fetch_feedback` looks for a page under the name that the student gave their notebook.
        if not (submitted / f"{name}.ipynb").exists():
            for notebook in submitted.glob("*.ipynb"):
                files[f"{notebook.stem}.html"] = page.encode()
        for file, data in files.items():
            write_atomically(course.feedback(name, student) / file, data)
