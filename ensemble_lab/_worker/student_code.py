"""A student's code: where it was running, what it refers to, and what it reads and prints to."""

import builtins
import dis
import functools
import io
import linecache
import os
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any, NoReturn

_LIBRARY_FOLDERS = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    os.path.dirname(sysconfig.__file__).removesuffix("sysconfig"),
    "<frozen ",
)


class Discard(io.TextIOBase):
    """Stands in for a stream whose text nobody will read."""

    def write(self, text: str) -> int:
        return len(text)


def no_keyboard(*args: Any, **kwargs: Any) -> NoReturn:
    """Stands in for `input`."""
    raise EOFError("input() waits for someone to type, and nobody can during grading")


@functools.lru_cache(maxsize=4096)
def is_student_file(filename: str) -> bool:
    """Whether code from this file is the student's: a cell, or a module beside the notebook."""
    installed = "site-packages" in filename or "dist-packages" in filename
    return not installed and not filename.startswith(_LIBRARY_FOLDERS)


def student_frames(innermost: FrameType | None, caller: FrameType) -> list[FrameType]:
    """The student's running calls that `caller` led to, outermost first."""
    frames = []
    frame = innermost
    while frame is not None and frame is not caller:
        if is_student_file(frame.f_code.co_filename):
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1] if frame is caller else []


def place(calls: Iterable[tuple[FrameType, int | None]]) -> dict[str, str]:
    """The last of the student's functions and lines among these frames and line numbers."""
    inside = line = ""
    for frame, number in calls:
        code = frame.f_code
        if not is_student_file(code.co_filename):
            continue
        if not code.co_name.startswith("<"):  # A lambda or comprehension has no name to show.
            inside = code.co_name
        line = linecache.getline(code.co_filename, number or 0)
    return {"inside": inside, "line": line.strip()[:150]}


def has_other_code(frame: FrameType, number: int) -> bool:
    """Whether a function of the student's has code above or below the `raise` on this line."""
    code = frame.f_code
    if not is_student_file(code.co_filename):
        return False
    if any(line and code.co_firstlineno < line < number for _, _, line in code.co_lines()):
        return True
    # Python compiles nothing that follows a `raise`, so that is looked for in the text.
    rest = linecache.getlines(code.co_filename)[number - 1 :]
    lines = [line for line in rest if line.strip() and not line.lstrip().startswith("#")]
    indents = [len(line) - len(line.lstrip()) for line in lines[:2]]
    return len(indents) == 2 and indents[0] == indents[1]


def describe(error: BaseException) -> dict[str, Any]:
    """A cell's error: its name and message, the student's lines that led to it, and the first."""
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    frames = [frame for frame in report.stack if is_student_file(frame.filename)]
    lines = [f"line {f.lineno}, in {f.name}: {(f.line or '')[:200]}" for f in frames[-8:]]
    first = frames[0].lineno if frames else None
    message = str(report)
    if isinstance(error, SyntaxError):
        lines.append(f"line {error.lineno}: {(error.text or '').strip()[:200]}")
        first = first or error.lineno
        message = str(error.msg)
    return {"name": type(error).__name__, "message": message[:1000], "lines": lines, "line": first}


def global_names(function: Any, namespace: dict[str, Any]) -> set[str]:
    """The notebook's names that `function` reads, directly or through the student's helpers."""
    names: set[str] = set()
    seen = {}  # Holds each thing, so that its id is not used again.
    waiting = [function]
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen:
            continue
        seen[id(thing)] = thing
        if isinstance(thing, FunctionType) and thing.__globals__ is namespace:
            read = _globals_read(thing.__code__) & namespace.keys()
            names |= read
            waiting += [namespace[name] for name in read]
        waiting += _parts(thing, namespace)
    return names


def overwritten_builtins(names: Iterable[str], namespace: dict[str, Any]) -> list[str]:
    """Those of the notebook's `names` that hide a built-in function with a plain value."""
    return sorted(
        name
        for name in names
        if callable(getattr(builtins, name, None)) and not callable(namespace[name])
    )


@functools.lru_cache(maxsize=1024)
def _globals_read(code: CodeType) -> frozenset[str]:
    reads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {step.argval for step in dis.get_instructions(code) if step.opname in reads}
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return frozenset(names.union(*map(_globals_read, inner)))


def _parts(thing: Any, namespace: dict[str, Any]) -> Iterator[Any]:
    """The functions that a wrapper, a class or an object of the student's may run."""
    if isinstance(thing, functools.partial):
        yield thing.func
    elif isinstance(thing, MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, staticmethod | classmethod):
        yield thing.__func__
    elif isinstance(thing, type):
        if thing.__module__ == namespace.get("__name__"):
            yield from (*vars(thing).values(), *thing.__bases__)
    else:
        yield type(thing)
        if callable(thing):
            yield getattr(thing, "__dict__", {}).get("__wrapped__")
    if isinstance(thing, FunctionType) and thing.__globals__ is namespace:
        yield from thing.__defaults__ or ()
        for cell in thing.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # The variable has no value yet.
                continue
