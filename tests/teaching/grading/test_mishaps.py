"""Odd paths, a busy or full disk and a strict system: it works, or the message names the cause."""

import errno
import json
import logging
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import text

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom import create, gradebook
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade import lock
from ensemble_lab._teaching.classroom.master import load_config, load_master
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab.cli import main
from tests.teaching.grading import samples
from tests.teaching.grading.samples import WRITTEN, cell, code, edit, hand_in, solved


def run(course, command, *arguments):
    return main([command, "voting", *arguments, "--course", str(course.root)])


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # from within nbgrader
def test_a_path_with_the_signs_of_a_url_works(tmp_path):
    name = "ML%202027 #1" if sys.platform == "win32" else "ML%202027 #1? *"
    course = create.create_course(tmp_path / name, ["voting"])
    hand_in(course, "a", {"voting.ipynb": ""})
    config = load_config(course.root)
    assert NbGraderAPI(CourseDirectory(config=config), config=config).autograde("voting", "a")[
        "success"
    ]
    assert "is empty" in read_marks(course, "voting").results[0].cause
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_path_that_nbgrader_cannot_search_is_named(course, tmp_path, capsys, caplog, monkeypatch):
    assert main(["init", str(tmp_path / "ML [2027]")]) == 2
    assert "because of the [ ]" in capsys.readouterr().err
    moved = Course.open(course.root.rename(tmp_path / "ML [2027]"))
    assert run(moved, "points", "double", "5") == run(moved, "report") == 0
    monkeypatch.setattr(
        "traitlets.log.get_logger", logging.getLogger
    )  # nbgrader's, in its commands
    load_config(moved.root)
    assert "because of the [ ]" in caplog.text


@pytest.mark.parametrize("command", ["grade", "report", "export", "points double 5"])
def test_a_locked_gradebook_is_named(course, monkeypatch, capsys, command):
    hand_in(course, "a", solved(course))
    monkeypatch.setattr(gradebook, "LOCK_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert run(course, *command.split()) == 2
    assert "Another program has it locked" in capsys.readouterr().err


def test_a_damaged_or_missing_gradebook_is_named(course, capsys):
    (course.root / "gradebook.db").write_text("not a database " * 100, "ascii")
    assert run(course, "report") == 2 and "It is damaged" in capsys.readouterr().err
    (course.root / "gradebook.db").unlink()
    assert run(course, "report") == 2 and "has no gradebook.db" in capsys.readouterr().err
    assert not (course.root / "gradebook.db").exists()


def test_a_full_gradebook_is_named(course):
    with pytest.raises(UserError, match="disk is full"), gradebook.open_gradebook(course) as opened:
        opened.db.execute(text("PRAGMA max_page_count = 1"))
        opened.add_student("a", first_name="x" * 100_000)


def test_a_lock_that_cannot_be_made_is_not_taken_for_another_run(course):
    (course.root / "records/.lock").mkdir(parents=True)
    with pytest.raises(UserError, match="room on the disk"), lock.one_writer(course):
        pass


def test_a_full_disk_leaves_the_last_report_whole(course, monkeypatch, capsys):
    assert run(course, "report") == 0
    before = samples.snapshot(course.root / "reports")

    def write_half(path, data):
        path.write_text("half", "ascii")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert run(course, "report") == 2
    assert "No space left" in capsys.readouterr().err
    assert samples.snapshot(course.root / "reports") == before


def test_a_model_answers_picture_is_not_released_and_a_questions_is(course):
    source = json.loads(course.source("voting").read_bytes())
    answer = cell(source, WRITTEN)
    question = source["cells"][source["cells"].index(answer) - 1]
    for each, picture in (answer, "U0VDUkVU"), (question, "U0hPV04h"):
        each["source"] = "".join(each["source"]) + "\n![](attachment:my%20plot.png)"
        each["attachments"] = {"my plot.png": {"image/png": picture}}
    source["metadata"]["widgets"] = {"state": "U0VDUkVU"}
    course.source("voting").write_text(json.dumps(source), "utf-8")
    create.release(course, "voting")
    handed_back = json.dumps(load_master(course, "voting").released)
    for notebook in course.release("voting").read_text("utf-8"), handed_back:
        assert "U0hPV04h" in notebook and "U0VDUkVU" not in notebook


def test_a_test_that_ends_in_a_number_keeps_its_share_when_run_again(course, grade):
    edit(course.source("voting"), samples.HIDDEN_TEST, "3")
    hand_in(course, "a", solved(course))
    grade()
    assert run(course, "points", "double", "0") == run(course, "points", "double", "20") == 0
    assert samples.grades(course)["a"]["test_double"] == 15
    assert "0 new or changed" in grade()
    grade("--force")
    assert samples.grades(course)["a"]["test_double"] == 15


def test_the_exact_name_wins_in_any_folder_and_no_draft_stands_in_for_it(course, grade):
    final = solved(course, double="from helpers import double")
    samples.insert_after(final, "setup", code("open('data/my table.csv').close()"))
    draft = solved(course, double="double = abs")
    (course.submitted("voting", "a") / "work/data").mkdir(parents=True)
    files = {"voting.ipynb": final, "old.ipynb": draft, "data/my table.csv": "1"}
    files["helpers.py"] = "def double(x): return 2 * x"
    hand_in(course, "a", {f"work/{name}": data for name, data in files.items()})
    hand_in(course, "b", {"voting.ipynb": "{", "old.ipynb": draft})
    said = grade()
    assert samples.grades(course)["a"]["test_double"] == 4
    assert "FileNotFoundError" not in course.autograded("voting", "a").read_text("utf-8")
    assert "work/voting.ipynb was graded" in said and "b: voting.ipynb is cut off" in said
