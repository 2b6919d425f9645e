"""Choosing the column for an assignment's marks. A title that only resembles it is refused."""

import re
from typing import NamedTuple

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.sheets import Sheet, number, tidy

# What may stand before or after an assignment's name, as in "Homework 2: Voting" or "2. Voting".
_LABEL = r"(?:assignment|exercise|homework|hw|lab|notebook|week)[\d.]*"


class Choice(NamedTuple):
    """A column that can take marks, with the LMS's title and number for it."""

    at: int
    title: str
    number: str = ""


class MarkColumn(NamedTuple):
    """Where an assignment's marks go, and what they are out of."""

    at: int
    maximum: float


def _key(title: str) -> str:
    """A title without case, spaces and punctuation. Homework 1.1 and Homework 11 stay apart."""
    numbers_apart = re.sub(r"(?<=\d)[\W_]+(?=\d)", "\0", tidy(title).casefold())
    return re.sub(r"[^\w\0]|_", "", numbers_apart).replace("\0", ".")


def _chosen(sheet: Sheet, choices: list[Choice], chosen: str) -> list[Choice]:
    def names(choice: Choice) -> list[str]:
        return [tidy(sheet.header[choice.at]), choice.title, choice.number]

    as_typed = [choice for choice in choices if tidy(chosen) in names(choice)]
    return as_typed or [c for c in choices if _key(chosen) in filter(None, map(_key, names(c)))]


def _titled(choices: list[Choice], assignment: str) -> list[Choice]:
    """The columns that may be the assignment's, or none unless a title says so for certain."""
    name = re.escape(_key(assignment))
    name = re.sub(r"^problems(?=\d)", "problem(?:s|set)", name)  # as a set's heading has it
    if exact := [choice for choice in choices if re.fullmatch(name, _key(choice.title))]:
        return exact
    rivals = [choice for choice in choices if re.search(rf"{name}(?![\d.])", _key(choice.title))]
    labelled = rf"(?:[\d.]+(?!\d))?(?:{_LABEL})*{name}(?:{_LABEL})*"
    return rivals if any(re.fullmatch(labelled, _key(c.title)) for c in rivals) else []


def choose(sheet: Sheet, choices: list[Choice], assignment: str, chosen: str | None) -> int:
    """The one column that has the chosen title or number, or else the assignment's name."""
    found = _chosen(sheet, choices, chosen) if chosen else _titled(choices, assignment)
    if len(found) == 1:
        return found[0].at
    listed = "; ".join(f"{c.title} ({c.number})" if c.number else c.title for c in choices)
    raise UserError(
        f"{sheet.path} has {len(found) or 'no'} columns for {chosen or assignment!r}. "
        f"Give one's whole title or number to --column. Its assignments: {listed or 'none'}."
    )


def out_of(sheet: Sheet, at: int, stated: str) -> MarkColumn:
    """The column at `at`, whose maximum the sheet states like this."""
    maximum = number(stated)
    if maximum is None or maximum <= 0:
        raise UserError(
            f"{sheet.path} says that {sheet.header[at]!r} is out of {stated!r}. That must be a "
            "plain number above 0, such as 100. Set it in the LMS, and download the sheet again."
        )
    return MarkColumn(at, maximum)
