"""AdaBoost for regression (AdaBoost.R2; Drucker, 1997).

A number is not simply right or wrong, so each row gets a loss from 0 to 1: its error over the
largest error of the round. Rows with a large loss are drawn more often in the next round, and the
ensemble predicts a weighted median.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import Model, numbers, training_set
from ensemble_lab._engine.estimator.base import Regressor
from ensemble_lab._engine.estimator.members import quantities
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
    check_weights,
    make_rng,
)
from ensemble_lab._engine.reweighted import (
    SMALLEST_WEIGHT,
    Reweighted,
    Round,
    keep_alone,
    learner_for,
)
from ensemble_lab._engine.trees.engine import as_shares, member_outputs
from ensemble_lab.adaboost import reweight
from ensemble_lab.trees import DecisionTreeRegressor

__all__ = ["AdaBoostRegressor", "fit_adaboost_regression", "predict_adaboost_regression"]


def fit_adaboost_regression(
    X: ArrayLike,
    y: ArrayLike,
    learn: Callable[[Array, Array], Model],
    n_rounds: int,
    rng: np.random.Generator,
) -> tuple[list[Model], list[float]]:
    """`(models, alphas)`: the model of each round, and its weight in the median.

    `learn(X, y)` returns a model, which is a function from a table to one number a row. A model
    with no error is returned alone. One whose mean loss is 1/2 or more ends the boosting.
    """
    y = numbers("y", y, "rows")
    X, y = training_set(X, y)
    check_integer("n_rounds", n_rounds)

    weights = np.full(len(y), 1 / len(y))
    models: list[Model] = []
    alphas: list[float] = []
    for _ in range(n_rounds):
        rows = rng.choice(len(y), size=len(y), p=weights)
        model = learn(X[rows], y[rows])
        losses = _relative_errors(model(X), y)
        error = weights @ losses
        if error == 0:
            return [model], [1.0]
        if error >= 0.5:
            break
        alpha = float(np.log((1 - error) / error))
        weights = reweight(weights, alpha * losses)
        models.append(model)
        alphas.append(alpha)
    if not models:  # Even the first was too poor.
        return [model], [1.0]
    return models, alphas


def predict_adaboost_regression(models: Sequence[Model], alphas: ArrayLike, X: ArrayLike) -> Array:
    """For each row of X, the median of the models' predictions, weighted by their alphas."""
    X = np.asarray(X)
    predictions = numbers("predictions", [model(X) for model in models], "models", "rows")
    alphas = check_weights(alphas, len(models), "alphas")
    return _weighted_median(predictions, alphas)


def _relative_errors(predicted: Array, y: Array) -> Array:
    """Each absolute error over the largest of them."""
    errors = np.abs(predicted - y)
    return errors / errors.max() if errors.any() else errors


def _weighted_median(predictions: Array, alphas: Array) -> Array:
    """From (models, rows): the lowest prediction with half of the weight at or below it."""
    order = predictions.argsort(axis=0)
    weight_so_far = alphas[order].cumsum(axis=0)
    middle = (weight_so_far >= weight_so_far[-1] / 2).argmax(axis=0)
    rows = np.arange(predictions.shape[1])
    return predictions[order[middle, rows], rows]


#: Ways to turn a relative error into a loss.
_LOSSES: dict[str, Callable[[Array], Array]] = {
    "linear": lambda relative: relative,
    "square": lambda relative: relative**2,
    "exponential": lambda relative: 1 - np.exp(-relative),
}


@dataclass(eq=False, repr=False)
class AdaBoostRegressor(Reweighted, Regressor):
    """AdaBoost.R2: each round fits a sample of the rows, drawn with their weights as chances.

    Boosting stops early after a learner with no error, which then decides every prediction, and
    before one whose mean loss is 1/2 or more. If the very first is that bad, it is kept alone,
    with a warning. The other parameters and the attributes are those of `AdaBoostClassifier`.

    Parameters
    ----------
    estimator : regressor or None
        The learner, which needs no `sample_weight`. None means a tree of depth 3.
    loss : "linear", "square" or "exponential"
        A row's loss is e, e squared or 1 - exp(-e), where e is its error over the largest error.
    """

    loss: str = field(default="linear", kw_only=True)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost, starting from the given weights. A row of weight 0 is left out."""
        table = self._learn_table(X)
        targets = self._learn_targets(y, len(table))
        weights = check_weights(sample_weight, len(table))
        n_rounds = check_integer("n_estimators", self.n_estimators)
        rate = check_number("learning_rate", self.learning_rate)
        as_loss = _LOSSES[check_choice("loss", self.loss, _LOSSES)]
        rng = make_rng(self.random_state)
        model = self._model(default=DecisionTreeRegressor(max_depth=3))
        learner = learner_for(model, self, table, targets, weights)
        used = np.flatnonzero(weights)
        weights = as_shares(weights[used])
        learner_rng = make_rng(int(rng.integers(2**31)))  # Its draws must not shift the samples.

        rounds: list[Round] = []
        for done in range(1, n_rounds + 1):
            rows = rng.choice(used, size=len(used), p=weights)
            member, predicted = learner.fit_sample(rows, learner_rng)
            losses = as_loss(_relative_errors(predicted[used], targets[used]))
            error = float(weights @ losses)
            if error == 0:
                outweighs_the_others = 1 + sum(earlier.alpha for earlier in rounds)
                rounds.append(Round(member, outweighs_the_others, error))
                break
            if error >= 0.5:
                rounds = rounds or [keep_alone(member, error, "too poor")]
                break
            alpha = rate * float(np.log((1 - error) / error))
            weights = np.maximum(reweight(weights, alpha * losses), SMALLEST_WEIGHT)
            rounds.append(Round(member, alpha, error))
            self._show_round(done)
        self._keep(rounds, learner)
        return self

    def predict(self, X: Any) -> Array:
        """The members' weighted median for each row."""
        alphas = self._alphas()
        return _weighted_median(self._predictions(X), alphas)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        alphas = self._alphas()
        predictions = self._predictions(X)
        return (_weighted_median(predictions[:n], alphas[:n]) for n in range(1, len(alphas) + 1))

    def _predictions(self, X: Any) -> Array:
        """Every member's predictions, shape (members, rows)."""
        outputs = member_outputs(self, self.estimators_, X, quantities, lambda means: means[:, 0])
        return np.array(list(outputs))
