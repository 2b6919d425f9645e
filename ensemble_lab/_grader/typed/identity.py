"""Which set a notebook is. All sets have the same names for their cells, and other numbers."""

import re
from typing import Any

from ensemble_lab._grader.errors import UserError

#: The chapters of each set.
SETS = {f"problems-{number}": (2 * number - 1, 2 * number) for number in range(1, 9)}
_SENTENCE = re.compile(r"This is [\w-]+, version ([0-9a-f]{6})\.")
_CHECK = re.compile(r"""^check_answer\(\s*["']([\w-]+)["']""", re.MULTILINE)


def identity_sentence(name: str, version: str) -> str:
    """What a set's first cell says. Editors drop metadata, but they keep text."""
    return f"This is {name}, version {version}."


def named_sets(notebook: Any) -> list[str]:
    """The set that each of the notebook's checks names."""
    return [name for cell in notebook.cells for name in _CHECK.findall(cell.source)]


def require_same_set(handed_in: Any, released: Any) -> None:
    """Refuse answers to other problems, which would otherwise all be marked wrong."""
    names = named_sets(handed_in) or [handed_in.metadata.ensemble_lab.assignment]
    if names[0] and set(names).isdisjoint(named_sets(released)):
        raise UserError(f"this is the notebook of another assignment, {names[0][:40]!r}")
    theirs, ours = _versions(handed_in), _versions(released)
    if theirs and ours and ours[0] not in theirs:
        raise UserError(
            f"this is version {theirs[0]} of the set, which has other numbers. "
            f"This course's version is {ours[0]}"
        )


def _versions(notebook: Any) -> list[str]:
    return [found for cell in notebook.cells for found in _SENTENCE.findall(cell.source)]
