"""The training rows of a batch of trees, as they move down from node to node."""

from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.routing import pick


def differs_from_previous(values: Array) -> Array:
    """Whether each value differs from the one before it. The first one does."""
    differs = np.empty(len(values), dtype=bool)
    differs[:1] = True
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


class Samples(NamedTuple):
    """One entry for each row in each tree. A row drawn twice has one entry of twice the weight."""

    node: Array
    row: Array
    target: Array  # a class index or a number
    weight: Array
    equal_weights: bool  # If so, counts can stand for weights.

    def some(self, kept: Array, node: Array) -> "Samples":
        """The samples at the indices `kept`, which are now in those nodes."""
        weight = self.weight[: len(kept)] if self.equal_weights else pick(self.weight, kept)
        row, target = pick(self.row, kept), pick(self.target, kept)
        return Samples(node, row, target, weight, self.equal_weights)

    def within(self, chosen: Array) -> "Samples":
        """The samples in the chosen nodes (a mask), with those nodes numbered from 0 again."""
        kept = pick(chosen, self.node).nonzero()[0]
        return self.some(kept, pick(chosen.cumsum() - 1, pick(self.node, kept)))

    def regrouped(self, goes_right: Array, size: Array, children: Array) -> "Samples":
        """After a split, the samples of some `children` in order, numbered from 0 again.

        The samples are in order of parent, and parent i has the children 2i and 2i + 1.
        `size` has the number of samples of every child.
        """
        # This list holds the samples of every left child in turn, then those of every right child.
        by_side = np.concatenate([(~goes_right).nonzero()[0], goes_right.nonzero()[0]])
        end_by_side = size.reshape(-1, 2).T.cumsum().reshape(2, -1).T.ravel()
        size = size[children]
        node = np.arange(len(children)).repeat(size)
        position = pick(end_by_side[children] - size.cumsum(), node)
        position += np.arange(len(node))
        return self.some(pick(by_side, position), node)


class Runs(NamedTuple):
    """A *run* is the samples of one class in one node, when they stand together."""

    samples: Samples
    node: Array
    start: Array
    size: Array

    @classmethod
    def of(cls, samples: Samples, node_start: Array) -> "Runs":
        """The samples are in order of node and then of class."""
        is_first = differs_from_previous(samples.target)
        is_first[node_start] = True
        start = is_first.nonzero()[0]
        size = np.concatenate([start[1:], [len(is_first)]]) - start
        return cls(samples, pick(samples.node, start), start, size)

    def sides(self, goes_right: Array) -> tuple[Array, Array]:
        """Each run's number of samples and weight on each side, both of shape (2, ..., runs)."""
        weight = self.samples.weight
        n_right = np.add.reduceat(goes_right.view(np.uint8), self.start, -1, np.int32)
        size = np.array([self.size - n_right, n_right])
        if self.samples.equal_weights:
            return size, size * weight[0]
        sides = [~goes_right, goes_right]
        return size, np.array([np.add.reduceat(side * weight, self.start, -1) for side in sides])
