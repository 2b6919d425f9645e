"""Cost-complexity pruning (Breiman and others, 1984), on trees that are already grown.

A tree's cost is the mean impurity of its leaves plus alpha for each leaf. A branch is worth
keeping if the impurity that it removes is more than alpha times the leaves that it adds.
"""

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.grove import Grove

#: Costs that differ by less than this share count as equal, and then the smaller tree is chosen.
ROUNDING = 1e-9


def prune(grove: Grove, alpha: float) -> None:
    """Cut each tree back to its smallest subtree of lowest cost."""
    nodes = grove.nodes
    tree_weight = nodes.weight[grove.roots]
    saving = np.zeros(len(nodes.left))  # how much less a node's best branch costs than a leaf
    for at, tree in reversed(list(grove.splits())):
        left = nodes.left[at]
        removed = nodes.gain[at] / tree_weight[tree]
        if_split = removed - alpha * (1 + ROUNDING) + saving[left] + saving[left + 1]
        saving[at] = np.maximum(if_split, 0)
        grove.make_leaves(at[if_split <= 0])


def pruning_path(grove: Grove) -> tuple[Array, Array]:
    """For one tree: each alpha at which a branch goes, and the mean impurity of the leaves then.

    The branch that goes next is the weakest link: it removes least impurity for each of its splits.
    """
    nodes = grove.nodes
    root = grove.roots[0]
    removed = np.zeros(len(nodes.left))  # by the whole branch below each node
    n_splits = np.zeros(len(nodes.left), dtype=int)  # in that branch
    parent = np.full(len(nodes.left), -1)
    for at, _ in reversed(list(grove.splits())):
        left = nodes.left[at]
        removed[at] = nodes.gain[at] / nodes.weight[root] + removed[left] + removed[left + 1]
        n_splits[at] = 1 + n_splits[left] + n_splits[left + 1]
        parent[left] = parent[left + 1] = at

    alphas = [0.0]
    impurities = [nodes.impurity[root] - removed[root]]
    while n_splits[root]:
        branches = np.flatnonzero(n_splits)
        weakest = branches[np.argmin(removed[branches] / n_splits[branches])]
        alphas.append(max(alphas[-1], removed[weakest] / n_splits[weakest]))
        impurities.append(impurities[-1] + removed[weakest])
        above = parent[weakest]
        while above >= 0:
            removed[above] -= removed[weakest]
            n_splits[above] -= n_splits[weakest]
            above = parent[above]
        _forget_branch(weakest, nodes.left, n_splits)
    return np.array(alphas), np.maximum(impurities, 0)


def _forget_branch(top: int, left: Array, n_splits: Array) -> None:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if n_splits[node]:
            n_splits[node] = 0
            waiting += [left[node], left[node] + 1]
