"""What the page can ask for. Each action takes the page's JSON, and is one transaction."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Connection

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking import queue, views
from ensemble_lab._teaching.classroom.marking.answer import Conflict, State
from ensemble_lab._teaching.classroom.marking.assignment import TYPED, Assignment
from ensemble_lab._teaching.classroom.marking.claims import open_claims
from ensemble_lab._teaching.classroom.marking.editing import (
    edit_rubric,
    require_unused,
    rubric_version,
)
from ensemble_lab._teaching.classroom.marking.previews import Previews
from ensemble_lab._teaching.classroom.marking.queue import Entry
from ensemble_lab._teaching.classroom.marking.typed import TypedPile
from ensemble_lab._teaching.classroom.marking.views import Json
from ensemble_lab._teaching.classroom.marking.written import WrittenPile
from ensemble_lab._teaching.classroom.rubric_store import flagged_answers

Pile = WrittenPile | TypedPile
_MOST_NAMES = 5


def piles(db: Connection, assignment: Assignment) -> dict[str, Pile]:
    """All that there is to mark, by the question's id."""
    shared = db, assignment, assignment.ungraded(db)
    found: dict[str, Pile] = {TYPED: TypedPile(*shared)} if assignment.parts else {}
    return found | {id: WrittenPile(*shared, each) for id, each in assignment.questions.items()}


def open_answer(assignment: Assignment, request: Json) -> Json:
    """Make a `move` from an `answer`, and claim the one that it leads to, if there is one."""
    names = bool(request.get("names"))
    with open_claims(assignment.course, request["tab"]) as claims, assignment.transaction() as db:
        every = piles(db, assignment)
        pile = every.get(request.get("question") or "") or _first_with_work(list(every.values()))
        entries = pile.entries()
        held = claims.of_others()
        entry = _move(entries, request.get("answer"), request["move"], held, flagged_answers(db))
        claims.take(entry.id if entry else None)
        view = pile.view(entry.id if entry else None, names)
        if entry:
            name = _named(entry, queue.names(db, entry.students[:_MOST_NAMES])) if names else None
            view["answer"] |= {"id": entry.id, "number": entries.index(entry) + 1, "name": name}
            view["answer"]["held"] = entry.id in held
        elsewhere = sum(each.is_left and each.id in held for each in entries)
        return view | {"counts": _counts(db, every, entries), "elsewhere": elsewhere}


def save_answer(assignment: Assignment, request: Json) -> Json:
    """Give an `answer` a new `state`, unless it has changed since the `version` that was seen."""
    wanted = State.from_json(request["state"])
    with assignment.transaction(write=True) as db:
        every = piles(db, assignment)
        pile = _asked(every, request["question"])
        reply = pile.save(request["answer"], request["version"], wanted)
        return reply | {"counts": _counts(db, every, pile.entries())}


def open_file(assignment: Assignment, request: Json) -> Json:
    previews = Previews(assignment.tickets, bool(request.get("names")))
    return {"html": previews.opened(assignment.tickets.file(request["file"]))}


def read_rubric(assignment: Assignment, request: Json) -> Json:
    question = assignment.question(request["question"])
    with assignment.transaction() as db:
        return views.rubric_view(question, question.rubric(db))


def save_rubric(assignment: Assignment, request: Json) -> Json:
    """Give a `question` new `items`, unless they have changed since the `version` that was seen."""
    question = assignment.question(request["question"])
    with assignment.transaction(write=True) as db:
        if why := assignment.why_closed(db, question):
            raise UserError(why)
        rubric = question.rubric(db)
        if rubric_version(question, rubric) != request["version"]:
            raise Conflict("the rubric has been changed elsewhere since you opened it")
        if request.get("undo"):
            require_unused(db, question, rubric, request["items"])
        rescored = edit_rubric(db, question, rubric, request["items"])
        return {"rescored": rescored} | views.rubric_view(question, question.rubric(db))


def list_answers(assignment: Assignment, request: Json) -> Json:
    with assignment.transaction() as db:
        entries = _asked(piles(db, assignment), request["question"]).entries()
        names = queue.names(db) if request.get("names") else {}
        flagged = flagged_answers(db)
    rows = [
        {
            "id": entry.id,
            "name": _named(entry, names) if names else None,
            "about": entry.about,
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
    "file": open_file,
    "items": read_rubric,
    "rubric": save_rubric,
    "answers": list_answers,
    "comments": list_comments,
    "hold": hold_answer,
}


def _asked(every: Mapping[str, Pile], id: str) -> Pile:
    if id not in every:
        raise UserError(f"{id} is no longer a question that carries points")
    return every[id]


def _first_with_work(every: Sequence[Pile]) -> Pile:
    return next((pile for pile in every if pile.count_left()), every[0])


def _named(entry: Entry, names: Mapping[str, str]) -> str:
    shown = ", ".join(names[student] for student in entry.students[:_MOST_NAMES])
    return f"{shown} and others" if len(entry.students) > _MOST_NAMES else shown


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


def _counts(db: Connection, every: Mapping[str, Pile], entries: Sequence[Entry]) -> Json:
    """This question's answers by status, and how many each question has left."""
    flagged = flagged_answers(db)
    questions = [
        {"id": id, "title": pile.title, "left": pile.count_left()} for id, pile in every.items()
    ]
    return {
        "all": len(entries),
        "left": sum(entry.is_left for entry in entries),
        "flagged": sum(entry.id in flagged for entry in entries),
        "statuses": Counter(entry.status for entry in entries),
        "questions": questions,
    }
