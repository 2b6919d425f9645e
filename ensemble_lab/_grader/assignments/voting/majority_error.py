"""`majority_error`, the tail of a binomial distribution."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, SupportsInt

import numpy as np
from numpy.random import Generator

from ensemble_lab import theory
from ensemble_lab._grader.judging.compare import brief, equals_expected
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import choose, shrinker


def _error_case(criterion: str, n_models: SupportsInt, error_rate: float) -> Case:
    inputs = {"n_models": int(n_models), "error_rate": round(float(error_rate), 3)}
    return Case(criterion, inputs, theory.majority_error(int(n_models), inputs["error_rate"]))


def _error_cases(rng: Generator) -> Iterator[Case]:
    for n_models in 3, 5, 7, 11, 15:
        yield _error_case("few", n_models, rng.uniform(0.15, 0.45))
    for half in rng.integers(15, 30), rng.integers(90, 110), 250:
        yield _error_case("many", 2 * half + 1, rng.uniform(0.44, 0.49))
    yield _error_case("many", 101, rng.uniform(0.01, 0.1))
    yield _error_case("edges", 501, rng.uniform(0.85, 0.95))
    yield _error_case("edges", 1, rng.uniform(0.05, 0.45))
    for error_rate in 0, 0.5, 1, rng.uniform(0.55, 0.7), rng.uniform(0.7, 0.9):
        yield _error_case("edges", 2 * rng.integers(1, 6) + 1, error_rate)


#: Of n voters with the error rate e, k are wrong.
_TERMS: dict[str, Formula] = {
    "n": lambda n_models: n_models,
    "e": lambda error_rate: error_rate,
    "k": lambda n: np.arange(n // 2 + 1, n + 1),
    "ways": lambda n, k: np.array([float(math.comb(n, i)) for i in k]),
    "wrong": lambda k, e: e**k,
    "right": lambda n, k, e: (1 - e) ** (n - k),
    "result": lambda ways, wrong, right: np.sum(ways * wrong * right),
}


def _is_approximate(case: Case, value: Any) -> bool:
    """Close, but not simply rounded, which is a pattern of its own."""
    is_rounded = any(value == round(case.expected, digits) for digits in (2, 3, 4))
    return not is_rounded and abs(value - case.expected) < min(0.04, 0.005 + case.expected / 3)


def _working(n: int, e: float) -> Iterator[str]:
    least = n // 2 + 1
    yield f"the vote is wrong if {least} or more of the {n} voters are wrong"
    for k in range(least, min(n, least + 5) + 1):
        ways = math.comb(n, k)
        all_wrong = e**k
        all_right = (1 - e) ** (n - k)
        yield (
            f"{k} wrong and {n - k} right: {ways:.8g} {'way' if ways == 1 else 'ways'} "
            f"x {all_wrong:.4g} x {all_right:.4g} = {ways * all_wrong * all_right:.4g}"
        )
    if n > least + 5:
        yield f"and so on, up to {n} wrong"
    yield f"the sum is {brief(theory.majority_error(n, e))}"


MAJORITY_ERROR = Question(
    "majority_error",
    "binomial-tail",
    (
        Criterion("few", "the exact probability, for 3 to 15 voters", 5),
        Criterion("many", "up to 501 voters", 3),
        Criterion("edges", "one voter, and error rates of 0, 1/2 and above", 2),
    ),
    _error_case("few", 3, 0.3),
    _error_cases,
    partial(equals_expected, atol=1e-9),
    (
        Mistake(
            "chance-of-being-right",
            "This is the probability that the majority is right. The error rate and its "
            "complement have changed places, or the other tail is summed.",
            {"k": lambda n: np.arange(n // 2 + 1)},
        ),
        Mistake(
            "tail-starts-wrong",
            "The sum starts one term too early: it includes a number of wrong voters that is "
            "under half. Of 5 voters, 3 are the smallest majority, and `5 // 2` and `round(5 / "
            "2)` are both 2.",
            {"k": lambda n: np.arange(n // 2, n + 1)},
            {"k": lambda n: np.arange(round(n / 2), n + 1)},
            {"k": lambda n: np.arange(n // 2, n)},
        ),
        Mistake(
            "tail-starts-late",
            "The sum starts one term too late, and leaves out the smallest majority. Of 5 voters, "
            "that is 3.",
            {"k": slice(1, None)},
            {"k": lambda n: np.arange(round(n / 2) + 1, n + 1)},
        ),
        Mistake(
            "whole-distribution",
            "The sum includes votes that the majority gets right. Add only the terms in which "
            "more than half of the voters are wrong.",
            {"k": lambda n: np.arange(n + 1)},
            {"k": lambda n: np.arange(1, n + 1)},
        ),
        Mistake(
            "last-term-missing",
            "The case in which every voter is wrong is left out. `range` stops before its end.",
            {"k": slice(-1)},
        ),
        Mistake(
            "one-term-only",
            "Only the smallest majority is counted. The vote is lost for every number of wrong "
            "voters from there up to all of them, so add a term for each.",
            {"k": slice(1)},
        ),
        Mistake(
            "last-term-only",
            "The result is only the probability that every voter is wrong. Is there an `=` where "
            "the total should grow? Or are the two arguments of `comb` exchanged, which makes the "
            "other terms 0?",
            {"k": slice(-1, None)},
        ),
        Mistake(
            "no-binomial-coefficient",
            "Each term is the probability that one particular set of voters is wrong. It has to be "
            "multiplied by the number of such sets.",
            {"ways": 1},
        ),
        Mistake(
            "right-voters-ignored",
            "A term has the probability that some voters are wrong, but not the probability that "
            "the others are right. It needs both factors.",
            {"right": 1},
        ),
        Mistake(
            "wrong-exponent",
            "An exponent is wrong. With k voters wrong, the error rate is a factor k times, and "
            "its complement once for each of the other voters.",
            {"right": lambda n, e: (1 - e) ** n},
            {"right": lambda k, e: (1 - e) ** k},
            {"right": lambda e: 1 - e},
            {"right": lambda n, k, e: (1 - e) ** (n - k + 1)},
            {"right": lambda n, k, e: (1 - e) ** (n - k - 1)},
            {"right": lambda n, k, e: (1 - e) ** (k - n)},
            {"wrong": lambda n, e: e**n},
            {"wrong": lambda e: e},
        ),
        Mistake(
            "product-for-power",
            "A probability is multiplied by a count, where it should be raised to that power with "
            "`**`.",
            {"wrong": lambda k, e: e * k, "right": lambda n, k, e: (1 - e) * (n - k)},
            {"wrong": lambda k, e: e * k},
            {"right": lambda n, k, e: (1 - e) * (n - k)},
        ),
        Mistake(
            "brackets-misplaced",
            "A pair of brackets is missing or misplaced in the term. A power binds more tightly "
            "than a minus, so both the complement and its exponent need brackets.",
            {"right": lambda n, k, e: 1 - e ** (n - k)},
            lambda ways, wrong, n, k, e: np.sum(ways * wrong * (1 - e) ** n - k),
            lambda ways, wrong, n, k, e: np.sum(ways * wrong * 1 - e ** (n - k)),
        ),
        Mistake(
            "factors-added",
            "The parts of one term are added. The voters are independent, so their probabilities "
            "are multiplied.",
            lambda ways, wrong, right: np.sum(ways * (wrong + right)),
            lambda ways, wrong, right: np.sum(ways * wrong + right),
            lambda ways, wrong, right: np.sum(ways + wrong * right),
        ),
        Mistake(
            "orders-counted",
            "The number of ways is too large. It counts sets of wrong voters, in no order, so n! "
            "is divided by both k! and (n - k)!. Are there brackets around the whole denominator?",
            {"ways": lambda n, k: [float(math.perm(n, i)) for i in k]},
            {"ways": lambda n, k: [float(math.perm(n, n - i)) for i in k]},
            {"ways": lambda n, k: [float(math.perm(n, n - i) * math.factorial(n - i)) for i in k]},
        ),
        Mistake(
            "rate-not-complemented",
            "The error rate is used for the voters who are right as well. Their probability is 1 "
            "minus the error rate.",
            {"right": lambda n, k, e: e ** (n - k)},
        ),
        Mistake(
            "bound-not-chance",
            "This is Hoeffding's upper bound. The question asks for the exact probability.",
            lambda n, e: math.exp(-2 * n * (0.5 - e) ** 2),
        ),
        Mistake(
            "approximate",
            "The result is close but not exact. Work out the binomial sum itself, with no "
            "simulation, normal approximation or rounding.",
            when=_is_approximate,
        ),
        Mistake(
            "overflow",
            "The sum fails for many voters. Factorials soon overflow floats and NumPy's integers, "
            "but Python's own integers, as from `math.comb`, do not.",
            only="many",
            needs=lambda n: n > 15,
        ),
        Mistake(
            "rate-above-half",
            "The function fails only for error rates of 1/2 and above. The same sum holds there: "
            "do not clip the rate, or replace it with its complement.",
            only="edges",
            needs=lambda n, e: e >= 0.5 and n < 100,
        ),
        Mistake(
            "extreme-rates",
            "The sum fails for a single voter, or for an error rate of 0, 1 or at least 1/2. The "
            "same formula covers them all, but a logarithm of 0 or a division by 0 breaks it. So "
            "does building each term from one as small as 0.1 ** 501, which a float holds as 0.",
            only="edges",
        ),
    ),
    shrink=shrinker(
        theory.majority_error,
        choose("n_models", 3, 5, 7, 21, 51, 101, 201),
        choose("error_rate", 0.1, 0.2, 0.4, 0.6, 0.9),
    ),
    working=_working,
    terms=_TERMS,
)
