"""In a random term every exported mark is right, or blank and explained, and no file is lost."""

import pytest

from tests.teaching.classroom.lms import Canvas, Moodle, Student
from tests.teaching.classroom.samples import exported
from tests.teaching.classroom.small_course import POINTS, small_course
from tests.teaching.classroom.term.cohort import LAYOUTS
from tests.teaching.classroom.term.marks import Term


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return small_course(tmp_path_factory.mktemp("small"))


@pytest.mark.parametrize("seed", range(len(LAYOUTS)), ids=LAYOUTS)
def test_a_whole_term(original, tmp_path, seed):
    assert Term(seed, original, tmp_path).play()["right marks"]


def test_neither_a_draft_nor_a_name_from_the_lms_costs_marks(original, tmp_path):
    term = Term(0, original, tmp_path)
    students = [Student("", "Student", name, "", n) for n, name in enumerate(["One", "Two"], 1)]
    canvas, moodle = Canvas(students[:1], {}), Moodle(students[1:])
    source = "from helpers import START\nLETTERS = START + open('my data.csv').read()"
    for lms, end in [(canvas, "c"), (canvas, "cd"), (moodle, "cd")]:
        files = {
            "voting.ipynb": term.cohort.notebook(source),
            "voting-old.ipynb": term.cohort.notebook("LETTERS = ''"),
        }
        lms.submit(lms.students[0], files | {"helpers.py": "START = 'ab'", "my data.csv": end})
        term.collector.collect(lms.download(), None, None)
    term.must("grade", "--jobs", 1)
    term.must("export")
    assert [float(row["score"]) for row in exported(term.course).values()] == [
        sum(POINTS.values())
    ] * 2
