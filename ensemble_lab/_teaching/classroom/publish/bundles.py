"""Zips of feedback pages, named and written so that the LMS hands each to its student."""

import json
import re
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.lms.gradebooks import SYSTEMS
from ensemble_lab._teaching.classroom.lms.system import System
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import ClassMarks, Result


@dataclass
class Bundled:
    """The LMS that the feedback is for, how many pages there are, and whose it cannot pass on."""

    system: type[System] | None
    pages: int
    to_send: list[str] = field(default_factory=list)

    @property
    def pages_apart(self) -> int:
        """How many web pages the LMS's zip lacks."""
        return self.pages if self.system and self.system.renames_feedback else len(self.to_send)


def _with_pages(marks: ClassMarks) -> list[Result]:
    return [result for result in marks.results if result.marks or result.cause_is_in_the_work]


def _name_for(system: type[System], result: Result, assignment: str) -> str:
    """The path by which this LMS gives the student their feedback, or "" if it cannot.

    Canvas gives an uploaded file the name of the student's own, such as `voting.ipynb`, whatever
    it was called in the zip. So only a notebook opens, and only for a student who sent one.
    """
    receipt = result.receipt
    if system.renames_feedback and receipt.problem:
        return ""
    prefix = receipt.prefix if receipt.lms == system.name.lower() else ""
    ending = "ipynb" if system.renames_feedback else "html"
    return system.feedback_name(result.person, prefix, f"{assignment}-feedback.{ending}")


def plan_bundles(marks: ClassMarks, of_sheet: type[System] | None) -> Bundled:
    """Feedback goes to the LMS of the sheet, or else to the one that most of the work came from."""
    results = _with_pages(marks)
    origins = Counter(r.receipt.lms or ("moodle" if r.person.moodle_id else "") for r in results)
    used = [system for system in SYSTEMS if origins[system.name.lower()]]
    used.sort(key=lambda system: -origins[system.name.lower()])
    for system in filter(None, [of_sheet, *used]):
        to_send = [r.person.label for r in results if not _name_for(system, r, marks.name)]
        if len(to_send) < len(results):
            return Bundled(system, len(results), to_send)
    return Bundled(None, len(results))


def _as_notebook(page: str) -> str:
    """The page as a notebook's output, which Jupyter, Colab and VS Code show without running."""
    [content] = re.findall(r"(?s)<main[^>]*>(.*)</main>", page)
    # Jupyter drops the page's styles, which are all that set neighbouring spans apart.
    content = re.sub(r"</span>\s*<span", "</span> &middot; <span", content)
    shown = {"text/html": content, "text/plain": "Open this notebook in Jupyter to read it."}
    cell: dict[str, object] = {
        "cell_type": "code",
        "id": "feedback",
        "metadata": {},
        "execution_count": None,
        "source": "# Your feedback is below. Do not run this cell: that would clear it.",
        "outputs": [{"output_type": "display_data", "metadata": {}, "data": shown}],
    }
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": {"kernelspec": kernel}}
    return json.dumps(notebook | {"cells": [cell]}, indent=1, ensure_ascii=False)


def write_bundles(
    course: Course, marks: ClassMarks, plan: Bundled, feedback: Path, pages: Path
) -> None:
    """Zip the feedback at `feedback`, and at `pages` any web pages that are not in that zip."""
    system = plan.system
    with ExitStack() as stack:
        lms_zip = page_zip = stack.enter_context(ZipFile(feedback, "w", ZIP_DEFLATED))
        if plan.pages_apart:
            page_zip = stack.enter_context(ZipFile(pages, "w", ZIP_DEFLATED))
        for result in _with_pages(marks):
            page = feedback_page(course, marks, result)
            name = _name_for(system, result, marks.name) if system else ""
            if name.endswith(".html"):
                lms_zip.writestr(name, page)
                continue
            page_zip.writestr(f"{result.person.id}/{marks.name}-feedback.html", page)
            if name:
                # Jupyter removes MathML from an output, but typesets TeX.
                with_tex = feedback_page(course, marks, result, mathml=False)
                lms_zip.writestr(name, _as_notebook(with_tex))
