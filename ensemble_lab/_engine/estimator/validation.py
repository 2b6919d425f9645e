"""Checks on targets, weights and parameters. Each error names its cause."""

import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Seed = int | np.random.Generator | np.random.RandomState | None


class DataConversionWarning(UserWarning):
    """The data came in another shape than expected, and was converted."""


def check_integer(name: str, value: Any, minimum: int = 1) -> int:
    """`value`, if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, got {value!r}")
    return int(value)


def check_number(
    name: str, value: Any, low: float = 0.0, high: float = np.inf, ends: str = "(]"
) -> float:
    """`value`, if it is finite and in the interval; `ends` is "()", "(]", "[)" or "[]"."""
    if not isinstance(value, bool) and isinstance(value, Real):
        number = float(value)
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below and np.isfinite(number):
            return number
    interval = f"{ends[0]}{low:g}, {high:g}{ends[1] if np.isfinite(high) else ')'}"
    raise ValueError(f"{name} must be a number in {interval}, got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """`value`, if it is one of `choices`."""
    if np.ndim(value) > 0 or value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def check_flag(name: str, value: Any) -> bool:
    """`value`, if it is True or False."""
    return bool(check_choice(name, value, (True, False)))


def make_rng(random_state: Seed) -> np.random.Generator:
    """A generator from a seed, from another generator, or from fresh entropy for None."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_integer("random_state", random_state, minimum=0)
    return np.random.default_rng(random_state)


def is_missing_value(value: Any) -> bool:
    """Whether it is None, pandas' NA, or NaN or NaT, which are not equal to themselves."""
    return value is None or type(value).__name__ == "NAType" or value != value


def is_missing(values: Array) -> Array:
    """Which entries of a 1-D object array are missing."""
    return np.fromiter(map(is_missing_value, values.tolist()), dtype=bool, count=len(values))


def _one_per_row(y: ArrayLike | None, n_rows: int) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected; it was flattened"
        warnings.warn(message, DataConversionWarning, stacklevel=4)
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"y must have one value a row, but has shape {values.shape}")
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(values)}")
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError("Complex data not supported in y")
    missing = is_missing(values) if kind == "O" else values != values  # true of NaN alone
    if missing.any():
        raise ValueError(f"y is missing (NaN or None) in row {missing.argmax()}")
    if kind == "f" and np.isinf(values).any():
        raise ValueError(f"y is infinite in row {np.isinf(values).argmax()}")
    return values


def check_labels(y: ArrayLike | None, n_rows: int) -> tuple[Array, Array]:
    """The sorted distinct labels, and each row's index into them."""
    labels = _one_per_row(y, n_rows)
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise ValueError("Unknown label type: y mixes text with other values")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
        raise ValueError(
            "Unknown label type: y is continuous. Labels are integers, strings or booleans; "
            "to predict a quantity, use a regressor"
        )
    return np.unique(labels, return_inverse=True)


def class_indices(y: ArrayLike | None, n_rows: int, classes: ArrayLike, name: str = "y") -> Array:
    """Each row's index among the classes that a fitted model knows."""
    known = np.asarray(classes).tolist()
    labels, indices = check_labels(y, n_rows)
    if new := [label for label in labels.tolist() if label not in known]:
        raise ValueError(f"{name} has the label {new[0]!r}, but the model knows only {known}")
    return np.array([known.index(label) for label in labels.tolist()])[indices]


def check_targets(y: ArrayLike | None, n_rows: int) -> Array:
    """A regressor's targets as finite floats, shape (n_rows,)."""
    values = _one_per_row(y, n_rows)
    try:
        targets = values.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"A regressor needs numbers in y: {error}") from None
    return _one_per_row(targets, n_rows)


def check_weights(weights: ArrayLike | None, n: int, name: str = "sample_weight") -> Array:
    """A copy of `n` non-negative weights, not all zero; ones for None."""
    if weights is None:
        return np.ones(n)
    values = np.array(np.asarray(weights), dtype=float)
    if values.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), but has shape {values.shape}")
    if not np.isfinite(values).all() or (values < 0).any():
        raise ValueError(f"{name} must be finite and not negative")
    if not values.any():
        raise ValueError(f"{name} is zero everywhere; at least one weight must be positive")
    return values
