"""Reading the settings and receipts that an earlier release stored. The files stay as they are.

The gradebook and the records are brought up to date by `grade/migration.py`.
"""

import hashlib
from collections.abc import Iterable
from typing import Any


def update_settings(table: dict[str, Any]) -> None:
    """A `course.toml` may have `confinement`, of which only the value "off" still has a meaning."""
    if table.pop("confinement", None) == "off":
        table.setdefault("students_code_may_use_this_account", True)


def update_receipts(stored: dict[str, Any]) -> None:
    """Format 1 does not name the LMS. It knew two, and only Moodle's prefix is a folder."""
    if stored["format"] == 1:
        for receipt in stored["students"].values():
            if prefix := receipt.get("prefix"):
                receipt["lms"] = "moodle" if prefix.endswith("/") else "canvas"


def contents_digest(digests: Iterable[bytes]) -> str:
    """What a receipt may hold for a version: a digest of its files' contents, without names."""
    return hashlib.sha256(b"".join(sorted(digests))).hexdigest()
