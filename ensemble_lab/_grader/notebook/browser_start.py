"""Starting JupyterLite's kernel with the course's additions. `site/lite/worker.js` calls this."""

import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from ensemble_lab._grader.notebook import downloads as _downloads
from ensemble_lab._grader.notebook.pyplot import DeferPyplot


def _import_kernel() -> Any:
    """JupyterLite's IPython shell. IPython's terminal is left out: it takes half of the time."""
    name = "IPython.terminal.embed"
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name])["embed"] = None
    shell = import_module("pyodide_kernel").ipython_shell
    del sys.modules[name]
    return shell


def _sleep(seconds: float) -> None:
    """Stop can end this, where it cannot end Pyodide's own `time.sleep`."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def _before_cell(*_: Any) -> None:
    _downloads.failed.clear()  # The connection may be back.
    sys.path_importer_cache.pop(os.getcwd(), None)  # Python cannot tell when a file is added there.


def start(package_of: Callable[[str], str | None], download: Callable[[str], bool]) -> None:
    """Make the shell that runs the cells. See `Downloader` for the arguments."""
    shell = _import_kernel()
    shell.Completer.use_jedi = False  # Tab completes names without it, and far sooner.
    shell.ast_transformers.append(DeferPyplot())
    shell.events.register("pre_run_cell", _before_cell)
    time.sleep = _sleep  # type: ignore[assignment]
    sys.meta_path.append(_downloads.Downloader(package_of, download))
