"""Which rows and columns each member of a bagged ensemble learns from.

A member's draw is repeated from its seed when it is needed, so the samples need not be stored.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.frames import take_columns
from ensemble_lab._engine.estimator.validation import Array, check_flag, check_integer, check_number


@dataclass(frozen=True, eq=False)
class Sampler:
    """The rule that the draws of one fit follow."""

    n_rows: int
    candidates: Array  # the rows of positive weight
    size: int
    with_replacement: bool
    n_columns: int
    n_columns_drawn: int
    chances: Array | None = None  # of each candidate in a bootstrap; None means equal chances

    @classmethod
    def of(cls, weights: Array, max_samples: Any, bootstrap: bool, n_columns: int) -> "Sampler":
        """Equal chances for the rows of positive weight, and all of the columns."""
        candidates = np.flatnonzero(weights)
        with_replacement = check_flag("bootstrap", bootstrap)
        if max_samples is None:
            size = len(candidates)
        elif isinstance(max_samples, Integral):
            size = check_integer("max_samples", max_samples)
        else:
            size = max(1, round(check_number("max_samples", max_samples) * len(candidates)))
        if size > len(candidates) and not with_replacement:
            raise ValueError(
                f"max_samples asks for {size} of {len(candidates)} rows without bootstrap"
            )
        return cls(len(weights), candidates, size, with_replacement, n_columns, n_columns)

    @property
    def takes_every_row(self) -> bool:
        return self.size == len(self.candidates) and not self.with_replacement

    @property
    def takes_every_column(self) -> bool:
        return self.n_columns_drawn == self.n_columns


@dataclass(frozen=True, eq=False)
class Draw:
    """One member's rows and columns."""

    sampler: Sampler
    seed: int

    def rows(self) -> Array:
        """The row indices, with their repeats."""
        rule = self.sampler
        if rule.takes_every_row:
            return rule.candidates
        rng = np.random.default_rng(self.seed)
        return rng.choice(rule.candidates, rule.size, rule.with_replacement, rule.chances)

    def counts(self) -> Array:
        """How many times each row of the table is drawn."""
        return np.bincount(self.rows(), minlength=self.sampler.n_rows)

    def columns(self) -> Array:
        """The column indices, distinct and in rising order."""
        rng = np.random.default_rng([self.seed, 2])  # a stream apart from that of the rows
        return np.sort(rng.permutation(self.sampler.n_columns)[: self.sampler.n_columns_drawn])

    def columns_of(self, table: Any) -> Any:
        """The part of a table that the member sees."""
        return table if self.sampler.takes_every_column else take_columns(table, self.columns())
