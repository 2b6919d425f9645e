"""What a student is told before handing in: the form of each answer, and no more."""

import json
import random
import subprocess
import sys
from copy import deepcopy

import pytest

from ensemble_lab._grader.notebook import last_cell as _last_cell
from ensemble_lab._grader.notebook import typed_answer as _typed_answer
from ensemble_lab._grader.notebook.hand_in import dry_run
from ensemble_lab._grader.runner.reading import read_notebook
from ensemble_lab._grader.runner.repair import repair_notebook
from ensemble_lab._grader.typed.finding import Work
from ensemble_lab._grader.typed.form import as_read
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab.checks import check_answer, check_notebook
from ensemble_lab.cli import main
from tests.teaching.grading.samples import cell, code, insert_after
from tests.teaching.sets import samples
from tests.teaching.sets.samples import NAME, answered, hand_in

# What a browser lacks, and what only instructors install.
IN_IPYTHON = """
import json, sys
sys.modules.update(dict.fromkeys(["psutil", "nbgrader", "markdown_it", "latex2mathml"]))
sys.modules["ensemble_lab._teaching.problems"] = None
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
for cell in json.load(open("problems-1.ipynb"))["cells"]:
    if cell["cell_type"] == "code":
        shell.run_cell("".join(cell["source"]), store_history=True)
"""


@pytest.fixture
def said_by_check(course, capsys):
    def run(notebook, status):
        assert main(["check", str(hand_in(course, "s1", notebook))]) == status
        return " ".join(capsys.readouterr().out.split())

    return run


def test_in_a_kernel_the_checks_read_what_python_cannot(course):
    path = hand_in(course, "s1", answered(course, a1="37.5%", b1="2 * 5\nx = 1", a2="C"))
    command = [sys.executable, "-c", IN_IPYTHON]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    said = " ".join(done.stdout.split())
    for words in "1a: read as 0.375.", "1b: read as 10.", "2a: read as C.", "3 of 3 typed":
        assert words in said
    assert said.count("Python's error costs nothing") == 2 and "NOT SAVED" not in said


def test_a_right_and_a_wrong_answer_get_the_same_words(course, said_by_check):
    right = said_by_check(answered(course), 0)
    assert said_by_check(answered(course, a1="0.625"), 0) == right.replace("0.375", "0.625")


def test_blank_unreadable_and_doubled_answers_are_named(course, said_by_check):
    notebook = answered(course, a1='""', b1="12.5", a2='"D"')
    cell(notebook, "written_3")["source"] = "**(3a)** Expand it."
    said = said_by_check(notebook, 1)
    assert "1a not answered yet" in said and "asks for a whole number" in said
    assert "2a WAITS FOR A MARKER" in said and "from A to C" in said
    assert "written_3 answered" in said and "0 of 3" in said
    doubled = insert_after(answered(course), "test_1a", code("answer_1a = 0.5"))
    assert '"0.375 | 0.5", is not certain, so it will wait' in said_by_check(doubled, 1)
    beside = insert_after(answered(course, a1='""'), "test_1a", code("3 / 8"))
    assert "1a is blank, so a marker will look for it" in said_by_check(beside, 1)


def test_a_notebook_that_has_lost_cells_or_metadata(course, said_by_check):
    notebook = answered(course)
    notebook["metadata"] = {}
    notebook["cells"].remove(cell(notebook, "test_1b"))
    assert "1b not checked" in said_by_check(notebook, 1)
    bare = [{"cell_type": c["cell_type"], "source": c["source"]} for c in answered(course)["cells"]]
    assert "1a read as 0.375 1b read as 1250 2a read as B" in said_by_check({"cells": bare}, 0)


def test_an_answer_that_was_run_but_not_saved(course, monkeypatch, capsys):
    monkeypatch.chdir(hand_in(course, "s1", answered(course)).parent)
    for module in _last_cell, _typed_answer:
        monkeypatch.setattr(module, "history", lambda: ['answer_1a = "0.4"'])
    check_notebook(NAME)
    assert "NOT SAVED: the file does not have the `answer_1a`" in capsys.readouterr().out


def test_a_variable_is_answered_with_its_value(monkeypatch, capsys):
    monkeypatch.setattr(_typed_answer, "history", lambda: ["p = 3 / 8\nanswer_1a = p"])
    names = {"answer_1a": 0.375, "check_answer": check_answer}
    exec('check_answer("problems-1", "1a", decimals=3)', names)
    said = " ".join(capsys.readouterr().out.split())
    assert "wait for a marker" in said and "now holds 0.375" in said


def test_under_stock_nbgrader_the_hidden_test_raises_unless_the_answer_is_right(monkeypatch):
    test = cell(samples.source(), "test_1a")["source"]
    history = ["answer_1a = 0,375"]
    monkeypatch.setattr(_typed_answer, "history", lambda: history)
    exec(test, {})
    for entry, words in ("5/8", "votes against"), ('""', "not answered"), ("p", "NOT MARKED"):
        history[:] = [f"answer_1a = {entry}"]
        with pytest.raises(AssertionError, match=words):
            exec(test, {})


def test_the_model_answers_have_the_right_form(course, said_by_check):
    assert "3 of 3" in said_by_check(json.loads(course.source(NAME).read_bytes()), 0)


def mishandle(cells, rng):
    """Do one thing that a student or an editor does to a notebook."""
    at = rng.choice([at for at, each in enumerate(cells[:-1]) if each["cell_type"] == "code"])
    answer = f"answer_{rng.choice(['1a', '1b'])} = {rng.randint(1, 9)}{rng.choice(['', '00%'])}"
    match rng.choice(["delete", "copy", "move", "merge", "add", "calculate", "retype", "strip"]):
        case "delete":
            del cells[at]
        case "copy":
            cells.insert(at + rng.randint(0, 3), deepcopy(cells[at]))
        case "move":
            cells.insert(rng.randrange(len(cells)), cells.pop(at))
        case "merge":
            source = f"{cells[at]['source']}\n\n{cells[at + 1]['source']}"
            cells[at : at + 2] = [rng.choice(cells[at : at + 2]) | {"source": source}]
        case "add":
            cells.insert(at + 1, code(answer))
        case "calculate":
            cells.insert(at + 1, code("3 * 7"))
        case "retype":
            cells[at]["source"] = rng.choice([answer, "", "6", 'answer_1a = ""'])
        case "strip":
            cells[:] = [{key: each[key] for key in ("cell_type", "source")} for each in cells]


def test_what_the_hand_in_check_reads_without_a_warning_is_what_grading_reads(course):
    master = load_master(course, NAME)
    compared = 0
    for seed in range(300):
        rng = random.Random(seed)
        notebook = answered(course)
        for _ in range(rng.randint(1, 4)):
            mishandle(notebook["cells"], rng)
        path = hand_in(course, "s1", notebook)
        report = dry_run(path)
        repaired, _ = repair_notebook(read_notebook(path), master.released)
        for check in master.typed.values():
            state = report.rows.get(check.part, "")
            if state.startswith("read as") and f"to {check.part} " not in " ".join(report.warnings):
                _, value = Work(repaired.cells, master.released.cells).answer(
                    check.part, check.form
                )
                assert value is not None and state == f"read as {as_read(value)}", seed
                compared += 1
    assert compared > 400
