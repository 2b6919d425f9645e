"""Making automatic marks follow a change of points. No notebook is run for that."""

import json
from pathlib import Path

from nbformat import NotebookNode
from nbgrader import api
from sqlalchemy import select

from ensemble_lab._teaching.classroom.grade.ledger import Ledger
from ensemble_lab._teaching.classroom.grade.submission import apply_points
from ensemble_lab._teaching.classroom.records import read_autograded, read_record
from ensemble_lab._teaching.classroom.writing import write_atomically


def rescore(ledger: Ledger) -> set[str]:
    """Bring the gradebook, then each autograded notebook and its record, to today's points.

    Return `ledger.students()`, which this does not change.
    """
    course, master = ledger.course, ledger.master
    grades, entered = _grades(ledger), ledger.students()
    behind = []
    for student in course.students(master.name):
        record = read_record(course, master.name, student)
        if record is None or not record.grader_digest or student not in entered:
            ledger.outdate_unless_shown(student, grades.get(student, {}))
            continue  # It has to be run in any case.
        if not record.questions.keys() <= master.points.keys():
            continue  # So has this one, which was graded with other questions.
        for name, mark in record.questions.items():
            grades[student][name].auto_score = mark.verdict.score(master.points[name])
        if record.points != master.points:
            behind.append(student)
    ledger.follow_decisions()
    ledger.db.commit()
    for student in behind:
        record = read_record(course, master.name, student)
        notebook = read_autograded(course, master.name, student)
        if record and notebook:
            apply_points(master, notebook, record)
            write_notebook(course.autograded(master.name, student), notebook)
            ledger.store_record(record)
    return entered


def write_notebook(path: Path, notebook: NotebookNode) -> None:
    """Write a notebook whole. nbformat's own writer validates it, which is slow."""
    text = json.dumps(notebook, indent=1, ensure_ascii=False)
    write_atomically(path, f"{text}\n".encode())


def _grades(ledger: Ledger) -> dict[str, dict[str, api.Grade]]:
    """By student and cell id."""
    query = (
        select(api.SubmittedAssignment.student_id, api.Grade)
        .select_from(api.Grade)
        .join(api.SubmittedNotebook, api.SubmittedNotebook.id == api.Grade.notebook_id)
        .join(api.SubmittedAssignment)
        .where(api.SubmittedNotebook.notebook_id == ledger.entry.id)
    )
    found: dict[str, dict[str, api.Grade]] = {}
    for student, grade in ledger.db.execute(query):
        found.setdefault(student, {})[ledger.graded[grade.cell_id]] = grade
    return found
