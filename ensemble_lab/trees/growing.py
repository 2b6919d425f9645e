"""The plain decision tree: grown one node at a time, and followed one row at a time.

A tree is made of nested dicts. A leaf is `{"label": ...}`, and any other node is
`{"feature": ..., "threshold": ..., "left": ..., "right": ...}`. The fast estimators are tested
against these functions.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import numbers, training_set
from ensemble_lab._engine.estimator.validation import Array, check_integer
from ensemble_lab.trees.split import best_split

Node = dict[str, Any]


def grow_tree(
    X: ArrayLike,
    y: ArrayLike,
    max_features: int,
    rng: np.random.Generator,
    max_depth: int | None = None,
) -> Node:
    """A classification tree in which each node splits on the best of `max_features` drawn columns.

    A node is a leaf if its labels agree, it is at `max_depth`, or its drawn columns are constant.
    """
    X = numbers("X", X, "rows", "features")
    X, y = training_set(X, y)
    _check_limits(max_features, max_depth, X.shape[1])
    return _grow(X, y, max_features, rng, math.inf if max_depth is None else max_depth)


def _grow(
    X: Array, y: Array, max_features: int, rng: np.random.Generator, max_depth: float
) -> Node:
    """The node for these rows, with at most `max_depth` questions on any path from it."""
    if max_depth == 0 or (y == y[0]).all():
        return _leaf(y)

    features = rng.permutation(X.shape[1])[:max_features]
    split = best_split(X, y, features)
    if split is None:
        return _leaf(y)

    feature, threshold = split
    goes_left = X[:, feature] <= threshold
    left = _grow(X[goes_left], y[goes_left], max_features, rng, max_depth - 1)
    right = _grow(X[~goes_left], y[~goes_left], max_features, rng, max_depth - 1)
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def predict_tree(tree: Node, X: ArrayLike) -> Array:
    """The label of the leaf that each row of X reaches."""
    X = numbers("X", X, "rows", "features")

    labels = []
    for row in X.tolist():
        node = tree
        while "label" not in node:
            goes_left = row[node["feature"]] <= node["threshold"]
            node = node["left"] if goes_left else node["right"]
        labels.append(node["label"])
    return np.array(labels)


def _leaf(y: Array) -> Node:
    """A leaf with the commonest label. A tie goes to the label that sorts first."""
    labels, counts = np.unique(y, return_counts=True)
    return {"label": labels.tolist()[counts.argmax()]}


def _check_limits(max_features: int, max_depth: int | None, n_features: int) -> None:
    check_integer("max_features", max_features)
    if max_features > n_features:
        raise ValueError(f"max_features is {max_features}, but X has {n_features} feature(s)")
    if max_depth is not None:
        check_integer("max_depth", max_depth, minimum=0)
