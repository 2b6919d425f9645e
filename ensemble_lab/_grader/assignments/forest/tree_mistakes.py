"""The known ways to grow a wrong tree, apart from the draw of features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.forest.gains import TIE, gain_table
from ensemble_lab._grader.assignments.forest.replay import (
    WrongNode,
    first_wrong,
    is_leaf,
    made_strict,
    mirrored,
    nodes,
)
from ensemble_lab._grader.judging.labels import has_unusual_labels
from ensemble_lab._grader.judging.question import Case, Mistake


def _wrong_node(case: Case, tree: Any) -> WrongNode | None:
    return first_wrong(tree, case.inputs["X"], case.inputs["y"], case.inputs.get("max_depth"))


def _at_wrong_node(id: str, test: Callable[[WrongNode, Case], Any]) -> Callable[[Case, Any], Any]:
    """For `Mistake.when`: the first wrong node has that fault, and passes the test."""

    def fits(case: Case, value: Any) -> Any:
        wrong = _wrong_node(case, value[0])
        return wrong is not None and wrong.mistake == id and test(wrong, case)

    return fits


def _is_right_once(mend: Callable[[Any], Any]) -> Callable[[Case, Any], bool]:
    return lambda case, value: _wrong_node(case, mend(value[0])) is None


def _grew_strictly(node: Any, X: np.ndarray, y: np.ndarray) -> bool:
    """Whether each threshold is a best observed value by `<=`, but the rows were parted by `<`.

    The lowest value then leaves nothing on the left, so a leaf may stand where that is best.
    """
    if len(set(y)) <= 1:
        return is_leaf(node)
    gains = gain_table(X, y)
    is_best = gains >= gains.max(axis=0) - TIE
    if is_leaf(node):
        n_lowest = (X.min(axis=0) == X).sum(axis=0)
        return bool(is_best[n_lowest, np.arange(X.shape[1])].any())
    column, threshold = X[:, node["feature"]], node["threshold"]
    if threshold not in column or not is_best[np.sum(column <= threshold), node["feature"]]:
        return False
    left = column < threshold
    sides = ("left", left), ("right", ~left)
    return all(_grew_strictly(node[side], X[rows], y[rows]) for side, rows in sides)


def _sends_equal_rows_right(case: Case, value: Any) -> bool:
    if _is_right_once(made_strict)(case, value):
        return True
    return case.criteria == "tree" and _grew_strictly(value[0], case.inputs["X"], case.inputs["y"])


def _avoids_column_zero(case: Case, value: Any) -> bool:
    used = {node["feature"] for node in nodes(value[0]) if not is_leaf(node)}
    return (
        case.criteria == "tree" and 0 not in used and (bool(used) or case.inputs["X"].shape[1] == 1)
    )


def _is_one_leaf(case: Case, value: Any) -> bool:
    stops_early = _at_wrong_node("stops-early", lambda *_: True)(case, value)
    return case.criteria == "tree" and is_leaf(value[0]) and stops_early


def _numbers_drawn_columns(case: Case, value: Any) -> bool:
    """Whether the wrong split is a best one on a later column than it names."""
    wrong = _wrong_node(case, value[0])
    if wrong is None or wrong.mistake not in ("empty-side", "not-best-threshold"):
        return False
    gains = gain_table(wrong.X, wrong.y)
    own = gains[(wrong.node["threshold"] >= wrong.X).sum(axis=0), np.arange(gains.shape[1])]
    is_best = (own > -np.inf) & (own >= gains.max(axis=0) - TIE)
    return wrong.node["feature"] < case.inputs["max_features"] and bool(is_best.any())


def _has_equal_rows_of_mixed_labels(X: np.ndarray, y: np.ndarray) -> bool:
    """Whether some node will find a constant column before its labels are pure."""
    equal = (X[:, None] == X).any(axis=2)
    return bool((equal & (y[:, None] != y)).any())


def _label_is(pick: Callable[[np.ndarray], Any]) -> Callable[[Case, Any], Any]:
    return _at_wrong_node("leaf-label", lambda wrong, case: wrong.node["label"] in pick(wrong.y))


def _count_and_position(y: np.ndarray) -> tuple[int, int]:
    counts = np.unique(y, return_counts=True)[1]
    return counts.max(), int(counts.argmax())


NOT_A_NODE = Mistake(
    "not-a-node",
    "A node has the wrong form. A leaf is a dict with a single `label`. A split is a dict "
    "with `feature`, `threshold`, `left` and `right`, and has no `label`.",
    section="growing",
)
_NAMED_BY_JUDGE = {
    "leaf-label": "A leaf's label is not the most common among the rows that reach it. Each child "
    "needs the labels of its own rows.",
    "stops-early": "A node with mixed labels is left as a leaf, although it could be split. The "
    "contract has three reasons to stop, and none holds here.",
    "too-deep": "The tree grows past `max_depth`. The root has depth 0, so `max_depth=0` gives a "
    "single leaf, and both children must be told how much depth is left.",
    "splits-pure-node": "A node is split although all the rows that reach it have the same label. "
    "Such a node is a leaf. Check too that each child is grown from its own rows.",
    "empty-side": "A split sends all its rows to one side. Each child must be grown from just the "
    "rows that reach it, and `feature` must number a column of the whole of `X`.",
    "not-best-threshold": "A threshold is not the best on its column for the rows that reach the "
    "node. Search those rows alone, and store the threshold as it was found.",
}

TREE_MISTAKES = (
    Mistake(
        "no-split-not-handled",
        "When the drawn columns are all constant, `best_split` gives `None`. The node is then "
        "a leaf.",
        raises="unpack non-iterable NoneType|'NoneType' object is not subscriptable",
    ),
    Mistake(
        "no-stop-on-constant-columns",
        "The function fails when a node's labels are mixed but its drawn columns are "
        "constant. There is no split then, and the node is a leaf with the most common label.",
        raises="^(?!.*(negative|Cannot cast|invalid literal|string))",  # any but an error on labels
        needs=_has_equal_rows_of_mixed_labels,
        spares="tree",
    ),
    Mistake(
        "endless-recursion",
        "The recursion never ends. Each child must get only its own rows of `X` and `y`, "
        "which are fewer than its parent's. Rows with `x <= threshold` go left, and all the "
        "others go right.",
        raises="RecursionError",
    ),
    Mistake(
        "empty-child",
        "A child is grown from no rows at all. Rows with `x <= threshold` go left, those "
        "equal to it included, and `feature` must number a column of the whole of `X`.",
        raises=r"empty sequence|zero-size|iterable argument is empty"
        r"|with size 0|index out of range\n.*most_common",
    ),
    Mistake(
        "no-limit-not-handled",
        "`max_depth` may be `None`, for no limit, which cannot be compared or counted down.",
        raises="NoneType' and 'int|int' and 'NoneType",
    ),
    Mistake(
        "none-as-depth-zero",
        "With `max_depth=None` the tree is a single leaf, but None means no limit. `not "
        "max_depth` is true both for None and for 0, so compare with 0 itself.",
        when=_is_one_leaf,
        spares="nodes",
        needs=lambda max_depth=None: max_depth is None,
    ),
    Mistake(
        "zero-as-no-limit",
        "With `max_depth=0` the tree still grows. `if max_depth` is false both for 0 and for "
        "None, so test for None itself.",
        when=_at_wrong_node("too-deep", lambda wrong, case: case.inputs["max_depth"] == 0),
    ),
    Mistake(
        "sides-swapped",
        "The children are the wrong way round. Rows with `x <= threshold` belong to `left`.",
        when=_is_right_once(mirrored),
    ),
    Mistake(
        "less-than",
        "Rows that equal a threshold are given to the right child. They go left: the test is "
        "`x <= threshold`, as in `best_split`.",
        when=_sends_equal_rows_right,
    ),
    Mistake(
        "column-zero-refused",
        "No node ever splits on column 0. `if not feature` takes that column for no split: "
        "compare with None itself.",
        when=_avoids_column_zero,
    ),
    Mistake(
        "always-a-leaf",
        "Every tree is a single leaf, although its labels are mixed. Print each condition for "
        "stopping, and see which is true at the root.",
        when=_is_one_leaf,
    ),
    Mistake(
        "too-shallow",
        "A node that could be split is left as a leaf, short of `max_depth`. The root has "
        "depth 0, so `max_depth=1` allows one split, and each level uses up 1.",
        when=_at_wrong_node("stops-early", lambda wrong, case: case.inputs["max_depth"]),
    ),
    Mistake(
        "limit-without-being-asked",
        "The tree stops growing at some depth although `max_depth` is None. There is no limit "
        "then.",
        when=_at_wrong_node("stops-early", lambda wrong, case: len(wrong.path) >= 3),
        spares="tree",
        needs=lambda y: len(y) > 5,
    ),
    Mistake(
        "stops-at-zero-gain",
        "A node is left as a leaf because its best gain is 0. Such a split can make good ones "
        "possible, so it is still made.",
        when=_at_wrong_node(
            "stops-early", lambda wrong, case: gain_table(wrong.X, wrong.y).max() < TIE
        ),
    ),
    Mistake(
        "stops-at-few-rows",
        "A small node with mixed labels is left as a leaf. Two rows with two different labels "
        "are enough to split, so check each condition for stopping.",
        when=_at_wrong_node("stops-early", lambda wrong, case: len(wrong.y) <= 4),
    ),
    Mistake(
        "position-not-column",
        "`feature` is a position among the drawn columns. It must number a column of the "
        "whole of `X`.",
        when=_numbers_drawn_columns,
    ),
    Mistake(
        "first-row-labels-leaf",
        "A mixed leaf takes the label of its first row. It should take the most common.",
        when=_label_is(lambda y: y[:1]),
    ),
    Mistake(
        "count-labels-leaf",
        "A leaf holds the count of its most common label, or that label's position in a list. "
        "It should hold the label itself.",
        when=_label_is(_count_and_position),
    ),
    Mistake(
        "rarest-labels-leaf",
        "A mixed leaf takes its rarest label, or simply its smallest or its largest. It "
        "should take the most common.",
        when=_label_is(lambda y: (min(y, key=y.tolist().count), min(y), max(y))),
    ),
    Mistake(
        "unusual-labels",
        "The tree fails on negative or string labels. A label cannot be an array index, as in "
        "`np.bincount`, or be converted with `int`.",
        only="leaves",
        needs=lambda y: has_unusual_labels(y),
    ),
    NOT_A_NODE,
    *Mistake.named(_NAMED_BY_JUDGE),
)
