"""Bringing what an earlier release stored up to date. It happens by itself, once an assignment.

Earlier releases kept the digests of a student's work in `records/`, not beside the hand marks.
They also gave a 0 to some answers that now wait for a marker. The first release did not store
which tests a submission was graded with.
"""

from dataclasses import replace
from pathlib import Path

from nbgrader import api
from sqlalchemy import select
from sqlalchemy.orm import selectinload

from ensemble_lab._grader.runner.files import files_in
from ensemble_lab._teaching.classroom import decisions, seen_work
from ensemble_lab._teaching.classroom.digests import files_digest, folder_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.judging import mark_typed
from ensemble_lab._teaching.classroom.grade.submission import repair
from ensemble_lab._teaching.classroom.gradebook import answer_cells, released_entry
from ensemble_lab._teaching.classroom.master import Master, digest_tests
from ensemble_lab._teaching.classroom.records import (
    Record,
    read_autograded,
    read_record,
    write_record,
)
from ensemble_lab._teaching.classroom.seen_work import UNKNOWN, WORK, Work
from ensemble_lab._teaching.classroom.stray import Stray


def migrate(course: Course, master: Master, gradebook: api.Gradebook) -> None:
    """Give every grade and comment of an assignment its row in `seen_work`."""
    entry, db = released_entry(gradebook, master.name), gradebook.db
    seen_work.create_table(db.connection())
    decisions.TABLES.create_all(db.connection())
    lacking = select(api.Grade.notebook_id).where(api.Grade.id.not_in(select(WORK.c.id)))
    table = api.SubmittedNotebook
    query = select(table).filter_by(notebook_id=entry.id).where(table.id.in_(lacking))
    loaded = map(selectinload, (table.grades, table.comments, table.assignment))
    names = {cell.id: cell.name for cell in db.scalars(select(api.BaseCell))}
    works: dict[str, Work] = {}
    with db.no_autoflush:
        for submitted in db.scalars(query.options(*loaded)).all():
            works |= _works(course, master, entry, submitted, names)
    db.flush()
    seen_work.store_works(db.connection(), works)
    db.commit()


def _works(
    course: Course,
    master: Master,
    entry: api.Notebook,
    submitted: api.SubmittedNotebook,
    names: dict[str, str],
) -> dict[str, Work]:
    """One submission's rows. `names` holds the cells' names, by their ids in the gradebook."""
    student = submitted.assignment.student_id
    grades = {names[grade.cell_id]: grade for grade in submitted.grades}
    record = read_record(course, master.name, student)
    if record and record.work:  # Any other is newer than the gradebook, and says nothing of it.
        record = _updated(course, master, entry, record, grades)
        files, digests, earlier = record.submission_digest, record.work, record.earlier
    else:
        files, digests, earlier = "", _digests_in_autograded(course, master, student), list(grades)
    outdated = set()
    for name, grade in grades.items():
        if grade.manual_score is not None:
            if name not in digests or (grade.needs_manual_grade and name in earlier):
                outdated.add(name)
            grade.needs_manual_grade = name in outdated
    # A comment on code is about the same work as a test's mark.
    code = next((digests[name] for name in sorted(digests.keys() - master.written)), "")
    works = {}
    for row in *submitted.grades, *submitted.comments:
        work = digests.get(names[row.cell_id], code)
        is_current = work and names[row.cell_id] not in outdated
        works[row.id] = Work(files, work, work if is_current else UNKNOWN)
    return works


def _updated(
    course: Course, master: Master, entry: api.Notebook, old: Record, grades: dict[str, api.Grade]
) -> Record:
    """The record as it is stored from now on. It asks for a regrade if that would change a mark."""
    record = replace(old)
    record.test_digests = old.test_digests or _inferred_digests(course, master, entry, old)
    folder = course.submitted(master.name, record.student)
    today = folder_digest(folder)
    if old.submission_digest == today or old.submission_digest == _digest_with_clutter(folder):
        record.submission_digest = today
        if _is_read_differently(course, master, record, grades):
            record.grader_digest = ""
    if record != old:
        write_record(course, master.name, record)
    return record


def _digest_with_clutter(folder: Path) -> str:
    """The first release counted these as the student's files."""
    files = [*files_in(folder), *folder.rglob("Thumbs.db"), *folder.rglob("desktop.ini")]
    return files_digest(folder, filter(Path.is_file, files))


def _inferred_digests(
    course: Course, master: Master, entry: api.Notebook, record: Record
) -> dict[str, str]:
    """Grading left a copy of the tests in the gradebook, and of the files in `autograded/`."""
    answers = answer_cells(entry)
    code = [row for row in entry.source_cells if row.cell_type == "code"]
    folder = course.autograded(master.name, record.student).parent
    copies = [folder / name for name in master.files if (folder / name).is_file()]
    return digest_tests(
        {row.name: row.source for row in code if row.name not in answers},
        {name: mark.points for name, mark in record.questions.items()},
        files_digest(folder, copies),
        course.limits,
    )


def _digests_in_autograded(course: Course, master: Master, student: str) -> dict[str, str]:
    """Without a record, what markers saw is the graded notebook, if an earlier release wrote it."""
    notebook = read_autograded(course, master.name, student)
    if notebook is None or seen_work.KEY in notebook.metadata:
        return {}
    for cell in notebook.cells:
        cell.source = "".join(cell.source)
    return seen_work.work_digests(notebook, {}, ())


def _is_read_differently(
    course: Course, master: Master, record: Record, grades: dict[str, api.Grade]
) -> bool:
    """Whether a mark that no person gave would now be another, or would wait for a marker."""
    automatic = {name: g.auto_score for name, g in grades.items() if g.manual_score is None}
    has_a_blank = any(automatic.get(name) == 0 for name in master.written)
    if not record.graded or not (has_a_blank or master.typed):
        return False
    notebook, again = repair(course, master, record.student)
    if not again.graded or (has_a_blank and Stray.of(notebook.metadata)):
        return True
    verdicts, _ = mark_typed(master, notebook)
    before = {name: mark.verdict.fraction for name, mark in record.questions.items()}
    now = {name: verdict.fraction for name, verdict in verdicts.items()}
    return any(before.get(name) != now.get(name) for name in automatic.keys() & master.typed)
