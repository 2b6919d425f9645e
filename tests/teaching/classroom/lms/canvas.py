"""Canvas, by the rules of its source.

See the files content_zipper, gradebook_exporter, gradebook_importer, attachment and assignment.
"""

import re
from datetime import UTC
from itertools import count
from os.path import splitext

from tests.teaching.classroom.lms.common import Model, as_csv


class Canvas(Model):
    VOTING, OTHER = "HW 1: Voting (5)", "Quiz (4)"

    def __init__(self, students, columns, due=None, zone=UTC):
        super().__init__(students, columns, due, zone)
        #: Whether the sheet has the two names in columns of their own.
        self.split_names = False
        self.attachments = {}
        self._serials = count(9001)
        self._used = set()

    def submit(self, student, files, when=None):
        """A name that the student has used before gets a number."""
        super().submit(student, files, when)
        student.files = {}
        for name, content in files.items():
            stem, ending = splitext(name)
            choices = (f"{stem}-{n}{ending}" if n else name for n in count())
            name = next(each for each in choices if (student, each) not in self._used)
            self._used.add((student, name))
            serial = next(self._serials)
            self.attachments[serial] = name
            student.files[serial] = content

    def download(self):
        entries = {}
        for s in self.students:
            late = "_LATE" if self.due and s.submitted and s.submitted > self.due else ""
            name = re.sub(r"\W", "", f"{s.last}, {s.first}".lower())
            for serial, content in s.files.items():
                entries[f"{name}{late}_{s.number}_{serial}_{self.attachments[serial]}"] = content
        return entries

    def _names(self, first, last):
        return [last, first] if self.split_names else [f"{last}, {first}"]

    def sheet(self):
        names = ["LastName", "FirstName"] if self.split_names else ["Student"]
        header = [*names, "ID", "SIS User ID", "SIS Login ID", "Section", "Notes"]
        points = [f"{each:.2f}" for each in self.columns.values()]
        rows = [
            [*header, *self.columns, "Current Score"],
            ["    Points Possible", *[""] * (len(header) - 1), *points, "(read only)"],
        ]
        for s in self.students:
            cells = [self._cell(s, title) for title in self.columns]
            rows.append(
                [*self._names(s.first, s.last), s.number, s.id, s.email, "A", "", *cells, ""]
            )
        test_student = [*self._names("Test", "Student"), 99999, "", "5f" * 20, "A"]
        return as_csv([*rows, test_student + [""] * (len(points) + 2)])

    def upload(self, rows):
        """Every cell of every assignment's column is taken, and a blank removes a mark."""
        header, *rows = rows
        at = 2 if header[:2] == ["LastName", "FirstName"] else 1
        assert at == 2 or "Student" in header[0], "Invalid header row"
        assert header[at : at + 4] == ["ID", "SIS User ID", "SIS Login ID", "Section"]
        assert set(header[at + 4 :]) <= set(self.columns), "a custom column would be written over"
        students = {str(s.number): s for s in self.students}
        for row in rows:
            for title, cell in zip(header[at + 4 :], row[at + 4 :], strict=True):
                if "Points Possible" in row[0]:
                    self.columns[title] = float(cell)
                elif row[at] in students and self.marks.get((students[row[at]], title)) != "N/A":
                    mark = cell if cell == "EX" else float(cell) if cell else None
                    self.marks[students[row[at]], title] = mark

    def upload_feedback(self, entries):
        """By student: the name under which they see a file, which is their own, and its content."""
        received = {}
        for path, content in entries.items():
            fields = path.rpartition("/")[2].split("_")
            user, serial = [int(each) for each in fields if each.isdigit()][:2]
            [student] = [s for s in self.students if s.number == user and serial in s.files]
            received[student] = self.attachments[serial], content
        return received
