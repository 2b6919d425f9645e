"""A student's files keep their names, and a hand-in time belongs to one version of them."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from ensemble_lab._teaching.classroom.deadlines import handed_in, lateness, read_deadlines
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from tests.teaching.classroom.lms import Canvas, Moodle, Student
from tests.teaching.classroom.samples import exported, files, notebooks, write

DUE = datetime(2027, 7, 5, 17, tzinfo=UTC)
DAY = timedelta(days=1)
SETTINGS = 'time_zone = "UTC"\n[voting]\ndue = "2027-07-05 17:00"\n'


@pytest.fixture
def student():
    return Student("s1", "Élève", "Un", "s1@example.org", 31)


@pytest.fixture
def moodle(course, student):
    write(course.root / "deadlines.toml", SETTINGS)
    return Moodle([student], due=DUE)


def time_of(course):
    return handed_in(course.submitted("voting", "s1"))


def test_files_keep_their_names_and_folders(course, collect, moodle, student):
    names = ["voting.ipynb", "voting-old.ipynb", "voting (2).ipynb", "my data.csv", "a/b/[é].py"]
    moodle.submit(student, {name: name for name in names}, DUE)
    said = collect(moodle.download(), moodle.sheet())
    assert files(course.submitted("voting", "s1")).items() > student.files.items()
    assert "voting.ipynb is graded" in said


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        (["voting-1.ipynb", "helpers-1.py"], ["voting.ipynb", "helpers-1.py", "helpers.py"]),
        (["voting-2.ipynb", "voting-old-1.ipynb"], ["voting.ipynb", "voting-old.ipynb"]),
        (["voting.ipynb", "voting-1.ipynb"], ["voting.ipynb", "voting-1.ipynb"]),
        (["a.ipynb", "x-1.csv", "x-2.csv"], ["a.ipynb", "x-1.csv", "x-2.csv"]),
        (["voting.ipynb-1.txt", "x-2027.csv"], ["voting.ipynb", "x-2027.csv"]),
        (["voting-01234567-89ab-cdef-0123-456789abcdef.ipynb"], ["voting.ipynb"]),
    ],
)
def test_the_numbers_that_canvas_adds_are_undone(course, collect, sent, stored):
    collect({f"a_101_{n}_{name}": name for n, name in enumerate(sent, 1)})
    found = files(course.submitted("voting", "101"))
    assert set(found) == set(stored)
    assert found[stored[0]] == sent[0]


def test_a_change_of_names_alone_is_a_resubmission(course, collect):
    collect({"s1/voting.ipynb": "poor", "s1/voting-new.ipynb": "right"})
    assert "1 resubmitted" in collect({"s1/voting-new.ipynb": "poor", "s1/voting.ipynb": "right"})
    assert notebooks(course) == {"s1": "right"}


def test_a_draft_does_not_stand_in_for_a_notebook_that_is_too_large(course, collect):
    with (course.root / "course.toml").open("a") as settings:
        settings.write("file_mb = 0.001\n")
    said = collect({"s1/voting.ipynb": "x" * 2000, "s1/voting-old.ipynb": "draft"}, status=1)
    assert "over the limit of 0.001 MB" in said
    assert not course.submitted("voting", "s1").exists()
    assert files(course.root / "collected/voting/other") == {"s1/voting-old.ipynb": "draft"}


@pytest.mark.parametrize("extra", [["s1/" + "x" * 300], ["s1/a", "s1/a/b"], ["s1/é", "s1/e\u0301"]])
def test_names_that_cannot_be_stored_stop_one_student_only(course, collect, extra):
    download = {name: name for name in ["s1/voting.ipynb", "s2/voting.ipynb", *extra]}
    assert "cannot be stored" in collect(download, status=1)
    assert list(notebooks(course)) == ["s2"]
    assert len(files(course.root / "collected/voting/other/s1")) == 1 + len(extra)


def test_a_receipt_of_contents_alone_still_protects_a_repair(course, collect):
    digest = hashlib.sha256(hashlib.sha256(b"damaged").digest()).hexdigest()
    stored = {"format": 1, "students": {"s1": {"digests": [digest]}}}
    write(course.root / "collected/voting/receipts.json", json.dumps(stored))
    write(course.submitted("voting", "s1") / "voting.ipynb", "mended")
    assert "1 unchanged" in collect({"s1.ipynb": "damaged"})
    assert notebooks(course) == {"s1": "mended"}


@pytest.mark.parametrize("with_old_sheet", [True, False])
def test_a_resubmission_does_not_inherit_a_time(course, collect, moodle, student, with_old_sheet):
    moodle.submit(student, {"voting.ipynb": "one"}, DUE)
    old = moodle.sheet()
    collect(moodle.download(), old)
    moodle.submit(student, {"voting.ipynb": "two"}, DUE + DAY)
    for _ in range(2):
        said = collect(moodle.download(), old if with_old_sheet else None)
        assert "Hand-in time unknown (1):\n  s1 " in said
        assert (notebooks(course), time_of(course)) == ({"s1": "two"}, None)
    assert "unknown" not in collect(moodle.download(), moodle.sheet())
    assert time_of(course) == DUE + DAY
    collect(moodle.download(), old)
    assert time_of(course) == DUE + DAY


@pytest.mark.parametrize("days_late", [0, 1])
def test_a_document_that_follows_the_notebook_joins_it(course, collect, moodle, student, days_late):
    moodle.submit(student, {"voting.ipynb": "one", "answers.txt": "old"}, DUE - DAY)
    first = moodle.download(), moodle.sheet()
    collect(*first)
    moodle.submit(student, {"answers.txt": "new"}, DUE + days_late * DAY)
    second = moodle.download(), moodle.sheet()
    for download, said in (
        (second, "1 resubmitted"),
        (first, "later one was kept"),
        (second, "1 unch"),
    ):
        assert said in collect(*download)
        work = files(course.submitted("voting", "s1"))
        assert (work["voting.ipynb"], work["answers.txt"]) == ("one", "new")
        assert time_of(course) == (None if days_late else DUE)
    [result] = read_marks(course, "voting").results
    assert "The last upload gave no notebook" in result.notes[0]
    assert bool(result.receipt.time_doubt) == bool(days_late)


@pytest.mark.parametrize("later", [{"101/work.zip": "PK"}, {"101/voting.ipynb": bytes(2**26)}])
def test_a_resubmission_that_cannot_be_read_waits_for_a_person(graded, collect, lab, later):
    collect(later, "id\n101\n", status=1)
    lab("export")
    assert exported(graded)["101"]["score"] == ""
    assert "a later upload could not be read" in exported(graded)["101"]["cause"]
    collect({"101/voting.ipynb": notebooks(graded)["101"]})
    collect(later, "id\n101\n", status=1)
    lab("export")
    assert exported(graded)["101"]["score"] == "80"


def test_an_old_zip_without_a_notebook_is_not_added_to_later_work(course, collect):
    old, new = {"s1/helpers.py": "old"}, {"s1/voting.ipynb": "one", "s1/helpers.py": "new"}
    for download, status in (old, 1), (new, 0), (old, 1):
        collect(download, "id\ns1\n", status=status)
    assert files(course.submitted("voting", "s1"))["helpers.py"] == "new"


def test_a_first_submission_that_the_worksheet_lacks_has_no_time(collect, moodle, student):
    old = moodle.sheet()
    moodle.submit(student, {"voting.ipynb": "one"}, DUE + DAY)
    assert "older than the zip" in collect(moodle.download(), old)


def test_an_old_zip_does_not_take_a_new_worksheets_time(course, collect, moodle, student):
    moodle.submit(student, {"voting.ipynb": "one"}, DUE)
    old = moodle.download()
    collect(old, moodle.sheet())
    moodle.submit(student, {"voting.ipynb": "two"}, DUE + DAY)
    assert "Is the zip older" in collect(old, moodle.sheet())
    assert time_of(course) == DUE
    collect(moodle.download(), moodle.sheet())
    assert (notebooks(course), time_of(course)) == ({"s1": "two"}, DUE + DAY)


def test_downloads_collected_out_of_order_leave_the_later(course, collect, moodle, student):
    moodle.submit(student, {"voting.ipynb": "one"}, DUE)
    first = moodle.download(), moodle.sheet()
    moodle.submit(student, {"voting.ipynb": "two"}, DUE + DAY)
    collect(moodle.download(), moodle.sheet())
    assert "the later one was kept" in collect(*first)
    assert (notebooks(course), time_of(course)) == ({"s1": "two"}, DUE + DAY)
    assert files(course.root / "collected/voting/other") == {"s1/voting.ipynb": "one"}


def test_a_corrected_zone_or_roster_moves_the_time(course, collect, moodle, student):
    moodle.submit(student, {"voting.ipynb": "one"}, DUE)
    collect(moodle.download(), moodle.sheet())
    write(course.root / "deadlines.toml", SETTINGS.replace("UTC", "America/New_York"))
    assert "becomes 2027-07-05 21:00" in collect(moodle.download(), moodle.sheet())
    collect({"s1.ipynb": "one"}, "id,submitted\ns1,2027-07-06 17:00 UTC\n")
    assert time_of(course) == DUE + DAY


def test_work_whose_time_cannot_be_read_has_no_mark_until_it_can(graded, collect, lab):
    write(graded.root / "deadlines.toml", SETTINGS)
    download = {"101.ipynb": notebooks(graded)["101"]}
    said = collect(download, "id,submitted\n101,2027-07-05 16:58 ET\n")
    assert "101: '2027-07-05 16:58 ET': ET does not name one time zone" in said
    lab("export")
    assert exported(graded)["101"]["score"] == ""
    assert "hand-in time is unknown" in exported(graded)["101"]["cause"]
    write(graded.root / "deadlines.toml", "")
    lab("export")
    assert exported(graded)["101"]["score"] == "80"


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from nbgrader's own code
@pytest.mark.parametrize("kind", ["override", "extension"])
def test_a_date_from_moodle_counts_unless_the_course_gives_one(
    course, collect, moodle, student, kind
):
    def due_for_student():
        with Gradebook(course.db_url) as gradebook:
            submission = gradebook.update_or_create_submission("voting", "s1")
            return lateness(
                submission, course.root, read_deadlines(course.root).policy("voting")
            ).due

    setattr(student, kind, DUE + 3 * DAY)
    moodle.submit(student, {"voting.ipynb": "one"}, DUE + 2 * DAY)
    collect(moodle.download(), moodle.sheet())
    assert due_for_student() == DUE + 3 * DAY
    [result] = read_marks(course, "voting").results
    assert "Moodle's due date for this student, 2027-07-08 17:00 UTC, was used." in result.notes
    with Gradebook(course.db_url) as gradebook:
        gradebook.update_or_create_assignment("voting", duedate=DUE.replace(tzinfo=None))
        gradebook.grant_extension("voting", "s1", days=5)
    assert due_for_student() == DUE + 5 * DAY
    write(course.root / "deadlines.toml", SETTINGS + 'extensions = {S1 = "2027-07-06 17:00"}')
    assert due_for_student() == DUE + DAY


def test_an_extension_is_not_shared_by_ids_that_look_alike(course, collect):
    collect({"7.ipynb": "a", "007.ipynb": "b"})
    write(course.root / "deadlines.toml", SETTINGS + 'extensions = {"007" = "2027-07-06 17:00"}')
    assert list(read_deadlines(course.root).policy("voting").extensions) == ["007"]
    assert notebooks(course) == {"7": "a", "007": "b"}


def test_a_moodle_draft_is_noted_until_it_is_submitted(course, collect, moodle, student):
    moodle.submit(student, {"voting.ipynb": "one"}, DUE)
    student.draft = True
    assert "Draft (not submitted)" in collect(moodle.download(), moodle.sheet())
    assert "Draft (not submitted)" in read_marks(course, "voting").results[0].notes[0]
    student.draft = False
    collect(moodle.download(), moodle.sheet())
    assert read_marks(course, "voting").results[0].notes == []


def test_the_same_files_sent_to_canvas_again_are_no_new_version(course, collect, student):
    canvas = Canvas([student], {"voting (5)": 100})
    for said in ("1 new", "1 unchanged"):
        canvas.submit(student, {"voting.ipynb": "a", "helpers.py": "h"})
        assert said in collect(canvas.download())
