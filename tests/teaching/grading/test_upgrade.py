"""A course of the first release keeps its marks, notices changes, and takes newer assignments."""

import shutil

import nbformat
import pytest

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.assignments.notebooks import assignment_seed
from ensemble_lab._teaching.classroom import create
from ensemble_lab._teaching.classroom.digests import files_digest, folder_digest
from ensemble_lab._teaching.classroom.gradebook import open_gradebook
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab._teaching.classroom.records import read_record, write_record
from ensemble_lab.cli import main
from tests.promises.test_stored_courses import course  # noqa: F401
from tests.teaching.grading.samples import WRITTEN, edit, snapshot

pytestmark = pytest.mark.usefixtures("course")


def scores():
    return [result.score for result in read_marks(create.Course.open("."), "voting").results]


@pytest.fixture
def old(course):  # noqa: F811
    return course


def test_releasing_again_or_changing_points_needs_no_regrade(old):
    create.release(old, "voting")
    assert scores() == [86, 60, None]
    first = read_marks(old, "voting").results[0]
    assert main(["points", "voting", WRITTEN, "0"]) == 0
    assert main(["points", "voting", "majority_vote", "30"]) == 0
    assert scores()[0] == 86 - first.marks[WRITTEN] + 10


@pytest.mark.parametrize("released", [False, True])
def test_a_changed_hidden_test_is_noticed(old, released):
    edit(old.source("voting"), "seed=", "seed=1")
    if released:
        create.release(old, "voting")
    assert scores() == [None, None, None]


def test_a_file_that_is_clutter_today_leaves_an_old_record_current(old):
    folder = old.submitted("voting", "student-001")
    (folder / "Thumbs.db").write_bytes(b"x")
    record = read_record(old, "voting", "student-001")
    record.submission_digest = files_digest(folder, folder.iterdir())
    write_record(old, "voting", record)
    assert scores()[0] == 86


def test_a_newer_assignment_is_added_and_nothing_else_changes(old, capsys):
    name = assignments()[-1]
    if name in old.assignments():  # Make the course one that lacks it.
        shutil.rmtree(old.root / "source" / name)
        shutil.rmtree(old.root / "release" / name)
        with open_gradebook(old) as gradebook:
            gradebook.remove_assignment(name)
    before = snapshot(old.root)
    del before[old.root / "gradebook.db"]
    assert main(["add"]) == 0 and name in capsys.readouterr().out
    assert main(["add", name]) == 0
    assert before.items() <= snapshot(old.root).items()
    assert scores() == [86, 60, None]
    seed = str(assignment_seed(old.seed, name))
    assert seed in old.source(name).read_text("utf-8")
    assert seed not in old.release(name).read_text("utf-8")
    assert nbformat.read(old.release(name), 4).metadata.ensemble_lab.book_url == old.book_url
    assert read_marks(old, name).points == 100


def test_add_never_overwrites_or_puts_new_tests_under_old_marks(old, capsys):
    assert main(["add", "voting"]) == main(["add", "../voting"]) == 2
    shutil.rmtree(old.root / "source/voting")
    assert main(["add", "voting"]) == 2
    said = capsys.readouterr().err
    assert "never overwrites" in said and "no assignment" in said and "has marks" in said


def edit_submission(course, student, change):  # noqa: F811
    """As if the release that made the course had graded the changed files."""
    folder = course.submitted("voting", student)
    change(folder)
    record = read_record(course, "voting", student)
    record.submission_digest = folder_digest(folder)
    write_record(course, "voting", record)


def add_a_pdf(folder):
    (folder / "answers.pdf").write_bytes(b"%PDF")


def test_an_old_0_beside_stray_work_no_longer_goes_out_and_an_old_hand_mark_stays(old):
    for student in "student-001", "student-002":
        edit_submission(old, student, add_a_pdf)
    assert scores() == [86, None, None]
    assert main(["grade", "voting"]) == 0
    first, second, _ = read_marks(old, "voting").results
    assert (first.score, first.status, second.marks[WRITTEN]) == (86, "marked", None)


def test_old_hand_marks_outlast_records_that_were_cleared_before_the_upgrade(old):
    shutil.rmtree(old.root / "records")
    assert main(["grade", "voting"]) == 0
    assert scores() == [86, 60, None]


def test_a_gradebook_from_before_the_upgrade_gives_no_mark_to_later_work(old):
    backup = (old.root / "gradebook.db").read_bytes()
    path = old.submitted("voting", "student-001") / "voting.ipynb"
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.id == WRITTEN).source = "Other words."
    nbformat.write(notebook, path)
    assert main(["grade", "voting"]) == 0
    (old.root / "gradebook.db").write_bytes(backup)
    assert scores()[0] is None
    assert main(["grade", "voting"]) == 0
    assert read_marks(old, "voting").results[0].marks[WRITTEN] is None
