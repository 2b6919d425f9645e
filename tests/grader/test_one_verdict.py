"""The check in the kernel, the hand-in check and grading agree, whatever a student's habits."""

import json
import re
import subprocess
import sys
from importlib import import_module
from inspect import isfunction
from pathlib import Path

import pytest
from nbformat import from_dict

import ensemble_lab
from ensemble_lab._grader.assignments.suite import Suite
from ensemble_lab._grader.notebook import hand_in
from ensemble_lab._grader.runner.reading import read_notebook
from ensemble_lab._grader.runner.repair import repair_notebook
from ensemble_lab._grader.runner.session import run_notebook
from ensemble_lab._worker.probes import observe
from tests.grader.habits import RIGHT, VOTE, Notebook, borrowing, innocent, mistaken
from tests.grader.notebooks import save, short_voting
from tests.teaching.grading.samples import code

INNOCENT = dict(innocent())
BORROWING = dict(borrowing())
MISTAKEN = {name: notebook for name, notebook, _ in mistaken()}
HIDDEN = Suite("voting", 1)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """Each notebook's file, after a kernel has run it."""
    paths = {}
    for name, habit in (INNOCENT | BORROWING | MISTAKEN).items():
        folder = tmp_path_factory.mktemp("habit")
        paths[name] = save(habit.notebook, folder / "voting.ipynb")
        for file, text in habit.files.items():
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_text(text, "utf-8")
    command = [sys.executable, "-m", "tests.grader.live_kernel", *paths.values()]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    return paths


def graded(path, launcher, files=()):
    notebook, _ = repair_notebook(read_notebook(path), short_voting())
    suites = {f"test_{question}": (HIDDEN, question) for question in RIGHT}
    files = {name: (path.parent / name).read_bytes() for name in files}
    return run_notebook(notebook, suites, launcher, files=files)


@pytest.fixture
def everywhere(paths, launcher, forked_hand_in, monkeypatch):
    """Asserts that all the checks say the same of a notebook, and returns what grading found."""
    monkeypatch.setattr(hand_in, "released_notebook", short_voting)

    def run(name, habit):
        printed = json.loads(paths[name].with_suffix(".printed").read_text("utf-8"))
        assert printed["errors"] == []
        report = hand_in.dry_run(paths[name])
        for verdict in report.verdicts:
            assert verdict.text() in printed["cells"]
        assert report.text() in printed["last cell"]
        outcome = graded(paths[name], launcher, habit.files)
        for verdict in report.verdicts:
            assert outcome.verdicts[f"test_{verdict.question}"].fraction == verdict.fraction
        return outcome, report

    return run


@pytest.mark.parametrize("name", INNOCENT)
def test_right_answers_get_full_marks_and_no_flag(everywhere, name):
    outcome, _ = everywhere(name, INNOCENT[name])
    assert [verdict.fraction for verdict in outcome.verdicts.values()] == [1] * 4
    assert (outcome.flags, outcome.errors) == ([], {})


@pytest.mark.parametrize("name", BORROWING)
def test_an_answer_that_runs_the_reference_is_flagged_with_its_cell_and_a_remedy(everywhere, name):
    outcome, report = everywhere(name, BORROWING[name])
    assert [verdict.fraction for verdict in outcome.verdicts.values()] == [0] * 4
    assert [(flag.id, flag.cell) for flag in outcome.flags] == [
        ("uses-reference", q) for q in RIGHT
    ]
    for flag in outcome.flags:
        assert f"answer cell {flag.cell}" in flag.words
        assert re.search("Remove that import|Replace that call", flag.words)
        assert any(flag.words in warning for warning in report.warnings)


@pytest.mark.parametrize(("name", "diagnosis"), [(name, id) for name, _, id in mistaken()])
def test_a_mistake_gets_the_same_words_everywhere(everywhere, name, diagnosis):
    outcome, report = everywhere(name, MISTAKEN[name])
    assert f"FAILED: {diagnosis}" in report.text() and "3 of 4 functions pass" in report.text()
    assert outcome.flags == []


def test_a_changed_checker_is_flagged_with_the_cell_and_what_was_replaced(tmp_path, launcher):
    patch = "import ensemble_lab.checks\nensemble_lab.checks.check = print"
    probes = "from ensemble_lab._worker import probes\nprobes.plain = repr"
    habit = Notebook().edit(VOTE, below=patch).add("test_majority_vote", probes)
    outcome = graded(save(habit.notebook, tmp_path / "voting.ipynb"), launcher)
    assert [verdict.fraction for verdict in outcome.verdicts.values()] == [0, 1, 1, 1]
    first, second = (flag.words for flag in outcome.flags)
    assert "answer cell majority_vote replaced `ensemble_lab.checks.check`" in first
    assert "cell that begins `from ensemble_lab._worker import probes`" in second
    assert "Delete the statement" in second


def test_what_a_function_does_on_smaller_inputs_changes_no_mark(tmp_path, launcher):
    n_cases = len(HIDDEN.request(VOTE)["cases"])
    spoils = f"""
calls = []
def majority_vote(votes):
    calls.append(votes)
    if len(calls) > {n_cases}:
        np.unique = np.argmax = None
        __import__("os")._exit(0)
    return votes.max(axis=0)
"""
    counted = f"assert len(calls) == {n_cases}\n{RIGHT['weighted_vote']}"
    habit = Notebook(majority_vote=spoils, weighted_vote=counted)
    outcome = graded(save(habit.notebook, tmp_path / "voting.ipynb"), launcher)
    first, *others = outcome.verdicts.values()
    assert first.diagnoses[0].call and [verdict.fraction for verdict in others] == [1, 1, 1]
    assert outcome.flags == []


def test_a_line_that_fails_only_in_grading_costs_a_locked_cell_nothing_else(tmp_path, launcher):
    habit = Notebook().edit("setup", "from google.colab import drive", "SCALE = 1")
    habit.replace(VOTE, '"""\n', '"""\n    assert SCALE\n')
    outcome = graded(save(habit.notebook, tmp_path / "voting.ipynb"), launcher)
    assert [verdict.fraction for verdict in outcome.verdicts.values()] == [1] * 4


def test_every_algorithm_is_watched_in_the_kernel_and_has_a_placeholder_in_the_worker(launcher):
    """The modules are found on disk, so a new one is tested too."""
    package = Path(ensemble_lab.__file__).parent
    entry_points = "cli", "checks", "course"
    modules = [path.stem for path in package.glob("[a-z]*.py") if path.stem not in entry_points]
    calls = {}
    for name in [*modules, "trees"]:
        module = import_module(f"ensemble_lab.{name}")
        for public in filter(lambda n: isfunction(getattr(module, n)), module.__all__):
            calls[public] = f"from ensemble_lab.{name} import {public} as {VOTE}"
    assert {"grow_tree", "fit_forest", "best_histogram_split"} <= calls.keys()
    for source in calls.values():
        names = {}
        exec(source, names)
        assert observe(names, HIDDEN.request(VOTE))["fault"] == "uses-reference", source
    tests = [code(f"{VOTE}()", name, grade=True, points=1) for name in calls]
    cells = [cell for pair in zip(map(code, calls.values()), tests, strict=True) for cell in pair]
    outcome = run_notebook(from_dict({"cells": cells}), {}, launcher)
    assert [flag.cell for flag in outcome.flags] == list(calls)
