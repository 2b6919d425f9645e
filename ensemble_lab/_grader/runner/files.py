"""What counts as a notebook, what is clutter, and how large a handed-in file may be."""

import os
import re
from pathlib import Path

from ensemble_lab._worker.limits import MB, Limits

# Browsers and mail programs add .txt or .json, and may put the number of a copy before that.
_NOTEBOOK_ENDING = re.compile(r"\.ipynb((-\d+| ?\(\d+\))?\.(txt|json))?$", re.IGNORECASE)
# nbgrader's fetch_feedback puts `feedback` in the folder that a student hands in again.
_CLUTTER_FOLDERS = ("__MACOSX", "__pycache__", "feedback")
_CLUTTER_FILES = ("Thumbs.db", "desktop.ini")


def is_notebook(name: str) -> bool:
    """Whether a file's name is a notebook's. `voting.ipynb.pdf` is not."""
    return _NOTEBOOK_ENDING.search(name) is not None


def notebook_stem(name: str) -> str:
    """A notebook's name without its ending."""
    return _NOTEBOOK_ENDING.sub("", name)


def is_clutter(name: str, is_folder: bool = False) -> bool:
    """Whether a file or folder was left by an operating system or a tool, and is nobody's work."""
    return name.startswith(".") or name in (_CLUTTER_FOLDERS if is_folder else _CLUTTER_FILES)


def is_too_large(size: int, limit_mb: float = Limits.file_mb) -> bool:
    """Whether a file of `size` bytes is over the limit, which a course sets as `file_mb`."""
    return size > limit_mb * MB


def files_in(folder: Path) -> list[Path]:
    """The ordinary files under a folder, in order, without links or clutter."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name, is_folder=True)]
        found += [Path(parent, name) for name in names if not is_clutter(name)]
    return sorted(path for path in found if path.is_file() and not path.is_symlink())
