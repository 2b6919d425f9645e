"""Digests of what a mark depends on, by which a change is noticed."""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from ensemble_lab._runner.files import files_in
from ensemble_lab._worker.boot import VISIBLE

PACKAGE = Path(__file__).resolve().parents[1]
#: Among the names of assignments, this stands for the typed answers of any problem set.
TYPED = "typed answers"
_READ_SUBMISSIONS = "grade/submission.py", "grade/judging.py", "stray.py", "prose.py"


def value_digest(value: object) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """A digest of a file's contents."""
    return _contents(path).hex()


def files_digest(folder: Path, paths: Iterable[Path]) -> str:
    """A digest of the contents of some files, and of their names within `folder`."""
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(os.fsencode(path.relative_to(folder).as_posix()) + b"\0" + _contents(path))
    return digest.hexdigest()


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except PermissionError:
        return b"unreadable"


def folder_digest(folder: Path) -> str:
    """A digest of the names and contents of a folder's files."""
    return files_digest(folder, files_in(folder))


@cache
def package_digest(assignments: tuple[str, ...]) -> str:
    """A digest of Python's and NumPy's versions, and of the code and data that mark these."""
    code = files_digest(PACKAGE, marking_files(assignments))
    return value_digest([sys.version_info[:2], np.__version__, code])


def marking_files(assignments: Iterable[str]) -> set[Path]:
    """What a worker sees, data sets included, and the runner and questions with their imports."""
    waiting = list((PACKAGE / "_runner").rglob("*.py"))
    for name in assignments:
        if name == TYPED:
            waiting.append(PACKAGE / "_sets" / "marking.py")
        else:
            waiting += (PACKAGE / "_assignments" / name).rglob("*.py")
    found = set()
    while waiting:
        module = waiting.pop()
        if module not in found:
            found.add(module)
            waiting += _imported_by(module)
    for path in map(PACKAGE.joinpath, VISIBLE):
        found.update(files_in(path) if path.is_dir() else [path])
    return found | {PACKAGE / "course" / module for module in _READ_SUBMISSIONS}


def _imported_by(module: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(module.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, *parts in (name.split(".") for name in names):
            if package == PACKAGE.name:
                yield _module_of(parts)


def _module_of(parts: list[str]) -> Path:
    """The file of the module that a dotted name stands for, or in which it is defined."""
    path = PACKAGE.joinpath(*parts)
    for candidate in path / "__init__.py", path.with_suffix(".py"):
        if candidate.is_file():
            return candidate
    return _module_of(parts[:-1])
