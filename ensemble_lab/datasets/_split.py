"""Holding rows back for testing."""

from typing import Any

import numpy as np


def train_test_split(
    X: Any, y: Any, test_fraction: float = 0.25, rng: np.random.Generator | int | None = None
) -> tuple[Any, Any, Any, Any]:
    """Shuffle the rows and return ``X_train, X_test, y_train, y_test``.

    The test part has ``round(test_fraction * rows)`` rows. A DataFrame stays a DataFrame.
    """
    n = len(X)
    if len(y) != n:
        raise ValueError(f"X has {n} rows but y has {len(y)}.")
    if not 0 < test_fraction < 1:
        raise ValueError(f"test_fraction must lie between 0 and 1, got {test_fraction!r}.")
    n_test = round(test_fraction * n)
    if n_test in (0, n):
        part = "test" if n_test == 0 else "training"
        raise ValueError(f"test_fraction={test_fraction} of {n} rows leaves no {part} rows.")
    test, train = np.split(np.random.default_rng(rng).permutation(n), [n_test])
    return _rows(X, train), _rows(X, test), _rows(y, train), _rows(y, test)


def _rows(data: Any, indices: np.ndarray) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[indices]
    if hasattr(data, "get_columns"):  # a polars DataFrame
        return data[indices]
    array = np.asarray(data)
    if array.ndim == 2 and not isinstance(data, np.ndarray):
        cells = np.array(data, dtype=object)
        has_long_ids = any(type(cell) is int and abs(cell) >= 2**53 for cell in cells.flat)
        if array.dtype.kind == "U" or has_long_ids:  # NumPy may have changed some of the cells.
            array = cells
    return array[indices]
