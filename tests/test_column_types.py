"""One table gives one model and one set of explanations, however it is stored."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ensemble_lab as lab
from ensemble_lab import datasets
from ensemble_lab._engine.estimator import frames
from ensemble_lab.explain import partial_dependence, shapley_values, tree_shapley_values
from ensemble_lab.learners import LinearRegression

ROWS = 60
LEVELS = 6
START = dt.datetime(2021, 3, 27)
PARIS = "Europe/Paris"
SIZES = ["tiny", "small", "fair", "big", "huge", "vast"]


def pandas(dtype):
    return lambda cells, z: pd.DataFrame(
        {"x": pd.Series(cells, dtype=object).astype(dtype), "z": z}
    )


def arrow(dtype):
    def store(cells, z):
        return pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(pa.array(cells, dtype)), "z": z})

    return store


def polars(dtype):
    return lambda cells, z: pl.DataFrame({"x": pl.Series(cells, dtype=dtype), "z": z})


def rows(cells, z):
    return [[cell, number] for cell, number in zip(cells, z.tolist(), strict=True)]


def numpy_cells(dtype):
    return lambda cells, z: np.array(rows(list(np.array(cells, dtype=dtype)), z), dtype=object)


def zoned(cells, z):
    return pd.DataFrame({"x": pd.to_datetime(cells, utc=True).tz_convert(PARIS), "z": z})


def ordered_arrow(cells, z):
    codes = pa.array([None if cell is None else SIZES.index(cell) for cell in cells], pa.int8())
    column = pa.DictionaryArray.from_arrays(codes, SIZES, ordered=True)
    return pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(column), "z": z})


def periods(cells, z):
    return pd.DataFrame({"x": pd.to_datetime(cells).to_period("D"), "z": z})


# For each kind of column: its value at level k, and the ways to store it.
KINDS = {
    "integers": (
        lambda k: 3 * k - 4,
        [rows, pandas(float), pandas("Int8"), arrow(pa.int32()), polars(pl.Int16)],
    ),
    "fractions": (
        lambda k: k / 4,
        [rows, pandas("Float32"), arrow(pa.float64()), polars(pl.Float32)],
    ),
    "decimals": (
        lambda k: Decimal(k) / 4,
        [rows, pandas(object), arrow(pa.decimal128(5, 2)), polars(pl.Decimal(5, 2))],
    ),
    "truth values": (
        lambda k: k > 2,
        [rows, pandas("boolean"), arrow(pa.bool_()), polars(pl.Boolean)],
    ),
    "dates": (
        lambda k: (START + dt.timedelta(k)).date(),
        [rows, pandas(object), periods, arrow(pa.date32()), polars(pl.Date), numpy_cells("M8[D]")],
    ),
    "moments": (
        lambda k: START + dt.timedelta(hours=9 * k, milliseconds=k),
        [
            *(rows, zoned, numpy_cells("M8[ns]")),
            *(pandas("M8[ns]"), pandas("M8[ms]")),
            *(arrow(pa.timestamp("ns")), arrow(pa.timestamp("us", PARIS))),
            *(polars(pl.Datetime("ns")), polars(pl.Datetime("ms", "UTC"))),
        ],
    ),
    "durations": (
        lambda k: dt.timedelta(milliseconds=700 * (k - 2)),
        [
            *(rows, numpy_cells("m8[ns]"), pandas("m8[ns]")),
            *(arrow(pa.duration("ms")), polars(pl.Duration("ns"))),
        ],
    ),
    "times of day": (
        lambda k: dt.time(4 * k, 30),
        [rows, pandas(object), arrow(pa.time64("us")), polars(pl.Time)],
    ),
    "text": (
        SIZES.__getitem__,
        [
            *(rows, pandas(object), pandas("string"), pandas("category"), arrow(pa.string())),
            arrow(pa.dictionary(pa.int8(), pa.string())),
            *(polars(pl.String), polars(pl.Categorical)),
        ],
    ),
    "ordered categories": (
        SIZES.__getitem__,
        [pandas(pd.CategoricalDtype(SIZES, ordered=True)), ordered_arrow, polars(pl.Enum(SIZES))],
    ),
    "long ids": (
        lambda k: 2**60 + k // 2,  # The booster needs ten rows of a category.
        [
            rows,
            pandas("category"),
            pandas("Int64"),
            arrow(pa.int64()),
            polars(pl.UInt64),
        ],
    ),
}
UNORDERED = ("text", "long ids")


def sample(kind, seed):
    """A column with missing cells, a column of numbers, and a target that needs both."""
    rng = np.random.default_rng(seed)
    level, z = rng.permutation(ROWS) % LEVELS, rng.normal(size=ROWS)
    cells = [KINDS[kind][0](k) if rng.random() > 0.1 else None for k in level.tolist()]
    return cells, z, level * (3 + z)


def booster(kind):
    return lab.HistGradientBoostingRegressor(
        max_iter=2,
        max_leaf_nodes=4,
        min_samples_leaf=2,
        categorical_features=[0] if kind == "long ids" else "from_dtype",
    )


def explanations(model, X, y):
    return [
        model.predict(X),
        lab.permutation_importance(model, X, y, n_repeats=1, random_state=0).importances,
        partial_dependence(model, X, 0, n_points=LEVELS).individual,
        shapley_values(model, X[:2], X[2:9]).values,
        tree_shapley_values(model, X[:2], X[2:9]).values,
    ]


@pytest.mark.parametrize("many_rows", [1, 1000], ids=["read as a long table", "as a short one"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_store_a_column_gives_the_same_results(kind, many_rows, monkeypatch):
    monkeypatch.setattr(frames, "MANY_ROWS", many_rows)
    cells, z, y = sample(kind, seed=many_rows)
    first, *others = (store(cells, z) for store in KINDS[kind][1])
    make = (lambda: booster(kind)) if kind == "long ids" else random_tree
    reference = make().fit(first, y)
    expected = explanations(reference, first, y)
    assert expected[1][0] > 0  # The model uses the column.
    for X in others:
        for model in (reference, make().fit(X, y)):
            for found, wanted in zip(explanations(model, X, y), expected, strict=True):
                np.testing.assert_allclose(found, wanted, atol=1e-12, err_msg=repr(X))


def random_tree():
    """Its random thresholds would move if the numbers behind a column did."""
    return lab.DecisionTreeRegressor(splitter="random", max_depth=4, random_state=0)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in UNORDERED])
def test_one_split_divides_an_ordered_column_in_the_middle(kind):
    value, stores = KINDS[kind]
    y = np.arange(LEVELS) > 2
    for store in stores:
        X = store([value(k) for k in range(LEVELS)], np.zeros(LEVELS))
        assert lab.DecisionTreeClassifier(max_depth=1).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_is_explained_sees_the_types_of_its_frame(kind):
    cells, z, _ = sample(kind, seed=0)
    for X in (store(cells, z) for store in KINDS[kind][1]):
        if hasattr(X, "dtypes") and str(X["x"].dtype) != "object":

            def same_types(table, X=X):
                return np.full(len(table), list(table.dtypes) == list(X.dtypes))

            assert partial_dependence(same_types, X, "x", n_points=2).average.all(), X
            assert not shapley_values(same_types, X[:1], X[:2]).values.any(), X


@pytest.mark.parametrize("kind", ["dates", "moments", "durations", "long ids"])
def test_members_get_their_cells_unchanged_from_another_kind_of_table(kind):
    cells, z, y = sample(kind, seed=0)
    tables = [store(cells, z) for store in KINDS[kind][1]]
    expected = booster(kind).fit(tables[0], y).predict(tables[0])
    for trained_on in tables:
        committee = lab.VotingRegressor([("only", booster(kind))]).fit(trained_on, y)
        for X in tables:
            np.testing.assert_allclose(committee.predict(X), expected, err_msg=repr(X))


@pytest.mark.parametrize("dtype", ["M8[ns]", "M8[D]", "m8[ns]"])
def test_an_array_of_times_is_explained_as_its_numbers_are(dtype):
    numbers = np.random.default_rng(0).integers(100, size=(ROWS, 2))
    X, y = numbers.astype(dtype), numbers.prod(axis=1)
    expected = explanations(lab.DecisionTreeRegressor(max_depth=1).fit(numbers, y), numbers, y)
    model = lab.DecisionTreeRegressor(max_depth=1).fit(X, y)
    for found, wanted in zip(explanations(model, X, y), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-9)


def test_a_grid_of_dates_may_come_in_another_type_than_its_column():
    cells, z, y = sample("dates", seed=0)
    days = [dt.date(2021, 3, 27), dt.date(2021, 4, 1)]
    model = random_tree().fit(rows(cells, z), y)
    expected = [model.predict(rows([day] * ROWS, z)).mean() for day in days]
    for store in KINDS["dates"][1]:
        for grid in (days, np.array(days, dtype="M8[ns]"), pd.to_datetime(days)):
            assert partial_dependence(model, store(cells, z), 0, grid).average == pytest.approx(
                expected
            )


def test_long_ids_stay_distinct_and_are_refused_once_rounded():
    ids, y = np.repeat(2**60 + np.arange(4, dtype=np.int64), 20), np.repeat([0.0, 3, 1, 2], 20)
    by_name = lab.HistGradientBoostingRegressor(categorical_features=[0], learning_rate=0.5)
    by_type = lab.DecisionTreeRegressor()
    for model, X in [(by_name, ids[:, None]), (by_type, pd.DataFrame(ids, dtype="category"))]:
        assert model.fit(X, y).predict(ids[:, None]) == pytest.approx(y, abs=1e-3)
        with pytest.raises(ValueError, match="lost their last digits"):
            model.predict(ids[:, None].astype(float))


@pytest.mark.parametrize("later", [18_000, "2021-03-27", dt.timedelta(1)])
def test_a_column_of_dates_takes_nothing_else_later(later):
    tree = lab.DecisionTreeRegressor().fit([[START], [START + dt.timedelta(1)]], [0, 1])
    assert len(tree.predict([[None], [np.nan]])) == 2
    with pytest.raises(ValueError, match="Column 0 held dates in training"):
        tree.predict([[later]])


@pytest.mark.parametrize(
    "model",
    [
        lab.DecisionTreeRegressor(),
        lab.ExtraTreesRegressor(2),
        lab.GradientBoostingRegressor(n_estimators=1, learning_rate=1, max_depth=4),
        lab.HistGradientBoostingRegressor(max_iter=1, learning_rate=1, min_samples_leaf=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_to_trees_an_infinity_is_the_largest_value(model):
    X = pd.DataFrame({"ratio": [-np.inf, 1, 2, np.inf, np.nan], "text": "same"})
    y = [-5, 1, 2, 9, 4]
    assert model.fit(X, y).predict(X) == pytest.approx(y)
    assert model.fit(X[1:3], y[1:3]).predict(X[:4]) == pytest.approx([1, 1, 2, 2])
    with pytest.raises(ValueError, match="infinity in row 0, column 'ratio'"):
        LinearRegression().fit(X[["ratio"]], y)


def test_splitting_off_test_rows_keeps_the_cells():
    cells, z, y = sample("dates", seed=0)
    frame = polars(pl.Date)(cells, z)
    assert datasets.train_test_split(frame, y)[0].schema == frame.schema
    train, test, _, _ = datasets.train_test_split([[2**60, 0.5], [2**60 + 1, 0.5]], [0, 1], 0.5)
    assert train[0, 0] != test[0, 0]


def test_large_floats_are_not_taken_for_long_ids():
    found = partial_dependence(lambda X: np.log(X).sum(axis=1), [[1.0, 1e20]], 0, [1, 10])
    assert found.average == pytest.approx(np.log([1e20, 1e21]))
