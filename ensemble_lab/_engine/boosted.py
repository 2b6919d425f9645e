"""The rounds of gradient boosting for any loss: `fit_gradient_boosting` with a line search.

The model gives *scores*, shape (outputs, rows), and each round adds one tree for each output.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Classifier, Ensemble
from ensemble_lab._engine.estimator.losses import Evaluation, Leaves, Loss
from ensemble_lab._engine.estimator.members import quantities
from ensemble_lab._engine.estimator.progress import show_progress
from ensemble_lab._engine.estimator.validation import (
    Array,
    Seed,
    check_integer,
    check_number,
    check_weights,
    make_rng,
)
from ensemble_lab._engine.estimator.weighting import hold_out
from ensemble_lab._engine.trees import engine
from ensemble_lab.trees import DecisionTreeRegressor


@dataclass
class History:
    """The mean losses after each round, and what early stopping makes of them."""

    train_weights: Array
    held_out_weights: Array
    patience: int | None  # how many rounds may pass with no improvement; None never stops
    tol: float
    train: list[float] = field(default_factory=list)
    held_out: list[float] = field(default_factory=list)
    last_improvement: int = 0  # an index into `held_out`

    def record(self, losses: Array) -> None:
        self.train.append(float(losses @ self.train_weights))
        self.held_out.append(float(losses @ self.held_out_weights))
        if not np.isfinite(self.train[-1]):
            raise ValueError(
                f"The loss overflowed in round {len(self.train)}; lower the learning_rate"
            )
        if self.held_out[-1] < self.held_out[self.last_improvement] - self.tol:
            self.last_improvement = len(self.held_out) - 1

    def should_stop(self) -> bool:
        rounds_since = len(self.held_out) - 1 - self.last_improvement
        return self.patience is not None and rounds_since >= self.patience

    def rounds_to_keep(self) -> int:
        return len(self.train) if self.patience is None else int(np.argmin(self.held_out)) + 1


@dataclass(eq=False, repr=False, kw_only=True)
class Boosted(Ensemble):
    """Gradient-boosted trees. A subclass chooses the loss, and says what the scores mean."""

    n_estimators: int = 100
    learning_rate: float = 0.1
    subsample: float = 1.0
    max_depth: int | None = 3
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: engine.MaxFeatures = None
    max_leaf_nodes: int | None = None
    n_iter_no_change: int | None = None
    validation_fraction: float = 0.1
    tol: float = 1e-4
    random_state: Seed = None
    verbose: int = 0
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    min_weight_fraction_leaf: float = 0.0
    warm_start: bool = False

    _takes_any_table = True

    def _loss(self, targets: Array, weights: Array) -> Loss:
        raise NotImplementedError

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Boost. A row of weight 0 is left out."""
        n_old = self._n_kept(self.warm_start, self.n_estimators)
        table, targets = self._learn_data(X, y, warm=n_old > 0)
        given_weights = check_weights(sample_weight, len(targets))
        self._rate = check_number("learning_rate", self.learning_rate)
        check_number("subsample", self.subsample, high=1)
        tol = check_number("tol", self.tol, ends="[)")
        grower = engine.TreeGrower(self._tree(), self, table)

        held_out, rng = self._hold_out(targets, given_weights, warm=n_old > 0)
        weights = engine.as_shares(np.where(held_out, 0, given_weights))
        held_out_weights = engine.as_shares(np.where(held_out, given_weights, 0))
        loss = self._loss(targets, weights)
        history = History(weights, held_out_weights, self.n_iter_no_change, tol * loss.tol_unit)

        if not n_old:
            self._start = loss.start(weights)
            self.estimators_ = np.empty((0, len(self._start)), dtype=object)
        scores, current = self._replay(table, loss, history)
        groves = []
        for done in range(n_old + 1, self.n_estimators + 1):
            round_weights = self._subsample(weights, rng)
            grove = grower.grow(list(current.residuals), [round_weights] * len(scores), rng)
            steps = grove.nodes.value[:, 0]
            leaves = Leaves(grower.leaves(grove), round_weights, steps)
            steps[:] = loss.line_search(leaves, scores, current)
            scores += self._rate * steps[leaves.of_row]
            groves.append(grove)

            current = loss.evaluate(scores)
            history.record(current.losses)
            show_progress(self.verbose, done, self.n_estimators, "rounds", history.should_stop())
            if history.should_stop():
                break

        self._rng_at_end = copy.deepcopy(rng)
        self._keep_best_rounds(grower, groves, history)
        return self

    def _tree(self) -> DecisionTreeRegressor:
        return DecisionTreeRegressor(
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features,
            max_leaf_nodes=self.max_leaf_nodes,
            min_impurity_decrease=self.min_impurity_decrease,
            ccp_alpha=self.ccp_alpha,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
        )

    def _hold_out(
        self, targets: Array, weights: Array, warm: bool
    ) -> tuple[Array, np.random.Generator]:
        """A mask of the rows that only decide when to stop, and the generator for the rounds.

        A warm start holds out the same rows again, and goes on where the generator had stopped.
        """
        if warm:
            split_rng = copy.deepcopy(self._rng_at_start)
            rng = copy.deepcopy(self._rng_at_end)
        else:
            split_rng = rng = make_rng(self.random_state)
            self._rng_at_start: np.random.Generator = copy.deepcopy(rng)
        share = check_number("validation_fraction", self.validation_fraction, high=1, ends="()")
        if self.n_iter_no_change is None:
            return np.zeros(len(targets), dtype=bool), rng
        check_integer("n_iter_no_change", self.n_iter_no_change)
        return hold_out(targets, weights, share, isinstance(self, Classifier), split_rng), rng

    def _replay(self, table: Any, loss: Loss, history: History) -> tuple[Array, Evaluation]:
        """The scores and the loss after the rounds that exist already, which join the history."""
        scores = self._start[:, None].repeat(len(table), axis=1)
        current = loss.evaluate(scores)
        if len(self.estimators_):
            for scores in self._scores(table):
                current = loss.evaluate(scores)
                history.record(current.losses)
        return scores, current

    def _subsample(self, weights: Array, rng: np.random.Generator) -> Array:
        """The weights for one round, with 0 for the rows that it does not draw."""
        if self.subsample == 1:
            return weights
        rows = np.flatnonzero(weights)
        drawn = rng.choice(rows, max(1, round(self.subsample * len(rows))), replace=False)
        round_weights = np.zeros(len(weights))
        round_weights[drawn] = weights[drawn]
        return round_weights

    def _keep_best_rounds(
        self, grower: engine.TreeGrower, groves: list[engine.Grove], history: History
    ) -> None:
        n_new = history.rounds_to_keep() - len(self.estimators_)
        if n_new > 0:
            trees = np.array(grower.estimators(groves[:n_new]), dtype=object)
            self.estimators_ = np.vstack([self.estimators_, trees.reshape(n_new, -1)])
        self.n_estimators_ = len(self.estimators_)
        self.train_score_ = np.array(history.train[: self.n_estimators_])
        self.validation_score_ = np.array([] if history.patience is None else history.held_out)

    def _trees(self) -> list[Any]:
        """The trees of `estimators_` as it stands, round after round."""
        self._check_has_members()
        return np.ravel(self.estimators_).tolist()

    def _scores(self, X: Any) -> Iterator[Array]:
        """The scores after each round, shape (outputs, rows). Updated in place."""
        table = self._aligned(X)
        steps = engine.member_outputs(
            self,
            self._trees(),
            table,
            of_member=lambda tree, rows: self._rate * quantities(tree, rows),
            of_leaves=lambda values: self._rate * values[:, 0],
        )
        scores = self._start[:, None].repeat(len(table), axis=1)
        each_output = list(scores)  # views of its rows
        for _ in range(len(self.estimators_)):
            for score in each_output:
                score += next(steps)
            yield scores

    def _final_scores(self, X: Any) -> Array:
        *_, scores = self._scores(X)
        return scores

    def _leaves(self, X: Any) -> Array:
        """Every tree's `apply(X)`, shape (rows, rounds, outputs)."""
        leaves = engine.member_leaves(self, self._trees(), X)
        return leaves.reshape(len(leaves), len(self.estimators_), -1)

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the residuals' squared error that the splits remove."""
        return engine.as_shares(engine.member_gains(self._trees()).sum(axis=0))
