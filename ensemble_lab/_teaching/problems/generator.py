"""What a generator is made from: its decorator, its random numbers, and the draft that it fills."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any, SupportsFloat, TypeVar

import numpy as np

from ensemble_lab._grader.typed.parsing import agree
from ensemble_lab._teaching.problems.problem import Figure, Mistake, Part, Problem, Step
from ensemble_lab._teaching.problems.writing import equals, num

T = TypeVar("T")

MAX_DRAWS = 2000


class Unsuitable(Exception):
    """The numbers that were drawn make a poor problem, so the generator must draw again."""


def require(condition: object) -> None:
    """Draw new numbers unless the condition holds."""
    if not condition:
        raise Unsuitable


def clear_best(scores: Any, margin: float = 1e-6) -> int:
    """The position of the largest score. New numbers are drawn if another is within `margin`."""
    second, first = np.sort(scores)[-2:]
    require(first - second > margin)
    return int(np.argmax(scores))


class Rng(np.random.Generator):
    """NumPy's random numbers, with ways to draw some that are easy to work with."""

    def pick(self, options: Sequence[T]) -> T:
        """One of the options, as the Python object that it is."""
        return options[int(self.integers(len(options)))]

    def between(self, low: float, high: float, step: float = 1, size: Any = None) -> Any:
        """Multiples of `step` from `low` to `high`, both included. A whole step gives integers."""
        multiples = self.integers(round(low / step), round(high / step) + 1, size)
        return np.round(multiples * step, 10)

    def distinct(self, low: int, high: int, size: int) -> np.ndarray:
        """Different integers from `low` to `high`, both included, in random order."""
        return low + self.permutation(high - low + 1)[:size]

    def shares(self, total: int, size: int) -> np.ndarray:
        """Positive integers that add up to `total`."""
        cuts = np.sort(self.distinct(1, total - 1, size - 1))
        return np.diff([0, *cuts, total])


@dataclass
class PartDraft:
    """A part that has been asked, and now gets its working and its typical mistakes."""

    part: Part

    def step(self, text: str, points: int = 1) -> None:
        """Add a step of the working. In a written part, it is also an item of the rubric."""
        self.part = replace(self.part, steps=(*self.part.steps, Step(text, points)))

    def wrong(self, result: Any, explanation: str) -> None:
        """Add the answer that a mistake gives: a number, or the position of a choice.

        No entry may be within the tolerance of two values. So a mistake that could pass for the
        answer makes the numbers unsuitable, and of two mistakes that look alike the first is kept.
        """
        part, apart = self.part, 2 * self.part.tolerance
        assert part.answer is not None
        value = part.letters[result] if part.choices else _plain(result)
        require(math.isfinite(result) and not agree(value, part.answer, apart))
        if not any(agree(value, earlier.value, apart) for earlier in part.mistakes):
            self.part = replace(part, mistakes=(*part.mistakes, Mistake(value, explanation)))


class Draft:
    """A problem that is being written. Each method asks its next part."""

    def __init__(self) -> None:
        self.statement = ""
        self.figure: Figure | None = None
        self._asked: list[PartDraft] = []

    @property
    def parts(self) -> tuple[Part, ...]:
        return tuple(each.part for each in self._asked)

    def _ask(self, part: Part) -> PartDraft:
        self._asked.append(PartDraft(part))
        return self._asked[-1]

    def number(self, prompt: str, answer: float, decimals: int = 3, units: float = 2) -> PartDraft:
        """A part whose answer may be off by `units` in the last of its decimal places."""
        answer, tolerance = _plain(answer), units / 10**decimals
        require(answer == 0 or not agree(answer, 0, tolerance))  # A guess of 0 must not pass.
        return self._ask(Part(prompt, "number", answer, decimals=decimals, tolerance=tolerance))

    def integer(self, prompt: str, answer: float) -> PartDraft:
        """A part whose answer is a whole number."""
        whole = round(float(answer))
        if not agree(whole, answer, 0):
            raise ValueError(f"{answer} is not a whole number.")
        return self._ask(Part(prompt, "integer", whole))

    def choice(self, prompt: str, options: Sequence[str], right: int) -> PartDraft:
        """A part whose answer is the option at the position `right`."""
        return self._ask(Part(prompt, "choice", ascii_uppercase[right], choices=tuple(options)))

    def written(self, prompt: str, result: str = "") -> PartDraft:
        """A part that is marked by hand. Its steps lead to `result`, unless the prompt has that."""
        return self._ask(Part(prompt, "written", None, result=result))

    def evaluation(self, prompt: str, calculation: str, value: float) -> None:
        """The part of a derivation that puts drawn numbers into its result."""
        part = self.written(prompt, result=f"${num(value)}$")
        part.step(f"It is ${calculation} {equals(value)}$.")


@dataclass(frozen=True)
class Generator:
    """A source of problems. One that is `by_hand` asks for a derivation, which a person marks."""

    id: str
    title: str
    chapter: int
    heading: str
    minutes: int
    by_hand: bool
    write: Callable[[Rng, Draft], None]

    def __call__(self, seed: int | str) -> Problem:
        """The problem for a seed. Generators that are given one seed draw unrelated numbers."""
        digest = hashlib.sha256(f"{self.id} {seed}".encode()).digest()
        rng = Rng(np.random.PCG64(int.from_bytes(digest)))
        for _ in range(MAX_DRAWS):
            draft = Draft()
            try:
                self.write(rng, draft)
            except Unsuitable:
                continue
            about = (self.id, self.title, self.chapter, self.heading, self.minutes)
            return Problem(*about, draft.statement.strip(), draft.parts, draft.figure)
        raise RuntimeError(f"{self.id} found no suitable numbers in {MAX_DRAWS} draws.")


def generator(
    title: str, chapter: int, heading: str, minutes: int, by_hand: bool = False
) -> Callable[[Callable[[Rng, Draft], None]], Generator]:
    """Make a function a generator. Its name, with hyphens, is the id and must never change."""

    def decorate(write: Callable[[Rng, Draft], None]) -> Generator:
        name = write.__name__.replace("_", "-")
        return Generator(name, title, chapter, heading, minutes, by_hand, write)

    return decorate


def _plain(value: SupportsFloat) -> float:
    """A Python float, without the last digits, in which machines differ."""
    return round(float(value), 10) + 0.0
