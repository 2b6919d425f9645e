"""Running a notebook from a clean start where no worker can be started, as in a browser.

The cells get a namespace of their own, and the open notebook's names are left alone. The time
limit holds. The limits on memory and files do not, and the real reference can be imported.
"""

import ast
import linecache
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from IPython import get_ipython
from IPython.core.inputtransformer2 import TransformerManager
from IPython.utils.capture import capture_output

from ensemble_lab._grader.notebook.browser import IN_BROWSER
from ensemble_lab._grader.notebook.pyplot import DeferPyplot
from ensemble_lab._grader.notebook.settings import NotebookSettings
from ensemble_lab._worker.check_name import CheckName
from ensemble_lab._worker.limits import Limits
from ensemble_lab._worker.questions import Questions
from ensemble_lab._worker.student_code import Discard, describe, no_keyboard
from ensemble_lab._worker.time_limit import TimeLimit

#: Python is slower in a browser, so an experiment that fits grading's limit may need longer there.
_BROWSER_SLOWDOWN = 3
_INSTALL = re.compile(r"^([ \t]*)[%!](?:pip|conda|mamba)\b.*$", re.MULTILINE)


class _Magics:
    """Takes IPython's place in a plain Python process. The code under a cell magic still runs."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        if name in ("time", "capture"):
            exec(TransformerManager().transform_cell(cell), self.namespace)

    def __getattr__(self, name: str) -> Any:
        return lambda *args, **kwargs: None


class SameProcessKernel:
    """Answers the judge's requests as a worker does."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder = folder.resolve()
        self.check_seconds = limits.cpu_seconds
        self.limits = limits
        if IN_BROWSER:
            self.limits = replace(limits, cpu_seconds=_BROWSER_SLOWDOWN * limits.cpu_seconds)
        self.settings = NotebookSettings()
        self.module = ModuleType("__main__")
        self.namespace = vars(self.module)
        shell = get_ipython() or _Magics(self.namespace)
        self.namespace.update(get_ipython=lambda: shell, input=no_keyboard)
        self.namespace.update(exit=sys.exit, quit=sys.exit)
        self.questions = Questions(self.namespace, CheckName(lambda *args, **kwargs: None))

    def ask(self, request: dict[str, Any], payload: bytes = b"") -> tuple[dict[str, Any], bytes]:
        """The reply and the observation."""
        with self._surroundings():
            if request["do"] == "cell":
                return self._cell(request), b""
            if request["do"] == "reach_test":
                self.questions.reach_test(request["question"])
                return {}, b""
            seconds = min(request["seconds"], self.check_seconds)
            return {}, self.questions.observe(payload, seconds, request["follow_up"])

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        """The process as a worker's code finds it, with every output dropped."""
        with ExitStack() as stack:
            stack.enter_context(self.settings.in_force())
            stack.enter_context(chdir(self.folder))
            stack.enter_context(patch.object(sys, "path", [*sys.path, str(self.folder)]))
            stack.enter_context(patch.dict(os.environ, NBGRADER_EXECUTION="autograde"))
            stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
            sys.modules["__main__"] = self.module
            if shell := get_ipython():  # Magics such as %%time run code in the shell's namespace.
                stack.enter_context(capture_output())
                for name, value in ("user_module", self.module), ("user_ns", self.namespace):
                    stack.callback(setattr, shell, name, getattr(shell, name))
                    setattr(shell, name, value)
            stack.enter_context(redirect_stdout(Discard()))
            stack.enter_context(redirect_stderr(Discard()))
            stack.callback(_close_figures)
            yield

    def _cell(self, request: dict[str, Any]) -> dict[str, Any]:
        if request.get("unless_defined") in self.namespace:
            return {}
        reply: dict[str, Any] = {}
        with TimeLimit(request.get("seconds", self.limits.cpu_seconds)) as limit:
            try:
                for statement in _compiled(request["source"]):
                    try:
                        exec(statement, self.namespace)
                    except Exception as error:
                        if not request.get("go_on"):
                            raise
                        reply.setdefault("error", describe(error))
            except (Exception, SystemExit) as error:
                reply.setdefault("error", describe(error))
        return {"timed_out": limit.where} if limit.expired else reply


def _compiled(source: str) -> list[Any]:
    """Each statement of a cell, as code whose lines can be shown in an error."""
    python = TransformerManager().transform_cell(_INSTALL.sub(r"\1pass", source))
    filename = f"<cell-{hash(python):x}>"
    linecache.cache[filename] = (len(python), None, python.splitlines(keepends=True), filename)
    tree = ast.parse(python, filename)
    statements = (DeferPyplot().visit(tree) if IN_BROWSER else tree).body
    return [compile(ast.Module([one], []), filename, "exec") for one in statements]


def _close_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
