"""Marks and feedback, ready to hand back: a plain CSV, the LMS's own sheet, and a zip of pages."""

from dataclasses import dataclass, field
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.deadlines import settle
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.gradebook import open_gradebook
from ensemble_lab._teaching.classroom.lms.gradebooks import SYSTEMS, read_lms_sheet
from ensemble_lab._teaching.classroom.lms.sheets import inert, marks_text, write_sheet
from ensemble_lab._teaching.classroom.lms.system import System
from ensemble_lab._teaching.classroom.publish.bundles import Bundled, plan_bundles, write_bundles
from ensemble_lab._teaching.classroom.publish.lms_sheet import FilledSheet, fill_sheet
from ensemble_lab._teaching.classroom.publish.marks import ClassMarks, Status, read_marks
from ensemble_lab._teaching.classroom.writing import all_or_none


def upload_name(system: type[System]) -> str:
    return f"{system.name.lower()}-upload.csv"


MARKS, FEEDBACK, PAGES = "marks.csv", "feedback.zip", "pages.zip"
_OUTPUTS = (*map(upload_name, SYSTEMS), MARKS, FEEDBACK, PAGES)


@dataclass
class Export:
    """The marks, the LMS's sheet, and the files written with what each holds."""

    folder: Path
    marks: ClassMarks
    sheet: FilledSheet | None
    bundled: Bundled
    files: dict[str, str] = field(default_factory=dict)
    #: Files of an earlier export that this one did not write again.
    removed: list[str] = field(default_factory=list)


def _plain_rows(marks: ClassMarks) -> list[list[str]]:
    header = ["student_id", "last_name", "first_name", "email", "score", "max_score", "status"]
    header += ["cause", "points_awaiting_marking", "raw_score", "late_penalty", "submitted", "due"]
    rows = [[*header, *(inert(q.id) for q in marks.questions), "comments", "notes"]]
    for result in marks.results:
        who = result.person
        scored = bool(result.marks)
        comments = "\n".join(f"{cell}: {words}" for cell, words in result.comments.items())
        rows.append(
            [
                *map(inert, (who.id, who.last_name, who.first_name, who.email)),
                *map(marks_text, (result.score, marks.points)),
                result.status,
                inert(result.cause),
                marks_text(marks.points_awaiting(result) if scored else None),
                marks_text(result.raw_score),
                marks_text(result.penalty if scored else None),
                *map(marks.deadlines.show, (result.late.submitted, result.late.due)),
                *(marks_text(result.marks.get(question.id)) for question in marks.questions),
                inert(comments),
                inert(" ".join(result.notes)),
            ]
        )
    return rows


def _write(course: Course, done: Export, folder: Path) -> None:
    if sheet := done.sheet:
        system, name = sheet.system, upload_name(type(sheet.system))
        # An LMS may take a byte-order mark for part of the first title.
        rows = system.upload(sheet.column, sheet.marks)
        write_sheet(folder / name, rows, "utf-8", system.quotes_every_cell)
        done.files[name] = f"column: {sheet.title}; marks filled in: {sheet.filled}"
    # Excel needs one, in order to show accents.
    write_sheet(folder / MARKS, _plain_rows(done.marks), "utf-8-sig")
    done.files[MARKS] = f"students: {len(done.marks.results)}"
    bundled = done.bundled
    write_bundles(course, done.marks, bundled, folder / FEEDBACK, folder / PAGES)
    whose = f"feedback for {bundled.system.name}" if bundled.system else "pages"
    done.files[FEEDBACK] = f"{whose}: {bundled.pages - len(bundled.to_send)}"
    if bundled.pages_apart:
        done.files[PAGES] = f"web pages: {bundled.pages_apart}"


def export(
    course: Course,
    name: str,
    out: Path,
    sheet_path: Path | None = None,
    column: str | None = None,
    provisional: bool = False,
) -> Export:
    """Write `marks.csv`, `feedback.zip` and, given an LMS sheet, a filled copy of it to `out`."""
    marks = read_marks(course, name)
    if len(marks.having(Status.ABSENT)) == len(marks.results):
        raise UserError(f"nobody has handed in {name}. Collect and grade it first.")
    earlier = [output for output in _OUTPUTS if (out / output).exists()]
    sheet = None
    if sheet_path:
        for path in (out / output for output in earlier):
            if path.samefile(sheet_path):
                raise UserError(f"{path} would be overwritten. Give the sheet that you downloaded.")
        sheet = fill_sheet(read_lms_sheet(sheet_path), marks, column, provisional)
        listed = list(sheet.people.values())
        marks.hold = marks.hold.with_sheet(listed, sheet.not_handed_in, marks.deadlines)
    with open_gradebook(course) as gradebook:
        settle(gradebook, course.root, name)
    done = Export(out, marks, sheet, plan_bundles(marks, type(sheet.system) if sheet else None))
    with all_or_none(out, _OUTPUTS) as aside:
        _write(course, done, aside)
    done.removed = [output for output in earlier if output not in done.files]
    return done
