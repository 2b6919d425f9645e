"""The work that bagging, random forests and extra trees share: `bagging.fit_bagging` at scale."""

import math
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Classifier, Ensemble, clone
from ensemble_lab._engine.estimator.draws import Draw, Sampler
from ensemble_lab._engine.estimator.frames import take_rows
from ensemble_lab._engine.estimator.members import OneClass, fit_member, fit_on_labels
from ensemble_lab._engine.estimator.progress import show_progress
from ensemble_lab._engine.estimator.validation import (
    Array,
    Seed,
    check_flag,
    check_weights,
    make_rng,
)
from ensemble_lab._engine.threads import map_on_threads
from ensemble_lab._engine.trees import engine
from ensemble_lab.bootstrap import out_of_bag

#: About how many (tree, row) pairs are grown in one batch.
BATCH_ROWS = 250_000


@dataclass(eq=False, repr=False, kw_only=True)
class Bagged(Ensemble):
    """Members that each learn from their own sample. A subclass says what a member is."""

    n_estimators: int = 10
    max_samples: int | float | None = None
    bootstrap: bool = True
    oob_score: bool | Callable[[Array, Array], float] = False
    n_jobs: int | None = None
    random_state: Seed = None
    verbose: int = 0
    warm_start: bool = False

    _takes_any_table = True

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the members. A row of weight 0 is never drawn."""
        n_kept = self._n_kept(self.warm_start, self.n_estimators)
        table, targets = self._learn_data(X, y, warm=n_kept > 0)
        weights = check_weights(sample_weight, len(table))
        sampler = self._sampler(targets, weights)
        wants_oob = callable(self.oob_score) or check_flag("oob_score", self.oob_score)
        if wants_oob and sampler.takes_every_row:
            raise ValueError("oob_score needs rows left out: set bootstrap=True or max_samples")

        if not n_kept:
            self.estimators_ = []
            # Each draw is stored with its member, as a user may cut or reorder `estimators_`.
            self._drawn_for: list[tuple[Any, Draw]] = []
        if self.n_estimators > n_kept:
            draws = self._new_draws(sampler, self.n_estimators - n_kept)
            given_weights = None if sample_weight is None else weights
            members = self._fit_members(draws, table, targets, given_weights)
            self.estimators_ = [*self.estimators_, *members]
            self._drawn_for = [*self._drawn_for, *zip(members, draws, strict=True)]
        elif not self.oob_score:
            message = "warm_start added no members, as n_estimators has not been raised."
            warnings.warn(message, stacklevel=3)

        for name in ("oob_score_", "oob_error_", "oob_decision_function_", "oob_prediction_"):
            vars(self).pop(name, None)
        if self.oob_score:
            self._score_out_of_bag(table, targets, weights)
        return self

    # What a subclass decides.

    def _member(self) -> Any:
        """The unfitted model that every member copies."""
        raise NotImplementedError

    def _sampler(self, targets: Array, weights: Array) -> Sampler:
        """How each member's rows and columns are drawn."""
        return Sampler.of(weights, self.max_samples, self.bootstrap, self.n_features_in_)

    def _tree_weights(self, counts: Array, targets: Array, weights: Array) -> Array:
        """The weight of each row in a tree whose sample holds it `counts` times."""
        return weights * counts

    def _output_of(self, member: Any, table: Any) -> Array:
        """One member's probabilities, votes or predictions, shape (rows, outputs)."""
        raise NotImplementedError

    def _contribution(self, output: Array) -> Array:
        """What a member's output adds to the ensemble's total."""
        return output

    def _record_oob(self, outputs: Array, targets: Array, weights: Array) -> None:
        """Set the `oob_` attributes from mean outputs, NaN and weight 0 where a row has none."""
        raise NotImplementedError

    # Fitting.

    def _new_draws(self, sampler: Sampler, count: int) -> list[Draw]:
        """The next draws. A warm start skips the seeds that earlier fits have used."""
        n_used = len(self._drawn_for)
        seeds = make_rng(self.random_state).integers(2**63, size=n_used + count).tolist()
        return [Draw(sampler, seed) for seed in seeds[n_used:]]

    def _fit_members(
        self, draws: list[Draw], table: Any, targets: Array, weights: Array | None
    ) -> list[Any]:
        """One fitted member for each draw. `weights` is None if the user gave none."""
        model = self._member()
        if engine.can_grow(model, self) and draws[0].sampler.takes_every_column:
            weights = check_weights(weights, len(targets))
            return self._grow_trees(model, draws, table, targets, weights)
        return self._fit_models(model, draws, table, targets, weights)

    def _grow_trees(
        self, tree: Any, draws: list[Draw], table: Any, targets: Array, weights: Array
    ) -> list[Any]:
        """This package's trees are grown many at a time, with each sample as counts on the rows."""
        grower = engine.TreeGrower(tree, self, table)
        weights = weights * grower.row_factors(targets, weights)

        def grow(batch: Sequence[Draw]) -> engine.Grove:
            tree_weights = [self._tree_weights(draw.counts(), targets, weights) for draw in batch]
            rng = np.random.default_rng([*(draw.seed for draw in batch), 1])
            return grower.grow([targets] * len(batch), tree_weights, rng)

        n_batches = math.ceil(len(draws) / max(1, BATCH_ROWS // len(targets)))
        with closing(self._in_batches(grow, draws, math.ceil(len(draws) / n_batches))) as groves:
            return grower.estimators(groves)

    def _fit_models(
        self, model: Any, draws: list[Draw], table: Any, targets: Array, weights: Array | None
    ) -> list[Any]:
        """Any other model is fitted to a copy of its rows."""
        y = self.classes_[targets] if isinstance(self, Classifier) else targets

        def fit(batch: Sequence[Draw]) -> Any:
            (draw,) = batch
            member = clone(model, np.random.default_rng([draw.seed, 1]))
            columns = draw.columns_of(table)
            if engine.can_grow(model, self):  # With counts, `min_samples_leaf` means distinct rows.
                return member.fit(columns, y, draw.counts() * check_weights(weights, len(y)))
            rows = draw.rows()
            fit_rows = fit_on_labels if isinstance(self, Classifier) else fit_member
            of_rows = None if weights is None else weights[rows]
            return fit_rows(member, take_rows(columns, rows), y[rows], of_rows)

        return list(self._in_batches(fit, draws, 1))

    def _in_batches(
        self, fit: Callable[[Sequence[Draw]], Any], draws: list[Draw], size: int
    ) -> Generator[Any, None, None]:
        """Call `fit` on the draws, `size` at a time. The batches do not depend on `n_jobs`."""
        batches = [draws[first : first + size] for first in range(0, len(draws), size)]
        with closing(map_on_threads(fit, batches, self.n_jobs)) as results:
            for done, result in enumerate(results, 1):
                show_progress(self.verbose, min(done * size, len(draws)), len(draws), "members")
                yield result

    def _score_out_of_bag(self, table: Any, targets: Array, weights: Array) -> None:
        n_rows = len(targets)
        total = np.zeros((n_rows, len(self.classes_) if isinstance(self, Classifier) else 1))
        n_votes = np.zeros(n_rows)
        output_for = self._output_for_rows(table)
        for member, draw in zip(self.estimators_, self._draws(), strict=True):
            if draw.sampler.n_rows != n_rows:
                raise ValueError("oob_score with warm_start needs the same rows in every fit")
            rows = out_of_bag(draw.rows(), n_rows)
            if len(rows):
                total[rows] += self._contribution(output_for(member, draw, rows))
                n_votes[rows] += 1
        has_vote = n_votes > 0
        if not weights[has_vote].any():
            raise ValueError(f"No row of the {n_rows} was ever out of bag; use more n_estimators")
        if not has_vote.all():
            warnings.warn(
                f"{np.count_nonzero(~has_vote)} of {n_rows} rows were never out of bag, and the "
                "out-of-bag score leaves them out. More n_estimators would cover them.",
                stacklevel=4,
            )
        mean = total / np.where(has_vote, n_votes, np.nan)[:, None]
        self._record_oob(mean, targets, np.where(has_vote, weights, 0))
        if callable(self.oob_score):
            scored = has_vote & (weights > 0)
            y, predicted = targets[scored], mean[scored, 0]
            if isinstance(self, Classifier):
                y, predicted = self.classes_[y], self.classes_[mean[scored].argmax(axis=1)]
            self.oob_score_ = self.oob_score(y, predicted)

    def _output_for_rows(self, table: Any) -> Callable[[Any, Draw, Array], Array]:
        """A function that gives one member's output for some rows of the table."""
        if engine.grown_by(self, self.estimators_):
            matrix = self._matrix(table)
            return lambda tree, _, rows: next(tree._grove.outputs(matrix[rows]))
        return lambda member, draw, rows: self._output_of(
            member, take_rows(draw.columns_of(table), rows)
        )

    # Predicting. It reads `estimators_` afresh, so a change to that list takes effect.

    def _draws_by_member(self) -> dict[int, Draw]:
        self._check_has_members()
        return {id(member): draw for member, draw in self._drawn_for}

    def _draws(self) -> list[Draw]:
        draws = self._draws_by_member()
        if any(id(member) not in draws for member in self.estimators_):
            raise ValueError("estimators_ holds a model from elsewhere, whose sample is not known")
        return [draws[id(member)] for member in self.estimators_]

    def _contributions(self, X: Any) -> Iterator[Array]:
        draws = self._draws_by_member()

        def output(member: Any, table: Any) -> Array:
            draw = draws.get(id(member))
            return self._output_of(member, table if draw is None else draw.columns_of(table))

        return map(self._contribution, engine.member_outputs(self, self.estimators_, X, output))

    def _totals(self, X: Any) -> Iterator[tuple[int, Array]]:
        """After each member, how many there have been and their sum, which is updated in place."""
        contributions = self._contributions(X)
        total = np.array(next(contributions), dtype=float)
        yield 1, total
        for count, contribution in enumerate(contributions, 2):
            total += contribution
            yield count, total

    def _mean(self, X: Any) -> Array:
        *_, (count, total) = self._totals(X)
        return total / count

    def _spread(self, X: Any) -> Array:
        table = self._aligned(X)
        mean = self._mean(table)
        squares = sum((contribution - mean) ** 2 for contribution in self._contributions(table))
        return np.sqrt(squares / len(self.estimators_))

    @property
    def estimators_samples_(self) -> list[Array]:
        """The row indices that each member was trained on, with their repeats."""
        return [draw.rows() for draw in self._draws()]

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the impurity removed, averaged over members that are trees."""
        draws = self._draws_by_member()
        if engine.grown_by(self, self.estimators_):
            shares = engine.as_shares(engine.member_gains(self.estimators_))
            return engine.as_shares(shares.mean(axis=0))
        total = np.zeros(self.n_features_in_)
        for member in self.estimators_:
            if not isinstance(member, OneClass):  # That one made no split.
                columns = draws[id(member)].columns() if id(member) in draws else slice(None)
                total[columns] += member.feature_importances_
        return engine.as_shares(total)
