"""Following the guide to adding a question, in a scratch copy of the project."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import ensemble_lab
from ensemble_lab._grader.assignments import exercise
from ensemble_lab._grader.assignments.public import public_source
from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import content_root
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.records import read_record
from tests.corpus.synthetic import filled_in

GUIDE = (content_root() / "docs/checks.md").read_text("utf-8")
QUESTION = re.search(r"^````markdown\n(.*?)^````", GUIDE, re.MULTILINE | re.DOTALL)[1]
MODULE, MISTAKES = re.search(r"`(\S+/average.py)`:\n\n```python\n(.*?)```", GUIDE, re.S).groups()
MODEL_LINE = "predictions.sum(axis=0) / len(predictions)"
#: `voting`, without the experiments, which take most of the time.
VOTING = re.sub(r"(?ms)^```\{code\} experiment.*?^```$", "", exercise.read_source("voting"))
ANSWERS = {
    "right": "[sum(column) / len(column) for column in predictions.T]",
    "squeezed": "np.squeeze(predictions).mean(axis=0)",
    "summed": "predictions.sum(axis=0)",
}

COURSE = """
import json, sys
from pathlib import Path
from ensemble_lab.cli import main
from ensemble_lab._teaching.site.lite.wheels import write_student_wheel

for line in sys.stdin:
    arguments = json.loads(line)
    print("\\0", main(arguments) if arguments else write_student_wheel(Path()), flush=True)
"""


def start(root, *arguments):
    """Python, with the package that lies in `root`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    env = os.environ | {"PYTHONPATH": str(root)}
    return subprocess.Popen([sys.executable, *arguments], cwd=root, env=env, **pipes)


def ask(process, *arguments):
    """Run one command in a process that stays, since each start takes seconds."""
    print(json.dumps(arguments), file=process.stdin, flush=True)
    lines = []
    for line in process.stdout:
        if line.startswith("\0"):
            return line[1:].strip()
        lines.append(line)
    pytest.fail("".join(lines))


def test_one_file_adds_a_question_that_is_released_checked_and_graded(tmp_path):
    project, course = tmp_path / "project", tmp_path / "project/course"
    shutil.copytree(Path(ensemble_lab.__file__).parent, project / "ensemble_lab")
    (project / "exercises").mkdir()
    (project / "exercises/voting.md").write_text(f"{VOTING}\n{QUESTION}", "utf-8")
    with start(project, "-c", COURSE) as process:
        assert ask(process, "init", "course") == "0"
        released = (course / "release/voting/voting.ipynb").read_text("utf-8")
        assert MODEL_LINE not in released and "rng.normal(size=shape)" not in released
        for student, answer in ANSWERS.items():
            cells = {"average": f"def average(predictions):\n    return {answer}"}
            path = course / "submitted" / student / "voting/voting.ipynb"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(filled_in(json.loads(released), cells)), "utf-8")
        assert ask(process, "grade", "voting", "--course", "course") == "0"
        (project / MODULE.replace("NAME", "voting")).write_text(MISTAKES, "utf-8")
        wheel = ask(process)

    scores = [read_record(Course.open(course), "voting", student).score for student in ANSWERS]
    assert scores == [5, 2.75, 2.75]

    with zipfile.ZipFile(wheel) as archive:
        assert all(MODEL_LINE.encode() not in archive.read(name) for name in archive.namelist())
        archive.extractall(tmp_path / "student")
    notebook = course / "submitted/summed/voting/voting.ipynb"
    with start(tmp_path / "student", "-m", "ensemble_lab", "check", notebook) as process:
        said = " ".join(process.stdout.read().split())
    assert "average 55% FAILED: summed" in said and "added up, not averaged" in said


@pytest.fixture
def suite_of(tmp_path, monkeypatch):
    """The suite of `voting` with this text."""
    monkeypatch.setattr(exercise, "_folder", lambda: tmp_path)

    def make(text, seed=None):
        (tmp_path / "voting.md").write_text(text, "utf-8")
        return Suite("voting", seed)

    return make


def test_the_students_edition_has_the_same_visible_cases_and_cannot_grade(suite_of):
    wrong = in_process({"average": lambda predictions: -predictions.mean(axis=0)})
    whole = suite_of(VOTING + QUESTION)
    public = public_source("voting")
    assert suite_of(public).full_request("average") == whole.full_request("average")
    assert suite_of(public).check("average", wrong) == whole.check("average", wrong)
    assert whole.check("average", wrong).diagnoses[0].id == "negated"
    with pytest.raises(UserError, match="needs the whole package"):
        suite_of(public, seed=1).cases("average")


def test_the_answers_to_the_visible_cases_earn_nothing(suite_of):
    visible = suite_of(VOTING + QUESTION).cases("average")
    table = {case.inputs["predictions"].tobytes(): case.expected for case, _ in visible}
    recall = in_process({"average": lambda predictions: table.get(predictions.tobytes(), 0)})
    assert suite_of(VOTING + QUESTION, seed=1).check("average", recall).fraction == 0


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{check} average probability-rules", "{scratch}", "average needs a {check} block"),
        ("{check} average", "{check} mean", "straight after that function's answer"),
        ("average probability-rules", "average", "must name its function and a section"),
        ("average probability-rules", "average rules", "no section with the key 'rules'"),
        ("# the mean over the models\n", "", "begin with a comment"),
        ("rng.normal(size=shape)", "np.ones(shape)", "drawn from `rng`"),
        ("average(rng.normal(size=(1, 5)).round(2))", "pass", "criterion 2 never calls average"),
        ("average(rng.normal(size=(1, 5)).round(2))", "average(rng)", "inputs must be numbers"),
        ("average(rng.normal(size=(1, 5)).round(2))", "average(1, 2)", "too many positional"),
        (MODEL_LINE, "{'mean': 0}", "cannot be compared"),
        (MODEL_LINE, "np.nan", "cannot be compared"),
        (MODEL_LINE, "mean(predictions)", "NameError: name 'mean'"),
    ],
)
def test_a_slip_in_the_file_is_refused_with_its_cause(suite_of, old, new, cause):
    with pytest.raises(UserError, match=f"voting.md.*{re.escape(cause)}"):
        suite_of(VOTING + QUESTION.replace(old, new))
