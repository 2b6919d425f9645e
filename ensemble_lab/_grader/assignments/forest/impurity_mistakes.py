"""The known ways to go wrong in `entropy` and `gini`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_lab._grader.judging.compare import same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.labels import has_unusual_labels
from ensemble_lab._grader.judging.question import Case, Formula, Mistake

#: Both impurities are `start` less one of the `parts` for each class, whose shares are `p`.
_TERMS: dict[str, Formula] = {
    "n": lambda y: len(y),
    "counts": lambda y: np.unique(y, return_counts=True)[1].astype(float),
    "p": lambda counts, n: counts / n,
    "result": lambda start, parts: float(start - parts.sum()),
}
ENTROPY_TERMS = _TERMS | {"start": lambda: 0, "parts": lambda p: p * np.log2(p)}
GINI_TERMS = _TERMS | {"start": lambda: 1, "parts": lambda p: p**2}


def _lacks_a_class(y: np.ndarray) -> bool:
    """Whether the labels are pure, or are numbers that skip one."""
    return len(set(y)) == 1 or (y.dtype.kind == "i" and has_unusual_labels(y))


def _sum_as_count(impurity: Callable[[float], float]) -> Mistake:
    """The mistake of taking the mean of y for a share, in an impurity of that one share."""

    def fits(case: Case, value: Any) -> bool:
        share = case.inputs["y"].mean()
        if 0 < share < 1:
            return same(value, impurity(share))
        return bool(np.isnan(value)) or value == 0 or same(value, impurity(share))

    return Mistake(
        "sum-as-count",
        "The sum or the mean of `y` is taken to count a class, which works only for the labels 0 "
        "and 1. There may be any labels, so count how often each distinct one occurs.",
        fits=fits,
        needs=lambda y: not np.isin(y, (0, 1)).all(),
        spares="two",
    )


_NOT_SUMMED = Mistake(
    "not-summed",
    "The result has one term for each class. Add the terms up, to get a single number.",
    when=lambda value, p: np.shape(value) == p.shape,
)


_SHARE_MISTAKES = (
    Mistake(
        "counts-not-shares",
        "The formula is applied to the classes' counts. It needs their shares, which sum to 1.",
        {"p": lambda counts: counts},
        {"parts": lambda counts, n: counts**2 / n},
    ),
    Mistake(
        "divided-by-classes",
        "The counts are divided by the number of classes. A class's share is its count over "
        "the number of rows.",
        {"n": lambda counts: len(counts)},
    ),
    Mistake(
        "labels-as-shares",
        "The formula is applied to the labels themselves. First count each label, and turn "
        "the counts into shares.",
        {"p": lambda y: y[y > 0]},
        {"p": lambda y: y[y > 0] / y.sum()},
        {"p": lambda y, n: np.unique(y[y > 0]) / n},
    ),
    Mistake(
        "every-count-one",
        "Every class is counted once. Is a count set to 1 where it should grow by 1?",
        {"counts": lambda counts: np.ones(len(counts))},
    ),
    Mistake(
        "counts-one-too-low",
        "Every count is 1 too low. The first row of a class counts as well.",
        {"counts": lambda counts: counts[counts > 1] - 1},
    ),
    Mistake(
        "equal-shares",
        "Every class is given the same share. A class's share is its count over the number of "
        "rows.",
        {"p": lambda p: np.full(len(p), 1 / len(p))},
    ),
    Mistake(
        "divided-by-one-less",
        "The counts are divided by one less than the number of rows, so the shares do not sum "
        "to 1.",
        {"n": lambda n: n - 1},
    ),
    Mistake(
        "one-term-only",
        "The result has one class's term alone. Is there an `=` where the total should grow, "
        "or a `return` inside the loop?",
        lambda start, parts: either(*(start - parts), *parts),
    ),
    Mistake(
        "class-left-out",
        "One class is left out of the sum. Check where the loop over classes starts and stops.",
        {"parts": slice(1, None)},
        {"parts": slice(-1)},
    ),
    Mistake(
        "summed-over-rows",
        "There is a term for every row. There should be one for each distinct label.",
        {"parts": lambda parts, counts: counts * parts},
    ),
)


_TWO_CLASSES_ONLY = Mistake(
    "two-classes-only",
    "The formula is right for two classes only. There is one term for each class that occurs, "
    "and there may be many.",
    only="many",
    needs=lambda y: len(set(y)) > 2,
)
LABELS_AS_INDICES = Mistake(
    "labels-as-indices",
    "The function works only for labels 0, 1, 2, ... A label may be any integer or a string, "
    "so it cannot serve as an array index, as it does in `np.bincount`.",
    only="labels",
    needs=lambda y: has_unusual_labels(y),
)

ENTROPY_MISTAKES = (
    _sum_as_count(lambda p: -p * np.log2(p) - (1 - p) * np.log2(1 - p)),
    Mistake(
        "zero-log-zero",
        "A class that does not occur has share 0, and the logarithm of 0 is not a number. Its "
        "term counts as 0, so leave such classes out.",
        when=lambda value: np.isnan(value),
        raises="math domain error|expected a positive input|division by zero",
        needs=_lacks_a_class,
    ),
    Mistake(
        "not-bits",
        "The logarithm has the wrong base. Entropy is in bits here, so that two equally common "
        "classes give exactly 1.",
        lambda p: either(-p @ np.log(p), -p @ np.log10(p)),
    ),
    *_SHARE_MISTAKES,
    Mistake(
        "terms-not-weighted",
        "The classes' terms are not combined rightly. Each logarithm is weighted by its "
        "class's share, and the terms are then added, not averaged.",
        lambda p, parts: either(-np.log2(p).sum(), -np.log2(p).mean(), -parts.mean()),
    ),
    Mistake(
        "sign-changed-each-round",
        "The minus is applied to the running total in every round, so terms cancel. Apply it "
        "to each term, or once at the end.",
        lambda parts: -parts[::-1] @ (-1.0) ** np.arange(len(parts)),
    ),
    Mistake(
        "logarithm-of-count",
        "The logarithm is taken of a count, or a count is its weight. Both places need the share.",
        lambda p, counts: either(-p @ np.log2(counts), -counts @ np.log2(p)),
    ),
    Mistake(
        "logarithm-of-the-sum",
        "The logarithm is applied to the wrong thing. Each term is a share multiplied by the "
        "logarithm of that share alone.",
        lambda p: either(-np.log2(p * p).sum(), -np.log2(p @ p)),
        lambda p: either(-p @ np.log2(1 - p), -(1 - p) @ np.log2(p)),
    ),
    Mistake(
        "scaled-to-one",
        "The entropy is scaled so that it cannot pass 1. In bits it can: four equally common "
        "classes have 2 bits.",
        lambda p: -p @ np.log(p) / np.log(len(p)),
    ),
    _NOT_SUMMED,
    _TWO_CLASSES_ONLY,
    LABELS_AS_INDICES,
    Mistake(
        "guard-too-large",
        "The result is slightly off, as it is when a small number is added inside the "
        "logarithm. Leave out the classes that do not occur, and add nothing.",
        lambda p: either(*(-p @ np.log2(p + guard) for guard in (1e-2, 1e-3, 1e-4, 1e-5))),
    ),
    Mistake(
        "pure-or-absent",
        "The function fails when there is only one class, or when some number is not used as a "
        "label. Only classes that occur have a term, and pure labels have entropy 0.",
        only="absent",
    ),
)


GINI_MISTAKES = (
    _sum_as_count(lambda p: 2 * p * (1 - p)),
    Mistake(
        "purity-not-impurity",
        "The result is the probability that two labels are the same. Impurity is the probability "
        "that they differ, which is 0 for pure labels.",
        lambda p: p @ p,
    ),
    Mistake(
        "squared-after-summing",
        "The result is always 0. The shares sum to 1, so each must be squared before they are "
        "added.",
        lambda: 0.0,
    ),
    Mistake(
        "doubled-not-squared",
        "The shares are doubled. A square is written `** 2`, with two stars.",
        lambda: -1.0,
    ),
    Mistake(
        "squares-added-to-one",
        "The squared shares are added to 1, or 1 is subtracted from them. Subtract their sum "
        "from 1.",
        lambda p: either(1 + p @ p, p @ p - 1),
    ),
    Mistake(
        "squares-averaged",
        "The squared shares are averaged. Add them.",
        lambda p: 1 - np.mean(p**2),
    ),
    Mistake(
        "complements-squared",
        "1 minus each share is squared. Square the shares themselves, and subtract their sum "
        "from 1.",
        lambda p: np.sum((1 - p) ** 2),
    ),
    Mistake(
        "entropy-not-gini",
        "This is the entropy. Gini impurity has no logarithm.",
        lambda p: -p @ np.log2(p),
    ),
    Mistake(
        "half-of-gini",
        "The result is the product of the shares, which for two classes is half of the "
        "impurity. Every class has a term.",
        lambda p: p.prod(),
    ),
    *_SHARE_MISTAKES,
    Mistake(
        "without-replacement",
        "The two labels are drawn without replacement. Here the same row may be drawn twice.",
        lambda expected, n: expected * n / (n - 1),
    ),
    Mistake(
        "error-rate",
        "The result is the error of guessing the most common label. Gini impurity depends on "
        "the share of every class.",
        lambda p: 1 - p.max(),
    ),
    Mistake(
        "one-less-each-term",
        "Each squared share is subtracted from 1 separately. Subtract their sum from 1, once.",
        lambda p: either((1 - p**2).sum(), (1 - p**2).mean()),
    ),
    _NOT_SUMMED,
    _TWO_CLASSES_ONLY,
    LABELS_AS_INDICES,
    Mistake(
        "pure-or-absent",
        "The function fails when there is only one class, or when some number is not used as a "
        "label. Pure labels have impurity 0.",
        only="absent",
    ),
)
