"""From the trials of a question to its verdict: the marks, and then what to tell the student."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ensemble_lab._grader.judging import marking, naming
from ensemble_lab._grader.judging.common_errors import COMMON_ERRORS
from ensemble_lab._grader.judging.compare import MOST_TO_SHOW, show_call, size
from ensemble_lab._grader.judging.formulas import shows
from ensemble_lab._grader.judging.naming import Evidence, Finding, general
from ensemble_lab._grader.judging.patterns import PATTERNS
from ensemble_lab._grader.judging.question import Case, Question
from ensemble_lab._grader.judging.shrinking import TrySmaller, shrink
from ensemble_lab._grader.judging.trials import Trial, place
from ensemble_lab._grader.judging.verdict import GENERAL, Diagnosis, Verdict

#: An input of more characters than this is too long to work through.
_MOST_TO_WORK = 700
_MOST_STEPS = 30
#: The diagnoses that name no mistake.
_UNEXPLAINED = "wrong-answer", "not-a-number", "raised"


def no_marks(question: Question, id: str, detail: str = "") -> Verdict:
    """The verdict on a function that could not be tried, for a reason in `GENERAL`."""
    untried = {criterion.id for criterion in question.criteria}
    results = marking.results(question, set(), untried, inputs_kept=None)
    diagnosis = Diagnosis(id, GENERAL[id], detail=detail)
    return Verdict(question.name, 0.0, id != "not-answered", results, (diagnosis,))


def stopped(question: Question, cases: Sequence[Case], fault: dict[str, Any]) -> Verdict:
    """The verdict on a fault, with the input and the line at which it came, if those are known."""
    result = no_marks(question, fault["fault"], str(fault.get("detail", ""))[:500])
    (diagnosis,) = result.diagnoses
    if fault.get("case") in range(len(cases)):
        diagnosis = replace(diagnosis, call=show_call(question.name, cases[fault["case"]]))
    if place(fault):
        diagnosis = replace(diagnosis, actual=f"no result. It was in {place(fault)}")
    return replace(result, diagnoses=(diagnosis,))


def verdict(question: Question, trials: Sequence[Trial], try_smaller: TrySmaller) -> Verdict:
    """Judge a question's trials, of which the first is the worked example."""
    if all(_is_blank(question, trial) for trial in trials):
        return no_marks(question, "not-answered")
    misses = marking.find_misses(question, trials)
    memorised = marking.is_memorised(trials, misses)
    met = set() if memorised else {id for id, found in misses.items() if not found}
    untried = set() if memorised else marking.not_tried(misses)
    changed = [trial for trial in trials if trial.outcome.get("changed")]
    results = marking.results(question, met, untried, inputs_kept=not changed)

    failed = _evidence(question, trials, misses)
    if memorised:
        findings = [Finding(general("memorised"), failed[0].misses[0])]
    else:
        tried = [evidence for evidence in failed if evidence.criterion.id not in untried]
        findings = _findings(tried or failed[:1], try_smaller)
    diagnoses = [_diagnosis(question, finding) for finding in findings]
    if changed:
        diagnoses.append(_changed_input(question, changed))
    return Verdict(question.name, marking.fraction(results), True, results, tuple(diagnoses))


def _is_blank(question: Question, trial: Trial) -> bool:
    outcome = trial.outcome
    raised = "NotImplementedError" in str(outcome.get("raised"))
    return raised and outcome.get("inside") == question.name and not outcome.get("stub_reached")


def _evidence(
    question: Question, trials: Sequence[Trial], misses: marking.Misses
) -> list[Evidence]:
    """The evidence on each criterion that was not met."""
    met = {name for name, found in misses.items() if not found}
    tried = {name: [t for t in trials if name in t.case.criteria.split()] for name in misses}
    plainest = question.criteria[0].id
    passed = tried[plainest] if plainest in met else []
    results = [trial for trial in trials if trial.outcome.get("value") is not None]
    return [
        Evidence(
            question, c, misses[c.id], passed, results, met, len(misses[c.id]) == len(tried[c.id])
        )
        for c in question.criteria
        if misses[c.id]
    ]


def _known(evidence: Evidence) -> Finding | None:
    """The mistake that the results themselves show."""
    return naming.by_python(evidence) or naming.by_results(evidence) or naming.by_judge(evidence)


def _account(evidence: Evidence) -> Finding:
    """The most that can be said of one failed criterion."""
    return _known(evidence) or naming.by_inputs(evidence) or naming.by_symptom(evidence)


def _with_shrunk(evidence: Evidence, try_smaller: TrySmaller) -> Evidence:
    """The evidence, with what comes of shrinking the input that would otherwise be shown."""
    question = evidence.question
    start = _account(evidence).miss
    judge = evidence.criterion.judge or question.judge
    shrunk = shrink(start, judge, try_smaller)
    if shrunk and len(show_call(question.name, shrunk[0].case)) >= MOST_TO_SHOW:
        # A long input that is regular can be shorter to write than a part of it.
        shrunk = shrunk if len(show_call(question.name, start.case)) >= MOST_TO_SHOW else []
    return evidence._replace(shrunk=shrunk)


def _findings(failed: Sequence[Evidence], try_smaller: TrySmaller) -> list[Finding]:
    """An account of the first failed criterion, and of one more if that has another cause.

    One mistake often fails many criteria, and there it can look like other mistakes. So a second
    is named only on strong evidence.
    """
    if not failed:
        return []
    lead = _with_shrunk(failed[0], try_smaller)
    first = _account(lead)
    is_specific = first.mistake in COMMON_ERRORS or first.mistake.needs is not None
    is_guess = not is_specific and _known(lead) is None
    for evidence in failed[1:]:
        if not (is_guess or _is_separate(evidence)):
            continue
        second = _known(evidence)
        if second is None or not _is_convincing(evidence, second, first, is_guess):
            continue
        second = _known(_with_shrunk(evidence, try_smaller))
        if second and _is_convincing(evidence, second, first, is_guess):
            return [second] if is_guess else [first, second]
    return [first]


def _is_separate(evidence: Evidence) -> bool:
    """Whether a criterion can fail for a reason of its own, and not just with the plainest one."""
    return bool(evidence.passed or evidence.criterion.judge)


def _is_convincing(evidence: Evidence, second: Finding, first: Finding, is_guess: bool) -> bool:
    """Whether a later criterion's mistake deserves to be named. The first may be a guess."""
    if second.mistake.id == first.mistake.id:
        return False
    if first.mistake.id in _UNEXPLAINED:
        # The unknown mistake is the likeliest cause here too, unless the judge saw this one.
        return second.miss.failure.mistake == second.mistake.id
    if is_guess:
        return first.mistake.id not in PATTERNS or second.mistake.is_formula
    if shows(evidence.question, first.mistake, second.miss.case, second.miss.value):
        return False
    return second.mistake.is_formula


def _working(question: Question, finding: Finding, call: str) -> str:
    if finding.miss.failure.working:
        return finding.miss.failure.working
    if question.working is None or len(call) > _MOST_TO_WORK:
        return ""
    steps = list(islice(question.working(*finding.miss.case.inputs.values()), _MOST_STEPS + 1))
    if len(steps) > _MOST_STEPS:
        steps[-1] = "and so on"
    return "\n".join(steps)


def _diagnosis(question: Question, finding: Finding) -> Diagnosis:
    mistake, miss, detail = finding
    call = show_call(question.name, miss.case)
    return Diagnosis(
        mistake.id,
        mistake.words,
        mistake.section or question.section,
        detail,
        call,
        miss.failure.expected or question.returns,
        miss.failure.actual,
        _working(question, finding, call),
        miss.failure.drawing,
    )


def _changed_input(question: Question, changed: Sequence[Trial]) -> Diagnosis:
    case, outcome, _ = min(changed, key=lambda trial: (trial.fresh, size(trial.case.inputs)))
    names = " and ".join(f"`{name}`" for name in case.inputs if name in outcome["changed"])
    call = show_call(question.name, case)
    return Diagnosis("changed-input", GENERAL["changed-input"], None, f"It changed {names}.", call)
