"""Each candidate's sums of class terms (see `gains`), as quickly for many classes as for few.

Think of moving a segment's samples from left to right, one at a time, from its last. A move changes
only the terms of the sample's own class. To know by how much, we need the weight of that class that
has moved so far, and one stable sort by class gives that for every sample. A candidate's sums are
then the totals of the changes that its moves make.
"""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.candidates import Candidates
from ensemble_lab._engine.trees.gains import term
from ensemble_lab._engine.trees.level import Level
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.samples import differs_from_previous
from ensemble_lab._engine.trees.segments import (
    Segments,
    as_floats,
    as_integers,
    radix_order,
    running_total,
)


class Chains:
    """The segments' positions in order of class.

    A *chain* is the samples of one class that move one after another: in a segment of numbers, all
    that are not missing. Each category has its own chains, and so have the missing values.
    """

    def __init__(self, level: Level, segments: Segments) -> None:
        table, n_classes = level.table, level.rules.n_classes
        self.criterion = level.rules.criterion
        target = segments.in_order(level.samples.target.astype(np.min_scalar_type(n_classes)))
        self.position = radix_order(target, n_classes.bit_length())
        sample = pick(segments.sample, self.position)
        keys = pick(segments.keys, self.position)

        segment = segments.segment_of(keys)
        self._starts_class = differs_from_previous(pick(target, self.position))
        self._starts_class |= differs_from_previous(segment)
        starts_chain = self._starts_class
        if not table.only_numbers:
            self._is_missing = segments.rank_of(keys) == table.missing_rank
            moves_alone = self._is_missing | pick(table.unordered[segments.feature], segment)
            starts_chain = starts_chain | (moves_alone & differs_from_previous(keys))
        self.start = starts_chain.nonzero()[0]
        self.end = np.concatenate([self.start[1:], [len(keys)]])
        self.length = self.end - self.start

        #: For each chain, its class's weight in the node.
        self.total = pick(level.group_share, pick(level.groups.of_sample, pick(sample, self.start)))
        running = running_total(pick(as_integers(level.share), sample))
        moved = pick(running, self.end).repeat(self.length)
        moved -= running[:-1]
        #: For each sample, the weight of its chain that is on the right once it has moved.
        self.moved = as_floats(moved)

    def missing_weight(self) -> Array:
        """For each chain of known values, the weight of its class's missing values; else 0."""
        is_missing = self._is_missing[self.start]
        class_in_segment = self._starts_class[self.start].cumsum() - 1
        missing = np.bincount(class_in_segment, np.where(is_missing, self.moved[self.start], 0))
        return np.where(is_missing, 0, missing[class_in_segment])

    def changes(self, after_each: Array, before_chain: Array) -> Array:
        """What each move adds to one side's sum of terms, in the order of the segments.

        The class's weight on that side is given after each move, and before each chain's first.
        The terms are rounded before they are subtracted, so the rounding errors do not add up.
        """
        after = as_integers(term(self.criterion, after_each))
        before = np.empty_like(after)
        before[:-1] = after[1:]
        before[self.end - 1] = as_integers(term(self.criterion, before_chain))
        after -= before
        change = before  # reuse its memory
        change[self.position] = after
        return change


def sums_of_terms(
    level: Level, segments: Segments, candidates: Candidates, count: Array
) -> tuple[Array, Array, Array]:
    """The sums on the left and right of each node's `count` candidates, and each node's own sum."""
    chains = Chains(level, segments)
    total = chains.total.repeat(chains.length)
    left = candidates.total(chains.changes(total - chains.moved, chains.total))
    right = candidates.total(chains.changes(chains.moved, np.zeros(len(chains.start))))
    if candidates.with_missing is not None:  # the missing values move first, and the others follow
        chosen = candidates.with_missing.candidate
        missing = chains.missing_weight()
        moved = chains.moved + missing.repeat(chains.length)
        left[chosen] = candidates.total(chains.changes(total - moved, chains.total - missing))[
            chosen
        ]
        right[chosen] = candidates.total(chains.changes(moved, missing))[chosen]

    unsplit = np.zeros(level.n_nodes, dtype=np.int64)
    np.add.at(unsplit, level.groups.node, as_integers(term(chains.criterion, level.group_share)))
    left += unsplit.repeat(count)  # before any move, the whole node is on the left
    return as_floats(left), as_floats(right), as_floats(unsplit)
