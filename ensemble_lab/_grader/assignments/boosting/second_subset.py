"""`second_subset`, judged by what must hold of many subsets."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import boosting
from ensemble_lab._grader.judging.chance import believable
from ensemble_lab._grader.judging.compare import as_array, as_indices, brief, same, show
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.sampling import (
    GENERATOR_IGNORED,
    draw_seed,
    from_generator,
    sampler_case,
)
from ensemble_lab._grader.judging.shrinking import cut, shrinker

_case = partial(sampler_case, "second_subset(correct, rng)")
NOT_INDICES = Mistake(
    "not-indices",
    "The result must be one flat sequence of integer row numbers: not booleans, not "
    "floats, and not a pair or the tuple that `np.where` returns.",
)


def _subset_cases(rng: Generator) -> Iterator[Case]:
    extra = int(rng.integers(5))
    for criterion, hits, misses, repeats in (
        ("balanced", 3, 1, 1),
        ("balanced", 4, 3, 1),
        ("balanced", 50 + extra, 30 + extra, 2),
        ("weak", 1, 2, 1),
        ("weak", 2, 2, 1),
        ("weak", 25 + extra, 40, 2),
        ("empty", 3, 0, 1),
        ("empty", 0, 2 + extra, 1),
        ("empty", 1, 1, 1),
        ("uniform", 5, 2, 300),
        ("uniform", 1, 3, 120),
        ("generator", 80, 30, 1),
    ):
        correct = rng.permutation(hits + misses) < hits
        if criterion == "generator":  # in runs, which are short to show
            correct = np.sort(correct)
        yield _case(criterion, draw_seed(rng), repeats, correct=correct)


def _unbalanced(correct: np.ndarray, subset: Any) -> Failure | None:
    half = len(boosting.second_subset(correct, np.random.default_rng(0))) // 2
    expected = f"{2 * half} distinct indices: {half} of hits and {half} of misses"
    rows = as_indices(subset)
    if rows is None:
        return Failure(expected, show(subset), "not-indices")
    if not ((rows >= 0) & (rows < len(correct))).all():
        return Failure(expected, show(subset), "out-of-range")
    hits = np.count_nonzero(correct[rows])
    misses = len(rows) - hits
    repeats = len(rows) - len(set(rows.tolist()))
    if hits == misses == half and not repeats:
        return None
    actual = f"{show(rows)}: {hits} of hits and {misses} of misses"
    if repeats:
        actual += f", with {repeats} repeated"
    return Failure(expected, actual, _imbalance(correct, rows, half))


def _imbalance(correct: np.ndarray, rows: np.ndarray, half: int) -> str:
    """The mistake in a subset of real rows that is not a largest balanced one."""
    hits = np.count_nonzero(correct[rows])
    misses = len(rows) - hits
    if not half:
        return "not-empty"
    if hits == 0 and misses == np.count_nonzero(~correct):
        return "misses-alone"
    if hits == misses:
        return "repeats" if len(set(rows.tolist())) < len(rows) else "not-largest"
    if len(rows) == 2 * half:
        return "wrong-rows"
    if misses == np.count_nonzero(~correct) > hits:
        return "every-miss-kept"
    return "not-balanced"


def _judge_subsets(case: Case, subsets: Any) -> Failure | None:
    if len(subsets) != case.options["repeats"]:
        return Failure("a subset", show(subsets))
    # Many draws give few distinct subsets, and each needs judging only once.
    table = as_array(subsets)
    distinct = np.unique(table, axis=0) if table is not None and len(table) > 2 else subsets
    return next(filter(None, (_unbalanced(case.inputs["correct"], s) for s in distinct)), None)


def _judge_uniform(case: Case, subsets: Any) -> Failure | None:
    """Every row of the more common kind is as likely as any other, and so is every pair of them."""
    if failure := _judge_subsets(case, subsets):
        return failure
    correct = case.inputs["correct"]
    n = len(subsets)
    pool = np.flatnonzero(correct == (correct.mean() > 0.5))
    half = len(correct) - len(pool)
    chosen = (np.asarray(subsets)[:, :, None] == pool).any(axis=1).astype(int)
    counts = chosen.sum(axis=0)
    chance = half / len(pool)
    if not believable(counts, n, chance):
        expected = f"each of the rows {show(pool)} in about {n * chance:.0f} of {n} subsets"
        mistake = "not-random" if np.isin(counts, (0, n)).all() else "not-uniform"
        return Failure(expected, f"these counts: {show(counts)}", mistake)
    pairs = (chosen.T @ chosen)[np.triu_indices(len(pool), 1)]
    chance *= (half - 1) / (len(pool) - 1)
    if not believable(pairs, n, chance):
        expected = f"each pair of the rows {show(pool)} in about {n * chance:.0f} of {n} subsets"
        return Failure(expected, f"these counts: {show(pairs)}", "not-uniform")
    return None


def _is_half_size(value: Any, correct: np.ndarray) -> bool:
    """Whether the size is that of one half, and the rows are not simply the misses."""
    rows = as_indices(value[0])
    half = min(correct.sum(), (~correct).sum())
    return rows is not None and len(rows) == half and set(rows) != set(np.flatnonzero(~correct))


def _is_allowed(case: Case) -> bool:
    """A count of many draws needs its own rows. Both kinds stay, unless that is the point."""
    if case.criteria in ("uniform", "generator"):
        return False
    return case.criteria == "empty" or len(set(case.inputs["correct"])) == 2


def _working(correct: np.ndarray) -> Iterator[str]:
    kinds = {"hits": np.flatnonzero(correct), "misses": np.flatnonzero(~correct)}
    half = min(map(len, kinds.values()))
    for kind, rows in kinds.items():
        yield f"the {kind} are the rows {brief(rows)}: {len(rows)} of them"
    yield f"the smaller number is {half}, so take {half} distinct rows of each kind, at random"


_NAMED_BY_JUDGE = {
    "out-of-range": "The subset holds a number that is not a row of `correct`.",
    "misses-alone": "The subset holds only the misses. A classifier could be right on all of them "
    "just by contradicting the first. With as many hits added, the first is no help either way.",
    "wrong-rows": "The subset has the right size, but it is not half hits and half misses. Draw "
    "each half from the row numbers of its own kind. Are these positions in a list of hits, or "
    "draws from all the rows?",
    "every-miss-kept": "Every miss is kept, although there are fewer hits than that. The rarer "
    "kind, whichever it is, sets the size of both halves.",
    "not-balanced": "Hits and misses are not equal in number. The rarer kind, whichever it is, "
    "sets the size of both halves.",
    "repeats": "A row appears twice. Unlike a bootstrap, this draws without replacement.",
    "not-largest": "The subset is balanced, but smaller than it could be. Every row of the rarer "
    "kind belongs in it.",
    "not-empty": "With no misses, or no hits, the only balanced subset is empty.",
    "not-uniform": "Some rows, or some pairs of rows, are chosen more often than others. Every "
    "choice among the more common kind must be equally likely.",
}

SECOND_SUBSET = Question(
    "second_subset",
    "three-subsets",
    (
        Criterion("balanced", "as many distinct rows as can be, half hits and half misses", 4),
        Criterion("weak", "also when the misses are as many as the hits, or more", 1.5),
        Criterion("empty", "empty if, and only if, there are no misses or no hits", 1),
        Criterion("uniform", "every choice of rows is equally likely", 1.5, _judge_uniform),
        from_generator("the choice comes from rng", 1),
    ),
    _case("balanced", 0, correct=np.array([1, 0, 1, 1, 0, 1], dtype=bool)),
    _subset_cases,
    _judge_subsets,
    (
        NOT_INDICES,
        Mistake(
            "halves-added",
            "The subset has half as many indices as it should. Is one half missing? Note that `+` "
            "joins lists, but adds arrays entry by entry: `np.concatenate` joins those.",
            when=_is_half_size,
        ),
        Mistake(
            "not-random",
            "The same rows are chosen every time. Choose them with the `rng` that is passed in: "
            "the first rows of a sorted table are not a fair sample of it.",
            when=lambda case, value: (
                case.criteria == "generator"
                and same(value[0], value[1])
                and same(value[0], value[2])
            ),
        ),
        *Mistake.named(_NAMED_BY_JUDGE),
        GENERATOR_IGNORED,
        Mistake(
            "misses-assumed-rarer",
            "The function asks for more rows than there are of one kind. The rarer kind sets the "
            "size of both halves. It may be the hits, and it may be absent.",
            raises="larger sample|[Ss]ample larger|cannot be empty|must be a positive",
        ),
    ),
    shrink=shrinker(None, cut(3, correct=0), allowed=_is_allowed),
    working=_working,
    returns="a sequence of row indices",
)
