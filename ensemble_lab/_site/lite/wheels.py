"""The wheels on the site, packed with no network from what is installed here.

Ours is the students' edition of the package. A browser loads it, and so does `pip install`.
"""

import re
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.wheel import WheelBuilder

from ensemble_lab._assignments.exercise import assignments
from ensemble_lab._assignments.public import public_source

_PACKAGE = Path(__file__).resolve().parents[2]
#: What the notebooks need and Pyodide does not have. All are pure Python.
BUNDLED = "comm", "fastjsonschema", "ipywidgets", "nbformat"
#: These leave out any stray file.
_SHIPPED = "**/*.py", "datasets/tables/*"
#: `_content` has the model answers, and `_problems` the generators. No student runs the others.
_LEFT_OUT = re.compile(r"(_content|_problems|_commands|_site|course)/|_sets/(drawing|notebook)")
_FOR_STUDENTS = "_commands/__init__.py", "_commands/check.py"


def student_wheel_name() -> str:
    """The name of the file that `write_student_wheel` writes."""
    return f"ensemble_lab-{metadata.version('ensemble-lab')}-py3-none-any.whl"


def _own_files() -> Iterator[str]:
    for pattern in _SHIPPED:
        for path in _PACKAGE.glob(pattern):
            name = path.relative_to(_PACKAGE).as_posix()
            if not _LEFT_OUT.match(name):
                yield name
    yield from _FOR_STUDENTS


def _build(folder: Path, project: dict[str, Any], contents: dict[str, dict[str, str]]) -> Path:
    """Pack a wheel. `contents` holds hatchling's tables, from paths here to names in the wheel."""
    version = metadata.version(project["name"])
    config = {
        "project": project | {"version": version},
        "tool": {"hatch": {"build": {"ignore-vcs": True, "targets": {"wheel": contents}}}},
    }
    with tempfile.TemporaryDirectory() as empty:
        [path] = WheelBuilder(empty, config=config).build(directory=str(folder.resolve()))
    return Path(path)


def write_student_wheel(folder: Path) -> Path:
    """Write this package's wheel, with no solution, rubric, sample answer or generator."""
    ours = metadata.distribution("ensemble-lab")
    project = {
        "name": ours.name,
        "description": "The students' edition: the library, and the checks that notebooks call",
        "requires-python": ours.metadata["Requires-Python"],
        "dependencies": [each for each in ours.requires or [] if "extra ==" not in each],
        "scripts": {script.name: script.value for script in ours.entry_points},
    }
    files = {str(_PACKAGE / name): f"ensemble_lab/{name}" for name in _own_files()}
    with tempfile.TemporaryDirectory() as exercises:
        for name in assignments():
            Path(exercises, f"{name}.md").write_bytes(public_source(name).encode())
        files[exercises] = "ensemble_lab/_content/exercises"
        return _build(folder, project, {"force-include": files})


def _write_installed(folder: Path, name: str) -> Path:
    """A distribution's package, without its tests, and its licence."""
    files = {str(path.locate()): path.as_posix() for path in metadata.files(name) or []}
    in_package = re.compile(rf"{name}/(?!.*(__pycache__|tests)/)")
    licence = re.compile(r".*\.dist-info/.*LICENSE")
    contents = {
        "force-include": {
            path: inside for path, inside in files.items() if in_package.match(inside)
        },
        "extra-metadata": {path: Path(path).name for path in files if licence.match(files[path])},
    }
    return _build(folder, {"name": name, "requires-python": ">=3"}, contents)


def write_wheels(folder: Path) -> list[Path]:
    """Write the wheels that a browser loads: the students' and those of `BUNDLED`."""
    return [write_student_wheel(folder), *(_write_installed(folder, name) for name in BUNDLED)]
