"""Downloads that no LMS has named: a folder for each student, or a file for each."""

import re
from collections import defaultdict
from itertools import combinations, takewhile
from os.path import commonprefix, splitext
from typing import NamedTuple

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.runner.files import notebook_stem
from ensemble_lab._teaching.classroom.collect.assignments import has_name
from ensemble_lab._teaching.classroom.collect.sources import File, Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.folder import TIMESTAMP_FILE
from ensemble_lab._teaching.classroom.lms.people import Directory, Person

_COPY_MARK = re.compile(r"^Copy of |( ?\(\d+\)|-Copy\d+)$", re.IGNORECASE)
_SEPARATOR = r"[-_ .]+"
#: What people call a version of their work, or a group of files. With no roster, a name that
#: holds such a word is not taken for an id.
_NOT_AN_ID = re.compile(
    r"untitled|final|draft|old|new|copy|backup|fixed|scratch|test|main|v|version|part|attempt"
    r"|(my)?(work|notebook|solution|answer|code)s?|submissions?|submitted|downloads?|late|all"
    r"|assignment|exercise|homework|hw|lab|week|group|section"
)
_WHICH = "--layout folders if each student has a folder, or --layout files if each has a file"


class Claim(NamedTuple):
    """A student whom a path names: by the last of `folders`, or else by the file's name."""

    person: Person
    folders: tuple[str, ...]
    by_folder: bool


def _stem(upload: Upload) -> str:
    stem = notebook_stem(upload.name) if upload.is_notebook else splitext(upload.name)[0]
    return _COPY_MARK.sub("", stem)


def _without_assignment(text: str, assignment: str) -> str:
    name = re.escape(assignment)
    return re.sub(rf"(?i)^{name}({_SEPARATOR}|$)|{_SEPARATOR}{name}(-\d+)?$", "", text)


def file_label(upload: Upload, assignment: str) -> str:
    """The ID in `ID.ipynb`, `ID_voting.ipynb` or `voting_ID.ipynb`; "" for `voting.ipynb`."""
    return _without_assignment(_stem(upload), assignment)


def _named(roster: Directory, text: str, assignment: str) -> list[Person]:
    """Those whose id is the whole text, with or without the assignment; or else whose name is."""
    label = _without_assignment(text, assignment)
    found = [roster.by_id(label), roster.by_id(text)] if label else []
    return list(dict.fromkeys(filter(None, found))) or list(filter(None, [roster.by_name(label)]))


def _starts(text: str) -> list[str]:
    """`a` and `a_b`, for `a_b-c`."""
    return [text[: found.start()] for found in re.finditer(_SEPARATOR, text)]


def _named_in_part(roster: Directory, stem: str, assignment: str) -> list[Person]:
    """The students in a name such as `ID_anything`: none, unless it starts with an id."""
    words = _without_assignment(stem, assignment).split("_")
    starts = ["_".join(words[:end]) for end in range(1, len(words))]
    if not any(map(roster.by_id, starts)):
        return []
    runs = ["_".join(words[start:end]) for start, end in combinations(range(len(words) + 1), 2)]
    # Further on in the name, a number is more often a date or a version than a student.
    runs = starts + [run for run in runs if not run.replace("_", "").isdecimal()]
    found = [each for run in runs for each in (roster.by_id(run), *roster.called(run)) if each]
    return list(dict.fromkeys(found))


def roster_claims(upload: Upload, assignment: str, roster: Directory) -> list[Claim]:
    """Everyone on the roster whom the path names, from the outermost folder to the file."""
    claims = [
        Claim(person, upload.folders[:depth], by_folder=True)
        for depth, folder in enumerate(upload.folders, 1)
        for person in _named(roster, folder, assignment)
    ]
    people = _named(roster, _stem(upload), assignment)
    if not people and not claims:
        people = _named_in_part(roster, _stem(upload), assignment)
    return claims + [Claim(person, upload.folders, by_folder=False) for person in people]


def by_roster(
    uploads: list[Upload], assignment: str, roster: Directory, layout: str | None
) -> list[Source]:
    """Each file goes to the one student on the roster whom its path names."""
    ids_have_underscores = any("_" in text for person in roster.people for text in person.ids)
    claimed = {upload: roster_claims(upload, assignment, roster) for upload in uploads}
    notebooks = [upload for upload in uploads if upload.is_notebook]
    # In the folder of someone who is not on the roster, `1.csv` is not from the student 1.
    places = {upload.folders for upload in notebooks or uploads if claimed[upload]} | {()}
    groups: dict[Claim, list[Upload]] = defaultdict(list)
    for upload, claims in claimed.items():
        if layout:
            claims = [claim for claim in claims if claim.by_folder == (layout == "folders")]
        if not claims or not (claims[0].by_folder or upload.folders in places):
            continue
        if upload.is_notebook or not claims[0].by_folder:
            _require_one_student(upload, claims, layout)
        if not (layout or claims[0].by_folder or _named(roster, _stem(upload), assignment)):
            _require_end_of_id(upload, assignment, ids_have_underscores)
        groups[claims[0]].append(upload)
    sources = [_source(claim, own, assignment) for claim, own in groups.items()]
    for source in sources:
        source.listed = source.sender
    return sources


def _require_one_student(upload: Upload, claims: list[Claim], layout: str | None) -> None:
    rivals = [claim for claim in claims if not layout or claim.folders == claims[0].folders]
    students = list(dict.fromkeys(claim.person.label for claim in rivals))
    if len(students) > 1:
        is_one_name = len({(claim.folders, claim.by_folder) for claim in rivals}) == 1
        remedy = "Give it the id alone as its name" if is_one_name else f"Add {_WHICH}"
        raise UserError(
            f"{upload.path} names more than one student: {' and '.join(students)}. {remedy}."
        )


def _require_end_of_id(upload: Upload, assignment: str, ids_have_underscores: bool) -> None:
    """`li_wei.ipynb` may be from li, or from a li_wei whom the roster lacks."""
    start = file_label(upload, assignment).partition("_")[0]
    if ids_have_underscores or not re.search(r"\d", start):
        raise UserError(
            f"{upload.path} starts with an id on the roster, but that may be the start of another "
            "student's id. If everyone who handed in is on the roster, add --layout files."
        )


def _could_be_id(text: str, assignment: str) -> bool:
    text = text.casefold()
    words = [re.sub(r"\d\d?$", "", word) for word in re.split(_SEPARATOR, text)]
    has_date = re.search(rf"(?<!\d)20\d\d{_SEPARATOR}\d\d?{_SEPARATOR}\d", text)
    has_word = has_name(text, assignment) or any(map(_NOT_AN_ID.fullmatch, words))
    return bool(text) and not has_date and not has_word


def by_names_alone(uploads: list[Upload], assignment: str, layout: str | None) -> list[Source]:
    """With no roster, the names of folders or files are the students' ids."""
    notebooks = [upload for upload in uploads if upload.is_notebook]
    shared = commonprefix([upload.folders for upload in notebooks])
    depth = len(shared)  # of the folders that are wrapped around the whole class
    if not _has_several_folders(notebooks, depth, assignment, layout):
        depth = len(list(takewhile(lambda name: not _could_be_id(name, assignment), shared)))
    if layout == "folders" and any(len(upload.folders) == depth for upload in notebooks):
        depth = min(depth, max(0, len(shared) - 1))
    groups: dict[Claim, list[Upload]] = defaultdict(list)
    for upload in uploads:
        if layout != "files" and len(upload.folders) > depth:
            folders = upload.folders[: depth + 1]
            groups[Claim(Person(folders[-1]), folders, by_folder=True)].append(upload)
        elif layout != "folders" and (label := file_label(upload, assignment)):
            groups[Claim(Person(label), upload.folders, by_folder=False)].append(upload)
    groups = _with_notebooks(groups)
    if groups and not layout and (unclear := _unclear(groups, notebooks, assignment)):
        raise UserError(
            f"{unclear[0].path} does not show which part of its path is the student. "
            f"Add --roster with an id column, or {_WHICH}."
        )
    return [_source(claim, own, assignment) for claim, own in groups.items()]


def _with_notebooks(groups: dict[Claim, list[Upload]]) -> dict[Claim, list[Upload]]:
    """Only a notebook makes a name a student's. `s1_plot.png` goes with `s1.ipynb`."""
    kept = {claim: own for claim, own in groups.items() if any(u.is_notebook for u in own)}
    for claim, own in groups.items():
        starts = [claim._replace(person=Person(start)) for start in _starts(claim.person.id)]
        owners = [start for start in starts if start in kept]
        if claim not in kept and not claim.by_folder and len(owners) == 1:
            kept[owners[0]] += own
    return kept


def _has_several_folders(
    notebooks: list[Upload], depth: int, assignment: str, layout: str | None
) -> bool:
    folders = {upload.folders[depth] for upload in notebooks if len(upload.folders) > depth}
    return sum(bool(layout) or _could_be_id(name, assignment) for name in folders) > 1


def _unclear(
    groups: dict[Claim, list[Upload]], notebooks: list[Upload], assignment: str
) -> list[Upload]:
    """The notebooks that may be another student's than the names suggest."""
    ids = {claim.person.id.casefold() for claim in groups}
    unclear = []
    for claim, uploads in groups.items():
        student = claim.person.id.casefold()
        own = [upload for upload in uploads if upload.is_notebook]
        # `s1_corrected` beside `s1` is more likely a second version than a second student.
        extends_an_id = not ids.isdisjoint(_starts(student))
        if claim.by_folder:
            is_clear = _is_own_folder(claim, own, assignment, alone=len(groups) == 1)
        else:
            is_clear = len(groups) > 1 or set(claim.folders) <= {assignment}
        if extends_an_id or not is_clear or not _could_be_id(student, assignment):
            unclear += own
    # Where `voting.ipynb` lies among the students, they may all be the files of one student.
    placed = {upload for uploads in groups.values() for upload in uploads}
    return unclear + [upload for upload in notebooks if upload not in placed]


def _is_own_folder(claim: Claim, notebooks: list[Upload], assignment: str, alone: bool) -> bool:
    """Whether a notebook in it names nobody else. With no classmates to compare, all must."""

    def names_nobody_else(upload: Upload) -> bool:
        label = file_label(upload, assignment).casefold()
        return label == claim.person.id.casefold() or not _could_be_id(label, assignment)

    places = (claim.folders, (*claim.folders, assignment))
    fitting = [names_nobody_else(upload) for upload in notebooks if upload.folders in places]
    return any(fitting) and (all(fitting) or not alone)


def _source(claim: Claim, uploads: list[Upload], assignment: str) -> Source:
    source = Source(claim.person)
    notebooks = [upload for upload in uploads if upload.is_notebook]
    places = {upload.folders for upload in notebooks}
    inner = (*claim.folders, assignment)
    is_nbgraders = claim.by_folder and inner in places and claim.folders not in places
    root = inner if is_nbgraders else claim.folders
    for upload in uploads:
        if upload.folders[: len(root)] != root:
            source.aside.append(File(upload, "/".join(upload.parts[len(claim.folders) :])))
        elif is_nbgraders and upload.parts == (*root, TIMESTAMP_FILE):
            source.stamp = upload
        else:
            source.files.append(File(upload, "/".join(upload.parts[len(root) :])))
    if not claim.by_folder and len(notebooks) == 1:
        source.notebooks[0].name = f"{assignment}.ipynb"  # Its name only said whose it is.
    return source
