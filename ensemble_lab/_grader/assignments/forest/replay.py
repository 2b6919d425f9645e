"""Judging a tree by sending its training rows down it, whatever draws and tie-breaks made it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.assignments.forest.gains import TIE, as_split, column_working, gain_table
from ensemble_lab._grader.judging.compare import brief, show
from ensemble_lab._grader.judging.question import Failure
from ensemble_lab.trees.impurity import entropy

Tree = dict[str, Any]

_SPLIT_KEYS = {"feature", "threshold", "left", "right"}
_FORM = '{"label": ...} or {"feature": ..., "threshold": ..., "left": ..., "right": ...}'
#: The most lines of a drawing, and the most rows of a node whose splits are worked through.
_MOST_LINES = 20
_MOST_ROWS = 10


class WrongNode(NamedTuple):
    """The first node, level by level, that the rows reaching it cannot have made."""

    path: tuple[str, ...]  # "left" and "right", from the root
    node: Any
    X: np.ndarray
    y: np.ndarray
    expected: str
    actual: str
    mistake: str


#: What was expected of a node, what it is, and the mistake's id.
_Fault = tuple[str, str, str]


def is_leaf(node: Any) -> bool:
    """Whether the node is a leaf of the right form."""
    return (
        isinstance(node, dict)
        and "feature" not in node
        and isinstance(node.get("label"), int | float | str)
    )


def split_of(node: Any, n_columns: int) -> tuple[int, float] | None:
    """The node's feature and threshold, if it is a split of the right form."""
    if isinstance(node, dict) and node.keys() >= _SPLIT_KEYS and "label" not in node:
        return as_split([node["feature"], node["threshold"]], n_columns)
    return None


def _judge_leaf(label: Any, X: np.ndarray, y: np.ndarray, may_split: bool) -> _Fault | None:
    labels = y.tolist()
    most_common = max(labels, key=labels.count)
    if labels.count(label) < labels.count(most_common):
        return f"the label {most_common!r}", f"the label {show(label)}", "leaf-label"
    # A constant column may have been drawn. How often that happens is judged with the draw.
    if may_split and len(set(labels)) > 1 and not (X[0] == X).all(axis=0).any():
        return "a split", "a leaf", "stops-early"
    return None


def _judge_split(
    split: tuple[int, float], X: np.ndarray, y: np.ndarray, may_split: bool
) -> _Fault | None:
    feature, threshold = split
    words = f"the split X[:, {feature}] <= {threshold:g}"
    if (y == y[0]).all():
        return "a leaf", words, "splits-pure-node"
    if not may_split:
        return "a leaf, because this is at max_depth", words, "too-deep"
    gains = gain_table(X[:, [feature]], y)[:, 0]
    own = gains[np.count_nonzero(X[:, feature] <= threshold)]
    if own == -np.inf:
        return "a split that sends some of its rows to each side", words, "empty-side"
    if own < gains.max() - TIE:
        expected = f"a gain of {gains.max():.4f} on column {feature}"
        return expected, f"{words}, which gains {max(own, 0):.4f}", "not-best-threshold"
    return None


def first_wrong(tree: Any, X: np.ndarray, y: np.ndarray, max_depth: int | None) -> WrongNode | None:
    """The first node that cannot have grown on these rows, if there is one.

    Which column a split uses depends on the draw, and is judged elsewhere, over many trees.
    """
    waiting: list[tuple[Any, np.ndarray, tuple[str, ...]]] = [(tree, np.arange(len(y)), ())]
    for node, rows, path in waiting:
        may_split = max_depth is None or len(path) < max_depth
        if is_leaf(node):
            fault = _judge_leaf(node["label"], X[rows], y[rows], may_split)
        elif split := split_of(node, X.shape[1]):
            fault = _judge_split(split, X[rows], y[rows], may_split)
            left = X[rows, split[0]] <= split[1]
            waiting.append((node["left"], rows[left], (*path, "left")))
            waiting.append((node["right"], rows[~left], (*path, "right")))
        else:
            fault = _FORM, show(node), "not-a-node"
        if fault:
            return WrongNode(path, node, X[rows], y[rows], *fault)
    return None


def _drawing(
    node: Any, X: np.ndarray, y: np.ndarray, wrong: WrongNode, path: tuple[str, ...] = ()
) -> Iterator[str]:
    """A line for each node, with the labels that reach it. Far branches are cut short."""
    split = split_of(node, X.shape[1])
    if split:
        text = f"X[:, {split[0]}] <= {split[1]:g}"
    else:
        text = f"leaf {show(node['label'])}" if is_leaf(node) else show(node)[:60]
    line = f"{'    ' * len(path)}{path[-1] if path else 'root'}: {text}   (labels {brief(y)})"
    yield f"{line}   <-- the first wrong node" if path == wrong.path else line
    if split and len(path) > 2 and path != wrong.path[: len(path)]:
        yield "    " * (len(path) + 1) + "..."
    elif split:
        left = X[:, split[0]] <= split[1]
        for side, rows in ("left", left), ("right", ~left):
            yield from _drawing(node[side], X[rows], y[rows], wrong, (*path, side))


def _node_working(wrong: WrongNode, max_depth: int | None) -> Iterator[str]:
    path, node, X, y = wrong[:4]
    labels, counts = np.unique(y, return_counts=True)
    yield f"the marked node is at depth {len(path)}, and max_depth is {max_depth}"
    yield f"its labels: {brief(labels)}, counts {brief(counts)}, entropy {brief(entropy(y))}"
    if len(labels) == 1 or len(path) == max_depth:
        yield f"so it is a leaf, with the label {brief(labels[counts.argmax()])}"
    elif len(y) <= _MOST_ROWS:
        split = split_of(node, X.shape[1])
        for column in [split[0]] if split else range(min(X.shape[1], 2)):
            yield from column_working(X, y, column)


def replay(
    tree: Any, X: np.ndarray, y: np.ndarray, max_depth: int | None, name: str = "tree"
) -> Failure | None:
    """Why `tree` cannot have grown on these rows, if it cannot, with a drawing of it."""
    wrong = first_wrong(tree, X, y, max_depth)
    if wrong is None:
        return None
    where = name + "".join(f'["{side}"]' for side in wrong.path)
    lines = list(_drawing(tree, X, y, wrong))
    marked = next(i for i, line in enumerate(lines) if line.endswith("wrong node"))
    return Failure(
        f"at {where}: {wrong.expected}",
        wrong.actual,
        wrong.mistake,
        working="\n".join(_node_working(wrong, max_depth)),
        drawing="\n".join(lines[: max(_MOST_LINES, marked + 1)]),
    )


def nodes(tree: Tree) -> Iterator[Tree]:
    """Every node of a tree."""
    yield tree
    if "label" not in tree:
        yield from nodes(tree["left"])
        yield from nodes(tree["right"])


def altered(tree: Tree, change: Callable[[Tree], Tree]) -> Tree:
    """The tree in which every split takes the keys that `change` gives for it."""
    if "label" in tree:
        return tree
    split = tree | change(tree)
    return split | {side: altered(split[side], change) for side in ("left", "right")}


def mirrored(tree: Tree) -> Tree:
    """The tree with the children of every split exchanged."""
    return altered(tree, lambda split: {"left": split["right"], "right": split["left"]})


def made_strict(tree: Tree) -> Tree:
    """The tree that sends rows left where this one would if it asked `x < threshold`."""
    return altered(tree, lambda split: {"threshold": split["threshold"] - 1e-6})
