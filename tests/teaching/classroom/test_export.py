"""`export` states each mark truly, and changes nothing else in an LMS's sheet."""

import pytest

from ensemble_lab._grader.assignments.exercise import read_exercise
from tests.teaching.classroom import samples
from tests.teaching.classroom.samples import (
    CANVAS,
    WRITTEN,
    exported,
    hand_mark,
    pages,
    table,
    write,
    write_zip,
)


@pytest.fixture
def fill(graded, lab, tmp_path):
    """Export into a sheet; give what was said, and the rows to upload below their titles."""

    def run(text, *options):
        said = lab("export", "--sheet", write(tmp_path / "sheet.csv", text), *options)
        [path] = graded.root.glob("exports/voting/*-upload.csv")
        return said, table(path)[1:]

    return run


def test_the_plain_csv_never_turns_a_missing_mark_into_0(graded, lab):
    said = lab("export")
    rows = exported(graded)
    assert {student: row["status"] for student, row in rows.items()} == {
        "101": "marked",
        "102": "awaiting hand marks",
        "103": "could not be graded",
        "104": "could not be graded",
        "105": "no submission",
    }
    assert [rows[student]["score"] for student in ("101", "103", "104", "105")] == [
        "80",
        "",
        "",
        "",
    ]
    assert (rows["101"][WRITTEN[0]], rows["102"][WRITTEN[0]]) == ("0", "")
    assert rows["102"]["points_awaiting_marking"] == "20"
    assert rows["102"]["last_name"] == "'=1+1"
    assert rows["104"]["cause"] == "no notebook, only voting.pdf"
    assert f"103 (Student 3): {rows['103']['cause']}" in said
    assert "Awaiting hand marks" in said


def test_work_that_changed_since_grading_is_blank(graded, lab):
    write(graded.submitted("voting", "101") / "voting.ipynb", samples.notebook(majority_vote=""))
    assert "changed since it was graded" in lab("export")
    assert exported(graded)["101"]["score"] == ""
    assert not any("101/" in name for name in pages(graded))


def test_work_that_could_not_be_graded_can_be_marked_by_hand(graded, lab):
    for cell in read_exercise("voting").points:
        lab("export")
        assert exported(graded)["103"]["score"] == ""
        hand_mark(graded, "103", cell, 5)
    lab("export")
    assert exported(graded)["103"]["score"] == "30"


def test_a_canvas_sheet(graded, fill):
    said, rows = fill(CANVAS)
    assert [(row[0], row[1], row[5]) for row in rows] == [
        ("Points Possible", "", "20"),
        ("1, Élève", "101", "16"),
        ("3, Student", "103", ""),
    ]
    assert "scaled to the sheet's 20" in said
    assert "104 (Student 4) is excused" in said
    assert "had 0.00 in the sheet" in said
    so_far = float(exported(graded)["102"]["score"])
    row = fill(CANVAS, "--provisional")[1][2]
    assert row[0] == "'=1+1, <b>Student</b>"
    assert float(row[5]) == pytest.approx(so_far / 5, abs=0.005)
    for cell in WRITTEN:
        hand_mark(graded, "102", cell, 5)
    assert float(fill(CANVAS)[1][2][5]) == pytest.approx(so_far / 5 + 2, abs=0.005)


def test_a_canvas_sheet_in_other_forms(fill):
    text = "LastName;FirstName;ID;Section;HW (7)\nPoints Possible;;;;12,00\n1;Élève;00101;A;\n"
    said, rows = fill(text, "--column", "hw")
    assert rows[1] == ["1", "Élève", "101", "A", "9.6"]
    assert "not in the sheet (3)" in said


@pytest.mark.parametrize(
    ("sheet", "at", "mark"), [(samples.MOODLE, 4, "40"), (samples.MOODLE_GERMAN, 5, "10")]
)
def test_a_moodle_worksheet(graded, lab, fill, tmp_path, sheet, at, mark):
    folder = "Élève 1_31_assignsubmission_file/"
    download = write_zip(tmp_path / "in.zip", {f"{folder}voting.ipynb": samples.notebook()})
    assert "1 unchanged" in lab("collect", download)
    assert [row[at] for row in fill(sheet)[1]] == [mark]
    bundle = samples.unzipped(graded.root / "exports/voting/feedback.zip")
    assert list(bundle) == ["Élève 1_31_assignsubmission_file_/voting-feedback.html"]
    assert len(pages(graded)) == 3


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        (CANVAS.replace("Voting", "Ballots"), "--column. Its assignments: Homework 1"),
        (CANVAS.replace("Bagging", "Voting quiz"), "2 columns for 'voting'"),
        (CANVAS.replace("20.00", '"1,000"'), "plain number"),
        (CANVAS.replace("20.00", "n/a"), "plain number"),
        (CANVAS + "Again,101,,,,,,\n", "rows 4 and 9 have the same canvas_id"),
        ("Student,ID,Section,voting (7)\nA,101,A,\n", "plain number"),
        (samples.MOODLE.replace("@", "x@"), "Is it this assignment's sheet"),
        (samples.MOODLE.replace("Maximum Grade", "Scale").replace("50.00", "Pass"), "Point"),
        ("id,name\n101,A\n", "no header row"),
    ],
)
def test_a_sheet_that_cannot_be_filled_is_refused(graded, lab, tmp_path, sheet, cause):
    assert cause in lab("export", "--sheet", write(tmp_path / "sheet.csv", sheet), status=2)
    assert not list(graded.root.glob("exports/voting/*"))
