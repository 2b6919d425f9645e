"""Feedback holds no answer until everyone has handed in."""

import zipfile
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from nbgrader.api import Gradebook

from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab._teaching.classroom.receipts import Receipt, receipts_path, receipts_text
from ensemble_lab._teaching.classroom.rubrics import Item, Marking, Rubric
from tests.teaching.classroom.samples import nbgrader, write
from tests.teaching.sets.samples import NAME, WORKING, answered, hand_in

PAST, AHEAD = "2020-01-01 12:00 UTC", "2099-01-01 12:00 UTC"


@pytest.fixture
def graded(course, lab):
    """Two students have the same total, from different parts."""
    hand_in(course, "s1", answered(course, b1='"7"'))
    hand_in(course, "s2", answered(course, a2='"A"'))
    lab("grade")
    return course


def set_dates(course, text):
    (course.root / "deadlines.toml").write_text(f'time_zone = "UTC"\n[{NAME}]\n{text}', "utf-8")


def exported(course):
    with zipfile.ZipFile(course.root / "exports" / NAME / "feedback.zip") as bundle:
        return [unescape(bundle.read(name).decode()) for name in bundle.namelist()]


def test_an_open_extension_leaves_only_the_total_and_a_later_export_has_everything(graded, lab):
    with Gradebook(graded.db_url) as gradebook:
        gradebook.find_comment("answer_1b", NAME, NAME, "s1").manual_comment = "It is 1250."
        gradebook.db.commit()
    set_dates(graded, f'due = "{PAST}"\nextensions.s3 = "{AHEAD}"')
    assert "Export again after 2099-01-01 12:15 UTC" in lab("export")
    first, second = exported(graded)
    assert first.replace("s1", "s2") == second.replace("s1", "s2")
    assert "Your score" in first and WORKING not in first and "0.375" not in first
    assert "2099-01-01" in nbgrader(graded.root, "generate_feedback", NAME)
    assert unescape((graded.feedback(NAME, "s1") / f"{NAME}.html").read_text("utf-8")) == first

    set_dates(graded, f'due = "{PAST}"\nextensions.s3 = "2020-01-02 12:00"')
    assert "Export again" not in lab("export")
    assert WORKING in exported(graded)[0] and "It is 1250." in exported(graded)[0]


def test_every_source_of_a_date_counts(graded):
    def hold():
        return read_marks(graded, NAME).hold

    assert not hold()
    just_now = datetime.now(UTC) - timedelta(minutes=1)
    set_dates(graded, f'due = "{just_now:%Y-%m-%d %H:%M}"')
    assert hold().whose == "the due date"
    set_dates(graded, f'due = "{just_now:%Y-%m-%d %H:%M}"\ngrace_minutes = 0')
    assert not hold()

    write(receipts_path(graded, NAME), receipts_text({"s1": Receipt(due=AHEAD)}))
    assert hold().whose == "the due date of s1"
    write(receipts_path(graded, NAME), receipts_text({"s1": Receipt(extended=True)}))
    assert "could not be read for s1" in hold().for_instructor()
    set_dates(graded, f'extensions.s1 = "{PAST}"')
    assert not hold()

    with Gradebook(graded.db_url) as gradebook:
        gradebook.update_or_create_assignment(NAME, duedate=AHEAD)
        assert hold().until.year == 2099
        gradebook.update_or_create_assignment(NAME, duedate=PAST)
        assert not hold()
        gradebook.grant_extension(NAME, "s2", weeks=52 * 70)
        assert hold().whose == "the due date of s2"


def test_without_a_due_date_the_answers_wait_for_every_known_student(graded):
    marks = read_marks(graded, NAME)
    assert marks.hold.with_sheet([Person("s9")], ["s9"], marks.deadlines).missing == ("s9",)
    extended = Person("s9", in_worksheet=True, due=AHEAD)
    assert marks.hold.with_sheet([extended], ["s9"], marks.deadlines).until.year == 2099
    with Gradebook(graded.db_url) as gradebook:
        gradebook.add_student("s3")
    assert "no work yet from s3" in read_marks(graded, NAME).hold.for_instructor()
    set_dates(graded, f'due = "{PAST}"')
    assert not read_marks(graded, NAME).hold


def test_a_rubrics_words_wait_too_where_each_mark_is_shown(graded):
    set_dates(graded, f'due = "{AHEAD}"')
    marks = read_marks(graded, NAME)
    marks.typed = {}  # as in a programming assignment
    marks.rubrics["written_3"] = Rubric((Item("a", "Expand the square.", 1, 2),), 3, "")
    marks.results[0].markings["written_3"] = Marking({"a": 1})
    page = feedback_page(graded, marks, marks.results[0])
    assert "Marks by question" in page and "Expand the square" not in page
    assert "shows how this answer was marked" in page


def test_an_entry_for_a_marker_is_shown_as_theirs_to_decide(graded):
    marks = read_marks(graded, NAME)
    result = marks.results[0]
    del result.record.questions["test_1a"]
    result.record.waiting["test_1a"] = "three <b>eighths"
    for mark, words in (None, "has still to read"), (2, "Right.</span> A"), (0, "right.</span> A"):
        result.marks["test_1a"] = mark
        page = feedback_page(graded, marks, result)
        assert words in page and "three &lt;b&gt;eighths" in page
