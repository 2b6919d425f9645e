"""Whether a graded submission's automatic marks still hold for today's tests."""

from nbgrader import api

from ensemble_lab._teaching.classroom.digests import files_digest
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.gradebook import answer_cells
from ensemble_lab._teaching.classroom.master import Master, digest_tests
from ensemble_lab._teaching.classroom.records import Record, read_record, write_record


def changed_tests(course: Course, master: Master, entry: api.Notebook, record: Record) -> list[str]:
    """What has changed of the tests that a record was made with, as keys of `test_digests`.

    A cell that was added since does not count: no student was given it.
    """
    then = record.test_digests or _inferred_digests(course, master, entry, record)
    return [key for key, digest in then.items() if master.test_digests.get(key) != digest]


def complete_old_records(course: Course, master: Master, entry: api.Notebook) -> None:
    """Store the digests that the first release did not, before their evidence is overwritten."""
    for student in course.students(master.name):
        record = read_record(course, master.name, student)
        if record and not record.test_digests:
            record.test_digests = _inferred_digests(course, master, entry, record)
            write_record(course, master.name, record)


def _inferred_digests(
    course: Course, master: Master, entry: api.Notebook, record: Record
) -> dict[str, str]:
    """Grading left a copy of the tests in the gradebook, and of the files in `autograded/`."""
    answers = answer_cells(entry)
    code = [row for row in entry.source_cells if row.cell_type == "code"]
    folder = course.autograded(master.name, record.student).parent
    copies = [folder / name for name in master.files if (folder / name).is_file()]
    return digest_tests(
        {row.name: row.source for row in code if row.name not in answers},
        {name: mark.points for name, mark in record.questions.items()},
        files_digest(folder, copies),
        course.limits,
    )
