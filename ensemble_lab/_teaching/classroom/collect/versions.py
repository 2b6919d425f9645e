"""Which version of a student's work an upload is, and which hand-in time belongs to it.

Nothing here writes.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import files_in, is_clutter, is_notebook
from ensemble_lab._teaching.classroom import old_formats
from ensemble_lab._teaching.classroom.collect.assignments import Assignments
from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.deadlines import Deadlines, handed_in
from ensemble_lab._teaching.classroom.folder import TIMESTAMP_FILE, Course
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.receipts import Receipt, store
from ensemble_lab._teaching.classroom.times import read_stamp, read_time, stamp_text


class Version(StrEnum):
    NEW = "new"
    RESUBMITTED = "resubmitted"
    UNCHANGED = "unchanged"
    EARLIER = "an earlier version"
    UNUSABLE = "no notebook that can be used"


@dataclass
class Delivery:
    """What is to be done with one student's upload."""

    person: Person
    source: Source
    version: Version = Version.UNUSABLE
    #: The files to grade, with the SHA-256 of each.
    files: list[tuple[File, bytes]] = field(default_factory=list)
    #: The files to keep in `collected/`.
    aside: list[File] = field(default_factory=list)
    #: The files that cannot be read, and why.
    refused: list[tuple[File, str]] = field(default_factory=list)
    #: The assignment that the notebooks are of, if it is not this one.
    other_assignment: str = ""
    #: Why the upload gives no notebook to grade.
    problem: str = ""
    #: Whether it holds only files to put beside the notebook that was collected before.
    is_addition: bool = False
    #: Of the files' names and contents.
    digest: str = ""
    #: When this version was handed in.
    time: datetime | None = None
    #: False where unchanged work keeps the time that it had.
    takes_given_time: bool = True
    #: Why it has no time, where one was given or an earlier version had one.
    time_doubt: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def is_current(self) -> bool:
        """Whether these are the files to grade from now on."""
        return self.version in (Version.NEW, Version.RESUBMITTED, Version.UNCHANGED)

    @property
    def time_text(self) -> str:
        """The hand-in time as it was given. A roster's overrules the download's."""
        return self.person.submitted or self.source.time_text

    def is_among(self, digests: list[str]) -> bool:
        """Whether a receipt's digests include that of these files."""
        contents = old_formats.contents_digest(sha for _, sha in self.files)
        return self.digest in digests or contents in digests

    def give_up(self, problem: str) -> None:
        """Keep the files, but not as work to grade."""
        self.version = Version.UNUSABLE
        self.problem = problem
        self.set_files_aside()

    def set_files_aside(self) -> None:
        self.aside += [file for file, _ in self.files]
        self.files = []


def plan(
    course: Course, name: str, deadlines: Deadlines, delivery: Delivery, receipt: Receipt
) -> None:
    """Fill in the delivery, from its files and what the course holds of this student."""
    student = delivery.person.id
    folder = course.submitted(name, student)
    delivery.problem = _why_unusable(delivery, name)
    if delivery.problem:
        delivery.is_addition = _is_addition(delivery, folder, receipt)
        if not delivery.is_addition:
            delivery.give_up(delivery.problem)
            return
    earlier = {time_in(each) for each in store(course, name, "earlier", student).glob("*")}
    _read_given_time(delivery, deadlines, name)
    delivery.version = _version(delivery, folder, receipt, earlier)
    if delivery.version is Version.EARLIER:
        delivery.notes.append(
            "this is an earlier version, so the later one was kept. To go back, "
            f"move {folder.relative_to(course.root)} out of the course and collect again"
        )
        if not delivery.is_among(receipt.digests):
            delivery.set_files_aside()
    elif delivery.version is Version.UNCHANGED:
        _time_of_same_work(delivery, time_in(folder), receipt, earlier)
    else:
        _time_of_new_work(delivery, earlier | {time_in(folder)}, receipt)


def read_files(delivery: Delivery, assignments: Assignments) -> None:
    """Read each file once, to find those that are damaged and to know the others by."""
    source = delivery.source
    shown = set()
    for file in source.files + source.aside:
        try:
            data = file.upload.read()
        except UserError as error:
            delivery.refused.append((file, str(error)))
            continue
        is_reserved = file.name.partition("/")[0].casefold() == TIMESTAMP_FILE
        if is_reserved or is_clutter(file.name) or any(file is other for other in source.aside):
            delivery.aside.append(file)
            continue
        delivery.files.append((file, hashlib.sha256(data).digest()))
        if file.upload.is_notebook:
            shown.add(assignments.of_notebook(file.upload.name, data))
    if assignments.name not in shown:
        delivery.other_assignment = max(shown, default="")
    each = sorted((file.alias or file.name, sha.hex()) for file, sha in delivery.files)
    if not any(file.upload.is_notebook for file, _ in delivery.files):
        each += [(file.name, str(file.upload.size)) for file, _ in delivery.refused]
    delivery.digest = hashlib.sha256(json.dumps(each).encode("ascii")).hexdigest()


def _is_addition(delivery: Delivery, folder: Path, receipt: Receipt) -> bool:
    """A file that follows the notebook may hold an answer, so the marker must see it."""
    is_new = bool(delivery.files) and delivery.digest not in receipt.unused
    has_notebook = any(is_notebook(path.name) for path in files_in(folder))
    return is_new and has_notebook and not delivery.source.may_hold_notebook


def _why_unusable(delivery: Delivery, name: str) -> str:
    """A draft must not be graded in place of a notebook that was refused."""
    if delivery.other_assignment:
        return f"this is the notebook of another assignment, {delivery.other_assignment!r}"
    if not delivery.source.files:
        return "no file was handed in"
    sound = [file.name for file, _ in delivery.files if file.upload.is_notebook]
    if f"{name}.ipynb" in sound:
        return ""
    for file, why in delivery.refused:
        if file.upload.is_notebook:
            return f"{file.name}: {why}"
    if not sound:
        return f"no notebook, only {', '.join(file.name for file in delivery.source.files[:5])}"
    return ""


def time_in(folder: Path) -> datetime | None:
    """The hand-in time of the version in a folder, to the second."""
    with suppress(UserError):  # Grading names a timestamp.txt that cannot be read.
        moment = handed_in(folder)
        return moment and moment.replace(microsecond=0)
    return None


def _read_given_time(delivery: Delivery, deadlines: Deadlines, name: str) -> None:
    text, stamp = delivery.time_text, delivery.source.stamp
    try:
        if text:
            delivery.time = read_time(text, deadlines.zone).replace(microsecond=0)
        elif stamp and (text := stamp.read().decode("utf-8-sig").strip()):
            delivery.time = read_stamp(text).replace(microsecond=0)
        elif delivery.person.in_worksheet:
            delivery.time_doubt = "the worksheet shows no submission, so it is older than the zip"
    except ValueError as error:
        delivery.time_doubt = f"{text[:80] or TIMESTAMP_FILE!r}: {error}"
    follows_notebook = delivery.is_addition or delivery.source.follows_notebook
    if follows_notebook and delivery.time and _is_lms_time(delivery):
        due = deadlines.policy(name).due
        if not due or delivery.time > due:  # Whether all of it is late is for a person to say.
            delivery.time = None
            delivery.time_doubt = f"the notebook came first, and other files on {text}"


def _is_lms_time(delivery: Delivery) -> bool:
    """Whether the LMS gave the time. In a plain roster, it is the instructor's own word."""
    person = delivery.person
    return person.in_worksheet if person.submitted else bool(delivery.source.time_text)


def _holds(folder: Path, delivery: Delivery) -> bool:
    """Whether the folder holds these files, and no others unless they are an addition."""
    present = {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).digest()
        for path in files_in(folder)
        if path != folder / TIMESTAMP_FILE
    }
    given = {name: sha for file, sha in delivery.files for name in file.names}
    return given.items() <= present.items() if delivery.is_addition else given == present


def _version(
    delivery: Delivery, folder: Path, receipt: Receipt, earlier: set[datetime | None]
) -> Version:
    if all(path == folder / TIMESTAMP_FILE for path in files_in(folder)):
        return Version.NEW
    if delivery.is_among(receipt.digests[-1:]) or _holds(folder, delivery):
        return Version.UNCHANGED  # and any repair by the instructor stands
    if delivery.source.is_comparable(receipt):
        is_earlier = delivery.source.is_before(receipt)
    else:
        given, present = delivery.time, time_in(folder)
        dated_before = bool(given and present and given < present and given not in earlier)
        is_earlier = dated_before or delivery.is_among(receipt.digests)
    return Version.EARLIER if is_earlier else Version.RESUBMITTED


def _is_another_versions(
    delivery: Delivery, earlier: set[datetime | None], receipt: Receipt
) -> bool:
    """Whether the roster's time is no later than that of a version that came before this one."""
    given = delivery.time
    if not given or not delivery.person.submitted or delivery.is_among(receipt.digests[:-1]):
        return False
    return any(given <= moment for moment in earlier if moment)


def _time_of_new_work(delivery: Delivery, earlier: set[datetime | None], receipt: Receipt) -> None:
    if _is_another_versions(delivery, earlier, receipt):
        delivery.time = None
        delivery.time_doubt = "the work has changed, but the roster's time is an earlier version's"
    had_time = any(earlier) or receipt.time_doubt
    if had_time and not delivery.time and not delivery.time_doubt:
        delivery.time_doubt = "the work has changed, and no time was given for this version"


def _time_of_same_work(
    delivery: Delivery, present: datetime | None, receipt: Receipt, earlier: set[datetime | None]
) -> None:
    given = None if _is_another_versions(delivery, earlier, receipt) else delivery.time
    if given and present and given != present:
        if given > present and _lms_has_moved_on(delivery, receipt):
            question = " Is the zip older than the worksheet?" * delivery.person.in_worksheet
            delivery.notes.append(
                f"a later time is given, {delivery.time_text}, but these files were in before "
                f"that, and keep their time.{question}"
            )
            given = None
        else:
            delivery.notes.append(f"the time {stamp_text(present)} becomes {stamp_text(given)}")
    if present and delivery.time_doubt:
        delivery.notes.append(f"the time stays {stamp_text(present)} ({delivery.time_doubt})")
    delivery.time = given or present
    delivery.takes_given_time = given is not None
    delivery.time_doubt = "" if delivery.time else delivery.time_doubt or receipt.time_doubt


def _lms_has_moved_on(delivery: Delivery, receipt: Receipt) -> bool:
    """Whether the LMS shows a later hand-in. A plain roster's new time is a correction."""
    return _is_lms_time(delivery) and delivery.time_text != receipt.time_text and not receipt.draft
