"""Ways to turn many predictions into one. The first axis of every input runs over the models.

The tie rule throughout: the smallest label wins (the first in sorted order, or the lowest class
index). The result therefore never depends on chance or on the order of the models.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import numbers, shaped
from ensemble_lab._engine.estimator.base import Classifier, Regressor
from ensemble_lab._engine.estimator.committee import Committee, check_cv
from ensemble_lab._engine.estimator.members import (
    class_probabilities,
    class_votes,
    quantities,
)
from ensemble_lab._engine.estimator.validation import (
    Seed,
    check_choice,
    check_integer,
    check_weights,
)

__all__ = [
    "RULES",
    "VotingClassifier",
    "VotingRegressor",
    "average_predictions",
    "combine_probabilities",
    "log_odds_weights",
    "majority_vote",
    "pool_probabilities",
    "tally_votes",
    "weighted_vote",
]

RULES = ("mean", "product", "max", "min", "median")
BLOCK = 1000  # Samples tallied at once, which keeps the tally small when there are many labels.


def tally_votes(
    votes: ArrayLike, weights: ArrayLike | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels in ``votes`` (models, samples), and their totals (samples, labels)."""
    votes = shaped("votes", votes, "models", "samples")
    n_models, n_samples = votes.shape
    weights = check_weights(weights, n_models, "weights")
    try:
        labels, chosen = np.unique(votes, return_inverse=True)
    except TypeError:
        raise ValueError("votes must be all numbers or all text, with none missing.") from None
    chosen = chosen.reshape(votes.shape)
    totals = np.zeros((n_samples, len(labels)))
    for model in np.argsort(weights):  # A fixed order of addition makes equal totals round alike.
        totals[np.arange(n_samples), chosen[model]] += weights[model]
    return labels, totals


def weighted_vote(votes: ArrayLike, weights: ArrayLike | None) -> np.ndarray:
    """Each sample's label with most weight, from (models, samples) and one weight a model."""
    votes = shaped("votes", votes, "models", "samples")
    winners = np.empty(votes.shape[1], dtype=votes.dtype)
    for start in range(0, len(winners), BLOCK):
        labels, totals = tally_votes(votes[:, start : start + BLOCK], weights)
        winners[start : start + BLOCK] = labels[totals.argmax(axis=1)]
    return winners


def majority_vote(votes: ArrayLike) -> np.ndarray:
    """Each sample's commonest label, from ``votes`` of shape (models, samples).

    Strictly this is a plurality: with three classes the winner may have under half of the votes.
    """
    return weighted_vote(votes, None)


def average_predictions(predictions: ArrayLike, weights: ArrayLike | None = None) -> np.ndarray:
    """Each sample's mean prediction, from (models, samples). The weights need not sum to 1."""
    predictions = numbers("predictions", predictions, "models", "samples")
    weights = check_weights(weights, len(predictions), "weights")
    return np.average(predictions, axis=0, weights=weights)


def combine_probabilities(probs: ArrayLike, rule: str) -> np.ndarray:
    """Each sample's class index, from (models, samples, classes) and one of ``RULES``."""
    return pool_probabilities(probs, rule).argmax(axis=1)


def pool_probabilities(probs: ArrayLike, rule: str, weights: ArrayLike | None = None) -> np.ndarray:
    """Apply ``rule`` across (models, samples, classes), and rescale each row to sum to 1.

    Under "product" and "min", one model's zero vetoes a class. Where every class is vetoed,
    "product" compares those with fewest vetoes, and "min" calls it a tie. Only "mean" and
    "product" take weights; in the product they are exponents, rescaled to average 1.
    """
    check_choice("rule", rule, RULES)
    probs = numbers("probs", probs, "models", "samples", "classes")
    if probs.shape[2] == 0:
        raise ValueError("probs has no classes.")
    if ((probs < 0) | (probs > 1 + 1e-6)).any():
        raise ValueError("probs must hold probabilities, from 0 to 1.")
    if weights is not None and rule not in ("mean", "product"):
        raise ValueError(f"The {rule!r} rule takes no weights; 'mean' and 'product' do.")
    weights = check_weights(weights, len(probs), "weights")

    if rule == "mean":
        support = np.average(probs, axis=0, weights=weights)
    elif rule == "product":
        support = _relative_product(probs, weights / weights.mean())
    elif rule == "max":
        support = probs.max(axis=0)
    elif rule == "min":
        support = probs.min(axis=0)
    else:
        support = np.median(probs, axis=0)
    support[~support.any(axis=1)] = 1.0
    return support / support.sum(axis=1, keepdims=True)


def _relative_product(probs: np.ndarray, exponents: np.ndarray) -> np.ndarray:
    """The product over models, divided by the largest in its row.

    A thousand factors of 0.1 multiply to 0 in floating point, so their logarithms are added.
    """
    exponents = exponents[:, None, None]
    vetoes = np.where(probs == 0, exponents, 0).sum(axis=0)
    logs = (exponents * np.log(np.where(probs == 0, 1.0, probs))).sum(axis=0)
    logs[vetoes > vetoes.min(axis=1, keepdims=True)] = -np.inf
    return np.exp(logs - logs.max(axis=1, keepdims=True))


def log_odds_weights(accuracies: ArrayLike, n_classes: int = 2) -> np.ndarray:
    """ln((K - 1) a / (1 - a)) for each accuracy a: the best weights for independent voters.

    That assumes K equally likely classes, with mistakes spread evenly over them. A model that is
    no better than chance gets 0, and if none is better they all get 1.
    """
    a = numbers("accuracies", accuracies, "models")
    if ((a < 0) | (a >= 1)).any():
        raise ValueError("accuracies must be at least 0 and below 1, where the weight is infinite.")
    check_integer("n_classes", n_classes)

    odds = (n_classes - 1) * a / (1 - a)
    weights = np.log(np.maximum(odds, 1))  # Odds of 1 are chance, and ln 1 is 0.
    return weights if weights.any() else np.ones(len(a))


def _given_weights(weights: ArrayLike | None, estimators: list[tuple[str, Any]]) -> np.ndarray:
    """The weights of the members that were not dropped."""
    kept = np.array([model != "drop" for _, model in estimators])
    given = check_weights(weights, len(kept), "weights")
    return check_weights(given[kept], kept.sum(), "weights")  # They may not all be zero.


@dataclass(eq=False, repr=False)
class VotingClassifier(Committee, Classifier):
    """Let unlike classifiers vote. They are ``(name, model)`` pairs, and may be scikit-learn's.

    ``voting`` is "hard" to count labels, or a rule for probabilities: "mean" (also called
    "soft"), "product", "max", "min" or "median". The last three take no weights.

    ``weights`` is None for equal weights, or one number a member. It can also be "accuracy" or
    "log_odds", measured on rows held out by ``cv``-fold cross-validation, never on training rows.
    A ``sample_weight`` goes to every member, and weights the rows in that measurement too.
    ``random_state`` seeds the members that have no seed of their own. ``n_jobs`` is how many
    members are fitted at once, on threads; the model is the same for any number.

    Fitted: ``estimators_``, ``named_estimators_``, ``weights_``, and ``validation_scores_``, the
    members' held-out accuracies, or None if they were not measured.
    """

    voting: str = "hard"
    weights: ArrayLike | str | None = None
    cv: Any = 5
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a copy of each member on all rows, and settle their weights."""
        check_choice("voting", self.voting, ("hard", "soft", *RULES))
        if self.voting in ("max", "min", "median") and self.weights is not None:
            raise ValueError(f"voting={self.voting!r} takes no weights; hard, mean and product do")
        check_cv(self.cv)
        rows = self._learn_rows(X, y, sample_weight)
        self._fit_members(rows, self.random_state, self.n_jobs)
        for name, model in self._members().items():
            if self.voting != "hard" and not hasattr(model, "predict_proba"):
                raise ValueError(f"Member {name!r} has no predict_proba, so use voting='hard'")
        self.validation_scores_ = None
        if not isinstance(self.weights, str):
            self.weights_ = _given_weights(self.weights, self.estimators)
            return self

        check_choice("weights", self.weights, ("accuracy", "log_odds"))
        votes = self._out_of_fold(rows, self.cv, self._votes, self.n_jobs)
        is_right = self.classes_[np.argmax(votes, axis=2)] == rows.y
        accuracies = np.average(is_right, axis=1, weights=rows.weights)
        self.validation_scores_ = accuracies
        if self.weights == "accuracy":
            self.weights_ = accuracies if accuracies.any() else np.ones(len(accuracies))
        else:  # One imagined hit and one miss keep a perfect member's weight finite.
            n = len(rows.y) if rows.weights is None else np.count_nonzero(rows.weights)
            self.weights_ = log_odds_weights((accuracies * n + 1) / (n + 2), len(self.classes_))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share (rows, classes) of the vote, or of the support under the rule."""
        outputs = self._outputs(X)
        if self.voting == "hard":
            chosen, totals = tally_votes(outputs, self.weights_)
            shares = np.zeros((len(totals), len(self.classes_)))
            shares[:, chosen] = totals / totals.sum(axis=1, keepdims=True)
            return shares
        rule = "mean" if self.voting == "soft" else self.voting
        return pool_probabilities(outputs, rule, None if self.weights is None else self.weights_)

    def transform(self, X: Any) -> np.ndarray:
        """Side by side, each member's probabilities, or for a hard vote its class index."""
        return np.column_stack(self._outputs(X))

    def _outputs(self, X: Any) -> list[np.ndarray]:
        table = self._table(X)
        if self.voting == "hard":
            return [self._votes(model, table).argmax(axis=1) for model in self.estimators_]
        return [class_probabilities(model, table, self.classes_) for model in self.estimators_]

    def _outputs_per_member(self) -> int:
        return 1 if self.voting == "hard" else len(self.classes_)

    def _votes(self, model: Any, X: Any) -> np.ndarray:
        return class_votes(model, X, self.classes_)


@dataclass(eq=False, repr=False)
class VotingRegressor(Committee, Regressor):
    """Average unlike regressors. The parameters are as in ``VotingClassifier``.

    ``weights="inverse_mse"`` weighs each member by one over its held-out mean squared error,
    which is best for independent, unbiased errors. ``validation_scores_`` then holds those errors.
    """

    weights: ArrayLike | str | None = None
    cv: Any = 5
    random_state: Seed = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit a copy of each member on all rows, and settle their weights."""
        check_cv(self.cv)
        rows = self._learn_rows(X, y, sample_weight)
        self._fit_members(rows, self.random_state, self.n_jobs)
        self.validation_scores_ = None
        if not isinstance(self.weights, str):
            self.weights_ = _given_weights(self.weights, self.estimators)
            return self

        check_choice("weights", self.weights, ("inverse_mse",))
        predictions = np.array(self._out_of_fold(rows, self.cv, quantities, self.n_jobs))
        errors = np.average((predictions - rows.y) ** 2, axis=1, weights=rows.weights)
        self.validation_scores_ = errors
        # Members with no error share all of the weight.
        inverse = errors.min() / errors if errors.all() else np.where(errors == 0, 1.0, 0.0)
        self.weights_ = inverse / inverse.sum()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The weighted mean of the members' predictions."""
        return average_predictions(self.transform(X).T, self.weights_)

    def transform(self, X: Any) -> np.ndarray:
        """The members' predictions, shape (rows, members)."""
        table = self._table(X)
        return np.array([quantities(model, table) for model in self.estimators_]).T
