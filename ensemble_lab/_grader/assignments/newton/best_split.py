"""`best_histogram_split`. Any of the bins that tie for the highest gain is right."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.newton.stumps import SAME_GAIN
from ensemble_lab._grader.judging.compare import as_indices, brief, differs, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.shrinking import choose, cut, round_numbers, shrinker
from ensemble_lab.hist_gradient_boosting import MIN_HESSIAN, best_histogram_split, split_gain

Sides = Callable[[np.ndarray, int], tuple[float, float]]


def _sides(sums: np.ndarray, b: int) -> tuple[float, float]:
    return sums[: b + 1].sum(), sums[b + 1 :].sum()


def _gains(G: np.ndarray, H: np.ndarray, l2: float, sides: Sides = _sides) -> dict[int, float]:
    """The gain of each allowed split, by the last bin on its left."""
    gains = {}
    for b in range(len(G) - 1):
        G_left, G_right = sides(G, b)
        H_left, H_right = sides(H, b)
        if min(H_left, H_right) >= MIN_HESSIAN:
            gains[b] = float(split_gain(G_left, H_left, G_right, H_right, l2))
    return gains


def _case(criteria: str, G: Any, H: Any, l2: float) -> Case:
    G, H = np.asarray(G, dtype=float), np.asarray(H, dtype=float)
    return Case(criteria, {"G": G, "H": H, "l2": l2}, best_histogram_split(G, H, l2))


def _cases(rng: Generator) -> Iterator[Case]:
    def sums(n_bins: int, last_left: Any) -> tuple[np.ndarray, np.ndarray]:
        """A histogram whose gradients change sign after that bin."""
        signs = np.where(np.arange(n_bins) <= last_left, 1, -1) * rng.choice([-1, 1])
        H = rng.uniform(0.8, 1.6, n_bins).round(1)
        return (signs * H * rng.uniform(1, 1.6, n_bins)).round(1), H

    for n_bins, last_left in (3, 0), (3, 1), (4, 1), (9, 7), (9, 0), (12, rng.integers(3, 9)):
        yield _case("bin gain", *sums(n_bins, last_left), round(rng.uniform(0.5, 2), 1))
    yield _case("bin gain", *sums(5, 2), 0.0)
    for order in 1, -1:  # the best split is at one end, and the next best is far from it
        G = np.array([9, -1, 0.5, 1, 0.5, 1, -2, -1, -1, -1]) * rng.integers(1, 4)
        yield _case("bin gain", G[::order], np.ones(10), 0.0)
    G, H = sums(4, 1)
    yield _case("bin gain", G / 20, H, 1.0)  # a small gain is a gain
    # The penalty changes the choice here, since it costs a light bin more than a heavy one.
    yield _case("bin gain", [1, 3, -3], [0.02, 4, 4], float(rng.integers(2, 5)))
    for where in [0], [3], [0, 1, 3]:
        G, H = sums(3, rng.integers(2))
        yield _case("sides", np.insert(G, where, 0), np.insert(H, where, 0), 0.0)
    for order in 1, -1:
        G, H = sums(2, 0)
        yield _case("sides", np.append(G, 0.5)[::order], np.append(H, 0.0005)[::order], 0.0)
        yield _case("sides", np.append(G, 0.5)[::order], np.append(H, 0.002)[::order], 0.0)
    G, H = sums(2, 0)  # light bins inside a side do not matter
    yield _case("sides", [G[0], 0.5 * G[0], G[1]], [H[0], 0.0005, H[1]], 1.0)
    G = float(rng.integers(1, 9))
    yield _case("none", [G], [2], 1.0)
    yield _case("none", [G, G, G], [1, 1, 1], 1.0)
    yield _case("none", [G, G], [1, 1], 0.0)
    yield _case("none", [0, G, 0], [0, 2, 0], 0.0)
    yield _case("none", [G, G + 0.25], [1, 1], 0.0)  # a gain just above 0


def _is_clear(case: Case) -> bool:
    """An empty bin has no gradient, and rounding cannot decide whether there is a split."""
    G, H, l2 = case.inputs.values()
    sides = [side for b in range(len(H)) for side in _sides(H, b)]
    if G[H == 0].any() or np.isclose(sides, MIN_HESSIAN).any():
        return False
    best = max(_gains(G, H, l2).values(), default=-1)
    return best < -1e-4 if case.expected is None else best > 1e-4


def _judge_bin(case: Case, value: Any) -> Failure | None:
    if case.expected is None or value is None:
        return None if value is case.expected else differs(case.expected, value)
    gains = _gains(**case.inputs)
    if len(value) != 2 or gains.get(value[0], -np.inf) < case.expected[1] - SAME_GAIN:
        return differs(case.expected, value)
    return differs(case.expected, value, "bin-not-integer") if _is_float(value[0]) else None


def _is_float(number: Any) -> bool:
    return as_indices([number]) is None


def _judge_gain(case: Case, value: Any) -> Failure | None:
    right = value is not None and len(value) == 2 and same(value[1], case.expected[1])
    return None if right else differs(case.expected, value)


def _judge(case: Case, value: Any) -> Failure | None:
    return _judge_bin(case, value) or (case.expected and _judge_gain(case, value))


def _working(G: np.ndarray, H: np.ndarray, l2: float) -> Iterator[str]:
    gains = _gains(G, H, l2)
    for b in range(len(G) - 1):
        G_left, G_right = map(brief, _sides(G, b))
        H_left, H_right = map(brief, _sides(H, b))
        result = f"gain {brief(gains[b])}" if b in gains else "not allowed"
        yield (
            f"after bin {b}: left G = {G_left}, H = {H_left}; "
            f"right G = {G_right}, H = {H_right}; {result}"
        )
    if not any(gain > 0 for gain in gains.values()):
        yield "no allowed split has a gain above 0"


def _best(gains: dict[int, float]) -> tuple[int, float] | None:
    return max(_positive(gains), key=lambda split: split[1], default=None)


def _with_sides(sides: Sides) -> Formula:
    """The two sides' sums are made in this way.

    A loop may run one step past the last split, which is harmless if the sides are right.
    """
    return lambda G, H, l2: either(
        _best(_gains(G, H, l2, sides)), _best(_gains(np.r_[G, 0], np.r_[H, 0], l2, sides))
    )


def _positive(gains: dict[int, float]) -> list[tuple[int, float]]:
    return [(b, gain) for b, gain in gains.items() if gain > 0]


def _is_one_too_high(case: Case, value: Any) -> bool:
    return value is None if case.expected is None else not _judge(case, (value[0] - 1, value[1]))


BEST_HISTOGRAM_SPLIT = Question(
    "best_histogram_split",
    "histogram-split",
    (
        Criterion("bin", "the last bin on the left of the best split", 3.5, _judge_bin),
        Criterion("gain", "its gain", 2.5, _judge_gain),
        Criterion("sides", "empty bins, and a side whose hessians are too small", 1.5),
        Criterion("none", "None, exactly when no gain is above 0", 1.5),
    ),
    _case("bin gain", [-2, -1, 1], [1, 1, 1], 1.0),
    _cases,
    _judge,
    (
        Mistake(
            "swapped",
            "The bin comes first, and the gain second.",
            when=lambda case, value: not _judge(case, value[::-1]),
        ),
        Mistake(
            "first-bin-on-the-right",
            "The gain is right, but the bin is one too high. Return the last bin on the left, so "
            "bin `b` itself belongs to the left side. The slice `[:b]` stops before it.",
            fits=_is_one_too_high,
        ),
        Mistake(
            "part-missing",
            "Only the bin or only the gain is returned. Return both, as a pair.",
            when=lambda value, expected: any(same(value, part) for part in expected),
        ),
        Mistake(
            "best-not-kept",
            "The last split with a gain above 0 is returned. When you find a better split, "
            "remember its gain too, and compare the later ones with that.",
            lambda gains: next(reversed(_positive(gains)), None),
        ),
        Mistake(
            "first-split",
            "The first split with a gain above 0 is returned. Look at all the splits before you "
            "choose. Is the `return` inside the loop?",
            lambda gains: next(iter(_positive(gains)), None),
            {"gains": lambda gains: {0: gains[0]}},
        ),
        Mistake(
            "last-gain-returned",
            "The best bin is returned with the gain of the last split tried. Return its own gain.",
            lambda gains: (max(gains, key=gains.get), [*gains.values()][-1]),
        ),
        Mistake(
            "lowest-gain",
            "The split with the lowest gain is chosen. The best split has the highest.",
            lambda gains: min(gains.items(), key=lambda split: split[1]),
            lambda gains: min(_positive(gains), key=lambda split: split[1], default=None),
        ),
        Mistake(
            "end-split-skipped",
            "The first or the last split is never tried. The splits are after bin 0, after bin 1, "
            "and so on up to the last bin but one.",
            {"gains": lambda gains: gains | {0: 0.0}},
            {"gains": lambda gains, G: gains | {len(G) - 2: 0.0}},
        ),
        Mistake(
            "no-running-total",
            "A side holds a single bin. The left side is the sum of all the bins up to `b`, and "
            "the right side is the sum of all the others.",
            _with_sides(lambda sums, b: (sums[b], sums.sum() - sums[b])),
            _with_sides(lambda sums, b: (sums[b], sums[b + 1])),
            _with_sides(lambda sums, b: (sums[: b + 1].sum(), sums[b + 1])),
        ),
        Mistake(
            "sides-do-not-add-up",
            "The two sides do not add up to the whole histogram: a bin is on both sides, or on "
            "neither. Each bin must be on exactly one.",
            _with_sides(lambda sums, b: (sums[: b + 1].sum(), sums[b:].sum())),
            _with_sides(lambda sums, b: (sums[:b].sum(), sums[b + 1 :].sum())),
            _with_sides(lambda sums, b: (sums[: b + 1].sum(), sums.sum())),
            _with_sides(lambda sums, b: (sums[: b + 1].sum(), sums.sum() - sums[b])),
        ),
        Mistake(
            "penalty-ignored",
            "The gains are those with no penalty. Pass `l2` on to the gain.",
            {"l2": 0.0},
        ),
        Mistake(
            "half-missing",
            "The gain is twice too large. It has a factor of 1/2, as in `split_gain`.",
            {"gains": lambda gains: {b: 2 * gain for b, gain in gains.items()}},
            section="leaf-gain",
        ),
        Mistake(
            "light-side-allowed",
            "A split is chosen although the hessians on one side add up to less than 0.001. Test "
            "both sides, and skip such a split.",
            when=lambda value, H: min(_sides(H, value[0])) < MIN_HESSIAN,
            needs=lambda H: min(H[0], H[-1]) < MIN_HESSIAN or len(H) == 1,
        ),
        Mistake(
            "no-gain-accepted",
            "A split is returned although its gain is not above 0. Then the result is `None`.",
            when=lambda value, gains, expected: gains[value[0]] <= 0 and not expected,
        ),
        Mistake(
            "none-in-a-pair",
            "When there is no split, the result is a pair. It must be `None` itself.",
            when=lambda value, expected: expected is None and (value[0] is None or value[0] < 0),
        ),
        Mistake(
            "stops-at-light-side",
            "The search goes wrong after a split that is not allowed. Skip only that split, and "
            "keep its bin in the running totals. Later splits may be allowed.",
            only="sides",
            needs=lambda H: H[0] < MIN_HESSIAN,
        ),
        Mistake(
            "bin-not-integer",
            "The bin is a float. It will be used as an index, so it must be an integer. An array "
            "that holds the bin and the gain makes both floats: return a tuple.",
        ),
    ),
    shrinker(
        best_histogram_split,
        cut(G=0, H=0),
        round_numbers("G", "H", "l2"),
        choose("l2", 1.0),
        allowed=_is_clear,
    ),
    _working,
    terms={"gains": _gains, "result": _best},
    comparable=False,
)
