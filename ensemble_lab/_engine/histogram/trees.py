"""Fitted trees, and how binned rows find their leaves."""

from collections.abc import Iterator

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.binning import MAX_BINS, Binning
from ensemble_lab._engine.histogram.nodes import NO_SPLIT, Split

#: The most splits with which every node's number fits in a byte, and leaves `NO_NODE` free.
BYTE_SPLITS = 127
NO_NODE = 255

#: How many (tree, row) pairs move together: enough to be worth a call, few enough for cache.
PAIRS_AT_ONCE = 131_072


class Tree:
    """Arrays with one entry a node. The root is node 0, and split k makes nodes 2k + 1 and 2k + 2.

    Attributes
    ----------
    left : the left child; the right child comes next. A leaf is its own left child.
    feature, missing_right : the column that a split reads, and where a missing cell goes.
    threshold : values above it go right. It is infinite for a leaf or a split on categories.
    category_sets : for each split on categories, which of the 256 bins go right.
    value : what a leaf adds to the score, with the learning rate included.
    weight : the training rows' total weight.
    gain : the fall in the loss that a split promised.
    """

    def __init__(
        self, binning: Binning, splits: dict[int, Split], value: Array, weight: Array, gain: Array
    ) -> None:
        self.binning = binning
        self.value = value
        self.weight = weight
        self.gain = gain
        self.split_nodes = np.array(list(splits), dtype=np.intp)
        self.left = np.arange(len(value))
        self.left[self.split_nodes] = np.arange(1, len(value), 2)
        by_node = [splits.get(node, NO_SPLIT) for node in range(len(value))]
        *columns, _ = zip(*by_node, strict=True)
        self.feature, self.last_bin, self.missing_right = map(np.array, columns)
        self.category_sets = {
            node: split.right_bins for node, split in splits.items() if split.right_bins is not None
        }

    @property
    def threshold(self) -> Array:
        return self.binning.edges[self.feature, self.last_bin]

    def goes_right(self, matrix: Array, node: int) -> Array:
        """Which rows of a table of floats would go right at that split."""
        feature = int(self.feature[node])
        return self._bins_go_right(self.binning.column(matrix[:, feature], feature), node)

    def _bins_go_right(self, bins: Array, node: int) -> Array:
        feature = self.feature[node]
        right_bins = self.category_sets.get(node)
        split = Split(feature, self.last_bin.item(node), self.missing_right[node], right_bins)
        return split.goes_right(bins, self.binning.missing_bin[feature])

    def leaves(self, bins: Array) -> Array:
        """Each row's leaf, by dividing the rows at each split. Bins have shape (features, rows)."""
        leaves = np.empty(bins.shape[1], dtype=np.intp)
        waiting = [(0, np.arange(bins.shape[1]))]
        while waiting:
            node, rows = waiting.pop()
            left = self.left.item(node)
            if left == node:
                leaves[rows] = node
            elif len(rows):
                right = self._bins_go_right(bins[self.feature[node]].take(rows), node)
                waiting += [(left, rows.compress(~right)), (left + 1, rows.compress(right))]
        return leaves


class Predictor:
    """Sends rows through many trees at once, by repeating their splits in the order of growth.

    Every row answers every split, and moves on if it stands at that node. That is more work than
    following one path, but it needs only arithmetic on bytes, which is many times as fast as
    looking up each row's own node. Trees too large for that divide the rows instead.
    """

    def __init__(self, trees: list[Tree]) -> None:
        self.trees = trees
        self.n_splits = np.array([len(tree.split_nodes) for tree in trees])
        used = np.concatenate([tree.feature[tree.split_nodes] for tree in trees])
        self.features_used = np.unique(used)
        self.fits_bytes = self.n_splits.max() <= BYTE_SPLITS
        if not self.fits_bytes:
            return
        shape = (self.n_splits.max(), len(trees))
        self.node = np.full((*shape, 1), NO_NODE, dtype=np.uint8)
        self.feature = np.zeros(shape, dtype=np.intp)
        self.shift = np.zeros((*shape, 1), dtype=np.uint8)
        self.limit = np.zeros((*shape, 1), dtype=np.uint8)
        self.category_set = np.full(shape, -1)  # an index into `right_bins`
        right_bins: list[Array] = []
        for t, tree in enumerate(trees):
            self._add(t, tree)
            for node, bins in tree.category_sets.items():
                self.category_set[tree.left[node] // 2, t] = len(right_bins)
                right_bins.append(bins)
        self.right_bins = np.array(right_bins, dtype=bool).ravel()

    def _add(self, t: int, tree: Tree) -> None:
        """Write each threshold as `bin + shift > limit`.

        Where missing cells go left, the shift makes their bin overflow its byte and become 0.
        """
        nodes = tree.split_nodes
        splits = slice(len(nodes))
        to_zero = MAX_BINS + 1 - tree.binning.missing_bin[tree.feature[nodes]].astype(int)
        shift = np.where(tree.missing_right[nodes], 0, to_zero)
        self.node[splits, t, 0] = nodes
        self.feature[splits, t] = tree.feature[nodes]
        self.shift[splits, t, 0] = shift
        self.limit[splits, t, 0] = tree.last_bin[nodes] + shift

    def add_by_round(self, scores: Array, bins: Array) -> Iterator[None]:
        """Add the trees to scores (outputs, rows), with a pause after each round."""
        outputs = list(scores)
        for index, leaves in enumerate(self._leaves(bins)):
            output = index % len(outputs)
            outputs[output] += self.trees[index].value.take(leaves, mode="clip")
            if output == len(outputs) - 1:
                yield

    def _leaves(self, bins: Array) -> Iterator[Array]:
        if not self.fits_bytes:
            yield from (tree.leaves(bins) for tree in self.trees)
            return
        n_trees = max(1, PAIRS_AT_ONCE // bins.shape[1])
        for start in range(0, len(self.trees), n_trees):
            yield from self._repeat_splits(bins, slice(start, start + n_trees))

    def _repeat_splits(self, bins: Array, trees: slice) -> Array:
        """The leaves in those trees, shape (trees, rows)."""
        n_splits = self.n_splits[trees]
        at = np.zeros((len(n_splits), bins.shape[1]), dtype=np.uint8)
        for k in range(n_splits.max()):
            child = self._goes_right(bins, k, trees).view(np.uint8)
            child += 2 * k + 1
            child *= (at == self.node[k, trees]).view(np.uint8)  # 0 for rows at other nodes
            np.maximum(at, child, out=at)  # a child has a higher number than its parent
        return at

    def _goes_right(self, bins: Array, k: int, trees: slice) -> Array:
        """Which rows would go right at split k of those trees, shape (trees, rows)."""
        cells = bins.take(self.feature[k, trees], axis=0, mode="clip")
        goes_right = cells + self.shift[k, trees] > self.limit[k, trees]
        if len(self.right_bins):
            sets = self.category_set[k, trees]
            on_sets = np.flatnonzero(sets >= 0)
            places = cells[on_sets] + (MAX_BINS + 1) * sets[on_sets, None]
            goes_right[on_sets] = self.right_bins.take(places, mode="clip")
        return goes_right
