"""`collect` and its `--undo` happen whole or not at all, and lose nothing."""

import errno
import os
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.deadlines import read_deadlines
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from tests.teaching.classroom import mishaps
from tests.teaching.classroom.samples import (
    WRITTEN,
    exported,
    files,
    hand_mark,
    notebook,
    notebooks,
    write,
)

FIRST = (
    {"s1/voting.ipynb": "one", "s2/voting.ipynb": "two"},
    "id,name,submitted\ns1,A,2027-02-05 10:00 UTC\ns2,B,2027-02-05 11:00 UTC\n",
)
#: A resubmission with no time, a corrected time and name, a new student, and a file to set aside.
SECOND = (
    FIRST[0] | {"s1/voting.ipynb": "again", "s3/voting.ipynb": "three", "s3/timestamp.txt": "own"},
    "id,name,submitted\ns1,A,\ns2,Bea,2027-02-06 11:00 UTC\ns3,C,\n",
)


def state(course, *left_out):
    """The students, and each file and folder that collecting may change."""
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        found = {"students": sorted(db.execute("SELECT * FROM student"))}
    for top in "submitted", "collected":
        for path in (course.root / top).rglob("*"):
            if not set(path.parts) & set(left_out):
                found[path.relative_to(course.root)] = path.is_file() and path.read_bytes()
    return found


def is_refused(course):
    """Each command that gives a mark reads the due dates first."""
    try:
        read_deadlines(course.root)
    except UserError as error:
        return "cut short" in str(error)
    return False


def test_a_kill_at_any_step_of_a_collection(course, collect):
    collect(*FIRST)
    before = state(course)
    killed = mishaps.states_after_kills(course.root, lambda: collect(*SECOND))
    after = state(course)
    assert len(killed) > 20
    for copy in killed:
        mishaps.replace(course.root, copy)
        assert is_refused(course) or state(course, "collecting") == before
        collect(*SECOND)
        assert state(course) == after
    collect(*SECOND)
    assert state(course) == after


def test_a_kill_at_any_step_of_an_undo(course, collect, lab):
    collect(*FIRST)
    first = state(course)
    collect(*SECOND)
    second = state(course)
    killed = mishaps.states_after_kills(course.root, lambda: lab("collect", "--undo"))
    undone = state(course)
    assert state(course, "undone") == first
    for copy in killed:
        mishaps.replace(course.root, copy)
        assert is_refused(course) or state(course, "undoing") == second
        lab("collect", "--undo")
        assert state(course) == undone


def test_a_kill_at_any_step_of_the_recovery_from_a_kill(course, collect, lab, tmp_path):
    collect(*FIRST)
    before = state(course)
    *earlier, last = mishaps.states_after_kills(course.root, lambda: collect(*SECOND))
    mishaps.replace(course.root, last)
    for copy in earlier:
        shutil.rmtree(copy)
    for copy in mishaps.states_after_kills(course.root, lambda: lab("collect", "--undo")):
        mishaps.replace(course.root, copy)
        if (course.root / "collected/voting/collecting").exists():
            assert "was cut short" in lab("collect", "--undo")
        assert state(course) == before


@pytest.mark.parametrize("stays_full", [False, True])
def test_a_full_disk_at_any_step(course, collect, lab, tmp_path, stays_full):
    collect(*FIRST)
    before = state(course)
    collect(*SECOND, "--dry-run")  # This writes the zip and the roster.
    arguments = ("collect", tmp_path / "in.zip", "--roster", tmp_path / "roster.csv")
    original = shutil.copytree(course.root, tmp_path / "original")
    steps = []
    with mishaps.before_each_step(steps.append):
        lab(*arguments)
    after = state(course)
    for full_at in (n for n, step in enumerate(steps) if step not in ("os.mkdir", "os.remove")):

        def fill(step, numbers=count(), full_at=full_at):  # noqa: B008
            n = next(numbers)
            if n == full_at or (stays_full and n > full_at and step in ("open", "os.rename")):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        mishaps.replace(course.root, shutil.copytree(original, tmp_path / "copy"))
        with mishaps.before_each_step(fill):
            assert "No space left" in lab(*arguments, status=2)
        assert state(course) == before or (stays_full and is_refused(course))
        lab(*arguments)
        assert state(course) == after


def test_no_command_gives_marks_from_half_a_collection(graded, collect, lab):
    download = {"101.ipynb": notebook(majority_error="")}
    *_, last = mishaps.states_after_kills(graded.root, lambda: collect(download))
    mishaps.replace(graded.root, last)
    for command in "grade", "export", "report":
        assert "`ensemble-lab collect voting` was cut short" in lab(command, status=2)
    assert "was cut short" in collect(download, None, "--dry-run", status=2)
    lab("collect", "--undo")
    lab("export")
    assert exported(graded)["101"]["score"] == "80"


def test_nothing_is_collected_while_grading_runs(course, collect):
    with one_writer(course):
        assert "is at work" in collect(*FIRST, status=2)
    assert notebooks(course) == {}


def test_undo_goes_back_one_collection_at_a_time_and_keeps_every_file(course, collect, lab):
    empty = state(course)
    collect(*FIRST)
    collect(*SECOND)
    collect(*SECOND)  # It changes nothing, so it is no collection to take back.
    mended = write(course.submitted("voting", "s3") / "voting.ipynb", "mended")
    os.utime(mended, (0, mended.stat().st_mtime + 5))
    said = lab("collect", "--undo")
    assert notebooks(course) == {"s1": "one", "s2": "two"}
    assert "counts again (2):\n  s1\n  s2\n" in said
    assert "no work now (1):\n  s3\n" in said
    assert "kept with its files (1):\n  s3\n" in said
    lab("collect", "--undo")
    assert state(course, "collected") == empty
    assert {"one", "two", "again", "mended", "own"} < set(files(course.root / "collected").values())
    assert "no collection of voting" in lab("collect", "--undo", status=2)
    assert "3 new" in collect(*SECOND)


def test_undo_refuses_when_the_earlier_work_is_gone(course, collect, lab):
    collect(*FIRST)
    collect(*SECOND)
    shutil.rmtree(course.root / "collected/voting/earlier")
    before = state(course)
    assert "is missing" in lab("collect", "--undo", status=2)
    assert state(course) == before


def test_undo_after_grading_gives_the_earlier_marks(graded, collect, lab):
    hand_mark(graded, "102", WRITTEN[0], 3, "Say why.")
    lab("export")
    before = exported(graded)
    work = notebook(majority_error="")
    collect({f"{student}.ipynb": work for student in ("101", "105", "s8", "s9")})
    lab("grade", "--jobs", 1)
    hand_mark(graded, "s9", WRITTEN[0], 4)
    assert "do not count (1):\n  s9" in lab("collect", "--undo")
    lab("export")
    assert exported(graded)["101"]["score"] == ""
    lab("grade", "--jobs", 1)
    lab("export")
    after = exported(graded)
    assert after.pop("s9")["score"] == ""
    assert after == before


def test_undo_keeps_students_whom_another_assignment_needs(course, collect, lab):
    (course.root / "source/bagging").mkdir()
    collect(*FIRST)
    write(course.submitted("bagging", "s2") / "bagging.ipynb", "b")
    lab("collect", "--undo")
    assert [row[0] for row in state(course)["students"]] == ["s2"]


@pytest.mark.parametrize("arguments", [[], ["in.zip", "--undo"], ["--undo", "--dry-run"]])
def test_a_download_or_undo_is_needed_and_not_both(course, lab, arguments):
    assert "ensemble-lab: " in lab("collect", *arguments, status=2)
