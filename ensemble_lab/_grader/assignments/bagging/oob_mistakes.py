"""The known ways to go wrong in `oob_error`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_lab._grader.judging.formulas import AnyOf, either
from ensemble_lab._grader.judging.labels import has_unusual_labels
from ensemble_lab._grader.judging.question import Formula, Mistake


def left_out(samples: np.ndarray, n: int) -> np.ndarray:
    """Booleans (models, rows): true where the model never saw the row."""
    return ~(samples[:, :, None] == np.arange(n)).any(axis=1)


def _wrong_rows(counts: np.ndarray, labels: np.ndarray, voted: np.ndarray, y: np.ndarray) -> Any:
    """Each number of rows that the vote gets wrong, for some way to break the ties."""
    leaders = (counts == counts.max(axis=0)) & voted
    could_be_right = (leaders & (labels == y)).any(axis=0).sum()
    could_be_wrong = (leaders & (labels != y)).any(axis=0).sum()
    return np.arange(voted.sum() - could_be_right, could_be_wrong + 1)


#: `voters` and `wrong` are (models, rows), and `counts` is (labels, rows).
TERMS: dict[str, Formula] = {
    "voters": lambda samples, y: left_out(samples, len(y)),
    "voted": lambda voters: voters.any(axis=0),
    "n_voted": lambda voted: voted.sum(),
    "labels": lambda predictions, y: np.union1d(predictions, y)[:, None],
    "counts": lambda predictions, labels, voters: ((predictions == labels[:, None]) & voters).sum(
        1
    ),
    "wrong_rows": _wrong_rows,
    "rates": lambda wrong_rows, n_voted: wrong_rows / n_voted,
    "result": lambda rates: either(*rates),
    "wrong": lambda predictions, y, voters: (predictions != y) & voters,
    "wrong_shares": lambda wrong, voters, voted: (wrong.sum(axis=0) / voters.sum(axis=0))[voted],
}


def _won_by(winner: Callable[[np.ndarray], Any]) -> Formula:
    """The error rate when this function of a row's votes gives its label."""
    return lambda predictions, voters, voted, y: np.mean(
        [winner(predictions[voters[:, row], row]) != y[row] for row in np.flatnonzero(voted)]
    )


def _with_default_label(expected: float, voted: np.ndarray, y: np.ndarray) -> AnyOf:
    """Rows with no vote are scored as if some fixed label had won."""
    unvoted = y[~voted]
    extras = [0, len(unvoted), *((unvoted != label).sum() for label in np.unique(y))]
    return either(*((expected * voted.sum() + extra) / len(y) for extra in extras))


def _has_unvoted_row(voted: np.ndarray) -> bool:
    return not voted.all()


MISTAKES = (
    Mistake(
        "accuracy-not-error",
        "This is the share of rows that the vote gets right. The error rate is wanted.",
        {"rates": lambda rates: 1 - rates},
    ),
    Mistake(
        "count-not-rate",
        "This is the number of wrong rows, or a percentage. Return a share, from 0 to 1.",
        {"n_voted": 1},
        {"rates": lambda rates: 100 * rates},
    ),
    Mistake(
        "wrong-denominator",
        "The number of wrong rows is right, but it is divided by the wrong thing. Divide it "
        "by the number of rows that have a vote.",
        {"n_voted": lambda predictions: len(predictions)},
        {"n_voted": lambda predictions: predictions.size},
        {"rates": lambda rates: rates / (1 - rates)},
    ),
    Mistake(
        "member-errors-averaged",
        "This averages the members' own out-of-bag errors, which describes a single member. "
        "The ensemble's error needs a vote for each row first, and one comparison with y.",
        lambda wrong, voters: np.nanmean(wrong.sum(axis=1) / voters.sum(axis=1)),
        lambda wrong, voters: wrong.sum() / voters.sum(),
    ),
    Mistake(
        "shares-of-wrong-members",
        "This averages each row's share of wrong members. No vote is taken. A row is either "
        "right or wrong, by the most common label among its voters.",
        lambda wrong_shares: np.mean(wrong_shares),
    ),
    Mistake(
        "any-member-wrong",
        "A row counts as wrong if any of its voters is wrong. Only the winner of their vote "
        "is compared with y.",
        lambda wrong_shares: np.mean(wrong_shares > 0),
    ),
    Mistake(
        "any-member-right",
        "A row counts as right if any of its voters is right. Only the winner of their vote "
        "is compared with y.",
        lambda wrong_shares: np.mean(wrong_shares == 1),
    ),
    Mistake(
        "unvoted-rows-counted",
        "Rows that every model saw are counted. They have no out-of-bag vote, so they belong "
        "neither among the errors nor in the number that you divide by.",
        _with_default_label,
        needs=_has_unvoted_row,
    ),
    Mistake(
        "in-bag-members-vote",
        "Models vote on rows that they were trained on, which makes the error look far too "
        "low. Model t may vote on a row only if the row is not in `samples[t]`. Is that test "
        "missing, or reversed?",
        {"voters": lambda voters: np.ones_like(voters)},
        {"voters": lambda voters: ~voters},
    ),
    Mistake(
        "position-compared",
        "Row i is compared only with the index at position i of a sample. Model t may vote on "
        "it only if it is nowhere in `samples[t]`.",
        {"voters": lambda samples, y: samples != np.arange(len(y))},
    ),
    Mistake(
        "one-sample-for-all",
        "One model's sample decides for all the models. Each has out-of-bag rows of its own.",
        {"samples": lambda samples: samples[[0] * len(samples)]},
        {"samples": lambda samples: samples[[-1] * len(samples)]},
    ),
    Mistake(
        "one-member-decides",
        "One out-of-bag model decides each row: the first or the last. Collect the labels of "
        "all of them, and then vote. Is a vote overwritten by the next?",
        _won_by(lambda votes: votes[0]),
        _won_by(lambda votes: votes[-1]),
    ),
    Mistake(
        "labels-averaged",
        "A row's votes are averaged. Labels are names, not amounts: votes for 0 and 2 do not "
        "support 1. Take the most common.",
        _won_by(np.mean),
        _won_by(np.median),
        _won_by(lambda votes: np.round(votes.mean())),
        _won_by(lambda votes: votes.mean() > 0.5),
        _won_by(lambda votes: votes.mean() >= 0.5),
        _won_by(lambda votes: int(votes.mean())),
    ),
    Mistake(
        "largest-label",
        "The largest label among a row's votes wins, whatever its count. `max` of a dict "
        "compares its keys.",
        _won_by(np.max),
    ),
    Mistake(
        "rarest-label",
        "The label with the fewest votes wins. Take the most common.",
        {"counts": lambda counts: np.where(counts > 0, -counts, -np.inf)},
    ),
    Mistake(
        "lone-voter-skipped",
        "Rows with a single out-of-bag model are skipped. One vote is enough.",
        {"voters": lambda voters: voters & (voters.sum(axis=0) > 1)},
    ),
    Mistake(
        "index-not-label",
        "The winner's position among a row's own labels, or its count, is compared with y. "
        "Compare the label itself.",
        _won_by(lambda votes: np.unique(votes, return_counts=True)[1].argmax()),
        _won_by(lambda votes: np.unique(votes, return_counts=True)[1].max()),
    ),
    Mistake(
        "in-bag-members-vote-zero",
        "Models that saw a row seem to vote for the label 0. Multiplying by a mask, or "
        "leaving zeros in a table, does not remove a vote.",
        {"counts": lambda counts, labels, voters: counts + (labels == 0) * (~voters).sum(axis=0)},
    ),
    Mistake(
        "votes-carried-over",
        "Each row's votes are added to those of the rows before it. Start the list again for "
        "each row.",
        {"counts": lambda counts: counts.cumsum(axis=1)},
    ),
    Mistake(
        "zero-taken-for-no-vote",
        "Rows whose votes are all 0 are skipped, as if they had none. Test how many votes "
        "there are, and not their values.",
        {"voters": lambda voters, predictions: voters & (predictions * voters).any(axis=0)},
    ),
    Mistake(
        "axes-exchanged",
        "A table is indexed with its axes exchanged. `predictions` and `samples` both have "
        "one row for each model, and one column for each training row.",
        raises=r"out of bounds.*\n.*(predictions|samples)\[",
    ),
    Mistake(
        "unvoted-rows-fail",
        "The function fails when a row is in every sample. Such a row has no out-of-bag vote, "
        "and is to be skipped.",
        only="unvoted",
        needs=_has_unvoted_row,
    ),
    Mistake(
        "half-needed",
        "The vote fails with many classes. The most common label wins even with under half of "
        "the votes, so a row can be right although most of its voters are wrong.",
        lambda wrong_shares: either(np.mean(wrong_shares > 0.5), np.mean(wrong_shares >= 0.5)),
        only="plurality",
        section="majority-vote",
    ),
    Mistake(
        "unusual-labels",
        "The vote works only for labels 0, 1, 2, ... Labels may be negative or strings, so "
        "they cannot serve as array indices, and -1 cannot stand for no label.",
        only="labels",
        section="majority-vote",
        needs=lambda y: has_unusual_labels(y),
    ),
    Mistake(
        "ties",
        "A tied row is not scored properly. It still counts, with any one of its tied labels.",
        only="ties",
    ),
)
