"""The splits to try on categorical features.

A node sorts each feature's categories by G / H, and tries sending either end of that order left.
The left side takes at most half of them, so the rare ones stay with the majority.
"""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.binning import MAX_BINS
from ensemble_lab._engine.histogram.nodes import Node
from ensemble_lab._engine.histogram.sums import BinnedTable

#: Categories are put in order of G / (H + this), which moves the rare ones towards the middle.
CATEGORY_SMOOTHING = 10

#: A category with less H than this many of the node's average rows is not placed by its own sums.
MIN_CATEGORY_ROWS = 10


class Sets:
    """The left sides for several nodes. There is one in the place of each common category."""

    def __init__(self, table: BinnedTable, nodes: list[Node], histograms: Array) -> None:
        self._table = table
        self.by_category = sums = histograms[:, :, table.n_thresholds :].copy()
        least_H = np.array([MIN_CATEGORY_ROWS * node.sums[1] / node.sums[2] for node in nodes])
        smoothing = np.array([CATEGORY_SMOOTHING * node.objective.hessian_scale for node in nodes])
        self._common = (sums[1] >= least_H[:, None]).ravel().nonzero()[0]
        node, category = np.divmod(self._common, sums.shape[2])
        of_common = sums.reshape(3, -1).take(self._common, 1)

        # Complex numbers are sorted by their real part first. So each group stays where it is.
        group = table.feature_of_place[table.n_thresholds :][category] + node * table.n_features
        keys = group.astype(complex)
        np.divide(of_common[0], of_common[1] + smoothing[node], out=keys.imag)
        order = keys.argsort(kind="stable")
        self._bins = table.bin_of_place[table.n_thresholds :][category[order]]
        self._start, self._stop = _ends(group)

        running = np.zeros((3, len(order) + 1), dtype=np.int64)  # As floats, these would round.
        np.add.accumulate(of_common.take(order, 1).astype(np.int64), 1, out=running[:, 1:])
        lefts = running.take(self._stop, 1) - running.take(self._start, 1)
        self.lefts = np.zeros(sums.shape)
        self.lefts.reshape(3, -1)[:, self._common] = lefts

    def right_bins(self, node: int, place: int, feature: int, right_is_larger: bool) -> Array:
        """Which of the 256 bins go right, in the split at that place of that node's histogram."""
        table = self._table
        n_categories = table.n_places - table.n_thresholds
        chosen = self._common.searchsorted(node * n_categories + place - table.n_thresholds)
        right_bins = np.ones(MAX_BINS + 1, dtype=bool)
        right_bins[self._bins[self._start[chosen] : self._stop[chosen]]] = False
        if not self.by_category[2, node, table.missing_place[feature] - table.n_thresholds]:
            right_bins[table.binning.missing_bin[feature]] = right_is_larger
        return right_bins


def _ends(group: Array) -> tuple[Array, Array]:
    """Where each left side starts and stops: from a category to the nearer end of its group.

    Exactly half go left only from the low end, and a lone category does not go at all. Those sides
    are left empty, which is too small to be chosen.
    """
    sizes = np.bincount(group)
    stop = np.add.accumulate(sizes)[group]
    start = stop - sizes[group]
    position = np.arange(len(group))
    n_before, n_from_here = position - start, stop - position
    is_low = (n_before < n_from_here) & (stop - start > 1)
    is_high = n_before > n_from_here
    return np.where(is_low, start, position), np.where(is_high, stop, position + is_low)
