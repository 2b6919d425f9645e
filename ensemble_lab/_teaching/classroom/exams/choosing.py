"""Choosing the questions that fill an exam's time."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.problems import Generator

#: The length of an exam for which none is asked, if its chapters have that much work.
USUAL_MINUTES = 90
#: Derivations get about this share of the time.
_DERIVATIONS = 0.2
_ATTEMPTS = 60


def working_time(minutes: int) -> int:
    """The minutes that questions may take. A tenth is kept for reading and checking."""
    return minutes - minutes // 10


def check_length(bank: Sequence[Generator], minutes: int | None) -> int:
    """The exam's length in minutes, if these questions can fill it with none asked twice."""
    shortest = min(generator.minutes for generator in bank)
    longest = _minutes(bank)
    while working_time(longest + 1) <= _minutes(bank):
        longest += 1
    if minutes is None:
        return min(USUAL_MINUTES, longest - longest % 5)
    if not shortest <= minutes <= longest:
        raise UserError(
            f"an exam on these chapters can last from {shortest} to {longest} minutes, not "
            f"{minutes}. Change --minutes or --chapters"
        )
    return minutes


def choose(bank: Sequence[Generator], minutes: int, seed: str) -> list[Generator]:
    """The questions, in the order of the book, with the derivations last."""
    time = working_time(minutes)

    def shortcomings(questions: list[Generator]) -> tuple[int, int, int]:
        """What makes one choice worse than another, the most important first."""
        chapters = {question.chapter for question in questions}
        unused = time - _minutes(questions)
        derivations = _minutes([question for question in questions if question.by_hand])
        # Small differences are ignored, so that many choices are equally good.
        return -len(chapters), unused // 3, int(abs(derivations - _DERIVATIONS * time)) // 5

    attempts = [_fill(_shuffled(bank, f"{seed} {n}"), time) for n in range(_ATTEMPTS)]
    best = min(attempts, key=shortcomings)
    return sorted(best, key=lambda question: (question.by_hand, bank.index(question)))


def _minutes(questions: Sequence[Generator]) -> int:
    return sum(question.minutes for question in questions)


def _shuffled(bank: Sequence[Generator], seed: str) -> list[Generator]:
    """An order that is the same on every version of Python and NumPy."""
    return sorted(bank, key=lambda item: hashlib.sha256(f"{seed} {item.id}".encode()).digest())


def _fill(order: list[Generator], time: int) -> list[Generator]:
    """One question from each chapter, then more from whichever chapter has had the least time."""
    chosen = _one_a_chapter(order, time)
    while True:
        left = time - _minutes(chosen)
        fitting = [item for item in order if item.minutes <= left and item not in chosen]
        if not fitting:
            return chosen
        spent: Counter[int] = Counter()
        for question in chosen:
            spent[question.chapter] += question.minutes
        chosen.append(min(fitting, key=lambda item: spent[item.chapter]))


def _one_a_chapter(order: list[Generator], time: int) -> list[Generator]:
    """The first question of each chapter that leaves time for the other chapters."""
    chapters: dict[int, list[Generator]] = {}
    for item in order:
        chapters.setdefault(item.chapter, []).append(item)
    shortest = {number: min(item.minutes for item in items) for number, items in chapters.items()}
    spare = time - sum(shortest.values())
    if spare < 0:
        return []
    chosen = []
    for number, items in chapters.items():
        question = next(item for item in items if item.minutes - shortest[number] <= spare)
        spare -= question.minutes - shortest[number]
        chosen.append(question)
    return chosen
