"""Synthetic submissions, downloads and sheets, and ways to read what comes out."""

import csv
import json
import zipfile

from nbgrader.api import Gradebook

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from tests.corpus.synthetic import filled_in
from tests.corpus.versions import versions
from tests.teaching.warm_nbgrader import run_nbgrader

MARKUP = "<script>document.title='acted'</script><img src=x onerror=\"document.title='acted'\">"
FORMULA = "=1+1"
MISTAKE = next(v for v in versions("voting") if v.function == "majority_error" and v.diagnosis)
WRITTEN = [cell for cell in read_exercise("voting").points if cell.startswith("written")]

CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,Homework 1: Voting (501),Bagging (502),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,100.00,(read only)
"1, Élève",101,001,e1,Lab A,,12.50,80.25
"{FORMULA}, <b>Student</b>",102,002,s2,Lab A,,,
"3, Student",103,003,s3,Lab B,0.00,,10.00
"4, Student",104,004,s4,Lab B,EX,,
"5, Student",105,005,s5,Lab B,7.00,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 31,Élève 1,e1@example.org,Submitted,,50.00,Yes,"Monday, 5 July 2027, 4:58 PM",-,- kept
Participant 32,Student 2,s2@example.org,No submission,,50.00,Yes,-,-,
"""
MOODLE_GERMAN = """\
ID;Vollständiger Name;E-Mail-Adresse;Matrikel;Status;Bewertung;Bestwertung;Änderbar;\
Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar
Teilnehmer/in31;Élève 1;e1@example.org;0071;Abgegeben;;12,50;Ja;Montag, 5. Juli 2027, 16:58;-;
Teilnehmer/in32;Student 2;s2@example.org;0072;Keine Abgabe;;12,50;Ja;-;-;
"""


def notebook(released=None, **answers):
    """The model solutions of `voting`, with these cells in place of theirs."""
    answers = read_exercise("voting").solutions | answers
    return json.dumps(filled_in(released or released_notebook("voting"), answers))


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in found}


def notebooks(course):
    paths = course.root.glob("submitted/*/voting/voting.ipynb")
    return {path.parts[-3]: path.read_text("utf-8") for path in paths}


def snapshot(course):
    return {path: path.is_file() and path.read_bytes() for path in course.root.rglob("*")}


def table(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def by_student(path):
    header, *rows = table(path)
    return {row[header.index("student_id")]: dict(zip(header, row, strict=True)) for row in rows}


def exported(course):
    return by_student(course.root / "exports/voting/marks.csv")


def unzipped(path):
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name).decode() for name in bundle.namelist()}


def pages(course):
    """The web pages. For Canvas they are in a zip of their own."""
    own = course.root / "exports/voting/pages.zip"
    return unzipped(own if own.exists() else own.with_name("feedback.zip"))


def hand_mark(course, student, cell, mark, comment=None):
    """What formgrader does when a marker types."""
    with Gradebook(course.db_url) as gradebook:
        grade = gradebook.find_grade(cell, "voting", "voting", student)
        grade.manual_score, grade.needs_manual_grade = mark, False
        if comment:
            answer = cell.removeprefix("test_")
            gradebook.find_comment(answer, "voting", "voting", student).manual_comment = comment
        gradebook.db.commit()


def nbgrader(folder, *arguments):
    status, log = run_nbgrader(folder, arguments)
    assert status == 0, log
    return log
