"""The same few operations on a NumPy array, a pandas DataFrame and a polars DataFrame.

Neither library is imported unless a model has been given one of its frames.
"""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.cells import Column
from ensemble_lab._engine.estimator.validation import Array, is_missing


def library_of(X: Any) -> str:
    """Which library's table X is: "pandas", "polars", or "numpy" for anything else."""
    if isinstance(X, np.ndarray):
        return "numpy"
    if hasattr(X, "iloc") and hasattr(X, "columns"):
        return "pandas"
    polars = sys.modules.get("polars")
    if polars and isinstance(X, polars.LazyFrame):
        raise TypeError("X is a LazyFrame; pass X.collect()")
    return "polars" if polars and isinstance(X, polars.DataFrame) else "numpy"


def is_frame(X: Any) -> bool:
    """Whether X is a DataFrame, whose columns have names."""
    return library_of(X) != "numpy"


def column_names(table: Any) -> tuple[Any, ...] | None:
    """A DataFrame's column names; None for an array."""
    return tuple(table.columns) if is_frame(table) else None


def take_rows(table: Any, rows: Array) -> Any:
    """The rows at those indices, in the same kind of table."""
    return table.iloc[rows] if library_of(table) == "pandas" else table[rows]


def take_columns(table: Any, columns: Array) -> Any:
    """The columns at those indices, in the same kind of table."""
    if library_of(table) == "pandas":
        return table.iloc[:, columns]
    return table[:, columns.tolist()]


def with_column(table: Any, column: int, values: Any) -> Any:
    """A copy of the table in which one column holds `values`, one for each row."""
    if library_of(table) == "polars":
        return table.with_columns(sys.modules["polars"].Series(table.columns[column], values))
    copy = table.copy()
    if library_of(table) == "pandas":
        copy.isetitem(column, values)
    else:
        copy[:, column] = values
    return copy


def reordered_column(table: Any, column: int, rows: Array) -> Any:
    """One column's cells at those row indices, with its type kept, as `with_column` takes them."""
    if library_of(table) == "pandas":
        return table.iloc[rows, column].set_axis(table.index)  # Or pandas would sort them back.
    return table[:, column][rows]


def as_frame(array: Array, names: tuple[Any, ...], library: str) -> Any:
    """A 2-D array as a DataFrame of that library."""
    if library == "pandas":
        return import_module("pandas").DataFrame(array, columns=list(names)).infer_objects()
    cells = {  # In polars a missing cell is None, and NaN is a value.
        name: np.where(is_missing(column), np.array(None), column).tolist()
        for name, column in zip(names, array.astype(object).T, strict=True)
    }
    return import_module("polars").DataFrame(cells, strict=False)


def numeric_matrix(table: Any) -> Array:
    """A table that `is_numeric` as floats, with NaN for a missing cell."""
    if library_of(table) == "pandas":
        table = table.to_numpy(dtype=float, na_value=np.nan)
    elif library_of(table) == "polars":
        table = table.cast(float).to_numpy()
    return np.ascontiguousarray(table, dtype=float)


def is_numeric(table: Any) -> bool:
    """Whether every column's type is a number or a truth value."""
    library = library_of(table)
    if library == "polars":
        return all(dtype.is_numeric() or dtype.to_python() is bool for dtype in table.dtypes)
    kinds = {dtype.kind for dtype in (table.dtypes if library == "pandas" else [table.dtype])}
    if "c" in kinds:
        raise ValueError("Complex data not supported in X")
    return kinds <= set("biuf")


def columns_of(table: Any) -> list[Column]:
    """The table's columns, from left to right."""
    if library_of(table) == "pandas":
        return [_pandas_column(series) for _, series in table.items()]
    if library_of(table) == "polars":
        return [_polars_column(series) for series in table.get_columns()]
    return [Column(cells) for cells in table.T]


def _pandas_column(series: Any) -> Column:
    dtype = series.dtype
    if hasattr(dtype, "categories"):
        order = tuple(dtype.categories) if dtype.ordered else None
        return Column(np.asarray(series, dtype=object), is_categorical=True, order=order)
    if dtype.kind in "mM":
        return Column(np.asarray(series, dtype=f"{dtype.kind}8[us]"))
    if dtype.kind in "biuf" and not isinstance(dtype, np.dtype):  # a type that can hold pd.NA
        return Column(series.to_numpy(dtype=float, na_value=np.nan))
    return Column(np.asarray(series))


def _polars_column(series: Any) -> Column:
    if isinstance(series.dtype, sys.modules["polars"].Enum):
        return Column(series.to_numpy(), is_categorical=True, order=tuple(series.dtype.categories))
    return Column(series.to_numpy())
