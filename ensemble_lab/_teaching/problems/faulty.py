"""Faulty versions of the assignments' functions, for problems that ask a student to read code.

`faulty.txt` holds them, each below a line that says which of its lines is wrong, and why. That is
in words, because corrected code would be an answer to the assignment. A version must be one that
can be repaired in only one of its lines.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._teaching.problems.generator import Rng, integer
from ensemble_lab._teaching.problems.problem import Part
from ensemble_lab._teaching.problems.writing import pick

#: The explanation for a student who gives the result of a correct function.
AS_IF_CORRECT = "A correct function returns this. Follow the code exactly as it is written."


class Faulty(NamedTuple):
    """A faulty function, with its code as Markdown and the part that asks for the wrong line."""

    listing: str
    run: Callable[..., Any]
    reason: str
    which_line: Part


def faulty(rng: Rng, function: str) -> Faulty:
    """One of the wrong versions of an assignment's function."""
    return pick(rng, _versions(function))


@cache
def _versions(function: str) -> list[Faulty]:
    text = Path(__file__).with_suffix(".txt").read_text("utf-8")
    version = rf"^# == {function} \| Line (\d+) (.+)\.\n((?s:.+?))\n+(?=# ==|\Z)"
    found = re.findall(version, text, flags=re.MULTILINE)
    return [_version(function, int(line), reason, source) for line, reason, source in found]


def _version(function: str, wrong_line: int, reason: str, source: str) -> Faulty:
    namespace: dict[str, Any] = {"np": np}
    exec(source, namespace)
    lines = [f"{number:>2}  {line}" for number, line in enumerate(source.splitlines(), 1)]
    which_line = integer(
        "The mistake is in one line. What is the number of that line?",
        wrong_line,
        [f"Line {wrong_line} {reason}."],
        [],
    )
    listing = "\n\n```text\n" + "\n".join(lines) + "\n```\n\n"
    return Faulty(listing, namespace[function], reason, which_line)
