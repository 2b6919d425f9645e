"""A question, its rubric and an answer, as the page is sent them. All their HTML is inert."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ensemble_lab.course.digests import value_digest
from ensemble_lab.course.lms.sheets import marks_text
from ensemble_lab.course.marking.answer import Answer
from ensemble_lab.course.marking.assignment import Assignment, Written
from ensemble_lab.course.marking.editing import rubric_version
from ensemble_lab.course.publish.outputs import cell_outputs
from ensemble_lab.course.publish.pages import render
from ensemble_lab.course.publish.rich_text import rich_line, rich_text
from ensemble_lab.course.records import is_stale, read_record
from ensemble_lab.course.rubrics import Rubric

Json = dict[str, Any]


def question_view(question: Written) -> Json:
    return {
        "id": question.id,
        "title": question.wording.title,
        "points": question.points,
        "words": "".join(rich_text(*text) for text in question.wording.words),
        "earlier": "".join(rich_text(*text) for text in question.wording.earlier),
        "model": rich_text(*question.model_answer),
    }


def rubric_view(question: Written, rubric: Rubric) -> Json:
    items = [
        {
            "id": item.id,
            "words": item.words,
            "html": rich_line(item.for_students),
            "advice": rich_line(item.for_markers),
            "points": marks_text(item.share * question.points),
            "steps": item.steps,
        }
        for item in rubric.items
    ]
    notes = list(_rubric_notes(question, rubric))
    return {"items": items, "version": rubric_version(question, rubric), "notes": notes}


def _rubric_notes(question: Written, rubric: Rubric) -> Iterator[str]:
    written = question.scheme.rubric(question.points)
    most = marks_text(question.points)
    total = marks_text(question.points * sum(max(item.share, 0) for item in rubric.items))
    if question.scheme.problem and not rubric.items:
        yield f"The rubric in source/ was not read: {question.scheme.problem}."
    if rubric.items and total != most:
        yield f"The items add up to {total}, and the question has {most} points."
    if written.origin != rubric.origin:
        yield "The rubric in source/ has changed since marking began. Edit this one to match it."
    elif total == most and _is_scaled(rubric, written):
        yield f"The items are scaled to {most} points. Numbers within their words are not."


def _is_scaled(rubric: Rubric, written: Rubric) -> bool:
    """Whether it has the items in `source/`, but none at the points that are written there."""
    shares = {item.id: item.share for item in written.items}
    return all(shares.get(item.id, item.share) != item.share for item in rubric.items)


def standing_view(question: Written, rubric: Rubric, answer: Answer) -> Json:
    """All of an answer that a save can change."""
    marking = answer.stored.marking
    total = marks_text(rubric.total(marking) * question.points) if marking else ""
    return {
        "state": asdict(answer.state),
        "version": answer.version,
        "basis": value_digest([answer.work.digest, question.points]),
        "mark": marks_text(answer.mark),
        "total": total,
        "blank": answer.is_blank,
        "extraCredit": marks_text(answer.extra_credit or None),
    }


def work_view(assignment: Assignment, answer: Answer) -> Json:
    work = answer.work
    cells = [cell | {"shown": list(cell_outputs(cell))} for cell in work.cells]
    return {
        "html": render("answer.html", cells=cells, outputs=[]),
        "source": "\n\n".join(cell["source"] for cell in work.cells),
        "outputs": render("answer.html", cells=[], outputs=work.outputs).strip(),
        "otherOutputs": render("answer.html", cells=[], outputs=work.other_outputs).strip(),
        "notes": list(_work_notes(assignment, answer)),
    }


def _work_notes(assignment: Assignment, answer: Answer) -> Iterator[str]:
    """A cause is not quoted, since it may hold a file's name, and so a student's."""
    course, name = assignment.course, assignment.name
    record = read_record(course, name, answer.student)
    if record is None or not course.autograded(name, answer.student).is_file():
        yield f"Grading has left no copy of this answer. Run: ensemble-lab grade {name}"
    elif is_stale(course, name, record):
        yield f"The student's files have changed since this. Run: ensemble-lab grade {name}"
    elif not record.graded:
        yield (
            "This submission could not be graded, so this may not be the student's answer. "
            "The class report says why."
        )
