"""`fit_newton_boosting`, judged by replaying its stumps: each must be a best one for its round."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.newton.stumps import (
    SAME_GAIN,
    Split,
    fit,
    log_odds,
    next_splits,
    scores_of,
    splits,
    stump_values,
)
from ensemble_lab._grader.judging.compare import as_array, brief, same, show
from ensemble_lab._grader.judging.formulas import AnyOf, gives
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.shrinking import Inputs, choose, cut, shrinker, subsets
from ensemble_lab.hist_gradient_boosting import bin_edges, gradients_and_hessians

_MOST_SPLITS_SHOWN = 6


def _case(criteria: str, X: Any, y: Any, edges: Any, n_rounds: int, rate: float, l2: float) -> Case:
    inputs: dict[str, Any] = {
        "X": np.asarray(X, dtype=float),
        "y": np.asarray(y),
        "edges": [np.asarray(own, dtype=float) for own in edges],
        "n_rounds": n_rounds,
        "learning_rate": rate,
        "l2": l2,
    }
    return Case(criteria, inputs, fit(*inputs.values()))


def _cases(rng: Generator) -> Iterator[Case]:
    def table(n_rows: int, n_features: int, decisive: int) -> tuple[Any, Any, Any]:
        """Labels that mostly follow one feature. No edge is the number of a bin."""
        X = 10.0 * rng.permuted(np.tile(np.c_[1 : n_rows + 1], n_features), axis=0)
        y = (X[:, decisive] > 10 * (2 * n_rows // 3)).astype(int)
        if n_rows > 6:
            y[np.argsort(X[:, decisive])[1]] = 1
        return X, y, [bin_edges(column, 6) for column in X.T]

    for shape in (3, 1, 0), (10, 3, 0), (10, 3, 1), (16, 3, 2):
        yield _case("first start", *table(*shape), 1, 1.0, 0.0)
    for shape, n_rounds in ((4, 1, 0), 2), ((10, 2, 1), 3), ((22, 3, 0), 5):
        yield _case("rounds", *table(*shape), n_rounds, 1.0, 0.0)
        yield _case("settings", *table(*shape), n_rounds, 0.5, float(rng.integers(1, 4)))
    yield _case("settings", *table(22, 3, 1), 8, round(rng.uniform(0.6, 0.9), 1), 20.0)
    X, y, _ = table(7, 2, 1)
    yield _case("edges", X, y, [[], [20, 40, 50]], 3, 1.0, 1.0)  # values on the edges
    yield _case("edges", X, y, [[35], [5, 45, 95]], 2, 1.0, 0.0)
    yield _case("edges", X, y, [[], []], 2, 1.0, 1.0)
    yield _case("edges", X, y, [[35], [45]], 0, 1.0, 1.0)


def _round_working(case: Case, stumps: Sequence[Any], found: Sequence[Split]) -> str:
    """The right working for the round that follows these stumps."""
    X, y, _, _, rate, l2 = case.inputs.values()
    scores = scores_of(log_odds(y), stumps, X, rate)
    g, h = gradients_and_hessians(y, scores)
    lines = [
        f"the scores before round {len(stumps) + 1}: {brief(scores)}",
        f"the gradients: {brief(g)}",
        f"the hessians: {brief(h)}",
    ]
    for split in found[:_MOST_SPLITS_SHOWN]:
        lines.append(
            f"feature {split.feature} at {brief(split.threshold)}: gain {brief(split.gain)}"
        )
    if not found or found[0].gain <= SAME_GAIN:
        return "\n".join([*lines, "no allowed split has a gain above 0, so fitting stops"])
    values = found[0].stump(l2)[2:]
    for side, (G, H), value in zip(("left", "right"), found[0][3:], values, strict=True):
        lines.append(
            f"the best split's {side} leaf: G = {brief(G)}, H = {brief(H)}, value {brief(value)}"
        )
    return "\n".join(lines)


def _stump_fault(case: Case, stump: Any, found: Sequence[Split]) -> str | None:
    """What is wrong with one round's stump: a mistake's id, or "" if that is unknown."""
    edges, l2 = case.inputs["edges"], case.inputs["l2"]
    numbers = as_array(stump)
    if numbers is None or numbers.shape != (4,) or numbers.dtype.kind == "U":
        return "not-stumps"
    if not found or found[0].gain < -SAME_GAIN:
        return "does-not-stop"
    feature, threshold = numbers[:2]
    if feature not in range(len(edges)):
        return ""
    if not any(same(threshold, edge) for edge in edges[int(feature)]):
        return "bin-as-threshold" if threshold in range(len(edges[int(feature)])) else "not-an-edge"
    best = [split for split in found if split.gain >= found[0].gain * (1 - 1e-5) - SAME_GAIN]
    return None if any(same(numbers, np.array(split.stump(l2))) for split in best) else ""


def _judge_start(case: Case, value: Any) -> Failure | None:
    start = case.expected[0]
    if len(value) == 2 and same(value[0], start):
        return None
    working = (
        f"the share of ones is {brief(case.inputs['y'].mean())}, whose log-odds is {brief(start)}"
    )
    return Failure(f"start = {show(start)}", show(value), working=working)


def _judge_stumps(case: Case, value: Any) -> Failure | None:
    X, y, edges, n_rounds, rate, l2 = case.inputs.values()
    _, stumps = value
    if len(stumps) > n_rounds:
        return Failure(f"at most {n_rounds} stumps", f"{len(stumps)} stumps", "wrong-count")
    for number in range(min(len(stumps) + 1, n_rounds)):
        earlier = stumps[:number]
        found = next_splits(X, y, edges, earlier, rate, l2)
        can_split = bool(found) and found[0].gain > SAME_GAIN
        if number < len(stumps):
            fault, actual = _stump_fault(case, stumps[number], found), show(stumps[number])
        else:
            fault, actual = ("wrong-count" if can_split else None), "no stump"
        if fault is not None:
            expected = show(found[0].stump(l2)) if can_split else "no stump"
            working = _round_working(case, earlier, found)
            return Failure(
                f"in round {number + 1}, {expected}", actual, fault or None, working=working
            )
    return None


def _judge(case: Case, value: Any) -> Failure | None:
    return _judge_start(case, value) or _judge_stumps(case, value)


def _working(X: np.ndarray, y: np.ndarray, *settings: Any) -> Iterator[str]:
    start, stumps = fit(X, y, *settings)
    yield f"the share of ones is {brief(y.mean())}, so every score starts at {brief(start)}"
    for number, stump in enumerate(stumps, start=1):
        scores = scores_of(start, stumps[:number], X, settings[2])
        yield f"round {number}: the stump {brief(stump)} leads to the scores {brief(scores)}"


@dataclass(frozen=True)
class _Booster:
    """The algorithm with each step replaceable, to say what a mistaken one returns."""

    first_scores: Callable[..., Any] = lambda start: start
    choose: Callable[..., Any] = lambda found: found[0]
    search_l2: Callable[..., Any] = lambda l2: l2
    stump: Callable[..., Any] = lambda split, l2: split.stump(l2)
    values: Callable[..., Any] = stump_values
    update: Callable[..., Any] = lambda scores, start, step, rate: scores + rate * step
    stored: Callable[..., Any] = lambda values, rate: values

    def __call__(self, case: Case) -> AnyOf:
        X, y, edges, n_rounds, rate, l2 = case.inputs.values()
        start = log_odds(y)
        scores = np.full(len(y), self.first_scores(start))
        stumps = []
        for _ in range(n_rounds):
            found = splits(X, edges, *gradients_and_hessians(y, scores), self.search_l2(l2))
            found = [split for split in found if split.gain > SAME_GAIN]
            if not found:
                break
            stump = self.stump(self.choose(found), l2)
            scores = self.update(scores, start, self.values(stump, X), rate)
            stumps.append((*stump[:2], *self.stored(np.array(stump[2:]), rate)))
        return AnyOf((start, stumps), partial(_is_like, (start, stumps), edges))


def _numbers(booster: Any) -> np.ndarray:
    """The start and then the leaves' values. Thresholds are left out, because they can tie."""
    return np.array([booster[0], *(number for stump in booster[1] for number in stump[2:])])


def _is_like(booster: Any, edges: Any, value: Any) -> bool:
    on_edges = all(stump[1] in edges[int(stump[0])] for stump in value[1])
    return on_edges and gives(_numbers(value), _numbers(booster))


def _best_of_feature(pick: Callable[..., int]) -> _Booster:
    def choose(found: Sequence[Split]) -> Split:
        feature = pick(split.feature for split in found)
        return next(split for split in found if split.feature == feature)

    return _Booster(choose=choose)


def _fewer_features(inputs: Inputs) -> Iterator[Inputs]:
    for kept in subsets(len(inputs["edges"]), least=1):
        yield {"X": inputs["X"][:, kept], "edges": [inputs["edges"][j] for j in kept]}


def _fewer_edges(inputs: Inputs) -> Iterator[Inputs]:
    edges = inputs["edges"]
    for feature, own in enumerate(edges):
        for kept in subsets(len(own), least=1):
            yield {"edges": [*edges[:feature], own[kept], *edges[feature + 1 :]]}


_MISTAKES = (
    Mistake(
        "start-not-log-odds",
        "The first score is not the log-odds of the labels. A score is a log-odds, so turn the "
        "share of ones into one, with the natural logarithm.",
        when=lambda value, expected: np.ndim(value[0]) == 0 and not same(value[0], expected[0]),
    ),
    Mistake(
        "start-for-each-row",
        "`start` is an array. Return one number: the first score, before any stump is added.",
        when=lambda value, y: np.shape(value[0]) == y.shape,
    ),
    Mistake(
        "start-not-used",
        "The first score is worked out but not used. Every row's score must begin at it, not at 0.",
        _Booster(first_scores=lambda start: 0.0),
    ),
    Mistake(
        "scores-not-updated",
        "Every round finds the same stump. After each round, add the stump to the scores, and "
        "work out the gradients and hessians again.",
        _Booster(update=lambda scores, start, step, rate: scores),
    ),
    Mistake(
        "earlier-stumps-forgotten",
        "The scores hold only the latest stump. They must keep the start and every stump so far.",
        _Booster(update=lambda scores, start, step, rate: start + rate * step),
        _Booster(update=lambda scores, start, step, rate: rate * step),
    ),
    Mistake(
        "step-subtracted",
        "The leaf's value is subtracted from the scores. It already has its minus sign, so add it.",
        _Booster(update=lambda scores, start, step, rate: scores - rate * step),
    ),
    Mistake(
        "rate-not-used",
        "The scores get each leaf's value in full. Multiply it by the learning rate first.",
        _Booster(update=lambda scores, start, step, rate: scores + step),
    ),
    Mistake(
        "values-stored-shrunk",
        "The stored values include the learning rate. Store them without it, because prediction "
        "applies it.",
        _Booster(stored=lambda values, rate: rate * values),
        _Booster(
            stored=lambda values, rate: rate * values,
            update=lambda scores, start, step, rate: scores + rate**2 * step,
        ),
    ),
    Mistake(
        "leaves-exchanged",
        "The two leaves' values are exchanged, in the stump or when the scores are updated. Rows "
        "with `x <= threshold` get the left value.",
        _Booster(stored=lambda values, rate: values[::-1]),
        _Booster(values=lambda stump, X: stump_values((*stump[:2], stump[3], stump[2]), X)),
        _Booster(stump=lambda split, l2: (*split[1:3], *split.stump(l2)[:1:-1])),
    ),
    Mistake(
        "on-threshold-goes-right",
        "When the scores are updated, a row on the threshold goes right. It must go left, as it "
        "does in the histogram.",
        _Booster(values=lambda stump, X: np.where(X[:, stump[0]] < stump[1], *stump[2:])),
    ),
    Mistake(
        "penalty-not-passed",
        "The penalty is missing from the search or from the leaves' values. Both need `l2`.",
        _Booster(search_l2=lambda l2: 0.0),
        _Booster(stump=lambda split, l2: split.stump(0.0)),
        _Booster(search_l2=lambda l2: 0.0, stump=lambda split, l2: split.stump(0.0)),
    ),
    Mistake(
        "features-not-compared",
        "The split comes from the first or the last feature that has one. Compare the features' "
        "gains, and remember the highest so far.",
        _best_of_feature(min),
        _best_of_feature(max),
    ),
    Mistake(
        "no-split-not-handled",
        "`best_histogram_split` returned `None`, and that was used as a pair. Skip a feature that "
        "has no split, and stop if no feature has one.",
        raises="NoneType",
    ),
    Mistake(
        "bin-as-threshold",
        "The stump holds the number of a bin. It must hold the edge after that bin, so that "
        "prediction needs no bins.",
    ),
    Mistake("not-an-edge", "The threshold is not one of the edges of the stump's own feature."),
    Mistake(
        "not-stumps",
        "Each stump must be four numbers: `(feature, threshold, left_value, right_value)`.",
    ),
    Mistake("does-not-stop", "A stump is added although no feature has a split. Stop instead."),
    Mistake(
        "wrong-count",
        "There must be one stump for each round. Stop early only if no feature at all has a split.",
    ),
)

FIT_NEWTON_BOOSTING = Question(
    "fit_newton_boosting",
    "newton-booster",
    (
        Criterion("first", "the first stump is the best over all features", 3, _judge_stumps),
        Criterion("start", "the first score is the log-odds of y", 1, _judge_start),
        Criterion("rounds", "each round starts from the scores so far", 2.5),
        Criterion("settings", "a learning rate below 1, and a penalty", 1.5),
        Criterion("edges", "values on the edges, features with no split, and no rounds", 1),
    ),
    _case("settings", np.c_[1:5], [0, 0, 1, 1], [[1.5, 2.5, 3.5]], 2, 0.5, 1.0),
    _cases,
    _judge,
    _MISTAKES,
    shrinker(
        fit,
        cut(X=0, y=0),
        _fewer_features,
        _fewer_edges,
        choose("n_rounds", 1, 2, 3),
        allowed=lambda case: 0 < case.inputs["y"].mean() < 1,
    ),
    _working,
    comparable=False,
)
