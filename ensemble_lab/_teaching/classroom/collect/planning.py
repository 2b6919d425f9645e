"""Deciding what becomes of each file in a download. Nothing here writes."""

from collections import Counter
from dataclasses import dataclass, field, replace

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect import matching
from ensemble_lab._teaching.classroom.collect.assignments import Assignments
from ensemble_lab._teaching.classroom.collect.layouts import find_sources
from ensemble_lab._teaching.classroom.collect.plain_names import file_label
from ensemble_lab._teaching.classroom.collect.sources import Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.collect.versions import Delivery, Version, plan, read_files
from ensemble_lab._teaching.classroom.deadlines import Deadlines
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.lms.people import LMS_IDS, Directory, Person
from ensemble_lab._teaching.classroom.lms.sheets import id_key
from ensemble_lab._teaching.classroom.receipts import Receipt


@dataclass
class Collection:
    """What becomes of each file in a download."""

    deadlines: Deadlines
    #: What the roster holds that was not read.
    roster_notes: list[str]
    #: The layout, in words.
    layout: str = ""
    deliveries: list[Delivery] = field(default_factory=list)
    #: Those on the roster who have no file in this download.
    others: list[Person] = field(default_factory=list)
    #: Of those, the ones who have handed in nothing before either.
    absent: list[Person] = field(default_factory=list)
    #: Files that are nobody's, and why.
    unmatched: list[tuple[Upload, str]] = field(default_factory=list)
    escaping: list[Upload] = field(default_factory=list)
    #: How many files were left out, by the name that makes them clutter.
    clutter: Counter[str] = field(default_factory=Counter)

    def having(self, *versions: Version) -> list[Delivery]:
        return [delivery for delivery in self.deliveries if delivery.version in versions]

    @property
    def succeeded(self) -> bool:
        """Whether some work came in, and no file was refused."""
        refused = self.escaping or any(delivery.refused for delivery in self.deliveries)
        return not refused and len(self.having(Version.UNUSABLE)) < len(self.deliveries)


def attribute(
    course: Course,
    name: str,
    uploads: list[Upload],
    roster: Directory | None,
    layout: str | None,
    result: Collection,
) -> list[Source]:
    """Group the files by student. Each file that is in no group is entered in `result`."""
    others = set(course.assignments()) - {name}
    # nbgrader's `submitted/` holds ID/OTHER/OTHER.ipynb for the course's other assignments.
    elsewhere = {
        upload.folders
        for upload in uploads
        if len(upload.folders) > 1
        and upload.folders[-1] in others
        and upload.name == f"{upload.folders[-1]}.ipynb"
    }
    usable = []
    for upload in uploads:
        if upload.escapes:
            result.escaping.append(upload)
        elif upload.clutter:
            result.clutter[upload.clutter] += 1
        elif upload.folders in elsewhere:
            result.unmatched.append((upload, f"it belongs to {upload.folders[-1]}"))
        else:
            usable.append(upload)
    result.layout, found = find_sources(usable, name, roster, layout)
    placed = {upload for source in found for upload in source.uploads}
    sought_in = None if any(source.lms for source in found) else roster
    result.unmatched += [(u, _why_nobodys(u, name, sought_in)) for u in usable if u not in placed]
    sources = []
    for source in found:
        if why := _why_no_students(source):
            result.unmatched += [(upload, why) for upload in source.uploads]
        else:
            sources.append(source)
    return sources


def _why_no_students(source: Source) -> str:
    if source.person.is_test_student:
        return "it is from Canvas's Test Student"
    if source.sender.username.endswith("_previewuser"):
        return "it is from Blackboard's student preview"
    if source.lms == "brightspace" and not source.listed:
        number = source.sender.brightspace_id
        return f"nobody on the roster has this name, or {number} in a column brightspace_id"
    return ""


def _why_nobodys(upload: Upload, name: str, roster: Directory | None) -> str:
    label = file_label(upload, name) or "/".join(upload.folders)
    if roster and label and not roster.by_id(label):
        return f"{label!r} is not exactly one student on the roster"
    return "its name does not say whose work it is part of"


def plan_deliveries(
    course: Course,
    name: str,
    sources: list[Source],
    roster: Directory | None,
    known: Directory,
    receipts: dict[str, Receipt],
    result: Collection,
) -> None:
    """Give each sender their id in the course, and decide which version their files are."""
    listed = {source.listed for source in sources}
    everyone = roster.people if roster else []
    rest = [person for person in everyone if person not in listed and not person.is_test_student]
    people = [*map(_with_lms_ids, sources), *rest]
    enrolled = matching.enrol(people, known)
    deliveries = list(map(Delivery, enrolled, sources))
    assignments = Assignments(course, name)
    for delivery in deliveries:
        read_files(delivery, assignments)
    _require_this_assignment(name, deliveries)
    for delivery in deliveries:
        source, receipt = delivery.source, receipts.get(delivery.person.id, Receipt())
        _require_same_account(source, known)
        plan(course, name, result.deadlines, delivery, receipt)
        if delivery.version in (Version.RESUBMITTED, Version.EARLIER):
            _require_same_student(delivery, receipt, known)
        if roster and not source.listed:
            delivery.notes.append(f"{source.example} is not on the roster, but was collected")
    result.deliveries = sorted(deliveries, key=lambda delivery: delivery.person.id)
    result.others = enrolled[len(sources) :]
    result.absent = [p for p in result.others if not course.submitted(name, p.id).exists()]


def _with_lms_ids(source: Source) -> Person:
    ids = {name: text for name in LMS_IDS if (text := getattr(source.sender, name))}
    return replace(source.person, **ids)


def _require_this_assignment(name: str, deliveries: list[Delivery]) -> None:
    """A few wrong notebooks are their senders' mistakes. If most are wrong, the download is."""
    wrong = [delivery for delivery in deliveries if delivery.other_assignment]
    senders = sum(bool(delivery.source.notebooks) for delivery in deliveries)
    if 2 * len(wrong) > senders:
        [(other, _)] = Counter(delivery.other_assignment for delivery in wrong).most_common(1)
        raise UserError(
            f"this download is of {other!r}, not of {name}: {len(wrong)} of {senders} students "
            f"sent another assignment's notebook, as in {wrong[0].source.example}. "
            "Nothing was changed. Check the download and the assignment's name."
        )


def _require_same_account(source: Source, known: Directory) -> None:
    """A Brightspace name that has come to stand for another account is another student."""
    number = source.sender.brightspace_id
    student = known.by_exact_id(matching.safe_name(source.person.id)) if number else None
    if student and student.brightspace_id not in ("", number):
        raise UserError(
            f"{source.example} is from Brightspace's user {number}, but the work of "
            f"{student.label} came from user {student.brightspace_id}. Give the roster a column "
            "brightspace_id. If the earlier work was not theirs, first take it back with --undo."
        )


def _require_same_student(delivery: Delivery, receipt: Receipt, known: Directory) -> None:
    """Work takes the place of other work only if an id says that both are one student's."""
    label = "" if delivery.source.listed else delivery.source.sender.id
    other_label = label and receipt.label and id_key(label) != id_key(receipt.label)
    sender = matching.with_safe_ids([_with_lms_ids(delivery.source)])
    [by_id] = matching.match(sender, known, by_name=False)
    if other_label or not by_id or by_id.id != delivery.person.id:
        raise UserError(
            f"{delivery.source.example} would replace the work of {delivery.person.label}, but "
            "only a likeness of names says that it is theirs. Add --roster, with that student's "
            "id in its id column, and a canvas_id or moodle_id column for an LMS's files."
        )
