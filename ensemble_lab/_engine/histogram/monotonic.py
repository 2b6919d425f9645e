"""Monotonic constraints: the score may only rise, or only fall, as a feature grows.

A split on such a feature must put its children's values in that order. The midpoint of those two
values then bounds every leaf below them, from above on one side and from below on the other.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.table import Columns
from ensemble_lab._engine.estimator.validation import Array, check_choice


class Bounds(NamedTuple):
    """The lowest and the highest value that a node may have."""

    low: float = -np.inf
    high: float = np.inf

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def of_children(self, direction: int, left: float, right: float) -> tuple["Bounds", "Bounds"]:
        """The bounds below a split whose children would have those values."""
        if direction == 0:
            return self, self
        middle = (self.clip(left) + self.clip(right)) / 2
        lower, upper = Bounds(self.low, middle), Bounds(middle, self.high)
        return (lower, upper) if direction > 0 else (upper, lower)


def read_directions(given: Any, columns: Columns, is_categorical: Array) -> Array | None:
    """`monotonic_cst` as 1, -1 or 0 for each feature; None if it constrains nothing."""
    if given is None:
        return None
    n_features = len(is_categorical)
    if isinstance(given, Mapping):
        names = columns.names or ()
        if unknown := [name for name in given if name not in names]:
            known = f"only {list(names)}" if names else "no column names"
            raise ValueError(f"monotonic_cst names the column {unknown[0]!r}, but X has {known}")
        given = [given.get(name, 0) for name in names] or [0] * n_features
    if np.shape(given) != (n_features,):
        raise ValueError(
            f"monotonic_cst must be a dict by column name, or have one entry for each of the "
            f"{n_features} columns of X, got {given!r}"
        )
    directions = np.array([check_choice("Each of monotonic_cst", d, (-1, 0, 1)) for d in given])
    if (has_no_order := is_categorical & (directions != 0)).any():
        raise ValueError(
            f"monotonic_cst constrains the column {columns.label(int(has_no_order.argmax()))}, "
            "but its categories have no order"
        )
    return directions if directions.any() else None


def keep_in_order(tree: Any, directions: Array) -> None:
    """Clip leaf values that a line search has set, so that they obey the constraints again."""
    value, weight = tree.value, tree.weight
    for node in tree.split_nodes[::-1]:
        children = [tree.left[node], tree.left[node] + 1]
        value[node] = np.average(value[children], weights=weight[children])
    bounds = [Bounds()]
    for node in tree.split_nodes:  # Each split's children are the next two nodes.
        left = tree.left[node]
        bounds += bounds[node].of_children(directions[tree.feature[node]], *value[left : left + 2])
    value[:] = value.clip(*np.transpose(bounds))
