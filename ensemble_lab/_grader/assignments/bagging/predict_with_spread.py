"""`predict_with_spread`, whose mean and spread each earn their own marks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import bagging
from ensemble_lab._grader.judging.compare import brief, equals_expected, equals_in
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, round_numbers, shrinker
from ensemble_lab._worker.probes.bagging import linear_models

#: The code to show for the probes' linear models, and the mistake that they refuse.
LINEAR_MODELS = "models = [lambda X, w=w: (X * w).sum(axis=1) for w in W]"
ROW_NOT_TABLE = Mistake(
    "row-not-table",
    "A model is given a single row, but it takes a table. Call it once on the whole of `X`.",
    raises="a model takes a table",
)
_solve = partial(linear_models, bagging.predict_with_spread)


def _spread_case(criteria: str, W: Any, X: np.ndarray) -> Case:
    call = f"{LINEAR_MODELS}\npredict_with_spread(models, X)"
    return Case(criteria, {"W": W, "X": X}, _solve(W, X), "bagging.linear_models", call=call)


def _spread_cases(rng: Generator) -> Iterator[Case]:
    for criteria, n_models, n_rows, n_features in (
        ("mean spread", 3, 2, 1),
        ("mean spread", 4, 7, 2),
        ("mean spread", 15, 10, 3),
        ("edges", 1, 3, 2),
        ("edges", 4, 1, 2),
    ):
        W, X = (rng.normal(size=(n, n_features)).round(1) for n in (n_models, n_rows))
        yield _spread_case(criteria, W, X)
    yield _spread_case("edges", rng.integers(-9, 9, (7, 2)), rng.integers(1, 9, (5, 2)))
    mixed = [rng.integers(1, 9, 1), rng.integers(1, 9, 1) + 0.5]  # integers, and then floats
    yield _spread_case("edges", mixed, np.c_[[1, 3]])


def _working(W: Any, X: np.ndarray) -> Iterator[str]:
    for row, predictions in enumerate(X @ np.transpose(W)):
        mean = predictions.mean()
        squares = (predictions - mean) ** 2
        yield f"row {row}: the models predict {brief(predictions)}, with mean {brief(mean)}"
        yield (
            f"    squared distances {brief(squares)}, with mean {brief(squares.mean())} "
            f"and root {brief(predictions.std())}"
        )


PREDICT_WITH_SPREAD = Question(
    "predict_with_spread",
    "spread",
    (
        Criterion("mean", "the mean over the models", 3.5, equals_in(0)),
        Criterion("spread", "their standard deviation", 3.5, equals_in(1)),
        Criterion("edges", "one model, one row, and predictions that are integers", 2),
    ),
    _spread_case("mean spread", np.array([[1.0], [3.0]]), np.array([[1.0], [2.0], [5.0]])),
    _spread_cases,
    equals_expected,
    (
        Mistake(
            "wrong-axis",
            "The mean and the spread must each have shape (rows,). Average over the models, not "
            "over the rows or over everything, and leave no extra axis.",
            when=lambda value, X: (
                isinstance(value, tuple | list)
                and len(value) == 2
                and any(np.shape(part) != (len(X),) for part in value)
            ),
        ),
        Mistake(
            "variance-not-std",
            "The spread is the variance. The standard deviation is its square root.",
            lambda table: table.var(axis=0),
            part=1,
        ),
        Mistake(
            "divides-by-m-minus-1",
            "Your spread divides by one less than the number of models. It must divide by their "
            "number, as NumPy does by default.",
            lambda table: table.std(axis=0, ddof=1),
            part=1,
        ),
        Mistake(
            "standard-error",
            "The spread is too small by the square root of the number of models. Divide by their "
            "number once, inside the root, and not again or after it.",
            lambda table: table.std(axis=0) / len(table) ** 0.5,
            part=1,
        ),
        Mistake(
            "absolute-deviation",
            "The spread is the mean distance from the mean. For a standard deviation, average the "
            "squared distances, and take the root last.",
            lambda table: np.abs(table - table.mean(axis=0)).mean(axis=0),
            part=1,
        ),
        Mistake(
            "not-the-mean",
            "The first result is the sum or the median of the predictions, not their mean.",
            lambda table: either(table.sum(axis=0), np.median(table, axis=0)),
            part=0,
        ),
        Mistake(
            "divided-by-rows",
            "A sum over the models is divided by the number of rows. Divide it by the number of "
            "models.",
            lambda table, X: table.sum(axis=0) / len(X),
            part=0,
        ),
        Mistake(
            "one-model-only",
            "Only one model's predictions are used. Is the list of predictions replaced inside "
            "the loop, or is the `return` inside it?",
            lambda table: either(table[0], table[-1], table[-1] / len(table)),
            part=0,
        ),
        Mistake(
            "model-left-out",
            "The first model or the last is left out. Check where the loop starts and stops.",
            lambda table: either(table[1:].mean(axis=0), table[1:].sum(axis=0) / len(table)),
            lambda table: either(table[:-1].mean(axis=0), table[:-1].sum(axis=0) / len(table)),
            part=0,
        ),
        Mistake(
            "squares-not-averaged",
            "The squared distances are added but not averaged. Divide by the number of models "
            "before taking the root.",
            lambda table: table.std(axis=0) * len(table) ** 0.5,
            part=1,
        ),
        Mistake(
            "mean-not-subtracted",
            "The predictions themselves are squared. Square their distances from the mean.",
            lambda table: (table**2).mean(axis=0) ** 0.5,
            part=1,
        ),
        Mistake(
            "distances-cancel",
            "The spread is always 0. Distances from the mean add up to 0, so square each one "
            "before adding them.",
            lambda X: np.zeros(len(X)),
            part=1,
        ),
        Mistake(
            "range-not-std",
            "The spread is the distance from the lowest prediction to the highest. The standard "
            "deviation is wanted.",
            lambda table: either(np.ptp(table, axis=0), np.ptp(table, axis=0) / 2),
            part=1,
        ),
        Mistake(
            "one-overall-mean",
            "The distances are measured from the mean of the whole table. Each row of `X` has a "
            "mean of its own.",
            lambda table: ((table - table.mean()) ** 2).mean(axis=0) ** 0.5,
            part=1,
        ),
        ROW_NOT_TABLE,
        Mistake(
            "one-model-or-row",
            "The function fails for one model or one row. One model has a spread of 0, and both "
            "results still have shape (rows,).",
            only="edges",
            needs=lambda W, X: 1 in (len(W), len(X)),
        ),
        Mistake(
            "single-or-integer",
            "The function fails when a model predicts integers. An array of integers cannot hold "
            "a mean, or another model's floats.",
            only="edges",
            needs=lambda W: np.asarray(W[0]).dtype.kind == "i",
        ),
    ),
    shrink=shrinker(_solve, cut(W=0), cut(X=0), cut(1, W=1, X=1), round_numbers("W", "X")),
    working=_working,
    terms={"table": lambda W, X: np.array(W) @ X.T},
)
