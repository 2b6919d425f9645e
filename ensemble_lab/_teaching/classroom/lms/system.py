"""What `collect` and `export` need to know about an LMS. Each LMS's module fills this in."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ensemble_lab._teaching.classroom.lms.columns import MarkColumn
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.sheets import Sheet, inert, tidy


class System(ABC):
    """A sheet that was downloaded from one LMS, and that LMS's rules for an upload."""

    name: ClassVar[str]
    #: The field of a `Person` by which the sheet tells its students apart.
    key: ClassVar[str] = "username"
    #: Whether a blank is known to remove a mark. If not, no blank is sent.
    blank_removes_mark: ClassVar[bool] = False
    #: Whether a student gets feedback under their own file's name, so that it must be a notebook.
    renames_feedback: ClassVar[bool] = False
    quotes_every_cell: ClassVar[bool] = False
    #: What to do with the zip of feedback, whose path takes the place of the braces.
    feedback_step: ClassVar[str]

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet

    @staticmethod
    @abstractmethod
    def fits(header: list[str], first_row: list[str]) -> bool:
        """Whether these are the first rows of this LMS's sheet."""

    @abstractmethod
    def people(self) -> dict[int, Person]:
        """The students, by row number."""

    @abstractmethod
    def mark_column(self, assignment: str, chosen: str | None) -> MarkColumn:
        """The column that was chosen, or else the assignment's."""

    @abstractmethod
    def upload(self, column: MarkColumn, marks: dict[int, str]) -> list[list[str]]:
        """The rows to send back, given the new marks by row number."""

    @abstractmethod
    def upload_step(self, path: str, marks: dict[int, str]) -> str:
        """What to do with the file of those rows."""

    @staticmethod
    def feedback_name(person: Person, prefix: str, file: str) -> str:
        """The path in a zip by which `file` reaches this student, or "" if there is none.

        `prefix` is what this LMS put before the name of the student's own file, if anything.
        Canvas and Brightspace know a student by the numbers in it.
        """
        return prefix + file if prefix else ""

    def mark_in(self, n: int, column: MarkColumn) -> str:
        """The mark that a row holds now."""
        return tidy(self.sheet.rows[n][column.at])

    def restore_zeros(self, n: int, username: str) -> None:
        """Give a row's username back the zeros that a spreadsheet took from its front."""
        at = self.sheet.column("Username")
        if at is not None and self.sheet.id_cell(n, "Username") == username.lstrip("0"):
            self.sheet.rows[n][at] = username

    def is_locked(self, n: int) -> bool:
        return False

    def allowed(self, mark: float, maximum: float) -> tuple[float, str]:
        """The mark to send, and anything that the instructor should know of it."""
        return mark, ""

    def may_skip(self, mark: float) -> bool:
        """Whether the LMS may pass over this mark without saying so."""
        return False

    def _cells(self, n: int, columns: list[int]) -> list[str]:
        """Cells to send back. The upload may be opened in a spreadsheet, so text stays text."""
        cells = (tidy(self.sheet.rows[n][at]) for at in columns)
        return [cell if cell == "-" else inert(cell) for cell in cells]
