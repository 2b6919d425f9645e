"""Blackboard Original, by its manual and by programs that read its files.

Where they do not say what an upload does, the model fails the test.
"""

import csv

from tests.teaching.classroom.lms.common import Model, as_csv

_NAMES = ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability"]


class Blackboard(Model):
    SHEET, ENCODING = "lms.xls", "utf-16"

    def download(self):
        """Every attempt, each with its receipt."""
        entries = {}
        for s in self.students:
            for when, files in s.attempts:
                local = when.astimezone(self.zone)
                stem = f"{self.VOTING}_{s.id}_attempt_{local:%Y-%m-%d-%H-%M-%S}"
                entries[f"{stem}.txt"] = self._receipt(s, local, stem, files)
                entries |= {f"{stem}_{name}": content for name, content in files.items()}
        return entries

    def _receipt(self, student, local, stem, files):
        day = f"{local:%A, %B} {local.day}, {local.year}"
        listed = "".join(f"\tOriginal filename: {n}\n\tFilename: {stem}_{n}\n\n" for n in files)
        return (
            f"Name: {student.first} {student.last} ({student.id})\n"
            f"Assignment: {self.VOTING}\n"
            f"Date Submitted: {day} {local.hour % 12 or 12}:{local:%M:%S %p %Z}\n"
            "Current Grade: Needs Grading\n\n"
            "Submission Field:\nThere is no student submission text data for this assignment.\n\n"
            "Comments:\nThere are no student comments for this assignment.\n\n"
            f"Files:\n{listed or 'No files were attached to this submission.'}"
        )

    def _titles(self):
        """The assignments' titles, by the numbers of their columns."""
        return {str(n): title for n, title in enumerate(self.columns, 900123)}

    def sheet(self):
        marks = [
            f"{t} [Total Pts: {self.columns[t]} Score] |{n}" for n, t in self._titles().items()
        ]
        rows = [[*_NAMES, "Total [Total Pts: up to 200 Score] |900001", *marks]]
        for s in self.students:
            waiting = {self.VOTING: "Needs Grading" if s.attempts else ""}
            cells = [self._cell(s, title, waiting.get(title, "")) for title in self.columns]
            about = [s.last, s.first, s.id, f"B{s.number}", "2027-02-01 09:30:00", "Yes"]
            rows.append([*about, "", *cells])
        return as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL)

    def upload_file(self, path):
        lines = path.read_text("utf-8").splitlines()
        assert all(line[0] == line[-1] == '"' for line in lines), "a .csv needs its cells in quotes"
        super().upload_file(path)

    def upload(self, rows):
        """The username picks the row, and the number at the end of a title picks the column."""
        students = {s.id: s for s in self.students}
        for cells in rows[1:]:
            row = dict(zip(rows[0], cells, strict=True))
            for heading in set(row) - set(_NAMES):
                title = self._titles().get(heading.rpartition("|")[2])
                assert title, f"{heading} would become a new text column"
                self.marks[students[row["Username"]], title] = float(row[heading])

    def upload_feedback(self, entries):
        """A person hands out the pages, by the usernames on their folders."""
        students = {s.id: s for s in self.students}
        paths = {tuple(path.split("/")): content for path, content in entries.items()}
        return {students[folder]: (name, content) for (folder, name), content in paths.items()}
