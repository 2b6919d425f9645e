"""The wheels that the browser loads, packed with no network from what is installed here."""

import base64
import hashlib
import re
import zipfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from ensemble_lab._assignments.exercise import assignments, public_source

_PACKAGE = Path(__file__).resolve().parents[2]
#: What the notebooks need and Pyodide does not have. All are pure Python.
BUNDLED = "comm", "fastjsonschema", "ipywidgets", "nbformat"
#: The parts of the package that no notebook runs. `_content` has the model answers.
_LEFT_OUT = {"__main__.py", "_commands", "_content", "_problems", "_site", "cli.py", "course"}
#: These leave out each `corpus.txt`, which has right answers, and any stray file.
_SHIPPED = "**/*.py", "datasets/tables/*"
_WHEEL = "Wheel-Version: 1.0\nGenerator: ensemble-lab\nRoot-Is-Purelib: true\nTag: py3-none-any\n"

Files = Iterator[tuple[str, bytes]]


def _own_files(version: str) -> Files:
    for pattern in _SHIPPED:
        for path in _PACKAGE.glob(pattern):
            name = path.relative_to(_PACKAGE)
            if name.parts[0] not in _LEFT_OUT:
                yield f"ensemble_lab/{name.as_posix()}", path.read_bytes()
    for assignment in assignments():
        yield f"ensemble_lab/_content/exercises/{assignment}.md", public_source(assignment).encode()
    about = f"Metadata-Version: 2.1\nName: ensemble-lab\nVersion: {version}\n"
    yield f"ensemble_lab-{version}.dist-info/METADATA", about.encode()


def _installed_files(name: str) -> Files:
    """A distribution's package, its description and its licence."""
    wanted = re.compile(rf"{name}/(?!.*(__pycache__|tests)/)|.*\.dist-info/(METADATA|.*LICENSE)")
    for path in metadata.files(name) or []:
        if wanted.match(path.as_posix()):
            yield path.as_posix(), path.read_binary()


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def _write_wheel(folder: Path, stem: str, contents: Files) -> Path:
    files = dict(sorted(contents))
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL.encode()
    record = f"{stem}.dist-info/RECORD"
    lines = [_record_line(name, data) for name, data in files.items()]
    files[record] = "".join([*lines, f"{record},,\n"]).encode()
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            # A ZipInfo has a fixed date, so the same files always give the same wheel.
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def write_wheels(folder: Path) -> list[Path]:
    """Write the wheels of `BUNDLED` and of this package, less its model answers, to `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    version = metadata.version("ensemble-lab")
    wheels = [_write_wheel(folder, f"ensemble_lab-{version}", _own_files(version))]
    for name in BUNDLED:
        stem = f"{name}-{metadata.version(name)}"
        wheels.append(_write_wheel(folder, stem, _installed_files(name)))
    return wheels
