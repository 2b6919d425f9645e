"""Run one notebook in IPython, as JupyterLite's kernel does, and move each explorer's controls."""

import json
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import ipywidgets
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from ensemble_lab._grader.notebook.downloads import Downloader
from ensemble_lab._grader.notebook.pyplot import DeferPyplot

_TROUBLE = "no longer holds", "FAIL", "Not answered", "This cell needs", "Nothing was checked"

_ON_DEMAND = {"matplotlib", "pandas", "scipy", "sklearn"}


class _Installed(PathFinder):
    """In a browser, these packages are not there until they have been downloaded."""

    absent = set(_ON_DEMAND)

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in cls.absent else super().find_spec(name, path, target)

    @classmethod
    def download(cls, name):
        cls.absent -= {name}
        return True


def move_controls(explorer):
    _, *controls, view, _ = explorer.children
    for control in controls:
        before = view.value
        control.index = 0 if control.index else len(control.options) - 1
        assert view.value != before and "data:image/webp" in view.value, control.description


def main(path):
    shell = InteractiveShell.instance()
    shell.enable_gui = lambda gui=None: None
    shell.ast_transformers.append(DeferPyplot())
    sys.path.append("")
    sys.meta_path[sys.meta_path.index(PathFinder)] = _Installed
    sys.meta_path.append(Downloader({name: name for name in _ON_DEMAND}.get, _Installed.download))
    explorers = []
    ipywidgets.VBox._ipython_display_ = lambda box: explorers.append(box)
    cells = json.loads(path.read_text("utf-8"))["cells"]
    pictures = 0
    for code in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        if "check_notebook(" in code:  # It would run everything again.
            continue
        with capture_output() as shown:
            result = shell.run_cell(code)
        said = shown.stdout + "".join(str(output.data) for output in shown.outputs)
        sound = result.success and not shown.stderr and not any(word in said for word in _TROUBLE)
        assert sound, f"{path.name}:\n{code}\n{shown.stderr}{said[:3000]}"
        assert "criteria met" not in said or pictures or "matplotlib" in _Installed.absent, code
        pictures += said.count("image/")
    for explorer in explorers:
        move_controls(explorer)
    assert pictures or explorers, f"{path.name} drew nothing"
    print(f"{path.name}: {pictures} pictures, {len(explorers)} explorers")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
