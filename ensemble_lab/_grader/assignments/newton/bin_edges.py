"""`bin_edges`. Quantiles by any of NumPy's methods are right."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import ATOL, as_array, brief, differs, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import choose, cut, round_numbers, shrinker
from ensemble_lab.hist_gradient_boosting import bin_edges


def has_few_values(column: np.ndarray, max_bins: int) -> bool:
    """Whether each distinct value gets a bin of its own."""
    return len(np.unique(column)) <= max_bins


def quantile_ranges(column: np.ndarray, max_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest value that any of NumPy's methods gives for each quantile."""
    places = np.arange(1, max_bins) * len(column) // max_bins
    in_order = np.sort(column)
    return in_order.take(places - 1, mode="clip"), in_order.take(places + 1, mode="clip")


def _levels(max_bins: int) -> np.ndarray:
    return np.arange(1, max_bins) / max_bins


def _edges(column: np.ndarray, max_bins: int) -> np.ndarray:
    """The library's edges, but by NumPy's default quantiles, which most students will use."""
    if has_few_values(column, max_bins):
        return bin_edges(column, max_bins)
    return np.unique(np.quantile(column, _levels(max_bins)))


def _edges_case(criterion: str, column: Any, max_bins: int) -> Case:
    column = np.asarray(column, dtype=float)
    return Case(criterion, {"column": column, "max_bins": max_bins}, _edges(column, max_bins))


def _edges_cases(rng: Generator) -> Iterator[Case]:
    def distinct(n: int) -> np.ndarray:
        """Unevenly spaced, so that bins of equal width are not quantiles."""
        return rng.permutation(rng.integers(1, 4, n).cumsum() ** 2) - rng.integers(9)

    def repeated(n_values: int, n_rows: int) -> np.ndarray:
        return rng.permutation(np.resize(distinct(n_values), n_rows))

    yield _edges_case("midpoints", repeated(3, 4), 8)
    yield _edges_case("midpoints", repeated(5, 30), 6)
    yield _edges_case("midpoints", np.append(repeated(6, 12), np.full(24, 400)), 8)
    yield _edges_case("midpoints", distinct(7) / 1000, 255)
    for n, max_bins in (9, 2), (13, 3), (61, 4), (201, 10):
        yield _edges_case("quantiles", distinct(n), max_bins)
    for n_zeros, n_others, max_bins in (9, 4, 4), (70, 51, 8):
        column = np.append(np.zeros(n_zeros), np.abs(distinct(n_others)) + 1)
        yield _edges_case("repeats", rng.permutation(column), max_bins)
    yield _edges_case("edges", repeated(1, 3), 4)
    yield _edges_case("edges", distinct(1), 2)
    for counts in [9, 1], [1, 1, 1, 30]:  # exactly `max_bins` distinct values
        column = np.repeat(np.sort(distinct(len(counts))), counts)
        yield _edges_case("edges", rng.permutation(column), len(counts))


def _are_quantiles(edges: np.ndarray, column: np.ndarray, max_bins: int) -> bool:
    """Whether each edge is one of the quantiles, and each quantile is one of the edges."""
    low, high = quantile_ranges(column, max_bins)
    slack = ATOL * (1 + np.abs(column).max())
    fits = (low - slack <= edges[:, None]) & (edges[:, None] <= high + slack)
    return len(edges) < max_bins and fits.any(axis=0).all() and fits.any(axis=1).all()


def _judge_edges(case: Case, value: Any) -> Failure | None:
    edges = as_array(value)
    if same(value, case.expected):
        return None
    if edges is None or edges.ndim != 1:
        return differs(case.expected, value)
    if not (np.diff(edges) > 0).all():
        if not _judge_edges(case, np.unique(edges)):
            repeats = len(np.unique(edges)) < len(edges)
            return differs(case.expected, value, "edges-repeated" if repeats else "not-sorted")
    elif not has_few_values(**case.inputs) and _are_quantiles(edges, **case.inputs):
        return None
    return differs(case.expected, value)


def _edges_working(column: np.ndarray, max_bins: int) -> Iterator[str]:
    values = np.unique(column)
    yield f"the column in order: {brief(np.sort(column))}"
    yield f"distinct values: {len(values)}, and max_bins is {max_bins}"
    if has_few_values(column, max_bins):
        yield f"so the edges lie halfway between the values {brief(values)}"
    else:
        yield f"so the edges are the quantiles at the levels {brief(_levels(max_bins))}"
        quantiles = np.quantile(column, _levels(max_bins))
        yield f"by NumPy's default method those are {brief(quantiles)}"
        if len(np.unique(quantiles)) < len(quantiles):
            yield f"with each value kept once: {brief(np.unique(quantiles))}"


def _midpoints(values: np.ndarray) -> np.ndarray:
    return (values[:-1] + values[1:]) / 2


_TERMS: dict[str, Formula] = {
    "values": lambda column: np.unique(column),
    "few": has_few_values,
    "midpoints": _midpoints,
    "levels": _levels,
    "quantiles": lambda column, levels: np.quantile(column, levels),
    "result": lambda few, midpoints, quantiles: midpoints if few else np.unique(quantiles),
}


BIN_EDGES = Question(
    "bin_edges",
    "binning",
    (
        Criterion("midpoints", "midpoints, when there are few distinct values", 3),
        Criterion("quantiles", "quantiles, when there are many", 3),
        Criterion("repeats", "quantiles of a column in which one value is common", 1.5),
        Criterion("edges", "a constant column, and exactly max_bins distinct values", 1.5),
    ),
    _edges_case("midpoints", [5, 1, 2, 1, 5], 4),
    _edges_cases,
    _judge_edges,
    (
        Mistake(
            "values-as-edges",
            "With few distinct values, the values themselves are returned. The edges lie halfway "
            "between neighbouring values.",
            {"midpoints": lambda values: either(values, values[:-1], values[1:])},
        ),
        Mistake(
            "midpoints-of-rows",
            "The midpoints are taken between neighbouring rows. Take them between the distinct "
            "values, in increasing order.",
            {"values": lambda column: column},
            {"values": lambda column: np.sort(column)},
            {"midpoints": lambda column: np.unique(_midpoints(column))},
            {"midpoints": lambda column: np.unique(_midpoints(np.sort(column)))},
        ),
        Mistake(
            "midpoint-formula",
            "These are not the midpoints. A midpoint is the sum of two neighbours, divided by 2. "
            "Check the sign, the brackets and the kind of division.",
            {"midpoints": lambda values: np.diff(values) / 2},
            {"midpoints": lambda values: values[:-1] + values[1:] / 2},
            {"midpoints": lambda values: values[1:] + values[:-1] / 2},
            {"midpoints": lambda midpoints: np.floor(midpoints)},
        ),
        Mistake(
            "rows-counted",
            "The choice between midpoints and quantiles goes by the number of rows. It must go by "
            "the number of distinct values.",
            {"few": lambda column, max_bins: len(column) <= max_bins},
        ),
        Mistake(
            "always-quantiles",
            "Quantiles are used although there are enough bins for every distinct value. Then the "
            "edges are the midpoints.",
            {"few": False},
        ),
        Mistake(
            "exactly-max-bins",
            "A column with exactly `max_bins` distinct values gets quantiles. It has enough bins "
            "for every value, so it gets the midpoints.",
            {"few": lambda values, max_bins: len(values) < max_bins},
        ),
        Mistake(
            "always-midpoints",
            "Every midpoint is returned, although that makes more than `max_bins` bins. With so "
            "many distinct values, use the quantiles.",
            {"few": True},
        ),
        Mistake(
            "equal-widths",
            "The bins have equal widths. They should hold about equally many rows, so the edges "
            "are quantiles.",
            {"quantiles": lambda column, levels: column.min() + levels * np.ptp(column)},
        ),
        Mistake(
            "ends-included",
            "The lowest or the highest value is among the edges. The levels lie strictly between "
            "0 and 1, and `max_bins` bins need one edge fewer than that.",
            {"levels": lambda levels: np.r_[0, levels, 1]},
            {"levels": lambda levels: np.r_[levels, 1]},
            {"levels": lambda levels: np.r_[0, levels]},
            {"levels": lambda max_bins: np.linspace(0, 1, max_bins)},
            {"levels": lambda max_bins: np.linspace(0, 1, max_bins - 1)},
        ),
        Mistake(
            "levels-miscounted",
            "The levels are for one bin too many or too few. They are the multiples of "
            "1 / `max_bins` that lie strictly between 0 and 1.",
            {"levels": lambda max_bins: _levels(max_bins + 1)},
            {"levels": lambda max_bins: _levels(max_bins - 1)},
            {"levels": slice(-1)},
            {"levels": lambda max_bins: np.arange(1, max_bins) / (max_bins - 1)},
        ),
        Mistake(
            "percentiles",
            "The levels are read as percentages. `np.percentile` takes levels from 0 to 100, and "
            "`np.quantile` takes them from 0 to 1.",
            {"levels": lambda levels: levels / 100},
        ),
        Mistake(
            "quantiles-of-distinct",
            "The quantiles are those of the distinct values. Take those of the whole column, so "
            "that a common value counts as often as it occurs.",
            {"column": lambda values: values},
        ),
        Mistake(
            "edges-repeated",
            "An edge occurs more than once. A common value can be several quantiles. Keep it once.",
        ),
        Mistake("not-sorted", "The edges are right, but they must be in increasing order."),
        Mistake(
            "constant-column",
            "The function fails on a constant column. That needs one bin, so it has no edges: "
            "return an empty array.",
            only="edges",
            needs=lambda column: np.ptp(column) == 0,
        ),
    ),
    shrinker(_edges, cut(column=0), round_numbers("column"), choose("max_bins", 2, 3, 4)),
    _edges_working,
    _TERMS,
)
