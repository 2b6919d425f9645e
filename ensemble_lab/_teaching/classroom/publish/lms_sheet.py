"""The sheet to upload to an LMS: one column of marks, for the students who handed in work."""

from dataclasses import dataclass, field

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.columns import MarkColumn
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.roster import each_once
from ensemble_lab._teaching.classroom.lms.rows import find_rows
from ensemble_lab._teaching.classroom.lms.sheets import marks_text, number, tidy
from ensemble_lab._teaching.classroom.lms.system import System
from ensemble_lab._teaching.classroom.publish.marks import ClassMarks, Result, Status
from ensemble_lab._teaching.classroom.times import read_time

_NOT_TO_BE_MARKED = {
    "EX": "is excused, and stays so",
    "EXCUSED": "is excused, and stays so",
    "EXEMPT": "is exempt, and stays so",
    "N/A": (
        "has N/A, and gets no mark. Either the work is not assigned to them, or it is marked "
        "anonymously and not yet posted"
    ),
}


@dataclass
class FilledSheet:
    """The marks to send, and what the instructor should know before uploading them."""

    system: System
    column: MarkColumn
    #: The sheet's students, by row number.
    people: dict[int, Person]
    #: The cells to send, by row number. No other row is sent, so no other can be overwritten.
    marks: dict[int, str] = field(default_factory=dict)
    #: A line for each mark in the downloaded sheet that the upload changes.
    replaced: list[str] = field(default_factory=list)
    #: A line for each change that the upload may not make.
    by_hand: list[str] = field(default_factory=list)
    not_in_sheet: list[str] = field(default_factory=list)
    #: The sheet's students who have not handed in, and are not excused.
    not_handed_in: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return tidy(self.system.sheet.header[self.column.at])

    @property
    def filled(self) -> int:
        return sum(map(bool, self.marks.values()))


def fill_sheet(
    system: System, marks: ClassMarks, chosen: str | None, provisional: bool
) -> FilledSheet:
    """Find each student's row, and scale their mark to the sheet's maximum."""
    column = system.mark_column(marks.name, chosen)
    done = FilledSheet(system, column, each_once(system.sheet.path, system.people()))
    if column.maximum != marks.points:
        done.notes.append(
            f"Marks out of {marks_text(marks.points)} were scaled to the sheet's "
            f"{marks_text(column.maximum)}."
        )
    results = _results_by_row(done, marks)
    for n, row in done.people.items():
        result = results.get(n)
        if reason := _NOT_TO_BE_MARKED.get(system.mark_in(n, column).upper()):
            done.notes.append(f"{(result.person if result else row).label} {reason}.")
            continue
        if result:
            system.restore_zeros(n, result.person.username)
            done.notes += _newer_in_worksheet(row, result, marks)
        if result and result.status is not Status.ABSENT:
            score = None if result.status is Status.AWAITING and not provisional else result.score
            scale = column.maximum / marks.points if marks.points else 0.0
            _enter(done, n, result.person, score and round(score * scale, 2))
        elif not row.is_test_student:
            done.not_handed_in.append(row.label)
    in_sheet = {result.person.id for result in results.values()}
    handed_in = marks.having(Status.MARKED, Status.AWAITING, Status.UNGRADED)
    done.not_in_sheet = [r.person.label for r in handed_in if r.person.id not in in_sheet]
    return done


def _results_by_row(done: FilledSheet, marks: ClassMarks) -> dict[int, Result]:
    results = {result.person: result for result in marks.results}
    found = find_rows(done.system, done.people, list(results))
    by_row = {n: results[person] for n, person in found.items()}
    if all(result.status is Status.ABSENT for result in by_row.values()):
        raise UserError(
            f"nobody in {done.system.sheet.path} handed in {marks.name}. Is it this assignment's "
            "sheet? If so, collect the work again with this sheet as --roster."
        )
    return by_row


def _enter(done: FilledSheet, n: int, who: Person, mark: float | None) -> None:
    """Enter one student's mark, or that they have none, and list what this changes."""
    system = done.system
    if mark is not None:
        mark, remark = system.allowed(mark, done.column.maximum)
        if remark:
            done.notes.append(f"{who.label} {remark}.")
    before, cell = system.mark_in(n, done.column), marks_text(mark)
    is_change = number(before) != mark if cell else bool(before)
    if system.is_locked(n):
        if is_change:
            done.notes.append(f"{who.label} has a locked grade, which will not change.")
        return
    if cell or (before and system.blank_removes_mark):
        done.marks[n] = cell
    if not is_change:
        return
    if n not in done.marks:
        done.by_hand.append(f"{who.label} has {before} there, but no mark here. Remove it if old")
    elif before:
        done.replaced.append(f"{who.label} had {before} in the sheet, and is now {cell or 'blank'}")
    if mark is not None and system.may_skip(mark):
        done.by_hand.append(f"{who.label} should have {cell}, which {system.name} may skip")


def _newer_in_worksheet(row: Person, result: Result, marks: ClassMarks) -> list[str]:
    """A worksheet that was downloaded after the zip can show what `collect` has not seen."""
    notes = []
    who, late = result.person.label, result.late
    due = marks.deadlines.in_worksheet(row)
    has_extension = result.person.id in marks.deadlines.policy(marks.name).extensions
    if result.penalty and due and late.due and due > late.due and not has_extension:
        notes.append(
            f"{who} has a late penalty, but the worksheet gives a later due date, {row.due}. "
            "Collect again with this worksheet as --roster."
        )
    try:
        submitted = read_time(row.submitted, marks.deadlines.zone)
    except ValueError:
        return notes
    if result.status is Status.ABSENT or (late.submitted and submitted > late.submitted):
        notes.append(
            f"{who} handed in on {row.submitted}, which has not been collected. "
            "Download the zip again, and collect it with this worksheet."
        )
    return notes
