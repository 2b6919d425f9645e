"""What a fitted model does with its features: partial dependence and Shapley values.

Each function explains the model's *output*. That is `decision_function` if the model has one
(log-odds, for gradient boosting), otherwise `predict_proba`, otherwise `predict`. To explain
something else, pass a function of X in place of the model, such as `model.predict_proba`.
Where the output has a column for each class, every result has a last axis for the classes.

These describe the model and not the world. They ask it about rows made by mixing real ones, and
where features are correlated, such rows can be unlike any that it has seen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.curves import curves_of_trees
from ensemble_lab._engine.estimator.base import Estimator
from ensemble_lab._engine.estimator.table import as_table
from ensemble_lab._engine.estimator.validation import Array, check_integer
from ensemble_lab._engine.mixing import (
    as_grid,
    column_number,
    in_same_order,
    mix_rows,
    stack_tables,
    training_positions,
    typical_values,
    with_each_value,
)
from ensemble_lab._engine.tree_shap import sum_over_leaves, trees_of

__all__ = [
    "PartialDependence",
    "ShapleyValues",
    "partial_dependence",
    "shapley_values",
    "tree_shapley_values",
]

#: The most features whose subsets `shapley_values` will go through.
MAX_FEATURES = 16
#: About how many rows a model is asked to predict in one call.
BATCH_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class PartialDependence:
    """The feature's values in `grid`, each row's curve in `individual`, and their `average`.

    Their shapes are (points,), (rows, points) and (points,).
    """

    grid: Array
    individual: Array
    average: Array


@dataclass(frozen=True, eq=False)
class ShapleyValues:
    """`values` has shape (rows, features), and `base_value` is the background's mean output.

    For each row, `base_value + values.sum(axis=1)` is the model's output.
    """

    values: Array
    base_value: Any


def partial_dependence(
    model: Any, X: Any, feature: Any, grid: ArrayLike | None = None, *, n_points: int = 20
) -> PartialDependence:
    """The model's output when one feature is set to each value of `grid`, in every row of X.

    `feature` is a DataFrame's column name, or else a column number. By default the grid has all
    the categories of a text or categorical column. Of any other column it has the distinct
    values, or if there are more than `n_points`, those at evenly spaced quantiles. The rows' own
    curves are known as individual conditional expectation (ICE) curves.
    """
    output = _output_of(model)
    table = as_table(X)
    column = column_number(table, feature)
    if grid is None:
        check_integer("n_points", n_points, minimum=2)
        grid = typical_values(table, column, n_points)
    points = as_grid(grid)

    curves = curves_of_trees(model, output, table, column, points)  # quicker, if it applies
    if curves is None:
        curves = np.stack([output(each) for each in with_each_value(table, column, points)], axis=1)
    return PartialDependence(points, curves, curves.mean(axis=0))


def shapley_values(model: Any, X: Any, background: Any) -> ShapleyValues:
    """Share out each row's output among its features, exactly, for any model.

    The worth of a set of features is the mean output over the rows of `background`, after those
    features have been given the explained row's values. (This is the *interventional*, or
    *marginal*, value function.) A feature's Shapley value is what it adds to that worth, averaged
    over every order in which the features can be added. A hundred training rows, drawn at
    random, make a usual background.

    Each row of X takes 2 ** features predictions for each background row, so more than 16
    features are refused. For trees, `tree_shapley_values` has no such limit.
    """
    output = _output_of(model)
    table = as_table(X)
    background = in_same_order(table, background)
    n_rows, n_features = table.shape
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"X has {n_features} features, but shapley_values tries every subset of them and "
            f"takes at most {MAX_FEATURES}. For a model made of trees, use tree_shapley_values"
        )
    output(table)  # so that an error names a row of X, and not a row of some mixture
    base_value = output(background).mean(axis=0)

    # Subset number s holds feature j if bit j of s is 1.
    subsets = (np.arange(2**n_features)[:, None] & 2 ** np.arange(n_features)) > 0
    both = stack_tables(background, table)
    values = []
    for row in range(n_rows):
        worth = _worth(output, both, len(background), row, subsets)
        values.append(_mean_contributions(worth, subsets))
    return ShapleyValues(np.array(values), base_value)


def _mean_contributions(worth: Array, subsets: Array) -> list[Array]:
    """Shapley's formula: what each feature adds to the worth, averaged over all orders."""
    d = subsets.shape[1]
    sizes = subsets.sum(axis=1)
    # In a random order, the chance that just the features of one subset come before feature j.
    chance = np.array([1 / (d * comb(d - 1, size)) for size in range(d)])
    values = []
    for j in range(d):
        without_j = np.flatnonzero(~subsets[:, j])
        with_j = without_j + 2**j
        added = worth[with_j] - worth[without_j]
        values.append(chance[sizes[without_j]] @ added)
    return values


def _worth(
    output: Callable[[Any], Array], both: Any, n_background: int, row: int, subsets: Array
) -> Array:
    """The worth of each subset for one row of X. `both` is the background, followed by X."""
    worth = []
    step = max(1, BATCH_ROWS // n_background)
    for first in range(0, len(subsets), step):
        batch = subsets[first : first + step]
        # Which row each cell comes from, shape (subsets, background rows, features).
        source = np.where(batch[:, None], n_background + row, np.arange(n_background)[:, None])
        outputs = output(mix_rows(both, source.reshape(-1, subsets.shape[1])))
        worth.append(outputs.reshape(len(batch), n_background, *outputs.shape[1:]).mean(axis=1))
    return np.concatenate(worth)


def tree_shapley_values(model: Any, X: Any, background: Any) -> ShapleyValues:
    """The same numbers as `shapley_values`, found from the leaves, for any number of features.

    `model` is one of this package's trees, or a forest, bagging, gradient boosting, histogram
    boosting or AdaBoost classifier made of them. The time grows with the number of leaves times the
    rows of X, and for deep trees, times the rows of the background as well.
    """
    if isinstance(model, Estimator):
        model._check_fitted()
    parts = trees_of(model)
    table = as_table(X)
    background = in_same_order(table, background)
    base_value = _output_of(model)(background).mean(axis=0)

    values: Any = sum(sum_over_leaves(trees, table, background) for trees in parts)
    if np.ndim(base_value) == 0:
        values = values[:, :, 0]
    return ShapleyValues(values[:, training_positions(model, table)], base_value)


def _output_of(model: Any) -> Callable[[Any], Array]:
    """The function to explain, which gives a number or a row of numbers for each row of a table."""
    names = ("decision_function", "predict_proba", "predict")
    function = next((getattr(model, name) for name in names if hasattr(model, name)), model)
    if isinstance(model, type) or not callable(function):
        raise ValueError(f"model must be a fitted model or a function of X, got {model!r}")

    def output(table: Any) -> Array:
        outputs = np.asarray(function(table))
        if outputs.ndim not in (1, 2) or len(outputs) != len(table):
            raise ValueError(
                f"The model must give one output a row, but for {len(table)} rows it gave "
                f"shape {outputs.shape}"
            )
        try:
            return outputs.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Only numbers can be explained, such as probabilities, and not labels: {error}"
            ) from None

    return output
