"""Keeping students' text inert in formgrader.

Its marking page shows Markdown and names as they come. A script there would run in the marker's
Jupyter session, with all the rights that confinement withholds.
"""

from html import escape
from typing import Any

from jinja2 import pass_context
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

from ensemble_lab._teaching.classroom.publish.rich_text import rich_text
from ensemble_lab._teaching.sets.notebook import PICTURE


@pass_context
def inert_markdown(context: Any, source: str) -> str:
    """In place of nbconvert's `markdown2html`: formatting, maths and pasted pictures, no more."""
    attachments = context.get("cell", {}).get("attachments", {})
    described = PICTURE.sub(r"\2", source)  # A problem's figure is an SVG, which is never shown.
    return str(rich_text(described, attachments, mathml=False))


class EscapeNames(Preprocessor):
    """Names come from students' own LMS profiles."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for key in "first_name", "last_name":
            resources[key] = escape(resources.get(key) or "")
        return nb, resources
