"""The best split of each of several nodes. It compares all nodes, features and bins at once."""

import math
from typing import Any

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.histogram.binning import MAX_BINS
from ensemble_lab._engine.histogram.monotonic import Bounds
from ensemble_lab._engine.histogram.nodes import Candidate, Node, Rules, Split
from ensemble_lab._engine.histogram.sets import Sets
from ensemble_lab._engine.histogram.sums import BinnedTable

#: A gain below this share of the node's own G^2 / (H + l2) is only rounding error.
ROUNDING = 1e-13

#: The score of a split that is not allowed.
REFUSED = -np.inf

#: A node with the rows for this many leaves seldom has a best split with a side that is too small.
#: So only that split is checked. In smaller nodes, it is faster to check them all at once.
LARGE_NODE = 30


class Search:
    """The search of one round. A split's *score* is the sum of G^2 / (H + l2) over its sides."""

    def __init__(self, table: BinnedTable, rules: Rules, seed: list[int]) -> None:
        self.table = table
        self.min_rows = float(rules.min_samples_leaf)
        self.directions = rules.directions
        self.n_drawn = math.ceil(rules.max_features * table.n_features)
        self.rng = np.random.default_rng(seed) if self.n_drawn < table.n_features else None

    def candidates(self, nodes: list[Node], histograms: Array) -> list[Candidate]:
        """The nodes that have a split with a gain. Histograms have shape (3, nodes, places)."""
        if self.table.n_thresholds == self.table.n_places:
            return self._best(nodes, histograms, None)
        # For the search, the categories' places hold left sides too.
        sets = Sets(self.table, nodes, histograms)
        of_categories = histograms[:, :, self.table.n_thresholds :]
        of_categories[:] = sets.lefts
        found = self._best(nodes, histograms, sets)
        of_categories[:] = sets.by_category
        return found

    def _best(self, nodes: list[Node], lefts: Array, sets: Sets | None) -> list[Candidate]:
        scores, unsplit = self._scores(nodes, lefts)
        found = []
        for i, place in enumerate(scores.argmax(axis=1).tolist()):
            node, histogram = nodes[i], lefts[:, i]
            left = histogram[:, place].tolist()
            if self._is_too_small(left, node):
                scores[i, self._is_too_small(histogram, node)] = REFUSED
                place = int(scores[i].argmax())
                left = histogram[:, place].tolist()
            score = scores.item(i, place)
            if score > unsplit[i] + abs(unsplit[i]) * ROUNDING:
                node.gain = (score - unsplit[i]) / 2
                node.split = self._split(i, place, histogram, sets, 2 * left[2] <= node.sums[2])
                found.append(Candidate(node, left, histogram))
        return found

    def _is_too_small(self, left: Any, node: Node) -> Any:
        """Whether a side has too few rows or too little H. For one left side, or a histogram."""
        (_, H, n_rows), least_H = node.sums, node.objective.min_hessian
        too_few_rows = (left[2] < self.min_rows) | (left[2] > n_rows - self.min_rows)
        return too_few_rows | (left[1] < least_H) | (left[1] > H - least_H)

    def _scores(self, nodes: list[Node], lefts: Array) -> tuple[Array, list[float]]:
        """The scores (nodes, places), and each node's score without a split."""
        table, G_left = self.table, lefts[0]
        numbers: list[float] = []
        unsplit = []
        for node in nodes:
            (G, H, n_rows), l2 = node.sums, node.objective.search_l2
            numbers += G, H + 2 * l2, l2, n_rows - self.min_rows
            unsplit.append(G * G / (H + l2))
        by_node = np.array(numbers).reshape(-1, 4, 1)

        # It works in place, for speed.
        G_right = by_node[:, 0] - G_left
        divisor = lefts[1] + by_node[:, 2]
        if self.directions is None:
            scores = np.square(G_left)
            scores /= divisor
            G_right *= G_right
            G_right /= np.subtract(by_node[:, 1], divisor, out=divisor)
            scores += G_right
        else:
            sides = (G_left, divisor), (G_right, by_node[:, 1] - divisor)
            scores = _bounded_scores(nodes, *sides, self.directions[table.feature_of_place])
            unsplit = [_bounded_score(node) for node in nodes]

        if min(node.sums[2] for node in nodes) < LARGE_NODE * self.min_rows:
            np.putmask(scores, (lefts[2] < self.min_rows) | (lefts[2] > by_node[:, 3]), REFUSED)
        if self.rng is not None:
            ranks = self.rng.random((len(nodes), table.n_features)).argsort(axis=1)
            scores[(ranks >= self.n_drawn).take(table.feature_of_place, axis=1)] = REFUSED
        return scores, unsplit

    def _split(
        self, i: int, place: int, histogram: Array, sets: Sets | None, right_is_larger: bool
    ) -> Split:
        """Node i's split at that place. If it has no missing cells, they go to the larger side."""
        table = self.table
        feature = table.feature_of_place.item(place)
        if sets is not None and place >= table.n_thresholds:
            right_bins = sets.right_bins(i, place, feature, right_is_larger)
            missing_right = right_bins.item(table.binning.missing_bin.item(feature))
            return Split(feature, MAX_BINS, missing_right, right_bins)
        missing_right = right_is_larger
        at = table.missing_place.get(feature)
        if at is not None and histogram[2, at] > histogram[2, at - 1]:
            missing_right = place < at
        return Split(feature, table.bin_of_place.item(place), missing_right, None)


def _bounded_scores(
    nodes: list[Node], left: tuple[Array, Array], right: tuple[Array, Array], directions: Array
) -> Array:
    """Under constraints, a side with value v scores -G v. A side is given as G and H + l2."""
    bounds = np.array([_packed_bounds(node) for node in nodes])
    v_left, v_right = ((-G / H).clip(bounds[:, :1], bounds[:, 1:]) for G, H in (left, right))
    is_allowed = (v_left != v_right) & (directions * (v_right - v_left) >= 0)
    return np.where(is_allowed, -left[0] * v_left - right[0] * v_right, REFUSED)


def _bounded_score(node: Node) -> float:
    """The same for a node that is not split."""
    G, H, _ = node.sums
    return -G * _packed_bounds(node).clip(-G / (H + node.objective.search_l2))


def _packed_bounds(node: Node) -> Bounds:
    return Bounds(*(bound / node.objective.value_scale for bound in node.bounds))
