"""Comparing a student's cells with the released ones, apart from what editors and courses vary."""

import re

from nbformat import NotebookNode

from ensemble_lab._grader.runner.reading import grade_id

_LINK_MARKUP = re.compile(r"\]\([^()\s]*\)|[][]")
_POINTS = re.compile(r"\([\d.]+ points?\)")
_BOOK_URL = re.compile(r', book_url="[^"]*"')


def same_code(first: str, second: str) -> bool:
    """Whether two texts differ only in spacing, or in the book's address in a `check`."""
    return squeezed(first) == squeezed(second)


def squeezed(code: str) -> str:
    """Code with single spaces, and without the book's address in a `check`."""
    return " ".join(_BOOK_URL.sub("", code).split())


def wording(text: str) -> str:
    """Prose without its points and links, which differ from course to course."""
    return " ".join(_POINTS.sub("", _LINK_MARKUP.sub("", text)).split())


def is_untouched(source: str, released: NotebookNode) -> bool:
    """Whether a cell is empty or as released. A stray full stop does not make a written answer."""
    if released.cell_type == "code":
        return not source.strip() or same_code(source, released.source)
    words = re.findall(r"\w+", source)
    return not source.strip() or words == re.findall(r"\w+", released.source)


def has_every_line(edited: str, original: str) -> bool:
    """Whether lines were only added."""
    remaining = (line.rstrip() for line in edited.splitlines())
    return all(line.rstrip() in remaining for line in original.splitlines() if line.strip())


class Labels:
    """Which nbgrader cell of the master a student's cell claims to be."""

    def __init__(self, master: list[NotebookNode]) -> None:
        self.by_cell_id = {cell.get("id"): name for cell in master if (name := grade_id(cell))}
        self.names = {name for cell in master if (name := grade_id(cell))}

    def of(self, cell: NotebookNode) -> str | None:
        """By its nbgrader metadata, or else by its cell id."""
        if grade_id(cell) in self.names:
            return grade_id(cell)
        return self.by_cell_id.get(cell.get("id") or "")
