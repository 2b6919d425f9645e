"""Reading a notebook as any editor may have saved it."""

import json
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import is_too_large
from ensemble_lab._worker.limits import Limits

IMAGE_TYPES = ("image/png", "image/jpeg")
_MAX_CELLS = 2000


def read_notebook(path: Path, max_mb: float = Limits.file_mb) -> NotebookNode:
    """The notebook's cells, with only their type, text, pictures and the ids that they claim.

    Outputs, tags and all other metadata are left behind, so none of them can sway a mark.
    """
    if is_too_large(path.stat().st_size, max_mb):
        raise UserError(f"{path.name} is larger than {max_mb:g} MB. Clear its outputs and save it")
    data = path.read_bytes()
    if not data.strip():
        raise UserError(f"{path.name} is empty")
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path.name} is cut off, damaged or not a notebook ({error})") from None
    cells = _at(stored, "cells")
    if not isinstance(cells, list):
        raise UserError(f"{path.name} is not a notebook in Jupyter's format 4: it lists no cells")
    if len(cells) > _MAX_CELLS:
        raise UserError(f"{path.name} has more than {_MAX_CELLS} cells")
    assignment = _text(_at(stored, "metadata", "ensemble_lab", "assignment"))
    return from_dict(
        {
            "nbformat": 4,
            "nbformat_minor": 5,
            "metadata": {"ensemble_lab": {"assignment": assignment}},
            "cells": [_clean(cell) for cell in cells if isinstance(cell, dict)],
        }
    )


def new_cell(cell_type: str, source: str) -> NotebookNode:
    """A cell with no id yet. nbformat's own constructors validate each one, which is slow."""
    cell = NotebookNode(cell_type=cell_type, source=source, metadata=NotebookNode())
    if cell_type == "code":
        cell.update(execution_count=None, outputs=[])
    return cell


def marking(cell: NotebookNode) -> dict[str, Any]:
    """A cell's nbgrader metadata, which is empty for an ordinary cell."""
    return cell.metadata.get("nbgrader", {})


def grade_id(cell: NotebookNode) -> str | None:
    """The name by which the gradebook knows a cell."""
    return marking(cell).get("grade_id")


def is_answer(cell: NotebookNode) -> bool:
    """Whether the student is meant to write in this cell."""
    return bool(marking(cell).get("solution"))


def is_test(cell: NotebookNode) -> bool:
    """Whether this cell is marked by running it."""
    return cell.cell_type == "code" and bool(marking(cell).get("grade")) and not is_answer(cell)


def plan(cell: NotebookNode) -> dict[str, Any]:
    """What repair says about running a cell. `read_notebook` lets no student write this.

    `version_of` marks the student's own version of a locked cell. It is `whole` if it has all the
    lines of that cell, which then need not run again. `unless_defined` marks an answer cell that
    repair has filled, and names the function that it must not overwrite.
    """
    return cell.metadata.get("ensemble_lab", {})


def cell_name(cell: NotebookNode) -> str:
    """Words by which a person can find a cell."""
    if name := grade_id(cell):
        return f"the answer cell {name}" if is_answer(cell) else f"the cell {name}"
    if name := plan(cell).get("version_of"):
        return f"the edited cell {name}"
    first_line = cell.source.strip().partition("\n")[0].strip()
    if len(first_line) > 50:
        first_line = f"{first_line[:47]}..."
    return f"the cell that begins `{first_line}`"


def printable(text: str) -> str:
    """The text without half characters, which JSON allows and UTF-8 does not."""
    return text.encode("utf-8", "replace").decode("utf-8")


def _clean(stored: dict[str, Any]) -> NotebookNode:
    kind = stored.get("cell_type")
    cell = new_cell(kind if kind in ("code", "markdown") else "raw", _text(stored.get("source")))
    # Colab keeps a cell's id in its metadata.
    cell.id = _text(stored.get("id")) or _text(_at(stored, "metadata", "id"))
    if claimed := _text(_at(stored, "metadata", "nbgrader", "grade_id")):
        cell.metadata.nbgrader = {"grade_id": claimed}
    attachments = stored.get("attachments")
    if kind == "markdown" and isinstance(attachments, dict):
        cell.attachments = {
            printable(name): {mime: _text(bundle[mime]) for mime in IMAGE_TYPES if mime in bundle}
            for name, bundle in attachments.items()
            if isinstance(bundle, dict)
        }
    return cell


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    text = "".join(part for part in parts if isinstance(part, str))
    return printable(text).replace("\r\n", "\n").lstrip("\ufeff")
