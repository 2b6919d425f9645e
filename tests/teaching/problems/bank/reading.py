"""A problem's numbers, read back from the text that a student sees, as exact fractions."""

import re
from fractions import Fraction
from typing import NamedTuple

NUMBER = r"[-+−]?\d+(?:\.\d+)?"


def value(text):
    """A fraction if the text is a number, and otherwise the text."""
    text = text.strip()
    return Fraction(text.replace("−", "-")) if re.fullmatch(NUMBER, text) else text


def numbers(text):
    return [value(found) for found in re.findall(NUMBER, text)]


class Node(NamedTuple):
    """A node of a pictured tree. A leaf has no feature."""

    numbers: list
    feature: int | None = None
    cut: Fraction | None = None
    children: tuple = ()

    def predict(self, row):
        """The leaf's number, for a row that maps 1 to x₁ and so on."""
        if self.feature is None:
            return self.numbers[0]
        return self.children[row[self.feature] > self.cut].predict(row)


class Reading:
    """The statement, the prompts and the figure's description. It holds no answer or working."""

    def __init__(self, problem):
        self.text = "\n".join([problem.statement, *(part.prompt for part in problem.parts)])
        self.alt = problem.figure.alt if problem.figure else ""
        self.choices = [part.choices for part in problem.parts]
        lines = [line.strip("|").split("|") for line in re.findall(r"(?m)^\|.*", self.text)]
        self.table = {name.strip(): [*map(value, cells)] for name, *cells in lines}

    def given(self, symbols):
        """The value of each symbol, from text such as `$m = 5$`. Commas separate the symbols."""
        found = [
            self.find(rf"\${re.escape(symbol)} (?:=|\\le) ({NUMBER})\$")
            for symbol in symbols.split(", ")
        ]
        return found if len(found) > 1 else found[0]

    def find(self, pattern):
        """The value of the pattern's group, which must be the same wherever the pattern occurs."""
        (found,) = {value(text) for text in re.findall(pattern, self.text)}
        return found

    def lines(self, name):
        """The lines of the tables that are called `name 1`, `name 2` and so on."""
        return [line for key, line in self.table.items() if re.fullmatch(rf"{name} \d", key)]

    def columns(self, *names):
        """For each column of the table, its cells in the named lines."""
        return list(zip(*(self.table[name] for name in names), strict=True))

    @property
    def code(self):
        """The lines of the listing by their printed numbers."""
        (listing,) = re.findall(r"(?s)```text\n(.*?)\n```", self.text)
        return {int(line[:2]): line[4:] for line in listing.splitlines()}

    @property
    def series(self):
        """The points of a plot, by the name of their set."""
        found = re.findall(r"\. ([\w -]+): (\([^A-Z]*\))", self.alt)
        return {
            name: [tuple(numbers(point)) for point in re.findall(r"\(.*?\)", points)]
            for name, points in found
        }

    @property
    def trees(self):
        texts = re.split(r"(?:Tree|Stump)(?: \d)?: ", self.alt)[1:]
        return [_node(text)[0] for text in texts]


def _node(text):
    """The tree that starts the text, and the text that follows it."""
    label = re.match(r"[^(;)]*", text)[0]
    rest = text[len(label) :]
    if not rest.startswith("(if yes: "):
        return Node(numbers(label)), rest
    yes, rest = _node(rest.removeprefix("(if yes: "))
    no, rest = _node(rest.removeprefix("; if no: "))
    cut, *others = numbers(label)
    return Node(others, "₁₂₃".index(label[1]) + 1, cut, (yes, no)), rest.removeprefix(")")
