"""Keeping students' text inert in formgrader.

Its marking page shows Markdown and names as they come. A script there would run in the marker's
Jupyter session, with all the rights that confinement withholds.
"""

import re
from html import escape
from typing import Any

import nh3
from jinja2 import pass_context
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

#: No element of these is given an id, a class or a style, by which it could pose as formgrader's.
_ATTRIBUTES = {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}}
#: Links may lead to the web, but not to the marker's own server. Pictures load from nowhere.
_ADDRESSES = {"href": re.compile("https?://"), "src": re.compile("data:image/(png|jpeg);base64,")}


class _Renderer(IPythonRenderer):
    def inline_html(self, html: str) -> str:
        """nh3 drops a tag that it does not know. In `x <y and z> w`, that is part of the answer."""
        name = re.match(r"</?(\w+)", html)
        return html if name and name[1].lower() in nh3.ALLOWED_TAGS else escape(html)


def _checked_attribute(tag: str, name: str, value: str) -> str | None:
    if name in _ADDRESSES and not _ADDRESSES[name].match(value):
        return None
    return value


@pass_context
def inert_markdown(context: Any, source: str) -> str:
    """In place of nbconvert's `markdown2html`: formatting, maths and pasted pictures, no more."""
    attachments = context.get("cell", {}).get("attachments", {})
    renderer = _Renderer(escape=False, attachments=attachments, exclude_anchor_links=True)
    try:
        html = str(MarkdownWithMath(renderer=renderer).render(source))
    except Exception:  # such as a picture that is not attached; the answer must still be readable
        return f"<pre>{escape(source)}</pre>"
    return nh3.clean(
        html,
        attributes=_ATTRIBUTES,
        attribute_filter=_checked_attribute,
        url_schemes={"http", "https", "data"},
        clean_content_tags=set(),  # The text of a script is shown to the marker, as text.
    )


class EscapeNames(Preprocessor):
    """Names come from students' own LMS profiles."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        for key in "first_name", "last_name":
            resources[key] = escape(resources.get(key) or "")
        return nb, resources
