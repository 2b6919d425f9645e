"""The formulas, against SciPy, simulation and the figures that the course quotes."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from ensemble_lab import datasets, theory

pytestmark = pytest.mark.filterwarnings("error")


def test_figures_quoted_in_the_course():
    errors = [theory.majority_error(n, 0.45) for n in (3, 11, 101)]
    assert errors == pytest.approx([0.425, 0.367, 0.156], abs=5e-4)
    assert theory.majority_error(501, 0.45) == pytest.approx(0.0124, abs=5e-5)
    assert theory.voters_needed(0.45, 0.05) == 269
    assert theory.unequal_majority_error([0.1, 0.4, 0.4]) == pytest.approx(0.208)
    assert theory.majority_error(3, 0.3) == pytest.approx(1 - 0.784)
    assert theory.three_classifier_bound(0.3) == pytest.approx(0.216)
    assert theory.out_of_bag_share(10) == pytest.approx(0.349, abs=5e-4)
    assert theory.out_of_bag_share(10**6, 0.5) == pytest.approx(math.exp(-0.5))
    mixed = [
        0.8 * theory.majority_error(n, 0.05) + 0.2 * theory.majority_error(n, 0.6) for n in (3, 101)
    ]
    assert mixed == pytest.approx([0.135, 0.196], abs=5e-4)


@pytest.mark.parametrize("n", [1, 3, 51, 501, 2001, 100_001])
def test_binomial_tail(n):
    for e in (0, 0.2, 0.45, 0.499, 0.5, 0.7, 1):
        expected = pytest.approx(stats.binom.sf(n // 2, n, e), rel=1e-7, abs=1e-290)
        assert theory.majority_error(n, e) == expected
        assert theory.majority_error(n + 1, e) == expected
        assert theory.correlated_majority_error(n, e, 0) == expected


def test_unequal_voters():
    rates = np.random.default_rng(0).uniform(0, 0.8, 15)
    assert theory.unequal_majority_error(rates) == pytest.approx(stats.poisson_binom.sf(7, rates))
    assert theory.unequal_majority_error([0, 1]) == 0.5


@pytest.mark.parametrize("rho", [0, 0.05, 0.6, 1])
def test_correlated_voters(rho):
    exact = theory.correlated_majority_error(11, 0.3, rho)
    rng = np.random.default_rng(0)
    difficulty = rng.random(40_000) < 0.3 if rho else np.full(40_000, 0.3)
    if 0 < rho < 1:
        size = 1 / rho - 1
        assert exact == pytest.approx(stats.betabinom.sf(5, 11, 0.3 * size, 0.7 * size))
        difficulty = rng.beta(0.3 * size, 0.7 * size, 40_000)
    wrong = rng.random((11, 40_000)) < difficulty
    assert wrong.mean() == pytest.approx(0.3, abs=0.01)
    assert theory.mean_correlation(wrong) == pytest.approx(rho, abs=0.015)
    assert np.mean(wrong.sum(axis=0) > 5) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("e, target", [(0.3, 0.25), (0.4, 1e-6), (0.49, 0.01)])
def test_voters_needed_is_the_fewest(e, target):
    n = theory.voters_needed(e, target)
    assert stats.binom.sf(n // 2, n, e) <= target < stats.binom.sf(n // 2 - 1, n - 2, e)


def test_diversity_of_the_ten_row_table():
    votes, y = datasets.ten_row_table()
    assert theory.disagreement(votes) == pytest.approx(pdist(votes, "hamming").mean())
    assert theory.double_fault(votes, y) == pytest.approx(0.1)
    # SciPy's Yule dissimilarity is 1 - Q.
    assert theory.q_statistic(votes, y) == pytest.approx(1 - pdist(votes == y, "yule").mean())
    assert theory.mean_correlation(votes != y) == pytest.approx(
        1 - pdist(votes, "correlation").mean()
    )
    assert math.isnan(theory.q_statistic([y, y], y)) and math.isnan(theory.mean_correlation([y, y]))


def test_bias_and_variance_of_predicting_the_mean():
    assert theory.bias_variance([[1, 4], [3, 4]], [0, 4]) == (2.0, 0.5)

    def learn(X, y):
        return lambda X: np.full(len(X), y.mean())

    found = theory.measure_bias_variance(
        learn,
        datasets.make_curve,
        datasets.true_curve,
        10,
        np.random.default_rng(0),
        n_datasets=800,
    )
    # The sine has mean square 1/2 and the noise 0.09, and the mean of ten has a tenth of their sum.
    assert found[:3] == pytest.approx((0.5, 0.059, 0.09), rel=0.15)
    assert found.error == pytest.approx(sum(found[:3]), rel=0.05)


@pytest.mark.parametrize(
    "function, arguments, message",
    [
        (theory.majority_error, (0, 0.3), "n_models must be an integer"),
        (theory.majority_error, (3, 45), r"error_rate must be a number in \[0, 1\]"),
        (theory.majority_error, (3, math.nan), "error_rate must be"),
        (theory.majority_error, (10**12, 0.3), "at most 10,000,000"),
        (theory.unequal_majority_error, ([0.1, 2],), "Each error rate"),
        (theory.voters_needed, (0.5, 0.1), "No number of voters"),
        (theory.three_classifier_bound, (0.6,), r"\[0, 0.5\]"),
        (theory.disagreement, ([[1, 0]],), "two or more models"),
        (theory.double_fault, ([[1, 0], [1, 1]], [1]), "2 samples but y has 1"),
        (theory.bias_variance, ([[1, 2]], [1]), "2 points, truth has 1"),
        (theory.out_of_bag_share, (10, 0), "fraction must be"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
