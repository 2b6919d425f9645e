"""`predict_forest`, which can go wrong in all the ways that a majority vote can."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.forest.predict_tree import draw_rows, draw_tree, pruned, split
from ensemble_lab._grader.assignments.forest.replay import Tree
from ensemble_lab._grader.assignments.voting.vote_mistakes import VOTE_MISTAKES, VOTE_TERMS
from ensemble_lab._grader.judging.compare import brief, differs, same
from ensemble_lab._grader.judging.formulas import either
from ensemble_lab._grader.judging.labels import draw_labels, is_tied, tally, wins_vote
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab._grader.judging.shrinking import Inputs, cut, shrinker, subsets
from ensemble_lab.forest import predict_forest
from ensemble_lab.trees import predict_tree


def _votes(trees: list[Tree], X: np.ndarray) -> np.ndarray:
    return np.array([predict_tree(tree, X) for tree in trees])


def _forest_case(criterion: str, trees: list[Tree], X: Any) -> Case:
    X = np.array(X, dtype=float)
    return Case(criterion, {"trees": trees, "X": X}, predict_forest(trees, X))


def _forest_cases(rng: Generator) -> Iterator[Case]:
    def case(criterion: str, kind: str, n_trees: int, n_rows: int, tied: bool = False) -> Case:
        labels = draw_labels(kind, 4, rng)
        depth = 2 if n_rows > 2 else 1
        trees = [draw_tree(rng, rng.permutation(labels), depth) for _ in range(n_trees)]
        pool = draw_rows(rng, 3 * n_rows, depth)
        order = np.argsort(is_tied(_votes(trees, pool)) != tied, kind="stable")
        return _forest_case(criterion, trees, pool[order[:n_rows]])

    for kind in "classes", "integers", "strings":
        yield case(kind, kind, 3, 2)
        yield case(kind, kind, 7, 20)
    # The most common label has under half of the votes, and is neither first, last nor central.
    a, b, c, d = np.roll(np.arange(4), int(rng.integers(4))).tolist()
    stumps = [split(0, 0.5, vote, (vote + 2) % 4) for vote in (b, a, c, a, d)]
    yield _forest_case("classes", stumps, [[0], [1]])
    yield case("edges", "classes", 1, 3)
    yield case("edges", "classes", 3, 1)
    yield case("edges", "classes", 2, 6, tied=True)


def _judge_forest(case: Case, value: Any) -> Failure | None:
    if same(value, case.expected) or wins_vote(value, _votes(**case.inputs)):
        return None
    return differs(case.expected, value)


def _vote_mistake(mistake: Mistake) -> Mistake:
    """A mistake in `majority_vote`, made on the trees' votes."""
    words = mistake.words.replace("Each row of `votes`", "In a table of votes each row")
    mistake = copy(mistake)
    mistake.words = words.replace("`votes`", "The table of votes").replace("model", "tree")
    mistake.section = "majority-vote"
    return mistake


def _smaller_forest(inputs: Inputs) -> Iterator[Inputs]:
    """Fewer trees, one tree pruned, or every tree cut down to the leaf that one row reaches."""
    trees, X = inputs.values()
    yield from ({"trees": [trees[i] for i in kept]} for kept in subsets(len(trees)))
    for i, tree in enumerate(trees):
        yield from ({"trees": [*trees[:i], less, *trees[i + 1 :]]} for less in pruned(tree))
    for votes in _votes(trees, X[:4]).T:
        yield {"trees": [{"label": vote} for vote in votes.tolist()]}


def _is_allowed(case: Case) -> bool:
    return case.criteria == "edges" or not is_tied(_votes(**case.inputs)).any()


def _working(trees: list[Tree], X: np.ndarray) -> Iterator[str]:
    for row, votes in enumerate(_votes(trees, X).T):
        yield f"row {row}: the trees predict {brief(votes)}: {tally(votes)}"


PREDICT_FOREST = Question(
    "predict_forest",
    "forest",
    (
        Criterion("classes", "the most common of the trees' labels, for classes 0, 1, 2, ...", 5),
        Criterion("integers", "labels that are any integers, negative too", 1.5),
        Criterion("strings", "labels that are strings", 1.5),
        Criterion("edges", "ties, one tree and one row", 1),
    ),
    _forest_case("classes", [split(0, t, 0, 1) for t in (1.5, 2.5, 3.5)], [[1], [2], [3], [4]]),
    _forest_cases,
    _judge_forest,
    (
        Mistake(
            "no-vote",
            "The result holds every tree's labels. They still have to vote, row by row.",
            lambda votes: either(votes, votes.T),
        ),
        # No forest here has enough trees to overflow a count.
        *(_vote_mistake(each) for each in VOTE_MISTAKES if each.id != "counter-overflows"),
    ),
    shrink=shrinker(predict_forest, _smaller_forest, cut(X=0), allowed=_is_allowed),
    working=_working,
    terms=VOTE_TERMS | {"votes": _votes},
)
