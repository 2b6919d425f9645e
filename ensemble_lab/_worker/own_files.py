"""In the worker: a `/tmp` of its own, for code that names that folder.

Python's file functions are wrapped, so that a path in a shared temporary folder leads into the
worker's home. In a confined worker they also report what it may not read as missing, since
libraries expect to be able to read a file that exists. This is a convenience and not a guard.
"""

import builtins
import errno
import functools
import io
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any

_SHARED = ("/tmp/", "/var/tmp/", "/dev/shm/")
_TAKE_ONE_PATH = """
    access chdir chmod getxattr listdir listxattr lstat mkdir mkfifo open readlink remove rmdir
    scandir setxattr stat statvfs unlink utime
"""
_TAKE_TWO_PATHS = "link rename replace symlink"
_PATH_KEYWORDS = ("file", "path", "src", "dst")


class _Paths:
    """Says where each path leads. Every name of a folder here ends in a slash."""

    def __init__(self, home: str, shown: list[str] | None) -> None:
        self.home = home
        self.confined = shown is not None
        self.kept = tuple(f"{path}/" for path in [home, *(shown or [])])

    def real(self, given: Any) -> Any:
        if not isinstance(given, str | bytes | os.PathLike):
            return given
        name = os.fsdecode(given)
        if not name.startswith("/"):
            return given
        path = os.path.join(os.path.normpath(name), "")
        if path.startswith(self.kept):
            return given
        if path in _SHARED:
            return self._in_home(given, name)
        if any(kept.startswith(path) for kept in self.kept):
            return given
        for shared in _SHARED:
            if path.startswith(shared) and (self.confined or not _in_a_folder_of(shared, path)):
                return self._in_home(given, name)
        if self.confined and not path.startswith("/dev/"):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        return given

    def _in_home(self, given: Any, name: str) -> str | bytes:
        moved = self.home + name
        return os.fsencode(moved) if isinstance(given, bytes) else moved


def _in_a_folder_of(shared: str, path: str) -> bool:
    """Unconfined code may mean a folder that is really there, such as a course."""
    first = path.removeprefix(shared).partition("/")[0]
    return _really_accessible(f"{shared}{first}/", os.F_OK)


_really_accessible = os.access
_paths: _Paths | None = None


class _Wrapped:
    """A file function. Like the built-in one, it does not become a method inside a class."""

    def __init__(self, function: Callable[..., Any], module: str, n_paths: int) -> None:
        functools.update_wrapper(self, function)
        self.__module__ = module
        self.function, self.n_paths = function, n_paths

    def __reduce__(self) -> str:
        return self.function.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _paths is None:
            return self.function(*args, **kwargs)
        try:
            args = (*map(_paths.real, args[: self.n_paths]), *args[self.n_paths :])
            kwargs |= {key: _paths.real(kwargs[key]) for key in _PATH_KEYWORDS if key in kwargs}
            return self.function(*args, **kwargs)
        except OSError as error:
            name = self.function.__name__
            if name == "access":
                return False
            if name in ("rename", "replace") and error.errno == errno.EXDEV and len(args) == 2:
                return _copy_and_remove(*args)
            raise


def _copy_and_remove(source: Any, target: Any) -> None:
    """Before Linux 5.19, Landlock lets nothing be renamed into another folder."""
    if os.path.isdir(source):
        shutil.copytree(source, target, symlinks=True)
        shutil.rmtree(source)
    else:
        shutil.copy2(source, target, follow_symlinks=False)
        os.remove(source)


def wrap_file_functions() -> None:
    """Call this before importing libraries, which keep references to these functions."""
    if sys.platform == "win32":
        return
    vars(builtins)["open"] = vars(io)["open"] = _Wrapped(io.open, "io", 1)
    features = os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks
    for n_paths, names in (1, _TAKE_ONE_PATH), (2, _TAKE_TWO_PATHS):
        for name in vars(os).keys() & names.split():
            function = vars(os)[name]
            vars(os)[name] = _Wrapped(function, "os", n_paths)
            for functions in features:
                if function in functions:
                    functions.add(vars(os)[name])


def start_moving(home: str, shown: list[str] | None) -> None:
    """From now on, the wrapped functions lead into `home`."""
    global _paths
    if sys.platform != "win32":
        for shared in _SHARED:
            os.makedirs(home + shared, exist_ok=True)
        _paths = _Paths(home, shown)
