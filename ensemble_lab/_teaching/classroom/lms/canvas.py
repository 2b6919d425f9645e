"""Canvas's gradebook."""

import re

from ensemble_lab._teaching.classroom.lms.columns import Choice, MarkColumn, choose, out_of
from ensemble_lab._teaching.classroom.lms.people import Person, email_among, split_name
from ensemble_lab._teaching.classroom.lms.sheets import id_key, tidy, title_key
from ensemble_lab._teaching.classroom.lms.system import System

_ASSIGNMENT = re.compile(r"(.*?) ?\((\d+)\)")
#: Canvas's import needs these in this order, and spelt like this.
_IDENTITY = (
    *("Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"),
    *("Integration ID", "Root Account", "Section"),
)


class Canvas(System):
    name = "Canvas"
    key = "canvas_id"
    blank_removes_mark = True
    renames_feedback = True
    feedback_step = 'In the assignment in Canvas, choose "Re-upload Submissions", with {}.'

    @staticmethod
    def fits(header: list[str], first_row: list[str]) -> bool:
        titles = set(map(title_key, header))
        assignments = any(_ASSIGNMENT.fullmatch(tidy(cell)) for cell in header)
        students = "id" in titles and bool({"student", "lastname"} & titles)
        return students and (assignments or bool({"sisuserid", "sisloginid"} & titles))

    def people(self) -> dict[int, Person]:
        ids = {n: id_key(self.sheet.id_cell(n, "ID")) for n in self.sheet.rows}
        return {n: self._person(n, user) for n, user in ids.items() if user.isdigit()}

    def _person(self, n: int, user: str) -> Person:
        sheet = self.sheet
        first, last = split_name(sheet.cell(n, "Student"))
        other_ids = (sheet.cell(n, title) for title in ("SIS User ID", "SIS Login ID"))
        return Person(
            first_name=sheet.cell(n, "FirstName") or first,
            last_name=sheet.cell(n, "LastName") or last,
            email=email_among(sheet.rows[n]),
            canvas_id=user,
            other_ids=tuple(filter(None, other_ids)),
        )

    def mark_column(self, assignment: str, chosen: str | None) -> MarkColumn:
        sheet = self.sheet
        choices = [Choice(at, *found.groups()) for at, found in sheet.titled(_ASSIGNMENT).items()]
        at = choose(sheet, choices, assignment, chosen)
        # The rows with no id are "Points Possible" and sometimes one of words about posting.
        rows = [row for n, row in sheet.rows.items() if not sheet.cell(n, "ID")]
        labelled = [row for row in rows if "pointspossible" in map(title_key, row)]
        with_number = [row for row in rows if re.search(r"\d", row[at])]
        return out_of(sheet, at, next((tidy(row[at]) for row in labelled or with_number), ""))

    def upload(self, column: MarkColumn, marks: dict[int, str]) -> list[list[str]]:
        """Canvas would take any other assignment's column, or a custom one, as a change."""
        kept = self.sheet.columns(*_IDENTITY)
        rows = [[*kept, tidy(self.sheet.header[column.at])]]
        rows.append(["Points Possible", *[""] * (len(kept) - 1), f"{column.maximum:.10g}"])
        for n, mark in marks.items():
            row = dict(zip(kept, self._cells(n, [*kept.values()]), strict=True))
            row["ID"] = id_key(self.sheet.id_cell(n, "ID"))
            rows.append([*row.values(), mark])
        return rows

    def upload_step(self, path: str, marks: dict[int, str]) -> str:
        return (
            f'In Canvas, choose "Grades", then "Import", with {path}. Check and save the changes.'
        )
