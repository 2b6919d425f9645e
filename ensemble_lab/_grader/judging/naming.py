"""Which mistake, if any, explains a criterion's misses."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from ensemble_lab._grader.judging.common_errors import COMMON_ERRORS
from ensemble_lab._grader.judging.formulas import Terms, shows
from ensemble_lab._grader.judging.patterns import find_pattern
from ensemble_lab._grader.judging.question import Criterion, Mistake, Question
from ensemble_lab._grader.judging.trials import Miss, Trial, holds
from ensemble_lab._grader.judging.verdict import GENERAL

#: A formula must give more than this share of all the results. The rest allows for a guard that
#: the student has on unusual inputs, and for another way to break ties.
_LEAST_FIT = 0.7


class Evidence(NamedTuple):
    """What is known of a failed criterion. Each list has its smallest input first."""

    question: Question
    criterion: Criterion
    misses: Sequence[Miss]
    #: The trials of the question's first criterion, if that was met.
    passed: Sequence[Trial]
    #: Every trial in which the function gave a result, right or wrong, in any criterion.
    results: Sequence[Trial]
    #: The ids of the criteria that were met.
    met: Set[str]
    #: Whether every one of the criterion's cases failed.
    is_total: bool
    #: Smaller inputs that fail in the same way as one of the misses.
    shrunk: Sequence[Miss] = ()

    @property
    def all_misses(self) -> list[Miss]:
        """The shrunk inputs, then the visible ones, then those from the private seed."""
        return [*self.shrunk, *sorted(self.misses, key=lambda miss: miss.trial.fresh)]


class Finding(NamedTuple):
    """A mistake, the miss with which to show it, and what is particular to this student."""

    mistake: Mistake
    miss: Miss
    detail: str = ""


def general(id: str) -> Mistake:
    """One of the diagnoses that any question can give."""
    return Mistake(id, GENERAL[id])


def _is_possible(mistake: Mistake, evidence: Evidence) -> bool:
    """Whether a function with this mistake could fail where this one did, and pass elsewhere."""
    if not evidence.met >= set(mistake.spares.split()):
        return False
    failing = (Terms(evidence.question, miss.case) for miss in evidence.all_misses)
    if mistake.needs and not all(holds(terms.apply, mistake.needs) for terms in failing):
        return False
    return not mistake.is_formula or _fit(evidence.question, mistake, evidence.passed) == 1


def _fit(question: Question, mistake: Mistake, trials: Sequence[Trial]) -> float:
    """The share of these trials whose results the mistake gives."""
    own = [trial for trial in trials if mistake.speaks_of(trial.case)]
    fits = [shows(question, mistake, trial.case, trial.outcome["value"]) for trial in own]
    return sum(fits) / len(fits) if fits else 1.0


def _explained(mistake: Mistake, evidence: Evidence) -> Miss | None:
    """The smallest miss that shows the mistake, if it accounts for the misses as a whole."""
    errors = [miss for miss in evidence.all_misses if miss.error]
    if mistake.raises and not all(re.search(mistake.raises, miss.error) for miss in errors):
        return None
    # A `return` inside a loop gives None when the loop is empty, which says nothing more.
    wrong = [miss for miss in evidence.misses if miss.value is not None]
    mostly_errors = 2 * len(wrong) <= len(evidence.misses)
    if not wrong or (mostly_errors and not (mistake.when or mistake.versions)):
        return errors[0] if errors and mistake.raises else None
    if mostly_errors and mistake.is_formula and not mistake.raises:
        return None

    def shows_it(miss: Miss) -> bool:
        return shows(evidence.question, mistake, miss.case, miss.value)

    # A tiny case can hide a mistake by coincidence, so the largest case must show it.
    if not shows_it(wrong[-1]) or sum(map(shows_it, wrong)) < 0.75 * len(wrong):
        return None
    shrunk = [miss for miss in evidence.shrunk if miss.value is not None]
    if sum(map(shows_it, shrunk)) < 0.5 * len(shrunk):
        return None
    return next(miss for miss in evidence.all_misses if miss.value is not None and shows_it(miss))


def by_results(evidence: Evidence) -> Finding | None:
    """The known mistake that gives these very results or errors.

    The first that does is taken. But a formula claims every result, so among formulas the one
    that gives most of them is taken, and none that gives too few.
    """
    best, best_fit = None, _LEAST_FIT
    for mistake in evidence.question.mistakes:
        if best and not mistake.is_formula:
            continue
        miss = _explained(mistake, evidence)
        if miss is None or not _is_possible(mistake, evidence):
            continue
        finding = Finding(mistake, miss)
        if not mistake.is_formula or miss.error:
            return best or finding
        fit = _fit(evidence.question, mistake, evidence.results)
        if fit == 1:
            return finding
        if fit > best_fit:
            best, best_fit = finding, fit
    return best


def by_judge(evidence: Evidence) -> Finding | None:
    """The mistake that the judge saw for itself: in the largest case, if it saw several."""
    ids = [miss.failure.mistake for miss in evidence.misses if miss.failure.mistake]
    if not ids:
        return None
    mistake = next(mistake for mistake in evidence.question.mistakes if mistake.id == ids[-1])
    miss = next(miss for miss in evidence.all_misses if miss.failure.mistake == mistake.id)
    return Finding(mistake, miss)


def by_inputs(evidence: Evidence) -> Finding | None:
    """The known mistake that fails on this kind of input alone."""
    if not evidence.passed:
        return None
    for mistake in evidence.question.mistakes:
        is_its_criterion = evidence.criterion.id in (mistake.only or "").split()
        if is_its_criterion and _is_possible(mistake, evidence):
            return Finding(mistake, evidence.all_misses[0])
    return None


def _returned_none(miss: Miss) -> bool:
    return "value" in miss.trial.outcome and miss.value is None


def by_python(evidence: Evidence) -> Finding | None:
    """A fault in the use of Python that lies behind every miss, whatever the question."""
    misses = evidence.all_misses
    first = misses[0]
    if evidence.is_total and not evidence.passed and all(map(_returned_none, misses)):
        return Finding(general("nothing-returned"), first)
    if all(miss.error.startswith("NameError") for miss in misses):
        return Finding(general("unknown-name"), first)
    if first.error.startswith("NotImplementedError"):
        return Finding(general("placeholder-reached"), first)
    if first.error and (names := first.trial.outcome.get("shadowed")):
        detail = " ".join(f"`{str(name)[:40]}` has been given a new value." for name in names[:3])
        return Finding(general("built-in-overwritten"), first, detail)
    return None


def by_symptom(evidence: Evidence) -> Finding:
    """What can be said when none of the question's own mistakes fits."""
    # An error says more than a wrong value, unless it is rare.
    errors = [miss for miss in evidence.all_misses if miss.error]
    often_raises = 2 * sum(bool(miss.error) for miss in evidence.misses) >= len(evidence.misses)
    miss = errors[0] if often_raises else evidence.all_misses[0]
    if miss.error:
        known = (error for error in COMMON_ERRORS if re.search(error.raises or "", miss.error))
        return Finding(next(known, general("raised")), miss)
    if _returned_none(miss):
        return Finding(general("sometimes-nothing"), miss)
    if miss.value is None:
        return Finding(general("wrong-kind"), miss)
    wrong = [miss for miss in evidence.all_misses if miss.value is not None]
    results = [(miss.case, miss.value) for miss in wrong]
    if evidence.question.comparable and (pattern := find_pattern(results)):
        mistake, detail = pattern
        return Finding(mistake, wrong[0], detail)
    if re.search(r"\b(nan|inf)\b", miss.failure.actual):
        return Finding(general("not-a-number"), miss)
    return Finding(general("wrong-answer"), miss)
