"""The training table, in the compact forms that the split searches read."""

from functools import cached_property

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.routing import Router, pick

#: About how many cells are ranked at a time, which bounds the memory that ranking takes.
CELLS = 100_000


class RankedTable:
    """A training matrix. Each of its forms is made once, when a search first asks for it."""

    def __init__(self, X: Array, unordered: Array) -> None:
        self.X = X
        self.unordered = unordered  # which columns hold categories
        self.router = Router(X, unordered)
        self.n_rows, self.n_features = X.shape
        self.only_numbers = not (self.router.has_missing or unordered.any())

    @cached_property
    def rows(self) -> Array:
        """The matrix, as integers if its values are small ones. More of it then fits the cache."""
        if self.X.min() >= 0 and (largest := self.X.max()) < 2**16:
            integers = self.X.astype(np.min_scalar_type(int(largest)), order="C")
            if np.array_equal(integers, self.X):
                return integers
        return np.ascontiguousarray(self.X)

    @cached_property
    def columns(self) -> Array:
        """The same, with shape (features, rows)."""
        return np.ascontiguousarray(self.rows.T)

    @cached_property
    def ranks(self) -> Array:
        """Each cell's rank among the distinct values of its column, shape (features, rows).

        Numbers are ranked from 0 and categories from 1, so rank 0 always means "a column's smallest
        number". Missing cells have `missing_rank`, which is above all others.
        """
        step = max(1, CELLS // self.n_rows)
        parts = [self.rows.T[first : first + step] for first in range(0, self.n_features, step)]
        ranks = np.concatenate([_ranks(part) for part in parts])
        ranks[self.unordered] += 1
        missing_rank = int(ranks.max()) + 1
        if self.router.has_missing:
            ranks[np.isnan(self.X.T)] = missing_rank
        return ranks.astype(np.min_scalar_type(missing_rank), copy=False)

    @cached_property
    def missing_rank(self) -> int:
        highest = int(self.ranks.max())
        return highest if self.router.has_missing else highest + 1

    @cached_property
    def values(self) -> Array:
        """The value behind each rank, shape (features, ranks)."""
        values = np.zeros((self.n_features, self.missing_rank + 1))
        values[np.arange(self.n_features)[:, None], self.ranks] = self.X.T
        return values

    @cached_property
    def density(self) -> float:
        """The share of the cells above rank 0."""
        return np.count_nonzero(self.ranks) / self.X.size

    @property
    def is_sparse(self) -> bool:
        return self.density < 0.7


def _ranks(columns: Array) -> Array:
    """For each value, the number of distinct smaller ones in its column. Shape (columns, rows)."""
    columns = np.ascontiguousarray(columns)
    n_columns, n_rows = columns.shape
    # For small integers the stable sort is the quicker one. NaN comes last, and exceeds nothing.
    order = columns.argsort(axis=1, kind="stable" if columns.itemsize <= 2 else None)
    order += np.arange(n_columns)[:, None] * n_rows
    in_order = pick(columns, order)
    is_larger = np.zeros(columns.shape, dtype=np.min_scalar_type(n_rows + 1))
    is_larger[:, 1:] = in_order[:, 1:] > in_order[:, :-1]
    ranks = np.empty_like(is_larger)
    ranks.ravel()[order] = is_larger.cumsum(axis=1, dtype=ranks.dtype)
    return ranks
