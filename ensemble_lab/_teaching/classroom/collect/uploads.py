"""The files in a zip or a folder, listed without unpacking them."""

import io
import lzma
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import is_clutter, is_notebook, is_too_large
from ensemble_lab._grader.runner.reading import printable

MAX_TOTAL_MB = 4000
MAX_FILES = 20_000

_ARCHIVES = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError)


@dataclass(frozen=True, eq=False)
class Upload:
    """One file of a download. If it is not to be unpacked, `refusal` says why."""

    path: str
    size: int
    opener: Callable[[], IO[bytes]]
    refusal: str = ""

    @cached_property
    def parts(self) -> tuple[str, ...]:
        """The folders and then the name. Windows writes backslashes, and macOS splits accents."""
        parts = re.split(r"[/\\]", unicodedata.normalize("NFC", self.path))
        return tuple(part for part in parts if part not in ("", ".")) or (".",)

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def folders(self) -> tuple[str, ...]:
        return self.parts[:-1]

    @property
    def is_notebook(self) -> bool:
        return is_notebook(self.name)

    @property
    def may_hold_notebook(self) -> bool:
        """Whether it is a notebook, or an archive, which is not opened."""
        return self.is_notebook or self.name.casefold().endswith(_ARCHIVES)

    @property
    def escapes(self) -> bool:
        """Whether the path leads out of the folder in which it is unpacked."""
        return ".." in self.parts or bool(re.match(r"[/\\]|[A-Za-z]:[/\\]", self.path))

    @property
    def clutter(self) -> str:
        """The name of the folder or file that makes this clutter, or ""."""
        folders = (folder for folder in self.folders if is_clutter(folder, is_folder=True))
        return next(folders, self.name if is_clutter(self.name) else "")

    def read(self) -> bytes:
        if self.refusal:
            raise UserError(self.refusal)
        try:
            with self.opener() as file:
                return file.read(self.size + 1)
        except _DAMAGE as error:
            raise UserError(f"it cannot be unpacked ({error})") from None


def _refusal(size: int, is_link: bool, limit_mb: float) -> str:
    if is_link:
        return "it is a link, not a file"
    if is_too_large(size, limit_mb):
        return f"it is over the limit of {limit_mb:g} MB for one file (file_mb in course.toml)"
    return ""


def _in_folder(source: Path, limit_mb: float) -> Iterator[Upload]:
    root = source if source.is_dir() else source.parent
    for path in source.rglob("*") if source.is_dir() else [source]:
        if path.is_symlink() or path.is_file():
            name = path.relative_to(root).as_posix()
            if name != printable(name):
                raise UserError(f"the name of {printable(name)} is not UTF-8 text. Rename it.")
            size = path.lstat().st_size
            refusal = _refusal(size, path.is_symlink(), limit_mb)
            yield Upload(name, size, partial(io.FileIO, path), refusal)


def _in_zip(archive: zipfile.ZipFile, limit_mb: float) -> Iterator[Upload]:
    for entry in archive.infolist():
        if not entry.filename.endswith(("/", "\\")):
            refusal = _refusal(entry.file_size, stat.S_ISLNK(entry.external_attr >> 16), limit_mb)
            yield Upload(entry.filename, entry.file_size, partial(archive.open, entry), refusal)


def _open_zip(source: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    except zipfile.BadZipFile:
        raise UserError(
            f"{source} is not a folder or a whole zip file. Try downloading it again."
        ) from None
    except UnicodeDecodeError as error:
        raise UserError(
            f"{source} holds a name that is not in the UTF-8 encoding, so its letters cannot be "
            f"read: {error.object.decode('utf-8', 'replace')!r}. Windows makes such zips. "
            "Unpack it on the computer that made it, and collect the folder."
        ) from None


@contextmanager
def open_uploads(source: Path, limit_mb: float) -> Iterator[list[Upload]]:
    """The files of a zip or a folder, or one notebook, in order of path."""
    with ExitStack() as stack:
        if source.is_dir() or (source.is_file() and is_notebook(source.name)):
            found = _in_folder(source, limit_mb)
        else:
            found = _in_zip(stack.enter_context(_open_zip(source)), limit_mb)
        uploads = sorted(islice(found, MAX_FILES + 1), key=lambda upload: upload.path)
        if not uploads:
            raise UserError(f"{source} holds no files.")
        if len(uploads) > MAX_FILES:
            raise UserError(f"{source} holds over the limit of {MAX_FILES:,} files. Split it.")
        if is_too_large(sum(upload.size for upload in uploads if not upload.refusal), MAX_TOTAL_MB):
            raise UserError(f"{source} unpacks to over the limit of {MAX_TOTAL_MB} MB. Split it.")
        yield uploads
