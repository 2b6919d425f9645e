"""A problem as plain data. All text is Markdown with pipe tables, and TeX between dollar signs."""

import base64
import html
from dataclasses import asdict, dataclass
from string import ascii_uppercase
from typing import Any, Literal, Self

from ensemble_lab._grader.sections import Section
from ensemble_lab._grader.typed.form import Form

Kind = Literal["number", "integer", "choice", "written"]


@dataclass(frozen=True)
class Step:
    """One step of a worked solution, and the points that a marking scheme gives for it."""

    text: str
    points: int = 1


@dataclass(frozen=True)
class Mistake:
    """The answer that a typical mistake gives, and what the mistake is."""

    value: float | str
    explanation: str


@dataclass(frozen=True)
class Figure:
    """A drawing as an `<svg>` element. `alt` says enough to solve the problem without it."""

    svg: str
    alt: str

    @property
    def image(self) -> str:
        """For a notebook. Jupyter shows SVG only from an address. The white is for dark themes."""
        svg = self.svg.replace("<svg ", '<svg style="background:white" ', 1)
        data = base64.b64encode(svg.encode()).decode()
        return f'<img src="data:image/svg+xml;base64,{data}" alt="{html.escape(self.alt)}">'


@dataclass(frozen=True)
class Part:
    """One question with one answer.

    A "number" is right within `tolerance`, and is asked for to `decimals` places. The answer to a
    "choice" is a capital letter. A "written" part has no `answer` and is marked by hand: its steps
    are the model answer and the rubric. Its `result` is what they lead to, unless the prompt
    gives that.
    """

    prompt: str
    kind: Kind
    answer: float | str | None
    steps: tuple[Step, ...] = ()
    mistakes: tuple[Mistake, ...] = ()
    decimals: int = 0
    tolerance: float = 0.0
    choices: tuple[str, ...] = ()
    result: str = ""

    @property
    def points(self) -> int:
        return sum(step.points for step in self.steps)

    @property
    def letters(self) -> str:
        """The letter of each choice."""
        return ascii_uppercase[: len(self.choices)]

    @property
    def form(self) -> str:
        """The sentence that follows the prompt, and says what to write."""
        if self.kind == "number":
            places = "place" if self.decimals == 1 else "places"
            return f"Give a number to {self.decimals} decimal {places}."
        if self.kind == "integer":
            return "Give a whole number."
        if self.kind == "choice":
            return "Choose one letter."
        return "Show each step."

    @property
    def reader(self) -> Form:
        """What reads a typed answer to this part."""
        return Form(self.decimals, self.letters)

    @property
    def answer_text(self) -> str:
        """The answer as a key prints it."""
        return "" if self.answer is None else self.show(self.answer)

    def show(self, value: float | str) -> str:
        """An answer, right or wrong, in the form that this part asks for."""
        return self.reader.show(value)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "steps": tuple(Step(**step) for step in data["steps"]),
            "mistakes": tuple(Mistake(**mistake) for mistake in data["mistakes"]),
            "choices": tuple(data["choices"]),
        }
        return cls(**(data | nested))


@dataclass(frozen=True)
class Problem:
    """A statement, then the figure if there is one, then the parts.

    `id` names the generator. All problems with one id have the same minutes, points and kinds
    of part. `heading` is the heading of the chapter's section that teaches it.
    """

    id: str
    title: str
    chapter: int
    heading: str
    minutes: int
    statement: str
    parts: tuple[Part, ...]
    figure: Figure | None = None

    @property
    def points(self) -> int:
        return sum(part.points for part in self.parts)

    @property
    def section(self) -> Section:
        return Section(self.chapter, self.heading)

    def to_json(self) -> dict[str, Any]:
        """Data that `json.dumps` can write, and that `from_json` reads without the generator."""
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "parts": tuple(Part.from_json(part) for part in data["parts"]),
            "figure": Figure(**data["figure"]) if data["figure"] else None,
        }
        return cls(**(data | nested))
