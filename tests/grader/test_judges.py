"""The judges' own quick formulas, against the reference that they stand in for."""

from importlib import import_module

import numpy as np
import pytest

from ensemble_lab import DecisionTreeClassifier
from ensemble_lab._grader.assignments.dropout.slips import Passes
from ensemble_lab._grader.assignments.forest.gains import gain_table
from ensemble_lab._grader.assignments.forest.replay import mirrored, replay
from ensemble_lab._grader.assignments.suite import Suite
from ensemble_lab._grader.judging.compare import same
from ensemble_lab._worker.probes import plain
from ensemble_lab.bagging import fit_bagging
from ensemble_lab.forest import fit_forest
from ensemble_lab.gradient_boosting import fit_gradient_boosting
from ensemble_lab.trees import grow_tree
from ensemble_lab.trees.impurity import information_gain


def table(seed):
    rng = np.random.default_rng(seed)
    return rng.integers(6, size=(25, 3)).astype(float), rng.integers(-1, 2, size=25)


@pytest.mark.parametrize("seed", range(3))
def test_the_gain_table_holds_the_references_gain_for_every_split_and_no_other(seed):
    X, y = table(seed)
    expected = np.full((len(y) + 1, 3), -np.inf)
    for j, column in enumerate(X.T):
        for threshold in np.unique(column)[:-1]:
            left = column <= threshold
            expected[left.sum(), j] = information_gain(y, left)
    np.testing.assert_allclose(gain_table(X, y), expected, atol=1e-12)


@pytest.mark.parametrize("max_depth", [2, None])
def test_the_references_tree_replays_and_its_mirror_image_does_not(max_depth):
    X, y = table(0)
    model = DecisionTreeClassifier(criterion="entropy", max_depth=max_depth, random_state=0)
    tree = model.fit(X, y).to_dict()
    assert replay(tree, X, y, max_depth) is None
    assert replay(mirrored(tree), X, y, max_depth) is not None


@pytest.mark.parametrize("question", ["forward", "gradients"])
def test_the_passes_that_name_a_slip_are_right_when_they_make_none(question):
    for case, _ in Suite("dropout", 1).cases(question):
        assert same(Passes()(**case.inputs), case.expected)


@pytest.mark.parametrize(
    ("assignment", "function"),
    [
        ("bagging", fit_bagging),
        ("forest", grow_tree),
        ("forest", fit_forest),
        ("boosting", fit_gradient_boosting),
    ],
)
def test_the_librarys_plain_functions_pass_the_judges_that_replay(assignment, function):
    """These questions have no single right result, so no case holds the library's."""
    suite = Suite(assignment)
    question = suite.definitions[function.__name__]
    replayed = question.criteria[0].id
    cases = [case for case, _ in suite.cases(question.name) if replayed in case.criteria.split()]
    assert cases
    for case in cases:
        module, name = case.probe.split(".")
        probe = getattr(import_module(f"ensemble_lab._worker.probes.{module}"), name)
        assert question.judge(case, plain(probe(function, **case.inputs, **case.options))) is None
