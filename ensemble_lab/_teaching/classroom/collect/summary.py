"""What `collect` tells the instructor."""

from collections.abc import Iterator

from ensemble_lab._teaching.classroom.collect.planning import Collection
from ensemble_lab._teaching.classroom.collect.undo import Undone
from ensemble_lab._teaching.classroom.collect.versions import Delivery, Version
from ensemble_lab._teaching.classroom.doubts import DRAFT, time_remedy
from ensemble_lab._teaching.classroom.listing import one_line, print_list


def _print_plan(done: Collection) -> None:
    """Who gets which file, and which time."""
    for delivery in done.deliveries:
        line = f"{delivery.person.label}: {delivery.version}"
        if delivery.is_current:
            line += f"; handed in: {done.deadlines.show(delivery.time) or 'time unknown'}"
        print(one_line(line))
        for file, _ in delivery.files:
            print(one_line(f"  {file.upload.path} -> {' and '.join(file.names)}"))
    print()


def _notes(delivery: Delivery, name: str) -> Iterator[str]:
    yield from delivery.notes
    student = delivery.person.id
    notebooks = [file.name for file, _ in delivery.files if file.upload.is_notebook]
    if delivery.is_current and len(notebooks) > 1:
        if f"{name}.ipynb" in notebooks:
            yield f"several notebooks; {name}.ipynb is graded if it has answers"
        else:
            yield f"several notebooks, and none is called {name}.ipynb: {', '.join(notebooks)}"
    if delivery.is_current and delivery.is_addition:
        yield f"{delivery.problem}; this is put beside the notebook that came before"
    if delivery.is_current and delivery.person.draft:
        yield f"{DRAFT}, and it is graded as it stands"
    for file in delivery.aside:
        yield f"{file.upload.path} was not used; it is kept in collected/{name}/other/{student}"


def _is_on_brightspaces_clock(delivery: Delivery) -> bool:
    return delivery.source.lms == "brightspace" and not delivery.person.submitted


def _print_times(done: Collection, name: str) -> None:
    current = [delivery for delivery in done.deliveries if delivery.is_current]
    timed = [delivery for delivery in current if delivery.time]
    doubtful = [delivery for delivery in current if delivery.time_doubt]
    if current:
        print(f"The hand-in time is known for {len(timed)} of {len(current)}.")
    if example := next((d for d in timed if _is_on_brightspaces_clock(d)), None):
        print(
            "Brightspace names no time zone. Check that it shows "
            f"{done.deadlines.show(example.time)} for {one_line(example.person.label)}."
        )
    untimed = [d.person.label for d in current if not d.time and not d.time_doubt]
    if timed:
        print_list("No time was given, so there is no late penalty", untimed)
    elif untimed:
        print("Work with no time gets no late penalty.")
    print_list("Hand-in time unknown", [f"{d.person.label}: {d.time_doubt}" for d in doubtful])
    if doubtful:
        print(f"With a due date, such work has no mark. {time_remedy('ID', name)}.")


def print_summary(done: Collection, name: str, dry_run: bool) -> None:
    """Each file of the download is stored, or is accounted for here."""
    if dry_run:
        _print_plan(done)
    resubmitted = done.having(Version.RESUBMITTED)
    print(
        f"{'Would collect' if dry_run else 'Collected'} {name}: "
        f"{len(done.having(Version.NEW))} new, {len(resubmitted)} resubmitted, "
        f"{len(done.having(Version.UNCHANGED, Version.EARLIER))} unchanged."
    )
    print(f"The names were read as {done.layout}.")
    _print_times(done, name)
    print_list(
        f"Resubmitted; the earlier files are in collected/{name}/earlier",
        [delivery.person.label for delivery in resubmitted],
    )
    late = [d.person.label for d in done.deliveries if d.is_current and d.source.marked_late]
    print_list("Marked LATE by Canvas", late)
    print_list("On the roster, with no submission", [person.label for person in done.absent])
    notes = [f"{d.person.id}: {note}" for d in done.deliveries for note in _notes(d, name)]
    print_list("Notes", done.roster_notes + notes)
    print_list(
        "Handed in something, but no notebook that can be used",
        [f"{d.person.label}: {d.problem}" for d in done.having(Version.UNUSABLE)],
    )
    print_list(
        "Not matched to a student, and not collected",
        [f"{upload.path}: {why}" for upload, why in done.unmatched],
    )
    clutter = [f"{each} (files: {count})" for each, count in sorted(done.clutter.items())]
    if receipts := sum(len(delivery.source.lms_files) for delivery in done.deliveries):
        clutter.append(f"Blackboard's receipts (files: {receipts})")
    print_list("Left out as hidden, or made by a program", clutter)
    refused = [f"{upload.path}: its path leads out of the course" for upload in done.escaping]
    refused += [f"{file.upload.path}: {why}" for d in done.deliveries for file, why in d.refused]
    print_list("Refused", refused)
    if dry_run:
        print("\nThis was a dry run: nothing was changed.")


def print_undone(done: Undone | None, name: str) -> None:
    if done is None:
        print(f"The last collection of {name} was cut short. All of it has been taken back.")
        return
    print(one_line(f"Took back the collection of {done.download} as {name}."))
    print(f"Its files are kept in {done.kept_in}.")
    print_list("Their earlier work or time counts again", done.restored)
    print_list("They have no work now", done.withdrawn)
    print_list("Of those, the hand marks stay in the gradebook, and do not count", done.marked)
    print_list("Changed after that collection; the changes are kept with its files", done.edited)
    if done.restored:
        print(f"\nNext: ensemble-lab grade {name}")
