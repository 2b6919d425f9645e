"""Blackboard's downloads: for each attempt, its files and a receipt, all in one folder.

The receipt is read by its shape, since its labels are in the instructor's language.
"""

import io
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import partial

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect.attempts import combine
from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Person

#: Holds what the student typed into Blackboard, which may be an answer.
TEXT_FILE = "submission-text.txt"

NAME = re.compile(r"(?P<stem>.+?_attempt_(?P<stamp>\d{4}(?:-\d\d){5}))(?:_(?P<file>.+)|\.txt)")
_LABEL = r"[^:：\n]+[:：] *"
_HEAD = re.compile(
    rf"{_LABEL}(?P<name>.*)\((?P<user>[^()\n]+)\) *\n{_LABEL}(?P<title>.*)\n{_LABEL}(?P<time>.*)\n"
    rf"(?:{_LABEL}\S.*\n)*"  # The grade, which differs from one download to the next.
)
_NOT_THE_STUDENTS = {
    "",
    "Submission Field:",
    "There is no student submission text data for this assignment.",
    "Comments:",
    "There are no student comments for this assignment.",
    "Files:",
    "No files were attached to this submission.",
}


def sources(uploads: list[Upload], assignment: str) -> list[Source]:
    """Usernames and titles may hold underscores, so only the receipt says whose an attempt is."""
    by_stem: dict[tuple, list[Upload]] = defaultdict(list)
    for upload in uploads:
        if found := NAME.fullmatch(upload.name):
            by_stem[upload.folders, found["stem"], found["stamp"]].append(upload)
    attempts: dict[tuple, list[Source]] = defaultdict(list)
    for (folders, stem, stamp), own in by_stem.items():
        title, attempt = _attempt(stem, own)
        attempt.serial = int(stamp.replace("-", ""))
        attempts[folders, title, attempt.sender.username].append(attempt)
    return list(map(combine, attempts.values()))


def _attempt(stem: str, uploads: list[Upload]) -> tuple[str, Source]:
    receipt = next((upload for upload in uploads if upload.name == f"{stem}.txt"), None)
    if receipt is None:
        raise UserError(
            f"{uploads[0].path} is named as Blackboard names files, but {stem}.txt, which says "
            "whose it is, is not there. Collect the zip as Blackboard made it, or add --layout."
        )
    head, rest = _read_receipt(receipt)
    pair = re.compile(rf"(?m)^[ \t]+{_LABEL}(.+)\n[ \t]+{_LABEL}({re.escape(stem)}_.+)$")
    originals = {stored.strip(): original for original, stored in pair.findall(rest)}
    files = []
    for upload in uploads:
        if upload is not receipt:
            name = _plain_name(originals.pop(upload.name, "")) or upload.name[len(stem) + 1 :]
            files.append(File(upload, name))
    if len(files) < len(pair.findall(rest)):
        for stored, original in originals.items():
            missing = Upload(stored, 0, io.BytesIO, "its receipt lists it, but it is not there")
            files.append(File(missing, _plain_name(original)))
    typed = [
        line for line in pair.sub("", rest).split("\n") if line.strip() not in _NOT_THE_STUDENTS
    ]
    if typed:
        data = "\n".join(typed).encode()
        text = replace(receipt, size=len(data), opener=partial(io.BytesIO, data))
        files.append(File(text, TEXT_FILE))
    user = head["user"].strip()
    sender = Person(user, last_name=head["name"].strip(), username=user)
    attempt = Source(sender, files, "blackboard", lms_files=[receipt], time_text=head["time"])
    return head["title"], attempt


def _read_receipt(receipt: Upload) -> tuple[re.Match[str], str]:
    """Its first lines, which Blackboard wrote, and the rest, in which a student can write."""
    try:
        text = receipt.read().decode("utf-8-sig", "replace")
    except UserError as error:
        raise UserError(f"{receipt.path}: {error}. Download the zip again.") from None
    text = "\n".join(unicodedata.normalize("NFC", text).splitlines()) + "\n"
    head = _HEAD.match(text)
    if head is None:
        raise UserError(
            f"{receipt.path} does not start with a name and username, the assignment and the "
            "date. Group submissions and anonymous grading are not supported."
        )
    return head, text[head.end() :]


def _plain_name(original: str) -> str:
    """A file's own name, without the folders that some browsers send."""
    name = re.split(r"[/\\:\0]", original)[-1].strip()
    return name if name.strip(".") else ""
