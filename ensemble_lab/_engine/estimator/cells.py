"""What a column is, and its cells as floats. Every model and every explanation asks here.

A column holds numbers, dates, durations, times of day or categories. The first four are
*quantities*, which have an order. Times are counted in seconds, and dates from 1970 in UTC.
"""

import datetime as dt
from collections import defaultdict
from contextlib import suppress
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array, is_missing, is_missing_value

Categories = tuple[Any, ...]

NUMBERS = "numbers"
DATES = "dates"
DURATIONS = "durations"
TIMES_OF_DAY = "times of day"
CATEGORIES = "categories"

#: From this size on, a float cannot tell neighbouring whole numbers apart.
FLOAT_LIMIT = 2**53

_EPOCH = dt.datetime(1970, 1, 1)


class Column(NamedTuple):
    """A column of any kind of table. Work on `values` is done once for rows that share a value."""

    values: Array
    places: Array | None = None  # each row's index into `values`, or -1 if its cell is missing
    is_categorical: bool = False  # whether its type says so, even if its cells are numbers
    order: Categories | None = None  # its categories, if its type puts them in order

    def by_row(self, by_value: Array) -> Array:
        """From one entry a value to one a row, with NaN for a missing cell."""
        return by_value if self.places is None else np.append(by_value, np.nan)[self.places]


def as_objects(values: Array) -> Array:
    """The same cells with type object. `astype` would turn some times into plain integers."""
    if values.dtype.kind in "mM":
        return np.fromiter(values.flat, dtype=object, count=values.size).reshape(values.shape)
    return values.astype(object, copy=False)


def kind_of(column: Column) -> str:
    """What the column holds. Text, and any mixture of kinds, makes categories."""
    if column.is_categorical:
        return CATEGORIES
    if column.values.dtype != object:
        return _kind_of_type(column.values.dtype.type)
    kinds = _kinds_among(column.values)
    if len(kinds) > 1:  # A missing cell may have any type.
        kinds = _kinds_among(column.values[~is_missing(column.values)])
    return kinds.pop() if len(kinds) == 1 else CATEGORIES


def _kinds_among(cells: Array) -> set[str]:
    return {_kind_of_type(each) for each in set(map(type, cells.tolist()))}


def _kind_of_type(cell_type: type) -> str:
    if issubclass(cell_type, dt.date | np.datetime64) or cell_type.__name__ == "Period":
        return DATES
    if issubclass(cell_type, dt.timedelta | np.timedelta64):
        return DURATIONS
    if issubclass(cell_type, dt.time):
        return TIMES_OF_DAY
    return NUMBERS if issubclass(cell_type, Number | np.bool_) else CATEGORIES


# Quantities


def as_quantities(column: Column, kind: str, name: str) -> Array:
    """Floats, with NaN for a missing cell, of a column that held that kind in training."""
    found = kind_of(column)
    values = column.values
    if found == kind == NUMBERS:
        with suppress(TypeError):  # pandas' NA has no float.
            return column.by_row(values.astype(float))
    if found == kind and values.dtype.kind in "mM":
        return column.by_row(_seconds(values))

    cells = as_objects(values)
    known = ~is_missing(cells)
    floats = np.full(len(cells), np.nan)
    if kind == NUMBERS and found in (NUMBERS, CATEGORIES):  # Text may spell numbers.
        try:
            floats[known] = cells[known].astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name} held numbers in training, but now: {error}") from None
    elif known.any():
        if found != kind and kind_of(Column(cells)) != kind:
            raise ValueError(
                f"Column {name} held {kind} in training, but now holds {found}, "
                f"such as {cells[known][0]!r}"
            )
        floats[known] = _seconds(np.array([_numpy_time(cell) for cell in cells[known]]))
    return column.by_row(floats)


def in_fine_units(times: Array) -> Array:
    """NumPy's dates or durations in microseconds, unless they are in nanoseconds."""
    unit, _ = np.datetime_data(times.dtype)
    return times if unit == "ns" else times.astype(f"{times.dtype.kind}8[us]")


def _seconds(times: Array) -> Array:
    """Whole seconds plus a fraction, so that the unit does not change how the float rounds."""
    times = in_fine_units(times)
    per_second = 10**9 if np.datetime_data(times.dtype)[0] == "ns" else 10**6
    whole, rest = np.divmod(times.astype(np.int64), per_second)
    return np.where(np.isnat(times), np.nan, whole + rest / per_second)


def _numpy_time(cell: Any) -> Any:
    """Any library's date or duration as NumPy's. A time of day is its distance from midnight."""
    cell = getattr(cell, "start_time", cell)  # A pandas period counts as its first moment.
    if hasattr(cell, "to_numpy"):  # pandas' times have nanoseconds, which Python's lack.
        return cell.to_numpy()
    if isinstance(cell, dt.time):
        return _numpy_time(dt.datetime.combine(_EPOCH, cell)) - np.datetime64(_EPOCH)
    if isinstance(cell, dt.datetime) and cell.tzinfo:
        cell = cell.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(cell, dt.timedelta | np.timedelta64):
        return np.timedelta64(cell)
    return np.datetime64(cell)


# Categories


def categories_of(column: Column) -> Categories:
    """The column's distinct values: in its own order, or else numbers first, and then by text."""
    if column.order is not None:
        return column.order
    distinct = _distinct(as_objects(column.values).tolist())
    return tuple(sorted((cell for cell in distinct if not is_missing_value(cell)), key=_sort_key))


def _distinct(cells: list[Any]) -> set[Any]:
    try:
        return set(cells)
    except TypeError as error:
        raise TypeError(
            f"Every cell of the X argument must be a string, a number or missing: {error}"
        ) from None


def _sort_key(cell: Any) -> tuple[Any, ...]:
    if not isinstance(cell, str) and _kind_of_type(type(cell)) == NUMBERS:
        return 0, cell
    return 1, str(cell), repr(cell)


def as_codes(column: Column, categories: Categories, unseen: float, name: str) -> Array:
    """Each cell's index among `categories`, NaN for a missing cell and `unseen` for a new one."""
    cells = as_objects(column.values).tolist()
    code: dict[Any, float] = {category: index for index, category in enumerate(categories)}
    distinct = _distinct(cells)
    if column.values.dtype.kind in "fO":
        _check_not_rounded(distinct, categories, name)
    others = distinct - code.keys()
    missing = set(filter(is_missing_value, others))
    new = others - missing
    code |= dict.fromkeys(missing, np.nan) | dict.fromkeys(new, unseen)
    if new and categories:
        _check_same_kind(distinct - missing, categories, name)
        code |= _respelled(new, categories, name)
    return column.by_row(np.fromiter(map(code.__getitem__, cells), dtype=float, count=len(cells)))


def _check_not_rounded(cells: set[Any], categories: Categories, name: str) -> None:
    """Refuse long ids that have been through a float, as each could be any of its neighbours."""
    long = [cell for cell in cells if isinstance(cell, float) and abs(cell) >= FLOAT_LIMIT]
    if long and any(isinstance(each, int) and abs(each) >= FLOAT_LIMIT for each in categories):
        raise ValueError(
            f"Column {name} held long whole numbers in training, but now holds floats such as "
            f"{long[0]!r}, which have lost their last digits. Read it as integers or as text"
        )


def _respelled(cells: set[Any], categories: Categories, name: str) -> dict[Any, int]:
    """The codes of cells that are a known category in another type, such as a number for its text.

    A CSV reader gives the codes 1, 2, x as text, but gives integers for a file with no x in it.
    """
    spellings = defaultdict(list)
    for index, category in enumerate(categories):
        spellings[_meaning(category)].append(index)
    codes = {}
    for cell in cells:
        matches = spellings[_meaning(cell)]
        if isinstance(cell, str):  # Two texts, such as "1" and "01", are two categories.
            matches = [index for index in matches if not isinstance(categories[index], str)]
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

    def kinds(values: Any) -> set[str]:
        types = {type(each) for value in values for each in (value, _parsed(value))}
        return set(map(_kind_of_type, types))

    if not kinds(categories) & kinds(cells):
        raise ValueError(
            f"Column {name} held categories such as {categories[0]!r} in training, but now holds "
            f"values of another type, such as {min(cells, key=str)!r}"
        )


def _meaning(cell: Any) -> Any:
    """A key that is equal for all the ways to write one number, or one time."""
    if isinstance(cell, str):
        return _parsed(cell)
    kind = _kind_of_type(type(cell))
    if kind in (NUMBERS, CATEGORIES):
        return cell
    return kind, _seconds(np.array([_numpy_time(cell)])).item()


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
