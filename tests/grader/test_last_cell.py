"""The hand-in check in a notebook's last cell: which file it reads, and when it does nothing."""

import pytest

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.notebook import hand_in
from ensemble_lab._grader.notebook import last_cell as _last_cell
from tests.grader.habits import RIGHT, VOTE, Notebook
from tests.grader.notebooks import save, short_voting


@pytest.fixture
def last_cell(tmp_path, monkeypatch, capsys):
    """Runs the released cell, where no worker can start, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    monkeypatch.setattr(hand_in, "released_notebook", short_voting)
    monkeypatch.setattr(hand_in, "_can_start_worker", lambda: False)

    def run(source=None, **names):
        exec(source or released_notebook("voting").cells[-1].source, names)
        return " ".join(capsys.readouterr().out.split())

    return run


@pytest.mark.parametrize("name", assignments())
def test_every_assignment_ends_in_it(name):
    assert released_notebook(name).cells[-1].source.endswith(f'check_notebook("{name}")')


def test_it_checks_the_file_that_the_editor_names(last_cell, tmp_path):
    save(short_voting(), tmp_path / "voting.ipynb")
    mine = save(Notebook().notebook, tmp_path / "mine.ipynb")
    said = last_cell(__session__=str(mine))
    assert said.count("Checking mine.ipynb") == 1 and "4 of 4 functions pass" in said
    assert "Checking majority_error" in said


def test_after_a_renaming_it_finds_the_assignments_only_notebook(last_cell, tmp_path):
    save(released_notebook("bagging"), tmp_path / "bagging.ipynb")
    save(Notebook().notebook, tmp_path / "new.ipynb")
    assert "Checking new.ipynb" in last_cell(__session__=str(tmp_path / "old.ipynb"))


def test_it_does_not_guess_between_two_files(last_cell, tmp_path):
    assert "Nothing was checked" in last_cell()
    for name in "voting.ipynb", "voting (1).ipynb":
        save(Notebook().notebook, tmp_path / name)
    said = last_cell()
    assert "any of voting (1).ipynb, voting.ipynb could be" in said and "FILE.ipynb" in said
    named = "from ensemble_lab.checks import *\ncheck_notebook('voting', 'voting.ipynb')"
    assert "4 of 4 functions pass" in last_cell(named)


def test_it_says_which_answer_was_run_but_not_saved(last_cell, tmp_path, monkeypatch):
    save(Notebook().notebook, tmp_path / "voting.ipynb")
    history = ["def majority_vote(votes): pass", *RIGHT.values()]
    monkeypatch.setattr(_last_cell, "history", lambda: history)
    assert "NOT SAVED" not in last_cell()
    history.append(RIGHT[VOTE].replace("labels", "names"))
    assert "NOT SAVED: the file does not have the `majority_vote` that" in last_cell()


def test_the_clean_start_sees_none_of_the_open_notebooks_names(last_cell, tmp_path):
    forgotten = Notebook(majority_vote="def majority_vote(votes): return deleted(votes)")
    save(forgotten.notebook, tmp_path / "voting.ipynb")
    assert "FAILED: unknown name" in last_cell(deleted=len)


@pytest.mark.parametrize("stage", ["autograde", "validate"])
def test_it_does_nothing_under_nbgrader(last_cell, tmp_path, monkeypatch, stage):
    save(Notebook().notebook, tmp_path / "voting.ipynb")
    monkeypatch.setenv("NBGRADER_EXECUTION", stage)
    assert last_cell() == ""
