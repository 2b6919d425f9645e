"""A mark goes in the column and the row that match exactly, or the sheet is refused."""

import pytest

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.gradebooks import read_lms_sheet
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.rows import find_rows
from tests.teaching.classroom.lms import Blackboard, Brightspace, Canvas, Moodle, Student
from tests.teaching.classroom.samples import write

ONE = Student("s1", "Student", "One", "one@example.org", 101)
TWO = Student("s2", "Student", "Two", "two@example.org", 102)


@pytest.fixture
def read(tmp_path):
    return lambda text: read_lms_sheet(write(tmp_path / "lms.csv", text))


@pytest.mark.parametrize("model", [Canvas, Blackboard, Brightspace])
@pytest.mark.parametrize(
    ("titles", "assignment", "chosen", "expected"),
    [
        (["Homework 10"], "voting", "Homework 1", None),
        (["Homework 10", "Homework 1"], "voting", "homework1", 1),
        (["Homework 11"], "voting", "Homework 1.1", None),
        (["Homework 1 resit"], "voting", "Homework 1", None),
        (["Quiz 3"], "voting", "3", None),
        (["Voting"], "voting", "-", None),
        (["Voting"], "voting", "Bagging", None),
        (["Lab 1+", "Lab 1"], "voting", "Lab 1", 1),
        (["Lab 1", "lab-1"], "voting", "LAB 1", None),
        (["Voting quiz", "VOTING"], "voting", None, 1),
        (["Quiz", "Week 2 Lab: Voting"], "voting", None, 1),
        (["3. Gradient Boosting (HW 3)"], "gradient-boosting", None, 0),
        (["Lab 1: Voting", "Lab 2: Voting"], "voting", None, None),
        (["Lab 1: Voting", "Voting quiz"], "voting", None, None),
        (["Voting 2"], "voting", None, None),
        (["Gradient boosting"], "boosting", None, None),
        (["Problems 10"], "problems-1", None, None),
        (["Problem set 1.2"], "problems-1", None, None),
        (["Problem Set 10", "Week 2: Problem Set 1"], "problems-1", None, 1),
        (["Homework 10"], "homework-1", None, None),
    ],
)
def test_a_title_matches_whole_or_not_at_all(read, model, titles, assignment, chosen, expected):
    headings = [f"{t} ({n})" if model is Canvas else t for n, t in enumerate(titles, 531)]
    system = read(model([ONE], {title: n for n, title in enumerate(headings, 10)}).sheet())
    if expected is None:
        with pytest.raises(UserError, match="--column"):
            system.mark_column(assignment, chosen)
    else:
        assert system.mark_column(assignment, chosen).maximum == 10 + expected


def test_a_column_is_chosen_by_its_whole_number(read):
    system = read(Blackboard.for_voting([ONE], 50).sheet())
    assert system.mark_column("bagging", "900124").maximum == 50
    with pytest.raises(UserError, match="no columns for '124'"):
        system.mark_column("voting", "124")
    with pytest.raises(UserError, match="2 columns for '3'"):
        read(Canvas([ONE], {"3 (7)": 1, "Quiz (3)": 1}).sheet()).mark_column("voting", "3")
    with pytest.raises(UserError, match="no columns for 'Quiz'"):
        read(Moodle([ONE]).sheet()).mark_column("voting", "Quiz")


@pytest.mark.parametrize("holds", ["up to 50 Score", "50 Percentage", "50 Letter"])
def test_a_blackboard_column_must_hold_points(read, holds):
    system = read(Blackboard.for_voting([ONE], 50).sheet().replace("50 Score", holds))
    with pytest.raises(UserError, match="does not hold points"):
        system.mark_column("voting", None)


@pytest.fixture
def rows_of(read):
    """The ids of the students whom the rows of ONE and TWO are given to."""

    def find(model, *students, listed=(ONE, TWO)):
        system = read(model.for_voting(list(listed)).sheet())
        people = system.people()
        found = find_rows(system, people, list(students))
        return [found[n].id if n in found else None for n in people][:2]

    return find


@pytest.mark.parametrize(
    ("model", "student", "is_found"),
    [
        (Canvas, Person("x", "Another", "Name", canvas_id="101"), True),
        (Canvas, Person("S1"), True),
        (Canvas, Person("101"), True),
        (Canvas, Person("101", "Student", "Three"), False),
        (Canvas, Person("s1", "Nickname", "One"), True),
        (Canvas, Person("s1", canvas_id="999"), False),
        (Moodle, Person("x", email="ONE@example.org"), True),
        (Moodle, Person("one"), True),
        (Moodle, Person("one", email="one@elsewhere.org"), False),
        (Moodle, Person("x", email="one@example.org", moodle_id="7"), False),
        (Blackboard, Person("x", username="s1"), True),
        (Blackboard, Person("B101"), True),
        (Blackboard, Person("s"), False),
        (Blackboard, Person("s10"), False),
        (Blackboard, Person("x", "Student", "One"), False),
        (Brightspace, Person("x", other_ids=("5101",)), True),
        (Brightspace, Person("101", brightspace_id="101"), False),
    ],
)
def test_an_id_finds_a_row_and_a_likeness_does_not(rows_of, model, student, is_found):
    assert rows_of(model, student) == [student.id if is_found else None, None]


def test_ids_that_differ_by_zeros_keep_their_own_rows(rows_of):
    listed = [Student(name, "", "", "", n) for n, name in enumerate(["07", "7"])]
    assert rows_of(Blackboard, Person("7"), Person("07"), listed=listed) == ["07", "7"]


@pytest.mark.parametrize(
    ("students", "doubt"),
    [
        ([Person("s1"), Person("101")], "row 3 fits both"),
        ([Person("102", other_ids=("s1",))], "rows 3 and 4 both fit 102"),
        ([Person("s1", "Another", "Name")], "but the name Student One"),
    ],
)
def test_a_row_that_is_in_doubt_is_refused(rows_of, students, doubt):
    with pytest.raises(UserError, match=f"{doubt}.*--roster"):
        rows_of(Canvas, *students)
