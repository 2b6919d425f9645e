"""Writing a file whole or not at all, and a set of files all or none."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ensemble_lab._grader.errors import UserError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a hidden path to write to, which replaces `path` only if the block ends without error.

    A full disk's error names no file, so it is raised again with the name of this one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:40]}.{os.getpid()}.partial")
    try:
        yield partial
        os.replace(partial, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that a reader, or a later run, finds all of it or none."""
    with whole_file(path) as partial:
        partial.write_bytes(data)


@contextmanager
def all_or_none(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Give a hidden folder to write in. Its files then take the place of all `names` in `folder`.

    After an error, `folder` is as it was. Every old file leaves before a new one comes, so that
    even a killed run leaves no mixture of the two.
    """
    present = [folder / name for name in names if (folder / name).exists()]
    aside = folder / f".files.{os.getpid()}.partial"
    new, old = aside / "new", aside / "old"
    try:
        for path in present:
            if path.is_dir():
                raise UserError(f"{path} is a folder. Move it away, and try again.")
            os.replace(path, path)  # On Windows this finds an open file before the work is done.
        shutil.rmtree(aside, ignore_errors=True)
        new.mkdir(parents=True)
        old.mkdir()
        yield new
        moves = [(path, old / path.name) for path in present]
        _move_all(moves + [(path, folder / path.name) for path in sorted(new.iterdir())])
    except OSError as error:
        raise UserError(_why_unchanged(folder, old, error)) from None
    else:
        for left_over in folder.glob(".files.*.partial"):  # by this run, and by any that was killed
            shutil.rmtree(left_over, ignore_errors=True)
    finally:
        if not any(old.glob("*")):
            shutil.rmtree(aside, ignore_errors=True)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make each move, or take back those that were made."""
    with ExitStack() as undo:
        for source, target in moves:
            os.replace(source, target)
            undo.callback(os.replace, target, source)
        undo.pop_all()


def _why_unchanged(folder: Path, old: Path, error: OSError) -> str:
    cause = error.strerror or str(error)
    if error.filename:
        cause = f"{Path(error.filename).name}: {cause}"
    if isinstance(error, PermissionError):
        cause += ". If another program, such as Excel, has it open, close it and try again"
    if any(old.glob("*")):
        return f"the files in {folder} could not be replaced. The old ones are in {old}. {cause}."
    return f"no file in {folder} was changed. {cause}."
