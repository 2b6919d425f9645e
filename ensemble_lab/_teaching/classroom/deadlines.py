"""Due dates, extensions and the late penalty, as set in a course's `deadlines.toml`."""

import math
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from nbformat import NotebookNode
from nbgrader.api import Assignment, Grade, Gradebook, SubmittedAssignment, SubmittedNotebook
from nbgrader.preprocessors import NbGraderPreprocessor
from sqlalchemy import Select, select

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import TIMESTAMP_FILE, Course
from ensemble_lab._teaching.classroom.lms.people import Directory, Person
from ensemble_lab._teaching.classroom.receipts import read_receipts
from ensemble_lab._teaching.classroom.times import read_due_date, read_stamp

FILE = "deadlines.toml"
TEMPLATE = """\
# Due dates and the late penalty. Work is late only if it has a due date and a known hand-in time.
# After a change, run `ensemble-lab grade` or `ensemble-lab export`; nothing needs regrading.
# Feedback holds back answers until the last due date or extension has passed.
format = 1

# time_zone = "Europe/London"  # for the dates below, and for times in rosters and worksheets
grace_minutes = 15             # lateness is counted from the end of this period
percent_per_day = 10           # of the assignment's points
step_hours = 1                 # each step begun is charged; 24 charges whole days
max_percent = 100

# [voting]
# due = "2027-02-05 17:00"
#
# [voting.extensions]
# "student-007" = "2027-02-08 17:00"
"""
_DATES = ("due", "confirmed_due")
_RATES = ("grace_minutes", "percent_per_day", "step_hours", "max_percent")


@dataclass(frozen=True)
class Policy:
    """One assignment's due date, extensions by student id, and rate of penalty."""

    due: datetime | None = None
    extensions: dict[str, datetime] = field(default_factory=dict)
    grace_minutes: float = 15
    percent_per_day: float = 10
    step_hours: float = 1
    max_percent: float = 100
    #: The due dates in Moodle's worksheet, by student id.
    in_lms: dict[str, datetime] = field(default_factory=dict)
    #: A due date that stands even if its penalty wipes out most of the class.
    confirmed_due: datetime | None = None

    def percent(self, late_by: timedelta) -> float:
        """The share of the points, in per cent, that is lost by being this late."""
        over = late_by - timedelta(minutes=self.grace_minutes)
        steps = max(0, math.ceil(over / timedelta(hours=self.step_hours)))
        return min(self.max_percent, self.percent_per_day * steps * self.step_hours / 24)

    def due_from(self, submission: SubmittedAssignment) -> datetime | None:
        """A student's due date. An extension here overrules one in nbgrader or Moodle."""
        due = self.due or in_utc(submission.assignment.duedate)
        if own := self.extensions.get(submission.student_id):
            return max(own, due or own)
        if due is None:
            return None
        due += submission.extension or timedelta()
        return max(due, self.in_lms.get(submission.student_id, due))


@dataclass(frozen=True)
class Deadlines:
    """All of `deadlines.toml`."""

    zone: ZoneInfo | None
    default: Policy
    assignments: dict[str, Policy]

    def policy(self, name: str) -> Policy:
        return self.assignments.get(name, self.default)

    def in_worksheet(self, person: Person) -> datetime | None:
        """The due date in a student's row of a Moodle worksheet, if it can be read."""
        try:
            return read_due_date(person.due, self.zone)
        except ValueError:
            return None

    def show(self, moment: datetime | None) -> str:
        """A time on the course's clock, with the zone named."""
        return f"{moment.astimezone(self.zone or UTC):%Y-%m-%d %H:%M %Z}" if moment else ""


class Lateness(NamedTuple):
    """When work came in, when it was due from this student, and the points that this costs."""

    submitted: datetime | None = None
    due: datetime | None = None
    penalty: float = 0.0
    #: The penalty as a share of the assignment's points.
    percent: float = 0.0

    def charged(self, score: float) -> float:
        """The points taken from work that has this score. No score goes below 0."""
        return max(0.0, min(self.penalty, score))


def _moment(value: object, zone: ZoneInfo | None, where: str) -> datetime:
    try:
        return read_due_date(str(value), zone)
    except ValueError as error:
        raise UserError(
            f'{where} is {str(value)!r}: {error}. Write it like "2027-02-05 17:00".'
        ) from None


def _rates(table: dict[str, Any], others: tuple[str, ...], where: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in _RATES + others:
            known = ", ".join(others + _RATES)
            raise UserError(f"{where}: there is no setting {key!r}. The settings are {known}.")
        least = 0.01 if key == "step_hours" else 0
        most = 100 if key == "max_percent" else 100_000
        if key in _RATES and (type(value) not in (int, float) or not least <= value <= most):
            raise UserError(f"{where}: {key} is {value!r}, not a number from {least} to {most}.")
    return {key: table[key] for key in _RATES if key in table}


def _policy(
    table: dict[str, Any], rates: dict[str, Any], zone: ZoneInfo | None, where: str
) -> Policy:
    rates = rates | _rates(table, (*_DATES, "extensions"), where)
    granted = table.get("extensions", {})
    if not isinstance(granted, dict) or any(isinstance(v, dict) for v in granted.values()):
        raise UserError(f'{where}: write an extension like "student-007" = "2027-02-08 17:00".')
    dates = {key: _moment(table[key], zone, f"{where}: {key}") for key in _DATES if key in table}
    own = {who: _moment(due, zone, f"{where}: the date for {who}") for who, due in granted.items()}
    return Policy(dates.get("due"), own, confirmed_due=dates.get("confirmed_due"), **rates)


def read_deadlines(root: Path) -> Deadlines:
    """The settings of the course at `root`, or the defaults where it has no such file."""
    path = root / FILE
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} cannot be read: {error}. Dates and ids go in quotes.") from None
    if settings.get("format", 1) != 1:
        raise UserError(f"{path} was written by a newer ensemble-lab. Upgrade this one.")
    try:
        zone = ZoneInfo(settings["time_zone"]) if "time_zone" in settings else None
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise UserError(
            f"{path}: there is no time zone {settings['time_zone']!r}. "
            'Use a name such as "Europe/London" or "America/New_York".'
        ) from None
    tables = {name: table for name, table in settings.items() if isinstance(table, dict)}
    for name in tables:
        if not (root / "source" / name).is_dir():
            raise UserError(f"{path} has [{name}], but the course has no such assignment.")
    common = {key: value for key, value in settings.items() if key not in tables}
    rates = _rates(common, ("format", "time_zone"), str(path))
    policies = {name: _policy(t, rates, zone, f"{path}, [{name}]") for name, t in tables.items()}
    default = Policy(**rates)
    course = Course(root)
    by_name = {n: _for_class(policies.get(n, default), course, n) for n in course.assignments()}
    return Deadlines(zone, default, by_name)


def _for_class(policy: Policy, course: Course, name: str) -> Policy:
    """The policy with Moodle's dates, and with ids spelt as the course spells them."""
    extensions: dict[str, datetime] = {}
    students = Directory(map(Person, course.students(name) if policy.extensions else []))
    for given, due in policy.extensions.items():
        student = (students.by_own_id(given) or Person(given)).id
        if extensions.setdefault(student, due) != due:
            raise UserError(f"{course.root / FILE}, [{name}] gives {student} two extensions.")
    receipts = read_receipts(course, name).items()
    in_lms = {student: read_stamp(receipt.due) for student, receipt in receipts if receipt.due}
    return replace(policy, extensions=extensions, in_lms=in_lms)


def in_utc(moment: datetime | None) -> datetime | None:
    """nbgrader keeps its times in UTC without saying so."""
    return moment.replace(tzinfo=UTC) if moment else None


def handed_in(folder: Path) -> datetime | None:
    """The time in a submission's `timestamp.txt`, if it has one."""
    path = folder / TIMESTAMP_FILE
    try:
        text = path.read_text(encoding="utf-8-sig").strip() if path.is_file() else ""
        return read_stamp(text) if text else None
    except ValueError:
        raise UserError(f"{path.name} does not hold a time such as 2027-02-05 16:58 UTC") from None


def lateness(submission: SubmittedAssignment, root: Path, policy: Policy) -> Lateness:
    """Apply the policy. Dates and extensions set through nbgrader itself count as well."""
    folder = root / "submitted" / submission.student_id / submission.assignment.name
    try:
        submitted = handed_in(folder) if folder.is_dir() else in_utc(submission.timestamp)
    except UserError:  # grading lists this student for review; the rest of the class goes on
        submitted = None
    due = policy.due_from(submission)
    percent = policy.percent(submitted - due) if submitted and due else 0
    penalty = round(submission.assignment.max_score * percent / 100, 2) if percent else 0.0
    return Lateness(submitted, due, penalty, percent)


def _within_reach(gradebook: Gradebook, notebooks: Select) -> dict[str, float]:
    """By notebook: the marks that it has, or may yet be given by hand."""
    columns = (
        Grade.notebook_id,
        Grade.manual_score,
        Grade.auto_score,
        Grade.score,
        Grade.max_score,
    )
    rows = gradebook.db.query(*columns).filter(Grade.notebook_id.in_(notebooks))
    totals: dict[str, float] = defaultdict(float)
    for notebook, by_hand, automatic, score, points in rows:
        is_unmarked = by_hand is None and automatic is None
        totals[notebook] += points if is_unmarked else score
    return totals


def settle(
    gradebook: Gradebook, root: Path, name: str, only: str | None = None
) -> dict[str, float]:
    """Bring the gradebook's penalties up to date, or one student's; return those above 0.

    A query for each student would read all of the grades each time, for lack of an index.
    """
    policy = read_deadlines(root).policy(name)
    query = (
        select(SubmittedNotebook, SubmittedAssignment)
        .join(SubmittedAssignment, SubmittedNotebook.assignment_id == SubmittedAssignment.id)
        .join(Assignment, SubmittedAssignment.assignment_id == Assignment.id)
        .where(Assignment.name == name)
    )
    if only is not None:
        query = query.where(SubmittedAssignment.student_id == only)
    within_reach = _within_reach(gradebook, query.with_only_columns(SubmittedNotebook.id))
    charged = {}
    with gradebook.db.no_autoflush:
        for notebook, submission in gradebook.db.execute(query).all():
            penalty = lateness(submission, root, policy).charged(within_reach[notebook.id])
            notebook.late_submission_penalty = penalty or None
            if penalty:
                charged[submission.student_id] = penalty
    gradebook.db.commit()
    return dict(sorted(charged.items()))


class ApplyDeadlines(NbGraderPreprocessor):
    """Takes the place of nbgrader's `AssignLatePenalties`."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        about = resources["nbgrader"]
        root = Path(self.config.CourseDirectory.root)
        with Gradebook(about["db_url"]) as gradebook:
            settle(gradebook, root, about["assignment"], only=about["student"])
        return nb, resources
