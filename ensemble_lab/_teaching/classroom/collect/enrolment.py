"""The gradebook's list of students, as plain rows that can be noted down and put back."""

from nbgrader.api import Gradebook, Student

from ensemble_lab._teaching.classroom.lms.people import Person

#: A student's columns by name, or None for a student who is not in the gradebook.
Row = dict[str, str | None] | None

_COLUMNS = ("first_name", "last_name", "email", "lms_user_id")


def _row(student: Student) -> Row:
    return {column: getattr(student, column) for column in _COLUMNS}


def read_rows(book: Gradebook) -> dict[str, Row]:
    return {student.id: _row(student) for student in book.students}


def updated(row: Row, person: Person, listed: bool) -> Row:
    """Names from a roster replace what the gradebook has; those from a file's name do not."""
    row = dict(row or dict.fromkeys(_COLUMNS))
    if person.name and (listed or not (row["first_name"] or row["last_name"])):
        row["first_name"] = person.first_name or None
        row["last_name"] = person.last_name or None
    row["email"] = person.email or row["email"]
    row["lms_user_id"] = person.canvas_id or row["lms_user_id"]
    return row


def write_rows(book: Gradebook, rows: dict[str, Row]) -> None:
    """Change all of these students or none. One who has graded work is never removed."""
    students = {student.id: student for student in book.students}
    with book.db.no_autoflush:
        for student_id, row in rows.items():
            student = students.get(student_id)
            if row is None:
                if student and not student.submissions:
                    book.db.delete(student)
            elif student is None:
                book.db.add(Student(id=student_id, **row))
            else:
                for column, value in row.items():
                    setattr(student, column, value)
    book.db.commit()
