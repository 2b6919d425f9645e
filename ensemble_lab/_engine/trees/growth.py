"""Grow a batch of trees together, one level at a time.

A Python call for each node is what makes simple trees slow. Here each step is one NumPy call for
all the open nodes of all the trees in a batch, so the number of calls follows the depth alone.
"""

from collections.abc import Sequence

import numpy as np

from ensemble_lab._engine.allocator import keep_freed_memory
from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.gains import TOLERANCE
from ensemble_lab._engine.trees.grove import Grove, Nodes
from ensemble_lab._engine.trees.level import Level, OpenNodes, Splits
from ensemble_lab._engine.trees.level import Rules as Rules
from ensemble_lab._engine.trees.ranks import RankedTable
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.samples import Samples
from ensemble_lab._engine.trees.search import split_level
from ensemble_lab._engine.trees.summaries import Summary, summarise, summarise_children


def grow(
    table: RankedTable,
    targets: Sequence[Array],
    weights: Sequence[Array],
    rules: Rules,
    rng: np.random.Generator,
) -> Grove:
    """One tree for each pair of targets and weights, both of shape (rows,)."""
    keep_freed_memory()
    samples = _root_samples(targets, weights, rules)
    summaries = [summarise(samples, rules)]
    tree_weight = summaries[0].weight  # of each node's tree
    fewest_rows = max(rules.min_samples_split, 2 * rules.min_samples_leaf)
    made: list[tuple[Array, Splits]] = []  # for each level: the nodes that split, and how
    goes_right = None
    while len(made) < rules.max_depth:
        summary = summaries[-1]
        is_open = (summary.n_present > 1) & (summary.size >= fewest_rows)
        nodes = is_open.nonzero()[0]
        if not len(nodes):
            break
        if goes_right is not None:
            samples = samples.regrouped(goes_right, summary.size, nodes)
        elif not is_open.all():
            samples = samples.within(is_open)

        level = Level(table, rules, samples, _open_nodes(summary, tree_weight, nodes))
        splits, goes_right = split_level(level, rng)
        splits, is_made = _worthwhile(splits, level)
        if not is_made.all():
            if not is_made.any():
                break
            goes_right = goes_right[level.of_samples(is_made)]
            level = level.within(is_made)
            nodes = nodes[is_made]
            splits = Splits(*(column[is_made] for column in splits))
        made.append((nodes, splits))

        samples = level.samples
        summaries.append(summarise_children(level, goes_right))
        tree_weight = level.nodes.tree_weight.repeat(2)

    grove = Grove(_assemble(summaries, made, rules), np.arange(len(weights)), table.unordered)
    if rules.max_leaf_nodes:
        grove.prune(rules.max_leaf_nodes)
    return grove


def _root_samples(targets: Sequence[Array], weights: Sequence[Array], rules: Rules) -> Samples:
    """The rows of positive weight in each tree."""
    parts = []
    for y, w in zip(targets, weights, strict=True):
        row = (w > 0).nonzero()[0]
        if rules.has_runs:  # Every split keeps this order.
            y = y.astype(np.min_scalar_type(rules.n_classes))
            row = pick(row, pick(y, row).argsort(kind="stable"))
        parts.append((row, pick(y, row), pick(w, row)))
    node = np.arange(len(parts)).repeat([len(row) for row, _, _ in parts])
    row, target, weight = map(np.concatenate, zip(*parts, strict=True))
    return Samples(node, row, target, weight, equal_weights=weight.min() == weight.max())


def _open_nodes(summary: Summary, tree_weight: Array, nodes: Array) -> OpenNodes:
    return OpenNodes(
        size=summary.size[nodes],
        weight=summary.weight[nodes],
        tree_weight=tree_weight[nodes],
        n_present=summary.n_present[nodes],
        mean=summary.value[nodes],
        scale=summary.scale[nodes],
    )


def _worthwhile(splits: Splits, level: Level) -> tuple[Splits, Array]:
    """The splits with their gains as `Nodes.gain` holds them, and which of them to make."""
    nodes = level.nodes
    is_made = splits.gain >= 0
    with np.errstate(over="ignore"):  # with targets beyond 1e154, the importances are lost
        gain = splits.gain * nodes.weight * nodes.scale * nodes.scale
    if least := level.rules.min_impurity_decrease:
        is_made &= gain >= least * (1 - TOLERANCE) * nodes.tree_weight
    return splits._replace(gain=gain), is_made


def _assemble(summaries: list[Summary], made: list[tuple[Array, Splits]], rules: Rules) -> Nodes:
    """All the levels, one after another. Children stand in the order of their parents."""
    n_nodes = sum(len(summary.size) for summary in summaries)
    nodes = Nodes(  # all leaves at first: each sends every row left, to itself
        feature=np.zeros(n_nodes, dtype=np.int32),
        threshold=np.full(n_nodes, np.inf),
        missing_right=np.zeros(n_nodes, dtype=bool),
        left=np.arange(n_nodes, dtype=np.int32),
        value=np.zeros((n_nodes, max(1, rules.n_classes))),
        n_rows=np.concatenate([summary.size for summary in summaries], dtype=np.int32),
        gain=np.zeros(n_nodes),
        weight=np.concatenate([summary.weight for summary in summaries]),
        impurity=np.concatenate([summary.impurity for summary in summaries]),
    )
    first = 0  # the index of the level's first node
    for depth, summary in enumerate(summaries):
        nodes.value[first:].ravel()[summary.value_position] = summary.value
        first_child = first + len(summary.size)
        if depth < len(made):
            parents, splits = made[depth]
            parents = first + parents
            nodes.feature[parents] = splits.feature
            nodes.threshold[parents] = splits.threshold
            nodes.missing_right[parents] = splits.missing_right
            nodes.gain[parents] = splits.gain
            nodes.left[parents] = np.arange(first_child, first_child + 2 * len(parents), 2)
        first = first_child
    return nodes
