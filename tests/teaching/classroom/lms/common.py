"""What the models of all four systems share."""

import csv
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime


@dataclass(eq=False)
class Student:
    #: Also the username, in Blackboard and Brightspace.
    id: str
    first: str
    last: str
    email: str
    #: Canvas's or Brightspace's user id, or Moodle's participant number.
    number: int
    files: dict = field(default_factory=dict)
    submitted: datetime | None = None
    override: datetime | None = None
    extension: datetime | None = None
    draft: bool = False
    #: Every submission's time and files, oldest first.
    attempts: list = field(default_factory=list)


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


class Model:
    """Each model adds `download()`, `sheet()`, `upload(rows)` and `upload_feedback(entries)`.

    A download, and a zip of feedback, is a dict of contents by path. `upload_feedback` returns the
    name and content of the file that each student receives.
    """

    SHEET, ENCODING = "lms.csv", "utf-8"
    #: The titles of the assignment's column, and of another.
    VOTING, OTHER = "Voting", "Quiz"

    def __init__(self, students, columns, due=None, zone=UTC):
        """`columns` gives each assignment's points by its title."""
        self.students, self.columns, self.due, self.zone = students, columns, due, zone
        #: By student and title.
        self.marks = {}

    @classmethod
    def for_voting(cls, students, maximum=100, due=None, zone=UTC):
        return cls(students, {cls.OTHER: 10, cls.VOTING: maximum}, due, zone)

    def mark(self, student):
        """The student's mark for voting, or None."""
        return self.marks.get((student, self.VOTING))

    def set_mark(self, student, mark):
        """Type a mark for voting into the LMS."""
        self.marks[student, self.VOTING] = mark

    def submit(self, student, files, when=None):
        student.files, student.submitted = files, when
        student.attempts.append((when, files))

    def save_sheet(self, folder):
        """The path of the sheet, under the name and in the encoding that the LMS gives it."""
        path = folder / self.SHEET
        path.write_bytes(self.sheet().encode(self.ENCODING))
        return path

    def upload_file(self, path, **options):
        """Cells are split at commas alone, and a byte-order mark stays in the first title."""
        with path.open(encoding="utf-8", newline="") as file:
            self.upload(list(csv.reader(file)), **options)

    def _cell(self, student, title, blank=""):
        mark = self.marks.get((student, title))
        return blank if mark is None else mark if isinstance(mark, str) else f"{mark:.2f}"
