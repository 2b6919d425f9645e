"""Histogram boosting: the plain functions by hand, and the estimators against them and peers."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble

from ensemble_lab import HistGradientBoostingClassifier as Classifier
from ensemble_lab import HistGradientBoostingRegressor as Regressor
from ensemble_lab import hist_gradient_boosting as plain
from ensemble_lab._engine.histogram import binning, growth, slots, sums


def table(n_rows=600, n_features=5, seed=0, integers=False):
    """Features and a noisy quantity that depends on the first three."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    if integers:
        X = np.round(2 * X).clip(-3, 3)
    return X, X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + rng.normal(size=n_rows)


def classes_of(quantity, n_classes):
    return np.digitize(quantity, np.quantile(quantity, np.arange(1, n_classes) / n_classes))


def with_holes(X, share=0.15, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def beside_scikit_learn(kind, X, y, weights=None, **settings):
    settings = {"max_iter": 6, "max_leaf_nodes": 8, "early_stopping": False} | settings
    peer = getattr(ensemble, kind.__name__)
    return kind(**settings).fit(X, y, weights), peer(**settings).fit(X, y, weights)


def test_gradients_and_hessians_are_the_derivatives_of_the_log_loss():
    y, at, step = np.array([0, 1, 1, 0]), np.array([-2.0, 0.0, 3.0, 1.5]), 1e-4
    below, here, above = (np.logaddexp(0, s) - y * s for s in (at - step, at, at + step))
    g, h = plain.gradients_and_hessians(y, at)
    assert g == pytest.approx((above - below) / (2 * step))
    assert h == pytest.approx((above - 2 * here + below) / step**2, rel=1e-4)
    assert np.array_equal(plain.gradients_and_hessians([1, 1], [-1e4, 1e4]), [[-1, 0], [0, 0]])


def test_edges_are_midpoints_or_quantiles_and_a_value_on_one_goes_lower():
    assert plain.bin_edges([3, 1, 1, 7], 3).tolist() == [2, 5]
    assert plain.bin_edges([4, 4], 3).tolist() == []
    assert plain.bin_edges(np.arange(12), 4).tolist() == [2.5, 5.5, 8.5]
    assert plain.bin_column([1, 2, 2.1, 5, 9], [2, 5]).tolist() == [0, 0, 1, 1, 2]


def test_the_gain_is_the_fall_of_the_approximate_loss_at_the_leaf_values():
    def lowest(G, H):
        v = np.linspace(-3, 3, 60_001)
        loss = G * v + (H + 1) * v**2 / 2
        assert plain.leaf_value(G, H, l2=1) == pytest.approx(v[loss.argmin()], abs=1e-4)
        return loss.min()

    fall = lowest(1, 5) - lowest(-3, 2) - lowest(4, 3)
    assert plain.split_gain(-3, 2, 4, 3, l2=1) == pytest.approx(fall)


def test_the_best_split_of_a_histogram_by_hand():
    G, H = plain.histogram([0, 2, 2, 3], [-2, 1, 0, 1], [1, 1, 1, 1], n_bins=5)
    assert (G.tolist(), H.tolist()) == ([-2, 0, 1, 1, 0], [1, 0, 2, 1, 0])
    assert plain.best_histogram_split(G, H) == (0, pytest.approx(8 / 3))
    assert plain.best_histogram_split(G, H, counts=H, min_samples_leaf=2) is None
    assert plain.best_histogram_split(H, H) is None


@pytest.mark.parametrize("seed", range(8))
def test_the_estimator_grows_the_plain_trees(seed):
    rng = np.random.default_rng(seed)
    X, quantity = table(rng.integers(100, 400), 3, seed, integers=seed % 2)
    y = classes_of(quantity, 2)
    leaves, least, bins = rng.integers(2, 12), rng.integers(1, 15), rng.integers(2, 24)
    l2 = rng.choice([0, 0.5, 5])
    start, trees = plain.boost(X, y, 4, 0.3, leaves, l2, least, bins)
    model = Classifier(
        max_iter=4,
        learning_rate=0.3,
        max_leaf_nodes=leaves,
        l2_regularization=l2,
        min_samples_leaf=least,
        max_bins=bins,
    ).fit(X, y)
    X_new = np.vstack([X, table(200, 3, seed=99)[0]])
    expected = plain.boosted_scores(X_new, start, trees, 0.3)
    assert model.decision_function(X_new) == pytest.approx(expected, abs=1e-7)
    assert model._trees[0].gain[0] == pytest.approx(trees[0].gain)
    assert model._trees[0].threshold[0] == trees[0].threshold


@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
@pytest.mark.parametrize("holes", [0, 0.15])
def test_on_small_integers_it_predicts_as_lightgbm_and_xgboost(task, holes):
    X, y = table(1500, integers=True)
    X = with_holes(X, holes)
    kind = Regressor
    if task == "Classifier":
        kind, y = Classifier, classes_of(y, 2)
    ours = kind(max_iter=10, max_leaf_nodes=8, min_samples_leaf=1)
    shared = {"n_estimators": 10, "learning_rate": 0.1, "n_jobs": 1}
    # LightGBM drops a feature below a node where it had no gain, which a penalty makes common.
    light = getattr(lightgbm, f"LGBM{task}")(
        **shared, reg_lambda=0, num_leaves=8, min_child_samples=1, min_data_in_bin=1, verbose=-1
    )
    extreme = getattr(xgboost, f"XGB{task}")(
        **shared,
        reg_lambda=2,
        max_leaves=8,
        max_depth=0,
        grow_policy="lossguide",
        min_child_weight=1e-3,
        base_score=y.mean(),
    )
    assert light.fit(X, y).booster_.predict(X, raw_score=True) == pytest.approx(
        scores(ours.fit(X, y), X), abs=1e-5
    )
    assert extreme.fit(X, y).predict(X, output_margin=True) == pytest.approx(
        scores(ours.set_params(l2_regularization=2).fit(X, y), X), abs=1e-5
    )


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"max_leaf_nodes": None, "max_depth": 4, "l2_regularization": 3},
        {"max_leaf_nodes": 31, "max_depth": 3, "max_bins": 7, "learning_rate": 0.5},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_classes", [None, 2, 4])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_scores_as_scikit_learn_with_missing_cells_and_weights(settings, n_classes, weighted):
    X, y = table()
    X = with_holes(X)
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y)) if weighted else None
    kind, y = (Classifier, classes_of(y, n_classes)) if n_classes else (Regressor, y)
    ours, peer = beside_scikit_learn(kind, X, y, weights, **settings)
    assert scores(ours, X) == pytest.approx(scores(peer, X), abs=1e-5)


@pytest.mark.parametrize("kind", [Classifier, Regressor])
@pytest.mark.parametrize("holes", [0, 0.1])
def test_it_splits_sets_of_categories_as_scikit_learn(kind, holes):
    rng = np.random.default_rng(1)
    X, y = table(1500)
    X[:, 3] = rng.geometric(0.15, len(X))  # Some of these are rare.
    X[:, 4] = rng.integers(5, size=len(X))
    y = y + 2 * np.sin(5 * X[:, 3]) + (X[:, 4] % 2)
    X, y = with_holes(X, holes), (classes_of(y, 2) if kind is Classifier else y)
    ours, peer = beside_scikit_learn(kind, X, y, categorical_features=[3, 4])
    assert scores(ours, X) == pytest.approx(scores(peer, X), abs=1e-5)
    assert ours.is_categorical_.tolist() == peer.is_categorical_.tolist()


def test_it_scores_as_scikit_learn_on_several_blocks_of_rows_and_strips_of_features():
    X, y = table(sums.BLOCK_ROWS + 1500, slots.STRIP_COLUMNS + 3)
    X = with_holes(X[:, ::-1], 0.05)
    ours, peer = beside_scikit_learn(Classifier, X, y > 0, max_iter=3, min_samples_leaf=900)
    assert scores(ours, X) == pytest.approx(scores(peer, X), abs=1e-5)


def mixed_table(rng, n_rows):
    """Numbers, counts, one-hot columns and, last, two columns of categories. Many gains tie."""
    X, y = table(n_rows, 3, rng.integers(1000), integers=rng.random() < 0.5)
    counts = rng.poisson(rng.gamma(1, size=5), size=(n_rows, 5))
    one_hot = np.eye(4)[rng.integers(4, size=n_rows)]
    categories = rng.geometric([0.4, 0.1], size=(n_rows, 2))
    y = y + counts[:, 0] + one_hot[:, 1] + np.sin(5 * categories).sum(axis=1)
    X = np.hstack([X, counts, one_hot, categories])
    return with_holes(X, rng.choice([0, 0.1])), y.round()


@pytest.mark.parametrize("seed", range(16))
def test_batches_shared_columns_and_the_way_rows_are_read_change_no_tree(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    X, y = mixed_table(rng, 700)
    n_classes = [0, 2, 3, 0][seed % 4]
    model = (Classifier if n_classes else Regressor)(
        max_iter=3,
        max_leaf_nodes=[3, 12, 31, None][seed // 4],
        max_depth=[None, 5][rng.integers(2)],
        min_samples_leaf=rng.integers(3, 20),
        l2_regularization=rng.choice([0, 2]),
        categorical_features=[12, 13],
        monotonic_cst=[0, 0, 1, 1] + [0] * 10 if n_classes < 3 and rng.random() < 0.5 else None,
        early_stopping=rng.random() < 0.5,
        random_state=0,
    )
    y = classes_of(y, n_classes) if n_classes else y
    weights = rng.integers(4, size=len(y)) if rng.random() < 0.5 else None

    def trees(cells, share, sharing_cost, few_rows):
        monkeypatch.setattr(growth, "BATCH_CELLS", cells)
        monkeypatch.setattr(growth, "TOGETHER_CELLS", cells)
        monkeypatch.setattr(growth, "BATCH_SHARE", share)
        monkeypatch.setattr(slots, "SHARING_COST", sharing_cost)
        monkeypatch.setattr(slots, "FEW_ROWS", few_rows)
        names = ["left", "feature", "last_bin", "missing_right", "value", "weight", "gain"]
        fitted = model.fit(X, y, weights)._trees
        return [getattr(tree, name).tolist() for tree in fitted for name in names]

    one_at_a_time = trees(cells=0, share=1, sharing_cost=1000, few_rows=1000)
    assert len(model._trees[0].split_nodes) > 1
    assert trees(cells=10**9, share=100, sharing_cost=-1000, few_rows=50) == one_at_a_time


@pytest.mark.parametrize("leaves", [128, 129, 300])
def test_trees_on_either_side_of_the_size_of_a_byte(leaves):
    X, y = table(1500)
    X = with_holes(X)
    settings = {"max_iter": 2, "max_leaf_nodes": leaves, "min_samples_leaf": 2}
    ours, peer = beside_scikit_learn(Regressor, X, y, **settings)
    assert len(ours._trees[0].value) == 2 * leaves - 1
    assert ours.predict(X) == pytest.approx(peer.predict(X), abs=1e-5)


@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_early_stopping_records_and_stops_as_scikit_learn(kind):
    (X, y), (X_val, y_val) = table(400), table(200, seed=1)
    if kind is Classifier:
        y, y_val = y > 0, y_val > 0
    settings = {"early_stopping": True, "n_iter_no_change": 3, "learning_rate": 0.4, "tol": 1e-3}
    ours, peer = (
        library(**settings).fit(X, y, X_val=X_val, y_val=y_val)
        for library in (kind, getattr(ensemble, kind.__name__))
    )
    assert ours.n_iter_ == peer.n_iter_ < 100
    assert ours.train_score_ == pytest.approx(peer.train_score_, abs=1e-5)
    assert ours.validation_score_ == pytest.approx(peer.validation_score_, abs=1e-5)


def test_the_parameters_have_the_names_and_defaults_of_scikit_learn():
    for kind in (Classifier, Regressor):
        theirs = getattr(ensemble, kind.__name__)().get_params()
        assert kind().get_params().items() <= theirs.items()
        assert theirs.keys() - kind().get_params().keys() == {"interaction_cst"}


@pytest.mark.parametrize("max_bins", [2, 3, 17, 128, 129, 255])
def test_the_fast_binning_is_the_plain_one(max_bins):
    X, _ = table(1000, 35)
    X[:, 1] = X[:, 1].round(1)
    X[:, 2] = X[:, 2].clip(0, 1)
    rng = np.random.default_rng(0)
    fast = binning.Binning.learn(X, None, np.arange(1000), np.zeros(35, bool), max_bins, rng)
    X_new = np.vstack([X, 3 * X, np.nan_to_num(fast.edges.T)])
    for j, bins in enumerate(fast.transform(X_new)):
        edges = plain.bin_edges(X[:, j], max_bins)
        assert fast.edges[j, : len(edges)] == pytest.approx(edges)
        assert np.array_equal(bins, plain.bin_column(X_new[:, j], fast.edges[j]))


def test_counts_and_one_hot_features_share_columns_and_score_as_scikit_learn():
    X, y = mixed_table(np.random.default_rng(0), 6000)
    y = y + np.random.default_rng(0).normal(size=len(y))
    ours, peer = beside_scikit_learn(Regressor, X, y, categorical_features=[12, 13])
    assert ours.predict(X) == pytest.approx(peer.predict(X), abs=1e-5)
    stored = sums.BinnedTable(ours._binning.transform(X), ours._binning, most_leaves=8)
    assert stored.slots.n_columns < 10
