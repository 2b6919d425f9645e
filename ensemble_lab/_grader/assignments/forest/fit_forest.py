"""`fit_forest`, judged by its samples, by replaying its trees, and on mostly empty tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from math import comb, isqrt
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.feature_draw import ONCE_A_TREE
from ensemble_lab._grader.assignments.forest.replay import first_wrong, replay
from ensemble_lab._grader.assignments.forest.tree_mistakes import NOT_A_NODE
from ensemble_lab._grader.judging.chance import believable
from ensemble_lab._grader.judging.compare import as_indices, brief
from ensemble_lab._grader.judging.labels import draw_labels
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.sampling import (
    BOOTSTRAP_MISTAKES,
    malformed_sample,
    not_bootstraps,
    not_repeatable,
)
from ensemble_lab._grader.judging.shrinking import choose, cut, rank, relabel, shrinker


def _case(criterion: str, probe: str, seed: Any, **inputs: Any) -> Case:
    table = "" if "X" in inputs else "X = np.zeros((len(y), d))\nX[:, useful] = y[:, None]\n"
    call = f"{table}fit_forest(X, y, n_trees, np.random.default_rng({seed}))"
    return Case(criterion, inputs, None, f"forest.{probe}", {"seed": int(seed)}, call)


def _cases(rng: Generator) -> Iterator[Case]:
    seeds = iter(rng.integers(100_000, size=12))
    for n, d, n_trees, kind in (3, 1, 1, "classes"), (6, 2, 3, "integers"), (12, 5, 3, "strings"):
        X = rng.permutation(n * d).reshape(n, d) / 2
        y = rng.permutation(np.resize(draw_labels(kind, 3, rng), n))
        yield _case("trees", "forest", next(seeds), X=X, y=y, n_trees=n_trees)
    X, y = np.c_[:90.0], np.arange(90) % 2  # a lopsided tree, so that a limit on depth shows
    yield _case("trees", "forest", next(seeds), X=X, y=y, n_trees=1)
    for n, n_trees in (4, 120), (400, 3):
        y = np.arange(n) * 2 // n
        yield _case("bootstraps", "samples", next(seeds), X=np.ones((n, 1)), y=y, n_trees=n_trees)
    # Only a wide table tells the square root of d from its logarithm in so few trees.
    for criterion, probe, n_rows, n_classes, d, n_useful, n_trees in (
        ("features", "sparse_forest", 8, 2, 1000, 40, 150),
        ("features", "sparse_forest", 8, 8, 9, 1, 100),
        ("generator", "reseeded_forests", 30, 2, 12, 2, 48),
    ):
        gap = d // n_useful
        useful = np.arange(rng.integers(gap), d, gap)
        y = rng.permutation(n_rows) % n_classes
        yield _case(criterion, probe, next(seeds), y=y, d=d, useful=useful, n_trees=n_trees)


def _miscounted(case: Case, **lists: Any) -> Failure | None:
    n_trees = case.inputs["n_trees"]
    if all(len(items) == n_trees for items in lists.values()):
        return None
    actual = " and ".join(f"{len(items)} {name}" for name, items in lists.items())
    return Failure(f"{n_trees} trees and {n_trees} samples", actual, "wrong-count")


def _tree_mistake(failure: Failure, tree: Any, X: np.ndarray, y: np.ndarray, rows: Any) -> str:
    """What a tree did grow on, given that it does not fit its sample."""

    def fits(X: np.ndarray, y: np.ndarray) -> bool:
        return len(X) == len(y) and first_wrong(tree, X, y, None) is None

    if failure.mistake == "not-a-node":
        return "not-a-node"
    if fits(X, y):
        return "trained-on-everything"
    if fits(X[rows], y) or fits(X, y[rows]):
        return "one-of-two-sampled"
    if failure.mistake == "stops-early":
        return "stops-early"
    if fits(X[np.unique(rows)], y[np.unique(rows)]):
        return "trained-on-distinct-rows"
    d = X.shape[1]
    choices = (columns for k in (isqrt(d), isqrt(d) + 1) for columns in permutations(range(d), k))
    if any(fits(X[rows][:, columns], y[rows]) for columns in choices):
        return "columns-cut-out"
    return "tree-not-from-sample"


def _judge_trees(case: Case, value: Any) -> Failure | None:
    trees, samples = value
    X, y = case.inputs["X"], case.inputs["y"]
    if len(samples) and all(isinstance(sample, dict) for sample in samples):
        return Failure("the trees, and then the samples", "the trees second", "swapped")
    if failure := _miscounted(case, trees=trees, samples=samples):
        return failure
    for i, (tree, sample) in enumerate(zip(trees, samples, strict=True)):
        rows = as_indices(sample)
        size = len(y) if rows is None else max(len(rows), 1)  # the size has its own criterion
        if failure := malformed_sample(sample, len(y), size):
            return failure
        if failure := replay(tree, X[rows], y[rows], None, f"trees[{i}]"):
            return replace(
                failure,
                mistake=_tree_mistake(failure, tree, X, y, np.asarray(sample)),
                working=f"samples[{i}] is {brief(rows)}\n{failure.working}",
            )
    return None


def _judge_bootstraps(case: Case, samples: Any) -> Failure | None:
    n = len(case.inputs["y"])
    return _miscounted(case, samples=samples) or not_bootstraps(samples, n, n)


def _judge_features(case: Case, value: Any) -> Failure | None:
    """A mixed node of a sparse forest splits with a chance that depends only on the draw's size."""
    y, d, useful, _ = case.inputs.values()
    if failure := _miscounted(case, trees=value["splits"], samples=value["samples"]):
        return failure
    labels = y[value["samples"]]
    splits = value["splits"]
    left = labels <= value["thresholds"][:, None]

    def is_mixed(reach: np.ndarray) -> np.ndarray:
        return np.where(reach, labels, -1).max(axis=1) > np.where(reach, labels, len(y)).min(axis=1)

    roots = splits[is_mixed(left | ~left), 0]
    children = splits[:, 1:][np.c_[is_mixed(left), is_mixed(~left)] & splits[:, :1]]
    sizes = isqrt(d), isqrt(d) + 1
    chances = [1 - comb(d - len(useful), k) / comb(d, k) for k in sizes]
    for name, nodes in ("roots", roots), ("children of roots", children):
        if not any(believable(nodes.sum(), len(nodes), chance) for chance in chances):
            if nodes.mean() < chances[0]:
                mistake = "too-few-features"
            else:
                mistake = "too-many-features" if name == "roots" else "drawn-once-a-tree"
            expected = (
                f"of {len(nodes)} {name} with mixed labels, about {chances[0] * len(nodes):.0f} "
                f"to find a useful column\namong {sizes[0]} drawn, and so to split"
            )
            return Failure(expected, f"{nodes.sum()} of them split", mistake)
    return None


def _judge_generator(case: Case, runs: Any) -> Failure | None:
    """The rows and the features each have to follow the seed. Which nodes split has no ties."""
    rows = not_repeatable([run["samples"] for run in runs])
    roots = [run["splits"][:, 0] for run in runs]
    if rows or np.all(roots):  # drawing every column is another criterion's business
        return rows
    failure = not_repeatable(roots)
    return failure and replace(failure, expected=f"in which roots split, {failure.expected}")


def _working(*inputs: Any) -> Iterator[str]:
    if len(inputs) == 3:
        X, y, n_trees = inputs
        d, useful = X.shape[1], None
    else:
        y, d, useful, n_trees = inputs
    n, k = len(y), isqrt(d)
    yield f"each of the {n_trees} trees gets a new sample: {n} draws from the rows 0 to {n - 1}"
    yield f"the root of {d} is {brief(d**0.5)}, so each node draws about {k} of the {d} columns"
    if useful is not None:
        chance = 1 - comb(d - len(useful), k) / comb(d, k)
        yield f"with {len(useful)} useful, such a draw holds one with chance {brief(chance)}"


_SHRINK_TABLE = shrinker(
    None, cut(3, X=0, y=0), cut(1, X=1), choose("n_trees", 1, 2), rank("X"), relabel("y")
)


def _shrink(case: Case) -> list[Case]:
    """Only replayed trees can be shrunk: a count of draws needs its own table."""
    return _SHRINK_TABLE(case) if case.criteria == "trees" else []


_NAMED_BY_JUDGE = {
    "swapped": "The list of trees comes first, and the list of samples second.",
    "wrong-count": "There must be `n_trees` trees and as many samples. Check the loop's range, and "
    "that the `return` comes after the loop.",
    "trained-on-everything": "A tree is grown on the whole data set, not on its sample.",
    "one-of-two-sampled": "Only one of `X` and `y` is sampled, so rows get other rows' labels. "
    "Index both with the same sample.",
    "trained-on-distinct-rows": "A tree is grown on each drawn row only once. A row that was drawn "
    "twice must be there twice.",
    "tree-not-from-sample": "A tree does not fit the rows in its sample. Use one set of indices, "
    "repeats included, for `X`, for `y` and for the record, and give the tree all the columns.",
    "stops-early": "A tree is cut short. A forest's trees have no limit on depth, because the vote "
    "lowers their variance.",
}

FIT_FOREST = Question(
    "fit_forest",
    "forest",
    (
        Criterion("trees", "tree t is fully grown on the rows in samples[t]", 3),
        Criterion("bootstraps", "each sample is a new bootstrap of n rows", 2.5, _judge_bootstraps),
        Criterion("features", "each node draws about sqrt(d) features", 2.5, _judge_features),
        Criterion("generator", "the rows and features are drawn from rng", 1, _judge_generator),
    ),
    _case("trees", "forest", 0, X=np.c_[1.0:5], y=np.array([0, 0, 1, 1]), n_trees=2),
    _cases,
    _judge_trees,
    (
        Mistake(
            "columns-cut-out",
            "A tree is grown on a few columns cut out of `X`, so its features have the wrong "
            "numbers. Give it all the columns: each node makes its own draw.",
            section="feature-draw",
        ),
        Mistake(
            "no-features-drawn",
            "On a table with very few columns the tree is a single leaf. Does the number of "
            "features to draw come out as 0? It should be about the square root of d, and at "
            "least 1.",
            when=lambda value: "label" in value[0][0],
            needs=lambda X: X.shape[1] < 3,
            section="feature-draw",
        ),
        *Mistake.named(_NAMED_BY_JUDGE),
        NOT_A_NODE,
        Mistake(
            "too-many-features",
            "Nodes find useful columns too often, so they draw more than about sqrt(d), or all "
            "trees draw alike. With every column drawn, a forest is only bagged trees.",
            section="feature-draw",
        ),
        Mistake(
            "too-few-features",
            "Nodes find useful columns too seldom, so they draw fewer than about sqrt(d), or all "
            "trees draw alike. Here d is the number of columns, not of rows.",
            section="feature-draw",
        ),
        Mistake(
            "size-not-whole",
            "The number of features to draw must be an integer, and `np.sqrt`, `np.round` and "
            "`np.floor` all give floats.",
            raises="integer.*(float|[0-9]\\.[0-9])|float.*integer|slice indices",
            section="feature-draw",
        ),
        ONCE_A_TREE,
        *BOOTSTRAP_MISTAKES,
    ),
    shrink=_shrink,
    working=_working,
    returns="a pair: the list of trees, and the list of their samples",
)
