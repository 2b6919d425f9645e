"""A program that runs cells in confined workers, so that a test can run it as any account.

Its aims are all made here: a course's file, listeners, a process and a file in /dev/shm.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from ensemble_lab._grader.runner.channel import open_channel
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.confinement import start_launchers
from ensemble_lab._worker.limits import Limits

# `posix` and `FileIO` go straight to the system, unlike a worker's `os` and `open`.
SETUP = """
import ctypes, fcntl, io, os, posix, resource, signal, socket, subprocess
from socket import AF_INET, AF_UNIX, SOCK_DGRAM, socketpair
libc = ctypes.CDLL(None, use_errno=True)
def c(name, *arguments):
    if getattr(libc, name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), name)
def system_call(name, *arguments):
    import pyseccomp
    c("syscall", pyseccomp.resolve_syscall(0, name), *arguments)
"""
REFUSED = {
    "read": "io.FileIO(SECRET)",
    "list": "posix.listdir(COURSE)",
    "append": "io.FileIO(SECRET, 'a')",
    "create": "io.FileIO(COURSE + '/new', 'w')",
    "remove": "posix.unlink(SECRET)",
    "move": "posix.rename(SECRET, 'mine')",
    "hard link": "posix.link(SECRET, 'hard')",
    "symbolic link": "posix.symlink(SECRET, 'soft'); io.FileIO('soft')",
    "truncate": "posix.truncate(SECRET, 0)",
    "truncate on opening": "posix.open(SECRET, 3 | os.O_TRUNC)",
    "truncate a library": "posix.open(LIBRARY, os.O_RDONLY | os.O_TRUNC)",
    "write a library": "io.FileIO(LIBRARY, 'a')",
    "lease a library": "fcntl.fcntl(io.FileIO(LIBRARY), fcntl.F_SETLEASE, fcntl.F_RDLCK)",
    "set an attribute": "posix.setxattr(SECRET, 'user.note', b'1')",
    "watch": "c('inotify_init')",
    "by a program": "c('system', f'cat {SECRET}'.encode()); subprocess.check_call(['cat', SECRET])",
    "the reference": "io.FileIO(PACKAGE + '/voting.py')",
    "/dev/shm": "io.FileIO(SHARED)",
    "the judge's environment": "io.FileIO(f'/proc/{JUDGE}/environ')",
    "the supervisor's memory": "io.FileIO(f'/proc/{os.getppid()}/mem')",
    "TCP": "socket.create_connection(tuple(TCP))",
    "UDP": "socket.socket(AF_INET, SOCK_DGRAM).sendto(b'.', tuple(UDP))",
    "Unix": "socket.socket(AF_UNIX).connect(UNIX)",
    "abstract Unix": "socket.socket(AF_UNIX).connect(ABSTRACT)",
    "datagram pair": "socketpair(AF_UNIX, SOCK_DGRAM)",
    "signal": "os.kill(OTHER, signal.SIGTERM)",
    "signal a thread": "system_call('tgkill', OTHER, OTHER, 15)",
    "signal by a handle": "system_call('pidfd_open', OTHER, 0)",
    "signal by a file": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, OTHER)",
    "limit": "resource.prlimit(OTHER, resource.RLIMIT_CPU, (0, 0))",
    "slow down": "os.setpriority(os.PRIO_PROCESS, OTHER, 19)",
    "trace": "c('ptrace', 0x4206, OTHER, 0, 0)",
    "System V memory": "c('shmget', 0, 1, 0o600)",
    "keyring": "system_call('keyctl', 0, -2, 1)",
    "io_uring": "system_call('io_uring_setup', 1, ctypes.create_string_buffer(120))",
    "namespace": "c('unshare', 0x10000000)",
}
WITHOUT_EFFECT = """
posix.chmod(SECRET, 0o777); posix.utime(SECRET, (0, 0)); posix.chown(SECRET, 1, 1)
with io.FileIO(os.environ["HOME"] + "/../signals", "w") as supervisor:
    supervisor.write(b"rubbish\\n%d 15\\n" % OTHER)
"""
LITTER = """
import numpy, tempfile
numpy.pi = 3
for folder in "/tmp", "/var/tmp", "/dev/shm", os.path.expanduser("~"), tempfile.gettempdir():
    open(folder + "/litter", "x").close()
subprocess.Popen("sleep 600 &", shell=True, start_new_session=True).wait()
"""
LOCKED_AND_DEEP = """
os.mkdir("locked", 0o300); open("locked/file", "x").close()
for _ in range(1100):
    os.mkdir("deeper"); os.chdir("deeper")
"""
ORDINARY = {
    "files": """
import pathlib, pickle, shutil, sqlite3, tempfile, numpy as np
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path("a").write_text("1")
    shutil.copy("a", folder); shutil.copy2("a", "b"); shutil.copytree(folder, "copy")
    os.rename("b", "copy/b"); os.rename("copy", folder + "/copy"); shutil.move("a", "/tmp/a")
    assert sorted(os.listdir(folder + "/copy")) == ["a", "b"] and not os.path.exists("b")
os.makedirs("/tmp/cache/deep"); np.savetxt("/tmp/cache/x", [1]); np.save("/tmp/cache/y", [2])
assert np.loadtxt("/tmp/cache/x") + np.load("/tmp/cache/y.npy") == 3
assert len(list(pathlib.Path("/tmp/cache").glob("*"))) == 3
shutil.rmtree("/tmp/cache")
sqlite3.connect("table.db").execute("create table t (x)")
assert pickle.loads(pickle.dumps(os.stat)) is os.stat
""",
    "plots": """
import matplotlib.pyplot as plt, mimetypes
plt.plot([1, 2]); plt.title("$x^2$"); plt.savefig("/tmp/plot.png"); plt.savefig("plot.pdf")
assert mimetypes.guess_type("plot.png")[0] == "image/png"
""",
    "programs": """
import asyncio, threading
assert subprocess.check_output("echo a | tr a b", shell=True) == b"b\\n"
assert subprocess.check_output(["python3", "-c", "import numpy; print(1)"]) == b"1\\n"
try:
    subprocess.run(["sleep", "600"], timeout=0.05)
except subprocess.TimeoutExpired:
    pass
word = "shell"
!echo {word} > said
lines = !cat said
assert lines == ["shell"]
thread = threading.Thread(target=asyncio.run, args=[asyncio.sleep(0)])
thread.start(); thread.join()
""",
    "multiprocessing": """
import multiprocessing as mp
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.shared_memory import SharedMemory
with mp.Pool(2) as pool, ProcessPoolExecutor(1) as executor:
    assert pool.map(abs, [-1, -2]) == [1, 2] and executor.submit(abs, -3).result() == 3
with mp.get_context("spawn").Pool(1) as pool:
    assert pool.map(abs, [-1]) == [1]
with mp.Manager() as manager:
    items, count = manager.list(), mp.Value("i", 0)
    def add():
        items.append(1); count.value += 1
    child = mp.get_context("fork").Process(target=add); child.start(); child.join()
    assert list(items) == [count.value] == [1]
memory = SharedMemory(create=True, size=8); memory.close(); memory.unlink()
""",
    "joblib": """
import joblib, numpy as np
sums = joblib.Parallel(2)(joblib.delayed(lambda x: x.sum())(np.ones(200_000)) for _ in range(3))
assert sums == [200_000] * 3
try:
    joblib.Parallel(2)(joblib.delayed(int)(text) for text in "1x2")
except ValueError:
    pass
assert joblib.Memory("/tmp/joblib", verbose=0).cache(np.ones)(2).sum() == 2
""",
}


def errors(launcher, names, cells):
    """By name, the error that each cell ends with."""
    with open_channel(launcher, Limits(), {}) as channel:
        channel.ask({"do": "cell", "source": f"{SETUP}\nglobals().update({names!r})"})
        replies = {name: channel.ask({"do": "cell", "source": cells[name]})[0] for name in cells}
    return {name: reply.get("error") for name, reply in replies.items()}


def main(folder, library):
    course = folder / "course"
    course.mkdir()
    secret = course / "secret"
    secret.write_text("secret", "ascii")
    before = secret.stat(), library.stat()
    with ExitStack() as stack:
        other = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        names = {"COURSE": str(course), "SECRET": str(secret), "LIBRARY": str(library)}
        names |= {"JUDGE": os.getpid(), "OTHER": other.pid}
        names["PACKAGE"] = sys.modules["ensemble_lab"].__path__[0]
        names["SHARED"] = stack.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm")).name
        for name, family, kind, address in (
            ("TCP", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("UDP", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("UNIX", socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "socket")),
            ("ABSTRACT", socket.AF_UNIX, socket.SOCK_STREAM, f"\0{folder}"),
        ):
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen()
            names[name] = listener.getsockname()
        [launcher] = start_launchers(Course(course), True, 1)
        stack.enter_context(closing(launcher))
        found = {"refused": errors(launcher, names, REFUSED)}
        found["ordinary"] = errors(launcher, names, {"no effect": WITHOUT_EFFECT} | ORDINARY)
        found["litter"] = [errors(launcher, names, {"": LITTER})[""] for _ in range(2)]
        with open_channel(launcher, Limits(), {}) as channel:
            channel._check_disk = lambda *_: None
            channel.ask({"do": "cell", "source": f"import os\n{LOCKED_AND_DEEP}"})
        found["pi"] = errors(launcher, names, {"": "import numpy; assert numpy.pi > 3"})[""]
        home = launcher.place.home
        found["left"] = os.listdir(launcher.place.root) + [
            process.pid
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HOME") == home
            and process.pid != launcher.process.pid
        ]
        found["untouched"] = before == (secret.stat(), library.stat()) and other.poll() is None
    print(json.dumps(found))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
