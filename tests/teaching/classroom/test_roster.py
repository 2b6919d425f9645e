"""Rosters and sheets read the same however a spreadsheet saved them, or the cause is named."""

from datetime import date, datetime, time

import openpyxl
import pytest

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect.matching import enrol, safe_name
from ensemble_lab._teaching.classroom.lms.people import Directory, Person
from ensemble_lab._teaching.classroom.lms.roster import read_roster
from ensemble_lab._teaching.classroom.lms.sheets import inert, marks_text, number
from tests.teaching.classroom.lms import MODELS, Blackboard, Brightspace, Student

CLEAN = "id,first_name,last_name,email\n007,Élève,Un,e1@example.org\nb2,Élève,Deux,\n"
SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title and empty rows": "Class list,,,\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "other titles": CLEAN.replace(
        "id,first_name,last_name,email", "Student ID,FORENAME,Surname,E-mail"
    ),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "decomposed accents": CLEAN.replace("É", "E\u0301"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "zeros kept by a formula": CLEAN.replace("007", '"=""007"""'),
    "a rule below": CLEAN + "---\n",
    "a total below": CLEAN + "Total:,2\n",
    "pasted twice": CLEAN + CLEAN,
    "one name column": 'id,name,email\n007,"Un, Élève",e1@example.org\nb2,"Deux, Élève"\n',
}


def save_workbook(path, *tabs):
    workbook = openpyxl.Workbook()
    for rows in tabs:
        tab = workbook.create_sheet()
        for row in rows:
            tab.append(row)
    workbook.save(path)
    return path


@pytest.fixture
def roster(tmp_path):
    def read(content):
        path = tmp_path / "roster.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(path)

    return read


@pytest.mark.parametrize("text", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_roster_reads_the_same_however_it_was_saved(roster, text):
    found = [(p.id, p.first_name, p.last_name, p.email) for p in roster(text).people]
    assert found == [("007", "Élève", "Un", "e1@example.org"), ("b2", "Élève", "Deux", "")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("a,b\n1,2\n", "needs a column called id"),
        ("id,name\n", "lists no students"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (b"PK\x03\x04 cut off", "cannot be read as a workbook"),
        ("id,Submitted at,Timestamp\na,2027-02-05 16:58,2027-02-06 09:00", "title submitted"),
        ("id,name\n1.23457E+11,One\n", "row 2: a spreadsheet has rounded"),
        ("id,name\na,One\nA,Two\n", "rows 2 and 3 have the same id"),
        ("id,canvas_id\na,1\nb,1\n", "rows 2 and 3 have the same canvas_id"),
        ("id,name\na,One\n,Two\n", "row 3 has no id"),
        ("id,name\na,One, Student\n", "row 2 has 3 cells"),
        ("id,ID\na,b\n", "two columns"),
        ('id,name\na,"One\nb,Two\n', "quote"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(roster, content, cause):
    with pytest.raises(UserError, match=cause):
        roster(content)


def test_a_workbook_reads_as_its_cells_show(tmp_path):
    rows = [["Class list"], [], ["id", "name", "submitted"]]
    rows += [[20270001, "Élève Un", datetime(2027, 2, 5, 16, 59, 59, 999_000)], ["007"]]
    people = read_roster(save_workbook(tmp_path / "a.xlsx", [["Notes"]], rows)).people
    found = [(p.id, p.name, p.submitted) for p in people]
    assert found == [("20270001", "Élève Un", "2027-02-05 17:00:00"), ("007", "", "")]
    apart = [["id", "Hand-in time", "Hand-in date"], ["a", time(16, 58), date(2027, 2, 5)]]
    [person] = read_roster(save_workbook(tmp_path / "a.xlsx", apart)).people
    assert person.submitted == "2027-02-05 16:58:00"


@pytest.mark.parametrize(
    ("tabs", "cause"),
    [
        ([[["id"], ["a"]], [["id"], ["b"]]], "on the tabs 'Sheet1' and 'Sheet2'"),
        ([[["id"], [12345678901234567890]]], "row 2: a spreadsheet has rounded"),
        ([[["id"], *[[]] * 1000, {6000: "far away"}]], "over the limit"),
    ],
)
def test_a_workbook_that_is_in_doubt_is_refused(tmp_path, tabs, cause):
    with pytest.raises(UserError, match=cause):
        read_roster(save_workbook(tmp_path / "a.xlsx", *tabs))


@pytest.mark.parametrize("name", MODELS)
def test_each_lms_s_own_sheet_is_a_roster(tmp_path, name):
    lms = MODELS[name].for_voting([Student("007", "Élève", "Un", "e1@example.org", 31)])
    found = read_roster(lms.save_sheet(tmp_path))
    assert (found.people[0].name, found.people[0].submitted, found.notes) == ("Élève Un", "", [])
    assert found.by_id("007", "e1@example.org") == found.people[0]


def test_blackboard_s_preview_user_is_no_student(roster):
    lms = Blackboard.for_voting([Student(name, "", "", "", 1) for name in ("a", "b_previewuser")])
    assert [person.id for person in roster(lms.sheet()).people] == ["a"]


def test_a_brightspace_sheet_needs_only_one_id(roster):
    lms = Brightspace.for_voting([Student("s1", "Élève", "Un", "", 31)])
    lms.about = ["OrgDefinedId"]
    assert [person.id for person in roster(lms.sheet()).people] == ["05031"]


WHEN = "2027-02-05 16:58"
TIME_TITLES = ["Submission time", "Date submitted", "SUBMITTED_AT", "Time of submission"]
TIME_TITLES += ["Handed in", "Turned in on", "Last submission", "Upload date/time", "Timestamp"]


@pytest.mark.parametrize(
    ("titles", "cells", "read", "unread"),
    [
        *((title, WHEN, WHEN, []) for title in TIME_TITLES),
        ("Submitted (UTC)", WHEN, f"{WHEN} UTC", []),
        ("Submitted (UTC)", f"{WHEN}+01:00", f"{WHEN}+01:00", []),
        ("Submission date,Submission time", WHEN.replace(" ", ","), WHEN, []),
        ("Submitted,Submission time", f"yes,{WHEN}", WHEN, []),
        ("Handed in", "46443.7", "46443.7", []),
        ("Handed in", "Yes", "", []),
        ("Submission,Date of birth", "lab_1.ipynb,2007-02-05", "", []),
        ("Timestamp,submitted", f"2027-02-09 09:00,{WHEN}", WHEN, ["Timestamp"]),
        ("Abgabezeit", "05.02.2027 16:58", "", ["Abgabezeit"]),
        ("Received", "5 Feb 2027", "", ["Received"]),
        ("Submitted (Pacific)", WHEN, "", ["Submitted (Pacific)"]),
    ],
)
def test_a_column_of_times_is_read_or_named(roster, titles, cells, read, unread):
    found = roster(f"id,email,name,group,year,{titles}\ns1,e@example.org,One,3,2,{cells}\n")
    assert [(person.id, person.submitted) for person in found.people] == [("s1", read)]
    assert [note.split("'")[1] for note in found.notes] == unread


def test_ids_match_without_case_or_zeros_unless_that_is_ambiguous():
    people = Directory(map(Person, ["007", "Ab1", "01", "001"]))
    found = [people.by_id(text) for text in ("7", "7.0", "aB1", "01", "1", "")]
    assert [p and p.id for p in found] == ["007", "007", "Ab1", "01", None, None]


def test_namesakes_are_never_merged():
    known = Directory([Person("eleve-1", last_name="Élève 1")])
    both = [Person(last_name="Élève 1", moodle_id=n) for n in ("11", "12")]
    assert [p.id for p in enrol(both, known)] == ["eleve-1-11", "eleve-1-12"]
    assert [p.id for p in enrol(both[:1], known)] == ["eleve-1"]
    assert [p.id for p in enrol([Person("x9", last_name="Élève 1")], known)] == ["x9"]


def test_any_text_becomes_a_plain_folder_name():
    texts = ["../../etc", "a*[b]", "=1+1", "..", "NUL", "élève 1"]
    assert list(map(safe_name, texts)) == ["etc", "a-b", "1-1", "_", "NUL_", "élève-1"]


def test_numbers_and_text_in_cells():
    cells = ["100,00", " 12.5", "1.000,00", "1,000.00", "1,000", "EX", "nan"]
    assert list(map(number, cells)) == [100, 12.5, 1000, 1000, None, None, None]
    assert list(map(marks_text, [100, 0, 12.5, 2 / 3, None])) == ["100", "0", "12.5", "0.67", ""]
    assert list(map(inert, ["=1", " +1", "-a", "@a", "a=1"])) == [
        "'=1",
        "' +1",
        "'-a",
        "'@a",
        "a=1",
    ]
