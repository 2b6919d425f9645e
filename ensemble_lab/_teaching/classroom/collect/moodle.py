"""Moodle's downloads: a folder for each student, or the same words before each file's name."""

import re

from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Person

NAME = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?")


def sources(uploads: list[Upload], assignment: str) -> list[Source]:
    by_sender: dict[tuple, Source] = {}
    for upload in uploads:
        for depth, part in enumerate(upload.parts):
            if found := NAME.fullmatch(part):
                student = found["name"].replace("_", " ")
                sender = Person(last_name=student, moodle_id=found["id"])
                prefix = f"{student}_{found['id']}_assignsubmission_file/"
                source = Source(sender, lms="moodle", prefix=prefix)
                source = by_sender.setdefault((upload.parts[:depth], sender), source)
                name = "/".join(upload.parts[depth + 1 :]) or found["file"] or part
                source.files.append(File(upload, name, prefix=prefix))
                break
    return list(by_sender.values())
