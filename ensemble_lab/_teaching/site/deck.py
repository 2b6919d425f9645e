"""A lecture's source, `book/slides/NN-name.md`, as slides. docs/writing.md gives the format.

A deck holds no figure, quiz or computed number of its own. It takes them from the built chapter.
"""

import copy
import re
from collections.abc import Mapping
from html import escape
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag

from ensemble_lab._teaching.markup import markdown_parser
from ensemble_lab._teaching.site.execution import ChapterError, fill_numbers

#: What a line such as `@figure WORDS` can show, and where that is in a chapter.
KINDS = {
    "figure": "figure.plot",
    "explorer": "div.explorer",
    "quiz": "div.quiz-question",
    "table": "div.results, table.table",
    "claim": "p.claim",
    "box": "div.admonition",
    "math": "div.math",
    "code": "div.cell_input",
}
_SHOW = re.compile(r"^@(\w+) *(.*)$", re.MULTILINE)
_NOTES = re.compile(r"^@notes (\d+(?:\.\d+)?) *$", re.MULTILINE)
#: The comma or full stop after a formula, which belongs to the chapter's sentence.
_END_OF_SENTENCE = re.compile(r"(?<!\\)(?<!\\right)[.,](?=\s*(\\end\{\w+\}\s*)*\\\]\s*$)")


class Slide(NamedTuple):
    """One slide. The texts are HTML."""

    title: str
    body: str
    notes: str
    minutes: float


def _formula(tex: str, display: bool) -> str:
    if display:
        return rf'<div class="math">\[{escape(tex)}\]</div>'
    return rf'<span class="math">\({escape(tex)}\)</span>'


_MARKDOWN = markdown_parser(_formula).enable("smartquotes")
_MARKDOWN.options["typographer"] = True


def _plain(text: str) -> str:
    """Text in a form in which the source and the built page agree."""
    return re.sub(r"""[\s'"‘’“”`*]""", "", text).lower()


def _words_of(part: Tag) -> str:
    return _plain(" ".join([part.text, *(str(image["alt"]) for image in part.select("img"))]))


def _find(chapter: Tag, kind: str, words: str) -> Tag:
    """A copy of the only part of that kind which has these words, without its links."""
    if kind not in KINDS:
        raise ChapterError(f"@{kind} is not one of @notes MINUTES, @{', @'.join(KINDS)}")
    found = [part for part in chapter.select(KINDS[kind]) if _plain(words) in _words_of(part)]
    if len(found) != 1:
        raise ChapterError(f"@{kind} {words} fits {len(found)} parts of the chapter, not 1")
    part = copy.copy(found[0])
    for link in part.select("a"):
        link.unwrap()
    if kind == "math":
        part.string = _END_OF_SENTENCE.sub("", part.text)
    return part


def _take_notes(part: Tag) -> str:
    """What the lecturer needs to know about this part. It is moved or copied out of the part."""
    for title in part.select(".explorer-title"):
        title.decompose()
    notes = [str(tip.extract()) for tip in part.select(".explorer-try, .explorer-notice")]
    for choice in part.select(".quiz-choice"):
        letter, why = choice.select(".quiz-letter, .quiz-why")
        notes.append(f"<p><b>Choice {letter.text}.</b></p>{why.decode_contents()}")
    return "".join(notes)


def _slide(title: str, source: str, chapter: Tag) -> Slide:
    parts = _NOTES.split(source)
    if len(parts) != 3 or not parts[2].strip():
        raise ChapterError(f'the slide "{title}" needs one line "@notes MINUTES", and notes below')
    shown, minutes, spoken = parts
    pieces = _SHOW.split(shown)
    body = [_MARKDOWN.render(pieces[0])]
    notes = [_MARKDOWN.render(spoken)]
    for start in range(1, len(pieces), 3):
        kind, words, following = pieces[start : start + 3]
        part = _find(chapter, kind, words)
        notes.append(_take_notes(part))
        body += [str(part), _MARKDOWN.render(following)]
    return Slide(_MARKDOWN.renderInline(title), "".join(body), "".join(notes), float(minutes))


def read_deck(source: str, chapter_html: str, numbers: Mapping[str, set[str]]) -> list[Slide]:
    """The slides. `numbers` has the values that each `{eval}` expression takes in the chapter."""

    def number(expression: str) -> str:
        values = numbers.get(expression, set())
        if len(values) != 1:
            raise ChapterError(f"{{eval}}`{expression}` has {len(values)} values in the chapter")
        return min(values)

    chapter = BeautifulSoup(chapter_html, "html.parser").select("article.bd-article")[0]
    _, *parts = re.split(r"^## (.+)$", fill_numbers(source, number), flags=re.MULTILINE)
    return [_slide(*pair, chapter) for pair in zip(parts[::2], parts[1::2], strict=True)]
