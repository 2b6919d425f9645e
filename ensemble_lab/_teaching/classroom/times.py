"""Reading a time by a few strict forms. Whatever would have to be guessed is a ValueError."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WEEKDAY = r"(?:(?P<weekday>[a-z]+),? )?"
_DATE_FORMS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    # With slashes both orders are tried, and the text is refused if both give a date.
    r"(?P<day>\d\d?)/(?P<month>\d\d?)/(?P<year>\d{4})",
    r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})",
    _WEEKDAY + r"(?P<day>\d\d?)[- ](?P<month>[a-z]+)[- ](?P<year>\d{4})",
    _WEEKDAY + r"(?P<month>[a-z]+) (?P<day>\d\d?),? (?P<year>\d{4})",
)
_DATE_AND_CLOCK = re.compile(
    r"(?P<date>.+?)(?:t|,? |,? at )"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?"
    r" ?(?P<half>am|pm)? ?(?P<zone>[a-z]*(?:[-+][\d:]+)?)"
)
_OFFSET = re.compile(r"(?:utc|gmt)?(?P<sign>[-+])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>[0-5]\d))?")
_UNKNOWN_FORM = "it is not of the form 2027-02-05 16:58, or Moodle's form in English"


def _position(word: str, names: str) -> int:
    """The place, from 1, of a month's or weekday's English name, whole or as three letters."""
    for position, name in enumerate(names.split(), 1):
        if word in (name, name[:3]):
            return position
    raise ValueError(_UNKNOWN_FORM)


def _date_from(found: dict[str, str]) -> date:
    month = int(found["month"]) if found["month"].isdigit() else _position(found["month"], _MONTHS)
    day = date(int(found["year"]), month, int(found["day"]))
    if found.get("weekday") and _position(found["weekday"], _WEEKDAYS) != day.isoweekday():
        raise ValueError("the weekday is not the date's")
    return day


def _date(text: str) -> date:
    readings = set()
    for form in _DATE_FORMS:
        if found := re.fullmatch(form, text):
            with suppress(ValueError):
                readings.add(_date_from(found.groupdict()))
    if not readings:
        raise ValueError(_UNKNOWN_FORM)
    if len(readings) > 1:
        raise ValueError("the day and month could be either way round; write 2027-02-05 16:58")
    return readings.pop()


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(_UNKNOWN_FORM)
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"]), int(found["second"] or 0), microsecond)


def _stated_zone(text: str) -> tzinfo | None:
    """UTC or an offset from it. A name such as CST or ET is neither."""
    if text in ("z", "utc", "gmt"):
        return UTC
    if found := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(found["hours"]), minutes=int(found["minutes"] or 0))
        return timezone(offset if found["sign"] == "+" else -offset)
    return None


def _readings(text: str, zone: tzinfo | None) -> set[datetime]:
    """The moments in UTC that the text can mean: two in the hour in which the clocks change."""
    found = _DATE_AND_CLOCK.fullmatch(" ".join(text.casefold().replace("o'clock", "").split()))
    if not found:
        raise ValueError(_UNKNOWN_FORM)
    local = datetime.combine(_date(found["date"]), _clock(found))
    if not 1970 < local.year < 9999:
        raise ValueError(_UNKNOWN_FORM)
    if stated := _stated_zone(found["zone"]):
        return {local.replace(tzinfo=stated).astimezone(UTC)}
    moments = [local.replace(tzinfo=zone, fold=fold) for fold in (0, 1)] if zone else []
    if name := found["zone"].upper():
        moments = [moment for moment in moments if moment.tzname() == name]
        if not moments:
            raise ValueError(
                f"{name} does not name one time zone, and is not the time_zone of deadlines.toml; "
                "set that, or write an offset like +01:00"
            )
    if not moments:
        raise ValueError(
            'it has no time zone; set yours, like time_zone = "Europe/London" in deadlines.toml'
        )
    return {moment.astimezone(UTC) for moment in moments}


def read_time(text: str, zone: tzinfo | None) -> datetime:
    """A hand-in time in UTC. It is on the clock of `zone` unless it gives its own."""
    readings = _readings(text, zone)
    if len(readings) > 1:
        raise ValueError("the clocks changed in that hour; add an offset like +01:00")
    return readings.pop()


def read_due_date(text: str, zone: tzinfo | None) -> datetime:
    """A due date in UTC. A day alone ends at midnight; an hour that comes twice is the later."""
    text = text.strip()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        text += " 23:59:59"
    elif re.fullmatch(r"\d{4}-\d\d-\d\d[ T]\d\d", text):
        text += ":00"
    return max(_readings(text, zone))


def read_stamp(text: str) -> datetime:
    """The time in a `timestamp.txt`, which by nbgrader's rule is in UTC unless it says not."""
    return read_time(text, UTC)


def stamp_text(moment: datetime) -> str:
    """A time in UTC, as `timestamp.txt` holds it."""
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
