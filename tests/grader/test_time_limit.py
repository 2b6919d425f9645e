"""A check that runs too long stops by itself, and Stop really stops."""

import linecache
import signal
import sys

import pytest

from ensemble_lab._grader.assignments.suite import Suite, in_process
from ensemble_lab._worker import time_limit
from ensemble_lab._worker.limits import Limits
from ensemble_lab._worker.recursion import CASE_DEPTH
from ensemble_lab.checks import check
from tests.corpus.trial import namespace


@pytest.fixture(params=["signals", "no signals"])
def checked(request, monkeypatch, capsys):
    """What the visible check prints for a question, once this cell has been run."""
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    monkeypatch.setattr(time_limit, "_WATCH_SECONDS", 0.02)
    if request.param == "no signals":
        monkeypatch.delattr(signal, "setitimer")

    def run(assignment, question, cell, seconds=0.1):
        monkeypatch.setattr(Limits, "cpu_seconds", seconds)
        names = namespace(assignment)
        names["check"] = check
        lines = cell.splitlines(keepends=True)
        monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, lines, "<cell>"))
        exec(compile(cell, "<cell>", "exec"), names)
        trace = sys.gettrace()
        exec(f"check({assignment!r}, {question!r})", names)
        assert sys.gettrace() is trace
        return " ".join(capsys.readouterr().out.split())

    return run


STUCK_TREE = """
def predict_tree(tree, X):
    for row in X:
        node = tree
        while "feature" in node:
            side = "left" if row[node["feature"]] <= node["threshold"] else "right"
            child = node[side]
    return X[:, 0]
"""


def test_an_endless_loop_is_shown_with_its_line_and_input(checked):
    said = checked("forest", "predict_tree", STUCK_TREE)
    assert "stopped after 0.1 s" in said and 'predict_tree: while "feature" in node:' in said
    assert "tree = {" in said and "predict_tree(tree, X)" in said


def test_a_function_that_calls_the_looping_one_is_not_blamed(checked):
    said = checked("forest", "predict_forest", STUCK_TREE)
    assert "It calls `predict_tree`, which does not end" in said and "Look for a loop" not in said


def test_a_loop_that_calls_a_sound_function_is_blamed_itself(checked):
    cell = "def predict_forest(trees, X):\n    while trees:\n        predict_tree(trees[0], X)"
    said = checked("forest", "predict_forest", cell)
    assert "predict_forest: while trees:" in said and "It calls" not in said


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True:\n        try:\n            while True: pass\n        except: continue",
        "try:\n        while True: pass\n    except:\n        return votes[0]",
        "return [0 for _ in iter(int, 1) if False]",
        "return max(0 for _ in iter(int, 1))",
        "f = lambda n: n and f(n - 1) + f(n - 1)\n    return f(90)",
    ],
)
def test_any_endless_python_code_is_stopped(checked, body):
    said = checked("voting", "majority_vote", f"def majority_vote(votes):\n    {body}")
    assert "stopped after 0.1 s" in said and "in majority_vote" in said


def test_right_answers_pass_under_the_limit(checked):
    for question in Suite("voting").questions:
        assert "FAIL" not in checked("voting", question, "", seconds=20)


@pytest.mark.parametrize("catches", ["ValueError", "BaseException"])
def test_stop_ends_the_check_even_if_the_function_catches_it(checked, catches, capsys):
    cell = f"""
import signal
def majority_vote(votes):
    while True:
        try:
            signal.raise_signal(signal.SIGINT)
        except {catches}:
            pass
"""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt, match="stopped the check in majority_vote"):
            checked("voting", "majority_vote", cell, seconds=20)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert not capsys.readouterr().out
    assert "FAIL" not in checked("voting", "majority_vote", "", seconds=20)


ENDLESS_FOR_FEW = """
import math
depths = []
def majority_error(n, e):
    def tail(k):
        depths[-1] += 1
        term = math.comb(n, k) * e**k * (1 - e) ** (n - k) if k <= n else 0
        return term if k == n and not 0.15 <= e <= 0.45 * (3 <= n <= 15) else term + tail(k + 1)
    depths.append(0)
    return tail(n // 2 + 1)
"""


def test_endless_recursion_is_cut_short_only_in_a_criterion_that_it_has_lost():
    names, limit = namespace("voting", majority_error=ENDLESS_FOR_FEW), sys.getrecursionlimit()
    verdict = Suite("voting", 1).check("majority_error", in_process(names))
    assert [result.passed for result in verdict.criteria] == [False, True, True]
    first, *others = names["depths"][:6]
    assert first > limit / 2 and max(others) <= CASE_DEPTH < 251 and 251 in names["depths"]
    assert sys.getrecursionlimit() == limit


TOO_DEEP_FOR_MANY = """
import sys
DEPTH = sys.getrecursionlimit() // 400
def majority_error(n, e):
    def chances(m, calls=0):
        if calls < DEPTH:
            return chances(m, calls + 1)
        p = chances(m - 1) if m > 1 else [1.0]
        return [a * (1 - e) + b * e for a, b in zip(p + [0], [0] + p)]
    return sum(chances(n)[n // 2 + 1 :])
"""


def test_the_input_shown_for_a_recursion_that_is_too_deep_really_fails():
    names = namespace("voting", majority_error=TOO_DEEP_FOR_MANY)
    [diagnosis] = Suite("voting", 1).check("majority_error", in_process(names)).diagnoses
    assert diagnosis.actual.startswith("RecursionError")
    with pytest.raises(RecursionError):
        exec(diagnosis.call, names)
