"""Stacking (Wolpert, 1992): a final model learns how to combine the members' predictions.

It must learn from predictions for rows that the members did not train on. Otherwise it would
trust whichever member had memorised the training set best.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.arguments import Model, training_set
from ensemble_lab._engine.estimator.base import Classifier, Regressor, check_model, clone
from ensemble_lab._engine.estimator.cells import as_objects
from ensemble_lab._engine.estimator.committee import Committee, folds
from ensemble_lab._engine.estimator.frames import as_array, has_long_integers
from ensemble_lab._engine.estimator.members import (
    class_probabilities,
    class_votes,
    fit_member,
    quantities,
)
from ensemble_lab._engine.estimator.validation import (
    Array,
    Seed,
    check_flag,
    check_integer,
    make_rng,
)
from ensemble_lab.learners import LinearRegression, LogisticRegression

__all__ = ["StackingClassifier", "StackingRegressor", "fit_stacking", "predict_stacking"]

Learner = Callable[[Array, Array], Model]


def fit_stacking(
    X: ArrayLike, y: ArrayLike, learners: Sequence[Learner], learn_final: Learner, n_folds: int = 5
) -> tuple[list[Model], Model]:
    """``(members, final)``: a model from each learner, and the model that combines them.

    A learner takes ``(X, y)`` and returns a model: a function from a table to one number a row.
    """
    X, y = training_set(X, y)
    if not learners:
        raise ValueError("learners is empty: stacking needs at least one member.")
    check_integer("n_folds", n_folds, minimum=2)

    out_of_fold = np.empty((len(y), len(learners)))
    for train, held_out in folds(n_folds, X, y):
        for column, learn in enumerate(learners):
            model = learn(X[train], y[train])
            out_of_fold[held_out, column] = model(X[held_out])
    final = learn_final(out_of_fold, y)
    members = [learn(X, y) for learn in learners]
    return members, final


def predict_stacking(members: Sequence[Model], final: Model, X: ArrayLike) -> Array:
    """The final model's prediction from the members' predictions, for each row of X."""
    X = np.asarray(X)
    predictions = np.column_stack([member(X) for member in members])
    return np.asarray(final(predictions))


@dataclass(eq=False, repr=False)
class _Stacking(Committee):
    final_estimator: Any = None
    cv: Any = 5
    passthrough: bool = False
    random_state: Seed = None
    n_jobs: int | None = None

    _default_final: ClassVar[type]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the members on all rows, and the final model on their out-of-fold predictions."""
        check_flag("passthrough", self.passthrough)
        final = self._default_final() if self.final_estimator is None else self.final_estimator
        check_model("final_estimator", final)
        rng = None if self.random_state is None else make_rng(self.random_state)
        rows = self._learn_rows(X, y, sample_weight)
        if isinstance(self.cv, str) and self.cv == "prefit":
            self._keep(self._given_members())
            self.oof_outputs_ = self.member_outputs(rows.table)
        else:
            self._fit_members(rows, rng, self.n_jobs)
            outputs = self._out_of_fold(rows, self.cv, self._output, self.n_jobs)
            self.oof_outputs_ = np.column_stack(outputs)
        inputs = self._with_features(self.oof_outputs_, rows.table)
        final = clone(final, rng, keep_seeds=True)
        self.final_estimator_ = fit_member(final, inputs, rows.y, rows.weights)
        return self

    def member_outputs(self, X: Any) -> np.ndarray:
        """The members' predictions side by side, with the same columns as ``oof_outputs_``."""
        table = self._table(X)
        return np.column_stack([self._output(model, table) for model in self.estimators_])

    def predict(self, X: Any) -> np.ndarray:
        """The final model's prediction for each row."""
        inputs = self.transform(X)
        return self.final_estimator_.predict(inputs)

    def transform(self, X: Any) -> np.ndarray:
        """What the final model sees: ``member_outputs``, and with ``passthrough`` X as well."""
        return self._with_features(self.member_outputs(X), self._table(X))

    def _with_features(self, outputs: np.ndarray, table: Any) -> np.ndarray:
        if not self.passthrough:
            return outputs
        features = as_array(table)
        if features.dtype.kind not in "biuf" or has_long_integers(features):
            features = as_objects(features)  # In one common type, some cells would change.
        return np.column_stack([outputs, features])

    def _output(self, model: Any, X: Any) -> np.ndarray:
        raise NotImplementedError


class StackingClassifier(_Stacking, Classifier):
    """Stack classifiers, given as ``(name, model)`` pairs. scikit-learn's models work too.

    Each member contributes a probability for every class (with two classes, for the second
    alone), or its vote if it has no ``predict_proba``. ``final_estimator`` defaults to logistic
    regression, and with ``passthrough`` it also sees X. ``cv`` is a number of stratified folds,
    a scikit-learn splitter or a list of ``(train, held_out)`` indices. ``random_state`` seeds the
    models that have no seed of their own. ``n_jobs`` is how many fits run at once, on threads.

    With ``cv="prefit"`` the members are already fitted, and are used as they are. Then give
    ``fit`` rows that they have not seen. A ``sample_weight`` goes to every model that is fitted.

    Fitted: ``estimators_``, ``named_estimators_``, ``final_estimator_``, and ``oof_outputs_``
    (rows, columns), the out-of-fold predictions that the final model learnt from.
    """

    _default_final = LogisticRegression

    def predict_proba(self, X: Any) -> np.ndarray:
        """The final model's probabilities (rows, classes), or its one-hot vote if it has none."""
        inputs = self.transform(X)
        return self._support(self.final_estimator_, inputs)

    def _support(self, model: Any, X: Any) -> np.ndarray:
        read = class_probabilities if hasattr(model, "predict_proba") else class_votes
        return read(model, X, self.classes_)

    def _output(self, model: Any, X: Any) -> np.ndarray:
        support = self._support(model, X)
        return support[:, -self._outputs_per_member() :]

    def _outputs_per_member(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)


class StackingRegressor(_Stacking, Regressor):
    """Stack regressors, one column each, under a linear regression by default.

    The parameters and fitted attributes are those of ``StackingClassifier``.
    """

    _default_final = LinearRegression

    def _output(self, model: Any, X: Any) -> np.ndarray:
        return quantities(model, X)
