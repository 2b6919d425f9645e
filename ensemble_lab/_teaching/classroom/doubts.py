"""What collecting and the due dates leave in doubt about a mark, in sentences."""

from collections.abc import Iterator
from difflib import get_close_matches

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


def unclaimed_extensions(people: list[Person], policy: Policy) -> list[str]:
    """The ids in `deadlines.toml` that no student has."""
    students = Directory(people)
    return [student for student in policy.extensions if not students.by_own_id(student)]


def why_penalty_in_doubt(person: Person, late: Lateness, policy: Policy, ids: list[str]) -> str:
    """Why a penalty cannot be charged: one of the unclaimed `ids` may be meant for this student."""
    if not late.penalty or person.id in policy.extensions:
        return ""
    known_as = [person.id, person.name, person.email, person.username, *person.other_ids]
    for id in ids:
        if get_close_matches(id.casefold(), [each.casefold() for each in known_as], cutoff=0.8):
            return (
                f"it is late, and the extension for {id!r} in deadlines.toml may be meant for it. "
                "Correct that id, or collect again with a roster that has it"
            )
    return ""


def class_notes(unclaimed: list[str], scored: list[Lateness]) -> list[str]:
    """`scored` has an entry for each submission that has marks."""
    notes = [
        f"deadlines.toml gives an extension to {id!r}, but no student has that id."
        for id in unclaimed
    ]
    if untimed := [late for late in scored if late.due and not late.submitted]:
        notes.append(
            f"Submissions with no known hand-in time, and so no late penalty: {len(untimed)}."
        )
    return notes
