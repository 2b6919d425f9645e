"""TeX as HTML for MathJax, which cannot break a line inside a formula."""

import re
from collections.abc import Iterator
from html import escape

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENS = {"{", r"\left", r"\begin"}
_CLOSES = {"}", r"\right", r"\end"}
_BREAK_AFTER = {"=", "+", "-", "<", ">", ",", r"\approx", r"\le", r"\ge", r"\times"}
#: After these, a plus or a minus is the sign of a number.
_BEFORE_A_SIGN = {*_BREAK_AFTER, "", "(", "[", r"\{", "|", "/", "^", "_", r"\cdot"}
#: A piece of a formula is not ended before it has this many symbols.
_SHORTEST = 10


def formula(tex: str, display: bool = False) -> str:
    """The formula, in pieces between which a narrow screen can start a new line."""
    if display:
        return f'<span class="math wide">\\[{escape(tex)}\\]</span>'
    return "<wbr>".join(f'<span class="math">\\({escape(part)}\\)</span>' for part in pieces(tex))


def pieces(tex: str) -> Iterator[str]:
    """Cut after operators, outside all braces. `{}` keeps the space that follows an operator."""
    piece, symbols, depth, before = "", 0, 0, ""
    for token in _TOKEN.findall(tex):
        piece += token
        if token.isspace():
            continue
        symbols += 1
        depth += (token in _OPENS) - (token in _CLOSES)
        is_operator = token in _BREAK_AFTER and before not in _BEFORE_A_SIGN
        if is_operator and depth == 0 and symbols >= _SHORTEST:
            yield piece.strip() + "{}"
            piece, symbols = "", 0
        before = token
    if piece.strip():
        yield piece.strip()
