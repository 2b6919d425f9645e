"""The wheels on the site, packed with no network from what is installed here.

Ours is the students' edition of the package. A browser loads it, and so does `pip install`.
"""

import re
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.wheel import WheelBuilder

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.assignments.public import public_source
from ensemble_lab._grader.folders import CONTENT, PACKAGE, student_files

#: What the notebooks need and Pyodide does not have. All are pure Python.
BUNDLED = "comm", "fastjsonschema", "ipywidgets", "nbformat"


def student_wheel_name() -> str:
    """The name of the file that `write_student_wheel` writes."""
    return f"ensemble_lab-{metadata.version('ensemble-lab')}-py3-none-any.whl"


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
    files = {str(path): path.relative_to(PACKAGE.parent).as_posix() for path in student_files()}
    with tempfile.TemporaryDirectory() as exercises:
        for name in assignments():
            Path(exercises, f"{name}.md").write_bytes(public_source(name).encode())
        files[exercises] = f"ensemble_lab/{CONTENT}/exercises"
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
