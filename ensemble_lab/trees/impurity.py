"""How mixed a set of targets is, and how much a split unmixes it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.validation import Array, check_choice, check_weights

__all__ = ["entropy", "gini", "information_gain"]


def _targets(y: ArrayLike) -> Array:
    targets = np.asarray(y)
    if targets.ndim != 1 or not targets.size:
        raise ValueError(f"y must be 1-D and not empty, but has shape {targets.shape}")
    return targets


def _shares(y: ArrayLike, weights: ArrayLike | None) -> Array:
    """The share of each class that occurs."""
    classes = np.unique(_targets(y), return_inverse=True)[1]
    weights = check_weights(weights, len(classes), "weights")
    totals = np.bincount(classes, weights)
    return totals[totals > 0] / totals.sum()


def entropy(y: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The entropy of the labels in bits: minus the sum of p log2(p) over the classes that occur."""
    p = _shares(y, weights)
    bits = -(p @ np.log2(p))
    return float(bits) + 0.0  # Adding 0 turns the -0.0 of a pure set into 0.0.


def gini(y: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that two labels drawn with replacement differ: 1 - sum of p squared."""
    p = _shares(y, weights)
    return float(1 - p @ p)


def squared_error(y: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean squared distance of numeric targets from their mean."""
    targets = _targets(y).astype(float)
    w = check_weights(weights, len(targets), "weights")
    shifted = targets - targets[0]  # Near a huge mean, rounding would hide small differences.
    mean = np.average(shifted, weights=w)
    return float(np.average((shifted - mean) ** 2, weights=w))


IMPURITIES: dict[str, Callable[[ArrayLike, ArrayLike | None], float]] = {
    "entropy": entropy,
    "gini": gini,
    "squared_error": squared_error,
}


def impurity_decrease(
    y: ArrayLike, goes_left: ArrayLike, criterion: str, weights: ArrayLike | None = None
) -> float:
    """The parent's impurity minus its children's, each counted by its share of the weight."""
    check_choice("criterion", criterion, IMPURITIES)
    y = _targets(y)
    left = np.asarray(goes_left, dtype=bool)
    if left.shape != y.shape:
        raise ValueError(f"goes_left has shape {left.shape} but y has shape {y.shape}")
    w = check_weights(weights, len(y), "weights")

    impurity = IMPURITIES[criterion]
    right = ~left
    n_left = w[left].sum()
    n_right = w[right].sum()
    if n_left == 0 or n_right == 0:
        return 0.0
    children = n_left * impurity(y[left], w[left]) + n_right * impurity(y[right], w[right])
    gain = impurity(y, w) - children / w.sum()
    return max(0.0, float(gain))  # Only rounding can make it negative.


def information_gain(y: ArrayLike, goes_left: ArrayLike) -> float:
    """The fall in entropy for a boolean split; 0 if one side is empty."""
    return impurity_decrease(y, goes_left, "entropy")
