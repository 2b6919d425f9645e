"""Starting and ending worker processes."""

import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Protocol

import psutil

from ensemble_lab._grader.folders import PACKAGE
from ensemble_lab._grader.runner.macos import sandbox_command
from ensemble_lab._worker.place import Place

_INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT")
#: How long a template is given to end its worker and remove its files.
_CLEANING_SECONDS = 10
_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


class LaunchError(OSError):
    """The machine could not run a worker. It says nothing about the student's code."""


@dataclass
class Connection:
    """A running worker."""

    requests: IO[bytes]
    replies: IO[bytes]
    #: A process whose descendants include all of the worker's.
    pid: int
    #: The folder that holds all of the worker's files.
    home: str
    #: What the launcher's processes wrote while they started.
    log: IO[bytes]


@dataclass(frozen=True)
class OtherUser:
    """An account without privileges, to which a grader that runs as root hands its workers."""

    uid: int
    gid: int
    #: A copy of the parts of the package that a worker may see, which the account can read.
    package: Path


@dataclass(frozen=True)
class View:
    """What a confined worker may read: all that is in `shown`, but for what is in `hidden`."""

    shown: list[str]
    hidden: list[str]


class Launcher(Protocol):
    """Runs one worker at a time."""

    confined: bool

    def worker(self) -> AbstractContextManager[Connection]:
        """A new worker, which is killed on leaving."""

    def close(self) -> None:
        """End every process. It may be called from another thread."""


class Fresh:
    """Starts Python anew for each worker. It works anywhere, but can confine only on macOS."""

    def __init__(self, view: View | None = None) -> None:
        self.view = view
        self.confined = view is not None
        self.process: subprocess.Popen[bytes] | None = None
        self.closed = False

    @contextmanager
    def worker(self) -> Iterator[Connection]:
        with _new_place(self.view) as place, tempfile.TemporaryFile() as log:
            self._require_open()
            sandbox = sandbox_command(place) if self.confined else []
            process = self.process = _start("worker", place, subprocess.PIPE, log, sandbox)
            assert process.stdin and process.stdout
            try:
                yield Connection(process.stdin, process.stdout, process.pid, place.home, log)
            finally:
                _kill(process)
            self._require_open()

    def _require_open(self) -> None:
        if self.closed:
            raise LaunchError("grading was interrupted")

    def close(self) -> None:
        self.closed = True
        if self.process:
            _kill(self.process)


class Forked:
    """Forks each worker from a warm template, which saves about a second a notebook. Linux only."""

    def __init__(self, view: View | None = None, user: OtherUser | None = None) -> None:
        self.confined = view is not None
        self.ready = False
        self.resources = ExitStack()
        self.log = self.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.place = self.resources.enter_context(_new_place(view, user))
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = _start("template", self.place, theirs, self.log, user=user)

    @contextmanager
    def worker(self) -> Iterator[Connection]:
        if not self.ready:
            self._await_template()
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                socket.send_fds(self.control, [b"."], [theirs.fileno()])
            try:
                streams = ours.makefile("wb"), ours.makefile("rb")
                yield Connection(*streams, self.process.pid, self.place.home, self.log)
            finally:
                ours.shutdown(socket.SHUT_RDWR)
                with suppress(ConnectionError):
                    self.control.sendall(b".")
                self._await_template()

    def _await_template(self) -> None:
        with suppress(ConnectionError):
            self.ready = False
            self.ready = self.control.recv(1) == b"."
        if not self.ready:
            raise LaunchError(f"the process that starts workers has ended. {last_words(self.log)}")

    def close(self) -> None:
        with suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_CLEANING_SECONDS)
        _kill(self.process)
        self.control.close()
        self.resources.close()


def last_words(log: IO[bytes]) -> str:
    """The end of a launcher's log."""
    log.seek(0)
    return log.read()[-600:].decode("utf-8", "replace").strip()


def family(pid: int) -> list[psutil.Process]:
    """A process and all its descendants."""
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def interpreter() -> Path:
    """Python itself. A virtual environment's launcher may be a link that a worker cannot follow."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


@cache
def library_folders() -> list[Path]:
    """Where the libraries are installed, in search order. A checkout is not among them."""
    sites = {*site.getsitepackages(), site.getusersitepackages()}
    folders = [Path(entry) for entry in sys.path if entry in sites or entry.endswith("-packages")]
    for library in ("numpy", "matplotlib", "IPython"):
        if (spec := find_spec(library)) and spec.origin:
            folders.append(Path(spec.origin).parents[1])
    return list(dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir()))


@cache
def font_lists() -> list[Path]:
    """Matplotlib's lists of the machine's fonts."""
    import matplotlib

    folder = Path(matplotlib.get_cachedir()).resolve()
    if not any(folder.glob("fontlist-*.json")):
        import matplotlib.font_manager
    return sorted(folder.glob("fontlist-*.json"))


@contextmanager
def _new_place(view: View | None, user: OtherUser | None = None) -> Iterator[Place]:
    with tempfile.TemporaryDirectory(prefix="ensemble-lab-", ignore_cleanup_errors=True) as root:
        place = Place(os.path.realpath(root), own_account=bool(user), **vars(view) if view else {})
        os.mkdir(place.home)
        if user:
            for folder in place.root, place.home:
                os.chown(folder, user.uid, user.gid)
        yield place


def _start(
    role: str,
    place: Place,
    channel: Any,
    log: IO[bytes],
    sandbox: Sequence[str] = (),
    user: OtherUser | None = None,
) -> subprocess.Popen[bytes]:
    """Start Python with none of the instructor's environment, which may hold secrets."""
    home = place.home
    code = (user.package if user else PACKAGE) / "_worker"
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= dict.fromkeys(_ONE_THREAD, "1")
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "IPYTHONDIR"), home)
    environment |= {
        "MPLCONFIGDIR": home,
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(map(str, [code / "startup", *library_folders()])),
        "PYTHONUTF8": "1",
        **place.environment(),
    }
    if place.shown is not None:  # Any other folder would offer programs that cannot start.
        environment["PATH"] = os.pathsep.join([str(interpreter().parent), os.defpath])
    account: dict[str, Any] = {}
    if user:
        account = {"user": user.uid, "group": user.gid, "extra_groups": []}
    return subprocess.Popen(
        [*sandbox, interpreter(), "-S", "-P", "-B", code / "boot.py", role, *font_lists()],
        stdin=channel,
        stdout=channel,
        stderr=log,
        env=environment,
        cwd=home,
        start_new_session=True,
        **account,
    )


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is not None:
        return
    for member in family(process.pid):
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # It reaches those whose parent ended.
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
