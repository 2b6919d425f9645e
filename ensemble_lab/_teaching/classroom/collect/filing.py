"""Bringing a download into `submitted/`: all is decided first, and then done or not at all."""

import errno
import shutil
from itertools import count
from pathlib import Path

from nbgrader.api import Gradebook

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import files_in
from ensemble_lab._teaching.classroom.collect.enrolment import read_rows, updated
from ensemble_lab._teaching.classroom.collect.journal import (
    HISTORY,
    Change,
    all_or_nothing,
    last_number,
    recover,
)
from ensemble_lab._teaching.classroom.collect.matching import safe_name
from ensemble_lab._teaching.classroom.collect.planning import Collection, attribute, plan_deliveries
from ensemble_lab._teaching.classroom.collect.uploads import open_uploads
from ensemble_lab._teaching.classroom.collect.versions import Delivery, Version, time_in
from ensemble_lab._teaching.classroom.deadlines import Deadlines, read_deadlines
from ensemble_lab._teaching.classroom.folder import TIMESTAMP_FILE, Course
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from ensemble_lab._teaching.classroom.gradebook import open_gradebook
from ensemble_lab._teaching.classroom.lms.people import Directory, Person
from ensemble_lab._teaching.classroom.lms.roster import read_roster
from ensemble_lab._teaching.classroom.receipts import (
    COLLECTING,
    Receipt,
    collected,
    known_people,
    read_receipts,
    receipts_path,
    receipts_text,
    store,
)
from ensemble_lab._teaching.classroom.times import stamp_text

_BAD_NAME = {errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL}


def collect(
    course: Course,
    name: str,
    source: Path,
    roster_path: Path | None = None,
    layout: str | None = None,
    dry_run: bool = False,
) -> Collection:
    """File the submissions in a zip or folder, and add their students to the gradebook."""
    course.source(name)
    roster = read_roster(roster_path) if roster_path else None
    home = collected(course, name)
    with open_uploads(source, course.limits.file_mb) as uploads, open_gradebook(course) as book:
        if not dry_run:
            recover(course, name, book)
        collections = _count_collections(course)
        receipts = read_receipts(course, name)
        result = Collection(read_deadlines(course.root), roster.notes if roster else [])
        sources = attribute(course, name, uploads, roster, layout, result)
        known = Directory(known_people(course, name, book, receipts))
        plan_deliveries(course, name, sources, roster, known, receipts, result)
        if dry_run:
            return result
        with (
            one_writer(course),
            all_or_nothing(course, book, home / COLLECTING, home / HISTORY) as change,
        ):
            if collections != _count_collections(course):
                raise UserError("another `collect` has just changed the course. Run this again.")
            change.journal.download = source.resolve().name
            change.journal.collections = collections
            _plan_changes(change, name, book, receipts, result)
    return result


def _count_collections(course: Course) -> dict[str, int]:
    return {name: last_number(collected(course, name) / HISTORY) for name in course.assignments()}


def _plan_changes(
    change: Change, name: str, book: Gradebook, receipts: dict[str, Receipt], result: Collection
) -> None:
    for delivery in result.deliveries:
        _file(change, name, delivery)
        _set_aside(change, name, delivery)
        _enter(receipts.setdefault(delivery.person.id, Receipt()), delivery, name)
    people = [(d.person, d.source.listed is not None) for d in result.deliveries]
    people += [(person, True) for person in result.others]
    rows = read_rows(book)
    for person, listed in people:
        change.enrol(person.id, rows.get(person.id), updated(rows.get(person.id), person, listed))
        _enter_person(receipts.setdefault(person.id, Receipt()), person, result.deadlines)
    if receipts:
        change.write(receipts_path(change.course, name), receipts_text(receipts).encode("ascii"))


def _file(change: Change, name: str, delivery: Delivery) -> None:
    """File one student's work. A name that this computer cannot store stops only them."""
    folder = change.course.submitted(name, delivery.person.id)
    if delivery.version is Version.UNCHANGED and delivery.time and delivery.time != time_in(folder):
        change.write(folder / TIMESTAMP_FILE, stamp_text(delivery.time).encode("ascii"))
    if delivery.version not in (Version.NEW, Version.RESUBMITTED):
        return
    incoming = change.scratch()
    try:
        _unpack(delivery, incoming)
        if delivery.is_addition:
            _copy_the_rest(folder, incoming)
    except OSError as error:
        if error.errno not in _BAD_NAME:
            raise
        shutil.rmtree(incoming)
        why = f"a name among these files cannot be stored here ({error.strerror})"
        delivery.refused.append((delivery.files[0][0], why))
        delivery.give_up(why)
        return
    if folder.exists():
        earlier = store(change.course, name, "earlier", delivery.person.id)
        change.move(folder, earlier / str(last_number(earlier) + 1))
    change.move(incoming, folder)


def _unpack(delivery: Delivery, folder: Path) -> None:
    folder.mkdir()
    for file, _ in delivery.files:
        data = file.upload.read()
        for name in file.names:
            path = folder / name
            if "/" in name:
                path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as stored:
                stored.write(data)
    if delivery.time:
        (folder / TIMESTAMP_FILE).write_bytes(stamp_text(delivery.time).encode("ascii"))


def _copy_the_rest(present: Path, incoming: Path) -> None:
    for path in files_in(present):
        copy = incoming / path.relative_to(present)
        if path != present / TIMESTAMP_FILE and not copy.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _set_aside(change: Change, name: str, delivery: Delivery) -> None:
    """Keep the files that are not graded, each once, under names that any computer can store."""
    if not delivery.aside:
        return
    folder = store(change.course, name, "other", delivery.person.id)
    kept = {path.name.casefold(): path.read_bytes() for path in folder.glob("*") if path.is_file()}
    for file in delivery.aside:
        data, safe = file.upload.read(), safe_name(file.name)
        choices = (safe if n == 1 else f"{n}-{safe}" for n in count(1))
        choice = next(each for each in choices if kept.get(each.casefold(), data) == data)
        if choice.casefold() not in kept:
            kept[choice.casefold()] = data
            change.write(folder / choice, data)


def _enter(receipt: Receipt, delivery: Delivery, name: str) -> None:
    source, person = delivery.source, delivery.person
    if source.is_before(receipt) and delivery.version is not Version.NEW:
        return  # An old download says nothing of today's work.
    if delivery.version is Version.UNUSABLE and delivery.digest not in receipt.unused:
        receipt.unused.append(delivery.digest)
        receipt.problem = delivery.problem
        receipt.unread = source.may_hold_notebook and not delivery.other_assignment
        if not receipt.lms:
            receipt.lms, receipt.prefix = source.lms, source.prefix
    if not delivery.is_current:
        return
    if not delivery.is_among(receipt.digests[-1:]):
        receipt.digests.append(delivery.digest)
    if source.lms:  # Work that came in another way still gets its feedback through the LMS.
        in_order = sorted(source.notebooks, key=lambda file: file.name != f"{name}.ipynb")
        receipt.prefix = in_order[0].prefix if in_order else source.prefix
        receipt.lms, receipt.serial = source.lms, source.serial
    receipt.label = "" if source.listed else source.sender.id
    receipt.marked_late = source.marked_late
    receipt.problem = delivery.problem
    receipt.unread = receipt.unread and delivery.is_addition
    receipt.refused = [file.name for file, _ in delivery.refused]
    receipt.time_doubt = delivery.time_doubt
    if delivery.takes_given_time:
        receipt.time_text = delivery.time_text
    if person.in_worksheet or delivery.version is not Version.UNCHANGED:
        receipt.draft = person.draft


def _enter_person(receipt: Receipt, person: Person, deadlines: Deadlines) -> None:
    """The student's ids, and Moodle's due date, which the latest worksheet gives or takes away."""
    receipt.moodle_id = person.moodle_id or receipt.moodle_id
    receipt.brightspace_id = person.brightspace_id or receipt.brightspace_id
    receipt.username = person.username or receipt.username
    receipt.other_ids = list(person.other_ids) or receipt.other_ids
    if person.in_worksheet:
        due = deadlines.in_worksheet(person)
        receipt.due = stamp_text(due) if due else ""
        receipt.extended = bool(person.due) and due is None
