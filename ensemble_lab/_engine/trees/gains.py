"""The gain of a split, from sums over its two sides. All weights are shares of the node's weight.

For classes, each class adds a *term* to the side that it is on: its weight squared for Gini
impurity, and weight * log2(weight) for entropy. A side's weight and the sum of its terms are all
that the gain needs, however many classes there are.
"""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array

#: The gain of a split that is not allowed.
NO_SPLIT = -1.0

#: The least that a sample counts for in its node.
SMALLEST_SHARE = 2.0**-52

#: Two numbers that differ by less than this fraction count as equal, because of rounding.
TOLERANCE = 1e-10


def x_log_x(x: Array) -> Array:
    """x log2(x), which is 0 at 0."""
    result = x + 1e-300
    np.log2(result, out=result)
    result *= x
    return result


def term(criterion: str, class_weight: Array) -> Array:
    """What a class of that weight adds to its side's sum of terms."""
    return x_log_x(class_weight) if criterion == "entropy" else class_weight * class_weight


def purity(criterion: str, terms: Array, weight: Array) -> Array:
    """Minus a side's weight times its impurity, apart from a constant that cancels in a gain.

    A split's gain is purity(left) + purity(right) - purity(node).
    """
    if criterion == "entropy":
        return terms - x_log_x(weight)
    return terms / (weight + 1e-300)


def squared_error_gain(residuals: list[Array], weight: Array) -> Array:
    """The fall in squared error, added up over one or more targets.

    If one side has weight w, and a target's residuals on it sum to r, that is r^2 / (w (1 - w)).
    """
    gain = residuals[0] * residuals[0]
    for residual in residuals[1:]:
        gain += residual * residual
    balance = 1 - weight
    balance *= weight
    gain /= np.maximum(balance, 1e-15, out=balance)  # a side may weigh almost nothing
    return gain


def tie_with(gain: Array) -> Array:
    """The lowest gain that counts as equal to this one, allowing for rounding."""
    return gain * (1 - TOLERANCE) - 1e-14


def is_heavier(weight: Array) -> Array:
    """Whether a side of that weight is heavier than the other one, allowing for rounding."""
    return weight > 0.5 + TOLERANCE
