"""`compare_bins`, the experiment. Its tables are such that every right booster is the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.newton.bin_edges import has_few_values, quantile_ranges
from ensemble_lab._grader.assignments.newton.stumps import fit, next_splits, probability, scores_of
from ensemble_lab._grader.judging.compare import brief, equals_in
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question
from ensemble_lab._grader.judging.shrinking import choose, cut, shrinker
from ensemble_lab.hist_gradient_boosting import bin_edges

_NAMES = "X", "y", "X_test", "y_test", "bin_counts", "n_rounds", "learning_rate", "l2"


def _chance_of_label(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return np.where(y == 1, p, 1 - p)


def _edges(X: np.ndarray, max_bins: int) -> list[np.ndarray]:
    return [bin_edges(column, max_bins) for column in X.T]


@dataclass(frozen=True)
class _Experiment:
    """The experiment with each step replaceable, to say what a mistaken one returns."""

    rows_to_bin: Callable[..., Any] = lambda X, X_test: X
    prediction_rate: float | None = None
    loss: Callable[..., Any] = lambda y, p: -np.log(_chance_of_label(y, p)).mean()
    refits_on_test: bool = False

    def __call__(self, case: Case, bin_counts: list[int]) -> Any:
        X, y, X_test, y_test, _, *settings = case.inputs.values()
        rate = self.prediction_rate or settings[1]
        train_losses, test_losses = [], []
        for max_bins in bin_counts:
            booster = fit(X, y, _edges(self.rows_to_bin(X, X_test), max_bins), *settings)
            train_losses.append(self.loss(y, probability(scores_of(*booster, X, rate))))
            if self.refits_on_test:
                booster = fit(X_test, y_test, _edges(X_test, max_bins), *settings)
            test_losses.append(self.loss(y_test, probability(scores_of(*booster, X_test, rate))))
        return np.array(train_losses), np.array(test_losses)


def _has_one_answer(*inputs: Any) -> bool:
    """Whether every method of quantiles gives the same edges, and no round has a tie."""
    X, y, _, _, bin_counts, n_rounds, rate, l2 = inputs
    if not 0 < y.mean() < 1:
        return False
    for max_bins in bin_counts:
        by_quantiles = [column for column in X.T if not has_few_values(column, max_bins)]
        if not all(np.array_equal(*quantile_ranges(column, max_bins)) for column in by_quantiles):
            return False
        edges = _edges(X, max_bins)
        _, stumps = fit(X, y, edges, n_rounds, rate, l2)
        for number in range(n_rounds):
            found = next_splits(X, y, edges, stumps[:number], rate, l2)
            gains = [split.gain for split in found] + [0.0, 0.0]
            if gains[0] < max(gains[1], 0) + 1e-3:
                return False
    return True


def _case(criteria: str, *inputs: Any) -> Case:
    case = Case(criteria, dict(zip(_NAMES, inputs, strict=True)))
    return replace(case, expected=_Experiment()(case, case.inputs["bin_counts"]))


def _draw(rng: Generator, n_rows: int, n_features: int, n_test: int) -> tuple[Any, ...]:
    """Columns whose median occurs three times, and test rows that would move the edges."""
    values = 4.0 * np.sort(np.append(np.arange(n_rows - 2), [n_rows // 2 - 1] * 2))
    X = rng.permuted(np.tile(values[:, None], n_features), axis=0)
    y = (X.sum(axis=1) + rng.normal(0, 3, n_rows) > 0.7 * X.mean() * n_features).astype(int)
    X_test = rng.integers(n_rows, 4 * n_rows, (n_test, n_features)) + 0.5
    return X, y, X_test, rng.permutation(n_test) % 2


def _cases(rng: Generator) -> Iterator[Case]:
    def case(criteria: str, shape: tuple[int, int, int], *settings: Any) -> Case:
        while True:
            inputs = *_draw(rng, *shape), *settings
            if _has_one_answer(*inputs):
                return _case(criteria, *inputs)

    yield case("train test", (7, 1, 3), [2, 8], 1, 0.5, 2.0)
    # A small table on which the test rows would move the median, if they were binned too.
    X = np.c_[[1.0, 3, 3, 3, 5]]
    X_test = np.zeros((3, 1))
    yield _case(
        "train test", X, np.array([0, 0, 0, 1, 1]), X_test, np.arange(3) % 2, [2], 1, 1.0, 1.0
    )
    yield case("train test", (7, 1, 5), [2, 8], 2, 0.5, 1.0)
    yield case("train test", (11, 2, 9), [2, 16], 3, 0.4, 2.0)
    yield case("edges", (7, 1, 1), [2], 1, 1.0, 1.0)
    yield case("edges", (9, 2, 3), [32, 2, 16], 2, 1.0, 1.0)


def _working(
    X: Any, y: Any, X_test: Any, y_test: Any, counts: Any, *settings: Any
) -> Iterator[str]:
    for max_bins in counts:
        edges = _edges(X, max_bins)
        start, stumps = fit(X, y, edges, *settings)
        yield f"with at most {max_bins} bins, the training rows give the edges {brief(edges)}"
        yield f"  the start is {brief(start)}, and the stumps are {brief(stumps)}"
        for name, rows, labels in ("training", X, y), ("test", X_test, y_test):
            p = probability(scores_of(start, stumps, rows, settings[1]))
            yield f"  the {name} rows' probabilities of class 1: {brief(p)}"
            yield f"  their log losses: {brief(-np.log(_chance_of_label(labels, p)))}"


COMPARE_BINS = Question(
    "compare_bins",
    "binning",
    (
        Criterion("train", "the mean log loss on the training rows", 3.5, equals_in(0)),
        Criterion("test", "the mean log loss on the test rows", 4, equals_in(1)),
        Criterion("edges", "one test row, and numbers of bins in any order", 1.5),
    ),
    _case(
        "train test",
        np.c_[[1.0, 2, 3, 3, 3, 4, 5]],
        np.array([0, 0, 1, 1, 1, 1, 1]),
        np.c_[[1.0, 3]],
        np.array([0, 1]),
        [2, 8],
        1,
        1.0,
        1.0,
    ),
    _cases,
    equals_in(0, 1),
    (
        Mistake(
            "pairs-returned",
            "The result has a pair for each number of bins. Return two lists instead: all the "
            "training losses, and all the test losses.",
            lambda expected: np.transpose(expected),
        ),
        Mistake(
            "test-rows-binned",
            "The test rows help to choose the edges. That leaks them into the model. Find the "
            "edges from the training rows alone.",
            _Experiment(rows_to_bin=lambda X, X_test: np.vstack([X, X_test])),
            _Experiment(rows_to_bin=lambda X, X_test: X_test),
        ),
        Mistake(
            "fitted-to-test-rows",
            "A second booster is fitted to the test rows. The test loss must come from the booster "
            "that saw only the training rows.",
            _Experiment(refits_on_test=True),
        ),
        Mistake(
            "same-bins",
            "Every booster has the same edges. Find them again for each item of `bin_counts`.",
            {"bin_counts": lambda bin_counts: bin_counts[:1] * len(bin_counts)},
            {"bin_counts": lambda bin_counts: bin_counts[-1:] * len(bin_counts)},
            {"bin_counts": lambda bin_counts: [255] * len(bin_counts)},
        ),
        Mistake(
            "one-result",
            "Only the first or the last number of bins has a result. Keep one for each. Is the "
            "`return` inside the loop, or are the lists started again in it?",
            {"bin_counts": slice(1)},
            {"bin_counts": slice(-1, None)},
        ),
        Mistake(
            "counts-sorted",
            "The results are in increasing order of bins. Keep the order of `bin_counts`.",
            {"bin_counts": lambda bin_counts: sorted(bin_counts)},
        ),
        Mistake(
            "rate-not-passed",
            "Prediction does not use the learning rate that fitting used. Give both the same one.",
            _Experiment(prediction_rate=1.0),
            _Experiment(prediction_rate=0.1),
            section="newton-booster",
        ),
        Mistake(
            "summed",
            "The rows' losses are added up. Average them, so that tables of different sizes can "
            "be compared.",
            _Experiment(loss=lambda y, p: -np.log(_chance_of_label(y, p)).sum()),
            section="hessians",
        ),
        Mistake(
            "loss-formula",
            "This is not the log loss. A row with label 1 costs minus the logarithm of P, and a "
            "row with label 0 costs minus the logarithm of 1 - P. Check both terms.",
            _Experiment(loss=lambda y, p: -np.mean(y * np.log(p))),
            _Experiment(loss=lambda y, p: -np.mean(np.log(p))),
            _Experiment(loss=lambda y, p: -np.mean(np.log(_chance_of_label(y, 1 - p)))),
            _Experiment(loss=lambda y, p: np.mean(-y * np.log(p) + (1 - y) * np.log(1 - p))),
            _Experiment(loss=lambda y, p: -np.log(_chance_of_label(y, p).mean())),
            _Experiment(loss=lambda y, p: np.mean((y - p) ** 2)),
            section="hessians",
        ),
        Mistake(
            "not-natural-log",
            "The logarithm has the wrong base. The log loss here uses the natural one.",
            lambda expected: either(expected / np.log(2), expected / np.log(10)),
            section="hessians",
        ),
        Mistake(
            "error-rate",
            "This is the share of rows that are wrong, or right. Return the mean log loss.",
            _Experiment(loss=lambda y, p: np.mean((p > 0.5) != y)),
            _Experiment(loss=lambda y, p: np.mean((p > 0.5) == y)),
            section="hessians",
        ),
        Mistake(
            "converted-twice",
            "The probabilities are treated as scores, and converted again. "
            "`predict_newton_boosting` already returns probabilities.",
            _Experiment(loss=lambda y, p: -np.log(_chance_of_label(y, probability(p))).mean()),
            section="newton-booster",
        ),
    ),
    shrinker(
        lambda *inputs: _case("", *inputs).expected,
        cut(X_test=0, y_test=0),
        cut(1, X=1, X_test=1),
        cut(X=0, y=0),
        choose("n_rounds", 1, 2),
        allowed=lambda case: _has_one_answer(*case.inputs.values()),
    ),
    _working,
    terms={"result": _Experiment()},
)
