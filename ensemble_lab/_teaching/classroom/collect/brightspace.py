"""Brightspace's downloads: a folder for each submission, named by student and time."""

import re
from collections import defaultdict
from datetime import UTC

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect.attempts import combine
from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.times import read_time

# A student's name may hold " - " too. The time is the first part with a year and then a clock.
_IN_TIME = r"(?:(?! - ).)*"
NAME = re.compile(
    r"(?P<start>(?P<id>\d+)-(?P<task>\d+) - (?P<name>.+?) - "
    rf"(?P<time>{_IN_TIME}20\d\d\D{_IN_TIME}\d\d{_IN_TIME}))(?: - (?P<file>.+))?"
)
# A name cannot hold a colon, so 1:11 PM is written as 111 PM.
_CLOCK = re.compile(r"(?i) (\d\d?)[_.]?(\d\d)(?=\s*([ap]m)?$)")


def sources(uploads: list[Upload], assignment: str) -> list[Source]:
    """The same words may also stand before each file's name, with no folders."""
    attempts: dict[tuple, dict[str, Source]] = defaultdict(dict)
    for upload in uploads:
        for depth, part in enumerate(upload.parts):
            found = NAME.fullmatch(part)
            inside = "/".join(upload.parts[depth + 1 :])
            if found and (inside or found["file"]):
                attempt = Source(
                    Person(last_name=found["name"], brightspace_id=found["id"]),
                    lms="brightspace",
                    prefix=f"{part}/" if inside else f"{found['start']} - ",
                    time_text=_CLOCK.sub(r" \1:\2", found["time"]),
                )
                own = attempts[upload.parts[:depth], found["task"], found["id"]]
                attempt = own.setdefault(found["time"], attempt)
                attempt.files.append(File(upload, inside or found["file"]))
                break
    return [combine(_numbered(list(own.values()))) for own in attempts.values()]


def _numbered(attempts: list[Source]) -> list[Source]:
    for attempt in attempts:
        try:
            on_the_clock = read_time(attempt.time_text, UTC)  # Any zone gives the same order.
            attempt.serial = int(f"{on_the_clock:%Y%m%d%H%M}")
        except ValueError:
            if len(attempts) > 1:
                raise UserError(
                    f"the time in {attempt.example} cannot be read, so it is not known which of "
                    "this student's submissions is the last. Set your Brightspace account to "
                    "English (United States), and download the zip again."
                ) from None
    return attempts
