"""Small SVG figures. They have one colour, that of the text, so they print and suit dark pages."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._teaching.problems.problem import Figure
from ensemble_lab._teaching.problems.writing import cell

WIDTH = 360
#: The edges of a plot's grid, in pixels.
LEFT, RIGHT, TOP, BOTTOM = 48, 346, 32, 212
#: The pixels between a node of a tree and its children.
GAP = 26

#: A filled circle, an open square and a filled triangle, each centred on the origin.
_MARKERS = (
    '<circle r="4" fill="currentColor"/>',
    '<rect x="-4.5" y="-4.5" width="9" height="9" fill="none" stroke="currentColor"/>',
    '<path d="M0 -6L5 3H-5Z" fill="currentColor"/>',
)


class Axis(NamedTuple):
    """The name of an axis, and the values at which it has a grid line."""

    name: str
    ticks: Sequence[int]


class Box(NamedTuple):
    """A node of a drawn tree: its lines of text, and its "yes" and "no" children if it has any."""

    lines: Sequence[str]
    children: Sequence["Box"] = ()


def plot(x: Axis, y: Axis, series: Mapping[str, Iterable[Any]], joined: bool = False) -> Figure:
    """Up to three named sets of points on a grid. With `joined`, lines join each set's points."""

    def place(across: float, up: float) -> tuple[float, float]:
        column = np.interp(across, [x.ticks[0], x.ticks[-1]], [LEFT, RIGHT])
        row = np.interp(up, [y.ticks[0], y.ticks[-1]], [BOTTOM, TOP])
        return round(float(column), 1), round(float(row), 1)

    shapes = [
        _text((LEFT + RIGHT) / 2, BOTTOM + 36, x.name),
        f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 13, y.name)}</g>',
    ]
    for tick in x.ticks:
        column, _ = place(tick, 0)
        shapes += [_line([(column, TOP), (column, BOTTOM)], 0.3), _text(column, BOTTOM + 18, tick)]
    for tick in y.ticks:
        _, row = place(0, tick)
        shapes += [_line([(LEFT, row), (RIGHT, row)], 0.3), _text(LEFT - 9, row + 4, tick, "end")]

    alt = f"A plot of {y.name} against {x.name}."
    for position, (name, values) in enumerate(series.items()):
        points = list(values)
        places = [place(*point) for point in points]
        key = LEFT + position * (RIGHT - LEFT) / len(series)
        shapes += [_marker(position, key, 12), _text(key + 10, 16, name, "start")]
        shapes += [_marker(position, *at) for at in places]
        if joined:
            shapes.append(_line(places))
        alt += f" {name}: {', '.join(f'({cell(a)}, {cell(b)})' for a, b in points)}."
    return _figure(shapes, BOTTOM + 44, alt)


def trees(roots: dict[str, Box]) -> Figure:
    """Named trees, one below the other."""
    shapes = []
    top = 0.0
    for name, root in roots.items():
        shapes.append(_text(2, top + 16, name, "start"))
        shapes += _subtree(root, WIDTH / 2, top + 2, WIDTH / 4)
        top += _height(root) + 14
    alt = " ".join(f"{name}: {_describe(root)}." for name, root in roots.items())
    return _figure(shapes, top - 8, alt)


def _box_height(box: Box) -> int:
    return 15 * len(box.lines) + 7


def _height(box: Box) -> int:
    if not box.children:
        return _box_height(box)
    return _box_height(box) + GAP + max(map(_height, box.children))


def _subtree(box: Box, centre: float, top: float, reach: float) -> list[str]:
    bottom = top + _box_height(box)
    shapes = [
        f'<rect x="{centre - 41:g}" y="{top:g}" width="82" height="{_box_height(box)}" rx="4" '
        'fill="none" stroke="currentColor"/>'
    ]
    shapes += [_text(centre, top + 15 * row, line) for row, line in enumerate(box.lines, 1)]
    for child, side, answer in zip(box.children, (-1, 1), ("yes", "no"), strict=False):
        below = centre + side * reach
        shapes.append(_line([(centre + side * 15, bottom), (below, bottom + GAP)]))
        shapes.append(_text(below + side * 8, bottom + GAP - 9, answer))
        shapes += _subtree(child, below, bottom + GAP, reach / 2)
    return shapes


def _describe(box: Box) -> str:
    text = ", ".join(box.lines)
    if not box.children:
        return text
    yes, no = map(_describe, box.children)
    return f"{text} (if yes: {yes}; if no: {no})"


def _text(x: float, y: float, text: Any, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(cell(text))}</text>'


def _line(points: Iterable[tuple[float, float]], opacity: float = 1) -> str:
    corners = " ".join(f"{x:g},{y:g}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" stroke="currentColor" opacity="{opacity}"/>'


def _marker(kind: int, x: float, y: float) -> str:
    return f'<g transform="translate({x:g} {y:g})">{_MARKERS[kind]}</g>'


def _figure(shapes: Iterable[str], height: float, alt: str) -> Figure:
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:g}" '
        f'width="{WIDTH}" height="{height:g}" role="img" aria-label="{escape(alt)}" '
        f'font-family="sans-serif" font-size="12" fill="currentColor">{"".join(shapes)}</svg>'
    )
    return Figure(svg, alt)
