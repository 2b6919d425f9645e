"""Students, as a sheet or a file's name knows them, and how to look one up."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ensemble_lab._teaching.classroom.lms.sheets import id_key, tidy

#: The fields of a `Person` by which an LMS knows them, the surest first.
LMS_IDS = ("canvas_id", "moodle_id", "brightspace_id", "username")


@dataclass(frozen=True)
class Person:
    """A student, as far as one source knows them. Any field may be empty."""

    id: str = ""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    canvas_id: str = ""
    moodle_id: str = ""  # a participant number, which holds for one assignment only
    other_ids: tuple[str, ...] = ()
    submitted: str = ""  # a time, as the sheet spells it
    in_worksheet: bool = False  # the source is a Moodle worksheet, which gives the next two
    due: str = ""  # the student's own due date, as the sheet spells it
    draft: bool = False  # the files are there, but the student has not pressed Submit
    username: str = ""  # the login, as Blackboard or Brightspace spells it
    brightspace_id: str = ""  # the first number in the name of a Brightspace folder

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def label(self) -> str:
        """For messages: the id, and the name where there is one."""
        return (
            f"{self.id} ({self.name})"
            if self.id and self.name
            else self.id or self.name or self.email
        )

    @property
    def mailbox(self) -> str:
        """The part of the email address before the @."""
        return self.email.partition("@")[0]

    @property
    def is_test_student(self) -> bool:
        """Canvas's Student View has a fixed name, no SIS id, and a digest for its login."""
        if self.id or not self.canvas_id:
            return False
        has_digest = any(re.fullmatch(r"[0-9a-f]{40}", text) for text in self.other_ids)
        has_name = name_key(self.name) in ("teststudent", "studenttest")
        return len(self.other_ids) < 2 and (has_name or has_digest)

    @property
    def ids(self) -> list[str]:
        """What this student may be called by in a file name or a sheet."""
        found = (self.id, self.email, self.mailbox, self.canvas_id, self.username, *self.other_ids)
        return [text for text in found if text]


def ids_differ(one: str, other: str) -> bool:
    """Whether both are given, and are not two spellings of one id."""
    return bool(one and other) and one != other and id_key(one) != id_key(other)


def name_words(name: str) -> list[str]:
    """The words of a name, without case, accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


def name_key(name: str) -> str:
    return "".join(name_words(name))


def names_agree(one: Person, other: Person) -> bool:
    """Whether every word of one name is in the other, which may have a middle name too."""
    pairs = ((one.name, other.name), (other.name, one.name))
    return any(all(word in name_key(whole) for word in name_words(name)) for name, whole in pairs)


def split_name(name: str) -> tuple[str, str]:
    """(first, last) from "Last, First". Where the surname is not marked, it is not guessed."""
    last, _, first = name.partition(",")
    return first.strip(), last.strip()


def email_among(cells: list[str]) -> str:
    """The first cell that is an email address, whatever its column is called."""
    return next((c for c in map(tidy, cells) if re.fullmatch(r"[^\s@]+@[^\s@]+\.\w+", c)), "")


class Directory:
    """Finds people by id or by name. A key that fits two people finds neither."""

    def __init__(self, people: Iterable[Person], notes: Iterable[str] = ()) -> None:
        self.people = list(people)
        #: What the roster holds that was not read, in sentences.
        self.notes = list(notes)
        self._index: dict[tuple[str, str], list[Person]] = defaultdict(list)
        for person in self.people:
            # A name may be written from any of its words on: Canvas puts the surname first.
            words = name_words(person.name)
            names = ("".join(words[start:] + words[:start]) for start in range(len(words)))
            keys = {("exact", person.id), ("own", id_key(person.id))}
            keys |= {("name", name) for name in names}
            keys |= {(field, id_key(getattr(person, field))) for field in LMS_IDS}
            keys |= {("any", id_key(text)) for text in person.ids}
            for key in keys:
                self._index[key].append(person)

    def _only(self, kind: str, key: str) -> Person | None:
        found = self._index.get((kind, key), [])
        return found[0] if key and len(found) == 1 else None

    def by_exact_id(self, text: str) -> Person | None:
        return self._only("exact", text)

    def by_own_id(self, text: str) -> Person | None:
        return self.by_exact_id(text) or self._only("own", id_key(text))

    def by_id(self, *texts: str) -> Person | None:
        """The person who has one of these as an id of any kind."""
        found = (self.by_own_id(text) or self._only("any", id_key(text)) for text in texts)
        return next(filter(None, found), None)

    def by_lms_id(self, field: str, person: Person) -> Person | None:
        """The one who has this person's id in a field of `LMS_IDS`."""
        return self._only(field, id_key(getattr(person, field)))

    def by_name(self, name: str) -> Person | None:
        return self._only("name", name_key(name))

    def called(self, name: str) -> list[Person]:
        """Everyone who has this name."""
        return self._index.get(("name", name_key(name)), []) if name_key(name) else []
