"""In a browser, a package of Pyodide's is downloaded at the moment when Python imports it."""

import sys
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

#: What a library imports only when it is asked to draw, or for some statistics. Libraries also try
#: many packages that they can do without, and those are not downloaded for them.
_FOR_LIBRARIES = "matplotlib", "scipy"

#: The packages that could not be downloaded for the running cell. Each is tried once.
failed: set[str] = set()


def _library_is_importing() -> bool:
    frames = traceback.walk_stack(sys._getframe(2))
    files = (frame.f_code.co_filename for frame, _ in frames)
    importer = next(file for file in files if "importlib" not in file)
    return importer.startswith(sysconfig.get_path("purelib")) and "/ensemble_lab/" not in importer


@dataclass
class Downloader:
    """The last finder in `sys.meta_path`, so it is asked only for what is not installed."""

    #: The name of the package that has a module, if Pyodide has one.
    package_of: Callable[[str], str | None]
    #: Installs a package with its dependencies, and says whether it could.
    download: Callable[[str], bool]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = self.package_of(name) if path is None else None
        if not package or (name not in _FOR_LIBRARIES and _library_is_importing()):
            return None
        if package in failed or not self.download(package):
            failed.add(package)
            advice = "Check your connection, and run the cell again"
            raise ModuleNotFoundError(f"{package} could not be downloaded. {advice}", name=name)
        invalidate_caches()
        return PathFinder.find_spec(name)
