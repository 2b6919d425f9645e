"""The late policy, alone and through both ways of grading."""

from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.deadlines import (
    TEMPLATE,
    Deadlines,
    Lateness,
    Policy,
    read_deadlines,
)
from ensemble_lab._teaching.classroom.late_check import require_believable_due_date
from tests.teaching.classroom.samples import by_student, exported, hand_mark, nbgrader, write

DUE = 'time_zone = "America/New_York"\n[voting]\ndue = "2027-07-05 17:00"\n'


@pytest.fixture
def read(tmp_path):
    def settings(text):
        (tmp_path / "source" / "voting").mkdir(parents=True, exist_ok=True)
        write(tmp_path / "deadlines.toml", text)
        return read_deadlines(tmp_path).policy("voting")

    return settings


def stored_penalty(course, student):
    with Gradebook(course.db_url) as gradebook:
        return gradebook.find_submission("voting", student).late_submission_penalty


def test_the_penalty_slides_from_the_end_of_the_grace_period():
    hourly = Policy(grace_minutes=15, percent_per_day=24, max_percent=50)
    minutes = [-600, 0, 15, 16, 75, 76, 24 * 60, 10**6]
    assert [hourly.percent(timedelta(minutes=m)) for m in minutes] == [0, 0, 0, 1, 1, 2, 24, 50]
    daily = Policy(grace_minutes=0, step_hours=24)
    assert [daily.percent(timedelta(hours=h)) for h in (0, 0.1, 24, 24.1)] == [0, 10, 10, 20]


def test_the_template_states_the_defaults(read):
    assert read(TEMPLATE) == Policy()


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ('"2027-07-05 17:00"', (7, 5, 21)),
        ('"2027-02-05 17:00"', (2, 5, 22)),
        ("2027-02-05 17:00:00", (2, 5, 22)),
        ('"2027-02-05 17:00+01:00"', (2, 5, 16)),
        ("2027-02-05", (2, 6, 4, 59, 59)),
        ('"2027-11-07 01:30"', (11, 7, 6, 30)),  # the clocks go back, so this comes twice
    ],
)
def test_due_dates_are_on_the_course_clock(read, written, utc):
    policy = read("\ufeff" + DUE.replace('"2027-07-05 17:00"', written))
    assert policy.due == datetime(2027, *utc, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[voting]\ndue = "2027-02-05 17:00"', "no time zone"),
        (DUE.replace("17:00", "16.45"), "Write it like"),
        ('time_zone = "Europe/Londn"', "no time zone 'Europe/Londn'"),
        (DUE.replace("2027-07-05", "05/07/2027"), "Write it like"),
        (DUE.replace("voting", "votng"), "no such assignment"),
        (DUE + "grace = 5", "no setting 'grace'"),
        ('percent_per_day = "10%"', "not a number"),
        ("step_hours = 0", "not a number"),
        (DUE + '[voting.extensions]\na.b = "2027-07-06"', "write an extension like"),
        ("[voting\n", "cannot be read"),
    ],
)
def test_a_slip_in_the_settings_is_named(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("scores_and_percents", "most", "stops"),
    [
        ([(80, 100), (60, 100), (90, 0)], 100, True),
        ([(80, 100), (60, 0)], 100, False),
        ([(80, 100), (0, 0), (None, 0)], 100, True),
        ([(80, 70), (90, 70)], 100, True),  # a week out
        ([(80, 30), (90, 30)], 30, True),  # a year out, but the penalty has a limit
        ([(80, 20), (90, 20)], 100, False),
        ([(80, 0), (90, 0)], 0, False),
        ([], 100, False),
    ],
)
def test_only_a_penalty_that_wipes_out_most_marks_stops_them(scores_and_percents, most, stops):
    due = datetime(2027, 2, 5, tzinfo=UTC)
    scores = [(score, Lateness(due, due, share, share)) for score, share in scores_and_percents]
    with pytest.raises(UserError, match="wipes out") if stops else nullcontext():
        require_believable_due_date(Deadlines(None, Policy(max_percent=most), {}), "a", scores)


def test_nothing_goes_out_until_a_due_date_in_the_wrong_year_is_confirmed(graded, lab):
    wrong_year = DUE.replace("2027", "2026")
    settings = write(graded.root / "deadlines.toml", wrong_year)
    for student in "101", "102":
        write(graded.submitted("voting", student) / "timestamp.txt", "2027-07-05 09:00:00 UTC")
    lab("grade", "--jobs", "1")
    said = lab("export", status=2)
    assert "2 of 2. The due date is 2026-07-05 17:00 EDT" in said
    assert lab("report", status=2) == said
    for arguments in ["export"], ["generate_feedback", "voting"]:
        with pytest.raises(AssertionError, match="The due date is 2026-07-05"):
            nbgrader(graded.root, *arguments)
    for written in "exports/*/*", "reports/*", "*grades.csv", "feedback/*/*/*":
        assert not list(graded.root.glob(written))

    confirmation = said.splitlines()[-1]
    write(settings, wrong_year + confirmation)
    lab("export")
    assert exported(graded)["101"]["score"] == "0"
    write(settings, wrong_year.replace("17:00", "18:00") + confirmation)
    assert "2026-07-05 18:00 EDT" in lab("export", status=2)

    write(settings, f"[voting]\n{confirmation}")
    with Gradebook(graded.db_url) as gradebook:
        gradebook.update_or_create_assignment("voting", duedate="2025-07-05 21:00:00 UTC")
    assert "2025-07-05 21:00 UTC" in lab("export", status=2)


def test_both_graders_charge_alike_and_a_later_extension_takes_effect(graded, lab):
    settings = write(graded.root / "deadlines.toml", DUE)
    write(graded.submitted("voting", "101") / "timestamp.txt", "2027-07-07 09:00:00 UTC")
    nbgrader(graded.root, "autograde", "voting", "--student", "101", "--force")
    assert stored_penalty(graded, "101") == 15  # 36 hours at 10 points a day
    assert "101: 15 points" in lab("grade", "--jobs", "1")
    assert "no known hand-in time" in lab("export")
    first, second = exported(graded)["101"], exported(graded)["102"]
    assert (first["raw_score"], first["late_penalty"], first["score"]) == ("80", "15", "65")
    assert first["submitted"] == "2027-07-07 05:00 EDT"
    assert second["late_penalty"] == "0"
    assert "Canvas marks it LATE" in second["notes"]

    write(settings, DUE + '[voting.extensions]\n101 = "2027-07-06 17:00"\nnobody = 2027-07-09')
    assert "0 new or changed" in lab("grade")
    assert stored_penalty(graded, "101") == 5
    assert "extension to 'nobody'" in lab("export")
    write(settings, DUE + "[voting.extensions]\n1011 = 2027-07-09")
    assert "extension for '1011'" in lab("export") and not exported(graded)["101"]["score"]

    write(settings, DUE + "percent_per_day = 100")
    hand_mark(graded, "101", "test_majority_vote", 10)
    nbgrader(graded.root, "export")
    stock = by_student(graded.root / "grades.csv")
    assert (stock["101"]["late_submission_penalty"], stock["101"]["score"]) == ("70.0", "0.0")
    assert (stock["103"]["score"], stock["105"]["score"]) == ("", "0.0")
    assert stock["102"]["raw_score"] and not stock["102"]["score"]  # It awaits hand marks.
    assert stock["102"]["last_name"] == "'=1+1"

    write(settings, "")
    with Gradebook(graded.db_url) as gradebook:
        gradebook.update_or_create_assignment("voting", duedate="2027-07-05 21:00:00 UTC")
        gradebook.grant_extension("voting", "101", days=1)
    lab("export")
    assert stored_penalty(graded, "101") == 5
