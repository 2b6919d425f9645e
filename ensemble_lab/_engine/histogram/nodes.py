"""The parts of a growing tree, and the rules that they follow."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.binning import MAX_BINS
from ensemble_lab._engine.histogram.monotonic import Bounds
from ensemble_lab._engine.histogram.sums import Packed, Sums

#: The least H that each side of a split must have. A leaf's value is divided by it.
MIN_HESSIAN = 1e-3

#: NumPy compares bytes with one of these faster than with a Python number.
_BYTES = [np.array(value, dtype=np.uint8) for value in range(MAX_BINS + 1)]


@dataclass(frozen=True)
class Rules:
    """The limits on a tree, and the penalty on its leaves."""

    max_leaf_nodes: float  # infinity for no limit
    max_depth: float
    min_samples_leaf: int
    min_hessian: float
    l2: float
    max_features: float
    directions: Array | None  # of the monotonic constraints, if there are any

    def most_leaves(self, n_rows: int) -> float:
        """A tree on that many rows has no more leaves than this."""
        by_rows = max(1, n_rows // self.min_samples_leaf)
        return min(self.max_leaf_nodes, 2 ** min(self.max_depth, 32), by_rows)


class Objective(Packed):
    """What one tree fits: its packed rows, with the rules in the same units."""

    def __init__(self, gradients: Array, hessians: Array, rules: Rules) -> None:
        super().__init__(gradients, hessians)
        self.l2 = rules.l2 * self.hessian_scale
        # One unit is too small to change a choice, but it keeps an empty side from dividing by 0.
        self.search_l2 = max(round(self.l2, 0), 1.0)
        self.min_hessian = max(rules.min_hessian * self.hessian_scale, 1.0)
        self.value_scale = self.hessian_scale / self.gradient_scale

    def leaf_value(self, G: Any, H: Any) -> Any:
        """-G / (H + l2), for numbers or arrays. Only a root can have less than the least H."""
        return -G / (np.maximum(H, self.min_hessian) + self.l2) * self.value_scale

    def real_gains(self, gains: list[float]) -> Array:
        """Gains in packed units, as falls in the loss."""
        return np.array(gains) / self.gradient_scale * self.value_scale


class Split(NamedTuple):
    """Bins above `last_bin` go right or, for a categorical feature, those in `right_bins`."""

    feature: int
    last_bin: int
    missing_right: bool
    right_bins: Array | None  # 256 booleans

    def goes_right(self, bins: Array, missing_bin: int | None) -> Array:
        """Which of these bins go right. `missing_bin` may be None if no cell is missing."""
        if self.right_bins is not None:
            return self.right_bins.take(bins, mode="clip")
        is_above = bins > _BYTES[self.last_bin]
        if self.missing_right or missing_bin is None:
            return is_above
        return is_above & (bins != _BYTES[missing_bin])


#: What a leaf has in place of a split.
NO_SPLIT = Split(0, MAX_BINS, False, None)


@dataclass(eq=False, slots=True)
class Node:
    """A node. The search sets its `gain` and `split`, and trying that split sets `children`.

    Only a split's smaller child gets new `rows`. The larger one shares its parent's.
    """

    objective: Objective
    rows: Array  # increasing indices into the training table
    is_own: Array | None  # which of them are in this node; None if all are
    sums: Sums
    depth: int
    bounds: Bounds
    gain: float = 0.0
    split: Split = NO_SPLIT
    children: tuple["Node", ...] = ()


class Candidate(NamedTuple):
    """A node whose split has a gain, with what is needed to try that split."""

    node: Node
    left: Sums
    histogram: Array
