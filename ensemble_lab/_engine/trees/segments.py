"""Sort the samples of many nodes by many features at once, and add up stretches of them.

One node's samples under one drawn feature are a *segment*. A sample's *key* in it is one integer,
with the segment's number in its high bits and the sample's rank in its low bits. Sorting all the
keys puts every segment in order of value.
"""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.level import Level
from ensemble_lab._engine.trees.routing import pick

#: Running totals are integers, with this standing for 1. Integer sums are exact, so one total can
#: pass through every segment without one node's rounding errors reaching the next.
ONE = 2.0**57


def as_integers(values: Array) -> Array:
    """Numbers in units of 1 / ONE."""
    return (values * ONE).astype(np.int64)


def as_floats(integers: Array) -> Array:
    """The reverse of `as_integers`."""
    values = integers.astype(float)
    values *= 1 / ONE
    return values


def running_total(integers: Array) -> Array:
    """0, then the cumulative sum. If that wraps around, its differences are still right."""
    running = np.empty(len(integers) + 1, dtype=np.int64)
    running[0] = 0
    integers.cumsum(out=running[1:])
    return running


def radix_order(keys: Array, n_bits: int) -> Array:
    """The order that sorts integers of `n_bits` bits, keeping equal ones as they stand.

    For integers of up to 16 bits, NumPy's stable sort is a radix sort, which compares nothing and
    takes linear time. Longer keys are sorted 16 bits at a time, from the lowest.
    """
    order = keys.astype(np.uint8 if n_bits <= 8 else np.uint16).argsort(kind="stable")
    for done in range(16, n_bits, 16):
        digit = (keys >> done).astype(np.uint8 if n_bits - done <= 8 else np.uint16)
        order = pick(order, pick(digit, order).argsort(kind="stable"))
    return order


class Segments:
    """A level's segments, one after another: the first node's for each feature, then the second's.

    In a table with many zeros or other smallest values, those are left out. They never go right,
    and the searches only add up what does.
    """

    def __init__(self, level: Level, features: Array) -> None:
        """`features` has shape (drawn, nodes)."""
        table = level.table
        self.n_drawn = len(features)
        self.feature = features.T.ravel()  # of each segment
        self.size = level.nodes.size.repeat(self.n_drawn)  # of each segment, with what is left out
        self._rank_bits = table.missing_rank.bit_length()
        n_bits = self._rank_bits + (features.size - 1).bit_length()
        key_type: type[np.unsignedinteger] = np.uint32 if n_bits <= 32 else np.uint64

        ranks = pick(table.ranks, level.cells(features))
        n_samples = ranks.shape[1]
        first_segment = (level.samples.node * self.n_drawn).astype(key_type)
        if table.is_sparse:
            kept = (ranks.ravel() > 0).nonzero()[0]
            draw = kept // n_samples
            sample = kept - draw * n_samples
            ranks = pick(ranks, kept)
            keys = pick(first_segment, sample) + draw.astype(key_type)
            n_kept = np.bincount(keys.astype(np.intp), minlength=features.size)
        else:
            sample = np.arange(n_samples)[None].repeat(self.n_drawn, axis=0)
            keys = first_segment + np.arange(self.n_drawn, dtype=key_type)[:, None]
            n_kept = self.size
        keys <<= self._rank_bits
        keys |= ranks
        order = radix_order(keys.ravel(), n_bits)

        self.keys = pick(keys, order)  # at each position
        self.sample = pick(sample, order)  # at each position
        self.end = n_kept.cumsum()  # of each segment
        self.start = self.end - n_kept

    def segment_of(self, keys: Array) -> Array:
        return (keys >> self._rank_bits).astype(np.intp)

    def rank_of(self, keys: Array) -> Array:
        return (keys & ((1 << self._rank_bits) - 1)).astype(np.intp)

    def in_order(self, values: Array) -> Array:
        """From a value for each sample, the value at each position."""
        return pick(values, self.sample)
