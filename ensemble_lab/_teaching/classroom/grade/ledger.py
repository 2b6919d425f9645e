"""Writing marks into nbgrader's gradebook, one transaction a submission."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime

from nbformat import NotebookNode
from nbgrader import api
from nbgrader.utils import is_grade, is_locked, is_solution, is_task

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.reading import grade_id, marking
from ensemble_lab._teaching.classroom import seen_work
from ensemble_lab._teaching.classroom.deadlines import handed_in
from ensemble_lab._teaching.classroom.decisions import apply_decisions, store_entries
from ensemble_lab._teaching.classroom.digests import value_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.migration import migrate
from ensemble_lab._teaching.classroom.gradebook import (
    answer_cells,
    graded_cells,
    open_gradebook,
    released_entry,
)
from ensemble_lab._teaching.classroom.hand_marks import (
    note_hand_marks,
    place_of,
    rescale_hand_marks,
)
from ensemble_lab._teaching.classroom.master import Master
from ensemble_lab._teaching.classroom.records import (
    Record,
    read_autograded,
    read_record,
    write_record,
)
from ensemble_lab._teaching.classroom.seen_work import UNKNOWN, Work, graded_files, same_text
from ensemble_lab._teaching.classroom.stray import Stray


class Ledger:
    """One assignment's rows in the gradebook. Opening it brings them into step with the source."""

    def __init__(self, gradebook: api.Gradebook, course: Course, master: Master) -> None:
        self.gradebook, self.course, self.master = gradebook, course, master
        self.db = gradebook.db
        self.entry = released_entry(gradebook, master.name)
        cells = {marking(cell)["grade_id"]: cell for cell in master.stored.cells if grade_id(cell)}
        self._require_the_released_questions(cells)
        migrate(course, master, gradebook)
        #: The names of the cells, by the ids of their rows.
        self.graded = {row.id: name for name, row in graded_cells(self.entry).items()}
        self.commented = {row.id: name for name, row in answer_cells(self.entry).items()}
        self._copy_tests(cells)
        self._copy_points()
        self.db.commit()

    def _require_the_released_questions(self, cells: dict[str, NotebookNode]) -> None:
        answers = {name for name, cell in cells.items() if is_solution(cell) or is_task(cell)}
        differing = set(graded_cells(self.entry)) ^ set(self.master.points)
        differing |= set(answer_cells(self.entry)) ^ answers
        if differing:
            name = self.master.name
            raise UserError(
                f"the cells {', '.join(sorted(differing))} were added to source/{name} or taken "
                f"out since its release. If nothing has been graded, run in the course: nbgrader "
                f"generate_assignment {name} --force. Otherwise undo the change. To drop a "
                f"question, run: ensemble-lab points {name} QUESTION 0"
            )

    def _copy_tests(self, cells: dict[str, NotebookNode]) -> None:
        rows = [row for row in self.entry.source_cells if row.name in cells]
        for row in rows:
            cell = cells[row.name]
            row.source = cell.source
            row.locked = is_locked(cell)
            row.checksum = marking(cell).get("checksum")

    def _copy_points(self) -> None:
        for name, row in graded_cells(self.entry).items():
            if row.max_score != self.master.points[name]:
                note_hand_marks(self.gradebook, row)
                row.max_score = self.master.points[name]
            if row.max_score == 0:  # With other points, it is for the instructor to ask.
                rescale_hand_marks(self.gradebook, row)

    def follow_decisions(self) -> None:
        """Give the typed answers that a marker has decided today's points."""
        for name, row in graded_cells(self.entry).items():
            if name in self.master.typed:
                apply_decisions(self.db.connection(), place_of(row), row.max_score)

    def students(self) -> set[str]:
        """Who has a record, and marks in the gradebook for the same submission."""
        files = graded_files(self.db.connection(), self.entry)
        records = (read_record(self.course, self.master.name, student) for student in files)
        return {r.student for r in records if r and r.submission_digest == files.get(r.student)}

    def outdate_unless_shown(self, student: str, grades: Mapping[str, api.Grade]) -> None:
        """If `autograded/` is newer than the gradebook, a marker may have seen either work."""
        notebook = read_autograded(self.course, self.master.name, student)
        shown = notebook.metadata.get(seen_work.KEY, {}) if notebook else {}
        db = self.db.connection()
        for name, grade in grades.items():
            if name in shown and shown[name] != seen_work.work_of(db, grade.id).work:
                seen_work.outdate(db, grade.id)

    def enter(self, notebook: NotebookNode, record: Record) -> None:
        """Store the automatic marks, then the record. Hand marks and comments are left alone."""
        earlier = read_record(self.course, self.master.name, record.student)
        submitted = self._submitted_notebook(record.student)
        self.db.flush()
        works = self._store_works(submitted, notebook, record, earlier)
        unanswered = self._unanswered(notebook) if record.graded else set()
        automatic = dict.fromkeys(unanswered, 0.0) | self._decided(submitted, notebook, record)
        automatic |= {name: mark.score for name, mark in record.questions.items()}
        for grade in submitted.grades:
            grade.auto_score = automatic.get(self.graded[grade.cell_id])
            is_by_hand = grade.manual_score is not None or bool(grade.extra_credit)
            has_no_mark = grade.manual_score is None and grade.auto_score is None
            grade.needs_manual_grade = has_no_mark or (
                is_by_hand and not works[grade.id].is_current
            )
        for comment in submitted.comments:
            is_empty = self.commented[comment.cell_id] in unanswered
            comment.auto_comment = "No response." if is_empty else None
        if _wants_a_look(record) != _wants_a_look(earlier):  # Otherwise the marker's choice stands.
            submitted.flagged = _wants_a_look(record)
        self.db.commit()
        self.store_record(record)

    def _store_works(
        self,
        submitted: api.SubmittedNotebook,
        notebook: NotebookNode,
        record: Record,
        earlier: Record | None,
    ) -> dict[str, Work]:
        """Note the work that each grade and comment is now about. Return that by their ids."""
        names = {grade.id: self.graded[grade.cell_id] for grade in submitted.grades}
        names |= {comment.id: self.commented[comment.cell_id] for comment in submitted.comments}
        before = seen_work.works_of(self.db.connection(), list(names))
        works = {}
        for id, name in names.items():
            old = before.get(id, Work())
            new = Work(record.submission_digest, notebook.metadata[seen_work.KEY][name], old.seen)
            works[id] = new._replace(seen=_seen(old, new, name in self.master.written, earlier))
        seen_work.store_works(self.db.connection(), works)
        return works

    def _decided(
        self, submitted: api.SubmittedNotebook, notebook: NotebookNode, record: Record
    ) -> dict[str, float]:
        """Store the entries that are for a marker. Return the marks of those already decided."""
        names = {grade.id: self.graded[grade.cell_id] for grade in submitted.grades}
        documents = Stray.of(notebook.metadata).documents
        waiting = {}
        for id, name in names.items():
            if (text := record.waiting.get(name)) is not None:
                key = self.master.test_digests[name]
                waiting[id] = value_digest([self.master.name, name, key, text, documents]), text
        decided = store_entries(self.db.connection(), list(names), waiting)
        return {names[id]: self.master.points[names[id]] * given for id, given in decided.items()}

    def store_record(self, record: Record) -> None:
        """Write a record, and remove the old page that `nbgrader release_feedback` would send."""
        for page in self.course.feedback(self.master.name, record.student).glob("*.html"):
            page.unlink()
        write_record(self.course, self.master.name, record)

    def _unanswered(self, notebook: NotebookNode) -> set[str]:
        """The answer cells that are as released. Stray work could be any written answer."""
        released = {grade_id(cell): cell.source for cell in self.master.released.cells}
        has_stray = bool(Stray.of(notebook.metadata))
        return {
            marking(cell)["grade_id"]
            for cell in filter(is_solution, notebook.cells)
            if cell.source == released[grade_id(cell)] and not (has_stray and is_grade(cell))
        }

    def _submitted_notebook(self, student: str) -> api.SubmittedNotebook:
        """The student's rows, made if need be. `Gradebook`'s own methods commit at every step."""
        if self.db.get(api.Student, student) is None:
            self.db.add(api.Student(id=student))
        keys = {"assignment_id": self.entry.assignment_id, "student_id": student}
        submission = self.db.query(api.SubmittedAssignment).filter_by(**keys).one_or_none()
        if submission is None:
            notebook = api.SubmittedNotebook(
                notebook_id=self.entry.id,
                grades=[api.Grade(cell_id=cell) for cell in self.graded],
                comments=[api.Comment(cell_id=cell) for cell in self.commented],
            )
            submission = api.SubmittedAssignment(**keys, notebooks=[notebook])
            self.db.add(submission)
        submission.timestamp = self._timestamp(student)
        return submission.notebooks[0]

    def _timestamp(self, student: str) -> datetime | None:
        with suppress(UserError):  # The record already gives it as the cause.
            if moment := handed_in(self.course.submitted(self.master.name, student)):
                return moment.replace(tzinfo=None)
        return None


@contextmanager
def open_ledger(course: Course, master: Master) -> Iterator[Ledger]:
    """The ledger, which waits its turn if formgrader is writing."""
    with open_gradebook(course) as gradebook:
        yield Ledger(gradebook, course, master)


def _seen(old: Work, new: Work, is_written: bool, earlier: Record | None) -> str:
    """The digest of the work that the marker saw, once a submission has been graded again."""
    shown = earlier.submission_digest if earlier else None
    if old.files and shown != old.files:
        # The gradebook or the records come from a backup, so a marker may have seen other work.
        is_unchanged = old.files == new.files or old.work == new.work
        if not (is_unchanged and shown in (None, new.files)):
            return UNKNOWN
    # The same files can get another digest, after an upgrade or a rewording of the assignment.
    # Then they are other work only if more of a written answer's own text has been found.
    is_same = old.files == new.files and (not is_written or same_text(old.work, new.work))
    return new.work if is_same and old.is_current else old.seen


def _wants_a_look(record: Record | None) -> bool:
    return record is not None and (not record.graded or bool(record.flags))
