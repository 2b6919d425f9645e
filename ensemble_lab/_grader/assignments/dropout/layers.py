"""`vanilla_dropout` and `inverted_dropout`, which share their cases."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.dropout.dropout_mask import KEEP_AND_DROP
from ensemble_lab._grader.judging.compare import brief, equals_expected, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question
from ensemble_lab._grader.judging.shrinking import Inputs, choose, round_numbers, shrinker, subsets
from ensemble_lab.dropout import inverted_dropout, vanilla_dropout

Layer = Callable[..., np.ndarray]


def _case(layer: Layer, criterion: str, h: Any, mask: Any, p: float, training: bool) -> Case:
    inputs = {"h": h, "mask": mask, "keep_prob": p, "training": training}
    return Case(criterion, inputs, layer(**inputs))


def _cases(layer: Layer, rng: Generator) -> Iterator[Case]:
    def case(criterion: str, shape: tuple[int, ...], kind: type, p: float, training: bool) -> Case:
        h = rng.integers(1, 20, shape) * rng.choice([-0.5, 0.5], shape)
        mask = (rng.permutation(h.size).reshape(shape) % 2).astype(kind)
        return _case(layer, criterion, h, mask, p, training)

    # Never a half, where keeping and dropping have the same chance.
    for criterion, training in ("training", True), ("test", False):
        yield case(criterion, (2,), bool, 0.8, training)
        yield case(criterion, (3, 5), bool, round(rng.uniform(0.15, 0.35), 2), training)
    for kind, p in (int, 0.8), (float, 0.4):
        yield case("masks", (2, 2), kind, p, True)
    h = rng.integers(1, 20, 2) / 2
    for kept, p in (True, 1.0), (True, 0.8), (False, 0.8):
        yield _case(layer, "masks", h, np.full(2, kept), p, True)
    yield _case(layer, "test", h, np.full(2, True), 0.8, False)


def _rescaled(case: Case, value: Any) -> bool:
    """For `Mistake.when`: the result is the right one times some positive number."""
    factor = np.abs(value).sum() / np.abs(case.expected).sum()
    return case.criteria != "masks" and bool(factor > 0) and same(value, factor * case.expected)


def _drops_others(case: Case, value: Any, h: np.ndarray, mask: np.ndarray) -> bool:
    """For `Mistake.when`: other units are 0 than the mask's, and the rest share a factor."""
    kept = np.asarray(value) != 0
    factors = (value / h)[kept]
    is_other = (kept & (mask == 0)).any() if h.size > 4 else (kept != mask).any()
    return (
        kept.shape == h.shape
        and case.criteria == "training"
        and is_other
        and np.allclose(factors, factors[:1])
    )


def _flat(inputs: Inputs) -> Iterator[Inputs]:
    """A few units, as a vector."""
    h, mask = inputs["h"].ravel(), inputs["mask"].ravel()
    return ({"h": h[kept], "mask": mask[kept]} for kept in subsets(len(h)))


def _is_allowed(case: Case) -> bool:
    return case.criteria == "masks" or len(np.unique(case.inputs["mask"])) == 2


def _working(layer: Layer, h: np.ndarray, mask: Any, p: float, training: bool) -> Iterator[str]:
    factor = layer(np.ones(1), np.ones(1), p, training)[0]
    if training:
        yield f"in training the mask {brief(mask)} is used, which leaves {brief(h * mask)}"
    else:
        yield f"at test time the mask is not used, so all of {brief(h)} are kept"
    yield f"the factor is {brief(factor)}, which gives {brief(layer(h, mask, p, training))}"


def _question(layer: Layer, training: str, test: str, *mistakes: Mistake) -> Question:
    example = np.array([2.0, 4, 6, 8]), np.array([True, False, True, True]), 0.8, True
    return Question(
        layer.__name__,
        "dropout-scaling",
        (
            Criterion("training", training, 4),
            Criterion("test", test, 4),
            Criterion("masks", "masks of numbers, masks that keep all or none, keep_prob of 1", 1),
        ),
        _case(layer, "training", *example),
        partial(_cases, layer),
        equals_expected,
        (
            Mistake(
                "full-mask",
                "The function fails when the mask keeps every unit, or none. Those masks need no "
                "special case: the scaling depends on `keep_prob` and `training` alone.",
                when=lambda mask: len(np.unique(mask)) == 1,
            ),
            Mistake(
                "drops-at-test",
                "Units are dropped at test time. The mask is for training only: predictions use "
                "every unit.",
                lambda h, mask, p: either(h * mask, h * mask * p, h * mask / p),
                within="test",
            ),
            Mistake(
                "mask-reversed",
                KEEP_AND_DROP,
                lambda h, mask, p: either(h * (1 - mask), h * (1 - mask) / p),
                within="training",
            ),
            Mistake(
                "mask-ignored",
                "No unit is dropped in training. Is the mask used, and is the test of `training` "
                "the right way round?",
                lambda h, p: either(h, h * p, h / p),
                within="training",
            ),
            Mistake(
                "mask-returned",
                "The result does not depend on `h`. Multiply `h` by the mask, and return that "
                "product.",
                lambda mask, p: either(mask * 1.0, mask / p, mask * p),
                within="training",
            ),
            Mistake(
                "mask-added",
                "The mask is added to the units, or subtracted. Multiply by it, so that a 0 drops "
                "its unit.",
                lambda h, mask, p: either(h + mask, h - mask, h + mask / p),
                within="training",
            ),
            Mistake(
                "negatives-dropped",
                "Negative units are set to 0 as well. Dropout has no ReLU in it: only the mask "
                "decides.",
                lambda h, mask, p: either(h.clip(0) * mask, h.clip(0) * mask / p),
                within="training",
            ),
            Mistake(
                "own-mask",
                "Other units are dropped than the mask says. Use the `mask` that is passed in, and "
                "do not draw a new one.",
                when=_drops_others,
            ),
            Mistake(
                "scaled-by-this-mask",
                "The factor is the share of units that this mask keeps. It must depend on "
                "`keep_prob` alone.",
                when=lambda value, h, mask, training: same(
                    value, h * mask / mask.mean() if training else h * mask.mean()
                ),
            ),
            Mistake(
                "units-removed",
                "The dropped units are taken out of the array. They keep their places, as zeros.",
                when=lambda value, h, mask: h.shape != np.shape(value) == (np.count_nonzero(mask),),
            ),
            *mistakes,
            Mistake(
                "mask-as-index",
                "The function fails for some masks. One of numbers cannot pick out units as one of "
                "booleans does, but either kind can multiply.",
                only="masks",
            ),
        ),
        shrink=shrinker(
            layer, _flat, round_numbers("h"), choose("keep_prob", 0.8, 0.2), allowed=_is_allowed
        ),
        working=partial(_working, layer),
        terms={"p": lambda keep_prob: keep_prob},
    )


VANILLA_DROPOUT = _question(
    vanilla_dropout,
    "in training, drops units and scales nothing",
    "at test time, keeps every unit and scales it down",
    Mistake(
        "scaled-in-training",
        "The kept units are scaled in training. Vanilla dropout scales only at test time.",
        lambda h, mask, p: either(h * mask / p, h * mask * p),
        within="training",
    ),
    Mistake(
        "never-scaled",
        "Nothing is scaled at test time, so the next layer gets more than it was trained on.",
        lambda h: h,
        within="test",
    ),
    Mistake("keep-and-drop-swapped", KEEP_AND_DROP, lambda h, p: h * (1 - p), within="test"),
    Mistake(
        "divided-at-test",
        "At test time the units are divided by `keep_prob`, which makes them larger. Each "
        "should have its average value in training, which is smaller.",
        lambda h, p: h / p,
        within="test",
    ),
    Mistake(
        "wrong-scale",
        "The scale at test time is wrong. It should give each unit its average value in training.",
        when=lambda case, value, training: not training and _rescaled(case, value),
    ),
)

INVERTED_DROPOUT = _question(
    inverted_dropout,
    "in training, drops units and scales up the rest",
    "at test time, changes nothing",
    Mistake(
        "scaled-twice",
        "The layer is scaled at test time too. Inverted dropout scales only in training, "
        "and returns `h` as it is at test time.",
        lambda h, p: either(h * p, h / p),
        within="test",
    ),
    Mistake(
        "never-scaled",
        "The kept units are not scaled up, so the layer is weaker in training than at test time.",
        lambda h, mask: h * mask,
        within="training",
    ),
    Mistake(
        "keep-and-drop-swapped",
        KEEP_AND_DROP,
        lambda h, mask, p: h * mask / (1 - p),
        within="training",
    ),
    Mistake(
        "multiplied-in-training",
        "The kept units are multiplied by `keep_prob`, which weakens the layer further. They "
        "must be scaled up.",
        lambda h, mask, p: h * mask * p,
        within="training",
    ),
    Mistake(
        "wrong-scale",
        "The scale in training is wrong. It depends on `keep_prob` alone, and should leave each "
        "unit's average over masks equal to `h`.",
        when=lambda case, value, training: training and _rescaled(case, value),
    ),
)
