"""Stopping marks from going out while a due date looks like a slip, such as the wrong year."""

from collections.abc import Iterable
from datetime import UTC, datetime
from statistics import mode

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.deadlines import FILE, Deadlines, Lateness, Policy


def _is_wiped_out(score: float, late: Lateness, policy: Policy) -> bool:
    """Whether the penalty takes the whole score, half of the points, or the most that it can."""
    return late.penalty > 0 and (
        late.penalty >= score or late.percent >= min(50, policy.max_percent)
    )


def _minute(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0)


def require_believable_due_date(
    deadlines: Deadlines, name: str, scores: Iterable[tuple[float | None, Lateness]]
) -> None:
    """Refuse if the late penalty wipes out most of the class, unless the due date is confirmed.

    `scores` has each student's score before the penalty, or None, and their lateness.
    """
    policy = deadlines.policy(name)
    with_points = [(score, late) for score, late in scores if score]
    dates = [
        late.due for score, late in with_points if late.due and _is_wiped_out(score, late, policy)
    ]
    if 2 * len(dates) <= len(with_points):
        return
    due = _minute(mode(dates))
    if policy.confirmed_due and _minute(policy.confirmed_due) == due:
        return
    first = min(late.submitted for _, late in with_points if late.submitted)
    raise UserError(
        f"the late penalty wipes out most of the class's marks for {name}: {len(dates)} of "
        f"{len(with_points)}. The due date is {deadlines.show(due)}, and the first work came in "
        f"on {deadlines.show(first)}. No mark goes out until you correct that date, or confirm "
        f"it. To confirm it, put this line in {FILE}, just below a heading [{name}]:\n"
        f'confirmed_due = "{due.astimezone(deadlines.zone or UTC):%Y-%m-%d %H:%M %z}"'
    )
