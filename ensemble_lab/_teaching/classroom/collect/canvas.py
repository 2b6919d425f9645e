"""Canvas's downloads: the student's name and id, and the upload's number, before each name."""

import re
from collections import Counter

from ensemble_lab._grader.runner.files import notebook_stem
from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Person

NAME = re.compile(
    r"(?P<name>.*?)(?P<late>_LATE|_late|^LATE)?(?:_|^(?=anon_))(?P<id>\d+|anon_[^\W_]+)_"
    r"(?:(?P<serial>\d{1,18})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_DATE = re.compile(r"20\d\d(_\d\d?_\d\d?(?!\d)|\d{4}_\d{3,6}_)")
# To a name that a student has used before, Canvas adds -1, -2 and so on, and in the end a UUID.
_CANVAS_NUMBER = re.compile(r"(?<=.)-(\d\d?|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})(?=(\.\w+)*$)")


def sources(uploads: list[Upload], assignment: str) -> list[Source]:
    by_sender: dict[tuple, Source] = {}
    for upload in uploads:
        if found := NAME.fullmatch(upload.name):
            sender = Person(last_name=found["name"], canvas_id=found["id"])
            late = bool(found["late"])
            name = found["file"] or found["page"]
            prefix = upload.name.removesuffix(name) if found["file"] else ""
            source = Source(sender, lms="canvas", prefix=prefix, marked_late=late)
            source = by_sender.setdefault((upload.folders, sender, late), source)
            source.files.append(File(upload, name, prefix=prefix, serial=int(found["serial"] or 0)))
    for source in by_sender.values():
        source.serial = max(file.serial for file in source.files)
        _keep_latest(source)
        _undo_numbers(source.files, assignment)
    return list(by_sender.values())


def is_anonymous(source: Source) -> bool:
    return source.sender.canvas_id.startswith("anon_")


def numbers_are_a_date(name: str) -> bool:
    """Whether what looks like Canvas's numbers may be a date, as in `s1_2027_11_15.ipynb`."""
    found = NAME.fullmatch(name)
    return bool(found and _DATE.match(name, found.start("id")))


def _keep_latest(source: Source) -> None:
    """Of two uploads with one name, the later is the work."""
    in_order = sorted(source.files, key=lambda file: file.serial)
    latest = {file.name: file for file in in_order}
    source.files = list(latest.values())
    source.aside = [file for file in in_order if latest[file.name] is not file]


def _undo_numbers(files: list[File], assignment: str) -> None:
    """Give each file the name that it had before Canvas numbered it, if no other could have it.

    The number in `data-1.csv` may be the student's own, so a file that the notebook could open
    keeps the numbered name too. The number in `problems-1.ipynb` is the assignment's.
    """
    originals = [
        file.name if notebook_stem(file.name) == assignment else _CANVAS_NUMBER.sub("", file.name)
        for file in files
    ]
    claims = Counter(originals + [file.name for file in files])
    for file, original in zip(files, originals, strict=True):
        if claims[original] > 1:
            continue
        if file.upload.is_notebook:
            file.name = original
        else:
            file.alias = original
