"""The generated notebooks in an nbgrader course that has none of our configuration."""

import os
import re
import sys

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.assignments.notebooks import (
    assignment_seed,
    released_notebook,
    source_notebook,
)
from ensemble_lab._grader.folders import content_root
from tests.grader.notebooks import save, solved, wrong
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")

COURSE_SEED = 8675309123456789

NOISY_BUT_RIGHT = """
import logging, sys, warnings
from math import comb

def majority_error(n_models, error_rate):
    warnings.warn("careful"), logging.warning("careful"), print("careful", file=sys.stderr)
    np.log(0)
    n, e = n_models, error_rate
    return sum(comb(n, k) * e**k * (1 - e) ** (n - k) for k in range(n // 2 + 1, n + 1))

check = "a variable of my own"
"""


def convert(converter, course, config=None, **which):
    """One of nbgrader's commands, in this process, since each takes seconds to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)  # for alembic
        folder = CourseDirectory(root=str(course), **which)
        converter(coursedir=folder, config=config or Config()).start()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock")
    for name in assignments():
        source = source_notebook(name, COURSE_SEED)
        for cell in source.cells:
            if cell.id == "test_weighted_vote":  # as an instructor does, in the cell's toolbar
                cell.metadata.nbgrader.points = 8
            if cell.id == "test_combine_probabilities":  # one who wants no hidden tests here
                cell.source = cell.source.partition("\n### BEGIN HIDDEN")[0]
        save(source, root / "source" / name / f"{name}.ipynb")
    convert(GenerateAssignment, root, assignment_id="*", student_id=".")
    return root


@pytest.fixture(scope="module")
def scores(course):
    """By student and cell. The submissions start from the site's download, not the release."""
    submissions = {
        "blank": released_notebook("voting"),
        "mixed": solved(
            "voting",
            majority_vote="from ensemble_lab.voting import majority_vote",
            weighted_vote=wrong("voting", "weighted_vote", "negative-labels"),
            combine_probabilities="def combine_probabilities(probs, rule):\n    raise SystemExit",
            majority_error=NOISY_BUT_RIGHT,
            written_rules="The median.",
        ),
    }
    for student, notebook in submissions.items():
        save(notebook, course / "submitted" / student / "voting" / "voting.ipynb")
    convert(Autograde, course, Config(Execute={"timeout": 300}), assignment_id="voting")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        found = {s: gradebook.find_submission_notebook("voting", "voting", s) for s in submissions}
        return {s: {grade.name: grade.auto_score for grade in found[s].grades} for s in found}


@pytest.mark.parametrize("name", assignments())
def test_our_download_is_what_nbgrader_releases(course, name):
    theirs = nbformat.read(course / "release" / name / f"{name}.ipynb", 4)
    for ours, cell in zip(released_notebook(name).cells, theirs.cells, strict=True):
        assert ours.id == cell.id
        assert (ours.source == cell.source) == (cell.id != "table")  # A course has its own.
        assert ours.metadata == cell.metadata or cell.id in ("test_weighted_vote", "table")
    assert str(assignment_seed(COURSE_SEED, name)) not in nbformat.writes(theirs)


def test_a_blank_notebook_gets_nothing(scores):
    assert len(scores["blank"]) == 6 and set(scores["blank"].values()) == {0}


def test_partial_credit_warnings_and_changed_points(scores):
    assert scores["mixed"] == {
        "test_majority_vote": 0,
        "test_weighted_vote": 5.6,  # 70% of the 8 points that the instructor set
        "test_combine_probabilities": 0,
        "test_majority_error": 20,
        "written_independence": 0,
        "written_rules": None,  # waits for a person
    }


@pytest.mark.parametrize("student", ["blank", "mixed"])
def test_no_output_gives_away_the_seed(course, scores, student):
    graded = nbformat.read(course / "autograded" / student / "voting" / "voting.ipynb", 4)
    outputs = [out for cell in graded.cells if cell.id.startswith("test_") for out in cell.outputs]
    kinds = [output.get("name", output.output_type) for output in outputs]
    assert set(kinds) == {"stdout", "execute_result"} and kinds.count("execute_result") == 4
    assert str(assignment_seed(COURSE_SEED, "voting")) not in str(outputs)
    assert str(COURSE_SEED) not in nbformat.writes(graded)


def test_the_guides_setting_keeps_the_seed_off_feedback_pages(course, scores):
    guide = (content_root() / "docs/checks.md").read_text(encoding="utf-8")
    setting = re.search(r"^c\.GenerateFeedback.*?^]$", guide, flags=re.MULTILINE | re.DOTALL)[0]
    config = Config()
    exec(setting, {"c": config})
    convert(GenerateFeedback, course, config, assignment_id="voting", student_id="mixed")
    page = (course / "feedback/mixed/voting/voting.html").read_text(encoding="utf-8")
    assert "Failing input" in page
    assert str(assignment_seed(COURSE_SEED, "voting")) not in page
