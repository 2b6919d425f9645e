"""The known ways to go wrong in a vote."""

from typing import Any

import numpy as np

from ensemble_lab import voting
from ensemble_lab._grader.judging.common_mistakes import (
    ONE_RESULT,
    STRINGS_CUT_SHORT,
    loop_mistakes,
)
from ensemble_lab._grader.judging.compare import as_array
from ensemble_lab._grader.judging.formulas import AnyOf, either
from ensemble_lab._grader.judging.labels import has_unusual_labels, is_tied, winners, wins_vote
from ensemble_lab._grader.judging.question import Case, Formula, Mistake

VOTE_TERMS: dict[str, Formula] = {
    "weights": lambda votes: np.ones(len(votes)),
    "labels": lambda votes: np.unique(votes),
    "chose": lambda votes, labels: votes.T[:, None] == labels[:, None],  # (samples, labels, models)
    "support": lambda chose, weights: chose @ weights,
    "result": winners,
    "mean": lambda votes, weights: np.average(votes, axis=0, weights=weights),
}


def _has_tie(votes: np.ndarray, weights: np.ndarray) -> bool:
    return bool(is_tied(votes, weights).any())


def _is_position(value: Any, votes: np.ndarray, weights: np.ndarray) -> bool:
    """Whether `value` locates a winner among all labels, a sample's labels, or the models."""
    for labels in [np.unique(votes)] * len(value), [np.unique(c) for c in votes.T], list(votes.T):
        pairs = list(zip(labels, map(int, value), strict=True))
        if all(at < len(own) for own, at in pairs) and wins_vote(
            [own[at] for own, at in pairs], votes, weights
        ):
            return True
    return False


def _misplaced(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The winner's place among a sample's distinct labels is looked up in its votes."""
    places = [voting.tally_votes(column[:, None], weights)[1].argmax() for column in votes.T]
    return votes[places, np.arange(len(places))]


def _never(label: Any, case: Case, votes: np.ndarray, weights: np.ndarray) -> AnyOf:
    """Results that are wrong on the samples that this label wins, and on no others."""
    loses = case.expected != label
    clear = ~is_tied(votes, weights)

    def allows(value: Any) -> bool:
        right = np.array([got == won for got, won in zip(value, case.expected, strict=True)])
        return right.ndim == 1 and bool((right == loses)[clear].all())

    return AnyOf(np.where(loses, case.expected, np.setdiff1d(votes, label)[0]), allows)


def _needs_half(case: Case, value: Any, support: np.ndarray) -> bool:
    """Whether every sample without a winner of over half gets the same filler, and only those."""
    clear = support.max(axis=1) > support.sum(axis=1) / 2
    got = np.array(list(value), dtype=object)
    fillers = set(got[~clear & (got != case.expected)])
    return got[clear].tolist() == case.expected[clear].tolist() and fillers <= {None, -1, 0}


def _keeps_best_total(case: Case, value: Any, support: np.ndarray) -> bool:
    """Whether a sample is right if it sets a record of support, and otherwise is left behind."""
    tops = support.max(axis=1)
    is_record = tops > np.maximum.accumulate(np.append(0, tops[:-1]))
    return all(
        value[i] == case.expected[i] if is_record[i] else value[i] in (None, value[i - 1])
        for i in range(len(tops))
    )


FORM_MISTAKES = (
    Mistake(
        "wrong-axis",
        "The vote is taken along the wrong axis. Each row of `votes` is one model and each column "
        "one sample, so the result has one label a column.",
        when=lambda value, votes: np.shape(value) == votes.shape[:1],
    ),
    ONE_RESULT,
    Mistake(
        "several-labels-for-a-tie",
        "A tied sample gets all of its tied labels, or none. Each sample needs exactly one "
        "label, and any of the tied ones will do.",
        when=lambda value, expected: (
            len(value) != len(expected) or as_array(value) is None or None in list(value)
        ),
        needs=_has_tie,
    ),
    Mistake(
        "label-with-its-count",
        "Each sample gets a pair, such as a label with its count, or a list of pairs. Take "
        "the label out of it.",
        when=lambda value, expected: [np.size(item) for item in value] == [2] * len(expected),
    ),
    Mistake(
        "count-not-label",
        "The result is the support that the winner received, not the winning label: the max where "
        "the argmax is needed.",
        lambda support: support.max(axis=1),
    ),
)
TALLY_MISTAKES = (
    Mistake(
        "index-not-label",
        "The result is the position of the winner in a list, not the label at that position.",
        fits=_is_position,
    ),
    Mistake(
        "labels-averaged",
        "The labels are averaged, or their median taken. Labels are names, not amounts: votes for "
        "0 and 2 do not support 1. Count the support for each label.",
        lambda mean: either(mean.round(), mean.astype(int), mean > 0.5, mean >= 0.5, mean),
        lambda votes: either(np.median(votes, axis=0), np.median(votes, axis=0) // 1),
    ),
    Mistake(
        "counts-carried-over",
        "Each sample's votes are added to those of the samples before it. Start the totals again "
        "inside the loop over samples.",
        {"support": lambda support: support.cumsum(axis=0)},
    ),
    Mistake(
        "position-in-wrong-list",
        "The winner's position among the distinct labels is looked up in the column of votes. "
        "Look it up in the list of labels that the totals belong to.",
        _misplaced,
    ),
    Mistake(
        "least-support",
        "The label with the least support wins. Sorting puts the smallest total first.",
        {"support": lambda support: np.where(support > 0, 1 / support, 0)},
    ),
    Mistake(
        "best-not-updated",
        "The last label to be tried wins, whatever its support. When a label beats the best so "
        "far, remember its total as well as the label.",
        lambda votes: np.array([[*dict.fromkeys(column)][-1] for column in votes.T]),
    ),
    Mistake(
        "largest-label",
        "The result is the largest label that got a vote, not the label with most support. `max` "
        "of a dict compares its keys, unless it is given a `key`. A search that never updates its "
        "best total does the same.",
        lambda votes: np.sort(votes, axis=0)[-1],
    ),
    Mistake(
        "smallest-label",
        "The result is the smallest label that got a vote, whatever its support. Sorting "
        "labels, or pairs that begin with the label, does not sort by the count.",
        lambda votes: np.sort(votes, axis=0)[0],
    ),
    *loop_mistakes("model", "votes", "weights", hint="Or is a count set to 1, not raised by 1?"),
    Mistake(
        "best-total-carried-over",
        "A sample gets a new winner only if it beats the best total of the earlier samples. "
        "Set the best total back to 0 for each sample.",
        fits=_keeps_best_total,
    ),
    Mistake(
        "two-classes-only",
        "Only the labels 0 and 1 can win. There may be any number of labels, so count each "
        "one that occurs.",
        when=lambda value, expected: np.isin(value, (0, 1)).all() and len(value) == len(expected),
        needs=lambda votes: not np.isin(votes, (0, 1)).all(),
    ),
    Mistake(
        "last-label-never-wins",
        "The largest label never wins. If you loop over a `range` of labels, remember that it "
        "stops before its end.",
        lambda case, labels, votes, weights: _never(labels[-1], case, votes, weights),
    ),
    Mistake(
        "label-zero-never-wins",
        "The label 0 never wins. Does a loop start at 1, or does an `if` take the label 0 for "
        "false?",
        lambda case, votes, weights: _never(0, case, votes, weights),
    ),
    Mistake(
        "half-needed",
        "A label wins only if it has more than half of the support. The label with the most "
        "support wins, however little that is.",
        fits=_needs_half,
    ),
    STRINGS_CUT_SHORT,
    Mistake(
        "negative-labels",
        "The vote works only for labels 0, 1, 2, ... A label may be any integer, negative too "
        "and with gaps. So it cannot be an array index, as in `np.bincount`, or come from a "
        "`range`.",
        only="integers",
        needs=lambda votes: has_unusual_labels(votes),
    ),
    Mistake(
        "string-labels",
        "The vote fails on strings. Avoid arithmetic on labels, and storing them in an array of "
        "numbers.",
        only="strings",
        needs=lambda votes: votes.dtype.kind == "U",
    ),
    Mistake(
        "counter-overflows",
        "The vote fails only with hundreds of models. A count of type `int8` or `uint8` "
        "cannot pass 127 or 255. Or are only some of the models counted?",
        only="edges",
        needs=lambda votes: len(votes) > 100,
    ),
    Mistake(
        "one-model-or-sample",
        "The vote fails when there is only one model, or only one sample. `votes` still has "
        "two axes then, and the result has one label for each sample.",
        only="edges",
        needs=lambda votes: 1 in votes.shape,
    ),
    Mistake(
        "ties",
        "The vote fails on a tie. The sample still needs exactly one label, and any of the "
        "tied ones will do.",
        only="edges",
        needs=_has_tie,
    ),
)


VOTE_MISTAKES = FORM_MISTAKES + TALLY_MISTAKES
