"""`fit_bagging`, judged by what a recording learner was given."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.judging.compare import as_indices, brief, show
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.sampling import (
    BOOTSTRAP_MISTAKES,
    draw_seed,
    from_generator,
    malformed_sample,
    not_bootstraps,
)
from ensemble_lab._grader.judging.shrinking import choose, cut, rank, shrinker
from ensemble_lab._grader.judging.trials import holds


def _fit_case(criterion: str, probe: str, X: np.ndarray, y: Any, n_models: int, seed: int) -> Case:
    call = (
        "learn = lambda X, y: print(X, y) or (lambda X: X[:, 0])  # prints its data\n"
        f"fit_bagging(X, y, learn, n_models, np.random.default_rng({seed}))"
    )
    inputs = {"X": X, "y": y, "n_models": n_models}
    return Case(criterion, inputs, None, f"bagging.{probe}", {"seed": seed}, call)


def _fit_cases(rng: Generator) -> Iterator[Case]:
    for criterion, probe, n, n_features, n_models in (
        ("members", "members", 3, 1, 1),
        ("members", "members", 4, 2, 3),
        ("members", "members", 30, 3, 5),
        ("bootstraps", "samples", 4, 1, 120),
        ("bootstraps", "samples", 2, 1, 300),
        ("bootstraps", "samples", 400, 1, 3),
        ("generator", "reseeded_samples", 21, 1, 3),
    ):
        X = rng.permutation(n * n_features).reshape(n, n_features) / 2
        y: np.ndarray = 10 * rng.permutation(n) + 5
        if n == 30:
            y = np.char.add("class ", y.astype(str))
        if criterion != "members":  # only the samples are judged, so the table is a plain one
            X, y = np.c_[: float(n)], np.arange(n)
        yield _fit_case(criterion, probe, X, y, n_models, draw_seed(rng))


def _rows(X: Any, y: Any) -> list[Any]:
    """Labelled rows in a standard order, since a learner may be given them in any."""
    return sorted(zip(np.asarray(X).tolist(), np.asarray(y).tolist(), strict=True))


def _mistake(X: np.ndarray, y: np.ndarray, learnt: Any, samples: list[Any]) -> str:
    """Why a model learnt from other rows than those of its sample, the last of `samples`."""
    seen_X, seen_y = learnt
    if seen_X.ndim == 1 and seen_y.ndim == 2:
        return "arguments-swapped"
    if (seen_X.dtype.kind == "U") != (X.dtype.kind == "U"):
        return "features-as-text"
    if seen_X.ndim != 2 or seen_X.shape[1] != X.shape[1]:
        return "columns-changed"
    if len(seen_X) != len(seen_y):
        return "drawn-apart"
    rows = np.asarray(samples[-1])
    every = np.arange(len(y))
    nested = reduce(lambda kept, sample: kept[np.asarray(sample)], samples, every)
    readings = {
        "trained-on-everything": (every, every),
        "targets-not-sampled": (rows, every),
        "features-not-sampled": (every, rows),
        "trained-on-distinct-rows": (np.unique(rows),) * 2,
        "trained-out-of-bag": (np.setdiff1d(every, rows),) * 2,
        "sample-of-a-sample": (nested, nested),
    }
    seen = _rows(seen_X, seen_y)
    for mistake, (of_X, of_y) in readings.items():
        if len(of_X) == len(of_y) and seen == _rows(X[of_X], y[of_y]):
            return mistake
    return "samples-not-seen" if all(row in _rows(X, y) for row in seen) else "drawn-apart"


def _judge_member(case: Case, learnt: Any, samples: list[Any]) -> Failure | None:
    """Judge the model whose sample is the last of `samples`."""
    X, y = case.inputs["X"], case.inputs["y"]
    number = len(samples) - 1
    indices = as_indices(samples[number])
    if failure := malformed_sample(samples[number], len(y), len(y if indices is None else indices)):
        return failure
    seen_X, seen_y = learnt
    if 0 < len(seen_X) == len(seen_y) and holds(
        lambda: _rows(*learnt) == _rows(X[indices], y[indices])
    ):
        return None
    working = [f"samples[{number}] is {brief(indices)}"]
    working += [
        f"row {i}: features {brief(X[i])}, target {brief(y[i])}" for i in samples[number][:8]
    ]
    return Failure(
        f"model {number} to learn from\n"
        f"X = {show(X[indices].tolist())}, y = {show(y[indices].tolist())}",
        f"X = {show(seen_X.tolist())}, y = {show(seen_y.tolist())}",
        _mistake(X, y, learnt, samples),
        working="\n".join(working),
    )


def _all_are_the_last(case: Case, learnt: list[Any], samples: list[Any]) -> bool:
    """Whether every model learnt from the last sample, although the first sample differs."""
    last = learnt[-1]
    return holds(
        lambda: (
            _judge_member(case, last, samples) is None
            and _judge_member(case, last, samples[:1]) is not None
            and all(_rows(*data) == _rows(*last) for data in learnt)
        )
    )


def _judge_members(case: Case, value: Any) -> Failure | None:
    learnt, samples, n_models = value["learnt"], value["samples"], case.inputs["n_models"]
    if any(data is None for data in learnt):
        expected = "a list of the functions that `learn` returned, and then a list of samples"
        return Failure(expected, "a first list whose items cannot be called", "not-models")
    if not len(learnt) == len(samples) == n_models:
        actual = f"{len(learnt)} models and {len(samples)} samples"
        return Failure(f"{n_models} models and {n_models} samples", actual, "wrong-count")
    if _all_are_the_last(case, learnt, samples):
        return Failure(
            f"{n_models} models, each from its own call of `learn`",
            "models that all predict as the last one does",
            "last-model-only",
        )
    failures = (_judge_member(case, data, samples[: t + 1]) for t, data in enumerate(learnt))
    return next(filter(None, failures), None)


def _judge_bootstraps(case: Case, samples: Any) -> Failure | None:
    n, n_models = len(case.inputs["y"]), case.inputs["n_models"]
    if len(samples) != n_models:
        return Failure(f"{n_models} samples", f"{len(samples)} samples", "wrong-count")
    return not_bootstraps(samples, n, n)


def _working(X: np.ndarray, y: np.ndarray, n_models: int) -> Iterator[str]:
    yield f"there are {len(y)} rows, so a sample is {len(y)} draws from the rows 0 to {len(y) - 1}"
    yield f"there are {n_models} models, each with a new sample and one call of the learner"


_NAMED_BY_JUDGE = {
    "not-models": "The first thing returned must be the list of models, each a function as `learn` "
    "returned it. Are the two lists swapped, or one list under two names? Or are these "
    "predictions?",
    "wrong-count": "There must be `n_models` models and as many samples. Check the loop's range, "
    "and that the `return` comes after the loop.",
    "trained-on-everything": "A model learns from the whole data set, not from its sample, so all "
    "come out alike.",
    "targets-not-sampled": "The learner gets the sampled rows of `X`, but the whole of `y` in its "
    "first order. Index both with the sample.",
    "features-not-sampled": "The learner gets the sampled targets, but the whole of `X` in its "
    "first order. Index both with the sample.",
    "trained-on-distinct-rows": "A model learns from each drawn row only once, as with a mask or "
    "`np.unique`. A row that was drawn twice must be there twice.",
    "trained-out-of-bag": "A model learns from the rows that its sample left out. It must learn "
    "from those that were drawn.",
    "sample-of-a-sample": "Each sample is taken from the sample before it. Are `X` and `y` "
    "overwritten inside the loop? Give the sampled rows new names.",
    "arguments-swapped": "The learner gets the targets first. It takes the features, and then the "
    "targets.",
    "columns-changed": "The learner does not get a table with all the columns. The sample picks "
    "rows, along the first axis.",
    "drawn-apart": "Rows of `X` reach the learner with other rows' targets. Draw one set of "
    "indices for each model, and use it for both `X` and `y`.",
    "features-as-text": "The features reach the learner as text. An array has one type, so joining "
    "`X` to labels that are strings converts it. Index `X` and `y` separately.",
    "last-model-only": "Every item of the list predicts with the last model. Call `learn` for each "
    "sample, and put the very function that it returns in the list. A function of your own that "
    "wraps it would read the loop's variable only later, when it is called.",
    "samples-not-seen": "`samples[t]` is not what model t learnt from, repeats included. The "
    "out-of-bag error depends on that record, so keep the very indices that you trained on.",
}

FIT_BAGGING = Question(
    "fit_bagging",
    "bagging",
    (
        Criterion("members", "model t learns from exactly the rows in samples[t]", 4),
        Criterion("bootstraps", "each sample is a new bootstrap of n rows", 3, _judge_bootstraps),
        from_generator("all randomness comes from rng", 2),
    ),
    _fit_case("members", "members", np.arange(4.0)[:, None], np.array([10, 20, 30, 40]), 2, 0),
    _fit_cases,
    _judge_members,
    (
        Mistake(
            "learner-not-called",
            "The list holds the learner itself, or something else that needs two arguments. It "
            "must hold what `learn` returns.",
            raises=r"learn\(\) missing",
        ),
        *Mistake.named(_NAMED_BY_JUDGE),
        *BOOTSTRAP_MISTAKES,
    ),
    shrink=shrinker(
        None,
        cut(3, X=0, y=0),
        cut(1, X=1),
        rank("X"),
        choose("n_models", 2),
        allowed=lambda case: case.criteria == "members",
    ),
    working=_working,
    returns="a pair: the list of models, and the list of their samples",
)
