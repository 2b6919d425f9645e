"""The losses that gradient boosting can lower.

A boosted model gives *scores*, shape (outputs, rows): the prediction itself for regression, the
log-odds for two classes, and one score a class for more. A loss says where the scores start,
which way each should move (the pseudo-residual, or negative gradient), and how far the rows of
one leaf should move together (the line search).
"""

from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.estimator.weighting import quantile_by_group, weighted_quantile

#: Stands in for a probability of 0, whose logarithm is infinite.
TINY = 1e-300


class Evaluation(NamedTuple):
    """A loss at the current scores."""

    losses: Array  # shape (rows,)
    residuals: Array  # the negative gradients, shape (outputs, rows)
    curvature: Array | None = None  # the second derivatives, for a loss that takes Newton steps


class Leaves(NamedTuple):
    """Where the training rows are in the trees of one round."""

    of_row: Array  # a node's index, shape (outputs, rows)
    weights: Array  # shape (rows,); 0 for a row that the round does not use
    values: Array  # each node's mean pseudo-residual, shape (nodes,)

    def total(self, amounts: Array) -> Array:
        """For each leaf, the weighted sum over its rows of amounts (outputs, rows)."""
        return np.bincount(self.of_row.ravel(), (self.weights * amounts).ravel(), len(self.values))

    def quantile(self, amounts: Array, q: float) -> Array:
        """For each leaf, a weighted quantile of its rows' amounts. Other nodes keep their value."""
        found = quantile_by_group(amounts, self.weights, self.of_row[0], len(self.values), q)
        return np.where(np.isnan(found), self.values, found)

    def ratio(self, above: Array, below: Array) -> Array:
        """For each leaf, one total over another. A node with nothing below keeps its value."""
        divisor = self.total(below)
        return np.divide(self.total(above), divisor, out=self.values.copy(), where=divisor > 1e-150)


class Loss:
    """A loss on fixed targets."""

    #: The unit in which early stopping reads `tol`, which is scikit-learn's.
    tol_unit = 1.0

    def start(self, weights: Array) -> Array:
        """The constant scores with the lowest loss, shape (outputs,)."""
        raise NotImplementedError

    def evaluate(self, scores: Array) -> Evaluation:
        """Each row's loss and pseudo-residuals."""
        raise NotImplementedError

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        """For each leaf, the step that lowers the loss of its rows most. Shape (nodes,)."""
        raise NotImplementedError


class SquaredError(Loss):
    """(y - score)^2."""

    def __init__(self, y: Array) -> None:
        self.y = y

    def start(self, weights: Array) -> Array:
        origin = self.y[0]  # Averaging distances from one target keeps a constant y exact.
        return np.array([origin + np.average(self.y - origin, weights=weights)])

    def evaluate(self, scores: Array) -> Evaluation:
        residuals = self.y - scores
        return Evaluation(residuals[0] ** 2, residuals)

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        return leaves.values  # The mean residual is already the best step.


class Quantile(Loss):
    """alpha times each unit by which a score is too low, and 1 - alpha for each unit too high."""

    def __init__(self, y: Array, alpha: float) -> None:
        self.y = y
        self.alpha = alpha

    def start(self, weights: Array) -> Array:
        return np.array([_start_quantile(self.y, weights, self.alpha)])

    def evaluate(self, scores: Array) -> Evaluation:
        errors = self.y - scores
        slopes = np.where(errors >= 0, self.alpha, self.alpha - 1)
        return Evaluation(slopes[0] * errors[0], slopes)

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        return leaves.quantile(self.y - scores[0], self.alpha)


class AbsoluteError(Quantile):
    """|y - score|, which is twice the quantile loss of the median."""

    def __init__(self, y: Array) -> None:
        super().__init__(y, alpha=0.5)

    def evaluate(self, scores: Array) -> Evaluation:
        half = super().evaluate(scores)
        return Evaluation(2 * half.losses, 2 * half.residuals)


class Huber(Loss):
    """Half the squared error up to a distance `delta`, and a straight line beyond it.

    Before each round, delta becomes the `alpha` quantile of the training rows' absolute errors.
    """

    def __init__(self, y: Array, alpha: float, weights: Array) -> None:
        self.y = y
        self.alpha = alpha
        self.weights = weights
        self.delta = np.inf

    def start(self, weights: Array) -> Array:
        return np.array([_start_quantile(self.y, weights, 0.5)])

    def evaluate(self, scores: Array) -> Evaluation:
        """The losses use the last round's delta, and the pseudo-residuals use the new one."""
        errors = self.y - scores
        sizes = np.abs(errors[0])
        within = np.minimum(sizes, self.delta)
        losses = within * (sizes - within / 2)
        self.delta = weighted_quantile(sizes, self.weights, self.alpha)
        return Evaluation(losses, errors.clip(-self.delta, self.delta))

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        """Friedman's approximation: the median, plus the mean of the clipped distances from it."""
        errors = self.y - scores[0]
        medians = leaves.quantile(errors, 0.5)
        clipped = (errors - medians[leaves.of_row]).clip(-self.delta, self.delta)
        weight = leaves.total(np.ones_like(clipped))
        return medians + leaves.total(clipped) / np.where(weight > 0, weight, 1)


class LogLoss(Loss):
    """-ln(the probability given to the true class). `y` holds class indices."""

    def __init__(self, y: Array, n_classes: int) -> None:
        self.is_class = y == np.arange(n_classes)[:, None]
        self.n_classes = n_classes
        if n_classes == 2:
            self.tol_unit = 0.5  # scikit-learn watches the deviance, which is twice this loss.

    def start(self, weights: Array) -> Array:
        log_shares = np.log(np.maximum(self.is_class @ weights / weights.sum(), TINY))
        return log_shares[1:] - log_shares[0] if self.n_classes == 2 else log_shares

    def evaluate(self, scores: Array) -> Evaluation:
        p = probabilities(scores)
        losses = -np.log(np.maximum((p * self.is_class).sum(axis=0), TINY))
        if self.n_classes == 2:
            return Evaluation(losses, self.is_class[1:] - p[1:], p[1:] * (1 - p[1:]))
        # All K scores move at once, so each takes only (K - 1) / K of its own step.
        damping = self.n_classes / (self.n_classes - 1)
        return Evaluation(losses, self.is_class - p, damping * p * (1 - p))

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        return _newton_step(leaves, current)


class ExponentialLoss(Loss):
    """AdaBoost's loss, exp(-sign * score), for two classes. The score is half of the log-odds."""

    def __init__(self, y: Array) -> None:
        self.y = y
        self.signs = 2.0 * y - 1

    def start(self, weights: Array) -> Array:
        return LogLoss(self.y, 2).start(weights) / 2

    def evaluate(self, scores: Array) -> Evaluation:
        losses = np.exp(-self.signs * scores)
        return Evaluation(losses[0], self.signs * losses, losses)

    def line_search(self, leaves: Leaves, scores: Array, current: Evaluation) -> Array:
        return _newton_step(leaves, current)


def probabilities(scores: Array) -> Array:
    """Softmax over the classes, shape (classes, rows). A lone score is the second's log-odds."""
    if len(scores) == 1:
        scores = np.vstack([np.zeros_like(scores), scores])
    powers = np.exp(scores - scores.max(axis=0))
    return powers / powers.sum(axis=0)


def _newton_step(leaves: Leaves, current: Evaluation) -> Array:
    """Each leaf's total pseudo-residual over its total curvature."""
    assert current.curvature is not None
    return leaves.ratio(current.residuals, current.curvature)


def _start_quantile(y: Array, weights: Array, q: float) -> float:
    """With equal weights this is NumPy's quantile, which may lie between two targets."""
    used = weights > 0
    if np.ptp(weights[used]) == 0:
        return float(np.quantile(y[used], q))
    return weighted_quantile(y, weights, q)
