"""Writing numbers, calculations and tables in Markdown and TeX."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from ensemble_lab._grader.typed.form import rounded

T = TypeVar("T")


def num(value: float) -> str:
    """A number to at most four decimal places, with no zeros at its end."""
    return f"{rounded(value, 4):.4f}".rstrip("0").rstrip(".")


def factor(value: float) -> str:
    """A number that can stand in a product or a power: in brackets if it is negative."""
    return f"({num(value)})" if rounded(value, 4) < 0 else num(value)


def equals(value: float) -> str:
    """The end of a calculation in TeX. The sign says whether the number was rounded."""
    exact = abs(rounded(value, 4) - value) < 1e-10
    return f"= {num(value)}" if exact else rf"\approx {num(value)}"


def added(values: Iterable[float]) -> str:
    """A sum in TeX, such as `3 - 1 + 2`."""
    return " + ".join(map(num, values)).replace("+ -", "- ")


def squares(values: Iterable[float]) -> str:
    """A sum of squares in TeX."""
    return " + ".join(f"{factor(value)}^2" for value in values)


def products(first: Iterable[float], second: Iterable[float]) -> str:
    """A sum of products in TeX."""
    pairs = zip(first, second, strict=True)
    return " + ".join(rf"{factor(a)} \times {factor(b)}" for a, b in pairs)


def mean_of(values: Any) -> str:
    """The calculation of a mean in TeX, with its result."""
    return f"({added(values)}) / {len(values)} {equals(np.mean(values))}"


def cell(value: Any) -> str:
    """Text as it is, or a number with a real minus sign."""
    return value if isinstance(value, str) else num(value).replace("-", "−")


def listed(values: Iterable[Any]) -> str:
    """A list in words, such as `1, 2 and 3`."""
    *others, last = map(cell, values)
    return f"{', '.join(others)} and {last}" if others else last


def table(corner: str, columns: Iterable[Any], rows: dict[str, Iterable[Any]]) -> str:
    """A Markdown table between blank lines. Each row starts with its name."""
    header = [corner, *map(cell, columns)]
    rule = [":--"] + ["--:"] * (len(header) - 1)
    body = [[name, *map(cell, values)] for name, values in rows.items()]
    lines = [f"| {' | '.join(line)} |" for line in [header, rule, *body]]
    return "\n\n" + "\n".join(lines) + "\n\n"


def numbered(corner: str, rows: dict[str, Any]) -> str:
    """A table whose columns are numbered from 1."""
    width = len(next(iter(rows.values())))
    return table(corner, range(1, width + 1), rows)


def named(name: str, rows: Iterable[T]) -> dict[str, T]:
    """Rows for a table, called `name 1`, `name 2` and so on."""
    return {f"{name} {position}": row for position, row in enumerate(rows, 1)}
