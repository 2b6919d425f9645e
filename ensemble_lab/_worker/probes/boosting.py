"""Probes for the `boosting` assignment."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ensemble_lab._worker.probes import Function, Unusable, linear_model, pair


def group_means(column: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row, the mean target of the rows on its side of the column's median."""
    low = column <= np.median(column)
    return np.where(low, targets[low].mean(), targets[~low].mean() if not low.all() else 0.0)


def rounds(
    function: Function, X: np.ndarray, y: np.ndarray, n_rounds: int, learning_rate: float
) -> dict[str, Any]:
    """The start, and each model's rows, targets and predictions (None if `learn` did not make it).

    The learner takes the columns in turn, so that no round can finish the work of the next.
    """
    made: list[tuple[Function, np.ndarray, np.ndarray]] = []
    asked: list[int] = []

    def learn(rows: Any, targets: Any) -> Function:
        rows = np.array(rows)
        targets = np.array(targets, dtype=float)
        if rows.ndim != 2 or targets.shape != rows.shape[:1]:
            raise ValueError(
                f"learn takes a table and one target a row, not {rows.shape} and {targets.shape}"
            )
        number = len(made)
        fitted = group_means(rows[:, number % rows.shape[1]], targets)

        def model(X_new: Any) -> np.ndarray:
            asked.append(number)
            return fitted[((np.asarray(X_new)[:, None] - rows) ** 2).sum(axis=2).argmin(axis=1)]

        made.append((model, rows, targets))
        return model

    start, models = pair(function(X, y, learn, n_rounds, learning_rate))
    if not isinstance(models, Iterable):
        raise Unusable(f"a {type(start).__name__} and then a {type(models).__name__}")

    def learnt(model: Any) -> Any:
        """Know a model by which one answers, since it may be wrapped and two may predict alike."""
        asked.clear()
        predictions: Any = model(X) if callable(model) else None
        if not asked:
            return None
        original, rows, targets = made[asked[-1]]
        return (rows, targets, original(X)) if np.array_equal(original(X), predictions) else None

    return {"start": start, "learnt": [learnt(model) for model in models]}


def staged(
    function: Function, start: float, W: np.ndarray, X: np.ndarray, learning_rate: float
) -> Any:
    """The function's result for models that predict `X @ w`, one for each row of `W`."""
    return function(start, [linear_model(w) for w in W], X, learning_rate)
