"""A question, its rubric and an answer, as the page is sent them. All their HTML is inert."""

from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from ensemble_lab._grader.runner.reading import grade_id
from ensemble_lab._grader.runner.wording import is_untouched
from ensemble_lab._teaching.classroom.lms.sheets import marks_text
from ensemble_lab._teaching.classroom.marking.assignment import Assignment, Part, Written
from ensemble_lab._teaching.classroom.marking.editing import rubric_version
from ensemble_lab._teaching.classroom.marking.previews import Previews
from ensemble_lab._teaching.classroom.marking.work import Cell, Work
from ensemble_lab._teaching.classroom.publish.outputs import cell_outputs
from ensemble_lab._teaching.classroom.publish.rich_text import rich_line, rich_text
from ensemble_lab._teaching.classroom.rubrics import Rubric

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


def part_view(part: Part) -> Json:
    """A typed answer's question, with its key and working in place of a model answer."""
    earlier = "\n\n".join(text.source for text in part.wording.earlier)
    key = Markup('<p class="key">{}</p>').format(part.key)
    return {
        "title": part.question.title,
        "points": part.points,
        "words": part.question.question_html(mathml=True),
        "earlier": part.question._replace(text=earlier).question_html(mathml=True),
        "model": key + Markup().join(part.question.working_html(mathml=True)),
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


def work_view(assignment: Assignment, work: Work, names: bool) -> Json:
    previews = Previews(assignment.tickets, names, work.files)
    given = {grade_id(cell): cell for cell in assignment.master.released.cells if grade_id(cell)}
    cells: list[Cell] = [
        cell | {"shown": list(cell_outputs(cell))}
        for cell in work.cells
        if not (stub := given.get(cell.get("nbgrader", {}).get("grade_id")))
        or not is_untouched(cell["source"], stub)
    ]
    html = previews.html(cells=cells)
    return {
        "html": html,
        "source": "\n\n".join(cell["source"] for cell in cells),
        "stray": previews.listing(work.files, cells=work.stray, shown=html),
        "straySource": "\n\n".join(cell["source"] for cell in work.stray),
        "outputs": previews.html(outputs=work.outputs),
        "otherOutputs": previews.html(outputs=work.other_outputs),
        "notes": [work.doubt] if work.doubt else [],
    }
