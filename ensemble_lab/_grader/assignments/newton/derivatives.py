"""`gradients_and_hessians`, whose two results each earn their own marks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.newton.stumps import probability
from ensemble_lab._grader.judging.compare import brief, equals_in
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, round_numbers, shrinker
from ensemble_lab.hist_gradient_boosting import gradients_and_hessians


def _case(criteria: str, y: Any, scores: Any) -> Case:
    inputs = {"y": np.asarray(y), "scores": np.asarray(scores, dtype=float)}
    return Case(criteria, inputs, gradients_and_hessians(**inputs))


def _cases(rng: Generator) -> Iterator[Case]:
    for n in 2, 5, 20:
        scores = rng.uniform(0.3, 3, n).round(1) * rng.choice([-1, 1], n)
        yield _case("gradients hessians", rng.permutation(n) % 2, scores)
    yield _case("edges", rng.integers(2, size=1), rng.uniform(0.5, 2, 1).round(1))
    yield _case("edges", [1, 1, 1], [0, -1, rng.integers(1, 4)])
    yield _case("edges", [0, 1, 0, 1, 0, 1], [30, 30, -30, -30, rng.integers(6, 9), -7])


def _working(y: np.ndarray, scores: np.ndarray) -> Iterator[str]:
    for row, (g, h) in enumerate(zip(*gradients_and_hessians(y, scores), strict=True)):
        p = brief(probability(scores[row]))
        yield (
            f"row {row}: the score {brief(scores[row])} gives P = {p}. With the label {y[row]}, "
            f"the gradient is {brief(g)} and the hessian is {brief(h)}"
        )


GRADIENTS_AND_HESSIANS = Question(
    "gradients_and_hessians",
    "hessians",
    (
        Criterion("gradients", "the gradients", 4, equals_in(0)),
        Criterion("hessians", "the hessians", 3.5, equals_in(1)),
        Criterion("edges", "one row, one class, and scores far from 0", 1.5),
    ),
    _case("gradients hessians", [1, 1, 0], [0, 2, 2]),
    _cases,
    equals_in(0, 1),
    (
        Mistake(
            "scores-not-converted",
            "The score is used as if it were the probability. It is the log-odds, so turn it into "
            "P first.",
            lambda y, scores: either(scores - y, y - scores),
            part=0,
        ),
        Mistake(
            "other-class",
            "Your P is the probability of class 0. Check the sign in the exponent: a high score "
            "must give a P near 1.",
            {"p": lambda p: 1 - p},
        ),
        Mistake(
            "brackets",
            "Your P is not between 0 and 1. Check the formula: the whole of 1 plus the exponential "
            "is the denominator.",
            {"p": lambda scores: 1 + np.exp(-scores)},
            {"p": lambda scores: 1 / (1 - np.exp(-scores))},
            {"p": lambda scores: np.exp(scores)},
        ),
        Mistake(
            "residual",
            "The gradient has the wrong sign. Yours is the residual, which points the way that "
            "lowers the loss. The gradient points the way that raises it.",
            lambda y, p: y - p,
            part=0,
        ),
        Mistake(
            "derivative-in-p",
            "This is the derivative with respect to P. The booster changes the score, so it needs "
            "the derivative with respect to the score. Use the chain rule.",
            lambda y, p: (p - y) / (p * (1 - p)),
            part=0,
        ),
        Mistake(
            "squared-loss",
            "The gradient has an extra factor of P(1 - P). For the log loss, the chain rule "
            "cancels that factor.",
            lambda y, p: (p - y) * p * (1 - p),
            part=0,
        ),
        Mistake(
            "label-predicted",
            "The gradient uses the predicted label. It needs the predicted probability.",
            lambda y, p: either((p > 0.5) - y, (p >= 0.5) - y),
            part=0,
        ),
        Mistake(
            "averaged",
            "The values are added up or averaged over the rows. Each row keeps its own, because "
            "a histogram will add them up bin by bin.",
            lambda y, p: either(np.mean(p - y), np.sum(p - y), (p - y) / len(y)),
            part=0,
        ),
        Mistake(
            "hessian-from-scores",
            "The hessian is worked out from the score. It is a formula in the probability.",
            lambda scores, p: either(scores * (1 - scores), p * (1 - scores)),
            part=1,
        ),
        Mistake(
            "hessian-from-label",
            "The hessian depends on the label, or on the gradient, which holds the label. It "
            "depends on P alone: the label drops out when you differentiate the gradient.",
            lambda y, p: either(p * (1 - y), y * (1 - p)),
            lambda y, p: either((p - y) ** 2, (p - y) * (1 - (p - y)), (p - y) * (1 - p)),
            part=1,
        ),
        Mistake(
            "hessian-constant",
            "The hessian is the same for every row. That is true of the squared loss. For the log "
            "loss it is the derivative of P, which is small where P is near 0 or 1.",
            lambda y: either(np.ones(len(y)), np.full(len(y), 0.25)),
            part=1,
        ),
        Mistake(
            "hessian-factor-missing",
            "The hessian is not the derivative of P. That has two factors, P and (1 - P). Check "
            "that both are there, and check the brackets.",
            lambda p: either(p, 1 - p, p * p, p * (1 + p), p / (1 - p)),
            part=1,
        ),
        Mistake(
            "hessian-zero",
            "Every hessian is 0. Check the brackets, and that you use P and not the label.",
            lambda p: 0 * p,
            part=1,
        ),
        Mistake(
            "clipped",
            "The function fails only where a score is far from 0. Do not clip the scores or the "
            "probabilities: the same formulas hold there.",
            only="edges",
            needs=lambda scores: np.abs(scores).max() > 3,
        ),
    ),
    shrinker(gradients_and_hessians, cut(y=0, scores=0), round_numbers("scores")),
    _working,
    terms={"p": probability, "result": lambda y, p: (p - y, p * (1 - p))},
)
