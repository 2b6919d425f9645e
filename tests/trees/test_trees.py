"""Single trees: their limits, awkward numbers, and agreement with scikit-learn."""

import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn import tree as peer

from ensemble_lab import DecisionTreeClassifier, DecisionTreeRegressor, datasets
from ensemble_lab._engine.trees.search import draw_features
from ensemble_lab.trees.impurity import entropy, gini, information_gain, squared_error
from ensemble_lab.trees.split import best_split


def test_impurities_match_their_definitions():
    y = list("aabbbc")
    assert entropy(y) == pytest.approx(stats.entropy([2, 3, 1], base=2))
    assert gini(y) == pytest.approx(1 - (4 + 9 + 1) / 36)
    assert entropy(["a", "b", "c"], weights=[1, 1, 0]) == 1
    assert squared_error(1e15 + np.array([0, 1, 5])) == pytest.approx(np.var([0, 1, 5]))
    assert information_gain([0, 0, 1, 1], [True, True, False, False]) == 1
    assert information_gain([0, 1], [True, True]) == 0


def test_the_plain_search_returns_a_split_of_no_gain_but_none_on_constants():
    X = [[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]]
    assert best_split(X, [0, 1, 1, 0], [2, 1]) == (1, 0.5)
    assert best_split(X, [0, 1, 1, 0], [2]) is None


@pytest.mark.parametrize(
    "limits", [{"max_depth": 3}, {"min_samples_leaf": 20}, {"max_leaf_nodes": 11}]
)
def test_a_regression_tree_is_scikit_learns(limits):
    X, y = datasets.make_friedman1(300, rng=0)
    X, w = X.astype(np.float32), np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = DecisionTreeRegressor(**limits).fit(X, y, w)
    theirs = peer.DecisionTreeRegressor(**limits).fit(X, y, w)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)
    assert (ours.get_depth(), ours.get_n_leaves()) == (theirs.get_depth(), theirs.get_n_leaves())


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("name", ["spambase", "digits"])
def test_a_classification_tree_is_scikit_learns(name, criterion):
    table = datasets.load(name)
    w = np.random.default_rng(0).uniform(0.5, 2, len(table.y))
    ours, theirs = (
        model(criterion=criterion, max_depth=3).fit(table.X, table.y, w)
        for model in (DecisionTreeClassifier, peer.DecisionTreeClassifier)
    )
    assert ours.predict_proba(table.X) == pytest.approx(theirs.predict_proba(table.X))


@pytest.mark.parametrize("splitter", ["best", "random"])
@pytest.mark.parametrize("start", [1.0, -1e300, 0.0, 1.7e308, 2.0**53])
def test_neighbouring_floats_are_told_apart(start, splitter):
    x = [start]
    for _ in range(5):
        x.append(np.nextafter(x[-1], np.inf))
    X, y = np.array(x)[:, None], [0, 1] * 3
    assert DecisionTreeClassifier(splitter=splitter).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(("offset", "scale"), [(1e12, 1), (0, 1e-200), (0, 1e200)])
def test_the_targets_offset_and_scale_do_not_change_the_tree(offset, scale):
    X, y = datasets.make_friedman1(200, rng=1)
    y = np.round(y * 64) / 64  # so that adding the offset is exact
    plain = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    moved = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, offset + scale * y)
    assert (moved.predict(X) - offset) / scale == pytest.approx(plain.predict(X), abs=1e-3)


def test_an_outlier_in_one_node_does_not_blur_the_others():
    X = np.arange(41.0)[:, None]
    y = np.append(1e18, np.repeat([1e-6, 2e-6], 20))
    assert DecisionTreeRegressor(max_depth=2).fit(X, y).predict(X).tolist() == y.tolist()


def test_weights_far_apart_still_give_a_full_tree():
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(60, 2)), rng.integers(3, size=60), 10 ** rng.uniform(-60, 0, 60)
    assert DecisionTreeClassifier().fit(X, y, w).score(X, y) == 1


def test_a_tree_deeper_than_the_recursion_limit_fits_predicts_and_pickles():
    X, y = np.arange(1200.0)[:, None], np.arange(1200) % 2
    tree = pickle.loads(pickle.dumps(DecisionTreeClassifier().fit(X, y)))
    assert tree.get_depth() > 1000
    assert tree.score(X, y) == 1
    assert tree.to_dict()["rows"] == 1200


def test_the_draw_goes_on_past_constant_features_and_favours_none():
    y = np.arange(20) % 2
    X = np.column_stack([np.zeros((20, 30)), y, y + np.arange(20) / 10])
    trees = [DecisionTreeClassifier(max_features=1, random_state=s).fit(X, y) for s in range(60)]
    assert all(tree.score(X, y) == 1 for tree in trees)
    assert 10 < sum(tree.to_dict()["feature"] == 31 for tree in trees) < 50


@pytest.mark.parametrize("n_nodes", [100, 3000])
def test_every_ordered_draw_of_features_is_equally_likely(n_nodes):
    rng = np.random.default_rng(0)
    first, second = np.hstack([draw_features(2, 4, n_nodes, rng) for _ in range(10)])
    counts = np.bincount(4 * first + second, minlength=16).reshape(4, 4)
    assert not counts.diagonal().any()
    assert stats.chisquare(counts[~np.eye(4, dtype=bool)]).pvalue > 1e-6


@pytest.mark.parametrize("X", [[[1.0]] * 3, [[np.nan]] * 3, [["a"]] * 3, [[None]] * 3])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_with_nothing_to_split_on_the_tree_is_one_leaf(X, splitter):
    tree = DecisionTreeClassifier(splitter=splitter).fit(X, ["x", "y", "y"])
    assert tree.to_dict() == {"rows": 3, "value": [1 / 3, 2 / 3], "label": "y"}
    assert tree.feature_importances_.tolist() == [0]


@pytest.mark.parametrize(
    "bad",
    [
        {"criterion": "squared_error"},
        {"splitter": "worst"},
        {"max_depth": 0},
        {"max_depth": 2.5},
        {"max_features": 3},
        {"max_features": 1.5},
        {"max_features": "half"},
        {"max_leaf_nodes": 1},
        {"min_samples_leaf": 0},
        {"min_samples_split": 1},
        {"random_state": "one"},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        DecisionTreeClassifier(**bad).fit([[0, 1], [1, 0]], [0, 1])
