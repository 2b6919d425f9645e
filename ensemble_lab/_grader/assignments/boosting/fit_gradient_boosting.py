"""`fit_gradient_boosting`, judged by replaying the rounds that a recording learner saw."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import brief, same, show
from ensemble_lab._grader.judging.formulas import AnyOf
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import Inputs, choose, cut, rank, shrinker
from ensemble_lab._worker.probes.boosting import group_means
from ensemble_lab.gradient_boosting import fit_gradient_boosting

_FIT_CALL = """\
def learn(X, t):
    print(t)
    low = X[:, 0] <= np.median(X[:, 0])
    return lambda X: np.where(low, t[low].mean(), t[~low].mean())
fit_gradient_boosting(X, y, learn, n_rounds, learning_rate)"""


def _fit_case(criteria: str, X: Any, y: Any, n_rounds: int, learning_rate: float) -> Case:
    inputs = {"X": X, "y": y, "n_rounds": n_rounds, "learning_rate": learning_rate}
    return Case(criteria, inputs, None, "boosting.rounds", call=_FIT_CALL)


def _fit_cases(rng: Generator) -> Iterator[Case]:
    def case(criteria: str, n: int, n_rounds: int, rate: float, kind: type = float) -> Case:
        X = rng.permuted(np.tile(np.c_[: float(n)], 1 if n < 6 else 3), axis=0)
        y = rng.permutation(n) ** 2 + rng.integers(3, 9) + np.arange(n) % 2 * n
        if y.sum() % n == 0:  # the mean must not be an integer
            y[0] += 1
        return _fit_case(criteria, X, y.astype(kind), n_rounds, rate)

    yield case("start residuals", 3, 2, 1.0)
    yield case("start residuals", 9, 4, 1.0)
    yield case("shrinkage", 3, 2, 0.5)
    yield case("shrinkage", 4, 3, 0.25)
    yield case("shrinkage", 11, 5, round(rng.uniform(0.1, 0.4), 2))
    yield case("edges", 3, 0, 1.0)
    yield case("edges", 3, 2, 1.0, int)
    yield case("edges", 8, 3, 1.0, int)
    yield _fit_case("edges", np.c_[:3.0], np.full(3, float(rng.integers(1, 9))), 2, 1.0)


def _judge_start(case: Case, value: Any) -> Failure | None:
    mean = case.inputs["y"].mean()
    if same(value["start"], mean):
        return None
    return Failure(f"start = {show(mean)}", f"start = {show(value['start'])}", "start-not-mean")


def _targets(case: Case, value: Any) -> list[np.ndarray]:
    """What each model was asked to learn, in the order of the rows of X."""
    place = case.inputs["X"][:, 0].argsort().argsort()
    return [targets[rows[:, 0].argsort()][place] for rows, targets, _ in value["learnt"]]


def _steps(value: Any) -> np.ndarray:
    """For each round, the predictions of the round before it: (rounds, rows), from 0."""
    predictions = np.array([predicted for _, _, predicted in value["learnt"]])
    return np.vstack([np.zeros_like(predictions[0]), predictions[:-1]])


def _judge_rounds(case: Case, value: Any) -> Failure | None:
    """Replay the rounds: each model's targets follow from the models before it."""
    X, y, n_rounds, rate = case.inputs.values()
    if len(value["learnt"]) != n_rounds:
        return Failure(f"{n_rounds} models", f"{len(value['learnt'])} of them", "wrong-count")
    if not n_rounds:
        return _judge_start(case, value)
    if any(learnt is None for learnt in value["learnt"]):
        return Failure("the functions that `learn` returned", "something else", "not-models")
    for number, (rows, _, _) in enumerate(value["learnt"]):
        if sorted(rows.tolist()) != sorted(X.tolist()):
            return Failure(f"model {number} to learn from all of X", show(rows), "rows-changed")
    residuals = y - y.mean() - rate * _steps(value).cumsum(axis=0)
    for number, (given, right) in enumerate(zip(_targets(case, value), residuals, strict=True)):
        if not same(given, right, atol=1e-4):
            return Failure(f"model {number} to learn the targets {show(right)}", show(given))
    return None


def _taught(wrong: Callable[..., Any]) -> Formula:
    """The booster whose targets are this formula in y, the rate and the steps so far."""

    def rounds(case: Case, X: np.ndarray, y: np.ndarray, n_rounds: int) -> AnyOf:
        steps = np.zeros((n_rounds + 1, len(y)))
        learnt = []
        for number in range(n_rounds):
            targets = wrong(y, case.inputs["learning_rate"], steps[: number + 1])
            steps[number + 1] = group_means(X[:, number % X.shape[1]], targets)
            learnt.append((X, targets, steps[number + 1]))
        right = [targets for _, targets, _ in learnt]
        example = {"start": y.mean(), "learnt": learnt}
        return AnyOf(example, lambda value: same(_targets(case, value), right, atol=1e-4))

    return rounds


def _residuals(y: np.ndarray, rate: float, steps: np.ndarray) -> np.ndarray:
    return y - y.mean() - rate * steps.sum(axis=0)


def _shrinking_everything(y: np.ndarray, rate: float, steps: np.ndarray) -> np.ndarray:
    """The residuals if the whole running prediction is multiplied by the rate in each round."""
    return y - reduce(lambda total, step: rate * (total + step), steps[1:], y.mean())


def _rounder_targets(inputs: Inputs) -> Iterator[Inputs]:
    """Small targets in the same order, with a whole mean or without."""
    places = inputs["y"].argsort().argsort()
    for y in 3 * places**2, places**2, 2 * places:
        yield {"y": y.astype(inputs["y"].dtype)}


def _is_allowed(case: Case) -> bool:
    """The probe tells rows apart by their first column, and a rate of 1 has its own criteria."""
    X, _, _, rate = case.inputs.values()
    return len(set(X[:, 0])) == len(X) and (rate < 1) == ("shrinkage" in case.criteria)


def _working(X: np.ndarray, y: np.ndarray, n_rounds: int, rate: float) -> Iterator[str]:
    fitted: list[np.ndarray] = []

    def learn(X: np.ndarray, targets: np.ndarray) -> Any:
        fitted.append(group_means(X[:, len(fitted) % X.shape[1]], targets))
        return lambda X, own=fitted[-1]: own

    start, _ = fit_gradient_boosting(X, y, learn, n_rounds, rate)
    yield f"the start is the mean of y: {brief(start)}"
    predictions = np.full(len(y), start)
    for number, step in enumerate(fitted):
        yield f"model {number} learns y - {brief(predictions)} = {brief(y - predictions)}"
        yield f"    it predicts {brief(step)}, so {brief(rate * step)} is added"
        predictions = predictions + rate * step


FIT_GRADIENT_BOOSTING = Question(
    "fit_gradient_boosting",
    "residuals",
    (
        Criterion("residuals", "each model learns what the ones before it left", 3.5),
        Criterion("start", "starts from the mean of y", 1.5, _judge_start),
        Criterion("shrinkage", "a learning rate below 1", 2.5),
        Criterion("edges", "no rounds, and targets that are integers or all equal", 1.5),
    ),
    _fit_case("start shrinkage", np.c_[1.0:5], np.array([1.0, 3, 7, 9]), 2, 0.5),
    _fit_cases,
    _judge_rounds,
    (
        Mistake(
            "no-residuals",
            "Every model learns the same targets, so none corrects the others. After each round, "
            "update the ensemble's predictions and work out the residuals again.",
            _taught(lambda y, rate, steps: y),
            _taught(lambda y, rate, steps: y - y.mean()),
        ),
        Mistake(
            "start-left-out",
            "The residuals leave out the start. The ensemble begins by predicting the mean of `y`, "
            "so the first model learns what that leaves.",
            _taught(lambda y, rate, steps: y - rate * steps.sum(axis=0)),
        ),
        Mistake(
            "fit-not-shrunk",
            "While fitting, each model is added in full, although prediction will shrink it. The "
            "residuals must be those of the shrunken ensemble.",
            _taught(lambda y, rate, steps: _residuals(y, 1, steps)),
            section="shrinkage",
        ),
        Mistake(
            "sign",
            "A sign is wrong. A residual is the target minus the prediction, and each model is "
            "added to the prediction.",
            _taught(lambda y, rate, steps: -_residuals(y, rate, steps)),
            _taught(lambda y, rate, steps: _residuals(y, -rate, steps)),
        ),
        Mistake(
            "last-model-only",
            "The residuals take account of the latest model alone. The ensemble is the start and "
            "all the models so far.",
            _taught(lambda y, rate, steps: _residuals(y, rate, steps[-1:])),
            _taught(lambda y, rate, steps: y - (rate * steps[-1] if len(steps) > 1 else y.mean())),
        ),
        Mistake(
            "targets-scaled",
            "The residuals are multiplied by something before the learner sees them. Give it them "
            "as they are, and let the learning rate shrink the model's predictions.",
            _taught(lambda y, rate, steps: rate * _residuals(y, 1, steps)),
            _taught(lambda y, rate, steps: rate * _residuals(y, rate, steps)),
            _taught(lambda y, rate, steps: 2 * _residuals(y, rate, steps)),
            section="shrinkage",
        ),
        Mistake(
            "rate-applied-twice",
            "The learning rate is applied twice to each model. Multiply by it once.",
            _taught(lambda y, rate, steps: _residuals(y, rate**2, steps)),
            section="shrinkage",
        ),
        Mistake(
            "rate-inverted",
            "Each model is divided by the learning rate. Multiply by it.",
            _taught(lambda y, rate, steps: _residuals(y, 1 / rate, steps)),
            section="shrinkage",
        ),
        Mistake(
            "everything-shrunk",
            "The learning rate multiplies the start, or the whole running prediction. It shrinks "
            "only each new model.",
            _taught(_shrinking_everything),
            _taught(lambda y, rate, steps: y - rate * (y.mean() + steps.sum(axis=0))),
            section="shrinkage",
        ),
        Mistake(
            "residuals-added-back",
            "The residuals themselves are added to the prediction. Add what the new model "
            "predicts for `X`, which only approximates them.",
            _taught(lambda y, rate, steps: (y - y.mean()) * (1 - rate) ** (len(steps) - 1)),
        ),
        Mistake(
            "residuals-lose-sign",
            "The learner gets the size of each residual, its square or its sign. It needs the "
            "residual itself.",
            _taught(lambda y, rate, steps: np.abs(_residuals(y, rate, steps))),
            _taught(lambda y, rate, steps: _residuals(y, rate, steps) ** 2),
            _taught(lambda y, rate, steps: np.sign(_residuals(y, rate, steps))),
        ),
        Mistake(
            "learns-predictions",
            "The learner is given the ensemble's predictions. It needs what they leave of `y`.",
            _taught(lambda y, rate, steps: y - _residuals(y, rate, steps)),
        ),
        Mistake(
            "subtracted-again",
            "The whole prediction is subtracted from residuals that already allow for it. "
            "Subtract it from `y`, or subtract only the new model from the residuals.",
            _taught(lambda y, rate, steps: y - (y.mean() + rate * steps.cumsum(axis=0)).sum(0)),
            _taught(lambda y, rate, steps: _residuals(y, rate, steps.cumsum(axis=0))),
        ),
        Mistake(
            "first-model-learns-y",
            "The first model learns `y` itself. Subtract the start before the first round too.",
            _taught(lambda y, rate, steps: _residuals(y, rate, steps) if len(steps) > 1 else y),
        ),
        Mistake(
            "learner-misused",
            "`learn` takes the table `X` first, and then a flat array with one residual for each "
            "row.",
            raises="learn takes a table",
        ),
        Mistake(
            "start-not-mean",
            "The start must be one number, the mean of `y`: the best constant under squared loss.",
        ),
        Mistake(
            "wrong-count",
            "There must be exactly `n_rounds` models, even if nothing is left to learn. The start "
            "is not one of them.",
        ),
        Mistake(
            "not-models",
            "The list must hold the models just as `learn` returned them: not their predictions, "
            "and not shrunken copies. A `lambda` made in a loop also sees only the last model.",
        ),
        Mistake("rows-changed", "Every model learns from all the rows of `X`, once each."),
        Mistake(
            "no-rounds",
            "The function fails when `n_rounds` is 0. It then returns the start and an empty list.",
            only="edges",
            needs=lambda n_rounds: n_rounds == 0,
        ),
        Mistake(
            "integer-targets",
            "The function fails when `y` holds integers. An array made with "
            "`np.full_like(y, ...)` or `y.copy()` is then of integers too, and loses fractions.",
            only="edges",
            needs=lambda y: y.dtype.kind == "i",
        ),
    ),
    shrink=shrinker(
        None,
        cut(3, X=0, y=0),
        cut(1, X=1),
        rank("X"),
        _rounder_targets,
        choose("n_rounds", 2, 3),
        choose("learning_rate", 0.5),
        allowed=_is_allowed,
    ),
    working=_working,
    returns="a pair: the start, and then the list of models",
)
