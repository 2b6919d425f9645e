"""Every split of the batched growth is a best split, by the plain search's definition."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ensemble_lab import ExtraTreesClassifier, ExtraTreesRegressor
from ensemble_lab._engine.trees import counting, search, sorting
from ensemble_lab.forest import RandomForestClassifier, RandomForestRegressor
from ensemble_lab.trees import DecisionTreeClassifier, DecisionTreeRegressor
from ensemble_lab.trees.impurity import impurity_decrease
from ensemble_lab.trees.split import best_split, thresholds

KINDS = ["continuous", "few values", "mostly zero", "missing", "categories"]
TASKS = [("gini", 2), ("gini", 5), ("entropy", 2), ("entropy", 4), ("squared_error", 0)]


def make_table(kind, rng, n=36):
    X = rng.normal(size=(n, 3))
    if kind == "few values":
        X = X.round()
    if kind == "mostly zero":
        X = np.where(X > 0.4, X, 0) * [1, 1, -1]
    if kind in ("missing", "categories"):
        X = np.where(rng.random(X.shape) < [0.3, 0.1, 0], np.nan, (2 * X).round().clip(-3, 2))
    categorical = [0, 2] if kind == "categories" else []
    return X, pd.DataFrame(X).astype(dict.fromkeys(categorical, "category")), categorical


def make_targets(n_classes, rng, n=36):
    return rng.integers(n_classes, size=n) if n_classes else rng.normal(size=n)


def goes_left(node, X):
    x = X[:, node["feature"]]
    left = x != node["category"] if "category" in node else x <= node["threshold"]
    return np.where(np.isnan(x), node["missing"] == "left", left)


def replay(node, X, rows):
    """Every node, with the training rows that reach it."""
    yield node, rows
    if "label" not in node:
        left = goes_left(node, X[rows])
        yield from replay(node["left"], X, rows[left])
        yield from replay(node["right"], X, rows[~left])


def every_split(X, features, categorical, min_rows):
    for j in features:
        x, missing = X[:, j], np.isnan(X[:, j])
        if j in categorical:
            sides = [x == category for category in np.unique(x[~missing])]
        else:
            sides = [x > t for t in thresholds(x[~missing])]
        if missing.any():
            sides += [side | missing for side in sides] + [missing]
        yield from (side for side in sides if min(side.sum(), (~side).sum()) >= min_rows)


def check_tree(tree, X, y, w, categorical=(), own_feature_only=False):
    for node, rows in replay(tree.to_dict(), X, np.flatnonzero(w)):
        assert node["rows"] == len(rows) >= tree.min_samples_leaf
        outputs = y[rows, None] == tree.classes_ if hasattr(tree, "classes_") else y[rows]
        assert node["value"] == pytest.approx(np.average(outputs, axis=0, weights=w[rows]))
        leaf = "label" in node
        features = [node["feature"]] if own_feature_only and not leaf else range(X.shape[1])
        sides = list(every_split(X[rows], features, categorical, tree.min_samples_leaf))
        if leaf:
            assert len(set(y[rows])) == 1 or not sides
            continue
        chosen, *gains = (
            impurity_decrease(y[rows], side, tree.criterion, w[rows])
            for side in [goes_left(node, X[rows]), *sides]
        )
        assert chosen == pytest.approx(max(gains), abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("seed", range(3))
def test_a_tree_makes_best_splits_until_none_is_left(kind, criterion, n_classes, seed):
    rng = np.random.default_rng([seed, n_classes, KINDS.index(kind)])
    (X, frame, categorical), y = make_table(kind, rng), make_targets(n_classes, rng)
    w = [np.ones(len(y)), rng.integers(3, size=len(y)), rng.exponential(size=len(y))][seed]
    model = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    tree = model(criterion=criterion, min_samples_leaf=[3, 1, 2][seed], random_state=seed)
    check_tree(tree.fit(frame, y, w), X, y, w, categorical)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("max_features", [1, None])
def test_trees_grown_in_one_batch_make_best_splits(kind, n_classes, max_features):
    rng = np.random.default_rng([n_classes, KINDS.index(kind)])
    (X, frame, categorical), y = make_table(kind, rng), make_targets(n_classes, rng)
    model = RandomForestClassifier if n_classes else RandomForestRegressor
    forest = model(3, max_features=max_features, random_state=0).fit(frame, y)
    for tree, sample in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        counts = np.bincount(sample, minlength=len(y))
        check_tree(tree, X, y, counts, categorical, own_feature_only=max_features == 1)


ALWAYS_SORT = [(search, "COUNTING_COST", 1e9)]
ALWAYS_COUNT = [(search, "COUNTING_COST", -1e9)]
IN_SMALL_PARTS = [(search, "PAIRS", 40), (search, "BINS", 2000), (counting, "STEP", 1)]
SETTINGS = [
    ALWAYS_SORT,
    ALWAYS_SORT + IN_SMALL_PARTS,
    [*ALWAYS_SORT, (sorting, "FEW_CLASSES", 0)],
    ALWAYS_COUNT,
    ALWAYS_COUNT + IN_SMALL_PARTS,
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("criterion", "n_classes"), [*TASKS, ("gini", 3), ("gini", 30)])
def test_the_settings_for_speed_do_not_change_the_trees(kind, criterion, n_classes, monkeypatch):
    rng = np.random.default_rng(n_classes)
    (_, frame, _), y = make_table(kind, rng, 60), make_targets(n_classes, rng, 60)
    model = RandomForestClassifier if n_classes else RandomForestRegressor
    forest = model(2, criterion=criterion, max_features=2, random_state=0)
    expected = [tree.to_dict() for tree in forest.fit(frame, y).estimators_]
    for setting in SETTINGS:
        with monkeypatch.context() as patch:
            for change in setting:
                patch.setattr(*change)
            assert [tree.to_dict() for tree in forest.fit(frame, y).estimators_] == expected


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_tree_of_many_classes_makes_best_splits(kind, criterion):
    rng = np.random.default_rng(KINDS.index(kind))
    (X, frame, categorical), y = make_table(kind, rng), make_targets(12, rng)
    w = rng.exponential(size=len(y))
    tree = DecisionTreeClassifier(criterion=criterion, random_state=0).fit(frame, y, w)
    check_tree(tree, X, y, w, categorical)


@pytest.mark.parametrize("setting", [ALWAYS_SORT, ALWAYS_COUNT])
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_a_row_of_tiny_weight_still_gets_its_own_leaf(setting, criterion, n_classes, monkeypatch):
    monkeypatch.setattr(*setting[0])
    rng = np.random.default_rng(n_classes)
    X, y = np.arange(30.0)[:, None], make_targets(n_classes, rng, 30)
    model = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    tree = model(criterion=criterion).fit(X, y, 10 ** rng.uniform(-60, 0, 30))
    assert tree.predict(X) == pytest.approx(y)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("max_features", [1, None])
def test_random_thresholds_still_split_until_pure(kind, n_classes, max_features):
    rng = np.random.default_rng(n_classes)
    (X, frame, categorical), y = make_table(kind, rng), make_targets(n_classes, rng)
    model = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    tree = model(splitter="random", max_features=max_features, random_state=0).fit(frame, y)
    for node, rows in replay(tree.to_dict(), X, np.arange(len(y))):
        assert node["rows"] == len(rows) > 0
        if "label" in node and len(set(y[rows])) > 1:
            assert not list(every_split(X[rows], range(3), categorical, 1))


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
@pytest.mark.parametrize("values", [(0, 1), (3, 300), (-0.5, 2.5), (1, 2, np.nan)])
@pytest.mark.parametrize("weighted", [False, True])
def test_on_two_values_a_random_split_is_a_best_split(criterion, n_classes, values, weighted):
    """Every threshold then sends the same rows right, so only the choice of feature is left."""
    rng = np.random.default_rng(n_classes)
    X, y = rng.choice(values[:2], size=(150, 4)).astype(float), make_targets(n_classes, rng, 150)
    X[X[:, 0] == values[0], 0] = values[-1] if len(values) > 2 else values[0]
    w = rng.exponential(size=len(y)) if weighted else np.ones(len(y))
    model = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    check_tree(model(criterion=criterion, splitter="random", random_state=0).fit(X, y, w), X, y, w)


@pytest.mark.parametrize("model", [ExtraTreesClassifier, ExtraTreesRegressor])
@pytest.mark.parametrize("unit", [1, 0.1])
def test_random_thresholds_are_uniform_and_ties_go_to_any_feature(model, unit):
    X = unit * np.array([[10, 10, 10], [20, 20, 20]])
    forest = model(600, max_features=None, random_state=0).fit(X, [0, 1])
    roots = pd.DataFrame([tree.to_dict() for tree in forest.estimators_])
    assert stats.kstest(roots["threshold"] / unit, stats.uniform(10, 10).cdf).pvalue > 1e-4
    assert stats.chisquare(np.bincount(roots["feature"], minlength=3)).pvalue > 1e-4


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_the_root_is_the_split_of_the_plain_search(criterion, n_classes):
    rng = np.random.default_rng(n_classes)
    X, y, w = rng.normal(size=(60, 4)), make_targets(n_classes, rng, 60), rng.random(60)
    model = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    root = model(criterion=criterion, max_depth=1).fit(X, y, w).to_dict()
    assert (root["feature"], root["threshold"]) == best_split(X, y, range(4), criterion, w)
