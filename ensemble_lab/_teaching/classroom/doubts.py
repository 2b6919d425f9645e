"""What collecting and the due dates leave in doubt about a mark, in sentences."""

from collections.abc import Iterator

from ensemble_lab._teaching.classroom.deadlines import Deadlines, Lateness, Policy
from ensemble_lab._teaching.classroom.lms.people import Directory, Person
from ensemble_lab._teaching.classroom.receipts import Receipt

DRAFT = 'Moodle shows it as "Draft (not submitted)"'


def time_remedy(student: str, name: str) -> str:
    return (
        "Collect it again with a roster that has this version's time, or write the time in "
        f"submitted/{student}/{name}/timestamp.txt, like 2027-02-05 16:58 UTC"
    )


def why_in_doubt(student: str, name: str, receipt: Receipt, late: Lateness) -> str:
    """Why the work can have no score until its version or time is settled, or "" if it can."""
    if receipt.unread:
        return (
            f"a later upload could not be read ({receipt.problem}). Put the files that count in a "
            f"folder {student}, and collect the folder that holds it"
        )
    if receipt.time_doubt and late.due and not late.submitted:
        return f"its hand-in time is unknown ({receipt.time_doubt}). {time_remedy(student, name)}"
    return ""


def student_notes(
    student: str, name: str, receipt: Receipt, late: Lateness, deadlines: Deadlines
) -> Iterator[str]:
    """What the instructor should know about one submission, apart from its marks."""
    policy = deadlines.policy(name)
    has_extension = student in policy.extensions
    if receipt.marked_late and not late.submitted:
        yield "Canvas marks it LATE but gives no time, so no late penalty was applied."
    if receipt.extended and late.penalty and not has_extension:
        yield "Moodle shows an extension that deadlines.toml does not have."
    if late.due and late.due == policy.in_lms.get(student) != policy.due and not has_extension:
        yield f"Moodle's due date for this student, {deadlines.show(late.due)}, was used."
    if receipt.draft:
        yield f"{DRAFT}."
    if receipt.refused:
        yield f"These files could not be collected: {', '.join(receipt.refused)}."
    if receipt.problem and receipt.digests and not receipt.unread:
        yield f"The last upload gave no notebook ({receipt.problem}), so the earlier one counts."


def class_notes(people: list[Person], scored: list[Lateness], policy: Policy) -> list[str]:
    """`scored` has an entry for each submission that has marks."""
    students = Directory(people)
    notes = [
        f"deadlines.toml gives an extension to {student!r}, but no student has that id."
        for student in policy.extensions
        if not students.by_own_id(student)
    ]
    if untimed := [late for late in scored if late.due and not late.submitted]:
        notes.append(
            f"Submissions with no known hand-in time, and so no late penalty: {len(untimed)}."
        )
    return notes
