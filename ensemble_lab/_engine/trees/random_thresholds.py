"""The split search of extra trees: one random threshold for each drawn feature."""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.blocks import Layout, Stretches, in_blocks
from ensemble_lab._engine.trees.gains import (
    NO_SPLIT,
    is_heavier,
    purity,
    squared_error_gain,
    term,
    tie_with,
)
from ensemble_lab._engine.trees.level import Level, Splits
from ensemble_lab._engine.trees.routing import pick

#: About how many (sample, feature) pairs are searched at a time.
PAIRS = 200_000


def search(level: Level, features: Array, rng: np.random.Generator) -> tuple[Splits, Array]:
    """Each node's best among one random split on each of its `features`, shape (drawn, nodes).

    Also returns which of the samples go right.
    """
    if not level.rules.n_classes:
        return _search_blocks(level, features, rng)
    n_parts = level.n_samples * len(features) // PAIRS
    if n_parts < 2:
        return _search(Stretches(level, features), rng)
    parts = (Stretches(part, features[:, nodes]) for nodes, part in level.in_parts(n_parts))
    splits, goes_right = zip(*(_search(part, rng) for part in parts), strict=True)
    return Splits.join(splits), np.concatenate(goes_right)


def _search_blocks(level: Level, features: Array, rng: np.random.Generator) -> tuple[Splits, Array]:
    splits = Splits.none(level.n_nodes)
    goes_right = np.empty(level.n_samples, dtype=bool)
    for block in in_blocks(level, features):
        found, goes_right[block.sample] = _search(block, rng)
        splits.put(block.nodes, found)
    return splits, goes_right


def _search(layout: Layout, rng: np.random.Generator) -> tuple[Splits, Array]:
    threshold, goes_right = _random_splits(layout, rng)
    gain, weight_right = _gains(layout, goes_right)
    missing_right = is_heavier(weight_right)
    if layout.level.table.router.has_missing:  # So far they went left. Try them on the right too.
        is_missing = np.isnan(layout.x)
        other_gain, _ = _gains(layout, goes_right | is_missing)
        is_better = (other_gain >= 0) & (gain < tie_with(other_gain))
        gain = np.where(is_better, other_gain, gain)
        goes_right |= is_missing & layout.spread(is_better)
        missing_right = np.where(layout.reduce(np.logical_or, is_missing), is_better, missing_right)

    is_tied = gain >= tie_with(np.maximum(gain.max(axis=0), 0))
    luck = 1 - rng.random(out=np.empty_like(gain))  # which settles ties
    winner = (is_tied * luck).argmax(axis=0)
    best = winner, np.arange(len(winner))
    no_rank = np.zeros_like(winner)
    splits = Splits(
        gain[best], layout.features[best], threshold[best], missing_right[best], no_rank
    )
    return splits, layout.of_winner(goes_right, winner)


def _random_splits(layout: Layout, rng: np.random.Generator) -> tuple[Array, Array]:
    """A threshold anywhere in the range of each feature in each node, and which values go right."""
    x, level = layout.x, layout.level
    has_missing = level.table.router.has_missing  # fmin and fmax skip those, but are slower.
    low = layout.reduce(np.fmin if has_missing else np.minimum, x)
    high = layout.reduce(np.fmax if has_missing else np.maximum, x)
    fraction = rng.random(out=np.empty_like(low, dtype=float))
    threshold = (1 - fraction) * low + fraction * high
    threshold = np.where((low <= threshold) & (threshold < high), threshold, low)  # after rounding
    if level.table.router.unordered is None:
        return threshold, x > layout.spread(threshold.astype(x.dtype, copy=False))

    # The category of a random sample goes right alone.
    unordered = level.table.unordered[layout.features]
    category = layout.at((fraction * level.nodes.size[layout.nodes]).astype(np.intp))
    if has_missing:  # Where its value is missing, take the first category from the threshold on.
        from_there = np.where(x >= layout.spread(threshold.round()), x, np.nan)
        category = np.where(np.isnan(category), layout.reduce(np.fmin, from_there), category)
    threshold = np.where(unordered, category, threshold)
    limit = layout.spread(threshold.astype(x.dtype, copy=False))
    is_unordered = layout.spread(unordered)
    goes_right = x > limit
    goes_right ^= is_unordered & (x >= limit)  # For a category, that leaves x == limit.
    return threshold, goes_right


def _gains(layout: Layout, goes_right: Array) -> tuple[Array, Array]:
    """Each split's gain, or NO_SPLIT if it is not allowed, and the weight that goes right."""
    level, rules = layout.level, layout.level.rules
    size = level.nodes.size[layout.nodes]
    if isinstance(layout, Stretches):
        gain, right, n_right = _class_gains(level, goes_right)
        is_refused = np.minimum(n_right, size - n_right) < rules.min_samples_leaf
    else:
        right, residual = layout.totals(goes_right)
        gain = squared_error_gain([residual], right)
        is_refused = (right == 0) | (right == level.total_share[layout.nodes])
        if rules.min_samples_leaf > 1:
            n_right = layout.count(goes_right)
            is_refused |= np.minimum(n_right, size - n_right) < rules.min_samples_leaf
    if rules.min_weight_fraction_leaf:
        is_refused |= level.is_too_light(right, layout.nodes)
    return np.where(is_refused, NO_SPLIT, gain), right


def _class_gains(level: Level, goes_right: Array) -> tuple[Array, Array, Array]:
    """Each split's gain, and the weight and the number of the samples that it sends right."""
    criterion, node = level.rules.criterion, level.runs.node
    size, class_weight = level.runs.sides(goes_right)
    class_weight /= pick(level.nodes.weight, node)
    bins = (np.arange(2 * len(goes_right))[:, None] * level.n_nodes + node).ravel()

    def by_node(of_runs: Array) -> Array:
        totals = np.bincount(bins[: of_runs.size], of_runs.ravel())
        return totals.reshape(*of_runs.shape[:-1], level.n_nodes)

    weight = by_node(class_weight)
    left, right = purity(criterion, by_node(term(criterion, class_weight)), weight)
    unsplit = by_node(term(criterion, class_weight[0, 0] + class_weight[1, 0]))
    return np.maximum(left + right - unsplit, 0), weight[1], by_node(size[1])
