"""An ensemble's members: adding, removing and reading them, other libraries' models, threads."""

import pickle
import subprocess
import sys
import threading
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ensemble_lab as el
from ensemble_lab import datasets, explain
from ensemble_lab._engine.threads import map_on_threads

X, y = datasets.make_few_useful(150, rng=0, n_features=6)
FRAME = pd.DataFrame(X, columns=list("abcdef"))
PAIRS = [("tree", el.DecisionTreeClassifier(max_features=2)), ("line", LogisticRegression())]
AVERAGED = [
    el.RandomForestRegressor(5),
    el.ExtraTreesRegressor(5),
    el.BaggingRegressor(n_estimators=5, max_features=0.5),
    el.BaggingRegressor(tree.DecisionTreeRegressor(), n_estimators=5),
]
BOOSTED = [
    el.GradientBoostingClassifier(n_estimators=5, subsample=0.7, max_features=2),
    el.GradientBoostingRegressor(n_estimators=5, subsample=0.7, loss="huber"),
]


def fitted(model, **params):
    return clone(model).set_params(random_state=0, **params).fit(X, y)


def output(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("model", AVERAGED, ids=repr)
def test_predictions_follow_a_cut_or_reordered_list_of_members(model):
    bag = pickle.loads(pickle.dumps(fitted(model)))
    samples = bag.estimators_samples_
    columns = getattr(bag, "estimators_features_", [slice(None)] * 5)
    each = np.array([member.predict(X[:, j]) for member, j in zip(bag, columns, strict=True)])
    bag.estimators_ = [bag[3], bag[1]]
    assert bag.predict(X) == pytest.approx(each[[3, 1]].mean(axis=0))
    assert np.array_equal(bag.estimators_samples_, [samples[3], samples[1]])
    del bag.estimators_[1]
    assert not bag.predict_spread(X).any()
    assert bag.feature_importances_[columns[3]] == pytest.approx(bag[0].feature_importances_)
    bag.estimators_.clear()
    with pytest.raises(ValueError, match="no members left"):
        bag.predict(X)


def test_two_forests_can_be_joined_though_they_saw_other_classes_and_categories():
    first = el.RandomForestClassifier(2, bootstrap=False).fit([["a"], ["b"], ["c"]], [0, 1, 2])
    second = el.RandomForestClassifier(2, bootstrap=False).fit([["b"], ["c"]], [2, 1])
    first.estimators_ += second.estimators_
    assert first.predict_proba([["b"]]).tolist() == [[0, 0.5, 0.5]]


@pytest.mark.parametrize("model", BOOSTED, ids=repr)
def test_a_cut_booster_is_its_earlier_stage(model):
    booster = fitted(model)
    booster.estimators_ = booster.estimators_[:2]
    assert output(booster, X) == pytest.approx(output(fitted(model, n_estimators=2), X))


@pytest.mark.parametrize("model", [el.AdaBoostClassifier(), el.AdaBoostRegressor()], ids=repr)
def test_adaboost_is_cut_together_with_its_weights(model):
    booster = fitted(model, n_estimators=5)
    second_stage = list(booster.staged_predict(X))[1]
    booster.estimators_ = booster.estimators_[:2]
    with pytest.raises(ValueError, match="Change both"):
        booster.predict(X)
    booster.estimator_weights_ = booster.estimator_weights_[:2]
    assert (booster.predict(X) == second_stage).all()


@pytest.mark.parametrize(
    "model",
    [AVERAGED[0], BOOSTED[0], el.AdaBoostClassifier(n_estimators=5), el.VotingClassifier(PAIRS)],
    ids=repr,
)
def test_an_ensemble_is_a_sequence_of_its_members_and_always_true(model):
    assert (model or None) is model
    assert np.array([model, model], dtype=object).shape == (2,)
    with pytest.raises(ValueError, match="not fitted"):
        len(model)
    model = fitted(model)
    assert len(model) == len(list(model)) == len(model.estimators_)
    assert np.all(model[-1] == model.estimators_[-1])


@pytest.mark.parametrize("model", AVERAGED, ids=repr)
def test_a_warm_start_keeps_the_members_and_draws_new_samples(model):
    bag = fitted(model, warm_start=True, bootstrap=True)
    old = list(bag)
    with pytest.warns(UserWarning, match="added no members"):
        bag.fit(X, y)
    bag.set_params(n_estimators=30, oob_score=True).fit(X, y)
    at_once = fitted(model, n_estimators=30, bootstrap=True, oob_score=True)
    assert bag[:5] == old
    assert np.array_equal(bag.estimators_samples_, at_once.estimators_samples_)
    assert bag.oob_score_ == pytest.approx(at_once.oob_score_, abs=0.1)
    with pytest.raises(ValueError, match="same rows"):
        bag.set_params(n_estimators=31).fit(X[:100], y[:100])
    with pytest.raises(ValueError, match="at least the 30"):
        bag.set_params(n_estimators=4).fit(X, y)
    assert len(bag) == 30


@pytest.mark.parametrize("model", [AVERAGED[0], BOOSTED[1]], ids=repr)
def test_shapley_values_follow_members_that_were_removed_and_added(model):
    model = fitted(model, warm_start=True)
    model.estimators_ = model.estimators_[2:]
    model.fit(X, y)
    fast, exact = (
        find(model, X[:2], X[2:6]).values
        for find in (explain.tree_shapley_values, explain.shapley_values)
    )
    assert len(model) == 5
    assert fast == pytest.approx(exact)


def test_a_warm_start_repeats_no_sample_after_members_were_removed():
    forest = fitted(AVERAGED[0], warm_start=True)
    del forest.estimators_[:2]
    assert len({tuple(rows) for rows in forest.fit(X, y).estimators_samples_}) == 5


@pytest.mark.parametrize("model", BOOSTED, ids=repr)
@pytest.mark.parametrize("patience", [None, 20])
def test_a_warm_started_booster_equals_one_fitted_at_once(model, patience):
    booster = fitted(model, warm_start=True, n_iter_no_change=patience)
    assert len(booster) == 5
    booster.set_params(n_estimators=9).fit(X, y)
    at_once = fitted(model, n_estimators=9, n_iter_no_change=patience)
    assert output(booster, X) == pytest.approx(output(at_once, X))
    assert booster.train_score_ == pytest.approx(at_once.train_score_)
    assert booster.validation_score_ == pytest.approx(at_once.validation_score_)


@pytest.mark.parametrize(
    "model", [el.ExtraTreesClassifier(), el.GradientBoostingClassifier(learning_rate=1)], ids=repr
)
def test_a_warm_start_may_meet_new_categories_but_not_new_classes(model):
    model.set_params(n_estimators=2, warm_start=True).fit([["b"], ["c"]], [0, 1])
    before = [each.predict([["b"], ["c"]]).tolist() for each in np.ravel(model.estimators_)]
    model.set_params(n_estimators=9).fit([["a"], ["b"], ["c"]], [1, 0, 1])
    assert model.predict([["a"], ["b"], ["c"]]).tolist() == [1, 0, 1]
    assert [t.predict([["b"], ["c"]]).tolist() for t in np.ravel(model[:2])] == before
    with pytest.raises(ValueError, match="classes of the last fit"):
        model.set_params(n_estimators=10).fit([["a"], ["b"]], [0, 2])


@pytest.mark.parametrize("member", [None, LogisticRegression()], ids=repr)
def test_each_bagged_member_sees_its_own_columns(member):
    settings = {"n_estimators": 40, "max_features": 0.5, "oob_score": True, "random_state": 0}
    ours = el.BaggingClassifier(member, **settings).fit(FRAME, y)
    theirs = ensemble.BaggingClassifier(member, **settings).fit(FRAME, y)
    assert np.shape(ours.estimators_features_) == np.shape(theirs.estimators_features_)
    assert len({tuple(columns) for columns in ours.estimators_features_}) > 10
    each = [m.predict_proba(FRAME[m.feature_names_in_]) for m in ours]
    assert ours.predict_proba(FRAME.iloc[:, ::-1]) == pytest.approx(np.mean(each, axis=0))
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.07)


def test_importances_pass_over_a_member_that_saw_one_class():
    X, y = np.column_stack([np.arange(6.0), np.zeros(6)]), np.array([0, 0, 0, 0, 0, 1])
    bag = el.BaggingClassifier(tree.DecisionTreeClassifier(), random_state=0).fit(X, y)
    assert any(5 not in sample for sample in bag.estimators_samples_)
    assert bag.feature_importances_.tolist() == [1, 0]
    assert not hasattr(
        bag.set_params(estimator=LogisticRegression()).fit(X, y), "feature_importances_"
    )


@pytest.mark.parametrize(
    "wrap",
    [
        lambda member: el.VotingClassifier([("only", member)], voting="soft"),
        lambda member: el.StackingClassifier([("only", member)], cv=2),
        lambda member: el.BaggingClassifier(member, n_estimators=3),
        el.ThreeLearnerBoostClassifier,
    ],
)
def test_a_member_is_copied_in_its_own_way(wrap):
    by_name = make_column_transformer(("passthrough", ["a", "b"]))
    pipeline = make_pipeline(StandardScaler(), by_name, LogisticRegression())
    pipeline.set_output(transform="pandas")
    frozen = FrozenEstimator(clone(pipeline).fit(FRAME, y))
    for member in pipeline, frozen:
        model = wrap(member).set_params(random_state=0).fit(FRAME, y)
        assert np.mean(model.predict(FRAME) == frozen.predict(FRAME)) > 0.85


@pytest.mark.parametrize("trained_on", [X, FRAME, pl.DataFrame(X, schema=list("abcdef"))], ids=type)
def test_members_get_column_names_only_if_they_trained_with_them(trained_on):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    bag = el.BaggingClassifier(pipeline, n_estimators=2).fit(trained_on, y)
    with warnings.catch_warnings(action="error"):
        assert bag.predict_proba(X) == pytest.approx(bag.predict_proba(FRAME))


@pytest.mark.parametrize(
    "model",
    [el.VotingClassifier(PAIRS, "soft", "accuracy"), el.StackingClassifier(PAIRS)],
    ids=["voting", "stacking"],
)
def test_a_committee_is_the_same_on_any_number_of_threads(model):
    assert (fitted(model, n_jobs=3).predict_proba(X) == fitted(model).predict_proba(X)).all()


def test_a_committee_fits_its_members_at_the_same_time():
    meeting = threading.Barrier(2, timeout=60)

    class Waits(el.DecisionTreeRegressor):
        def fit(self, X, y):
            meeting.wait()
            return super().fit(X, y)

    assert len(el.VotingRegressor([("a", Waits()), ("b", Waits())], n_jobs=2).fit(X, y)) == 2


def test_an_error_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_on_threads(lambda n: 1 / n, [1, 0, 2], n_jobs=2))


def test_an_interrupt_waits_for_no_running_member():
    program = """
import signal, threading
import ensemble_lab as el

class Endless:
    def fit(self, X, y):
        if first.acquire(blocking=False):
            both_run.wait()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        else:
            both_run.wait()
        threading.Event().wait()
    def predict(self, X): ...

signal.signal(signal.SIGINT, signal.default_int_handler)
first, both_run = threading.Lock(), threading.Barrier(2)
el.BaggingRegressor(Endless(), n_jobs=2).fit([[0], [1]], [0, 1])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert b"KeyboardInterrupt" in done.stderr
