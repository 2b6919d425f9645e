"""Bagging: train one model on each of many bootstrap samples, and let them vote or average."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.bagged import Bagged
from ensemble_lab._engine.estimator.arguments import Model, numbers, training_set
from ensemble_lab._engine.estimator.base import Classifier, Regressor, check_model, r_squared
from ensemble_lab._engine.estimator.draws import Sampler
from ensemble_lab._engine.estimator.members import class_probabilities, class_votes, quantities
from ensemble_lab._engine.estimator.validation import Array, check_choice, check_integer
from ensemble_lab._engine.trees.engine import count_features
from ensemble_lab.bootstrap import bootstrap_indices
from ensemble_lab.trees import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = ["BaggingClassifier", "BaggingRegressor", "fit_bagging", "predict_with_spread"]


def fit_bagging(
    X: ArrayLike,
    y: ArrayLike,
    learn: Callable[[Array, Array], Model],
    n_models: int,
    rng: np.random.Generator,
) -> tuple[list[Model], list[Array]]:
    """`(models, samples)`: each model, and the row indices of the bootstrap sample that it saw.

    `learn(X, y)` returns a model, which is a function from a table to one prediction a row.
    """
    X, y = training_set(X, y)
    check_integer("n_models", n_models)

    models = []
    samples = []
    for _ in range(n_models):
        rows = bootstrap_indices(len(y), rng)
        models.append(learn(X[rows], y[rows]))
        samples.append(rows)
    return models, samples


def predict_with_spread(models: Sequence[Model], X: ArrayLike) -> tuple[Array, Array]:
    """The mean and the standard deviation of the models' predictions, for each row of X."""
    X = np.asarray(X)
    predictions = numbers("predictions", [model(X) for model in models], "models", "rows")
    return predictions.mean(axis=0), predictions.std(axis=0)


@dataclass(eq=False, repr=False, kw_only=True)
class BaggedClassifier(Bagged, Classifier):
    """Members that vote."""

    voting: str = "soft"

    def _learn_targets(self, y: ArrayLike | None, n_rows: int) -> Array:
        check_choice("voting", self.voting, ("soft", "hard"))
        return Classifier._learn_targets(self, y, n_rows)

    def _output_of(self, member: Any, table: Any) -> Array:
        if self.voting == "hard" or not hasattr(member, "predict_proba"):
            return class_votes(member, table, self.classes_)
        return class_probabilities(member, table, self.classes_)

    def _contribution(self, output: Array) -> Array:
        if self.voting == "soft":
            return output
        check_choice("voting", self.voting, ("soft", "hard"))
        return output.argmax(axis=1)[:, None] == np.arange(output.shape[1])

    def _record_oob(self, outputs: Array, targets: Array, weights: Array) -> None:
        self.oob_decision_function_ = outputs
        self.oob_score_ = float(np.average(outputs.argmax(axis=1) == targets, weights=weights))
        self.oob_error_ = 1 - self.oob_score_

    def predict_proba(self, X: Any) -> Array:
        """Mean probabilities, or shares of the vote if `voting="hard"`. Shape (rows, classes)."""
        return self._mean(X)

    def predict_spread(self, X: Any) -> Array:
        """The members' standard deviation around `predict_proba`, shape (rows, classes)."""
        return self._spread(X)

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """`predict_proba` of the first member, the first two, and so on."""
        return (total / count for count, total in self._totals(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` of the first member, the first two, and so on."""
        return (self.classes_[shares.argmax(axis=1)] for shares in self.staged_predict_proba(X))


@dataclass(eq=False, repr=False, kw_only=True)
class BaggedRegressor(Bagged, Regressor):
    """Members that are averaged."""

    def _output_of(self, member: Any, table: Any) -> Array:
        return quantities(member, table)[:, None]

    def _record_oob(self, outputs: Array, targets: Array, weights: Array) -> None:
        self.oob_prediction_ = outputs[:, 0]
        scored = weights > 0
        y = targets[scored]
        predicted = self.oob_prediction_[scored]
        self.oob_score_ = r_squared(y, predicted, weights[scored])
        self.oob_error_ = float(np.average((y - predicted) ** 2, weights=weights[scored]))

    def predict(self, X: Any) -> Array:
        """The members' mean prediction for each row."""
        return self._mean(X)[:, 0]

    def predict_spread(self, X: Any) -> Array:
        """The members' standard deviation for each row. It leaves out noise and bias."""
        return self._spread(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` of the first member, the first two, and so on."""
        return (total[:, 0] / count for count, total in self._totals(X))


@dataclass(eq=False, repr=False)
class _OfAnyModel(Bagged):
    """Bagging of a model that the user chooses, with a choice of columns for each member."""

    estimator: Any = None
    max_features: int | float = field(default=1.0, kw_only=True)

    def _member(self) -> Any:
        if self.estimator is not None:
            return check_model("estimator", self.estimator)
        return DecisionTreeClassifier() if isinstance(self, Classifier) else DecisionTreeRegressor()

    def _sampler(self, targets: Array, weights: Array) -> Sampler:
        n_drawn = count_features(self.max_features, self.n_features_in_)
        return replace(super()._sampler(targets, weights), n_columns_drawn=n_drawn)

    @property
    def estimators_features_(self) -> list[Array]:
        """The column indices that each member was trained on."""
        return [draw.columns() for draw in self._draws()]


@dataclass(eq=False, repr=False)
class BaggingClassifier(_OfAnyModel, BaggedClassifier):
    """Bagging of any classifier.

    Parameters
    ----------
    estimator : classifier or None
        The model to copy; None means a full-grown tree. This package's trees are grown in batches,
        which is much quicker. Any other model gets its rows of X as they came.
    n_estimators : int
    max_samples : float, int or None
        The size of each sample: the fraction F of the rows, or a count. None means F = 1.
    max_features : float or int
        The share or the count of the columns that each member sees, drawn once for that member.
    bootstrap : bool
        Whether rows are drawn with replacement.
    voting : "soft" or "hard"
        Average the members' probabilities, or count their votes. A member with no `predict_proba`
        always votes. A tie goes to the first label in `classes_`.
    oob_score : bool or function
        Whether to predict each training row with the members that never saw it. Given a function,
        `oob_score_` is its value for `(y, predictions)`.
    n_jobs : int or None
        Threads for fitting, or -1 for one a core. The model is the same for any number.
    random_state : int, numpy.random.Generator or None
    verbose : int
        If not 0, show progress while fitting.
    warm_start : bool
        Whether `fit` keeps the members that it has, and adds more up to `n_estimators`.

    Attributes
    ----------
    estimators_ : list
        The fitted members. Predictions follow this list if it is changed. `len(model)`,
        `model[i]` and `for member in model` read it too.
    oob_decision_function_ : array of shape (rows, classes)
        Out-of-bag probabilities; NaN for a row that was never out of bag.
    oob_score_, oob_error_ : float
        Out-of-bag accuracy and error rate, over the rows that have a prediction.
    """


@dataclass(eq=False, repr=False)
class BaggingRegressor(_OfAnyModel, BaggedRegressor):
    """Bagging of any regressor. The parameters are those of `BaggingClassifier`, except `voting`.

    Attributes
    ----------
    estimators_ : list
        The fitted members.
    oob_prediction_ : array of shape (rows,)
        Out-of-bag predictions; NaN for a row that was never out of bag.
    oob_score_, oob_error_ : float
        Out-of-bag R squared and mean squared error, over the rows that have a prediction.
    """
