"""On Linux: a process that imports the libraries once, then forks a worker for each notebook.

The template never runs or reads a student's code, so every worker starts from the same state.
Between the two stands a supervisor, which leaves none of the worker's processes or files behind.
"""

import ctypes
import gc
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ensemble_lab._worker.place import Place
from ensemble_lab._worker.worker import Worker

# From <linux/prctl.h>.
_SET_PARENT_DEATH_SIGNAL = 1
_SET_DUMPABLE = 4
_SET_CHILD_SUBREAPER = 36
#: The judge stops a worker long before it has this many more processes and threads.
_SPARE_TASKS = 2048


def serve(worker: Worker, control_fd: int, place: Place) -> NoReturn:
    """For each socket that the judge sends, run a worker on it until the judge says stop."""
    control = socket.socket(fileno=control_fd)
    restrictions = None
    if place.shown is not None:
        restrictions = import_module("ensemble_lab._worker.restrictions").Restrictions(place)
        import_module("ensemble_lab._worker.own_processes")

    def work(channel: int) -> None:
        control.close()
        os.setsid()
        _set_option(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        _set_option(_SET_DUMPABLE, 1)
        _limit_tasks()
        if restrictions:
            restrictions.apply()
        place.enter()
        os.dup2(1, 2)
        worker.serve(channel, os.dup(channel))

    worker.warm_up()
    _set_option(_SET_DUMPABLE, 0)  # No worker can then open this process's memory.
    _remove(place.home)
    gc.collect()
    gc.freeze()  # Otherwise each worker's first collection copies every page.
    with suppress(ConnectionError):
        while True:
            control.sendall(b".")
            _, channels, _, _ = socket.recv_fds(control, 1, 1)
            if not channels:
                break
            supervisor = _fork(_supervise, work, control, channels[0], place)
            os.close(channels[0])
            if os.waitpid(supervisor, 0)[1]:
                break  # What it left behind must not reach the next worker.
    _remove(place.root)
    os._exit(0)


def _fork(task: Callable[..., None], *arguments: object) -> int:
    """Run a task in a new process, and return its id."""
    if pid := os.fork():
        return pid
    try:
        task(*arguments)
        os._exit(0)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)


def _supervise(
    work: Callable[[int], None], control: socket.socket, channel: int, place: Place
) -> None:
    """Start a worker, and end it and all that it started when the judge speaks or dies."""
    _set_option(_SET_CHILD_SUBREAPER, 1)
    os.mkdir(place.home)
    os.mkfifo(place.signals)
    worker = _fork(work, channel)
    try:
        os.close(channel)
        signals = os.open(place.signals, os.O_RDWR | os.O_NONBLOCK)
        while control.fileno() not in select.select([control.fileno(), signals], [], [])[0]:
            _send_signals(signals, worker)
        with suppress(ConnectionError):
            control.recv(1)
    finally:
        _end_processes(worker)
        _remove(place.home)
        os.unlink(place.signals)


def _send_signals(requests: int, worker: int) -> None:
    """Each line is a process and a signal. Only the worker's own processes are sent one."""
    for line in os.read(requests, 2**16).splitlines():
        with suppress(ValueError, OverflowError, OSError):
            pid, number = map(int, line.split())
            if pid > 0 and os.getpgid(pid) == worker:
                os.kill(pid, number)


def _end_processes(worker: int) -> None:
    """A confined process cannot leave the worker's group. Any other becomes our child in time."""
    os.kill(worker, signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.killpg(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                import psutil

                for process in psutil.Process().children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()


def _remove(folder: str) -> None:
    os.chdir("/")
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # Its folders are locked, or nested too deeply for Python.
        subprocess.run(["chmod", "-R", "u+rwx", folder])
        subprocess.run(["rm", "-rf", folder], check=True)


def _limit_tasks() -> None:
    """The system counts all of an account's tasks, so the limit starts from those that exist."""
    import resource

    with suppress(ValueError, OSError):  # The system's own limit is lower.
        existing = Path("/proc/loadavg").read_text("ascii").split()[3].partition("/")[2]
        limit = int(existing) + _SPARE_TASKS
        resource.setrlimit(resource.RLIMIT_NPROC, (limit, limit))


def _set_option(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))
