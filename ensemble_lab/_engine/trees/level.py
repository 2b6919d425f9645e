"""What a split search works on, and what it returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.gains import NO_SPLIT, SMALLEST_SHARE, tie_with
from ensemble_lab._engine.trees.ranks import RankedTable
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.samples import Runs, Samples


@dataclass(frozen=True)
class Rules:
    """Checked settings for growing trees."""

    criterion: str
    n_classes: int  # 0 for regression
    n_drawn: int  # features that compete at each node
    max_depth: float
    min_samples_split: int
    min_samples_leaf: int
    max_leaf_nodes: int | None
    random_thresholds: bool
    min_impurity_decrease: float = 0.0  # of a split, times its node's share of the tree's weight
    min_weight_fraction_leaf: float = 0.0  # the least share of its tree's weight in a leaf

    @property
    def has_runs(self) -> bool:
        """Whether each node's samples are kept in order of class, which suits only extra trees."""
        return self.random_thresholds and self.n_classes > 0


class Splits(NamedTuple):
    """A split for each node."""

    gain: Array  # NO_SPLIT where none was found; the other fields mean nothing there
    feature: Array
    threshold: Array
    missing_right: Array  # for a node that met no missing value: whether right is the heavier side
    rank: Array  # for the best threshold between numbers: the highest rank that goes left

    @classmethod
    def none(cls, n_nodes: int) -> "Splits":
        """No split for any node."""
        return cls(
            gain=np.full(n_nodes, NO_SPLIT),
            feature=np.zeros(n_nodes, dtype=np.intp),
            threshold=np.zeros(n_nodes),
            missing_right=np.zeros(n_nodes, dtype=bool),
            rank=np.zeros(n_nodes, dtype=np.intp),
        )

    @classmethod
    def join(cls, parts: Iterable["Splits"]) -> "Splits":
        """The parts, one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def put(self, nodes: Array, found: "Splits") -> None:
        """Overwrite the splits of those nodes."""
        for mine, theirs in zip(self, found, strict=True):
            mine[nodes] = theirs

    def or_better(self, other: "Splits") -> "Splits":
        """For each node this split, unless the other one is clearly better."""
        better = (other.gain >= 0) & (self.gain < tie_with(other.gain))
        pairs = zip(self, other, strict=True)
        return Splits(*(np.where(better, theirs, mine) for mine, theirs in pairs))


class OpenNodes(NamedTuple):
    """What the searches need to know of each node."""

    size: Array  # its number of samples
    weight: Array
    tree_weight: Array  # the weight of its tree's root
    n_present: Array  # its number of classes; 2 for regression, which also adds up two things
    mean: Array  # for regression: its mean target,
    scale: Array  # and a unit in which its targets' distances from the mean are near 1


class Groups(NamedTuple):
    """A *group* is the samples of one class in one node. A class that a node lacks has none."""

    node: Array  # of each group
    of_sample: Array  # the group of each sample


@dataclass
class Level:
    """The nodes to split, from every tree of a batch, and their samples in order of node."""

    table: RankedTable
    rules: Rules
    samples: Samples
    nodes: OpenNodes

    def __post_init__(self) -> None:
        self.n_nodes = len(self.nodes.size)
        self.n_samples = len(self.samples.node)
        # NumPy handles large nodes best one node at a time, and small ones one sample at a time.
        self.has_large_nodes = self.n_samples > 12 * self.n_nodes

    def _with(self, samples: Samples, chosen: Array | slice) -> "Level":
        nodes = OpenNodes(*(column[chosen] for column in self.nodes))
        return Level(self.table, self.rules, samples, nodes)

    def within(self, chosen: Array) -> "Level":
        """The chosen nodes (a mask) alone."""
        return self._with(self.samples.within(chosen), chosen.nonzero()[0])

    def in_parts(self, n_parts: int) -> Iterator[tuple[slice, "Level"]]:
        """Divide the nodes into at most `n_parts` stretches with about equally many samples."""
        start = np.append(self.start, self.n_samples)
        bounds = np.unique(start.searchsorted(np.linspace(0, self.n_samples, n_parts + 1)))
        for first, stop in pairwise(bounds):
            *columns, equal_weights = self.samples
            node, row, target, weight = (column[start[first] : start[stop]] for column in columns)
            nodes = slice(first, stop)
            samples = Samples(node - first, row, target, weight, equal_weights)
            yield nodes, self._with(samples, nodes)

    def of_samples(self, of_nodes: Array) -> Array:
        """Give each sample the value of its node. The nodes are along the last axis."""
        if self.has_large_nodes:
            return of_nodes.repeat(self.nodes.size, axis=-1)
        return of_nodes.take(self.samples.node, axis=-1, mode="clip")

    def cells(self, features: Array) -> Array:
        """From features of shape (..., nodes), each sample's place in the flat `table.ranks`."""
        cells = self.of_samples(features * self.table.n_rows)
        cells += self.samples.row
        return cells

    def goes_right(self, splits: Splits) -> Array:
        """Which way each sample goes."""
        table = self.table
        if table.only_numbers:  # ranks are quicker to read
            ranks = pick(table.ranks, self.cells(splits.feature))
            return ranks > self.of_samples(splits.rank.astype(ranks.dtype))
        row_start = self.samples.row * table.n_features
        return table.router.goes_right(row_start, splits, self.samples.node)

    def is_too_light(self, weight: Array, node: Array | slice = slice(None)) -> Array:
        """Whether splits of those nodes, with `weight` on one side, leave a child too light."""
        least = self.rules.min_weight_fraction_leaf * self.nodes.tree_weight / self.nodes.weight
        return np.minimum(weight, 1 - weight) < tie_with(least)[node]

    @cached_property
    def start(self) -> Array:
        """Where each node's samples begin."""
        return self.nodes.size.cumsum() - self.nodes.size

    @cached_property
    def _unrounded_share(self) -> Array:
        return self.samples.weight / self.of_samples(self.nodes.weight)

    @cached_property
    def share(self) -> Array:
        """Each sample's share of its node's weight, as a positive multiple of SMALLEST_SHARE.

        Floats hold the sums of such numbers exactly, and no sample vanishes beside a heavy one.
        """
        share = self._unrounded_share + 1  # floats from 1 to 2 are SMALLEST_SHARE apart
        share -= 1
        return np.maximum(share, SMALLEST_SHARE, out=share)

    @cached_property
    def total_share(self) -> Array:
        """Each node's sum of shares, which is 1 but for their rounding."""
        return np.add.reduceat(self.share, self.start)

    @cached_property
    def residual(self) -> Array:
        """Each sample's share times the distance of its target from its node's mean."""
        target = self.samples.target - self.of_samples(self.nodes.mean)
        target /= self.of_samples(self.nodes.scale)
        return self._residual_of(target)  # this also removes the rounding error of the mean

    @cached_property
    def amounts(self) -> Array:
        """A row for each sample with its share and its residual, and a last row of zeros."""
        amounts = np.zeros((self.n_samples + 1, 2))
        amounts[:-1, 0] = self.share
        amounts[:-1, 1] = self.residual
        return amounts

    @cached_property
    def class_residuals(self) -> list[Array]:
        """The same for the 0/1 indicator of each class but the first."""
        return [self._residual_of(self.samples.target == c) for c in range(1, self.rules.n_classes)]

    def _residual_of(self, target: Array) -> Array:
        residual = self._unrounded_share * target
        mean = np.add.reduceat(residual, self.start)
        residual -= self._unrounded_share * self.of_samples(mean)
        return residual

    @cached_property
    def groups(self) -> Groups:
        """The groups, in order of node and then of class."""
        n_classes = self.rules.n_classes
        pair = self.samples.node * n_classes
        pair += self.samples.target
        occurs = np.zeros(self.n_nodes * n_classes, dtype=bool)
        occurs[pair] = True
        present = occurs.nonzero()[0]
        group = np.empty(len(occurs), dtype=np.intp)
        group[present] = np.arange(len(present))
        return Groups(present // n_classes, pick(group, pair))

    @cached_property
    def group_share(self) -> Array:
        """Each group's share of its node's weight."""
        return np.bincount(self.groups.of_sample, self.share)

    @cached_property
    def runs(self) -> Runs:
        """The groups as stretches of samples, if `rules.has_runs`."""
        return Runs.of(self.samples, self.start)
