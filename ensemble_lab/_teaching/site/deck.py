"""A lecture's source, `book/slides/NN-name.md`, as slides. docs/writing.md gives the format.

A deck holds no figure, quiz or computed number of its own. It takes them from the built chapter.
"""

import copy
import re
from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag

from ensemble_lab._teaching.markup import image_address, markdown_parser
from ensemble_lab._teaching.site import diagrams
from ensemble_lab._teaching.site.execution import ChapterError, fill_numbers
from ensemble_lab._teaching.site.outline import FENCED_CODE, Source, plain, sources

#: What a line such as `@figure WORDS` can show, and where that is in a chapter.
KINDS = {
    "figure": "figure.plot",
    "explorer": "div.explorer",
    "playground": ".playground",
    "quiz": "div.quiz-question",
    "table": "div.results, table.table",
    "claim": "p.claim",
    "box": "div.admonition",
    "math": "div.math",
    "code": "div.cell_input",
}
#: Lines that change a slide's steps or layout. The deck's script and style act on them.
_MARKS = "pause", "together", "beside"
_SHOW = re.compile(rf"({FENCED_CODE})|^@(\w+) *(.*?) *$", re.MULTILINE)
_FROM = re.compile(r"^@from +(\S+) *$", re.MULTILINE)
#: The comma or full stop after a formula, which belongs to the chapter's sentence.
_END_OF_SENTENCE = re.compile(r"(?<!\\)(?<!\\right)[.,](?=\s*(\\end\{\w+\}\s*)*\\\]\s*$)")


class Slide(NamedTuple):
    """One slide. The texts are HTML."""

    title: str
    body: str
    notes: str
    minutes: float


class Chapter(NamedTuple):
    """A built chapter, and the values that each `{eval}` expression takes in it."""

    article: Tag
    numbers: Mapping[str, set[str]]

    def number(self, expression: str) -> str:
        values = self.numbers.get(expression, set())
        if len(values) != 1:
            raise ChapterError(f"{{eval}}`{expression}` has {len(values)} values in the chapter")
        return min(values)


def _formula(tex: str, display: bool) -> str:
    if display:
        return rf'<div class="math">\[{escape(tex)}\]</div>'
    return rf'<span class="math">\({escape(tex)}\)</span>'


_MARKDOWN = markdown_parser(_formula).enable("smartquotes")
_MARKDOWN.options["typographer"] = True


def _words_of(part: Tag) -> str:
    return plain(" ".join([part.text, *(str(image["alt"]) for image in part.select("img"))]))


def _find(chapter: Tag, kind: str, words: str) -> Tag:
    """A copy of the only part of that kind which has these words, without its links."""
    parts = chapter.select(KINDS[kind])
    found = [part for part in parts if part.get("data-name") == words]
    found = found or [part for part in parts if plain(words) in _words_of(part)]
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
    tips = part.select(".explorer-try, .explorer-notice, .playground-intro")
    notes = [str(tip.extract()) for tip in tips]
    for choice in part.select(".quiz-choice"):
        letter, why = choice.select(".quiz-letter, .quiz-why")
        notes.append(f"<p><b>Choice {letter.text}.</b></p>{why.decode_contents()}")
    return "".join(notes)


def _markdown(text: str, folder: Path) -> str:
    """`text` as HTML, which holds the images that it names in `folder`."""
    page = BeautifulSoup(_MARKDOWN.render(text), "html.parser")
    for image in page.select("img:not([src*=':'])"):
        address = image_address(folder / unquote(str(image["src"])))
        if not address:
            raise ChapterError(f"there is no image {image['src']} beside the deck")
        image["src"] = address
    for link in page.select("a[href]"):
        link["href"] = re.sub(r"^([\w%-]+)\.md", r"../book/\1.html", str(link["href"]))
    return str(page)


def _slide(number: int, source: Source, book: Path, chapters: Callable[[str], Chapter]) -> Slide:
    name = named[1] if (named := _FROM.search(source.shown)) else source.deck.stem
    title, shown, spoken = (
        fill_numbers(text, lambda field: chapters(name).number(field))
        for text in (source.title, _FROM.sub("", source.shown), source.spoken)
    )
    pieces = _SHOW.split(shown)
    body = [_markdown(pieces[0], source.deck.parent)]
    notes = [_markdown(spoken, source.deck.parent)]
    for start in range(1, len(pieces), 4):
        code, kind, words, following = pieces[start : start + 4]
        if code:
            body.append(_MARKDOWN.render(code))
        elif kind in _MARKS and not words:
            body.append(f'<hr class="{kind}" hidden>')
        elif kind == "diagram":
            drawing = diagrams.inline(diagrams.path_of(book, words), f"slide-{number}-{start}")
            body.append(f'<figure class="diagram">{drawing}</figure>')
        elif kind in KINDS:
            part = _find(chapters(name).article, kind, words)
            notes.append(_take_notes(part))
            # Two slides may show one explorer, and radio buttons of one name are one group.
            body.append(str(part).replace('="control-', f'="control-{number}-'))
        else:
            known = ", @".join(["notes MINUTES", "from CHAPTER", "diagram", *KINDS, *_MARKS])
            raise ChapterError(f"@{kind} {words} is not one of @{known}")
        body.append(_markdown(following, source.deck.parent))
    return Slide(_MARKDOWN.renderInline(title), "".join(body), "".join(notes), source.minutes)


def read_deck(deck: Path, book: Path, chapters: Callable[[str], Chapter]) -> list[Slide]:
    """The slides in the file `deck`. `chapters` gives the chapter of each name in `book`."""
    return [_slide(n, source, book, chapters) for n, source in enumerate(sources(deck))]
