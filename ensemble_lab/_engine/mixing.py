"""Tables made from the cells of other tables. An array stays an array, and a DataFrame keeps its
names and types, so that any model that took the first table takes the new one."""

from numbers import Integral
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.frames import is_frame, library_of, take_columns, with_column
from ensemble_lab._engine.estimator.table import Columns, as_table
from ensemble_lab._engine.estimator.validation import Array, is_missing


def column_number(table: Any, feature: Any) -> int:
    """The position of the column that has this name, or else this number."""
    names = list(table.columns) if is_frame(table) else []
    if np.ndim(feature) == 0 and feature in names:
        return names.index(feature)
    last = table.shape[1] - 1
    if (
        isinstance(feature, Integral)
        and not isinstance(feature, bool)
        and 0 <= int(feature) <= last
    ):
        return int(feature)
    by_name = f" or one of the names {names}" if names else ""
    raise ValueError(f"feature must be a column number from 0 to {last}{by_name}, got {feature!r}")


def typical_values(table: Any, column: int, most: int) -> Array:
    """A column's categories, or at most `most` of its values, spread evenly by rank."""
    alone = take_columns(table, np.array([column]))
    cells = np.asarray(alone)[:, 0]
    cells = cells[~is_missing(cells)]
    if len(cells) == 0:
        raise ValueError(f"Column {column} of X has only missing values, so a grid must be given")
    if categories := Columns.of(alone).categories[0]:
        return np.array(categories, dtype=object)
    values = np.unique(cells)
    if len(values) > most:
        ranks = np.linspace(0, len(cells) - 1, most).round().astype(np.intp)
        values = np.unique(np.sort(cells)[ranks])
    if values.dtype == object:
        return np.array(values.tolist())
    return values


def with_value(table: Any, column: int, value: Any) -> Any:
    """A copy of the table with `value` in every row of one column."""
    if not is_frame(table):
        copy = table.astype(_common_type(table, np.asarray(value)))
        copy[:, column] = value
        return copy
    if library_of(table) == "polars":
        copy = with_column(table, column, [np.asarray(value).tolist()] * len(table))
        if isinstance(value, str):  # a categorical column stays categorical
            return copy.cast({table.columns[column]: table.dtypes[column]})
        return copy
    copy = table.copy()
    copy.isetitem(column, [value] * len(table))
    dtype = table.dtypes.iloc[column]
    if value in getattr(dtype, "categories", []):
        copy.isetitem(column, copy.iloc[:, column].astype(dtype))
    return copy


def _common_type(first: Array, second: Array) -> Any:
    """A type that holds both, without rounding numbers or turning them into text."""
    if {first.dtype.kind, second.dtype.kind} <= set("biuf"):
        return np.result_type(first, second)
    return object


def in_same_order(table: Any, background: Any) -> Any:
    """The background as a table, with the columns of `table` in their order."""
    try:
        background = as_table(background)
    except ValueError as error:
        raise ValueError(f"background must be a table like X. {error}") from None
    if library_of(table) != library_of(background):
        raise ValueError("X and background must both be DataFrames, or both be arrays")
    if table.shape[1] != background.shape[1]:
        raise ValueError(
            f"X has {table.shape[1]} features, but background has {background.shape[1]}"
        )
    if not is_frame(table) or list(table.columns) == list(background.columns):
        return background
    if absent := [name for name in table.columns if name not in background.columns]:
        raise ValueError(f"background lacks these columns of X: {absent}")
    return background[list(table.columns)]


def stack_tables(first: Any, second: Any) -> Any:
    """The rows of one table, and then those of another that has the same columns."""
    if not is_frame(first):
        return np.concatenate([first, second], dtype=_common_type(first, second))
    if library_of(first) == "polars":
        import polars as pl

        return pl.concat([first, second], how="vertical_relaxed")
    import pandas as pd  # it is loaded already, since there is a DataFrame

    return pd.concat([first, second], ignore_index=True)


def mix_rows(table: Any, source: Array) -> Any:
    """A table whose cell (i, j) comes from column j of the row numbered `source[i, j]`."""
    if not is_frame(table):
        return np.take_along_axis(table, source, axis=0)
    if library_of(table) == "polars":
        return type(table)([table[:, j][rows] for j, rows in enumerate(source.T)])
    mixed = table.iloc[source[:, 0]].reset_index(drop=True)
    for column in range(1, table.shape[1]):
        mixed.isetitem(column, table.iloc[source[:, column], column].reset_index(drop=True))
    return mixed
