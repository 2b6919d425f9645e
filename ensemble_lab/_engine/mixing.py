"""Tables made from the cells of other tables. An array stays an array, and a DataFrame keeps its
names and types, so that any model that took the first table takes the new one."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.cells import as_objects
from ensemble_lab._engine.estimator.frames import (
    as_series,
    has_long_integers,
    is_frame,
    library_of,
    take_columns,
    take_rows,
    with_column,
)
from ensemble_lab._engine.estimator.table import Columns, as_table
from ensemble_lab._engine.estimator.validation import Array


def training_positions(model: Any, table: Any) -> list[int]:
    """Where each column of the table stood when the model was fitted."""
    names = model._columns.names
    if names and is_frame(table):
        return [names.index(name) for name in table.columns]
    return list(range(table.shape[1]))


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
    columns = Columns.of(alone)
    if categories := columns.categories[0]:
        return np.fromiter(categories, dtype=object)
    floats = columns.with_ids(alone, np.array([True])).encode(alone)[:, 0]  # in the cells' order
    rows = floats.argsort()[: np.count_nonzero(~np.isnan(floats))]  # NaN is sorted last.
    if len(rows) == 0:
        raise ValueError(f"Column {column} of X has only missing values, so a grid must be given")
    if len(np.unique(floats[rows])) > most:
        rows = rows[np.linspace(0, len(rows) - 1, most).round().astype(np.intp)]
    _, first_of_each = np.unique(floats[rows], return_index=True)
    values = np.asarray(take_rows(alone, rows[first_of_each]))[:, 0]
    return np.array(values.tolist()) if values.dtype == object else values


def as_grid(values: Any) -> Array:
    """A user's list of values as an array, with none of them changed."""
    if np.ndim(values) != 1 or len(values) == 0:
        raise ValueError(f"grid must be a list of one or more values, got {values!r}")
    return as_table([list(values)])[0] if isinstance(values, list | tuple) else np.asarray(values)


def with_each_value(table: Any, column: int, grid: Array) -> Iterator[Any]:
    """For each value of the grid, a copy of the table that has it in every row of one column."""
    library = library_of(table)
    if library == "numpy":
        table, cells = _in_one_type(table, grid)
    else:
        series = _in_type(as_series(grid, library), list(table.dtypes)[column])
        cells = series.array if library == "pandas" else series
    for point in range(len(grid)):
        yield with_column(table, column, cells[np.full(len(table), point)])


def _in_type(series: Any, dtype: Any) -> Any:
    """The series in another type of its library, unless that would change a cell."""
    if series.dtype == dtype:
        return series
    is_pandas = hasattr(series, "iloc")
    if is_pandas and dtype.name == "category" and not series.dropna().isin(dtype.categories).all():
        return series
    reader = Columns.of(series.to_frame())
    try:
        typed = series.astype(dtype) if is_pandas else series.cast(dtype)
        before, after = reader.encode(series.to_frame()), reader.encode(typed.to_frame())
    except Exception:  # Each library has its own errors for a cast that cannot be made.
        return series
    return typed if np.array_equal(before, after, equal_nan=True) else series


def _in_one_type(first: Array, second: Array) -> tuple[Array, Array]:
    """Both in a type that holds them, without rounding a cell or turning it into text."""
    kinds = {first.dtype.kind, second.dtype.kind}
    if len(kinds) == 1 or kinds <= set("biuf"):
        both = np.result_type(first, second)
        if both.kind != "f" or not (has_long_integers(first) or has_long_integers(second)):
            return first.astype(both, copy=False), second.astype(both, copy=False)
    return as_objects(first), as_objects(second)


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
        return np.concatenate(_in_one_type(first, second))
    if library_of(first) == "polars":
        import polars as pl

        return pl.concat([first, second], how="vertical_relaxed")
    import pandas as pd  # it is loaded already, since there is a DataFrame

    # With two sets of categories and a missing cell, pandas would turn long ids into floats.
    unlike = {
        name: object
        for name, one, other in zip(first.columns, first.dtypes, second.dtypes, strict=True)
        if one != other and "category" in (one.name, other.name)
    }
    if unlike:
        first, second = first.astype(unlike), second.astype(unlike)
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
