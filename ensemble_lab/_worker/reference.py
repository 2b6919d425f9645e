"""Noticing that the course's own algorithms, the reference, run for a student's answer.

Importing the reference is no offence, and neither is calling it in a cell to compare results. The
only evidence is a call to it while an answer is being checked. In a notebook's kernel, each of its
functions is switched to `report_use` for that time. A worker has placeholders that call the same.

The switch sets each function's `__code__`, so it also reaches a name that was imported earlier, in
any thread. A profile function would slow every call in the answer, and use up its time limit.
`sys.monitoring` can watch single functions, but needs Python 3.12.
"""

import inspect
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

from ensemble_lab._worker import VISIBLE
from ensemble_lab._worker.student_code import place, student_frames

#: Every other part of the package is an algorithm, so a new one needs no entry anywhere.
_NOT_ALGORITHMS = {*VISIBLE, "_grader", "_teaching", "checks", "course", "cli", "__main__"}

_REPORTER = """
def outer({variables}):
    def reference(*args, **kwargs):
        from ensemble_lab._worker.reference import report_use
        report_use()
        {keyword} [{variables}]
    return reference
"""


class ReferenceUsed(BaseException):
    """Raised in the student's code. `except Exception` does not catch it."""


class Watch:
    """What was seen while an answer ran."""

    def __init__(self, caller: FrameType) -> None:
        self.caller = caller
        #: The student's function and line that first called the reference.
        self.use: dict[str, str] | None = None


_watches: list[Watch] = []


def is_watching() -> bool:
    """Whether an answer is being checked."""
    return bool(_watches)


def report_use() -> NoReturn:
    """Keep the evidence, which no `except` can take back, and end the answer."""
    watch = _watches[-1]
    if watch.use is None:
        frames = student_frames(sys._getframe(), watch.caller)
        watch.use = place((frame, frame.f_lineno) for frame in frames)
    raise ReferenceUsed("the course's own implementation may not be used in an answer")


@contextmanager
def watching(caller: FrameType) -> Iterator[Watch]:
    """Watch the code that `caller` runs in the block. A use of the reference ends the block."""
    switched = [(function, function.__code__) for function in _functions()]
    watch = Watch(caller)
    _watches.append(watch)
    try:
        for function, reporter in _functions().items():
            function.__code__ = reporter
        yield watch
    except ReferenceUsed:
        pass  # `watch.use` has the evidence.
    finally:
        for function, code in switched:
            function.__code__ = code
        _watches.pop()


@cache
def algorithm_modules() -> list[ModuleType]:
    """The reference, imported. A worker has none."""
    package = sys.modules["ensemble_lab"]
    return list(_submodules(package)) if hasattr(package, "__file__") else []


def _submodules(package: ModuleType) -> Iterator[ModuleType]:
    for found in pkgutil.iter_modules(getattr(package, "__path__", [])):
        if package.__name__ != "ensemble_lab" or found.name not in _NOT_ALGORITHMS:
            module = import_module(f"{package.__name__}.{found.name}")
            yield module
            yield from _submodules(module)


@cache
def _functions() -> dict[FunctionType, CodeType]:
    """Each function and method of the reference, with the code that takes its place."""
    reporters = {}
    for module in algorithm_modules():
        for function in _defined_in(module, module):
            generator = inspect.isgeneratorfunction(function)
            reporters[function] = _reporter(len(function.__code__.co_freevars), generator)
    return reporters


def _defined_in(owner: Any, module: ModuleType) -> Iterator[FunctionType]:
    values = list(vars(owner).values())
    in_tables = [entry for value in values if type(value) is dict for entry in value.values()]
    for value in values + in_tables:
        if isinstance(value, type):
            if value.__module__ == module.__name__ and owner is module:
                yield from _defined_in(value, module)
            continue
        function = value.fget if isinstance(value, property) else value
        if callable(function) or isinstance(function, classmethod):
            function = inspect.unwrap(function)  # type: ignore[arg-type]
        if isinstance(function, FunctionType) and function.__globals__ is vars(module):
            yield function


@cache
def _reporter(n_variables: int, generator: bool) -> CodeType:
    """Python swaps a function's code only for code of the same kind and size of closure."""
    variables = ", ".join(f"variable_{number}" for number in range(n_variables))
    source = _REPORTER.format(variables=variables, keyword="yield" if generator else "return")
    names: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), names)
    return names["outer"](*range(n_variables)).__code__
