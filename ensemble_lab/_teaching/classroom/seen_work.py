"""The work that each hand mark and comment was given to, in a table of our own in the gradebook.

A row holds two digests: of the work as it was last graded, and of the work that the marker saw.
The mark or comment counts only while they are equal. The gradebook itself copies the first to the
second whenever a marker saves. So they change in one transaction, even in formgrader.
"""

import hashlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader import api
from nbgrader.utils import is_grade, is_solution, is_task
from sqlalchemy import Column, Connection, MetaData, String, Table, select

from ensemble_lab._grader.runner.reading import grade_id, marking
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.stray import Stray

#: In the metadata of a notebook in `autograded/`: its `work_digests`.
KEY = "ensemble_lab_work"
WORK = Table(
    "ensemble_lab_work",
    MetaData(),
    Column("id", String(32), primary_key=True),  # of a grade, or of a comment
    Column("files", String(64), nullable=False),
    Column("work", String(64), nullable=False),
    Column("seen", String(64), nullable=False),
)
# Rescaling a mark for earlier work leaves `needs_manual_grade` set, and so does not confirm it.
_TRIGGERS = {
    "ensemble_lab_mark_saved": """
        AFTER UPDATE OF manual_score, extra_credit, needs_manual_grade ON grade
        WHEN NOT NEW.needs_manual_grade
        OR (OLD.manual_score IS NULL AND NEW.manual_score IS NOT NULL)""",
    "ensemble_lab_comment_saved": """
        AFTER UPDATE OF manual_comment ON comment
        WHEN NEW.manual_comment IS NOT OLD.manual_comment""",
}
#: In `seen`. It equals no digest, so the mark waits for a marker whatever the work is.
UNKNOWN = "unknown"


class Work(NamedTuple):
    """The digests that are kept for a grade or a comment."""

    #: Of the submission that was last graded.
    files: str = ""
    #: Of the part of it that the mark or comment is about.
    work: str = ""
    #: The same, when the marker last saved.
    seen: str = UNKNOWN

    @property
    def is_current(self) -> bool:
        return self.seen == self.work


def create_table(db: Connection) -> None:
    """Make the table and its triggers, unless the gradebook has them."""
    WORK.create(db, checkfirst=True)
    for name, event in _TRIGGERS.items():
        copy = f"UPDATE {WORK.name} SET seen = work WHERE id = NEW.id"
        db.exec_driver_sql(f"CREATE TRIGGER IF NOT EXISTS {name} {event} BEGIN {copy}; END")


def work_of(db: Connection, id: str) -> Work:
    """For a grade or a comment."""
    return works_of(db, [id]).get(id, Work())


def works_of(db: Connection, ids: list[str]) -> dict[str, Work]:
    return {id: Work(*rest) for id, *rest in db.execute(select(WORK).where(WORK.c.id.in_(ids)))}


def graded_files(db: Connection, entry: api.Notebook) -> dict[str, str]:
    """By student: the digest of the submission that the gradebook's marks are for."""
    query = select(api.SubmittedAssignment.student_id, WORK.c.files).distinct()
    query = query.select_from(api.Grade).join(WORK, WORK.c.id == api.Grade.id)
    query = query.join(api.SubmittedNotebook, api.SubmittedNotebook.id == api.Grade.notebook_id)
    query = query.join(api.SubmittedAssignment).where(api.SubmittedNotebook.notebook_id == entry.id)
    return dict(db.execute(query).all())


def store_works(db: Connection, works: Mapping[str, Work]) -> None:
    if works:
        rows = [{"id": id, **work._asdict()} for id, work in works.items()]
        db.execute(WORK.insert().prefix_with("OR REPLACE"), rows)


def confirm(db: Connection, id: str) -> None:
    """Let a mark or a comment stand for the present work."""
    db.execute(WORK.update().where(WORK.c.id == id).values(seen=WORK.c.work))


def outdate(db: Connection, id: str) -> None:
    """Note that a mark or a comment is not for the present work."""
    db.execute(
        WORK.update().where(WORK.c.id == id, WORK.c.seen == WORK.c.work).values(seen=UNKNOWN)
    )


def work_digests(
    notebook: NotebookNode, files: Mapping[str, str], typed: Collection[str]
) -> dict[str, str]:
    """By cell id, for a repaired notebook and the digests of the files that its code may use.

    A written answer's digest is of its own text, then `+` and any pictures and stray work. That of
    any other cell is of all the student's code, and for a task or a `typed` answer of the
    stray work too.
    """
    stray = Stray.of(notebook.metadata)
    own = [cell for cell in notebook.cells if is_solution(cell) or not grade_id(cell)]
    code = "\n".join(cell.source for cell in own if cell.cell_type == "code")
    digests = {}
    for cell in filter(grade_id, notebook.cells):
        name = marking(cell)["grade_id"]
        if is_solution(cell) and is_grade(cell):
            digests[name] = _digest(cell.source, cell.get("attachments"), stray.beside(name))
        elif is_task(cell) or name in typed:
            digests[name] = _digest(code, files, stray.beside(name))
        else:
            digests[name] = _digest(code, files)
    return digests


def same_text(first: str, second: str) -> bool:
    """Whether two digests of a written answer agree in the answer's own text."""
    return first.partition("+")[0] == second.partition("+")[0]


def _digest(text: str, *rest: object) -> str:
    start = hashlib.sha256(text.encode()).hexdigest()[:16]
    return "+".join([start, *(value_digest(part) for part in rest if part)])
