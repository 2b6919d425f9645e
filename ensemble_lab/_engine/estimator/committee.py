"""What voting and stacking share: named, unlike models, and their held-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Bunch, Classifier, Ensemble, check_model, clone
from ensemble_lab._engine.estimator.frames import take_rows
from ensemble_lab._engine.estimator.members import fit_member, fit_on_labels
from ensemble_lab._engine.estimator.validation import Seed, check_integer, check_weights, make_rng
from ensemble_lab._engine.threads import map_on_threads


def check_cv(cv: Any) -> Any:
    """A splitter, a list of splits or a number of folds. None means five, as in scikit-learn."""
    if isinstance(cv, list | tuple) or (hasattr(cv, "split") and not isinstance(cv, str)):
        return cv
    return 5 if cv is None else check_integer("cv", cv, minimum=2)


def folds(cv: Any, X: Any, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """``(train, held_out)`` row indices, such that each row is held out exactly once.

    For a number of folds, the rows are sorted by y and given to the folds in turn, so that each
    gets its share of each class. ``cv`` can also be a scikit-learn splitter or a list of pairs.
    """
    cv = check_cv(cv)
    if isinstance(cv, int):
        if cv > len(y):
            raise ValueError(f"cv={cv} folds need at least {cv} rows, but X has {len(y)} sample(s)")
        fold = np.empty(len(y), dtype=np.intp)
        fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % cv
        return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(cv)]
    given = cv if isinstance(cv, list | tuple) else cv.split(X, y)
    pairs = [(np.asarray(train), np.asarray(held_out)) for train, held_out in given]
    if sorted(row for _, held_out in pairs for row in held_out) != list(range(len(y))):
        raise ValueError("cv must hold out every row exactly once")
    return pairs


class Rows(NamedTuple):
    """The checked training data. For a classifier, ``y`` holds the labels themselves."""

    table: Any
    y: np.ndarray
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(take_rows(self.table, rows), self.y[rows], weights)


@dataclass(eq=False, repr=False)
class Committee(Ensemble):
    """An ensemble of ``(name, model)`` pairs. X reaches the members as it came."""

    estimators: list[tuple[str, Any]]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters; with ``deep``, each member by name, and its own as ``name__inner``."""
        params = super().get_params(deep)
        if not deep:
            return params
        for name, model in self._pairs():
            params[name] = model
            if hasattr(model, "get_params") and not isinstance(model, type):
                params |= {f"{name}__{k}": v for k, v in model.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters. A member's name replaces it; the value "drop" leaves it out."""
        self.estimators = params.pop("estimators", self.estimators)
        if any(name in params for name, _ in self._pairs()):
            self.estimators = [(name, params.pop(name, model)) for name, model in self._pairs()]
        for name, model in self._pairs():
            for key in [key for key in params if key.startswith(f"{name}__")]:
                inner = {key.removeprefix(f"{name}__"): params.pop(key)}
                check_model(name, model).set_params(**inner)
        return super().set_params(**params)

    @property
    def named_estimators(self) -> Bunch:
        """The members as they were given, by name."""
        return Bunch(self._pairs())

    def transform(self, X: Any) -> np.ndarray:
        """The members' outputs side by side, one row for each row of X."""
        raise NotImplementedError

    def fit_transform(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """``fit``, and then ``transform`` of the same rows, which the members have then seen."""
        return self.fit(X, y, sample_weight).transform(X)  # type: ignore[attr-defined]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """A name for each column of ``transform``. ``input_features`` names the columns of X."""
        self._check_fitted()
        known = getattr(self, "feature_names_in_", None)
        features = known if input_features is None else np.asarray(input_features, dtype=object)
        if features is None:
            features = np.array([f"x{j}" for j in range(self.n_features_in_)])
        if features.shape != (self.n_features_in_,):
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        if known is not None and not np.array_equal(features, known):
            raise ValueError(f"input_features is not equal to feature_names_in_, {known.tolist()}")

        prefix = type(self).__name__.lower()
        width = self._outputs_per_member()
        endings = [""] if width == 1 else list(map(str, range(width)))
        names = [f"{prefix}_{name}{ending}" for name in self._members() for ending in endings]
        if getattr(self, "passthrough", False):
            names += features.tolist()
        return np.array(names, dtype=object)

    def _outputs_per_member(self) -> int:
        return 1

    def _members(self) -> dict[str, Any]:
        """The fitted members by name, without those that were dropped."""
        return {name: model for name, model in self.named_estimators_.items() if model != "drop"}

    def _pairs(self) -> list[tuple[str, Any]]:
        """The members, or none if ``estimators`` is malformed, which is for ``fit`` to report."""
        well_formed = isinstance(self.estimators, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
            for pair in self.estimators
        )
        return list(self.estimators) if well_formed else []

    def _learn_rows(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> Rows:
        table = self._learn_table(X)
        targets = self._learn_targets(y, len(table))
        if isinstance(self, Classifier):
            targets = self.classes_[targets]
        weights = None if sample_weight is None else check_weights(sample_weight, len(table))
        return Rows(table, targets, weights)

    def _given_members(self) -> dict[str, Any]:
        """The checked members by name, without those that are dropped."""
        self._check_names()
        members = {
            name: check_model(f"Member {name!r}", model)
            for name, model in self._pairs()
            if model != "drop"
        }
        if not members:
            raise ValueError(
                "estimators must be a list of one or more (name, model) pairs, "
                f"got {self.estimators!r}"
            )
        return members

    def _fit_members(self, rows: Rows, random_state: Seed, n_jobs: int | None) -> None:
        """Fit a copy of each member on all rows."""
        rng = None if random_state is None else make_rng(random_state)
        members = self._given_members()
        self._unfitted = [clone(model, rng, keep_seeds=True) for model in members.values()]
        fitted = map_on_threads(lambda each: fit_member(clone(each), *rows), self._unfitted, n_jobs)
        self._keep(dict(zip(members, fitted, strict=True)))

    def _keep(self, fitted: dict[str, Any]) -> None:
        self.estimators_ = list(fitted.values())
        self.named_estimators_ = Bunch(self.named_estimators | fitted)

    def _check_names(self) -> None:
        names = [name for name, _ in self._pairs()]
        for name in names:
            if names.count(name) > 1 or "__" in name or name in self.get_params(deep=False):
                raise ValueError(
                    f"A member cannot be called {name!r}: names must differ from each other "
                    "and from the ensemble's parameters, and may not contain '__'"
                )

    def _out_of_fold(
        self,
        rows: Rows,
        cv: Any,
        output: Callable[[Any, Any], np.ndarray],
        n_jobs: int | None,
    ) -> list[np.ndarray]:
        """Each member's ``output(model, X)`` for every row, by a copy that never saw that row."""
        splits = folds(cv, rows.table, rows.y)
        in_row_order = np.argsort(np.concatenate([held_out for _, held_out in splits]))

        def predict_fold(job: tuple[Any, np.ndarray, np.ndarray]) -> np.ndarray:
            unfitted, train, held_out = job
            fit = fit_on_labels if isinstance(self, Classifier) else fit_member
            model = fit(clone(unfitted), *rows.take(train))
            return output(model, take_rows(rows.table, held_out))

        jobs = [(unfitted, *split) for unfitted in self._unfitted for split in splits]
        outputs = list(map_on_threads(predict_fold, jobs, n_jobs))
        return [
            np.concatenate(outputs[first : first + len(splits)])[in_row_order]
            for first in range(0, len(jobs), len(splits))
        ]

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # only scikit-learn calls this method

        tags = super().__sklearn_tags__()
        tags.transformer_tags = utils.TransformerTags(preserves_dtype=[])
        known = [m.__sklearn_tags__() for _, m in self._pairs() if hasattr(m, "__sklearn_tags__")]
        tags.input_tags.allow_nan = all(member.input_tags.allow_nan for member in known)
        return tags
