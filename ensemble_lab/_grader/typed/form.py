"""The form that an answer must have, and the value of what a student typed."""

from typing import NamedTuple

from ensemble_lab._grader.typed import grammar
from ensemble_lab._grader.typed.parsing import Value, agree, value_of


class Form(NamedTuple):
    """One of the `letters` if there are any, and otherwise a number to `decimals` places."""

    decimals: int = 0
    letters: str = ""

    @property
    def kind(self) -> str:
        """The rule of the grammar that reads this form."""
        if self.letters:
            return grammar.LETTER
        if self.decimals == 0:
            return grammar.WHOLE
        return grammar.SHORT if self.decimals < 3 else grammar.LONG

    @property
    def rounding(self) -> float:
        """The most by which rounding to this form changes a number."""
        return 0.5 / 10**self.decimals

    @property
    def advice(self) -> str:
        """How to write an entry that is certain to be read."""
        if self.letters:
            return f"Write one letter, from {self.letters[0]} to {self.letters[-1]}."
        if self.decimals == 0:
            return "Write one whole number in digits alone, such as 12 or 1250."
        return "Write one number, such as -0.25, 1250.5, 2/7 or 40%."

    def read(self, entry: str) -> Value | None:
        """The letter or the number in an entry. None unless that is certain."""
        value = value_of(entry, self.kind, self.rounding)
        return None if isinstance(value, str) and value not in self.letters else value

    def warning(self, value: Value) -> str:
        """What is wrong with the form of a value that was read, or "" if nothing is."""
        if isinstance(value, str) or self.decimals or agree(value, round(value), 0):
            return ""
        return "The question asks for a whole number."

    def show(self, value: Value) -> str:
        """A value as the question asks for it."""
        if isinstance(value, str):
            return value
        return f"{rounded(value, self.decimals):.{self.decimals}f}"


def rounded(value: float, decimals: int) -> float:
    """Round as people do: a half goes away from zero, and there is no negative zero."""
    return round(float(value) * (1 + 1e-11), decimals) + 0.0


def as_read(value: Value) -> str:
    """A value with all the digits that were typed."""
    return value if isinstance(value, str) else f"{value + 0.0:.10g}"
