"""TeX as MathML, which a browser draws with no script and no network."""

import html
import re
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from ensemble_lab._teaching.markup import tex_pieces

#: The style that MathML needs. Windows, macOS and Linux each have one of these fonts.
MATHS_CSS = """
math {
  font-family: Latin Modern Math, STIX Two Math, Cambria Math, Noto Sans Math,
    DejaVu Math TeX Gyre, DejaVu Serif, math;
  white-space: nowrap;
}
math[display=block] { margin-block: 0.5em; overflow: auto hidden; }
"""

#: The attributes that only arrange symbols. TeX can also ask for links, colours and styles.
_ATTRIBUTES = {"accent", "columnalign", "displaystyle", "form", "linethickness", "stretchy"}
_SPACE = re.compile(r"[0-2](\.\d+)?em")
_OPENING = set("([{⌈⌊")
_CLOSING = set(")]}⌉⌋")
_INFIX = set("=≈≤≥<>+−,")


def formula(tex: str, display: bool = False) -> str:
    """The formula as HTML. If it cannot be read, it is shown as it was typed."""
    try:
        if display:
            return _math(tex, display="block")
        return f'<span class="formula">{"<wbr>".join(map(_math, tex_pieces(tex)))}</span>'
    except Exception:  # The converter has no common class for its errors.
        return f"<code>${html.escape(tex)}$</code>"


def _math(tex: str, **attributes: str) -> str:
    row = convert_to_element(re.sub(r"\\mathrm(?=\{[A-Za-z]+\})", r"\\text", tex))[0]
    for element in row.iter():
        _clean(element)
    for element in list(row.iter("mrow")):
        _space_operators(element)
    math = Element("math", attributes)
    math.extend(row)
    return tostring(math, encoding="unicode", method="html")


def _clean(element: Element) -> None:
    """The converter leaves character references in its text, and `tostring` escapes text."""
    element.text = html.unescape(element.text or "")
    element.attrib = {
        name: value
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES or (name == "width" and _SPACE.fullmatch(value))
    }
    if element.text in _OPENING | _CLOSING and element.tag == "mi":
        element.tag = "mo"
        element.set("stretchy", "false")
    if element.tag == "mo" and element.text.isalpha():
        element.tag = "mi"
    if element.text == "/":
        element.attrib |= {"lspace": "0.1em", "rspace": "0.1em"}
    if element.text == "|":
        element.attrib |= {"lspace": "0", "rspace": "0"}


def _is_function(symbol: Element) -> bool:
    """Whether this is a name such as log, with or without a subscript."""
    name = symbol[0] if symbol.tag in ("msub", "msup") else symbol
    return name.tag == "mi" and len(name.text or "") > 1


def _ends_a_value(symbol: Element) -> bool:
    return symbol.tag != "mo" or symbol.text in _CLOSING | {"|", "!"}


def _space_operators(row: Element) -> None:
    """Space a row as TeX does: a sign touches its number, and a function's name stands apart."""
    symbols = list(row)
    spaced = symbols[:1]
    for before, symbol in zip(symbols, symbols[1:], strict=False):
        if symbol.text in ("−", "+") and not _ends_a_value(before):
            symbol.set("form", "prefix")
        elif symbol.text in _INFIX:
            symbol.set("form", "infix")
        if (_is_function(before) and symbol.tag != "mo") or (
            _is_function(symbol) and _ends_a_value(before)
        ):
            spaced.append(Element("mspace", width="0.17em"))
        spaced.append(symbol)
    row[:] = spaced
