"""Brightspace's export of grades."""

import re

from ensemble_lab._teaching.classroom.lms.columns import Choice, MarkColumn, choose, out_of
from ensemble_lab._teaching.classroom.lms.people import Person
from ensemble_lab._teaching.classroom.lms.sheets import inert, tidy, title_key
from ensemble_lab._teaching.classroom.lms.system import System

# As in "Voting Points Grade <Numeric MaxPoints:80 Weight:10>".
_COLUMN = re.compile(r"(?P<title>.+) Points Grade(?: ?<(?P<about>.*)>)?", re.IGNORECASE)
_IDS = ("OrgDefinedId", "Username")
_LAST = "End-of-Line Indicator"


class Brightspace(System):
    name = "Brightspace"
    feedback_step = (
        'In the assignment in Brightspace, choose "Add Feedback Files", with {}. '
        "Then publish the feedback."
    )

    @staticmethod
    def fits(header: list[str], first_row: list[str]) -> bool:
        titles = set(map(title_key, header))
        has_marks = any(_COLUMN.fullmatch(tidy(cell)) for cell in header)
        return bool(titles & set(map(title_key, _IDS))) and (
            has_marks or title_key(_LAST) in titles
        )

    def _id(self, n: int, title: str) -> str:
        """Brightspace puts # before an id, so that a spreadsheet keeps its zeros."""
        return self.sheet.id_cell(n, title).removeprefix("#")

    def people(self) -> dict[int, Person]:
        people = {n: self._person(n) for n in self.sheet.rows}
        return {n: person for n, person in people.items() if person.id}

    def _person(self, n: int) -> Person:
        number, username = (self._id(n, title) for title in _IDS)
        return Person(
            username or number,
            self.sheet.cell(n, "First Name"),
            self.sheet.cell(n, "Last Name"),
            self.sheet.cell(n, "Email"),
            username=username,
            brightspace_id=self.sheet.id_cell(n, "brightspace id"),
            other_ids=(number,) if number else (),
        )

    def mark_column(self, assignment: str, chosen: str | None) -> MarkColumn:
        titles = self.sheet.titled(_COLUMN)
        choices = [Choice(at, found["title"]) for at, found in titles.items()]
        at = choose(self.sheet, choices, assignment, chosen)
        stated = re.search(r"Max[ _]?Points: ?(\S+)", titles[at]["about"] or "", re.IGNORECASE)
        return out_of(self.sheet, at, stated[1] if stated else "")

    def allowed(self, mark: float, maximum: float) -> tuple[float, str]:
        over = 'is over the maximum, which Brightspace allows only with "Can Exceed"'
        return mark, over if mark > maximum else ""

    def upload(self, column: MarkColumn, marks: dict[int, str]) -> list[list[str]]:
        """Brightspace finds the column by its title, so that goes back as it came."""
        ids = self.sheet.columns(*_IDS)
        rows = [[*ids, self.sheet.header[column.at].strip(), _LAST]]
        for n, mark in marks.items():
            cells = (inert(self.sheet.id_cell(n, title)) for title in ids)
            rows.append([*cells, mark, "#"])
        return rows

    def upload_step(self, path: str, marks: dict[int, str]) -> str:
        return (
            f'In Brightspace, choose "Grades", then "Import", with {path}. '
            "Check the preview before you finish: students see these marks at once."
        )
