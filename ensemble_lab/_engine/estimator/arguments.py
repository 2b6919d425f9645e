"""Checks on the arguments of the pure functions. Each returns the value, ready for use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.frames import as_array
from ensemble_lab._engine.estimator.table import as_table
from ensemble_lab._engine.estimator.validation import check_number

#: A model, in the plain functions: it takes a table and returns one prediction a row.
Model = Callable[[np.ndarray], Any]


def probability(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    return check_number(name, value, 0, 1, "[]")


def shaped(name: str, values: Any, *axes: str) -> np.ndarray:
    """An array with the named axes, the first of them not empty, and no NaN or infinity."""
    expected = f"{name} must have shape ({', '.join(axes)})"
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{expected}, but its rows differ in length.") from None
    if array.ndim != len(axes):
        raise ValueError(f"{expected}, got shape {array.shape}.")
    if len(array) == 0:
        raise ValueError(f"{name} is empty: it has no {axes[0]}.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return array


def numbers(name: str, values: Any, *axes: str) -> np.ndarray:
    """As ``shaped``, converted to floats."""
    array = shaped(name, values, *axes)
    try:
        array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}.") from None
    return shaped(name, array, *axes)


def training_set(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """A table (rows, features) and one target a row. The learner decides what cells X may hold."""
    table = as_array(as_table(X))
    targets = shaped("y", y, "rows")
    if len(table) != len(targets):
        raise ValueError(f"X has {len(table)} rows but y has {len(targets)}.")
    return table, targets
