"""Read the parameter `categorical_features`."""

from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.table import Columns
from ensemble_lab._engine.estimator.validation import Array


def categorical_mask(chosen: Any, columns: Columns) -> Array:
    """Which columns are split by sets of categories, shape (features,)."""
    if isinstance(chosen, str) and chosen == "from_dtype":
        return columns.unordered.copy()
    mask = np.zeros(len(columns.unordered), dtype=bool)
    if chosen is not None:
        mask[_positions(chosen, columns)] = True
    for j in np.flatnonzero(columns.unordered & ~mask).tolist():
        if categories := columns.categories[j]:
            raise ValueError(
                f"Column {columns.label(j)} holds categories such as {categories[0]!r}, but "
                "categorical_features leaves it out. Add it there, or turn it into numbers"
            )
    return mask


def _positions(chosen: Any, columns: Columns) -> list[int]:
    """The columns that a list of names, of indices or of booleans picks."""
    n_features = len(columns.unordered)
    array = np.asarray(chosen, dtype=object)
    if array.ndim == 1:
        entries = array.tolist()
        kinds = {np.asarray(entry).dtype.kind for entry in entries}
        if kinds <= {"i", "u"}:
            return [_check_index(index, n_features) for index in entries]
        if kinds == {"U"}:
            return [_find_name(name, columns) for name in entries]
        if kinds == {"b"}:
            if len(entries) != n_features:
                raise ValueError(
                    f"categorical_features is a mask of length {len(entries)}, "
                    f"but X has {n_features} columns"
                )
            return np.flatnonzero(entries).tolist()
    raise ValueError(
        "categorical_features must be 'from_dtype', None, or a list of column names, "
        f"of column indices or of one boolean a column, got {chosen!r}"
    )


def _check_index(index: int, n_features: int) -> int:
    if not 0 <= index < n_features:
        raise ValueError(
            f"categorical_features holds the index {index}, "
            f"but the columns of X are 0 to {n_features - 1}"
        )
    return index


def _find_name(name: str, columns: Columns) -> int:
    if columns.names is None:
        raise ValueError(
            f"categorical_features names the column {name!r}, but X has no column names. "
            "Pass a DataFrame, or give column indices"
        )
    if name not in columns.names:
        raise ValueError(
            f"categorical_features names the column {name!r}, but X has only {list(columns.names)}"
        )
    return columns.names.index(name)
