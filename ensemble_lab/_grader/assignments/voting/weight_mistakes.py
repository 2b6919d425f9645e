"""The known ways to go wrong with the weights of a vote."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.voting.vote_mistakes import FORM_MISTAKES, TALLY_MISTAKES
from ensemble_lab._grader.judging.formulas import AnyOf, either
from ensemble_lab._grader.judging.question import Mistake, WrongVersion

_SHAPE_ERROR = r"broadcast|same length|out of bounds|did not match|not aligned|mismatch|argument 2"


def _truncated(votes: Any, weights: Any, labels: Any, chose: Any, support: Any) -> AnyOf:
    """The first label wins, of those that lead once the weights or totals are whole."""
    results = [
        labels[np.where(candidates, totals, -1).argmax(axis=1)]
        for totals in (support // 1, chose @ (weights // 1), chose @ weights.round())
        for candidates in (True, chose.any(axis=2))
    ]
    if (weights < 1).all():  # every total is 0
        results.append(votes[0])
    return either(*results)


def _is_label_times_weight(value: Any, votes: np.ndarray, weights: np.ndarray) -> bool:
    is_product = np.isclose(np.asarray(value)[:, None], votes.T * weights).any(axis=1)
    return bool(is_product.all() and not np.isin(value, votes).all())


def _supported_by(total: Callable[[Any, np.ndarray, np.ndarray], float]) -> WrongVersion:
    """The vote in which a label's support is `total(label, its voters' weights, all weights)`."""

    def support(labels: np.ndarray, chose: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = np.full(chose.shape[:2], -1.0)
        for sample, place in np.argwhere(chose.any(axis=2)):
            totals[sample, place] = total(labels[place], weights[chose[sample, place]], weights)
        return totals

    return {"support": support}


WEIGHTED_VOTE_MISTAKES = (
    *FORM_MISTAKES,
    Mistake(
        "weights-ignored",
        "The weights make no difference: this is the plain majority. Each vote should add the "
        "weight of its own model to the label's total, and not 1 or the same number for all.",
        {"weights": lambda weights: np.ones(len(weights))},
        raises=r"out of bounds.*\n.*weights\[",
    ),
    Mistake(
        "heaviest-model-decides",
        "The model with the largest weight decides alone. Models of smaller weight can beat "
        "it if they agree, so add up the weights of each label's voters.",
        lambda votes, weights: either(*votes[weights == weights.max()]),
    ),
    Mistake(
        "total-overwritten",
        "Each weight replaces its label's total, so only the last model to choose a label "
        "counts. Is there an `=` where `+=` is needed?",
        _supported_by(lambda label, own, weights: own[-1]),
    ),
    Mistake(
        "weights-averaged",
        "The weights behind each label are averaged. Add them, so that more voters count for more.",
        _supported_by(lambda label, own, weights: own.mean()),
    ),
    Mistake(
        "weights-multiplied",
        "The weights of a label's voters are multiplied together. Add them.",
        _supported_by(lambda label, own, weights: own.prod()),
    ),
    Mistake(
        "weight-of-the-label",
        "The label is used as the index into `weights`. A weight belongs to the model that "
        "gave the vote, so the index is the model's row.",
        _supported_by(lambda label, own, weights: len(own) * weights[label]),
    ),
    Mistake(
        "count-times-weight",
        "Each label's total weight is multiplied by its number of votes. The total alone is "
        "its support.",
        _supported_by(lambda label, own, weights: len(own) * own.sum()),
    ),
    Mistake(
        "labels-multiplied",
        "The labels are multiplied by the weights. A label is a name, not an amount: add the "
        "weight to that label's total.",
        when=_is_label_times_weight,
    ),
    Mistake(
        "weights-as-integers",
        "The weights lose their fractions, as they do when they are rounded or added into an "
        "array of integers.",
        _truncated,
        raises=r"[Cc]annot cast.*float64.*int",
    ),
    *TALLY_MISTAKES,
    Mistake(
        "first-weight-lost",
        "The first vote for each label does not add its weight. When a label is new, its "
        "total starts from that model's weight, and not from 0 or 1.",
        _supported_by(lambda label, own, weights: own[1:].sum()),
    ),
    Mistake(
        "weights-reordered",
        "The weights are given to the wrong models, as if sorted or reversed. `weights[t]` "
        "belongs to row t of `votes`.",
        {"weights": lambda weights: np.sort(weights)},
        {"weights": lambda weights: np.sort(weights)[::-1]},
        {"weights": lambda weights: weights[::-1]},
    ),
    Mistake(
        "weights-transformed",
        "The weights are changed before they are added, as by a square, an `exp` or an "
        "inverse. Use them as they are.",
        {"weights": lambda weights: weights**2},
        {"weights": lambda weights: np.exp(weights)},
        {"weights": lambda weights: 1 / weights},
    ),
    Mistake(
        "unusual-weights",
        "The vote fails for some weights. They may be integers, zero or tiny, and need not "
        "sum to 1: only their ratios matter.",
        only="weights",
    ),
    Mistake(
        "weights-along-samples",
        "The weights are lined up with the samples. There is one weight for each row of "
        "`votes`, that is, for each model.",
        raises=_SHAPE_ERROR,
    ),
)
