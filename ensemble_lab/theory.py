"""Why ensembles work, as code: the error of a vote, diversity, bias and variance.

The formulas for votes are for two classes. An even number of voters can tie; a fair coin then
decides, so a tie counts as half an error.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import numbers, probability, shaped
from ensemble_lab._engine.estimator.validation import check_integer, check_number

__all__ = [
    "Decomposition",
    "bias_variance",
    "correlated_majority_error",
    "disagreement",
    "double_fault",
    "majority_error",
    "mean_correlation",
    "measure_bias_variance",
    "out_of_bag_share",
    "q_statistic",
    "three_classifier_bound",
    "unequal_majority_error",
    "voters_needed",
]

MAX_VOTERS = 10_000_000

# The error of a vote


def majority_error(n_models: int, error_rate: float) -> float:
    """The chance that most of ``n_models`` independent voters are wrong: a binomial tail.

    With ties decided by a coin, 2k voters do exactly as well as 2k - 1. Takes up to ten million.
    """
    n = _voters(n_models)
    e = probability("error_rate", error_rate)
    if e in (0.0, 0.5, 1.0):
        return e
    k = np.arange(n + 1)  # how many voters are wrong
    # The logarithm of C(n, k) e^k (1 - e)^(n - k).
    log_chances = _log_choose(n) + k * np.log(e) + (n - k) * np.log1p(-e)
    return _chance_of_losing(log_chances)


def unequal_majority_error(error_rates: ArrayLike) -> float:
    """As ``majority_error``, for independent voters who each have their own error rate."""
    chances = np.ones(1)  # chances[k]: that exactly k of the voters so far are wrong
    for rate in numbers("error_rates", error_rates, "models").tolist():
        e = probability("Each error rate", rate)
        chances = np.convolve(chances, [1 - e, e])
    with np.errstate(divide="ignore"):
        return _chance_of_losing(np.log(chances))


def correlated_majority_error(n_models: int, error_rate: float, correlation: float) -> float:
    """As ``majority_error``, when each pair of voters' errors has this correlation, from 0 to 1.

    A correlation alone does not fix the answer, so a model is needed. Here each row has its own
    difficulty, drawn from a beta distribution, and voters err independently at that rate. The
    number who are wrong is then beta-binomial.
    """
    n = _voters(n_models)
    e = probability("error_rate", error_rate)
    rho = probability("correlation", correlation)
    if e in (0.0, 1.0) or rho == 1:
        return e
    steps = np.arange(n) * rho / (1 - rho)
    wrong = _log_products(e + steps)
    right = _log_products(1 - e + steps)
    return _chance_of_losing(_log_choose(n) + wrong + right[::-1])


def voters_needed(error_rate: float, target: float) -> int:
    """The fewest independent voters whose majority errs with a chance of at most ``target``."""
    e = probability("error_rate", error_rate)
    target = probability("target", target)
    if e <= target:
        return 1
    if e >= 0.5 or target == 0:
        raise ValueError(f"No number of voters with error rate {e} gets down to {target}.")
    # A binary search on how many pairs of voters join the first voter.
    too_few = 0
    enough = 1
    while majority_error(2 * enough + 1, e) > target:
        too_few = enough
        enough = min(2 * enough, (MAX_VOTERS - 1) // 2)
        if too_few == enough:
            raise ValueError(f"More than {MAX_VOTERS:,} voters would be needed.")
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if majority_error(2 * middle + 1, e) > target:
            too_few = middle
        else:
            enough = middle
    return 2 * enough + 1


def three_classifier_bound(error_rate: float) -> float:
    """The most that three-classifier boosting errs: 3e² - 2e³.

    It holds for two classes, when each learner errs at most e <= 1/2 on the distribution that
    its subset is drawn from.
    """
    e = check_number("error_rate", error_rate, 0, 0.5, "[]")
    return 3 * e**2 - 2 * e**3


def _voters(n_models: int) -> int:
    check_integer("n_models", n_models)
    if n_models > MAX_VOTERS:
        raise ValueError(f"n_models can be at most {MAX_VOTERS:,}, got {n_models:,}.")
    return int(n_models)


def _log_products(factors: np.ndarray) -> np.ndarray:
    """The logarithm of the product of the first 0, 1, 2, ... factors."""
    return np.concatenate([[0.0], np.cumsum(np.log(factors))])


def _log_choose(n: int) -> np.ndarray:
    """ln C(n, k) for k from 0 to n. The numbers themselves overflow from n = 1030."""
    k = np.arange(n)
    return _log_products((n - k) / (k + 1))


def _chance_of_losing(log_chances: np.ndarray) -> float:
    """The vote's error, from ln P(k voters are wrong) for each k, known up to a constant."""
    chances = np.exp(log_chances - log_chances.max())
    n = len(chances) - 1
    tie = chances[n // 2] if n % 2 == 0 else 0.0
    most_are_wrong = chances[n // 2 + 1 :].sum()
    error = (most_are_wrong + tie / 2) / chances.sum()
    return min(1.0, float(error))


# Diversity. Each measure is a mean over the pairs of models, from an array (models, samples).


def disagreement(predictions: ArrayLike) -> float:
    """The share of samples on which two models give different labels. Higher is more diverse."""
    predictions = _several("predictions", predictions)
    return _mean_over_pairs(np.array([(predictions != row).mean(axis=1) for row in predictions]))


def double_fault(predictions: ArrayLike, y: ArrayLike) -> float:
    """The share of samples on which two models are both wrong. Lower is more diverse."""
    wrong = _errors(predictions, y)
    return _mean_over_pairs(wrong @ wrong.T / wrong.shape[1])


def q_statistic(predictions: ArrayLike, y: ArrayLike) -> float:
    """Yule's Q, from -1 to 1: 0 for independent errors, 1 for errors on the same samples.

    It is undefined for a model that is always right or always wrong. Such pairs are left out,
    and the result is NaN if none remains.
    """
    wrong = _errors(predictions, y)
    right = 1 - wrong
    alike = (right @ right.T) * (wrong @ wrong.T)
    unlike = (right @ wrong.T) * (wrong @ right.T)
    with np.errstate(invalid="ignore"):
        return _mean_over_pairs((alike - unlike) / (alike + unlike))


def mean_correlation(values: ArrayLike) -> float:
    """The correlation between two models' ``values``: their residuals, or ``predictions != y``.

    Models whose values never vary are left out, and the result is NaN if no pair remains.
    """
    values = numbers("values", _several("values", values), "models", "samples")
    varying = values[np.ptp(values, axis=1) > 0]
    return _mean_over_pairs(np.corrcoef(varying)) if len(varying) > 1 else math.nan


def _several(name: str, values: ArrayLike) -> np.ndarray:
    values = shaped(name, values, "models", "samples")
    if len(values) < 2 or values.size == 0:
        raise ValueError(f"{name} needs two or more models and a sample, got shape {values.shape}.")
    return values


def _errors(predictions: ArrayLike, y: ArrayLike) -> np.ndarray:
    predictions = _several("predictions", predictions)
    y = shaped("y", y, "samples")
    if predictions.shape[1] != len(y):
        raise ValueError(f"predictions has {predictions.shape[1]} samples but y has {len(y)}.")
    return (predictions != y).astype(float)


def _mean_over_pairs(matrix: np.ndarray) -> float:
    pairs = matrix[np.triu_indices(len(matrix), k=1)]
    return math.nan if np.isnan(pairs).all() else float(np.nanmean(pairs))


# Bias and variance, for squared loss


class Decomposition(NamedTuple):
    """What ``measure_bias_variance`` found. ``predictions`` has shape (data sets, points)."""

    squared_bias: float
    variance: float
    noise: float
    error: float
    predictions: np.ndarray


def bias_variance(predictions: ArrayLike, truth: ArrayLike) -> tuple[float, float]:
    """``(squared_bias, variance)``, from (data sets, points) and the noise-free truth (points,).

    Each is a mean over the points. The variance divides by the number of data sets, so the two
    add up exactly to the mean squared distance from the truth.
    """
    predictions = numbers("predictions", predictions, "data sets", "points")
    truth = numbers("truth", truth, "points")
    if predictions.shape[1] != len(truth):
        raise ValueError(f"predictions has {predictions.shape[1]} points, truth has {len(truth)}.")

    mean_prediction = predictions.mean(axis=0)
    squared_bias = (mean_prediction - truth) ** 2
    variance = ((predictions - mean_prediction) ** 2).mean(axis=0)
    return float(squared_bias.mean()), float(variance.mean())


def measure_bias_variance(
    learn: Callable[[np.ndarray, np.ndarray], Callable[[np.ndarray], np.ndarray]],
    make_data: Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]],
    truth: Callable[[np.ndarray], np.ndarray],
    n_rows: int,
    rng: np.random.Generator,
    *,
    n_datasets: int = 100,
    n_points: int = 2000,
) -> Decomposition:
    """Train on ``n_datasets`` fresh sets of ``n_rows`` rows, and split up the test error.

    ``learn(X, y)`` returns a function that predicts, ``make_data(n, rng)`` draws ``(X, y)``, and
    ``truth(X)`` is the noise-free target. ``error`` is measured on ``n_points`` noisy test rows,
    apart from the three terms, so it equals their sum only to within sampling error.
    """
    check_integer("n_datasets", n_datasets)
    check_integer("n_points", n_points)

    X_test, y_test = make_data(n_points, rng)
    of_each_model = []
    for _ in range(n_datasets):
        X, y = make_data(n_rows, rng)
        model = learn(X, y)
        of_each_model.append(model(X_test))
    predictions = np.array(of_each_model)
    squared_bias, variance = bias_variance(predictions, truth(X_test))
    noise = float(np.mean((y_test - truth(X_test)) ** 2))
    error = float(np.mean((y_test - predictions) ** 2))
    return Decomposition(squared_bias, variance, noise, error, predictions)


def out_of_bag_share(n: int, fraction: float = 1.0) -> float:
    """The expected share of ``n`` rows that ``round(fraction * n)`` draws with replacement miss."""
    n = check_integer("n", n)
    fraction = check_number("fraction", fraction)
    return (1 - 1 / n) ** round(fraction * n)
