"""A text cell as HTML: Markdown, maths and pasted pictures, with nothing that can act or load.

Whatever is not shown as formatting is shown as it was typed, so that a marker misses no words.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape, unescape
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin

from ensemble_lab._teaching.classroom.mathml import MATHS_CSS, formula
from ensemble_lab._teaching.markup import markdown_parser

#: Longer text, and a longer formula, are shown as they were typed: converting them is slow.
_MOST_TEXT = 30_000
_MOST_TEX = 3_000
_LONG_TEX = 50

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_INLINE_PICTURE = re.compile(rf"data:({'|'.join(_PICTURE_TYPES)});base64,([A-Za-z0-9+/=]+)")
_IMG_TAG = re.compile(r"""(?is)<img\s[^>]*?\bsrc\s*=\s*(?:"([^">]+)"|'([^'>]+)'|([^\s>]+))[^>]*>""")
_BARE_TAG = re.compile(r"</?(\w+) */?>")
#: Jupyter wants the backslashes doubled, and other editors do not.
_BRACKETED_TEX = re.compile(r"(?s)(\\\\?)\((.+?)\1\)|(\\\\?)\[(.+?)\3\]")
_ENVIRONMENT = re.compile(r"(?s)\\begin\{([a-z]+\*?)\}.+?\\end\{\1\}")

_TEXT_TAGS = {
    "b", "blockquote", "br", "code", "del", "em", "hr", "i", "li", "ol", "p", "pre", "s", "strong",
    "sub", "sup", "table", "tbody", "td", "th", "thead", "tr", "u", "ul", "details", "summary",
}  # fmt: skip
_MATHS_TAGS = {
    "math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow",
    "mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr",
    "munder", "munderover",
}  # fmt: skip
_MATHS_ATTRIBUTES = {
    "accent", "columnalign", "display", "displaystyle", "form", "linethickness", "lspace",
    "mathvariant", "rspace", "stretchy", "width",
}  # fmt: skip
_CLEANER = nh3.Cleaner(
    tags=_TEXT_TAGS | _MATHS_TAGS | {"a", "img", "span", "wbr"},
    attributes={"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}}
    | dict.fromkeys(_MATHS_TAGS, _MATHS_ATTRIBUTES),
    allowed_classes={"span": {"formula", "long-formula"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "data"},
)

#: The style that the formulas need.
FORMULA_CSS = f"""{MATHS_CSS}
.long-formula {{ display: block; margin-block: 0.5em; text-align: center; }}
.long-formula math {{ math-style: normal; margin-block: 0.15em; }}
mtd[columnalign=left] {{ padding-left: 0; text-align: left; text-align: -webkit-left; }}
mtd[columnalign=right] {{ padding-right: 0; text-align: right; text-align: -webkit-right; }}
"""

Attachments = Mapping[str, Mapping[str, Any]]


def rich_text(
    source: str,
    attachments: Attachments | None = None,
    mathml: bool = True,
    linked: Callable[[str], str | None] | None = None,
) -> Markup:
    """Without `mathml`, formulas stay as TeX between dollar signs, for Jupyter to typeset.

    `linked` gives the address at which a picture that the text only links to can be had, if any.
    """
    pictures = dict(attachments or {})

    def attach(found: re.Match[str]) -> str:
        name = f"inline-{len(pictures)}"
        pictures[name] = {found[1]: found[2]}
        return f"attachment:{name}"

    source = _INLINE_PICTURE.sub(attach, source)  # Colab writes a pasted picture into the text.
    env = {"pictures": pictures, "mathml": mathml, "linked": linked}
    if len(source) > _MOST_TEXT:
        shown = (_picture(f"attachment:{name}", "", env) or "" for name in pictures)
        return Markup(f"<pre>{escape(source)}</pre>{''.join(shown)}")
    html = _parser().render(source, env)
    return Markup(_CLEANER.clean(html).replace("<th></th>", "<td></td>"))  # It heads nothing.


def rich_line(source: str, mathml: bool = True) -> Markup:
    """One line, such as a rubric item, with no paragraph around it."""
    html = _parser().renderInline(source, {"pictures": {}, "mathml": mathml})
    return Markup(_CLEANER.clean(html))


def _picture(address: str, alt: str, env: dict[str, Any]) -> str | None:
    name, pictures = address.removeprefix("attachment:"), env["pictures"]
    bundle = pictures.get(name) or pictures.get(unquote(name)) or {}
    for kind in _PICTURE_TYPES:
        if kind in bundle:
            data = re.sub(r"[^A-Za-z0-9+/=]", "", "".join(bundle[kind]))
            alt = escape(alt or "A pasted picture")
            return f'<img src="data:{kind};base64,{data}" alt="{alt}">'
    if env.get("linked") and (own := env["linked"](name)):
        return f'<img src="{escape(own)}" alt="{escape(alt or "A picture that was handed in")}">'
    return None


def _image(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    address = str(tokens[at].attrs["src"])
    missing = f"<em>[A picture that is not in the notebook: {escape(unquote(address)[:200])}]</em>"
    return _picture(address, tokens[at].content, env) or missing


def _html(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    """Only a bare tag of formatting is kept. In `a <b and c> d`, the tag is part of the answer."""
    tag = tokens[at].content
    bare, image = _BARE_TAG.fullmatch(tag), _IMG_TAG.fullmatch(tag)
    if bare and bare[1].lower() in _TEXT_TAGS:
        return tag
    picture = _picture(unescape(image[1] or image[2] or image[3]), "", env) if image else None
    return picture or escape(tag)


def _link(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """A link may lead to the web, but not to the marker's own server or files."""
    address = str(tokens[at].attrs["href"])
    return f'<a href="{escape(address)}">' if re.match("https?://", address) else "<a>"


def _maths(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    tex = tokens[at].content.strip()
    display = tokens[at].type != "math_inline"
    if tokens[at].type == "math_block" and "$$" in tex:  # Several formulas, with words between.
        return f"<p>{_parser().renderInline(f'$${tex}$$', env)}</p>"
    tex = re.sub(r"(?<!\\)%", r"\\%", tex)  # TeX would take the rest of the line for a comment.
    if not env["mathml"]:
        return escape(f"$${tex}$$" if display else f"${tex}$")
    if len(tex) > _MOST_TEX or re.search(r"\\(def|(re)?new(command|environment))", tex):
        return f"<code>${escape(tex)}$</code>"
    # The converter knows one of the environments that align equations.
    tex = re.sub(r"(\\(?:begin|end))\{(?:align|aligned|eqnarray)\*?\}", r"\1{align*}", tex)
    if display and len(tex) > _LONG_TEX and "\\begin" not in tex:
        # A formula inside a line can break, and a displayed one cannot.
        return f'<span class="long-formula">{formula(tex)}</span>'
    return formula(tex, display)


def _tex_without_dollars(state: StateInline, silent: bool) -> bool:
    """Read a formula between backslashed brackets, or an environment inside a paragraph."""
    if found := _BRACKETED_TEX.match(state.src, state.pos, state.posMax):
        tex, display = found[2] or found[4], bool(found[4])
    elif found := _ENVIRONMENT.match(state.src, state.pos, state.posMax):
        tex, display = found[0], True
    else:
        return False
    if not silent:
        state.push("math_inline_double" if display else "math_inline", "math", 0).content = tex
    state.pos = found.end()
    return True


@cache
def _parser() -> MarkdownIt:
    parser = markdown_parser(formula).enable("strikethrough").use(amsmath_plugin)
    parser.disable(["html_block", "reference"])
    parser.inline.ruler.before("escape", "tex_without_dollars", _tex_without_dollars)
    for kind in "math_inline", "math_inline_double", "math_block", "amsmath":
        parser.add_render_rule(kind, _maths)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("html_inline", _html)
    parser.add_render_rule("link_open", _link)
    # The page has headings of its own, among which a cell's would be out of place.
    parser.add_render_rule("heading_open", lambda *_: "<p><strong>")
    parser.add_render_rule("heading_close", lambda *_: "</strong></p>")
    return parser
