"""Blackboard's Grade Center."""

import re

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.columns import Choice, MarkColumn, choose, out_of
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.sheets import tidy, title_key
from ensemble_lab._teaching.classroom.lms.system import System

# As in "Voting [Total Pts: 80 Score] |900123". The number picks the column in an upload.
_COLUMN = re.compile(r"(?P<title>.*?) ?\[[^\[\]:]*: ?(?P<points>[^\[\]]*)\] ?\| ?(?P<number>\d+)")
_POINTS = re.compile(r"([\d.,]+)(?: Score)?", re.IGNORECASE)
_NO_MARK = re.compile(r"(?:needs (?:grading|marking)|in progress) ?(?:\((.*)\))?", re.IGNORECASE)


class Blackboard(System):
    name = "Blackboard"
    quotes_every_cell = True
    feedback_step = (
        "Unpack {}, which has a folder for each student. Attach each page to its student's "
        "attempt, or send it yourself."
    )

    @staticmethod
    def fits(header: list[str], first_row: list[str]) -> bool:
        titles = set(map(title_key, header))
        has_marks = any(_COLUMN.fullmatch(tidy(cell)) for cell in header)
        return "username" in titles and (has_marks or {"lastaccess", "availability"} <= titles)

    def people(self) -> dict[int, Person]:
        """The preview user, as whom an instructor tries the course, is left out."""
        sheet = self.sheet
        return {
            n: Person(
                username,
                sheet.cell(n, "First Name"),
                sheet.cell(n, "Last Name"),
                username=username,
                other_ids=tuple(filter(None, [sheet.cell(n, "Student ID")])),
            )
            for n in sheet.rows
            if (username := sheet.id_cell(n, "Username")) and not username.endswith("_previewuser")
        }

    def mark_column(self, assignment: str, chosen: str | None) -> MarkColumn:
        titles = self.sheet.titled(_COLUMN)
        choices = [Choice(at, found["title"], found["number"]) for at, found in titles.items()]
        at = choose(self.sheet, choices, assignment, chosen)
        points = _POINTS.fullmatch(titles[at]["points"])
        if not points:
            raise UserError(
                f"{self.sheet.path}: {titles[at][0]!r} does not hold points. In Blackboard, set "
                "that column's Primary Display to Score, and download the sheet again."
            )
        return out_of(self.sheet, at, points[1])

    def mark_in(self, n: int, column: MarkColumn) -> str:
        return _NO_MARK.sub(r"\1", super().mark_in(n, column))

    def upload(self, column: MarkColumn, marks: dict[int, str]) -> list[list[str]]:
        """Blackboard would add a text column for any title that it does not know."""
        sheet = self.sheet
        names = sheet.columns("Last Name", "First Name")
        rows = [[*names, "Username", tidy(sheet.header[column.at])]]
        for n, mark in marks.items():
            rows.append([*self._cells(n, [*names.values()]), sheet.id_cell(n, "Username"), mark])
        return rows

    def upload_step(self, path: str, marks: dict[int, str]) -> str:
        return (
            f'In Blackboard\'s Grade Center, choose "Work Offline", then "Upload", with {path}. '
            "Check that the preview shows one column, which matches yours, and submit it."
        )

    @staticmethod
    def feedback_name(person: Person, prefix: str, file: str) -> str:
        """No way is known to upload feedback for a whole class, so a person hands these out."""
        return f"{person.id}/{file}"
