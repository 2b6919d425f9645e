"""Skipping, regrading, resuming and refusing."""

import json
import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.coursedir import CourseDirectory

from ensemble_lab._teaching.classroom import master
from ensemble_lab._teaching.classroom.records import read_record
from tests.teaching.grading import samples
from tests.teaching.grading.samples import POINTS, WRITTEN, cell, edit, grades, hand_in, solved


def test_a_term_of_regrading_keeps_hand_marks(course, grade):
    first = solved(course, double="def double(x):\n    return 4", **{WRITTEN: "An answer."})
    hand_in(course, "a", first)
    hand_in(course, "b", solved(course))
    hand_in(course, "c", {"voting.pdf": "%PDF"})
    said = grade()
    assert "3 new or changed" in said and "c: no notebook was handed in, only voting.pdf" in said
    assert "WARNING" not in said
    assert "Student code is confined: a probe could not" in said
    with Gradebook(course.db_url) as gradebook:
        where = (WRITTEN, "voting", "voting", "a")
        gradebook.find_grade(*where).manual_score = 7
        gradebook.find_grade(*where).needs_manual_grade = False
        gradebook.find_comment(*where).manual_comment = "Well put."
        gradebook.db.commit()
    untouched = samples.snapshot(course.root / "autograded")
    assert "0 new or changed, 3 unchanged" in grade()
    assert samples.snapshot(course.root / "autograded") == untouched

    hand_in(course, "a", solved(course, **{WRITTEN: "An answer."}))
    edit(course.source("voting"), '"points": 4', '"points": 9')
    assert "3 new or changed" in grade()
    assert grades(course)["a"]["test_double"] == grades(course)["b"]["test_double"] == 9
    assert not grades(course, "needs_manual_grade")["a"][WRITTEN]

    hand_in(course, "a", solved(course, **{WRITTEN: "Another answer."}))
    said = grade()
    assert "1 new or changed" in said and "earlier version" in said
    with Gradebook(course.db_url) as gradebook:
        mark = gradebook.find_grade(*where)
        assert (mark.manual_score, mark.needs_manual_grade) == (7, True)
        assert gradebook.find_comment(*where).comment == "Well put."
        assert gradebook.find_assignment("voting").max_score == sum(POINTS.values()) + 25


def test_only_what_can_affect_a_mark_calls_for_another_run(course, monkeypatch):
    def digest():
        return master.load_master(type(course).open(course.root), "voting").digest

    seen = [digest()]
    edit(course.root / "course.toml", "127.0.0.1:8000", "example.org")
    edit(course.source("voting"), "## 1. The majority vote", "## 1. Voting")
    edit(course.source("voting"), '"points": 12.5', '"points": 30')
    assert digest() == seen[0]
    edit(course.root / "course.toml", "# cpu_seconds = 20", "cpu_seconds = 5")
    seen.append(digest())
    (course.source("voting").parent / "table.csv").write_text("1", "utf-8")
    seen.append(digest())
    monkeypatch.setattr(master, "package_digest", lambda: "a later release")
    assert len({*seen, digest()}) == 4


@pytest.mark.filterwarnings("ignore:Object of type .* not in session")  # from within nbgrader
def test_formgraders_button_agrees_and_grade_accepts_its_work(course, grade):
    hand_in(course, "a", solved(course, double="def double(x):\n    return 4"))
    config = master.load_config(course.root)
    result = NbGraderAPI(CourseDirectory(config=config), config=config).autograde("voting", "a")
    assert result["success"], result
    marks = grades(course)
    assert {test: marks["a"][test] for test in POINTS} == POINTS | {"test_double": 0}
    assert "0 new or changed" in grade()
    assert "1 new or changed" in grade("--force")
    assert grades(course) == marks


def test_a_killed_run_leaves_no_process_and_resumes(course, grade):
    students = [f"student-{number}" for number in range(6)]
    for number, student in enumerate(students):
        hand_in(course, student, solved(course, double=f"double = lambda x: {number % 3} * x"))
    endless = samples.code("import time; time.sleep(600)")
    hand_in(course, students[3], samples.insert_after(solved(course), "setup", endless))
    command = [sys.executable, "-m", "ensemble_lab", "grade", "voting", "--jobs", "1"]
    with subprocess.Popen(command, cwd=course.root, stderr=subprocess.DEVNULL) as process:
        while not course.record("voting", students[2]).exists():
            assert process.poll() is None
            time.sleep(0.05)
        assert "another `ensemble-lab grade`" in grade(status=2)
        offspring = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    deadline = time.monotonic() + 60
    while any(map(_alive, offspring)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    hand_in(course, students[3], solved(course))
    # As if the kill had come between the gradebook and the record, with a file half written.
    course.record("voting", students[2]).unlink()
    course.autograded("voting", students[2]).write_text("{", "utf-8")
    assert "6 graded" in grade()
    assert [grades(course)[student]["test_double"] for student in students] == [0, 0, 4, 4, 0, 4]
    assert json.loads(course.autograded("voting", students[2]).read_bytes())["cells"]


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_waits_for_another_writer_and_warns_of_a_test_that_nobody_can_pass(
    course, grade, monkeypatch
):
    hand_in(course, "a", solved(course))
    edit(course.source("voting"), "== -42", "== 42")
    connect, is_writing = sqlite3.connect, threading.Event()

    def six_seconds_later(*arguments, timeout=5, **options):
        """SQLite alone gives up after 5 seconds."""
        connection = connect(*arguments, timeout=max(timeout - 6, 0), **options)
        writes = re.compile(r"CREATE|INSERT|UPDATE|DELETE|BEGIN IMMEDIATE")
        connection.set_trace_callback(lambda sql: writes.search(sql) and is_writing.set())
        return connection

    def finish_writing():
        is_writing.wait(60)
        time.sleep(0.3)
        db.rollback()

    monkeypatch.setattr(sqlite3.dbapi2, "connect", six_seconds_later)
    with closing(connect(course.root / "gradebook.db", check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        other_writer = threading.Thread(target=finish_writing)
        other_writer.start()
        said = grade()
        other_writer.join()
    assert is_writing.is_set()
    assert "WARNING" in said and "test_double: The tests" in said
    assert read_record(course, "voting", "a").graded


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("course.toml", "format = 1", "format = 2", "upgrade ensemble-lab"),
        ("course.toml", "# cpu_seconds = 20", "cpu_second = 20", "no setting 'cpu_second'"),
        ("course.toml", "# memory_mb = 2048", "memory_mb = 0", "above 0"),
        ("course.toml", "[limits]", "[limits", "course.toml"),
        ("source/voting/voting.ipynb", '"cells"', "cells", "cannot be used"),
        ("source/voting/voting.ipynb", ': "test_double"', ': "test_new"', "generate_assignment"),
        ("source/voting/voting.ipynb", ", seed=", ", sed=", "no hidden check"),
        ("source/voting/voting.ipynb", " HIDDEN TESTS", "", "outside the hidden tests"),
    ],
)
def test_a_fault_in_the_course_stops_the_run_and_is_named(course, grade, file, old, new, message):
    hand_in(course, "a", solved(course))
    edit(course.root / file, old, new)
    assert message in grade(status=2)
    assert grades(course) == {}


def test_bad_arguments_are_named(course, grade):
    assert "nobody has handed in voting" in grade(status=2)
    assert "It has: voting" in grade(name="vote", status=2)
    assert "--jobs must be 1 or more" in grade("--jobs", "0", status=2)
    (course.root / "course.toml").unlink()
    assert "is not a course" in grade(status=2)


def test_assertions_beside_a_check_run_without_the_seed(course):
    source = json.loads(course.source("voting").read_bytes())
    test = cell(source, "test_majority_error")
    test["source"] = "".join(test["source"]) + "\nassert majority_error(1, 0.5) == 0.5"
    course.source("voting").write_text(json.dumps(source), "utf-8")
    loaded = master.load_master(course, "voting")
    assert set(loaded.tests) == {"test_majority_error", "test_double"}
    assert "seed=0," in loaded.tests["test_majority_error"]
