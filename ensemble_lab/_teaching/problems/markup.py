"""Markdown with TeX as HTML. Raw HTML, links and images stay text, so any text is safe to show."""

from collections.abc import Callable
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

#: Turns TeX into HTML. Its second argument says whether the formula has a line to itself.
Formula = Callable[[str, bool], str]

#: The style that MathML needs. Windows, macOS and Linux each have one of these fonts.
MATHS_CSS = """
math {
  font-family: Latin Modern Math, STIX Two Math, Cambria Math, Noto Sans Math,
    DejaVu Math TeX Gyre, DejaVu Serif, math;
  white-space: nowrap;
}
math[display=block] { margin-block: 0.5em; overflow: auto hidden; }
"""


def _mathml(tex: str, display: bool) -> str:
    from ensemble_lab._teaching.problems.mathml import (
        formula,  # The book does without its converter.
    )

    return formula(tex, display)


def to_html(markdown: str, formula: Formula = _mathml) -> str:
    """Paragraphs, lists, pipe tables and code, with TeX between dollar signs."""
    return _parser(formula).render(markdown)


def inline_html(markdown: str, formula: Formula = _mathml) -> str:
    """One line of text, with no paragraph around it."""
    return _parser(formula).renderInline(markdown)


@cache
def _parser(formula: Formula) -> MarkdownIt:
    def rule(display: bool) -> Callable[..., str]:
        def render(_renderer: Any, tokens: Any, position: int, *_: Any) -> str:
            return formula(tokens[position].content.strip(), display)

        return render

    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["link", "image", "autolink", "reference"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.add_render_rule("math_inline", rule(display=False))
    parser.add_render_rule("math_inline_double", rule(display=True))
    parser.add_render_rule("math_block", rule(display=True))
    return parser
