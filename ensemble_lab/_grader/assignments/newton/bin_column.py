"""`bin_column`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import as_indices, brief, differs, same
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, round_numbers, shrinker
from ensemble_lab.hist_gradient_boosting import bin_column


def _column_case(criterion: str, column: Any, edges: Any) -> Case:
    inputs = {"column": np.asarray(column, dtype=float), "edges": np.asarray(edges, dtype=float)}
    return Case(criterion, inputs, bin_column(**inputs))


def _column_cases(rng: Generator) -> Iterator[Case]:
    for n_edges, n_rows in (2, 4), (4, 9), (9, 30):
        edges = rng.integers(2, 6, n_edges).cumsum() - rng.integers(1, 9)
        around = np.append(edges[0] - 0.5, edges + 0.5)  # a value in every bin
        yield _column_case("between", rng.permutation(np.resize(around, n_rows)), edges)
        yield _column_case("on-edge", rng.permutation(np.append(edges, around[-2:])), edges)
    yield _column_case("edges", rng.integers(-9, 9, 3), [])
    yield _column_case("edges", [rng.integers(2, 9) + 0.5], [0, 1, 20])
    yield _column_case("edges", rng.integers(260, 299, 2) + 0.5, np.arange(300))


def _judge_column(case: Case, value: Any) -> Failure | None:
    is_right = same(value, case.expected) and as_indices(value) is not None
    return None if is_right else differs(case.expected, value)


def _column_working(column: np.ndarray, edges: np.ndarray) -> Iterator[str]:
    for value, number in zip(column, bin_column(column, edges), strict=True):
        on_edge = " It equals an edge, which does not count." if value in edges else ""
        yield f"{brief(value)} has {number} of the edges below it, so its bin is {number}.{on_edge}"


def _keeps_its_kind(case: Case) -> bool:
    """The edges increase, and a value is on an edge only where that is the point."""
    column, edges = case.inputs.values()
    on_edge = np.isin(column, edges).any()
    return bool((np.diff(edges) > 0).all()) and ("on-edge" in case.criteria or not on_edge)


BIN_COLUMN = Question(
    "bin_column",
    "binning",
    (
        Criterion("between", "values between the edges, and beyond them", 5),
        Criterion("on-edge", "a value on an edge goes in the lower bin", 2.5),
        Criterion("edges", "no edges, very many edges, and one row", 1.5),
    ),
    _column_case("on-edge", [7, 2, 1, 3], [2, 5]),
    _column_cases,
    _judge_column,
    (
        Mistake(
            "not-integers",
            "The bins are right, but they are floats. They will be used as indices, so they must "
            "be integers. `np.zeros` makes floats unless you give it a `dtype`.",
            when=lambda value, expected: same(value, expected),
        ),
        Mistake(
            "upper-bin",
            "A value that equals an edge goes in the upper bin. It belongs in the lower one. Check "
            "the comparison, `side=` in `np.searchsorted`, or `right=` in `np.digitize`.",
            lambda column, edges: np.searchsorted(edges, column, side="right"),
        ),
        Mistake(
            "arguments-swapped",
            "The edges are looked up in the column. Look up the column's values in the edges.",
            lambda column, edges: np.searchsorted(column, edges),
            lambda column, edges: np.searchsorted(column, edges, side="right"),
        ),
        Mistake(
            "counted-from-the-right",
            "The edges above each value are counted. Bin 0 is on the left, so count those below.",
            lambda column, edges: (column[:, None] <= edges).sum(axis=1),
            lambda column, edges: (column[:, None] < edges).sum(axis=1),
        ),
        Mistake(
            "top-bin-lost",
            "Values above the last edge do not get a bin of their own. Theirs is `len(edges)`.",
            lambda expected, edges: expected.clip(0, len(edges) - 1),
            lambda expected, edges: expected % (len(edges) or 1),
            lambda expected, edges: expected[expected < len(edges)],
        ),
        Mistake(
            "last-edge-wins",
            "Each value gets the last edge that is not below it. It needs the first, so the search "
            "must stop there.",
            lambda column, edges: len(edges) - (column <= edges[-1]),
        ),
        Mistake(
            "no-edges",
            "The function fails when there are no edges. Then every value is in bin 0.",
            only="edges",
            needs=lambda edges: len(edges) == 0,
        ),
    ),
    shrinker(
        bin_column,
        cut(column=0),
        cut(1, edges=0),
        round_numbers("column", "edges"),
        allowed=_keeps_its_kind,
    ),
    _column_working,
)
