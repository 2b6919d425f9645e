"""Turn arrays, lists and DataFrames into one float matrix, the same way at fit and at predict."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.cells import (
    CATEGORIES,
    FLOAT_LIMIT,
    NUMBERS,
    Categories,
    Column,
    as_codes,
    as_quantities,
    categories_of,
    kind_of,
)
from ensemble_lab._engine.estimator.frames import (
    as_array,
    as_frame,
    column_names,
    columns_of,
    is_frame,
    is_numeric,
    library_of,
    numeric_matrix,
    take_columns,
)
from ensemble_lab._engine.estimator.validation import Array

#: The code of a category that training never met. It equals no category's code.
UNSEEN = -1.0

#: Stands in for infinity, so that a threshold can lie between it and any other value.
LARGEST = np.finfo(float).max


def as_table(X: Any) -> Any:
    """X as a DataFrame or a 2-D array, with at least one row and one column."""
    if hasattr(X, "toarray"):
        raise TypeError("Sparse matrices are not supported; pass X.toarray()")
    table = X
    if not is_frame(X):
        try:
            table = as_array(X)
        except ValueError:
            raise ValueError("The rows of X differ in length") from None
    if len(table.shape) != 2:
        raise ValueError(
            f"X must be 2-D (rows, features), but has shape {table.shape}. Reshape your data with "
            "X.reshape(-1, 1) for one feature, or X.reshape(1, -1) for one row"
        )
    for size, what in zip(table.shape, ("row", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"X is empty: it has 0 {what}(s) (shape={table.shape}) "
                "while a minimum of 1 is required."
            )
    return table


@dataclass(frozen=True, eq=False)
class Columns:
    """What training saw of each column."""

    names: tuple[Any, ...] | None  # None unless X was a DataFrame
    kinds: tuple[str, ...]  # what each column holds, as `kind_of` says
    categories: tuple[Categories | None, ...]  # None for a column of quantities
    unordered: Array  # which columns hold categories with no order, shape (features,)
    library: str = "numpy"  # whose kind of table X was

    @classmethod
    def of(cls, table: Any) -> "Columns":
        """Describe a table that `as_table` returned."""
        names = column_names(table)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"X has more than one column named {repeated[0]!r}")
        kinds = [NUMBERS] * table.shape[1]
        categories: list[Categories | None] = [None] * table.shape[1]
        unordered = np.zeros(table.shape[1], dtype=bool)
        if not is_numeric(table):
            for j, column in enumerate(columns_of(table)):
                kinds[j] = kind_of(column)
                if kinds[j] == CATEGORIES:
                    categories[j] = categories_of(column)
                    unordered[j] = column.order is None
        return cls(names, tuple(kinds), tuple(categories), unordered, library_of(table))

    def with_ids(self, table: Any, chosen: Array) -> "Columns":
        """Read the chosen columns of numbers as categories, where floats would merge some."""
        kinds, categories = list(self.kinds), list(self.categories)
        unordered = self.unordered.copy()
        for j in np.flatnonzero(chosen & (np.array(kinds) == NUMBERS)).tolist():
            (column,) = columns_of(take_columns(table, np.array([j])))
            if (np.abs(self._encode_column(j, column)) >= FLOAT_LIMIT).any():
                kinds[j], categories[j], unordered[j] = CATEGORIES, categories_of(column), True
        return replace(self, kinds=tuple(kinds), categories=tuple(categories), unordered=unordered)

    def same_as(self, other: "Columns") -> bool:
        """Whether both turn every table into the same matrix."""
        return (
            self.names == other.names
            and self.kinds == other.kinds
            and self.categories == other.categories
            and np.array_equal(self.unordered, other.unordered)
        )

    def label(self, index: int) -> str:
        """How a message refers to a column."""
        return repr(self.names[index]) if self.names else str(index)

    def align(self, table: Any, model: str) -> Any:
        """The table with its columns in the training order."""
        names = column_names(table)
        if self.names and names and names != self.names:
            absent = [name for name in self.names if name not in names]
            extra = [name for name in names if name not in self.names]
            if absent or extra:
                raise ValueError(
                    f"The columns of X differ from those in training. "
                    f"Missing: {absent or 'none'}. Not seen in training: {extra or 'none'}"
                )
            table = table[list(self.names)]
        if table.shape[1] != len(self.categories):
            raise ValueError(
                f"X has {table.shape[1]} features, "
                f"but {model} is expecting {len(self.categories)} features as input"
            )
        return table

    def as_in_training(self, table: Any) -> Any:
        """An aligned table with column names if training had them, and otherwise without.

        Another library's model warns of the difference, or cannot find its columns.
        """
        if self.names is None:
            return as_array(table)
        return table if is_frame(table) else as_frame(table, self.names, self.library)

    def encode(self, table: Any) -> Array:
        """Floats of shape (rows, features), for trees, which only compare a column's values.

        A category becomes its index, a missing cell NaN, and an infinity the largest float.
        """
        matrix = self._floats(table)
        return matrix.clip(-LARGEST, LARGEST) if np.isinf(matrix).any() else matrix

    def _floats(self, table: Any) -> Array:
        if self.kinds.count(NUMBERS) == len(self.kinds) and is_numeric(table):
            return numeric_matrix(table)
        matrix = np.empty(table.shape)
        for j, column in enumerate(columns_of(table)):
            matrix[:, j] = self._encode_column(j, column)
        return matrix

    def _encode_column(self, j: int, column: Column) -> Array:
        known = self.categories[j]
        if known is None:
            return as_quantities(column, self.kinds[j], self.label(j))
        # A new category has no place in an order, so there it counts as missing.
        return as_codes(column, known, UNSEEN if self.unordered[j] else np.nan, self.label(j))

    def numbers(self, table: Any, model: str) -> Array:
        """As `encode`, for a model that takes no categories, missing cells or infinities."""
        for j, known in enumerate(self.categories):
            if known:
                raise ValueError(
                    f"Column {self.label(j)} holds categories such as {known[0]!r}, but {model} "
                    "needs numbers. Encode the column, or use a model built on trees"
                )
        matrix = self._floats(table)
        self._refuse(np.isinf(matrix), "an infinity")
        self._refuse(np.isnan(matrix), f"a missing value (NaN), which {model} cannot use,")
        return matrix

    def _refuse(self, bad: Array, what: str) -> None:
        if bad.any():
            row, column = np.argwhere(bad)[0]
            raise ValueError(f"X has {what} in row {row}, column {self.label(column)}")
