"""Bootstrap samples, and the rows that they leave out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.validation import Array, check_integer, check_number

__all__ = ["bootstrap_indices", "oob_error", "out_of_bag"]


def bootstrap_indices(n: int, rng: np.random.Generator, fraction: float = 1.0) -> Array:
    """`round(fraction * n)` indices of `n` rows, drawn uniformly with replacement."""
    n = check_integer("n", n)
    fraction = check_number("fraction", fraction)
    return rng.integers(n, size=round(fraction * n))


def out_of_bag(indices: ArrayLike, n: int) -> Array:
    """The indices of `n` rows that were never drawn, in rising order."""
    check_integer("n", n)
    drawn = np.asarray(indices, dtype=np.intp)
    if drawn.ndim != 1 or ((drawn < 0) | (drawn >= n)).any():
        raise ValueError(f"indices must be a 1-D array of row numbers from 0 to {n - 1}")

    times_drawn = np.bincount(drawn, minlength=n)
    return np.flatnonzero(times_drawn == 0)


def oob_error(predictions: ArrayLike, samples: Sequence[ArrayLike], y: ArrayLike) -> float:
    """The error rate of each row's out-of-bag vote, over the rows that have one.

    `predictions` holds labels of shape (models, rows), and `samples[i]` the indices that model i
    was trained on. A tied vote goes to the label that sorts first.
    """
    predicted = np.asarray(predictions)
    truth = np.asarray(y)
    if truth.ndim != 1 or predicted.shape != (len(samples), len(truth)):
        raise ValueError(
            f"predictions must have shape (models, rows) for {len(samples)} samples and y of "
            f"shape {truth.shape}, but has shape {predicted.shape}"
        )

    labels, choices = np.unique(predicted, return_inverse=True)  # labels[choices] is predicted
    votes = np.zeros((len(truth), len(labels)))
    for choice, sample in zip(choices.reshape(predicted.shape), samples, strict=True):
        rows = out_of_bag(sample, len(truth))
        votes[rows, choice[rows]] += 1  # A model votes only on the rows that it never saw.

    has_vote = votes.any(axis=1)
    if not has_vote.any():
        raise ValueError("No row is out of bag for any model, so there is no out-of-bag error")
    wrong = labels[votes.argmax(axis=1)] != truth
    return float(wrong[has_vote].mean())
