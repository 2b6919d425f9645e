"""AdaBoost: after each round, give more weight to the rows that the last learner got wrong."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import Model, training_set
from ensemble_lab._engine.estimator.base import Classifier
from ensemble_lab._engine.estimator.members import class_votes
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_integer,
    check_labels,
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
from ensemble_lab.dropout import softmax
from ensemble_lab.trees import DecisionTreeClassifier
from ensemble_lab.voting import weighted_vote

__all__ = ["AdaBoostClassifier", "adaboost_round", "fit_adaboost", "predict_adaboost"]


def fit_adaboost(
    X: ArrayLike, y: ArrayLike, learn: Callable[[Array, Array, Array], Model], n_rounds: int
) -> tuple[list[Model], list[float]]:
    """`(models, alphas)`: the classifier of each round, and its weight in the vote.

    `learn(X, y, weights)` returns a model, which is a function from a table to one label a row.
    A model with no error is returned alone. One that is no better than guessing ends the boosting.
    """
    X, y = training_set(X, y)
    check_integer("n_rounds", n_rounds)

    n_classes = len(np.unique(y))
    weights = np.full(len(y), 1 / len(y))
    models: list[Model] = []
    alphas: list[float] = []
    for _ in range(n_rounds):
        model = learn(X, y, weights)
        wrong = model(X) != y
        error = weights[wrong].sum()
        if error == 0:
            return [model], [1.0]
        if _no_better_than_guessing(error, n_classes):
            break
        alpha, weights = adaboost_round(weights, wrong, n_classes)
        models.append(model)
        alphas.append(alpha)
    if not models:  # Even the first was no better than guessing.
        return [model], [1.0]
    return models, alphas


def predict_adaboost(models: Sequence[Model], alphas: ArrayLike, X: ArrayLike) -> Array:
    """For each row of X, the label whose models have the largest sum of alphas."""
    X = np.asarray(X)
    return weighted_vote([model(X) for model in models], alphas)


def _no_better_than_guessing(error: float, n_classes: int) -> bool:
    """Guessing errs on (K - 1) / K of the weight. The small margin allows for rounding."""
    return error >= 1 - 1 / n_classes - 1e-12


def adaboost_round(
    weights: ArrayLike, wrong: ArrayLike, n_classes: int = 2, learning_rate: float = 1.0
) -> tuple[float, Array]:
    """A learner's weight `alpha` in the vote, and the rows' new weights, which sum to 1.

    With weighted error e, alpha = (ln((1 - e) / e) + ln(n_classes - 1)) / 2, times the learning
    rate. The second term is 0 for two classes; for more, it lets any learner better than guessing
    count (the rule known as SAMME).
    """
    wrong = np.asarray(wrong, dtype=bool)
    weights = check_weights(weights, wrong.size, "weights")
    check_integer("n_classes", n_classes, minimum=2)
    check_number("learning_rate", learning_rate)

    error = weights[wrong].sum() / weights.sum()
    if not 0 < error < 1:
        raise ValueError("The weighted error must be strictly between 0 and 1")
    alpha = learning_rate * (np.log((1 - error) / error) + np.log(n_classes - 1)) / 2
    return float(alpha), reweight(weights, np.where(wrong, alpha, -alpha))


def reweight(weights: Array, exponents: Array) -> Array:
    """Multiply each weight by e^exponent, and divide them all by their new total."""
    exponents = exponents - exponents.max()  # This prevents overflow, and cancels in the division.
    weights = weights * np.exp(exponents)
    return weights / weights.sum()


@dataclass(eq=False, repr=False)
class AdaBoostClassifier(Reweighted, Classifier):
    """AdaBoost for two or more classes.

    Boosting stops early after a learner with no error, which then outvotes all the others, and
    before one that is no better than guessing. If the very first is that bad, it is kept alone,
    with a warning.

    Parameters
    ----------
    estimator : classifier or None
        The learner, whose `fit` must take `sample_weight`. None means a stump.
    n_estimators : int
        The most rounds.
    learning_rate : float
        A factor on every alpha.
    random_state : int, numpy.random.Generator or None
    verbose : int
        If not 0, show progress while fitting.

    Attributes
    ----------
    estimators_ : list
    estimator_errors_ : array of shape (rounds,)
        Each learner's weighted error.
    estimator_weights_ : array of shape (rounds,)
        Each learner's alpha. scikit-learn's are twice these, which gives the same votes.
    """

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost, starting from the given weights. A row of weight 0 keeps that weight."""
        table = self._learn_table(X)
        targets = self._learn_targets(y, len(table))
        weights = as_shares(check_weights(sample_weight, len(table)))
        n_rounds = check_integer("n_estimators", self.n_estimators)
        rate = check_number("learning_rate", self.learning_rate)
        rng = make_rng(self.random_state)
        model = self._model(default=DecisionTreeClassifier(max_depth=1))
        learner = learner_for(model, self, table, targets, weights)
        n_classes = len(np.unique(targets[weights > 0]))
        floor = np.where(weights > 0, SMALLEST_WEIGHT, 0)

        rounds: list[Round] = []
        for done in range(1, n_rounds + 1):
            member, predicted = learner.fit_weighted(weights, rng)
            wrong = predicted != targets
            error = float(weights[wrong].sum())
            if error == 0:
                outvotes_the_others = 1 + sum(earlier.alpha for earlier in rounds)
                rounds.append(Round(member, outvotes_the_others, error))
                break
            if _no_better_than_guessing(error, n_classes):
                rounds = rounds or [keep_alone(member, error, "no better than guessing")]
                break
            alpha, weights = adaboost_round(weights, wrong, n_classes, rate)
            weights = np.maximum(weights, floor)
            rounds.append(Round(member, alpha, error))
            self._show_round(done)
        self._keep(rounds, learner)
        return self

    def _votes(self, X: Any) -> Iterator[Array]:
        """After each round, the alphas behind each class, (rows, classes). Updated in place."""
        table = self._aligned(X)
        choices = member_outputs(
            self,
            self.estimators_,
            table,
            of_member=lambda member, rows: class_votes(member, rows, self.classes_).argmax(axis=1),
            of_leaves=lambda shares: shares.argmax(axis=1),
        )
        votes = np.zeros((len(table), len(self.classes_)))
        row_start = np.arange(len(table)) * len(self.classes_)
        flat_votes = votes.ravel()
        for alpha, choice in zip(self._alphas(), choices, strict=True):
            flat_votes[row_start + choice] += alpha
            yield votes

    def _final_votes(self, X: Any) -> Array:
        *_, votes = self._votes(X)
        return votes

    def decision_function(self, X: Any) -> Array:
        """Each class's share of the weighted vote. For two, the second's minus the first's."""
        shares = as_shares(self._final_votes(X))
        return shares[:, 1] - shares[:, 0] if shares.shape[1] == 2 else shares

    def predict_proba(self, X: Any) -> Array:
        """The probabilities that the exponential loss implies. They tend to be overconfident."""
        return softmax(2 * self._final_votes(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Array]:
        """`predict_proba` after each round."""
        return (softmax(2 * votes) for votes in self._votes(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """`predict` after each round."""
        return (self.classes_[shares.argmax(axis=1)] for shares in self.staged_predict_proba(X))

    def margins(self, X: Any, y: ArrayLike) -> Array:
        """The true label's share of the vote minus its best rival's. It is below 0 if wrong."""
        votes = self._final_votes(X)
        return _margins(votes, self._is_true(y, len(votes)))

    def staged_margins(self, X: Any, y: ArrayLike) -> Iterator[Array]:
        """`margins` after each round."""
        is_true = self._is_true(y, len(self._aligned(X)))
        return (_margins(votes, is_true) for votes in self._votes(X))

    def _is_true(self, y: ArrayLike, n_rows: int) -> Array:
        labels, indices = check_labels(y, n_rows)
        return labels[indices, None] == self.classes_


def _margins(votes: Array, is_true: Array) -> Array:
    shares = as_shares(votes)
    for_truth = np.where(is_true, shares, 0).sum(axis=1)
    for_best_rival = np.where(is_true, 0, shares).max(axis=1)
    return for_truth - for_best_rival
