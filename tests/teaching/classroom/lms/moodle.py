"""Moodle, by the rules of its source.

See mod/assign: downloader.php, gradingtable.php, and the feedback plug-ins `offline` and `file`.
"""

import csv
import re
from datetime import UTC, datetime, timedelta

from tests.teaching.classroom.lms.common import Model, as_csv

NEVER = datetime(1970, 1, 1, tzinfo=UTC)
GERMAN = {
    "Identifier": "ID",
    "Full name": "Vollständiger Name",
    "Email address": "E-Mail-Adresse",
    "Grade": "Bewertung",
    "Maximum Grade": "Bestwertung",
    "Grade can be changed": "Bewertung kann geändert werden",
    "Last modified (submission)": "Zuletzt geändert (Abgabe)",
    "Last modified (grade)": "Zuletzt geändert (Bewertung)",
    "Feedback comments": "Feedback als Kommentar",
}


class Moodle(Model):
    #: What follows a student's name and number: since 4.1, before it, and without folders.
    FORMS = ("_assignsubmission_file/", "_assignsubmission_file_/", "_assignsubmission_file_")

    def __init__(self, students, maximum=100, due=None, form=FORMS[0], zone=UTC):
        super().__init__(students, {}, due, zone)
        self.maximum, self.form = maximum, form
        self.in_german = False
        #: Each is by student. The last has the time at which their record of a grade changed.
        self.marks, self.comments, self._marked_at = {}, {}, {}
        self._now = datetime(2027, 9, 1, tzinfo=UTC)

    @classmethod
    def for_voting(cls, students, maximum=100, due=None, zone=UTC):
        return cls(students, maximum, due, zone=zone)

    def mark(self, student):
        return self.marks.get(student)

    def set_mark(self, student, mark):
        self._now += timedelta(hours=1)
        self.marks[student], self._marked_at[student] = mark, self._now

    def download(self):
        return {
            f"{s.first} {s.last}".replace("_", " ") + f"_{s.number}{self.form}{name}": content
            for s in self.students
            for name, content in s.files.items()
        }

    def _time(self, moment):
        if moment is None:
            return "-"
        local = moment.astimezone(self.zone)
        if self.in_german:
            return f"Wochentag, {local.day}. Monat {local:%Y, %H:%M}"
        return f"{local:%A}, {local.day} {local:%B %Y}, {local.hour % 12 or 12}:{local:%M %p}"

    def _status(self, student):
        parts = ["Submitted for grading" if student.files else "No submission"]
        if student.draft:
            parts = ["Draft (not submitted)"]
        if student.extension:
            parts.append(f"Extension granted until: {self._time(student.extension)}")
        return " - ".join(parts)

    def sheet(self):
        rows = []
        for s in self.students:
            row = {
                "Identifier": f"Participant {s.number}",
                "Full name": f"{s.first} {s.last}",
                "Email address": s.email,
                "Status": self._status(s),
            }
            if any(each.override for each in self.students):
                row["Due date"] = self._time(s.override or self.due)
            rows.append(
                row
                | {
                    "Grade": f"{self.marks[s]:.2f}" if s in self.marks else "",
                    "Maximum Grade": f"{self.maximum:.2f}",
                    "Grade can be changed": "Yes",
                    "Last modified (submission)": self._time(s.submitted),
                    "Last modified (grade)": self._time(self._marked_at.get(s)),
                    "Feedback comments": re.sub("<.*?>", "", self.comments.get(s, "")),
                }
            )
        return as_csv([list(map(self._title, rows[0])), *(row.values() for row in rows)])

    def _title(self, english):
        return GERMAN.get(english, english) if self.in_german else english

    def _read_time(self, text):
        """PHP's `strtotime` reads English alone. Anything else counts as long ago."""
        try:
            return datetime.strptime(text, "%A, %d %B %Y, %I:%M %p").replace(tzinfo=self.zone)
        except ValueError:
            return NEVER

    def upload_file(self, path, **options):
        """Moodle removes a byte-order mark."""
        with path.open(encoding="utf-8-sig", newline="") as file:
            self.upload(list(csv.reader(file)), **options)

    def upload(self, rows, allow_newer=False):
        """A row is skipped if its record is newer than the sheet; a mark if blank, 0 or too high.

        `allow_newer` is the form's box "Allow updating records that have been modified ...".
        """
        titles = list(map(self._title, ["Identifier", "Grade", "Last modified (grade)"]))
        assert set(titles) <= set(rows[0]), "Invalid grade import"
        students = {f"Participant {s.number}": s for s in self.students}
        for cells in rows[1:]:
            row = dict(zip(rows[0], cells, strict=True))
            who, mark, time = (row[title] for title in titles)
            student = students[who]
            newer_by = self._marked_at.get(student, NEVER) - self._read_time(time)
            if newer_by > timedelta(seconds=60) and not allow_newer:
                continue
            # Only German takes a decimal comma. In English, PHP stops reading at one.
            mark = mark.replace(",", ".") if self.in_german else mark.partition(",")[0]
            if mark and 0 < float(mark) <= self.maximum and float(mark) != self.mark(student):
                self.set_mark(student, float(mark))
            if (comments := self._title("Feedback comments")) in row:
                self.comments[student] = row[comments]

    def upload_feedback(self, entries):
        """Before 4.1 a folder's name must have five parts. Later versions take those too."""
        received = {}
        for path, content in entries.items():
            folder, _, name = path.partition("/")
            _, number, kind, plugin, _ = folder.split("_", 4)
            assert (kind, plugin) == ("assignsubmission", "file")
            [student] = [s for s in self.students if s.number == int(number)]
            received[student] = name, content
            # A student with no record of a grade gets one, dated to their submission.
            self._marked_at.setdefault(student, student.submitted or self._now)
        return received
