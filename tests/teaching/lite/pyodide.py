"""A Pyodide for tests, put together from its makers' packages, since tests never use its CDN.

    python -m tests.teaching.lite.pyodide

The runtime comes from npm, and the packages from pip. The result is kept under `_build/`. It
differs from a real release in two ways. NumPy and rpds-py have other versions. And matplotlib,
pandas and scikit-learn are in its lock file but have no files, so they fail to download.
"""

import fcntl
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from ensemble_lab._teaching.site.lite.release import AT_START, with_dependencies

BUILD = Path(__file__).resolve().parents[3] / "_build"
#: The lock file as Pyodide's makers published it.
REAL_LOCK = "published-lock.json"
#: PyPI has no WebAssembly wheel of the versions in the lock file.
_OTHER_VERSIONS = {"numpy": "2.6.0", "rpds-py": "2026.12.2"}
#: The lock file lists these as dependencies. Nothing imports them, and PyPI has no wheel for them.
UNUSED = {"atomicwrites", "pyrsistent"}
_IN_NODE = """
import { loadPyodide } from "./pyodide.mjs";
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/release", process.cwd());
pyodide.runPython(process.argv[1]);
"""


def run_quietly(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr


def _assemble(work):
    run_quietly("npm", "pack", f"pyodide@{PYODIDE_VERSION}", cwd=work)
    with tarfile.open(next(work.glob("*.tgz"))) as archive:
        archive.extractall(work, filter="data")
    folder = work / "package"
    published = (folder / "pyodide-lock.json").read_bytes()
    (folder / REAL_LOCK).write_bytes(published)
    lock = json.loads(published)
    packages = lock["packages"]
    for package in packages.values():
        package["depends"] = [name for name in package["depends"] if name not in UNUSED]
    names = sorted(with_dependencies(packages, [*AT_START, "pytest"]))
    pins = [f"{name}=={_OTHER_VERSIONS.get(name, packages[name]['version'])}" for name in names]
    target = [f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32"]
    target += [f"--python-version={PYODIDE_PYTHON_VERSION}", "--only-binary=:all:", "--no-deps"]
    run_quietly(sys.executable, "-m", "pip", "download", *target, *pins, cwd=folder)
    for wheel in folder.glob("*.whl"):
        name, version = wheel.name.split("-")[:2]
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        entry = packages[name.lower().replace("_", "-")]
        entry.update(file_name=wheel.name, version=version, sha256=digest)
    (folder / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    return folder


def _kept(make, *recipe):
    """The folder that `make` fills, which is made on first use and when a recipe changes."""
    texts = [repr(AT_START).encode(), *(path.read_bytes() for path in (Path(__file__), *recipe))]
    folder = BUILD / f"pyodide-{PYODIDE_VERSION}-{hashlib.sha256(b''.join(texts)).hexdigest()[:8]}"
    BUILD.mkdir(exist_ok=True)
    with open(BUILD / "pyodide.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=BUILD) as work:
                make(Path(work)).rename(folder)
    return folder


def assembled():
    """The folder of this Pyodide."""
    return _kept(_assemble)


def precompiled():
    """The same with bytecode. It starts in half the time, so it is not the one to measure."""
    plain, script = assembled(), Path(__file__).with_name("inside") / "add_bytecode.py"

    def add_bytecode(work):
        folder = shutil.copytree(plain, work / "release")
        program = "--input-type=module", "--eval", _IN_NODE
        run_quietly("node", *program, script.read_text("utf-8"), cwd=folder)
        return folder

    return _kept(add_bytecode, script)


def published_packages():
    """The packages that Pyodide's CDN serves, by name."""
    return json.loads((assembled() / REAL_LOCK).read_bytes())["packages"]


if __name__ == "__main__":
    print(assembled())
