"""A hand mark counts only for the work that it was given to."""

import shutil

import pytest

from ensemble_lab._teaching.classroom.gradebook import open_gradebook
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab.cli import main
from tests.teaching.classroom.samples import hand_mark
from tests.teaching.grading.samples import WRITTEN, code, edit, hand_in, insert_after, solved

TEST = "test_double"


@pytest.fixture
def submit(course, grade):
    def run(answer="First.", *cells, **files):
        notebook = insert_after(solved(course, **{WRITTEN: answer}), "hand-in", *cells)
        hand_in(course, "a", {"voting.ipynb": notebook} | files)
        return grade()

    return run


def result(course):
    [found] = read_marks(course, "voting").results
    return found


def mark(course, cell=WRITTEN):
    return result(course).marks.get(cell)


def test_a_mark_follows_its_work_away_and_back(course, submit, grade):
    submit()
    hand_mark(course, "a", WRITTEN, 7, "Good.")
    assert "earlier version" in submit("Second.")
    assert mark(course) is None and "earlier version" in result(course).comments[WRITTEN]
    assert main(["points", "voting", WRITTEN, "20", "--course", str(course.root)]) == 0
    assert mark(course) is None
    submit()
    assert (mark(course), result(course).comments[WRITTEN]) == (14, "Good.")
    submit("Second.")
    hand_mark(course, "a", WRITTEN, 14)  # Formgrader's Resolve saves the same number again.
    assert mark(course) == 14 and "earlier version" not in grade()
    submit()
    assert mark(course) is None


def test_stray_work_and_files_are_part_of_the_work(course, submit):
    submit("![](a.jpg)", code("# See the photo"), **{"a.jpg": "1"})
    hand_mark(course, "a", WRITTEN, 7)
    hand_mark(course, "a", TEST, 1)
    submit("![](a.jpg)", code("# See the photo"), **{"helpers.py": "x = 1"})
    assert (mark(course), mark(course, TEST)) == (7, None)
    submit("![](a.jpg)", code("# See the photo"), **{"a.jpg": "2"})
    assert mark(course) is None
    submit("![](a.jpg)", code("# Ignore the photo"), **{"a.jpg": "1"})
    assert mark(course) is None


def test_files_of_one_name_in_two_folders_both_count(course, submit):
    for folder in "first", "second":
        (course.submitted("voting", "a") / folder).mkdir(parents=True)
    submit(**{"first/helpers.py": "x = 1", "second/helpers.py": "x = 1"})
    hand_mark(course, "a", TEST, 1)
    submit(**{"first/helpers.py": "x = 2"})
    assert mark(course, TEST) is None


def test_cleared_records_keep_a_mark_for_the_same_work_alone(course, submit):
    submit()
    hand_mark(course, "a", WRITTEN, 7)
    for answer, right in ("First.", 7), ("Second.", None):
        shutil.rmtree(course.root / "records")
        shutil.rmtree(course.root / "autograded")
        submit(answer, code("x = 1"))
        assert mark(course) == right


def test_a_restored_gradebook_gives_no_mark_to_later_work(course, submit, grade):
    gradebook = course.root / "gradebook.db"
    submit()
    hand_mark(course, "a", WRITTEN, 7)
    backup = gradebook.read_bytes()
    submit("Second.")
    gradebook.write_bytes(backup)
    assert "another version" in result(course).cause
    hand_mark(course, "a", WRITTEN, 2)  # Formgrader shows the second answer.
    assert "1 new or changed" in grade() and mark(course) is None
    submit()
    assert mark(course) is None


def test_nor_does_it_give_a_later_mark_to_earlier_work(course, submit):
    gradebook = course.root / "gradebook.db"
    submit()
    backup = gradebook.read_bytes()
    submit("Second.")
    gradebook.write_bytes(backup)
    shutil.rmtree(course.root / "records")
    hand_mark(course, "a", WRITTEN, 2)
    submit()
    assert mark(course) is None


def test_rewording_the_assignment_keeps_the_marks(course, submit, grade):
    submit()
    with open_gradebook(course) as gradebook:  # A script need not set nbgrader's flag.
        gradebook.find_grade(WRITTEN, "voting", "voting", "a").manual_score = 7
        gradebook.db.commit()
    edit(course.source("voting"), "Dozens of classifiers", "Many classifiers")
    grade("--force")
    assert mark(course) == 7
