"""Finding the hand-in times in a roster. A column of times that is not read is named."""

import re

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.sheets import Sheet, tidy, title_key

_WHEN = "(?:date|time|timestamp|and|of|at|on|last|latest)*"
_TITLE = re.compile(
    rf"timestamp|{_WHEN}(?:submit(?:ted)?|submission|(?:hand|turn)(?:ed)?in|upload(?:ed)?){_WHEN}"
)
_ZONE_IN_TITLE = re.compile(r"[ _(\[]+((?i:utc|gmt)(?:[-+][\d:]+)?|[A-Z]{1,3}[SDE]T)[)\]]?$")
_CLOCK = re.compile(r"\d\d?:\d\d(?::[\d.]+)?(?: ?[ap]m)?", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}|[^\W\d]{3}\.?,? (\d\d?,? )?\d{4}")
_YES_OR_NO = re.compile(r"y(es)?|no?|true|false|x|\W*", re.IGNORECASE)
_ABOUT_TIME = re.compile(r"submi|time|hand|late|upload|receiv|^date$|^when$")


def _cells(sheet: Sheet, at: int) -> list[str]:
    return [cell for row in sheet.rows.values() if (cell := tidy(row[at]))]


def _holds_times(sheet: Sheet, at: int) -> bool:
    """Whether a column has dates with clock times, or one of the two under a telling title."""
    enough = any if _ABOUT_TIME.search(title_key(sheet.header[at])) else all
    return any(enough(form.search(cell) for form in (_DATE, _CLOCK)) for cell in _cells(sheet, at))


def _titled(sheet: Sheet) -> list[int]:
    """The columns that are titled as hand-in times. Submission alone may hold a file's name."""
    found = []
    for at, title in enumerate(sheet.header):
        key = title_key(_ZONE_IN_TITLE.sub("", tidy(title)))
        is_plain = not key.endswith(("submission", "upload")) or re.search("date|time", key)
        has_values = not all(map(_YES_OR_NO.fullmatch, _cells(sheet, at)))
        if _TITLE.fullmatch(key) and has_values and (is_plain or _holds_times(sheet, at)):
            found.append(at)
    return found


def _to_read(sheet: Sheet) -> list[int]:
    """The column of hand-in times; or that of their dates, then that of their clock times."""
    found = _titled(sheet)
    if len(found) > 1:
        found = [at for at in found if _holds_times(sheet, at)] or found
    clocks = [at for at in found if all(map(_CLOCK.fullmatch, _cells(sheet, at)))]
    dates = [at for at in found if not any(map(_CLOCK.search, _cells(sheet, at)))]
    if len(found) == 2 and len(dates) == len(clocks) == 1:
        return dates + clocks
    if len(found) < 2:
        return found
    if (own := sheet.column("submitted")) is not None and own in found:
        return [own]
    titles = " and ".join(repr(sheet.header[at]) for at in found)
    raise UserError(
        f"{sheet.path} has hand-in times under {titles}. Give the one that counts the title "
        "submitted."
    )


def hand_in_times(sheet: Sheet) -> tuple[dict[int, str], list[str]]:
    """The times as the sheet spells them, by row number, and a note for each unread column."""
    read = _to_read(sheet)
    zones = [found[1] for at in read if (found := _ZONE_IN_TITLE.search(tidy(sheet.header[at])))]
    times = {}
    for n, row in sheet.rows.items():
        text = tidy(" ".join(row[at] for at in read))
        lacks_zone = any(clock.end() == len(text) for clock in _CLOCK.finditer(text))
        is_offset = re.search(r":\d\d(\.\d+)? ?[-+]\d\d?:\d\d$", text)
        times[n] = f"{text} {zones[0]}" if zones and lacks_zone and not is_offset else text
    notes = [
        f"The column {tidy(title)!r} of {sheet.path.name} was not read. If it holds the hand-in "
        "times, give it the title submitted and collect again."
        for at, title in enumerate(sheet.header)
        if at not in read and title_key(title) != "lastaccess" and _holds_times(sheet, at)
    ]
    return times, notes
