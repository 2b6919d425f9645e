"""The project: its secrets, its marks, and its way from `init` to the report.

`benchmarks/project.py` holds the ladder and the sample answers to many seeds.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import cache

import nbformat
import numpy as np
import pandas as pd
import pytest

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.notebooks import (
    assignment_seed,
    released_notebook,
    source_notebook,
)
from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import content_root, student_files
from ensemble_lab._grader.judging.verdict import Verdict
from ensemble_lab._grader.notebook import hand_in
from ensemble_lab._grader.runner.judge import Outcome
from ensemble_lab._grader.sections import CHAPTERS, find_section
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.batch import grade_class
from ensemble_lab._teaching.classroom.grade.project import keep_ladders, require_no_doubt
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._teaching.project.causes import CAUSES
from ensemble_lab._teaching.project.ladder import RUNGS
from ensemble_lab._teaching.project.table import LEAK, PRACTICE, draw_table
from ensemble_lab.checks import check
from ensemble_lab.cli import main
from tests.corpus.synthetic import filled_in
from tests.corpus.versions import versions
from tests.grader.notebooks import save
from tests.teaching.launchers import shared_launchers  # noqa: F401
from tests.teaching.shortcuts import shared_shortcuts  # noqa: F401

COURSE_SEED = "a seed for tests"
SEED = assignment_seed(COURSE_SEED, "project")
MODEL = read_exercise("project").solutions
SAMPLES = {version.label: version for version in versions("project")}
LEAKY = SAMPLES["the model solution, with the leak left in"].source
CONSTANT = SAMPLES["the share of class 1"].source
IMPORTING = "def predict_sets(*_):\n    from ensemble_lab._teaching.project.table import draw_table"


@cache
def suite(seed=SEED):
    return Suite("project", seed)


def notebook_names(*answers):
    """What the released notebook defines, with these answer cells."""
    names = {}
    given = [c.source for c in released_notebook("project").cells if c.id in ("setup", "table")]
    exec("\n".join([*given, *answers]), names)
    return names


def on_result(function, result, seed=SEED, known=None):
    return suite(seed).check(function, in_process({function: lambda *_: result}), known)


def ids(verdict):
    return [diagnosis.id for diagnosis in verdict.diagnoses]


@pytest.fixture(scope="module")
def hidden():
    return draw_table(SEED)[1]


@pytest.fixture(scope="module")
def good(hidden):
    """Probabilities from the truth, which are better than any model's."""
    return 1 / (1 + np.exp(-0.6 * hidden.log_odds))


def test_a_seed_gives_the_same_rows_in_every_release():
    """Courses regenerate their hidden rows. If this fails, undo the change to the generator."""
    text = repr([(rows.X.tolist(), rows.y.tolist()) for rows in draw_table(PRACTICE)])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "e80e46fde7e55a24"


def test_the_notebook_holds_the_training_rows_alone(hidden):
    cell = next(c for c in source_notebook("project", COURSE_SEED).cells if c.id == "table")
    names = {"np": np}
    exec(cell.source, names)
    X, training = names["X_train"], draw_table(SEED)[0]
    assert names["arrays"].files == ["X", "y"] and X.tobytes() == training.X.tobytes()
    assert X.tobytes() != notebook_names()["X_train"].tobytes()
    assert not np.isin(hidden.X["pump"], X["pump"]).any()
    frame = pd.DataFrame(X)
    assert frame["date"].dt.year.min() == 2016 and frame["iron"].isna().any()
    text = read_exercise("project").blocks[2].text
    assert all(f"`{name}`" in text for name in frame.columns)


def test_students_files_hold_neither_the_generator_nor_the_name_of_the_leak():
    code = "".join(path.read_text("utf-8") for path in student_files() if path.suffix == ".py")
    assert "draw_table" not in code and "LEAK" not in code
    request = suite().request("fit_predict")
    assert str(SEED) not in repr(request)
    sent = {}
    in_process({"fit_predict": lambda *args: sent.update(enumerate(args))})(
        suite().full_request("fit_predict")
    )
    assert len(sent[1]) == len(sent[0]) < len(sent[2])


def test_the_notebook_states_the_ladder_that_is_used():
    text = "".join(block.text for block in read_exercise("project").blocks).lower()
    assert all(f"| {rung.words} | {rung.share:.0%} |" in text for rung in RUNGS.values())
    losses = list(suite().marker.ladder.losses.values())
    assert (np.diff(losses) < -0.02).all()


@pytest.mark.parametrize(
    ("label", "least", "most"),
    [
        ("the share of class 1", 0, 0),
        ("one deep tree", 0, 0),
        ("a default booster on the raw table", 0, 0.5),
        ("the model solution, with the leak left in", 0, 0.7),
        ("the probability of class 0", 0, 0),
        ("a logistic regression alone", 0.4, 0.9),
        ("a tuned booster and a logistic regression, averaged", 1, 1),
    ],
)
def test_sample_answers_get_their_marks_and_their_cause(label, least, most):
    sample = SAMPLES[label]
    verdict = suite().check("fit_predict", in_process(notebook_names(sample.source)))
    assert least <= verdict.fraction <= most, verdict.text()
    assert sample.correct or sample.diagnosis in ids(verdict)
    assert ("leak" in ids(verdict)) == (sample.diagnosis in ("leak", "labels"))
    assert sum(each.share for each in verdict.criteria if each.passed) == pytest.approx(
        verdict.fraction
    )
    assert sum(each.share for each in verdict.criteria) == pytest.approx(1)
    assert Verdict.from_json(json.loads(json.dumps(verdict.to_json()))) == verdict


def test_poor_calibration_is_told_from_its_opposite(good):
    odds = good / (1 - good)
    assert ids(on_result("fit_predict", 1 / (1 + odds**-4))) == ["overconfident"]
    assert ids(on_result("fit_predict", 1 / (1 + odds**-0.2))) == ["underconfident"]


def test_probabilities_in_any_plain_form_get_the_same_marks(good):
    both = np.column_stack([1 - good, good])
    forms = good.tolist(), pd.Series(good), good[:, None], both, pd.DataFrame(both), both.tolist()
    assert {on_result("fit_predict", form).figures["loss"] for form in forms} == {
        on_result("fit_predict", good.astype(np.float32)).figures["loss"]
    }


def test_a_few_certain_mistakes_cost_little(good, hidden):
    certain = np.concatenate([1.0 - hidden.y[:20], good[20:]])
    assert on_result("fit_predict", certain).fraction == 1


def test_unsound_results_earn_nothing_and_are_described(good):
    unsound = {
        "for": good[1:],
        "NaN": np.where(good > 0.9, np.nan, good),
        "log-odds": good * 4 - 2,
        "add up": np.column_stack([good, good]),
        "could not convert": "text",
    }
    for words, result in unsound.items():
        verdict = on_result("fit_predict", result)
        assert (verdict.fraction, ids(verdict)) == (0, ["unsound-result"])
        assert words in verdict.text()


def test_an_estimate_earns_marks_if_it_is_near_and_the_model_has_learnt(good):
    def marks(p, error):
        model = on_result("fit_predict", p)
        estimate = model.figures["loss"] + error
        return on_result("estimate_loss", estimate, known={"fit_predict": model})

    assert [marks(good, error).fraction for error in (0.03, -0.03, 0.04, -0.05)] == [1, 1, 0.5, 0]
    assert ids(marks(good, -0.1)) == ["estimate-too-low"]
    idle = marks(np.full(len(good), 0.5), 0)
    assert (idle.fraction, ids(idle)) == (0, ["weak-model"])


def test_shared_pumps_are_named_only_if_they_were_seen(good):
    model = {"fit_predict": on_result("fit_predict", good)}
    for held, cause in ('X["depth"] > 50', "estimate-too-low"), ('X["hours"] > 12', "shared-pumps"):
        source = f"def estimate_loss(X, y):\n    h = {held}\n    fit_predict(X[~h], y[~h], X[h])"
        names = notebook_names(CONSTANT, f"{source}\n    return 0.2")
        own = names["fit_predict"]
        assert ids(suite().check("estimate_loss", in_process(names), model)) == [cause]
        assert names["fit_predict"] is own


def test_sets_earn_nothing_unless_they_cover_and_are_small(good):
    both = np.column_stack([1 - good, good])
    assert on_result("predict_sets", both > 0.3).fraction == 1
    assert ids(on_result("predict_sets", both > 0.7)) == ["uncovered"]
    idle = [version for version in SAMPLES.values() if version.diagnosis == "large-sets"]
    for version in idle:
        verdict = suite().check("predict_sets", in_process(notebook_names(version.source)))
        assert (verdict.fraction, ids(verdict)) == (0, ["large-sets"])


def test_the_notebooks_own_check_tells_only_that_it_runs(capsys):
    new_pumps = "def fit_predict(X, y, Z):\n    assert not np.isin(Z['pump'], X['pump']).any()"
    for answer in LEAKY, f"{new_pumps}\n    return np.zeros(len(Z))":
        exec('check("project", "fit_predict")', notebook_names(answer) | {"check": check})
        assert "1 of 1 criteria met" in capsys.readouterr().out


def test_a_hidden_check_in_the_students_own_kernel_gives_the_same_marks():
    names = notebook_names(LEAKY) | {"check": check}
    score = eval(f'check("project", "fit_predict", seed={SEED}, points=60)', names)
    assert 0 < score == suite().check("fit_predict", in_process(names)).score(60)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """A graded class."""
    folder = tmp_path_factory.mktemp("project")
    source = source_notebook("project", COURSE_SEED)
    course = create_course(
        folder / "course", sources={"project": save(source, folder / "project.ipynb")}
    )
    released = nbformat.read(course.release("project"), 4)
    hopeful = "def estimate_loss(X_train, y_train):\n    return 0.2"
    peeking = f"def fit_predict(*_):\n    open({str(course.source('project'))!r})"
    answers = {
        "leaky": {"fit_predict": LEAKY, "estimate_loss": hopeful},
        "peeking": {"fit_predict": peeking, "predict_sets": IMPORTING},
        "lacking": {"fit_predict": f"import a_package_of_my_own\n{CONSTANT}"},
    }
    for student, own in answers.items():
        save(filled_in(released, own), course.submitted("project", student) / "project.ipynb")
    assert not grade_class(course, "project", jobs=1).model_failures
    return course


def test_a_confined_worker_has_the_library_and_nothing_secret(course):
    leaky, peeking, lacking = (
        read_record(course, "project", s) for s in ("leaky", "peeking", "lacking")
    )
    here = suite().check("fit_predict", in_process(notebook_names(LEAKY)))
    assert leaky.confined and leaky.questions["test_fit_predict"].verdict == here
    assert ids(leaky.questions["test_estimate_loss"].verdict)[0] == "leaky-estimate"
    assert "FileNotFoundError" in peeking.questions["test_fit_predict"].verdict.text()
    assert "PermissionError" in peeking.questions["test_predict_sets"].verdict.text()
    assert "a package that the grading machine lacks" in lacking.cause


def test_feedback_and_the_report_show_the_ladder_and_no_secret(course):
    assert main(["export", "project", "--course", str(course.root)]) == 0
    assert main(["report", "project", "--course", str(course.root)]) == 0
    with zipfile.ZipFile(course.root / "exports/project/feedback.zip") as pages:
        [feedback] = [pages.read(name).decode() for name in pages.namelist() if "leaky" in name]
    assert "YOUR LOG LOSS" in feedback and f"It is <code>{LEAK}</code>" in feedback
    assert str(SEED) not in feedback
    assert (course.root / "reports/project.html").read_text("utf-8").count(
        '<path class="leak"'
    ) == 1


def test_the_leak_is_not_named_while_others_can_still_hand_in(course):
    marks = read_marks(course, "project")
    [leaky] = [result for result in marks.results if result.person.id == "leaky"]
    held = replace(marks, hold=replace(marks.hold, missing=("a classmate",)))
    page = feedback_page(course, held, leaky)
    assert "a column that leaks" in page and f"<code>{LEAK}</code>" not in page


def test_feedback_points_to_headings_of_the_book():
    for section in filter(None, (find_section(cause.section) for cause in CAUSES.values())):
        page = content_root() / "book" / f"{CHAPTERS[section.chapter - 1][0]}.md"
        assert f"# {section.heading}\n" in page.read_text("utf-8")


def test_the_stored_ladder_is_used_and_goes_to_gradescope(course, tmp_path):
    copy = Course.open(shutil.copytree(course.root, tmp_path / "course"))
    [path] = keep_ladders(copy, load_master(copy, "project"))
    ladder = json.loads(path.read_text("utf-8"))
    ladder["losses"] |= {"default": 0.68, "tuned": 0.67, "blend": 0.66}
    path.write_text(json.dumps(ladder), "utf-8")
    assert main(["export", "project", "--gradescope", "--course", str(copy.root)]) == 0

    with zipfile.ZipFile(copy.root / "exports/project/gradescope-autograder.zip") as archive:
        archive.extractall(tmp_path / "source")
    shutil.copytree(copy.submitted("project", "leaky"), tmp_path / "submission")
    module = "ensemble_lab._teaching.classroom.grade.gradescope"
    subprocess.run([sys.executable, "-m", module, "project", "absent"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "results/results.json").read_bytes())["score"] == 60


def test_a_function_that_was_stopped_goes_to_a_person(course):
    master = load_master(course, "project")
    for fault in "timeout", "memory", "crashed":
        verdict = suite().check("fit_predict", lambda _, fault=fault: {"fault": fault})
        with pytest.raises(UserError, match="fit_predict"):
            require_no_doubt(master, Outcome({"test_fit_predict": verdict}))


def test_the_project_cannot_share_a_notebook_with_other_questions(tmp_path):
    source = source_notebook("voting", COURSE_SEED)
    source.cells += [
        c for c in source_notebook("project", COURSE_SEED).cells if "fit_predict" in c.id
    ]
    course = create_course(tmp_path / "course", sources={"hw": save(source, tmp_path / "hw.ipynb")})
    with pytest.raises(UserError, match="mixes the project"):
        load_master(course, "hw")


def test_the_hand_in_check_uses_the_notebooks_own_table(course, monkeypatch):
    monkeypatch.setattr(hand_in, "_can_start_worker", lambda: False)
    report = hand_in.dry_run(course.submitted("project", "leaky") / "project.ipynb")
    assert not report.warnings
    assert [verdict.fraction for verdict in report.verdicts] == [1, 1, 0]
    assert "unknown  passed" in report.text() and "100%" not in report.text()
