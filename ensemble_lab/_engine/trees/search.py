"""Draw each node's features, and give a level to the search that will be quickest for it."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees import counting, random_thresholds, sorting
from ensemble_lab._engine.trees.level import Level, Splits
from ensemble_lab._engine.trees.routing import pick

#: A search takes a level and features of shape (drawn, nodes), and gives each node's best split.
Search = Callable[[Level, Array], Splits]

#: About how many (sample, feature) pairs are sorted at a time, so that they stay in the cache.
PAIRS = 100_000

#: About how many bins are counted into at a time.
BINS = 600_000

#: Costs that decide between counting and sorting. Their unit is the cost of scoring one bin.
#: They affect the speed, never the trees.
COUNTING_COST = 0.5  # for each pair
SORTING_COST = 3.0  # for each pair
SORTING_COST_WITH_TERMS = 5.5  # for each pair
SEGMENT_COST = 16.0  # for sorting too, for each node and feature


def draw_features(n_drawn: int, n_features: int, n_nodes: int, rng: np.random.Generator) -> Array:
    """For each node, distinct features in random order. Shape (drawn, nodes)."""
    deck = np.arange(n_features, dtype=np.min_scalar_type(n_features))
    decks = deck[:, None].repeat(n_nodes, axis=1)
    if decks.size < 500 * n_drawn:  # so few that shuffling whole decks is quicker
        return rng.permuted(decks, axis=0)[:n_drawn].astype(np.intp)
    drawn = np.empty((n_drawn, n_nodes), dtype=np.intp)
    nodes = np.arange(n_nodes)
    for i in range(n_drawn):  # take any card from i on, and put card i in its place
        card = rng.integers(i, n_features, n_nodes, dtype=np.intp) * n_nodes + nodes
        drawn[i] = pick(decks, card)
        decks.ravel()[card] = decks[i]
    return drawn


def split_level(level: Level, rng: np.random.Generator) -> tuple[Splits, Array]:
    """Each node's best split among features drawn for it alone, and which samples go right."""
    rules, n_features = level.rules, level.table.n_features

    def search(level: Level, features: Array) -> tuple[Splits, Array]:
        if rules.random_thresholds:
            return random_thresholds.search(level, features, rng)
        splits = _best_thresholds(level, features)
        return splits, level.goes_right(splits)

    if rules.random_thresholds and rules.n_drawn == n_features:  # Their order does not matter.
        return search(level, np.arange(n_features)[None].repeat(level.n_nodes, axis=0).T)
    drawn = draw_features(rules.n_drawn, n_features, level.n_nodes, rng)
    splits, goes_right = search(level, drawn)
    if rules.n_drawn < n_features and (is_stuck := splits.gain < 0).any():
        # Where every drawn feature is constant, drawing on until one is not comes to the same as
        # picking one of those that vary.
        stuck = level.within(is_stuck)
        varies = _varies(stuck)
        drew_one = varies[np.arange(len(varies)), drawn[:, is_stuck]].any(axis=0)
        again = np.logical_and(varies.any(axis=1), ~drew_one)
        if again.any():
            priority = np.where(varies, rng.random(varies.shape), -1)
            feature = priority[again].argmax(axis=1)
            is_redrawn = is_stuck.copy()
            is_redrawn[is_stuck] = again
            found, sides = search(stuck.within(again), feature[None])
            splits.put(is_redrawn, found)
            goes_right[level.of_samples(is_redrawn)] = sides
    return splits, goes_right


def _varies(level: Level) -> Array:
    """Which features take more than one value in each node, shape (nodes, features)."""
    x = level.table.rows.take(level.samples.row, axis=0)
    first = x[level.start].repeat(level.nodes.size, axis=0)
    differs = x != first
    if level.table.router.has_missing:
        differs &= ~(np.isnan(x) & np.isnan(first))
    return np.logical_or.reduceat(differs, level.start)


def _best_thresholds(level: Level, features: Array) -> Splits:
    """Count or sort, whichever costs less. Both find the same splits."""
    table = level.table
    n_pairs = level.n_samples * len(features)
    n_sorted = n_pairs * table.density if table.is_sparse else n_pairs
    if table.only_numbers:
        n_histograms = int(level.nodes.n_present.sum())
        if level.rules.n_classes:  # the classes' histograms are added up into one more
            n_histograms += level.n_nodes
        n_bins = n_histograms * table.missing_rank * len(features)
        pair_cost = SORTING_COST_WITH_TERMS if sorting.needs_terms(level) else SORTING_COST
        sorting_cost = pair_cost * n_sorted + SEGMENT_COST * features.size
        if COUNTING_COST * n_pairs + n_bins < sorting_cost:
            return _by_nodes(counting.search, level, features, n_bins / BINS)
    # Pairs that a sparse table leaves out of the sort still take some memory.
    return _by_nodes(sorting.search, level, features, max(n_sorted, n_pairs / 8) / PAIRS)


def _by_nodes(search: Search, level: Level, features: Array, n_parts: float) -> Splits:
    """Search in about `n_parts` equal parts. Only a very large node has its features divided."""
    if n_parts < 2:
        return search(level, features)
    found = []
    for nodes, part in level.in_parts(int(n_parts)):
        n_steps = int(n_parts * part.n_samples / level.n_samples)
        found.append(_by_features(search, part, features[:, nodes], n_steps))
    return Splits.join(found)


def _by_features(search: Search, level: Level, features: Array, n_steps: int) -> Splits:
    """The best that `search` finds when it gets the features in up to `n_steps` steps."""
    if n_steps < 2:
        return search(level, features)
    steps = np.array_split(features, min(n_steps, len(features)))
    return reduce(Splits.or_better, (search(level, some) for some in steps))
