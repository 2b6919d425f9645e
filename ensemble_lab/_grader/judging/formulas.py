"""Working out what a wrong version of a function gives, and whether a student's result is that.

A formula takes what it needs by the names of its parameters: any of a case's inputs, the `case`
itself, its `expected` result, or one of the question's `terms`, which are formulas too.
"""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.judging.compare import ATOL, RTOL, same
from ensemble_lab._grader.judging.question import Case, Formula, Mistake, Question, WrongVersion
from ensemble_lab._grader.judging.trials import holds


class AnyOf(NamedTuple):
    """A formula's result where it leaves a choice, as in a tie."""

    example: Any
    allows: Callable[[Any], Any]


def either(*results: Any) -> AnyOf:
    """Any one of these results."""
    return AnyOf(results[0], lambda value: any(gives(value, result) for result in results))


def gives(value: Any, result: Any) -> bool:
    """Whether an untrusted value is a formula's result, even if that is NaN."""
    if isinstance(result, AnyOf):
        return holds(result.allows, value)
    return holds(lambda: same(value, result) or _same_with_nan(value, result))


def _same_with_nan(value: Any, result: Any) -> bool:
    is_alike = np.shape(value) == np.shape(result)
    return is_alike and np.allclose(value, result, RTOL, ATOL, equal_nan=True)


@cache
def _parameters(formula: Formula) -> tuple[str, ...]:
    return tuple(inspect.signature(formula).parameters)


class Terms:
    """What formulas can ask for on one case. The `given` values are used in place of its own."""

    def __init__(self, question: Question, case: Case, /, **given: Any) -> None:
        self._question = question
        self._case = case
        self._known = {"case": case, "expected": case.expected, **case.inputs, **given}

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self.apply(self._question.terms[name])
        return self._known[name]

    def apply(self, formula: Formula) -> Any:
        """The formula's value. A parameter that names nothing keeps its default."""
        names = _parameters(formula)
        found = [name for name in names if name in self._known or name in self._question.terms]
        return formula(**{name: self[name] for name in found})

    def result_of(self, version: WrongVersion) -> Any:
        """What a wrong version gives."""
        if not isinstance(version, Mapping):
            return self.apply(version)
        changed = {name: self._changed(name, change) for name, change in version.items()}
        return Terms(self._question, self._case, **changed)["result"]

    def _changed(self, name: str, change: Any) -> Any:
        if isinstance(change, slice):
            return self[name][change]
        return self.apply(change) if callable(change) else change


def wrong_results(question: Question, mistake: Mistake, case: Case) -> dict[int, Any]:
    """By its number, the result of each version of the mistake that has one on this case."""
    if mistake not in case.wrong_results:
        terms = Terms(question, case)
        results = {}
        for number, version in enumerate(mistake.versions):
            with suppress(Exception):  # wrong code fails in many ways, and no mark may depend on it
                results[number] = terms.result_of(version)
        case.wrong_results[mistake] = results
    return case.wrong_results[mistake]


def shows(question: Question, mistake: Mistake, case: Case, value: Any) -> bool:
    """Whether a function with this mistake could give this untrusted value."""
    if mistake.when:
        return holds(Terms(question, case, value=value).apply, mistake.when)
    if not mistake.speaks_of(case):
        return False
    results = wrong_results(question, mistake, case).values()
    if mistake.part is None:
        return any(gives(value, result) for result in results)
    return holds(lambda: any(gives(value[mistake.part], result) for result in results))
