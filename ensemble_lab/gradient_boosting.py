"""Gradient boosting: each round fits a small tree to what the model so far gets wrong.

The plain functions boost with squared loss. The estimators run the same loop for any loss, with
one more step in each round: a line search that sets the value of each leaf.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.boosted import Boosted
from ensemble_lab._engine.estimator import losses
from ensemble_lab._engine.estimator.arguments import Model, numbers, training_set
from ensemble_lab._engine.estimator.base import Classifier, Regressor
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
)

__all__ = [
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "fit_gradient_boosting",
    "predict_gradient_boosting",
]


def fit_gradient_boosting(
    X: ArrayLike,
    y: ArrayLike,
    learn: Callable[[Array, Array], Model],
    n_rounds: int,
    learning_rate: float,
) -> tuple[float, list[Model]]:
    """`(start, models)`: the mean of y, and the model fitted to the residuals in each round.

    `learn(X, targets)` returns a model, which is a function from a table to one number a row.
    """
    y = numbers("y", y, "rows")
    X, y = training_set(X, y)
    check_integer("n_rounds", n_rounds, minimum=0)
    check_number("learning_rate", learning_rate)

    start = float(y.mean())
    predictions = np.full(len(y), start)
    models = []
    for _ in range(n_rounds):
        residuals = y - predictions
        model = learn(X, residuals)
        predictions += learning_rate * np.asarray(model(X))
        models.append(model)
    return start, models


def predict_gradient_boosting(
    start: float, models: Sequence[Model], X: ArrayLike, learning_rate: float
) -> Array:
    """`start` plus `learning_rate` times each model's prediction, for each row of X."""
    X = np.asarray(X)
    check_number("learning_rate", learning_rate)

    predictions = np.full(len(X), float(start))
    for model in models:
        predictions += learning_rate * np.asarray(model(X))
    return predictions


@dataclass(eq=False, repr=False, kw_only=True)
class GradientBoostingRegressor(Boosted, Regressor):
    """Gradient boosting for regression, starting from the best constant.

    The trees take the size limits, `max_features`, `min_impurity_decrease`, `ccp_alpha` and the
    tables of `DecisionTreeRegressor`.

    Parameters
    ----------
    loss : "squared_error", "absolute_error", "huber" or "quantile"
        Squared error predicts the mean. Absolute error predicts the median, and resists outliers.
        The Huber loss is squared for small errors and absolute for large ones. The quantile loss
        predicts the `alpha` quantile.
    alpha : float
        The quantile to predict or, for the Huber loss, the share of the errors that count as small.
    n_estimators : int
        The most rounds.
    learning_rate : float
        Shrinkage: the share of each tree's step that is taken.
    subsample : float
        The share of the rows that each round draws, without replacement.
    n_iter_no_change : int or None
        If set, hold out `validation_fraction` of the rows, stop once their loss has not fallen by
        `tol` for this many rounds, and keep the rounds up to its lowest point.
    random_state : int, numpy.random.Generator or None
    verbose : int
        If not 0, show progress while fitting.
    warm_start : bool
        Whether `fit` keeps the rounds that it has, and adds more up to `n_estimators`. A new
        `learning_rate` applies to the old rounds too.

    Attributes
    ----------
    estimators_ : array of trees, shape (rounds, outputs)
        Predictions follow this array if it is cut. `len(model)` and `model[i]` read it too.
    n_estimators_ : int
        The rounds kept.
    train_score_ : array
        The mean loss on the training rows after each round kept.
    validation_score_ : array
        The mean loss on the held-out rows after each round tried; empty without early stopping.
    """

    loss: str = "squared_error"
    alpha: float = 0.9

    def _loss(self, targets: Array, weights: Array) -> losses.Loss:
        alpha = check_number("alpha", self.alpha, high=1, ends="()")
        by_name = {
            "squared_error": losses.SquaredError(targets),
            "absolute_error": losses.AbsoluteError(targets),
            "huber": losses.Huber(targets, alpha, weights),
            "quantile": losses.Quantile(targets, alpha),
        }
        return by_name[check_choice("loss", self.loss, by_name)]

    def apply(self, X: Any) -> Array:
        """The number of the leaf that each row reaches in each tree, shape (rows, rounds)."""
        return self._leaves(X)[:, :, 0]

    def predict(self, X: Any) -> Array:
        """The starting constant plus every tree's shrunken step."""
        return self._final_scores(X)[0]

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        return (scores[0].copy() for scores in self._scores(X))


@dataclass(eq=False, repr=False, kw_only=True)
class GradientBoostingClassifier(Boosted, Classifier):
    """Gradient boosting for classes: one tree a round for two classes, one a class for more.

    `loss` is "log_loss" or, for two classes, AdaBoost's "exponential". Each leaf takes a Newton
    step. With log loss on two classes, `tol` applies to the deviance, which is twice the loss. The
    other parameters and the attributes are those of `GradientBoostingRegressor`.
    """

    loss: str = "log_loss"

    def _loss(self, targets: Array, weights: Array) -> losses.Loss:
        check_choice("loss", self.loss, ("log_loss", "exponential"))
        self._is_exponential = self.loss == "exponential"
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and gradient boosting needs at least two")
        if not self._is_exponential:
            return losses.LogLoss(targets, len(self.classes_))
        if len(self.classes_) > 2:
            raise ValueError(f"loss='exponential' needs two classes; y has {len(self.classes_)}")
        return losses.ExponentialLoss(targets)

    def _probabilities(self, scores: Array) -> Array:
        return losses.probabilities(2 * scores if self._is_exponential else scores).T

    def apply(self, X: Any) -> Array:
        """The number of each row's leaf in each tree, shape (rows, rounds, trees in a round)."""
        return self._leaves(X)

    def decision_function(self, X: Any) -> Array:
        """The second class's log-odds if there are two, otherwise scores (rows, classes).

        Under the exponential loss it is half of the log-odds.
        """
        scores = self._final_scores(X)
        return scores[0] if len(scores) == 1 else scores.T

    def predict_proba(self, X: Any) -> Array:
        """Class probabilities, shape (rows, classes)."""
        return self._probabilities(self._final_scores(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """`predict_proba` after each round."""
        return (self._probabilities(scores) for scores in self._scores(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        return (self.classes_[shares.argmax(axis=1)] for shares in self.staged_predict_proba(X))
