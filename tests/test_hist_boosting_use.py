"""Histogram boosting as it is used: tables, weights, losses, stopping, warm starts and errors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble

from ensemble_lab import HistGradientBoostingClassifier as Classifier
from ensemble_lab import HistGradientBoostingRegressor as Regressor
from ensemble_lab._engine.histogram import binning
from ensemble_lab.explain import partial_dependence

RNG = np.random.default_rng(0)
X = RNG.normal(size=(500, 3))
Y = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=500)
LABELS = np.array(["low", "middle", "high"])[np.digitize(Y, [0, 2])]
TOWNS = RNG.choice(list("abcdef"), 500, p=[0.1, 0.2, 0.1, 0.2, 0.1, 0.3])
IN_SET = np.isin(TOWNS, list("ace")).astype(float)
STUMP = {"max_iter": 1, "max_leaf_nodes": 2, "learning_rate": 1}


@pytest.mark.parametrize("like", [-1.0, 1.0])
def test_missing_cells_go_with_the_rows_that_they_resemble(like):
    x = np.repeat([-1, 1, np.nan], [60, 30, 30])[:, None]
    y = np.nan_to_num(x[:, 0], nan=like)
    assert Regressor(**STUMP).fit(x, y).predict(x) == pytest.approx(y)


def test_being_missing_can_be_the_split_and_an_empty_column_does_no_harm():
    x = np.column_stack([np.where(IN_SET, np.nan, X[:, 0]), np.full(500, np.nan)])
    model = Regressor(**STUMP).fit(x, IN_SET)
    assert model.predict([[np.nan, 1], [-1e9, 1], [1e9, np.nan]]) == pytest.approx([1, 0, 0])


@pytest.mark.parametrize("cut", [-0.5, 0.5])
def test_a_first_missing_cell_goes_to_the_larger_child(cut):
    model = Regressor(**STUMP).fit(X, X[:, 0] > cut)
    assert model.predict([[np.nan, 0, 0]]) == model.predict([[0, 0, 0]])


@pytest.mark.parametrize(
    ("frame", "column"),
    [
        (pd.DataFrame, list),
        (pd.DataFrame, pd.Categorical),
        (pl.DataFrame, list),
        (pl.DataFrame, lambda cells: pl.Series(cells, dtype=pl.Categorical)),
    ],
)
def test_one_split_separates_a_set_of_categories_and_new_ones_count_as_missing(frame, column):
    model = Regressor(**STUMP).fit(frame({"x": X[:, 0], "town": column(TOWNS.tolist())}), IN_SET)
    new = frame({"town": column(["e", "b", "a", "unseen", None]), "x": np.zeros(5)})
    assert model.predict(new) == pytest.approx([1, 0, 1, 0, 0])
    assert model.is_categorical_.tolist() == [False, True]
    assert model.feature_importances_.tolist() == [0, 1]


@pytest.mark.parametrize(
    "chosen", [["code"], pd.Index(["code"]), [1], np.array([1]), [False, True], np.arange(2) > 0]
)
def test_columns_of_numbers_can_be_declared_categorical(chosen):
    codes = np.array([-3, 0, 2.5, 7, 1000, 1001])[np.unique(TOWNS, return_inverse=True)[1]]
    frame = pd.DataFrame({"x": X[:, 0], "code": codes})
    model = Regressor(**STUMP, categorical_features=chosen).fit(frame, IN_SET)
    assert model.predict(frame) == pytest.approx(IN_SET)
    assert model.predict([[0, 2.4], [0, 5000]]) == pytest.approx([0, 0])


def test_categories_beyond_max_bins_share_the_bin_of_missing_cells():
    names = [TOWNS[i] if IN_SET[i] else f"only {i}" for i in range(500)]
    model = Regressor(**STUMP, max_bins=3).fit(pd.DataFrame({"name": names}), IN_SET)
    assert model.predict(pd.DataFrame({"name": [*names, "new"]})) == pytest.approx([*IN_SET, 0])


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (["twon"], "names the column 'twon', but X has only"),
        ([2], "index 2, but the columns of X are 0 to 1"),
        ([True], "mask of length 1, but X has 2 columns"),
        ([0, "town"], "must be 'from_dtype', None, or a list"),
        ("town", "must be 'from_dtype', None, or a list"),
        (None, "Column 'town' holds categories such as 'a', but categorical_features leaves"),
    ],
)
def test_a_wrong_choice_of_categorical_columns_is_explained(chosen, message):
    with pytest.raises(ValueError, match=message):
        Regressor(categorical_features=chosen).fit(pd.DataFrame({"x": Y, "town": TOWNS}), Y)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_a_whole_weight_counts_as_that_many_rows_and_zero_as_none(loss):
    times = np.random.default_rng(1).integers(4, size=500)
    settings = {"max_iter": 5, "max_leaf_nodes": 6, "min_samples_leaf": 1, "max_bins": 16}
    weighted = Regressor(loss, **settings).fit(X, Y, times)
    repeated = Regressor(loss, **settings).fit(X.repeat(times, axis=0), Y.repeat(times))
    assert weighted.predict(X) == pytest.approx(repeated.predict(X))
    assert weighted._trees[0].weight.tolist() == repeated._trees[0].weight.tolist()


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_units_of_weights_and_targets_do_not_matter(unit):
    expected = Regressor(max_iter=5).fit(X, Y).predict(X)
    model = Regressor(max_iter=5)
    assert model.fit(X, Y * unit).predict(X) / unit == pytest.approx(expected)
    assert model.fit(X, Y, np.full(500, unit)).predict(X) == pytest.approx(expected)


def test_class_weights_multiply_the_rows_weights():
    by_row = Classifier(max_iter=3).fit(X, LABELS, np.where(LABELS == "high", 4, 1))
    by_class = Classifier(max_iter=3, class_weight={"high": 4}).fit(X, LABELS)
    assert by_class.predict_proba(X) == pytest.approx(by_row.predict_proba(X))
    balanced = Classifier(max_iter=1, class_weight="balanced").fit(0 * X, LABELS)
    assert balanced.predict_proba(X[:1])[0] == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.9])
def test_a_leaf_takes_the_quantile_of_its_rows(quantile):
    y = 10 * IN_SET + Y
    model = Regressor("quantile", quantile=quantile, **STUMP).fit(IN_SET[:, None], y)
    expected = [np.quantile(y[side == IN_SET], quantile, method="inverted_cdf") for side in (0, 1)]
    assert model.predict([[0], [1]]) == pytest.approx(expected)


def test_the_absolute_error_ignores_outliers_and_learns_when_most_targets_are_equal():
    y = np.where(np.arange(500) < 10, 1e6, IN_SET)
    model = Regressor("absolute_error", **STUMP).fit(IN_SET[:, None], y)
    assert model.predict([[0], [1]]) == pytest.approx([0, 1])


def test_separable_classes_and_constant_targets_stay_finite():
    model = Classifier(learning_rate=50, max_iter=20).fit(IN_SET[:, None], IN_SET)
    assert model.predict_proba([[0], [1]]) == pytest.approx(np.eye(2))
    assert Regressor(max_iter=3).fit(X, np.full(500, 0.1)).predict(X[:2]).tolist() == [0.1, 0.1]
    with pytest.raises(ValueError, match="overflowed in round .* lower the learning_rate"):
        Regressor(learning_rate=1e30).fit(X, Y)


def test_early_stopping_holds_out_rows_and_auto_needs_a_large_table():
    model = Regressor(early_stopping=True, learning_rate=0.5, random_state=0).fit(X, Y)
    assert len(model.train_score_) == len(model.validation_score_) == model.n_iter_ + 1 < 100
    assert model._trees[0].weight[0] == 450
    model.set_params(validation_fraction=None, tol=0.05).fit(X, Y)
    assert (model._trees[0].weight[0], len(model.validation_score_)) == (500, 0)
    assert model.n_iter_ < 100
    for copies, stops in [(20, False), (21, True)]:
        model = Regressor(max_iter=1).fit(np.tile(X, (copies, 1)), np.tile(Y, copies))
        assert model.do_early_stopping_ is stops
        assert len(model.train_score_) == (2 if stops else 0)


def test_a_warm_start_continues_as_one_long_fit_and_stages_are_shorter_fits():
    settings = {"max_features": 0.5, "early_stopping": True, "random_state": 3}
    whole = Classifier(max_iter=6, **settings).fit(X, LABELS)
    warm = Classifier(max_iter=2, warm_start=True, **settings).fit(X, LABELS)
    for method in ("predict", "predict_proba", "decision_function"):
        stages = list(getattr(whole, f"staged_{method}")(X))
        assert len(stages) == 6
        assert np.array_equal(stages[1], getattr(warm, method)(X))
    warm.set_params(max_iter=6).fit(X, LABELS)
    assert np.array_equal(warm.predict_proba(X), whole.predict_proba(X))
    assert np.array_equal(warm.validation_score_, whole.validation_score_)


@pytest.mark.parametrize(
    ("change", "labels", "message"),
    [
        ({"max_iter": 1}, LABELS, "at least the 2 rounds"),
        ({"max_bins": 9}, LABELS, "keeps the bins of the first fit"),
        ({"categorical_features": [0]}, LABELS, "keeps the bins of the first fit"),
        ({}, TOWNS, "the label 'a', but the model knows only"),
    ],
)
def test_a_warm_start_that_cannot_continue_leaves_the_model_as_it_was(change, labels, message):
    model = Classifier(max_iter=2, warm_start=True).fit(X, LABELS)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**{"max_iter": 4} | change).fit(X, labels)
    assert np.array_equal(model.predict_proba(X), before)


def test_each_node_draws_its_own_features():
    model = Regressor(max_iter=30, max_features=0.01, random_state=0).fit(X, Y)
    assert {tree.feature[0] for tree in model._trees} == {0, 1, 2}
    assert len(set(model._trees[0].feature[model._trees[0].split_nodes])) > 1


def test_the_bins_of_a_large_table_come_from_a_seeded_sample(monkeypatch):
    monkeypatch.setattr(binning, "SAMPLE_ROWS", 100)
    first, again, other = (Regressor(max_iter=5, random_state=s).fit(X, Y) for s in (0, 0, 1))
    assert np.array_equal(first.predict(X), again.predict(X))
    assert first.score(X, Y) != other.score(X, Y) == pytest.approx(first.score(X, Y), abs=0.05)


@pytest.mark.parametrize(
    ("settings", "extra", "message"),
    [
        ({"loss": "quantile"}, {}, r"quantile must be a number in \(0, 1\), got None"),
        ({"max_bins": 256}, {}, "max_bins must be at most 255"),
        ({"categorical_features": ["x"]}, {}, "X has no column names"),
        ({}, {"X_val": X}, "needs both X_val and y_val"),
        ({}, {"X_val": X, "y_val": Y[1:]}, "In the validation data: X has 500 rows but y has 499"),
        ({"early_stopping": False}, {"X_val": X, "y_val": Y}, "early_stopping is False"),
    ],
)
def test_bad_settings_name_their_cause(settings, extra, message):
    with pytest.raises(ValueError, match=message):
        Regressor(**settings).fit(X, Y, **extra)


def bent_table(seed):
    """The target mostly rises with column 0 and falls with column 1, but not everywhere."""
    rng = np.random.default_rng(seed)
    X = rng.integers(30, size=(400, 3)) / 30
    y = 2 * X[:, 0] + np.sin(12 * X[:, 0]) * X[:, 2] - X[:, 1] + rng.normal(0, 0.5, 400)
    return X, y


@pytest.mark.parametrize("kind", ["Regressor", "Classifier"])
@pytest.mark.parametrize("seed", range(2))
def test_monotonic_constraints_give_scikit_learns_model(kind, seed):
    X, y = bent_table(seed)
    y = y > 0.5 if kind == "Classifier" else y
    settings = {"max_iter": 6, "max_leaf_nodes": 8, "monotonic_cst": [1, -1, 0]}
    ours = (Regressor if kind == "Regressor" else Classifier)(**settings).fit(X, y)
    theirs = getattr(ensemble, f"HistGradientBoosting{kind}")(**settings).fit(X, y)
    output = "predict" if kind == "Regressor" else "decision_function"
    assert getattr(ours, output)(X) == pytest.approx(getattr(theirs, output)(X), abs=1e-5)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_constrained_column_whose_missing_cells_stand_out_gives_scikit_learns_model(direction):
    X, y = bent_table(0)
    X[::4, 0] = np.nan
    y[::4] -= 5 * direction
    settings = {"max_iter": 6, "max_leaf_nodes": 4, "monotonic_cst": [direction, 0, 0]}
    theirs = ensemble.HistGradientBoostingRegressor(**settings).fit(X, y)
    assert Regressor(**settings).fit(X, y).predict(X) == pytest.approx(theirs.predict(X), abs=1e-5)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_every_rows_curve_obeys_the_constraints(loss):
    X, y = bent_table(0)
    X[::9, 0] = np.nan
    frame = pd.DataFrame(X, columns=["up", "down", "free"]).assign(town=list("abcd") * 100)
    model = Regressor(
        loss, max_iter=15, min_samples_leaf=3, monotonic_cst={"up": 1, "down": -1}
    ).fit(frame, y + (frame["town"] == "b"), sample_weight=1 + X[:, 2])
    up, down, free = (
        np.diff(partial_dependence(model, frame, name, n_points=30).individual)
        for name in ("up", "down", "free")
    )
    assert up.min() >= 0 < up.max() and down.max() <= 0 > down.min()
    assert free.min() < 0 < free.max()


@pytest.mark.parametrize(
    ("constraints", "y", "message"),
    [
        ([1], [0, 1, 0], "one entry for each of the 2 columns"),
        ([2, 0], [0, 1, 0], "one of -1, 0, 1, got 2"),
        ({"age": 1}, [0, 1, 0], "names the column 'age'"),
        ({"town": 1}, [0, 1, 0], "'town', but its categories have no order"),
        ({"size": 1}, [0, 1, 2], "only two classes"),
    ],
)
def test_a_constraint_that_cannot_be_kept_is_refused(constraints, y, message):
    X = pd.DataFrame({"size": [1, 2, 3], "town": list("abc")})
    with pytest.raises(ValueError, match=message):
        Classifier(monotonic_cst=constraints).fit(X, y)
