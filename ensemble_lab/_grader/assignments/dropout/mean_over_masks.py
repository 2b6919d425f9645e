"""`mean_over_masks`, on functions with a kink, where the one-pass shortcut fails."""

from collections.abc import Callable, Iterator
from functools import partial
from math import comb
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import dropout
from ensemble_lab._grader.assignments.dropout.dropout_mask import KEEP_AND_DROP
from ensemble_lab._grader.judging.compare import brief, equals_expected, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Formula,
    Mistake,
    Question,
    WrongVersion,
)
from ensemble_lab._grader.judging.shrinking import cut, round_numbers, shrinker
from ensemble_lab._worker.probes.dropout import averaged, relu_unit

_solve = partial(averaged, dropout.mean_over_masks)


def _mean_case(criterion: str, W: Any, b: float, x: Any, keep_prob: float) -> Case:
    W = np.array(W, dtype=float)
    x = np.array(x, dtype=float)
    expected = _solve(W, b, x, keep_prob)
    call = "f = lambda v: np.maximum(v @ W + b, 0)\nmean_over_masks(f, x, keep_prob)"
    inputs = {"W": W, "b": b, "x": x, "keep_prob": keep_prob}
    return Case(criterion, inputs, expected, "dropout.averaged", call=call)


def _mean_cases(rng: Generator) -> Iterator[Case]:
    for criterion, shape, keep_prob in (
        ("half", (2,), 0.5),
        ("half", (3,), 0.5),
        ("half", (6,), 0.5),
        ("chances", (2,), 0.8),
        ("chances", (3,), 0.25),
        ("chances", (5,), round(rng.uniform(0.6, 0.9), 2)),
        ("edges", (1,), 0.5),
        ("edges", (2,), 1.0),
        ("edges", (2, 3), 0.5),
        ("edges", (3, 3), 0.5),
    ):
        # Weights of both signs put the kink among the masks. The bias makes the empty one count.
        W = (rng.integers(2, 9, shape).T * np.resize([1, -1], shape[0])).T / 2
        x = rng.integers(3, 12, shape[0]) / 2
        yield _mean_case(criterion, W, int(rng.integers(1, 5)) / 4, x, keep_prob)
    yield _mean_case("chances", [1, -1, 2], 0.25, rng.permutation([0, 1, 2]), 0.8)


#: `kept`, `dropped`, `chances` and `values` have an entry for each mask.
_TERMS: dict[str, Formula] = {
    "f": relu_unit,
    "p": lambda keep_prob: keep_prob,
    "masks": lambda x, p: np.array([mask for mask, _ in dropout.all_masks(len(x), p)]),
    "kept": lambda masks: masks.sum(axis=1),
    "dropped": lambda x, kept: len(x) - kept,
    "chances": lambda p, kept, dropped: p**kept * (1 - p) ** dropped,
    "values": lambda f, masks, x: f(masks * x),
    "result": lambda chances, values: chances @ values,
}
_COUNTS = (lambda n: n, lambda n: 2 * n, lambda n: n * n)


def _first_masks(count: Callable[[int], int], order: int) -> WrongVersion:
    """The sum over the masks that are the first `count(n)` binary numbers, read in some order."""
    return {"masks": lambda x: (np.c_[: count(len(x))] >> np.arange(len(x))[::order]) % 2}


def _working(W: np.ndarray, b: float, x: np.ndarray, keep_prob: float) -> Iterator[str]:
    for mask, chance in dropout.all_masks(len(x), keep_prob):
        value = relu_unit(W, b)(mask * x)
        yield (
            f"mask {brief(mask.astype(int))} has probability {brief(chance)}; "
            f"f({brief(mask * x)}) = {brief(value)}; the product is {brief(chance * value)}"
        )
    yield f"the sum of the products: {brief(_solve(W, b, x, keep_prob))}"


MEAN_OVER_MASKS = Question(
    "mean_over_masks",
    "mask-average",
    (
        Criterion("half", "the exact mean when keep_prob is a half", 4),
        Criterion("chances", "each mask is weighted by its own probability", 3.5),
        Criterion("edges", "one unit, keep_prob of 1, and an f that returns an array", 1.5),
    ),
    _mean_case("half", [1, -1], 0.0, [1, 1], 0.5),
    _mean_cases,
    equals_expected,
    (
        Mistake(
            "masks-not-weighted",
            "All masks count equally, which is right only when `keep_prob` is a half. A mask's "
            "probability depends on how many units it keeps.",
            lambda values: values.mean(axis=0),
        ),
        Mistake(
            "keep-and-drop-swapped",
            KEEP_AND_DROP,
            {"p": lambda p: 1 - p},
        ),
        Mistake(
            "mean-inside-f",
            "This is `f` of the average input: the one-pass shortcut, exact only for a linear `f`. "
            "Apply `f` under each mask, and average afterwards.",
            lambda f, x, p: either(f(p * x), p * f(x)),
        ),
        Mistake(
            "input-scaled",
            "The masked input is divided by `keep_prob`. This question has no scaling.",
            {"x": lambda x, p: x / p},
        ),
        Mistake(
            "mask-left-out",
            "The mask that drops every unit is left out, or the one that keeps them all. Both "
            "count, and `f` of zeros need not be 0.",
            {"masks": slice(1, None)},
            {"masks": slice(-1)},
            {"masks": slice(1, -1)},
        ),
        Mistake(
            "dropped-units-ignored",
            "A mask's probability takes account only of the units that it keeps. Each dropped "
            "unit has a factor too, and the probabilities of all the masks sum to 1.",
            {"chances": lambda p, kept: p**kept},
        ),
        Mistake(
            "binomial-weights",
            "Each mask is weighted by the probability of keeping that many units, which all the "
            "masks of that size share. One mask's probability has no binomial coefficient.",
            {"chances": lambda chances, x, kept: [comb(len(x), k) for k in kept] * chances},
        ),
        Mistake(
            "mask-ignored",
            "This is `f(x)` itself, so no mask reaches `f`. It must be given `mask * x`.",
            lambda f, x: f(x),
        ),
        Mistake(
            "zeros-taken-for-dropped",
            "An entry of `x` that is 0 is taken for a dropped unit. Count the kept units in the "
            "mask.",
            {"kept": lambda masks, x: np.count_nonzero(masks * x, axis=1)},
        ),
        Mistake(
            "input-scaled-down",
            "The masked input is multiplied by `keep_prob`, or the result is scaled by it. This "
            "question has no scaling.",
            {"x": lambda x, p: x * p},
            lambda expected, p: either(expected / p, expected * p),
        ),
        Mistake(
            "x-left-out",
            "`f` is given the mask alone. It must be given `mask * x`.",
            {"values": lambda f, masks: f(masks)},
        ),
        Mistake(
            "mask-as-indices",
            "`x` is indexed with a mask of 0 and 1, which picks its first two entries again and "
            "again. Multiply by the mask.",
            {"values": lambda f, x, masks: f(x[masks.astype(int)])},
        ),
        Mistake(
            "mask-after-f",
            "The mask is applied to what `f` returns. It belongs on the input, as `f(mask * x)`.",
            lambda f, x, masks, chances: chances @ masks * f(x),
        ),
        Mistake(
            "chance-inside-f",
            "The mask's probability is applied to the input of `f`. It weights what `f` returns.",
            lambda f, x, masks, chances: f(chances[:, None] * masks * x).sum(axis=0),
        ),
        Mistake(
            "one-mask-only",
            "The result is one mask's term alone. Is there an `=` where the total should grow, or "
            "a `return` inside the loop?",
            {"masks": slice(1)},
            {"masks": slice(-1, None)},
        ),
        Mistake(
            "chances-added",
            "The parts of a mask's probability are added, or multiplied by counts. The units are "
            "independent, so each contributes one factor to a product.",
            {"chances": lambda p, kept, dropped: p * kept + (1 - p) * dropped},
            {"chances": lambda p, kept, dropped: p**kept + (1 - p) ** dropped},
            {"chances": lambda p, kept, dropped: p * kept * (1 - p) * dropped},
        ),
        Mistake(
            "wrong-exponent",
            "An exponent in a mask's probability is wrong. `keep_prob` is a factor once for each "
            "kept unit, and its complement once for each dropped unit.",
            {"dropped": lambda x: len(x)},
            {"dropped": lambda kept: kept},
            {"dropped": 1},
        ),
        Mistake(
            "chance-carried-over",
            "Each mask's probability goes on from that of the mask before it. Start it from 1 for "
            "every mask.",
            {"chances": lambda chances: chances.cumprod()},
        ),
        Mistake(
            "too-few-masks",
            "Only some of the masks are tried. With n units there are 2 to the power n of them, "
            "and not n, 2n or n squared.",
            *(_first_masks(count, order) for count in _COUNTS for order in (1, -1)),
        ),
        Mistake(
            "wrong-total",
            "The masks' weights do not sum to 1. Weight each value by its mask's probability, add "
            "them, and divide by nothing.",
            lambda values, expected: either(values.sum(axis=0), expected / len(values)),
        ),
        Mistake(
            "array-results",
            "The function fails when `f` returns an array. The mean is then taken entry by entry, "
            "and has the shape of what `f` returns.",
            only="edges",
            needs=lambda W: W.ndim == 2,
        ),
        Mistake(
            "one-unit-or-certain",
            "The function fails for one unit, or for a `keep_prob` of 1. Both follow the same sum "
            "as any other input.",
            only="edges",
            needs=lambda x, p: len(x) == 1 or p == 1,
        ),
        Mistake(
            "units-removed",
            "`f` is given a shorter vector, or a tuple. Dropped units keep their places, as zeros "
            "in an array.",
            raises=r"mismatch in its core dimension",
        ),
        Mistake(
            "sampled",
            "The result is near the mean but not equal to it. Are masks drawn at random? "
            "Go through every mask once.",
            when=lambda case, value: (
                same(value, case.expected, rtol=0.1, atol=0.05)
                and value != np.round(case.expected, 2)
            ),
        ),
    ),
    shrink=shrinker(
        _solve,
        cut(W=0, x=0),
        round_numbers("W", "b", "x"),
        allowed=lambda case: case.inputs["x"].any(),
    ),
    working=_working,
    terms=_TERMS,
)
