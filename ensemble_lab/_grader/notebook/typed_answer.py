"""`check_answer` as it runs in a notebook's own kernel: for a student, or under stock nbgrader."""

import sys
from textwrap import fill
from typing import Any

from ensemble_lab._grader.notebook.in_kernel import history, nbgrader_stage
from ensemble_lab._grader.runner.definitions import statements_of
from ensemble_lab._grader.typed.entries import Said, blank_answer, said_in, sets_variable, variable
from ensemble_lab._grader.typed.finding import Answer
from ensemble_lab._grader.typed.form import Form, as_read
from ensemble_lab._grader.typed.key import Check, Key
from ensemble_lab._grader.typed.marking import verdict_on

TO_A_MARKER = "is not certain, so it will wait for a marker."


def last_said(part: str) -> Said:
    """What the cell that was run last says of a part, even if Python could not run it."""
    return said_in(_cells_run(part)[-1:], part)


def _cells_run(part: str) -> list[str]:
    return [source for source in history() if sets_variable(source, part)]


def advice(said: Said, form: Form) -> str:
    """What would make an answer certain."""
    if said.given and all(form.read(entry) is not None for entry in said.given):
        return "Keep one answer, and nothing else in its cell."
    return form.advice


def check_form(part: str, form: Form, namespace: dict[str, Any]) -> None:
    """Print how grading will read a part's answer."""
    # nbgrader's Validate button reports a cell only if it raised or wrote to stderr.
    is_reported = nbgrader_stage() == "validate" and last_said(part).value(form) is None
    words = fill(f"{part}: {_reading(part, form, namespace)}", 88)
    print(words, file=sys.stderr if is_reported else sys.stdout)


def _reading(part: str, form: Form, namespace: dict[str, Any]) -> str:
    cells, said = _cells_run(part), last_said(part)
    if not cells:
        return f"not answered yet. Fill in the line {blank_answer(part)} above, and run its cell."
    if not said.text():
        return "not answered yet."
    value = said.value(form)
    if value is not None:
        note = form.warning(value) or "Whether that is right is not checked here."
        if statements_of(cells[-1]) is None or variable(part) not in namespace:
            note += " Python's error costs nothing. Quotation marks around an answer prevent it."
        return f"read as {as_read(value)}. {note}"
    words = f"{quoted(said.text())} {TO_A_MARKER} {advice(said, form)}"
    computed = namespace.get(variable(part))
    if isinstance(computed, int | float) and not form.letters:
        words += f" Grading runs no code. The variable now holds {as_read(computed)}."
    return words


def quoted(entry: str) -> str:
    """An entry on one line, in quotation marks."""
    line = " | ".join(filter(None, entry.splitlines()))
    return f'"{line}"' if len(line) <= 120 else f'"{line[:120]}..."'


def check_value(assignment: str, part: str, form: Form, stored: dict[str, Any]) -> None:
    """The hidden test, which fails as nbgrader's tests do: by raising an error.

    Stock nbgrader cannot leave a test unmarked. So an entry that is not certain fails too, with
    words that ask for a mark by hand.
    """
    check = Check(assignment, part, form, Key.from_stored(stored, form))
    said = said_in(_cells_run(part), part)
    answer = Answer(said.text(), said.value(form))
    if answer.waits:
        raise AssertionError(
            f"NOT MARKED: {quoted(answer.entry)} is not certain. "
            "A marker must read it, and set this cell's points in formgrader."
        )
    verdict = verdict_on(answer, check)
    if verdict.fraction < 1:
        raise AssertionError(verdict.text())
