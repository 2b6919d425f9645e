"""Homework and problem sets that an instructor makes from chosen questions."""

import ast
import builtins
import json
import random
import re
import symtable

import nbformat
import pytest

from ensemble_lab._grader.assignments import exercise as sources
from ensemble_lab._grader.assignments.cells import checksum
from ensemble_lab._grader.assignments.composing import compose
from ensemble_lab._grader.assignments.notebooks import released_notebook, source_notebook
from ensemble_lab._grader.assignments.public import public_source
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.notebook import hand_in
from ensemble_lab._grader.notebook.recognising import exercise_of
from ensemble_lab._grader.runner.reading import read_notebook
from ensemble_lab._grader.typed.identity import require_same_assignment
from ensemble_lab._teaching.choices import WHOLE, Choice, built_in
from ensemble_lab._teaching.classroom.collect.assignments import Assignments
from ensemble_lab._teaching.classroom.create import add_assignment, create_course
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab.cli import main
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401

NAMES = [name for name in sources.assignments() if name != WHOLE]
QUESTIONS = [question for name in NAMES for question in built_in()[name]]
MIXED = [random.Random(seed).sample(QUESTIONS, 2 + seed) for seed in range(8)]
CHOICES = [*([question] for question in QUESTIONS), *MIXED, QUESTIONS[::-1]]
HW = ["majority_vote", "bootstrap_indices", "written_rules"]


def text_of(notebook, kind=None):
    return "\n".join(cell.source for cell in notebook.cells if kind in (None, cell.cell_type))


def undefined(code):
    """The global names that the code uses and does not define."""
    top = symtable.symtable(code, "notebook", "exec")
    tables, used = [top], set()
    for table in tables:
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    defined = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    return used - defined - set(vars(builtins))


def test_no_two_questions_have_one_name():
    """A homework that a course has stored finds its questions by their names alone."""
    names = [*built_in(), *(name for questions in built_in().values() for name in questions)]
    assert len(set(names)) == len(names)


def test_any_choice_reads_as_one_notebook_and_lacks_nothing():
    for asked in CHOICES:
        homework = compose("hw", asked)
        notebook = source_notebook(homework, "seed")
        text, prose = text_of(notebook), text_of(notebook, "markdown")
        assert set(asked) <= set(homework.questions)
        assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)
        for heading in r"## (\d+)\. ", r"### Written question (\d+)":
            numbers = re.findall(f"(?m)^{heading}", prose)
            assert numbers == [str(n + 1) for n in range(len(numbers))], asked
        assert f"There are {sum(homework.points.values()):g} points" in prose
        assert "{{" not in prose and "In every question" not in prose
        assert set(re.findall(r"`(\w+)`", prose)) & set(QUESTIONS) <= {
            *homework.questions,
            "gradients",  # also the name of an argument
        }, asked
        examples = re.findall(r"(?s)```python\n(.*?)```", prose)
        scratch = re.findall(r"(?m)^# (\w+\(.*\))$", text)
        assert not undefined("\n".join([text_of(notebook, "code"), *examples, *scratch])), asked
        credited = re.findall(r"The `(\w+)` data are", prose)
        assert sorted(credited) == sorted(set(re.findall(r'datasets.load\("(\w+)"', text)))


def test_references_and_notes_follow_the_new_numbers():
    asked = ["gini", "majority_error", "split_gain", "entropy", "third_subset", "written_stumps"]
    text = text_of(released_notebook(compose("hw", asked)))
    assert "## 3. The value of a leaf" in text and "into the formula of question 3," in text
    assert "**In questions 1 and 5:**" in text
    assert "needs the functions of questions 6 to 9" in text


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_assignment_is_a_choice_of_all_its_questions(name):
    built, chosen = Choice.of(name), Choice.of("hw", [name])
    assert chosen.exercise.blocks[3:] == built.exercise.blocks[3:]  # after the opening and notes
    assert 120 <= chosen.minutes <= 190


def test_the_students_edition_makes_the_same_notebook_again(tmp_path, monkeypatch):
    given = [released_notebook(compose("week-2", asked)) for asked in [*MIXED, QUESTIONS[::-1]]]
    for name in NAMES:
        (tmp_path / f"{name}.md").write_text(public_source(name), "utf-8")
    monkeypatch.setattr(sources, "_folder", lambda: tmp_path)
    for notebook in given:
        assert released_notebook(exercise_of(notebook, tmp_path)) == notebook


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("", "", "trial.md and voting.md each have a question majority_vote"),
        ("majority_vote", "own_vote", "each define radar"),
        (r"majority_vote|radar\b", r"own_\g<0>", "each define the cell experiment_members"),
    ],
)
def test_a_name_that_two_sources_use_is_refused(tmp_path, monkeypatch, old, new, cause):
    voting = sources.read_source("voting")
    trial = voting.replace("written_independence", "written_own").replace("ionosphere", "sonar")
    trial = re.sub(r"majority_error|radar_experiment", r"own_\g<0>", trial)
    (tmp_path / "voting.md").write_text(voting, "utf-8")
    (tmp_path / "trial.md").write_text(
        re.sub(old, new, trial).replace("chapters: 2, 3", "chapters: 2"), "utf-8"
    )
    monkeypatch.setattr(sources, "_folder", lambda: tmp_path)
    with pytest.raises(UserError, match=cause):
        compose("hw", ["written_own", "written_independence", "majority_vote"])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    nearly_voting = Choice.of("hw", ["voting"])
    course = create_course(tmp_path_factory.mktemp("chosen") / "course", ["voting", nearly_voting])
    add_assignment(course, Choice.of("hw-3", HW))
    add_assignment(course, Choice.of("proof", ["derive-alpha"], title="A proof"))
    add_assignment(course, Choice.of("sheet", ["derive-alpha", "crowd-size", "oob-table"]))
    return course


def test_add_makes_the_homework_and_says_what_came_along(course, capsys):
    arguments = ["add", "hw4", "--course", str(course.root), "--title", "Trees, again"]
    assert main([*arguments, "--questions", "gini, information_gain,", "--questions", "gini"]) == 0
    said = capsys.readouterr().out
    assert "3 questions, 18 points, about 35 minutes" in said and "need: entropy" in said
    master = load_master(course, "hw4")
    assert list(master.suites) == ["test_gini", "test_entropy", "test_information_gain"]
    assert master.released.cells[0].source.startswith("# Trees, again")
    assert not re.search(r"SOLUTION|seed=", course.release("hw4").read_text("utf-8"))


@pytest.mark.parametrize(
    ("name", "questions", "cause"),
    [
        ("new", "majority_voet", "Did you mean majority_vote"),
        ("new", "gini,crowd-size", "one notebook of each kind"),
        ("new", ",", "a name and its questions"),
        ("new", "setup", "no question 'setup'"),
        ("HW-3", "gini", "already has hw-3"),
        ("format", "gini", "a setting in deadlines.toml"),
        ("new", "gini,fit_predict", "Add it whole"),
        ("Forest", "gini", "forest is a built-in"),
        *((name, "gini", "cannot be") for name in ["hw 3", "../x", "a.b", "con", "x" * 41, 'a"']),
    ],
)
def test_a_mistake_is_named_and_nothing_is_added(course, capsys, name, questions, cause):
    before = course.assignments()
    assert main(["add", name, "--questions", questions, "--course", str(course.root)]) == 2
    assert cause in capsys.readouterr().err and course.assignments() == before


def test_the_list_has_every_question_and_needs_no_course(tmp_path, capsys):
    assert main(["add", "--list", "--course", str(tmp_path)]) == 0
    rows = {
        line.split()[0]: line.split()[1:] for line in capsys.readouterr().out.splitlines() if line
    }
    assert rows["oob_error"] == ["7", "20", "35", "out_of_bag"]
    assert rows["crowd-size"][:3] == ["1", "3", "4"]
    assert {*QUESTIONS, *built_in()["problems-8"]} <= rows.keys()


def test_homeworks_that_share_questions_are_told_apart(course):
    names = ["voting", "hw", "hw-3", "proof", "sheet"]
    for collected in names:
        known, released = Assignments(course, collected), load_master(course, collected).released
        for name in names:
            assert known.of_notebook("s1.ipynb", course.release(name).read_bytes()) == name
            if name != collected:
                with pytest.raises(UserError, match="another assignment"):
                    require_same_assignment(read_notebook(course.release(name)), released)


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.setattr(hand_in, "_can_start_worker", lambda: False)  # as in a browser

    def run(notebook):
        path = tmp_path / "hw-3.ipynb"
        path.write_text(json.dumps(notebook), "utf-8")
        return hand_in.dry_run(path)

    return run


def test_the_hand_in_check_knows_the_homework_from_its_cells(course, check):
    notebook = nbformat.read(course.release("hw-3"), 4)
    notebook.metadata.clear()
    solutions = Choice.of("hw-3", HW).exercise.solutions
    for cell in notebook.cells:
        cell.source = solutions.get(cell.id, cell.source)
    report = check(notebook)
    assert report.passed and not report.warnings and report.written == {"written_rules": False}
    without_opening = notebook | {"cells": notebook.cells[2:]}
    assert [verdict.question for verdict in check(without_opening).verdicts] == list(solutions)
    notebook.cells = [cell for cell in notebook.cells if "bootstrap_indices" not in cell.id]
    assert "3 of 4 functions pass" in check(notebook).text()


def test_an_experiment_of_another_release_is_not_taken_for_damage(course, check):
    notebook = nbformat.read(course.release("hw-3"), 4)
    [cell] = [cell for cell in notebook.cells if cell.id == "experiment_rules"]
    cell.source = ast.unparse(ast.parse(cell.source)).replace("range(5)", "range(6)")
    assert "experiment_rules differed" in check(notebook).text()
    cell.metadata.nbgrader.checksum = checksum(cell)
    assert not check(notebook).warnings


def test_a_chosen_set_keeps_its_order_and_is_checked_as_a_set(course, check):
    sheet, proof = (nbformat.read(course.release(name), 4) for name in ("sheet", "proof"))
    assert re.findall(r"## Problem \d: (\w+)", text_of(sheet)) == ["The", "How", "Out"]
    assert check(sheet).typed == len(load_master(course, "sheet").typed) > 0
    assert check(proof).rows == {"written_1": "not answered yet"}
    assert "This problem is on chapter 11" in text_of(proof) and "Type each" not in text_of(proof)
