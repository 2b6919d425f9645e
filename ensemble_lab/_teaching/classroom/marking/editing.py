"""Changing a rubric, and rescoring the answers that were marked with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, update

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.reading import printable
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.hand_marks import HandMark, store_notes
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking.assignment import Written
from ensemble_lab._teaching.classroom.marking.queue import GRADES
from ensemble_lab._teaching.classroom.rubric_store import (
    store_answers,
    store_rubric,
    stored_answers,
)
from ensemble_lab._teaching.classroom.rubrics import Item, Rubric, new_item, read_number

MOST_ITEMS = 30
MOST_WORDS = 2000


def rubric_version(question: Written, rubric: Rubric) -> str:
    """An edit must name the version that its marker saw."""
    return value_digest([rubric.items, question.points])


def edit_rubric(
    db: Connection, question: Written, rubric: Rubric, rows: Sequence[Mapping[str, Any]]
) -> int:
    """Give the rubric these rows of `id`, `points` and `words`; return how many marks changed.

    An answer keeps the id of an item that is removed, so that putting it back restores the mark.
    """
    if len(rows) > MOST_ITEMS:
        raise UserError(f"a rubric may have at most {MOST_ITEMS} items")
    items = []
    for number, row in enumerate(rows, start=1):
        try:
            items.append(_item(question, rubric, row))
        except UserError as error:
            raise UserError(f"item {number}: {error}") from None
    if len({item.id for item in items}) < len(items):
        raise ValueError("two items have one id")
    origin = question.scheme.rubric(question.points).origin  # The marker has been told of a change.
    edited = replace(rubric, items=tuple(items), points=question.points, origin=origin)
    store_rubric(db, question.place, edited)
    return _rescore(db, question, rubric, edited)


def require_unused(
    db: Connection, question: Written, rubric: Rubric, rows: Sequence[Mapping[str, Any]]
) -> None:
    """An undo leaves only these rows. It must not take away an item that has been given since."""
    removed = {item.id for item in rubric.items} - {row["id"] for row in rows}
    for answer in stored_answers(db, question.place).values():
        if answer.marking and removed & answer.marking.items.keys():
            raise UserError("another marker has given the item that you added")


def _item(question: Written, rubric: Rubric, row: Mapping[str, Any]) -> Item:
    id = str(row["id"])
    words = " ".join(printable(row["words"]).split())
    if not 0 < len(words) <= MOST_WORDS:
        raise UserError(f"it needs words, of at most {MOST_WORDS:,} characters")
    for item in rubric.items:
        if item.id == id and row["points"] == marks_text(item.share * question.points):
            return item._replace(words=words)  # The points on the page are rounded.
    worth = read_number(row["points"])
    if abs(worth) > question.points:
        most = marks_text(question.points)
        raise UserError(f"its points must be from −{most} to {most}, not {marks_text(worth)}")
    return new_item(id, words, worth, question.points)


def _rescore(db: Connection, question: Written, before: Rubric, after: Rubric) -> int:
    """A mark that was given to an earlier answer is rescored too, and still awaits a marker."""
    answers = stored_answers(db, question.place)
    notes = {
        id: HandMark(after.mark(marking, question.points), question.points, after.share(marking))
        for id, (marking, _, _) in answers.items()
        if marking and after.total(marking) != before.total(marking)
    }
    changed = {id: note.mark for id, note in notes.items() if note.mark != answers[id].mark}
    if changed:
        grades = update(GRADES).where(GRADES.c.id == bindparam("grade"))
        rows = [{"grade": id, "manual_score": mark} for id, mark in changed.items()]
        db.execute(grades, rows)
    store_answers(db, {id: answers[id]._replace(mark=mark) for id, mark in changed.items()})
    store_notes(db, notes)
    return len(changed)
