"""Trees and their ensembles take a DataFrame as it comes."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ensemble_lab as el
from ensemble_lab import datasets

CLASSIFIERS = [
    el.DecisionTreeClassifier(),
    el.BaggingClassifier(),
    el.BaggingClassifier(el.AdaBoostClassifier(n_estimators=5), n_estimators=3),
    el.RandomForestClassifier(15),
    el.ExtraTreesClassifier(15),
    el.AdaBoostClassifier(el.DecisionTreeClassifier(max_depth=2), n_estimators=15),
    el.GradientBoostingClassifier(n_estimators=15),
]
REGRESSORS = [
    el.DecisionTreeRegressor(max_depth=4),
    el.BaggingRegressor(),
    el.RandomForestRegressor(15),
    el.ExtraTreesRegressor(15),
    el.GradientBoostingRegressor(n_estimators=40),
    el.AdaBoostRegressor(n_estimators=10),
]


@pytest.fixture
def penguins():
    return pd.read_csv(datasets.load("penguins").path).sample(frac=1, random_state=0)


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
def test_text_missing_cells_new_categories_and_reordered_columns(model, penguins):
    target, enough = ("species", 0.9) if model in CLASSIFIERS else ("body_mass_g", 0.7)
    penguins = penguins.dropna(subset=target)
    y = penguins.pop(target)
    model.set_params(random_state=0).fit(penguins[:250], y[:250])
    new = penguins[250:]
    assert model.score(new, y[250:]) > enough
    assert list(model.feature_names_in_) == list(new)
    assert (model.predict(new[new.columns[::-1]]) == model.predict(new)).all()
    one, another = (model.predict(new.assign(island=name)) for name in ("New", "Newer"))
    assert (one == another).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"island": "category", "sex": "category"}),
        lambda frame: frame.astype(object).where(frame.notna(), None),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
    ],
)
def test_the_way_a_table_is_stored_does_not_matter(convert, penguins):
    y, forest = penguins.pop("species"), el.RandomForestClassifier(5, random_state=0)
    expected = forest.fit(penguins, y).predict_proba(penguins)
    assert (forest.predict_proba(convert(penguins)) == expected).all()
    assert (forest.fit(convert(penguins), y).predict_proba(penguins) == expected).all()


@pytest.mark.parametrize("missing_label", [0, 1])
@pytest.mark.parametrize("known", [[1, 2, 8, 9], ["a", "b", "c", "c"]])
def test_a_split_learns_which_way_missing_values_go(known, missing_label):
    X, y = pd.DataFrame({"x": [*known, None, None]}), [0, 0, 1, 1, missing_label, missing_label]
    assert el.DecisionTreeClassifier(max_depth=1).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("y", [[0, 0, 0, 1], [1, 0, 0, 0]])
def test_a_missing_value_first_met_at_prediction_follows_the_heavier_side(y):
    X = [[1], [2], [3], [4]]
    assert el.DecisionTreeClassifier().fit(X, y).predict([[np.nan]]) == 0
    assert el.DecisionTreeRegressor().fit(X, y).predict([[None]]) == 0


def test_a_new_category_goes_with_the_rest():
    tree = el.DecisionTreeClassifier().fit([["a"], ["b"], ["b"], ["b"], ["c"]], [0, 1, 1, 1, 0])
    assert tree.to_dict()["category"] == "b"
    assert tree.predict([["z"], ["b"]]).tolist() == [0, 1]


def test_ordered_categories_and_dates_are_split_by_order():
    levels = ["tiny", "small", "large", "huge"]
    days = pd.to_datetime(["2020-01-01", "2020-06-01", "2021-01-01", None], utc=True)
    for column in (pd.Categorical(levels, levels, ordered=True), days):
        X = pd.DataFrame({"x": column})
        assert (
            el.DecisionTreeClassifier(max_depth=1).fit(X, [0, 0, 1, 1]).score(X, [0, 0, 1, 1]) == 1
        )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X: X.drop(columns="year"), r"Missing: \['year'\]"),
        (lambda X: X.assign(tag=1), r"Not seen in training: \['tag'\]"),
        (lambda X: X.assign(year="last"), "'year' held numbers"),
        (lambda X: X.assign(year=pd.Timestamp(2020, 1, 1)), "held numbers.*now holds dates"),
        (lambda X: X[:0], "empty"),
    ],
)
def test_a_wrong_table_is_refused_by_name(spoil, message, penguins):
    y = penguins.pop("species")
    tree = el.DecisionTreeClassifier().fit(penguins, y)
    with pytest.raises(ValueError, match=message):
        tree.predict(spoil(penguins))


def test_a_failed_refit_leaves_the_model_as_it_was(penguins):
    y = penguins.pop("species")
    forest = el.RandomForestClassifier(3).fit(penguins, y)
    before = forest.predict(penguins)
    with pytest.raises(ValueError, match="rows"):
        forest.fit([[1], [2]], [0])
    assert (forest.predict(penguins) == before).all()


def read_codes(library, *codes):
    text = "code,other\n" + "".join(f"{code},0\n" for code in codes)
    return library.read_csv(io.BytesIO(text.encode()))


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    "codes",
    [["1", "2", "3"], ["007", "010", "8"], ["1.50", "2.5", "-3"], ["true", "false", "false"]],
)
def test_codes_match_whether_they_are_read_as_text_or_not(library, codes):
    labels = [*codes, "x", "missing"]
    tree = el.DecisionTreeClassifier().fit(read_codes(library, *codes, "x", ""), labels)
    assert tree.predict(read_codes(library, *codes)).tolist() == codes
    assert tree.predict(read_codes(library, *codes, "")).tolist() == [*codes, "missing"]


def test_numbered_categories_match_their_text():
    X = pd.DataFrame({"code": [1, 2, 3], "other": 0}).astype({"code": "category"})
    tree = el.DecisionTreeClassifier().fit(X, [0, 1, 2])
    assert tree.predict(read_codes(pd, "3", "2", "1", "x"))[:3].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("known", "later", "message"),
    [
        (["1", "01", "x"], [1], "could be the category '01' or '1'"),
        (["red", "green", "blue"], [0, 1], "another type, such as 0"),
        (["2020-01-01", "2020-01-02", "x"], pd.to_datetime(["2020-01-01"]), "another type"),
    ],
)
def test_codes_that_cannot_be_matched_are_refused(known, later, message):
    tree = el.DecisionTreeClassifier().fit(pd.DataFrame({"code": known}), [0, 1, 2])
    with pytest.raises(ValueError, match=f"Column 'code'.*{message}"):
        tree.predict(pd.DataFrame({"code": later}))


def test_labels_read_as_another_type_are_not_scored_as_all_wrong():
    tree = el.DecisionTreeClassifier().fit([[0], [1], [2]], ["1", "2", "x"])
    with pytest.raises(ValueError, match="trained on labels such as '1'"):
        tree.score([[0], [1]], [1, 2])


@pytest.mark.parametrize(
    "model",
    [
        el.RandomForestClassifier(5),
        el.BaggingClassifier(CLASSIFIERS[-1], n_estimators=2, max_features=4),
        el.StackingClassifier([("tree", el.DecisionTreeClassifier(max_depth=2))], cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_polars_frame_is_read_as_a_pandas_frame_is(model):
    path = datasets.load("penguins").path
    X = pl.read_csv(path, null_values=["NA", ""])
    y = X.drop_in_place("species")
    in_pandas = pd.read_csv(path).drop(columns="species")
    expected = model.set_params(random_state=0).fit(in_pandas, y).predict_proba(in_pandas)
    model.fit(X.with_columns(pl.col("island").cast(pl.Categorical)), y)
    assert model.feature_names_in_.tolist() == X.columns
    for table in X.select(X.columns[::-1]), in_pandas.iloc[:, ::-1], in_pandas.to_numpy():
        assert (model.predict_proba(table) == expected).all()
    with pytest.raises(ValueError, match=r"Missing: \['year'\]"):
        model.predict(X.drop("year"))
    with pytest.raises(TypeError, match="collect"):
        model.predict(X.lazy())


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(["tiny", "small", "large", "huge"]).cast(
            pl.Enum(["tiny", "small", "large", "huge"])
        ),
        pl.Series(["2020-01-01", "2020-06-01", "2021-01-01", None]).str.to_date(),
        pl.Series([False, False, True, None]),
        pl.Series([1, 2, 3, None]).cast(pl.Decimal(5, 2)),
    ],
    ids=lambda column: str(column.dtype)[:4],
)
def test_polars_types_with_an_order_are_split_by_it(column):
    X, y = pl.DataFrame({"x": column, "same": "text"}), [0, 0, 1, 1]
    for table in X, X.select("x"):
        tree = el.DecisionTreeClassifier(max_depth=1).fit(table, y)
        assert tree.score(table, y) == 1
    assert el.permutation_importance(tree, table, y, random_state=0).importances_mean[0] > 0
