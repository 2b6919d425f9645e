"""`best_split`. Splits are judged by gain, so equal ones pass."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.gains import (
    TIE,
    as_split,
    column_working,
    entropy_gain,
    gain_table,
    gini_gain,
    is_best,
    unweighted_gain,
)
from ensemble_lab._grader.assignments.forest.split_mistakes import MISTAKES, TERMS
from ensemble_lab._grader.judging.compare import brief, show
from ensemble_lab._grader.judging.labels import draw_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Question
from ensemble_lab._grader.judging.shrinking import Inputs, cut, rank, relabel, shrinker, subsets
from ensemble_lab._worker.probes.forest import NO_SPLIT
from ensemble_lab.trees.impurity import entropy
from ensemble_lab.trees.split import best_split


def _describe(case: Case, split: Any) -> str:
    X, y, _ = case.inputs.values()
    if split is None or (isinstance(split, str) and split == NO_SPLIT):
        return "None"
    if (found := as_split(split, X.shape[1])) is None:
        return show(split)
    n_left = np.count_nonzero(X[:, found[0]] <= found[1])
    gain = max(0.0, gain_table(X, y)[n_left, found[0]])
    return f"{show(found)}, which sends {n_left} of {len(y)} rows left and gains {gain:.4f}"


def _judge(case: Case, value: Any) -> Failure | None:
    if case.expected is None:
        if isinstance(value, str) and value == NO_SPLIT:
            return None
        return Failure("None", _describe(case, value), "constant-columns")
    if is_best(case, value):
        return None
    X = case.inputs["X"]
    mistake = None
    if found := as_split(value, X.shape[1]):
        if np.count_nonzero(X[:, found[0]] <= found[1]) in (0, len(X)):
            mistake = "empty-side"
    elif value is not None and not isinstance(value, str):
        mistake = "not-a-pair"
    return Failure(_describe(case, case.expected), _describe(case, value), mistake)


def _case(criterion: str, X: Any, y: Any, features: Any = None) -> Case:
    X, y = np.array(X, dtype=float), np.asarray(y)
    features = np.arange(X.shape[1]) if features is None else np.asarray(features)
    # In the plainest use, None is far likelier to be a missing `return` than "no split".
    probe = None if criterion == "best" else "forest.split_or_none"
    inputs = {"X": X, "y": y, "features": features}
    return Case(criterion, inputs, best_split(X, y, features), probe)


def _telling_table(rng: Generator, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Three columns, of which the middle has the one best split.

    Gini impurity and an unweighted gain would each choose another threshold on that column.
    """
    while True:
        X = rng.permuted(np.tile(np.arange(n_rows) / 2 - 2, (100, 1)), axis=1).T
        y = rng.integers(3, size=n_rows)
        tables = np.array([gain_table(X, y, s) for s in (entropy_gain, gini_gain, unweighted_gain)])
        tops = tables.max(axis=1)
        leads = tables > tops[:, None] - 0.005
        telling = (leads[0].sum(axis=0) == 1) & ~(leads[0] & leads[1:]).any(axis=(0, 1))
        for middle in np.flatnonzero(telling):
            worse = np.flatnonzero((tops < tops[:, [middle]] - 0.01).all(axis=0))
            if len(worse) > 1:
                return X[:, [worse[0], middle, worse[1]]], y


def _cases(rng: Generator) -> Iterator[Case]:
    offset = int(rng.integers(-5, 5))
    yield _case("best", rng.permutation([[offset], [offset + 2]]), [0, 1])
    X, y = _telling_table(rng, 12)
    yield _case("best", X, y)
    yield _case("best", *_telling_table(rng, 14))
    yield _case("features", X[:, 1:], y, [1])
    for features in [2, 0], [2, 1], [0], [2]:
        yield _case("features", X, y, features)
    for kind, n_left in ("classes", 1), ("integers", 5), ("strings", 3), ("classes", 2):
        # The perfect threshold lies in a narrow gap, at either end or between.
        column = offset + np.array([-40, -39.99, -39.98, -39.97, 2, 2.01])
        order = rng.permutation(6)
        y = draw_labels(kind, 2, rng)[(order < n_left).astype(int)]
        yield _case("thresholds", column[order, None], y)
    for _ in range(2):  # Sorted by label, so that cutting within a run of equal values looks good.
        yield _case("thresholds", np.c_[[0, 0, 1, 1, 1, 1, 1, 2]] + offset, np.arange(8) // 4)
        yield _case("thresholds", rng.permutation(np.arange(10) % 4)[:, None], np.arange(10) // 5)
    # A search that tries only some of the thresholds, or of the columns, misses these.
    column = rng.permutation(40)
    yield _case("thresholds", column[:, None] + offset, 1 * (column < rng.choice([23, 31, 37])))
    X = np.tile(np.c_[[0, 1, 0, 1]], 30)
    X[:, rng.integers(24, 30)] = 0, 0, 1, 1
    yield _case("features", X, [0, 0, 1, 1])
    column = rng.permutation(4)
    X = np.c_[np.full(4, offset), column, np.full(4, 7)]
    yield _case("constant", X[:1], [0])
    for features in [0], [2, 0], [0, 1], [1, 2]:
        yield _case("constant", X, column // 2, features)
    yield _case("constant", np.c_[[500, 500.002]], [0, 1])
    square = rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1]])
    yield _case("zero", square + offset, square.sum(axis=1) % 2)
    yield _case("zero", column[:, None], [1, 1, 1, 1])
    # Here rounding can make the gain a little below 0.
    for repeats in 2, 4, 6:
        rows = np.arange(3 * (repeats + 1))
        yield _case("zero", (rows[:, None] < 3) + offset, rows % 3)


def _without_a_column(inputs: Inputs) -> Iterator[Inputs]:
    """The table with one column fewer, or with just one of those that are searched."""
    X, _, features = inputs.values()
    singles = [np.array([column]) for column in features[:4]]
    for kept in [*subsets(X.shape[1], least=1), *singles]:
        searched = np.searchsorted(kept, features[np.isin(features, kept)])
        if len(searched):
            yield {"X": X[:, kept], "features": searched}


def _keeps_its_kind(case: Case) -> bool:
    """There is a split with some gain, unless the criterion is about the lack of one."""
    X, y, features = case.inputs.values()
    best = gain_table(X, y)[:, features].max()
    return case.criteria == "constant" or best > (-1 if case.criteria == "zero" else TIE)


def _working(X: np.ndarray, y: np.ndarray, features: np.ndarray) -> Iterator[str]:
    yield f"all the labels {brief(y)} have entropy {brief(entropy(y))}"
    for column in features:
        yield from column_working(X, y, column)


_EXAMPLE = [[1, 5], [2, 7], [3, 6], [4, 9], [5, 8]], [0, 1, 0, 1, 1]

BEST_SPLIT = Question(
    "best_split",
    "best-split",
    (
        Criterion("best", "the split of highest information gain", 3.5),
        Criterion("features", "searches the given columns, and no others", 1.5),
        Criterion("thresholds", "values that are repeated or close, and labels of any kind", 1.5),
        Criterion("constant", "None if, and only if, all the given columns are constant", 1.5),
        Criterion("zero", "still a split where the best gain is 0", 1),
    ),
    _case("best", *_EXAMPLE),
    _cases,
    _judge,
    MISTAKES,
    comparable=False,
    shrink=shrinker(
        best_split,
        cut(3, X=0, y=0),
        _without_a_column,
        rank("X"),
        relabel("y"),
        allowed=_keeps_its_kind,
    ),
    working=_working,
    terms=TERMS,
    returns="None",
)
