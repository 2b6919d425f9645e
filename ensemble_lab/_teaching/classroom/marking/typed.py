"""The typed answers that the program could not read, as one pile for all of a set's parts.

An answer here is an entry, which several students may have typed. It gets all the points or none.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom import decisions
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking import views
from ensemble_lab._teaching.classroom.marking.answer import Conflict, State
from ensemble_lab._teaching.classroom.marking.assignment import TYPED, Assignment, Part
from ensemble_lab._teaching.classroom.marking.queue import Entry
from ensemble_lab._teaching.classroom.marking.views import Json
from ensemble_lab._teaching.classroom.marking.work import Work, read_work
from ensemble_lab._teaching.classroom.stray import Stray

_NO_RUBRIC: Json = {"items": [], "version": "", "notes": []}


@dataclass
class TypedPile:
    """It lasts for one transaction. `WrittenPile` has the same methods."""

    db: Connection
    assignment: Assignment
    ungraded: Collection[str]
    title = "Typed answers"

    @cached_property
    def _found(self) -> dict[str, tuple[Part, decisions.Entry]]:
        """By the entry's id, in the order of the parts."""
        parts = self.assignment.parts
        return {e.id: (part, e) for part in parts for e in decisions.entries(self.db, part.place)}

    def entries(self) -> list[Entry]:
        found = []
        for id, (part, entry) in self._found.items():
            status = "unmarked" if self._graded(entry) else "ungraded"
            mark = None if entry.given is None else part.points * entry.given
            about = f"{part.question.part}: {entry.text[:60]}"
            found.append(
                Entry(id, entry.students, mark, status if mark is None else "marked", about)
            )
        return found

    def count_left(self) -> int:
        return sum(entry.is_left for entry in self.entries())

    def view(self, id: str | None, names: bool) -> Json:
        """One entry with its own question and key, or none."""
        question = {"id": TYPED, "title": self.title, "typed": True, "points": 0}
        question |= dict.fromkeys(["words", "earlier", "model"], "")
        if id is None:
            return {"question": question, "rubric": _NO_RUBRIC, "closed": "", "answer": None}
        part, entry = self._found[id]
        work = self._work(entry)
        answer = {"work": views.work_view(self.assignment, work, names)}
        return {
            "question": question | views.part_view(part),
            "rubric": _NO_RUBRIC,
            "closed": self._why_closed(entry),
            "answer": answer | _standing(part, entry, work),
        }

    def save(self, id: str, version: str, wanted: State) -> Json:
        if id not in self._found:
            raise UserError("this entry has been changed since you opened it, and is gone")
        part, entry = self._found[id]
        work = self._work(entry)
        if _standing(part, entry, work)["version"] != version:
            raise Conflict("this entry or its mark has changed since you opened it")
        if why := self._why_closed(entry):
            raise UserError(why)
        given = _decision(part, wanted)
        decisions.decide(self.db, part.place, id, given, part.points)
        self._found[id] = part, entry._replace(given=given)
        return {"answer": _standing(*self._found[id], work), "rubric": _NO_RUBRIC}

    def _graded(self, entry: decisions.Entry) -> list[str]:
        return [student for student in entry.students if student not in self.ungraded]

    def _why_closed(self, entry: decisions.Entry) -> str:
        return "" if self._graded(entry) else self.assignment.grade_again

    def _work(self, entry: decisions.Entry) -> Work:
        """A decision for several students must not rest on what only one of them added."""
        work = read_work(self.assignment, (self._graded(entry) or entry.students)[0])
        if len(entry.students) > 1:  # Equal entries came with equal pictures and files.
            pictures = [cell for cell in work.stray if Stray([cell]).documents]
            work = work._replace(stray=pictures, doubt="")
        return work._replace(cells=[{"cell_type": "raw", "source": entry.text}])


def _state(part: Part, given: bool | None) -> State:
    state = State(marked=given is not None)
    return replace(state, adjustment=marks_text(part.points)) if given else state


def _decision(part: Part, wanted: State) -> bool | None:
    mark = float(wanted.adjustment or 0)
    is_plain = replace(wanted, marked=False, adjustment="") == State()
    if not is_plain or marks_text(mark) not in ("0", marks_text(part.points)):
        raise UserError("a typed answer gets all of its points or none, and takes no comment")
    return mark > 0 if wanted.marked else None


def _standing(part: Part, entry: decisions.Entry, work: Work) -> Json:
    basis = value_digest([work.digest, part.points])
    return {
        "state": asdict(_state(part, entry.given)),
        "version": value_digest([basis, entry.given]),
        "basis": basis,
        "mark": "" if entry.given is None else marks_text(part.points * entry.given),
        "students": len(entry.students),
    }
