"""Finding each student's row in an LMS's sheet. An id must say so; a name never does."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.lms.people import Person, ids_differ, name_words, names_agree
from ensemble_lab._teaching.classroom.lms.sheets import id_key
from ensemble_lab._teaching.classroom.lms.system import System

Keys = Callable[[Person], Iterable[str]]


def _given_ids(person: Person) -> set[str]:
    """A student's ids without the start of their address and Canvas's number, which may recur."""
    return set(map(id_key, (person.id, person.username, *person.other_ids))) - {""}


class _Pairing:
    """The rows and the students that are not yet paired, and the pairs so far."""

    def __init__(self, system: System, rows: dict[int, Person], students: list[Person]) -> None:
        self.system = system
        self.rows = dict(rows)
        self.students = dict.fromkeys(students)
        self.pairs: dict[int, Person] = {}

    def own_id(self, person: Person) -> str:
        own: str = getattr(person, self.system.key)
        return own

    def sharing(self, keys: Keys) -> Iterator[tuple[int, Person]]:
        """Each row and student that have a key in common, unless the LMS's id tells them apart."""
        index = defaultdict(list)
        for student in self.students:
            for key in filter(None, keys(student)):
                index[key].append(student)
        for n, row in self.rows.items():
            for student in dict.fromkeys(each for key in keys(row) for each in index.get(key, [])):
                if not ids_differ(self.own_id(row), self.own_id(student)):
                    yield n, student

    def are_one(self, n: int, student: Person) -> bool:
        """Ids of two kinds can be alike by chance. Then the addresses or the names differ."""
        row = self.rows[n]
        if ids_differ(row.email, student.email):
            return False
        if names_agree(row, student):
            return True
        if not _given_ids(row) & _given_ids(student):
            return False
        if not set(name_words(row.name)) & set(name_words(student.name)):
            raise self.refusal(f"row {n} has an id of {student.label}, but the name {row.name}")
        return True  # as with a nickname

    def pair(self, candidates: Iterable[tuple[int, Person]]) -> None:
        row_of: dict[Person, int] = {}
        for n, student in list(candidates):
            if (other := self.pairs.setdefault(n, student)) != student:
                raise self.refusal(f"row {n} fits both {other.label} and {student.label}")
            if (other_row := row_of.setdefault(student, n)) != n:
                raise self.refusal(f"rows {other_row} and {n} both fit {student.label}")
            del self.rows[n], self.students[student]

    def refusal(self, doubt: str) -> UserError:
        return UserError(
            f"{self.system.sheet.path}: {doubt}. To say who is who, collect the work again with "
            f"a --roster that has the columns id and {self.system.key}."
        )


def find_rows(system: System, rows: dict[int, Person], students: list[Person]) -> dict[int, Person]:
    """The student of each row that has one. A row or a student that fits two is refused.

    The LMS's own id is tried first, then the email address, then any other id. Each is tried as
    it is spelt, and then as a spreadsheet may have changed it.
    """
    pairing = _Pairing(system, rows, students)
    pairing.pair(pairing.sharing(lambda person: [pairing.own_id(person)]))
    pairing.pair(pairing.sharing(lambda person: [id_key(pairing.own_id(person))]))
    pairing.pair(pairing.sharing(lambda person: [id_key(person.email)]))
    any_id: list[Keys] = [lambda person: person.ids, lambda person: map(id_key, person.ids)]
    for keys in any_id:
        pairing.pair(each for each in pairing.sharing(keys) if pairing.are_one(*each))
    return dict(sorted(pairing.pairs.items()))
