"""A plain question, which a `{check}` block beside its model answer describes in full.

The block is Python. Each comment at the margin names a criterion, and each call of the function
below it is a case. The model answer gives the right results. The students' edition has no model
answer, so it has the visible cases and their results instead, in a `{recorded}` block.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.exercise import Check, Exercise
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.judging.compare import equals_expected, same, show
from ensemble_lab._grader.judging.question import Case, Criterion, Question
from ensemble_lab._grader.sections import SECTIONS
from ensemble_lab._worker.probes import decode, encode, plain


def plain_question(exercise: Exercise, name: str, seeded: bool) -> Question:
    """The question on that function. If it is `seeded`, fresh cases will be asked of it."""
    check = exercise.checks[name]
    if check.recorded:
        return _recorded_question(name, check, seeded)
    place = f"{exercise.name}.md, the check of {name}"
    if check.section not in SECTIONS:
        raise UserError(f"{place}: the book has no section with the key {check.section!r}")
    before, *parts = re.split(r"^# (.+)\n", check.text, flags=re.MULTILINE)
    if before.strip() or not parts:
        raise UserError(f"{place}: begin with a comment that names the first criterion")
    if not re.search(r"\brng\b", parts[1]):
        raise UserError(f"{place}: the first criterion needs an input that is drawn from `rng`")

    def cases(rng: np.random.Generator) -> list[Case]:
        try:
            return list(_cases(exercise, name, parts[1::2], rng))
        except Exception as error:
            raise UserError(f"{place}: {type(error).__name__}: {error}") from error

    return _question(name, check, parts[::2], cases(np.random.default_rng(0))[0], cases)


def _question(
    name: str, check: Check, words: list[str], example: Case, cases: Callable[..., Iterable[Case]]
) -> Question:
    criteria = [Criterion(str(number), each, 1) for number, each in enumerate(words, start=1)]
    return Question(name, check.section, criteria, example, cases, equals_expected)


def _cases(exercise: Exercise, name: str, code: list[str], rng: Any) -> Iterator[Case]:
    """Run each criterion's code, and make a case of every call."""
    answers: dict[str, Any] = {"np": np}
    for source in exercise.solutions.values():
        exec(source, answers)
    calls: list[dict[str, Any]] = []
    names = {"np": np, "rng": rng, name: partial(_note_call, calls, answers[name])}
    for number, source in enumerate(code, start=1):
        calls.clear()
        exec(source, names)
        if not calls:
            raise ValueError(f"criterion {number} never calls {name}")
        for inputs in calls:
            result = plain(answers[name](*deepcopy(inputs).values()))
            if result is None or not same(result, result):
                raise ValueError(f"the model answer gives {show(result)}, which cannot be compared")
            yield Case(str(number), inputs, result)


def _note_call(calls: list[Any], model: Callable[..., Any], /, *args: Any, **named: Any) -> None:
    arguments = inspect.signature(model).bind(*args, **named)
    arguments.apply_defaults()
    try:
        calls.append(decode(encode(dict(arguments.arguments))))
    except (TypeError, ValueError):
        raise TypeError("inputs must be numbers, strings, or arrays and lists of them") from None


def recorded(question: Question, visible: Iterable[Case]) -> str:
    """The text of a `{recorded}` block, from the worked example and the other visible cases."""
    words = [criterion.words for criterion in question.criteria]
    cases = [(case.criteria, case.inputs, case.expected) for case in visible]
    return encode((words, cases)).decode()


def _recorded_question(name: str, check: Check, seeded: bool) -> Question:
    words, found = decode(check.text.encode())
    example, *others = (Case(*fields) for fields in found)

    def cases(rng: np.random.Generator) -> list[Case]:
        if seeded:
            raise UserError(f"grading {name} needs the whole package, not the students' edition")
        return others

    return _question(name, check, words, example, cases)
