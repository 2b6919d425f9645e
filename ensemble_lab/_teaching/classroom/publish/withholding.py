"""Whether feedback may show an assignment's answers yet: only once everyone has handed in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self

from nbgrader.api import Assignment

from ensemble_lab._teaching.classroom.deadlines import FILE, Deadlines, in_utc
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.lms.people import Directory, Person
from ensemble_lab._teaching.classroom.receipts import Receipt, read_receipts

_MOST_NAMES = 5


@dataclass(frozen=True)
class Hold:
    """Why the answers are held back. It is false if they are not."""

    name: str = ""
    #: Whether the class has a due date. Without one, we wait for every student that we know of.
    has_due_date: bool = False
    #: The end of the last grace period, if that is still ahead; and in words, when and whose it is.
    until: datetime | None = None
    when: str = ""
    whose: str = ""
    #: The students whom Moodle shows with a date of their own, which could not be read.
    unread: tuple[str, ...] = ()
    #: The students who have not handed in, and have no due date.
    missing: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.until or self.unread or self.missing)

    def with_date(self, due: datetime | None, whose: str, deadlines: Deadlines) -> Self:
        """This hold, made to last until work that is due then would be late."""
        if due is None:
            return self
        end = due + timedelta(minutes=deadlines.policy(self.name).grace_minutes)
        if end <= (self.until or datetime.now(UTC)):
            return self
        return replace(self, until=end, when=deadlines.show(end), whose=whose)

    def with_sheet(
        self, people: Sequence[Person], not_handed_in: Iterable[str], deadlines: Deadlines
    ) -> Self:
        """This hold, with what an LMS's sheet adds: later dates, and students we did not know."""
        granted = set(map(Directory(people).by_own_id, deadlines.policy(self.name).extensions))
        hold = self
        for person in people:
            due = deadlines.in_worksheet(person)
            hold = hold.with_date(due, f"Moodle's date for {person.label}", deadlines)
            if person.due and not due and person not in granted:
                hold = replace(hold, unread=(*hold.unread, person.label))
        if self.has_due_date:
            return hold
        dated = {person.label for person in people if person.due or person in granted}
        missing = [label for label in not_handed_in if label not in dated]
        return replace(hold, missing=(*hold.missing, *missing))

    def for_instructor(self) -> str:
        """Until when the answers are held back, and why. It is "" if they are not."""
        if not self:
            return ""
        lines = [f"Feedback on {self.name} leaves out the answers and the rubrics' words for now."]
        if self.until:
            lines.append(
                f"Export again after {self.when} to include them. "
                f"That is {self.whose}, with any grace period."
            )
        if self.unread:
            lines.append(
                f"Moodle shows a date that could not be read for {_names(self.unread)}. "
                f"Write it under [{self.name}.extensions] in {FILE}, and export again."
            )
        if self.missing:
            lines.append(
                f"There is no due date, and no work yet from {_names(self.missing)}. "
                f"Export again once it is in, or set `due` under [{self.name}] in {FILE}."
            )
        return "\n  ".join(lines)


def _names(labels: Sequence[str]) -> str:
    names = list(dict.fromkeys(labels))
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def find_hold(
    course: Course, assignment: Assignment, people: Iterable[Person], deadlines: Deadlines
) -> Hold:
    """The hold on one of the gradebook's assignments, as of now."""
    name = assignment.name
    policy = deadlines.policy(name)
    receipts = read_receipts(course, name)
    due = policy.due or in_utc(assignment.duedate)
    graded = {each.student_id: policy.due_from(each) for each in assignment.submissions}
    handed_in = {*graded, *course.students(name)}
    unread, missing = [], []
    for person in people:
        receipt = receipts.get(person.id, Receipt())
        if person.id in policy.extensions:
            continue
        if receipt.extended:
            unread.append(person.label)
        elif due or receipt.due:
            continue
        elif receipt.draft or not (receipt.problem or person.id in handed_in):
            missing.append(person.label)
    hold = Hold(name, due is not None, unread=tuple(unread), missing=tuple(missing))
    hold = hold.with_date(due, "the due date", deadlines)
    # An extension counts even if its id is misspelt: somebody was given it.
    for student, own in *policy.extensions.items(), *policy.in_lms.items(), *graded.items():
        hold = hold.with_date(own, f"the due date of {student}", deadlines)
    return hold
