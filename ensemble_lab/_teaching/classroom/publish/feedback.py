"""A student's feedback page: one offline file, in which all that the student wrote is inert."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup

from ensemble_lab._grader.judging.verdict import Verdict
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.publish.marks import ClassMarks, Question, Result
from ensemble_lab._teaching.classroom.publish.outputs import Output, cell_outputs
from ensemble_lab._teaching.classroom.publish.pages import read_notebook, render
from ensemble_lab._teaching.classroom.publish.rich_text import rich_line, rich_text
from ensemble_lab._teaching.classroom.questions import Text, written_answer
from ensemble_lab._teaching.classroom.rubrics import Marking, Rubric
from ensemble_lab._teaching.classroom.stray import Stray


class Line(NamedTuple):
    """One line of the account of a written answer's mark. The lines add up to the mark."""

    #: "met", "partly met", "not met", "deducted" or "other".
    status: str
    words: str
    points: float
    out_of: float | None = None


@dataclass
class Part:
    """A question, with the student's answer and what was said of it."""

    question: Question
    mark: float | None
    verdict: Verdict | None
    title: str
    words: str = ""
    earlier: str = ""
    lines: list[Line] = field(default_factory=list)
    answers: list[dict[str, Any]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)


def _experiments(cells: list[dict[str, Any]]) -> dict[str, list[Output]]:
    """The outputs of all but the tests, under the notebook's headings."""
    found: dict[str, list[Output]] = {}
    heading = "Notebook"
    for cell in cells:
        if cell["cell_type"] == "markdown" and not cell["nbgrader"].get("solution"):
            if headings := re.findall(r"(?m)^#{1,3} +(.+)", cell["source"]):
                heading = headings[-1]
        elif not cell["nbgrader"].get("grade") and (outputs := list(cell_outputs(cell))):
            found.setdefault(heading.replace("`", ""), []).extend(outputs)
    return found


def rubric_lines(
    rubric: Rubric, marking: Marking, points: float, mathml: bool = True
) -> list[Line]:
    """The items that were not met are only counted: their words would give the answer away."""
    lines, missed = [], []
    for item in rubric.items:
        worth, given = item.share * points, marking.items.get(item.id, 0.0)
        words: str = _item_html(item.for_students, mathml)
        if given and worth < 0:
            lines.append(Line("deducted", words, given * worth))
        elif given:
            lines.append(Line("met" if given == 1 else "partly met", words, given * worth, worth))
        elif worth > 0:
            missed.append(worth)
    if missed:
        other = "other " if lines else ""
        words = f"{len(missed)} {other}{'item' if len(missed) == 1 else 'items'} of the rubric."
        lines.append(Line("not met", words, 0.0, sum(missed)))
    if marking.adjustment:
        lines.append(Line("other", "The marker's adjustment.", marking.adjustment * points))
    if beyond := round((rubric.share(marking) - rubric.total(marking)) * points, 2):
        lines.append(Line("other", f"A mark is kept between 0 and {points:g}.", beyond))
    return lines


_item_html = lru_cache(maxsize=256)(rich_line)


@lru_cache(maxsize=256)
def _shared_html(text: str, mathml: bool) -> Markup:
    """A question's words are the same on every page, so they are converted once."""
    source, attachments = json.loads(text)
    return rich_text(source, attachments, mathml)


def _question_html(texts: Iterable[Text], mathml: bool) -> Markup:
    return Markup().join(_shared_html(json.dumps(text), mathml) for text in texts)


def _part(marks: ClassMarks, result: Result, question: Question, mathml: bool) -> Part:
    graded = result.record.questions.get(question.id) if result.record else None
    verdict = graded.verdict if graded else None
    part = Part(question, result.marks[question.id], verdict, marks.label(question))
    if question.id not in marks.typed and (wording := marks.wordings.get(question.id)):
        part.words = _question_html(wording.words, mathml)
        part.earlier = _question_html(wording.earlier, mathml)
    marking = result.markings.get(question.id)
    if marking and marks.rubrics[question.id].items and not marks.hold:
        part.lines = rubric_lines(marks.rubrics[question.id], marking, question.points, mathml)
        if extra_credit := result.extra_credit[question.id]:
            part.lines.append(Line("other", "Extra credit.", extra_credit))
    return part


def _parts(
    marks: ClassMarks, result: Result, cells: list[dict[str, Any]], mathml: bool
) -> list[Part]:
    """Each question with the answer cells since the one before, and the comments on those."""
    parts = {q.id: _part(marks, result, q, mathml) for q in marks.questions}
    answers = []
    comments = dict(result.comments)
    for position, cell in enumerate(cells):
        about = cell["nbgrader"]
        if about.get("solution") or about.get("task"):
            answers.append(cell)
        if part := parts.get(about.get("grade_id")):
            ids = [answer["nbgrader"]["grade_id"] for answer in answers]
            part.comments = [comments.pop(each) for each in ids if each in comments]
            part.answers = [answer for answer in answers if answer["nbgrader"].get("solution")]
            if part.question.by_hand:
                part.answers = written_answer(marks.master, cells, position)
            answers = []
    found = list(parts.values())
    found[-1].comments += comments.values()
    return found


def feedback_page(course: Course, marks: ClassMarks, result: Result, mathml: bool = True) -> str:
    """The page's HTML. It is made from `autograded/`, which holds no solution and no seed.

    Without `mathml`, formulas stay as TeX, for Jupyter to typeset.
    """
    # In a problem set, even a part's mark or a comment can tell a classmate its answer.
    total_only = bool(marks.hold and marks.typed)
    in_full = result.marks and not total_only
    path = course.autograded(marks.name, result.person.id)
    cells, metadata = read_notebook(path) if in_full else ([], {})
    return render(
        "feedback.html",
        marks=marks,
        result=result,
        total_only=total_only,
        awaiting=marks.points_awaiting(result),
        parts=_parts(marks, result, cells, mathml) if in_full else [],
        cells=cells,
        stray=Stray.of(metadata),
        experiments=_experiments(cells),
        book_url=course.book_url,
        mathml=mathml,
    )
