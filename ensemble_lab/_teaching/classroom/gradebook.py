"""Opening a course's gradebook, and saying why when that cannot be done."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nbgrader import api
from sqlalchemy.exc import DBAPIError

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import GRADEBOOK_FILE, Course

#: How long to wait for another program, such as formgrader, to finish writing.
LOCK_WAIT_SECONDS = 30

#: By the start of SQLite's name for the error.
_REMEDIES = {
    "SQLITE_BUSY": "Another program has it locked. Close that, and run this again",
    "SQLITE_FULL": "The disk is full. Make room, and run this again",
    "SQLITE_IOERR": "The disk may be full or disconnected. Check it, and run this again",
    "SQLITE_READONLY": "You need the right to write to it and to its folder",
    "SQLITE_CANTOPEN": "You need the right to write to its folder, and room on the disk",
    "SQLITE_CORRUPT": "It is damaged. Restore it from a backup",
    "SQLITE_NOTADB": "It is damaged. Restore it from a backup",
}


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    """The course's gradebook. A failure of the database inside the block becomes a UserError."""
    path = course.root / GRADEBOOK_FILE
    if not path.is_file():
        raise UserError(f"{course.root} has no {GRADEBOOK_FILE}. Restore it from a backup")
    try:
        with api.Gradebook(f"{course.db_url}?timeout={LOCK_WAIT_SECONDS}") as gradebook:
            yield gradebook
    except (DBAPIError, api.InvalidEntry) as error:
        # nbgrader reports any failure to save as an invalid entry.
        cause = error if isinstance(error, DBAPIError) else error.__context__
        if not isinstance(cause, DBAPIError):
            raise
        raise UserError(f"{path} could not be used: {explain(cause.orig)}") from None


def explain(error: BaseException | None) -> str:
    """SQLite's words for an error, and what to do about it."""
    name = getattr(error, "sqlite_errorname", "")
    remedies = [remedy for start, remedy in _REMEDIES.items() if name.startswith(start)]
    return ". ".join([str(error), *remedies])


def released_entry(gradebook: api.Gradebook, name: str) -> api.Notebook:
    """What the gradebook holds of an assignment's notebook: its cells and their points."""
    try:
        return gradebook.find_notebook(name, name)
    except api.MissingEntry:
        raise UserError(
            f"{name} has not been released. In the course, run: "
            f"nbgrader generate_assignment {name} --force"
        ) from None


def graded_cells(entry: api.Notebook) -> dict[str, Any]:
    """The rows of the cells that carry points, by cell id."""
    return {cell.name: cell for cell in entry.grade_cells + entry.task_cells}


def answer_cells(entry: api.Notebook) -> dict[str, Any]:
    """The rows of the cells that take a comment, by cell id."""
    return {cell.name: cell for cell in entry.solution_cells + entry.task_cells}
