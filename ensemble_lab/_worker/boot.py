"""The worker's entry script: it makes an `ensemble_lab` that has no reference algorithm in it.

It is run by its path, since importing it would import the real package first.
"""

import os
import shutil
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType


def main(role: str, *font_lists: str) -> None:
    """Start a worker, or a template for workers, that talks over standard input and output."""
    channel = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    # Without its list of fonts, matplotlib spends seconds making another.
    for path in font_lists:
        shutil.copy(path, os.environ["MPLCONFIGDIR"])
    # As in a notebook's kernel, the standard library comes before the installed libraries.
    sys.path.sort(key=lambda folder: folder in os.environ["PYTHONPATH"].split(os.pathsep))
    package = sys.modules["ensemble_lab"] = ModuleType("ensemble_lab")
    package.__path__ = [str(Path(__file__).parents[1])]
    import_module("ensemble_lab._worker.own_files").wrap_file_functions()
    place = import_module("ensemble_lab._worker.place").Place.inherited()
    worker = import_module("ensemble_lab._worker.worker").Worker()
    if role == "worker":
        place.enter()
        os.dup2(nowhere, 2)
        worker.serve(*channel)
    else:
        os.close(channel[1])
        import_module("ensemble_lab._worker.template").serve(worker, channel[0], place)


if __name__ == "__main__":
    main(*sys.argv[1:])
