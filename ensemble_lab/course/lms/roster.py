"""The class list: a plain roster, a Canvas gradebook or a Moodle worksheet."""

import re
from dataclasses import replace
from pathlib import Path

from ensemble_lab._errors import UserError
from ensemble_lab.course.lms import gradebooks
from ensemble_lab.course.lms.people import Directory, Person, name_key, name_words, split_name  # noqa: F401
from ensemble_lab.course.lms.sheets import Sheet, id_key, read_sheet, tidy, title_key

_ID = ("id", "student id", "student number", "user id", "username", "login", "id number")
_EMAIL = ("email", "email address")
_WANTS = f"A roster needs a column called id (or student id, username or email). {gradebooks.WANTS}"


def _cell(sheet: Sheet, n: int, *titles: str) -> str:
    at = sheet.column(*titles)
    return "" if at is None else tidy(sheet.rows[n][at])


def _id_cell(sheet: Sheet, n: int, *titles: str) -> str:
    text = re.sub(r"""^'|^="(.*)"$""", r"\1", _cell(sheet, n, *titles))  # ways to keep zeros
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE):
        raise UserError(
            f"{sheet.path}, row {n}: a spreadsheet has rounded the id to {text}. "
            "Download the sheet again, or format that column as text."
        )
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def _canvas_person(sheet: Sheet, n: int, canvas_id: str) -> Person:
    other_ids = (_cell(sheet, n, title) for title in ("SIS User ID", "SIS Login ID"))
    return Person(canvas_id=id_key(canvas_id), other_ids=tuple(filter(None, other_ids)))


def _moodle_person(sheet: Sheet, n: int, participant: str, time_at: int | None) -> Person:
    other_ids = (_cell(sheet, n, title) for title in ("ID number", "Username"))
    status = _cell(sheet, n, "Status")
    extension = re.search(r"extension(?: granted until:?)? ?(.*)", status, re.IGNORECASE)
    # Moodle adds the column Due date when anyone has an override. A dash stands for no time.
    due = (extension[1] or status) if extension else _cell(sheet, n, "Due date").strip("'-")
    return Person(
        moodle_id=participant,
        other_ids=tuple(filter(None, other_ids)),
        submitted="" if time_at is None else tidy(sheet.rows[n][time_at]).strip("'-"),
        in_worksheet=True,
        due=due.partition(" - ")[0],
        draft=status.casefold().startswith("draft"),
    )


def lms_people(sheet: Sheet) -> dict[int, Person]:
    """The students of a Canvas or Moodle sheet, by row number."""
    is_canvas = gradebooks.is_canvas(sheet.header)
    name_columns = gradebooks.name_columns(sheet)
    time_at = None if is_canvas else gradebooks.moodle_time_columns(sheet).submission
    people = {}
    for n, lms_id in gradebooks.student_rows(sheet).items():
        if is_canvas:
            person = _canvas_person(sheet, n, lms_id)
        else:
            person = _moodle_person(sheet, n, lms_id, time_at)
        cells = [tidy(cell) for cell in sheet.rows[n]]
        names = [cells[at] for at in name_columns]
        first, last = names[:2] if len(names) > 1 else split_name("".join(names))
        email = next((c for c in cells if re.fullmatch(r"[^\s@]+@[^\s@]+\.\w+", c)), "")
        people[n] = replace(person, first_name=first, last_name=last, email=email)
    return people


def _plain_person(sheet: Sheet, n: int) -> Person:
    email = _cell(sheet, n, *_EMAIL)
    student = _id_cell(sheet, n, *_ID)
    if not student and not email:
        raise UserError(f"{sheet.path}, row {n} has no id. Give it one, or delete the row.")
    first, last = split_name(_cell(sheet, n, "name", "full name", "student name", "student"))
    return Person(
        student,
        _cell(sheet, n, "first name", "given name", "forename") or first,
        _cell(sheet, n, "last name", "surname", "family name") or last,
        email,
        canvas_id=_id_cell(sheet, n, "canvas id", "lms user id"),
        moodle_id=_id_cell(sheet, n, "moodle id"),
        username=_id_cell(sheet, n, "username"),
        brightspace_id=_id_cell(sheet, n, "brightspace id"),
        other_ids=tuple(filter(None, (_id_cell(sheet, n, title) for title in _ID))),
        submitted=_cell(sheet, n, "submitted", "submitted at", "timestamp"),
    )


def _is_header(row: list[str], next_row: list[str]) -> bool:
    plain = set(map(title_key, _ID + _EMAIL)) & set(map(title_key, row))
    return bool(plain) or gradebooks.is_lms_header(row, next_row)


def read_roster(path: Path) -> Directory:
    """Everyone in the file. A row that is repeated counts once; an id used twice is refused."""
    sheet = read_sheet(path, _is_header, _WANTS)
    if gradebooks.is_lms_header(sheet.header, next(iter(sheet.rows.values()), [])):
        people = lms_people(sheet)
    else:
        rows = (n for n, row in sheet.rows.items() if row != sheet.header)
        people = {n: _plain_person(sheet, n) for n in rows}
    if not people:
        raise UserError(f"{path} lists no students.")
    first_row: dict[tuple[str, str], int] = {}
    for n, person in people.items():
        lms_ids = {"canvas_id": person.canvas_id, "moodle_id": person.moodle_id}
        own = person.id or ("" if any(lms_ids.values()) else person.email)
        for column, key in ({"id": own} | lms_ids).items():
            earlier = first_row.setdefault((column, key.casefold()), n) if key else n
            if people[earlier] != person:
                raise UserError(f"{path}, rows {earlier} and {n} have the same {column}, {key}.")
    return Directory(dict.fromkeys(people.values()))
