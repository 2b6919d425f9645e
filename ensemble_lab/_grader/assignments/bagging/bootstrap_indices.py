"""`bootstrap_indices`, judged by what must hold of many samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import brief
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.sampling import (
    BOOTSTRAP_MISTAKES,
    draw_seed,
    from_generator,
    malformed_sample,
    not_bootstraps,
    sampler_case,
)
from ensemble_lab._grader.judging.shrinking import choose, shrinker


def _draws(criterion: str, seed: int, repeats: int, **inputs: Any) -> Case:
    arguments = "n, rng, fraction" if "fraction" in inputs else "n, rng"
    return sampler_case(f"bootstrap_indices({arguments})", criterion, seed, repeats, **inputs)


def _bootstrap_cases(rng: Generator) -> Iterator[Case]:
    yield _draws("sample", draw_seed(rng), 1, n=1)
    yield _draws("sample", draw_seed(rng), 10, n=int(rng.integers(7, 12)))
    yield _draws("sample", draw_seed(rng), 2, n=int(rng.integers(150, 250)))
    # Each product is at least 0.2 from a half, so that no rounding convention decides a mark.
    for n, fraction in (10, 0.5), (9, 0.3), (6, 0.2), (4, 3.0), (60_000, 0.0005):
        yield _draws("fraction", draw_seed(rng), 1, n=n, fraction=fraction)
    yield _draws("fraction", draw_seed(rng), 1, n=5 * int(rng.integers(8, 30)) + 3, fraction=0.6)
    yield _draws("fraction", draw_seed(rng), 35, n=8, fraction=0.5)
    yield _draws("uniform", draw_seed(rng), 800, n=int(rng.integers(4, 6)))
    yield _draws("uniform", draw_seed(rng), 4, n=int(rng.integers(600, 900)))
    yield _draws("generator", draw_seed(rng), 1, n=20)


def _size(case: Case) -> int:
    return round(case.inputs["n"] * case.inputs.get("fraction", 1.0))


def _judge_form(case: Case, samples: Any) -> Failure | None:
    failures = (malformed_sample(sample, case.inputs["n"], _size(case)) for sample in samples)
    return next(filter(None, failures), None)


def _judge_distribution(case: Case, samples: Any) -> Failure | None:
    if case.options["repeats"] == 1:
        return _judge_form(case, samples)
    return not_bootstraps(samples, case.inputs["n"], _size(case))


def _judge_sample(case: Case, samples: Any) -> Failure | None:
    """The form of a sample, and replacement. Finer faults belong to the other criteria."""
    failure = _judge_distribution(case, samples)
    finer = (
        "same-sample",
        "first-row-never-drawn",
        "last-row-never-drawn",
        "not-uniform",
        "draws-not-independent",
    )
    return None if failure and failure.mistake in finer else failure


def _judge_fraction(case: Case, samples: Any) -> Failure | None:
    """The size, replacement, and that the draws still reach the rows beyond that size."""
    failure = _judge_sample(case, samples)
    if failure or case.options["repeats"] == 1 or np.max(samples) >= _size(case):
        return failure
    actual = f"no index above {np.max(samples)} in {len(samples)} samples"
    return Failure(f"indices from 0 to {case.inputs['n'] - 1}", actual, "fraction-limits-rows")


def _is_single_clear_draw(case: Case) -> bool:
    """Many draws need their size to rule out luck. One needs a size that no rounding decides."""
    draws = case.inputs["n"] * case.inputs.get("fraction", 1.0)
    return case.options.get("repeats") == 1 and draws >= 1 and abs(draws % 1 - 0.5) > 0.15


def _working(n: int, fraction: float = 1.0) -> Iterator[str]:
    size = round(fraction * n)
    yield f"the size: {brief(fraction)} x {n} = {brief(fraction * n)}, so {size} draws"
    yield f"each draw: any of the rows 0 to {n - 1}, with chance 1/{n}, whatever was drawn before"


BOOTSTRAP_INDICES = Question(
    "bootstrap_indices",
    "bootstrap",
    (
        Criterion("sample", "n row indices, drawn with replacement", 3, _judge_sample),
        Criterion("uniform", "every draw is independent, and fair to every row", 3),
        Criterion("fraction", "round(fraction * n) indices, from all n rows", 2, _judge_fraction),
        from_generator("all randomness comes from rng", 2),
    ),
    _draws("sample", 0, 1, n=5),
    _bootstrap_cases,
    _judge_distribution,
    (
        Mistake(
            "fraction-ignored",
            "The sample has n indices whatever the fraction.",
            when=lambda drawn, n, size: drawn == n > size,
        ),
        Mistake(
            "fraction-capped",
            "The sample never has more than n indices. `fraction` may be above 1, since rows can "
            "be drawn again.",
            when=lambda drawn, n, size: drawn == n < size,
            needs=lambda fraction: fraction > 1,
            raises="larger sample|[Ss]ample larger",
        ),
        Mistake(
            "fraction-rounded-first",
            "The fraction is rounded before it is multiplied by n. Round the product.",
            when=lambda drawn, n, fraction: drawn in (n * int(fraction), n * round(fraction)),
        ),
        Mistake(
            "fraction-divides",
            "n is divided by the fraction. The size is their product.",
            when=lambda drawn, n, fraction: abs(drawn - n / fraction) < 1,
        ),
        Mistake(
            "size-not-rounded",
            "The size is off by one. It is `fraction * n` rounded to the nearest integer, whereas "
            "`int` always rounds down and `ceil` up.",
            when=lambda drawn, n, fraction: abs(drawn - round(n * fraction)) == 1,
        ),
        Mistake(
            "fraction-limits-rows",
            "The fraction changes which rows can be drawn. It sets only how many draws there are, "
            "and each draw still chooses among all n rows.",
            when=lambda case, value, drawn, size: (
                case.criteria == "fraction" and np.max(value) < drawn == size
            ),
        ),
        *BOOTSTRAP_MISTAKES,
    ),
    shrink=shrinker(None, choose("n", 3, 4, 6, 9), allowed=_is_single_clear_draw),
    working=_working,
    terms={"size": _size, "drawn": lambda value: len(value[0])},
    returns="a sequence of row indices",
)
