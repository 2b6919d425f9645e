"""`ensemble-lab check`, as a student uses it."""

import re
import subprocess
import sys

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.notebook import hand_in
from ensemble_lab._worker.limits import Limits
from ensemble_lab.cli import main
from tests.grader.notebooks import save, solved, wrong


@pytest.fixture
def check(tmp_path, capsys, forked_hand_in):
    def run(notebook, name="voting.ipynb"):
        path = save(notebook, tmp_path / name)
        before = path.read_bytes()
        status = main(["check", str(path)])
        assert path.read_bytes() == before
        return status, " ".join(capsys.readouterr().out.split())

    return run


def test_a_solved_notebook_passes_with_only_the_base_install(tmp_path):
    path = save(solved("voting", written_rules="The median."), tmp_path / "voting.ipynb")
    absent = "nbgrader", "jupytext", "pandas", "sklearn", "yaml", "sqlalchemy"
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "from ensemble_lab.cli import main; sys.exit(main())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "check", path], capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(r"100% +passed", result.stdout)) == 4
    assert re.search(r"written_independence +by hand +not answered yet", result.stdout)
    assert re.search(r"written_rules +by hand +answered", result.stdout)
    assert re.search(r"\[3/\d+\] Checking majority_vote\n", result.stderr)
    assert "Warning" not in result.stdout and "a sample" in result.stdout


def test_a_blank_notebook_fails_plainly(check):
    status, out = check(released_notebook("bagging"), "bagging.ipynb")
    assert status == 1
    assert out.count("0% not answered yet") == 6
    assert "Warning" not in out and "NotImplementedError" not in out


def test_a_mistake_is_named_with_a_link_to_the_courses_book(check):
    released = released_notebook("voting", "https://example.org/ml")
    answer = wrong("voting", "majority_vote", "negative-labels")
    status, out = check(solved("voting", released, majority_vote=answer))
    assert status == 1
    assert "majority_vote 70% FAILED: negative labels" in out and "3 of 4 functions pass" in out
    assert "https://example.org/ml/book/03-combining.html#majority-voting" in out
    assert "Warning" not in out


def test_a_loop_an_exit_and_the_reference_each_cost_one_question(check, monkeypatch):
    monkeypatch.setattr(hand_in, "_LIMITS", Limits(cpu_seconds=2))
    notebook = solved(
        "voting",
        majority_vote="from ensemble_lab.voting import majority_vote",
        weighted_vote="def weighted_vote(votes, weights):\n    import os\n    os._exit(0)",
        combine_probabilities="def combine_probabilities(probs, rule):\n    while True: pass",
    )
    status, out = check(notebook)
    assert status == 1
    assert "majority_vote 0% FAILED: uses reference" in out
    assert "weighted_vote 0% FAILED: crashed" in out
    assert "combine_probabilities 0% FAILED: timeout" in out
    assert "majority_error 100% passed" in out


def test_it_warns_of_what_could_break_in_grading(check):
    notebook = solved("voting")
    notebook.metadata.clear()
    notebook.cells = [cell for cell in notebook.cells if cell.id != "test_weighted_vote"]
    for source in "name = input()", "exit()", "def broken(:", "import tqdm":
        notebook.cells.insert(3, new_code_cell(source))
    status, out = check(notebook, "voting (1).ipynb")
    assert status == 0
    assert "`name = input()` did not finish" in out and "`def broken(:` did not finish" in out
    assert "`exit()` did not finish" in out and "imports tqdm" in out
    assert "test_weighted_vote was missing" in out and "Name the file voting.ipynb" in out


def test_a_failing_test_that_the_instructor_added_fails_the_check(check):
    notebook = solved("voting")
    added = new_code_cell("assert majority_error(1, 0.3) == 0.5")
    added.metadata.nbgrader = {"grade_id": "test_extra", "grade": True, "points": 5}
    notebook.cells.append(added)
    status, out = check(notebook)
    assert status == 1 and "A cell that your instructor added fails" in out


def test_files_beside_the_notebook_are_there_as_in_grading_and_are_named(check, tmp_path):
    (tmp_path / "rates.csv").write_text("0.3", encoding="utf-8")
    (tmp_path / "tools.py").write_text("SCALE = 1", encoding="utf-8")
    (tmp_path / "diary.txt").write_text("unrelated", encoding="utf-8")
    notebook = solved("voting")
    added = new_code_cell("import tools\nassert tools.SCALE * np.loadtxt('rates.csv') == 0.3")
    added.metadata.nbgrader = {"grade_id": "test_extra", "grade": True, "points": 5}
    notebook.cells.append(added)
    status, out = check(notebook)
    assert status == 0 and "uses rates.csv, tools.py, from" in out
    assert out.count("Warning") == 1


def test_an_error_is_explained_and_shown_with_the_students_own_line(check):
    answer = "def majority_vote(votes):\n    rows = list(votes)\n    return rows[:, 0]"
    _, out = check(solved("voting", majority_vote=answer))
    assert "FAILED: list as array" in out and "in majority_vote: return rows[:, 0]" in out


def test_a_syntax_error_has_its_line_and_a_stray_key_is_no_answer(check):
    answer = "def majority_vote(votes):\n    for column in votes.T\n        pass"
    strays = {"written_rules": "YOUR ANSWER HEREx", "written_independence": "YOUR ANSWER HERE."}
    _, out = check(solved("voting", majority_vote=answer, **strays))
    assert "SyntaxError: expected ':', on line 2" in out
    assert out.count("by hand not answered yet") == 2


def test_a_file_that_is_no_assignment_is_refused_with_the_cause(tmp_path, capsys):
    save(new_notebook(cells=[new_code_cell("print(1)")]), tmp_path / "notes.ipynb")
    (tmp_path / "cut.ipynb").write_text('{"cells": [', encoding="utf-8")
    causes = {"notes.ipynb": "none of the assignments", "cut.ipynb": "cut off", "x": "no file"}
    for name, cause in causes.items():
        assert main(["check", str(tmp_path / name)]) == 2
        assert cause in capsys.readouterr().err
