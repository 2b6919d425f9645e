"""Dropout, and the forward and backward passes of a ReLU network that uses it.

``keep_prob`` is the chance that a unit is *kept*. PyTorch and Keras take the chance that it is
dropped. ``params`` is a list of ``(W, b)``, one for each layer, used as ``X @ W + b``.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import numbers, probability, shaped
from ensemble_lab._engine.estimator.validation import check_number

__all__ = [
    "cross_entropy",
    "dropout_mask",
    "forward",
    "gradients",
    "inverted_dropout",
    "mean_over_masks",
    "softmax",
    "vanilla_dropout",
]

MAX_EXACT_UNITS = 16

Params = Sequence[tuple[np.ndarray, np.ndarray]]
Gates = Sequence[np.ndarray | float]


def dropout_mask(
    shape: int | tuple[int, ...], keep_prob: float, rng: np.random.Generator
) -> np.ndarray:
    """Independent booleans, true for a unit that is kept."""
    keep_prob = probability("keep_prob", keep_prob)
    return rng.random(shape) < keep_prob


def vanilla_dropout(
    h: ArrayLike, mask: ArrayLike | None, keep_prob: float, training: bool
) -> np.ndarray:
    """Drop units in training. At test time keep them all, and scale down by ``keep_prob``."""
    h = np.asarray(h, dtype=float)
    keep_prob = probability("keep_prob", keep_prob)
    if not training:
        return h * keep_prob
    mask = _mask_for(h.shape, mask)
    return h * mask


def inverted_dropout(
    h: ArrayLike, mask: ArrayLike | None, keep_prob: float, training: bool
) -> np.ndarray:
    """Drop units and scale up by ``1 / keep_prob`` in training. At test time change nothing."""
    h = np.array(h, dtype=float)
    keep_prob = check_number("keep_prob", keep_prob, 0, 1)
    if not training:
        return h
    mask = _mask_for(h.shape, mask)
    return h * mask / keep_prob


def all_masks(n_units: int, keep_prob: float) -> Iterator[tuple[np.ndarray, float]]:
    """Each of the 2**n_units masks with its probability, for up to ``MAX_EXACT_UNITS`` units."""
    p = probability("keep_prob", keep_prob)
    if n_units > MAX_EXACT_UNITS:
        raise ValueError(
            f"{n_units} units have 2**{n_units} masks. Exact averaging takes at most "
            f"{MAX_EXACT_UNITS} units; average over sampled masks instead."
        )
    for mask in product((False, True), repeat=n_units):
        n_kept = sum(mask)
        yield np.array(mask, dtype=bool), p**n_kept * (1 - p) ** (n_units - n_kept)


def mean_over_masks(f: Callable[[np.ndarray], Any], x: ArrayLike, keep_prob: float) -> Any:
    """The exact expectation of ``f(mask * x)``, for a vector of up to 16 units."""
    x = numbers("x", x, "units")
    masks = all_masks(len(x), keep_prob)
    return sum(chance * np.asarray(f(mask * x)) for mask, chance in masks if chance > 0)


def forward(
    params: Params, X: ArrayLike, masks: Sequence[ArrayLike] | None, keep_prob: float
) -> np.ndarray:
    """Class scores (rows, classes) of a ReLU network with inverted dropout.

    ``masks`` has one mask for each hidden layer, of shape (rows, units) or (units,). It is
    ``None`` at test time.
    """
    params, X, gates = _network(params, X, masks, keep_prob)
    return activations(params, X, gates)[-1]


def gradients(
    params: Params, X: ArrayLike, y: ArrayLike, masks: Sequence[ArrayLike] | None, keep_prob: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """``(dW, db)`` for each layer, of the mean softmax cross-entropy. ``y`` holds class indices."""
    params, X, gates = _network(params, X, masks, keep_prob)
    layers = activations(params, X, gates)
    scores = layers[-1]
    y = _class_indices(y, scores)
    _, d_scores = cross_entropy_loss(scores, y)
    return backpropagate(params, layers, gates, d_scores)


def softmax(scores: ArrayLike) -> np.ndarray:
    """Scores (..., classes) as probabilities. Subtracting the largest score prevents overflow."""
    powers = np.exp(scores - np.max(scores, axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def cross_entropy(scores: ArrayLike, y: ArrayLike) -> float:
    """The mean of -ln softmax(scores)[true class], from (rows, classes) and class indices."""
    scores = numbers("scores", scores, "rows", "classes")
    y = _class_indices(y, scores)
    loss, _ = cross_entropy_loss(scores, y)
    return loss


# The passes themselves, shared with the estimators. A *gate* is whatever multiplies a hidden
# layer: the mask and then keep_prob in vanilla dropout, mask / keep_prob and then 1 in inverted.


def relu(z: np.ndarray) -> np.ndarray:
    """Each positive number as it is, and 0 for the others."""
    return np.maximum(z, 0)


def activations(params: Params, X: np.ndarray, gates: Gates) -> list[np.ndarray]:
    """The input, each hidden layer after its gate, and the scores."""
    h = X
    layers = [h]
    for (W, b), gate in zip(params[:-1], gates, strict=True):
        h = relu(h @ W + b) * gate
        layers.append(h)
    W, b = params[-1]
    scores = h @ W + b
    return [*layers, scores]


def backpropagate(
    params: Params, layers: list[np.ndarray], gates: Gates, d_scores: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Carry the gradient back from the scores. It passes through the same gates as the signal."""
    grads = []
    delta = d_scores
    for i in reversed(range(len(params))):
        W, _ = params[i]
        h = layers[i]  # what this layer received
        dW = h.T @ delta
        db = delta.sum(axis=0)
        grads.append((dW, db))
        if i > 0:
            delta = (delta @ W.T) * gates[i - 1] * (h > 0)  # h > 0 is the slope of the ReLU.
    return grads[::-1]


def cross_entropy_loss(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy, and its gradient by the scores: (softmax - one-hot) / rows."""
    n_rows, n_classes = scores.shape
    one_hot = y[:, None] == np.arange(n_classes)
    z = scores - scores.max(axis=1, keepdims=True)  # This prevents overflow.
    log_probs = z - np.log(np.exp(z).sum(axis=1, keepdims=True))
    loss = -log_probs[one_hot].mean()
    d_scores = (np.exp(log_probs) - one_hot) / n_rows
    return float(loss), d_scores


def _mask_for(shape: tuple[int, ...], mask: ArrayLike | None) -> np.ndarray:
    mask = np.asarray(mask)
    if not ((mask == 0) | (mask == 1)).all():
        raise ValueError("Training needs a mask that holds only 0 and 1, or booleans.")
    try:
        return np.broadcast_to(mask, shape)
    except ValueError:
        raise ValueError(f"A mask of shape {mask.shape} does not fit a layer {shape}.") from None


def _class_indices(y: ArrayLike, scores: np.ndarray) -> np.ndarray:
    y = shaped("y", y, "rows")
    n_rows, n_classes = scores.shape
    if len(y) != n_rows or not np.isin(y, np.arange(n_classes)).all():
        raise ValueError(f"y must hold {n_rows} class indices, each from 0 to {n_classes - 1}.")
    return y.astype(np.intp)


def _network(
    params: Params, X: ArrayLike, masks: Sequence[ArrayLike] | None, keep_prob: float
) -> tuple[Params, np.ndarray, Gates]:
    """Check that the pieces fit together, and turn the masks into gates."""
    X = numbers("X", X, "rows", "features")
    keep_prob = check_number("keep_prob", keep_prob, 0, 1)
    params = [(numbers("W", W, "inputs", "units"), numbers("b", b, "units")) for W, b in params]
    if not params:
        raise ValueError("params is empty: it needs a (W, b) for each layer.")
    width = X.shape[1]
    for i, (W, b) in enumerate(params):
        if W.shape != (width, len(b)):
            raise ValueError(f"Layer {i} has {width} inputs, but W is {W.shape} and b {b.shape}.")
        width = len(b)
    hidden = [(len(X), len(b)) for _, b in params[:-1]]
    if masks is None:
        return params, X, [1.0] * len(hidden)
    if len(masks) != len(hidden):
        raise ValueError(f"There are {len(hidden)} hidden layers but {len(masks)} masks.")
    return params, X, [_mask_for(s, m) / keep_prob for s, m in zip(hidden, masks, strict=True)]
