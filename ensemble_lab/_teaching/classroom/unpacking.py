"""The text in a file of any kind, as far as it can be read: in archives, PDFs and web pages too."""

import html
import logging
import re
import tarfile
import zipfile
from collections.abc import Iterator
from importlib import import_module
from io import BytesIO

from ensemble_lab._worker.limits import MB

_MOST_MB = 500
_DEEPEST = 5
#: By the bytes that a file starts with. Some Pythons lack these modules, so they load late.
_COMPRESSED = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
#: 7z, RAR and Zstandard.
_CLOSED = b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"
#: Highlighted code is cut up by these tags. Word also puts them in the middle of words.
_INLINE_TAG = re.compile(r"</?(?:span|w:(?:r|t|rPr|rFonts|proofErr|lang))\b[^<>]*>")
_TAG = re.compile(r"</?[a-zA-Z][^<>\n]*>")


class Unreadable(Exception):
    """The file holds others, which cannot be looked at."""


def texts_in(data: bytes, depth: int = 0) -> Iterator[str]:
    """The text of the file, or of each file that it holds."""
    if depth > _DEEPEST or (depth and len(data) > _MOST_MB * MB):
        raise Unreadable(f"it unpacks to over {_MOST_MB} MB, or over {_DEEPEST} archives deep")
    if data.startswith(_CLOSED):
        raise Unreadable("only zip, tar, gz, bz2 and xz archives can be opened")
    try:
        inner = _files_in(data)
        if inner is None:
            yield _text(data)
        for file in inner or ():
            yield from texts_in(file, depth + 1)
    except (Unreadable, ImportError):
        raise
    except Exception as error:  # Each format's reader has errors of its own.
        raise Unreadable("it is damaged, or has a password") from error


def _files_in(data: bytes) -> Iterator[bytes] | None:
    most = _MOST_MB * MB + 1
    if data.startswith(b"PK\x03\x04"):
        archive = zipfile.ZipFile(BytesIO(data))
        return (archive.open(entry).read(most) for entry in archive.infolist())
    if data[257:262] == b"ustar":
        tar = tarfile.open(fileobj=BytesIO(data))  # noqa: SIM115
        return (file.read() for entry in tar if entry.isfile() and (file := tar.extractfile(entry)))
    if data.startswith(b"%PDF-"):
        from pypdf import PdfReader

        logging.getLogger("pypdf").setLevel(logging.ERROR)
        pages = PdfReader(BytesIO(data)).pages
        return iter(["\n".join(page.extract_text() for page in pages).encode(errors="ignore")])
    for start, module in _COMPRESSED.items():
        if data.startswith(start):
            return iter([import_module(module).open(BytesIO(data)).read(most)])
    return None


def _text(data: bytes) -> str:
    """Without its zero bytes, UTF-16 reads as UTF-8 does, as far as code and English go."""
    text = data.replace(b"\0", b"").decode(errors="ignore")
    if "</" in text:
        text = html.unescape(_TAG.sub(" ", _INLINE_TAG.sub("", text)))
    return text
