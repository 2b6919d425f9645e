"""Synthetic submissions for the tests of the checks."""

import nbformat

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from tests.corpus.versions import versions


def wrong(assignment, function, diagnosis):
    """The source of the corpus's version with that mistake."""
    wanted = function, diagnosis
    return next(v.source for v in versions(assignment) if (v.function, v.diagnosis) == wanted)


def solved(assignment, released=None, **answers):
    """A released notebook with these answers, and the model answer for every other function."""
    notebook = released or released_notebook(assignment)
    answers = read_exercise(assignment).solutions | answers
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    return notebook


def save(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def short_voting(*args):
    """The released `voting` without its experiments, which take most of the time."""
    notebook = released_notebook("voting")
    notebook.cells = [cell for cell in notebook.cells if not cell.id.startswith("experiment")]
    return notebook
