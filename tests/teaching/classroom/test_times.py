"""A time is read by one of a few stated forms, or not at all."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from ensemble_lab._teaching.classroom.times import read_due_date, read_stamp, read_time

LONDON = ZoneInfo("Europe/London")


@pytest.mark.parametrize(
    "text",
    [
        "2027-07-15 16:58",
        "2027/7/15 4:58:00 pm",
        "2027-07-15T15:58:00Z",
        "2027-07-15 17:58 +02:00",
        "2027-07-15 10:28:00-0530",
        "2027-07-15 15:58:00.000000 UTC",
        "2027-07-15 17:58 UTC+2",
        "2027-07-15 16:58 BST",
        "15.07.2027 16:58",
        "15/07/2027 16:58",
        "7/15/2027 4:58 PM",
        "Thursday, 15 July 2027, 4:58 PM",
        "Thursday, July 15, 2027, 4:58\u202fPM",
        "Jul 15, 2027 at 4:58pm",
    ],
)
def test_times_are_read_in_the_course_zone_unless_they_give_their_own(text):
    assert read_time(text, LONDON) == datetime(2027, 7, 15, 15, 58, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "05/07/2027 16:58",
        "15/07/27 16:58",
        "2027-07-05",
        "16:58",
        "2027-07-05 16.45",
        "2027-07-05 1645",
        "2027-07-05 16:58 CST",
        "2027-07-05 16:58 ET",
        "2027-07-05 16:58 est",
        "2027-02-05 16:58 BST",
        "2027-07-05 16:58 PM",
        "2027-07-05 16:00-17:00",
        "2027-07-05 16:58 (late)",
        "2027-02-30 16:58",
        "2027-07-05 25:00",
        "0001-01-01 00:00 +01:00",
        "2027-10-31 01:30",
        "2027-03-28 01:30",
        "Friday, 5 July 2027, 4:58 PM",
        "Montag, 5. Juli 2027, 16:58",
        "46573.7",
    ],
)
def test_a_time_is_never_guessed(text):
    with pytest.raises(ValueError, match="2027-02-05|offset|hour"):
        read_time(text, LONDON)


def test_noon_and_midnight():
    hours = [read_stamp(f"2027-07-05 12:05 {half}").hour for half in ("AM", "PM")]
    assert hours == [0, 12]


@pytest.mark.parametrize("text", ["2027-02-05 16.45", "2027-02-05 16,45", "2027-02-05 5pm ET"])
def test_a_due_date_is_never_guessed(text):
    with pytest.raises(ValueError, match="form"):
        read_due_date(text, LONDON)
