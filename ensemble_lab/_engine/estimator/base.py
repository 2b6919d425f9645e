"""What every estimator shares, so that scikit-learn's tools accept it.

An estimator is a `@dataclass(eq=False, repr=False)` whose fields are its parameters. `fit` checks
them and sets the attributes whose names end in an underscore.
"""

import copy
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.table import Columns, as_table
from ensemble_lab._engine.estimator.validation import (
    Array,
    check_flag,
    check_integer,
    check_labels,
    check_targets,
    check_weights,
)

Fit = TypeVar("Fit", bound=Callable[..., Any])


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return NotFittedError, self.args


def _not_fitted(message: str) -> NotFittedError:
    """If the program has loaded scikit-learn, its error of that name catches this one too."""
    if peer := sys.modules.get("sklearn.exceptions"):
        return type("NotFittedError", (NotFittedError, peer.NotFittedError), {})(message)
    return NotFittedError(message)


class Bunch(dict[str, Any]):
    """Values by name, as `bunch["tree"]` or `bunch.tree`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def clone(model: Any, rng: np.random.Generator | None = None, keep_seeds: bool = False) -> Any:
    """An unfitted copy. With `rng`, every `random_state` in it gets a fresh seed, or with
    `keep_seeds` only those that are None."""
    if isinstance(model, list | tuple):
        return type(model)(clone(part) for part in model)
    if isinstance(model, type) or not hasattr(model, "get_params"):
        return copy.deepcopy(model)
    if hasattr(model, "__sklearn_clone__"):  # It keeps more than parameters, such as `set_output`.
        twin = model.__sklearn_clone__()
    else:
        twin = type(model)(**{k: clone(v) for k, v in model.get_params(deep=False).items()})
    if rng is not None and twin is not model:  # A frozen model is its own clone.
        _reseed(twin, rng, keep_seeds)
    return twin


def _reseed(model: Any, rng: np.random.Generator, keep_seeds: bool) -> None:
    for name, value in model.get_params().items():
        is_seed = name.split("__")[-1] == "random_state"
        if is_seed and (value is None or not keep_seeds):
            model.set_params(**{name: int(rng.integers(2**31 - 1))})


def check_model(name: str, model: Any) -> Any:
    """`model`, if it is an object that can fit and predict."""
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise ValueError(f"{name} must be a model object with fit and predict, got {model!r}")
    return model


def _all_or_nothing(fit: Fit) -> Fit:
    """Wrap `fit` so that an error or an interrupt leaves the model as it was."""

    @functools.wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return guarded  # type: ignore[return-value]


@dataclasses.dataclass(eq=False, repr=False)
class Estimator:
    """Parameters, and the columns that `fit` saw."""

    #: Whether X may hold text, categories and missing cells.
    _takes_any_table: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "fit" in vars(cls):
            cls.fit = _all_or_nothing(vars(cls)["fit"])  # type: ignore[attr-defined]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name; with `deep`, those of inner models too, as `outer__inner`."""
        params = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        if deep:
            for name, value in list(params.items()):
                if hasattr(value, "get_params") and not isinstance(value, type):
                    params |= {f"{name}__{k}": v for k, v in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters, by the names that `get_params` gives."""
        known = list(self.get_params(deep=False))
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}, only {known}")
            if not inner:
                setattr(self, name, params[key])
            else:
                check_model(name, getattr(self, name)).set_params(**{inner: params[key]})
        return self

    def __repr__(self) -> str:
        changed = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if repr(getattr(self, field.name)) != repr(field.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _learn_table(self, X: Any) -> Any:
        """Record the columns of the training table, and return it as an array or DataFrame."""
        table = as_table(X)
        self._columns = Columns.of(table)
        self.n_features_in_ = table.shape[1]
        vars(self).pop("feature_names_in_", None)
        if self._columns.names and all(isinstance(name, str) for name in self._columns.names):
            self.feature_names_in_ = np.array(self._columns.names, dtype=object)
        return table

    def _table(self, X: Any) -> Any:
        """X in the form and column order of the training table, to hand on to inner models."""
        table = self._aligned(X)
        return self._columns.as_in_training(table)

    def _aligned(self, X: Any) -> Any:
        self._check_fitted()
        return self._columns.align(as_table(X), type(self).__name__)

    def _matrix(self, X: Any) -> Array:
        """X as floats. In `fit`, write `self._matrix(self._learn_table(X))`."""
        table = self._aligned(X)
        if self._takes_any_table:
            return self._columns.encode(table)
        return self._columns.numbers(table, type(self).__name__)

    def _learn_targets(self, y: ArrayLike | None, n_rows: int) -> Array:
        """The targets as floats."""
        return check_targets(y, n_rows)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise _not_fitted(f"This {type(self).__name__} is not fitted yet; call fit first")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_columns")

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils  # only scikit-learn calls this method

        tags = utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=True))
        tags.input_tags.allow_nan = self._takes_any_table
        if isinstance(self, Classifier):
            tags.estimator_type = "classifier"
            tags.classifier_tags = utils.ClassifierTags()
        else:
            tags.estimator_type = "regressor"
            tags.regressor_tags = utils.RegressorTags()
        return tags


class Ensemble(Estimator):
    """A fitted ensemble is also a sequence of its members, `estimators_`."""

    estimators_: Any

    def __len__(self) -> int:
        self._check_fitted()
        return len(self.estimators_)

    def __getitem__(self, index: Any) -> Any:
        self._check_fitted()
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        self._check_fitted()
        return iter(self.estimators_)

    def __bool__(self) -> bool:
        """Always true. Otherwise `model or default` would ask an unfitted model for its length."""
        return True

    def _check_has_members(self) -> None:
        if len(self) == 0:
            raise ValueError(f"This {type(self).__name__} has no members left in estimators_")

    def _learn_data(self, X: Any, y: ArrayLike, warm: bool) -> tuple[Any, Array]:
        """The table and the targets. If `warm`, they must suit the members that are kept."""
        if not warm:
            table = self._learn_table(X)
            return table, self._learn_targets(y, len(table))
        old_columns = self._columns
        old_classes = getattr(self, "classes_", np.array([])).tolist()
        table = self._learn_table(self._table(X))
        if self._columns.same_as(old_columns):
            self._columns = old_columns  # Old and new trees can then share one encoded table.
        targets = self._learn_targets(y, len(table))
        if isinstance(self, Classifier) and self.classes_.tolist() != old_classes:
            raise ValueError(
                f"warm_start needs the classes of the last fit, {old_classes}, "
                f"but y holds {self.classes_.tolist()}"
            )
        return table, targets

    def _n_kept(self, warm_start: bool, n_estimators: int) -> int:
        """How many members of the last fit stay: all of them with `warm_start`, or else none."""
        check_integer("n_estimators", n_estimators)
        if not (check_flag("warm_start", warm_start) and self.__sklearn_is_fitted__()):
            return 0
        if n_estimators < len(self):
            raise ValueError(
                f"With warm_start, n_estimators={n_estimators} must be at least the {len(self)} "
                "that are already fitted"
            )
        return len(self)


def r_squared(y: Array, predicted: Array, weights: Array) -> float:
    """The share of the targets' variance that the predictions explain."""
    unexplained = np.average((y - predicted) ** 2, weights=weights)
    total = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    if total == 0:  # Constant targets have no variance to explain.
        return 1.0 if unexplained == 0 else 0.0
    return float(1 - unexplained / total)


class Classifier(Estimator):
    """Predicts labels. A subclass defines `fit`, and `predict_proba` or its own `predict`."""

    if TYPE_CHECKING:

        def predict_proba(self, X: Any) -> Array: ...

    def _learn_targets(self, y: ArrayLike | None, n_rows: int) -> Array:
        """Set `classes_`, and return each row's index into it."""
        self.classes_, indices = check_labels(y, n_rows)
        return indices

    def predict(self, X: Any) -> Array:
        """The likeliest label of each row. A tie goes to the first in `classes_`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy: the share of rows labelled correctly."""
        predicted = self.predict(X)
        classes, indices = check_labels(y, len(predicted))
        if isinstance(classes[0], str) != isinstance(self.classes_[0], str):
            raise ValueError(
                f"y holds labels such as {classes.tolist()[0]!r}, but the model was trained on "
                f"labels such as {self.classes_.tolist()[0]!r}. Text never equals a number"
            )
        weights = check_weights(sample_weight, len(predicted))
        return float(np.average(predicted == classes[indices], weights=weights))


class Regressor(Estimator):
    """Predicts quantities. A subclass defines `fit` and `predict`."""

    if TYPE_CHECKING:

        def predict(self, X: Any) -> Array: ...

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R squared: 1 for perfect predictions, 0 for always predicting the mean of y."""
        predicted = self.predict(X)
        n = len(predicted)
        return r_squared(check_targets(y, n), predicted, check_weights(sample_weight, n))
