"""The gain of every split of a table at once, by which splits and trees are judged."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ensemble_lab._grader.judging.compare import as_array, brief
from ensemble_lab._grader.judging.question import Case
from ensemble_lab.trees.impurity import entropy, information_gain
from ensemble_lab.trees.split import thresholds

#: Gains closer than this are tied. It allows for float32, and for a guard inside the logarithm.
TIE = 2e-5

#: The worth of splits, from the counts of each class on each side: (2, ..., classes).
Score = Callable[[np.ndarray], np.ndarray]


def _entropies(counts: np.ndarray) -> np.ndarray:
    shares = counts / counts.sum(axis=-1, keepdims=True)
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def entropy_gain(sides: np.ndarray) -> np.ndarray:
    sizes = sides.sum(axis=-1)
    return _entropies(sides.sum(axis=0)) - (sizes * _entropies(sides)).sum(axis=0) / sizes.sum(0)


def gini_gain(sides: np.ndarray) -> np.ndarray:
    return ((sides**2).sum(axis=-1) / sides.sum(axis=-1)).sum(axis=0)


def unweighted_gain(sides: np.ndarray) -> np.ndarray:
    return -_entropies(sides).sum(axis=0)


def gain_table(X: np.ndarray, y: np.ndarray, score: Score = entropy_gain) -> np.ndarray:
    """Entry [i, j] is the gain of sending the i lowest rows of column j left, for i from 0 to n.

    It is -inf where no threshold does that, or a side is empty. This is the reference's search
    done all at once, which replaying a class's trees needs for speed.
    """
    order = X.argsort(axis=0)
    counts = (y[:, None] == np.unique(y))[order].cumsum(axis=0)
    gains = score(np.stack([counts[:-1], counts[-1] - counts[:-1]]))
    table = np.full((len(y) + 1, X.shape[1]), -np.inf)
    table[1:-1] = np.where(np.diff(np.sort(X, axis=0), axis=0) > 0, gains, -np.inf)
    return table


def as_split(value: Any, n_columns: int) -> tuple[int, float] | None:
    """`value` as a column's number and a threshold, or None if it is not such a pair."""
    pair = as_array(value)
    if pair is None or pair.shape != (2,) or pair.dtype.kind == "U":
        return None
    return (int(pair[0]), float(pair[1])) if pair[0] in range(n_columns) else None


def is_best(case: Case, split: Any, score: Score = entropy_gain, among: Any = None) -> bool:
    """Whether `split` scores as well as any on the columns `among`, by default those allowed."""
    X, y, features = case.inputs.values()
    columns = features if among is None else among
    found = as_split(split, X.shape[1])
    if found is None or found[0] not in columns:
        return False
    table = gain_table(X, y, score)
    own = table[np.count_nonzero(X[:, found[0]] <= found[1]), found[0]]
    return bool(own > -np.inf and own >= table[:, columns].max() - TIE)


def column_working(X: np.ndarray, y: np.ndarray, column: int) -> Iterator[str]:
    """For the working: each split on one column, with its sides' entropies and its gain."""
    values = X[:, column]
    if (values == values[0]).all():
        yield f"column {column} is constant, so it has no split"
    for threshold in thresholds(values):
        left = values <= threshold
        sides = (f"{brief(y[side])} entropy {brief(entropy(y[side]))}" for side in (left, ~left))
        gain = brief(information_gain(y, left))
        yield f"column {column} <= {threshold:g}: {' | '.join(sides)}; gain {gain}"
