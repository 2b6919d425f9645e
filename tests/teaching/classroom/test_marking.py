"""Marks from a rubric stay right through all else that can happen to a course."""

import re
import sqlite3
import tarfile
import time
from contextlib import closing
from html import unescape
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from nbgrader.api import Gradebook

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.marking import assignment, claims
from ensemble_lab._teaching.classroom.marking.answer import Conflict
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab._teaching.classroom.publish.report import missed_items
from ensemble_lab._teaching.classroom.writing import write_atomically
from tests.teaching.classroom.marking import FIRST, PIXEL, SECOND, Marker, hand_in
from tests.teaching.classroom.samples import exported, hand_mark, pages, unzipped


@pytest.fixture
def marker(graded):
    """The first question's items have 2, 3, 2, 2 and 1 points. 102, s1 and s2 have answered it."""
    hand_in(graded, {"s1": "They share $n$ rows.", "s2": "More members."})
    return Marker(graded)


def marks(course, *students):
    results = {result.person.id: result for result in read_marks(course, "voting").results}
    return [results[student].marks.get(FIRST) for student in students]


def edit_source(course, edit):
    notebook = nbformat.read(course.source("voting"), 4)
    edit(next(cell for cell in notebook.cells if cell.id == FIRST))
    nbformat.write(notebook, course.source("voting"))


def test_the_queue_has_each_answer_once_without_its_name(marker):
    seen = []
    while answer := marker.move():
        seen.append(answer["id"])
        assert "Average member" in answer["work"]["outputs"]
        assert marker.ask("open", answer=answer["id"], move="stay")["answer"]["name"] is None
        assert marker.give() == "0"
    assert len(set(seen)) == len(seen) == 3
    assert marker.view["counts"]["statuses"] == {"marked": 3, "blank": 1, "ungraded": 1}
    assert [each["left"] for each in marker.view["counts"]["questions"]] == [0, 1]
    assert marker.ask("open", question=None, move="stay")["question"]["id"] == SECOND
    assert "could not be graded" in marker.open("103")["work"]["notes"][0]


def test_a_mark_is_nbgraders_own_and_survives_a_regrade(marker, graded, lab):
    marker.open("102")
    assert marker.give(1, 4, parts={2: 1 / 3}, adjustment="-0,5") == "4.5"
    marker.save(comment="Say why.", flagged=True)
    lab("grade", "--jobs", 1)
    assert "A marker flagged written_independence" in lab("export")
    with Gradebook(graded.db_url) as gradebook:
        grade = gradebook.find_grade(FIRST, "voting", "voting", "102")
        assert (grade.score, grade.needs_manual_grade) == (4.5, False)
        assert gradebook.find_comment(FIRST, "voting", "voting", "102").comment == "Say why."
    assert exported(graded)["102"][FIRST] == "4.5"
    assert Marker(graded).open("102")["state"] == marker.answer["state"]


def test_a_comment_or_a_flag_gives_no_mark_and_an_undo_takes_one_away(marker, graded):
    before = marker.open("s1")["state"]
    marker.save(comment="Hm.\nWhy?", flagged=True)
    assert marks(graded, "s1") == [None]
    marker.give(1)
    assert marker.ask("comments")["comments"] == [["Hm.", 1], ["Why?", 1]]
    marker.save(**before)
    assert (marks(graded, "s1"), marker.view["counts"]["questions"][0]["left"]) == ([None], 3)


def test_editing_the_rubric_rescores_only_the_answers_that_it_marked(marker, graded):
    for student, items in ("102", [1, 2]), ("s1", [1, 2]), ("s2", [1]):
        marker.open(student)
        marker.give(*items)
    hand_mark(graded, "102", FIRST, 9)
    original = marker.items
    assert marker.edit_item(2, points="4,5", words="Shared rows.") == 1
    assert marks(graded, "102", "s1", "s2") == [9, 6.5, 2]
    assert "add up to 11.5" in marker.view["rubric"]["notes"][0]
    assert marker.edit(marker.items[1:]) == 2
    assert marks(graded, "102", "s1", "s2") == [9, 4.5, 0]
    marker.edit(original)
    assert marks(graded, "102", "s1", "s2") == [9, 5, 2]
    assert marker.open("102")["state"]["typed"] == 9
    for wrong in {"points": "30"}, {"points": "3 5"}, {"words": " "}:
        with pytest.raises(UserError, match="item 2: "):
            marker.edit_item(2, **wrong)


def test_marks_and_items_follow_a_change_of_points(marker, graded, lab):
    marker.open("s2")
    marker.give()
    hand_mark(graded, "s2", FIRST, 7)
    marker.open("s1")
    marker.give(1, parts={2: 1 / 3}, adjustment="0.5")
    for points, expected in (5, [1.75, 3.5]), (0, [0, 0]), (0.1, [0.03, 0.07]), (20, [7, 14]):
        lab("points", FIRST, points)
        assert marks(graded, "s1", "s2") == pytest.approx(expected, abs=0.011)
    with pytest.raises(Conflict):
        marker.give(1)
    assert marker.open("s2")["state"]["typed"] == 14
    assert marker.open("s1")["state"]["adjustment"] == "1"
    assert [item["points"] for item in marker.items] == ["4", "6", "4", "4", "2"]
    lab("points", FIRST, 25, "--marked-out-of", 25)
    marker.move("stay")
    assert (marker.answer["total"], marker.items[0]["points"]) == ("7", "4")
    marker.edit_item(1, points="9")
    assert marks(graded, "s1", "s2") == [12, 14]


def test_a_mark_that_was_cut_to_the_maximum_is_kept_as_it_was_given(marker, lab):
    marker.move()
    assert marker.give(1, 2, 3, 4, 5, adjustment="1") == "10"
    lab("points", FIRST, 12, "--marked-out-of", 12)
    marker.move("stay")
    assert (marker.answer["mark"], marker.answer["total"]) == ("10", "10")


def test_points_that_change_before_marking_scale_the_rubric(marker, lab):
    lab("points", FIRST, 5)
    marker.move()
    assert marker.give(1, 2, 3, 4) == "4.5"
    assert "scaled to 5 points" in marker.view["rubric"]["notes"][0]


def test_points_that_are_edited_in_the_source_stop_marking_until_they_are_settled(marker, lab):
    marker.open("s1")
    marker.give(1, 2)
    edit_source(marker.assignment.course, lambda cell: cell.metadata.nbgrader.update(points=20))
    for _ in "before grade", "after it":
        marker.move("stay")
        with pytest.raises(UserError, match=f"ensemble-lab points voting {FIRST} 20"):
            marker.give(1)
        lab("grade", "--jobs", 1)
    lab("points", FIRST, 20)
    assert marker.move("stay")["mark"] == "10"
    assert marker.give(1) == "4"


def test_without_a_rubric_a_question_takes_a_plain_mark(marker, graded):
    edit_source(graded, lambda cell: cell.update(source="Anything sensible."))
    marker.open("s1")
    assert marker.items == []
    assert marker.give(adjustment="7,5") == "7.5"
    for wrong in "75", "-1", "7;5":
        with pytest.raises(UserError):
            marker.give(adjustment=wrong)
    edit_source(graded, lambda cell: cell.update(source="Rubric\n- 10: all."))
    marker.move("stay")
    assert marker.items == [] and "source/ has changed" in marker.view["rubric"]["notes"][0]
    assert marks(graded, "s1") == [7.5]


@pytest.mark.parametrize("new", [{"answer": "Other words."}, {"picture": PIXEL[:-8] + "AAAAAA=="}])
def test_a_changed_answer_comes_back_for_marking(marker, graded, new):
    answer = "![](attachment:image.png)"
    hand_in(graded, {"s1": answer}, PIXEL)
    marker.open("s1")
    marker.give(1, 2)
    hand_in(graded, {"s1": new.get("answer", answer)}, new.get("picture", PIXEL))
    with pytest.raises(Conflict):
        marker.give(1)
    assert marker.move("stay")["state"]["outdated"]
    marker.edit_item(1, points="1")
    marker.save(comment="Seen.")
    assert (marks(graded, "s1"), marker.view["counts"]["left"]) == ([None], 3)
    marker.save(outdated=False)
    assert marks(graded, "s1") == [4]


def test_a_comment_on_earlier_work_is_old_until_it_is_kept_or_changed(marker, graded, lab):
    def exported_comment():
        lab("export")
        return exported(graded)["s1"]["comments"].removeprefix(f"{FIRST}: ")

    marker.open("s1")
    marker.give(1)
    marker.save(comment="Say why.")
    hand_in(graded, {"s1": "Other words."})
    old = marker.move("stay")["state"]
    marker.give(2)
    assert marker.answer["state"]["old_comment"] and "earlier version" in exported_comment()
    marker.save(old_comment=False)
    assert exported_comment() == "Say why."
    marker.save(**old)  # As an undo does.
    assert (marker.answer["state"], marks(graded, "s1")) == (old, [None])
    marker.save(comment="Better.")
    assert not marker.answer["state"]["old_comment"]


def test_no_mark_is_given_to_work_that_the_gradebook_has_not_graded(marker, graded):
    gradebook = graded.root / "gradebook.db"
    backup = gradebook.read_bytes()
    marker.open("s1")
    (graded.submitted("voting", "s1") / "more.pdf").write_bytes(b"%PDF")
    with pytest.raises(Conflict):
        marker.give(1)
    hand_in(graded, {"s1": "Other words."})
    gradebook.write_bytes(backup)
    graded.record("voting", "s2").unlink()
    for student in "s1", "s2":
        marker.open(student)
        with pytest.raises(UserError, match="ensemble-lab grade voting"):
            marker.give(1)
    assert marker.view["counts"]["left"] == 1


def test_two_markers_get_different_answers_and_cannot_overwrite(marker, graded, monkeypatch):
    others = [Marker(graded, tab) for tab in "bcd"]
    opened = [each.move() for each in (marker, *others)]
    assert len({answer["id"] for answer in opened[:3]}) == 3
    assert opened[3] is None and others[2].view["elsewhere"] == 3
    second = others[0]
    assert second.move("stay", marker.answer["id"])["held"]
    marker.give(1)
    with pytest.raises(Conflict):
        second.give(2)
    marker.edit_item(1, points="1")
    with pytest.raises(Conflict):
        second.edit_item(2, points="1")
    assert second.move("stay")["mark"] == "1"
    later = time.time() + claims.LAPSE_SECONDS + 1
    monkeypatch.setattr(claims, "time", SimpleNamespace(time=lambda: later))
    assert others[2].move("unmarked", opened[1]["id"])["id"] == opened[2]["id"]


def test_a_locked_gradebook_refuses_a_save_that_works_later(graded, monkeypatch):
    monkeypatch.setattr(assignment, "_LOCK_WAIT_SECONDS", 0)
    marker = Marker(graded)
    marker.move()
    with closing(sqlite3.connect(graded.root / "gradebook.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(assignment.GradebookUnavailable, match="locked"):
            marker.give(1)
    assert marker.give(1) == "2"


def test_a_student_sees_the_items_that_they_met_and_the_report_counts_the_rest(marker, graded, lab):
    marker.open("102")
    marker.give(1, 2, 3)
    marker.open("s1")
    marker.give(1, parts={2: 1 / 3})
    marker.edit_item(1, words="Three <figures>.")
    lab("export")
    assert "hard for all" not in pages(graded)["s1/voting-feedback.html"]  # 105 has not handed in
    (graded.root / "deadlines.toml").write_text('voting.due = "2020-01-01 12:00 UTC"', "utf-8")
    lab("export")
    page = unescape(pages(graded)["s1/voting-feedback.html"])
    part = re.sub(r"\s*<(?!figures)[^>]*>\s*", " ", page.split("<h2>Written question 1</h2>")[1])
    part = " ".join(part.split())
    assert "Which assumption behind" in part and "<mi>n</mi>" in page
    assert "Met Three <figures>. 2 of 2" in part
    assert "hard for all of them. 1 of 3" in part
    assert "Not met 3 other items of the rubric. 0 of 5" in part
    for private in "Give 1 for", "reads the histogram", "one narrow hump":
        assert private not in page
    assert not [
        n for n in unzipped(graded.root / "exports/voting/feedback.zip").values() if "<math" in n
    ]

    missed = missed_items(read_marks(graded, "voting"))
    found = [(item.points, item.wholly, item.partly) for item in missed]
    both = ["102", "s1"]
    assert found == [(2, both, []), (1, both, []), (2, ["s1"], []), (3, [], ["s1"])]
    lab("report")
    assert "reads the histogram" in (graded.root / "reports/voting.html").read_text("utf-8")

    hand_mark(graded, "s1", FIRST, 9)
    lab("export")
    assert "How it was marked" not in pages(graded)["s1/voting-feedback.html"]


def test_a_course_of_format_1_is_marked_with_its_own_rubrics(tmp_path, lab):
    with tarfile.open(Path(__file__).parents[2] / "promises/format-1.tar.xz") as archive:
        for member in archive:
            write_atomically(tmp_path / "course" / member.name, archive.extractfile(member).read())
    course = Course.open(tmp_path / "course")
    for name in course.assignments():
        for question in assignment.Assignment(course, name).questions.values():
            assert sum(points for points, _ in question.scheme.items) == question.points
    before = exported(course)
    marker = Marker(course)
    assert marker.open("student-001")["state"]["typed"] == float(before["student-001"][FIRST])
    marker.open("student-002")
    marker.give(1, 2)
    marker.edit_item(2, points="2")
    lab("export")
    after = exported(course)
    assert after["student-001"]["score"] == before["student-001"]["score"]
    assert after["student-002"][FIRST] == "4"


def test_the_command_says_why_there_is_nothing_to_mark(course, lab):
    assert "ensemble-lab grade voting" in lab("mark", "--no-browser", status=2)
