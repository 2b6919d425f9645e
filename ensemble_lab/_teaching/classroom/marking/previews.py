"""Stray work and attached files as inert HTML. A file's name is shown only with the student's."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.marking.files import Attached, Tickets, linked_picture
from ensemble_lab._teaching.classroom.publish.outputs import cell_outputs
from ensemble_lab._teaching.classroom.publish.pages import render

_MOST_FILES = 200
_MOST_TEXT = 200_000
_MOST_XML = 20 * 2**20
_TOO_LONG = "it is too long. Download it"
_DOCUMENT_TEXTS = ("word/document.xml", "word/footnotes.xml", "content.xml")
_DOCUMENT_PICTURES = ("word/media/", "Pictures/")


class Previews(NamedTuple):
    """How one submission's cells and files are shown."""

    tickets: Tickets
    names: bool
    files: Sequence[Attached] = ()

    def html(self, **parts: Any) -> str:
        """`answer.html` says which parts there are."""
        html = render("answer.html", **parts, names=self.names, linked=self._linked)
        return html.strip()

    def listing(self, files: Sequence[Attached], **parts: Any) -> str:
        rows = [self._row(number, file) for number, file in enumerate(files[:_MOST_FILES], start=1)]
        return self.html(files=rows, unlisted=len(files) - len(rows), **parts)

    def opened(self, file: Attached) -> str:
        """What a file holds. Raise a UserError if it cannot be shown."""
        match file.kind.view:
            case "zip":
                return self.listing(file.members()) or self.html(text="The zip is empty.")
            case "document":
                members = file.members()
                pictures = [each for each in members if each.name.startswith(_DOCUMENT_PICTURES)]
                return self.listing(pictures, document=_shortened("\n".join(_paragraphs(members))))
            case "notebook":
                try:
                    return self.html(cells=_notebook_cells(file.read()))
                except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
                    raise UserError("it is damaged") from None
            case "frame":
                file.read()  # A refusal is plainer here than inside the frame.
                return self.html(frame=self.tickets.address(file))
            case "text":
                content = file.read()
                text = content.decode(json.detect_encoding(content), "replace")
                if "\0" not in text:
                    return self.html(text=_shortened(text))
        raise UserError("the page cannot show this kind of file. Download it")

    def _row(self, number: int, file: Attached) -> dict[str, Any]:
        return {
            "name": file.name if self.names else f"file-{number}{file.ending}",
            "address": self.tickets.address(file),
            "is_picture": file.kind.view == "picture",
        }

    def _linked(self, link: str) -> str | None:
        picture = linked_picture(link, self.files)
        return self.tickets.address(picture) if picture else None


def _notebook_cells(content: bytes) -> list[dict[str, Any]]:
    """With the outputs that the student saved, which grading throws away."""
    cells = [
        {"cell_type": cell["cell_type"], "source": "".join(cell["source"])}
        | {"attachments": cell.get("attachments"), "shown": list(cell_outputs(cell))}
        for cell in json.loads(content)["cells"]
    ]
    if sum(len(cell["source"]) + 1 for cell in cells) > _MOST_TEXT:
        raise UserError(_TOO_LONG)
    return cells


def _shortened(text: str) -> str:
    if len(text) <= _MOST_TEXT:
        return text
    return f"{text[:_MOST_TEXT]}\n[Cut short. Download it to see the rest.]"


def _paragraphs(members: Sequence[Attached]) -> Iterator[str]:
    """The words of a Word or OpenDocument file, which is a zip of XML."""
    for member in members:
        if member.name in _DOCUMENT_TEXTS:
            xml = member.read()
            if len(xml) > _MOST_XML:
                raise UserError(_TOO_LONG)
            try:
                root = ElementTree.fromstring(xml)
            except (ElementTree.ParseError, LookupError, ValueError):
                raise UserError("it is damaged") from None
            for element in root.iter():
                if element.tag.endswith(("}p", "}h")):
                    yield _words(element)


def _words(paragraph: ElementTree.Element) -> str:
    """A formula's layout is lost, so that 1/2 would read as 12. It is named, and not shown."""
    for element in list(paragraph.iter()):
        tag, tail = element.tag.rpartition("}")[2], element.tail
        if tag in ("oMath", "object", "del"):
            element.clear()
            element.text = "" if tag == "del" else "[formula: download the file to see it]"
            element.tail = tail
        elif tag in ("br", "tab", "line-break", "s"):
            element.text = " "
    words = "".join(paragraph.itertext())
    paragraph.clear()  # A paragraph inside this one has been read with it.
    return words
