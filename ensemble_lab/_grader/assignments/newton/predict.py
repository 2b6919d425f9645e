"""`predict_newton_boosting`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.newton.stumps import probability, scores_of, stump_values
from ensemble_lab._grader.judging.common_mistakes import sum_mistakes
from ensemble_lab._grader.judging.compare import brief, equals_expected
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import Inputs, cut, shrinker, subsets


def _predict(start: float, stumps: Any, X: np.ndarray, rate: float) -> np.ndarray:
    return probability(scores_of(start, stumps, X, rate))


def _case(criteria: str, start: float, stumps: Any, X: Any, rate: float) -> Case:
    X = np.asarray(X, dtype=float)
    inputs = {"start": start, "stumps": stumps, "X": X, "learning_rate": rate}
    return Case(criteria, inputs, _predict(start, stumps, X, rate))


def _cases(rng: Generator) -> Iterator[Case]:
    def case(criteria: str, n_rows: int, n_stumps: int, rate: float, shift: float = 0.5) -> Case:
        X = rng.permuted(np.tile(np.c_[:n_rows], 2), axis=0)
        stumps = []
        for number in range(n_stumps):
            threshold = float(rng.integers(max(n_rows - 1, 1))) + shift
            left, right = rng.permutation([-1, 1]) * rng.uniform(0.3, 1.5, 2)
            stumps.append(
                ((number + 1) % 2, threshold, round(float(left), 1), round(float(right), 1))
            )
        return _case(criteria, round(rng.uniform(0.3, 0.9), 1), stumps, X, rate)

    for n_rows, n_stumps in (3, 1), (3, 2), (9, 5):
        yield case("sum", n_rows, n_stumps, 1.0)
        yield case("rate", n_rows, n_stumps, round(rng.uniform(0.1, 0.4), 1))
    yield case("edges", 3, 0, 1.0)
    yield case("edges", 1, 2, 1.0)
    yield case("edges", 4, 1, 1.0, shift=0.0)


def _fewer_stumps(inputs: Inputs) -> Iterator[Inputs]:
    stumps = inputs["stumps"]
    for kept in subsets(len(stumps), least=1):
        yield {"stumps": [stumps[number] for number in kept]}


def _working(start: float, stumps: Any, X: np.ndarray, rate: float) -> Iterator[str]:
    for number, stump in enumerate(stumps):
        yield f"stump {number} gives the rows the values {brief(stump_values(stump, X))}"
    scores = scores_of(start, stumps, X, rate)
    yield f"with the start and the learning rate, the scores are {brief(scores)}"
    yield f"so the probabilities are {brief(probability(scores))}"


_TERMS: dict[str, Formula] = {
    "steps": lambda stumps, X: np.reshape([stump_values(s, X) for s in stumps], (-1, len(X))),
    "scores": lambda start, steps, learning_rate: start + learning_rate * steps.sum(axis=0),
    "result": probability,
}


PREDICT_NEWTON_BOOSTING = Question(
    "predict_newton_boosting",
    "newton-booster",
    (
        Criterion("sum", "the probability from the start and all the stumps", 5),
        Criterion("rate", "a learning rate below 1", 2),
        Criterion("edges", "a value on a threshold, no stumps, and one row", 2),
    ),
    _case("edges", 1.0, [(0, 2.5, -2.0, 2.0)], [[2.5], [4]], 0.5),
    _cases,
    equals_expected,
    (
        Mistake(
            "scores-returned",
            "These are the scores. Turn each into the probability of class 1.",
            lambda scores: scores,
        ),
        Mistake(
            "labels-returned",
            "These are the predicted labels. Return the probability of class 1.",
            lambda scores: (scores > 0).astype(float),
        ),
        Mistake(
            "other-class",
            "These are the probabilities of class 0. Check the sign in the exponent: a high score "
            "must give a probability near 1.",
            lambda expected: 1 - expected,
        ),
        *sum_mistakes("stump", "newton-booster"),
        Mistake(
            "leaves-exchanged",
            "The two leaves are exchanged. Rows with `x <= threshold` get the left value.",
            {"stumps": lambda stumps: [(j, t, right, left) for j, t, left, right in stumps]},
        ),
        Mistake(
            "feature-ignored",
            "Every stump looks at column 0. Each has a feature of its own.",
            {"stumps": lambda stumps: [(0, *stump[1:]) for stump in stumps]},
        ),
        Mistake(
            "on-threshold-goes-right",
            "A row on the threshold goes right. It must go left, as it did in fitting.",
            {"X": lambda X: X + 1e-9},
        ),
        Mistake(
            "no-stumps",
            "The function fails when there are no stumps. Each row then has the score `start`, so "
            "begin with an array that holds it once for each row.",
            only="edges",
            needs=lambda stumps: not stumps,
        ),
    ),
    shrinker(_predict, cut(X=0), _fewer_stumps),
    _working,
    _TERMS,
)
