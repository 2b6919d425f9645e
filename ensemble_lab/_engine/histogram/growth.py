"""Grow trees best first, with many nodes in each call to NumPy.

A node's best split does not depend on the rest of the tree. So the most promising splits are
*tried* in a batch, before their turn: their rows are divided, and their children are searched.
A tree then takes the splits in the order of best-first growth, and any others are dropped.
The trees of one round share their batches. Only a split's smaller child has its rows added up.
"""

import math
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.monotonic import Bounds
from ensemble_lab._engine.histogram.nodes import Candidate, Node, Objective, Rules, Split
from ensemble_lab._engine.histogram.splits import Search
from ensemble_lab._engine.histogram.sums import BinnedTable
from ensemble_lab._engine.histogram.trees import Tree

#: A tree's part of a batch takes about as long as adding up this many cells: enough to be worth
#: the calls, and few enough that a dropped split wastes little.
BATCH_CELLS = 50_000

#: Each place in a histogram takes about as long as this many cells.
PLACE_CELLS = 4

#: Trees grow together while their rows and histograms are no larger than this many cells.
TOGETHER_CELLS = 30_000

#: A batch tries at most this share of the splits that a tree still needs.
BATCH_SHARE = 0.4


class _GrowingTree:
    """Nodes are numbered in the order in which the tree takes them."""

    def __init__(self, root: Node, rules: Rules) -> None:
        self.nodes = [root]
        self.splits: dict[int, Split] = {}
        self.room = rules.max_leaf_nodes - 1  # for more splits
        self._n_to_try = self.room  # if the tree were to take all that it has tried
        self._leaves = [(0.0, 0)]  # a heap with the turn and number of each leaf that has a gain
        self._untried: list[tuple[float, int, Candidate]] = []  # a heap too
        self._arrivals = count()

    def _turn(self, node: Node) -> float:
        """With no limit on the leaves all get their turn, and deepest first needs least memory."""
        return -node.depth if self.room == math.inf else -node.gain

    def offer(self, candidate: Candidate) -> None:
        heappush(self._untried, (self._turn(candidate.node), next(self._arrivals), candidate))

    def take_splits(self) -> None:
        """Split the best leaf again and again, until its split has not been tried yet."""
        nodes, leaves = self.nodes, self._leaves
        while self.room and leaves and nodes[leaves[0][1]].children:
            _, number = heappop(leaves)
            parent = nodes[number]
            self.splits[number] = parent.split
            self.room -= 1
            for child in parent.children:
                if child.gain:
                    heappush(leaves, (self._turn(child), len(nodes)))
                nodes.append(child)

    def next_batch(self, table: BinnedTable) -> list[Candidate]:
        """The splits to try next; none once the tree is complete."""
        batch: list[Candidate] = []
        cells = 0.0
        while self.room and self._untried and len(batch) < max(1, BATCH_SHARE * self._n_to_try):
            node, left, _ = self._untried[0][2]
            n_smaller = min(left[2], node.sums[2] - left[2])
            cells += n_smaller * table.slots.n_columns + PLACE_CELLS * table.n_places
            if batch and cells > BATCH_CELLS:
                break
            batch.append(heappop(self._untried)[2])
        self._n_to_try -= len(batch)
        return batch


class Grower:
    """Grows the trees of one round."""

    def __init__(self, table: BinnedTable, rules: Rules, seed: list[int]) -> None:
        self.table = table
        self.rules = rules
        self.search = Search(table, rules, seed)

    def grow(
        self, gradients: Array, hessians: Array, weights: Array | None
    ) -> Iterator[tuple[Tree, Array]]:
        """For each output, a tree with a Newton step in each leaf, and each training row's leaf."""
        table = self.table
        n_together = max(1, TOGETHER_CELLS // (table.n_rows + PLACE_CELLS * table.n_places))
        for first in range(0, len(gradients), n_together):
            trees = {}
            for output in range(len(gradients))[first : first + n_together]:
                objective = Objective(gradients[output], hessians[output], self.rules)
                root = Node(objective, table.all_rows, None, objective.total, 0, Bounds())
                trees[objective] = _GrowingTree(root, self.rules)
            self._grow_together(trees)
            for tree in trees.values():
                yield self._finish(tree, weights)

    def _grow_together(self, trees: dict[Objective, _GrowingTree]) -> None:
        roots = [tree.nodes[0] for tree in trees.values() if self._may_split(tree.nodes[0])]
        found = self._search(roots, [], n_unwanted=0)
        while True:
            for candidate in found:
                trees[candidate.node.objective].offer(candidate)
            batch = []
            for tree in trees.values():
                tree.take_splits()
                batch += [(each, tree.room > 1) for each in tree.next_batch(self.table)]
            if not batch:
                return
            found = self._try(batch)

    def _try(self, batch: list[tuple[Candidate, bool]]) -> list[Candidate]:
        """Divide each node. Search its children, if its tree would still have room for a split."""
        added: list[Node] = []
        subtracted: list[tuple[Node, Array]] = []
        n_unwanted = 0
        for candidate, has_room in batch:
            smaller, larger = self._divide(candidate)
            if has_room and self._may_split(smaller):
                position = len(added)
            elif has_room and self._may_split(larger):
                position = 0
                n_unwanted += 1
            else:
                continue
            added.insert(position, smaller)
            subtracted.insert(position, (larger, candidate.histogram))
        return self._search(added, subtracted, n_unwanted)

    def _search(
        self, added: list[Node], subtracted: list[tuple[Node, Array]], n_unwanted: int
    ) -> list[Candidate]:
        """Search nodes whose rows must be added up, and their siblings, given the parents' sums.

        The first `n_unwanted` cannot be split, and are added up only for their siblings' sake.
        """
        if not added:
            return []
        histograms = np.empty((3, len(added) + len(subtracted), self.table.n_places))
        self.table.fill(histograms[:, : len(added)], [(n.objective.rows, n.rows) for n in added])
        nodes = added[n_unwanted:]
        for i, (sibling, of_parent) in enumerate(subtracted):
            np.subtract(of_parent, histograms[:, i], histograms[:, len(added) + i])
            nodes.append(sibling)
        return self.search.candidates(nodes, histograms[:, n_unwanted:])

    def _may_split(self, node: Node) -> bool:
        _, H, n_rows = node.sums
        is_large = n_rows >= 2 * self.rules.min_samples_leaf and 2 * node.objective.min_hessian <= H
        return is_large and node.depth < self.rules.max_depth

    def _divide(self, candidate: Candidate) -> tuple[Node, Node]:
        """Give the node its children, and return the smaller one first."""
        parent, left_sums, _ = candidate
        objective, depth = parent.objective, parent.depth + 1
        (G, H, n_rows), (G_left, H_left, n_left) = parent.sums, left_sums
        right_sums = G - G_left, H - H_left, n_rows - n_left
        left = Node(objective, parent.rows, None, left_sums, depth, parent.bounds)
        right = Node(objective, parent.rows, None, right_sums, depth, parent.bounds)
        parent.children = left, right
        if self.rules.directions is not None:
            direction = self.rules.directions[parent.split.feature]
            values = (objective.leaf_value(*sums[:2]) for sums in (left_sums, right_sums))
            left.bounds, right.bounds = parent.bounds.of_children(direction, *values)

        smaller, larger = (left, right) if 2 * n_left <= n_rows else (right, left)
        goes_right = self._goes_right(parent.rows, parent.split)
        moves = goes_right if smaller is right else ~goes_right
        if parent.is_own is None:
            larger.is_own = ~moves
        else:
            moves &= parent.is_own
            larger.is_own = np.not_equal(parent.is_own, moves, parent.is_own)
        smaller.rows = parent.rows.take(moves.nonzero()[0], mode="clip")  # faster than a mask
        return smaller, larger

    def _goes_right(self, rows: Array, split: Split) -> Array:
        table, feature = self.table, split.feature
        missing_bin = table.binning.missing_bin[feature] if table.has_missing[feature] else None
        column = table.bins[feature]
        bins = column if rows is table.all_rows else column.take(rows, mode="clip")
        return split.goes_right(bins, missing_bin)

    def _finish(self, tree: _GrowingTree, weights: Array | None) -> tuple[Tree, Array]:
        nodes, objective = tree.nodes, tree.nodes[0].objective
        G, H, weight = map(np.array, zip(*[node.sums for node in nodes], strict=True))
        value = objective.leaf_value(G, H)
        if self.rules.directions is not None:
            value = value.clip(*np.transpose([node.bounds for node in nodes]))
        gains = objective.real_gains([n.gain * (i in tree.splits) for i, n in enumerate(nodes)])

        # A leaf's `rows` also hold those of some leaves with fewer, which are written over them.
        leaves = np.empty(self.table.n_rows, dtype=np.intp)
        by_size = [(-len(node.rows), i) for i, node in enumerate(nodes) if i not in tree.splits]
        for _, number in sorted(by_size):
            leaves[nodes[number].rows] = number
        if weights is not None:
            weight = np.bincount(leaves, weights, len(nodes))
            for index, number in reversed(list(enumerate(tree.splits))):
                weight[number] = weight[2 * index + 1] + weight[2 * index + 2]
        return Tree(self.table.binning, tree.splits, value, weight, gains), leaves
