"""Taking back an assignment's last collection. No file is deleted, and no hand mark."""

from dataclasses import dataclass, field
from os.path import lexists
from pathlib import Path

from nbgrader.api import Gradebook, SubmittedAssignment

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import files_in
from ensemble_lab._teaching.classroom.collect.enrolment import read_rows
from ensemble_lab._teaching.classroom.collect.journal import (
    HISTORY,
    UNDONE,
    Change,
    Journal,
    all_or_nothing,
    last_number,
    recover,
)
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.lock import one_writer
from ensemble_lab._teaching.classroom.gradebook import open_gradebook
from ensemble_lab._teaching.classroom.receipts import (
    COLLECTING,
    JOURNAL,
    UNDOING,
    collected,
    read_receipts,
)


@dataclass
class Undone:
    """What taking back a collection did. The lists hold students' ids."""

    download: str
    #: Where the collection's files are now.
    kept_in: Path
    #: Those whose earlier work, or earlier hand-in time, counts again.
    restored: list[str] = field(default_factory=list)
    #: Those who have no work now.
    withdrawn: list[str] = field(default_factory=list)
    #: Of those, the ones whose marks stay in the gradebook, since a person gave them.
    marked: list[str] = field(default_factory=list)
    #: Those whose files were changed after the collection.
    edited: list[str] = field(default_factory=list)


def undo(course: Course, name: str) -> Undone | None:
    """Take back the last collection. If that was cut short, the result is None."""
    course.source(name)
    home = collected(course, name)
    with open_gradebook(course) as book:
        if recover(course, name, book) == COLLECTING:
            return None
        if not last_number(home / HISTORY):
            raise UserError(f"there is no collection of {name} to take back.")
        with (
            one_writer(course),
            all_or_nothing(course, book, home / UNDOING, home / UNDONE) as change,
        ):
            entry = home / HISTORY / str(last_number(home / HISTORY))
            journal = Journal.read(entry)
            done = Undone(journal.download, home / UNDONE / str(last_number(home / UNDONE) + 1))
            change.journal.download = journal.download
            _move_back(change, name, entry, journal, done)
            change.move(entry, change.folder / HISTORY)
            _restore_students(change, name, book, journal)
            _forget_grading(change, name, book, done)
    return done


def _move_back(change: Change, name: str, entry: Path, journal: Journal, done: Undone) -> None:
    """What the collection brought goes to the working folder, and what it replaced returns."""
    course = change.course
    working = collected(course, name) / COLLECTING
    collected_at = (entry / JOURNAL).stat().st_mtime
    brought: set[str] = set()
    replaced: set[str] = set()
    edited: set[str] = set()
    for paths in reversed(journal.moves):
        origin, target = (course.root / path for path in paths)
        if origin.parent != working:
            kept = entry / target.name if target.parent == working else target
            if not lexists(kept):
                raise UserError(f"{kept} is missing, so what the collection replaced is not there.")
            change.move(kept, origin)
            replaced.add(_owner(paths[0]))
        elif lexists(target):
            change.move(target, change.folder / paths[1])
            is_whole_work = target.is_dir()
            (brought if is_whole_work else replaced).add(_owner(paths[1]))
            if any(path.stat().st_mtime > collected_at for path in files_in(target) or [target]):
                edited.add(_owner(paths[1]))
    done.restored = sorted(replaced - {""})
    done.withdrawn = sorted(brought - replaced)
    done.edited = sorted(edited - {""})


def _owner(path: str) -> str:
    """The student's id in a path under `submitted/`, or ""."""
    top, student, *_ = path.split("/")
    return student if top == "submitted" else ""


def _restore_students(change: Change, name: str, book: Gradebook, journal: Journal) -> None:
    """Put each row back, unless it was changed since or another assignment has come to need it."""
    course = change.course
    needed: set[str] = set()
    has_work: set[str] = set()
    for other in set(course.assignments()) - {name}:
        has_work.update(course.students(other))
        if last_number(collected(course, other) / HISTORY) > journal.collections.get(other, 0):
            needed.update(read_receipts(course, other))
    rows = read_rows(book)
    for student, before in journal.before.items():
        is_in_use = student in needed or (before is None and student in has_work)
        if rows.get(student) == journal.after[student] and not is_in_use:
            change.enrol(student, rows[student], before)


def _forget_grading(change: Change, name: str, book: Gradebook, done: Undone) -> None:
    """Automatic marks leave with the work. If this is cut short, `grade` gives them again."""
    course, withdrawn = change.course, set(done.withdrawn)
    for submission in book.assignment_submissions(name):
        student = submission.student_id
        if student not in withdrawn:
            continue
        if _has_hand_work(submission):
            done.marked.append(student)
            continue
        book.remove_submission(name, student)
        for path in course.autograded(name, student).parent, course.record(name, student):
            if path.exists():
                change.move(path, change.folder / path.relative_to(course.root))


def _has_hand_work(submission: SubmittedAssignment) -> bool:
    """Whether a person has given it a mark, a comment or an extension."""
    grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
    comments = [comment for notebook in submission.notebooks for comment in notebook.comments]
    return (
        bool(submission.extension)
        or any(grade.manual_score is not None or grade.extra_credit for grade in grades)
        or any(comment.manual_comment for comment in comments)
    )
