"""Judging bootstrap samples by what must hold of them, never by comparison under a shared seed.

No test here depends on the order within a sample, or on how the generator was called.
"""

from typing import Any

import numpy as np

from ensemble_lab._grader.judging.chance import believable
from ensemble_lab._grader.judging.compare import as_array, as_indices, show
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake
from ensemble_lab._worker.probes import encode

GENERATOR_IGNORED = Mistake(
    "generator-ignored",
    "The randomness does not come from `rng`. Draw everything from the generator that is passed "
    "in, not from `np.random`, `random` or a new generator, so that its seed decides the result.",
)

_NAMED_BY_JUDGE = {
    "not-indices": "A sample has to be a flat sequence of integer row numbers, so that `X[sample]` "
    "picks its rows. It is not the rows themselves, floats or booleans.",
    "one-index": "A sample is a single index. Tell the generator how many to draw, with `size`.",
    "repeats-removed": "A sample has too few indices, and none is there twice. Keep the repeats: "
    "`set` and `np.unique` remove them.",
    "row-n-drawn": "A sample holds the index n, which is not a row. The rows are numbered from 0 "
    "to n - 1, so check both limits of the draw.",
    "one-draw-repeated": "All the indices in a sample are the same. Each needs a draw of its own.",
    "first-row-never-drawn": "Row 0 is never drawn. The rows are numbered from 0, so the draw "
    "starts there.",
    "wrong-size": "A sample has the wrong number of indices. Its size follows from the number of "
    "rows, and not from the number of columns or models.",
    "out-of-range": "A sample holds an index that is not a row. The rows are numbered from "
    "0 to n - 1.",
    "no-replacement": "No row is ever drawn twice. A bootstrap of any size draws with replacement. "
    "Otherwise a full-size sample is only the data in another order, and every member learns the "
    "same.",
    "last-row-never-drawn": "The last row is never drawn. The upper limit of `rng.integers` is "
    "already left out.",
    "not-uniform": "Some rows are drawn more often than others. Each row must have the same "
    "chance.",
    "draws-not-independent": "Rows are left out too often or too seldom. Each index must be drawn "
    "from all the rows, whatever was drawn before it, in this sample or in another.",
}

#: What the judges below can name.
BOOTSTRAP_MISTAKES = (
    GENERATOR_IGNORED,
    Mistake(
        "same-sample",
        "Every sample is the same. That happens when a new generator is seeded for each one, or "
        "when one sample is drawn and then reused. Keep drawing from the `rng` that is passed in.",
    ),
    *Mistake.named(_NAMED_BY_JUDGE, section="bootstrap"),
)


def _is_deduplicated(indices: np.ndarray, n: int, size: int) -> bool:
    """Whether these look like the distinct rows of a large bootstrap, about 63% of them."""
    return size == n >= 100 and len(set(indices)) == len(indices) and 0.5 < len(indices) / n < 0.75


def malformed_sample(sample: Any, n: int, size: int) -> Failure | None:
    """What keeps `sample` from being `size` indices of `n` rows, if anything."""
    expected = f"{size} integers, each from 0 to {n - 1}"
    indices = as_indices(sample)
    if indices is None:
        array = as_array(sample)
        if array is not None and array.ndim == 0 and array.dtype.kind in "iu":
            return Failure(expected, show(sample), "one-index")
        note = " (floats)" if array is not None and array.dtype.kind == "f" else ""
        return Failure(expected, show(sample) + note, "not-indices")
    if len(indices) != size:
        mistake = "repeats-removed" if _is_deduplicated(indices, n, size) else "wrong-size"
        return Failure(expected, f"{len(indices)} of them: {show(indices)}", mistake)
    if size and (indices.min() < 0 or indices.max() >= n):
        stray = indices.min() if indices.min() < 0 else indices.max()
        mistake = "row-n-drawn" if stray == n else "out-of-range"
        return Failure(expected, f"{stray} in {show(indices)}", mistake)
    return None


def not_bootstraps(samples: Any, n: int, size: int) -> Failure | None:
    """Why `samples` cannot be independent uniform draws of `size` from `n` rows, if they cannot.

    This compares about 3n counts, or 20 for large n. A few hundred samples of five rows show a
    wrong shape of distribution, and a few samples of hundreds of rows show a wrong range.
    """
    table = as_array(samples)
    whole = table is not None and table.shape[1:] == (size,)
    if not whole or malformed_sample(np.ravel(samples), n, len(samples) * size):
        return next(filter(None, (malformed_sample(sample, n, size) for sample in samples)))
    table = np.sort(np.asarray(samples, dtype=np.int64), axis=1)
    repeats = len(table)

    if (np.asarray(samples) == samples[0]).all():
        actual = f"the same one {repeats} times: {show(samples[0])}"
        return Failure(f"{repeats} samples that differ", actual, "same-sample")
    if size > 3 and (np.diff(table) == 0).all():
        return Failure("samples of several different rows", show(samples[0]), "one-draw-repeated")
    if (np.diff(table) > 0).all():
        actual = f"no repeat within any of {repeats} samples, such as {show(samples[0])}"
        return Failure("samples in which some rows appear twice or more", actual, "no-replacement")

    width = 1 if n <= 20 else n // 20
    counts = np.bincount(table.ravel() // width, minlength=n // width)[: n // width]
    if not believable(counts, table.size, width / n):
        each = "each row" if width == 1 else f"each run of {width} rows"
        expected = f"{each} drawn about {table.size * width / n:.0f} times in {repeats} samples"
        never = np.flatnonzero(counts == 0).tolist() if width == 1 else []
        ends: dict[tuple[int, ...], str] = {
            (0,): "first-row-never-drawn",
            (n - 1,): "last-row-never-drawn",
        }
        mistake = ends.get(tuple(never), "not-uniform")
        return Failure(expected, f"these counts: {show(counts)}", mistake)
    return _dependence(table, n) if width == 1 else None


def _dependence(table: np.ndarray, n: int) -> Failure | None:
    """Each row's copies in a sample are binomial, and one sample says nothing of the next."""
    repeats, size = table.shape
    copies = (table[:, :, None] == np.arange(n)).sum(axis=1)
    absent = copies == 0
    chance = (1 - 1 / n) ** size
    events = {
        "left out of {} samples": (absent, chance),
        "drawn exactly once in {} samples": (copies == 1, chance * size / (n - 1)),
        "left out of both in {} pairs of samples": (absent[:-1:2] & absent[1::2], chance**2),
    }
    for words, (happened, chance) in events.items():
        if not believable(happened.sum(axis=0), len(happened), chance):
            share = f"about {chance * len(happened):.0f} of {len(happened)}"
            actual = f"these counts: {show(happened.sum(axis=0))}"
            return Failure(f"each row {words.format(share)}", actual, "draws-not-independent")
    return None


def draw_seed(rng: np.random.Generator) -> int:
    """A seed for the generator that a student's function is given. It is short, to be shown."""
    return int(rng.integers(100_000))


def seeded_call(call: str, seed: int, repeats: int = 1) -> str:
    """The code to show for a call that takes `rng`, made one or more times."""
    calls = call if repeats == 1 else f"[{call} for _ in range({repeats})]"
    return f"rng = np.random.default_rng({seed})\n{calls}"


def sampler_case(call: str, criterion: str, seed: int, repeats: int = 1, **inputs: Any) -> Case:
    """A case for a function that draws a sample. `call` is the code to show for one draw."""
    if criterion == "generator":
        call = f"[{call} for rng in map(np.random.default_rng, {[seed, seed, seed + 1]})]"
        return Case(criterion, inputs, None, "sampling.reseeded_draws", {"seed": seed}, call)
    options = {"seed": seed, "repeats": repeats}
    return Case(
        criterion, inputs, None, "sampling.draws", options, seeded_call(call, seed, repeats)
    )


def from_generator(words: str, weight: float) -> Criterion:
    """The criterion that a result follows the seed of the generator that is passed in."""
    return Criterion("generator", words, weight, lambda case, runs: not_repeatable(runs))


def not_repeatable(runs: Any) -> Failure | None:
    """Judge three results: from a seed, the same seed again, and another seed.

    The result must be large enough that two seeds cannot agree by chance.
    """
    first, again, other = runs
    if encode(first) != encode(again):
        actual = f"{show(first)}\nand then\n{show(again)}"
        return Failure("the same result twice from the same seed", actual, "generator-ignored")
    if encode(first) == encode(other):
        actual = f"both times {show(first)}"
        return Failure("different results from different seeds", actual, "generator-ignored")
    return None
