"""Making a failing input small enough to work by hand.

A question says how with `shrinker` and the steps below. `shrink` then tries the smaller inputs on
the student's function, a batch at a time. Nothing here is random.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_lab._grader.judging.compare import size
from ensemble_lab._grader.judging.question import Case, Judge
from ensemble_lab._grader.judging.trials import Miss, Trial, judged

Inputs = Mapping[str, Any]
#: Gives simpler values for some of the inputs, one dict for each thing to try.
Step = Callable[[Inputs], Iterable[Inputs]]
#: Tries the student's function on the cases that are one step smaller than this one.
TrySmaller = Callable[[Case], Sequence[Trial]]

_MOST_ROUNDS = 12
_MOST_IN_A_ROUND = 40


def shrink(miss: Miss, judge: Judge, try_smaller: TrySmaller) -> list[Miss]:
    """Smaller and smaller inputs that fail in the same way as `miss`, smallest first."""
    found: list[Miss] = []
    for _ in range(_MOST_ROUNDS):
        misses = filter(None, (judged(judge, trial) for trial in try_smaller(miss.case)))
        alike = [smaller for smaller in misses if smaller.symptom == miss.symptom]
        if not alike:
            break
        found += alike
        miss = alike[0]
    return sorted(found, key=lambda miss: size(miss.case.inputs))


def shrinker(
    solve: Callable[..., Any] | None, *steps: Step, allowed: Callable[[Case], Any] | None = None
) -> Callable[[Case], list[Case]]:
    """For `Question.shrink`: the cases that one of the `steps` makes of a case, smallest first.

    `solve(*inputs)` gives a case's expected value, if it has one. `allowed(case)` says whether the
    new inputs keep the contract, and is asked before they are solved.
    """

    def smaller(case: Case) -> list[Case]:
        limit = size(case.inputs)
        changed = ({**case.inputs, **changes} for step in steps for changes in step(case.inputs))
        distinct = {_key(inputs): inputs for inputs in changed if size(inputs) < limit}
        cases = [replace(case, inputs=inputs) for inputs in sorted(distinct.values(), key=size)]
        if allowed:
            cases = list(filter(allowed, cases))
        # Taken evenly, so that there are small steps as well as large ones.
        cases = cases[:: 1 + len(cases) // _MOST_IN_A_ROUND]
        if solve:
            cases = [replace(case, expected=solve(*case.inputs.values())) for case in cases]
        return cases

    return smaller


def _key(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, dict):
        return tuple(map(_key, value.values()))
    return tuple(map(_key, value)) if isinstance(value, list | tuple) else value


def subsets(n: int, least: int = 2) -> Iterator[np.ndarray]:
    """Ways to keep some of `n` things, and at least `least`: short runs, halves, all but a few."""
    every = np.arange(n)
    runs = [every[start : start + 3] for start in range(0, min(n, 12), 3)]
    halves = [every[:least], every[: n // 2], every[n // 2 :], every[::2], every[1::2]]
    rests = [np.delete(every, part) for part in np.array_split(every, min(n, 8) or 1)]
    return (kept for kept in runs + halves + rests if least <= len(kept) < n)


def cut(least: int = 2, /, **axes: int) -> Step:
    """Keep fewer entries along one axis, which these inputs share: `cut(votes=0, weights=0)`."""

    def step(inputs: Inputs) -> Iterator[Inputs]:
        own = {name: axis for name, axis in axes.items() if name in inputs}
        name, axis = next(iter(own.items()))
        for kept in subsets(np.shape(inputs[name])[axis], least):
            yield {name: np.take(inputs[name], kept, axis) for name, axis in own.items()}

    return step


def rounder(values: Any) -> list[Any]:
    """Rounder forms of a number, an array or a list of arrays. Adding 0 turns -0 into 0."""
    if isinstance(values, list):
        return [list(forms) for forms in zip(*map(rounder, values), strict=True)]
    forms = [np.round(values, digits) + 0 for digits in (0, 1, 2)]
    forms += [np.sign(values) * np.ceil(np.abs(values)) + 0, np.round(np.divide(values, 4)) + 0]
    if isinstance(values, np.ndarray):
        return [form.astype(values.dtype) for form in forms]
    return [type(values)(form) for form in forms]


def round_numbers(*names: str) -> Step:
    """Round these inputs, all together and one at a time."""

    def step(inputs: Inputs) -> Iterator[Inputs]:
        forms = {name: rounder(inputs[name]) for name in names if name in inputs}
        for together in zip(*forms.values(), strict=True):
            yield dict(zip(forms, together, strict=True))
        for name, own in forms.items():
            yield from ({name: form} for form in own)

    return step


def choose(name: str, *values: Any) -> Step:
    """Try each of these values for one input."""
    return lambda inputs: [{name: value} for value in values if name in inputs]


def rank(name: str) -> Step:
    """Replace each column's values with 0, 1, 2, ... in the same order."""

    def step(inputs: Inputs) -> Iterator[Inputs]:
        columns = [np.unique(column, return_inverse=True)[1] for column in inputs[name].T]
        yield {name: np.transpose(columns).astype(float)}

    return step


def relabel(*names: str) -> Step:
    """Rename the labels in these inputs to 0, 1, 2, ... A failure that survives has another cause
    than the kind of label."""

    def step(inputs: Inputs) -> Iterator[Inputs]:
        labels = np.unique(np.concatenate([np.ravel(inputs[name]) for name in names]))
        yield {name: np.searchsorted(labels, inputs[name]) for name in names}

    return step
