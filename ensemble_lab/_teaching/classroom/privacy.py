"""Keeping a computer's other users out of a course folder.

Only the top folder is closed. nbgrader's exchange copies the modes of the files inside it, and
students must be able to read those copies.
"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_ACCESS_LIST = "system.posix_acl_access"


def make_private(root: Path) -> None:
    """Close the folder to everyone but its owner and any group that the owner chose.

    A folder that is already closed to the world is left as it is. So is somebody else's.
    """
    if os.name != "posix":
        return
    with suppress(OSError):
        if not root.stat().st_mode & stat.S_IRWXO:
            return
        entries = [path for path in root.iterdir() if not path.is_symlink()]
        is_shared = any(map(_has_chosen_group, [root, *filter(Path.is_dir, entries)]))
        closed = stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG
        # Students must pass through the folder to reach an exchange that was put inside it.
        exchanges = [path for path in entries if _is_exchange(path)]
        for path in set(entries) - set(exchanges) if exchanges else [root]:
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~closed)
        if entries and not exchanges:
            print(f"Other users could read {root}. It is now closed to them.", file=sys.stderr)


def _is_exchange(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IWOTH) and any(path.glob("*/inbound"))


def _has_chosen_group(path: Path) -> bool:
    """Whether the folder's group has rights that a plain `mkdir` does not give to all alike."""
    import pwd

    about = path.stat()
    if about.st_mode & stat.S_ISGID or (about.st_mode >> 3) & 0o7 != about.st_mode & 0o7:
        return True
    with suppress(AttributeError, OSError):  # Only Linux keeps access lists in this way.
        if _ACCESS_LIST in os.listxattr(path):
            return True
    try:
        return about.st_gid != pwd.getpwuid(about.st_uid).pw_gid
    except KeyError:  # A container's user may have no entry.
        return about.st_gid != os.getgid()
