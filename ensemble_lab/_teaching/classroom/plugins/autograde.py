"""What `configure` plugs into `nbgrader autograde`, and so into formgrader's button."""

import atexit
import logging
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_notebook
from nbgrader.converters import Autograde
from nbgrader.converters.base import NbGraderException
from nbgrader.preprocessors import NbGraderPreprocessor

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.launch import Launcher, library_folders
from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.confinement import (
    NotConfined,
    describe,
    require_confinement,
    start_launchers,
)
from ensemble_lab._teaching.classroom.grade.ledger import open_ledger
from ensemble_lab._teaching.classroom.grade.submission import repair, run_and_record
from ensemble_lab._teaching.classroom.master import Master, load_master
from ensemble_lab._teaching.classroom.records import Record, mark_unfinished

#: Carries the record from nbgrader's first pass to its second, in the notebook's metadata.
_CARRIED = "ensemble_lab_record"
_LAUNCHERS = ExitStack()


def expect_one_notebook(notebooks: list[str], **_: Any) -> None:
    """Have nbgrader ask for NAME.ipynb, whatever the student called it; `Repair` finds it."""
    folder = Path(notebooks[0]).parent
    notebooks[:] = [str(folder / f"{folder.name}.ipynb")]


class SubmissionExporter(NotebookExporter):
    """Leaves the reading of a submitted file to `Repair`, since it may be no notebook at all."""

    def __init__(self, parent: Autograde, **options: Any) -> None:
        """nbgrader makes one as a run begins, so a refusal here leaves all earlier marks alone."""
        super().__init__(parent=parent, **options)
        try:
            course = Course.open(parent.coursedir.root)
            names = {Path(folder).name for folder in parent.assignments}
            for runs_code in {_master_of(course, name).runs_code for name in names}:
                unconfined = runs_code and course.students_code_may_use_this_account
                if runs_code and not unconfined:
                    _self_test(course)
                level = logging.WARNING if unconfined else logging.INFO
                parent.log.log(level, "%s", describe(course, runs_code))
        except UserError as error:
            parent.log.error("%s", error)
            raise NbGraderException(str(error)) from None

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        if Path(filename).parents[2].name == "submitted":
            return self.from_notebook_node(new_notebook(), resources, **options)
        return super().from_filename(filename, resources, **options)


class _Step(NbGraderPreprocessor):
    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        course = Course.open(self.config.CourseDirectory.root)
        name, student = (resources["nbgrader"][key] for key in ("assignment", "student"))
        try:
            return self.step(course, _master_of(course, name), student, nb), resources
        except BaseException as error:
            # nbgrader now deletes the autograded notebook, so no record may vouch for it.
            with suppress(OSError):
                mark_unfinished(course, name, student)
            if isinstance(error, OSError):
                _close_launchers()
            raise

    def step(self, course: Course, master: Master, student: str, nb: NotebookNode) -> NotebookNode:
        raise NotImplementedError


class Repair(_Step):
    """Finds the student's notebook and repairs it."""

    def step(self, course: Course, master: Master, student: str, nb: NotebookNode) -> NotebookNode:
        # nbgrader has copied whatever a link in the submission points to, and would hand it back.
        folder = course.submitted(master.name, student)
        for link in filter(Path.is_symlink, folder.rglob("*")):
            copy = course.autograded(master.name, student).parent / link.relative_to(folder)
            if copy.is_file():
                copy.unlink()
        notebook, record = repair(course, master, student)
        notebook.metadata[_CARRIED] = from_dict(record.to_json())
        return notebook


class Grade(_Step):
    """Runs the repaired notebook in a worker, and enters its marks."""

    def step(self, course: Course, master: Master, student: str, nb: NotebookNode) -> NotebookNode:
        record = Record.from_json(nb.metadata.pop(_CARRIED))
        launcher = _launcher(course, master.runs_code)
        with open_ledger(course, master) as ledger:
            mark_unfinished(course, master.name, student)
            run_and_record(course, master, nb, record, launcher)
            ledger.enter(nb, record)
        if not record.graded:
            self.log.warning("%s needs review: %s", student, record.cause)
        for flag in record.flags:
            self.log.warning("%s is flagged: %s", student, flag.words)
        return nb


def _master_of(course: Course, name: str) -> Master:
    return _master(course, name, folder_digest(course.source(name).parent))


@lru_cache(maxsize=1)
def _master(course: Course, name: str, source_digest: str) -> Master:
    return load_master(course, name)


def _self_test(course: Course) -> None:
    """Formgrader keeps a launcher between runs. If that one fails, a new one decides."""
    launcher = _launcher(course, True)
    try:
        require_confinement(launcher)
    except NotConfined:
        _close_launchers()
        _launcher(course, True)


def _launcher(course: Course, runs_code: bool) -> Launcher:
    # A launcher's workers cannot read a library that was installed after it started.
    installed = tuple(folder.stat().st_mtime_ns for folder in library_folders())
    return _kept_launcher(course, runs_code, installed)


@lru_cache(maxsize=4)
def _kept_launcher(course: Course, runs_code: bool, installed: tuple[int, ...]) -> Launcher:
    [launcher] = start_launchers(course, runs_code, 1)
    _LAUNCHERS.callback(launcher.close)
    return launcher


def _close_launchers() -> None:
    _kept_launcher.cache_clear()
    _LAUNCHERS.close()


atexit.register(_close_launchers)
