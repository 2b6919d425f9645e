"""Deciding which student of the course a sender, or a row of a sheet, is."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.people import (
    LMS_IDS,
    Directory,
    Person,
    ids_differ,
    name_key,
    name_words,
    names_agree,
)


def _lms_tells_apart(one: Person, other: Person) -> bool:
    return any(ids_differ(getattr(one, field), getattr(other, field)) for field in LMS_IDS)


def match(people: list[Person], directory: Directory, by_name: bool) -> list[Person | None]:
    """For each person, their entry in the directory. An entry that fits two is given to neither.

    Surer evidence is used first.
    """

    def unless_other_email(person: Person, found: Person | None) -> Person | None:
        return None if found and ids_differ(person.email, found.email) else found

    def as_own_id(person: Person, text: str) -> Person | None:
        """An id of another kind may equal a student's id by chance."""
        found = unless_other_email(person, directory.by_own_id(text))
        return found if found and names_agree(person, found) else None

    def by_whole_name(person: Person) -> Person | None:
        found = directory.by_name(person.name)
        if found and person.id and not (found.canvas_id or found.moodle_id):
            return None  # two ids that were both given on purpose
        return unless_other_email(person, found)

    searches: list[Callable[[Person], Person | None]] = [
        *(partial(directory.by_lms_id, field) for field in LMS_IDS),
        lambda person: directory.by_exact_id(person.id),
        lambda person: directory.by_id(person.email),
        lambda person: unless_other_email(person, directory.by_id(person.id, *person.other_ids)),
        lambda person: as_own_id(person, person.mailbox),
        lambda person: as_own_id(person, person.canvas_id),
    ]
    if by_name:
        searches.append(by_whole_name)
    matches: dict[int, Person] = {}
    for search in searches if directory.people else []:
        taken = set(map(id, matches.values()))
        found = {n: search(person) for n, person in enumerate(people) if n not in matches}
        fitting = {
            n: entry
            for n, entry in found.items()
            if entry and id(entry) not in taken and not _lms_tells_apart(people[n], entry)
        }
        claims = Counter(map(id, fitting.values()))
        matches |= {n: entry for n, entry in fitting.items() if claims[id(entry)] == 1}
    return [matches.get(n) for n in range(len(people))]


def safe_name(text: str) -> str:
    """Text that is a plain file name on any system, and no pattern to nbgrader."""
    name = re.sub(r"[^\w.@-]+", "-", text).strip("-.@")[-60:].lstrip("-.@")
    return f"{name}_" if re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d|", name) else name


def with_safe_ids(people: list[Person]) -> list[Person]:
    """The people with ids that can name folders. Two ids that would share a folder are refused."""
    first: dict[str, Person] = {}
    for person in people:
        other = first.setdefault(safe_name(person.id).casefold(), person) if person.id else person
        if other is not person:
            raise UserError(
                f"the ids {other.id!r} and {person.id!r} would share the folder "
                f"{safe_name(person.id)}. Change one, in the file's name or the roster's id column."
            )
    return [replace(person, id=safe_name(person.id)) if person.id else person for person in people]


def _new_id(person: Person, taken: set[str], has_namesake: bool) -> str:
    name = "-".join(name_words(person.name)) or "participant"
    if has_namesake or name == "participant":
        name = f"{name}-{person.moodle_id}"
    first = safe_name(person.id or person.canvas_id or person.mailbox or name)
    choices = (first if n == 1 else f"{first}-{n}" for n in count(1))
    return next(choice for choice in choices if choice.casefold() not in taken)


def enrol(people: list[Person], known: Directory) -> list[Person]:
    """The people with their ids in the course: the one that they have already, or a new one."""
    people = with_safe_ids(people)
    entries = match(people, known, by_name=True)
    taken = {person.id.casefold() for person in known.people}
    namesakes = Counter(name_key(person.name) for person in people)
    ids = {n: entry.id for n, entry in enumerate(entries) if entry}
    # Those who were given an id choose first, so that an id that is made up never takes theirs.
    for n in sorted(range(len(people)), key=lambda n: not people[n].id):
        if n not in ids:
            ids[n] = _new_id(people[n], taken, namesakes[name_key(people[n].name)] > 1)
            taken.add(ids[n].casefold())
    return [replace(person, id=ids[n]) for n, person in enumerate(people)]
