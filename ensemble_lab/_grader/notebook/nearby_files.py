"""The files beside a notebook that its code uses. The folder may hold much else."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ensemble_lab._grader.runner.files import files_in, is_notebook, is_too_large

_QUOTED = re.compile(r"""["'](?:\./)?(\w[\w -]*(?:/[\w -]+)*\.\w+)["']""")
_RUN = re.compile(r"^\s*%run +(?:-\w +)*(?:\./)?(\w[\w/-]*)(?:\.py)?\b", re.MULTILINE)
_IMPORT = re.compile(r"^\s*(?:import +([\w., ]+)|from +(\w+)[\w.]* +import\b)", re.MULTILINE)


def imported_modules(code: str) -> set[str]:
    """The top-level modules that some code imports."""
    modules = set()
    for several, one in _IMPORT.findall(code):
        modules.update(re.findall(r"(?:^|,) *(\w+)", several or one))
    return modules


def files_used(code: str, folder: Path, limit_mb: float) -> dict[str, bytes]:
    """The files that the code quotes, imports or runs, and those that they use in turn."""
    files: dict[str, bytes] = {}
    waiting = sorted(_names(code, folder))
    while waiting:
        name = waiting.pop(0)
        path = folder / name
        if name in files or is_notebook(name) or not os.path.isfile(path):
            continue
        if is_too_large(path.stat().st_size + sum(map(len, files.values())), limit_mb):
            continue
        files[name] = path.read_bytes()
        if name.endswith(".py"):
            waiting += sorted(_names(files[name].decode("utf-8", "replace"), folder))
    return files


def _names(code: str, folder: Path) -> Iterator[str]:
    yield from _QUOTED.findall(code)
    yield from (f"{script}.py" for script in _RUN.findall(code))
    for module in imported_modules(code) - {"ensemble_lab"}:
        yield f"{module}.py"
        package = [path for path in files_in(folder / module) if path.suffix == ".py"]
        yield from (path.relative_to(folder).as_posix() for path in package)
