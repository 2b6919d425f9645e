"""The Gradescope zip, run as its container runs it."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from ensemble_lab._teaching.classroom.grade.gradescope import _results, within_the_container
from ensemble_lab._teaching.classroom.records import Record, read_record
from ensemble_lab._worker.limits import Limits
from tests.teaching.classroom import samples
from tests.teaching.classroom.samples import write
from tests.teaching.grading.samples import NO_LANDLOCK, changed_landlock, python_for_anyone

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the container is Linux")
PEEKING = """
def majority_error(*_):
    import io, os, socket
    refused = 0
    for attempt in lambda: io.FileIO({metadata!r}), lambda: socket.socket().connect({address}):
        try:
            attempt()
        except PermissionError:
            refused += 1
    raise ValueError(f"user {{os.getuid()}} was refused {{refused}} times")
"""


@pytest.fixture
def container():
    """A folder that every account can read, as the container's root is."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture
def autograder(graded, lab, container, tmp_path):
    """Unpack the zip, and give a function that hands in a notebook and returns the results."""
    lab("export", "--gradescope")
    root = container / "autograder"
    with zipfile.ZipFile(graded.root / "exports/voting/gradescope-autograder.zip") as archive:
        archive.extractall(root / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)

    def run(work, python=f'exec {sys.executable} "$@"'):
        write(root / "submission" / "my work.ipynb", work)
        write(tmp_path / "bin/python", f"#!/bin/bash\n{python}\n").chmod(0o755)
        path = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
        command = ["bash", "source/run_autograder"]
        subprocess.run(command, cwd=root, env=os.environ | {"PATH": path}, timeout=600)
        return json.loads((root / "results/results.json").read_text("utf-8"))

    return run


def test_it_gives_the_courses_marks(graded, autograder):
    [notebook] = graded.submitted("voting", "102").glob("*.ipynb")
    results = autograder(notebook.read_text("utf-8"))
    expected = read_record(graded, "voting", "102").questions
    assert {f"test_{test['name']}": test["score"] for test in results["tests"]} == {
        cell: mark.score for cell, mark in expected.items()
    }
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}


def test_work_without_a_mark_is_told_why_even_if_grading_is_killed(autograder):
    assert "could not be graded: my work.ipynb is empty" in autograder("")["output"]
    killed = autograder(samples.notebook(), python="kill -9 $$")
    assert "did not finish" in killed["output"] and "not a mark" in killed["output"]
    assert killed["extra_data"]["needs_review"]


def test_the_limits_are_lowered_to_fit_and_never_raised():
    limits = within_the_container(Limits())
    assert limits.notebook_seconds + limits.wall_seconds <= 540
    assert limits.wall_seconds > 4 * limits.cpu_seconds  # on a quarter of a processor
    assert within_the_container(Limits(memory_mb=100)).memory_mb == 100


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0 or not python_for_anyone(),
    reason="needs root, and a Python that another account can run",
)
def test_without_landlock_student_code_is_still_kept_in(autograder, container):
    """The account `nobody` stands for the one that setup.sh makes."""
    libraries = changed_landlock(container, NO_LANDLOCK)
    python = (
        f'export PYTHONPATH="$PYTHONPATH:{libraries}:{site.getsitepackages()[0]}"\n'
        f"export MPLCONFIGDIR={container}/matplotlib\n"
        f'{python_for_anyone()} "${{@:1:3}}" nobody'
    )
    metadata = write(container / "autograder/submission_metadata.json", "{}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        answer = PEEKING.format(metadata=str(metadata), address=listener.getsockname())
        tests = autograder(samples.notebook(majority_error=answer), python)["tests"]
    assert [test["score"] for test in tests] == [20, 20, 20, 0]
    assert "user 65534 was refused 2 times" in tests[-1]["output"]


def test_an_answer_for_a_marker_has_no_score():
    record = Record("student", waiting={"test_1a": "about a third"}, points={"test_1a": 2})
    results = _results(record, "")
    [test] = results["tests"]
    assert "score" not in test and test["max_score"] == 2 and "about a third" in test["output"]
    assert "A person has to mark 1a" in results["output"] and results["extra_data"]["needs_review"]
