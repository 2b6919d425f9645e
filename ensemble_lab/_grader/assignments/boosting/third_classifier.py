"""`third_subset` and `predict_three`, the two questions on the third classifier."""

from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import boosting
from ensemble_lab._grader.assignments.boosting.second_subset import NOT_INDICES
from ensemble_lab._grader.judging.common_mistakes import ROW_MISTAKES, STRINGS_CUT_SHORT
from ensemble_lab._grader.judging.compare import as_indices, brief, equals_expected, same, show
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.labels import draw_labels, has_unusual_labels
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import cut, relabel, shrinker

_TERMS: dict[str, Formula] = {
    "n": lambda first: len(first),
    "differ": lambda first, second: first != second,
}


def _predictions(rng: Generator, kind: str, n_labels: int, n_models: int, n: int) -> np.ndarray:
    """Predictions (models, n), whose columns take every combination of labels if n allows."""
    combinations = np.indices([n_labels] * n_models).reshape(n_models, -1)
    columns = np.resize(rng.permutation(combinations.shape[1]), n)
    return draw_labels(kind, n_labels, rng)[combinations[:, columns]]


def _third_case(criterion: str, first: Any, second: Any) -> Case:
    inputs = {"first": np.array(first), "second": np.array(second)}
    return Case(criterion, inputs, boosting.third_subset(first, second))


def _third_cases(rng: Generator) -> Iterator[Case]:
    for n in 4, 23:
        yield _third_case("differ", *_predictions(rng, "classes", 2, 2, n))
    for kind in "classes", "integers", "strings":
        for n in 5, 20:
            yield _third_case("labels", *_predictions(rng, kind, 3, 2, n))
    # One label begins with another.
    for pair in permutations([["fir", "oak", "oak"], ["firethorn", "oak", "oakum"]]):
        yield _third_case("labels", *pair)
    first = rng.integers(2, size=4)
    for second in first, 1 - first, first ^ (rng.permutation(4) == 0):
        yield _third_case("edges", first, second)


def _judge_third(case: Case, value: Any) -> Failure | None:
    rows = as_indices(value)
    if rows is not None and same(np.sort(rows), case.expected):
        return None
    mistake = (
        "not-indices" if rows is None and value is not None and case.criteria != "edges" else None
    )
    return Failure(show(case.expected), show(value), mistake)


def _third_working(first: np.ndarray, second: np.ndarray) -> Iterator[str]:
    for row, (a, b) in enumerate(zip(first, second, strict=True)):
        yield f"row {row}: {brief(a)} and {brief(b)} {'agree' if a == b else 'differ'}"


def _first_with_label(labels: np.ndarray, rows: np.ndarray) -> list[int]:
    return [labels.tolist().index(label) for label in labels[rows]]


THIRD_SUBSET = Question(
    "third_subset",
    "three-subsets",
    (
        Criterion("differ", "the indices at which the predictions differ", 5),
        Criterion("labels", "many classes, and negative and string labels", 2),
        Criterion("edges", "no disagreement, a single one, or nothing else", 2),
    ),
    _third_case("differ", [0, 1, 1, 0, 1], [0, 0, 1, 1, 1]),
    _third_cases,
    _judge_third,
    (
        Mistake(
            "agreements",
            "These are the rows on which the two agree, where the third is never asked. It needs "
            "the rows on which they differ.",
            lambda differ: np.flatnonzero(~differ),
        ),
        *ROW_MISTAKES,
        Mistake(
            "labels-not-indices",
            "The result holds the labels of the rows, not their indices.",
            lambda first, second, differ: either(first[differ], second[differ]),
        ),
        Mistake(
            "found-by-label",
            "Each index is that of the first row with the same label, as `.index` finds it. Keep "
            "the number of the row as you loop.",
            lambda first, differ: _first_with_label(first, differ),
            lambda second, differ: _first_with_label(second, differ),
        ),
        Mistake(
            "compared-as-sets",
            "The two arrays are compared as sets of labels. Compare them row by row.",
            lambda first, second: either(np.setdiff1d(first, second), np.setxor1d(first, second)),
            lambda first, second: np.flatnonzero(~np.isin(first, second)),
        ),
        Mistake(
            "every-row",
            "Every row is reported. Compare values with `!=`: `is not` asks whether two things are "
            "the same object, which entries of arrays are not.",
            lambda n: np.arange(n),
        ),
        Mistake(
            "one-direction",
            "Some disagreements are missed. Either classifier may give the larger label.",
            lambda first, second: np.flatnonzero(first < second),
            lambda first, second: np.flatnonzero(first > second),
        ),
        NOT_INDICES,
        Mistake(
            "arithmetic-on-labels",
            "The function fails for some kinds of label. Compare labels as they are, with no "
            "arithmetic, logic or change of type.",
            only="labels",
        ),
        Mistake(
            "empty-or-single",
            "The function fails at an extreme. The result is always a sequence, even when it has "
            "one index or none.",
            only="edges",
        ),
    ),
    shrink=shrinker(boosting.third_subset, cut(3, first=0, second=0), relabel("first", "second")),
    working=_third_working,
    terms=_TERMS,
)


def _vote_case(criterion: str, predictions: Any) -> Case:
    inputs = dict(zip(("first", "second", "third"), map(np.array, predictions), strict=True))
    return Case(criterion, inputs, boosting.predict_three(**inputs))


def _vote_cases(rng: Generator) -> Iterator[Case]:
    for n in 1, 3, 16:
        yield _vote_case("two", _predictions(rng, "classes", 2, 3, n))
    yield _vote_case("two", ([0, 1], [1, 1], [1, 0]))  # only row 0 is disputed
    yield _vote_case("two", ([0, 1], [1, 1], [0, 0]))
    yield _vote_case("many", rng.permuted(np.tile(np.c_[:3], 3), axis=0))
    yield _vote_case("many", _predictions(rng, "classes", 3, 3, 27))
    for kind in "integers", "strings":
        yield _vote_case("labels", _predictions(rng, kind, 2, 3, 8))
    narrow, wide = ["elm", "elm"], ["elm", "hornbeam"]  # a narrow array cannot hold every label
    for first, second in (narrow, wide), (wide, narrow):
        yield _vote_case("labels", (first, second, ["oak", "hornbeam"]))
    yield _vote_case("labels", (wide, wide, narrow))


def _is_plurality(case: Case, value: Any) -> bool:
    first, second, third = case.inputs.values()
    tied = (first != second) & (first != third) & (second != third)
    return bool(tied.any()) and same(np.asarray(value)[~tied], case.expected[~tied])


def _vote_working(*predictions: np.ndarray) -> Iterator[str]:
    for row, (a, b, c) in enumerate(zip(*predictions, strict=True)):
        outcome = f"agree, so {brief(a)}" if a == b else f"differ, so the third's {brief(c)}"
        yield f"row {row}: {brief(a)} and {brief(b)} {outcome}"


def _always_gives(name: str) -> Mistake:
    words = (
        f"The result is always the {name} classifier's predictions. Decide row by row: the first "
        "two may agree on some rows and differ on others."
    )
    return Mistake(f"{name}-decides", words, lambda case: case.inputs[name])


PREDICT_THREE = Question(
    "predict_three",
    "three-vote",
    (
        Criterion("two", "the shared label or else the third's, for two classes", 5),
        Criterion("many", "more classes, where all three may differ", 2),
        Criterion("labels", "negative and string labels", 2),
    ),
    _vote_case("two", ([0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 0])),
    _vote_cases,
    equals_expected,
    (
        Mistake(
            "condition-reversed",
            "The third classifier is used where the first two agree. It was trained for the rows "
            "on which they differ.",
            lambda first, third, differ: np.where(differ, first, third),
            lambda second, third, differ: np.where(differ, second, third),
        ),
        *map(_always_gives, ("first", "second", "third")),
        Mistake(
            "agreement-returned",
            "The result says whether the first two agree. It should hold their shared label there.",
            lambda differ: ~differ,
            lambda third, differ: np.where(differ, third, 1),
        ),
        Mistake(
            "third-out-of-step",
            "The third's labels are taken from its first rows. `third` has a label for every row, "
            "so use the same row number for all three.",
            lambda first, third, differ: np.where(differ, third[differ.cumsum() - 1], first),
        ),
        Mistake(
            "rows-dropped",
            "Only some of the rows get a label: those where the first two agree, or those where "
            "they differ. Every row needs one.",
            lambda first, third, differ: either(first[~differ], third[differ]),
        ),
        Mistake(
            "one-classifier-decides",
            "The two arrays are compared as wholes. Decide row by row: the first two may agree on "
            "some rows and differ on others.",
            lambda first, third, differ: third if differ.any() else first,
            lambda first, third, differ: third if differ.all() else first,
            raises="truth value of an array",
        ),
        STRINGS_CUT_SHORT,
        Mistake(
            "plain-vote",
            "The result is wrong only where all three differ, as with a plain vote or arithmetic "
            "on labels. Compare the first two: if they differ, the third classifier decides.",
            when=lambda case, value: case.criteria == "many" and _is_plurality(case, value),
            only="many",
        ),
        Mistake(
            "arithmetic-on-labels",
            "The function fails on negative or string labels. Compare and choose labels, and do "
            "not add them or store them in an array of numbers.",
            only="labels",
            needs=lambda first, second, third: has_unusual_labels(first, second, third),
        ),
    ),
    shrink=shrinker(
        boosting.predict_three, cut(first=0, second=0, third=0), relabel("first", "second", "third")
    ),
    working=_vote_working,
    terms=_TERMS,
)
