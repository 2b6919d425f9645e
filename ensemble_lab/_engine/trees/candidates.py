"""The splits that sorted segments allow.

A split sends a stretch of a segment to the right. So a sum over its right side is the difference of
two entries of one running total.
"""

from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.ranks import RankedTable
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.samples import differs_from_previous
from ensemble_lab._engine.trees.segments import Segments, running_total


class WithMissing(NamedTuple):
    """The candidates that also send their segment's missing values right, and where those stand."""

    candidate: Array
    start: Array
    stop: Array


class Candidates(NamedTuple):
    """Splits to compare, in order. Each sends the positions from `start` up to `stop` right."""

    start: Array
    stop: Array
    with_missing: WithMissing | None = None

    def total(self, integers: Array) -> Array:
        """Add up integers, one for each position, over each candidate's right side."""
        return self.total_from(running_total(integers))

    def total_from(self, running: Array) -> Array:
        """The same, from the integers' running total."""
        total = pick(running, self.stop)
        total -= pick(running, self.start)
        if self.with_missing is not None:
            chosen, start, stop = self.with_missing
            total[chosen] += pick(running, stop) - pick(running, start)
        return total


def thresholds(segments: Segments) -> Candidates:
    """For each value but a segment's smallest: "this value and all above it go right"."""
    is_new = differs_from_previous(segments.keys)
    holds_smallest = segments.end - segments.start == segments.size
    is_new[segments.start[holds_smallest]] = False
    start = is_new.nonzero()[0]
    return Candidates(start, pick(segments.end, segments.segment_of(pick(segments.keys, start))))


def mixed_splits(segments: Segments, table: RankedTable) -> Candidates:
    """The same, but a category goes right alone, and missing values are tried on either side."""
    start = differs_from_previous(segments.keys).nonzero()[0]  # of each value
    keys = pick(segments.keys, start)
    segment = segments.segment_of(keys)
    is_missing = segments.rank_of(keys) == table.missing_rank
    known_end = segments.end.copy()
    known_end[segment[is_missing]] = start[is_missing]  # missing values come last

    stop = pick(known_end, segment)
    if table.unordered.any():
        value_end = np.concatenate([start[1:], [len(segments.keys)]])
        is_category = pick(table.unordered[segments.feature], segment)
        stop = np.where(is_category, np.minimum(value_end, stop), stop)
    # To send all known values right is no split, or it mirrors "only the missing go right".
    n_missing = pick(segments.end - known_end, segment)
    is_split = stop - start + n_missing < pick(segments.size, segment)

    is_tried = np.empty((len(start), 2), dtype=bool)
    is_tried[:, 0] = is_split & ~is_missing  # with the missing values on the left
    is_tried[:, 1] = is_split & (n_missing > 0)  # and on the right
    tried = is_tried.ravel().nonzero()[0]
    value = tried // 2
    chosen = (tried != 2 * value).nonzero()[0]
    segment = pick(segment, pick(value, chosen))
    with_missing = WithMissing(chosen, pick(known_end, segment), pick(segments.end, segment))
    return Candidates(pick(start, value), pick(stop, value), with_missing if len(chosen) else None)
