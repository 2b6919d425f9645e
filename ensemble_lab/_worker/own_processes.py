"""In a confined worker on Linux: `multiprocessing` and `subprocess` by the means that are left.

The system refuses such a worker the machine's `/dev/shm`, sockets, and signals to any other
process. So semaphores and shared memory become files in its home, a manager is reached through
named pipes, and the supervisor sends the signals.
"""

import _multiprocessing
import _posixshmem
import ctypes
import mmap
import multiprocessing
import os
import posix
import uuid
from multiprocessing import connection, util
from typing import Any, Self

_SEMAPHORE_BYTES = 64
_NAME_LENGTH = 32
_libc = ctypes.CDLL(None)


def _shared_file(name: str) -> str:
    """`own_files` leads this path into the worker's home."""
    return f"/dev/shm/{name.lstrip('/')}"


def _open_shared(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(_shared_file(name), flags, mode)


def _remove_shared(name: str) -> None:
    os.unlink(_shared_file(name))


class SemLock(_multiprocessing.SemLock):
    """Python's own semaphore, in the memory of a file."""

    name: str | None = None
    memory: mmap.mmap

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Self:
        with open(_shared_file(name), "xb") as file:
            file.write(bytes(_SEMAPHORE_BYTES))
        self = cls._rebuild(0, kind, maxvalue, name)
        _libc.sem_init(ctypes.c_void_p(self.handle), True, value)
        if unlink:
            _remove_shared(name)
            self.name = None
        return self

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Self:
        with open(_shared_file(name), "r+b") as file:
            memory = mmap.mmap(file.fileno(), _SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        self = super()._rebuild(address, kind, maxvalue, None)
        self.name, self.memory = name, memory
        return self


class _TwoPipes(connection.Connection):
    """A connection that reads from one named pipe and writes to another."""

    def __init__(self, reading: int, writing: int) -> None:
        super().__init__(reading)
        self._send = connection.Connection(writing)._send  # type: ignore[attr-defined]

    def close(self) -> None:
        super().close()
        self._send = None


class _Listener:
    """A named pipe, into which each client writes the name of its own two pipes."""

    _last_accepted = None

    def __init__(self, address: str, family: str, backlog: int = 1) -> None:
        os.mkfifo(address)
        self._address = address
        self.names = os.open(address, os.O_RDWR)

    def accept(self) -> _TwoPipes:
        name = _shared_file(os.read(self.names, _NAME_LENGTH).decode())
        return _TwoPipes(os.open(f"{name}.up", os.O_RDONLY), os.open(f"{name}.down", os.O_WRONLY))

    def close(self) -> None:
        os.close(self.names)
        os.unlink(self._address)


def _connect(address: str) -> _TwoPipes:
    name = uuid.uuid4().hex
    up, down = _shared_file(f"{name}.up"), _shared_file(f"{name}.down")
    os.mkfifo(up)
    os.mkfifo(down)
    try:
        _write_to_pipe(address, name)
        writing = os.open(up, os.O_WRONLY)
        return _TwoPipes(os.open(down, os.O_RDONLY), writing)
    finally:
        os.unlink(up)
        os.unlink(down)


def _write_to_pipe(path: str, text: str) -> None:
    """Fails at once if nobody reads the pipe."""
    pipe = posix.open(path, os.O_WRONLY | os.O_NONBLOCK)
    try:
        os.write(pipe, text.encode())
    finally:
        os.close(pipe)


def install(signals: str) -> None:
    """Put all of this in the place of the standard library's own."""
    worker = os.getpgid(0)

    def kill(pid: int, number: int, /) -> None:
        if pid > 0 and pid != worker and os.getpgid(pid) == worker:
            _write_to_pipe(signals, f"{pid:d} {number:d}\n")
        else:
            posix.kill(pid, number)

    replacements: dict[Any, dict[str, Any]] = {
        os: {"kill": kill},
        _multiprocessing: {"SemLock": SemLock, "sem_unlink": _remove_shared},
        _posixshmem: {"shm_open": _open_shared, "shm_unlink": _remove_shared},
        connection: {"SocketListener": _Listener, "SocketClient": _connect},
        # With the worker's own flag -S, a new Python would not run `sitecustomize`.
        util: {"_args_from_interpreter_flags": lambda: ["-B"]},
    }
    for module, names in replacements.items():
        vars(module).update(names)
    # A fork server, the default from Python 3.14, needs a socket. Forking does all that it does.
    contexts = vars(multiprocessing.context)["_concrete_contexts"]
    contexts["forkserver"] = contexts["fork"]
    vars(multiprocessing.context._default_context)["_default_context"] = contexts["fork"]
