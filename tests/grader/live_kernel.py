"""Runs notebooks from top to bottom under IPython, as a student's kernel does.

Each runs in a process forked for it, and what its cells printed is left in `NAME.printed`. The
last cell finds no psutil, as in a browser, so it has to do its check without a worker.
"""

import io
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path


def run(shell, path):
    os.chdir(path.parent)
    sys.path.insert(0, "")
    printed = {"cells": "", "last cell": "", "errors": []}
    for cell in json.loads(path.read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            with redirect_stdout(io.StringIO()) as output:
                result = shell.run_cell("".join(cell["source"]), store_history=True)
            printed["last cell" if cell["id"] == "hand-in" else "cells"] += output.getvalue()
            if not result.success:
                printed["errors"].append(repr(result.error_before_exec or result.error_in_exec))
    path.with_suffix(".printed").write_text(json.dumps(printed), "utf-8")


def main(paths):
    sys.modules.update(psutil=None, rfc3987_syntax=None)
    import matplotlib.pyplot  # noqa: F401
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    from ensemble_lab._grader.assignments.suite import Suite
    from ensemble_lab._grader.notebook import hand_in
    from ensemble_lab._grader.runner.outline import reference_outline
    from tests.grader.notebooks import short_voting

    hand_in.released_notebook = short_voting
    Suite("voting"), reference_outline()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    for path in paths:
        if (child := os.fork()) == 0:
            try:
                run(shell, Path(path))
            finally:
                os._exit(0)
        os.waitpid(child, 0)


if __name__ == "__main__":
    main(sys.argv[1:])
