"""What each node of a level holds: its weight, its prediction and its impurity."""

from typing import NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.validation import Array
from ensemble_lab._engine.trees.gains import term
from ensemble_lab._engine.trees.level import Level, Rules
from ensemble_lab._engine.trees.routing import pick
from ensemble_lab._engine.trees.samples import Samples


class Summary(NamedTuple):
    """One entry a node, except in the last two fields."""

    size: Array  # its number of samples
    weight: Array
    impurity: Array
    n_present: Array  # its number of classes. For regression: 1 if all targets agree, else 2
    scale: Array  # how far apart its numeric targets are; 1 for classes
    # Below the first levels a node lacks most classes, so shares of 0 are left out.
    value: Array  # the class shares, or each node's mean target
    value_position: Array | slice  # where those stand in a flat array of shape (nodes, outputs)


def summarise(samples: Samples, rules: Rules) -> Summary:
    """The summary of the nodes that the samples are in. No node may be empty."""
    if not rules.n_classes:
        return _of_numbers(samples)
    pair = samples.node * rules.n_classes
    pair += samples.target
    return _of_classes(np.bincount(samples.node), np.bincount(pair, samples.weight), rules)


def summarise_children(level: Level, goes_right: Array) -> Summary:
    """The same after a split. Node i has the children 2i and 2i + 1."""
    samples, rules = level.samples, level.rules
    if not (rules.has_runs and level.has_large_nodes):
        return summarise(samples._replace(node=2 * samples.node + goes_right), rules)
    size, weight = level.runs.sides(goes_right)
    child = 2 * level.runs.node + np.arange(2)[:, None]
    pair = child * rules.n_classes + pick(samples.target, level.runs.start)
    size = np.bincount(child.ravel(), size.ravel()).astype(np.intp)
    return _of_classes(size, np.bincount(pair.ravel(), weight.ravel()), rules)


def _of_classes(size: Array, class_weight: Array, rules: Rules) -> Summary:
    """`class_weight` is a flat array of shape (nodes, classes)."""
    present = (class_weight > 0).nonzero()[0]
    class_weight = pick(class_weight, present)
    node = present // rules.n_classes
    weight = np.bincount(node, class_weight)
    share = class_weight / pick(weight, node)
    terms = np.bincount(node, term(rules.criterion, share))
    return Summary(
        size=size,
        weight=weight,
        impurity=1 - terms if rules.criterion == "gini" else abs(terms),
        n_present=np.bincount(node),
        scale=np.ones(len(weight)),
        value=share,
        value_position=present,
    )


def _of_numbers(samples: Samples) -> Summary:
    node = samples.node
    size = np.bincount(node)
    weight = (
        size * samples.weight[0] if samples.equal_weights else np.bincount(node, samples.weight)
    )
    # Distances from one of the node's own targets stay precise when all the targets are huge.
    origin = np.empty(len(weight))
    origin[node] = samples.target
    distance = samples.target - pick(origin, node)
    weighted = samples.weight * distance
    mean_distance = np.bincount(node, weighted) / weight
    spread = np.bincount(node, abs(weighted)) / weight
    with np.errstate(over="ignore", invalid="ignore"):  # no float holds the square of 1e155
        variance = np.bincount(node, weighted * distance) / weight - mean_distance**2
    return Summary(
        size=size,
        weight=weight,
        impurity=np.maximum(variance, 0),
        n_present=np.where(spread > 0, 2, 1),
        scale=spread,
        value=origin + mean_distance,
        value_position=slice(len(weight)),
    )
