"""`adaboost_round`, whose alpha and weights each earn their own marks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import brief, equals_in, same
from ensemble_lab._grader.judging.formulas import AnyOf, either
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import Inputs, shrinker, subsets
from ensemble_lab.adaboost import adaboost_round


def _case(criteria: str, weights: Any, wrong: Any) -> Case:
    weights = np.divide(weights, np.sum(weights))
    wrong = np.asarray(wrong, dtype=bool)
    return Case(criteria, {"weights": weights, "wrong": wrong}, adaboost_round(weights, wrong))


def _cases(rng: Generator) -> Iterator[Case]:
    def case(criteria: str, n: int, error: float) -> Case:
        wrong = rng.permutation(n) < max(1, n // 3)
        weights = rng.uniform(0.2, 1, n)
        shares = np.where(wrong, error / weights[wrong].sum(), (1 - error) / weights[~wrong].sum())
        return _case(criteria, weights * shares, wrong)

    yield case("alpha weights", 2, 0.2)
    yield case("alpha weights", 4, rng.uniform(0.3, 0.4))
    yield case("alpha weights", 12, rng.uniform(0.05, 0.2))
    yield _case("edges", [0.25, 0.75], [0, 1])
    yield _case("edges", [0.25, 0.25, 0.5], [0, 0, 1])
    yield _case("edges", [0, 0.25, 0.75, 0], [1, 1, 0, 0])
    yield case("edges", 3, rng.uniform(0.001, 0.002))
    yield case("edges", 7, rng.uniform(0.6, 0.95))


def _alpha(error: float) -> float:
    return np.log((1 - error) / error) / 2


def _in_proportion(products: np.ndarray) -> AnyOf:
    shares = products / products.sum()
    return AnyOf(shares, lambda value: same(value / np.sum(value), shares))


_TERMS: dict[str, Formula] = {
    "e": lambda weights, wrong: weights[wrong].sum(),
    "alpha": lambda expected: expected[0],
    "signs": lambda wrong: np.where(wrong, 1, -1),
    "factors": lambda signs, alpha: np.exp(signs * alpha),
    "products": lambda weights, factors: weights * factors,
    "result": _in_proportion,
}


def _rounder_weights(inputs: Inputs) -> Iterator[Inputs]:
    """Some of the rows or all, with weights of few digits that still sum to 1."""
    weights, wrong = inputs.values()
    for rows in [np.arange(len(wrong)), *subsets(len(wrong))]:
        totals = weights[rows].cumsum()
        for digits in (1, 2, 3) if totals[-1] else ():
            rounded = np.diff((totals / totals[-1]).round(digits), prepend=0).round(digits)
            yield {"weights": rounded, "wrong": wrong[rows]}


def _is_allowed(case: Case) -> bool:
    weights, wrong = case.inputs.values()
    error = weights[wrong].sum()
    if case.criteria == "edges":
        return 0.001 <= error <= 0.999
    return 0.05 <= error < 0.45 and weights.all()


def _working(weights: np.ndarray, wrong: np.ndarray) -> Iterator[str]:
    error = weights[wrong].sum()
    alpha, new_weights = adaboost_round(weights, wrong)
    factors = np.exp(np.where(wrong, alpha, -alpha))
    yield f"the misses weigh {brief(weights[wrong])}, so the error is {brief(error)}"
    yield f"{brief(1 - error)} / {brief(error)} = {brief((1 - error) / error)}"
    yield f"its natural logarithm is {brief(2 * alpha)}, so alpha is {brief(alpha)}"
    yield f"the rows' factors, exp(alpha) for a miss and exp(-alpha) for a hit: {brief(factors)}"
    yield f"the products: {brief(weights * factors)}, with sum {brief(weights @ factors)}"
    yield f"divided by that sum: {brief(new_weights)}"


ADABOOST_ROUND = Question(
    "adaboost_round",
    "adaboost-round",
    (
        Criterion("alpha", "alpha, from the weighted error", 3.5, equals_in(0)),
        Criterion("weights", "the new weights, which sum to 1", 4, equals_in(1)),
        Criterion("edges", "an error that is tiny, a half or more, and weights of 0", 1.5),
    ),
    _case("alpha weights", [0.1, 0.2, 0.3, 0.4], [0, 1, 0, 0]),
    _cases,
    equals_in(0, 1),
    (
        Mistake(
            "error-not-weighted",
            "The error is the plain share of rows that are wrong. It should be their total weight, "
            "so that rows which earlier members missed count for more.",
            lambda wrong: _alpha(wrong.mean()),
            part=0,
        ),
        Mistake(
            "error-averaged",
            "The weighted error is divided by the number of rows. The weights already sum to 1, "
            "so it is a sum and not a mean.",
            lambda e, wrong: _alpha(e / len(wrong)),
            part=0,
        ),
        Mistake(
            "error-counted",
            "The error is the number of misses, or the mean of their weights. It should be their "
            "total weight.",
            lambda weights, wrong: either(_alpha(weights[wrong].mean()), _alpha(wrong.sum())),
            part=0,
        ),
        Mistake(
            "alpha-brackets",
            "The brackets in alpha are misplaced. Divide the whole of 1 minus the error by the "
            "error, take the logarithm of that, and halve it last.",
            lambda e: np.log(1 - e) / e / 2,
            lambda e: np.log((1 - e) / e / 2),
            lambda e: np.log(1 - e / e) / 2,
            lambda e: np.log(1 - e) / np.log(e) / 2,
            lambda e: 1 / (2 * np.log((1 - e) / e)),
            lambda e: np.log(1 / e) / 2,
            part=0,
        ),
        Mistake(
            "logarithm-missing",
            "Alpha has no logarithm in it.",
            lambda e: either((1 - e) / e / 2, np.sqrt((1 - e) / e)),
            part=0,
        ),
        Mistake(
            "error-not-alpha",
            "The first result is the weighted error. Alpha is wanted.",
            lambda e: e,
            part=0,
        ),
        Mistake(
            "half-missing",
            "Alpha is twice too large. Some books leave out the half, but this contract has it.",
            lambda alpha: 2 * alpha,
            part=0,
        ),
        Mistake(
            "not-natural-log",
            "The logarithm has the wrong base. Alpha uses the natural one, which `exp` undoes.",
            lambda alpha: either(alpha / np.log(2), alpha / np.log(10)),
            part=0,
        ),
        Mistake(
            "alpha-sign",
            "Alpha has the wrong sign. Is the fraction upside down, or does the error add up the "
            "hits? `wrong` is true for the misses, and alpha is positive for an error below a "
            "half.",
            lambda alpha: -alpha,
            part=0,
        ),
        Mistake(
            "not-normalised",
            "The new weights are in the right proportions, but do not sum to 1. Divide them by "
            "their own sum, after the update.",
            when=lambda value, result: result.allows(value[1]) and not same(sum(value[1]), 1.0),
        ),
        Mistake(
            "update-flipped",
            "The update runs backwards. If the error is below a half, the misses gain weight "
            "and the hits lose it.",
            {"signs": lambda signs: -signs},
            {"signs": lambda wrong: -1 * wrong},
            part=1,
        ),
        Mistake(
            "one-side-updated",
            "Only the misses are changed, or only the hits, so the update is half as strong as it "
            "should be. Afterwards the misses must hold exactly half of the weight.",
            {"signs": lambda wrong: 1 * wrong},
            part=1,
        ),
        Mistake(
            "update-doubled",
            "The update is twice as strong as it should be. The exponent is alpha for a miss and "
            "minus alpha for a hit, and afterwards the misses hold exactly half of the weight.",
            {"signs": lambda signs: 2 * signs},
            part=1,
        ),
        Mistake(
            "weights-unchanged",
            "The weights keep their old proportions. Do misses and hits get the same factor, or "
            "are the old weights returned?",
            {"factors": 1},
            part=1,
        ),
        Mistake(
            "exp-missing",
            "The weights are changed by alpha itself. Each is multiplied by the exponential of "
            "alpha, or of minus alpha.",
            {"factors": lambda signs, alpha: signs * alpha},
            {"factors": lambda signs, alpha: alpha**signs},
            {"factors": lambda signs, alpha: 1 + signs * alpha},
            {"factors": lambda wrong, alpha: np.where(wrong, alpha, 1)},
            {"products": lambda weights, signs, alpha: weights + signs * alpha},
            part=1,
        ),
        Mistake(
            "factor-added",
            "The factors are added to the weights. Multiply by them.",
            {"products": lambda weights, factors: weights + factors},
            part=1,
        ),
        Mistake(
            "alpha-missing",
            "The exponent leaves out alpha.",
            {"alpha": 1},
            part=1,
        ),
        Mistake(
            "hits-lose-everything",
            "The hits get a weight of 0. They keep their weight, multiplied by a factor below 1.",
            {"factors": lambda wrong: wrong},
            part=1,
        ),
        Mistake(
            "old-weights-forgotten",
            "The new weights depend only on this round. Multiply the old ones, which remember all "
            "the earlier rounds.",
            {"products": lambda factors: factors},
            part=1,
        ),
        Mistake(
            "error-of-a-half-or-more",
            "The function fails when the error is a half or more. The same formulas hold then, "
            "and alpha is 0 or negative: do not clip it, stop early, or reverse the member.",
            only="edges",
            needs=lambda e: e >= 0.5,
        ),
        Mistake(
            "tiny-error",
            "The function fails when the error is tiny. Do not clip it, round it, or add anything "
            "to it.",
            only="edges",
            needs=lambda e: e < 0.1,
        ),
        Mistake(
            "extreme-error",
            "The function fails for an unusual round. The same formulas hold for every error "
            "between 0 and 1, and for weights of 0: do not clip or round anything.",
            only="edges",
        ),
    ),
    shrink=shrinker(adaboost_round, _rounder_weights, allowed=_is_allowed),
    working=_working,
    terms=_TERMS,
)
