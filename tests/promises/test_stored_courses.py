"""What was stored with a release opens whole in every later one.

Each archive is a course with a synthetic class, as a release left it. Never make one again. A
release that stores something new gets an archive of its own.

`format-1.tar.xz`: in `voting`, student 1 is right, late and marked by hand. Student 2 has a
mistake and a resubmission, and student 3 handed in a damaged file. Student 1 has also handed in
the model answers to the other four assignments, which have not been graded.

`format-1-with-rubrics.tar.xz`: `voting` came from Moodle and was marked by rubric. Then an item was
reworded, and two questions were reweighted. Student 1 is late, and has a part of an item, an
adjustment, a comment and a flag. Student 2 has a mistake, and an extension in Moodle. Student 3
changed an answer after it was marked. `problems-1` is graded and marked. Student 1's model answers
to `newton` have not been graded.

`format-2.tar.xz`: `voting` came from Blackboard, in two collections. Student 1 is late, and was
marked on a file beside the notebook. Student 2 changed an answer after it was marked. In
`problems-1`, a marker gave the points for what students 1 and 2 typed. Student 3's entry waits.

`format-2-with-editions.tar.xz`: the course of an edition. `hw3` is made of chosen questions, and
student 2 has a mistake. Student 1's project is between two rungs. There is a quiz of 20 minutes.
"""

import tarfile
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.publish import withholding
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab.cli import main
from tests.teaching.classroom.marking import Marker
from tests.teaching.classroom.samples import by_student, exported, nbgrader, pages
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401

FIRST_RELEASE, WITH_RUBRICS, FORMAT_2 = "format-1", "format-1-with-rubrics", "format-2"
WITH_EDITIONS = "format-2-with-editions"


@pytest.fixture
def course(request, tmp_path, monkeypatch):
    stored = getattr(request, "param", FIRST_RELEASE)
    with tarfile.open(Path(__file__).with_name(f"{stored}.tar.xz")) as archive:
        for member in archive:
            path = tmp_path / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())
    monkeypatch.chdir(tmp_path)
    return Course.open(".")


@pytest.mark.parametrize("regrade", ["not at all", "with grade", "with nbgrader"])
@pytest.mark.parametrize(
    ("course", "name", "scores"),
    [
        (FIRST_RELEASE, "voting", ["86", "60", ""]),
        (WITH_RUBRICS, "voting", ["68.5", "55.5", "72.5"]),
        (WITH_RUBRICS, "problems-1", ["26", "14", ""]),
        (FORMAT_2, "voting", ["84", "80", "80"]),
        (FORMAT_2, "problems-1", ["22", "22", "20"]),
        (WITH_EDITIONS, "hw3", ["72", "62.4"]),
        (WITH_EDITIONS, "project", ["50.2", ""]),
    ],
    indirect=["course"],
)
def test_marks_comments_and_penalties_are_as_they_were(course, name, scores, regrade):
    marks = course.root / "exports" / name / "marks.csv"
    before = by_student(marks)
    assert [row["score"] for row in before.values()] == scores
    if regrade == "with grade":
        assert main(["grade", name]) == 0
    elif regrade == "with nbgrader":
        nbgrader(course.root, "autograde", name, "--force")
    marks.unlink()
    assert main(["export", name]) == main(["report", name]) == 0
    after = by_student(marks)
    for student, row in before.items():
        for wording in "cause", "notes":
            row.pop(wording, None)
        assert row.items() <= after[student].items()


@pytest.mark.parametrize(
    ("course", "words"),
    [
        (FIRST_RELEASE, "Say why the curve levels off."),
        (WITH_RUBRICS, "The three figures, from their own run."),
        (FORMAT_2, "Found in your file."),
    ],
    indirect=["course"],
)
@pytest.mark.parametrize("regrade", [False, True])
def test_a_markers_words_reach_the_feedback(course, words, regrade, monkeypatch):
    after_the_term = SimpleNamespace(now=lambda zone: datetime(2028, 1, 1, tzinfo=zone))
    monkeypatch.setattr(withholding, "datetime", after_the_term)
    if regrade:
        assert main(["grade", "voting"]) == 0
    assert main(["export", "voting"]) == 0
    assert any(words in page for page in pages(course).values())


@pytest.mark.parametrize("course", [WITH_RUBRICS], indirect=["course"])
def test_marking_goes_on_where_it_stopped(course):
    marker = Marker(course)
    assert marker.move()["state"]["outdated"]
    state = marker.open("student-001")["state"]
    assert sorted(state["items"].values()) == pytest.approx([1 / 3, 1, 1])
    assert state["flagged"] and float(state["adjustment"]) == -0.5
    marker.edit_item(1, points="1")
    assert main(["export", "voting"]) == 0
    assert exported(course)["student-001"]["score"] == "67.5"


@pytest.mark.parametrize("course", [FORMAT_2], indirect=["course"])
def test_a_stored_collection_is_taken_back_and_the_earlier_mark_counts_again(course):
    assert main(["collect", "voting", "--undo"]) == main(["grade", "voting"]) == 0
    assert main(["export", "voting"]) == 0
    row = exported(course)["student-002"]
    assert (row["status"], row["score"]) == ("marked", "82")


@pytest.mark.parametrize("course", [WITH_EDITIONS], indirect=["course"])
def test_a_stored_exam_keeps_its_questions(course):
    def words():
        page = (course.root / "exams/quiz/paper-A.html").read_bytes()
        return BeautifulSoup(page, "html.parser").select_one("body").get_text().split()

    before = words()
    assert main(["exam", "quiz", "--minutes", "20"]) == 0
    assert words() == before


@pytest.mark.parametrize(
    ("course", "name"),
    [
        *((FIRST_RELEASE, name) for name in ["bagging", "forest", "boosting", "dropout"]),
        (WITH_RUBRICS, "newton"),
    ],
    indirect=["course"],
)
def test_right_answers_in_an_old_notebook_get_full_marks_and_their_plots(course, name):
    assert main(["grade", name]) == 0
    questions = read_record(course, name, "student-001").questions.values()
    assert questions and all(question.score == question.points for question in questions)
    graded = course.autograded(name, "student-001").read_text("utf-8")
    assert "image/png" in graded and '"output_type": "error"' not in graded


@pytest.mark.parametrize(
    ("course", "name"),
    [(FIRST_RELEASE, "voting"), (WITH_RUBRICS, "problems-1")],
    indirect=["course"],
)
def test_a_student_can_check_an_old_notebook(course, name):
    assert main(["check", str(course.submitted(name, "student-001") / f"{name}.ipynb")]) == 0
