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

In a deep tree, few pairs of x and z can reach a given leaf. So the features that a row fails are
kept as the bits of an integer, and a bitwise "and" finds the pairs that need any more work.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from math import comb
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.allocator import keep_freed_memory
from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.tree_shap.trees import Trees
from ensemble_lab._engine.trees.routing import pick

#: The most rows, of X or of the background, that are handled at once.
BLOCK_ROWS = 1024
#: About how many numbers the largest working array holds.
BLOCK_SIZE = 1_000_000
#: About how many pairs of x and z are compared at once, so that they stay in the cache.
BLOCK_PAIRS = 200_000
#: The bits in one integer. A path that tests more features takes several such *words*.
WORD = 16


class Paths(NamedTuple):
    """The paths to some nodes. Each feature that a path tests has a *place* in it."""

    nodes: Array
    features: Array  # the feature at each place, or -1 at a free one; shape (nodes, places)
    fails: Array  # a bit for each place that a row fails, shape (nodes, words, rows)

    def only(self, chosen: Array | slice) -> "Paths":
        return Paths(*(array[chosen] for array in self))


def sum_over_leaves(trees: Trees, table: Any, background_table: Any) -> Array:
    """The Shapley values of the table's rows, shape (rows, features, outputs)."""
    keep_freed_memory()
    X = trees.encode(table)
    background = trees.encode(background_table)
    values = np.zeros((table.shape[1], trees.value.shape[1], len(X)))
    for rows, others in product(_blocks(len(X), BLOCK_ROWS), _blocks(len(background), BLOCK_ROWS)):
        both = np.vstack([X[rows], background[others]])
        for paths in _paths_to_leaves(trees, both):
            _add_leaves(values[:, :, rows], trees, paths)
    return values.transpose(2, 0, 1) / len(background)


def _blocks(length: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, length, size)]


def _paths_to_leaves(trees: Trees, X: Array) -> Iterator[Paths]:
    """Go down from the roots, a block of nodes at a time, and give the paths that end."""
    roots = trees.roots[trees.left[trees.roots] != trees.roots]
    no_features = np.empty((len(roots), 0), dtype=np.intp)
    waiting = [Paths(roots, no_features, np.empty((len(roots), 0, len(X)), dtype=np.uint16))]
    while waiting:
        parents = waiting.pop()
        for block in _blocks(len(parents.nodes), max(1, BLOCK_SIZE // (4 * len(X)))):
            children = _children(trees, parents.only(block), X)
            is_leaf = trees.left[children.nodes] == children.nodes
            yield children.only(is_leaf)
            waiting.append(children.only(~is_leaf))


def _children(trees: Trees, parents: Paths, X: Array) -> Paths:
    """The paths one step further: to every left child, and then to every right child."""
    nodes, features, fails = parents
    tested = trees.feature[nodes]
    features = np.column_stack([features, np.full(len(nodes), -1)])
    place = ((features == tested[:, None]) | (features == -1)).argmax(axis=1)
    features[np.arange(len(nodes)), place] = tested
    features = features[:, (features >= 0).any(axis=0)]
    if features.shape[1] > WORD * fails.shape[1]:
        fails = np.pad(fails, [(0, 0), (0, 1), (0, 0)])

    word, position = np.divmod(place, WORD)
    bit = np.zeros((*fails.shape[:2], 1), dtype=np.uint16)
    bit[np.arange(len(nodes)), word, 0] = 1 << position
    goes_right = trees.goes_right(X, nodes)[:, None]
    left = trees.left[nodes]
    return Paths(
        np.concatenate([left, left + 1]),
        np.concatenate([features, features]),
        np.concatenate([fails | bit * goes_right, fails | bit * ~goes_right]),
    )


def _add_leaves(values: Array, trees: Trees, paths: Paths) -> None:
    """Add what these leaves give to `values`, whose shape is (features, outputs, rows)."""
    n_rows = values.shape[2]
    n_places = paths.features.shape[1]
    n_patterns = 2**n_places
    n_pairs = min(n_rows, n_patterns) * min(paths.fails.shape[2] - n_rows, n_patterns)
    size_of_leaf = max(n_pairs // 8, 4 * n_places * n_rows)  # Few of the pairs are kept.
    for block in _blocks(len(paths.nodes), max(1, BLOCK_SIZE // size_of_leaf)):
        leaves, features, fails = paths.only(block)
        x_fails, z_fails = fails[:, :, :n_rows], fails[:, :, n_rows:]
        if n_patterns < n_rows:  # A short path has few patterns, and each is worked out once.
            patterns, pattern_of_x = _patterns(x_fails, n_places)
            by_pattern = _shares(patterns, z_fails, n_places).reshape(n_places, -1)
            shares = by_pattern.take(pattern_of_x, axis=1, mode="clip")
        else:
            shares = _shares(x_fails, z_fails, n_places)
        _add_by_feature(values, features, trees.value[leaves], shares)


def _add_by_feature(values: Array, features: Array, leaf_values: Array, shares: Array) -> None:
    """Add each leaf's value times each place's share to the feature at that place."""
    features = features.T.ravel()
    order = features.argsort()
    leaf_values = leaf_values.take(order % len(leaf_values), axis=0).T
    shares = shares.reshape(len(features), -1)
    tested, start = np.unique(features[order], return_index=True)
    for feature, first, stop in zip(tested, start, [*start[1:], None], strict=True):
        if feature >= 0:
            values[feature] += leaf_values[:, first:stop] @ shares.take(order[first:stop], axis=0)


def _shares(x_fails: Array, z_fails: Array, n_places: int) -> Array:
    """The share of a leaf's value that goes to each place, shape (places, leaves, rows of X)."""
    n_leaves, n_words, n_x = x_fails.shape
    z_counts = None
    if 2**n_places < z_fails.shape[2]:
        z_fails, pattern_of_z = _patterns(z_fails, n_places)
        z_counts = np.bincount(pattern_of_z.ravel(), minlength=z_fails.size)
    n_z = z_fails.shape[2]

    # `x` and `z` count through the rows of leaf after leaf.
    pairs = _pairs_that_reach(x_fails, z_fails)
    z = pairs // n_x
    x = pairs - (z - z // n_z) * n_x
    p, q = _n_failed(z_fails), _n_failed(x_fails)
    chance = pick(_order_chances(n_places), pick(p * (n_places + 1), z) + pick(q, x))
    if z_counts is not None:
        chance *= pick(z_counts, z)

    takes_out = np.bincount(x, chance, q.size).reshape(q.shape) / -np.maximum(q, 1)
    words, positions = np.divmod(np.arange(n_places), WORD)
    bits = (1 << positions).astype(np.uint16)[:, None, None]
    is_failed = (x_fails.transpose(1, 0, 2).take(words, axis=0) & bits) > 0
    shares = np.multiply(is_failed, takes_out, order="C")

    brings_in = chance * pick(1 / np.maximum(p, 1), z)
    for word in range(n_words):
        of_word = shares[word * WORD :].reshape(-1, n_leaves * n_x)
        _add_at_bits(of_word, pick(z_fails[:, word], z), x, brings_in)
    return shares


def _pairs_that_reach(x_fails: Array, z_fails: Array) -> Array:
    """The pairs with no place that both fail, as flat indices into the shape (leaves, z, x)."""
    n_leaves, n_words, n_x = x_fails.shape
    n_pairs = n_x * z_fails.shape[2]
    found = []
    for block in _blocks(n_leaves, max(1, BLOCK_PAIRS // n_pairs)):
        x, z = x_fails[block, :, None, :], z_fails[block, :, :, None]
        both_fail = x[:, 0] & z[:, 0]
        for word in range(1, n_words):
            both_fail |= x[:, word] & z[:, word]
        found.append(np.flatnonzero(both_fail == 0) + block.start * n_pairs)
    return np.concatenate(found)


def _n_failed(fails: Array) -> Array:
    """How many places each row fails, shape (leaves, rows)."""
    return np.bitwise_count(fails).sum(axis=1, dtype=np.int16).astype(np.intp)


def _patterns(fails: Array, n_places: int) -> tuple[Array, Array]:
    """Every possible pattern of failures for each leaf, and where each row's own stands in them."""
    n_patterns = 2**n_places
    patterns = np.tile(np.arange(n_patterns, dtype=np.uint16), (len(fails), 1, 1))
    return patterns, fails[:, 0] + n_patterns * np.arange(len(fails))[:, None]


def _add_at_bits(totals: Array, bits: Array, columns: Array, amounts: Array) -> None:
    """Add each amount to its column of `totals`, in every row whose bit is set."""
    while len(kept := (bits > 0).nonzero()[0]):
        bits, columns, amounts = pick(bits, kept), pick(columns, kept), pick(amounts, kept)
        lowest = np.bitwise_count(~bits & (bits - 1)).astype(np.intp)
        np.add.at(totals.ravel(), lowest * totals.shape[1] + columns, amounts)
        bits &= bits - 1


@cache
def _order_chances(most: int) -> Array:
    """The table of p! q! / (p + q)!, for p and q up to `most`."""
    return np.array([[1 / comb(p + q, p) for p in range(most + 1)] for q in range(most + 1)])
