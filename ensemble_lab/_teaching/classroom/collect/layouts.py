"""Deciding a download's layout, once, from all of its names and the roster."""

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.collect import (
    blackboard,
    brightspace,
    canvas,
    moodle,
    plain_names,
)
from ensemble_lab._teaching.classroom.collect.matching import match
from ensemble_lab._teaching.classroom.collect.sources import Source
from ensemble_lab._teaching.classroom.collect.uploads import Upload
from ensemble_lab._teaching.classroom.lms.people import Directory

#: Each has `NAME`, the form of its names, and `sources`. The most particular form comes first.
_SYSTEMS = {
    "moodle": moodle,
    "brightspace": brightspace,
    "blackboard": blackboard,
    "canvas": canvas,
}


def find_sources(
    uploads: list[Upload], assignment: str, roster: Directory | None, layout: str | None
) -> tuple[str, list[Source]]:
    """The layout in words, and each student's files. Where two readings fit, it is an error."""
    lms = layout or max(_SYSTEMS, key=lambda system: _count_named(system, uploads))
    sources = _SYSTEMS[lms].sources(uploads, assignment) if lms in _SYSTEMS else []
    if roster:
        entries = match([source.sender for source in sources], roster, by_name=lms != "blackboard")
        for source, entry in zip(sources, entries, strict=True):
            source.listed = entry or roster.by_lms_id("canvas_id", source.sender)
    if layout in _SYSTEMS or _is_from_lms(lms, sources, uploads, assignment, roster):
        words = f"a {lms.title()} download"
        _require_told_apart(lms, sources, roster)
    else:
        words = "folders or files named by student"
        if roster:
            sources = plain_names.by_roster(uploads, assignment, roster, layout)
        else:
            sources = plain_names.by_names_alone(uploads, assignment, layout)
    _require_one_source_each(sources)
    for source in sources:
        source.put_notebooks_in_reach()
    return words, sources


def _count_named(lms: str, uploads: list[Upload]) -> int:
    """How many files have the LMS's form. A student's own file may have another's by chance."""
    return sum(any(map(_SYSTEMS[lms].NAME.fullmatch, upload.parts)) for upload in uploads)


def _is_from_lms(
    lms: str,
    sources: list[Source],
    uploads: list[Upload],
    assignment: str,
    roster: Directory | None,
) -> bool:
    """Whether the LMS's reading is the one that fits. It is an error if another fits as well."""
    if not sources:
        return False
    named = {upload: source for source in sources for upload in source.uploads}
    notebooks = [upload for upload in uploads if upload.is_notebook]
    # Two numbers in a row are all that marks a name as Canvas's, and `run_1_2_out.csv` has them.
    unmistakable = lms != "canvas" or any(map(canvas.is_anonymous, sources))
    confirmed = unmistakable or any(source.listed for source in sources)
    if notebooks and not confirmed and not any(upload in named for upload in notebooks):
        return False
    doubtful = [upload for upload in notebooks if not (unmistakable and upload in named)]
    if roster:
        rivals = [u for u in doubtful if _names_another(u, named.get(u), assignment, roster)]
        if rivals and not confirmed:
            return False
        if not confirmed:
            raise UserError(
                f"{sources[0].example} is named as Canvas names files, but no such name fits "
                "anyone on the roster. Give the roster a canvas_id column, or use Canvas's "
                "gradebook as --roster. To collect them under Canvas's ids, add --layout canvas."
            )
    else:
        folder = sources[0].uploads[0].folders
        rivals = [u for u in doubtful if _is_plain(u, folder, assignment)]
    if rivals:
        other_way = "collect the two kinds apart" if roster else "add --roster"
        raise UserError(
            f"{sources[0].example} is named as {lms.title()} names files, but {rivals[0].path} "
            f"can be read another way. Say which with --layout {lms}, --layout folders or "
            f"--layout files, or {other_way}."
        )
    return True


def _names_another(
    upload: Upload, source: Source | None, assignment: str, roster: Directory
) -> bool:
    """Whether the path, read plainly, names a student other than the LMS's sender."""
    sender = source.listed if source else None
    claims = plain_names.roster_claims(upload, assignment, roster)
    return any(claim.person != sender for claim in claims)


def _is_plain(notebook: Upload, folder: tuple[str, ...], assignment: str) -> bool:
    """Whether an LMS's download, which is this one folder, would not hold the notebook."""
    if notebook.folders != folder:
        return True
    if canvas.NAME.fullmatch(notebook.name):
        return canvas.numbers_are_a_date(notebook.name)
    return bool(plain_names.file_label(notebook, assignment))


def _require_told_apart(lms: str, sources: list[Source], roster: Directory | None) -> None:
    """Refuse a sender who has a name on the roster, when the roster does not settle who it is."""
    found_some = any(source.listed for source in sources)
    if lms == "brightspace" and not found_some:
        raise UserError(
            "Brightspace's folders hold names and no ids, and "
            f"{'none of the names is exactly one student' if roster else 'there is no roster'}. "
            "Export the grades with first and last names, and give that sheet as --roster. "
            "For students who share a name, add a column brightspace_id, with the first number "
            "of each one's folder."
        )
    column = "username" if lms == "blackboard" else f"{lms}_id"
    for source in sources:
        namesakes = roster.called(source.sender.name) if roster and not source.listed else []
        if not all(getattr(person, column) for person in namesakes):
            own_sheet = f", or use {lms.title()}'s own sheet as --roster" * (lms != "brightspace")
            raise UserError(
                f"{source.example} has a name that more than one student may have. Give the "
                f"roster a {column} column, which for this sender is "
                f"{getattr(source.sender, column)}{own_sheet}."
            )
        if namesakes and not found_some:
            raise UserError(
                f"{source.example} is from {namesakes[0].name}, who has another {column} on the "
                "roster. Is it another assignment's sheet? Download this one's for --roster."
            )


def _require_one_source_each(sources: list[Source]) -> None:
    first: dict[object, Source] = {}
    for source in sources:
        person = source.person
        other = first.setdefault(person.canvas_id or person.moodle_id or person, source)
        if other is not source:
            raise UserError(
                f"{other.example} and {source.example} would both be the work of one student. "
                "If they are, collect the earlier one first, by itself. "
                "If they are not, add --roster or --layout."
            )
