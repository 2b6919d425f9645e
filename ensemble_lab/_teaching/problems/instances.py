"""Which of a generator's problems the book shows, and which are left for a course."""

from collections.abc import Hashable, Iterable
from functools import cache

from ensemble_lab._grader.typed.parsing import agree
from ensemble_lab._teaching.problems.generator import Generator
from ensemble_lab._teaching.problems.problem import Problem

#: How many sets of numbers the book has for each problem. Their answers are public.
IN_THE_BOOK = 12
#: How many seeds are tried in search of a problem that is new.
_TRIES = 100


def wording(problem: Problem) -> Hashable:
    """All that a student sees. The order of a part's choices does not make a problem new."""
    parts = tuple((part.prompt, frozenset(part.choices)) for part in problem.parts)
    return problem.statement, problem.figure, parts


@cache
def practice(generator: Generator) -> tuple[Problem, ...]:
    """The different problems that the book shows. A derivation may have only one."""
    found: dict[Hashable, Problem] = {}
    for attempt in range(_TRIES):
        problem = generator(f"practice {attempt}")
        found.setdefault(wording(problem), problem)
        if len(found) == IN_THE_BOOK:
            break
    return tuple(found.values())


def unseen(
    generator: Generator, seed: str, count: int = 1, avoid: Iterable[Problem] = ()
) -> list[Problem]:
    """Problems that are not in the book or in `avoid`, and that share no answer with each other.

    If the generator has too few, these are the best that were found. A larger `count` gives the
    same problems first.
    """
    known = {wording(problem) for problem in (*practice(generator), *avoid)}
    chosen: list[Problem] = []

    @cache
    def draw(attempt: int) -> Problem:
        return generator(f"{seed} {attempt}")

    def faults(problem: Problem) -> tuple[int, int, int]:
        """The ways in which a problem is not new, the worst first."""
        repeats = sum(wording(problem) == wording(other) for other in chosen)
        shared = sum(_shared_answers(problem, other) for other in chosen)
        return int(wording(problem) in known), repeats, shared

    def best() -> Problem:
        for attempt in range(_TRIES):
            if not any(faults(draw(attempt))):
                return draw(attempt)
        return min(map(draw, range(_TRIES)), key=faults)

    for _ in range(count):
        chosen.append(best())
    return chosen


def _shared_answers(first: Problem, second: Problem) -> int:
    """In how many parts an answer copied from one problem could be right in the other."""
    return sum(
        agree(ours.answer, theirs.answer, 2 * ours.tolerance)
        for ours, theirs in zip(first.parts, second.parts, strict=True)
        if ours.answer is not None and theirs.answer is not None
    )
