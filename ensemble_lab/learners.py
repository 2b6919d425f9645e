"""Small learners that are not trees, for ensembles to combine. They need complete numeric data."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Classifier, Estimator, Regressor
from ensemble_lab._engine.estimator.validation import (
    check_flag,
    check_integer,
    check_number,
    check_weights,
)
from ensemble_lab._engine.estimator.weighting import ClassWeight, class_weights
from ensemble_lab.dropout import softmax

__all__ = [
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "LinearRegression",
    "LogisticRegression",
    "PolynomialRegression",
]

MAX_COEFFICIENTS = 4000


def centre_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. A constant column gets the scale 1."""
    return values.mean(axis=0), np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1.0)


def nearest(known: np.ndarray, X: np.ndarray, k: int) -> np.ndarray:
    """For each row of X, the indices of the k nearest rows of ``known``, shape (rows, k)."""
    # |x - z|² = |x|² - 2 x.z + |z|², and |x|² does not affect which z is nearest.
    terms_of_z = np.vstack([-2 * known.T, np.einsum("ij,ij->i", known, known)])
    terms_of_x = np.column_stack([X, np.ones(len(X))])
    block = max(16, 200_000 // len(known))  # Bounds the size of the table of distances.
    found = np.empty((len(X), k), dtype=np.intp)
    for start in range(0, len(X), block):
        distances = terms_of_x[start : start + block] @ terms_of_z
        found[start : start + block] = _smallest(distances, k)
    return found


def _smallest(distances: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k smallest distances. For a small k, one by one is quickest."""
    if k > 20:
        return np.argpartition(distances, k - 1, axis=1)[:, :k]
    columns = []
    for _ in range(k):
        columns.append(distances.argmin(axis=1))
        distances[np.arange(len(distances)), columns[-1]] = np.inf
    return np.column_stack(columns)


@dataclass(eq=False, repr=False)
class _Neighbors(Estimator):
    n_neighbors: int = 5
    standardize: bool = False

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Remember the rows."""
        X = self._matrix(self._learn_table(X))
        self._targets = self._learn_targets(y, len(X))
        self._k = min(check_integer("n_neighbors", self.n_neighbors), len(X))
        # The centre is made of observed values, so that whole numbers keep exact distances.
        self._centre = np.quantile(X[:: 1 + len(X) // 1000], 0.5, axis=0, method="lower")
        standardize = check_flag("standardize", self.standardize)
        self._scale = centre_and_scale(X)[1] if standardize else 1.0
        self._rows = (X - self._centre) / self._scale
        return self

    def _neighbours_targets(self, X: Any) -> np.ndarray:
        X = (self._matrix(X) - self._centre) / self._scale
        return self._targets[nearest(self._rows, X, self._k)]


class KNeighborsClassifier(_Neighbors, Classifier):
    """A vote of the ``n_neighbors`` nearest training rows, or of all of them if there are fewer.

    Distance is Euclidean. ``standardize=True`` first divides each feature by its standard
    deviation, which matters when features come in different units.
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the neighbours, shape (rows, classes)."""
        labels = self._neighbours_targets(X)
        return np.column_stack([(labels == k).mean(axis=1) for k in range(len(self.classes_))])


class KNeighborsRegressor(_Neighbors, Regressor):
    """The mean target of the nearest training rows. See ``KNeighborsClassifier``."""

    def predict(self, X: Any) -> np.ndarray:
        """One prediction a row."""
        return self._neighbours_targets(X).mean(axis=1)


def least_squares(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, alpha: float = 0.0
) -> tuple[np.ndarray, float]:
    """The ``(w, b)`` that minimise the weighted sum of (y - X w - b)², plus alpha |w|²."""
    origin = X[weights.argmax()]  # Averaging distances from it centres a constant column exactly.
    x_mean = origin + np.average(X - origin, axis=0, weights=weights)
    y_mean = np.average(y, weights=weights)
    root = np.sqrt(weights)
    rows = (X - x_mean) * root[:, None]
    targets = (y - y_mean) * root
    if alpha > 0:  # The penalty is the squared error on one made-up row for each feature.
        rows = np.vstack([rows, np.sqrt(alpha) * np.eye(X.shape[1])])
        targets = np.concatenate([targets, np.zeros(X.shape[1])])
    # Without scaling, a feature in small units would be mistaken for rounding error.
    lengths = np.linalg.norm(rows, axis=0)
    lengths[lengths == 0] = 1.0
    w = np.linalg.lstsq(rows / lengths, targets)[0] / lengths
    return w, float(y_mean - x_mean @ w)


@dataclass(eq=False, repr=False)
class LinearRegression(Regressor):
    """The least-squares plane, ``X @ coef_ + intercept_``."""

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the plane. Features that repeat each other share their effect equally."""
        X = self._matrix(self._learn_table(X))
        y = self._learn_targets(y, len(X))
        weights = check_weights(sample_weight, len(X))
        self.coef_, self.intercept_ = least_squares(X, y, weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """One prediction a row."""
        return self._matrix(X) @ self.coef_ + self.intercept_


@dataclass(eq=False, repr=False)
class PolynomialRegression(Regressor):
    """Least squares on all products of up to ``degree`` features; at most 4,000 such terms.

    Degree 0 predicts the mean. Features are first scaled to [-1, 1], which keeps high powers
    accurate. ``alpha`` is a ridge penalty on the coefficients of those scaled terms.
    """

    degree: int = 3
    alpha: float = 0.0

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Find the polynomial."""
        X = self._matrix(self._learn_table(X))
        y = self._learn_targets(y, len(X))
        degree = check_integer("degree", self.degree, minimum=0)
        d = X.shape[1]
        alpha = check_number("alpha", self.alpha, ends="[)")
        _check_size(math.comb(d + degree, d), f"degree {degree} on {d} features")
        # Each term picks `degree` factors from the features and a column of ones.
        self._factors = [list(c) for c in combinations_with_replacement(range(d + 1), degree)]
        self._low = X.min(axis=0)
        self._range = np.ptp(X, axis=0)
        self._w, self._b = least_squares(self._terms(X), y, np.ones(len(X)), alpha)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """One prediction a row."""
        return self._terms(self._matrix(X)) @ self._w + self._b

    def _terms(self, X: np.ndarray) -> np.ndarray:
        scaled = (2 * (X - self._low) - self._range) / np.where(self._range > 0, self._range, 1)
        padded = np.column_stack([scaled, np.ones(len(X))])
        return np.column_stack([padded[:, factors].prod(axis=1) for factors in self._factors])


def softmax_regression(
    X: np.ndarray, one_hot: np.ndarray, weights: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """The W (classes, features) that minimises weighted cross-entropy + sum(penalty W²) / 2.

    Uses Newton's method, halving any step that does not lower the loss.
    """
    # NumPy is quickest with the rows along the last axis.
    columns = np.ascontiguousarray(X.T)
    is_class = np.ascontiguousarray(one_hot.T)

    def loss_and_probs(W: np.ndarray) -> tuple[float, np.ndarray]:
        scores = W @ columns
        scores -= scores.max(axis=0)
        powers = np.exp(scores)
        total = powers.sum(axis=0)
        log_losses = np.log(total) - (scores * is_class).sum(axis=0)
        return weights @ log_losses + (penalty * W**2).sum() / 2, powers / total

    W = np.zeros((len(is_class), len(columns)))
    # Adding a constant to every score changes nothing, so the Hessian needs a little damping.
    diagonal = np.diag(np.tile(penalty, len(W)) + 1e-10 * weights.sum())
    loss, probs = loss_and_probs(W)
    for _ in range(100):
        gradient = ((probs - is_class) * weights) @ X + penalty * W
        hessian = _hessian(columns, probs, weights) + diagonal
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(W.shape)
        if (gradient * step).sum() < 1e-12 * weights.sum():
            return W - step
        while (trial := loss_and_probs(W - step))[0] > loss:
            step /= 2
        W -= step
        loss, probs = trial
    return W


def _hessian(columns: np.ndarray, probs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The second derivatives of the cross-entropy, in one block for each pair of classes."""
    n_classes, d = len(probs), len(columns)
    hessian = np.zeros((n_classes, d, n_classes, d))
    scaled = probs * np.sqrt(weights)
    for first in range(0, columns.shape[1], 1000):  # Small blocks of rows fit in the cache.
        rows = slice(first, first + 1000)
        by_class = (scaled[:, None, rows] * columns[:, rows]).reshape(n_classes * d, -1)
        hessian -= (by_class @ by_class.T).reshape(hessian.shape)
    # The probabilities add up to 1, so the blocks of each class add up to 0.
    classes = np.arange(n_classes)
    hessian[classes, :, classes] -= hessian.sum(axis=2)
    return hessian.reshape(n_classes * d, -1)


@dataclass(eq=False, repr=False)
class LogisticRegression(Classifier):
    """Linear class scores turned into probabilities. A smaller ``C`` is a stronger L2 penalty.

    With two classes ``coef_`` has one row, for the log-odds of the second. Takes at most 4,000
    coefficients: classes times (features + 1). ``class_weight`` is a dict from labels to factors
    on their rows' weights, or "balanced" to give all classes the same total weight.
    """

    C: float = 1.0
    class_weight: ClassWeight = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the coefficients."""
        X = self._matrix(self._learn_table(X))
        y = self._learn_targets(y, len(X))
        weights = check_weights(sample_weight, len(X))
        weights *= class_weights(self.class_weight, self.classes_, y, weights)
        n_classes = len(self.classes_)
        d = X.shape[1]
        _check_size(n_classes * (d + 1), f"{n_classes} classes on {d} features")
        # Two classes share their log-odds as -w/2 and w/2, which would halve the penalty on w.
        strength = (2 if n_classes == 2 else 1) / check_number("C", self.C)
        X = np.asfortranarray(X)  # With each column in one piece, the work below is quicker.
        centre, scale = centre_and_scale(X)
        standard = np.vstack([((X - centre) / scale).T, np.ones(len(X))]).T
        penalty = np.append(strength / scale**2, 0.0)
        W = softmax_regression(standard, np.eye(n_classes)[y], weights, penalty)
        if n_classes == 2:
            W = W[1:] - W[:1]
        self.coef_ = W[:, :-1] / scale
        self.intercept_ = W[:, -1] - self.coef_ @ centre
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities, shape (rows, classes)."""
        matrix = self._matrix(X)
        scores = self.coef_ @ matrix.T + self.intercept_[:, None]
        if len(self.classes_) == 2:  # The first class has the score 0.
            scores = np.vstack([np.zeros(len(matrix)), scores])
        return softmax(scores.T)


def _check_size(n_coefficients: int, problem: str) -> None:
    if n_coefficients > MAX_COEFFICIENTS:
        raise ValueError(
            f"Fitting {problem} needs {n_coefficients:,} coefficients; "
            f"this small learner takes at most {MAX_COEFFICIENTS:,}"
        )
