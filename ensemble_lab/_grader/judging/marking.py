"""From the trials of a question to its marks. Nothing that shrinking finds reaches this module."""

from collections.abc import Sequence

from ensemble_lab._grader.judging.compare import same, size
from ensemble_lab._grader.judging.question import Question
from ensemble_lab._grader.judging.trials import Miss, Trial, holds, judged
from ensemble_lab._grader.judging.verdict import Result

#: The share of the marks for leaving the arguments unchanged.
_INPUTS_SHARE = 0.1

#: Each criterion's misses, smallest first, by the criterion's id.
Misses = dict[str, list[Miss]]


def find_misses(question: Question, trials: Sequence[Trial]) -> Misses:
    """Judge every trial by each criterion that it counts towards."""
    misses = {}
    for criterion in question.criteria:
        own = (trial for trial in trials if criterion.id in trial.case.criteria.split())
        found = filter(None, (judged(criterion.judge or question.judge, trial) for trial in own))
        misses[criterion.id] = sorted(found, key=lambda miss: size(miss.case.inputs))
    return misses


def is_memorised(trials: Sequence[Trial], misses: Misses) -> bool:
    """Whether the function is right on the visible cases alone, or repeats the example's answer."""
    if not any(misses.values()):
        return False
    if all(found and all(miss.trial.fresh for miss in found) for found in misses.values()):
        n_missed = len({id(miss.trial) for found in misses.values() for miss in found})
        return n_missed > 0.75 * sum(trial.fresh for trial in trials)
    example = trials[0].case.expected
    return example is not None and all(
        "value" in trial.outcome and holds(same, trial.outcome["value"], example)
        for trial in trials
    )


def not_tried(misses: Misses) -> set[str]:
    """The criteria whose cases never got as far as what they test.

    Either their judge says so, or the function gives no result there just as in its plainest use.
    """
    plainest, *others = misses
    breakdowns = {miss.symptom for miss in misses[plainest] if miss.value is None}
    return {
        id
        for id in others
        if misses[id]
        and all(miss.symptom in breakdowns or not miss.failure.tried for miss in misses[id])
    }


def results(
    question: Question, met: set[str], untried: set[str], inputs_kept: bool | None
) -> tuple[Result, ...]:
    """A result for each criterion. `inputs_kept` is None if the function was never run."""
    takes_arrays = any(hasattr(value, "copy") for value in question.example.inputs.values())
    total = 1 - _INPUTS_SHARE if takes_arrays else 1
    scale = total / sum(criterion.weight for criterion in question.criteria)
    found = [
        Result(c.id, c.words, round(c.weight * scale, 6), c.id in met, c.id not in untried)
        for c in question.criteria
    ]
    if takes_arrays:
        # Doing nothing also leaves the inputs alone, so this is never earned by itself.
        words = "leaves its inputs unchanged (counts once another criterion is met)"
        earned = bool(inputs_kept and met)
        found.append(Result("inputs", words, _INPUTS_SHARE, earned, inputs_kept is not None))
    return tuple(found)


def fraction(criteria: Sequence[Result]) -> float:
    """The share of the marks that these results earn."""
    if all(result.passed for result in criteria):
        return 1.0
    return round(float(sum(result.share for result in criteria if result.passed)), 6)
