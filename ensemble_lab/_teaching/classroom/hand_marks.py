"""What each hand mark is out of, so that it keeps its meaning when its question's points change.

nbgrader stores a hand mark as a bare number. Before a question's points change, they are noted
beside its hand marks, in a table of our own in the gradebook. A mark and its note are thus changed
in one transaction.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nbgrader import api
from sqlalchemy import Column, Connection, Float, MetaData, String, Table, inspect, select

from ensemble_lab._teaching.classroom.rubric_store import Place, follow_rescaling

_TABLE = Table(
    "ensemble_lab_hand_mark",
    MetaData(),
    Column("grade_id", String(32), primary_key=True),
    Column("mark", Float, nullable=False),
    Column("points", Float, nullable=False),
    Column("share", Float, nullable=False),
)


class HandMark(NamedTuple):
    """A mark out of some points. The share is kept apart, since rounding or 0 points lose it."""

    mark: float
    points: float
    share: float


def noted_hand_marks(gradebook: api.Gradebook) -> dict[str, HandMark]:
    """By the id of the grade. A mark that was typed after its note was made is left out."""
    if not inspect(gradebook.db.connection()).has_table(_TABLE.name):
        return {}
    query = select(_TABLE).join(api.Grade, api.Grade.id == _TABLE.c.grade_id)
    rows = gradebook.db.execute(query.where(api.Grade.manual_score == _TABLE.c.mark))
    return {row.grade_id: HandMark(row.mark, row.points, row.share) for row in rows}


def note_hand_marks(gradebook: api.Gradebook, cell: Any) -> None:
    """Note that the marks typed since the last change are out of the cell's present points."""
    noted, notes = noted_hand_marks(gradebook), {}
    for grade in _hand_marked(gradebook, cell):
        if grade.id not in noted and cell.max_score > 0:
            share = grade.manual_score / cell.max_score
            notes[grade.id] = HandMark(grade.manual_score, cell.max_score, share)
    store_notes(gradebook.db.connection(), notes)


def other_points(db: Connection, place: Place, points: float) -> float | None:
    """The points that some of a question's hand marks are out of, if they are not these."""
    if not inspect(db).has_table(_TABLE.name):
        return None
    query = select(_TABLE.c.points).join(api.Grade, api.Grade.id == _TABLE.c.grade_id)
    query = query.where(api.Grade.cell_id == place.row, api.Grade.manual_score == _TABLE.c.mark)
    return db.scalar(query.where(_TABLE.c.points != points).limit(1))


def rescale_hand_marks(gradebook: api.Gradebook, cell: Any, out_of: float | None = None) -> int:
    """Give each hand mark its share of the cell's present points; return how many changed.

    With `out_of`, the marks as they stand are taken to be out of that many points.
    """
    noted, notes = noted_hand_marks(gradebook), {}
    grades = {grade.id: grade for grade in _hand_marked(gradebook, cell)}
    for grade in grades.values():
        before = noted.get(grade.id)
        was_dropped = before is not None and before.points == 0
        if out_of and not was_dropped:
            share = grade.manual_score / out_of
        elif before and before.points != cell.max_score:
            share = before.share
        else:
            continue
        mark = round(share * cell.max_score, 2)
        if share <= 1:
            mark = min(mark, cell.max_score)  # Rounding must not take it over.
        notes[grade.id] = HandMark(mark, cell.max_score, share)
    marks = {id: note.mark for id, note in notes.items()}
    follow_rescaling(gradebook.db.connection(), place_of(cell), marks, cell.max_score, out_of)
    store_notes(gradebook.db.connection(), notes)
    changed = [id for id, mark in marks.items() if mark != grades[id].manual_score]
    for id in changed:
        grades[id].manual_score = marks[id]
    return len(changed)


def place_of(cell: Any) -> Place:
    return Place(cell.notebook.name, cell.name, cell.id)


def _hand_marked(gradebook: api.Gradebook, cell: Any) -> list[api.Grade]:
    query = select(api.Grade).where(api.Grade.cell_id == cell.id)
    return list(gradebook.db.scalars(query.where(api.Grade.manual_score.is_not(None))))


def store_notes(db: Connection, notes: Mapping[str, HandMark]) -> None:
    """Note what these marks, by the ids of their grades, are out of."""
    if notes:
        _TABLE.create(db, checkfirst=True)
        rows = [{"grade_id": id, **note._asdict()} for id, note in notes.items()]
        db.execute(_TABLE.insert().prefix_with("OR REPLACE"), rows)
