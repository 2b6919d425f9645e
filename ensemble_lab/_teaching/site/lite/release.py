"""A Pyodide release on disk, which `--pyodide` hosts inside the site."""

import json
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from ensemble_lab._grader.errors import UserError

#: The packages of Pyodide's that are loaded before the first cell. nbformat needs jsonschema.
AT_START = "micropip", "ipython", "numpy", "jsonschema", "tqdm"
#: Those that are loaded when Python first imports them.
ON_DEMAND = "matplotlib", "pandas", "scikit-learn"

_LOCK = "pyodide-lock.json"
_RUNTIME = "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"
_WANTED = f"Give --pyodide the full release pyodide-{PYODIDE_VERSION}.tar.bz2, or its folder"


def with_dependencies(packages: dict[str, Any], names: Iterable[str]) -> set[str]:
    """`names` and all that they depend on, by the `packages` of a lock file."""
    found: set[str] = set()
    waiting = list(names)
    while waiting:
        name = waiting.pop().lower().replace("_", "-")
        if name not in found:
            found.add(name)
            waiting += packages.get(name, {}).get("depends", [])
    return found


def _lacks(folder: Path, packages: dict[str, Any], name: str) -> bool:
    needed = with_dependencies(packages, [name])
    return not all(n in packages and (folder / packages[n]["file_name"]).is_file() for n in needed)


def _check(folder: Path, given: Path) -> None:
    try:
        lock = json.loads((folder / _LOCK).read_bytes())
        python, packages = lock["info"]["python"], lock["packages"]
    except (OSError, ValueError, LookupError, TypeError):
        raise UserError(f"{given} has no {_LOCK} that can be read. {_WANTED}") from None
    if not python.startswith(f"{PYODIDE_PYTHON_VERSION}."):
        raise UserError(f"{given} has Python {python}, not {PYODIDE_PYTHON_VERSION}. {_WANTED}")
    missing = [name for name in _RUNTIME if not (folder / name).is_file()]
    missing += [name for name in AT_START if _lacks(folder, packages, name)]
    if missing:
        raise UserError(f"{given} lacks {', '.join(missing)}. {_WANTED}")
    if absent := ", ".join(name for name in ON_DEMAND if _lacks(folder, packages, name)):
        print(f"Warning: {given} lacks {absent}. Cells that need them will fail.", file=sys.stderr)


@contextmanager
def opened_release(path: Path) -> Iterator[Path]:
    """The folder of the release at `path`, which may be an archive. A wrong one is refused."""
    if not path.exists():
        raise UserError(f"there is no {path}. {_WANTED}")
    with tempfile.TemporaryDirectory() as unpacked:
        top = path
        if path.is_file():
            top = Path(unpacked)
            try:
                with tarfile.open(path) as archive:
                    archive.extractall(top, filter="data")
            except (tarfile.TarError, EOFError):
                raise UserError(f"{path} is cut off or not a tar archive. {_WANTED}") from None
        folder = top / "pyodide" if (top / "pyodide" / _LOCK).is_file() else top
        _check(folder, path)
        yield folder
