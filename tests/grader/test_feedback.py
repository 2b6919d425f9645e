"""What a student is told about a wrong answer, whether or not the mistake is a known one."""

import runpy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.judging.patterns import PATTERNS, find_pattern
from ensemble_lab._grader.judging.question import Case
from ensemble_lab._grader.judging.verdict import Verdict
from ensemble_lab._worker.probes import fault
from tests.corpus.trial import mark, namespace
from tests.corpus.versions import versions

suite = cache(Suite)


def version(assignment, label):
    (found,) = [each for each in versions(assignment) if each.label == label]
    return found


def verdict_on(assignment, label, seed=None):
    return mark(suite(assignment, seed), version(assignment, label))


def ids(verdict):
    return [diagnosis.id for diagnosis in verdict.diagnoses]


def statuses(verdict):
    return {result.id: verdict.status(result) for result in verdict.criteria}


STRICT = "sends rows left by <, with thresholds at observed values"


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize(
    ("assignment", "label", "id"),
    [
        ("forest", STRICT, "less-than"),
        ("forest", "stops on not max_depth", "none-as-depth-zero"),
        ("forest", "never stops on constant columns", "no-stop-on-constant-columns"),
        ("forest", "tests x < t and scores by Gini", "less-than"),
        ("forest", "takes sum(y) for the number of ones", "sum-as-count"),
        ("forest", "never updates the best gain", "best-gain-not-updated"),
        ("bagging", "averages each row's share of wrong members", "shares-of-wrong-members"),
        ("dropout", "a softmax without keepdims", "softmax-without-keepdims"),
        ("dropout", "adds the bias after the ReLU", "bias-after-relu"),
    ],
)
def test_the_mistake_is_named_and_no_other(assignment, label, id, seed):
    verdict = verdict_on(assignment, label, seed)
    assert ids(verdict) == [id], verdict.text()
    assert len(verdict.diagnoses[0].call) < 400 and verdict.diagnoses[0].working


def test_trees_that_never_split_leave_the_generator_untried():
    assert statuses(verdict_on("forest", STRICT))["generator"] == "not tried"


def test_taking_none_for_zero_fails_the_criterion_on_depth():
    assert statuses(verdict_on("forest", "stops on not max_depth"))["depth"] == "failed"


def test_an_error_in_the_plainest_use_leaves_the_other_criteria_untried():
    names = namespace("forest", entropy="def entropy(y):\n    return y.entropy()")
    verdict = suite("forest").check("entropy", in_process(names))
    assert list(statuses(verdict).values()) == ["failed", *["not tried"] * 3, "not counted"]
    assert verdict.text().count("FAIL") == 1 and verdict.fraction == 0


def test_a_tree_is_drawn_with_its_first_wrong_node_marked():
    (diagnosis,) = verdict_on("forest", "stops at two rows").diagnoses
    (marked,) = [line for line in diagnosis.drawing.splitlines() if "first wrong node" in line]
    assert "leaf" in marked and "gain 1" in diagnosis.working


def test_the_working_holds_the_counts_the_shares_and_each_sides_entropy():
    working = suite("forest").definitions["information_gain"].working
    lines = list(working(np.array([0, 0, 1, 1]), np.array([True, True, True, False])))
    assert "counts [2, 2], shares [0.5, 0.5]; entropy 1" in lines[0]
    assert "counts [2, 1], shares [0.6667, 0.3333]; entropy 0.9183" in lines[1]
    assert lines[-1] == "the gain: 1 - 0.6887 = 0.3113"


@pytest.mark.parametrize(
    "follow_up", [None, fault("timeout"), {"outcomes": [3]}, {"outcomes": [{"value": 0.5}] * 99}]
)
def test_nothing_that_happens_while_shrinking_changes_a_mark(follow_up):
    wrong = version("bagging", "averages each row's share of wrong members")
    observe = in_process(namespace("bagging", oob_error=wrong.source))
    asked = []

    def faulty(request):
        asked.append(request.follow_up)
        return follow_up if request.follow_up else observe(request)

    verdict = suite("bagging", 7).check("oob_error", faulty)
    assert asked[:2] == [False, True]
    assert verdict.criteria == suite("bagging", 7).check("oob_error", observe).criteria


def test_the_input_shown_does_not_depend_on_the_private_seed():
    for label in "the first voter decides", "sums over the data sets":
        calls = {verdict_on("bagging", label, seed).diagnoses[0].call for seed in (None, 7, 8)}
        assert len(calls) == 1


def test_a_kind_of_input_is_not_blamed_if_the_failure_survives_without_it():
    """Only string cases have this number of samples, but the labels are not the cause."""
    right = namespace("voting")["majority_vote"]
    inputs = [case.inputs["votes"] for case, _ in suite("voting").cases("majority_vote")]
    spoilt = next(votes for votes in inputs if votes.dtype.kind == "U")
    is_classes = [np.array_equal(np.searchsorted(np.unique(spoilt), spoilt), v) for v in inputs]
    assert not any(is_classes)

    def majority_vote(votes):
        if (
            votes.shape == spoilt.shape
            and ((votes == votes[0, 0]) == (spoilt == spoilt[0, 0])).all()
        ):
            raise RuntimeError("this pattern of votes")
        return right(votes)

    verdict = suite("voting").check("majority_vote", in_process({"majority_vote": majority_vote}))
    assert statuses(verdict)["strings"] == "failed" and ids(verdict) == ["raised"]


def test_a_function_that_calls_a_wrong_one_is_given_no_mistake_of_its_own():
    names = namespace("forest", entropy=version("forest", "keeps only the last term").source)
    verdict = suite("forest").check("information_gain", in_process(names))
    assert ids(verdict) == ["calls-wrong-function"] and verdict.diagnoses[0].call


def test_a_verdict_stored_without_the_working_still_loads():
    verdict = verdict_on("dropout", "adds the bias after the ReLU")
    stored = verdict.to_json()
    for result in stored["criteria"]:
        del result["tried"]
    for diagnosis in stored["diagnoses"]:
        del diagnosis["working"], diagnosis["drawing"]
    bare = tuple(replace(diagnosis, working="") for diagnosis in verdict.diagnoses)
    assert Verdict.from_json(stored) == replace(verdict, diagnoses=bare)


def spoiled(index):
    return lambda right: np.where(np.arange(len(right)) == index % len(right), 99, right.T).T


CHANGES = {
    "function-not-called": lambda right: "<builtin_function_or_method>",
    "numbers-as-text": lambda right: right.astype(str),
    "extra-axis": lambda right: [right],
    "transposed": np.transpose,
    "flattened": np.ravel,
    "end-missing": lambda right: right[:-1],
    "beginning-missing": lambda right: right[1:],
    "terms-not-added": lambda right: [right / 2] * 2,
    "terms-not-averaged": lambda right: [right] * 2,
    "shape-differs": lambda right: right.sum(axis=1),
    "negated": np.negative,
    "one-minus": lambda right: 1 - right,
    "one-too-high": lambda right: right + 1,
    "one-too-low": lambda right: right - 1,
    "sign-lost": np.abs,
    "negatives-lost": lambda right: right.clip(0),
    "squared": np.square,
    "upside-down": np.reciprocal,
    "always-zero": np.zeros_like,
    "fractions-lost": np.trunc,
    "result-rounded": lambda right: right.round(1),
    "reversed": lambda right: right[::-1],
    "last-entry-wrong": spoiled(-1),
    "first-entry-wrong": spoiled(0),
    "wrong-factor": lambda right: right / len(right),
    "wrong-by-a-constant": lambda right: right + 0.3,
}


def results(change):
    rng = np.random.default_rng(0)
    tables = [rng.normal(0, 3, (n, 2)) for n in (3, 4, 5)]
    return [(Case("", {"X": table * 7}, table), change(table)) for table in tables]


@pytest.mark.parametrize("id", CHANGES)
def test_a_relation_to_the_right_results_is_found_in_any_question(id):
    assert find_pattern(results(CHANGES[id]))[0] == PATTERNS[id]


def test_a_relation_must_hold_on_every_result():
    assert find_pattern(results(np.negative)[:2] + results(np.sin)[2:]) is None


def test_a_factor_is_named_by_the_input_that_it_comes_from():
    assert "divided by `X.shape[0]`" in find_pattern(results(CHANGES["wrong-factor"]))[1]


class TestBlindBenchmark:
    """On a synthetic set of three answers."""

    @pytest.fixture
    def run(self, tmp_path, capsys):
        right = read_exercise("forest").solutions["gini"]
        (tmp_path / "forest.txt").write_text(
            f"# == gini | correct | the model answer\n{right}\n"
            f"# == gini | wrong | no 1 minus\n{right.replace('1 - ', '')}\n"
            f"# == gini | wrong | a sine\n{right.replace('1 - ', '1 - np.sin(1) * ')}\n"
        )
        report = runpy.run_path(str(content_root() / "benchmarks/blind.py"))["report"]
        return lambda: (report(tmp_path, True), capsys.readouterr().out)

    def test_a_judgement_counts_only_while_the_diagnosis_is_the_same(
        self, run, tmp_path, monkeypatch
    ):
        status, out = run()
        assert status == 1 and "| Unjudged | 1 |" in out and "| Not named | 1 |" in out
        key = out.split("==== ")[1].split()[0]
        (tmp_path / "judgements.txt").write_text(f"{key} right a note\n")
        status, out = run()
        assert status == 0 and "| Named rightly | 1 | 50.0% |" in out and "1 of 1 correct" in out

        for mistake in suite("forest").definitions["gini"].mistakes:
            monkeypatch.setattr(mistake, "words", "Other words.")
        status, out = run()
        assert status == 1 and "| Named rightly | 0 |" in out and "| Unjudged | 1 |" in out

    def test_a_line_that_cannot_be_read_is_refused(self, run, tmp_path):
        (tmp_path / "judgements.txt").write_text("abc good\n")
        with pytest.raises(UserError, match="line 1"):
            run()
        (tmp_path / "judgements.txt").unlink()
        (tmp_path / "voting.txt").write_text("# == majority_vote | wrng | a typing error\n")
        with pytest.raises(UserError, match="cannot read the heading"):
            run()
