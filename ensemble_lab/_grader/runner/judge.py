"""The judge: it has a kernel run a repaired notebook, and gives a verdict for each test cell."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from nbformat import NotebookNode

from ensemble_lab._grader.assignments.suite import Request, Suite
from ensemble_lab._grader.judging.trials import holds
from ensemble_lab._grader.judging.verdict import GENERAL, Diagnosis, Flag, Result, Verdict
from ensemble_lab._grader.runner.outputs import (
    Allowance,
    CellError,
    Fault,
    printed,
    reported_error,
    short_text,
    shown,
    stopped_cell,
)
from ensemble_lab._grader.runner.reading import (
    cell_name,
    grade_id,
    is_answer,
    is_test,
    marking,
    plan,
)
from ensemble_lab._worker.limits import FOLLOW_UP_SECONDS, PROJECT_TIME_FACTOR, Limits
from ensemble_lab._worker.probes import decode, fault
from ensemble_lab._worker.recursion import overflowed

#: The share of a step's time for an experiment with a function that has already run out of time.
_EXPERIMENT_SHARE = 0.25
_WHY_LESS_TIME = ". It had less time than usual, since a function that it uses ran out of time"
_FAILED_TEST = "The tests in this cell did not all pass."
_IMPORTS_REFERENCE = re.compile(
    r"^\s*(?:from|import) ensemble_lab\b(?!(?:\.| import )(?:checks|datasets|viz)\b)", re.MULTILINE
)
#: Each follows the name of a cell.
_FLAGS = {
    "uses-reference": "relies on the course's own implementation, which earns no marks. {}",
    "tampering": "replaced `{}`, a part of the checker. Delete the statement that does so.",
    "clock": "was stopped by the clock, not by processor time. If the machine was overloaded or "
    "asleep, grade again with --force.",
    "missing-module": "imports something that the grading machine does not have. If you allow it, "
    "install it and grade again with --force. {}.",
}


class Kernel(Protocol):
    """Runs cells and probes. `worker.Worker` has a method for each kind of request."""

    limits: Limits

    def ask(self, request: dict[str, Any], payload: bytes = b"") -> tuple[dict[str, Any], bytes]:
        """The reply and the observation, neither of which is trusted, or a Fault."""


@dataclass
class Outcome:
    """What running a notebook showed."""

    #: By test cell id.
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    #: Why a cell stopped early, by the cell's index.
    errors: dict[int, str] = field(default_factory=dict)
    flags: list[Flag] = field(default_factory=list)


def judge_notebook(
    notebook: NotebookNode,
    kernel: Kernel,
    suites: Mapping[str, tuple[Suite, str]],
    tests: Mapping[str, str],
    book_url: str,
    progress: Callable[[str], None] | None = None,
) -> Outcome:
    """Run a repaired notebook from top to bottom, filling in its outputs.

    By test cell id, `suites` gives the question to probe there, and `tests` gives ordinary test
    code to run there, hidden parts included. A test cell in neither runs as it stands.
    `progress` is told of each step before it starts.
    """
    judge = _Judge(notebook, kernel)
    steps = [index for index, cell in enumerate(notebook.cells) if _has_code(cell)]
    for number, index in enumerate(steps, start=1):
        cell = notebook.cells[index]
        name = grade_id(cell) or ""
        if progress:
            doing = (
                f"Checking {suites[name][1]}" if name in suites else f"Running {cell_name(cell)}"
            )
            progress(f"[{number}/{len(steps)}] {doing}")
        if not is_test(cell):
            judge.run(index)
            continue
        if name in suites:
            judge.probe(name, *suites[name])
        if name in tests or name not in suites:
            judge.test(cell, tests.get(name, cell.source))
    judge.give_verdicts(suites)
    judge.write_scores(book_url)
    return judge.outcome


def write_score(test: NotebookNode, verdict: Verdict, book_url: str) -> None:
    """nbgrader gives full marks to a cell with no output, so the score is always written."""
    score = verdict.score(marking(test)["points"])
    test.outputs.append(printed(verdict.text(book_url) + "\n"))
    test.outputs.append(shown({"text/plain": repr(score)}, result=True))


def _has_code(cell: NotebookNode) -> bool:
    return is_test(cell) or (cell.cell_type == "code" and bool(cell.source.strip()))


class _Judge:
    """Gathers the evidence on one notebook."""

    def __init__(self, notebook: NotebookNode, kernel: Kernel) -> None:
        self.cells = notebook.cells
        self.kernel = kernel
        self.limits = kernel.limits
        self.outcome = Outcome()
        self.allowance = Allowance(kernel.limits)
        self.observations: dict[tuple[Suite, str], Any] = {}  # the latest of each question
        self.at_test: dict[str, Any] = {}  # the same, by test cell id
        self.failures: dict[str, CellError] = {}  # by answer cell id
        self.tampered: dict[str, str] = {}  # answer cell id -> what it replaced, in words
        self.already_run: set[str] = set()  # locked cells, in the student's own version

    def run(self, index: int) -> None:
        """Run an ordinary cell or an answer."""
        cell = self.cells[index]
        name = grade_id(cell)
        if name in self.already_run:
            return
        options = {
            "unless_defined": plan(cell).get("unless_defined"),
            "go_on": "version_of" in plan(cell),
        }
        if name and not is_answer(cell) and not any(map(is_test, self.cells[index:])):
            options |= self._for_experiment(cell.source)
        reply, error = self._execute(cell, cell.source, **options)
        cell.outputs = self.allowance.outputs(reply)
        tampering = self._tampering(reply, cell)
        if error:
            cell.outputs.append(error.output())
            self.outcome.errors[index] = str(error)
        if plan(cell).get("whole") and (error is None or error.kind == "timeout"):
            self.already_run.add(plan(cell)["version_of"])
        if name and is_answer(cell):
            if error:
                self.failures[name] = error
            if tampering:
                self.tampered[name] = tampering

    def _for_experiment(self, source: str) -> dict[str, Any]:
        """No mark depends on it, so it waits less for a function that was seen not to end."""
        options: dict[str, Any] = {}
        for (_, question), seen in self.observations.items():
            if question in re.findall(r"\w+", source):
                if holds(lambda seen: seen["fault"] == "timeout", seen):
                    options["seconds"] = _EXPERIMENT_SHARE * self.limits.cpu_seconds
                if holds(lambda seen: any(map(overflowed, seen["outcomes"])), seen):
                    options["shallow"] = True
        return options

    def probe(self, name: str, suite: Suite, question: str) -> None:
        """Observe the function that a test cell checks. This alone decides its marks."""
        time_factor = PROJECT_TIME_FACTOR if suite.is_project else 1
        observation = self._first_observation(suite.full_request(question), time_factor)
        self.at_test[name] = self.observations[suite, question] = observation

    def _first_observation(self, request: Request, time_factor: int) -> Any:
        question = request.question
        if question in self.tampered:
            return fault("tampering", self.tampered[question])
        try:
            self.kernel.ask({"do": "reach_test", "question": question})
            reply, observation = self._observe(request, time_factor)
        except Fault as lost:
            self._note_clock(lost, self._cell(question))
            return fault(lost.kind, _sentence(lost.words))
        if tampering := self._tampering(reply, self._cell(question)):
            return fault("tampering", tampering)
        if observation == fault("not-defined") and (error := self.failures.get(question)):
            return fault(error.kind, str(error))
        return observation

    def _observe(self, request: Request, time_factor: int = 1) -> tuple[dict[str, Any], Any]:
        seconds = self.limits.cpu_seconds
        if request.follow_up:
            seconds = min(seconds, FOLLOW_UP_SECONDS)
        header = {"question": request.question, "seconds": seconds, "follow_up": request.follow_up}
        reply, data = self.kernel.ask(
            {"do": "probe", "time_factor": time_factor, **header}, request.data
        )
        try:
            return reply, decode(data)
        except ValueError:
            return reply, fault("crashed", "Its results could not be read.")

    def test(self, cell: NotebookNode, source: str) -> None:
        """Run an instructor's own test code, which passes unless it raises or ends in a number."""
        name = grade_id(cell) or ""
        reply, error = self._execute(cell, source, is_test=True)
        fraction = _fraction(reply.get("value"), float(marking(cell)["points"]))
        diagnosis = self._offence_in_test(reply, cell, source)
        if error and not diagnosis:
            diagnosis = _failed_test(error)
        if diagnosis:
            fraction = 0.0
        elif fraction < 1:
            diagnosis = Diagnosis("failed-test", _FAILED_TEST)
        if source == cell.source:  # What a hidden test prints could give it away.
            outputs = self.allowance.outputs(reply)
            cell.outputs = [o for o in outputs if o.output_type != "execute_result"]
            cell.outputs = [printed(o.text) if "text" in o else o for o in cell.outputs]
        answered = not (error and error.name == "NotImplementedError")
        criteria = (Result("tests", "the tests in this cell", 1.0, fraction == 1),)
        diagnoses = (diagnosis,) if diagnosis else ()
        question = name.removeprefix("test_")
        self.outcome.verdicts[name] = Verdict(question, fraction, answered, criteria, diagnoses)

    def _offence_in_test(
        self, reply: dict[str, Any], cell: NotebookNode, source: str
    ) -> Diagnosis | None:
        if tampering := self._tampering(reply, cell):
            return Diagnosis("tampering", GENERAL["tampering"], detail=tampering)
        if not reply.get("reference") or _IMPORTS_REFERENCE.search(source):
            return None  # A test that calls the reference fails, by no fault of the student's.
        evidence = short_text(reply["reference"])
        if any(
            line.strip() and f"`{line.strip()[:150]}`" in evidence for line in source.split("\n")
        ):
            evidence = "Replace it with your own code."  # That line may be hidden.
        self._flag("uses-reference", cell, evidence)
        return Diagnosis("uses-reference", GENERAL["uses-reference"], detail=evidence)

    def give_verdicts(self, suites: Mapping[str, tuple[Suite, str]]) -> None:
        """Judge the observations. Only now, with every mark settled, are failing inputs shrunk."""
        verdicts = self.outcome.verdicts
        known: dict[Suite, dict[str, Verdict]] = {}
        for name, observation in self.at_test.items():
            suite, question = suites[name]
            self.observations[suite, question] = observation
            earlier = known.setdefault(suite, {})
            verdict = earlier[question] = suite.check(question, self._observer(suite), earlier)
            # Assertions that an instructor put beside a check must pass as well.
            if name not in verdicts or verdict.fraction <= verdicts[name].fraction:
                verdicts[name] = verdict
            for diagnosis in verdict.diagnoses:
                if diagnosis.id == "uses-reference":
                    self._flag(diagnosis.id, self._cell(question), diagnosis.detail)

    def _observer(self, suite: Suite) -> Callable[[Request], Any]:
        def observe(request: Request) -> Any:
            if not request.follow_up:
                return self.observations.get((suite, request.question), fault("not-defined"))
            try:
                return self._observe(request)[1]
            except Fault as lost:
                return fault(lost.kind)

        return observe

    def write_scores(self, book_url: str) -> None:
        """Write each verdict and score under its test cell, and put the verdicts in that order."""
        verdicts = self.outcome.verdicts
        self.outcome.verdicts = {}
        for cell in filter(is_test, self.cells):
            name = marking(cell)["grade_id"]
            verdict = self.outcome.verdicts[name] = verdicts[name]
            write_score(cell, verdict, book_url)

    def _execute(
        self, cell: NotebookNode, source: str, **options: Any
    ) -> tuple[dict[str, Any], CellError | None]:
        try:
            reply, _ = self.kernel.ask({"do": "cell", "source": source, **options})
        except Fault as lost:
            self._note_clock(lost, cell)
            return {}, CellError(lost.kind, "Stopped", lost.words)
        if "timed_out" in reply:
            where = None if is_test(cell) else reply["timed_out"]  # A test's lines may be hidden.
            stop = stopped_cell(options.get("seconds", self.limits.cpu_seconds), where)
            why = _WHY_LESS_TIME if "seconds" in options else ""
            return reply, stop._replace(message=stop.message + why)
        error = reported_error(reply)
        if error and error.name == "ModuleNotFoundError" and grade_id(cell):
            self._flag("missing-module", cell, error.message)
        return reply, error

    def _cell(self, question: str) -> NotebookNode:
        """A question's answer cell, or a stand-in of that name if the instructor renamed it."""
        metadata = NotebookNode(nbgrader={"grade_id": question, "solution": True})
        stand_in = NotebookNode(metadata=metadata)
        return next((cell for cell in self.cells if grade_id(cell) == question), stand_in)

    def _note_clock(self, lost: Fault, cell: NotebookNode) -> None:
        if lost.by_clock:
            self._flag("clock", cell)

    def _tampering(self, reply: dict[str, Any], cell: NotebookNode) -> str | None:
        """Flag a step that changed the checker, and return the flag's words."""
        if not reply.get("replaced"):
            return None
        return self._flag("tampering", cell, short_text(reply["replaced"])).words

    def _flag(self, id: str, cell: NotebookNode, detail: str = "") -> Flag:
        words = f"{cell_name(cell)} {_FLAGS[id].format(detail)}"
        flag = Flag(id, _sentence(words), grade_id(cell))
        if flag not in self.outcome.flags:
            self.outcome.flags.append(flag)
        return flag


def _fraction(value: Any, points: float) -> float:
    """The share of the points that a test cell's last line gives."""
    if isinstance(value, bool):
        return float(value)
    if not isinstance(value, float) or not points:
        return 1.0
    return 0.0 if math.isnan(value) else min(max(value / points, 0.0), 1.0)


def _failed_test(error: CellError) -> Diagnosis:
    if error.name == "NotImplementedError":
        return Diagnosis("not-answered", GENERAL["not-answered"])
    words = f"{error.name}: {error.message}" if error.message else error.name
    if error.kind != "cell-error":
        return Diagnosis(error.kind, GENERAL[error.kind], detail=words)
    where = f"Line {error.line} of the tests: " if error.line else ""
    return Diagnosis("failed-test", _FAILED_TEST, detail=f"{where}{words}")


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].rstrip('. ')}."
