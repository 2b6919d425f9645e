"""Each cell of a table as one byte: the number of its bin."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab.trees.split import between

#: A byte has 256 values, and one of them stands for a missing cell.
MAX_BINS = 255

#: The edges come from a random sample of at most this many rows.
SAMPLE_ROWS = 200_000

#: How many cells search for their bins together: enough to be worth a call, few enough for cache.
CELLS_AT_ONCE = 16_384

#: A tall table is searched this many features at a time, so that their edges stay in the cache.
FEATURES_AT_ONCE = 32


def _edges(values: Array, weights: Array | None, max_bins: int) -> Array:
    """As `bin_edges`, where a row of weight 2 counts as two rows."""
    if weights is None:
        values = np.sort(values)
        weight_so_far = np.arange(1.0, len(values) + 1)
    else:
        order = np.argsort(values)
        values = values[order]
        weight_so_far = weights[order].cumsum()
    steps = np.flatnonzero(values[:-1] < values[1:])
    if len(steps) < max_bins:
        return between(values[steps], values[steps + 1])
    levels = np.arange(1, max_bins) / max_bins * weight_so_far[-1]
    low = values[weight_so_far.searchsorted(levels, side="left")]
    high = values[weight_so_far.searchsorted(levels, side="right")]
    return np.unique(between(low, high))


def _commonest(values: Array, max_bins: int) -> Array:
    """The distinct values in order. If there are too many, only the most common."""
    distinct, counts = np.unique(values, return_counts=True)
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:max_bins]])


@dataclass(frozen=True, eq=False)
class Binning:
    """The bins of each feature. Those of feature j are 0 to `missing_bin[j]`."""

    edges: Array  # shape (features, 256), filled up with infinity
    categories: dict[int, Array]  # for a categorical feature, the value that each bin holds
    missing_bin: Array  # the last bin; it also takes the categories that have none of their own

    @classmethod
    def learn(
        cls,
        X: Array,
        weights: Array | None,
        rows: Array,
        is_categorical: Array,
        max_bins: int,
        rng: np.random.Generator,
    ) -> "Binning":
        """Choose the bins from those rows of X."""
        sample = rows
        if len(rows) > SAMPLE_ROWS:
            sample = np.sort(rng.choice(rows, SAMPLE_ROWS, replace=False))
        edges = np.full((X.shape[1], MAX_BINS + 1), np.inf)
        categories = {}
        missing_bin = np.empty(X.shape[1], dtype=np.uint8)
        for j, column in enumerate(X.T):
            if is_categorical[j]:
                values = column[rows]
                categories[j] = _commonest(values[~np.isnan(values)], max_bins)
                missing_bin[j] = len(categories[j])
            else:
                values = column[sample]
                known = ~np.isnan(values)
                known_weights = None if weights is None else weights[sample[known]]
                found = _edges(values[known], known_weights, max_bins)
                edges[j, : len(found)] = found
                missing_bin[j] = len(found) + 1
        return cls(edges, categories, missing_bin)

    def transform(self, X: Array, features: Iterable[int] | None = None) -> Array:
        """The bins of a table of floats, as bytes of shape (features, rows).

        Given `features`, only those are binned, and the others are left at 0.
        """
        bins = np.zeros(X.shape[::-1], dtype=np.uint8)
        ordered = []
        for j in range(X.shape[1]) if features is None else features:
            if j in self.categories:
                bins[j] = self.column(X[:, j], j)
            else:
                ordered.append(j)
        n_together = max(FEATURES_AT_ONCE, CELLS_AT_ONCE // len(X))
        for first in range(0, len(ordered), n_together):
            group = np.array(ordered[first : first + n_together])
            n_rows = CELLS_AT_ONCE // len(group)
            for start in range(0, len(X), n_rows):
                rows = slice(start, start + n_rows)
                bins[group, rows] = self._search(X[rows].take(group, axis=1), group).T
        return bins

    def column(self, values: Array, feature: int) -> Array:
        """The bins of one feature's values."""
        if feature in self.categories:
            bins = self.categories[feature].searchsorted(values)
            has_bin = np.append(self.categories[feature], np.nan)[bins] == values
        else:
            bins = self.edges[feature].searchsorted(values)
            has_bin = ~np.isnan(values)
        return np.where(has_bin, bins, self.missing_bin[feature])

    def _search(self, X: Array, features: Array) -> Array:
        """The bins of some features' columns, by a binary search of all cells in step.

        It is several times as fast as `searchsorted`, whose branches the processor cannot predict.
        """
        edges = self.edges.ravel()
        first_edge = features * (MAX_BINS + 1)
        missing_bin = self.missing_bin[features]
        position = np.tile(first_edge, (len(X), 1))
        most_edges = int(missing_bin.max()) - 1
        for power in reversed(range(most_edges.bit_length())):
            step = 2**power
            is_above = edges[step - 1 :].take(position, mode="clip") < X
            position += is_above.view(np.uint8) * np.uint8(step)
        return np.where(np.isnan(X), missing_bin, position - first_edge)
