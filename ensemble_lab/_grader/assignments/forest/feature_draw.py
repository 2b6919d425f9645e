"""Judging how `grow_tree` draws its features.

A tree does not record what was drawn. So the draw is judged from many tiny trees, on tables whose
chosen columns give it away.
"""

from dataclasses import replace
from math import comb
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.forest.gains import gain_table
from ensemble_lab._grader.judging.chance import believable
from ensemble_lab._grader.judging.compare import show
from ensemble_lab._grader.judging.question import Case, Failure, Mistake
from ensemble_lab._grader.judging.sampling import GENERATOR_IGNORED, not_repeatable

ONCE_A_TREE = Mistake(
    "drawn-once-a-tree",
    "The features are drawn once for the whole tree, or every node repeats the same draw. Each "
    "node makes a fresh draw from all the columns.",
    section="feature-draw",
)


def _chances(d: int, k: int) -> np.ndarray:
    """For d columns in rising order of gain, the chance that each is the best of k drawn."""
    return np.array([comb(worse, k - 1) for worse in range(d)]) / comb(d, k)


def _likeliest_draw(counts: np.ndarray, k: int) -> str:
    """The wrong way of drawing that best accounts for how often each column was chosen."""
    d = len(counts)
    ways = [("too-many-features", _chances(d, more)) for more in range(k + 1, d + 1)]
    ways += [("too-few-features", _chances(d, fewer)) for fewer in range(1, k)]
    ways += [("with-replacement", np.diff((np.arange(d + 1) / d) ** k))]
    fitting = [
        (float(counts @ np.log(chances + 1e-300)), mistake)
        for mistake, chances in ways
        if all(believable(n, counts.sum(), p) for n, p in zip(counts, chances, strict=True))
    ]
    return max(fitting)[1] if fitting else "draw-not-uniform"


def _judge_constant_draw(roots: np.ndarray, k: int, name: str = "roots") -> Failure | None:
    """Of two columns the first is constant, so a node is a leaf if it draws that one alone."""
    leaves = np.count_nonzero(roots == -1)
    chance = 0.5 if k == 1 else 0.0
    if believable(leaves, len(roots), chance) and np.isin(roots, (-1, 1)).all():
        return None
    expected = f"about {chance * len(roots):.0f} of {len(roots)} {name} to draw column 0 alone"
    actual = f"{leaves} leaves, and {np.count_nonzero(roots == 1)} splits on column 1"
    mistake = "draws-again" if (roots == 1).all() else None
    return Failure(f"{expected}, and so be leaves", actual, mistake, bool((roots >= 0).any()))


def judge_draw(case: Case, value: Any) -> Failure | None:
    X, y, k = (case.inputs[name] for name in ("X", "y", "max_features"))
    n = case.options["repeats"]
    roots = value[:, 0]
    if (X[:, 0] == X[0, 0]).all():
        return _judge_constant_draw(roots, k)
    counts = (roots[:, None] == np.arange(X.shape[1])).sum(axis=0)
    chances = _chances(X.shape[1], k)
    if counts.sum() != n:
        return Failure(f"{n} roots that are splits", f"{counts.sum()} of them", tried=False)
    if all(believable(count, n, p) for count, p in zip(counts, chances, strict=True)):
        return None
    gains = show(gain_table(X, y).max(axis=0).round(2))
    expected = f"as the columns gain {gains}, each at the root about this often:"
    # Few trees can show that the draw is wrong, but not how.
    mistake = _likeliest_draw(counts, k) if k < X.shape[1] else None
    return Failure(f"{expected}\n{show((n * chances).round())}", show(counts), mistake)


def _judge_children(value: np.ndarray, k: int) -> Failure | None:
    """On the same two columns, a child has to draw as its root does, if the root draws rightly."""
    if _judge_constant_draw(value[:, 0], k):
        return None
    for side in value[value[:, 0] == 1, 1:].T:
        if failure := _judge_constant_draw(side, k, "children"):
            if (value[:, 1:] == -1).all():
                return replace(failure, mistake=None, tried=False)
            return replace(failure, mistake="draw-size-changes")
    return None


def judge_nodes(case: Case, value: Any) -> Failure | None:
    """With one of two columns drawn, any two nodes agree half of the time."""
    n = case.options["repeats"]
    if "draw" in case.criteria:
        return _judge_children(value, case.inputs["max_features"])
    if value.shape != (n, 3) or not np.isin(value, (0, 1)).all():
        return Failure(f"{n} trees with three splits each", "some with fewer", tried=False)
    root, left, right = value.T
    for words, agree in (
        ("the root and its left child", root == left),
        ("the root and its right child", root == right),
        ("the root's two children", left == right),
    ):
        if not believable(agree.sum(), n, 0.5):
            mistake = "drawn-once-a-tree" if (value == root[:, None]).all() else "draws-linked"
            expected = f"{words} to use the same column in about {n // 2} of {n} trees"
            return Failure(expected, f"in {agree.sum()} of them", mistake)
    return None


def judge_generator(case: Case, runs: Any) -> Failure | None:
    """Trees whose roots are all leaves do not show what was drawn."""
    failure = not_repeatable(runs)
    return failure and replace(failure, tried=bool(np.max(runs) >= 0))


def _runs(case: Case, value: Any) -> Any:
    return value if case.criteria == "generator" else [value]


_NAMED_BY_JUDGE = {
    "draw-size-changes": "Nodes below the root do not draw as it does. Pass both children the same "
    "`max_features`, and all the columns.",
    "draws-linked": "One node's draw depends on another's. Every node draws again from all the "
    "columns, even one used higher up, and all use the same `rng`.",
    "too-few-features": "Poor columns win too often. Draw `max_features` different columns, and "
    "take the best split among them all.",
    "with-replacement": "Poor columns win too often, just as they do when a column can be drawn "
    "twice. Unlike the rows of a bootstrap, features are drawn without replacement.",
    "draw-not-uniform": "Some columns are chosen far too seldom, or never. Draw at random from all "
    "of them: every column, the last included, needs the same chance to be drawn, and `feature` "
    "must number a column of the whole of `X`.",
    "draws-again": "A node whose drawn columns are constant goes on to try others. Some libraries "
    "do that, but under this contract the node is a leaf.",
}

DRAW_MISTAKES = (
    ONCE_A_TREE,
    GENERATOR_IGNORED,
    Mistake(
        "too-many-features",
        "The same column wins too often, so the trees come out alike. More than `max_features` "
        "columns are searched, or they are not drawn from the `rng` that is passed in.",
        when=lambda case, value: (
            case.criteria in ("nodes", "generator")
            and all((features == features[0]).all() for features in _runs(case, value))
            and np.min(value) >= 0
        ),
        section="feature-draw",
    ),
    Mistake(
        "draw-from-rows",
        "A column is asked for that the table does not have. Are the features drawn from the "
        "number of rows? The number of columns is `X.shape[1]`.",
        raises="out of bounds for axis 1",
        section="feature-draw",
    ),
    *Mistake.named(_NAMED_BY_JUDGE, section="feature-draw"),
)
