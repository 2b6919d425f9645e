"""What a feedback page shows of a typed answer: the question, the mistake and the working."""

import re
from functools import lru_cache
from html import unescape
from typing import Any, NamedTuple

from markupsafe import Markup
from nbformat import from_dict

from ensemble_lab._grader.typed.finding import entry_of
from ensemble_lab._grader.typed.key import Check
from ensemble_lab._teaching.classroom.master import Master
from ensemble_lab._teaching.classroom.publish.rich_text import rich_text
from ensemble_lab._teaching.classroom.questions import Wording, wordings
from ensemble_lab._teaching.sets.notebook import PICTURE

#: The page gives this link after the working.
_WHERE_TO_READ = re.compile(r"^See \[?chapter .*\n*")


class TypedQuestion(NamedTuple):
    """A part of a problem. It comes from the instructor's notebook, never from a student's."""

    part: str
    title: str
    #: The Markdown above its answer cell. For a problem's first part, that includes the statement.
    text: str
    answer: str
    working: tuple[str, ...]
    section: str

    def entry(self, cells: list[dict[str, Any]]) -> str:
        """What was marked, from the cells of a student's notebook in `autograded/`."""
        return entry_of(from_dict(cells), self.part)

    def question_html(self, mathml: bool) -> Markup:
        return _html(self.text, mathml)

    def working_html(self, mathml: bool) -> list[Markup]:
        return [_html(step, mathml) for step in self.working]


def typed_questions(master: Master) -> dict[str, TypedQuestion]:
    """By test cell id."""
    found = wordings(master)
    return {name: _question(check, found[name]) for name, check in master.typed.items()}


def _question(check: Check, wording: Wording) -> TypedQuestion:
    key = check.key
    assert key
    heading = re.sub(r"^Problem \d+: ", "", wording.title.removesuffix(f": {check.part}"))
    text = _WHERE_TO_READ.sub("", "\n\n".join(text.source for text in wording.words))
    answer = check.form.show(key.answer)
    title = f"{check.part}: {heading}"
    return TypedQuestion(check.part, title, text, answer, key.working, key.section)


@lru_cache(maxsize=256)
def _html(markdown: str, mathml: bool) -> Markup:
    """`rich_text` shows no SVG, since it is also given what students wrote."""
    pieces = PICTURE.split(markdown)
    html = rich_text(pieces[0], mathml=mathml)
    for address, alt, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        html += Markup('<img src="{}" alt="{}">').format(address, unescape(alt))
        html += rich_text(following, mathml=mathml)
    return html
