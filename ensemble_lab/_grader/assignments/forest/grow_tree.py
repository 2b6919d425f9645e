"""`grow_tree`, whose trees are replayed and whose draws are counted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.feature_draw import (
    DRAW_MISTAKES,
    judge_draw,
    judge_generator,
    judge_nodes,
)
from ensemble_lab._grader.assignments.forest.gains import column_working, gain_table
from ensemble_lab._grader.assignments.forest.replay import replay
from ensemble_lab._grader.assignments.forest.tree_mistakes import TREE_MISTAKES
from ensemble_lab._grader.judging.compare import brief
from ensemble_lab._grader.judging.labels import draw_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Question
from ensemble_lab._grader.judging.sampling import seeded_call
from ensemble_lab._grader.judging.shrinking import choose, cut, rank, relabel, shrinker


def _case(
    criteria: str,
    X: Any,
    y: Any,
    max_features: int,
    seed: Any,
    probe: str = "trees",
    repeats: int = 1,
    **depth: int | None,
) -> Case:
    inputs = {"X": np.array(X, dtype=float), "y": np.asarray(y), "max_features": max_features}
    call = f"grow_tree({', '.join(['X', 'y', 'max_features', 'rng', *depth])})"
    options: dict[str, Any] = {"seed": int(seed), "repeats": repeats}
    if probe == "features":
        options["paths"] = ["", "left", "right"] if depth["max_depth"] == 2 else [""]
    call = seeded_call(call, seed, repeats)
    return Case(criteria, inputs | depth, None, f"forest.{probe}", options, call)


def _mixed_table(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    return rng.permutation(30).reshape(10, 3) / 2 - 5, rng.permutation(10) % 3


def _graded_columns(d: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Columns of two values each, whose gains rise strictly from the first to the last."""
    rows = rng.permutation(2 * d)
    return (rows[:, None] <= np.arange(d)) * int(rng.integers(1, 9)), (rows < d).astype(int)


def _cases(rng: Generator) -> Iterator[Case]:
    seeds = iter(rng.integers(100_000, size=30))
    yield _case("tree", rng.permutation([[1], [2]]), [0, 1], 1, next(seeds))
    yield _case("tree", rng.permutation(4)[:, None], [0, 1, 2, 1], 1, next(seeds))
    yield _case("tree", *_mixed_table(rng), 2, next(seeds))
    X, y = _mixed_table(rng)
    yield _case("tree", X, y, 1, next(seeds), max_depth=None)
    # Four classes of two rows each need two levels on both sides, and eight rows need three.
    rows = rng.permutation(8)
    for max_depth in 0, 1, 2, 5, None:
        yield _case("depth", rows[:, None], rows // 2, 1, next(seeds), max_depth=max_depth)
    yield _case("depth", rows[:, None], rows, 1, next(seeds), max_depth=2)

    for kind in "integers", "strings":
        labels = np.sort(draw_labels(kind, 3, rng))
        yield _case("leaves", np.ones((4, 1)), labels[[0, 1, 1, 2]], 1, next(seeds))
        X = np.c_[[0, 0, 0, 0, 1, 1, 1, 2]]
        yield _case("leaves", X, labels[[1, 2, 2, 0, 1, 0, 0, 1]], 1, next(seeds))
    yield _case("leaves", [[3, 1]], [2], 1, next(seeds))
    yield _case("leaves", np.c_[[0, 0, 0, 0, 1, 1, 1]], [0, 0, 0, 1, 0, 0, 1], 1, next(seeds))
    square = rng.permutation([[0, 0], [0, 1], [1, 0], [1, 1]])
    yield _case("leaves", square, square.sum(axis=1) % 2, 2, next(seeds))
    # Alternating labels are peeled off one at a time, which shows any unasked limit on depth.
    yield _case("leaves", np.c_[:23], np.arange(23) % 2, 1, next(seeds))

    for d, k, repeats in (3, 1, 90), (3, 2, 90), (5, 5, 6):
        X, y = _graded_columns(d, rng)
        yield _case("draw", X, y, k, next(seeds), "features", repeats, max_depth=1)
    X = np.c_[np.zeros(4), :4]
    for k, repeats in (1, 120), (2, 16):
        yield _case("draw nodes", X, np.arange(4), k, next(seeds), "features", repeats, max_depth=2)
    X = np.c_[rng.permutation(4), rng.permutation(4)]
    yield _case("nodes", X, np.arange(4), 1, next(seeds), "features", 50, max_depth=2)
    # With one feature drawn there are no ties, which a correct answer may break at random.
    X = np.repeat([[0], [1]], 12, axis=1)
    yield _case("generator", X, [0, 1], 1, next(seeds), "reseeded_features", 12)


def _judge_tree(case: Case, value: Any) -> Failure | None:
    (tree,) = value
    return replay(tree, case.inputs["X"], case.inputs["y"], case.inputs.get("max_depth"))


def _is_one_tree(case: Case) -> bool:
    """Only a single tree can be shrunk: a count of draws needs its own table."""
    X, y, max_features, *_ = case.inputs.values()
    return case.probe == "forest.trees" and max_features <= X.shape[1] and len(set(y)) > 1


def _working(X: np.ndarray, y: np.ndarray, max_features: int, *_: Any) -> Iterator[str]:
    yield f"the root has the labels {brief(y)}, and draws {max_features} of {X.shape[1]} columns"
    if len(set(y)) == 1:
        yield "its labels are all the same, so it is a leaf"
    elif X.size <= 12:
        for column in range(X.shape[1]):
            yield from column_working(X, y, column)
    else:
        yield f"the best gain on each column: {brief(gain_table(X, y).max(axis=0))}"


GROW_TREE = Question(
    "grow_tree",
    "growing",
    (
        Criterion("tree", "each split is a best one on its column, down to pure leaves", 3),
        Criterion("depth", "stops at max_depth, and no sooner", 1.25),
        Criterion("leaves", "when else to stop, and the label of a mixed leaf", 1.25),
        Criterion("draw", "the best of max_features distinct random columns", 1.5, judge_draw),
        Criterion("nodes", "a fresh draw at every node", 1.25, judge_nodes),
        Criterion("generator", "the draws come from rng", 0.75, judge_generator),
    ),
    _case("tree", [[1], [2], [3], [4], [5]], [0, 0, 1, 1, 0], 1, 0),
    _cases,
    _judge_tree,
    (*TREE_MISTAKES, *DRAW_MISTAKES),
    shrinker(
        None,
        cut(3, X=0, y=0),
        cut(1, X=1),
        choose("max_features", 1),
        rank("X"),
        relabel("y"),
        allowed=_is_one_tree,
    ),
    _working,
    returns="a tree of nested dicts",
)
