"""`combine_probabilities`: any class that ties for the lead is right."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import voting
from ensemble_lab._grader.judging.common_mistakes import ONE_RESULT, loop_mistakes
from ensemble_lab._grader.judging.compare import brief, differs, same
from ensemble_lab._grader.judging.labels import picks_a_leader, winners, wins_vote
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import Inputs, cut, shrinker


def _rule_case(probs: np.ndarray, rule: str) -> Case:
    return Case(rule, {"probs": probs, "rule": rule}, voting.combine_probabilities(probs, rule))


def _draw_probs(rng: Generator, n_models: int, n_samples: int, n_classes: int) -> np.ndarray:
    """Whole percentages, none of them zero."""
    shares = rng.dirichlet(np.ones(n_classes), (n_models, n_samples))
    return (rng.multinomial(100 - n_classes, shares) + 1) / 100


def _rule_cases(rng: Generator) -> Iterator[Case]:
    vetoed = _draw_probs(rng, 3, 6, 4)
    vetoed[0, :, 0], vetoed[0, :, 1] = 0, (vetoed[0, :, 0] + vetoed[0, :, 1]).round(2)
    shapes = (1, 3, 2), (3, 2, 4), (4, 24, 3), (9, 10, 5), (25, 6, 3)
    for probs in [*(_draw_probs(rng, *shape) for shape in shapes), vetoed]:
        for rule in voting.RULES:
            yield _rule_case(probs, rule)


def _picks(value: Any, support: np.ndarray) -> bool:
    return picks_a_leader(value, np.arange(support.shape[1]), support)


def _follows(rule: str) -> Callable[[Case, Any], bool]:
    return lambda case, value: _picks(value, voting.pool_probabilities(case.inputs["probs"], rule))


def _judge_rule(case: Case, value: Any) -> Failure | None:
    if same(value, case.expected) or _follows(case.inputs["rule"])(case, value):
        return None
    return differs(case.expected, value)


_TERMS: dict[str, Formula] = {
    "scores": lambda probs, rule: voting.pool_probabilities(probs, rule),
    "result": lambda scores: winners(np.arange(scores.shape[1]), scores),
}


def _another_rule(rule: str) -> Mistake:
    words = (
        f"The result is that of the {rule} rule, which was not asked for. Check the spelling of "
        "each rule's name, and the operation that goes with it."
    )
    return Mistake(f"{rule}-rule-used", words, when=_follows(rule))


def _simpler_probabilities(inputs: Inputs) -> Iterator[Inputs]:
    """Fewer classes, and whole tenths. Each row of probabilities still sums to 1."""
    probs = inputs["probs"]
    for kept in [slice(None), slice(1, None), slice(-1)] if probs.shape[2] > 2 else [slice(None)]:
        totals = probs[:, :, kept].cumsum(axis=2)
        if totals[:, :, -1].all():
            for digits in 1, 2:
                edges = (totals / totals[:, :, -1:]).round(digits)
                yield {"probs": np.diff(edges, axis=2, prepend=0).round(digits)}


def _has_clear_winners(case: Case) -> bool:
    scores = np.sort(voting.pool_probabilities(**case.inputs), axis=1)
    return bool((scores[:, -1] > 1.01 * scores[:, -2]).all())


def _working(probs: np.ndarray, rule: str) -> Iterator[str]:
    operation: dict[str, Any] = {"mean": np.mean, "product": np.prod, "max": np.max, "min": np.min}
    for sample, winner in enumerate(voting.combine_probabilities(probs, rule)):
        for label, given in enumerate(probs[:, sample].T):
            score = operation.get(rule, np.median)(given)
            yield f"sample {sample}, class {label}: the {rule} of {brief(given)} is {brief(score)}"
        yield f"sample {sample}: class {winner} has the largest score"


COMBINE_PROBABILITIES = Question(
    "combine_probabilities",
    "probability-rules",
    [Criterion(rule, f"the {rule} rule", 1) for rule in voting.RULES],
    _rule_case(
        np.array([[[0.7, 0.3], [0.2, 0.8]], [[0.6, 0.4], [0.4, 0.6]], [[0.1, 0.9], [0.6, 0.4]]]),
        "mean",
    ),
    _rule_cases,
    _judge_rule,
    (
        Mistake(
            "scores-not-class",
            "The result holds combined probabilities. One more step is needed: the index of each "
            "sample's best class.",
            when=lambda value: (np.asarray(value) % 1 != 0).any(),
        ),
        ONE_RESULT,
        Mistake(
            "wrong-axis",
            "An axis is mixed up. `probs` is (models, samples, classes): the rule removes the "
            "models' axis and the choice removes the classes', which leaves one index a sample.",
            when=lambda value, expected, probs: (
                np.size(value) != len(expected) and set(np.shape(value)) <= set(probs.shape)
            ),
        ),
        Mistake(
            "one-middle-value",
            "With an even number of models the median is the mean of the two middle values, not "
            "one of them.",
            {"scores": lambda probs: np.sort(probs, axis=0)[len(probs) // 2]},
            {"scores": lambda probs: np.sort(probs, axis=0)[(len(probs) - 1) // 2]},
            within="median",
        ),
        Mistake(
            "smallest-score-chosen",
            "The class with the smallest score is chosen. Under every rule, the min rule too, the "
            "class with the largest combined score wins.",
            when=lambda value, scores: _picks(value, 1 / (scores + 1e-300)),
        ),
        Mistake(
            "votes-not-probabilities",
            "Each model's favourite class is found first, and those are put to a vote, which "
            "loses how sure each model was. Combine the probabilities first, and choose last.",
            when=lambda value, probs: wins_vote(value, probs.argmax(axis=2)),
        ),
        Mistake(
            "always-first-class",
            "Every sample gets class 0, as happens when all the scores are equal. Print them: a "
            "running product or minimum that starts at 0 stays there.",
            when=lambda value: not np.any(value),
        ),
        *map(_another_rule, voting.RULES),
        Mistake(
            "middle-model",
            "The median is taken from the model in the middle of the list. Sort each class's "
            "probabilities first.",
            {"scores": lambda probs: probs[len(probs) // 2]},
            {"scores": lambda probs: probs[len(probs) // 2] + probs[(len(probs) - 1) // 2]},
            within="median",
        ),
        *loop_mistakes("model", "probs"),
        Mistake(
            "rule-not-recognised",
            "The function works for the mean rule, but has no branch for this one. Check the "
            "spelling of its name.",
            raises=r"KeyError|UnboundLocalError|\braise\b",
            spares="mean",
        ),
    ),
    shrink=shrinker(
        voting.combine_probabilities,
        cut(probs=0),
        cut(probs=1),
        _simpler_probabilities,
        allowed=_has_clear_winners,
    ),
    working=_working,
    terms=_TERMS,
)
