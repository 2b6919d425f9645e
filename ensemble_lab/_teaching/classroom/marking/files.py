"""The files that a student handed in beside the notebook, and what zips among them hold.

No picture or PDF is decoded here. The browser does that, in its own sandbox.
"""

import io
import secrets
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import files_in, is_clutter, is_too_large
from ensemble_lab._grader.runner.reading import printable
from ensemble_lab._teaching.classroom.digests import file_digest

#: Of a file that is shown, and of each file in a zip once it is unpacked.
MOST_MB = 100
_MOST_DEPTH = 3
_CHANGED = "this file has changed since it was graded. Run `ensemble-lab grade` again"


class Kind(NamedTuple):
    """What a file is, by the ending of its name."""

    #: How the page shows it: "picture", "frame", "document", "notebook", "zip", "text", or "".
    view: str
    #: What the browser is told. With this one it only downloads.
    mime: str = "application/octet-stream"


_PICTURES = {"jpg": "jpeg", "jfif": "jpeg", "svg": "svg+xml", "tif": "tiff"}
_PICTURES |= {e: e for e in ("png", "jpeg", "gif", "webp", "avif", "bmp", "heic", "heif", "tiff")}
_TEXTS = ("txt", "md", "tex", "py", "r", "rmd", "csv", "tsv", "json", "log", "rst")
_OTHERS = ("doc", "rtf", "pages", "xls", "xlsx", "ods", "pptx", "7z", "rar", "tar", "gz", "mp4")
_KINDS = {
    "pdf": Kind("frame", "application/pdf"),
    "ipynb": Kind("notebook"),
    "zip": Kind("zip"),
    **dict.fromkeys(["html", "htm"], Kind("frame", "text/html; charset=utf-8")),
    **dict.fromkeys(["docx", "odt"], Kind("document")),
    **{ending: Kind("picture", f"image/{sort}") for ending, sort in _PICTURES.items()},
    **dict.fromkeys(_TEXTS, Kind("text")),
    **dict.fromkeys(_OTHERS, Kind("")),
}


class Attached(NamedTuple):
    """A file that was handed in, or one inside it."""

    name: str
    #: None if the submission no longer has it.
    path: Path | None
    #: Of the file at `path`, when it was graded.
    digest: str
    #: The way into that file: a position in each zip.
    inside: tuple[int, ...] = ()

    @property
    def ending(self) -> str:
        """Only a known one, since that of `notes.maria` would give a name away."""
        ending = PurePosixPath(self.name).suffix.lower()
        return ending if ending[1:] in _KINDS else ""

    @property
    def kind(self) -> Kind:
        return _KINDS.get(self.ending[1:], Kind("text"))

    def read(self) -> bytes:
        """Only as it was graded, since a mark is stored as being for that work."""
        if not (self.path and self.path.is_file()):
            raise UserError(_CHANGED)
        _require_small(self.path.stat().st_size)
        try:
            content = self.path.read_bytes()
        except OSError as error:  # Its own words would name the student's folder.
            raise UserError(f"it cannot be read ({error.strerror})") from None
        if file_digest(self.path) != self.digest:
            raise UserError(_CHANGED)
        for position in self.inside:
            content = _unpack(content, position)
        return content

    def members(self) -> list["Attached"]:
        """The files in a zip, without those that the operating system added."""
        if len(self.inside) == _MOST_DEPTH:
            raise UserError("it lies inside too many zips")
        return [
            self._replace(name=printable(entry.filename), inside=(*self.inside, position))
            for position, entry in enumerate(_open_zip(self.read()).infolist())
            if not entry.is_dir() and not is_clutter(PurePosixPath(entry.filename).name)
        ]


class Tickets:
    """A random address for each file that the page has listed. No request names a path."""

    def __init__(self) -> None:
        self._tickets: dict[Attached, str] = {}
        self._files: dict[str, Attached] = {}

    def address(self, file: Attached) -> str:
        ticket = self._tickets.setdefault(file, secrets.token_hex(24))
        self._files[ticket] = file
        return f"file/{ticket}"

    def file(self, address: str) -> Attached:
        if file := self._files.get(address.removeprefix("file/")):
            return file
        raise UserError("the command has been started again since. Reload this page")


def attached_files(folder: Path, digests: Mapping[str, str]) -> list[Attached]:
    """The files of these names and digests, among a submission's ordinary files."""
    found = files_in(folder) if digests else []
    paths = {printable(path.relative_to(folder).as_posix()): path for path in found}
    return [Attached(name, paths.get(name), digest) for name, digest in digests.items()]


def linked_picture(link: str, files: Sequence[Attached]) -> Attached | None:
    """The one picture whose path ends most like the link. Handing in often changes the folders."""
    wanted = unquote(link).replace("\\", "/").casefold().split("/")
    pictures = [file for file in files if file.kind.view == "picture"]
    for start in range(len(wanted)):
        end = wanted[start:]
        same = [file for file in pictures if file.name.casefold().split("/")[-len(end) :] == end]
        if same:
            return same[0] if len(same) == 1 else None
    return None


def _require_small(size: int) -> None:
    if is_too_large(size, MOST_MB):
        raise UserError(f"it has over {MOST_MB} MB")


def _open_zip(content: bytes) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise UserError("it is damaged, or is not what its name says") from None


def _unpack(content: bytes, position: int) -> bytes:
    archive = _open_zip(content)
    entry = archive.infolist()[position]
    _require_small(entry.file_size)
    # With the other methods, Python does not stop at the size that is asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError("it is packed in an unusual way. Download the zip")
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise UserError("it is damaged, or has a password. Download the zip") from None
