"""Letting one command at a time change a course's work or marks."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.gradebook import explain


@contextmanager
def one_writer(course: Course) -> Iterator[None]:
    """Keep a second run out. SQLite's lock works on every system, and ends with its holder."""
    path = course.root / "records" / ".lock"
    path.parent.mkdir(exist_ok=True)
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(closing(sqlite3.connect(path, timeout=0)))
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                running = "another `ensemble-lab grade`, `collect` or `points` is at work"
                raise UserError(f"{running} in {course.root}") from None
            raise UserError(f"{path} could not be used: {explain(error)}") from None
        yield
