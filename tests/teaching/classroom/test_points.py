"""A mark goes out only if it is current, and a change of points gives right totals."""

import json

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.utils import determine_grade

from ensemble_lab._teaching.classroom import create, master
from ensemble_lab._teaching.classroom.grade import rescoring
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import Status, read_marks
from tests.teaching.classroom import samples
from tests.teaching.classroom.samples import WRITTEN, exported, hand_mark, write
from tests.teaching.grading.samples import edit, snapshot

FIRST, SECOND = WRITTEN


@pytest.fixture
def marked(graded):
    """101 has 80 automatic points, and 9 and 4 of 10 by hand."""
    hand_mark(graded, "101", FIRST, 9)
    hand_mark(graded, "101", SECOND, 4)
    return graded


def result(course, student="101"):
    return next(r for r in read_marks(course, "voting").results if r.person.id == student)


def standing(course):
    """101's score and the points, on which the gradebook's own sums must agree."""
    found = result(course).score, read_marks(course, "voting").points
    with Gradebook(course.db_url) as gradebook:
        submission = gradebook.find_submission("voting", "101")
        assert (submission.score, submission.max_score) == pytest.approx(found)
    return found


def edit_points(course, cell, points):
    """What the Create Assignment panel does."""
    notebook = nbformat.read(course.source("voting"), 4)
    next(each for each in notebook.cells if each.id == cell).metadata.nbgrader.points = points
    nbformat.write(notebook, course.source("voting"))


def test_every_mark_keeps_its_share_and_nothing_is_run_again(marked, lab):
    hand_mark(marked, "101", "test_weighted_vote", 15)
    share = result(marked, "102").record.questions["test_majority_error"].verdict.fraction
    assert "Hand marks rescaled: 1" in lab("points", FIRST, 5)
    assert standing(marked) == (83.5, 95)
    lab("points", "weighted_vote", 40)
    lab("points", "majority_error", 30)
    assert standing(marked) == (108.5, 125)
    assert result(marked, "102").marks["test_majority_error"] == round(30 * share, 2)
    assert "   125  in all" in lab("points")
    assert "0 new or changed" in lab("grade")
    for path in marked.autograded("voting", "101"), marked.release("voting"):
        cells = {cell.id: cell for cell in nbformat.read(path, 4).cells}
        assert cells[FIRST].metadata.nbgrader.points == 5
    cells = nbformat.read(marked.autograded("voting", "101"), 4).cells
    assert [determine_grade(c) for c in cells if c.id == "test_majority_error"] == [(30, 30)]


def test_a_dropped_question_counts_for_nothing_until_its_points_come_back(marked, lab):
    lab("points", FIRST, 0)
    lab("points", "majority_vote", 0)
    assert standing(marked) == (64, 70)
    lab("points", FIRST, 1 / 3)
    lab("points", FIRST, 10)
    lab("points", "test_majority_vote", 20)
    assert standing(marked) == (93, 100)


def test_the_late_penalty_follows_the_points(marked, lab):
    write(marked.root / "deadlines.toml", '[voting]\ndue = "2027-02-05 17:00Z"')
    write(marked.submitted("voting", "101") / "timestamp.txt", "2027-02-06 17:00:00 UTC")
    lab("grade", "--jobs", 1)
    lab("points", "majority_vote", 70)
    assert (result(marked).raw_score, result(marked).penalty) == (143, 15)


@pytest.mark.parametrize("released", [False, True])
def test_points_edited_in_the_source_let_no_old_mark_out(marked, lab, released):
    edit_points(marked, "test_majority_vote", 30)
    if released:
        create.release(marked, "voting")
    assert "the points of majority_vote have changed" in lab("export")
    assert exported(marked)["101"]["score"] == ""
    assert "0 new or changed" in lab("grade")
    assert standing(marked) == (103, 110)


@pytest.mark.parametrize("released", [False, True])
def test_hand_marks_are_rescaled_or_kept_only_when_asked(marked, lab, released):
    edit_points(marked, FIRST, 20)
    edit_points(marked, SECOND, 5)
    if released:
        create.release(marked, "voting")
    lab("grade")
    assert f"{FIRST} is 9 of 10, but the question has 20 points" in result(marked).cause
    assert f"{SECOND} is 4 of 10" in lab("points", FIRST, 20)
    lab("points", SECOND, 5, "--marked-out-of", 5)
    assert standing(marked) == (102, 105)


def test_a_mark_given_after_the_change_is_not_rescaled(marked, lab):
    edit_points(marked, FIRST, 5)
    lab("grade")
    hand_mark(marked, "101", FIRST, 3)
    lab("points", FIRST, 5)
    assert standing(marked) == (87, 95)


def test_a_question_given_0_points_in_the_source_is_dropped(marked, lab):
    edit_points(marked, FIRST, 0)
    create.release(marked, "voting")
    assert result(marked).score == 84
    lab("grade")
    assert standing(marked) == (84, 90)


def test_a_hand_mark_above_its_maximum_stays_in_and_extra_credit_goes_out(marked, lab):
    hand_mark(marked, "101", FIRST, 18)
    assert result(marked).score is None and "is 18 of 10" in result(marked).cause
    marks = read_marks(marked, "voting")
    page = feedback_page(marked, marks, marks.results[0])
    assert "Its marking is not finished" in page and "ensemble-lab" not in page
    lab("points", FIRST, 10, "--marked-out-of", 20)
    with Gradebook(marked.db_url) as gradebook:
        gradebook.find_grade(FIRST, "voting", "voting", "101").extra_credit = 12
        gradebook.db.commit()
    assert standing(marked) == (105, 100)


def test_a_change_that_is_cut_short_lets_nothing_wrong_out(marked, lab, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(rescoring, "write_notebook", interrupt)
        hand_mark(marked, "101", "test_majority_vote", 10)
        lab("points", "majority_vote", 40, status=130)
    assert result(marked).score is None
    lab("points", "majority_vote", 40)
    assert standing(marked) == (93, 120)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["vote", 5], "It has: majority_vote, "),
        (["majority_vote"], "give the new points"),
        (["majority_vote", -1], "from 0 to"),
        (["majority_vote", "nan"], "from 0 to"),
        ([FIRST, 5, "--marked-out-of", 0], "above 0"),
    ],
)
def test_a_bad_request_changes_nothing(course, lab, arguments, cause):
    before = snapshot(course.root)
    assert cause in lab("points", *arguments, status=2)
    assert snapshot(course.root) == before


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("source/voting/voting.ipynb", "seed=", "seed=1", "test_majority_vote has changed"),
        ("source/voting/voting.ipynb", "import numpy as np", "import numpy", "setup has changed"),
        ("course.toml", "# cpu_seconds = 20", "cpu_seconds = 40", "course.toml has changed"),
        ("records/voting/101.json", '"grader_digest": "', '"grader_digest": "", "x": "', "short"),
    ],
)
def test_a_mark_for_other_tests_is_blank_with_its_cause(marked, file, old, new, cause):
    edit(marked.root / file, old, new)
    found = result(marked.open(marked.root))
    assert found.score is None and cause in found.cause


def test_an_upgrade_or_new_wording_leaves_marks_current(marked, monkeypatch):
    monkeypatch.setattr(master, "package_digest", lambda: "a later release")
    edit(marked.source("voting"), "The majority vote (20 points)", "Voting")
    assert result(marked).score == 93


def test_work_that_was_taken_away_has_no_mark(marked):
    marked.submitted("voting", "101").rename(marked.root / "elsewhere")
    assert result(marked).score is None and "no longer in submitted/" in result(marked).cause


def test_a_hand_mark_for_an_earlier_answer_waits_for_the_marker(marked, lab):
    path = marked.submitted("voting", "101") / "voting.ipynb"
    write(path, samples.notebook(**{FIRST: "Another answer."}))
    for _ in range(2):
        marked.autograded("voting", "101").unlink()  # so that it is run again
        lab("grade", "--jobs", 1)
        assert (result(marked).status, result(marked).score) == (Status.AWAITING, 84)
    hand_mark(marked, "101", FIRST, 9)
    assert (result(marked).status, result(marked).score) == (Status.MARKED, 93)


def test_a_question_added_too_late_changes_no_report(marked, lab):
    lab("report")
    page = marked.root / "reports/voting.html"
    before = page.read_text("utf-8")
    source = json.loads(marked.source("voting").read_bytes())
    extra = json.dumps(next(cell for cell in source["cells"] if cell["id"] == FIRST))
    source["cells"].append(json.loads(extra.replace(FIRST, "written_extra")))
    write(marked.source("voting"), json.dumps(source))
    with pytest.raises(create.UserError):
        create.release(marked, "voting")
    assert not marked.release("voting").exists()
    lab("report")
    assert page.read_text("utf-8") == before
