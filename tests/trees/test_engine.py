"""What the fast engine records about each node, and its limits on gain and weight."""

import math

import numpy as np
import pytest
from sklearn import tree as peer

from ensemble_lab._engine.trees.growth import Rules, grow
from ensemble_lab._engine.trees.ranks import RankedTable
from ensemble_lab._engine.trees.segments import radix_order

TASKS = [("squared_error", 0), ("gini", 2), ("gini", 6), ("entropy", 3)]


def make_problem(n_classes, n_values):
    rng = np.random.default_rng(n_classes)
    X = rng.integers(n_values, size=(400, 3)).astype(float)
    y = X.mean(axis=1) / n_values + rng.normal(0, 0.1, len(X))
    if n_classes:
        y = y.argsort().argsort() * n_classes // len(y)
    return X, y, rng.uniform(0.5, 2, len(y))


def grow_two(X, y, w, criterion, n_classes, at_random=False, **limit):
    """Two trees in one batch. The second has the same weights in another unit."""
    rules = Rules(criterion, n_classes, X.shape[1], math.inf, 2, 1, None, at_random, **limit)
    table = RankedTable(X, np.zeros(X.shape[1], dtype=bool))
    return grow(table, [y, y], [w, 1000 * w], rules, np.random.default_rng(0))


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("n_values", [6, 10_000])
@pytest.mark.parametrize("limit", ["min_impurity_decrease", "min_weight_fraction_leaf"])
def test_weights_and_impurities_under_a_limit_are_scikit_learns(
    criterion, n_classes, n_values, limit
):
    X, y, w = make_problem(n_classes, n_values)
    least = 0.03
    if limit == "min_impurity_decrease":
        least = 0.012 if n_classes else 0.0002
    grove = grow_two(X, y, w, criterion, n_classes, **{limit: least})
    model = peer.DecisionTreeClassifier if n_classes else peer.DecisionTreeRegressor
    theirs = model(criterion=criterion, random_state=0, **{limit: least}).fit(X, y, w)
    assert 3 < theirs.get_n_leaves() < 60
    impurity = theirs.tree_.impurity[theirs.apply(X)]
    weight = theirs.tree_.weighted_n_node_samples[theirs.apply(X)]
    impure = impurity > 1e-9  # after rounding, scikit-learn may split a node that is pure
    for unit, leaves in zip([1, 1000], grove.leaves(X), strict=True):
        assert grove.nodes.impurity[leaves] == pytest.approx(impurity)
        assert grove.nodes.weight[leaves[impure]] == pytest.approx(unit * weight[impure])


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("at_random", [False, True])
@pytest.mark.parametrize("n_values", [6, 10_000])
def test_a_gain_is_the_fall_in_weight_times_impurity(criterion, n_classes, at_random, n_values):
    X, y, w = make_problem(n_classes, n_values)
    grove = grow_two(X, y, w, criterion, n_classes, at_random, min_weight_fraction_leaf=0.01)
    nodes = grove.nodes
    mass = nodes.weight * nodes.impurity
    inner = np.flatnonzero(nodes.left != np.arange(len(nodes.left)))
    fall = mass[inner] - mass[nodes.left[inner]] - mass[nodes.left[inner] + 1]
    assert nodes.gain[inner] == pytest.approx(fall, abs=1e-7)
    assert nodes.weight.min() >= 0.01 * w.sum()


@pytest.mark.parametrize("n_bits", [1, 8, 9, 16, 17, 24, 25, 32, 33, 50])
def test_the_radix_order_is_that_of_a_stable_sort(n_bits):
    keys = np.random.default_rng(n_bits).integers(2**n_bits, size=500, dtype=np.uint64)
    keys = np.tile(keys, 2)
    assert radix_order(keys, n_bits).tolist() == keys.argsort(kind="stable").tolist()


@pytest.mark.parametrize("n_rows", [1, 254, 255, 256, 257])
def test_every_cell_can_be_read_back_from_its_rank(n_rows):
    rng = np.random.default_rng(n_rows)
    X = np.column_stack([rng.permutation(n_rows), rng.permutation(n_rows), np.ones((n_rows, 2))])
    X[0, 2] = X[:, 3] = np.nan
    table = RankedTable(X, np.array([False, True, False, False]))
    np.testing.assert_array_equal(np.take_along_axis(table.values, table.ranks, axis=1), X.T)
    assert table.ranks[0].tolist() == X[:, 0].tolist()
    assert table.ranks[1].tolist() == (X[:, 1] + 1).tolist()


@pytest.mark.parametrize("max_depth", [1, 3, 5, math.inf])
def test_rows_reach_the_same_leaves_alone_and_in_any_company(max_depth, monkeypatch):
    monkeypatch.setattr("ensemble_lab._engine.trees.routing.MANY_WALKERS", 0)
    X, y, w = make_problem(0, 6)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    rules = Rules("squared_error", 0, 2, max_depth, 2, 1, None, False)
    table = RankedTable(X, np.array([False, True, False]))
    grove = grow(table, [y, 0 * y, -y], [w] * 3, rules, np.random.default_rng(0))
    alone, walking, all_at_once = (
        np.hstack([list(grove.leaves(rows)) for rows in np.split(X, n_parts)])
        for n_parts in (400, 8, 1)
    )
    assert alone.tolist() == walking.tolist() == all_at_once.tolist()
    assert np.bincount(alone[0])[alone[0]].tolist() == grove.nodes.n_rows[alone[0]].tolist()


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("n_drawn", [2, 3])
def test_random_splits_send_rows_where_they_say(criterion, n_classes, n_drawn, monkeypatch):
    monkeypatch.setattr("ensemble_lab._engine.trees.random_thresholds.PAIRS", 300)
    monkeypatch.setattr("ensemble_lab._engine.trees.blocks.BLOCK_COST", 200)
    X, y, w = make_problem(n_classes, 6)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    rules = Rules(criterion, n_classes, n_drawn, math.inf, 2, 3, None, True)
    table = RankedTable(X, np.array([False, True, False]))
    nodes = grow(table, [y, y], [w, w], rules, np.random.default_rng(0)).nodes
    mass = nodes.weight * nodes.impurity
    inner = np.flatnonzero(nodes.left != np.arange(len(nodes.left)))
    fall = mass[inner] - mass[nodes.left[inner]] - mass[nodes.left[inner] + 1]
    assert nodes.gain[inner] == pytest.approx(fall, abs=1e-7)
    assert len(inner) > 50 and nodes.n_rows.min() == 3


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_missing_cells_do_not_favour_one_random_category(criterion, n_classes):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((100, 1)) < 0.7, np.nan, rng.integers(5, size=(100, 1)))
    y = rng.integers(2, size=100) if n_classes else rng.normal(size=100)
    rules = Rules(criterion, n_classes, 1, 1, 2, 1, None, True)
    grove = grow(RankedTable(X, np.array([True])), [y] * 300, [np.ones(100)] * 300, rules, rng)
    _, counts = np.unique(grove.nodes.threshold[:300], return_counts=True)
    assert len(counts) == 5 and counts.max() < 120
