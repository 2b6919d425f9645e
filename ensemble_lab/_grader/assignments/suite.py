"""An assignment's cases for one seed, and the verdicts on what a student's functions did."""

import hashlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.plain import plain_question
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.judging.compare import size
from ensemble_lab._grader.judging.diagnose import no_marks, stopped, verdict
from ensemble_lab._grader.judging.question import Case, Question
from ensemble_lab._grader.judging.trials import Trial
from ensemble_lab._grader.judging.verdict import GENERAL, Diagnosis, Verdict
from ensemble_lab._worker import probes
from ensemble_lab._worker.probes import decode, encode

#: What reading an observation of the wrong form can raise.
_UNREADABLE = TypeError, ValueError, LookupError, AttributeError, RecursionError
#: The diagnoses that stand even if the function calls another that is wrong.
_OWN_FAULTS = "changed-input", "memorised", "uses-reference", "tampering"


class Request(NamedTuple):
    """Cases to try on one function. `data` is what `probes.observe` needs, encoded."""

    question: str
    data: bytes
    #: True for the small cases that shrink a failing input. No mark depends on those.
    follow_up: bool = False


#: Runs a request beside the student's code, and returns the observation, which is untrusted.
Observe = Callable[[Request], Any]


def in_process(namespace: dict[str, Any]) -> Observe:
    """Observe functions in this process, but through the wire format, as grading does."""
    return lambda request: decode(encode(probes.observe(namespace, decode(request.data))))


def request_for(name: str, cases: Sequence[Case]) -> dict[str, Any]:
    """What `probes.observe` needs: inputs, and neither the seed nor any expected value."""
    sent = [
        {
            "criteria": case.criteria.split(),
            "size": size(case.inputs),
            "probe": case.probe,
            "inputs": dict(case.inputs),
            "options": dict(case.options),
        }
        for case in cases
    ]
    return {"question": name, "cases": sent}


def derive_seed(*parts: object) -> int:
    """A 128-bit seed that depends on every part and gives none of them away."""
    digest = hashlib.sha256("/".join(map(str, parts)).encode("utf-8")).digest()
    return int.from_bytes(digest[:16])


def _defined(module: str, name: str) -> Any:
    """The value of a name in one of this package's modules, or () if there is none."""
    module = f"{__package__}.{module}"
    try:
        return getattr(import_module(module), name, ())
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        return ()


def _questions(assignment: str, seeded: bool) -> dict[str, Question]:
    """The assignment's questions, in the notebook's order."""
    exercise = read_exercise(assignment)
    modules = iter_modules(_defined(assignment, "__path__"), f"{__package__}.{assignment}.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    questions = {value.name: value for value in values if isinstance(value, Question)}
    for name in exercise.solutions:
        if (name in questions) == (name in exercise.checks):
            raise UserError(
                f"{assignment}.md: {name} needs a {{check}} block, or else a `Question`"
            )
        if name in exercise.checks:
            mistakes = _defined(f"{assignment}.{name}", "MISTAKES")
            questions[name] = replace(plain_question(exercise, name, seeded), mistakes=mistakes)
    return {name: questions[name] for name in exercise.solutions}


class Suite:
    """The visible cases of an assignment and, given a seed, as many fresh ones.

    A question's cases and their expected values are made on first use and kept, so one suite
    serves a whole class.
    """

    #: Whether an answer may use the library, and has more time.
    is_project = False
    #: What a student is told of the visible check.
    note = "These inputs are a sample. Grading adds fresh ones under the same contract."

    def __new__(cls, assignment: str, seed: int | None = None) -> "Suite":
        """An assignment that is marked in another way names its own subclass, as `SUITE`."""
        return super().__new__(_defined(assignment, "SUITE") or cls)

    def __init__(self, assignment: str, seed: int | None = None) -> None:
        self.assignment = assignment
        self._seed = seed
        self.definitions = _questions(assignment, seeded=seed is not None)
        self.questions = tuple(self.definitions)
        self._made: dict[str, list[tuple[Case, bool]]] = {}
        self._requests: dict[str, Request] = {}
        # By the id of a case. Every case is kept, here or above, so no id is used twice.
        self._smaller: dict[int, tuple[Sequence[Case], Request]] = {}

    def cases(self, name: str) -> list[tuple[Case, bool]]:
        """Each case, and whether it is fresh."""
        if name not in self._made:
            question = self.definitions[name]
            cases = [(question.example, False)]
            for seed in [None] if self._seed is None else [None, self._seed]:
                rng = np.random.default_rng(derive_seed(seed, name))
                cases += [(case, seed is not None) for case in question.cases(rng)]
            self._made[name] = cases
        return self._made[name]

    def request(self, name: str) -> dict[str, Any]:
        """The request for all of a question's cases."""
        return request_for(name, [case for case, _ in self.cases(name)])

    def full_request(self, name: str) -> Request:
        """The same, encoded. Its observation alone decides the marks."""
        if name not in self._requests:
            self._requests[name] = Request(name, encode(self.request(name)))
        return self._requests[name]

    def _try_smaller(self, name: str, case: Case, observe: Observe | None) -> list[Trial]:
        """The trials of the cases one step smaller than this one. A fault gives none."""
        shrink = self.definitions[name].shrink
        if shrink is None or observe is None:
            return []
        if id(case) not in self._smaller:
            cases = shrink(case)
            self._smaller[id(case)] = cases, Request(name, encode(request_for(name, cases)), True)
        cases, request = self._smaller[id(case)]
        if not cases:
            return []
        observation = observe(request)
        try:
            outcomes = map(dict, observation["outcomes"])
            return [Trial(*pair) for pair in zip(cases, outcomes, strict=True)]
        except _UNREADABLE:
            return []

    def verdict(self, name: str, observation: Any, observe: Observe | None = None) -> Verdict:
        """The verdict on one function by itself. Inputs are shrunk if it can be called again."""
        question, cases = self.definitions[name], self.cases(name)
        try:
            if "fault" in observation:
                return stopped(question, [case for case, _ in cases], observation)
            pairs = zip(cases, observation["outcomes"], strict=True)
            trials = [Trial(case, dict(outcome), fresh) for (case, fresh), outcome in pairs]
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                return verdict(question, trials, lambda c: self._try_smaller(name, c, observe))
        except UserError:  # from `observe`: the whole notebook has run out of time
            raise
        except _UNREADABLE:
            return no_marks(question, "crashed", "Its results could not be read.")

    def _calls(self, name: str, observation: Any, key: str = "calls") -> list[str]:
        """The other questions' functions that this one calls, or was in when it was stopped."""
        calls = observation.get(key) if isinstance(observation, dict) else None
        if not isinstance(calls, list):
            return []
        named = {call for call in calls if isinstance(call, str)}
        return [other for other in self.questions if other != name and other in named]

    def check(
        self, name: str, observe: Observe, known: Mapping[str, Verdict] | None = None
    ) -> Verdict:
        """Probe and judge one function. The first observation alone decides its marks.

        If it fails, its failing input is shrunk, and the other questions' functions that it calls
        are judged too, unless their verdicts are `known`.
        """
        observation = observe(self.full_request(name))
        result = self.verdict(name, observation, observe)
        if result.fraction == 1 or not result.answered:
            return result
        if stuck_in := self._calls(name, observation, "stack"):
            return _blaming(result, stuck_in[-1:], ", which does not end")

        def is_wrong(other: str) -> bool:
            if known and other in known:
                return known[other].fraction < 1
            return self.verdict(other, observe(self.full_request(other))).fraction < 1

        return _blaming(result, list(filter(is_wrong, self._calls(name, observation))))


def _blaming(result: Verdict, culprits: Sequence[str], why: str = "") -> Verdict:
    """The verdict on a function that calls these wrong ones.

    Their mistakes can look like any of its own, so its failing input is shown and none is named.
    """
    if not culprits:
        return result
    names = " and ".join(f"`{name}`" for name in culprits)
    id, detail = "calls-wrong-function", f"It calls {names}{why}."
    first = result.diagnoses[0]
    if first.id in _OWN_FAULTS:
        diagnoses = (Diagnosis(id, GENERAL[id], detail=detail), *result.diagnoses)
    else:
        diagnoses = (replace(first, id=id, words=GENERAL[id], detail=detail, section=None),)
        diagnoses += tuple(d for d in result.diagnoses[1:] if d.id in _OWN_FAULTS)
    return replace(result, diagnoses=diagnoses)
