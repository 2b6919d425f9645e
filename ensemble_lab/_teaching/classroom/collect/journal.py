"""Changing many of a course's files, and its students, all or not at all.

New files are written in a working folder. Then a journal is written there, which lists the
renames and the students' rows, and these changes are made. Renaming the working folder ends the
change. Until then the journal says how to take it back, and `read_receipts` refuses the course.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from os.path import lexists
from pathlib import Path
from typing import Self

from nbgrader.api import Gradebook

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect.enrolment import Row, write_rows
from ensemble_lab._teaching.classroom.folder import Course, require_format
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from ensemble_lab._teaching.classroom.receipts import COLLECTING, JOURNAL, UNDOING, collected
from ensemble_lab._teaching.classroom.writing import write_atomically

FORMAT = 1
#: Folders in `collected/NAME/`, in which the working folders of finished changes are numbered.
HISTORY, UNDONE = "history", "undone"


@dataclass
class Journal:
    """What one command changes."""

    #: The name of the download.
    download: str = ""
    #: Renames in order, from and to. The paths start at the course's folder.
    moves: list[tuple[str, str]] = field(default_factory=list)
    #: The students' rows that change, by id.
    before: dict[str, Row] = field(default_factory=dict)
    after: dict[str, Row] = field(default_factory=dict)
    #: By assignment: how many collections it had at the time.
    collections: dict[str, int] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / JOURNAL
        try:
            stored = json.loads(path.read_text("utf-8"))
        except ValueError as error:
            raise UserError(f"{path} is damaged ({error}). Restore it from a backup.") from None
        require_format(path, stored.pop("format"), FORMAT)
        return cls(**stored)


class Change:
    """A journal in the making. Outside the working folder, nothing changes until it is whole."""

    def __init__(self, course: Course, folder: Path) -> None:
        self.course = course
        self.folder = folder
        self.journal = Journal()
        self._numbers = count(1)

    def scratch(self) -> Path:
        """A free path in the working folder."""
        return self.folder / str(next(self._numbers))

    def move(self, origin: Path, target: Path) -> None:
        depth = len(self.course.root.parts)
        self.journal.moves.append(("/".join(origin.parts[depth:]), "/".join(target.parts[depth:])))

    def write(self, path: Path, data: bytes) -> None:
        """Give a file this content. What it held stays in the working folder."""
        if lexists(path):
            if path.read_bytes() == data:
                return
            self.move(path, self.scratch())
        new = self.scratch()
        new.write_bytes(data)
        self.move(new, path)

    def enrol(self, student: str, before: Row, after: Row) -> None:
        if after != before:
            self.journal.before[student] = before
            self.journal.after[student] = after


def last_number(folder: Path) -> int:
    """The highest number that is a name in the folder, or 0."""
    return max((int(path.name) for path in folder.glob("*") if path.name.isdecimal()), default=0)


@contextmanager
def all_or_nothing(
    course: Course, book: Gradebook, folder: Path, archive: Path
) -> Iterator[Change]:
    """Make the changes that the block plans in `folder`, which is then kept in `archive`.

    The caller holds the course's lock.
    """
    change = Change(course, folder)
    folder.mkdir(parents=True)
    try:
        yield change
        if change.journal.moves or change.journal.after:
            _carry_out(change, book, archive)
    except OSError as error:
        raise UserError(f"{error}. Nothing was changed. Mend that, and run this again.") from None
    finally:
        if folder.exists():
            _take_back(course, book, folder)


def _carry_out(change: Change, book: Gradebook, archive: Path) -> None:
    course, journal = change.course, change.journal
    text = json.dumps({"format": FORMAT} | vars(journal))
    write_atomically(change.folder / JOURNAL, text.encode("ascii"))
    for origin, target in journal.moves:
        _rename(course.root / origin, course.root / target)
    write_rows(book, journal.after)
    if change.folder.name == UNDOING:
        _remove_empty_parents(course, (course.root / origin for origin, _ in journal.moves))
    _rename(change.folder, archive / str(last_number(archive) + 1))


def _rename(origin: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    origin.rename(target)


def _take_back(course: Course, book: Gradebook, folder: Path) -> None:
    """Put back whatever an unfinished change has changed. This may itself be cut short."""
    emptied = []
    if (folder / JOURNAL).exists():
        journal = Journal.read(folder)
        for paths in reversed(journal.moves):
            origin, target = (course.root / path for path in paths)
            if lexists(target) and not lexists(origin):
                _rename(target, origin)
            elif lexists(target) and folder in target.parents:
                raise UserError(f"{origin} is in the way of {target}. Move it out of the course.")
            emptied.append(target)
        book.db.rollback()
        write_rows(book, journal.before)
        _remove_empty_parents(course, emptied)
        (folder / JOURNAL).unlink()
    shutil.rmtree(folder)
    _remove_empty_parents(course, [folder])


def _remove_empty_parents(course: Course, paths: Iterable[Path]) -> None:
    for path in paths:
        for parent in path.parents:
            if parent in (course.root, course.root / "submitted"):
                break
            with suppress(OSError):  # It is gone, or it holds something.
                parent.rmdir()


def recover(course: Course, name: str, book: Gradebook) -> str:
    """Take back a change that was cut short. Return its working folder's name, or ""."""
    for kind in COLLECTING, UNDOING:
        folder = collected(course, name) / kind
        if folder.exists():
            with one_writer(course):
                _take_back(course, book, folder)
            return kind
    return ""
