"""What every estimator promises: scikit-learn's own checks, its tools, labels, seeds and errors."""

import dataclasses
import inspect
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import ensemble_lab as lab
from ensemble_lab import datasets, learners
from ensemble_lab._grader.folders import content_root

WEIGHTS_ARE_NOT_REPEATS = {
    "check_sample_weight_equivalence_on_dense_data": (
        "A bootstrap draws rows, so a row of weight 2 is drawn as one row, and two copies of it "
        "as two. The samples differ, and so do the members."
    )
}
# The checks that do not pass, with the reason. One that starts to pass must leave this list.
EXEMPT = {
    "AdaBoostRegressor": WEIGHTS_ARE_NOT_REPEATS,
    "BaggingClassifier": WEIGHTS_ARE_NOT_REPEATS,
    "BaggingRegressor": WEIGHTS_ARE_NOT_REPEATS,
    "RandomForestClassifier": WEIGHTS_ARE_NOT_REPEATS,
    "RandomForestRegressor": WEIGHTS_ARE_NOT_REPEATS,
}


def every_estimator():
    voters = [
        ("tree", lab.DecisionTreeClassifier(max_depth=2, max_features=1)),
        ("line", learners.LogisticRegression()),
    ]
    averaged = [
        ("tree", lab.DecisionTreeRegressor(max_depth=2, max_features=1)),
        ("line", learners.LinearRegression()),
    ]
    network = {"hidden_layer_sizes": 16, "max_iter": 10, "learning_rate_init": 0.03}
    return [
        lab.DecisionTreeClassifier(),
        lab.DecisionTreeRegressor(),
        lab.BaggingClassifier(n_estimators=4),
        lab.BaggingRegressor(n_estimators=4),
        lab.RandomForestClassifier(n_estimators=4),
        lab.RandomForestRegressor(n_estimators=4),
        lab.ExtraTreesClassifier(n_estimators=4),
        lab.ExtraTreesRegressor(n_estimators=4),
        lab.AdaBoostClassifier(n_estimators=4),
        lab.AdaBoostRegressor(n_estimators=4),
        lab.GradientBoostingClassifier(n_estimators=3, learning_rate=0.5),
        lab.GradientBoostingRegressor(n_estimators=3, learning_rate=0.5),
        lab.HistGradientBoostingClassifier(max_iter=3, learning_rate=0.5, min_samples_leaf=1),
        lab.HistGradientBoostingRegressor(max_iter=3, learning_rate=0.5, min_samples_leaf=1),
        lab.ThreeLearnerBoostClassifier(lab.DecisionTreeClassifier(max_depth=2)),
        lab.VotingClassifier(voters, voting="mean"),
        lab.VotingRegressor(averaged),
        lab.StackingClassifier(voters, cv=2),
        lab.StackingRegressor(averaged, cv=2),
        lab.DropoutNetClassifier(**network),
        lab.DropoutNetRegressor(**network),
        learners.KNeighborsClassifier(),
        learners.KNeighborsRegressor(),
        learners.LinearRegression(),
        learners.LogisticRegression(),
        learners.PolynomialRegression(degree=2),
    ]


def name_of(model):
    return type(model).__name__


def seeded(model, seed=0):
    has_seed = "random_state" in model.get_params()
    return clone(model).set_params(random_state=seed) if has_seed else clone(model)


def data_for(model):
    X, y = datasets.make_diagonal(90, 0)
    return X, (y if is_classifier(model) else X[:, 1] - X[:, 0])


def output(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


each_estimator = pytest.mark.parametrize("model", every_estimator(), ids=name_of)
each_classifier = pytest.mark.parametrize(
    "model", [model for model in every_estimator() if is_classifier(model)], ids=name_of
)


def test_no_public_estimator_is_left_out():
    public = {n for m in (lab, learners) for n in m.__all__ if hasattr(getattr(m, n), "fit")}
    assert public == set(map(name_of, every_estimator()))


@each_estimator
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
@pytest.mark.filterwarnings("ignore:The first learner is")
def test_scikit_learns_estimator_checks(model, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, one check would be skipped.
    results = check_estimator(seeded(model), on_fail=None, on_skip=None)
    not_passed = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    assert len(results) > 40
    assert not_passed.keys() == EXEMPT.get(name_of(model), {}).keys(), not_passed


@each_estimator
def test_pipeline_cross_validation_and_grid_search(model):
    X, y = data_for(model)
    pipeline = make_pipeline(StandardScaler(), seeded(model))
    scores = cross_val_score(pipeline, X, y, cv=2, error_score="raise")
    step, last = pipeline.steps[-1]
    grid = {f"{step}__{name}": [value] for name, value in last.get_params().items()}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ == pytest.approx(scores.mean()) and search.best_score_ > 0.55


@each_estimator
def test_same_seed_same_result_and_pickling_keeps_it(model):
    (X, y), (X_new, _) = data_for(model), datasets.make_diagonal(300, 1)
    first = seeded(model).fit(X, y)
    expected = output(first, X_new)
    for twin in (seeded(model).fit(X, y), pickle.loads(pickle.dumps(first)), first.fit(X, y)):
        assert np.array_equal(output(twin, X_new), expected)


@each_classifier
@pytest.mark.parametrize("labels", [(-7, 10**12), ("no", "oui, sûr"), (False, True)], ids=str)
def test_labels_come_back_as_they_went_in(model, labels):
    (X, y), labels = data_for(model), np.array(labels)
    expected = labels[seeded(model).fit(X, y).predict(X)]
    for given in (labels[y], labels[y].tolist(), pd.Series(labels[y], dtype="category")):
        predicted = seeded(model).fit(X, given).predict(X)
        assert predicted.tolist() == expected.tolist()
        assert type(predicted.tolist()[0]) is type(labels.tolist()[0])


@each_estimator
def test_dataframe_columns_are_matched_by_name(model):
    X, y = data_for(model)
    frame = pd.DataFrame(X, columns=["a", "b"], index=np.arange(len(X))[::-1])
    fitted = seeded(model).fit(frame, pd.Series(y, index=frame.index))
    assert output(fitted, frame[["b", "a"]]) == pytest.approx(output(seeded(model).fit(X, y), X))
    with pytest.raises(ValueError, match="Missing: \\['b'\\]"):
        fitted.predict(frame.rename(columns={"b": "c"}))


@each_estimator
def test_bad_data_names_its_cause(model):
    (X, y), model = data_for(model), seeded(model)
    infinite, missing = X.copy(), X.copy()
    infinite[3, 1], missing[3, 1] = np.inf, np.nan
    cases = [
        (X[:, 0], y, "must be 2-D"),
        (X[:0], y[:0], "X is empty"),
        (X, y[:-1], "90 rows but y has 89"),
        (X, np.column_stack([y, y]), "one value a row"),
        (X, np.where(np.arange(90) == 5, np.nan, y), "y is missing .* row 5"),
    ]
    if not get_tags(model).input_tags.allow_nan:
        cases.append((missing, y, "missing value .* row 3, column 1"))
        cases.append((infinite, y, "infinity in row 3, column 1"))
    for bad_X, bad_y, message in cases:
        with pytest.raises(ValueError, match=message):
            model.fit(bad_X, bad_y)
    with pytest.raises(NotFittedError, match=f"{name_of(model)} is not fitted") as caught:
        model.predict(X)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    model.fit(X, y)
    with pytest.raises(ValueError, match="1 features"):
        model.predict(X[:, :1])


@each_estimator
@pytest.mark.parametrize("value", ["nonsense", -2.5, np.nan])
def test_every_bad_parameter_is_named(model, value):
    X, y = data_for(model)
    for name in {field.name for field in dataclasses.fields(model)} - {"verbose"}:
        with pytest.raises(ValueError, match=name):
            seeded(model).set_params(**{name: value}).fit(X, y)


def test_the_algorithms_import_only_numpy_and_the_standard_library():
    script = """
import sys
import numpy.random
before = set(sys.modules)
import ensemble_lab as lab
from ensemble_lab import bootstrap, datasets, dropout, learners, theory
table = datasets.load("penguins")
members = [("forest", lab.RandomForestClassifier(2)), ("three", lab.ThreeLearnerBoostClassifier())]
model = lab.StackingClassifier(members, cv=2).fit(table.X, table.y)
lab.permutation_importance(model, table.X, table.y, n_repeats=1)
print(*sorted({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert set(done.stdout.split()) - {"numpy"} == {"ensemble_lab"}, done.stderr


def test_the_book_names_every_parameter_that_only_scikit_learn_has():
    page = (content_root() / "book" / "api.md").read_text("utf-8")
    absent = {
        parameter
        for name in lab.__all__
        if (peer := getattr(ensemble, name, None) or getattr(tree, name, None))
        for parameter in inspect.signature(peer).parameters
        if parameter not in inspect.signature(getattr(lab, name)).parameters
    }
    assert absent
    assert {parameter for parameter in absent if f"`{parameter}`" not in page} == set()
