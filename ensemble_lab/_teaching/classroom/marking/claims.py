"""Which answer each open tab has, so that two markers are not given the same one.

The claims are in a small file of their own, which every `ensemble-lab mark` on the course shares.
It holds no mark, and can be deleted.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.gradebook import explain
from ensemble_lab._teaching.classroom.marking.assignment import GradebookUnavailable

#: A tab renews its claim every 20 seconds, but in the background a browser allows one a minute.
LAPSE_SECONDS = 150


class Claims:
    """The claims as one tab sees them. No other tab can change them meanwhile."""

    def __init__(self, db: sqlite3.Connection, tab: str) -> None:
        self._db = db
        self._tab = tab

    def of_others(self) -> set[str]:
        rows = self._db.execute("SELECT answer FROM claim_1 WHERE tab != ?", [self._tab])
        return {answer for (answer,) in rows}

    def take(self, answer: str | None) -> None:
        """Hold this answer, or none, in place of the one before."""
        self._db.execute("DELETE FROM claim_1 WHERE tab = ?", [self._tab])
        if answer:
            self._db.execute(
                "INSERT INTO claim_1 VALUES (?, ?, ?)", [self._tab, answer, time.time()]
            )


@contextmanager
def open_claims(course: Course, tab: str) -> Iterator[Claims]:
    path = course.root / "records" / ".claims"
    path.parent.mkdir(exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=5)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("BEGIN IMMEDIATE")
            db.execute("CREATE TABLE IF NOT EXISTS claim_1 (tab TEXT, answer TEXT, renewed REAL)")
            db.execute(
                "DELETE FROM claim_1 WHERE abs(? - renewed) > ?", [time.time(), LAPSE_SECONDS]
            )
            yield Claims(db, tab)
    except sqlite3.DatabaseError as error:
        cause = explain(error).partition(". ")[0]
        raise GradebookUnavailable(
            f"{path} could not be used: {cause}. It may be deleted"
        ) from None
