"""The lectures' pages in `slides/`, on the copy of reveal.js that sphinx-revealjs ships."""

import math
import shutil
from collections.abc import Mapping
from importlib import metadata
from itertools import accumulate
from pathlib import Path

from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._teaching.markup import templates
from ensemble_lab._teaching.site.deck import read_deck
from ensemble_lab._teaching.site.execution import ChapterError

LECTURE_MINUTES = 50
_REVEAL_FILES = "LICENSE", "dist/reveal.css", "dist/reveal.js", "plugin/notes/notes.js"
_TEMPLATES = templates("site/templates")


def copy_reveal(site: Path) -> None:
    """Put reveal.js in the site, so that a lecture needs no network."""
    package = metadata.distribution("sphinx-revealjs")
    folder = site / "_static" / "reveal"
    folder.mkdir(parents=True, exist_ok=True)
    for name in _REVEAL_FILES:
        shutil.copy(str(package.locate_file(f"sphinx_revealjs/_static/revealjs/{name}")), folder)


def _clock(minutes: float) -> str:
    return "{}:{:02}".format(*divmod(round(60 * minutes), 60))


def write_deck(site: Path, name: str, source: str, numbers: Mapping[str, set[str]]) -> None:
    """Write the deck of the chapter called `name`, which is already in the site."""
    chapter = (site / "book" / f"{name}.html").read_text(encoding="utf-8")
    slides = read_deck(source, chapter, numbers)
    minutes = sum(slide.minutes for slide in slides)
    if not math.isclose(minutes, LECTURE_MINUTES):
        raise ChapterError(f"the slides take {minutes:g} minutes, not {LECTURE_MINUTES}")
    ends = accumulate(slide.minutes for slide in slides)
    titles = dict(CHAPTERS)
    page = _TEMPLATES.get_template("deck.html").render(
        name=name,
        number=list(titles).index(name) + 1,
        title=titles[name],
        slides=zip(slides, map(_clock, ends), strict=True),
        seconds=60 * LECTURE_MINUTES,
    )
    path = site / "slides" / f"{name}.html"
    path.parent.mkdir(exist_ok=True)
    path.write_text(page, encoding="utf-8")
