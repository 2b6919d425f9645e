"""Shapley values of trees, one leaf at a time.

Shapley values of a sum are the sums of the Shapley values. So take one leaf, one row x and one
background row z. The path to the leaf sets conditions on a few features, and each row *passes* or
*fails* each of those features. A mixture of x and z reaches the leaf only if

- no feature is failed by both rows,
- the p features that z fails are all taken from x, and
- the q features that x fails are all taken from z.

Now switch the features from z to x in a random order. One of the p brings the mixture into the
leaf if it comes last of the p, and before all of the q. The chance of that is
(p - 1)! q! / (p + q)!. One of the q takes it out again if it comes first of the q, and after all of
the p, with chance p! (q - 1)! / (p + q)!. These chances times the leaf's value, with a plus and a
minus sign, are the Shapley values. The other features get nothing.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import comb
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.tree_shap.trees import Trees

#: The most rows, of X or of the background, that are handled at once.
BLOCK_ROWS = 1024
#: About how many numbers the largest working array holds.
BLOCK_SIZE = 1_000_000


class Paths(NamedTuple):
    """The paths to leaves that have the same depth and test the same number of features."""

    leaves: Array
    nodes: Array  # the nodes above each leaf, shape (leaves, depth)
    turns_right: Array  # which way the path leaves each of them, shape (leaves, depth)
    features: Array  # the distinct features that they test, shape (leaves, features)


def sum_over_leaves(trees: Trees, table: Any, background_table: Any) -> Array:
    """The Shapley values of the table's rows, shape (rows, features, outputs)."""
    X = trees.encode(table)
    background = trees.encode(background_table)
    values = np.zeros((*table.shape, trees.value.shape[1]))
    blocks = list(product(_blocks(len(X), BLOCK_ROWS), _blocks(len(background), BLOCK_ROWS)))
    for paths in _paths(trees):
        for rows, others in blocks:
            _add_leaves(values[rows], trees, paths, X[rows], background[others])
    return values / len(background)


def _blocks(length: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, length, size)]


def _paths(trees: Trees) -> Iterator[Paths]:
    """Go down all the trees a level at a time, and give the paths that end at each level."""
    at = trees.roots
    above = np.empty((len(at), 0), dtype=np.intp)
    turns_right = np.empty((len(at), 0), dtype=bool)
    while (splits := trees.left[at] != at).any():
        parents = at[splits].repeat(2)
        is_right = np.arange(len(parents)) % 2 == 1
        at = trees.left[parents] + is_right
        above = np.column_stack([above[splits].repeat(2, axis=0), parents])
        turns_right = np.column_stack([turns_right[splits].repeat(2, axis=0), is_right])

        leaves = np.flatnonzero(trees.left[at] == at)
        tested = np.sort(trees.feature[above[leaves]], axis=1)
        is_new = np.diff(tested, axis=1, prepend=-1) != 0
        n_features = is_new.sum(axis=1)
        for count in np.unique(n_features):
            alike = n_features == count
            features = tested[alike][is_new[alike]].reshape(-1, count)
            chosen = leaves[alike]
            yield Paths(at[chosen], above[chosen], turns_right[chosen], features)


def _add_leaves(values: Array, trees: Trees, paths: Paths, X: Array, background: Array) -> None:
    """Add to `values` what these leaves give, summed over the background."""
    depth = paths.nodes.shape[1]
    n_patterns = 2 ** paths.features.shape[1]
    n_pairs = min(len(X), n_patterns) * min(len(background), n_patterns)
    size_of_leaf = max(n_pairs, depth * (len(X) + len(background)))
    for block in _blocks(len(paths.leaves), max(1, BLOCK_SIZE // size_of_leaf)):
        some = Paths(*(array[block] for array in paths))
        shares = _shares(_failures(trees, some, X), _failures(trees, some, background))
        leaf_values = trees.value[some.leaves]
        for feature in np.unique(some.features):
            leaf, place = np.nonzero(some.features == feature)
            values[:, feature] += shares[leaf, :, place].T @ leaf_values[leaf]


def _failures(trees: Trees, paths: Paths, X: Array) -> Array:
    """Whether each row fails each feature of each path, shape (leaves, rows, features)."""
    nodes, index = np.unique(paths.nodes.ravel(), return_inverse=True)
    goes_right = trees.goes_right(X, nodes)[index.reshape(paths.nodes.shape)]
    turns_off = goes_right != paths.turns_right[:, :, None]
    tests_feature = trees.feature[paths.nodes][:, :, None] == paths.features[:, None, :]
    return _any_in_common(turns_off.mT, tests_feature)


def _any_in_common(first: Array, second: Array) -> Array:
    """The product of two stacks of boolean matrices, which NumPy finds much faster in floats."""
    return first.astype(np.float32) @ second.astype(np.float32) > 0


def _shares(x_fails: Array, z_fails: Array) -> Array:
    """The share of a leaf's value that goes to each feature, shape (leaves, rows, features)."""
    x_patterns, pattern_of_x = _patterns(x_fails)
    z_patterns, pattern_of_z = _patterns(z_fails)
    n_leaves, n_z_patterns, n_features = z_patterns.shape
    leaf = np.arange(n_leaves)[:, None]
    z_counts = np.bincount(
        (leaf * n_z_patterns + pattern_of_z).ravel(), minlength=n_leaves * n_z_patterns
    ).reshape(n_leaves, n_z_patterns)
    p = z_patterns.sum(axis=2)
    q = x_patterns.sum(axis=2)

    # The chance that all of the p come before all of the q, for each pair that can reach the leaf.
    chance_for_each_q = _order_chances(n_features)[:, p] * z_counts
    chances = chance_for_each_q[q, leaf]
    chances *= ~_any_in_common(x_patterns, z_patterns.mT)

    brings_in = chances @ (z_patterns / np.maximum(p, 1)[:, :, None])
    takes_out = x_patterns * (chances.sum(axis=2) / np.maximum(q, 1))[:, :, None]
    return (brings_in - takes_out)[leaf, pattern_of_x]


def _patterns(fails: Array) -> tuple[Array, Array]:
    """The patterns of failure to work on (leaves, patterns, features), and each row's pattern.

    A short path has fewer possible patterns than there are rows. Then each is worked out once.
    """
    n_leaves, n_rows, n_features = fails.shape
    if 2**n_features >= n_rows:
        return fails, np.arange(n_rows)
    bits = 2 ** np.arange(n_features)
    every_pattern = (np.arange(2**n_features)[:, None] & bits) > 0
    return np.broadcast_to(every_pattern, (n_leaves, *every_pattern.shape)), fails @ bits


@cache
def _order_chances(most: int) -> Array:
    """The table of p! q! / (p + q)!, for p and q up to `most`."""
    return np.array([[1 / comb(p + q, p) for p in range(most + 1)] for q in range(most + 1)])
