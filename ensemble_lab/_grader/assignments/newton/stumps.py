"""A booster of stumps in the assignment's form, made from the library's plain functions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab.hist_gradient_boosting import (
    MIN_HESSIAN,
    gradients_and_hessians,
    leaf_value,
    split_gain,
)

#: Gains that differ by less than this are equal, since rounding could put either first.
SAME_GAIN = 1e-7


class Split(NamedTuple):
    """An allowed split, with the (G, H) of each side."""

    gain: float
    feature: int
    threshold: float
    left: tuple[float, float]
    right: tuple[float, float]

    def stump(self, l2: float) -> tuple[int, float, float, float]:
        return self.feature, self.threshold, leaf_value(*self.left, l2), leaf_value(*self.right, l2)


def probability(scores: Any) -> Any:
    """The probability of class 1 for these log-odds."""
    return np.exp(-np.logaddexp(0, -np.asarray(scores, dtype=float)))


def log_odds(y: np.ndarray) -> float:
    """The first score, for labels 0 and 1."""
    return float(np.log(y.mean() / (1 - y.mean())))


def splits(
    X: np.ndarray, edges: Sequence[np.ndarray], g: np.ndarray, h: np.ndarray, l2: float
) -> list[Split]:
    """Every allowed split, from the highest gain to the lowest."""
    found = []
    for feature, own in enumerate(edges):
        for threshold in own.tolist():
            goes_left = X[:, feature] <= threshold
            left = float(g[goes_left].sum()), float(h[goes_left].sum())
            right = float(g[~goes_left].sum()), float(h[~goes_left].sum())
            if min(left[1], right[1]) >= MIN_HESSIAN:
                found.append(Split(split_gain(*left, *right, l2), feature, threshold, left, right))
    return sorted(found, key=lambda split: -split.gain)


def stump_values(stump: Sequence[Any], X: np.ndarray) -> np.ndarray:
    """The value of the leaf that each row reaches."""
    feature, threshold, left_value, right_value = stump
    return np.where(X[:, int(feature)] <= threshold, left_value, right_value)


def scores_of(start: float, stumps: Sequence[Any], X: np.ndarray, rate: float) -> np.ndarray:
    """Each row's log-odds."""
    return start + rate * sum((stump_values(stump, X) for stump in stumps), np.zeros(len(X)))


def next_splits(
    X: np.ndarray, y: np.ndarray, edges: Any, stumps: Sequence[Any], rate: float, l2: float
) -> list[Split]:
    """The allowed splits of the round that follows these stumps, the best first."""
    g, h = gradients_and_hessians(y, scores_of(log_odds(y), stumps, X, rate))
    return splits(X, edges, g, h, l2)


def fit(
    X: np.ndarray, y: np.ndarray, edges: Any, n_rounds: int, rate: float, l2: float
) -> tuple[float, list[Any]]:
    """What `fit_newton_boosting` should return."""
    stumps: list[Any] = []
    for _ in range(n_rounds):
        found = next_splits(X, y, edges, stumps, rate, l2)
        if not found or found[0].gain <= SAME_GAIN:
            break
        stumps.append(found[0].stump(l2))
    return log_odds(y), stumps
