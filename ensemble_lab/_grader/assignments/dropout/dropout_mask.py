"""`dropout_mask`, judged by what must hold of many masks."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import dropout
from ensemble_lab._grader.judging.chance import believable
from ensemble_lab._grader.judging.compare import as_array, show
from ensemble_lab._grader.judging.question import (
    Case,
    Criterion,
    Failure,
    Formula,
    Mistake,
    Question,
)
from ensemble_lab._grader.judging.sampling import (
    GENERATOR_IGNORED,
    draw_seed,
    from_generator,
    sampler_case,
)
from ensemble_lab._grader.judging.shrinking import choose, shrinker

_case = partial(sampler_case, "dropout_mask(shape, keep_prob, rng)")
KEEP_AND_DROP = (
    "Keeping and dropping are swapped. Here `keep_prob` is the probability that a unit is kept, "
    "and a 1 in a mask keeps its unit. PyTorch and Keras take the probability of dropping."
)


def _mask_cases(rng: Generator) -> Iterator[Case]:
    for criterion, shape, keep_prob, repeats in (
        ("form", (3,), 0.5, 1),
        ("form", (4, int(rng.integers(8, 12))), 0.8, 1),
        ("form", (2, 1, 3), 0.5, 1),
        ("chance", (3,), 1.0, 1),
        ("chance", (50, 100), round(rng.uniform(0.75, 0.9), 2), 1),
        ("chance", (5000,), round(rng.uniform(0.1, 0.3), 2), 1),
        ("chance", (100, 150), 0.004, 1),
        ("independent", (2, 2), 0.5, 500),
        ("independent", (3,), 0.7, 200),
        ("generator", (10, 10), 0.5, 1),
    ):
        yield _case(criterion, draw_seed(rng), repeats, shape=shape, keep_prob=keep_prob)


def _judge_form(case: Case, masks: Any) -> Failure | None:
    table = as_array(masks)
    shape = case.inputs["shape"]
    if table is None or table.shape != (case.options["repeats"], *shape):
        actual = show(masks[0]) if table is None else f"shape {table.shape[1:]}"
        return Failure(f"a mask of shape {shape}", actual, "wrong-shape")
    if not ((table == 0) | (table == 1)).all():
        return Failure("only 0 and 1, or booleans", show(table[0]), "not-binary")
    return None


def _judge_chance(case: Case, masks: Any) -> Failure | None:
    if failure := _judge_form(case, masks):
        return failure
    kept = np.count_nonzero(masks)
    n = np.size(masks)
    p = case.inputs["keep_prob"]
    if believable(kept, n, p):
        return None
    mask = np.asarray(masks[0])
    if kept in (0, n):
        mistake = None  # one draw for all, or none at all: many masks will tell
    elif believable(n - kept, n, p):
        mistake = "keep-and-drop-swapped"
    elif n > 100 and mask.ndim == 2 and ((mask == mask[0]).all() or (mask.T[0] == mask.T).all()):
        mistake = "not-independent"
    else:
        mistake = "wrong-chance"
    return Failure(f"about {n * p:.0f} of {n} entries to be 1", f"{kept} of them", mistake)


def _judge_independence(case: Case, masks: Any) -> Failure | None:
    """Each whole pattern has its own probability, which tests every entry against every other."""
    if failure := _judge_form(case, masks):
        return failure
    table = np.reshape(masks, (len(masks), -1)).astype(int)
    p = case.inputs["keep_prob"]
    n = len(table)
    sizes = table.sum(axis=1)
    if (table == table[0, 0]).all():
        return Failure("both 0 and 1", f"only {table[0, 0]} in {n} masks", "one-value")
    if (table == table[:, :1]).all():
        return Failure("masks that mix 0 and 1", f"none among {n}", "one-draw-for-all")
    if (table == table[0]).all():
        return Failure(f"{n} masks that differ", f"always {show(masks[0])}", "same-mask")
    if (sizes == sizes[0]).all():
        actual = f"exactly {sizes[0]} kept in each of {n} masks"
        return Failure("a number of kept units that varies", actual, "fixed-count")
    # A swap of keeping and dropping has a criterion of its own.
    table = table if (table.mean() > 0.5) == (p > 0.5) else 1 - table
    for pattern, chance in dropout.all_masks(table.shape[1], p):
        count = (table == pattern).all(axis=1).sum()
        if not believable(count, n, chance):
            mask = pattern.astype(int).reshape(case.inputs["shape"]).tolist()
            expected = f"the mask {mask} about {n * chance:.0f} times in {n}"
            biased = not believable(table.sum(), table.size, p)
            mistake = "wrong-chance" if biased else "not-independent"
            return Failure(expected, f"{count} times", mistake)
    return None


def _keeps(chance: Callable[[float], float]) -> Formula:
    """For `Mistake.when`: units are kept with this function of `keep_prob` as their probability."""
    return lambda case, value, keep_prob: (
        case.criteria == "chance"
        and believable(np.count_nonzero(value), np.size(value), chance(keep_prob))
    )


def _working(shape: tuple[int, ...], keep_prob: float) -> Iterator[str]:
    n = math.prod(shape)
    yield f"the shape {shape} has {n} entries, each 1 with chance {keep_prob:g} and otherwise 0"
    yield f"on average {n} x {keep_prob:g} = {n * keep_prob:g} of them are 1, but that varies"


_NAMED_BY_JUDGE = {
    "wrong-shape": "The mask must have the given shape, with any number of axes.",
    "not-binary": "A mask only says which units are kept. It is not the random numbers themselves, "
    "and any scaling by `keep_prob` happens where the mask is used.",
    "one-value": "Every entry of every mask is the same. A uniform random number is below 1, so "
    "converting it to an integer always gives 0, and to a boolean true. Compare it with "
    "`keep_prob` first.",
    "one-draw-for-all": "One draw decides the whole mask. Every entry needs a draw of its own, so "
    "give the generator the shape.",
    "wrong-chance": "The share of units kept is not `keep_prob`. Is it used in the draw, as it is? "
    "If you compare random numbers with it, they must be uniform between 0 and 1.",
    "same-mask": "Every mask is the same, so only one thinned network is ever trained. Keep "
    "drawing from the `rng` that is passed in, and do not seed a new one.",
    "fixed-count": "Every mask keeps the same number of units. Each unit has a draw of its own, so "
    "that number varies.",
    "not-independent": "Some patterns come up too often or too seldom. Every entry needs a draw of "
    "its own, with probability `keep_prob`: rows do not share a mask, and a mask may be all 0.",
}

DROPOUT_MASK = Question(
    "dropout_mask",
    "masks",
    (
        Criterion("form", "an array of 0 and 1 with the given shape", 2),
        Criterion("chance", "each entry is 1 with probability keep_prob", 4, _judge_chance),
        Criterion(
            "independent",
            "every entry has its own draw, with that probability",
            2.5,
            _judge_independence,
        ),
        from_generator("all randomness comes from rng", 1.5),
    ),
    _case("form", 0, shape=(2, 4), keep_prob=0.75),
    _mask_cases,
    _judge_form,
    (
        Mistake(
            "axes-assumed",
            "The function assumes a number of axes. `shape` may have any length, and the "
            "generator's methods take it whole.",
            raises="tuple index out of range|values to unpack",
        ),
        Mistake(
            "shape-as-limit",
            "The shape is given where the generator expects a limit. Pass it as `size=shape`.",
            raises="high - low|low >= high",
        ),
        Mistake("keep-and-drop-swapped", KEEP_AND_DROP),
        Mistake(
            "always-half",
            "About half of the units are kept, whatever `keep_prob` is. Use it in the draw.",
            when=_keeps(lambda p: 0.5),
        ),
        Mistake(
            "normal-draws",
            "The share kept is what a normal draw gives when it is compared with `keep_prob`. The "
            "random numbers must be uniform between 0 and 1.",
            when=_keeps(lambda p: (1 + math.erf(p / 2**0.5)) / 2),
        ),
        Mistake(
            "tiny-chance",
            "The mask fails for a very small `keep_prob`. Use it as it is, with no rounding or "
            "lower limit.",
            only="chance",
            needs=lambda keep_prob: keep_prob < 0.01,
        ),
        *Mistake.named(_NAMED_BY_JUDGE),
        GENERATOR_IGNORED,
    ),
    shrink=shrinker(
        None, choose("shape", (3,), (2, 3)), allowed=lambda case: case.criteria == "form"
    ),
    working=_working,
    returns="an array of 0 and 1, with the given shape",
)
