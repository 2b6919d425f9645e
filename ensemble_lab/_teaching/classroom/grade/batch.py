"""Grading a class: several workers, one writer."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from queue import SimpleQueue

from nbformat import NotebookNode
from nbgrader.utils import rmtree
from tqdm import tqdm

from ensemble_lab._engine.threads import usable_cores
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.launch import Launcher
from ensemble_lab._grader.runner.reading import printable
from ensemble_lab._grader.runner.repair import repair_notebook
from ensemble_lab._teaching.classroom.deadlines import read_deadlines, settle
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.confinement import describe, start_launchers
from ensemble_lab._teaching.classroom.grade.judging import judge
from ensemble_lab._teaching.classroom.grade.ledger import Ledger, open_ledger
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from ensemble_lab._teaching.classroom.grade.rescoring import rescore, write_notebook
from ensemble_lab._teaching.classroom.grade.submission import (
    exchange_files,
    repair,
    run_and_record,
    supporting_files,
)
from ensemble_lab._teaching.classroom.master import Master, load_master
from ensemble_lab._teaching.classroom.records import Record, is_stale, mark_unfinished, read_record
from ensemble_lab._teaching.classroom.writing import write_atomically


@dataclass
class Summary:
    """What a run did. The outcome of each submission is in its record."""

    students: list[str]
    #: Those who were graded in this run; the others had not changed.
    graded: list[str] = field(default_factory=list)
    #: How their code was confined, in a sentence; empty if nobody was graded.
    confinement: str = ""
    #: A sentence on each of the instructor's files that is not put beside the notebooks.
    kept_back: list[str] = field(default_factory=list)
    penalties: dict[str, float] = field(default_factory=dict)
    #: Test cells in which the instructor's own answers lose marks, and why.
    model_failures: dict[str, str] = field(default_factory=dict)


def grade_class(
    course: Course, name: str, jobs: int | None = None, force: bool = False, progress: bool = False
) -> Summary:
    """Grade each submission that is new, or whose files, checks or settings have changed."""
    read_deadlines(course.root)
    master = load_master(course, name)
    summary = Summary(course.students(name), kept_back=master.kept_back)
    for student in summary.students:
        if student != printable(student):
            raise UserError(
                f"the folder submitted/{printable(student)} has a garbled name: rename it"
            )
    with one_writer(course), open_ledger(course, master) as ledger:
        entered = rescore(ledger)
        summary.graded = [
            student
            for student in summary.students
            if force or student not in entered or _outdated(course, master, student)
        ]
        if summary.graded:
            _grade(ledger, summary, min(jobs or usable_cores(), len(summary.graded)), progress)
        summary.penalties = settle(ledger.gradebook, course.root, name)
    return summary


def _outdated(course: Course, master: Master, student: str) -> bool:
    record = read_record(course, master.name, student)
    return (
        record is None
        or record.grader_digest != master.digest
        or not (record.confined or course.students_code_may_use_this_account)
        or is_stale(course, master.name, record)
        or not course.autograded(master.name, student).is_file()
    )


def _grade(ledger: Ledger, summary: Summary, jobs: int, progress: bool) -> None:
    """Threads repair and mark, their workers run the code, and only this thread writes."""
    course, master = ledger.course, ledger.master
    idle: SimpleQueue[Launcher] = SimpleQueue()

    def with_launcher(task: Callable[..., object], *args: object) -> object:
        launcher = idle.get()
        try:
            return task(course, master, *args, launcher)
        finally:
            idle.put(launcher)

    launchers = start_launchers(course, master.runs_code, jobs)
    pool = ThreadPoolExecutor(jobs)
    bar = tqdm(total=len(summary.graded), desc=master.name, unit="submission", disable=not progress)
    try:
        summary.confinement = describe(course, master.runs_code)
        for launcher in launchers:
            idle.put(launcher)
        model: Future = pool.submit(with_launcher, _try_model_answers)
        waiting = iter(summary.graded)
        running: set[Future] = set()
        while True:  # Only a few submissions are in hand at a time, however large the class.
            for student in islice(waiting, 2 * jobs - len(running)):
                running.add(pool.submit(with_launcher, _grade_one, student))
            if not running:
                break
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                _store(ledger, *future.result())
                bar.update()
        summary.model_failures = model.result()
    finally:
        bar.close()
        pool.shutdown(wait=False, cancel_futures=True)
        for launcher in launchers:
            launcher.close()


def _grade_one(
    course: Course, master: Master, student: str, launcher: Launcher
) -> tuple[NotebookNode, Record]:
    notebook, record = repair(course, master, student)
    run_and_record(course, master, notebook, record, launcher)
    return notebook, record


def _try_model_answers(course: Course, master: Master, launcher: Launcher) -> dict[str, str]:
    """A test that the instructor's own answer fails would cost the whole class."""
    notebook, _ = repair_notebook(master.source, master.released)
    outcome, _ = judge(course, master, notebook, launcher, master.files)
    return {
        name: " ".join(f"{d.words} {d.detail}".strip() for d in verdict.diagnoses[:1])
        for name, verdict in outcome.verdicts.items()
        if verdict.fraction < 1
    }


def _store(ledger: Ledger, notebook: NotebookNode, record: Record) -> None:
    """Write `autograded/`, the gradebook and last the record, which alone says "done"."""
    course, master = ledger.course, ledger.master
    mark_unfinished(course, master.name, record.student)
    path = course.autograded(master.name, record.student)
    if path.parent.exists():
        rmtree(path.parent)
    files, _ = supporting_files(course, master, record)
    files |= exchange_files(course.submitted(master.name, record.student))
    for name, data in files.items():
        write_atomically(path.parent / name, data)
    write_notebook(path, notebook)
    ledger.enter(notebook, record)
