"""The class list: a plain roster, or an LMS's own sheet."""

from dataclasses import replace
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms import gradebooks
from ensemble_lab._teaching.classroom.lms.moodle import Moodle
from ensemble_lab._teaching.classroom.lms.people import Directory, Person, split_name
from ensemble_lab._teaching.classroom.lms.sheets import Sheet, read_sheet, title_key
from ensemble_lab._teaching.classroom.lms.time_columns import hand_in_times

_ID = (
    *("id", "student id", "student number", "user id", "username", "login", "id number"),
    "org defined id",
)
_EMAIL = ("email", "email address")
_LMS_IDS = ("canvas_id", "moodle_id", "brightspace_id")
_WANTS = f"A roster needs a column called id (or student id, username or email). {gradebooks.WANTS}"


def _plain_person(sheet: Sheet, n: int) -> Person:
    email = sheet.cell(n, *_EMAIL)
    student = sheet.id_cell(n, *_ID)
    if not student and not email:
        raise UserError(f"{sheet.path}, row {n} has no id. Give it one, or delete the row.")
    first, last = split_name(sheet.cell(n, "name", "full name", "student name", "student"))
    return Person(
        student,
        sheet.cell(n, "first name", "given name", "forename") or first,
        sheet.cell(n, "last name", "surname", "family name") or last,
        email,
        canvas_id=sheet.id_cell(n, "canvas id", "lms user id"),
        moodle_id=sheet.id_cell(n, "moodle id"),
        username=sheet.id_cell(n, "username"),
        brightspace_id=sheet.id_cell(n, "brightspace id"),
        other_ids=tuple(filter(None, (sheet.id_cell(n, title) for title in _ID))),
    )


def _is_header(row: list[str], next_row: list[str]) -> bool:
    plain = set(map(title_key, _ID + _EMAIL)) & set(map(title_key, row))
    return bool(plain) or gradebooks.is_lms_header(row, next_row)


def each_once(path: Path, people: dict[int, Person]) -> dict[int, Person]:
    """A sheet's people. A row that is repeated counts once; an id used twice is refused."""
    if not people:
        raise UserError(f"{path} lists no students.")
    first_row: dict[tuple[str, str], int] = {}
    for n, person in people.items():
        lms_ids = {name: getattr(person, name) for name in _LMS_IDS}
        own = person.id or ("" if any(lms_ids.values()) else person.email)
        for column, key in ({"id": own} | lms_ids).items():
            earlier = first_row.setdefault((column, key.casefold()), n) if key else n
            if people[earlier] != person:
                raise UserError(f"{path}, rows {earlier} and {n} have the same {column}, {key}.")
    return {n: people[n] for n in dict.fromkeys(first_row.values())}


def read_roster(path: Path) -> Directory:
    """Everyone in the file, with their hand-in times if it gives them."""
    sheet = read_sheet(path, _is_header, _WANTS)
    system = gradebooks.system_of(sheet)
    people = system.people() if system else {n: _plain_person(sheet, n) for n in sheet.rows}
    notes: list[str] = []
    if not isinstance(system, Moodle):
        times, notes = hand_in_times(sheet)
        people = {n: replace(person, submitted=times[n]) for n, person in people.items()}
    return Directory(each_once(path, people).values(), notes)
