"""A set with fixed problems, so that these tests do not depend on the bank's wording."""

import json
import tomllib
from pathlib import Path

from ensemble_lab._teaching.problems import Figure, Problem
from ensemble_lab._teaching.problems.generator import Draft
from ensemble_lab._teaching.sets.notebook import set_notebook
from tests.corpus.synthetic import filled_in

NAME = "problems-1"
SWAPPED = "This is the share of the votes against, $1 - p$."
WORKING = "Three of the eight vote for it"
RIGHT = {"1a": '"0.375"', "1b": '"1250"', "2a": '"B"'}
POINTS = {"test_1a": 2, "test_1b": 1, "test_2a": 1}
ENTRIES = tomllib.loads(Path(__file__).with_name("entries.toml").read_text("utf-8"))["part"]


def problems(votes=3):
    draft = Draft()
    part = draft.number("What share votes for it?", votes / 8)
    part.step(f"{WORKING}.")
    part.step(r"So the share is $\frac{3}{8}$.")
    part.wrong(1 - votes / 8, SWAPPED)
    draft.integer("How many rows are there?", 1250).step("Count them.")
    part = draft.choice("Which wins?", ["x", "y", "z"], 1)
    part.step("y has most.")
    part.wrong(0, "x has fewest.")
    part = draft.written("Prove it.")
    part.step("Expand the square.", points=2)
    part.step("Sum over $t$.")
    share, count, which, proof = draft.parts
    figure = Figure('<svg xmlns="http://www.w3.org/2000/svg"></svg>', 'Three "bars"')
    about = 3, "Weighted voting", 4
    return [
        Problem("share", "A share", *about, f"{votes} of 8 vote for it.", (share, count)),
        Problem("winner", "A winner", *about, "See the figure.", (which,), figure),
        Problem("proof", "A proof", *about, "Let $H$ be the mean.", (proof,)),
    ]


def source(name=NAME, votes=3):
    return json.loads(json.dumps(set_notebook(name, problems(votes))))


def answered(course, **changes):
    """The released notebook with right answers. A change such as `a1="3/8"` replaces 1a's."""
    entries = RIGHT | {part[::-1]: entry for part, entry in changes.items()}
    cells = {f"answer_{part}": f"answer_{part} = {entry}" for part, entry in entries.items()}
    return filled_in(json.loads(course.release(NAME).read_bytes()), cells)


def hand_in(course, student, notebook):
    folder = course.submitted(NAME, student)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook), "utf-8")
    return folder / f"{NAME}.ipynb"
