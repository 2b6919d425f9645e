import numpy as np
import pytest
from sklearn import ensemble

from ensemble_lab import GradientBoostingClassifier, GradientBoostingRegressor, datasets
from ensemble_lab._engine.estimator.weighting import quantile_by_group

SETTINGS = {"n_estimators": 12, "learning_rate": 0.3, "max_depth": 2, "min_samples_leaf": 10}


def test_regression_is_scikit_learns():
    X, y = datasets.make_friedman1(200, rng=0)
    ours = GradientBoostingRegressor(**SETTINGS).fit(X, y)
    theirs = ensemble.GradientBoostingRegressor(**SETTINGS).fit(X, y)
    assert np.allclose(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))
    assert ours.train_score_ == pytest.approx(theirs.train_score_)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize("make", [datasets.make_twonorm, datasets.make_waveform])
def test_classification_is_scikit_learns(make):
    X, y = make(300, rng=0)
    w = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = GradientBoostingClassifier(**SETTINGS).fit(X, y, w)
    theirs = ensemble.GradientBoostingClassifier(**SETTINGS).fit(X, y, w)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert np.array_equal(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))


def test_early_stopping_keeps_the_best_round():
    X, y = datasets.make_moons(200, rng=0, noise=0.4)
    model = GradientBoostingClassifier(n_estimators=500, n_iter_no_change=5, tol=0, random_state=0)
    held_out = model.fit(X, y).validation_score_
    assert model.n_estimators_ == len(model.estimators_) == held_out.argmin() + 1
    assert len(held_out) == model.n_estimators_ + 5 < 500


def test_subsampling_grows_each_tree_on_a_share_of_the_rows():
    X, y = datasets.make_friedman1(100, rng=0)
    model = GradientBoostingRegressor(n_estimators=4, subsample=0.3, random_state=0).fit(X, y)
    assert [tree.to_dict()["rows"] for tree in model.estimators_[:, 0]] == [30] * 4


def test_a_large_offset_only_shifts_the_predictions():
    X, y = datasets.make_friedman1(200, rng=0)
    plain, shifted = (GradientBoostingRegressor(**SETTINGS).fit(X, y + c) for c in (0, 1e10))
    assert shifted.predict(X) - 1e10 == pytest.approx(plain.predict(X), abs=1e-3)


def test_separable_classes_stay_finite_over_many_rounds():
    X, y = np.arange(9.0)[:, None], np.arange(9) // 3
    model = GradientBoostingClassifier(n_estimators=150, learning_rate=1).fit(X, y)
    assert model.predict_proba(X) == pytest.approx(np.eye(3)[y])


@pytest.mark.parametrize(
    "bad",
    [
        {"learning_rate": 0},
        {"subsample": 1.5},
        {"n_iter_no_change": 0},
        {"validation_fraction": 0.1, "n_iter_no_change": 2},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        GradientBoostingRegressor(**bad).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("loss", "alpha"), [("absolute_error", 0.9), ("huber", 0.8), ("quantile", 0.15)]
)
def test_each_loss_is_scikit_learns(loss, alpha, weighted):
    X, y = datasets.make_friedman1(201, rng=0)
    X = X[:, 3:4]  # Signs as targets make many ties, and both break those within a column alike.
    w = np.random.default_rng(0).uniform(0.5, 2, len(y)) if weighted else None
    settings = SETTINGS | {"loss": loss, "alpha": alpha, "n_estimators": 6}
    ours = GradientBoostingRegressor(**settings).fit(X, y, w)
    theirs = ensemble.GradientBoostingRegressor(**settings).fit(X, y, w)
    assert np.allclose(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))
    assert ours.train_score_ == pytest.approx(theirs.train_score_)


@pytest.mark.parametrize("loss", ["absolute_error", "huber", "quantile"])
def test_each_loss_does_as_well_as_scikit_learns_on_concrete(loss):
    table = datasets.load("concrete")
    X, X_test, y, y_test = datasets.train_test_split(table.X, table.y, 0.25, 0)
    settings = {"n_estimators": 40, "learning_rate": 0.2, "subsample": 0.8, "random_state": 0}
    ours, theirs = (
        model(loss=loss, **settings).fit(X, y).predict(X_test) - y_test
        for model in (GradientBoostingRegressor, ensemble.GradientBoostingRegressor)
    )
    assert np.abs(ours).mean() == pytest.approx(np.abs(theirs).mean(), rel=0.12)
    assert np.mean(ours > 0) == pytest.approx(np.mean(theirs > 0), abs=0.07)


@pytest.mark.parametrize("q", [1e-12, 0.1, 0.5, 0.9])
def test_a_whole_weight_counts_as_repeats_in_a_quantile(q):
    rng = np.random.default_rng(0)
    values, weights, groups = rng.normal(size=90), rng.integers(3, size=90), rng.integers(1, 9, 90)
    found = quantile_by_group(values, weights / 7, groups, 9, q)
    assert np.isnan(found[0])
    for group in range(1, 9):
        repeated = values.repeat(np.where(groups == group, weights, 0))
        assert found[group] == np.quantile(repeated, q, method="inverted_cdf")


def test_the_exponential_loss_is_scikit_learns():
    X, y = datasets.make_twonorm(300, rng=0)
    w = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = GradientBoostingClassifier(loss="exponential", **SETTINGS).fit(X, y, w)
    theirs = ensemble.GradientBoostingClassifier(loss="exponential", **SETTINGS).fit(X, y, w)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X))
    with pytest.raises(ValueError, match="needs two classes"):
        ours.fit(X, np.arange(300) % 3)


@pytest.mark.parametrize("make", [datasets.make_twonorm, datasets.make_waveform])
def test_a_tolerance_stops_about_where_scikit_learns_does(make):
    X, y = make(2000, rng=0)
    settings = {"max_depth": 1, "n_iter_no_change": 5, "tol": 0.04, "validation_fraction": 0.7}
    ours, theirs = (
        model(n_estimators=300, random_state=0, **settings).fit(X, y).n_estimators_
        for model in (GradientBoostingClassifier, ensemble.GradientBoostingClassifier)
    )
    assert ours == pytest.approx(theirs, rel=0.2)
