"""Split conformal prediction: intervals and sets that hold the truth with a stated probability.

Measure a fitted model's misses on *calibration rows* that had no part in fitting or choosing it,
and widen each new prediction by a high quantile of those misses. If the calibration rows and the
new row are exchangeable, as independent draws from one source are, the new target is covered with
a probability of at least `coverage`, whatever the model. That is an average over new rows and
calibration sets. It promises nothing for one row, or for one kind of row.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import numbers
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_number,
    check_targets,
    class_indices,
)

__all__ = ["conformal_intervals", "conformal_quantile", "conformal_sets"]

#: Allowed for rounding, relative to a number's size. In floats, 100 * 0.55 is a little above 55.
ROUNDING = 1e-14


def conformal_quantile(scores: ArrayLike, coverage: float = 0.9) -> float:
    """The k-th smallest of n scores, where k is (n + 1) * coverage, rounded up.

    A new score from the same source is no larger, with a probability of at least `coverage`. If
    k is above n, no finite number can promise that, and the error says how many scores would.
    """
    coverage = check_number("coverage", coverage, high=1, ends="()")
    scores = numbers("scores", scores, "rows")

    n = len(scores)
    coverage *= 1 - ROUNDING
    k = math.ceil((n + 1) * coverage)
    if k > n:
        needed = math.ceil(coverage / (1 - coverage))
        raise ValueError(
            f"A coverage of {coverage:g} needs at least {needed} calibration rows, "
            f"but there are {n}. Add rows, or lower the coverage"
        )
    return float(np.sort(scores)[k - 1])


def conformal_intervals(
    model: Any, X_calibration: Any, y_calibration: ArrayLike, X: Any, coverage: float = 0.9
) -> tuple[Array, Array]:
    """The lower and the upper end of an interval for the target of each row of X.

    With one fitted regressor, all the intervals have the same width. `model` can also be a pair,
    fitted to a low and a high quantile. The range between their predictions is then widened, or
    narrowed, by the same amount for every row, so that it stays wider for the harder rows. This
    is conformalised quantile regression. A range is never narrowed past its midpoint.
    """
    low, high = _predicted_range(model, X_calibration)
    y = check_targets(y_calibration, len(low))
    errors = np.maximum(low - y, y - high)  # With one regressor, this is |y - prediction|.
    margin = conformal_quantile(errors, coverage)

    low, high = _predicted_range(model, X)
    # Where targets repeat, many lie exactly on an end. Rounding must not put them outside.
    margins = margin + ROUNDING * (np.abs(low) + np.abs(high) + abs(margin))
    middle = (low + high) / 2
    return np.minimum(low - margins, middle), np.maximum(high + margins, middle)


def _predicted_range(model: Any, X: Any) -> tuple[Array, Array]:
    """The lower and the higher prediction for each row. Two quantile models can cross."""
    regressors = model if isinstance(model, list | tuple) else [model]
    if len(regressors) not in (1, 2) or not all(map(_is_regressor, regressors)):
        raise ValueError(
            f"model must be a fitted regressor or a pair of them, got {model!r}. "
            "For a classifier, use conformal_sets"
        )
    predictions = [numbers("model.predict(X)", each.predict(X), "rows") for each in regressors]
    return np.min(predictions, axis=0), np.max(predictions, axis=0)


def _is_regressor(model: Any) -> bool:
    is_classifier = hasattr(model, "classes_")
    return hasattr(model, "predict") and not is_classifier and not isinstance(model, type)


def conformal_sets(
    model: Any, X_calibration: Any, y_calibration: ArrayLike, X: Any, coverage: float = 0.9
) -> Array:
    """Which classes are in each row's prediction set, as booleans of shape (rows, classes).

    The columns follow `model.classes_`. A class is in the set if its probability reaches a
    threshold, which the calibration rows choose. A set can be empty.
    """
    if isinstance(model, type) or not hasattr(model, "predict_proba"):
        raise ValueError(
            f"model must be a fitted classifier with predict_proba, got {model!r}. "
            "For a regressor, use conformal_intervals"
        )
    scores = 1 - np.asarray(model.predict_proba(X_calibration))
    true_class = class_indices(y_calibration, len(scores), model.classes_, "y_calibration")
    true_scores = scores[np.arange(len(scores)), true_class]
    limit = conformal_quantile(true_scores, coverage)

    new_scores = 1 - np.asarray(model.predict_proba(X))
    return new_scores <= limit
