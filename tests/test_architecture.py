"""Imports point one way, and each part needs only what its users have installed."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from os.path import commonprefix
from pathlib import Path

import pytest

import ensemble_lab

PACKAGE = Path(ensemble_lab.__file__).parent

#: What each part may import, besides itself and the library.
MAY_IMPORT = {
    "__main__": {"cli"},
    "cli": {"_commands"},
    "_commands": {"_problems", "_site", "checks", "course", "_assignments", "_sets"},
    "_site": {"_entries", "_problems", "_assignments", "viz"},
    "course": {"_entries", "_sets", "_problems", "_runner", "_assignments", "_judging", "_worker"},
    "checks": {"_entries", "_sets", "_runner", "_assignments", "_judging", "_worker"},
    "_sets": {"_entries", "_problems", "_runner", "_assignments", "_judging"},
    "_runner": {"_assignments", "_judging", "_worker"},
    "_assignments": {"_judging", "_worker"},
    "_judging": {"_worker"},
    "_worker": set(),
    "_problems": {"_entries", "_assignments"},
    "_entries": set(),
    "viz": set(),
}
EXTRAS = ["jupyter_book", "jupytext", "nbgrader", "pandas", "sklearn", "sphinx", "sqlalchemy"]
UNIX_ONLY = {"fcntl", "grp", "pwd", "resource", "termios"}


def imports(path, statements=ast.walk):
    """The dotted names that a module imports."""
    package = path.relative_to(PACKAGE.parent).parts[:-1]
    for node in statements(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = [*base, *filter(None, [node.module])]
            yield from (".".join([*module, alias.name]) for alias in node.names)


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_imports_point_one_way():
    wrong = [
        (path.name, name)
        for path in PACKAGE.rglob("*.py")
        for name in imports(path)
        if name.startswith("ensemble_lab.")
        and (part := name.split(".")[1]) in MAY_IMPORT
        and part not in {part_of(path), *MAY_IMPORT.get(part_of(path), ())}
    ]
    assert not wrong


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def import_graph():
    """For each module of the package, those that it imports, inside its functions too."""
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    return {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for name in imports(path)
            if name.split(".")[0] == "ensemble_lab"
        }
        for module, path in paths.items()
    }


def owner(name):
    """The package to which a dotted name is private."""
    parts = name.split(".")
    private = [index for index, part in enumerate(parts) if re.match(r"_(?!_)", part)]
    return ".".join(parts[: max(private, default=1)])


def test_no_package_imports_the_private_modules_or_names_of_another():
    wrong = [
        (module_name(path), name)
        for path in PACKAGE.rglob("*.py")
        for name in imports(path)
        if name.startswith("ensemble_lab.")
        and not f"{module_name(path)}.".startswith(f"{owner(name)}.")
    ]
    assert not wrong


def test_there_is_no_import_circle_between_modules():
    graph = import_graph()
    order = TopologicalSorter(graph).static_order()  # It raises CycleError, and names the circle.
    assert set(order) == set(graph)


def test_there_is_no_import_circle_between_folders():
    """Among the folders and modules that lie side by side in any one package."""
    graph = {}
    for module, imported in import_graph().items():
        for other in imported:
            ours, theirs = module.split("."), other.split(".")
            depth = len(commonprefix([ours, theirs])) + 1
            if depth <= min(len(ours), len(theirs)):
                graph.setdefault(".".join(ours[:depth]), set()).add(".".join(theirs[:depth]))
    # The engine follows the plain functions, and the estimators beside those call the engine.
    del graph["ensemble_lab._engine"]
    order = TopologicalSorter(graph).static_order()
    assert set(order) >= set(graph)


def test_no_module_needs_unix_to_be_imported():
    wrong = [
        (path.name, name)
        for path in PACKAGE.rglob("*.py")
        for name in imports(path, ast.iter_child_nodes)
        if name.split(".")[0] in UNIX_ONLY
    ]
    assert not wrong


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--help"], 0, "collect"),
        (["check", "absent.ipynb"], 2, "absent.ipynb"),
        (["init", "course"], 2, '".[teach]"'),
        (["book"], 2, '".[book]"'),
    ],
)
def test_without_the_extras_a_command_works_or_names_the_extra(arguments, status, said, tmp_path):
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({EXTRAS}));"
        "from ensemble_lab.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", program, *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == status, result.stderr
    assert said in result.stdout + result.stderr
    assert "Traceback" not in result.stderr
