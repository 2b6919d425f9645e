"""A written question's rubric, and the mark that an answer gets from it.

Amounts are kept as shares of the question's points, so they hold when those points change.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.digests import value_digest

_HEADING = re.compile(r"(?im)^(?:#+ *)?[*_]*rubric[*_]*[.:]?[*_]* *$")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)]) +(.*)")
_ITEM = re.compile(r"(?is)\**(\S+?)(?: *(?:points?|marks?|pts?))?\**:\** +(\S.*)")
_MARKER = re.compile(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*$\n?")
_LABEL = re.compile(r"(?i)\A\*\*model answer[.:]?\*\*[.:]?")
_ADVICE = re.compile(r"(?<=[.!?])\s+(?=Give \d|Accept )")
_SIGNS = str.maketrans(",，．٫−–－＋", "....---+")
#: Three decimals are refused, since "1,000" can be read in two ways.
_NUMBER = re.compile(r"[+-]?(\d{1,5}(\.\d{0,2})?|\.\d{1,2})")


class Item(NamedTuple):
    """One thing that an answer can do. With a negative share it is a deduction."""

    id: str
    words: str
    share: float
    #: It can be given in part, in this many equal steps.
    steps: int

    @property
    def for_students(self) -> str:
        return _ADVICE.split(self.words, maxsplit=1)[0]

    @property
    def for_markers(self) -> str:
        """Advice such as "Give 1 for ...", which follows the item's own words."""
        return self.words.removeprefix(self.for_students).strip()


@dataclass(frozen=True)
class Marking:
    """What a marker chose for one answer. With no rubric, the adjustment is the whole mark."""

    #: By item id: the part of it that was given, above 0 and at most 1.
    items: Mapping[str, float] = field(default_factory=dict)
    adjustment: float = 0.0


@dataclass(frozen=True)
class Rubric:
    """A question's items, of which there may be none."""

    items: tuple[Item, ...]
    #: The question's points when marks were last given or rescaled.
    points: float
    #: A digest of the items in `source/` that this began as.
    origin: str

    def total(self, marking: Marking) -> float:
        """The share that the items and the adjustment add up to."""
        met = (item.share * marking.items.get(item.id, 0.0) for item in self.items)
        return sum(met) + marking.adjustment

    def share(self, marking: Marking) -> float:
        """The share of the points that an answer gets: its total, kept between 0 and 1."""
        return min(1.0, max(0.0, round(self.total(marking), 12)))

    def mark(self, marking: Marking, points: float) -> float:
        return min(points, round(self.share(marking) * points, 2))


class Scheme(NamedTuple):
    """What the instructor's cell holds for a marker."""

    model_answer: str
    #: The points and the words of each item.
    items: tuple[tuple[float, str], ...] = ()
    #: Why the cell's rubric could not be read. It then stays in the model answer, as text.
    problem: str = ""

    def rubric(self, points: float) -> Rubric:
        """The items at the points that are written beside them."""
        out_of = points or sum(abs(worth) for worth, _ in self.items) or 1.0
        items = [
            new_item(value_digest([position, words])[:8], words, worth, out_of)
            for position, (worth, words) in enumerate(self.items)
        ]
        return Rubric(tuple(items), points, value_digest(self.items))


def new_item(id: str, words: str, worth: float, out_of: float) -> Item:
    """An item of 2 points or more is given in whole points, if it can be, and any other by half."""
    whole = float(worth).is_integer() and abs(worth) >= 2
    return Item(id, words, worth / out_of, int(abs(worth)) if whole else 2)


def read_number(text: str) -> float:
    """A number of points as a person types it, with a decimal point or a decimal comma."""
    plain = text.strip().translate(_SIGNS)
    if not _NUMBER.fullmatch(plain):
        raise UserError(
            f"“{text.strip()[:30]}” is not a number of points. "
            "Type one such as 7, 7.5 or 7,5, with at most two decimals"
        )
    return float(plain) + 0.0


def read_scheme(source: str) -> Scheme:
    """Read a model answer, then a line that says "Rubric", then a list of "- POINTS: words"."""
    text = _MARKER.sub("", source.replace("\r\n", "\n"))
    text = _LABEL.sub("", text.strip()).strip()
    heading = _HEADING.search(text)
    if heading is None:
        return Scheme(text)
    bullets, other_lines = _split_list(text[heading.end() :])
    items = []
    for bullet in bullets:
        found = _ITEM.fullmatch(bullet)
        if not (found and _NUMBER.fullmatch(found[1].translate(_SIGNS))):
            problem = f"“{bullet[:40]}” is not in the form “- POINTS: words”"
            return Scheme(text, problem=problem)
        items.append((read_number(found[1]), found[2]))
    if not items:
        return Scheme(text, problem="it is not a list in the form “- POINTS: words”")
    model_answer = "\n".join([text[: heading.start()], *other_lines])
    return Scheme(model_answer.strip(), tuple(items))


def _split_list(text: str) -> tuple[list[str], list[str]]:
    """The text of each bullet, with the lines that continue it, and all the other lines."""
    bullets: list[str] = []
    other_lines: list[str] = []
    margin = None  # The first bullet's. A bullet that is further in belongs to the one above it.
    in_bullet = after_blank = False
    for line in text.splitlines():
        words = line.strip()
        indent = len(line) - len(line.lstrip())
        bullet = _BULLET.fullmatch(words)
        if bullet and (margin is None or indent <= margin):
            margin = indent
            bullets.append(bullet[1])
            in_bullet = True
        elif words and in_bullet and (indent or not after_blank):
            bullets[-1] += f" {words}"
        else:
            other_lines.append(line)
            in_bullet = in_bullet and not words
        after_blank = not words
    return bullets, other_lines
