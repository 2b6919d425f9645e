"""What the page can ask for. Each action takes the page's JSON, and is one transaction."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from sqlalchemy import Connection

from ensemble_lab._errors import UserError
from ensemble_lab.course.lms.sheets import marks_text
from ensemble_lab.course.marking import queue, views
from ensemble_lab.course.marking.answer import State, read_answer, write_answer
from ensemble_lab.course.marking.assignment import Assignment, Written
from ensemble_lab.course.marking.claims import open_claims
from ensemble_lab.course.marking.editing import edit_rubric, require_unused, rubric_version
from ensemble_lab.course.marking.queue import Entry
from ensemble_lab.course.marking.views import Json
from ensemble_lab.course.rubric_store import current_rubric, flagged_answers
from ensemble_lab.course.rubrics import Rubric


class Conflict(UserError):
    """What the marker saw has been changed by someone else. Nothing was written."""


def open_answer(assignment: Assignment, request: Json) -> Json:
    """Make a `move` from an `answer`, and claim the one that it leads to, if there is one."""
    ungraded = assignment.ungraded()
    with open_claims(assignment.course, request["tab"]) as claims, assignment.transaction() as db:
        question = _asked_question(db, assignment, request.get("question"), ungraded)
        entries = queue.entries(db, question, ungraded)
        held = claims.of_others()
        flagged = flagged_answers(db)
        entry = _move(entries, request.get("answer"), request["move"], held, flagged)
        claims.take(entry.id if entry else None)
        rubric = _rubric(db, question)
        reply = {
            "question": views.question_view(question),
            "closed": assignment.why_closed(db, question),
            "rubric": views.rubric_view(question, rubric),
            "counts": _counts(db, assignment, entries, ungraded),
            "elsewhere": sum(each.is_left and each.id in held for each in entries),
        }
        if entry is None:
            return reply | {"answer": None}
        answer = read_answer(db, assignment, question, entry.id)
        name = queue.names(db, entry.student).get(entry.student) if request.get("names") else None
    about = {"id": entry.id, "number": entries.index(entry) + 1, "name": name}
    about |= {"held": entry.id in held, "work": views.work_view(assignment, answer)}
    return reply | {"answer": about | views.standing_view(question, rubric, answer)}


def save_answer(assignment: Assignment, request: Json) -> Json:
    """Give an `answer` a new `state`, unless it has changed since the `version` that was seen."""
    question = assignment.question(request["question"])
    wanted = State.from_json(request["state"])
    with assignment.transaction(write=True) as db:
        _require_open(db, assignment, question)
        rubric = _rubric(db, question)
        answer = read_answer(db, assignment, question, request["answer"])
        if answer.version != request["version"]:
            raise Conflict("this answer or its mark has changed since you opened it")
        write_answer(db, question, rubric, answer, wanted)
        answer = read_answer(db, assignment, question, answer.id)
        ungraded = assignment.ungraded()
        counts = _counts(db, assignment, queue.entries(db, question, ungraded), ungraded)
    standing = views.standing_view(question, rubric, answer)
    return {"answer": standing, "rubric": views.rubric_view(question, rubric), "counts": counts}


def read_rubric(assignment: Assignment, request: Json) -> Json:
    question = assignment.question(request["question"])
    with assignment.transaction() as db:
        return views.rubric_view(question, _rubric(db, question))


def save_rubric(assignment: Assignment, request: Json) -> Json:
    """Give a `question` new `items`, unless they have changed since the `version` that was seen."""
    question = assignment.question(request["question"])
    with assignment.transaction(write=True) as db:
        _require_open(db, assignment, question)
        rubric = _rubric(db, question)
        if rubric_version(question, rubric) != request["version"]:
            raise Conflict("the rubric has been changed elsewhere since you opened it")
        if request.get("undo"):
            require_unused(db, question, rubric, request["items"])
        rescored = edit_rubric(db, question, rubric, request["items"])
        return {"rescored": rescored} | views.rubric_view(question, _rubric(db, question))


def list_answers(assignment: Assignment, request: Json) -> Json:
    with assignment.transaction() as db:
        entries = queue.entries(db, assignment.question(request["question"]), assignment.ungraded())
        names = queue.names(db) if request.get("names") else {}
        flagged = flagged_answers(db)
    rows = [
        {
            "id": entry.id,
            "name": names.get(entry.student),
            "mark": marks_text(entry.mark),
            "status": entry.status,
            "flagged": entry.id in flagged,
        }
        for entry in entries
    ]
    return {"answers": rows}


def list_comments(assignment: Assignment, request: Json) -> Json:
    with assignment.transaction() as db:
        return {"comments": queue.used_comments(db, assignment.question(request["question"]))}


def hold_answer(assignment: Assignment, request: Json) -> Json:
    """Renew a tab's claim to an `answer`, or with none give it up."""
    with open_claims(assignment.course, request["tab"]) as claims:
        claims.take(request.get("answer"))
    return {}


ACTIONS: dict[str, Callable[[Assignment, Json], Json]] = {
    "open": open_answer,
    "save": save_answer,
    "items": read_rubric,
    "rubric": save_rubric,
    "answers": list_answers,
    "comments": list_comments,
    "hold": hold_answer,
}


def _asked_question(
    db: Connection, assignment: Assignment, name: str | None, ungraded: Collection[str]
) -> Written:
    """The question of this name, or else the first that has an answer left."""
    if name in assignment.questions:
        return assignment.questions[name]
    questions = list(assignment.questions.values())
    return next((each for each in questions if queue.count_left(db, each, ungraded)), questions[0])


def _move(
    entries: Sequence[Entry], start: str | None, move: str, held: set[str], flagged: set[str]
) -> Entry | None:
    """Only "stay", which names its answer, leads to one that another tab has."""
    if move == "stay":
        if entry := next((entry for entry in entries if entry.id == start), None):
            return entry
        move = "unmarked"
    wanted: Callable[[Entry], bool] = {
        "unmarked": lambda entry: entry.is_left,
        "flagged": lambda entry: entry.id in flagged,
        "next": lambda entry: True,
        "previous": lambda entry: True,
    }[move]
    order = entries[::-1] if move == "previous" else entries
    return queue.following(order, start, lambda entry: wanted(entry) and entry.id not in held)


def _rubric(db: Connection, question: Written) -> Rubric:
    return current_rubric(db, question.place, question.scheme, question.points)


def _require_open(db: Connection, assignment: Assignment, question: Written) -> None:
    if why := assignment.why_closed(db, question):
        raise UserError(why)


def _counts(
    db: Connection, assignment: Assignment, entries: Sequence[Entry], ungraded: Collection[str]
) -> Json:
    """This question's answers by status, and how many each question has left."""
    flagged = flagged_answers(db)
    questions = [
        {"id": each.id, "title": each.wording.title, "left": queue.count_left(db, each, ungraded)}
        for each in assignment.questions.values()
    ]
    return {
        "all": len(entries),
        "left": sum(entry.is_left for entry in entries),
        "flagged": sum(entry.id in flagged for entry in entries),
        "statuses": Counter(entry.status for entry in entries),
        "questions": questions,
    }
