"""As much of pyplot as the experiments use, for when matplotlib cannot be had.

Each panel is printed as a table, so that a written question about a plot can still be answered.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

NOTE = "matplotlib could not be downloaded, so the plot is given as numbers."
_MOST_ROWS = 30
#: These change only how a plot looks.
_LOOKS = {"axline", "colorbar", "legend", "minorticks_off", "subplots_adjust"}


def _number(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:.3g}"


def _table(rows: list[list[Any]]) -> str:
    cells = [[_number(value) for value in row] for row in rows]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    return "\n".join("".join(map(str.rjust, row, widths)) for row in cells)


class _Figure:
    def __getattr__(self, name: str) -> Any:
        if name in _LOOKS:
            return lambda *args, **kwargs: None
        if name.startswith("_"):
            raise AttributeError(name)
        raise ModuleNotFoundError(f"matplotlib could not be downloaded, and `{name}` needs it")


class _Panel(_Figure):
    """Keeps what is drawn on it. The methods are those of matplotlib's `Axes`."""

    def __init__(self) -> None:
        self._words: dict[str, Any] = {}
        #: Curves with the same x values share a table. Each is a label and its y values.
        self._curves: dict[tuple[Any, ...], list[tuple[str, np.ndarray]]] = {}
        self._others: list[str] = []

    def set(self, **words: Any) -> None:
        self._words |= words

    def set_ylabel(self, label: str) -> None:
        self.set(ylabel=label)

    def plot(self, x: ArrayLike, y: Any = "", *style: Any, label: str = "", **looks: Any) -> None:
        if isinstance(y, str):  # Only the y values were given.
            x, y = np.arange(np.size(x)), x
        x, y = np.ravel(x), np.ravel(y)
        rows = np.argsort(x, kind="stable")
        if len(x) > _MOST_ROWS:  # Keep the points nearest to evenly spaced values of x.
            wanted = np.linspace(x.min(), x.max(), _MOST_ROWS)
            rows = rows[np.unique(np.abs(x[rows, None] - wanted).argmin(axis=0))]
        self._curves.setdefault(tuple(x[rows]), []).append((label, y[rows]))

    def stairs(self, counts: ArrayLike, edges: Any, *, label: str = "", **looks: Any) -> None:
        bins = tuple(f"{low:g} to {high:g}" for low, high in pairwise(edges))
        self._curves.setdefault(bins, []).append((label, np.ravel(counts)))

    def axhline(self, y: float, *, label: str = "a line", **looks: Any) -> None:
        self._others.append(f"  {label}: y = {_number(y)}")

    def axvline(self, x: float, *, label: str = "a line", **looks: Any) -> None:
        self._others.append(f"  {label}: x = {_number(x)}")

    def imshow(self, image: ArrayLike, **looks: Any) -> None:
        self._others.append(_table(np.asarray(image).tolist()))

    def as_text(self, name: str) -> str:
        about = [self._words[key] for key in ("title", "ylabel") if key in self._words]
        parts = [f"{name}: {', '.join(about)}" if about else name]
        for x, curves in self._curves.items():
            labels, columns = zip(*curves, strict=True)
            head = [self._words.get("xlabel", "x")]
            head += [label or self._words.get("ylabel", "y") for label in labels]
            parts.append(_table([head, *map(list, zip(x, *columns, strict=True))]))
        return "\n".join(parts + self._others)


class TextPyplot:
    """`subplots` makes a figure, and `show` prints the last that was made."""

    def __init__(self) -> None:
        self._panels: list[_Panel] = []

    def subplots(self, nrows: int = 1, ncols: int = 1, **looks: Any) -> tuple[_Figure, Any]:
        print(NOTE)
        self._panels = [_Panel() for _ in range(nrows * ncols)]
        grid: np.ndarray = np.array(self._panels).reshape(nrows, ncols).squeeze()
        return _Figure(), grid[()]

    def show(self) -> None:
        count = len(self._panels)
        names = [f"Panel {number + 1}" for number in range(count)]
        names = {1: ["The plot"], 2: ["Left panel", "Right panel"]}.get(count, names)
        for name, panel in zip(names, self._panels, strict=True):
            print(f"\n{panel.as_text(name)}")
        self._panels = []
