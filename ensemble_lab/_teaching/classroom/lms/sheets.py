"""Tables, read as spreadsheets save them and written so that text stays text."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import is_too_large

MAX_SHEET_MB = 20
_SAVE_AS = 'Save it as an Excel workbook (.xlsx), or as "CSV UTF-8".'
#: How a workbook's file starts: .xlsx and .ods are zips, and .xls is an OLE file.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_UNSEEN = str.maketrans("", "", "\0\u200b\ufeff")
_MOST_CELLS = 5_000_000
_SUMMARY = re.compile(r"\s*(?:(?:grand )?totals?|average)[\W\d]*", re.IGNORECASE)

IsHeader = Callable[[list[str], list[str]], bool]
Rows = Iterable[tuple[int, list[str]]]


@dataclass(frozen=True)
class Sheet:
    """A table: its header, and the rows below it that are not empty, by row number."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]

    @cached_property
    def _title_keys(self) -> list[str]:
        return [title_key(cell) for cell in self.header]

    def column(self, *titles: str) -> int | None:
        """The column with the first of `titles` that the header has, however it is spelt."""
        found = self._title_keys
        for title in map(title_key, titles):
            if found.count(title) > 1:
                twice = self.header[found.index(title)]
                raise UserError(f"{self.path} has two columns called {twice!r}. Remove one.")
            if title in found:
                return found.index(title)
        return None

    def columns(self, *titles: str) -> dict[str, int]:
        """Where each of `titles` is, if the header has it."""
        return {title: at for title in titles if (at := self.column(title)) is not None}

    def titled(self, form: re.Pattern[str]) -> dict[int, re.Match[str]]:
        """The columns whose titles have this form."""
        matches = (form.fullmatch(tidy(title)) for title in self.header)
        return {at: found for at, found in enumerate(matches) if found}

    def cell(self, n: int, *titles: str) -> str:
        """What row `n` holds under the first of `titles` that the header has."""
        at = self.column(*titles)
        return "" if at is None else tidy(self.rows[n][at])

    def id_cell(self, n: int, *titles: str) -> str:
        """The same for an id, which a spreadsheet may have taken for a number."""
        text = re.sub(r"""^'|^="(.*)"$""", r"\1", self.cell(n, *titles))  # ways to keep zeros
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE):
            raise UserError(
                f"{self.path}, row {n}: a spreadsheet has rounded the id to {text}. "
                "Download the sheet again, or format that column as text."
            )
        return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def tidy(text: str) -> str:
    """Text with its accents composed and its spaces, visible or not, made plain."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_UNSEEN).split())


@lru_cache(maxsize=1024)
def title_key(text: str) -> str:
    """What is left of a column's title without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", tidy(text).casefold())


def id_key(text: str) -> str:
    """What is left of an id after all that a spreadsheet may do to it: 007, 7 and 7.0 are one."""
    text = tidy(text).casefold()
    digits = re.fullmatch(r"0*([0-9]+)(?:[.,]0{1,2})?", text)
    return digits[1] if digits else text


def number(text: str) -> float | None:
    """A mark with a decimal point or comma, or None. 1,000 could be either, so it is None."""
    text = unicodedata.normalize("NFKC", tidy(text))
    if re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", text):
        return None
    if re.fullmatch(r"[1-9][0-9]{0,2}([., ][0-9]{3})+[.,][0-9]{1,2}", text):
        text = re.sub(r"[., ](?=[0-9]{3})", "", text)
    is_number = re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d\d?)?", text)
    return float(text.replace(",", ".")) if is_number else None


def marks_text(value: float | None) -> str:
    """A mark to at most two decimals; blank for None."""
    return "" if value is None else f"{value + 0.0:.2f}".rstrip("0").rstrip(".")


def inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def read_sheet(path: Path, is_header: IsHeader, wants: str) -> Sheet:
    """Read from the first row for which `is_header(row, next_row)` holds; `wants` describes it."""
    if is_too_large(path.stat().st_size, MAX_SHEET_MB):
        raise UserError(f"{path} is over the limit of {MAX_SHEET_MB} MB for a sheet.")
    data = path.read_bytes()
    read = _from_workbook if data.startswith(_WORKBOOK_STARTS) else _from_text
    if sheet := read(path, data, is_header):
        return sheet
    raise UserError(f"{path} has no header row that can be recognised. {wants}")


def _from_text(path: Path, data: bytes, is_header: IsHeader) -> Sheet | None:
    try:
        text = data.decode(json.detect_encoding(data))  # Blackboard writes UTF-16.
    except UnicodeDecodeError:
        raise UserError(f"{path} is not Unicode text. {_SAVE_AS}") from None
    headers = [
        (len(found[1]), delimiter, *found)
        for delimiter in ",;\t"
        if (found := _header(_csv_rows(path, text, delimiter, strict=False), is_header))
    ]
    if not headers:
        return None
    _, delimiter, at, header = max(headers)
    return _below(path, at, header, _csv_rows(path, text, delimiter, strict=True))


def _csv_rows(path: Path, text: str, delimiter: str, strict: bool) -> Rows:
    """The rows, with the numbers that a spreadsheet would give them."""
    n = 0
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
        for n, row in enumerate(reader, 1):
            yield n, row
    except csv.Error as error:
        raise UserError(f"{path}, row {n + 1} has a stray quote or a huge cell: {error}.") from None


def _from_workbook(path: Path, data: bytes, is_header: IsHeader) -> Sheet | None:
    sheets = {
        name: _below(path, *found, rows)
        for name, rows in _tabs(path, data)
        if (found := _header(rows, is_header))
    }
    if len(sheets) > 1:
        raise UserError(
            f"{path} lists students on the tabs {' and '.join(map(repr, sheets))}. "
            "Save the one that counts as a file of its own."
        )
    return next(iter(sheets.values()), None)


def _tabs(path: Path, data: bytes) -> Iterator[tuple[str, Rows]]:
    """The name and rows of each tab that is not hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                continue
            tab = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if tab.total_height * tab.total_width > _MOST_CELLS:
                raise UserError(f"{path} is over the limit of {_MOST_CELLS:,} cells for a tab.")
            rows = (list(map(_as_text, row)) for row in tab.to_python(skip_empty_area=False))
            yield about.name, list(enumerate(rows, 1))
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook ({error}). {_SAVE_AS}") from None


def _as_text(value: object) -> str:
    """A workbook's cell as text. A workbook keeps 15 digits, and a time as part of a day."""
    if isinstance(value, datetime):
        return f"{value + timedelta(seconds=0.5):%Y-%m-%d %H:%M:%S}"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _filled(rows: Rows) -> Rows:
    """The rows with any letter or digit."""
    return ((n, row) for n, row in rows if any(map(str.isalnum, "".join(row))))


def _header(rows: Rows, is_header: IsHeader) -> tuple[int, list[str]] | None:
    top = [*islice(_filled(rows), 20), (0, [])]
    return next(((n, row) for (n, row), (_, below) in pairwise(top) if is_header(row, below)), None)


def _below(path: Path, at: int, header: list[str], rows: Rows) -> Sheet:
    """The rows under the header, each as wide as it. A wider row has slipped, and is refused."""
    width = len(header)
    sheet = Sheet(path, header, {})
    for n, row in _filled(rows):
        if n <= at or row == header or _SUMMARY.fullmatch(" ".join(row)):
            continue
        if tidy("".join(row[width:])):
            raise UserError(
                f"{path}, row {n} has {len(row)} cells but the header has {width}. "
                "Put quotes around a cell that holds the separator."
            )
        sheet.rows[n] = (row + [""] * width)[:width]
    return sheet


def write_sheet(
    path: Path, rows: Iterable[Sequence[str]], encoding: str, quoted: bool = False
) -> None:
    """Write rows with commas between the cells, which every LMS reads by default."""
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerows(rows)
