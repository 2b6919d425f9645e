"""What the classifier and the regressor share: parameters, `fit`, and scores."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.allocator import keep_freed_memory
from ensemble_lab._engine.estimator.base import Classifier, Estimator
from ensemble_lab._engine.estimator.losses import Loss
from ensemble_lab._engine.estimator.progress import show_progress
from ensemble_lab._engine.estimator.validation import (
    Array,
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_weights,
    make_rng,
)
from ensemble_lab._engine.estimator.weighting import hold_out
from ensemble_lab._engine.histogram.binning import MAX_BINS, Binning
from ensemble_lab._engine.histogram.categories import categorical_mask
from ensemble_lab._engine.histogram.monotonic import read_directions
from ensemble_lab._engine.histogram.nodes import MIN_HESSIAN, Rules
from ensemble_lab._engine.histogram.rounds import Sample, boost_once, has_stalled
from ensemble_lab._engine.histogram.sums import BinnedTable
from ensemble_lab._engine.histogram.trees import Predictor, Tree
from ensemble_lab._engine.trees.grove import as_shares

#: `early_stopping="auto"` stops early on tables with more rows than this.
AUTO_STOPPING_ROWS = 10_000


class _Rows(NamedTuple):
    """Some rows of a table. The matrix is not copied, since it may be large."""

    matrix: Array
    targets: Array
    weights: Array
    chosen: Array  # indices into the other three


def _limit(name: str, value: int | None, minimum: int) -> float:
    return math.inf if value is None else check_integer(name, value, minimum)


def _unless_all_one(weights: Array) -> Array | None:
    return None if (weights == 1).all() else weights


@dataclass(eq=False, repr=False, kw_only=True)
class HistGradientBoosting(Estimator):
    """The rounds, for any loss. `HistGradientBoostingRegressor` describes the parameters."""

    learning_rate: float = 0.1
    max_iter: int = 100
    max_leaf_nodes: int | None = 31
    max_depth: int | None = None
    min_samples_leaf: int = 20
    l2_regularization: float = 0.0
    max_features: float = 1.0
    max_bins: int = MAX_BINS
    categorical_features: Any = "from_dtype"
    monotonic_cst: Any = None
    warm_start: bool = False
    early_stopping: bool | str = "auto"
    scoring: str = "loss"
    validation_fraction: float | None = 0.1
    n_iter_no_change: int = 10
    tol: float = 1e-7
    verbose: int = 0
    random_state: Seed = None

    _takes_any_table = True

    def _loss(self, targets: Array) -> Loss:
        raise NotImplementedError

    def _known_targets(self, y: ArrayLike | None, n_rows: int) -> Array:
        """As `_learn_targets`, for a model that has learned its classes."""
        return self._learn_targets(y, n_rows)

    def _weights(self, targets: Array, sample_weight: ArrayLike | None) -> Array:
        return check_weights(sample_weight, len(targets))

    def _first_scores(self, targets: Array, weights: Array) -> Array:
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: Any = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
    ) -> Self:
        """Boost. A row of weight 0 is left out.

        Given `X_val` and `y_val`, early stopping watches them, and all of X is used for training.
        """
        self._check_parameters()
        resuming = self.warm_start and self.__sklearn_is_fitted__()
        if resuming:
            self._check_resumable()
            matrix = self._matrix(X)
            targets = self._known_targets(y, len(matrix))
        else:
            table = self._learn_table(X)
            self._columns = self._columns.with_ids(table, self._categorical_mask())
            matrix = self._matrix(table)
            targets = self._learn_targets(y, len(matrix))
            self._seed = int(make_rng(self.random_state).integers(2**63))
        weights = self._weights(targets, sample_weight)
        train = _Rows(matrix, targets, weights, np.flatnonzero(weights))
        rules = self._rules(weights[train.chosen])

        rng = np.random.default_rng(self._seed)
        validation = self._given_validation(X_val, y_val, sample_weight_val)
        self.do_early_stopping_ = self._stops_early(len(train.chosen), validation is not None)
        if self.do_early_stopping_ and validation is None:
            train, validation = self._hold_out(train, rng)
        if not resuming:
            self._begin(train, rng)
        self._boost(*self._samples(train, validation), rules)
        return self

    def _check_parameters(self) -> None:
        check_number("learning_rate", self.learning_rate)
        check_integer("max_iter", self.max_iter)
        if check_integer("max_bins", self.max_bins, minimum=2) > MAX_BINS:
            raise ValueError(f"max_bins must be at most {MAX_BINS}, got {self.max_bins!r}")
        check_choice("warm_start", self.warm_start, [False, True])
        check_choice("early_stopping", self.early_stopping, ["auto", False, True])
        check_choice("scoring", self.scoring, ["loss"])
        if self.validation_fraction is not None:
            check_number("validation_fraction", self.validation_fraction, high=1, ends="()")
        check_integer("n_iter_no_change", self.n_iter_no_change)
        check_number("tol", self.tol, ends="[)")

    def _categorical_mask(self) -> Array:
        return categorical_mask(self.categorical_features, self._columns)

    def _rules(self, weights: Array) -> Rules:
        directions = read_directions(self.monotonic_cst, self._columns, self._categorical_mask())
        if directions is not None and len(getattr(self, "classes_", ())) > 2:
            raise ValueError("monotonic_cst needs one score a row, so y can have only two classes")
        return Rules(
            max_leaf_nodes=_limit("max_leaf_nodes", self.max_leaf_nodes, minimum=2),
            max_depth=_limit("max_depth", self.max_depth, minimum=1),
            min_samples_leaf=check_integer("min_samples_leaf", self.min_samples_leaf),
            # Small weights, such as those that add up to 1, must not forbid every split.
            min_hessian=MIN_HESSIAN * min(1.0, float(weights.mean())),
            l2=check_number("l2_regularization", self.l2_regularization, ends="[)"),
            max_features=check_number("max_features", self.max_features, high=1),
            directions=directions,
        )

    def _check_resumable(self) -> None:
        if self.max_iter < self.n_iter_:
            raise ValueError(
                f"With warm_start, max_iter must be at least the {self.n_iter_} rounds "
                f"that the model has, got {self.max_iter}"
            )
        same_categories = np.array_equal(self._categorical_mask(), self._binning.is_categorical)
        if self.max_bins != self._max_bins or not same_categories:
            raise ValueError(
                "warm_start keeps the bins of the first fit, "
                "so max_bins and categorical_features cannot change"
            )

    def _given_validation(self, X: Any, y: ArrayLike | None, weights: Any) -> _Rows | None:
        if X is None and y is None and weights is None:
            return None
        if X is None or y is None:
            raise ValueError("Validation data needs both X_val and y_val")
        if not self.early_stopping:
            raise ValueError("X_val is only used to stop early, but early_stopping is False")
        try:
            matrix = self._matrix(X)
            targets = self._known_targets(y, len(matrix))
            weights = self._weights(targets, weights)
        except ValueError as error:
            raise ValueError(f"In the validation data: {error}") from None
        return _Rows(matrix, targets, weights, np.flatnonzero(weights))

    def _stops_early(self, n_rows: int, has_validation: bool) -> bool:
        if self.early_stopping == "auto":
            return has_validation or n_rows > AUTO_STOPPING_ROWS
        return bool(self.early_stopping)

    def _hold_out(self, rows: _Rows, rng: np.random.Generator) -> tuple[_Rows, _Rows | None]:
        """The rows to train on, and those that decide when to stop."""
        if self.validation_fraction is None:
            return rows, None
        stratify = isinstance(self, Classifier)
        held_out = hold_out(rows.targets, rows.weights, self.validation_fraction, stratify, rng)
        train = rows._replace(chosen=rows.chosen[~held_out[rows.chosen]])
        return train, rows._replace(chosen=np.flatnonzero(held_out))

    def _begin(self, train: _Rows, rng: np.random.Generator) -> None:
        """Make the model of no rounds: the bins and the first scores."""
        matrix, targets, weights, chosen = train
        self._start = self._first_scores(targets[chosen], weights[chosen])
        is_categorical = self._categorical_mask()
        self._max_bins = self.max_bins
        self._binning = Binning.learn(
            matrix, _unless_all_one(weights), chosen, is_categorical, self.max_bins, rng
        )
        self._trees: list[Tree] = []
        self.is_categorical_ = is_categorical.copy() if is_categorical.any() else None
        self.n_iter_ = 0
        self.n_trees_per_iteration_ = len(self._start)
        self.train_score_: Array = np.array([])
        self.validation_score_: Array = np.array([])

    def _samples(self, train: _Rows, validation: _Rows | None) -> tuple[Sample, Sample | None]:
        """Both parts in bins, with the scores that the model gives them so far."""
        bins = self._binning.transform(train.matrix)
        train_sample = self._sample(train, bins)
        if validation is None:
            return train_sample, None
        if validation.matrix is not train.matrix:
            bins = self._binning.transform(validation.matrix)
        return train_sample, self._sample(validation, bins)

    def _sample(self, rows: _Rows, bins: Array) -> Sample:
        loss = self._loss(rows.targets[rows.chosen])
        weights = _unless_all_one(rows.weights[rows.chosen])
        sample = Sample(bins.take(rows.chosen, axis=1), loss, weights, self._start)
        if self._trees:
            sample.add(self._trees)
        return sample

    def _boost(self, train: Sample, validation: Sample | None, rules: Rules) -> None:
        """Add rounds, up to `max_iter` or until the watched score stalls."""
        keep_freed_memory()
        table = BinnedTable(train.bins, self._binning, rules.most_leaves(train.bins.shape[1]))
        trees = list(self._trees)
        train_scores = self.train_score_.tolist()
        validation_scores = self.validation_score_.tolist()
        watched = train_scores if validation is None else validation_scores

        def record_scores() -> None:
            train_scores.append(train.score())
            if validation is not None:
                validation_scores.append(validation.score())

        if self.do_early_stopping_ and not watched:
            record_scores()
        for done in range(self.n_iter_ + 1, self.max_iter + 1):
            # Each round has its own seed, so that a warm start continues as one long fit would.
            new_trees = boost_once(train, table, rules, self.learning_rate, [self._seed, done])
            if not np.isfinite(train.scores).all():
                raise ValueError(f"The scores overflowed in round {done}; lower the learning_rate")
            trees += new_trees
            stop = False
            if self.do_early_stopping_:
                if validation is not None:
                    validation.add(new_trees)
                record_scores()
                stop = has_stalled(watched, self.n_iter_no_change, self.tol)
            show_progress(self.verbose, done, self.max_iter, "rounds", stop)
            if stop:
                break

        self._trees = trees
        self._predictor = Predictor(trees)
        self.n_iter_ = len(trees) // self.n_trees_per_iteration_
        self.train_score_ = np.array(train_scores)
        self.validation_score_ = np.array(validation_scores)

    def _scores(self, X: Any) -> Iterator[Array]:
        """The scores after each round, shape (outputs, rows). Updated in place."""
        matrix = self._matrix(X)
        scores = self._start[:, None].repeat(len(matrix), axis=1)
        bins = self._binning.transform(matrix, self._predictor.features_used)
        for _ in self._predictor.add_by_round(scores, bins):
            yield scores

    def _final_scores(self, X: Any) -> Array:
        *_, scores = self._scores(X)
        return scores

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the gain of all splits."""
        self._check_fitted()
        features = np.concatenate([tree.feature for tree in self._trees])
        gains = np.concatenate([tree.gain for tree in self._trees])
        totals = np.bincount(features, gains, self.n_features_in_)
        return as_shares(totals)
