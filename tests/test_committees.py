"""Voting and stacking estimators, against scikit-learn's over the same members."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, model_selection, naive_bayes
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ensemble_lab as lab
from ensemble_lab import datasets, learners
from ensemble_lab.stacking import StackingClassifier, StackingRegressor
from ensemble_lab.voting import (
    RULES,
    VotingClassifier,
    VotingRegressor,
    combine_probabilities,
    log_odds_weights,
)

X, y = datasets.make_waveform(150, 0)
y = np.array(["c", "a", "b"])[y]
X_TEST = datasets.make_waveform(200, 1)[0]
FOLDS = KFold(4, shuffle=True, random_state=0)


def classifiers():
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    return [("tree", tree), ("bayes", GaussianNB()), ("knn", learners.KNeighborsClassifier())]


def regressors():
    tree = DecisionTreeRegressor(max_depth=3, random_state=0)
    return [("tree", tree), ("line", learners.LinearRegression())]


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("weights", [None, [1, 2, 1]])
def test_votes_match_scikit_learn(voting, weights):
    ours = VotingClassifier(classifiers(), voting, weights).fit(X, y)
    peer = ensemble.VotingClassifier(classifiers(), voting=voting, weights=weights).fit(X, y)
    assert np.array_equal(ours.predict(X_TEST), peer.predict(X_TEST))


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_is_applied_to_the_members_probabilities(rule):
    model = VotingClassifier(classifiers(), rule).fit(X, y)
    probs = [member.fit(X, y).predict_proba(X_TEST) for _, member in classifiers()]
    assert np.array_equal(model.predict(X_TEST), model.classes_[combine_probabilities(probs, rule)])


def test_weights_come_from_held_out_rows():
    members = [("memory", learners.KNeighborsClassifier(1)), ("bayes", GaussianNB())]
    model = VotingClassifier(members, weights="accuracy", cv=FOLDS).fit(X, y)
    held_out = [np.mean(cross_val_predict(m, X, y, cv=FOLDS) == y) for _, m in members]
    assert model.weights_ == pytest.approx(held_out)
    assert model.named_estimators_.memory.score(X, y) == 1 > model.weights_[1] > model.weights_[0]


def test_log_odds_ignore_a_useless_member():
    assert log_odds_weights([0.9, 0.6, 0.4]) == pytest.approx([np.log(9), np.log(1.5), 0])
    members = [("bayes", GaussianNB()), ("a", DummyClassifier()), ("b", DummyClassifier())]
    model = VotingClassifier(members, weights="log_odds").fit(X, y)
    assert np.array_equal(model.predict(X_TEST), GaussianNB().fit(X, y).predict(X_TEST))


def test_averaging_matches_scikit_learn():
    X, y = datasets.make_friedman1(100, 0)
    ours = VotingRegressor(regressors(), "inverse_mse", FOLDS).fit(X, y)
    errors = [np.mean((cross_val_predict(m, X, y, cv=FOLDS) - y) ** 2) for _, m in regressors()]
    peer = ensemble.VotingRegressor(regressors(), weights=1 / np.array(errors)).fit(X, y)
    assert ours.predict(X) == pytest.approx(peer.predict(X))
    assert VotingRegressor(regressors(), "inverse_mse").fit(X, 0 * y).predict(X[:1]) == [0]


def test_members_are_tuned_replaced_and_dropped_by_name():
    members = classifiers()
    model = VotingClassifier(members, weights=[1, 2, 3])
    model.set_params(knn__n_neighbors=9, bayes="drop", tree=SVC(), tree__C=3.0)
    assert model.get_params()["tree__C"] == 3 and isinstance(members[1][1], GaussianNB)
    assert model.fit(X, y).weights_.tolist() == [1, 3] and model.estimators_[1].n_neighbors == 9
    assert not hasattr(members[2][1], "classes_")
    search = GridSearchCV(VotingClassifier(classifiers()[2:]), {"knn__n_neighbors": [150, 9]}, cv=2)
    assert search.fit(X, y).best_params_ == {"knn__n_neighbors": 9}


def test_random_state_seeds_only_members_without_a_seed():
    members = [("own", DecisionTreeClassifier(random_state=7)), ("none", DecisionTreeClassifier())]
    fits = [VotingClassifier(members, random_state=0).fit(X, y) for _ in range(2)]
    first, second = ([member.random_state for member in fit.estimators_] for fit in fits)
    assert first == second and first[0] == 7 and first[1] is not None


@pytest.mark.parametrize("kind", [VotingClassifier, StackingClassifier])
def test_a_dataframe_reaches_the_members_as_it_came(kind):
    table = datasets.load("penguins")
    frame = pd.DataFrame(table.columns).set_axis(np.arange(344)[::-1])
    by_name = make_column_transformer(
        (OneHotEncoder(), ["island"]), (SimpleImputer(), ["bill_length_mm", "bill_depth_mm"])
    )
    model = kind([("tree", make_pipeline(by_name, DecisionTreeClassifier(random_state=0)))])
    assert model.fit(frame, table.y).score(frame[frame.columns[::-1]], table.y) > 0.98


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("labels", [y, y == "a"])
def test_stacking_matches_scikit_learn(labels, passthrough):
    settings = {"cv": FOLDS, "passthrough": passthrough}
    ours = StackingClassifier(classifiers(), **settings).fit(X, labels)
    final = learners.LogisticRegression()
    peer = ensemble.StackingClassifier(classifiers(), final, **settings).fit(X, labels)
    assert ours.predict_proba(X_TEST) == pytest.approx(peer.predict_proba(X_TEST))
    assert np.array_equal(ours.predict(X_TEST), peer.predict(X_TEST))


def test_stacked_regression_matches_scikit_learn():
    X, y = datasets.make_friedman1(100, 0)
    ours = StackingRegressor(regressors(), cv=list(FOLDS.split(X))).fit(X, y)
    peer = ensemble.StackingRegressor(regressors(), LinearRegression(), cv=FOLDS).fit(X, y)
    assert ours.predict(X) == pytest.approx(peer.predict(X))


def test_a_member_that_memorises_noise_earns_no_trust():
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(400, 3)), rng.normal(size=400)
    model = StackingRegressor([("memory", learners.KNeighborsRegressor(1))]).fit(X, noise)
    assert np.array_equal(model.member_outputs(X)[:, 0], noise)
    assert abs(model.final_estimator_.coef_[0]) < 0.25


@pytest.mark.parametrize("others", [y, np.full(len(y), "z")])
def test_a_class_missing_from_a_fold_gets_probability_zero(others):
    labels = np.array(["0 rare", *others[1:]])
    members = [("bayes", GaussianNB(var_smoothing=0.1)), ("no_proba", RidgeClassifier())]
    model = StackingClassifier(members).fit(X, labels)
    n_classes = len(model.classes_)
    assert model.oof_outputs_[0, 0] == (1 if n_classes == 2 else 0)
    assert model.predict_proba(X_TEST).shape == (200, n_classes)


@pytest.mark.parametrize(
    "model, message",
    [
        (VotingClassifier([]), r"\(name, model\) pairs"),
        (VotingClassifier([GaussianNB()]), r"\(name, model\) pairs"),
        (VotingClassifier([("a", GaussianNB)]), "Member 'a' must be a model object"),
        (VotingClassifier([("a", GaussianNB())] * 2), "cannot be called 'a'"),
        (VotingClassifier([("cv", GaussianNB())]), "cannot be called 'cv'"),
        (VotingClassifier([("svm", SVC())], "soft"), "'svm' has no predict_proba"),
        (VotingClassifier(classifiers(), "sum"), "voting must be one of"),
        (VotingClassifier(classifiers(), "max", [1, 1, 1]), "takes no weights"),
        (VotingClassifier(classifiers(), weights=[1]), r"weights must have shape \(3,\)"),
        (VotingClassifier(classifiers(), weights="training"), "weights must be one of"),
        (StackingClassifier(classifiers(), cv=1), "cv must be an integer of at least 2"),
        (StackingClassifier(classifiers(), cv=500), "need at least 500 rows"),
        (StackingClassifier(classifiers(), cv=[([0, 1], [2])]), "every row exactly once"),
        (StackingClassifier(regressors()), "Is it a regressor"),
    ],
)
def test_bad_settings(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, np.unique(y, return_inverse=True)[1])


def pair_of(name, **settings):
    """Our ensemble and scikit-learn's, with the same members, and data to fit them to."""
    X, y = datasets.make_waveform(60, rng=0)
    if name.endswith("Classifier"):
        linear, other = linear_model.LogisticRegression(), naive_bayes.GaussianNB()
    else:
        linear, other = linear_model.Ridge(), linear_model.Lasso(0.1)
    if name.startswith("Stacking"):
        settings = {"final_estimator": linear, "cv": model_selection.KFold(3)} | settings
    members = [("linear", linear), ("gone", "drop"), ("other", other)]
    if settings.get("cv") == "prefit":
        linear.fit(X[:30], y[:30])
        other.fit(X[:30], y[:30])
    models = [getattr(library, name)(members, **settings) for library in (lab, ensemble)]
    return *models, X, y


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("VotingClassifier", {"voting": "hard"}),
        ("VotingClassifier", {"voting": "soft"}),
        ("VotingRegressor", {}),
        ("StackingClassifier", {}),
        ("StackingClassifier", {"cv": "prefit"}),
        ("StackingRegressor", {"passthrough": True}),
        ("StackingRegressor", {"cv": "prefit"}),
    ],
)
def test_row_weights_outputs_and_their_names_are_scikit_learns(name, settings):
    ours, theirs, X, y = pair_of(name, **settings)
    weights = np.random.default_rng(0).exponential(size=len(y))
    for model in ours, theirs:
        model.fit(X, y, sample_weight=weights)
    output = "predict_proba" if hasattr(theirs, "predict_proba") else "predict"
    for method in output, "transform":
        assert getattr(ours, method)(X) == pytest.approx(getattr(theirs, method)(X), abs=1e-6)
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert ours.named_estimators == theirs.named_estimators
    assert ours.named_estimators_.gone == theirs.named_estimators_.gone == "drop"
    is_prefit = settings.get("cv") == "prefit"
    assert (ours.named_estimators_.linear is ours.named_estimators.linear) == is_prefit


@pytest.mark.parametrize(
    ("name", "rule"), [("VotingClassifier", "log_odds"), ("VotingRegressor", "inverse_mse")]
)
def test_a_row_of_weight_zero_has_no_say_in_the_members_weights(name, rule):
    model, _, X, y = pair_of(name)
    model.set_params(weights=rule, cv=model_selection.KFold(3))
    weights = np.arange(len(y)) % 4 > 0
    expected = model.fit(X, y, weights).weights_
    spoiled = np.where(weights, y, (y + 1) % 3)
    assert model.fit(X, spoiled, weights).weights_ == pytest.approx(expected)


def test_members_that_cannot_do_what_is_asked_are_named():
    X, y = datasets.make_moons(30, rng=0)
    members = [("near", learners.KNeighborsClassifier())]
    with pytest.raises(ValueError, match="KNeighborsClassifier.fit takes no sample_weight"):
        lab.VotingClassifier(members).fit(X, y, np.ones(30))
    with pytest.raises(ValueError, match="KNeighborsClassifier is not fitted"):
        lab.StackingClassifier(members, cv="prefit").fit(X, y)
