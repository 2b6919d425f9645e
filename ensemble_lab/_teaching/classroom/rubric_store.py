"""Rubrics, and the items that each answer was given, in two tables of our own in the gradebook.

The mark itself is nbgrader's. Beside an answer's items stands the mark that they gave. If another
mark has been typed since, in formgrader, that one counts and the items no longer explain it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Float,
    Integer,
    MetaData,
    String,
    Table,
    inspect,
    select,
)

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.rubrics import Item, Marking, Rubric, Scheme

#: Of a rubric's row, and of the rows of its answers.
FORMAT = 1

_TABLES = MetaData()
_RUBRICS = Table(
    "ensemble_lab_rubric",
    _TABLES,
    Column("assignment", String(128), primary_key=True),
    Column("cell", String(128), primary_key=True),
    Column("format", Integer, nullable=False),
    Column("items", JSON, nullable=False),
    Column("points", Float, nullable=False),
    Column("origin", String(64), nullable=False),
)
_MARKINGS = Table(
    "ensemble_lab_marking",
    _TABLES,
    Column("grade_id", String(32), primary_key=True),
    Column("items", JSON, nullable=False),
    Column("adjustment", Float, nullable=False),
    Column("mark", Float),
    Column("flagged", Boolean, nullable=False),
)
_GRADES = api.Grade.__table__


class Place(NamedTuple):
    """Where a question is in the gradebook."""

    assignment: str
    cell: str
    #: The id of its row, which nbgrader may make again until there are submissions.
    row: str


class Stored(NamedTuple):
    """What is kept for one answer."""

    #: None unless it is what gave the answer's present mark.
    marking: Marking | None = None
    mark: float | None = None
    flagged: bool = False


def current_rubric(db: Connection, place: Place, scheme: Scheme, points: float) -> Rubric:
    """The stored rubric. A changed one in `source/` takes its place until marking begins."""
    written = scheme.rubric(points)
    stored = stored_rubric(db, place)
    if stored is None:
        return written
    if stored.origin == written.origin:
        return stored
    in_use = any(answer.marking for answer in stored_answers(db, place).values())
    return stored if in_use else written


def stored_rubric(db: Connection, place: Place) -> Rubric | None:
    if not inspect(db).has_table(_RUBRICS.name):
        return None
    query = select(_RUBRICS).filter_by(assignment=place.assignment, cell=place.cell)
    row = db.execute(query).mappings().first()
    if row is None:
        return None
    if row["format"] > FORMAT:
        raise UserError("the gradebook has a rubric from a later release: upgrade ensemble-lab")
    return Rubric(tuple(Item(**item) for item in row["items"]), row["points"], row["origin"])


def store_rubric(db: Connection, place: Place, rubric: Rubric) -> None:
    _TABLES.create_all(db)
    row = {
        "assignment": place.assignment,
        "cell": place.cell,
        "format": FORMAT,
        "items": [item._asdict() for item in rubric.items],
        "points": rubric.points,
        "origin": rubric.origin,
    }
    db.execute(_RUBRICS.insert().prefix_with("OR REPLACE"), row)


def stored_answers(db: Connection, place: Place, only: str | None = None) -> dict[str, Stored]:
    """By the id of the grade: all of a question's answers that have a row, or only one."""
    if not inspect(db).has_table(_MARKINGS.name):
        return {}
    query = select(_MARKINGS, _GRADES.c.manual_score).where(_GRADES.c.cell_id == place.row)
    query = query.join(_GRADES, _GRADES.c.id == _MARKINGS.c.grade_id)
    if only:
        query = query.where(_GRADES.c.id == only)
    found = {}
    for grade, items, adjustment, mark, flagged, in_gradebook in db.execute(query):
        if mark is not None and mark == in_gradebook:
            found[grade] = Stored(Marking(items, adjustment), mark, flagged)
        else:
            found[grade] = Stored(flagged=flagged)
    return found


def flagged_answers(db: Connection) -> set[str]:
    """The ids of the grades that await a second look."""
    if not inspect(db).has_table(_MARKINGS.name):
        return set()
    return set(db.scalars(select(_MARKINGS.c.grade_id).where(_MARKINGS.c.flagged)))


def store_answers(db: Connection, answers: Mapping[str, Stored]) -> None:
    """The question's rubric must have been stored."""
    rows = []
    for grade, answer in answers.items():
        marking = answer.marking or Marking()
        chosen = {"items": dict(marking.items), "adjustment": marking.adjustment}
        rows.append({"grade_id": grade, "mark": answer.mark, "flagged": answer.flagged, **chosen})
    if rows:
        db.execute(_MARKINGS.insert().prefix_with("OR REPLACE"), rows)


def follow_rescaling(
    db: Connection, place: Place, marks: Mapping[str, float], points: float, out_of: float | None
) -> None:
    """Keep a rubric in step with hand marks that are about to take these values, by grade id.

    Shares stay as they are, unless the marks are taken to be `out_of` other points.
    """
    rubric = stored_rubric(db, place)
    if rubric is None or (rubric.points == points and not marks):
        return
    factor = rubric.points / out_of if out_of and rubric.points else 1.0
    items = tuple(item._replace(share=item.share * factor) for item in rubric.items)
    rubric = replace(rubric, items=items, points=points)
    answers = stored_answers(db, place)
    for grade, (marking, _, flagged) in answers.items():
        if marking and grade in marks:
            if factor != 1:
                marking = _adding_up_to(marks[grade], rubric, marking, factor)
            answers[grade] = Stored(marking, marks[grade], flagged)
    store_answers(db, answers)
    store_rubric(db, place, rubric)


def _adding_up_to(mark: float, rubric: Rubric, marking: Marking, factor: float) -> Marking:
    """Scale the adjustment. What the old maximum had cut off a total goes into it too."""
    scaled = replace(marking, adjustment=marking.adjustment * factor)
    gap = mark - rubric.total(scaled) * rubric.points
    if abs(gap) < 0.01:
        return scaled
    return replace(scaled, adjustment=scaled.adjustment + gap / rubric.points)
