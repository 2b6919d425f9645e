"""The autograders.

An assignment's test cells call `check`, and a problem set's call `check_answer`. The last cell of
either calls `check_notebook`.
"""

import sys
from os import PathLike
from typing import TYPE_CHECKING, Any

from ensemble_lab._grader.notebook.in_kernel import hidden_check_follows, run_check, stopped_by_user
from ensemble_lab._grader.sections import LOCAL_BOOK_URL
from ensemble_lab._worker.check_name import CheckName

__all__ = ["check", "check_answer", "check_notebook"]


def check(
    assignment: str,
    question: str,
    *,
    seed: int | None = None,
    points: float = 1.0,
    book_url: str = LOCAL_BOOK_URL,
) -> float | None:
    """Try the notebook's function named `question`, and print what is right and what is wrong.

    Without `seed` this is the visible check on sample inputs, and returns nothing. With one it is
    the hidden check, which adds fresh inputs and returns the score out of `points` for nbgrader.
    """
    if seed is None and hidden_check_follows(assignment, question):
        return None  # That check includes these cases.
    namespace = sys._getframe(1).f_globals
    try:
        with _NAME.returned(namespace):
            return run_check(namespace, assignment, question, seed, points, book_url)
    except KeyboardInterrupt as error:
        raise stopped_by_user(error) from None


def check_answer(
    assignment: str,
    part: str,
    *,
    decimals: int = 0,
    letters: str = "",
    key: dict[str, Any] | None = None,
) -> None:
    """Print how grading will read the answer to a part of a problem set, such as "1a".

    The answer must be one of the `letters` if there are any, and otherwise a number to `decimals`
    places. With a `key` this is the hidden check, which raises an error unless the answer is right.
    """
    from ensemble_lab._grader.notebook.typed_answer import check_form, check_value
    from ensemble_lab._grader.typed.form import Form

    if key is None:
        check_form(part, Form(decimals, letters), sys._getframe(1).f_globals)
    else:
        check_value(assignment, part, Form(decimals, letters), key)


def check_notebook(assignment: str, path: str | PathLike[str] | None = None) -> None:
    """Run the saved notebook from a clean start, as grading will, and print what grading finds.

    This is `ensemble-lab check` for use in a cell. `path` is needed only if it is not certain which
    file is open. During grading it does nothing.
    """
    from ensemble_lab._grader.notebook.last_cell import check_own_notebook

    try:
        check_own_notebook(sys._getframe(1).f_globals, assignment, path)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("you stopped the check") from None


# `check` is handed out by `__getattr__`, which sees what its import is about to overwrite.
_NAME = CheckName(check)
if not TYPE_CHECKING:
    del check


def __getattr__(name: str) -> Any:
    if name != "check":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _NAME.imported_by(sys._getframe(1))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
