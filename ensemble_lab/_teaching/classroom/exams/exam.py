"""An exam as data: its name, its length, and the problems of each version."""

import hashlib
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import NamedTuple

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.choices import require_known
from ensemble_lab._teaching.classroom.exams.choosing import check_length, choose, working_time
from ensemble_lab._teaching.problems import Problem, generators
from ensemble_lab._teaching.problems.instances import unseen, wording
from ensemble_lab._teaching.sets.drawing import SETS, draw_problems

LONGEST_NAME = 60
LETTERS = ascii_uppercase


class Request(NamedTuple):
    """The options that decide an exam's questions. No chapters means all those of the course."""

    chapters: tuple[int, ...] = ()
    minutes: int | None = None
    derivations: bool = True
    include: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()
    #: The time that the instructor's own questions take.
    own_minutes: int = 0


@dataclass(frozen=True)
class Version:
    """The problems of one paper and of its key."""

    letter: str
    problems: tuple[Problem, ...]

    @property
    def points(self) -> int:
        return sum(problem.points for problem in self.problems)

    @property
    def code(self) -> str:
        """Printed on the paper and on its key, to show that they belong together."""
        seen = [
            (problem.statement, problem.figure, [(p.prompt, p.choices) for p in problem.parts])
            for problem in self.problems
        ]
        return hashlib.sha256(repr(seen).encode()).hexdigest()[:6].upper()


@dataclass(frozen=True)
class Exam:
    """Versions that ask the same questions with different numbers."""

    name: str
    chapters: tuple[int, ...]
    minutes: int
    versions: tuple[Version, ...]

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Those of the first version. The others have the same titles, points and minutes."""
        return self.versions[0].problems

    @property
    def left_out(self) -> list[int]:
        """The chapters for which the time was too short."""
        return sorted(set(self.chapters) - {problem.chapter for problem in self.problems})

    @property
    def alike(self) -> list[int]:
        """The numbers of the bank's problems that are the same in two versions."""
        questions = zip(*(version.problems for version in self.versions), strict=True)
        return [
            number
            for number, problems in enumerate(questions, start=1)
            if problems[0].id and len(set(map(wording, problems))) < len(problems)
        ]


def draw_exam(
    course_seed: str,
    name: str,
    request: Request,
    versions: int = 1,
    used: Collection[str] = (),
    seen: Sequence[Problem] = (),
) -> Exam:
    """The exam that follows from the seed and the name. More versions leave the first unchanged.

    Where the bank allows, it avoids the ids in `used`, and the numbers of the problems in `seen`.
    """
    require_known([*request.include, *request.leave_out], [g.id for g in generators()], "problem")
    if both := set(request.include) & set(request.leave_out):
        raise UserError(f"{min(both)} cannot be both included and left out")
    included = [item for item in generators() if item.id in request.include]
    bank = [
        item
        for item in generators(request.chapters)
        if (request.derivations or not item.by_hand)
        and item.id not in (*request.include, *request.leave_out)
    ]
    taken = request.own_minutes + sum(item.minutes for item in included)
    minutes = check_length(bank, request.minutes, taken)
    time = working_time(minutes) - request.own_minutes
    chosen = choose(bank, time, _seed(course_seed, name), included, used)
    # The paper names its chapters, so one whose problems are all left out is not among them.
    chapters = tuple(sorted({item.chapter for item in bank + included} or request.chapters))
    papers = draw_versions(course_seed, name, [item.id for item in chosen], versions, seen)
    return Exam(name, chapters, minutes, papers)


def draw_versions(
    course_seed: str, name: str, ids: Sequence[str], versions: int, seen: Sequence[Problem]
) -> tuple[Version, ...]:
    """Each version's numbers for the problems with these ids."""
    bank = {generator.id: generator for generator in generators()}
    avoid = [*_in_problem_sets(course_seed, ids), *seen]
    drawn = [unseen(bank[id], _seed(course_seed, name), versions, avoid) for id in ids]
    return tuple(Version(LETTERS[n], tuple(each[n] for each in drawn)) for n in range(versions))


def _seed(course_seed: str, name: str) -> str:
    return f"exam {course_seed} {name.casefold()}"


def _in_problem_sets(course_seed: str, ids: Sequence[str]) -> list[Problem]:
    """These problems as the built-in sets have them in this course, or would if they were added."""
    homes = [(name, id) for name in SETS for id in SETS[name] if id in ids]
    return [draw_problems(name, course_seed, [id])[0] for name, id in homes]


def check_name(typed: str) -> str:
    """The name, in a form that does not depend on how its spaces and accents were typed."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not name:
        raise UserError("the exam needs a name, such as midterm")
    if len(name) > LONGEST_NAME:
        raise UserError(f"the exam's name has {len(name)} characters; the limit is {LONGEST_NAME}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UserError(f"the exam's name has a character that cannot be printed: {name!r}")
    return name
