"""Labels for cases that vote, and the judgement of a vote that may be tied."""

from typing import Any

import numpy as np

from ensemble_lab._grader.judging.compare import as_array, brief
from ensemble_lab._grader.judging.formulas import AnyOf
from ensemble_lab.voting import tally_votes

_WORDS = np.array(["ash", "aspen", "beech", "birch", "elm", "fir", "hornbeam", "oak", "willow"])


def draw_labels(kind: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct labels: "classes" from 0 up, "signs" from -1 up in twos, "integers" with gaps and
    a negative, or "strings"."""
    if kind == "strings":
        return rng.choice(_WORDS, count, replace=False)
    if kind == "signs":
        return np.arange(count) * 2 - 1
    if kind == "integers":
        others = rng.choice(np.arange(count, 40), count - 1, replace=False)
        return np.append(-rng.integers(1, 9), others * np.resize([1, 1, -1], count - 1) * 9)
    return np.arange(count)


def is_tied(votes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each sample of (models, samples), whether two labels share the lead."""
    return _leaders(tally_votes(votes, weights)[1]).sum(axis=1) > 1


def _leaders(support: np.ndarray) -> np.ndarray:
    return support >= support.max(axis=1, keepdims=True) * (1 - 1e-5)


def picks_a_leader(value: Any, labels: np.ndarray, support: np.ndarray) -> bool:
    """Whether `value` gives each sample a label of greatest `support` (samples, labels)."""
    chosen = as_array(value)
    if chosen is None or chosen.shape != (len(support),):
        return False
    if (chosen.dtype.kind == "U") != (labels.dtype.kind == "U"):
        return False
    return bool(((chosen[:, None] == labels) & _leaders(support)).any(axis=1).all())


def winners(labels: np.ndarray, support: np.ndarray) -> AnyOf:
    """For a formula: the labels of greatest `support`, with ties broken in any way."""
    example = labels[support.argmax(axis=1)]
    return AnyOf(example, lambda value: picks_a_leader(value, labels, support))


def wins_vote(value: Any, votes: np.ndarray, weights: np.ndarray | None = None) -> bool:
    """Whether `value` is a result of the vote, with ties broken in any way."""
    return picks_a_leader(value, *tally_votes(votes, weights))


def has_unusual_labels(*inputs: Any) -> bool:
    """Whether the labels in these inputs are not just 0, 1, 2, ..."""
    labels = np.unique(np.concatenate([np.ravel(part) for part in inputs]))
    return labels.tolist() != list(range(len(labels)))


def tally(votes: np.ndarray, weights: np.ndarray | None = None) -> str:
    """For the working: each label's support in one vote, and the winner."""
    labels, (support,) = tally_votes(votes[:, None], weights)
    totals = (f"{brief(a)} gets {brief(total)}" for a, total in zip(labels, support, strict=True))
    winners = " or ".join(map(brief, labels[_leaders(support[None])[0]]))
    return f"{', '.join(totals)}, so {winners} wins"
