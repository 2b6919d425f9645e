"""`majority_vote` and `weighted_vote`, which share their cases and most of their mistakes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import voting
from ensemble_lab._grader.assignments.voting.vote_mistakes import VOTE_MISTAKES, VOTE_TERMS
from ensemble_lab._grader.assignments.voting.weight_mistakes import WEIGHTED_VOTE_MISTAKES
from ensemble_lab._grader.judging.compare import brief, differs, same
from ensemble_lab._grader.judging.labels import draw_labels, is_tied, tally, wins_vote
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Question
from ensemble_lab._grader.judging.shrinking import cut, relabel, round_numbers, shrinker

# No shape (models, samples, labels) is square, so that the wrong axis shows in the result's length.
_SHAPES = (3, 2, 2), (4, 3, 3), (7, 24, 4)


def _vote_case(criterion: str, votes: np.ndarray, weights: np.ndarray | None) -> Case:
    inputs = {"votes": votes} if weights is None else {"votes": votes, "weights": weights}
    return Case(criterion, inputs, voting.weighted_vote(votes, weights))


def _draw_votes(
    rng: Generator, kind: str, shape: tuple[int, int, int], weights: np.ndarray | None, tied: bool
) -> np.ndarray:
    """Votes whose samples are, as far as possible, all tied or all clear."""
    n_models, n_samples, n_labels = shape
    pool = rng.choice(draw_labels(kind, n_labels, rng), (n_models, 10 * n_samples + 20))
    return pool[:, np.argsort(is_tied(pool, weights) != tied, kind="stable")[:n_samples]]


def _vote_cases(rng: Generator, weigh: Callable[[int], np.ndarray | None]) -> Iterator[Case]:
    for kind in "classes", "integers", "strings":
        for shape in _SHAPES:
            weights = weigh(shape[0])
            yield _vote_case(kind, _draw_votes(rng, kind, shape, weights, tied=False), weights)
    for shape in (1, 3, 3), (5, 1, 3), (2, 3, 2), (6, 12, 4):
        weights = None if weigh(1) is None else np.full(shape[0], 0.5)
        yield _vote_case("edges", _draw_votes(rng, "classes", shape, weights, tied=True), weights)


def _majority_cases(rng: Generator) -> Iterator[Case]:
    yield from _vote_cases(rng, lambda n_models: None)
    yield _vote_case("classes", np.array([[0, 1]] * 2 + [[1, 0]] * 3), None)
    # Enough voters for one label to overflow an 8-bit counter.
    for counts in [90, 210, 301], [301, 210, 90]:
        yield _vote_case("edges", np.repeat(rng.permutation(3), counts)[:, None], None)


def _weighted_cases(rng: Generator) -> Iterator[Case]:
    yield from _vote_cases(rng, lambda n_models: rng.uniform(0.05, 0.95, n_models).round(2))
    for weights in [0, 0, 2], [0, 5, 3, 0, 4], [9, 20, 1, 14, 6], [0.004, 0.001, 0.002, 0.0025]:
        shape = len(weights), 2 if len(weights) == 3 else 12, 3
        shuffled = rng.permutation(weights)
        yield _vote_case("weights", _draw_votes(rng, "classes", shape, shuffled, False), shuffled)
    yield _vote_case("weights", np.array([[0, 0], [1, 1], [0, 1]]), np.array([5, 5, 0.001]))


def _judge_vote(case: Case, value: Any) -> Failure | None:
    if same(value, case.expected) or wins_vote(value, **case.inputs):
        return None
    return differs(case.expected, value)


def _is_allowed(case: Case) -> bool:
    """Some weight is positive, labels differ, and there is a tie only where ties are the point."""
    if "weights" in case.inputs and not case.inputs["weights"].any():
        return False
    if len(np.unique(case.inputs["votes"])) == 1:
        return False
    return case.criteria == "edges" or not is_tied(**case.inputs).any()


_SHRINK = shrinker(
    lambda votes, weights=None: voting.weighted_vote(votes, weights),
    cut(3, votes=0, weights=0),
    cut(votes=1),
    relabel("votes"),
    round_numbers("weights"),
    allowed=_is_allowed,
)


def vote_working(votes: np.ndarray, weights: np.ndarray | None = None) -> Iterator[str]:
    """Each sample's votes, and their totals."""
    if weights is not None:
        yield f"the models' weights: {brief(weights)}"
    for sample, column in enumerate(votes.T):
        yield f"sample {sample} has the votes {brief(column)}: {tally(column, weights)}"


_LABEL_CRITERIA = (
    Criterion("integers", "labels that are any integers, negative too", 1.5),
    Criterion("strings", "labels that are strings", 1.5),
    Criterion("edges", "ties, and very few or many models or samples", 1),
)
_EXAMPLE_VOTES = np.array([[0, 1, 2, 1], [0, 2, 2, 0], [1, 1, 0, 0]])

MAJORITY_VOTE = Question(
    "majority_vote",
    "majority-vote",
    (Criterion("classes", "the most common label, for classes 0, 1, 2, ...", 5), *_LABEL_CRITERIA),
    _vote_case("classes", _EXAMPLE_VOTES, None),
    _majority_cases,
    _judge_vote,
    VOTE_MISTAKES,
    shrink=_SHRINK,
    working=vote_working,
    terms=VOTE_TERMS,
)

WEIGHTED_VOTE = Question(
    "weighted_vote",
    "weighted-vote",
    (
        Criterion("classes", "the label with most weight, for classes 0, 1, 2, ...", 3.5),
        Criterion("weights", "weights that are zero, integers or very small", 1.5),
        *_LABEL_CRITERIA,
    ),
    _vote_case("classes", _EXAMPLE_VOTES, np.array([0.2, 0.1, 0.6])),
    _weighted_cases,
    _judge_vote,
    WEIGHTED_VOTE_MISTAKES,
    shrink=_SHRINK,
    working=vote_working,
    terms=VOTE_TERMS,
)
