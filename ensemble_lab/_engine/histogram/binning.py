"""Each cell of a table as one byte: the number of its bin."""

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

#: A tall table is read this many features at a time, which is one line of the cache.
FEATURES_AT_ONCE = 8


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
    is_categorical: Array  # for those features, the edges are the values that the bins hold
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
        missing_bin = np.empty(X.shape[1], dtype=np.uint8)
        for j, column in enumerate(X.T):
            if is_categorical[j]:
                values = column[rows]
                found = _commonest(values[~np.isnan(values)], max_bins)
                missing_bin[j] = len(found)
            else:
                values = column[sample]
                known = ~np.isnan(values)
                known_weights = None if weights is None else weights[sample[known]]
                found = _edges(values[known], known_weights, max_bins)
                missing_bin[j] = len(found) + 1
            edges[j, : len(found)] = found
        return cls(edges, is_categorical, missing_bin)

    def transform(self, X: Array, features: Array | None = None) -> Array:
        """The bins of a table of floats, as bytes of shape (features, rows).

        Given `features`, only those are binned, and the others are left at 0.
        """
        bins = np.zeros(X.shape[::-1], dtype=np.uint8)
        wanted = np.arange(X.shape[1]) if features is None else features
        n_together = max(FEATURES_AT_ONCE, CELLS_AT_ONCE // len(X))
        for first in range(0, len(wanted), n_together):
            group = wanted[first : first + n_together]
            n_rows = CELLS_AT_ONCE // len(group)
            for start in range(0, len(X), n_rows):
                rows = slice(start, start + n_rows)
                bins[group, rows] = self._search(X[rows].T[group], group)
        return bins

    def column(self, values: Array, feature: int) -> Array:
        """The bins of one feature's values."""
        bins = self.edges[feature].searchsorted(values)
        has_bin = ~np.isnan(values)
        if self.is_categorical[feature]:
            has_bin = self.edges[feature].take(bins, mode="clip") == values
        return np.where(has_bin, bins, self.missing_bin[feature])

    def _search(self, X: Array, features: Array) -> Array:
        """The bins of cells (features, rows), by a binary search of all cells in step.

        It is several times as fast as `searchsorted`, whose branches the processor cannot predict.
        """
        edges = self.edges.ravel()
        first_edge = features[:, None] * (MAX_BINS + 1)
        missing_bin = self.missing_bin[features, None]
        position = first_edge.repeat(X.shape[1], axis=1)
        most_edges = int(missing_bin.max()) - 1
        for power in reversed(range(most_edges.bit_length())):
            step = 2**power
            is_above = edges[step - 1 :].take(position, mode="clip") < X
            position += is_above.view(np.uint8) * np.uint8(step)
        has_no_bin = np.isnan(X)
        if (is_categorical := self.is_categorical[features, None]).any():
            has_no_bin |= (edges.take(position, mode="clip") != X) & is_categorical
        return np.where(has_no_bin, missing_bin, position.astype(np.uint8))  # modulo 256
