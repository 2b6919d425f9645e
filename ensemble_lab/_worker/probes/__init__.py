"""The half of a check that runs beside the student's code.

Nothing here imports an algorithm or knows a right answer. A probe is a function
`probe(function, **inputs)` in this package's module for its assignment. It calls the student's
`function` and returns what happened, for the other half to judge.
"""

import contextlib
import logging
import random
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from importlib import import_module
from typing import Any

import numpy as np

from ensemble_lab._worker.limits import PROJECT_TIME_FACTOR, Limits, out_of_time
from ensemble_lab._worker.probes._wire import Unusable, decode, encode, plain
from ensemble_lab._worker.recursion import CASE_DEPTH, overflowed, shallow_stack
from ensemble_lab._worker.reference import Watch, watching
from ensemble_lab._worker.student_code import (
    Discard,
    global_names,
    has_other_code,
    overwritten_builtins,
    place,
)
from ensemble_lab._worker.time_limit import TimeLimit

__all__ = ["Unusable", "decode", "encode", "plain"]

Function = Callable[..., Any]
_SEEDED_STATES = random.Random(0).getstate(), np.random.RandomState(0).get_state()


class _NothingReturned(Exception):
    pass


def returned(value: Any) -> Any:
    """For probes: `value`, unless the student's function returned nothing."""
    if value is None:
        raise _NothingReturned
    return value


def pair(value: Any) -> tuple[Any, Any]:
    """For probes: the two things that the student's function should have returned."""
    if not isinstance(returned(value), tuple | list) or len(value) != 2:
        length = f" of length {len(value)}" if isinstance(value, tuple | list) else ""
        raise Unusable(f"one {type(value).__name__}{length}, not a pair")
    return value[0], value[1]


def stacked(samples: Iterable[Any]) -> Any:
    """For probes: samples as one array if they fit in one, which is far quicker to send."""
    rows = [np.array(s) if isinstance(s, np.ndarray | list) else plain(s) for s in samples]
    try:
        return np.array(rows)
    except ValueError:
        return rows


def linear_model(w: np.ndarray) -> Function:
    """For probes: a model that predicts `X @ w`. Like any real one, it needs a table."""

    def model(X: Any) -> np.ndarray:
        if np.ndim(X) != 2:
            raise ValueError(f"a model takes a table (rows, features), not shape {np.shape(X)}")
        return np.asarray(X) @ w

    return model


def fault(kind: str, detail: str = "") -> dict[str, Any]:
    """The observation of a question that could not be probed; `verdict.GENERAL` has the kinds."""
    return {"fault": kind, "detail": detail}


@contextlib.contextmanager
def _quiet_and_repeatable() -> Iterator[None]:
    """Silence the student's code, since nbgrader takes any stderr for failure, and fix the global
    generators, so that even code that wrongly uses them gets the same marks when regraded."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    logging_level = logging.root.manager.disable
    # Not by `seed(0)`: the slip `np.random.seed = 0` in a notebook overwrites that function.
    random.setstate(_SEEDED_STATES[0])
    np.random.set_state(_SEEDED_STATES[1])  # noqa: NPY002
    logging.disable()
    try:
        with (
            contextlib.redirect_stdout(Discard()),
            contextlib.redirect_stderr(Discard()),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        logging.disable(logging_level)
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def _unchanged(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        return before.shape == after.shape and before.tobytes() == after.tobytes()
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(
            _unchanged(before[k], after[k]) for k in before
        )
    if isinstance(before, list | tuple):
        return len(before) == len(after) and all(map(_unchanged, before, after))
    return before == after


def _describe(error: BaseException) -> dict[str, Any]:
    """The error, and the last of the student's own functions and lines that it passed through."""
    calls = list(traceback.walk_tb(error.__traceback__))
    text = traceback.format_exception_only(error)[-1].strip()
    outcome: dict[str, Any] = {"raised": text[:300], **place(calls)}
    if isinstance(error, NotImplementedError) and has_other_code(*calls[-1]):
        outcome["stub_reached"] = True
    return outcome


def _call(function: Callable[..., Any], /, **inputs: Any) -> Any:
    return function(*inputs.values())


def _probe(name: str | None) -> Callable[..., Any]:
    if name is None:
        return _call
    module, _, probe = name.partition(".")
    return getattr(import_module(f"{__name__}.{module}"), probe)


def _outcome(function: Any, case: dict[str, Any]) -> dict[str, Any]:
    probe = _probe(case["probe"])
    inputs = deepcopy(case["inputs"])
    try:
        outcome = {"value": plain(probe(function, **inputs, **case["options"]))}
    except _NothingReturned:
        outcome = {"value": None}
    except Unusable as error:
        outcome = {"unusable": str(error)}
    except MemoryError:
        raise
    except (Exception, SystemExit) as error:
        outcome = _describe(error)
    changed = [name for name in inputs if not _unchanged(case["inputs"][name], inputs[name])]
    return outcome | {"changed": changed} if changed else outcome


def _lenient_outcome(function: Any, case: dict[str, Any]) -> dict[str, Any]:
    """A warning costs nothing, even if the notebook has told NumPy to raise it as an error."""
    outcome = _outcome(function, case)
    if outcome.get("raised", "").startswith("FloatingPointError"):
        with np.errstate(all="ignore"):
            return _outcome(function, case)
    return outcome


def _may_have_caused(builtin: str, outcome: dict[str, Any]) -> bool:
    """Whether the outcome is an error that a plain value in this built-in's place would give."""
    if not outcome.get("raised", "").startswith(("TypeError", "AttributeError")):
        return False
    return not outcome["line"] or builtin in re.findall(r"(?<![.\w])\w+", outcome["line"])


def use_of_reference(use: dict[str, str]) -> str:
    """The evidence that the reference ran, and the remedy, in words."""
    if not use["line"] and not use["inside"]:
        return "The function was imported from `ensemble_lab`. Remove that import, and define it."
    where = f" in `{use['inside']}`" if use["inside"] else ""
    line = f": `{use['line']}`" if use["line"] else ""
    return f"It is called{where}{line}. Replace that call with your own code."


def observe(
    namespace: dict[str, Any], request: dict[str, Any], seconds: float | None = None
) -> dict[str, Any]:
    """Run one question's cases on the function in `namespace`, for at most `seconds`.

    It prints nothing, and raises nothing but the user's own KeyboardInterrupt.
    """
    function = namespace.get(request["question"])
    if not callable(function):
        return fault("not-defined")
    limit = TimeLimit(seconds or Limits.cpu_seconds)
    ban: contextlib.AbstractContextManager[Watch] = watching(sys._getframe())
    if request.get("is_project"):
        limit.seconds *= PROJECT_TIME_FACTOR
        ban = contextlib.nullcontext(Watch(sys._getframe()))
        for case in request["cases"]:
            case["options"]["namespace"] = namespace
    outcomes: list[dict[str, Any]] = []
    smallest: dict[str, float] = {}  # by criterion, the least size of input that has overflowed
    running = 0
    try:
        names = global_names(function, namespace)
        calls = sorted(name for name in names if callable(namespace[name]))
        shadowed = overwritten_builtins(names, namespace)
        with _quiet_and_repeatable(), ban as watch, limit:
            for case in request["cases"]:
                if limit.expired or watch.use:
                    break
                running = len(outcomes)
                size, criteria = case["size"], case["criteria"]
                is_lost = all(size >= smallest.get(id, np.inf) for id in criteria)
                with shallow_stack(CASE_DEPTH) if is_lost else contextlib.nullcontext():
                    outcomes.append(_lenient_outcome(function, case))
                if overflowed(outcomes[-1]):
                    smallest |= {id: min(size, smallest.get(id, size)) for id in criteria}
    except MemoryError:
        return fault("memory")
    except Exception as error:
        return fault("crashed", type(error).__name__)
    if watch.use:
        return fault("uses-reference", use_of_reference(watch.use))
    if limit.expired:
        words = f"{out_of_time(limit.seconds).capitalize()}."
        return fault("timeout", words) | limit.where | {"case": running, "calls": calls}
    for outcome in outcomes:
        if causes := [name for name in shadowed if _may_have_caused(name, outcome)]:
            outcome["shadowed"] = causes
    return {"outcomes": outcomes, "calls": calls}
