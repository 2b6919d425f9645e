"""`out_of_bag`, whose rows may come in any order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import bootstrap
from ensemble_lab._grader.judging.common_mistakes import ROW_MISTAKES, in_any_order
from ensemble_lab._grader.judging.compare import as_array, brief, show
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import Inputs, cut, shrinker


def _rows_case(criterion: str, indices: Any, n: int) -> Case:
    inputs = {"indices": np.array(indices, dtype=int), "n": n}
    return Case(criterion, inputs, bootstrap.out_of_bag(indices, n))


def _rows_cases(rng: Generator) -> Iterator[Case]:
    for n in 4, 9, 40:
        yield _rows_case("rows", rng.permutation([n - 1, *rng.integers(1, n, size=n - 1)]), n)
    for n, size in (5, 2), (4, 7), (30, 12), (25, 40):
        yield _rows_case("sizes", rng.integers(n - 2, size=size), n)
    yield _rows_case("edges", [0], 1)
    yield _rows_case("edges", rng.permutation(4), 4)
    yield _rows_case("edges", [], int(rng.integers(2, 6)))
    yield _rows_case("edges", np.full(12, rng.integers(12)), 12)


def _judge_rows(case: Case, value: Any) -> Failure | None:
    is_right = in_any_order(case.expected).allows
    if is_right(value):
        return None
    array = as_array(value)
    if array is not None and array.dtype.kind == "f" and is_right(array.astype(int)):
        return Failure(show(case.expected), f"{show(value)} (floats)", "not-integers")
    return Failure(show(case.expected), show(value))


def _fewer_rows(inputs: Inputs) -> Iterator[Inputs]:
    indices, n = inputs.values()
    for fewer in range(3, min(n, 7)):
        yield {"indices": indices[:fewer] % fewer, "n": fewer}
        yield {"indices": indices[indices < fewer], "n": fewer}


def _keeps_its_kind(case: Case) -> bool:
    """A full-size sample stays one, and only an edge case leaves no row out or draws none."""
    indices, n = case.inputs.values()
    if case.criteria == "rows" and len(indices) != n:
        return False
    return case.criteria == "edges" or 0 < len(set(indices)) < n


def _working(indices: np.ndarray, n: int) -> Iterator[str]:
    yield f"the rows: {brief(np.arange(n))}"
    yield f"how often each was drawn: {brief(np.bincount(indices, minlength=n))}"
    yield f"those drawn 0 times: {brief(bootstrap.out_of_bag(indices, n))}"


_TERMS: dict[str, Formula] = {
    "counts": lambda indices, n: np.bincount(indices, minlength=n)[:n],
    "chosen": lambda counts: counts == 0,
    "result": lambda chosen: in_any_order(np.flatnonzero(chosen)),
}


OUT_OF_BAG = Question(
    "out_of_bag",
    "out-of-bag",
    (
        Criterion("rows", "the rows missing from a full-size sample", 5),
        Criterion("sizes", "samples smaller or larger than n", 2),
        Criterion("edges", "every row drawn, one row drawn, or none", 2),
    ),
    _rows_case("rows", [4, 1, 1, 3, 4], 5),
    _rows_cases,
    _judge_rows,
    (
        *ROW_MISTAKES,
        Mistake(
            "in-bag-returned",
            "These are the rows that were drawn. The out-of-bag rows are all the others.",
            when=lambda value, indices: set(value) == set(indices),
        ),
        Mistake(
            "always-empty",
            "No row is ever reported. Is the difference taken the wrong way round? Start from all "
            "n rows, and remove those that were drawn.",
            list,
        ),
        Mistake(
            "every-row",
            "Every row is reported, drawn or not. Are the drawn rows removed from a copy that is "
            "then not used? Note too that `~` gives the opposite only for booleans, not for 0 and "
            "1.",
            lambda n: in_any_order(np.arange(n)),
        ),
        Mistake(
            "reported-many-times",
            "Rows are reported more than once. A row is out of bag if it differs from all the "
            "drawn indices, so decide after looking at all of them.",
            when=lambda value, expected: (
                len(value) > len(set(value)) and set(value) >= set(expected)
            ),
        ),
        Mistake(
            "position-compared",
            "Row i is compared only with the index at position i. It is out of bag only if it is "
            "nowhere in `indices`.",
            lambda indices, n: np.flatnonzero(indices != np.arange(n)),
        ),
        Mistake(
            "wrong-count-tested",
            "Rows are chosen by the wrong count. An out-of-bag row was drawn exactly 0 times.",
            {"chosen": lambda counts: counts == 1},
            {"chosen": lambda counts: counts <= 1},
            {"chosen": lambda counts: counts != 1},
        ),
        Mistake(
            "negative-indices",
            "Negative indices count from the end. In NumPy they do not leave rows out, as they do "
            "in R.",
            lambda indices, n: either(np.arange(n)[-indices], np.arange(n)[-np.unique(indices)]),
        ),
        Mistake(
            "removed-twice",
            "A row that was drawn twice is removed twice, and the second time it is no longer "
            "there.",
            raises=r"x not in list|KeyError",
        ),
        Mistake(
            "n-from-sample",
            "The number of rows is taken from the sample's length or its largest index. Neither "
            "need be n, which is why n is an argument.",
            {"n": lambda indices: len(indices)},
            {"n": lambda indices: max(indices, default=-1) + 1},
            raises="IndexError",
        ),
        Mistake("not-integers", "The indices are floats, which cannot pick rows from an array."),
        Mistake(
            "row-n-reported",
            "The result holds n, which is not a row. The rows are numbered from 0 to n - 1.",
            when=lambda value, n: n in value,
        ),
        Mistake(
            "drawn-rows-remain",
            "Some rows that were drawn are in the result. Is every index looked at? If you remove "
            "items from a list while looping over it, the loop skips the item after each one "
            "removed.",
            when=lambda value, expected, n: set(expected) < set(value) <= set(range(n)),
        ),
        Mistake(
            "empty",
            "The function fails when no row is left out, or none is drawn. Both can happen, and an "
            "empty result is a proper answer.",
            only="edges",
        ),
    ),
    shrink=shrinker(bootstrap.out_of_bag, cut(indices=0), _fewer_rows, allowed=_keeps_its_kind),
    working=_working,
    terms=_TERMS,
)
