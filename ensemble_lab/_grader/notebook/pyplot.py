"""`plt` in a browser, where matplotlib is a large download that no answer or check needs.

An assignment imports pyplot in its first cell. That import is put off until `plt` is used. If
matplotlib cannot be had then, the experiments print the numbers of their plots.
"""

import ast
import sys
from importlib import import_module
from typing import Any

from ensemble_lab._grader.notebook.plots_as_text import TextPyplot


class _Pyplot:
    """Stands for `matplotlib.pyplot`, and imports it on first use."""

    def __init__(self) -> None:
        self._as_text = TextPyplot()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Tools ask any variable for names such as `__wrapped__`.
            raise AttributeError(name)
        try:
            return getattr(import_module("matplotlib.pyplot"), name)
        except ModuleNotFoundError:
            if not hasattr(self._as_text, name):
                raise
            return getattr(self._as_text, name)

    def __dir__(self) -> list[str]:
        return dir(sys.modules.get("matplotlib.pyplot"))


class DeferPyplot(ast.NodeTransformer):
    """Changes a cell's `import matplotlib.pyplot as plt` so that it needs no matplotlib yet."""

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        for index, statement in enumerate(cell.body):
            is_import = isinstance(statement, ast.Import)
            if is_import and ast.unparse(statement) == "import matplotlib.pyplot as plt":
                deferred = ast.ImportFrom(__name__, [ast.alias("plt")], level=0)
                cell.body[index] = ast.copy_location(deferred, statement)
        return ast.fix_missing_locations(cell)


plt = _Pyplot()
