"""One piece of work from a student's several attempts, as Blackboard and Brightspace keep them."""

from collections.abc import Iterable
from dataclasses import replace

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect.sources import File, Source


def combine(attempts: Iterable[Source]) -> Source:
    """The last notebooks that were sent, and the last version of each other file.

    Students often send a forgotten file by itself, or a better notebook without its helpers.
    """
    in_order = sorted(attempts, key=lambda attempt: attempt.serial)
    work = replace(in_order[-1], files=[], aside=[], lms_files=[])
    for attempt in in_order:
        work.lms_files += attempt.lms_files
        new = [file for file in attempt.files if not any(_same(file, old) for old in work.files)]
        work.aside += [file for file in attempt.files if file not in new]
        replaced = [old for old in work.files if _is_replaced(old, attempt, new)]
        work.aside += replaced
        work.files = [old for old in work.files if old not in replaced] + new
        if new or replaced:
            work.time_text = attempt.time_text
            work.follows_notebook = not any(file.upload.is_notebook for file in new + replaced)
    for file in work.files:
        file.prefix = work.prefix
    return work


def _is_replaced(old: File, attempt: Source, new: list[File]) -> bool:
    if any(file.name == old.name for file in new):
        return True
    is_sent_again = any(file.name == old.name for file in attempt.files)
    return old.upload.is_notebook and attempt.may_hold_notebook and not is_sent_again


def _same(one: File, other: File) -> bool:
    try:
        return one.name == other.name and one.upload.read() == other.upload.read()
    except UserError:  # A file that cannot be read is listed later.
        return False
