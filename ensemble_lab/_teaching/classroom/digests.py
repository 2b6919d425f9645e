"""Digests of what a mark depends on, by which a change is noticed."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from ensemble_lab._grader.folders import PACKAGE, content_root, grading_files
from ensemble_lab._grader.runner.files import files_in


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
def package_digest() -> str:
    """A digest of Python's and NumPy's versions, and of the code and data that give marks."""
    code = files_digest(PACKAGE, grading_files())
    exercises = content_root() / "exercises"  # A plain question's check is stated there.
    texts = files_digest(exercises, exercises.glob("*.md"))
    return value_digest([sys.version_info[:2], np.__version__, code, texts])
