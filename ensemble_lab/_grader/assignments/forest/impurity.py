"""`entropy` and `gini`, which share their cases."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.impurity_mistakes import (
    ENTROPY_MISTAKES,
    ENTROPY_TERMS,
    GINI_MISTAKES,
    GINI_TERMS,
)
from ensemble_lab._grader.judging.compare import brief, equals_expected
from ensemble_lab._grader.judging.labels import draw_labels, has_unusual_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, relabel, shrinker
from ensemble_lab.trees.impurity import entropy, gini

Impurity = Callable[[np.ndarray], float]
#: Wide enough for the common guard log2(p + 1e-6).
judge_impurity = partial(equals_expected, atol=2e-5)


def _labels(rng: Generator, labels: Any, counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return rng.permutation(np.repeat(labels, counts))


def _impurity_cases(impurity: Impurity, rng: Generator) -> Iterator[Case]:
    def case(criterion: str, labels: Any, counts: Any = None) -> Case:
        if counts is None:
            counts = rng.choice(np.arange(1, 15), len(labels), replace=False)
        y = _labels(rng, labels, counts)
        return Case(criterion, {"y": y}, impurity(y))

    yield case("two", [0, 1], rng.permutation([1, 2]))
    yield from (case("two", [0, 1]) for _ in range(3))
    rare = np.repeat([0, 1], rng.permutation([1, int(rng.integers(300, 400))]))
    yield Case("two", {"y": rare}, impurity(rare))
    yield case("many", [0, 1, 2], rng.permutation([1, 1, 2]))
    yield from (case("many", range(n_classes)) for n_classes in (3, 4, 12))
    yield from (case("absent", [label], [count]) for label, count in ((0, 1), (1, 3), (0, 4)))
    yield from (case("absent", labels) for labels in ([0, 2], [1, 4]))
    yield case("many", range(16), [1] * 16)
    yield case("labels", ["spam", "not spam"])
    for kind in "integers", "strings":
        yield case("labels", draw_labels(kind, 2, rng), [1, 2])
        yield case("labels", draw_labels(kind, 2, rng))


def shares_working(y: np.ndarray) -> str:
    """For the working: the classes' counts and shares."""
    labels, counts = np.unique(y, return_counts=True)
    return f"labels {brief(labels)}, counts {brief(counts)}, shares {brief(counts / len(y))}"


def _shares(y: np.ndarray) -> np.ndarray:
    return np.unique(y, return_counts=True)[1] / len(y)


def _entropy_working(y: np.ndarray) -> Iterator[str]:
    shares = _shares(y)
    yield shares_working(y)
    yield f"the logarithms of the shares, to base 2: {brief(np.log2(shares))}"
    yield f"each multiplied by its share: {brief(shares * np.log2(shares))}"
    yield f"minus their sum: {brief(entropy(y))}"


def _gini_working(y: np.ndarray) -> Iterator[str]:
    squares = _shares(y) ** 2
    yield shares_working(y)
    yield f"the squares of the shares: {brief(squares)}, with sum {brief(squares.sum())}"
    yield f"1 minus that sum: {brief(gini(y))}"


def keeps_its_classes(case: Case) -> bool:
    """Labels stay mixed, and stay 0, 1, 2, ..., unless the criterion is about that."""
    y = case.inputs["y"]
    if case.criteria in ("absent", "empty"):
        return True
    return len(set(y)) > 1 and (case.criteria == "labels" or not has_unusual_labels(y))


_CRITERIA = (
    Criterion("two", "two classes, 0 and 1", 4),
    Criterion("many", "three or more classes", 2),
    Criterion("absent", "pure labels, and classes that do not occur", 2),
    Criterion("labels", "negative and string labels", 1),
)
_EXAMPLE = np.array([0, 1, 1, 1])


def _question(
    impurity: Impurity, mistakes: Sequence[Mistake], working: Any, terms: Any
) -> Question:
    return Question(
        impurity.__name__,
        "impurity",
        _CRITERIA,
        Case("two", {"y": _EXAMPLE}, impurity(_EXAMPLE)),
        partial(_impurity_cases, impurity),
        judge_impurity,
        mistakes,
        shrinker(impurity, cut(3, y=0), relabel("y"), allowed=keeps_its_classes),
        working,
        terms,
    )


ENTROPY = _question(entropy, ENTROPY_MISTAKES, _entropy_working, ENTROPY_TERMS)
GINI = _question(gini, GINI_MISTAKES, _gini_working, GINI_TERMS)
