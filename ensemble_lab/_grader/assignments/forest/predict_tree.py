"""`predict_tree`, on trees that are made for the purpose."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.replay import (
    Tree,
    altered,
    made_strict,
    mirrored,
    nodes,
)
from ensemble_lab._grader.judging.common_mistakes import ONE_RESULT, STRINGS_CUT_SHORT
from ensemble_lab._grader.judging.compare import brief, equals_expected
from ensemble_lab._grader.judging.labels import draw_labels, has_unusual_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake, Question, WrongVersion
from ensemble_lab._grader.judging.shrinking import Inputs, cut, shrinker
from ensemble_lab.trees import predict_tree


def split(feature: int, threshold: float, left: Any, right: Any) -> Tree:
    """A split whose children are given as trees or as bare labels."""
    left, right = (side if isinstance(side, dict) else {"label": side} for side in (left, right))
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def draw_tree(rng: Generator, labels: np.ndarray, depth: int, lift: float = 0.5) -> Tree:
    """A full tree for rows of whole numbers from -2 to 2, with a column for each level.

    The leaves take the labels in turn, so that neighbours differ.
    """
    columns = rng.permutation(depth).tolist()
    turn = count(int(rng.integers(len(labels))))

    def grow(level: int) -> Tree:
        if level == depth:
            return {"label": labels[next(turn) % len(labels)].item()}
        threshold = float(rng.integers(-1, 1) + lift)
        return split(columns[level], threshold, grow(level + 1), grow(level + 1))

    return grow(0)


def draw_rows(rng: Generator, n_rows: int, n_columns: int) -> np.ndarray:
    """Rows for a tree from `draw_tree`."""
    return rng.integers(-2, 3, (n_rows, n_columns)).astype(float)


def _tree_case(criterion: str, tree: Tree, X: Any) -> Case:
    X = np.array(X, dtype=float)
    return Case(criterion, {"tree": tree, "X": X}, predict_tree(tree, X))


def _tree_cases(rng: Generator) -> Iterator[Case]:
    classes = np.arange(3)
    yield _tree_case("walk", draw_tree(rng, classes, 1), [[2], [-2]])
    for depth in 2, 3:
        yield _tree_case("walk", draw_tree(rng, classes, depth), draw_rows(rng, 12 * depth, 4))
    yield _tree_case("equal", split(0, 0.0, 1, 2), [[0]])
    yield _tree_case("equal", draw_tree(rng, classes, 2, lift=0), draw_rows(rng, 30, 2))
    threshold = int(rng.integers(1, 9)) / 10
    yield _tree_case("equal", split(0, threshold, 1, 2), np.c_[[-0.001, 0, 0.001]] + threshold)
    yield _tree_case("equal", split(0, 500.0, 1, 2), [[500], [500.002]])
    yield _tree_case("labels", split(0, 0.5, "elm", "hornbeam"), [[0], [1]])
    for kind in "integers", "strings":
        tree = draw_tree(rng, draw_labels(kind, 4, rng), 2)
        yield _tree_case("labels", tree, draw_rows(rng, 16, 2))
    yield _tree_case("edges", {"label": int(rng.integers(1, 9))}, draw_rows(rng, 3, 2))
    yield _tree_case("edges", draw_tree(rng, classes, 2), draw_rows(rng, 1, 2))
    chain: Any = 0
    for level in range(14):
        chain = split(0, level + 0.5, chain, level + 1)
    yield _tree_case("edges", chain, rng.permutation(15)[:, None])


def pruned(tree: Tree) -> Iterator[Tree]:
    """The trees in which one split is replaced by one of its children."""
    if "label" not in tree:
        yield from (tree["left"], tree["right"])
        for side in "left", "right":
            yield from (tree | {side: child} for child in pruned(tree[side]))


def _at_every_split(*from_root: str, **fixed: Any) -> WrongVersion:
    """Every split has the root's values of some keys, or these fixed ones."""
    return {"tree": lambda tree: altered(tree, lambda _: {k: tree[k] for k in from_root} | fixed)}


def _reading(read: Callable[[np.ndarray, int], float]) -> Callable[[Tree, np.ndarray], list[Any]]:
    """A `predict_tree` whose nodes ask `read(X, feature)`, whichever row is going down."""

    def predict(tree: Tree, X: np.ndarray) -> list[Any]:
        node = tree
        while "label" not in node:
            node = node["left" if read(X, node["feature"]) <= node["threshold"] else "right"]
        return [node["label"]] * len(X)

    return predict


def _depth(tree: Tree) -> int:
    return 0 if "label" in tree else 1 + max(_depth(tree["left"]), _depth(tree["right"]))


def _smaller_tree(inputs: Inputs) -> Iterator[Inputs]:
    tree, X = inputs.values()
    yield from ({"tree": smaller} for smaller in pruned(tree) if "label" not in smaller)
    last_used = max(node.get("feature", 0) for node in nodes(tree))
    yield {"X": X[:, : last_used + 1]}


def _working(tree: Tree, X: np.ndarray) -> Iterator[str]:
    for number, row in enumerate(X):
        node, steps = tree, []
        while "label" not in node:
            value, threshold = row[node["feature"]], node["threshold"]
            side, sign = ("left", "<=") if value <= threshold else ("right", ">")
            steps.append(f"feature {node['feature']} is {value:g} {sign} {threshold:g}, so {side}")
            node = node[side]
        yield f"row {number}: " + "; ".join([*steps, f"the leaf has {brief(node['label'])}"])


def _has_unusual_leaves(tree: Tree) -> bool:
    return has_unusual_labels([node["label"] for node in nodes(tree) if "label" in node])


PREDICT_TREE = Question(
    "predict_tree",
    "tree-prediction",
    (
        Criterion("walk", "the label of the leaf that each row reaches", 4),
        Criterion("equal", "a row that equals a threshold goes left", 2),
        Criterion("labels", "negative and string labels", 1.5),
        Criterion("edges", "a single leaf, a single row, and a deep tree", 1.5),
    ),
    _tree_case("walk", split(0, 2.5, 0, split(0, 4.5, 1, 0)), [[1], [3], [9]]),
    _tree_cases,
    equals_expected,
    (
        Mistake(
            "less-than",
            "Your function sends a row that equals the threshold to the right. It must go left: "
            "the test is `x <= threshold`.",
            {"tree": made_strict},
        ),
        Mistake(
            "sides-swapped",
            "Rows go the wrong way. Those with `x <= threshold` go left.",
            {"tree": mirrored},
            {"tree": lambda tree: made_strict(mirrored(tree))},
        ),
        Mistake(
            "not-back-to-root",
            "Every row gets the first row's label. Does each row start again from the root? And "
            "does a node read from that row, and not from the table `X`?",
            {"X": lambda X: X[[0] * len(X)]},
        ),
        Mistake(
            "table-for-row",
            "Every row gets the same label. A node must read its feature from the row that is "
            "going down the tree. Is the table `X` written where that row is meant?",
            _reading(lambda X, feature: X[-1, feature]),
            _reading(lambda X, feature: X[feature, 0]),
            # `all` of several comparisons asks about the largest value, `any` the smallest.
            _reading(lambda X, feature: X[feature].max()),
            _reading(lambda X, feature: X[feature].min()),
            _reading(lambda X, feature: X[:, feature].max()),
            _reading(lambda X, feature: X[:, feature].min()),
        ),
        Mistake(
            "one-column-for-all",
            "Every node looks at the same column. Each has a `feature` of its own: read it from "
            "the node that the row has reached, and not from the root.",
            _at_every_split(feature=0),
            _at_every_split("feature"),
            _at_every_split("feature", "threshold"),
        ),
        Mistake(
            "one-threshold-for-all",
            "Every node uses the root's threshold. Read it from the node that the row has reached.",
            _at_every_split("threshold"),
        ),
        Mistake(
            "one-side-only",
            "Every row ends in the leftmost leaf, or in the rightmost. Do both branches of the "
            "`if` go to the same child?",
            _at_every_split(threshold=np.inf),
            _at_every_split(threshold=-np.inf),
        ),
        ONE_RESULT,
        Mistake(
            "label-at-every-step",
            "There are more results than rows. Is the `append` inside the loop that goes down the "
            "tree? Add one label, once the leaf is reached.",
            when=lambda value, X: len(X) < len(value) != X.shape[1],
        ),
        Mistake(
            "recursion-not-returned",
            "Some labels are None. Does a helper call itself without `return`? Or is a split taken "
            "for a leaf, so that `.get` finds no label?",
            when=lambda value: any(label is None for label in value),
        ),
        Mistake(
            "node-not-label",
            "The result holds the leaves themselves. Take the label out of each.",
            when=lambda value: all("label" in dict(leaf) for leaf in value),
        ),
        STRINGS_CUT_SHORT,
        Mistake(
            "one-step-only",
            "A label is read from a split. A row must go on down until it reaches a leaf, however "
            "deep that is: is there an `if` where a loop is needed?",
            raises="KeyError: 'label'",
            needs=lambda tree: _depth(tree) > 1,
        ),
        Mistake(
            "leaf-not-recognised",
            "A leaf is taken for a split, or a split for a leaf. Go on until the node has the key "
            '`"label"`, which the root may have too. Test for the key, not its value: a label or '
            "a feature may be 0.",
            raises="KeyError: '(label|feature|threshold|left|right)'",
        ),
        Mistake(
            "near-threshold",
            "Rows at or near a threshold go the wrong way. Compare them with it exactly.",
            only="equal",
        ),
        Mistake(
            "labels-not-kept",
            "The function fails on negative or string labels. Return them as the leaves hold them, "
            "not in an array of numbers.",
            only="labels",
            needs=_has_unusual_leaves,
        ),
        Mistake(
            "depth-limited",
            "The function fails only on a deep tree. Go on until a leaf is reached, with no limit "
            "on the number of steps.",
            only="edges",
            needs=lambda tree: _depth(tree) > 3,
        ),
        Mistake(
            "tree-shape",
            "The function fails at an extreme. The root may itself be a leaf, the tree may be "
            "deep, and one row still gives a sequence of one label.",
            only="edges",
        ),
    ),
    shrink=shrinker(predict_tree, _smaller_tree, cut(X=0)),
    working=_working,
    terms={"result": predict_tree},
)
