"""Marking the corpus, to measure how fair the checks are and how often they name the mistake."""

import linecache
from collections.abc import Sequence
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.suite import (
    Request,
    Suite,
    derive_seed,
    in_process,
    request_for,
)
from ensemble_lab._grader.judging.marking import find_misses
from ensemble_lab._grader.judging.question import Case
from ensemble_lab._grader.judging.trials import Trial
from ensemble_lab._grader.judging.verdict import Verdict
from ensemble_lab._worker.probes import decode, encode, observe
from tests.corpus.versions import Version


@cache
def _model_cells(assignment: str) -> dict[str, Any]:
    """The setup cell and the model answers, compiled."""
    blocks = read_exercise(assignment).blocks
    wanted = [block for block in blocks if block.id == "setup" or block.kind == "answer"]
    return {block.id: compile(block.text, block.id, "exec") for block in wanted}


@cache
def _compiled(source: str) -> CodeType:
    """An answer cell whose lines can be looked up, as they can in a notebook."""
    name = f"<answer {derive_seed(source):x}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    return compile(source, name, "exec")


def namespace(assignment: str, **answers: str) -> dict[str, Any]:
    """What a notebook defines if it has these answer cells, and the model answer in the others."""
    names: dict[str, Any] = {"__name__": "__main__"}
    for id, cell in _model_cells(assignment).items():
        exec(_compiled(answers[id]) if id in answers else cell, names)
    return names


def mark(suite: Suite, version: Version) -> Verdict:
    """The verdict on one version, in a notebook whose other answers are right."""
    names = namespace(suite.assignment, **{version.function: version.source})
    return suite.check(version.function, in_process(names), _right_verdicts(suite))


def mark_both(hidden: Suite, visible: Suite, version: Version) -> tuple[Verdict, Verdict]:
    """The verdicts of both checks, with each input tried once: the visible cases come first."""
    function = version.function
    names = namespace(hidden.assignment, **{function: version.source})
    if function in ("grow_tree", "fit_forest"):
        names["information_gain"] = _remembering(names["information_gain"])
    observe = cache(in_process(names))
    seen = dict(observe(hidden.full_request(function)))
    if "outcomes" in seen:
        seen["outcomes"] = seen["outcomes"][: len(visible.cases(function))]

    def observe_visible(request: Request) -> Any:
        return observe(request) if request.follow_up else seen

    known = _right_verdicts(hidden)
    return hidden.check(function, observe, known), visible.check(function, observe_visible, known)


def _remembering(information_gain: Any) -> Any:
    """The model answer, made quicker for the many tiny trees that ask for the same gains."""
    known = {}

    def gain(y: np.ndarray, goes_left: np.ndarray) -> float:
        key = y.dtype, y.shape, y.tobytes(), goes_left.shape, goes_left.tobytes()
        if key not in known:
            known[key] = information_gain(y, goes_left)
        return known[key]

    return gain


def _right_verdicts(suite: Suite) -> dict[str, Verdict]:
    return {name: Verdict(name, 1.0, True, (), ()) for name in suite.questions}


def passes(suite: Suite, names: dict[str, Any], function: str, cases: Sequence[Case]) -> bool:
    """Whether a function loses no mark on these cases. This is far quicker than a verdict."""
    seen = decode(encode(observe(names, decode(encode(request_for(function, cases))))))
    if "fault" in seen or any(outcome.get("changed") for outcome in seen["outcomes"]):
        return False
    trials = [Trial(*pair) for pair in zip(cases, seen["outcomes"], strict=True)]
    with np.errstate(all="ignore"):
        return not any(find_misses(suite.definitions[function], trials).values())


def is_fair(version: Version, verdict: Verdict) -> bool:
    """A correct version gets full marks and no complaint. A wrong one loses marks, with a cause."""
    return version.correct == (verdict.fraction == 1) == (not verdict.diagnoses)


def is_named(version: Version, verdict: Verdict) -> bool:
    """Whether the feedback names this wrong version's own mistake."""
    return version.diagnosis in [diagnosis.id for diagnosis in verdict.diagnoses]
