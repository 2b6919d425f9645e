"""The known ways to go wrong in `best_split`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.assignments.forest.gains import (
    TIE,
    entropy_gain,
    gain_table,
    gini_gain,
    is_best,
    unweighted_gain,
)
from ensemble_lab._grader.judging.compare import same
from ensemble_lab._grader.judging.formulas import AnyOf, either
from ensemble_lab._grader.judging.labels import has_unusual_labels
from ensemble_lab._grader.judging.question import Case, Formula, Mistake, WrongVersion
from ensemble_lab._worker.probes.forest import NO_SPLIT


class Split(NamedTuple):
    """A split that a search tries on the table `X`."""

    X: np.ndarray
    feature: int
    threshold: float
    gain: float

    @property
    def result(self) -> AnyOf:
        """This split, by any threshold that sends the same rows left."""
        column = self.X[:, self.feature]

        def allows(value: Any) -> bool:
            feature, threshold = value
            return feature == self.feature and same(column <= threshold, column <= self.threshold)

        return AnyOf((self.feature, self.threshold), allows)


def _is_strict(case: Case, value: Any) -> bool:
    """Whether the threshold is an observed value, and best by some measure if it goes right."""
    feature, threshold = value
    scores = entropy_gain, gini_gain, unweighted_gain
    return threshold in case.inputs["X"][:, int(feature)] and any(
        is_best(case, (feature, threshold - 1e-6), score) for score in scores
    )


def _formula(fits: Callable[[Case, Any], Any]) -> Formula:
    """A formula for the split, which says nothing of a table that has none."""

    def fits_any(case: Case, value: Any) -> Any:
        if isinstance(value, str) and value == NO_SPLIT:
            return case.expected is None
        return len(value) == 2 and fits(case, value)

    return fits_any


def _splits(X: np.ndarray, features: Any, thresholds: list[Any], table: np.ndarray) -> list[Split]:
    """The splits that are tried, in turn, apart from those with an empty side."""
    tried = [(j, t, np.count_nonzero(X[:, j] <= t)) for j in features for t in thresholds[j]]
    return [Split(X, j, t, table[n_left, j]) for j, t, n_left in tried if 0 < n_left < len(X)]


def _highest(case: Case, splits: list[Split]) -> Any:
    if not splits:
        return NO_SPLIT if case.probe else None
    best = max(split.gain for split in splits)
    return either(*(split.result for split in splits if split.gain > best - TIE))


TERMS: dict[str, Formula] = {
    "table": lambda X, y: gain_table(X, y),
    "thresholds": lambda X: [_midpoints(np.unique(column)) for column in X.T],
    "splits": _splits,
    "result": _highest,
}


def _tries(thresholds: Callable[[np.ndarray], Any]) -> WrongVersion:
    """The search that tries these thresholds on each column."""
    return {"thresholds": lambda X: [thresholds(column) for column in X.T]}


def _in_turn(splits: list[Split], place: int) -> list[Any]:
    """The first or last split to be tried, and to have any gain."""
    gaining = [split for split in splits if split.gain > TIE]
    return [each[place].result for each in (splits, gaining) if each] or [NO_SPLIT]


def _has_gain_second(case: Case, value: Any) -> bool:
    X, y, features = case.inputs.values()
    return same(value[1], gain_table(X, y)[:, features].max(), atol=TIE)


def _has_position_second(case: Case, value: Any) -> bool:
    column = case.inputs["X"][:, value[0]]
    lists = np.unique(column), np.sort(column), column
    places = [(own, at) for own in lists for at in (value[1], value[1] - 1) if 0 <= at < len(own)]
    return any(is_best(case, (value[0], own[at])) for own, at in places)


def _midpoints(values: np.ndarray) -> np.ndarray:
    return (values[:-1] + values[1:]) / 2


def _has_repeats(X: np.ndarray, features: np.ndarray) -> bool:
    return any(len(set(X[:, column])) < len(X) for column in features)


def _is_central(case: Case, value: Any) -> bool:
    column = case.inputs["X"][:, int(value[0])]
    centres = column.mean(), np.median(column), (column.min() + column.max()) / 2
    return bool(np.isclose(value[1], centres).any())


MISTAKES = (
    Mistake(
        "swapped",
        "The feature comes first, and the threshold second.",
        when=lambda case, value: is_best(case, value[::-1]),
    ),
    Mistake(
        "less-than",
        "The threshold is one value too high. Does the search test `x < threshold`, or skip a "
        "value? A row that equals the threshold goes left.",
        fits=_formula(_is_strict),
    ),
    Mistake(
        "gain-not-threshold",
        "The second part is the split's gain. Return its threshold.",
        fits=_formula(_has_gain_second),
    ),
    Mistake(
        "position-not-threshold",
        "The second part is the threshold's position in a list. Return the value itself.",
        fits=_formula(_has_position_second),
    ),
    Mistake(
        "features-ignored",
        "Every column is searched. Search only those in `features`: a forest relies on that.",
        {"features": lambda X: range(X.shape[1])},
    ),
    Mistake(
        "position-not-column",
        "The feature is given as a position within `features`. Return the number of the "
        "column in `X`.",
        fits=_formula(
            lambda case, value: is_best(case, (case.inputs["features"][value[0]], value[1]))
        ),
    ),
    Mistake(
        "first-columns-searched",
        "The first columns of `X` are searched, as many as there are in `features`. Loop over "
        "the numbers that `features` holds.",
        {"features": lambda features: range(len(features))},
    ),
    Mistake(
        "best-gain-not-updated",
        "The result is the last split to be tried, whatever its gain. When a split beats the "
        "best so far, remember its gain as well as the split.",
        lambda splits: either(*_in_turn(splits, -1)),
    ),
    Mistake(
        "first-split-wins",
        "The result is the first split to be tried. Is the `return` inside the loop? Return "
        "only after every threshold of every column.",
        lambda splits: either(*_in_turn(splits, 0)),
    ),
    Mistake(
        "lowest-gain",
        "This is the split of lowest gain. A high gain is good, as a low entropy is.",
        {"table": lambda X, y: gain_table(X, y, lambda sides: -entropy_gain(sides))},
        within="best",
    ),
    Mistake(
        "gini-not-entropy",
        "This split is the best by Gini impurity, but not by information gain. Check the "
        "measure, and that every gap between sorted values is tried.",
        {"table": lambda X, y: gain_table(X, y, gini_gain)},
    ),
    Mistake(
        "children-not-weighted",
        "This split is the best only if both sides count equally, whatever their size.",
        {"table": lambda X, y: gain_table(X, y, unweighted_gain)},
        section="information-gain",
    ),
    Mistake(
        "one-row-side-refused",
        "A split that leaves a single row on one side is never chosen. One row is enough.",
        _tries(lambda x: np.sort(x)[1:-2]),
    ),
    Mistake(
        "last-column-wins",
        "The result is the best split of the last column alone. Is the best gain started "
        "again for each column, or compared only after the loop over columns?",
        {"features": slice(-1, None)},
    ),
    Mistake(
        "first-column-wins",
        "The result is the best split of the first column alone. Is the `return` inside the "
        "loop over columns?",
        {"features": slice(1)},
    ),
    Mistake(
        "first-gap-missed",
        "The gap above a column's lowest value is never tried. One row on a side is enough.",
        _tries(lambda x: np.unique(x)[1:-1]),
    ),
    Mistake(
        "last-gap-missed",
        "The gap below a column's highest value is never tried. Does the loop over thresholds "
        "stop one step too soon?",
        _tries(lambda x: np.unique(x)[:-2]),
    ),
    Mistake(
        "values-not-sorted",
        "The thresholds lie between rows that are neighbours in the table. Sort a column's "
        "distinct values first.",
        _tries(_midpoints),
    ),
    Mistake(
        "threshold-rounded",
        "The thresholds are rounded to whole numbers, as by `//` or `int`. The values may be "
        "fractions, and very close together.",
        _tries(lambda x: _midpoints(np.unique(x)) // 1),
        _tries(lambda x: np.trunc(_midpoints(np.unique(x)))),
        _tries(np.trunc),
    ),
    Mistake(
        "midpoint-brackets",
        "A threshold is not between its two values. For a midpoint, add the two in brackets, "
        "and then halve the sum.",
        _tries(lambda x: np.unique(x)[:-1] + np.unique(x)[1:] / 2),
        _tries(lambda x: np.diff(np.unique(x)) / 2),
    ),
    Mistake(
        "one-column-wins",
        "The split is the best on its own column, but another column has a better one. Keep "
        "one best gain across all the columns, and return only after the last.",
        when=lambda case, value: (
            value[0] in case.inputs["features"] and is_best(case, value, among=[value[0]])
        ),
    ),
    Mistake(
        "one-threshold-tried",
        "The threshold is the centre of its column. The best one can lie anywhere, so try "
        "every gap between neighbouring values.",
        when=lambda case, value: case.criteria == "best" and _is_central(case, value),
    ),
    Mistake(
        "not-a-pair",
        "The result must be two things: the number of a column of `X`, and a threshold.",
    ),
    Mistake(
        "constant-columns",
        "No threshold can split a constant column. When all the given columns are constant "
        "the result is a plain `None`, which tells the tree to stop.",
    ),
    Mistake(
        "empty-side",
        "Rows with `x <= threshold` go left, and by that rule this threshold sends every row "
        "to the same side. Does the search use the same rule, and pass over such thresholds?",
    ),
    Mistake(
        "unusual-labels",
        "The search works only for labels 0, 1, 2, ... A label may be any integer or a string.",
        only="thresholds",
        needs=lambda y: has_unusual_labels(y),
    ),
    Mistake(
        "cut-between-equal-values",
        "The search fails when a column has repeated values. Rows with equal values cannot be "
        "parted, so score only the gaps between distinct values.",
        only="thresholds",
        needs=_has_repeats,
    ),
    Mistake(
        "thresholds-missed",
        "A better threshold was not tried. Try one in every gap "
        "between neighbouring distinct values, in sorted order, the first and last included.",
        only="thresholds",
    ),
    Mistake(
        "constant-column-not-skipped",
        "The search fails on a constant column. Skip it and go on to the others, and return "
        "`None` only if none of them can be split. Values that are merely close, as "
        "`np.allclose` judges, can be.",
        only="constant",
        needs=lambda X, features: (np.ptp(X[:, features], axis=0) < 0.01).any(),
    ),
    Mistake(
        "zero-gain-refused",
        "Your function returns no split when the best gain is 0, or a rounding error below it. "
        "The contract asks for a split then too, so start the search from below any gain.",
        only="zero",
        needs=lambda X, y, features: gain_table(X, y)[:, features].max() < TIE,
    ),
)
