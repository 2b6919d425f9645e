"""What `collect` learnt about each student's upload, kept as `collected/NAME/receipts.json`."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom import old_formats
from ensemble_lab._teaching.classroom.folder import Course, require_format
from ensemble_lab._teaching.classroom.lms.people import Person

FORMAT = 2
#: Folders in `collected/NAME/` that exist while `collect` or `collect --undo` is unfinished.
COLLECTING, UNDOING = "collecting", "undoing"
#: In such a folder, the list of changes. It is written before the first of them is made.
JOURNAL = "changes.json"


@dataclass
class Receipt:
    """One student's uploads for one assignment."""

    #: "canvas", "moodle", "blackboard" or "brightspace", if the upload came from one of them.
    lms: str = ""
    #: The ids by which an LMS or a roster knows the student, and the gradebook does not.
    moodle_id: str = ""
    brightspace_id: str = ""
    username: str = ""
    other_ids: list[str] = field(default_factory=list)
    #: The id as a file or folder spelt it, where no roster was given.
    label: str = ""
    #: What the LMS put before the file's name. Feedback that starts the same way finds its student.
    prefix: str = ""
    #: The LMS's number for the latest upload. A later upload has a higher one.
    serial: int = 0
    #: Of each version collected, oldest first.
    digests: list[str] = field(default_factory=list)
    #: Of each upload that gave no version, for lack of a notebook.
    unused: list[str] = field(default_factory=list)
    marked_late: bool = False
    #: Moodle's due date for this student, in UTC.
    due: str = ""
    #: Moodle shows an extension, but its date is not known.
    extended: bool = False
    #: Moodle shows the work as a draft.
    draft: bool = False
    #: The present version's hand-in time, as the roster or the LMS spelt it.
    time_text: str = ""
    #: Why the present version has no time, where one was given or an earlier version had one.
    time_doubt: str = ""
    #: The present version's files that could not be collected.
    refused: list[str] = field(default_factory=list)
    #: Why the latest upload gave no notebook.
    problem: str = ""
    #: An upload since the present version may hold a newer notebook, which could not be read.
    unread: bool = False


def collected(course: Course, name: str) -> Path:
    """The folder of all that `collect` keeps beside the work to grade."""
    return course.root / "collected" / name


def receipts_path(course: Course, name: str) -> Path:
    return collected(course, name) / "receipts.json"


def store(course: Course, name: str, kind: str, student: str) -> Path:
    """The folder of a student's `earlier` versions, or of their `other` files."""
    return course.root.joinpath("collected", name, kind, student)


def require_finished(course: Course, name: str) -> None:
    """Refuse a course that holds one part of a collection. No mark may be based on that."""
    for folder, command in (COLLECTING, f"collect {name}"), (UNDOING, f"collect {name} --undo"):
        if (collected(course, name) / folder / JOURNAL).exists():
            raise UserError(
                f"`ensemble-lab {command}` was cut short, or is still at work. "
                "Run it again as you did before. Nothing has been lost."
            )


def read_receipts(course: Course, name: str) -> dict[str, Receipt]:
    """The receipts by student id. Whatever gives a mark reads them, through the due dates."""
    require_finished(course, name)
    path = receipts_path(course, name)
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Move it away and collect again.") from None
    require_format(path, stored["format"], FORMAT)
    old_formats.update_receipts(stored)
    return {student: Receipt(**receipt) for student, receipt in stored["students"].items()}


def receipts_text(receipts: dict[str, Receipt]) -> str:
    students = {student: vars(receipts[student]) for student in sorted(receipts)}
    return json.dumps({"format": FORMAT, "students": students}, indent=1)


def known_people(
    course: Course, name: str, gradebook: Gradebook, receipts: dict[str, Receipt]
) -> list[Person]:
    """Everyone in the gradebook, or with a submission for this assignment, in order of id."""
    people = {student: Person(student) for student in course.students(name)}
    for student in gradebook.students:
        receipt = receipts.get(student.id, Receipt())
        people[student.id] = Person(
            student.id,
            student.first_name or "",
            student.last_name or "",
            student.email or "",
            canvas_id=student.lms_user_id or "",
            moodle_id=receipt.moodle_id,
            brightspace_id=receipt.brightspace_id,
            username=receipt.username,
            other_ids=tuple(receipt.other_ids),
        )
    return [people[student] for student in sorted(people)]
