"""The plain split search: one node, every threshold in turn.

This is the definition of a best split. The fast search is tested against it.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab.trees.impurity import impurity_decrease

__all__ = ["best_split", "thresholds"]


def between(low: Array, high: Array) -> Array:
    """A threshold t with low <= t < high: the midpoint, unless rounding lifts that to `high`."""
    middle = low / 2 + high / 2
    return np.where((low <= middle) & (middle < high), middle, low)


def thresholds(column: ArrayLike) -> Array:
    """One threshold between each pair of neighbouring distinct values."""
    values = np.unique(np.asarray(column, dtype=float))
    return between(values[:-1], values[1:])


def best_split(
    X: ArrayLike,
    y: ArrayLike,
    features: Iterable[int],
    criterion: str = "entropy",
    weights: ArrayLike | None = None,
) -> tuple[int, float] | None:
    """The (feature, threshold) of highest gain among those columns; None if all are constant.

    X has shape (rows, columns) and holds finite numbers. Rows with x <= threshold go left. Of
    equally good splits the first is returned, even where the gain is 0.
    """
    X = np.asarray(X, dtype=float)
    if X.ndim != 2 or not np.isfinite(X).all():
        raise ValueError("X must be a 2-D array of finite numbers")

    best = None
    best_gain = -np.inf
    for feature in features:
        for threshold in thresholds(X[:, feature]):
            goes_left = X[:, feature] <= threshold
            gain = impurity_decrease(y, goes_left, criterion, weights)
            if gain > best_gain:
                best = (int(feature), float(threshold))
                best_gain = gain
    return best
