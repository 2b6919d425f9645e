"""The project's checks, and the table in its notebook."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from nbformat import NotebookNode

from ensemble_lab._grader.assignments.exercise import Exercise
from ensemble_lab._grader.assignments.suite import Observe, Suite
from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.judging.question import Case
from ensemble_lab._grader.judging.verdict import Verdict
from ensemble_lab._worker.probes.project import VARIABLE

_TABLE = re.compile(rf"""(?m)^{VARIABLE} = \(?\s*["']([\w+/=]+)["']""")
_GAP = "{{table}}"


def _marker(seed: int | None) -> Any:
    """The instructor's half, which is imported by name since the students' wheel lacks it."""
    try:
        return import_module("ensemble_lab._teaching.project.marking").Marker(seed)
    except ModuleNotFoundError:
        raise UserError("this needs the whole package, not the students' edition") from None


class ProjectSuite(Suite):
    """With no seed, it checks that each function runs. With one, it marks the results."""

    is_project = True
    note = "This shows only that your functions run. Grading finds how good their results are."

    def __init__(self, assignment: str, seed: int | None = None) -> None:
        super().__init__(assignment)
        self.marker: Any = None if seed is None else _marker(seed)

    def cases(self, name: str) -> list[tuple[Case, bool]]:
        """One case: the notebook's own table, or with a seed the training and hidden rows."""
        packed = self.marker and self.marker.packed_for_grading
        return [(replace(self.definitions[name].example, options={"packed": packed}), False)]

    def request(self, name: str) -> dict[str, Any]:
        """The request, which lifts the ban on the library and has a longer time limit."""
        return super().request(name) | {"is_project": True}

    def check(
        self, name: str, observe: Observe, known: Mapping[str, Verdict] | None = None
    ) -> Verdict:
        """The verdict on one function. Only a sound result is marked."""
        observation = observe(self.full_request(name))
        soundness = self.verdict(name, observation)
        if not self.marker or soundness.fraction < 1:
            return soundness
        seen = observation["outcomes"][0]["value"]
        if name == "fit_predict":
            return self.marker.on_probabilities(seen)
        if name == "predict_sets":
            return self.marker.on_sets(seen)
        model = (known or {}).get("fit_predict") or self.check("fit_predict", observe)
        return self.marker.on_estimate(seen, model)


def with_table(exercise: Exercise, seed: int | None) -> Exercise:
    """The exercise with a seed's training rows, if it lacks a table. No seed is the practice's."""
    return _filled(exercise, lambda: _marker(seed).packed_for_students())


def with_own_table(exercise: Exercise, notebook: NotebookNode) -> Exercise:
    """The exercise with the training rows that are in a student's notebook."""

    def find() -> str:
        if found := _TABLE.search("\n".join(cell.source for cell in notebook.cells)):
            return found[1]
        raise UserError("the cell that holds the table is missing. Copy it from a fresh download")

    return _filled(exercise, find)


def _filled(exercise: Exercise, table: Callable[[], str]) -> Exercise:
    blocks = (
        block._replace(text=block.text.replace(_GAP, table())) if _GAP in block.text else block
        for block in exercise.blocks
    )
    return exercise._replace(blocks=tuple(blocks))
