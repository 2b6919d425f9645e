"""Moodle's grading worksheet. Its titles are translated, so columns are also found by shape."""

import re
from functools import cached_property
from itertools import dropwhile, islice

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.columns import Choice, MarkColumn, choose, out_of
from ensemble_lab._teaching.classroom.lms.people import Person, email_among, split_name
from ensemble_lab._teaching.classroom.lms.sheets import inert, number, tidy, title_key
from ensemble_lab._teaching.classroom.lms.system import System

# Moodle translates the word, and some languages leave no space before the number.
_PARTICIPANT = re.compile(r"(\D*[^\W\d]\D*)(\d+)")
_TIME = re.compile(r"^'?-$|\d{4}.*\d[:.h]\d\d")  # or the dash that stands for no time
_ENGLISH_TITLE = re.compile(
    r"(first|last|full|user)?name|studentid|.*submi(t|ssion).*|.*time(stamp)?"
)
_ENGLISH_DAY = re.compile(r"((mon|tues|wednes|thurs|fri|satur|sun)day\b|\d{4}-\d\d-\d\d)", re.I)
#: A sheet that has the first five of these is read by its titles, so its columns may be moved.
_GERMAN = {
    "Identifier": "ID",
    "Grade": "Bewertung",
    "Maximum grade": "Bestwertung",
    "Last modified (submission)": "Zuletzt geändert (Abgabe)",
    "Last modified (grade)": "Zuletzt geändert (Bewertung)",
    "Full name": "Vollständiger Name",
    "Email address": "E-Mail-Adresse",
    "Feedback comments": "Feedback als Kommentar",
    "Grade can be changed": "Bewertung kann geändert werden",
    "Due date": "Fälligkeitsdatum",
}
_EXTENSION = re.compile(r"(?i)(?:extension(?: granted until)?|verlängertes abgabeende bis):? ?(.*)")
_BOX = (
    '"Allow updating records that have been modified more recently in Moodle than in the '
    'spreadsheet"'
)


def _is_german(header: list[str]) -> bool:
    return set(map(title_key, islice(_GERMAN.values(), 5))) <= set(map(title_key, header))


class Moodle(System):
    name = "Moodle"
    key = "moodle_id"
    feedback_step = 'In Moodle, choose "Upload multiple feedback files in a zip", with {}.'

    @staticmethod
    def fits(header: list[str], first_row: list[str]) -> bool:
        titles = [title_key(cell) for cell in header if tidy(cell)]
        if "identifier" in titles and {"status", "grade", "maximumgrade"} & set(titles):
            return True
        if _is_german(header):
            return True
        if len(titles) < 6 or any(map(_ENGLISH_TITLE.fullmatch, titles)):
            return False
        cells = list(filter(None, map(tidy, first_row)))
        from_maximum = dropwhile(lambda cell: not number(cell), cells[1:])
        return any(map(_TIME.search, from_maximum)) and bool(_PARTICIPANT.fullmatch(cells[0]))

    @cached_property
    def _titles(self) -> dict[str, str]:
        return _GERMAN if _is_german(self.sheet.header) else {}

    def _column(self, english: str) -> int | None:
        return self.sheet.column(self._titles.get(english, english))

    @cached_property
    def _id_at(self) -> int:
        named = self._column("Identifier")
        titled = (at for at, title in enumerate(self.sheet.header) if tidy(title))
        return next(titled) if named is None else named

    @cached_property
    def _participants(self) -> dict[int, str]:
        """The participant numbers, by row number."""
        cells = {n: tidy(row[self._id_at]) for n, row in self.sheet.rows.items()}
        return {n: found[2] for n, cell in cells.items() if (found := _PARTICIPANT.fullmatch(cell))}

    def _down(self, at: int) -> list[str]:
        return [tidy(self.sheet.rows[n][at]) for n in self._participants]

    @cached_property
    def _maximum_at(self) -> int | None:
        """The column that holds one number all the way down, just after the marks."""
        if (named := self._column("Maximum grade")) is not None:
            return named
        for at in reversed(range(2, len(self.sheet.header))):
            values = set(map(number, self._down(at)))
            marks = map(number, filter(None, self._down(at - 1)))
            if len(values) == 1 and values.pop() and None not in marks:
                return at
        return None

    @cached_property
    def _times_at(self) -> tuple[int | None, int | None]:
        """The columns that say when the work, and the mark, were last changed."""
        work = self._column("Last modified (submission)")
        mark = self._column("Last modified (grade)")
        if (work, mark) != (None, None):
            return work, mark
        width = len(self.sheet.header)
        after_maximum = range((self._maximum_at or width) + 1, width)
        times = [at for at in after_maximum if all(map(_TIME.search, self._down(at)))]
        return (times[0], times[1]) if len(times) > 1 else (None, min(times, default=None))

    @cached_property
    def _name_at(self) -> int | None:
        if (named := self._column("Full name")) is not None:
            return named
        # Under blind marking only the status lies between the identifier and the mark.
        return self._id_at + 1 if (self._maximum_at or 0) - self._id_at > 3 else None

    def _text(self, n: int, at: int | None) -> str:
        """A cell's text. A dash stands for no time."""
        return "" if at is None else re.sub(r"^'?-$", "", tidy(self.sheet.rows[n][at]))

    def people(self) -> dict[int, Person]:
        return {n: self._person(n, participant) for n, participant in self._participants.items()}

    def _person(self, n: int, participant: str) -> Person:
        sheet = self.sheet
        first, last = split_name(self._text(n, self._name_at))
        status = sheet.cell(n, "Status")
        extension = _EXTENSION.search(status)
        # Moodle adds the column Due date when anyone has an override.
        due = (extension[1] or status) if extension else self._text(n, self._column("Due date"))
        other_ids = (sheet.cell(n, title) for title in ("ID number", "Username"))
        email = self._text(n, self._column("Email address"))
        return Person(
            first_name=first,
            last_name=last,
            email=email or email_among(sheet.rows[n][: self._maximum_at]),
            moodle_id=participant,
            other_ids=tuple(filter(None, other_ids)),
            submitted=self._text(n, self._times_at[0]),
            in_worksheet=True,
            due=due.partition(" - ")[0],
            draft=status.casefold().startswith(("draft", "entwurf")),
        )

    def mark_column(self, assignment: str, chosen: str | None) -> MarkColumn:
        sheet = self.sheet
        if self._maximum_at is None:
            raise UserError(
                f"{sheet.path} has no column of numbers for marks, with a maximum beside it. "
                "Download it again, with the assignment's grade type set to Point, not Scale."
            )
        named = self._column("Grade")
        at = self._maximum_at - 1 if named is None else named
        if chosen:
            choose(sheet, [Choice(at, tidy(sheet.header[at]))], assignment, chosen)
        return out_of(sheet, at, next(iter(self._down(self._maximum_at)), ""))

    def is_locked(self, n: int) -> bool:
        return self._text(n, self._column("Grade can be changed")).casefold() in ("no", "nein")

    def allowed(self, mark: float, maximum: float) -> tuple[float, str]:
        if mark > maximum:
            return maximum, "is held to the maximum, as Moodle requires"
        return mark, ""

    def may_skip(self, mark: float) -> bool:
        """Recent versions take 0 for no change, and none takes a mark below 0."""
        return mark <= 0

    def _time_of_mark(self, n: int) -> str:
        """Moodle skips a row if its record is newer than this time.

        A student with no record gets one when feedback is uploaded, dated to their submission.
        With that date here, the mark is taken even if the feedback went first.
        """
        work_at, mark_at = self._times_at
        return self._text(n, mark_at) or self._text(n, work_at)

    def upload(self, column: MarkColumn, marks: dict[int, str]) -> list[list[str]]:
        """Feedback follows the time of the mark. It is left out, or Moodle would store it again."""
        header, time_at = self.sheet.header, self._times_at[1]
        if time_at is None:
            raise UserError(
                f'{self.sheet.path} has no column "Last modified (grade)", without which Moodle '
                "refuses it. Download the worksheet again."
            )
        last = max(self._id_at, column.at, time_at)
        feedback = self._column("Feedback comments")
        kept = [at for at in range(last + 1) if tidy(header[at]) and at != feedback]
        rows = [[tidy(header[at]) for at in kept]]
        for n, mark in marks.items():
            row = dict(zip(kept, self._cells(n, kept), strict=True))
            row |= {column.at: mark, time_at: inert(self._time_of_mark(n)) or "-"}
            rows.append([*row.values()])
        return rows

    def upload_step(self, path: str, marks: dict[int, str]) -> str:
        step = f'In the assignment in Moodle, choose "Upload grading worksheet", with {path}.'
        times = filter(None, (self._text(n, self._times_at[1]) for n in marks))
        if all(map(_ENGLISH_DAY.match, times)):
            return (
                f"{step} A changed mark that the preview leaves out was marked in Moodle after "
                f"your download. To replace it too, tick {_BOX}."
            )
        return f"{step} Tick {_BOX}: Moodle reads dates in English only, and would skip rows."

    @staticmethod
    def feedback_name(person: Person, prefix: str, file: str) -> str:
        """Moodle splits a folder's name at its underscores, and before 4.1 needs the last one."""
        if prefix:
            return f"{prefix.removesuffix('/')}_/{file}"
        if person.moodle_id:
            return f"{person.id.replace('_', '-')}_{person.moodle_id}_assignsubmission_file_/{file}"
        return ""
