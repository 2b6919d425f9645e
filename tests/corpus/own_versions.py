"""Handing in a diagnosis's own wrong version, as if a student had written it."""

import warnings

import numpy as np

from ensemble_lab._grader.judging.diagnose import verdict
from ensemble_lab._grader.judging.formulas import AnyOf, wrong_results
from ensemble_lab._grader.judging.trials import Trial
from ensemble_lab._worker.probes import plain


class Student:
    """Answers one question with the wrong versions of its mistakes."""

    def __init__(self, suite, function):
        self.question = suite.definitions[function]
        self.cases = suite.cases(function)
        self.smaller = {}

    def outcome(self, mistake, number, case):
        if not mistake.speaks_of(case):
            return {"value": plain(case.expected)}
        results = wrong_results(self.question, mistake, case)
        if number not in results:
            return {"raised": "RuntimeError: this version has no result here"}
        result = results[number]
        while isinstance(result, AnyOf):
            result = result.example
        if mistake.part is not None:
            result = (result, case.expected[1]) if mistake.part == 0 else (case.expected[0], result)
        return {"value": plain(result)}

    def trials(self, mistake, number, cases):
        """The errors of a mistake that `raises` need a student's line, so the corpus has those."""
        trials = [Trial(case, self.outcome(mistake, number, case), fresh) for case, fresh in cases]
        return [trial for trial in trials if "value" in trial.outcome or not mistake.raises]

    def verdict(self, mistake, number, shrinks=True):
        """The verdict on the mistake's version with that number."""

        def try_smaller(case):
            if not shrinks:
                return []
            if id(case) not in self.smaller:
                smaller = self.question.shrink(case) if self.question.shrink else []
                self.smaller[id(case)] = [(each, False) for each in smaller]
            return self.trials(mistake, number, self.smaller[id(case)])

        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            return verdict(self.question, self.trials(mistake, number, self.cases), try_smaller)
