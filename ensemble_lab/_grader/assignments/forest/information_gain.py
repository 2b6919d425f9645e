"""`information_gain`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.impurity import (
    judge_impurity,
    keeps_its_classes,
    shares_working,
)
from ensemble_lab._grader.assignments.forest.impurity_mistakes import LABELS_AS_INDICES
from ensemble_lab._grader.judging.compare import brief, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.labels import draw_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import cut, relabel, shrinker
from ensemble_lab.trees.impurity import entropy, impurity_decrease, information_gain


def _gain_case(criterion: str, y: Any, goes_left: Any) -> Case:
    y, goes_left = np.asarray(y), np.asarray(goes_left, dtype=bool)
    return Case(criterion, {"y": y, "goes_left": goes_left}, information_gain(y, goes_left))


def _gain_cases(rng: Generator) -> Iterator[Case]:
    def case(criterion: str, kind: str, left: list[int], right: list[int]) -> Case:
        """A split with these counts of each class on each side, in a random order of rows."""
        labels = rng.permutation(draw_labels(kind, len(left), rng))
        y = np.append(np.repeat(labels, left), np.repeat(labels, right))
        order = rng.permutation(len(y))
        return _gain_case(criterion, y[order], order < sum(left))

    a, b, c = (int(count) for count in rng.integers(4, 9, 3))
    yield case("halves", "classes", [2, 1], [1, 2])
    yield case("halves", "classes", [a + 1, 1], [a - 2, 4])
    yield case("halves", "classes", [a + b, 1, 2], [2, a, b + 1])
    yield case("halves", "classes", [26, 25], [25, 26])
    yield _gain_case("sizes", [0, 1, 1], [1, 0, 0])  # only row 0 goes left
    yield _gain_case("sizes", [1, 1, 0], [1, 1, 0])  # only the label 0 goes right
    yield case("sizes", "classes", [1, 1], [0, 3])
    yield case("sizes", "classes", [1, 0], [b, c])
    yield case("sizes", "classes", [a, c], [0, 1])
    yield case("sizes", "classes", [a, b + 9], [c - 2, 1])
    yield case("sizes", "classes", [1, 2, 3], [2 * c, a, 1])
    yield case("empty", "classes", [1, 2], [0, 0])
    yield case("empty", "classes", [0, 0], [a, b])
    yield case("empty", "classes", [a, 0], [0, b])
    yield case("empty", "classes", [a], [b])
    for kind in "integers", "strings":
        yield case("labels", kind, [2, 1], [1, 2])
        yield case("labels", kind, [a + c, 1, 2], [2, a, c + 1])


def _split(formula: Callable[..., Any]) -> Formula:
    """A formula in the parent's entropy, the two sides' entropies and their shares of the rows."""

    def gain(y: np.ndarray, goes_left: np.ndarray) -> Any:
        if _has_empty_side(goes_left):  # too many formulas agree, and most students guard it
            return 0.0
        sides = np.array([entropy(y[goes_left]), entropy(y[~goes_left])])
        return formula(entropy(y), sides, np.array([goes_left.mean(), 1 - goes_left.mean()]))

    return gain


def _indexes_by_number(case: Case, value: Any) -> bool:
    y, left = case.inputs.values()
    children = left.mean() * entropy(y[left]), entropy(y[1 - left])
    return any(
        same(value, entropy(y) - children[0] - w * children[1]) for w in (1, 1 - left.mean())
    )


def _is_allowed(case: Case) -> bool:
    """Both sides keep a row, unless the criterion is about an empty one."""
    is_split = len(set(case.inputs["goes_left"])) == 2
    return keeps_its_classes(case) and (is_split or case.criteria == "empty")


def _working(y: np.ndarray, goes_left: np.ndarray) -> Iterator[str]:
    yield f"all {len(y)} rows: {shares_working(y)}; entropy {brief(entropy(y))}"
    sides = {"left": y[goes_left], "right": y[~goes_left]}
    if not all(map(len, sides.values())):
        yield "one side is empty, so the gain is 0"
        return
    for name, side in sides.items():
        yield f"{name}, {brief(side)}: {shares_working(side)}; entropy {brief(entropy(side))}"
    terms = (f"{len(side)}/{len(y)} x {brief(entropy(side))}" for side in sides.values())
    gain = information_gain(y, goes_left)
    yield f"after the split: {' + '.join(terms)} = {brief(entropy(y) - gain)}"
    yield f"the gain: {brief(entropy(y))} - {brief(entropy(y) - gain)} = {brief(gain)}"


def _has_empty_side(goes_left: np.ndarray) -> bool:
    return len(set(goes_left)) == 1


INFORMATION_GAIN = Question(
    "information_gain",
    "information-gain",
    (
        Criterion("halves", "a split into two sides of equal size", 3),
        Criterion("sizes", "sides of unequal size", 3),
        Criterion("empty", "a side that is empty or pure", 2),
        Criterion("labels", "negative and string labels", 1),
    ),
    _gain_case("sizes", [0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 0]),
    _gain_cases,
    judge_impurity,
    (
        Mistake(
            "children-not-weighted",
            "The two sides count equally, whatever their size. Weight each side's entropy by its "
            "share of the rows. Otherwise, cutting off a single row looks like a good split.",
            _split(lambda h, sides, w: either(h - sides.mean(), h - sides.sum())),
        ),
        Mistake(
            "weights-swapped",
            "Each side's entropy is weighted by the other side's share of the rows.",
            _split(lambda h, sides, w: h - sides @ w[::-1]),
        ),
        Mistake(
            "parent-left-out",
            "The result is the entropy that remains after the split. The gain is how far the "
            "entropy has fallen from that of all the labels.",
            _split(lambda h, sides, w: either(sides @ w, -sides @ w)),
        ),
        Mistake(
            "bracket-missing",
            "Only one side's entropy is subtracted. Both are: is a side or a pair of brackets "
            "missing?",
            _split(lambda h, sides, w: h - sides[0] * w[0] + sides[1] * w[1]),
            _split(lambda h, sides, w: either(*(h - sides * w))),
        ),
        Mistake(
            "one-weight-twice",
            "Both sides get the same side's weight. Each has its own share of the rows.",
            _split(lambda h, sides, w: either(*(h - sides.sum() * w))),
        ),
        Mistake(
            "nothing-subtracted",
            "The result is the entropy before the split, so the sides count for nothing. Are "
            "their weights 0, as they are with `//`? Or is the entropy taken of the mask, and not "
            "of the labels?",
            _split(lambda h, sides, w: h),
        ),
        Mistake(
            "sides-added",
            "The sides' entropy is added to that of all the labels. Subtract it.",
            _split(lambda h, sides, w: h + sides @ w),
        ),
        Mistake(
            "divided-again",
            "The weighted entropies are divided once more, as by a mean. The two weights already "
            "sum to 1.",
            _split(lambda h, sides, w: h - sides @ w / 2),
        ),
        Mistake(
            "weights-upside-down",
            "Each side's weight is the number of rows divided by the side's size. It should be "
            "the side's size divided by the number of rows.",
            _split(lambda h, sides, w: h - sides @ (1 / w)),
        ),
        Mistake(
            "entropy-of-the-mask",
            "The entropy before the split is taken of `goes_left`. It is that of the labels `y`.",
            lambda y, goes_left, expected: entropy(goes_left) - entropy(y) + expected,
        ),
        Mistake(
            "parent-assumed",
            "The entropy before the split is taken to be 1. Work it out from `y`.",
            _split(lambda h, sides, w: 1 - sides @ w),
        ),
        Mistake(
            "parent-for-a-side",
            "The entropy of all the labels is used for one of the sides. Each side has its own.",
            _split(lambda h, sides, w: either(*(h - sides * w - h * w[::-1]))),
        ),
        Mistake(
            "split-by-position",
            "The rows are cut at a position, as if those that go left came first. Pick each side "
            "with the mask.",
            lambda y, goes_left: information_gain(y, np.sort(goes_left)[::-1]),
        ),
        Mistake(
            "mask-length-as-size",
            "Only the left side's entropy counts. Is that side used twice, or weighted as if it "
            "held every row? `len(goes_left)` counts all the entries, and `goes_left.sum()` those "
            "that go left.",
            _split(lambda h, sides, w: h - sides[0]),
        ),
        Mistake(
            "one-side-twice",
            "The same side is used for both. The right side holds the rows where `goes_left` is "
            "false.",
            _split(lambda h, sides, w: either(*(h - 2 * sides * w), h - sides[1])),
        ),
        Mistake(
            "mask-as-numbers",
            "The right side is picked out with numbers. `1 - goes_left` holds 0 and 1, which as "
            "indices choose the first two rows. `~goes_left` keeps them booleans.",
            when=_indexes_by_number,
        ),
        Mistake(
            "counts-not-shares",
            "The sides are weighted by their numbers of rows, and not by their shares of them.",
            lambda y, expected: entropy(y) - len(y) * (entropy(y) - expected),
        ),
        Mistake(
            "not-entropy-in-bits",
            "The result is the fall in another impurity. Information gain uses entropy, in bits.",
            lambda y, goes_left: impurity_decrease(y, goes_left, "gini"),
            lambda expected: expected * np.log(2),
        ),
        Mistake(
            "one-row-side",
            "A split that cuts off a single row is given no gain. Only an empty side means that.",
            when=lambda value, goes_left: 1 in np.bincount(goes_left) and value == 0,
        ),
        Mistake(
            "empty-side",
            "The function fails when a side is empty. Nothing has been split then, and the gain "
            "is 0.",
            only="empty",
            needs=_has_empty_side,
        ),
        Mistake(
            "pure-side",
            "The function fails when a side is pure. Such a side has entropy 0, and the gain is "
            "worked out as usual.",
            only="sizes empty",
            needs=lambda y, goes_left: 1 in (len(set(y[goes_left])), len(set(y[~goes_left]))),
        ),
        LABELS_AS_INDICES,
    ),
    shrink=shrinker(information_gain, cut(3, y=0, goes_left=0), relabel("y"), allowed=_is_allowed),
    working=_working,
)
