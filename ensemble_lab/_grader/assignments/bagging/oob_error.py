"""`oob_error`: the error rate of any way to break the ties is right."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import bootstrap
from ensemble_lab._grader.assignments.bagging.oob_mistakes import MISTAKES, TERMS, left_out
from ensemble_lab._grader.judging.compare import brief, differs, same
from ensemble_lab._grader.judging.formulas import Terms
from ensemble_lab._grader.judging.labels import draw_labels, is_tied, tally
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Question
from ensemble_lab._grader.judging.shrinking import Inputs, cut, relabel, shrinker, subsets


def _error_case(criterion: str, predictions: Any, samples: Any, y: Any) -> Case:
    inputs = {"predictions": np.array(predictions), "samples": np.array(samples), "y": np.array(y)}
    return Case(criterion, inputs, bootstrap.oob_error(predictions, samples, y))


def _draw_error_case(rng: Generator, criterion: str, kind: str, n_models: int, n: int) -> Case:
    """Members that know their own rows by heart, and are often wrong on the others."""
    while True:
        samples = rng.integers(n, size=(n_models, n))
        voters = left_out(samples, n)
        if voters.any() and voters.any(axis=0).all() != (criterion == "unvoted"):
            break
    n_labels = 2 if n < 10 else 3
    y = rng.permutation(np.arange(n) % n_labels)  # A model predicts only labels that are in y.
    predictions = np.tile(y, (n_models, 1))
    redraw = voters
    while redraw.any():
        predictions = np.where(redraw, rng.integers(n_labels, size=voters.shape), predictions)
        counts = np.array([((predictions == k) & voters).sum(axis=0) for k in range(n_labels)])
        tied = (counts == counts.max(axis=0)).sum(axis=0) > 1
        redraw = voters & tied & (criterion != "ties")
    labels = draw_labels(kind, n_labels, rng)
    return _error_case(criterion, labels[predictions], samples, labels[y])


def _plurality_case(rng: Generator, n: int) -> Case:
    """Five models vote on each row. The right label often wins with only two of their votes."""
    samples = np.repeat([[0] * n, [1] * n], 5, axis=0)
    y = rng.permutation(n) % 4
    ballots = np.array([[0, 0, 1, 2, 3], [0, 0, 1, 2, 3], [1, 1, 0, 2, 3]])[rng.permutation(n) % 3]
    predictions = (y + rng.permuted(ballots, axis=1).T) % 4
    return _error_case("plurality", np.tile(predictions, (2, 1)), samples, y)


def _error_cases(rng: Generator) -> Iterator[Case]:
    for n_models, n in (3, 3), (5, 6), (11, 37):
        yield _draw_error_case(rng, "vote", "classes", n_models, n)
    for n_models, n in (1, 4), (3, 7), (3, 41), (2, 29):
        yield _draw_error_case(rng, "unvoted", "classes", n_models, n)
    for kind in "signs", "integers", "strings":
        for n_models, n in (3, 4), (7, 19):
            yield _draw_error_case(rng, "labels", kind, n_models, n)
    for n in 4, 13:
        yield _plurality_case(rng, n)
    for n_models, n in (4, 4), (7, 23):
        yield _draw_error_case(rng, "ties", "classes", n_models, n)


def _judge_error(case: Case, value: Any) -> Failure | None:
    if any(same(value, rate) for rate in Terms(OOB_ERROR, case)["rates"]):
        return None
    return differs(case.expected, value)


def _fewer_rows(inputs: Inputs) -> Iterator[Inputs]:
    """Some of the rows, each still left out by the same models. A model needs a row to draw."""
    predictions, samples, y = inputs.values()
    drawn = ~left_out(samples, len(y))
    for rows in subsets(len(y), least=2):
        useful = drawn[:, rows].any(axis=1)
        if useful.any():
            redrawn = [np.resize(np.flatnonzero(own), len(rows)) for own in drawn[useful][:, rows]]
            yield {
                "predictions": predictions[useful][:, rows],
                "samples": np.array(redrawn),
                "y": y[rows],
            }


def _one_vote(inputs: Inputs) -> Iterator[Inputs]:
    """One row with its voters, beside two or more rows that every model gets right."""
    predictions, samples, y = inputs.values()
    voters = left_out(samples, len(y))
    for row in np.flatnonzero(voters.sum(axis=0) > 1)[:12]:
        votes = predictions[voters[:, row], row]
        others = np.setdiff1d(votes, y[row])
        labels = np.concatenate([y[[row]], others, y[[row, row]]])[: max(3, len(others) + 1)]
        drawn = 1 + np.arange(len(votes)) % (len(labels) - 1)
        yield {
            "predictions": np.column_stack([votes, np.tile(labels[1:], (len(votes), 1))]),
            "samples": np.tile(drawn[:, None], len(labels)),
            "y": labels,
        }


def _is_allowed(case: Case) -> bool:
    """The contract holds, and rows are tied or have no vote only where that is the point."""
    predictions, samples, y = case.inputs.values()
    voters = left_out(samples, len(y))
    voted = voters.any(axis=0)
    if not voted.any() or not np.isin(predictions, y).all():
        return False
    if case.criteria != "unvoted" and not voted.all():
        return False
    ballots = (predictions[voters[:, row], row, None] for row in np.flatnonzero(voted))
    return case.criteria == "ties" or not any(is_tied(votes).any() for votes in ballots)


def _working(predictions: np.ndarray, samples: np.ndarray, y: np.ndarray) -> Iterator[str]:
    voters = left_out(samples, len(y))
    for row, own in enumerate(voters.T):
        if not own.any():
            yield f"row {row}: in every sample, so it is left out"
            continue
        votes = predictions[own, row]
        models = np.flatnonzero(own)
        yield f"row {row}: unseen by the models {brief(models)}, which predict {brief(votes)}"
        yield f"    {tally(votes)}; the true label is {brief(y[row])}"
    n_voted = voters.any(axis=0).sum()
    error = bootstrap.oob_error(predictions, list(samples), y)
    yield f"{round(error * n_voted)} wrong of the {n_voted} with a vote: {brief(error)}"


OOB_ERROR = Question(
    "oob_error",
    "oob-error",
    (
        Criterion("vote", "each row is judged by a vote of the models that never saw it", 4),
        Criterion("plurality", "a label that wins with under half of the votes", 0.5),
        Criterion("unvoted", "rows that every model saw are left out", 2.5),
        Criterion("labels", "labels that are negative integers or strings", 1),
        Criterion("ties", "tied votes", 1),
    ),
    _error_case(
        "unvoted",
        [[0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]],
        [[0, 0, 1, 1], [0, 2, 2, 2], [0, 0, 0, 2]],
        [0, 1, 1, 1],
    ),
    _error_cases,
    _judge_error,
    MISTAKES,
    shrink=shrinker(
        bootstrap.oob_error,
        _fewer_rows,
        _one_vote,
        cut(1, predictions=0, samples=0),
        relabel("predictions", "y"),
        allowed=_is_allowed,
    ),
    working=_working,
    terms=TERMS,
)
