"""Adds up packed rows in *slots*: one for each bin of each feature.

The time follows the number of stored columns. So features whose bins occur in few combinations,
such as counts or one-hot columns, share a column, with a slot for each combination. The rows are
added up in those slots first, and then the combinations in the slots of each feature's bins.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array

#: Below this many rows, one call for all columns is faster than a call for each.
FEW_ROWS = 1000

#: More rows are read from strips of this many columns, since NumPy copies 16 cells in one move.
STRIP_COLUMNS = 16

#: Sharing costs each feature about as much as this many rows: once, and for each combination.
SHARING_COST = 50
COMBINATION_COST = 1.5

#: The last slot holds minus the sum of all rows.
MINUS_TOTAL = -1

#: A tree's packed rows, and the increasing indices of some of them.
Part = tuple[Array, Array]


class _Column(NamedTuple):
    """A stored column."""

    features: list[int]
    codes: Array  # each row's combination
    bins: Array  # of each combination, shape (features, combinations)

    @property
    def width(self) -> int:
        return self.bins.shape[1]

    def joined(self, other: "_Column") -> "_Column":
        """One column for the features of both, with the combinations that occur."""
        pairs = self.codes.astype(np.intp) * other.width + other.codes
        occurs = np.bincount(pairs) > 0
        own, others = np.divmod(np.flatnonzero(occurs), other.width)
        codes = (occurs.cumsum() - 1).astype(np.min_scalar_type(len(own) - 1)).take(pairs)
        bins = np.vstack([self.bins[:, own], other.bins[:, others]])
        return _Column(self.features + other.features, codes, bins)

    def cost(self, n_rows: float) -> float:
        """The additions for each feature, in a histogram of that many rows."""
        if len(self.features) == 1:
            return n_rows
        return n_rows / len(self.features) + COMBINATION_COST * self.width + SHARING_COST


def _columns(bins: Array, widths: Array, n_rows: float) -> Iterator[_Column]:
    """From the narrowest feature on, each joins the column before it if that lowers the cost."""
    order = np.argsort(widths, kind="stable").tolist()
    column, *others = (_Column([j], bins[j], np.arange(widths[j])[None]) for j in order)
    for other in others:
        is_worth_trying = column.width * other.width + 2 * SHARING_COST < n_rows
        both = column.joined(other) if is_worth_trying else column
        if both.cost(n_rows) < column.cost(n_rows):
            column = both
        else:
            yield column
            column = other
    yield column


def _strip(columns: list[Array]) -> Array:
    """Shape (rows, columns), filled up to a power of two, which NumPy copies fastest."""
    width = 2 ** (len(columns) - 1).bit_length()
    return np.array(columns + columns[: width - len(columns)]).T.copy()


class Slots:
    """The slots of the stored columns come first, and then those of the features that share."""

    def __init__(self, bins: Array, widths: Array, usual_rows: float) -> None:
        """`bins` has shape (features, rows), and `widths` has each feature's number of bins."""
        columns = sorted(_columns(bins, widths, usual_rows), key=lambda column: column.width)
        *self._starts, n_stored = np.cumsum([0, *(column.width for column in columns)]).tolist()
        self.n_columns = len(columns)
        self._of_one_column = slice(columns[0].width)

        # Few rows are read by row, many by strip, and consecutive ones by column.
        self._by_column = [column.codes for column in columns]
        firsts = range(0, len(columns), STRIP_COLUMNS)
        self._by_strip = [_strip(self._by_column[i : i + STRIP_COLUMNS]) for i in firsts]
        self._by_row = np.array(self._by_column).T.astype(np.min_scalar_type(n_stored), order="C")
        self._by_row += np.array(self._starts, dtype=self._by_row.dtype)

        self.first = np.empty(len(widths), dtype=np.intp)  # of each feature
        self._size = n_stored
        terms = [np.empty((2, 0), dtype=np.intp)]  # pairs of a slot, and a slot that it adds to
        for start, column in zip(self._starts, columns, strict=True):
            if len(column.features) == 1:
                self.first[column.features] = start
                continue
            for j, bins_of_combinations in zip(column.features, column.bins, strict=True):
                own = self._size + np.arange(widths[j])
                terms.append(np.array([own, own]))  # `reduceat` needs a term in every sum.
                terms.append(np.array([start + np.arange(column.width), own[bins_of_combinations]]))
                self.first[j] = self._size
                self._size += len(own)
        sources, targets = np.hstack(terms)
        order = targets.argsort(kind="stable")
        self._terms = sources[order]
        self._first_terms = targets[order].searchsorted(np.arange(n_stored, self._size))
        self._of_sharing = slice(n_stored, self._size)

    def sums(self, parts: list[Part]) -> Array:
        """The sums of each part's rows, shape (parts, slots)."""
        sums = np.zeros((len(parts), self._size + 1), dtype=complex)
        for i, (packed, rows) in enumerate(parts):
            if len(rows) < FEW_ROWS:
                slots = self._by_row.take(rows, 0).astype(np.intp)
                np.add.at(sums[i], slots.ravel(), packed[rows].repeat(self.n_columns))
            else:
                values, columns = self._read(packed, rows)
                for start, codes in zip(self._starts, columns, strict=False):
                    np.add.at(sums[i, start:], codes.astype(np.intp), values)
        if len(self._terms):
            terms = sums.take(self._terms, axis=1, mode="clip")
            np.add.reduceat(terms, self._first_terms, axis=1, out=sums[:, self._of_sharing])
        np.subtract.reduce(sums[:, self._of_one_column], 1, initial=0, out=sums[:, MINUS_TOTAL])
        return sums

    def _read(self, packed: Array, rows: Array) -> tuple[Array, Iterator[Array]]:
        """Those rows' packed values, and their codes in each column."""
        span = slice(rows[0], rows[-1] + 1)
        if span.stop - span.start == len(rows):
            return packed[span], (codes[span] for codes in self._by_column)
        strips = (strip.take(rows, axis=0, mode="clip") for strip in self._by_strip)
        return packed.take(rows, mode="clip"), (codes for strip in strips for codes in strip.T)
