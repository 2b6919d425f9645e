"""`bias_variance`, whose two parts each earn their own marks."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ensemble_lab import theory
from ensemble_lab._grader.judging.compare import brief, equals_expected, equals_in, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, round_numbers, shrinker


def _solve(predictions: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    return tuple(theory.bias_variance(predictions, truth))


def _decomposition_case(criteria: str, predictions: np.ndarray, truth: np.ndarray) -> Case:
    inputs = {"predictions": predictions, "truth": truth}
    return Case(criteria, inputs, _solve(predictions, truth))


def _decomposition_cases(rng: Generator) -> Iterator[Case]:
    for criteria, shape in (
        ("bias variance", (3, 2)),
        ("bias variance", (4, 6)),
        ("bias variance", (12, 9)),
        ("edges", (1, 4)),
        ("edges", (5, 1)),
        ("edges", (5, 5)),
    ):
        truth = rng.normal(0, 3, shape[1]).round(1)
        predictions = truth + rng.normal(0, 2, shape[1]) + rng.normal(0, 1.5, shape)
        yield _decomposition_case(criteria, predictions.round(1), truth)
    whole = rng.integers(1, 9, 3)
    yield _decomposition_case("edges", whole + np.array([[0, 1, 4], [1, 4, 5]]), whole)


_TERMS: dict[str, Formula] = {
    "errors": lambda predictions, truth: predictions - truth,
    "mean": lambda predictions: predictions.mean(axis=0),
    "variances": lambda predictions: predictions.var(axis=0),
    "bias": lambda mean, truth: mean - truth,
    "result": lambda bias: np.mean(bias**2),
}


def _working(predictions: np.ndarray, truth: np.ndarray) -> Iterator[str]:
    for point, (column, true) in enumerate(zip(predictions.T, truth, strict=True)):
        mean = column.mean()
        yield f"point {point}: predictions {brief(column)}, mean {brief(mean)}, truth {brief(true)}"
        yield f"    bias {brief(mean - true)}, squared {brief((mean - true) ** 2)}"
        squares = (column - mean) ** 2
        yield f"    squared distances {brief(squares)}, variance {brief(squares.mean())}"
    squared_bias, variance = _solve(predictions, truth)
    yield f"means over the points: squared bias {brief(squared_bias)}, variance {brief(variance)}"


BIAS_VARIANCE = Question(
    "bias_variance",
    "bias-variance",
    (
        Criterion("bias", "the squared bias", 3.5, equals_in(0)),
        Criterion("variance", "the variance", 3.5, equals_in(1)),
        Criterion("edges", "one data set, one point, as many of each, and integers", 2),
    ),
    _decomposition_case("bias variance", np.array([[1.0, 4, 2], [3, 8, 2]]), np.array([2.0, 3, 2])),
    _decomposition_cases,
    equals_expected,
    (
        Mistake(
            "not-averaged",
            "A result has one value for each point, or is their sum. Average over the points, to "
            "get two numbers.",
            when=lambda value, expected, truth: any(
                same(part, right * len(truth))
                or (np.ndim(part) == 1 and same(np.mean(part), right))
                for part, right in zip(value, expected, strict=True)
                if right > 0
            ),
        ),
        Mistake(
            "bias-not-squared",
            "The bias is not squared. It is the squared bias that adds to the variance.",
            lambda bias: either(bias.mean(), -bias.mean(), np.abs(bias).mean()),
            lambda bias: np.sqrt(np.mean(bias**2)),
            part=0,
        ),
        Mistake(
            "averaged-before-squaring",
            "The bias is averaged over the points before it is squared, so that too high at one "
            "point cancels too low at another. Square at each point first.",
            lambda bias: bias.mean() ** 2,
            part=0,
        ),
        Mistake(
            "one-overall-average",
            "The truth is compared with the average of the whole table. Each point has an average "
            "prediction of its own, so give the mean an `axis`.",
            {"mean": lambda predictions: predictions.mean()},
            part=0,
        ),
        Mistake(
            "error-as-bias",
            "The first result is the whole mean squared error, variance included. Bias compares "
            "the truth with the average prediction, so average over the data sets before squaring.",
            lambda errors: np.mean(errors**2),
            part=0,
        ),
        Mistake(
            "variance-about-truth",
            "The variance is measured around the truth, so it includes the bias. Variance is the "
            "scatter around the average prediction, and does not involve the truth.",
            lambda errors: np.mean(errors**2),
            part=1,
        ),
        Mistake(
            "divides-by-one-less",
            "Your variance divides by one less than the number of data sets. It must divide by "
            "their number, so that the two parts add up to the mean squared error.",
            lambda predictions: predictions.var(axis=0, ddof=1).mean(),
            part=1,
        ),
        Mistake(
            "std-not-variance",
            "The second result is a standard deviation. The variance is its square.",
            lambda variances: either(np.sqrt(variances).mean(), np.sqrt(variances.mean())),
            part=1,
        ),
        Mistake(
            "variance-of-the-means",
            "The variance is that of the average predictions, from point to point. At each point "
            "take the variance across the data sets, and then average those.",
            lambda mean, predictions: either(mean.var(), predictions.mean(axis=1).var()),
            part=1,
        ),
        Mistake(
            "distances-not-squared",
            "The distances from the average prediction are not squared one by one. Square each, "
            "and then average them.",
            lambda predictions, mean: either(np.abs(predictions - mean).mean(), 0.0),
            part=1,
        ),
        Mistake(
            "summed-over-data-sets",
            "The squared distances are added over the data sets, but not divided by their number.",
            lambda variances, predictions: variances.mean() * len(predictions),
            part=1,
        ),
        Mistake(
            "variance-squared",
            "The variance is squared again. It is already a mean of squares.",
            lambda variances: either(np.mean(variances**2), variances.mean() ** 2),
            part=1,
        ),
        Mistake(
            "variance-of-all-errors",
            "The variance is that of the errors in the whole table. At each point take the "
            "variance across the data sets, and then average those.",
            lambda errors: either(errors.var(), errors.var(axis=1).mean()),
            part=1,
        ),
        Mistake(
            "not-the-average-prediction",
            "The truth is compared with one data set's prediction, or with a median or a sum. It "
            "should be the mean over all the data sets.",
            {"predictions": slice(1)},
            {"predictions": slice(-1, None)},
            {"mean": lambda predictions: predictions.sum(axis=0)},
            {"mean": lambda predictions: np.median(predictions, axis=0)},
            part=0,
        ),
        Mistake(
            "squared-separately",
            "The square is applied to the wrong thing. Subtract the truth from the average "
            "prediction first, in brackets, and square that difference.",
            lambda mean, truth: either(np.mean(mean**2 - truth**2), np.mean(mean - truth**2)),
            lambda bias: bias.mean() * 2,
            part=0,
        ),
        Mistake(
            "one-point-only",
            "The result comes from one point alone. Is there an `=` where a total should grow, or "
            "a `return` inside the loop?",
            lambda bias: either(bias[0] ** 2, bias[-1] ** 2),
            lambda bias: either(bias[0] ** 2 / len(bias), bias[-1] ** 2 / len(bias)),
            part=0,
        ),
        Mistake(
            "divided-by-data-sets",
            "The sum over the points is divided by the number of data sets. Divide it by the "
            "number of points.",
            lambda bias, predictions: np.sum(bias**2) / len(predictions),
            part=0,
        ),
        Mistake(
            "wrong-axis",
            "A mean or a variance is taken across the points, or over the whole table. At each "
            "point, take it across the data sets, which are the rows.",
            lambda predictions: either(predictions.var(axis=1).mean(), predictions.var()),
            part=1,
            raises="broadcast",
        ),
        Mistake(
            "single-or-integer",
            "The function fails for an unusual table. The rows are always the data sets, even if "
            "there is only one or the table is square, and an array of integers cannot hold a "
            "mean.",
            only="edges",
        ),
    ),
    shrink=shrinker(
        _solve,
        cut(predictions=0),
        cut(predictions=1, truth=0),
        round_numbers("predictions", "truth"),
    ),
    working=_working,
    terms=_TERMS,
)
