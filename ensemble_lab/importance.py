"""Permutation importance: how much worse a model does when one feature is shuffled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.frames import reordered_column, with_column
from ensemble_lab._engine.estimator.table import as_table
from ensemble_lab._engine.estimator.validation import Seed, check_integer, make_rng

__all__ = ["Importances", "permutation_importance"]


@dataclass(frozen=True, eq=False)
class Importances:
    """The falls in score (features, repeats), and their mean and spread for each feature."""

    importances: np.ndarray
    importances_mean: np.ndarray
    importances_std: np.ndarray


def permutation_importance(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    scoring: Callable[[Any, Any, Any], float] | None = None,
    n_repeats: int = 5,
    random_state: Seed = None,
) -> Importances:
    """The fall in a fitted model's score when each column of X is shuffled, in X's column order.

    Use rows that the model did not train on. ``scoring(estimator, X, y)`` is higher for better
    models, and defaults to ``estimator.score``. Features that carry the same information cover
    for each other, so each of them can look unimportant.
    """
    if not (hasattr(estimator, "score") if scoring is None else callable(scoring)):
        raise ValueError(
            "Pass an estimator with a score method, or as scoring a function of "
            f"(estimator, X, y); got {estimator!r} and scoring={scoring!r}"
        )
    score = scoring or (lambda model, X, y: model.score(X, y))
    table = as_table(X)
    rng = make_rng(random_state)
    check_integer("n_repeats", n_repeats)

    n_features = table.shape[1]
    baseline = score(estimator, table, y)
    falls = np.empty((n_features, n_repeats))
    for column in range(n_features):
        for repeat in range(n_repeats):
            shuffled = _shuffled(table, column, rng)
            falls[column, repeat] = baseline - score(estimator, shuffled, y)
    return Importances(falls, falls.mean(axis=1), falls.std(axis=1))


def _shuffled(table: Any, column: int, rng: np.random.Generator) -> Any:
    """A copy of the table with one column in random order."""
    order = rng.permutation(len(table))
    return with_column(table, column, reordered_column(table, column, order))
