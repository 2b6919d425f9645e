"""Building the `lite/` folder: JupyterLite, the course's additions to its page, and the wheels."""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_KERNEL_PLUGIN_ID

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.site.lite.release import AT_START
from ensemble_lab._teaching.site.lite.wheels import write_wheels

_HERE = Path(__file__).parent
#: The JupyterLab extensions to include, by distribution. Others that are installed need a server.
_EXTENSIONS = {
    "jupyterlite-pyodide-kernel": "@jupyterlite/pyodide-kernel-extension",
    "jupyterlab_widgets": "@jupyter-widgets/jupyterlab-manager",
}
#: The kernel's own Python packages, by the names of their wheels.
_KERNEL_WHEELS = "ipykernel", "piplite", "pyodide_kernel"
_SETTINGS = {
    "appName": "Ensemble Lab",
    "exposeAppInBrowser": True,
    # Work is stored in IndexedDB. Which tabs were open is not, since each would start a Python.
    "enableMemoryStorage": True,
    "contentsStorageDrivers": ["asyncStorage"],
    "workspacesStorageDrivers": ["memoryStorageDriver"],
    "litePluginSettings": {PYODIDE_KERNEL_PLUGIN_ID: {"disablePyPIFallback": True}},
    # With one click, this would erase every notebook and its earlier versions.
    "disabledExtensions": ["@jupyterlite/application-extension:clear-browser-data"],
    "settingsOverrides": {
        "@jupyterlab/notebook-extension:tracker": {
            # Every cell is in the page, so that the browser's own search and print find it.
            "windowingMode": "none",
            # More than output.js lets through, so that its note and an error are never hidden.
            "maxNumberOutputs": 500,
        },
    },
}


def _scripts() -> list[Path]:
    return sorted([*_HERE.glob("*.js"), *_HERE.glob("*.css")])


def scripts_folder() -> str:
    """Named for its contents, so that a browser never mixes cached scripts with newer ones."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in _scripts())).hexdigest()[:12]


def _our_html(name: str) -> str:
    html = (_HERE / name).read_text(encoding="utf-8")
    return html.replace("course/", f"course/{scripts_folder()}/")


def _extension_folder(distribution: str, name: str) -> Path:
    files = metadata.files(distribution) or []
    about = next(path for path in files if path.match(f"labextensions/{name}/package.json"))
    return Path(about.locate()).resolve().parent


def _build_jupyterlite(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        settings = {"jupyter-lite-schema-version": 0, "jupyter-config-data": _SETTINGS}
        Path(work, "jupyter-lite.json").write_text(json.dumps(settings), encoding="utf-8")
        command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir=built"]
        command += ["--apps=lab", "--no-sourcemaps", "--ignore-sys-prefix"]
        for distribution, name in _EXTENSIONS.items():
            shutil.copytree(_extension_folder(distribution, name), Path(work, "chosen", name))
        command += [f"--FederatedExtensionAddon.extra_labextensions_path={Path(work, 'chosen')}"]
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UserError(f"JupyterLite did not build. --no-lite leaves it out.\n{done.stderr}")
        _add_to_page(Path(work, "built", "lab", "index.html"))
        shutil.copytree(Path(work, "built"), folder)


def _add_to_page(page: Path) -> None:
    html = page.read_text(encoding="utf-8")
    html = html.replace("<html>", '<html lang="en" data-content_root="../../">')
    html = html.replace("</body>", _our_html("bar.html") + "</body>")
    page.write_text(html, encoding="utf-8")


def _fingerprint() -> str:
    """Changes whenever JupyterLite's part of the folder would."""
    versions = " ".join(map(metadata.version, ["jupyterlite-core", *_EXTENSIONS]))
    sources = (_HERE / "app.py").read_bytes() + _our_html("bar.html").encode()
    return hashlib.sha256(versions.encode() + sources).hexdigest()


def _copy_kernel_wheels(folder: Path) -> list[Path]:
    kernel = "jupyterlite-pyodide-kernel"
    wheels = _extension_folder(kernel, _EXTENSIONS[kernel]).glob("static/pypi/*.whl")
    wanted = sorted(wheel for wheel in wheels if wheel.name.split("-")[0] in _KERNEL_WHEELS)
    return [Path(shutil.copy(wheel, folder)) for wheel in wanted]


def write_course(folder: Path, site: Path, pyodide: Path | None) -> None:
    """Write all that is ours to `folder`: the scripts, the wheels and a list of them."""
    wheels = [*write_wheels(folder), *_copy_kernel_wheels(folder)]
    scripts = folder / scripts_folder()
    scripts.mkdir()
    for path in _scripts():
        shutil.copy(path, scripts)
    if pyodide:
        shutil.copytree(pyodide, folder / "pyodide")
    notebooks = sorted([*site.glob("book/*.ipynb"), *site.glob("assignments/*.ipynb")])
    contents = {
        "pyodide": "pyodide/" if pyodide else f"{PYODIDE_CDN_URL}/",
        "packages": AT_START,
        "wheels": [wheel.name for wheel in wheels],
        "notebooks": {path.name: path.relative_to(site).as_posix() for path in notebooks},
    }
    (folder / "contents.json").write_text(json.dumps(contents, indent=1), encoding="utf-8")


def write_lite(site: Path, pyodide: Path | None = None) -> None:
    """Add `lite/` to a built site. `pyodide` is a release's folder, to host in place of the CDN."""
    folder = site / "lite"
    stamp = folder / ".fingerprint"
    if not stamp.is_file() or stamp.read_text(encoding="utf-8") != _fingerprint():
        shutil.rmtree(folder, ignore_errors=True)
        _build_jupyterlite(folder)
        stamp.write_text(_fingerprint(), encoding="utf-8")
    shutil.rmtree(folder / "course", ignore_errors=True)
    write_course(folder / "course", site, pyodide)
    (folder / "self-test.html").write_text(_our_html("self-test.html"), encoding="utf-8")
