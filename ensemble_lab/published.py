"""Breiman's experiments on bagging (1996) and random forests (2001), ready to rerun.

The figures in ``ERRORS`` come from other people's transcriptions, not from the papers themselves.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

import ensemble_lab
from ensemble_lab import datasets
from ensemble_lab._engine.estimator.validation import check_choice, check_integer

__all__ = ["ERRORS", "METHODS", "reproduce"]

#: What each method is. "tree" and "bagging" are from 1996, "forest" and "adaboost" from 2001.
METHODS = {
    "tree": "one unpruned tree (Breiman's were pruned)",
    "bagging": "a vote of 50 trees on bootstrap samples",
    "forest": "100 trees drawing 1 or int(log2(d) + 1) features, whichever is better out of bag",
    "default_forest": "100 trees drawing sqrt(d) features (not in the papers)",
    "adaboost": "50 rounds of trees with at least 5 rows a leaf",
}

#: Published test errors in percent, by data set and method.
ERRORS = {
    "breast_cancer": {"tree": 5.9, "bagging": 3.7, "forest": 2.9, "adaboost": 3.2},
    "ionosphere": {"tree": 11.2, "bagging": 7.9, "forest": 7.1, "adaboost": 6.4},
    "glass": {"tree": 30.4, "bagging": 23.6, "forest": 20.6, "adaboost": 22.0},
    "sonar": {"forest": 15.9, "adaboost": 15.6},
    "house_votes": {"forest": 4.1, "adaboost": 4.8},
    "letter": {"forest": 3.5, "adaboost": 3.4},
    "waveform": {"tree": 29.1, "bagging": 19.3, "forest": 17.2, "adaboost": 17.8},
    "twonorm": {"forest": 3.9, "adaboost": 4.9},
}

_SYNTHETIC = {"waveform": datasets.make_waveform, "twonorm": datasets.make_twonorm}

Split = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def reproduce(data: str, method: str, repeats: int = 100, seed: int = 0) -> np.ndarray:
    """The test error in percent on each repeat, for a key of ``ERRORS`` and one of ``METHODS``.

    A repeat holds out a random tenth of a table, or draws 300 training and 3,000 test rows of
    synthetic data. "letter" is run once, on 15,000 and 5,000 rows. Under one seed all methods
    get the same rows, so their results can be compared in pairs.
    """
    check_choice("data", data, ERRORS)
    check_choice("method", method, METHODS)
    check_integer("repeats", repeats)
    errors = []
    for repeat, (X, X_test, y, y_test) in enumerate(splits(data, repeats, seed)):
        model = fit(method, X, y, seed + repeat)
        errors.append(100 * (1 - model.score(X_test, y_test)))
    return np.array(errors)


def splits(data: str, repeats: int, seed: int) -> Iterator[Split]:
    """``X_train, X_test, y_train, y_test`` for each repeat."""
    rng = np.random.default_rng(seed)
    if data in _SYNTHETIC:
        for _ in range(repeats):
            X, y = _SYNTHETIC[data](3300, rng)
            yield X[:300], X[300:], y[:300], y[300:]
        return
    table = datasets.load(data)
    if data == "letter":
        yield table.X[:15_000], table.X[15_000:], table.y[:15_000], table.y[15_000:]
        return
    for _ in range(repeats):
        yield datasets.train_test_split(table.X, table.y, 0.1, rng)


def fit(method: str, X: np.ndarray, y: np.ndarray, seed: int, library: Any = ensemble_lab) -> Any:
    """One of ``METHODS``, fitted. ``library`` is anything with scikit-learn's class names."""
    if method == "tree":
        return library.DecisionTreeClassifier(random_state=seed).fit(X, y)
    if method == "bagging":
        return library.BaggingClassifier(n_estimators=50, random_state=seed).fit(X, y)
    if method == "adaboost":
        tree = library.DecisionTreeClassifier(min_samples_leaf=5)
        return library.AdaBoostClassifier(tree, n_estimators=50, random_state=seed).fit(X, y)
    if method == "default_forest":
        return library.RandomForestClassifier(100, random_state=seed).fit(X, y)
    forests = (
        library.RandomForestClassifier(100, max_features=m, oob_score=True, random_state=seed)
        for m in (1, int(np.log2(X.shape[1]) + 1))
    )
    return max((forest.fit(X, y) for forest in forests), key=lambda forest: forest.oob_score_)
