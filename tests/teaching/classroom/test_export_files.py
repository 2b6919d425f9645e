"""An export replaces all of its files, or none."""

import errno
import os
from itertools import count
from pathlib import Path

import pytest

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.publish import bundles
from ensemble_lab._teaching.classroom.writing import all_or_none
from tests.teaching.classroom.samples import (
    CANVAS,
    WRITTEN,
    by_student,
    files,
    hand_mark,
    nbgrader,
    write,
)

OLD, NEW = {"a": "old", "b": "old", "c": "old"}, {"b": "new", "c": "new", "d": "new"}


def outputs(course):
    return {path.name: path.read_bytes() for path in (course.root / "exports/voting").iterdir()}


@pytest.fixture
def earlier(graded, lab, tmp_path):
    """The files of an export, after which a mark has changed."""
    lab("export", "--sheet", write(tmp_path / "lms.csv", CANVAS))
    hand_mark(graded, "101", WRITTEN[0], 5)
    return outputs(graded)


@pytest.mark.parametrize(
    ("error", "status"),
    [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt(), 130)],
)
def test_an_export_that_fails_leaves_the_earlier_one_whole(
    graded, lab, earlier, monkeypatch, error, status
):
    def fail(*_):
        raise error

    monkeypatch.setattr(bundles, "feedback_page", fail)
    said = lab("export", status=status)
    assert outputs(graded) == earlier
    assert status == 130 or "was changed. No space left on device" in said


@pytest.mark.parametrize("opened", ["before the export", "during the export"])
def test_a_file_that_is_open_in_excel_stops_all_of_them(graded, lab, earlier, monkeypatch, opened):
    """On Windows, an open file can be neither moved nor replaced."""
    locked, replace = graded.root / "exports/voting/marks.csv", os.replace

    def unless_locked(source, target):
        is_open = opened == "before the export" or any(locked.parent.glob(".*"))
        if is_open and locked in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "It is being used by another process", str(source))
        replace(source, target)

    monkeypatch.setattr(os, "replace", unless_locked)
    said = lab("export", status=2)
    assert "marks.csv" in said and "such as Excel" in said
    assert outputs(graded) == earlier


@pytest.mark.parametrize("failing", range(10))
def test_old_and_new_files_never_lie_together(tmp_path, monkeypatch, failing):
    """One move fails. What each move leaves is what a kill at that moment would leave."""
    calls, replace = count(), os.replace

    def watched(source, target):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)
        assert len({text for name, text in files(tmp_path).items() if name[0] != "."}) <= 1

    for name, text in OLD.items():
        write(tmp_path / name, text)
    monkeypatch.setattr(os, "replace", watched)
    try:
        with all_or_none(tmp_path, "abcd") as aside:
            for name, text in NEW.items():
                write(aside / name, text)
    except UserError:
        assert files(tmp_path) == OLD
    else:
        assert (files(tmp_path), failing) == (NEW, 9)


def test_a_folder_with_an_output_s_name_is_left_alone(graded, lab):
    kept = write(graded.root / "exports/voting/feedback.zip/notes.txt", "mine")
    assert "is a folder" in lab("export", status=2)
    assert files(kept.parents[1]) == {"feedback.zip/notes.txt": "mine"}


def test_no_sheet_of_an_earlier_export_lies_beside_new_marks(graded, lab, tmp_path):
    lab("export", "--sheet", write(tmp_path / "lms.csv", CANVAS))
    own = graded.root / "exports/voting/canvas-upload.csv"
    assert "would be overwritten" in lab("export", "--sheet", own, status=2)
    write(own.with_name(".files.123.partial") / "marks.csv", "left by an export that was killed")
    assert "Removed" in lab("export")
    assert set(outputs(graded)) == {"marks.csv", "feedback.zip", "pages.zip"}


def test_nbgrader_export_leaves_the_lms_sheet_alone(graded):
    sheet = write(graded.root / "grades.csv", CANVAS)
    assert "nbgrader-grades.csv" in nbgrader(graded.root, "export")
    assert by_student(graded.root / "nbgrader-grades.csv")["101"]["score"] == "80.0"
    with pytest.raises(AssertionError, match="a sheet from your LMS"):
        nbgrader(graded.root, "export", "--to", "grades.csv")
    assert sheet.read_text("utf-8") == CANVAS
