"""`predict_gradient_boosting`, on linear models."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.bagging.predict_with_spread import (
    LINEAR_MODELS,
    ROW_NOT_TABLE,
)
from ensemble_lab._grader.judging.common_mistakes import sum_mistakes
from ensemble_lab._grader.judging.compare import brief, equals_expected
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import choose, cut, round_numbers, shrinker
from ensemble_lab._worker.probes.boosting import staged
from ensemble_lab.gradient_boosting import predict_gradient_boosting

_solve = partial(staged, predict_gradient_boosting)


def _predict_case(criterion: str, start: float, W: Any, X: Any, learning_rate: float) -> Case:
    inputs = {"start": start, "W": W, "X": X, "learning_rate": learning_rate}
    call = f"{LINEAR_MODELS}\npredict_gradient_boosting(start, models, X, learning_rate)"
    expected = _solve(start, W, X, learning_rate)
    return Case(criterion, inputs, expected, "boosting.staged", call=call)


def _predict_cases(rng: Generator) -> Iterator[Case]:
    for criterion, n_models, n_rows, rate in (
        ("sum", 2, 3, 1.0),
        ("sum", 6, 8, 1.0),
        ("shrinkage", 2, 3, 0.5),
        ("shrinkage", 7, 5, round(rng.uniform(0.05, 0.4), 2)),
        ("edges", 0, 3, 1.0),
        ("edges", 1, 2, 1.0),
        ("edges", 3, 1, 1.0),
    ):
        d = 1 if n_rows < 4 else 2
        W = rng.integers(1, 9, (n_models, d)) / 2
        X = rng.permutation(n_rows * d).reshape(-1, d)
        yield _predict_case(criterion, int(rng.integers(1, 9)) + 0.25, W, X - 0.75, rate)


_TERMS: dict[str, Formula] = {
    "steps": lambda W, X: W @ X.T,
    "result": lambda start, steps, learning_rate: start + learning_rate * steps.sum(axis=0),
}


def _shrunk_in_turn(start: float, steps: np.ndarray, learning_rate: float) -> Any:
    first = np.full(steps.shape[1], start)
    return reduce(lambda total, step: learning_rate * (total + step), steps, first)


def _working(start: float, W: np.ndarray, X: np.ndarray, rate: float) -> Iterator[str]:
    total = np.full(len(X), start)
    yield f"the start, for every row: {brief(total)}"
    for number, step in enumerate(W @ X.T):
        total = total + rate * step
        yield f"model {number} predicts {brief(step)}; adding {rate:g} of that gives {brief(total)}"


PREDICT_GRADIENT_BOOSTING = Question(
    "predict_gradient_boosting",
    "shrinkage",
    (
        Criterion("sum", "the start plus the models' predictions", 4),
        Criterion("shrinkage", "a learning rate below 1", 3.5),
        Criterion("edges", "no models, one model and one row", 1.5),
    ),
    _predict_case("shrinkage", 5.0, np.array([[2.0], [-1.0]]), np.c_[[1.0, 2, 4]], 0.5),
    _predict_cases,
    equals_expected,
    (
        *sum_mistakes("model", "residuals"),
        Mistake(
            "last-model-only",
            "Only the last model counts. Add each model to a running total.",
            {"steps": slice(-1, None), "start": 0},
            section="residuals",
        ),
        Mistake(
            "summed-over-rows",
            "Every row gets the same total, since the sum runs over the rows as well. Give it an "
            "`axis`.",
            {"steps": lambda steps, X: np.full((1, len(X)), steps.sum())},
            section="residuals",
        ),
        Mistake(
            "start-repeated",
            "The start is added once for every model. It counts only once.",
            {"start": lambda start, steps: len(steps) * start},
            section="residuals",
        ),
        Mistake(
            "total-shrunk-each-round",
            "The whole running total is multiplied by the learning rate in each round. Shrink "
            "only the new model.",
            _shrunk_in_turn,
        ),
        Mistake(
            "rate-misapplied",
            "The learning rate is squared, divided by, or added. Multiply each model's prediction "
            "by it, once.",
            {"learning_rate": lambda learning_rate: learning_rate**2},
            {"learning_rate": lambda learning_rate: 1 / learning_rate},
            lambda start, steps, learning_rate: start + (learning_rate + steps).sum(axis=0),
        ),
        Mistake(
            "rate-decays",
            "Later models are shrunk more than earlier ones. Every model gets the same learning "
            "rate.",
            lambda start, steps, learning_rate: (
                start + learning_rate ** np.r_[: len(steps)] @ steps
            ),
            {"steps": lambda steps, learning_rate: learning_rate ** np.c_[: len(steps)] * steps},
        ),
        Mistake(
            "fractions-dropped",
            "The start has lost its fraction, as it does in an array of integers.",
            {"start": lambda start: int(start)},
        ),
        ROW_NOT_TABLE,
        Mistake(
            "no-models",
            "The function fails with no models, one model or one row. The result always has one "
            "value for each row of `X`. With no models, each value is the start.",
            only="edges",
        ),
    ),
    shrink=shrinker(
        _solve,
        cut(W=0),
        cut(X=0),
        cut(1, W=1, X=1),
        round_numbers("start", "W", "X"),
        choose("learning_rate", 0.5),
    ),
    working=_working,
    terms=_TERMS,
)
