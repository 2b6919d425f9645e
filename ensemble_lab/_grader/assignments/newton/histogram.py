"""`histogram`, whose two sums each earn their own marks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import brief, equals_in
from ensemble_lab._grader.judging.formulas import AnyOf, gives
from ensemble_lab._grader.judging.question import Case, Criterion, Formula, Mistake, Question
from ensemble_lab._grader.judging.shrinking import choose, cut, round_numbers, shrinker
from ensemble_lab.hist_gradient_boosting import histogram


def _case(criteria: str, bins: Any, gradients: Any, hessians: Any, n_bins: int) -> Case:
    arrays = np.asarray(bins), np.asarray(gradients), np.asarray(hessians)
    inputs = dict(zip(("bins", "gradients", "hessians"), arrays, strict=True))
    return Case(criteria, inputs | {"n_bins": n_bins}, histogram(*arrays, n_bins))


def _cases(rng: Generator) -> Iterator[Case]:
    def case(criteria: str, bins: Any, n_bins: int) -> Case:
        gradients = rng.uniform(0.1, 0.9, len(bins)).round(2) * rng.choice([-1, 1], len(bins))
        hessians = rng.uniform(0.02, 0.25, len(bins)).round(2)
        return _case(criteria, rng.permutation(bins), gradients, hessians, n_bins)

    for n_rows, n_bins in (3, 2), (7, 3), (40, 6):
        yield case("gradients hessians", np.arange(n_rows) % n_bins, n_bins)
    yield case("empty", [0, 1, 1], 4)
    yield case("empty", [1, 3, 3, 1, 3], 4)
    yield case("empty", [2], 6)
    yield case("empty", [0, 0], 1)


def _working(bins: np.ndarray, g: np.ndarray, h: np.ndarray, n_bins: int) -> Iterator[str]:
    for b, (G, H) in enumerate(zip(*histogram(bins, g, h, n_bins), strict=True)):
        rows = np.flatnonzero(bins == b)
        yield (
            f"bin {b} has the rows {brief(rows)}. The gradients {brief(g[rows])} add up to "
            f"{brief(G)}, and the hessians {brief(h[rows])} to {brief(H)}"
        )


def _last_row(bins: np.ndarray, values: np.ndarray, n_bins: int) -> np.ndarray:
    sums = np.zeros((2, n_bins))
    sums[:, bins] = values
    return sums


def _either_part(sums: np.ndarray) -> AnyOf:
    """A mistake may be made in G alone, or in H alone."""
    return AnyOf(tuple(sums), lambda value: gives(value[0], sums[0]) or gives(value[1], sums[1]))


_TERMS: dict[str, Formula] = {
    "values": lambda gradients, hessians: np.array([gradients, hessians]),
    "in_bin": lambda bins, n_bins: bins[:, None] == np.arange(n_bins),
    "sums": lambda values, in_bin: values @ in_bin,
    "result": _either_part,
}


def _is_allowed(case: Case) -> bool:
    """Every bin is below `n_bins`, and one is empty only where that is the point."""
    used = set(case.inputs["bins"].tolist())
    every = set(range(case.inputs["n_bins"]))
    return used == every or (case.criteria == "empty" and used < every)


def _two_bins(inputs: Any) -> list[dict[str, Any]]:
    return [{"bins": inputs["bins"] % 2, "n_bins": 2}]


HISTOGRAM = Question(
    "histogram",
    "histograms",
    (
        Criterion("gradients", "the sum of the gradients in each bin", 3.5, equals_in(0)),
        Criterion("hessians", "the sum of the hessians in each bin", 3, equals_in(1)),
        Criterion("empty", "empty bins, and a single bin", 2.5),
    ),
    _case("empty", [2, 0, 2], [0.5, -0.2, 0.1], [0.25, 0.16, 0.09], 4),
    _cases,
    equals_in(0, 1),
    (
        Mistake("swapped", "G comes first, and H second.", lambda expected: expected[::-1]),
        Mistake(
            "one-row-a-bin",
            "Each bin holds the value of only one of its rows. `G[b] = ...` replaces the sum so "
            "far, and `G[bins] += ...` adds only once where an index is repeated.",
            {"sums": _last_row},
        ),
        Mistake(
            "rows-counted",
            "The rows in each bin are counted. Add up their gradients and hessians instead.",
            {"values": lambda values: np.ones_like(values)},
        ),
        Mistake(
            "averaged",
            "Each bin holds a mean. It must hold a sum, so that a full bin counts for more.",
            {"sums": lambda sums, in_bin: sums / in_bin.sum(axis=0).clip(1)},
        ),
        Mistake(
            "running-totals",
            "Each bin includes the bins before it. It must hold the sum of its own rows alone.",
            {"sums": lambda sums: sums.cumsum(axis=1)},
        ),
        Mistake(
            "one-array",
            "G and H are the same array, so both get both sums. `G = H = np.zeros(...)` gives one "
            "array two names. Make two arrays.",
            lambda sums: sums.sum(axis=0),
            part=0,
        ),
        Mistake(
            "gradients-twice",
            "H holds the sums of the gradients. It needs those of the hessians.",
            lambda sums: sums[0],
            part=1,
        ),
        Mistake(
            "indexed-by-bin",
            "The gradients are looked up by the number of the bin. A row's bin says where to add, "
            "and the row's own index says what to add.",
            {"values": lambda values, bins: values[:, bins]},
            {"sums": lambda values, n_bins: values[:, :n_bins]},
        ),
        Mistake(
            "empty-bins-lost",
            "Empty bins are left out. The result needs `n_bins` entries, with 0 for an empty bin. "
            "`np.bincount` stops at the highest bin that it meets, unless it has a `minlength`.",
            {"n_bins": lambda bins: bins.max() + 1},
            {"sums": lambda sums, bins: sums[:, np.unique(bins)]},
        ),
        Mistake(
            "bins-remade",
            "The bins are made again from the range of the bin numbers, as `np.histogram` does. "
            "Each row's bin is already known: it is `bins[row]`.",
            {"bins": lambda bins, n_bins: np.digitize(bins, np.histogram(bins, n_bins)[1][1:-1])},
        ),
    ),
    shrinker(
        histogram,
        cut(bins=0, gradients=0, hessians=0),
        round_numbers("gradients", "hessians"),
        choose("n_bins", 2, 3),
        _two_bins,
        allowed=_is_allowed,
    ),
    _working,
    _TERMS,
)
