"""The class's answers to one written question."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import Connection

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking import queue, views
from ensemble_lab._teaching.classroom.marking.answer import (
    Answer,
    Conflict,
    State,
    read_answer,
    write_answer,
)
from ensemble_lab._teaching.classroom.marking.assignment import Assignment, Written
from ensemble_lab._teaching.classroom.marking.queue import Entry
from ensemble_lab._teaching.classroom.marking.views import Json
from ensemble_lab._teaching.classroom.rubrics import Rubric


@dataclass
class WrittenPile:
    """It lasts for one transaction. `TypedPile` has the same methods."""

    db: Connection
    assignment: Assignment
    ungraded: Collection[str]
    question: Written

    @property
    def title(self) -> str:
        return self.question.wording.title

    def entries(self) -> list[Entry]:
        return queue.entries(self.db, self.question, self.ungraded)

    def count_left(self) -> int:
        return queue.count_left(self.db, self.question, self.ungraded)

    def view(self, id: str | None, names: bool) -> Json:
        """The question and its rubric, with one answer or none."""
        rubric = self.question.rubric(self.db)
        view: Json = {
            "question": views.question_view(self.question),
            "rubric": views.rubric_view(self.question, rubric),
            "closed": self.assignment.why_closed(self.db, self.question),
            "answer": None,
        }
        if id:
            answer = read_answer(self.db, self.assignment, self.question, id)
            work = views.work_view(self.assignment, answer.work, names)
            view["answer"] = {"work": work} | self._standing(rubric, answer)
            view["closed"] = view["closed"] or answer.closed
        return view

    def save(self, id: str, version: str, wanted: State) -> Json:
        rubric = self.question.rubric(self.db)
        answer = read_answer(self.db, self.assignment, self.question, id)
        if why := self.assignment.why_closed(self.db, self.question):
            raise UserError(why)
        if answer.version != version:
            raise Conflict("this answer or its mark has changed since you opened it")
        if answer.closed:
            raise UserError(answer.closed)
        write_answer(self.db, self.question, rubric, answer, wanted)
        answer = read_answer(self.db, self.assignment, self.question, id, answer.work)
        standing = self._standing(rubric, answer)
        return {"answer": standing, "rubric": views.rubric_view(self.question, rubric)}

    def _standing(self, rubric: Rubric, answer: Answer) -> Json:
        """All of an answer that a save can change."""
        marking = answer.stored.marking
        return {
            "state": asdict(answer.state),
            "version": answer.version,
            "basis": answer.basis,
            "mark": marks_text(answer.mark),
            "total": marks_text(rubric.total(marking) * self.question.points) if marking else "",
            "blank": answer.is_blank,
            "extraCredit": marks_text(answer.extra_credit or None),
        }
