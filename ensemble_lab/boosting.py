"""Boosting with three classifiers (Schapire, 1990).

The first learns from a random subset. The second learns from rows on which the first is right
only half of the time. The third learns from the rows on which those two disagree.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Classifier, Ensemble, check_model, clone
from ensemble_lab._engine.estimator.frames import take_rows
from ensemble_lab._engine.estimator.members import class_votes, fit_on_labels
from ensemble_lab._engine.estimator.validation import Seed, check_number, make_rng
from ensemble_lab.trees import DecisionTreeClassifier

__all__ = ["ThreeLearnerBoostClassifier", "predict_three", "second_subset", "third_subset"]


def second_subset(correct: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """A largest random set of distinct indices that is half hits and half misses.

    ``correct`` (rows,) is true where the first classifier is right. If it is always right, or
    always wrong, the set is empty.
    """
    (correct,) = _vectors(correct=correct)
    if not np.isin(correct, (0, 1)).all():
        raise ValueError("correct must hold booleans, such as `predictions == y`.")

    hits = np.flatnonzero(correct == 1)
    misses = np.flatnonzero(correct == 0)
    half = min(len(hits), len(misses))
    drawn_hits = rng.permutation(hits)[:half]
    drawn_misses = rng.permutation(misses)[:half]
    return np.sort(np.concatenate([drawn_hits, drawn_misses]))


def third_subset(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The indices at which two arrays of predictions differ. There may be none."""
    first, second = _vectors(first=first, second=second)
    return np.flatnonzero(first != second)


def predict_three(first: ArrayLike, second: ArrayLike, third: ArrayLike) -> np.ndarray:
    """The shared label where the first two predictions agree, and otherwise the third's."""
    first, second, third = _vectors(first=first, second=second, third=third)
    return np.where(first == second, first, third)


@dataclass(eq=False, repr=False)
class ThreeLearnerBoostClassifier(Ensemble, Classifier):
    """Three copies of ``estimator``, by default a decision stump, each fitted to its own subset.

    The first subset is a share ``first_fraction`` of the rows, drawn without replacement. The
    other two are chosen from all the rows. Where one of them is empty, the first classifier
    takes that place. A subset that holds one class gives a member that always predicts it.

    Fitted: ``estimators_``, the three classifiers, and ``subsets_``, their row indices.
    """

    estimator: Any = None
    first_fraction: float = 0.5
    random_state: Seed = None

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Choose each subset in turn, and fit a classifier to it."""
        learner = check_model("estimator", self._learner())
        rng = make_rng(self.random_state)
        fraction = check_number("first_fraction", self.first_fraction, 0, 1)
        table = self._learn_table(X)
        n = len(table)
        y = self._learn_targets(y, n)

        def learn(rows: np.ndarray) -> Any:
            return fit_on_labels(
                clone(learner, rng), take_rows(table, rows), self.classes_[y[rows]]
            )

        size = max(1, round(fraction * n))
        s1 = np.sort(rng.permutation(n)[:size])
        h1 = learn(s1)
        first = self._choices(h1, table)

        s2 = second_subset(first == y, rng)
        h2 = learn(s2) if len(s2) else h1
        second = self._choices(h2, table)

        s3 = third_subset(first, second)
        h3 = learn(s3) if len(s3) else h1

        self.estimators_ = [h1, h2, h3]
        self.subsets_ = [s1, s2, s3]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The first two classifiers' label where they agree, and otherwise the third's."""
        table = self._table(X)
        first, second, third = (self._choices(member, table) for member in self.estimators_)
        return self.classes_[predict_three(first, second, third)]

    def _learner(self) -> Any:
        return DecisionTreeClassifier(max_depth=1) if self.estimator is None else self.estimator

    def _choices(self, model: Any, table: Any) -> np.ndarray:
        return class_votes(model, table, self.classes_).argmax(axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        learner = self._learner()
        if hasattr(learner, "__sklearn_tags__"):
            tags.input_tags.allow_nan = learner.__sklearn_tags__().input_tags.allow_nan
        return tags


def _vectors(**named: ArrayLike) -> list[np.ndarray]:
    arrays = [np.asarray(values) for values in named.values()]
    if any(array.shape != (arrays[0].size,) for array in arrays):
        shapes = ", ".join(f"{name} has shape {np.shape(a)}" for name, a in named.items())
        raise ValueError(f"Expected one entry for each row, but {shapes}.")
    return arrays
