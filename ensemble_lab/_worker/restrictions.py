"""On Linux: what confines a worker. It needs no privilege, and cannot be undone.

Landlock decides which files can be opened. A seccomp filter lists the system calls that can be
made, and so closes the network, other processes and whatever else Landlock leaves open. The filter
assumes the first version of Landlock, so it is the same on every kernel.
"""

import ctypes
import errno
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import landlock
import pyseccomp as seccomp
from landlock import FSAccess
from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

from ensemble_lab._worker.place import Place

_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
#: Each acts on the process itself or on what it has open, or is checked by Landlock.
_ALLOWED = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile splice
    copy_file_range close close_range dup dup2 dup3 pipe pipe2 fsync fdatasync ftruncate flock
    fadvise64 getdents getdents64 stat lstat fstat newfstatat statx statfs fstatfs access faccessat
    faccessat2 readlink readlinkat getcwd chdir fchdir umask creat mkdir mkdirat mknod mknodat rmdir
    unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat
    brk mmap mremap munmap mprotect madvise msync mincore membarrier memfd_create mbind
    get_mempolicy set_mempolicy
    fork vfork execve execveat exit exit_group wait4 waitid futex set_tid_address set_robust_list
    rseq arch_prctl restart_syscall sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max getpriority getcpu
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid getresgid
    getgroups getrlimit setrlimit getrusage times uname sysinfo getrandom
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    pause alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete
    time gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    sendto sendmsg recvfrom recvmsg shutdown getsockname getpeername getsockopt
"""
#: These report success and do nothing. Landlock does not check the first two lines, which
#: `shutil.copy` needs. The last would take a process out of the group that is killed at the end.
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat
    utime utimes futimesat utimensat
    setsid setpgid
"""
_UNSUPPORTED = "listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr fallocate"
_FILE_COMMANDS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW"
#: From <linux/sched.h>: every CLONE_NEW flag, and CLONE_PARENT.
_LEAVING_FLAGS = 0x7E020000 | 0x8000
#: From <linux/prctl.h>: PR_SET_NAME and PR_GET_NAME.
_THREAD_NAMES = (15, 16)
_CAPABILITY_VERSION = 0x20080522


class Restrictions:
    """Prepared once in the template, and applied in each worker."""

    def __init__(self, place: Place) -> None:
        self.place = place
        shown = {Path(path).resolve() for path in place.shown or []}
        hidden = set(map(Path, place.hidden or []))
        self.rules = [rule for path in shown for rule in _read_rules(path, hidden)]
        imported_from = [*sys.path, *sys.modules["ensemble_lab"].__path__]
        # Python lists a folder to import from it, so the names in these can be read.
        self.rules += [(Path(f), FSAccess.READ_DIR) for f in imported_from if os.path.isdir(f)]
        self.filter = _system_call_filter()

    def apply(self) -> None:
        """Confine this process, which has one thread, and all that it starts."""
        try:
            self._restrict_files()
        except landlock.LandlockError:
            if not self.place.own_account:  # That alone keeps a worker from the grader's files.
                raise
        _drop_capabilities()
        for name in "kill", "tgkill":
            self.filter.add_rule(ALLOW, name, Arg(0, EQ, os.getpid()))
        self.filter.load()

    def _restrict_files(self) -> None:
        ctypes.set_errno(0)  # The binding takes any earlier error for its own.
        ruleset = landlock.Ruleset()
        for path, access in self.rules:
            with suppress(FileNotFoundError, PermissionError):
                ruleset.allow(path, rules=access)
        ruleset.allow(*_DEVICES, rules=FSAccess.READ_FILE)
        ruleset.allow(os.devnull, self.place.signals, rules=FSAccess.WRITE_FILE)
        ruleset.allow(self.place.home)
        ruleset.apply()


def _drop_capabilities() -> None:
    """Where the grader is root, its workers keep none of root's powers."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION)
    if os.geteuid() == 0 and ctypes.CDLL(None).capset(header, (ctypes.c_uint32 * 6)()) != 0:
        raise OSError("root's capabilities could not be dropped")


def _read_rules(path: Path, hidden: set[Path]) -> Iterator[tuple[Path, FSAccess]]:
    """Landlock has no exceptions, so a folder with a hidden one in it is allowed entry by entry."""
    if path in hidden or path.is_symlink():
        return
    if any(folder.is_relative_to(path) for folder in hidden):
        for entry in path.iterdir():
            yield from _read_rules(entry, hidden)
    elif path.is_dir():
        yield path, FSAccess.READ_FILE | FSAccess.EXECUTE | FSAccess.READ_DIR
    else:
        yield path, FSAccess.READ_FILE | FSAccess.EXECUTE


def _system_call_filter() -> seccomp.SyscallFilter:
    """Any other call is reported as unknown, upon which libraries fall back on an older one."""
    import fcntl
    import termios

    rules = seccomp.SyscallFilter(ERRNO(errno.ENOSYS))

    def add(action: int, names: str, *conditions: Arg) -> None:
        for name in names.split():
            with suppress(OSError):  # An older libseccomp does not know it, so it stays refused.
                rules.add_rule(action, name, *conditions)

    add(ALLOW, _ALLOWED)
    add(ERRNO(0), _IGNORED)
    add(ERRNO(errno.EOPNOTSUPP), _UNSUPPORTED)
    add(ERRNO(errno.EACCES), "socket")
    # A pair of datagram sockets could send to any address.
    add(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    add(ALLOW, "clone", Arg(0, MASKED_EQ, _LEAVING_FLAGS, 0))
    add(ALLOW, "prlimit64 sched_setaffinity", Arg(0, EQ, 0))
    add(ALLOW, "setpriority", Arg(0, EQ, os.PRIO_PROCESS), Arg(1, EQ, 0))
    # Before Linux 6.2, Landlock checks the emptying of a file only if it is opened for writing.
    for name, flags in ("open", 1), ("openat", 2):
        add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY))
        add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_WRONLY))
        add(ALLOW, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_RDWR))
    # Other commands would signal a process, make one wait for a file, or change a file's flags.
    for name in _FILE_COMMANDS.split():
        add(ALLOW, "fcntl", Arg(1, EQ, getattr(fcntl, f"F_{name}")))
    for name in "TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX":
        add(ALLOW, "ioctl", Arg(1, EQ, getattr(termios, name)))
    for option in _THREAD_NAMES:
        add(ALLOW, "prctl", Arg(0, EQ, option))
    with suppress(OSError):  # Without this, kernels before 5.16 slow a filtered process down.
        rules.set_attr(seccomp.Attr.CTL_SSB, 1)
    return rules
