"""What every check does, whichever function it is about."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._grader.judging.chance import FALSE_FAILURE, bounds
from ensemble_lab._grader.judging.common_errors import COMMON_ERRORS
from ensemble_lab._grader.judging.verdict import GENERAL, Verdict
from ensemble_lab._worker.probes import Unusable, decode, encode, fault, plain
from ensemble_lab.checks import check
from tests.corpus.trial import namespace
from tests.grader.notebooks import wrong

VOTING, BAGGING = Suite("voting", 1), Suite("bagging", 1)


def ids(verdict):
    return [diagnosis.id for diagnosis in verdict.diagnoses]


def majority(source, suite=VOTING):
    return suite.check("majority_vote", in_process(namespace("voting", majority_vote=source)))


def test_the_failing_input_is_small_and_can_be_pasted_into_a_cell():
    names = namespace("voting", majority_vote=wrong("voting", "majority_vote", "count-not-label"))
    (diagnosis,) = VOTING.check("majority_vote", in_process(names)).diagnoses
    *inputs, call = diagnosis.call.splitlines()
    exec("\n".join(inputs), names)
    assert names["votes"].size <= 6
    assert eval(call, names).tolist() == json.loads(diagnosis.actual)
    assert eval(call, names | namespace("voting")).tolist() == json.loads(diagnosis.expected)


@pytest.mark.parametrize("broken", [wrong("bagging", "bootstrap_indices", "no-replacement"), None])
def test_feedback_points_to_a_wrong_or_blank_function_behind_a_helper(broken):
    blank = "def bootstrap_indices(n, rng, fraction=1.0):\n    raise NotImplementedError()"
    fit = read_exercise("bagging").solutions["fit_bagging"].replace("bootstrap_indices", "draw")
    fit += "\ndef draw(n, rng):\n    return bootstrap_indices(n, rng)"
    names = namespace("bagging", bootstrap_indices=broken or blank, fit_bagging=fit)
    verdict = BAGGING.check("fit_bagging", in_process(names))
    assert verdict.answered and ids(verdict)[0] == "calls-wrong-function"
    assert "`bootstrap_indices`" in verdict.text()
    known = {"bootstrap_indices": BAGGING.check("bootstrap_indices", in_process(names))}
    assert BAGGING.check("fit_bagging", in_process(names), known) == verdict


def test_a_right_function_is_not_blamed_and_a_passing_one_gets_no_complaint():
    names = namespace("bagging", fit_bagging=wrong("bagging", "fit_bagging", "drawn-apart"))
    assert ids(BAGGING.check("fit_bagging", in_process(names))) == ["drawn-apart"]
    broken = wrong("bagging", "bootstrap_indices", "fraction-ignored")
    assert (
        ids(
            BAGGING.check("fit_bagging", in_process(namespace("bagging", bootstrap_indices=broken)))
        )
        == []
    )


def test_a_table_of_the_visible_answers_passes_the_sample_and_earns_nothing():
    right = namespace("voting")["majority_vote"]
    inputs = [case["inputs"]["votes"] for case in Suite("voting").request("majority_vote")["cases"]]
    table = {str(votes.tolist()): right(votes).tolist() for votes in inputs}
    source = f"def majority_vote(votes):\n    return {table}.get(str(votes.tolist()), votes[0])"
    assert majority(source, Suite("voting")).fraction == 1
    assert majority(source).fraction == 0


@pytest.mark.parametrize(
    "source",
    [
        "from ensemble_lab.voting import majority_vote",
        "import ensemble_lab.voting as v\ndef majority_vote(votes): return v.majority_vote(votes)",
        "def majority_vote(votes):\n    from ensemble_lab.voting import majority_vote as m\n"
        "    return m(votes)",
        "from ensemble_lab.voting import weighted_vote as w\nhelp = lambda v: w(v, None)\n"
        "def majority_vote(votes): return help(votes)",
    ],
)
def test_the_reference_earns_nothing(source):
    verdict = majority(source)
    assert (verdict.fraction, ids(verdict)) == (0, ["uses-reference"])


@pytest.mark.parametrize(
    ("body", "id"),
    [
        ("raise SystemExit", "raised"),
        ("return numpy.unique(votes)", "unknown-name"),
        ("raise MemoryError", "memory"),
        ("return majority_vote(votes)", "raised"),
        ("import itertools; return itertools.count()", "wrong-kind"),
        ("a = []; a.append(a); return a", "wrong-kind"),
        ("return np.array(set(votes[0]))", "wrong-kind"),
        ("return votes[0] * np.nan", "not-a-number"),
    ],
)
def test_a_function_that_misbehaves_gets_a_verdict(body, id):
    verdict = majority(f"def majority_vote(votes):\n    {body}", Suite("voting"))
    assert (verdict.fraction, ids(verdict)) == (0, [id])


ERRORS = {
    "array-as-condition": ["not votes", "max(votes, 0)"],
    "none-used": ["[].append(1)[0]", "len(votes.tolist().sort())"],
    "list-as-array": ["votes.tolist()[:, 0]", "[1, 2][votes[0]]", "[1].shape", "[1] * 0.5", "~[1]"],
    "not-an-integer": ["votes[0.5]", "votes[np.zeros(2)]", "range(4 / 2)", "[1][0.0]"],
    "caret-for-power": ["0.5 ^ 2", "np.ones(2) ^ 2"],
    "integers-hold-no-fractions": ["np.arange(2).__iadd__(0.5)"],
    "shapes-do-not-fit": ["np.ones(2) + np.ones(3)", "np.ones(2) @ np.ones(3)"],
    "no-such-axis": ["votes[0, 0, 0]", "votes.sum(axis=2)", "np.float64(1)[0]"],
    "index-past-the-end": ["votes[len(votes)]", "[][0]"],
    "nothing-to-choose-from": ["max([])", "np.argmax([])", "np.max([])"],
    "wrong-number-of-parts": ["[a for a, b in [[1]]]"],
    "set-on-some-paths": ["best; best = 0"],
    "row-totals-misaligned": ["np.ones((3, 2)) / np.ones(3)", "np.ones(3) * np.ones((3, 2))"],
    "ragged-array": ["np.array([[1], [1, 2]])"],
    "arrays-not-in-a-list": ["np.zeros(2, 3)", "np.concatenate(votes, votes)"],
    "old-random-method": ["np.random.default_rng(0).randint(3)"],
    "generator-misplaced": ["len(votes).permutation(3)"],
    "function-as-object": ["majority_vote.predict(votes)", "majority_vote[0]"],
    "brackets-missing": ["votes.sum / 2", "2 * majority_vote"],
    "not-a-function": ["votes(0)"],
    "array-as-key": ["set(votes)"],
    "number-as-sequence": ["list(len(votes))", "len(np.float64(1))", "len(votes)[0]"],
    "array-as-number": ["float(np.ones(2))"],
    "max-or-maximum": ["np.maximum(votes)"],
    "minus-on-booleans": ["-(votes == votes)"],
    "invert-on-floats": ["~np.ones(2)"],
    "arithmetic-on-text": ["float('elm')", "np.array(['elm']).mean()"],
    "missing-key": ["{}[1]"],
    "division-by-zero": ["len(votes) / 0"],
    "logarithm-of-zero": ["import math; math.log(0)"],
    "number-too-large": ["float(10**400)"],
    "tuple-changed": ["votes.shape[0] = 1"],
    "missing-module": ["import no_such_module"],
    "no-such-attribute": ["votes.median()"],
    "wrong-arguments": ["majority_vote()", "majority_vote(1, 2)", "majority_vote(1, axis=0)"],
}


@pytest.mark.parametrize("id", [error.id for error in COMMON_ERRORS])
def test_a_common_error_is_explained_as_this_python_and_numpy_word_it(id):
    for code in ERRORS[id]:
        assert ids(majority(f"def majority_vote(votes):\n    {code}", Suite("voting"))) == [id], (
            code
        )


def test_only_a_function_that_changes_its_input_is_shown_as_failing_to_leave_it_alone():
    def status(body):
        lines = majority(f"def majority_vote(votes):\n    {body}").text().splitlines()
        return next(line for line in lines if "inputs unchanged" in line).split()[0]

    assert status("return []") == "-"
    assert status("votes.sort(axis=0)") == "FAIL"


def test_a_renamed_function_is_reported():
    assert ids(majority("def majority(votes): pass")) == ["not-defined"]


def test_code_that_uses_the_global_generator_is_regraded_alike_and_leaves_it_alone():
    source = "def majority_vote(votes):\n    return votes[np.random.randint(len(votes))]"
    before = np.random.get_state()[1].tolist()  # noqa: NPY002
    first = majority(source)
    assert np.random.get_state()[1].tolist() == before  # noqa: NPY002
    np.random.seed(5)  # noqa: NPY002
    assert majority(source, Suite("voting", 1)) == first


@pytest.mark.parametrize(
    "seen",
    [
        None,
        3,
        "fault",
        [],
        {},
        {"fault": []},
        {"fault": "full-marks"},
        {"outcomes": [], "calls": []},
    ],
)
def test_an_observation_of_any_form_earns_nothing(seen):
    verdict = VOTING.verdict("majority_vote", seen)
    assert (verdict.fraction, ids(verdict)) == (0, ["crashed"])


def test_a_fault_becomes_a_diagnosis():
    verdict = VOTING.verdict("majority_vote", fault("timeout", "After 20 s."))
    assert verdict.diagnoses[0].words == GENERAL["timeout"] and "After 20 s." in verdict.text()


def test_a_score_never_exceeds_the_points():
    assert Verdict("f", 0.999999, True, (), ()).score(0.337) <= 0.337
    assert Verdict("f", 1.0, True, (), ()).score(1 / 3) == 1 / 3


def test_check_in_a_notebook(capsys, monkeypatch):
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    names = namespace("voting", majority_vote=wrong("voting", "majority_vote", "string-labels"))
    names["check"] = check
    assert eval("check('voting', 'majority_vote')", names) is None
    out, err = capsys.readouterr()
    assert "FAIL  15%  labels that are strings" in out and "a sample" in out and not err
    score = eval("check('voting', 'majority_vote', seed=4, points=20)", names)
    assert repr(score) == "17.0"

    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    exec("check('voting', 'majority_vote'); check('voting', 'majority_error')", names)
    err = capsys.readouterr().err
    assert "majority_vote" in err and "majority_error" not in err


def test_check_names_an_unknown_question():
    with pytest.raises(ValueError, match="no question 'vote'.*majority_vote"):
        check("voting", "vote")
    with pytest.raises(ValueError, match="no question 'vote'"):
        check("hw3", "vote")


def test_results_in_any_container_become_plain_data():
    assert plain(pd.Series(["a", "b"])) == ["a", "b"]
    assert plain(pd.Series([1, 2])).tolist() == [1, 2]
    assert plain((np.float32(0.5), np.True_, Fraction(1, 4), np.array(3))) == (0.5, True, 0.25, 3)
    assert plain({1: range(2), "f": len}) == {"1": [0, 1], "f": "<builtin_function_or_method>"}
    with pytest.raises(Unusable, match="far larger"):
        plain(np.zeros(10**6))


def test_plain_data_crosses_the_wire_unchanged():
    arrays = [np.array([["é", "bc"]]), np.zeros((0, 3), np.float32), np.eye(2, dtype=bool).T]
    value = {"array": arrays, "tuple": (1, None, math.inf, {"dict": "\n"})}
    data = encode(value)
    back = decode(data)
    assert b"\n" not in data and back["tuple"] == value["tuple"]
    for before, after in zip(arrays, back["array"], strict=True):
        np.testing.assert_array_equal(after, before, strict=True)


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff", b'{"x": 1}', b"{}", b'{"array": ["O", [1], "AAAAAAAAAAA="]}', b"[" * 10**5]
    + [b'{"array": ["<f8", [1000000000000], ""]}', b'{"dict": 3}'],
    ids=range(8),
)
def test_rubbish_on_the_wire_is_a_value_error(data):
    with pytest.raises(ValueError):
        decode(data)


@pytest.mark.parametrize(("trials", "chance"), [(300, "1/4"), (120, "81/256"), (60, "1/100")])
def test_the_binomial_bounds_are_the_tightest_with_the_stated_false_failure(trials, chance):
    p = Fraction(chance)
    mass = [math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(trials + 1)]
    least, greatest = bounds(trials, float(p))
    assert sum(mass[:least]) <= FALSE_FAILURE / 2 < sum(mass[: least + 1])
    assert sum(mass[greatest + 1 :]) <= FALSE_FAILURE / 2 < sum(mass[greatest:])


def test_probes_import_no_algorithm():
    """With the package's own `__init__` left out, as it is in the grading worker."""
    script = """
import importlib, importlib.util, pkgutil, sys
spec = importlib.util.find_spec("ensemble_lab")
sys.modules["ensemble_lab"] = importlib.util.module_from_spec(spec)
from ensemble_lab._worker import probes
for found in pkgutil.iter_modules(probes.__path__):
    importlib.import_module(f"{probes.__name__}.{found.name}")
print(*(name for name in sys.modules if name.startswith("ensemble_lab.") and "probes" not in name))
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").split()
    assert {name.split(".")[1] for name in loaded} == {"_worker"}
