"""Each row's curve of partial dependence, from one walk down each tree.

When one feature changes, a row's path changes only at the nodes that test that feature. So a row
walks down with a stretch of the sorted grid, and divides that stretch only at such nodes.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ensemble_lab._engine.allocator import keep_freed_memory
from ensemble_lab._engine.estimator.frames import take_rows
from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.mixing import training_positions, with_each_value
from ensemble_lab._engine.tree_shap import as_one_grove
from ensemble_lab._engine.trees.grove import Grove
from ensemble_lab._engine.trees.routing import WALKERS, Router, pick


def curves_of_trees(
    model: Any, output: Callable[[Any], Array], table: Any, column: int, points: Array
) -> Array | None:
    """Each row's `output` at each point, if the model is a sum of this package's trees."""
    # A user's subclass may have its own way to predict.
    is_ours = type(model).__module__.startswith("ensemble_lab.")
    if not (is_ours and (found := as_one_grove(model))):
        return None
    X = model._matrix(next(with_each_value(table, column, points)))
    feature = training_positions(model, table)[column]
    one_row = list(with_each_value(take_rows(table, np.arange(1)), column, points))
    grid = np.array([model._matrix(row)[0, feature] for row in one_row])
    if np.isnan(grid).any():
        return None
    curves = _sum_of_curves(*found, X, feature, grid) + getattr(model, "_start", 0)
    return curves.reshape(len(X), len(grid), *output(one_row[0]).shape[1:])


def _sum_of_curves(grove: Grove, value: Array, X: Array, feature: int, grid: Array) -> Array:
    """The sum of the trees' `value`, when `feature` is set to each point of the grid.

    The grid is encoded like X, and has no missing value. Gives shape (rows, points, outputs).
    """
    keep_freed_memory()
    nodes = grove.nodes
    order = grid.argsort()
    stops = np.flatnonzero(nodes.feature == feature)
    # In this copy, a node that tests the feature looks like a leaf.
    stopping = replace(nodes, left=nodes.left.copy(), threshold=nodes.threshold.copy())
    stopping.missing_right = nodes.missing_right.copy()
    grove._replace(nodes=stopping).make_leaves(stops)
    first_right, end_right = _points_going_right(grove, stops, feature, grid[order])
    by_output = np.ascontiguousarray(value.T)

    steps = np.zeros((len(by_output), len(grid) + 1, len(X)))  # from each point to the next
    n_rows = max(1, WALKERS // len(grove.roots))
    for first_row in range(0, len(X), n_rows):
        router = Router(X[first_row : first_row + n_rows], grove.unordered)
        row = np.tile(np.arange(len(router.X)), len(grove.roots))
        at = np.concatenate(list(router.leaves(stopping, grove.roots)))
        first, end = np.zeros_like(row), np.full_like(row, len(grid))  # each walker's stretch
        while True:
            left = pick(nodes.left, at)
            is_done = left == at
            done = is_done.nonzero()[0]
            rises = pick(first, done) * len(X) + pick(row, done) + first_row
            falls = pick(end, done) * len(X) + pick(row, done) + first_row
            for step, values in zip(steps, by_output, strict=True):
                leaf_values = pick(values, pick(at, done))
                np.add.at(step.ravel(), rises, leaf_values)
                np.subtract.at(step.ravel(), falls, leaf_values)
            if len(done) == len(at):
                break

            # A stretch has three pieces, of which the middle one goes right. Most are empty.
            going = (~is_done).nonzero()[0]
            at, left, row, first, end = (pick(each, going) for each in (at, left, row, first, end))
            cuts = [pick(cut, at).clip(first, end) for cut in (first_right, end_right)]
            first, end = np.concatenate([first, *cuts]), np.concatenate([*cuts, end])
            pieces = (first < end).nonzero()[0]
            at = pick(np.concatenate([left, left + 1, left], dtype=np.intp), pieces)
            row, first, end = (pick(each, pieces) for each in (np.tile(row, 3), first, end))
            at = router.walk(stopping, at, row * X.shape[1])

    curves = steps.cumsum(axis=1)[:, order.argsort()].T
    return curves.clip(min=0) if value.min() >= 0 else curves  # Rounding must not go below 0.


def _points_going_right(
    grove: Grove, stops: Array, feature: int, grid: Array
) -> tuple[Array, Array]:
    """For each node among `stops`, where the sorted grid's points that go right begin and end."""
    first, end = np.zeros((2, len(grove.nodes.left)), dtype=np.intp)
    threshold = grove.nodes.threshold[stops]
    above = grid.searchsorted(threshold, side="right")
    if grove.unordered[feature]:
        first[stops], end[stops] = grid.searchsorted(threshold), above
    else:
        first[stops], end[stops] = above, len(grid)
    return first, end
