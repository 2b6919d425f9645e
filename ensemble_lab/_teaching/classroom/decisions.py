"""Typed answers that could not be read with certainty, and what a marker decided about each.

A decision is about an entry, not a student. It sets the automatic mark of everyone who typed that
entry, now or later. Both are kept in tables of our own in the gradebook.
"""

from collections.abc import Mapping
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import Boolean, Column, Connection, MetaData, String, Table, Text, case, select

from ensemble_lab._teaching.classroom.rubric_store import Place

TABLES = MetaData()
_ENTRIES = Table(
    "ensemble_lab_entry",
    TABLES,
    Column("grade_id", String(32), primary_key=True),
    Column("id", String(16), nullable=False),
    Column("text", Text, nullable=False),
)
_DECISIONS = Table(
    "ensemble_lab_decision",
    TABLES,
    Column("id", String(16), primary_key=True),
    Column("given", Boolean, nullable=False),
)
_GRADES = api.Grade.__table__
_WITH_DECISIONS = _ENTRIES.outerjoin(_DECISIONS, _DECISIONS.c.id == _ENTRIES.c.id)


class Entry(NamedTuple):
    """What one or more students typed for a part."""

    #: A digest of the text, the part, its key, and any document that came with the text.
    id: str
    text: str
    students: list[str]
    #: Whether it earns the points; None until a marker has decided.
    given: bool | None


def entries(db: Connection, place: Place) -> list[Entry]:
    """A part's entries that are for a marker to decide, in order of id."""
    columns = _ENTRIES.c.id, _ENTRIES.c.text, _DECISIONS.c.given, api.SubmittedAssignment.student_id
    query = select(*columns).select_from(_WITH_DECISIONS)
    query = query.join(_GRADES, _GRADES.c.id == _ENTRIES.c.grade_id)
    query = query.join(api.SubmittedNotebook, api.SubmittedNotebook.id == _GRADES.c.notebook_id)
    query = query.join(api.SubmittedAssignment).where(_GRADES.c.cell_id == place.row)
    found: dict[str, Entry] = {}
    for id, text, given, student in db.execute(query.order_by(_ENTRIES.c.id, columns[-1])):
        found.setdefault(id, Entry(id, text, [], given)).students.append(student)
    return list(found.values())


def decide(db: Connection, place: Place, id: str, given: bool | None, points: float) -> None:
    """Give an entry the part's points, or withhold them. None takes the decision back."""
    db.execute(_DECISIONS.delete().where(_DECISIONS.c.id == id))
    if given is not None:
        db.execute(_DECISIONS.insert(), {"id": id, "given": given})
    apply_decisions(db, place, points)


def apply_decisions(db: Connection, place: Place, points: float) -> None:
    """Set the automatic marks of a part's entries from the decisions, out of these points."""
    share = select(_DECISIONS.c.given).select_from(_WITH_DECISIONS)
    given = share.where(_ENTRIES.c.grade_id == _GRADES.c.id).scalar_subquery()
    grades = _GRADES.update().where(_GRADES.c.cell_id == place.row)
    grades = grades.where(_GRADES.c.id.in_(select(_ENTRIES.c.grade_id)))
    db.execute(grades.values(auto_score=case((given.is_(True), points), (given.is_(False), 0.0))))
    by_decision_alone = _GRADES.c.manual_score.is_(None), _GRADES.c.extra_credit.is_(None)
    db.execute(grades.where(*by_decision_alone).values(needs_manual_grade=given.is_(None)))


def store_entries(
    db: Connection, grades: list[str], waiting: Mapping[str, tuple[str, str]]
) -> dict[str, bool]:
    """Replace these grades' entries by the ids and texts in `waiting`, which is by grade id.

    Return the decisions that have been made on them already, by grade id.
    """
    db.execute(_ENTRIES.delete().where(_ENTRIES.c.grade_id.in_(grades)))
    if not waiting:
        return {}
    rows = [{"grade_id": grade, "id": id, "text": text} for grade, (id, text) in waiting.items()]
    db.execute(_ENTRIES.insert(), rows)
    query = select(_ENTRIES.c.grade_id, _DECISIONS.c.given).select_from(_WITH_DECISIONS)
    decided = db.execute(query.where(_ENTRIES.c.grade_id.in_(waiting)))
    return {grade: given for grade, given in decided if given is not None}
