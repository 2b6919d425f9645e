"""What the site and the classroom make their pages with: templates, Markdown and TeX."""

import base64
import mimetypes
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

#: Turns TeX into HTML. Its second argument says whether the formula has a line to itself.
Formula = Callable[[str, bool], str]

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENS = {"{", r"\left", r"\begin"}
_CLOSES = {"}", r"\right", r"\end"}
_BREAK_AFTER = {*"=+-<>,≈≤≥−", r"\approx", r"\le", r"\leq", r"\ge", r"\geq", r"\times"}
#: After these, a plus or a minus is the sign of a number.
_BEFORE_A_SIGN = {*_BREAK_AFTER, "", "(", "[", r"\{", "|", "/", "^", "_", r"\cdot"}
#: These reach beyond an operator without braces, so a cut would change the formula.
_UNBRACED = re.compile(r"\\(over|choose|atop|above|bra(ce|ck)|[a-z]+style|bf|rm)(?![a-z])|sqrt *\[")
#: A piece of a formula is not ended before it has this many symbols.
_SHORTEST = 10


def templates(folder: str) -> Environment:
    """The templates in a folder of `_teaching/`. They escape every value."""
    return Environment(
        loader=PackageLoader("ensemble_lab._teaching", folder),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def markdown_parser(formula: Formula) -> MarkdownIt:
    """CommonMark with pipe tables, and TeX between dollar signs. Raw HTML passes through."""

    def maths(_renderer: Any, tokens: Any, at: int, *_: Any) -> str:
        return formula(tokens[at].content.strip(), tokens[at].type != "math_inline")

    parser = MarkdownIt("commonmark").enable("table")
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    for kind in "math_inline", "math_inline_double", "math_block":
        parser.add_render_rule(kind, maths)
    return parser


@cache
def problem_parser(formula: Formula) -> MarkdownIt:
    """For a problem's text. Raw HTML, links and images stay text, so any text is safe to show."""
    acting = ["html_block", "html_inline", "link", "image", "autolink", "reference"]
    return markdown_parser(formula).disable(acting)


def image_address(path: Path) -> str:
    """An address that holds the image in this file, or "" if there is no such image."""
    kind = mimetypes.guess_type(path)[0] or ""
    if not kind.startswith("image/") or not path.is_file():
        return ""
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def tex_pieces(tex: str) -> Iterator[str]:
    """A formula in pieces between which a line can break. Browsers do not break one themselves.

    The cuts are after operators, outside all braces. `{}` keeps the space that follows an operator.
    """
    can_cut = not _UNBRACED.search(tex)
    piece, symbols, depth, before = "", 0, 0, ""
    for token in _TOKEN.findall(tex):
        piece += token
        if token.isspace():
            continue
        symbols += 1
        depth += (token in _OPENS) - (token in _CLOSES)
        is_operator = token in _BREAK_AFTER and before not in _BEFORE_A_SIGN
        if can_cut and is_operator and depth == 0 and symbols >= _SHORTEST:
            yield piece.strip() + "{}"
            piece, symbols = "", 0
        before = token
    if piece.strip():
        yield piece.strip()
