"""One round of boosting after another: gradients, a tree for each output, and new scores."""

import numpy as np

from ensemble_lab._engine.estimator.losses import (
    LogLoss,
    Loss,
    Quantile,
    SquaredError,
    probabilities,
)
from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.estimator.weighting import quantile_by_group
from ensemble_lab._engine.histogram.growth import Grower
from ensemble_lab._engine.histogram.monotonic import keep_in_order
from ensemble_lab._engine.histogram.nodes import Rules
from ensemble_lab._engine.histogram.sums import BinnedTable
from ensemble_lab._engine.histogram.trees import Predictor, Tree


class Sample:
    """Binned rows for training or for validation, and the scores that they have so far."""

    def __init__(self, bins: Array, loss: Loss, weights: Array | None, start: Array) -> None:
        self.bins = bins
        self.loss = loss
        self.weights = weights
        self.scores = start[:, None].repeat(bins.shape[1], axis=1)

    def add(self, trees: list[Tree]) -> None:
        """Add whole rounds of trees to the scores."""
        for _ in Predictor(trees).add_by_round(self.scores, self.bins):
            pass

    def score(self) -> float:
        """Minus the mean loss."""
        return -float(np.average(_losses(self.loss, self.scores), weights=self.weights))


def _losses(loss: Loss, scores: Array) -> Array:
    """Each row's loss. The squared error is halved, so that its gradient is the error."""
    if isinstance(loss, LogLoss) and len(scores) == 1:  # This form is several times as fast.
        log_odds = scores[0]
        log_sum = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))  # ln(1 + e^score)
        return log_sum - log_odds * loss.is_class[1]
    losses = loss.evaluate(scores).losses
    return losses / 2 if isinstance(loss, SquaredError) else losses


def _derivatives(loss: Loss, scores: Array) -> tuple[Array, Array]:
    """The gradients and hessians, shape (outputs, rows). A loss with no curvature gets ones."""
    if isinstance(loss, LogLoss):
        return _log_loss_derivatives(loss.is_class, scores)
    evaluation = loss.evaluate(scores)
    gradients = -evaluation.residuals
    if isinstance(loss, Quantile):
        # An exact score gets the slope 0. If many targets equal the first score, the other
        # choices could give every row the same gradient, and no tree would ever split.
        gradients[:, evaluation.losses == 0] = 0
    return gradients, np.ones_like(gradients)


def _log_loss_derivatives(is_class: Array, scores: Array) -> tuple[Array, Array]:
    """p - y and p (1 - p), without the work of finding the loss itself."""
    if len(scores) > 1:
        p = probabilities(scores)
    else:
        p = 1 / (1 + np.exp(-scores))  # An infinite power gives the right p, which is 0.
        is_class = is_class[1:]
    hessians = (1 - p) * p
    return np.subtract(p, is_class, out=p), hessians


@np.errstate(over="ignore", invalid="ignore")  # `fit` reports scores that are not finite.
def boost_once(
    train: Sample, table: BinnedTable, rules: Rules, rate: float, seed: list[int]
) -> list[Tree]:
    """Grow a tree for each output, and add them to the training scores."""
    gradients, hessians = _derivatives(train.loss, train.scores)
    if train.weights is not None:
        gradients = gradients * train.weights
        hessians = hessians * train.weights
    trees = []
    grown = Grower(table, rules, seed).grow(gradients, hessians, train.weights)
    for scores, (tree, leaves) in zip(train.scores, grown, strict=True):
        if isinstance(train.loss, Quantile):
            _search_leaves(tree, leaves, train.loss.y - scores, train.weights, train.loss.alpha)
            if rules.directions is not None:
                keep_in_order(tree, rules.directions)
        tree.value *= rate
        scores += tree.value.take(leaves, mode="clip")
        trees.append(tree)
    return trees


def _search_leaves(
    tree: Tree, leaves: Array, errors: Array, weights: Array | None, quantile: float
) -> None:
    """The line search: the best step for a leaf is that quantile of its rows' errors."""
    if weights is None:
        weights = np.ones(len(errors))
    steps = quantile_by_group(errors, weights, leaves, len(tree.value), quantile)
    tree.value = np.where(np.isnan(steps), 0, steps)  # Inner nodes hold no rows.


def has_stalled(scores: list[float], n_rounds: int, tol: float) -> bool:
    """Whether none of the last rounds has beaten the score before them by more than `tol`."""
    return len(scores) > n_rounds and max(scores[-n_rounds:]) <= scores[-n_rounds - 1] + tol
