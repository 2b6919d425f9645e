"""A chapter as a notebook to download, with MyST turned into the Markdown that Jupyter reads."""

import re
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from pybtex.database import BibliographyData

from ensemble_lab._grader.sections import CHAPTERS, is_known, site_url
from ensemble_lab._teaching.markup import image_address
from ensemble_lab._teaching.site import diagrams, practice, quiz
from ensemble_lab._teaching.site.execution import ChapterError
from ensemble_lab._teaching.site.playground import page as playground

_DIRECTIVE = re.compile(r"^(:{3,})\{([\w-]+)\} *([^\n]*)\n(.*?)^\1 *$", re.MULTILINE | re.DOTALL)
_OPTION = re.compile(r"\A(?::[\w-]+:.*\n)*")
_CITATION = re.compile(r"\{cite:([pt])\}`([^`]+)`")
_TERM = re.compile(r"\{term\}`([^`<]+?)(?: <[^`>]+>)?`")
_LINK = re.compile(r"\[([^\[\]]+)\]\((?=[\w#])(?:([\w-]+)\.md)?(#[\w-]+)?\)")
#: How an edition links to one of its data files or decks.
_FILE_LINK = re.compile(r'<a href="\.\.(/[^"]+)">([^\[\]]+?)</a>')
#: What comes before an image's address, and the address: in its place, or under a label.
_IMAGE = re.compile(r"(!\[(?:[^\[\]]|\[[^\]]*\])*\]\(|^\[[^\]]+\]: +)(<[^>]+>|[^\s)]+)", re.M)
_OTHER_MYST = re.compile(r"(?<![\w\\}^`])\{[a-z:-]+\}`|^[:`]{3,}\{.*|^\([\w-]+\)=$", re.MULTILINE)
_BOXES = {"admonition", "note", "tip", "warning", "important"}
_CHAPTER_NUMBERS = {name: number for number, (name, _) in enumerate(CHAPTERS, start=1)}
_HOW_TO_RUN = (
    "*This is a chapter of [Ensemble Lab](index.md). Choose Run, then Run All Cells, to draw its "
    "figures and start its explorers. The numbers in the text come from the code as published, "
    "and do not follow your changes.*"
)
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def _directive(match: re.Match[str], book: Path) -> str:
    _, name, title, content = match.groups()
    if name == "quiz":
        return quiz.as_markdown(content)
    if name == "playground":
        return playground.as_markdown(title.strip(), content)
    if name == "diagram":
        return diagrams.as_markdown(book, title.strip(), content.strip())
    if name not in _BOXES:
        return match[0]
    body = _OPTION.sub("", content).strip()
    title = title or name.capitalize()
    if re.search(r"^:class:.*\bdropdown\b", content, re.MULTILINE):
        return f"<details><summary><b>{title}</b></summary>\n\n{body}\n\n</details>"
    # Markdown's own ">" marks would end up inside displayed maths.
    return f"<blockquote>\n\n**{title}**\n\n{body}\n\n</blockquote>"


def _citation(style: str, keys: str, works: BibliographyData) -> str:
    links = []
    for key in map(str.strip, keys.split(",")):
        if key not in works.entries:
            raise ChapterError(f"{key} is not in references.bib")
        work = works.entries[key]
        names = [
            " ".join(str(part) for part in person.rich_prelast_names + person.rich_last_names)
            for person in work.persons["author"]
        ]
        who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
        year = work.fields["year"]
        words = f"{who} ({year})" if style == "t" else f"{who}, {year}"
        links.append(f"[{words}](bibliography.md)")
    return "; ".join(links) if style == "t" else f"({'; '.join(links)})"


def _link(link: re.Match[str], page: str, book_url: str) -> str:
    """The link with the book's address or, if that is unknown, its words and its chapter."""
    words, name, anchor = link.groups()
    if is_known(book_url):
        target = f"book/{name}" if name else page
        return f"[{words}]({site_url(book_url)}/{target}.html{anchor or ''})"
    if name in _CHAPTER_NUMBERS and not re.search(r"(?i)chapter|^\d+$", words):
        return f"{words} (chapter {_CHAPTER_NUMBERS[name]})"
    return words


def _image(image: re.Match[str], book: Path) -> str:
    """A notebook is downloaded alone, so it holds its images. One on the web stays a link."""
    before, address = image.groups()
    own = "" if ":" in address else image_address(book / unquote(address.strip("<>")))
    return before + (own or address)


def plain_markdown(myst: str, book: Path, page: str, works: BibliographyData, book_url: str) -> str:
    """`myst`, from the folder `book`, in plain Markdown. MyST that has no such form is refused."""
    text = _DIRECTIVE.sub(lambda match: _directive(match, book), myst)
    text = _CITATION.sub(lambda role: _citation(role[1], role[2], works), text)
    text = _TERM.sub(r"\1", text)
    text = _LINK.sub(lambda link: _link(link, page, book_url), text)
    file_link = rf"[\2]({site_url(book_url)}\1)" if is_known(book_url) else r"\2"
    text = _FILE_LINK.sub(file_link, text)
    if left := _OTHER_MYST.search(text):
        raise ChapterError(f"a notebook cannot show {left[0]}; docs/writing.md lists what it can")
    return _IMAGE.sub(lambda image: _image(image, book), text)


def downloadable(
    executed: NotebookNode, book: Path, page: str, works: BibliographyData, book_url: str
) -> NotebookNode:
    """The `executed` page as a notebook that has not been run, with the same code cells."""
    cells = []
    for cell in executed.cells:
        if cell.cell_type == "code":
            tags = cell.metadata.get("tags", [])
            folded = any(re.fullmatch("(hide|remove)-(input|cell)", tag) for tag in tags)
            metadata = {"jupyter": {"source_hidden": True}} if folded else {}
            cells.append(nbformat.v4.new_code_cell(cell.source, metadata=metadata))
        else:
            text = plain_markdown(cell.source, book, page, works, book_url)
            sections = filter(str.strip, re.split(r"^(?=## )", text, flags=re.MULTILINE))
            cells += [nbformat.v4.new_markdown_cell(section.strip()) for section in sections]
    chapter = _CHAPTER_NUMBERS[page.removeprefix("book/")]
    cells += map(nbformat.v4.new_markdown_cell, practice.notebook_cells(chapter, page, book_url))
    how = plain_markdown(_HOW_TO_RUN, book, page, works, book_url)
    cells.insert(0, nbformat.v4.new_markdown_cell(how))
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})
