"""Read the cells of one column as quantities, or as codes of the categories seen in training."""

from collections import defaultdict
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array, is_missing, is_missing_value

Categories = tuple[Any, ...]


class Column(NamedTuple):
    """A column of any kind of table."""

    cells: Array
    is_categorical: bool = False  # whether its type says so, even if its cells are numbers
    order: Categories | None = None  # its categories, if its type puts them in order


def categories_of(column: Column) -> Categories | None:
    """A text or categorical column's distinct values; None for a column of quantities."""
    if column.order is not None:
        return column.order
    if column.cells.dtype.kind in "biufmM":
        return None
    cells = column.cells.astype(object)
    cells = cells[~is_missing(cells)]
    if len(cells) and not column.is_categorical and all(map(_is_number, cells)):
        return None
    try:
        return tuple(sorted(set(cells), key=lambda cell: (str(cell), repr(cell))))
    except TypeError as error:
        raise TypeError(
            f"Every cell of the X argument must be a string, a number or missing: {error}"
        ) from None


def as_quantities(cells: Array, name: str) -> Array:
    """Floats, with NaN for a missing cell. Dates and durations are counted in seconds."""
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    if cells.dtype.kind in "mM":
        times = cells.astype(f"{cells.dtype.kind}8[us]")
        return np.where(np.isnat(times), np.nan, times.astype(np.int64) / 1e6)
    cells = cells.astype(object)
    try:
        return np.where(is_missing(cells), np.nan, cells).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name} held numbers in training, but now: {error}") from None


def as_codes(cells: Array, categories: Categories, unseen: float, name: str) -> Array:
    """Each cell's index among `categories`, NaN for a missing cell and `unseen` for a new one."""
    values = cells.astype(object).tolist()
    code: dict[Any, float] = {category: index for index, category in enumerate(categories)}
    distinct = set(values)
    missing = set(filter(is_missing_value, distinct))
    new = distinct - missing - code.keys()
    code |= dict.fromkeys(missing, np.nan) | dict.fromkeys(new, unseen)
    if new and categories:
        _check_same_kind(distinct - missing, categories, name)
        code |= _respelled(new, categories, name)
    return np.array([code[value] for value in values], dtype=float)


def _respelled(cells: set[Any], categories: Categories, name: str) -> dict[Any, int]:
    """The codes of cells that are a number where training had its text, or the reverse.

    A CSV reader gives the codes 1, 2, x as text, but gives integers for a file with no x in it.
    """
    spellings = defaultdict(list)
    for index, category in enumerate(categories):
        spellings[_parsed(category), isinstance(category, str)].append(index)
    codes = {}
    for cell in cells:
        matches = spellings[_parsed(cell), not isinstance(cell, str)]
        if len(matches) > 1:
            raise ValueError(
                f"Column {name} holds {cell!r}, which could be the category "
                f"{categories[matches[0]]!r} or {categories[matches[1]]!r}. Read the column as text"
            )
        if matches:
            codes[cell] = matches[0]
    return codes


def _check_same_kind(cells: set[Any], categories: Categories, name: str) -> None:
    """Refuse a column in which no cell could be a known category, as with dates for text."""
    known = {_kind(value) for category in categories for value in (category, _parsed(category))}
    given = {_kind(value) for cell in cells for value in (cell, _parsed(cell))}
    if not known & given:
        raise ValueError(
            f"Column {name} held categories such as {categories[0]!r} in training, but now holds "
            f"values of another type, such as {min(cells, key=str)!r}"
        )


def _parsed(cell: Any) -> Any:
    """The number or truth value that a text spells. Anything else is returned as it is."""
    if not isinstance(cell, str):
        return cell
    for read in (int, float):
        try:
            return read(cell)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(cell.lower(), cell)


def _kind(cell: Any) -> str:
    if isinstance(cell, str):
        return "text"
    return "number" if _is_number(cell) else "other"


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Number | np.bool_)
