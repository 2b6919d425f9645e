"""Histogram boosting, as in XGBoost and LightGBM: Newton steps, on features cut into bins.

Each row has a gradient g and a hessian h: the first and second derivative of its loss with respect
to its score. G and H are their sums over some rows. Adding v to the scores of those rows changes
the loss, with a penalty on v, by about

    G v + (H + l2) v^2 / 2.

The best v and the gain of a split both follow from that, and both need only the sums. So one pass
over a node's rows, which adds up g and h in each bin, is enough to compare all its splits.

The plain functions come first. The two estimators below them grow the same trees, much faster.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator import losses
from ensemble_lab._engine.estimator.base import Classifier, Regressor
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
    class_indices,
)
from ensemble_lab._engine.estimator.weighting import ClassWeight, class_weights, weighted_quantile
from ensemble_lab._engine.histogram.estimator import HistGradientBoosting
from ensemble_lab._engine.histogram.nodes import MIN_HESSIAN
from ensemble_lab.trees.split import thresholds

__all__ = [
    "HistGradientBoostingClassifier",
    "HistGradientBoostingRegressor",
    "Node",
    "best_histogram_split",
    "bin_column",
    "bin_edges",
    "boost",
    "boosted_scores",
    "gradients_and_hessians",
    "grow_tree",
    "histogram",
    "leaf_value",
    "split_gain",
]


def _sigmoid(scores: ArrayLike) -> Array:
    """1 / (1 + e^-score), in a form that cannot overflow."""
    return np.exp(-np.logaddexp(0, -np.asarray(scores, dtype=float)))


def gradients_and_hessians(y: ArrayLike, scores: ArrayLike) -> tuple[Array, Array]:
    """Each row's p - y and p (1 - p): the log loss's derivatives, for labels 0, 1 and log-odds."""
    p = _sigmoid(scores)
    return p - np.asarray(y), p * (1 - p)


def bin_edges(column: ArrayLike, max_bins: int = 255) -> Array:
    """At most `max_bins - 1` increasing edges, which cut a column of numbers into bins.

    If there are enough bins, each distinct value gets its own, and the edges lie halfway between
    the values. Otherwise the edges are quantiles, so that the bins hold about equally many rows.
    """
    check_integer("max_bins", max_bins, minimum=2)
    values = np.asarray(column, dtype=float)
    if len(np.unique(values)) <= max_bins:
        return thresholds(values)
    levels = np.arange(1, max_bins) / max_bins
    return np.unique(np.quantile(values, levels, method="averaged_inverted_cdf"))


def bin_column(column: ArrayLike, edges: ArrayLike) -> Array:
    """Each value's bin, from 0 to `len(edges)`. A value equal to an edge goes in the lower bin."""
    return np.searchsorted(np.asarray(edges), np.asarray(column), side="left")


def histogram(
    bins: ArrayLike, gradients: ArrayLike, hessians: ArrayLike, n_bins: int
) -> tuple[Array, Array]:
    """G and H, each of shape (n_bins,): the sums of the gradients and the hessians in each bin."""
    G = np.bincount(bins, weights=gradients, minlength=n_bins)
    H = np.bincount(bins, weights=hessians, minlength=n_bins)
    return G, H


def leaf_value(G: float, H: float, l2: float = 0.0) -> float:
    """The v at which G v + (H + l2) v^2 / 2 is lowest."""
    return -G / (H + l2)


def split_gain(
    G_left: float, H_left: float, G_right: float, H_right: float, l2: float = 0.0
) -> float:
    """How much lower the loss is with two leaves than with one. The factor 1/2 is included."""
    left = G_left**2 / (H_left + l2)
    right = G_right**2 / (H_right + l2)
    together = (G_left + G_right) ** 2 / (H_left + H_right + l2)
    return (left + right - together) / 2


def _is_higher(gain: float, other: float) -> bool:
    """Whether a gain is higher than another by more than rounding error."""
    return gain > other * (1 + 1e-12)


def best_histogram_split(
    G: Array, H: Array, l2: float = 0.0, counts: Array | None = None, min_samples_leaf: int = 1
) -> tuple[int, float] | None:
    """The (bin, gain) of the best split of one histogram; None if no split has a gain above 0.

    The bins up to and including that bin go left. Of equally good splits the first is returned.
    Each side needs an H of at least 0.001, because its value is divided by H. If `counts` gives
    the rows in each bin, each side also needs `min_samples_leaf` rows.
    """
    best = None
    best_gain = 0.0
    for last in range(len(G) - 1):
        left = slice(0, last + 1)
        right = slice(last + 1, None)
        G_left, H_left = G[left].sum(), H[left].sum()
        G_right, H_right = G[right].sum(), H[right].sum()
        if min(H_left, H_right) < MIN_HESSIAN:
            continue
        if counts is not None and min(counts[left].sum(), counts[right].sum()) < min_samples_leaf:
            continue
        gain = split_gain(G_left, H_left, G_right, H_right, l2)
        if _is_higher(gain, best_gain):
            best, best_gain = last, float(gain)
    return None if best is None else (best, best_gain)


@dataclass
class Node:
    """A leaf with a value, or a split: rows with `x[feature] <= threshold` go left."""

    value: float
    gain: float = 0.0
    feature: int = 0
    threshold: float = np.inf
    children: tuple["Node", "Node"] | None = None

    def predict(self, X: Array) -> Array:
        """The value of the leaf that each row reaches."""
        if self.children is None:
            return np.full(len(X), self.value)
        left, right = self.children
        return np.where(X[:, self.feature] <= self.threshold, left.predict(X), right.predict(X))


def _leaf(
    bins: Array, edges: list[Array], g: Array, h: Array, l2: float, min_samples_leaf: int
) -> Node:
    """A leaf for these rows. It notes its best split, in case the tree grows there."""
    leaf = Node(leaf_value(g.sum(), h.sum(), l2))
    for feature, column in enumerate(bins.T):
        n_bins = len(edges[feature]) + 1
        G, H = histogram(column, g, h, n_bins)
        counts = np.bincount(column, minlength=n_bins)
        split = best_histogram_split(G, H, l2, counts, min_samples_leaf)
        if split is None:
            continue
        last_bin, gain = split
        if _is_higher(gain, leaf.gain):
            leaf = Node(leaf.value, gain, feature, edges[feature][last_bin])
    return leaf


def grow_tree(
    X: Array,
    edges: list[Array],
    gradients: Array,
    hessians: Array,
    max_leaf_nodes: int = 31,
    l2: float = 0.0,
    min_samples_leaf: int = 20,
) -> Node:
    """Grow a tree best first: always split the leaf whose best split has the highest gain."""
    bins = np.column_stack([bin_column(x, cuts) for x, cuts in zip(X.T, edges, strict=True)])

    def leaf_for(rows: Array) -> Node:
        return _leaf(bins[rows], edges, gradients[rows], hessians[rows], l2, min_samples_leaf)

    every_row = np.arange(len(X))
    root = leaf_for(every_row)
    leaves = [(root, every_row)]
    while len(leaves) < max_leaf_nodes:
        best = np.argmax([leaf.gain for leaf, _ in leaves])
        node, rows = leaves.pop(best)
        if node.gain == 0:
            break
        goes_left = X[rows, node.feature] <= node.threshold
        left_rows, right_rows = rows[goes_left], rows[~goes_left]
        left, right = leaf_for(left_rows), leaf_for(right_rows)
        node.children = (left, right)
        leaves += [(left, left_rows), (right, right_rows)]
    return root


def boost(
    X: Array,
    y: Array,
    n_rounds: int = 100,
    learning_rate: float = 0.1,
    max_leaf_nodes: int = 31,
    l2: float = 0.0,
    min_samples_leaf: int = 20,
    max_bins: int = 255,
) -> tuple[float, list[Node]]:
    """The first score and the trees, for labels 0 and 1. The first score is the log-odds of y."""
    edges = [bin_edges(column, max_bins) for column in X.T]
    p = y.mean()
    start = float(np.log(p / (1 - p)))
    scores = np.full(len(y), start)
    trees = []
    for _ in range(n_rounds):
        gradients, hessians = gradients_and_hessians(y, scores)
        tree = grow_tree(X, edges, gradients, hessians, max_leaf_nodes, l2, min_samples_leaf)
        scores += learning_rate * tree.predict(X)
        trees.append(tree)
    return start, trees


def boosted_scores(X: Array, start: float, trees: list[Node], learning_rate: float = 0.1) -> Array:
    """Each row's log-odds, from what `boost` returned with the same learning rate."""
    return start + learning_rate * np.sum([tree.predict(X) for tree in trees], axis=0)


@dataclass(eq=False, repr=False)
class HistGradientBoostingRegressor(HistGradientBoosting, Regressor):
    """Histogram boosting for quantities. It takes the tables that `DecisionTreeClassifier` takes.

    Each split learns which way missing cells go. If it saw none, they go to its larger child.

    Parameters
    ----------
    loss : "squared_error", "absolute_error" or "quantile"
        With the last two, each leaf takes the median or the quantile of its rows' errors.
    quantile : float or None
        The quantile to predict with `loss="quantile"`, between 0 and 1.
    learning_rate : float
        Shrinkage: the share of each tree's step that is taken.
    max_iter : int
        The most rounds.
    max_leaf_nodes, max_depth : int or None
        Limits on each tree. The leaf with the highest gain is split first.
    min_samples_leaf : int
        The fewest rows in a leaf, whatever their weights.
    l2_regularization : float
        The penalty on leaf values: the `l2` of `leaf_value` and `split_gain`.
    max_features : float
        The share of the features that each node draws, rounded up.
    max_bins : int
        The most bins a feature, up to 255. Missing cells have one more.
    categorical_features : "from_dtype", None, or a list of names, indices or booleans
        The columns that are split into two sets of categories. "from_dtype" takes those of text
        and of unordered categories. The `max_bins` most common categories get a bin each. Any
        other, or one that training never met, counts as missing.
    monotonic_cst : list, dict or None
        For each column, 1 if the prediction may only rise with it, -1 if it may only fall, and 0
        for no constraint. A dict gives these by column name. A classifier needs two classes, and
        the constraint is then on the probability of the second.
    warm_start : bool
        If True, another `fit` keeps the bins and the trees, and adds rounds up to `max_iter`.
    early_stopping : "auto" or bool
        Stop once `n_iter_no_change` rounds have not lowered the loss by more than `tol`. All
        rounds are kept. "auto" does so above 10,000 rows, or if `fit` is given `X_val`.
    scoring : "loss"
        What early stopping watches.
    validation_fraction : float or None
        The share of the rows held out for early stopping. With None it watches the training rows.
    verbose : int
        If not 0, show progress while fitting.
    random_state : int, numpy.random.Generator or None
        It draws the held-out rows, the features, and 200,000 rows for the bins of a larger table.

    Attributes
    ----------
    n_iter_, n_trees_per_iteration_ : int
        The rounds, and the trees in each.
    do_early_stopping_ : bool
    train_score_, validation_score_ : array
        Minus the mean loss, before the first round and after each; empty without early stopping.
        The squared error is halved.
    is_categorical_ : array of bool, or None if no column is
    """

    loss: str = "squared_error"
    _: KW_ONLY
    quantile: float | None = None

    def _loss(self, targets: Array) -> losses.Loss:
        check_choice("loss", self.loss, ["squared_error", "absolute_error", "quantile"])
        if self.loss == "quantile" or self.quantile is not None:
            quantile = check_number("quantile", self.quantile, high=1, ends="()")
        if self.loss == "quantile":
            return losses.Quantile(targets, quantile)
        if self.loss == "absolute_error":
            return losses.AbsoluteError(targets)
        return losses.SquaredError(targets)

    def _first_scores(self, targets: Array, weights: Array) -> Array:
        """A quantile starts at one of the targets, by the same rule as a leaf's line search."""
        loss = self._loss(targets)
        if isinstance(loss, losses.Quantile):
            return np.array([weighted_quantile(targets, weights, loss.alpha)])
        return loss.start(weights)

    def predict(self, X: Any) -> Array:
        """The best constant plus every tree's shrunken step."""
        return self._final_scores(X)[0]

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        return (scores[0].copy() for scores in self._scores(X))


@dataclass(eq=False, repr=False)
class HistGradientBoostingClassifier(HistGradientBoosting, Classifier):
    """Histogram boosting with log loss: one tree a round for two classes, one a class for more.

    The other parameters and the attributes are those of `HistGradientBoostingRegressor`.

    Parameters
    ----------
    loss : "log_loss"
    class_weight : None, "balanced" or dict
        A factor on the weight of each class's rows. "balanced" gives all classes the same total.
    """

    loss: str = "log_loss"
    _: KW_ONLY
    class_weight: ClassWeight = None

    def _loss(self, targets: Array) -> losses.Loss:
        check_choice("loss", self.loss, ["log_loss"])
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and gradient boosting needs at least two")
        return losses.LogLoss(targets, len(self.classes_))

    def _known_targets(self, y: ArrayLike | None, n_rows: int) -> Array:
        return class_indices(y, n_rows, self.classes_)

    def _weights(self, targets: Array, sample_weight: ArrayLike | None) -> Array:
        weights = super()._weights(targets, sample_weight)
        return weights * class_weights(self.class_weight, self.classes_, targets, weights)

    def _first_scores(self, targets: Array, weights: Array) -> Array:
        """Softmax ignores a constant added to all scores, so those of many classes average 0."""
        scores = self._loss(targets).start(weights)
        return scores if len(scores) == 1 else scores - scores.mean()

    def decision_function(self, X: Any) -> Array:
        """The second class's log-odds if there are two, otherwise scores (rows, classes)."""
        return _by_row(self._final_scores(X))

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities, shape (rows, classes)."""
        return losses.probabilities(self._final_scores(X)).T

    def staged_decision_function(self, X: Any) -> Iterator[Array]:
        """`decision_function` after each round."""
        return (_by_row(scores.copy()) for scores in self._scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """`predict_proba` after each round."""
        return (losses.probabilities(scores).T for scores in self._scores(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        return (self.classes_[shares.argmax(axis=1)] for shares in self.staged_predict_proba(X))


def _by_row(scores: Array) -> Array:
    return scores[0] if len(scores) == 1 else scores.T
