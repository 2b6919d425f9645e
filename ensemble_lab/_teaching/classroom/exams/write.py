"""Writing an exam's papers and keys to a folder, without losing any that were there."""

import re
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.exams.exam import Exam, draw_exam
from ensemble_lab._teaching.classroom.exams.pages import render
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.writing import whole_file

#: The course's folders whose files reach students.
_HANDED_OUT = ("source", "release", "submitted", "autograded", "feedback", "exports")
_PAGE = re.compile(r"(paper|key)-[A-Z]\.html")
#: A name that is one visible folder on Windows, macOS and Linux.
_FOLDER_NAME = re.compile(r'(?!\.)[^/\\:*?"<>|]+(?<!\.)')


class Written(NamedTuple):
    """What `write_exam` did. `earlier` is where it put the different pages that it found."""

    exam: Exam
    papers: list[Path]
    keys: list[Path]
    earlier: Path | None


def write_exam(
    course: Course,
    name: str,
    chapters: Iterable[int],
    versions: int = 1,
    minutes: int | None = None,
    out: Path | None = None,
    derivations: bool = True,
) -> Written:
    """Write each version's paper and key to `out`, or else to `exams/NAME` in the course."""
    exam = draw_exam(course.seed, name, chapters, versions, minutes, derivations)
    folder = _check_folder(course, out or _usual_folder(course, exam.name))
    papers, keys = (
        {folder / f"{kind}-{one.letter}.html": render(kind, exam, one) for one in exam.versions}
        for kind in ("paper", "key")
    )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may be outside the course.
    pages = {path: text.encode() for path, text in (papers | keys).items()}
    return Written(exam, list(papers), list(keys), _replace(folder, pages))


def _usual_folder(course: Course, name: str) -> Path:
    if not _FOLDER_NAME.fullmatch(name):
        raise UserError(f"{name!r} cannot be a folder's name. Choose another name, or give --out")
    return course.root / "exams" / name


def _check_folder(course: Course, out: Path) -> Path:
    folder = out.resolve()
    for path in folder, *folder.parents:
        if path.exists() and not path.is_dir():
            raise UserError(f"{path} is a file, and the exam needs a folder. Give another --out")
    for name in _HANDED_OUT:
        if folder.is_relative_to((course.root / name).resolve()):
            raise UserError(
                f"files in the course's {name}/ can reach students, so the keys must not go "
                "there. Give another --out"
            )
    return folder


def _replace(folder: Path, pages: dict[Path, bytes]) -> Path | None:
    """Write the pages. If any that are there would change or be left over, keep a copy of all."""
    found = [path for path in folder.glob("*") if _PAGE.fullmatch(path.name)]
    changes = any(path.read_bytes() != pages.get(path) for path in found)
    with ExitStack() as finished:  # Nothing is replaced until every page has been written.
        for path, data in pages.items():
            finished.enter_context(whole_file(path)).write_bytes(data)
        earlier = _keep(folder, found) if changes else None
    for path in set(found) - set(pages):
        path.unlink()
    return earlier


def _keep(folder: Path, paths: list[Path]) -> Path:
    names = (folder / f"earlier-{number}" for number in count(1))
    earlier = next(path for path in names if not path.exists())
    earlier.mkdir()
    for path in paths:
        with whole_file(earlier / path.name) as copy:
            shutil.copy2(path, copy)
    return earlier
