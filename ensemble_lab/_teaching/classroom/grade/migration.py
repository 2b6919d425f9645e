"""Bringing what an earlier release stored up to date. It happens by itself, once an assignment.

Earlier releases kept the digests of a student's work in `records/`, not beside the hand marks.
They also gave a 0 to some answers that now wait for a marker.
"""

from dataclasses import replace

from nbgrader import api
from nbgrader.utils import is_grade
from sqlalchemy import select

from ensemble_lab._grader.runner.reading import grade_id, is_answer
from ensemble_lab._teaching.classroom import decisions, seen_work
from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.judging import mark_typed
from ensemble_lab._teaching.classroom.grade.submission import repair
from ensemble_lab._teaching.classroom.gradebook import released_entry
from ensemble_lab._teaching.classroom.master import Master
from ensemble_lab._teaching.classroom.records import (
    Record,
    is_stale,
    read_autograded,
    read_record,
    write_record,
)
from ensemble_lab._teaching.classroom.seen_work import UNKNOWN, WORK, Work
from ensemble_lab._teaching.classroom.staleness import complete_old_records
from ensemble_lab._teaching.classroom.stray import Stray


def migrate(course: Course, master: Master, gradebook: api.Gradebook) -> None:
    """Give every grade and comment of an assignment its row in `seen_work`."""
    entry, db = released_entry(gradebook, master.name), gradebook.db
    seen_work.create_table(db.connection())
    decisions.TABLES.create_all(db.connection())
    lacking = select(api.Grade.notebook_id).where(api.Grade.id.not_in(select(WORK.c.id)))
    query = select(api.SubmittedNotebook).filter_by(notebook_id=entry.id)
    if behind := db.scalars(query.where(api.SubmittedNotebook.id.in_(lacking))).all():
        complete_old_records(course, master, entry)
    for submitted in behind:
        _migrate_submission(course, master, gradebook, submitted)
    db.commit()


def _migrate_submission(
    course: Course, master: Master, gradebook: api.Gradebook, submitted: api.SubmittedNotebook
) -> None:
    student = submitted.student.id
    record = read_record(course, master.name, student)
    if record and not record.work:
        record = None  # It is newer than the gradebook, and says nothing of the marks in that.
    digests = record.work if record else _digests_in_autograded(course, master, student)
    files = ""
    if record:
        files = _update_record(course, master, record, submitted)
    tests = [digests[name] for name in digests if name not in _written(master)]
    code = tests[0] if tests else ""  # A comment on code is about the same work as a test's mark.
    works, outdated = {}, set()
    for grade in submitted.grades:
        if grade.manual_score is not None:
            if grade.needs_manual_grade and (record is None or grade.name in record.earlier):
                outdated.add(grade.name)
            grade.needs_manual_grade = grade.name in outdated or grade.name not in digests
    gradebook.db.flush()
    for row in *submitted.grades, *submitted.comments:
        work = digests.get(row.name, code)
        works[row.id] = Work(files, work, work if work and row.name not in outdated else UNKNOWN)
    seen_work.store_works(gradebook.db.connection(), works)


def _update_record(
    course: Course, master: Master, record: Record, submitted: api.SubmittedNotebook
) -> str:
    """Have it graded again if that would change a mark. Return the digest of its submission."""
    if record.grader_digest and not is_stale(course, master.name, record):
        files = folder_digest(course.submitted(master.name, record.student))
        updated = replace(record, submission_digest=files)
        if _is_read_differently(course, master, record, submitted):
            updated.grader_digest = ""
        if updated != record:
            write_record(course, master.name, updated)
        return files
    return record.submission_digest


def _written(master: Master) -> set[str]:
    return {
        grade_id(cell) or "" for cell in master.released.cells if is_answer(cell) and is_grade(cell)
    }


def _digests_in_autograded(course: Course, master: Master, student: str) -> dict[str, str]:
    """Without a record, what markers saw is the graded notebook, if an earlier release wrote it."""
    notebook = read_autograded(course, master.name, student)
    if notebook is None or seen_work.KEY in notebook.metadata:
        return {}
    for cell in notebook.cells:
        cell.source = "".join(cell.source)
    return seen_work.work_digests(notebook, {}, ())


def _is_read_differently(
    course: Course, master: Master, record: Record, submitted: api.SubmittedNotebook
) -> bool:
    """Whether a mark that no person gave would now be another, or would wait for a marker."""
    automatic = {g.name: g.auto_score for g in submitted.grades if g.manual_score is None}
    has_a_blank = any(automatic.get(name) == 0 for name in _written(master))
    if not record.graded or not (has_a_blank or master.typed):
        return False
    notebook, again = repair(course, master, record.student)
    if not again.graded or (has_a_blank and Stray.of(notebook.metadata)):
        return True
    verdicts, _ = mark_typed(master, notebook)
    before = {name: mark.verdict.fraction for name, mark in record.questions.items()}
    now = {name: verdict.fraction for name, verdict in verdicts.items()}
    return any(before.get(name) != now.get(name) for name in automatic.keys() & master.typed)
