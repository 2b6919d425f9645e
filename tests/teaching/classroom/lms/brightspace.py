"""Brightspace, by its manual and by programs that read its files.

Where they do not say what an upload does, the model fails the test.
"""

from tests.teaching.classroom.lms.common import Model, as_csv

_LAST = "End-of-Line Indicator"


class Brightspace(Model):
    #: The columns about a student, which the instructor chooses for each export.
    about = ("OrgDefinedId", "Username", "Last Name", "First Name", "Email")

    def folder(self, student, when):
        local = when.astimezone(self.zone)
        time = f"{local:%b} {local.day}, {local.year} {local.hour % 12 or 12}{local:%M %p}"
        return f"{student.number}-7001 - {student.first} {student.last} - {time}"

    def download(self):
        """Every submission, each in a folder."""
        return {"index.html": "<html></html>"} | {
            f"{self.folder(s, when)}/{name}": content
            for s in self.students
            for when, files in s.attempts
            for name, content in files.items()
        }

    def _about(self, s):
        """OrgDefinedId is not the number in a folder's name."""
        ids = {"OrgDefinedId": f"#0{s.number + 5000}", "Username": f"#{s.id}"}
        return ids | {"Last Name": s.last, "First Name": s.first, "Email": s.email}

    def _titles(self):
        """The assignments' titles, by their headings in the sheet."""
        return {f"{t} Points Grade <Numeric MaxPoints:{n}>": t for t, n in self.columns.items()}

    def sheet(self):
        rows = [[*self.about, *self._titles(), "Calculated Final Grade Numerator", _LAST]]
        for s in self.students:
            cells = [self._cell(s, title) for title in self.columns]
            rows.append([*map(self._about(s).get, self.about), *cells, "", "#"])
        return as_csv(rows)

    def upload(self, rows):
        """Either id picks the row, and the whole heading the column. A mark is capped."""
        header, *rows = rows
        ids = [title for title in header if title in ("OrgDefinedId", "Username")]
        assert ids and header[-1] == _LAST
        for cells in rows:
            row = dict(zip(header, cells, strict=True))
            assert row.pop(_LAST) == "#"
            [student] = [s for s in self.students if all(self._about(s)[t] == row[t] for t in ids)]
            for heading in set(row) - set(self.about):
                title = self._titles()[heading]
                self.marks[student, title] = min(float(row[heading]), self.columns[title])

    def upload_feedback(self, entries):
        """A folder must have a name from the download."""
        students = {self.folder(s, when): s for s in self.students for when, _ in s.attempts}
        paths = {tuple(path.split("/")): content for path, content in entries.items()}
        return {students[folder]: (name, content) for (folder, name), content in paths.items()}
