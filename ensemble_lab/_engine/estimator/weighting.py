"""Weights on rows: quantiles under them, weights by class, and rows held out of training."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.validation import Array, check_number

ClassWeight = Mapping[Any, float] | str | None

#: A running share of the weight that is this close below a quantile counts as reaching it.
ROUNDING = 1e-9


def weighted_quantile(values: Array, weights: Array, q: float) -> float:
    """The smallest value that has a share `q` of the weight at or below it."""
    one_group = np.zeros(len(values), dtype=np.uint8)
    return float(quantile_by_group(values, weights, one_group, 1, q)[0])


def quantile_by_group(
    values: Array, weights: Array, groups: Array, n_groups: int, q: float
) -> Array:
    """`weighted_quantile` within each group. It is NaN for a group with no weight."""
    rows = np.flatnonzero(weights)
    rows = rows[values[rows].argsort()]
    small_integers = groups[rows].astype(np.min_scalar_type(n_groups))  # These sort much faster.
    rows = rows[small_integers.argsort(kind="stable")]
    group = groups[rows]

    # Each group's shares add up to 1, so the running total enters the k-th group at k.
    totals = np.bincount(group, weights[rows], n_groups)
    running = np.cumsum(weights[rows] / totals[group])
    present = np.flatnonzero(totals)
    position = running.searchsorted(np.arange(len(present)) + q - ROUNDING)
    first = group.searchsorted(present)
    last = group.searchsorted(present, side="right") - 1

    quantiles = np.full(n_groups, np.nan)
    quantiles[present] = values[rows[position.clip(first, last)]]
    return quantiles


def class_weights(
    class_weight: ClassWeight, classes: Array, targets: Array, weights: Array
) -> Array:
    """The factor that `class_weight` puts on each row. `targets` holds indices into `classes`.

    "balanced" gives every class the same total of `weights`. A dict gives a label its factor,
    and leaves the other labels at 1.
    """
    if class_weight is None:
        return np.ones(len(targets))
    if isinstance(class_weight, Mapping):
        factors = _given_factors(class_weight, classes.tolist())[targets]
        if not (factors * weights).any():
            raise ValueError("class_weight leaves no row with a weight above zero")
        return factors
    if not (isinstance(class_weight, str) and class_weight == "balanced"):
        raise ValueError(
            "class_weight must be None, 'balanced' or a dict from labels to weights, "
            f"got {class_weight!r}"
        )
    totals = np.bincount(targets, weights, len(classes))
    fair_total = totals.sum() / np.count_nonzero(totals)
    return (fair_total / np.where(totals > 0, totals, np.inf))[targets]


def _given_factors(class_weight: Mapping[Any, float], labels: list[Any]) -> Array:
    unknown = [label for label in class_weight if label not in labels]
    unweighted = [label for label in labels if label not in class_weight]
    if unknown and unweighted:  # A label may be absent from a fold, but this looks like a typo.
        raise ValueError(
            f"class_weight names {unknown}, which y does not hold, and leaves out {unweighted}"
        )
    return np.array(
        [
            check_number(f"class_weight[{label!r}]", class_weight.get(label, 1), ends="[)")
            for label in labels
        ]
    )


def hold_out(
    targets: Array, weights: Array, share: float, stratify: bool, rng: np.random.Generator
) -> Array:
    """A mask of the rows that only decide when to stop. With `stratify`, a share of each class.

    A class's last row is never held out, and neither is a row of weight 0.
    """
    held_out = np.zeros(len(targets), dtype=bool)
    groups = targets if stratify else np.zeros(len(targets))
    for group in np.unique(groups[weights > 0]):
        rows = rng.permutation(np.flatnonzero((groups == group) & (weights > 0)))
        n_held_out = min(round(share * len(rows)), len(rows) - 1)
        held_out[rows[:n_held_out]] = True
    if not held_out.any():
        raise ValueError(f"validation_fraction={share} holds out none of so few rows")
    return held_out
