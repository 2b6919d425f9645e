"""A case, what the student's function did with it, and why that is wrong if it is."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.judging.compare import show
from ensemble_lab._grader.judging.question import Case, Failure, Judge


class Trial(NamedTuple):
    """A case, with what the probe saw. A fresh case comes from the private seed."""

    case: Case
    outcome: dict[str, Any]
    fresh: bool = False


class Miss(NamedTuple):
    """A trial that failed."""

    trial: Trial
    failure: Failure

    @property
    def case(self) -> Case:
        return self.trial.case

    @property
    def value(self) -> Any:
        """What the function returned. This is None if it raised an error."""
        return self.trial.outcome.get("value")

    @property
    def error(self) -> str:
        """The error that the function raised, if any, and below it the student's line."""
        outcome = self.trial.outcome
        return f"{outcome['raised']}\n{outcome.get('line', '')}" if "raised" in outcome else ""

    @property
    def symptom(self) -> tuple[object, ...]:
        """What two misses have in common if they fail in the same way."""
        outcome = self.trial.outcome
        if self.error:
            return "error", self.error.partition(":")[0], outcome.get("line")
        if self.value is None:
            return "no result", "value" in outcome
        right_form = holds(_has_form, self.value, self.case.expected)
        return "result", right_form, self.failure.mistake, self.failure.tried


def _has_form(value: Any, expected: Any) -> bool:
    if isinstance(expected, tuple | list):
        return len(value) == len(expected) and all(map(_has_form, value, expected))
    return np.shape(value) == np.shape(expected)


def holds(test: Callable[..., Any], *args: Any, **named: Any) -> bool:
    """Whether a test of an untrusted value is true. A value of an unforeseen form fails it."""
    try:
        return bool(test(*args, **named))
    except Exception:
        return False


def place(outcome: dict[str, Any]) -> str:
    """The student's function and line at which a trial ended."""
    return ": ".join(str(outcome[key])[:200] for key in ("inside", "line") if outcome.get(key))


def judged(judge: Judge, trial: Trial) -> Miss | None:
    """The trial as a miss, or None if it passed."""
    case, outcome, _ = trial
    if "raised" in outcome:
        actual = str(outcome["raised"])
        if place(outcome):
            actual += f"\nin {place(outcome)}"
    elif "value" not in outcome:
        actual = str(outcome.get("unusable"))
    else:
        try:
            failure = judge(case, outcome["value"])
            return Miss(trial, failure) if failure else None
        except Exception:  # the value has a form that the judge did not foresee
            actual = show(outcome["value"])
    expected = "" if case.expected is None else show(case.expected)
    return Miss(trial, Failure(expected, actual[:500]))
