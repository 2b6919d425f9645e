"""Run every notebook, plots included, on CPython with the versions that Pyodide's CDN serves.

    python -m tests.teaching.lite.run_on_cpython PYTHON [NOTEBOOK]...

PYTHON is an interpreter of Pyodide's version. Its environment gets the packages of Pyodide's lock
file that the site loads, and the site's wheels. This stands in for drawing in a browser, which
cannot be tested: PyPI has no matplotlib for WebAssembly.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION
from myst_nb.core.read import read_myst_markdown_notebook

from ensemble_lab._grader.assignments.exercise import assignments
from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._teaching.site.lite.release import AT_START, ON_DEMAND, with_dependencies
from ensemble_lab._teaching.site.lite.wheels import write_wheels
from tests.grader.notebooks import solved
from tests.teaching.lite.pyodide import BUILD, UNUSED, published_packages, run_quietly

_PLAYER = Path(__file__).with_name("inside") / "play_notebook.py"


def _environment(python, wheels):
    """The interpreter of an environment that has what the browser has, and nothing else."""
    packages = published_packages()
    names = sorted(with_dependencies(packages, AT_START + ON_DEMAND) - {"micropip", *UNUSED})
    # JupyterLite's kernel has a stand-in for pexpect, which IPython imports.
    pins = [f"{name}=={packages[name]['version']}" for name in names] + ["pexpect", "ptyprocess"]
    folder = BUILD / f"like-pyodide-{hashlib.sha256(repr(pins).encode()).hexdigest()[:8]}"
    inside = folder / "bin" / "python"
    run_quietly(python, "-m", "venv", "--without-pip", folder)
    install = [sys.executable, "-m", "pip", "--python", inside, "install", "--no-deps"]
    run_quietly(*install, *pins)
    run_quietly(*install, "--force-reinstall", *wheels)
    return inside


def _notebooks():
    notebooks = {name: solved(name) for name in assignments()}
    for name, _ in CHAPTERS:
        text = (content_root() / "book" / f"{name}.md").read_text("utf-8")
        notebooks[name] = read_myst_markdown_notebook(text)
    return notebooks


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("python", help=f"a CPython {PYODIDE_PYTHON_VERSION}")
    parser.add_argument("names", nargs="*", help="such as voting or 01-crowds (default: all)")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    version = subprocess.check_output([args.python, "--version"], text=True)
    if not version.startswith(f"Python {PYODIDE_PYTHON_VERSION}."):
        parser.error(f"Pyodide has Python {PYODIDE_PYTHON_VERSION}, and this is {version}")
    notebooks = _notebooks()
    settings = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(args.jobs) as pool:
        python = _environment(args.python, write_wheels(Path(work, "wheels")))

        def play(name):
            path = Path(work, name, f"{name}.ipynb")
            path.parent.mkdir()
            path.write_text(json.dumps(notebooks[name]), encoding="utf-8")
            env = os.environ | settings | {"IPYTHONDIR": str(path.parent)}
            command = [python, "-P", _PLAYER, path.name]
            return subprocess.run(command, cwd=path.parent, env=env).returncode

        return int(any(list(pool.map(play, args.names or notebooks))))


if __name__ == "__main__":
    sys.exit(main())
