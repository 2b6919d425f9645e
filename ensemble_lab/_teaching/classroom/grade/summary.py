"""What `ensemble-lab grade` says at the end."""

from collections.abc import Iterator
from statistics import mean, median

from ensemble_lab._teaching.classroom.entries import OUTDATED, read_grades
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.grade.batch import Summary
from ensemble_lab._teaching.classroom.gradebook import open_gradebook, released_entry
from ensemble_lab._teaching.classroom.listing import one_line
from ensemble_lab._teaching.classroom.records import read_record


def summary_lines(course: Course, name: str, summary: Summary) -> Iterator[str]:
    """The state of the whole class, not only of those who were graded in this run."""
    scores, review, flagged = [], [], []
    points = 0.0
    repaired = waiting = 0
    with open_gradebook(course) as gradebook:
        grades = read_grades(gradebook, released_entry(gradebook, name))
    for student in summary.students:
        if (record := read_record(course, name, student)) is None:
            continue
        if record.graded:
            scores.append(record.score)
            points = max(points, record.automatic_points)
        else:
            review.append(f"{student}: {record.cause}")
        for flag in record.flags:
            where = f" ({flag.cell})" if flag.cell else ""
            flagged.append(f"{student}{where}: {flag.words}")
        for cell, grade in grades[student].items():
            if grade.is_outdated:
                flagged.append(f"{student} ({cell}): {OUTDATED}")
            waiting += cell in record.waiting and grade.automatic is None and grade.by_hand is None
        if record.repairs:
            repaired += 1
    total = len(summary.students)
    fresh = len(summary.graded)
    noun = "submission" if total == 1 else "submissions"
    yield (
        f"{name}: {total} {noun}, {fresh} new or changed, "
        f"{total - fresh} unchanged. {len(scores)} graded, {len(review)} to review, "
        f"{repaired} repaired."
    )
    if scores:
        yield (
            f"Automatic marks out of {points:g}: lowest {min(scores):g}, "
            f"median {median(scores):g}, mean {mean(scores):.1f}, highest {max(scores):g}."
        )
    if waiting:
        yield f"Typed answers that wait for a marker: {waiting}. Run: ensemble-lab mark {name}"
    if summary.confinement:
        yield summary.confinement
    yield from map(one_line, summary.kept_back)
    late = [
        f"{student}: {points:g} points" for student, points in sorted(summary.penalties.items())
    ]
    model = [f"{cell}: {why}" for cell, why in summary.model_failures.items()]
    for heading, lines in (
        ("Late penalties:", late),
        ("Flagged, for you to look at:", flagged),
        ("Needs review (no mark, which is not a mark of 0):", review),
        (f"WARNING: the answers in source/{name} fail these tests. Check the tests:", model),
    ):
        if lines:
            yield heading
            yield from (f"  {one_line(line)}" for line in lines)
