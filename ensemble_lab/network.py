"""ReLU networks trained with dropout, built from the passes in ``ensemble_lab.dropout``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Classifier, Estimator, Regressor
from ensemble_lab._engine.estimator.progress import show_progress
from ensemble_lab._engine.estimator.validation import (
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_targets,
    class_indices,
    make_rng,
)
from ensemble_lab.dropout import (
    Gates,
    Params,
    activations,
    all_masks,
    backpropagate,
    cross_entropy_loss,
    dropout_mask,
    softmax,
)
from ensemble_lab.learners import centre_and_scale

__all__ = ["DropoutNetClassifier", "DropoutNetRegressor"]

# Inputs and targets are standardised, so the loss starts near 1.
DIVERGED = 1e6

Optimiser = Callable[[np.ndarray], np.ndarray]  # From a gradient to the step to subtract.


def sgd(size: int, rate: float, momentum: float) -> Optimiser:
    """Gradient descent in which each step keeps a share of the one before."""
    velocity = np.zeros(size)

    def step(gradient: np.ndarray) -> np.ndarray:
        nonlocal velocity
        velocity = momentum * velocity + rate * gradient
        return velocity

    return step


def adam(size: int, rate: float) -> Optimiser:
    """Kingma and Ba (2015): the gradient's running mean over its running root mean square."""
    mean = np.zeros(size)
    square = np.zeros(size)
    t = 0

    def step(gradient: np.ndarray) -> np.ndarray:
        nonlocal mean, square, t
        t += 1
        mean *= 0.9
        mean += gradient
        square *= 0.999
        square += gradient * gradient
        # Those are decaying sums. Dividing by the sum of their weights turns them into means.
        mean_weight = (1 - 0.9**t) / 0.1
        square_weight = (1 - 0.999**t) / 0.001
        return mean / np.sqrt(square + 1e-13) * (rate * square_weight**0.5 / mean_weight)

    return step


def unpack(flat: np.ndarray, sizes: Sequence[int]) -> Params:
    """Each layer's ``(W, b)`` as views of one vector, so that one step can update them all."""
    ends = np.cumsum([(n_in + 1) * n_out for n_in, n_out in pairwise(sizes)])
    blocks = [b.reshape(-1, n) for b, n in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)]
    return [(block[:-1], block[-1]) for block in blocks]


def initial_weights(sizes: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """Glorot and Bengio's (2010) uniform weights, as one vector for ``unpack``."""
    return np.concatenate(
        [rng.uniform(-1, 1, (m + 1) * n) * np.sqrt(6 / (m + n)) for m, n in pairwise(sizes)]
    )


def _has_diverged(loss: float, weights: np.ndarray) -> bool:
    """Whether the loss or a weight is huge or NaN. Every comparison with NaN is false."""
    return not (loss < DIVERGED and np.abs(weights).max() < DIVERGED)


@dataclass(eq=False, repr=False)
class _DropoutNet(Estimator):
    hidden_layer_sizes: int | Sequence[int] = (100,)
    keep_prob: float = 0.8
    variant: str = "inverted"
    solver: str = "adam"
    learning_rate_init: float = 0.003
    momentum: float = 0.9
    alpha: float = 0.0001
    batch_size: int = 64
    max_iter: int = 100
    random_state: Seed = None
    verbose: int = 0

    def fit(self, X: Any, y: ArrayLike, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Train for ``max_iter`` epochs. ``X_val`` and ``y_val`` are only watched, never learnt."""
        self._check_parameters()
        X = self._matrix(self._learn_table(X))
        targets, n_outputs = self._training_targets(y, len(X))
        centre, scale = centre_and_scale(X)
        X = (X - centre) / scale
        if (X_val is None) != (y_val is None):
            raise ValueError("Give both X_val and y_val, or neither")
        if X_val is not None:
            X_val = (self._matrix(X_val) - centre) / scale
            y_val = self._encode(y_val, len(X_val))

        rng = make_rng(self.random_state)
        sizes = [X.shape[1], *self._hidden, n_outputs]
        flat = initial_weights(sizes, rng)
        params = unpack(flat, sizes)
        step = self._optimiser(len(flat))
        self.loss_curve_: list[float] = []
        self.validation_loss_curve_: list[float] = []
        for epoch in range(1, self.max_iter + 1):
            with np.errstate(over="ignore", invalid="ignore"):
                self.loss_curve_.append(self._epoch(flat, params, X, targets, step, rng))
            if _has_diverged(self.loss_curve_[-1], flat):
                raise ValueError(
                    f"Training diverged in epoch {epoch}: the loss or the weights grew huge. "
                    f"Try a learning_rate_init below {self.learning_rate_init:g}"
                )
            if X_val is not None:
                scores = activations(params, X_val, self._gates(None))[-1]
                self.validation_loss_curve_.append(self._loss(scores, y_val)[0])
            show_progress(self.verbose, epoch, self.max_iter, "epochs")

        self.n_iter_ = self.max_iter
        self.loss_ = self.loss_curve_[-1]
        self.coefs_ = [W.copy() for W, _ in params]
        self.intercepts_ = [b.copy() for _, b in params]
        self.coefs_[0] /= scale[:, None]  # The first layer absorbs the standardisation.
        self.intercepts_[0] -= centre @ self.coefs_[0]
        self._restore_target_units()
        return self

    def sample_predictions(self, X: Any, n_masks: int = 50, rng: Seed = None) -> np.ndarray:
        """The outputs of ``n_masks`` random thinned networks, each applied to every row.

        The shape is (masks, rows, classes) for a classifier, and (masks, rows) for a regressor.
        """
        X = self._matrix(X)
        return np.array([self._output(X, mask) for mask in self._random_masks(n_masks, rng)])

    def average_over_masks(
        self, X: Any, n_masks: int | None = None, rng: Seed = None
    ) -> np.ndarray:
        """The mean probabilities, or predictions, of the thinned networks.

        With ``n_masks``, that many are sampled. Without it the mean is exact, over every mask,
        which is possible for at most 16 hidden units in all.
        """
        X = self._matrix(X)
        if n_masks is None:
            weighted = all_masks(sum(self._hidden), self._keep_prob)
        else:
            weighted = ((mask, 1 / n_masks) for mask in self._random_masks(n_masks, rng))
        return np.asarray(sum(p * self._output(X, mask) for mask, p in weighted if p > 0))

    def _check_parameters(self) -> None:
        sizes: Any = self.hidden_layer_sizes
        self._hidden = [
            check_integer("Each of hidden_layer_sizes", size)
            for size in (sizes if np.ndim(sizes) else [sizes])
        ]
        self._keep_prob = check_number("keep_prob", self.keep_prob, 0, 1)
        check_choice("variant", self.variant, ("inverted", "vanilla"))
        self._inverted = self.variant == "inverted"
        check_choice("solver", self.solver, ("adam", "sgd"))
        check_number("learning_rate_init", self.learning_rate_init)
        check_number("momentum", self.momentum, 0, 1, "[)")
        check_number("alpha", self.alpha, ends="[)")
        check_integer("batch_size", self.batch_size)
        check_integer("max_iter", self.max_iter)

    def _optimiser(self, size: int) -> Optimiser:
        if self.solver == "adam":
            return adam(size, self.learning_rate_init)
        return sgd(size, self.learning_rate_init, self.momentum)

    def _epoch(
        self,
        flat: np.ndarray,
        params: Params,
        X: np.ndarray,
        y: np.ndarray,
        step: Optimiser,
        rng: np.random.Generator,
    ) -> float:
        """One pass over the rows in random order, with a fresh mask for each. Returns the loss."""
        order = rng.permutation(len(X))
        p = self._keep_prob
        total = 0.0
        for start in range(0, len(X), self.batch_size):
            rows = order[start : start + self.batch_size]
            masks = [dropout_mask((len(rows), n), p, rng) for n in self._hidden] if p < 1 else None
            gates = self._gates(masks)
            layers = activations(params, X[rows], gates)
            loss, d_scores = self._loss(layers[-1], y[rows])
            grads = backpropagate(params, layers, gates, d_scores)
            for (W, _), (dW, _) in zip(params, grads, strict=True):
                dW += self.alpha / len(rows) * W
            flat -= step(np.concatenate([part.ravel() for layer in grads for part in layer]))
            total += loss * len(rows)
        return total / len(X)

    def _gates(self, masks: Sequence[np.ndarray] | None) -> Gates:
        """What multiplies each hidden layer: under these masks, or at test time for None."""
        if masks is None:
            return [1.0 if self._inverted else self._keep_prob] * len(self._hidden)
        scale = 1 / self._keep_prob if self._inverted else 1.0
        return [mask * scale for mask in masks]

    def _random_masks(self, n_masks: int, rng: Seed) -> np.ndarray:
        check_integer("n_masks", n_masks)
        return dropout_mask((n_masks, sum(self._hidden)), self._keep_prob, make_rng(rng))

    def _output(self, X: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """Probabilities or predictions, under one mask over all the hidden units, or none."""
        masks = None if mask is None else np.split(mask, np.cumsum(self._hidden, dtype=int))[:-1]
        params = list(zip(self.coefs_, self.intercepts_, strict=True))
        scores = activations(params, X, self._gates(masks))[-1]
        return softmax(scores) if isinstance(self, Classifier) else scores[:, 0]

    # What differs between the two tasks.

    def _training_targets(self, y: ArrayLike, n_rows: int) -> tuple[np.ndarray, int]:
        raise NotImplementedError

    def _encode(self, y: ArrayLike, n_rows: int) -> np.ndarray:
        raise NotImplementedError

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError

    def _restore_target_units(self) -> None:
        """Nothing to do, unless the targets were standardised."""


class DropoutNetClassifier(_DropoutNet, Classifier):
    """A ReLU network with dropout after each hidden layer, trained on softmax cross-entropy.

    ``keep_prob`` is the chance that a unit is kept, so 1 turns dropout off. ``variant`` is
    "inverted" (scale up in training) or "vanilla" (scale down at test time). ``solver`` is "adam",
    or "sgd" with ``momentum``. ``alpha`` is an L2 penalty, and ``max_iter`` the number of epochs,
    all of which are run. Features are standardised internally.

    Fitted: ``coefs_`` and ``intercepts_``, which apply to X in its own units; ``loss_curve_``,
    each epoch's mean training loss with dropout on and without the penalty; and, if ``fit`` got
    ``X_val`` and ``y_val``, ``validation_loss_curve_``, with dropout off.
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities (rows, classes), from one pass with every unit on."""
        return self._output(self._matrix(X))

    def _training_targets(self, y: ArrayLike, n_rows: int) -> tuple[np.ndarray, int]:
        return self._learn_targets(y, n_rows), len(self.classes_)

    def _encode(self, y: ArrayLike, n_rows: int) -> np.ndarray:
        return class_indices(y, n_rows, self.classes_, "y_val")

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        return cross_entropy_loss(scores, y)


class DropoutNetRegressor(_DropoutNet, Regressor):
    """As ``DropoutNetClassifier``, with one linear output.

    The target is standardised internally too. The loss curves hold half the mean squared error
    of that standardised target, so always predicting the mean scores 0.5.
    """

    def predict(self, X: Any) -> np.ndarray:
        """One prediction a row, from one pass with every unit on."""
        return self._output(self._matrix(X))

    def _training_targets(self, y: ArrayLike, n_rows: int) -> tuple[np.ndarray, int]:
        targets = self._learn_targets(y, n_rows)
        self._y_centre, self._y_scale = centre_and_scale(targets)
        return self._encode(targets, n_rows), 1

    def _encode(self, y: ArrayLike, n_rows: int) -> np.ndarray:
        return (check_targets(y, n_rows) - self._y_centre) / self._y_scale

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        residuals = scores - y[:, None]
        return float(np.mean(residuals**2) / 2), residuals / len(y)

    def _restore_target_units(self) -> None:
        self.coefs_[-1] *= self._y_scale
        self.intercepts_[-1] = self.intercepts_[-1] * self._y_scale + self._y_centre
