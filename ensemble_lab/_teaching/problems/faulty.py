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

from ensemble_lab._teaching.problems.generator import Draft, Rng

#: The explanation for a student who gives the result of a correct function.
AS_IF_CORRECT = "A correct function returns this. Follow the code exactly as it is written."


class Faulty(NamedTuple):
    """A faulty function, with its code as Markdown, the number of its wrong line, and why."""

    listing: str
    run: Callable[..., Any]
    wrong_line: int
    reason: str

    def ask_which_line(self, draft: Draft) -> None:
        prompt = "The mistake is in one line. What is the number of that line?"
        part = draft.integer(prompt, self.wrong_line)
        part.step(f"Line {self.wrong_line} {self.reason}.")


def faulty(rng: Rng, function: str) -> Faulty:
    """One of the wrong versions of an assignment's function."""
    return rng.pick(_versions(function))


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
    listing = "\n\n```text\n" + "\n".join(lines) + "\n```\n\n"
    return Faulty(listing, namespace[function], wrong_line, reason)
