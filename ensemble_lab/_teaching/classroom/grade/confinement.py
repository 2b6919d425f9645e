"""Starting confined workers, and refusing to grade where they turn out not to be confined."""

import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import PACKAGE, content_root
from ensemble_lab._grader.runner.launch import (
    Forked,
    Fresh,
    Launcher,
    LaunchError,
    OtherUser,
    View,
    font_lists,
    interpreter,
    library_folders,
)
from ensemble_lab._teaching.classroom.folder import SETTINGS_FILE, UNCONFINED, Course
from ensemble_lab._teaching.classroom.grade.self_test import what_gets_through
from ensemble_lab._worker import VISIBLE

_SYSTEM = (
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/matplotlibrc",
    "/usr/share/fonts",
    "/usr/share/matplotlib",
    "/usr/share/zoneinfo",
)
_SYSTEM_OF_MACOS = (
    *("/Library/Apple", "/Library/Fonts", "/System/Library", "/System/Cryptexes"),
    *("/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld", "/private/var/db/timezone"),
    # Homebrew's Python links to libraries of its other packages.
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/private/var/select", "/usr/share"),
)


class NotConfined(UserError):
    """Students' code would run with the instructor's rights."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"students' code cannot be confined here, so none was run. The cause: {cause}\n"
            "There are three ways forward:\n"
            "  Grade on Linux 5.13 or later. On Windows, WSL2 provides that: wsl --install\n"
            "  Grade on Gradescope: ensemble-lab export NAME --gradescope\n"
            "  Let students' code read, change and send whatever you can. For that, put this "
            f"line at the top of {SETTINGS_FILE}: {UNCONFINED} = true"
        )


class _NoWorker:
    """For an assignment whose answers are all read as text."""

    confined = True

    def worker(self) -> NoReturn:
        raise LaunchError("this assignment runs no code")

    def close(self) -> None:
        """There is no process to end."""


def start_launchers(
    course: Course, runs_code: bool, count: int, user: OtherUser | None = None
) -> list[Launcher]:
    """Launchers that have passed the self-test, unless none is needed. The caller closes them."""
    if not runs_code:
        return [_NoWorker() for _ in range(count)]
    view = None
    if not course.students_code_may_use_this_account:
        if sys.platform not in ("linux", "darwin"):
            raise NotConfined("that is possible only on Linux and macOS.")
        view = _view(course, user.package if user else PACKAGE)
    with ExitStack() as on_failure:
        launchers: list[Launcher] = []
        for _ in range(count):
            launchers.append(Forked(view, user) if sys.platform == "linux" else Fresh(view))
            on_failure.callback(launchers[-1].close)
        if view:
            require_confinement(launchers[0])
        on_failure.pop_all()
    return launchers


def describe(course: Course, runs_code: bool) -> str:
    """What holds for the launchers that `start_launchers` has returned."""
    if not runs_code:
        return "No student code is run: the answers are read as text."
    if course.students_code_may_use_this_account:
        return (
            f"Student code is NOT confined, as {SETTINGS_FILE} allows: it can read and change "
            "your files, this course included, and use the network."
        )
    return (
        "Student code is confined: a probe could not read or write a file outside its folder, "
        "or reach a server on this machine."
    )


def require_confinement(launcher: Launcher) -> None:
    """Run the self-test, and refuse unless it passes."""
    try:
        succeeded = what_gets_through(launcher)
    except OSError as error:
        # A worker's traceback ends with the error itself, and perhaps a note on it.
        lines = [line for line in str(error).splitlines() if not line.startswith(" ")]
        raise NotConfined(" ".join(lines[1:] or lines)) from None
    if succeeded:
        raise NotConfined(f"a probe could {' and '.join(succeeded)}.")


def _view(course: Course, package: Path) -> View:
    """Python, its libraries and the system's programs, without the course and the reference."""
    roots = ("/", "/usr", sys.base_prefix, sys.base_exec_prefix, interpreter().parents[1])
    prefixes = {Path(root).resolve() for root in roots}
    shown = {prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64")}
    shown |= {*map(Path, _SYSTEM), *library_folders(), *font_lists()}
    shown |= {package / part for part in VISIBLE}
    if sys.platform == "darwin":
        shown |= set(map(Path, _SYSTEM_OF_MACOS))
        if sysconfig.get_config_var("PYTHONFRAMEWORK"):
            shown.add(Path(sys.base_prefix))
    hidden = {course.root, content_root(), PACKAGE}
    hidden |= {folder / PACKAGE.name for folder in library_folders()}
    for prefix in prefixes:
        hidden.update(prefix.glob(f"lib*/python*/*-packages/{PACKAGE.name}"))
    return View(
        shown=sorted(str(path) for path in shown if path.exists()),
        hidden=sorted({str(path.resolve()) for path in hidden if path.is_dir()}),
    )
