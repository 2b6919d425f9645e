"""Two ways to lay out the values that extra trees search.

In both, `x` holds each sample's value of each feature that its node drew. What is known for each
feature and node has shape (drawn, nodes).

Classification trees stop at pure nodes, so their nodes are large and `Stretches` suits them.
Regression trees have very many small nodes, which are quicker in a `Block`.
"""

import math
from collections.abc import Iterator

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.level import Level
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.segments import radix_order

#: About how many (sample, feature) pairs a block holds at most, so that it stays in the cache.
BLOCK_PAIRS = 200_000

#: Starting another block costs about as much as this many pairs do.
BLOCK_COST = 30_000

#: A sample costs about as much as this many pairs do, whatever its number of features.
SAMPLE_COST = 10

#: NumPy's inner loops reach their full speed at about this length.
LONG_LOOP = 500


class Stretches:
    """All the nodes of a level, each with its own features. `x` has shape (drawn, samples)."""

    nodes = slice(None)

    def __init__(self, level: Level, features: Array) -> None:
        self.level = level
        self.features = features
        self.x = pick(level.table.columns, level.cells(features))
        self.spread = level.of_samples

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """From values shaped like `x`, one for each drawn feature and node."""
        return operation.reduceat(values, self.level.start, axis=1)

    def at(self, place: Array) -> Array:
        """For each drawn feature and node, the value of the sample at that place in the node."""
        first_of_row = np.arange(len(self.x))[:, None] * self.level.n_samples
        return pick(self.x, first_of_row + self.level.start + place)

    def of_winner(self, flags: Array, winner: Array) -> Array:
        """From flags shaped like `x`, those of one drawn feature in each node."""
        drawn = np.arange(len(flags), dtype=np.min_scalar_type(len(flags)))
        return (flags & (drawn[:, None] == self.spread(winner.astype(drawn.dtype)))).any(axis=0)


class Block:
    """Nodes of similar size. `x` has shape (samples / fold, fold, nodes, drawn).

    NumPy is much quicker to reduce a rectangle than many short stretches. To make a rectangle, the
    smaller nodes repeat their last sample.

    NumPy works through the last three axes in one loop. With few nodes, `fold` makes it longer.
    """

    def __init__(self, level: Level, features: Array, nodes: Array) -> None:
        """The first of the `nodes` is the largest."""
        self.level = level
        self.nodes = nodes
        table, size = level.table, level.nodes.size[nodes]
        self.features = features.T.take(nodes, axis=0).T
        self.fold = max(1, min(size[0] // 16, LONG_LOOP // self.features.size))
        place = np.arange(math.ceil(size[0] / self.fold) * self.fold)[:, None]
        self.sample = level.start[nodes] + np.minimum(place, size - 1)
        row = pick(level.samples.row, self.sample).reshape(-1, self.fold, len(nodes))
        if len(features) == table.n_features:  # They are in order, so whole rows can be copied.
            self.x = table.rows.take(row, axis=0, mode="clip")
        else:
            cells = (row * table.n_features)[..., None].repeat(len(features), axis=3)
            cells += self.spread(self.features)
            self.x = pick(table.rows, cells)
        self.is_real = place < size
        not_repeated = np.where(self.is_real, self.sample, level.n_samples)
        self.amounts = level.amounts.take(not_repeated, axis=0, mode="clip")

    def spread(self, of_nodes: Array) -> Array:
        return of_nodes.T[None].repeat(self.fold, axis=0)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        reduced = operation.reduce(values)
        return (reduced[0] if self.fold == 1 else operation.reduce(reduced)).T

    def at(self, place: Array) -> Array:
        first = np.arange(place.size).reshape(place.T.shape)
        return pick(self.x, place.T * place.size + first).T

    def of_winner(self, flags: Array, winner: Array) -> Array:
        cell = np.arange(len(winner)) * len(self.features) + winner
        return flags.reshape(len(self.sample), -1).take(cell, axis=1, mode="clip")

    def totals(self, chosen: Array) -> Array:
        """The sums of the level's `amounts` over the chosen entries of `x`."""
        chosen = chosen.reshape(-1, *chosen.shape[2:]).astype(float)
        totals = np.empty((self.amounts.shape[2], *chosen.shape[1:]))
        # One product of matrices for each node.
        np.matmul(self.amounts.transpose(1, 2, 0), chosen.swapaxes(0, 1), totals.swapaxes(0, 1))
        return totals.swapaxes(1, 2)

    def count(self, chosen: Array) -> Array:
        """How many samples are chosen."""
        return self.reduce(np.add, chosen & self.is_real.reshape(*chosen.shape[:3], 1))


Layout = Stretches | Block


def in_blocks(level: Level, features: Array) -> Iterator[Block]:
    """All the nodes, from the largest to the smallest."""
    width = len(features) + SAMPLE_COST
    largest = int(level.nodes.size.max())
    order = radix_order(largest - level.nodes.size, largest.bit_length())
    size = level.nodes.size[order]
    first = 0
    while first < len(order):
        most = max(1, BLOCK_PAIRS // width // size[first])
        padding = (size[first] - size[first : first + most]).cumsum() * width
        count = padding.searchsorted(BLOCK_COST)
        yield Block(level, features, order[first : first + count])
        first += count
