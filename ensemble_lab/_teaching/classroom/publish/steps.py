"""What to do with an export's files, in order."""

from collections.abc import Iterator

from ensemble_lab._teaching.classroom.publish.export import FEEDBACK, PAGES, Export, upload_name


def _mark_steps(done: Export) -> Iterator[list[str]]:
    sheet = done.sheet
    if sheet is None:
        if lms := done.bundled.system:
            yield [
                f"Download the sheet of marks from {lms.name}, and export again with --sheet FILE. "
                "Upload that sheet before the feedback."
            ]
        return
    if sheet.marks:
        path = done.folder / upload_name(type(sheet.system))
        yield [sheet.system.upload_step(str(path), sheet.marks)]
    else:
        yield ["There are no marks to upload yet. Finish grading and marking, and export again."]
    if sheet.by_hand:
        yield [f"Check these marks in {sheet.system.name}, and set them by hand:", *sheet.by_hand]


def _feedback_steps(done: Export) -> Iterator[list[str]]:
    bundled = done.bundled
    if bundled.system is None:
        yield [f"Send each student their page from {done.folder / FEEDBACK}."]
        return
    yield [bundled.system.feedback_step.format(done.folder / FEEDBACK)]
    if bundled.to_send:
        yield [
            f"{bundled.system.name} has no upload of theirs to attach feedback to, so send these "
            f"students their pages from {done.folder / PAGES}:",
            *bundled.to_send,
        ]


def upload_steps(done: Export) -> list[list[str]]:
    """Each step is a sentence, followed by a line for each student whom it names."""
    return [*_mark_steps(done), *(_feedback_steps(done) if done.bundled.pages else [])]
