"""The parts from which an assignment's modules build its questions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

#: A function that takes what it needs by name: see `formulas.py`.
Formula = Callable[..., Any]
#: A formula for the result. Or the right calculation, which is the term "result", with some inputs
#: or terms changed: each to a constant, to a slice of itself, or by a formula in the right values.
WrongVersion = Formula | Mapping[str, Any]


@dataclass(frozen=True)
class Case:
    """One trial of a student's function.

    `inputs` is plain data. With no `probe` its values are the arguments, in order. Otherwise the
    probe (named as "module.function" within `probes`) gets `inputs` and `options` by keyword.
    Inputs are shown to the student and watched for changes in place; options are neither.
    `expected` stays with the judge, and can be anything.
    """

    criteria: str  # the ids, separated by spaces, of the criteria that this case counts towards
    inputs: Mapping[str, Any]
    expected: Any = None
    probe: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    call: str = ""  # the code to show below the inputs, if not `function(*inputs)`
    #: What each mistake gives here, which is worked out once for a whole class.
    wrong_results: dict["Mistake", Any] = field(default_factory=dict, init=False, compare=False)


@dataclass(frozen=True)
class Failure:
    """Why a result is wrong, in text for the student, with the mistake's id if the judge knows."""

    expected: str
    actual: str
    mistake: str | None = None
    #: False if another fault kept the case from reaching what it tests. It still earns nothing.
    tried: bool = True
    #: The right working, where that depends on the result, in place of the question's.
    working: str = ""
    #: The student's tree, as text.
    drawing: str = ""


#: Judges what a case returned. That is untrusted: if the judge raises, the case has failed.
Judge = Callable[[Case, Any], Failure | None]


@dataclass(frozen=True)
class Criterion:
    """A named part of the marks, earned by passing every one of its cases."""

    id: str
    words: str
    weight: float
    judge: Judge | None = None  # if not the question's


class Mistake:
    """A known way to go wrong, with what to tell the student.

    It is named for a failed criterion, in this order of preference:

    1. if three wrong values in four show it, the largest case's among them, and half of the shrunk
       ones; and if `raises` (a regular expression, if given) matches each error, which is followed
       by the student's line;
    2. if a judge put its id in a `Failure` (the largest case's id, if they differ);
    3. if the criterion is among `only`, and the question's first criterion was met.

    A value shows it if one of the `versions` gives that value, or that `part` of a pair. The tests
    hand in each version, so it needs no sample answer. Where no version can be written, `fits` or
    `when` is a formula that tests the `value`. Versions and `fits` tell what the function gives on
    any input (or any `within` one criterion), so they must account for its right results too. That
    rules out a likeness by chance.

    For 1 and 3, the formula `needs` must also hold on every input that failed, shrunk or not, and
    the criteria in `spares` must have been met.
    """

    def __init__(
        self,
        id: str,
        words: str,
        *versions: WrongVersion,
        part: int | None = None,
        within: str | None = None,
        fits: Formula | None = None,
        when: Formula | None = None,
        raises: str | None = None,
        only: str | None = None,
        needs: Formula | None = None,
        spares: str = "",
        section: str | None = None,  # if not the question's
    ) -> None:
        self.id = id
        self.words = words
        self.versions = versions
        self.part = part
        self.within = within
        self.when = fits or when
        self.is_formula = bool(versions or fits)
        self.raises = raises
        self.only = only
        self.needs = needs
        self.spares = spares
        self.section = section

    @classmethod
    def named(cls, words: Mapping[str, str], section: str | None = None) -> list["Mistake"]:
        """Mistakes that need only their words, by id, since a judge sees and names them."""
        return [cls(id, own, section=section) for id, own in words.items()]

    def speaks_of(self, case: Case) -> bool:
        """Whether the versions say anything about this case."""
        return self.within is None or self.within in case.criteria.split()


@dataclass(frozen=True)
class Question:
    """How one function is checked.

    The first criterion is the plainest use. `cases(rng)` yields tiny cases as well as ones too
    large to pass by luck, for every criterion. `example` is the notebook's worked example.

    `shrink(case)` gives smaller cases within the contract: see `shrinking.shrinker`.
    `working(*inputs)` yields the right working, a step a line. It shows values, and never code.
    """

    name: str
    section: str
    criteria: Sequence[Criterion]
    example: Case
    cases: Callable[[np.random.Generator], Iterable[Case]]
    judge: Judge
    mistakes: Sequence[Mistake] = ()
    shrink: Callable[[Case], Sequence[Case]] | None = None
    working: Callable[..., Iterable[str]] | None = None
    #: By name, the formulas for the steps of the calculation, which the mistakes use or change.
    terms: Mapping[str, Formula] = field(default_factory=dict)
    #: False if a right result may be far from `expected`, so that no pattern is looked for.
    comparable: bool = True
    #: What the function returns, in words, for cases that have no expected value to show.
    returns: str = "the result that the contract describes"
