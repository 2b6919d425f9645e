"""Another assignment's notebook never takes the place of a student's work."""

import json

import pytest

from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._teaching.classroom.collect.assignments import Assignments
from ensemble_lab._teaching.classroom.create import create_course
from tests.teaching.classroom.samples import exported, files, notebook, notebooks, snapshot, write

BAGGING = json.dumps(released_notebook("bagging"))


def as_text_alone(path, share=1.0):
    """A notebook without metadata or check lines, and with only its first cells."""
    cells = json.loads(path.read_text("utf-8"))["cells"]
    texts = ["".join(cell["source"]).replace("check", "") for cell in cells]
    kept = texts[: int(share * len(texts))]
    return json.dumps({"cells": [{"cell_type": "code", "source": text} for text in kept]}).encode()


def test_each_notebook_is_known_by_its_text(tmp_path):
    names = ["voting", "bagging", "forest", "problems-1", "problems-2"]
    course = create_course(tmp_path / "course", names=names)
    for collected in names:
        known = Assignments(course, collected)
        for name in names:
            whole = [course.release(name).read_bytes(), course.source(name).read_bytes()]
            parts = [as_text_alone(course.release(name), share) for share in (1, 0.4)]
            assert {known.of_notebook(f"{collected}.ipynb", data) for data in whole + parts} == {
                name
            }
    assert known.of_notebook("s1_Bagging.ipynb", b"cut off") == "bagging"
    for data in b"[]", b'{"cells": [1]}', b'{"cells": [], "metadata": 3}', b"\xff":
        assert known.of_notebook("problems-10.ipynb", data) == ""


def test_the_zip_of_another_assignment_is_refused(course, collect):
    collect({"s1.ipynb": notebook(), "s2.ipynb": notebook()})
    before = snapshot(course)
    download = {"s1.ipynb": BAGGING, "s2.ipynb": BAGGING, "s3.ipynb": notebook(), "s4.pdf": ""}
    assert "of 'bagging', not of voting: 2 of 3" in collect(download, status=2)
    assert snapshot(course) == before


@pytest.mark.parametrize("had_work", [False, True])
def test_one_wrong_upload_stops_nobody_else(course, collect, lab, had_work):
    if had_work:
        collect({"s1/voting.ipynb": "earlier"})
    both = {"s2/voting.ipynb": notebook(), "s2/bagging.ipynb": BAGGING}
    said = collect({"s1/voting.ipynb": BAGGING} | both)
    assert "s1: this is the notebook of another assignment, 'bagging'" in said
    assert notebooks(course) == {"s2": notebook()} | ({"s1": "earlier"} if had_work else {})
    assert files(course.root / "collected/voting/other") == {"s1/voting.ipynb": BAGGING}
    lab("export")
    row = exported(course)["s1"]
    assert row["score"] == "" and "another assignment" in row["cause"] + row["notes"]


def test_a_second_assignment_with_the_same_text_is_no_rival(course, collect):
    resit = course.release("voting").read_text("utf-8")
    write(course.root / "source/resit/resit.ipynb", resit)
    assert "1 new" in collect({"s1.ipynb": notebook()})
