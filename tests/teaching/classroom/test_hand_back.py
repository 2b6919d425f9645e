"""What `export` writes does in each LMS what it says."""

import csv
import io
import re
from datetime import UTC, datetime

import nbformat
import pytest
from nbgrader.api import Gradebook

from ensemble_lab._grader.assignments.exercise import read_exercise
from tests.teaching.classroom.lms import (
    MODELS,
    Blackboard,
    Brightspace,
    Canvas,
    Moodle,
    Student,
    as_csv,
)
from tests.teaching.classroom.samples import (
    WRITTEN,
    hand_mark,
    notebooks,
    unzipped,
    write,
)
from tests.teaching.classroom.test_roster import save_workbook

QUIZ, VOTING, OTHER = "Voting quiz (54)", "Assignment 1 (55)", "Bagging (56)"
JULY = datetime(2027, 7, 5, tzinfo=UTC)


@pytest.fixture
def student():
    """The one whose work has 80 of 100."""
    return Student("001", "Élève", "1", "e1@example.org", 101)


@pytest.fixture
def upload(graded, lab, tmp_path):
    """Export into this text or file, or into a new download, and upload as the steps say."""

    def run(lms, sheet=None, *options):
        path = write(tmp_path / "lms.csv", sheet) if isinstance(sheet, str) else sheet
        said = lab("export", "--sheet", path or lms.save_sheet(tmp_path), *options)
        [path] = graded.root.glob("exports/voting/*-upload.csv")
        lms.upload_file(path, **({"allow_newer": True} if 'Tick "Allow' in said else {}))
        return said

    return run


@pytest.fixture
def through(graded, collect, student):
    """Make an LMS through which the student has handed in the work that is already graded."""

    def make(model):
        write(graded.root / "deadlines.toml", 'time_zone = "UTC"')
        lms = model.for_voting([student, Student("s9", "Élève", "9", "e9@example.org", 109)], 50)
        lms.submit(student, {"voting.ipynb": notebooks(graded)["101"]}, JULY)
        if model is Canvas:
            student.files = {9001: student.files.popitem()[1]}
            lms.attachments[9001] = "voting.ipynb"
        roster = "id,username,name,email\n101,001,Élève 1,e1@example.org"
        collect(lms.download(), roster)
        # With a new time, the work would have to be graded again.
        (graded.submitted("voting", "101") / "timestamp.txt").unlink(missing_ok=True)
        return lms

    return make


@pytest.fixture
def moodle(through):
    return through(Moodle)


def feedback(course):
    return unzipped(course.root / "exports/voting/feedback.zip")


def steps(said):
    return re.findall(r"(?m)^  \d\. (.*)", said.partition("in this order")[2])


@pytest.mark.parametrize("name", MODELS)
def test_marks_and_feedback_arrive_and_nothing_else_changes(graded, through, upload, student, name):
    lms = through(MODELS[name])
    absent, old = lms.students[1], lms.sheet()
    lms.set_mark(absent, 7)
    said = upload(lms, old)
    assert (lms.mark(student), lms.mark(absent)) == (40, 7)
    assert "replaces" not in said
    assert f"{name}-upload.csv" in steps(said)[0] and "feedback.zip" in steps(said)[1]
    own = {path: page for path, page in feedback(graded).items() if "For 101 " in page}
    student.id = "101" if name == "blackboard" else student.id  # its folders have the course's ids
    assert list(lms.upload_feedback(own)) == [student]


@pytest.mark.parametrize("name", MODELS)
def test_a_correction_arrives_however_the_sheet_was_saved(
    graded, through, upload, student, tmp_path, name
):
    lms = through(MODELS[name])

    def rows():
        return list(csv.reader(io.StringIO(lms.sheet()), delimiter="\t,"[name != "blackboard"]))

    upload(lms, save_workbook(tmp_path / "lms.xlsx", rows()))
    hand_mark(graded, "101", WRITTEN[0], 5)
    said = upload(lms, as_csv(rows(), delimiter=";").replace(".00", ""))
    assert lms.mark(student) == 42.5
    assert "had 40 in the sheet, and is now 42.5" in said

    write(graded.submitted("voting", "101") / "voting.ipynb", "changed")
    said = upload(lms)
    assert lms.mark(student) == (None if name == "canvas" else 42.5)
    assert ("is now blank" if name == "canvas" else "has 42.50 there, but no mark here") in said


def test_without_a_sheet_the_first_step_is_to_fill_one(graded, lab):
    assert "from Canvas, and export again with --sheet" in steps(lab("export"))[0]


def test_an_old_canvas_sheet_leaves_other_assignments_alone(upload, student):
    canvas = Canvas([student], {OTHER: 100, "Voting (55)": 50})
    canvas.split_names = True
    sheet = canvas.sheet()
    canvas.marks[student, OTHER] = 91
    assert "column: Voting (55)" in upload(canvas, sheet)
    assert canvas.marks == {(student, OTHER): 91, (student, "Voting (55)"): 40}


def test_both_of_canvas_s_reasons_for_no_mark_are_given(upload, student):
    canvas = Canvas.for_voting([student])
    canvas.set_mark(student, "N/A")
    said = upload(canvas)
    assert "not assigned to them, or it is marked anonymously" in said
    assert "no marks to upload" in steps(said)[0]


def test_a_column_that_only_mentions_the_assignment_is_not_taken(upload, lab, tmp_path, student):
    canvas = Canvas([student], {QUIZ: 10, VOTING: 100})
    canvas.marks = {(student, QUIZ): 9, (student, VOTING): 75}
    said = lab("export", "--sheet", write(tmp_path / "lms.csv", canvas.sheet()), status=2)
    assert f"--column. Its assignments: {QUIZ}; {VOTING}" in said
    said = upload(canvas, canvas.sheet(), "--column", "Assignment 1")
    assert canvas.marks == {(student, QUIZ): 9, (student, VOTING): 80}
    assert f"'{VOTING}' that the upload replaces (1):\n  101 (Élève 1) had 75.00" in said
    assert "replaces" not in upload(canvas, canvas.sheet(), "--column", "55")


def test_moodle_takes_the_marks_even_after_the_feedback(graded, lab, upload, moodle, student):
    sheet = moodle.sheet()
    lab("export", "--sheet", write(graded.root / "lms.csv", sheet))
    moodle.upload_feedback(feedback(graded))
    upload(moodle, sheet)
    assert moodle.mark(student) == 40


def test_moodle_keeps_a_newer_mark_and_its_comments(upload, moodle, student):
    moodle.comments[student] = "<p>Well done</p>"
    old = moodle.sheet()
    moodle.set_mark(student, 45)
    assert 'To replace it too, tick "Allow updating records' in upload(moodle, old)
    assert moodle.mark(student) == 45
    assert "locked grade" in upload(moodle, moodle.sheet().replace("Yes", "No"))
    upload(moodle)
    assert (moodle.mark(student), moodle.comments[student]) == (40, "<p>Well done</p>")


def test_a_correction_reaches_moodle_in_another_language(upload, moodle, student):
    moodle.in_german = True
    assert "Tick" not in upload(moodle)
    moodle.set_mark(student, 45)
    upload(moodle)
    assert moodle.mark(student) == 40


def test_a_0_that_moodle_skips_is_a_step_of_its_own(graded, upload, moodle, student):
    for cell in read_exercise("voting").points:
        hand_mark(graded, "101", cell, 0)
    said = upload(moodle)
    assert moodle.mark(student) is None
    assert "set them by hand:\n       101 (Élève 1) should have 0" in said
    moodle.set_mark(student, 0)
    assert "by hand" not in upload(moodle)


@pytest.mark.parametrize(("model", "words"), [(Moodle, "held to the"), (Brightspace, "Can Exceed")])
def test_a_mark_over_the_maximum_is_named(graded, through, upload, student, model, words):
    lms = through(model)
    with Gradebook(graded.db_url) as gradebook:
        gradebook.find_grade("test_majority_vote", "voting", "voting", "101").extra_credit = 40
        gradebook.db.commit()
    assert words in upload(lms)
    assert lms.mark(student) == 50


def test_a_username_gets_back_the_zeros_that_a_spreadsheet_took(through, upload, student):
    blackboard = through(Blackboard)
    upload(blackboard, blackboard.sheet().replace('"001"', "1"))
    assert blackboard.mark(student) == 40


def test_a_newer_worksheet_shows_what_was_not_collected(graded, upload, moodle, student):
    write(graded.submitted("voting", "101") / "timestamp.txt", "2027-07-05 00:00 UTC")
    moodle.submit(student, {"voting.ipynb": "later"}, JULY.replace(day=6))
    assert "which has not been collected" in upload(moodle, moodle.sheet())


def test_canvas_gives_each_student_feedback_that_opens(graded, lab):
    said = lab("export")
    students = [Student("", "", "", "", 100 + n, {9000 + n: ""}) for n in (1, 2, 3, 4)]
    canvas = Canvas(students, {})
    canvas.attachments = {9001: "voting.ipynb", 9002: "voting (1).ipynb", 9003: "voting.ipynb"}
    received = canvas.upload_feedback(feedback(graded))
    assert list(received) == students[:3]
    for student, (_, content) in received.items():
        notebook = nbformat.reads(content, 4)
        nbformat.validate(notebook)
        shown = notebook.cells[0].outputs[0].data["text/html"]
        assert f"For {student.number} " in shown
        assert "<script" not in shown
    assert "pages.zip:\n       104" in said


@pytest.mark.parametrize("from_moodle", [True, False])
def test_moodle_of_any_version_finds_each_page(course, collect, lab, student, from_moodle):
    moodle = Moodle([Student("", "Élève", "Le_Un", "e_1@example.org", 31)])
    moodle.submit(moodle.students[0], {"voting.pdf": "%PDF"}, JULY)
    collect(moodle.download() if from_moodle else {"e_1.pdf": ""}, moodle.sheet(), status=1)
    lab("export")
    received = moodle.upload_feedback(feedback(course))
    assert received[moodle.students[0]][0] == "voting-feedback.html"
