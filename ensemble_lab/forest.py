"""Random forests and extra trees: bagged trees, made less alike by chance at every split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.bagged import Bagged
from ensemble_lab._engine.estimator.arguments import training_set
from ensemble_lab._engine.estimator.draws import Sampler
from ensemble_lab._engine.estimator.validation import Array, check_integer
from ensemble_lab._engine.estimator.weighting import ClassWeight, class_weights
from ensemble_lab._engine.trees.engine import MaxFeatures, member_leaves
from ensemble_lab.bagging import BaggedClassifier, BaggedRegressor
from ensemble_lab.bootstrap import bootstrap_indices
from ensemble_lab.trees import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    grow_tree,
    predict_tree,
)
from ensemble_lab.trees.growing import Node
from ensemble_lab.voting import majority_vote

__all__ = [
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "fit_forest",
    "predict_forest",
]


def fit_forest(
    X: ArrayLike, y: ArrayLike, n_trees: int, rng: np.random.Generator
) -> tuple[list[Node], list[Array]]:
    """`(trees, samples)`: each tree, and the row indices of the bootstrap sample that it saw.

    The number of columns that a node draws is the square root of their number, rounded down.
    """
    X, y = training_set(X, y)
    check_integer("n_trees", n_trees)

    max_features = math.isqrt(X.shape[1])
    trees = []
    samples = []
    for _ in range(n_trees):
        rows = bootstrap_indices(len(y), rng)
        trees.append(grow_tree(X[rows], y[rows], max_features, rng))
        samples.append(rows)
    return trees, samples


def predict_forest(trees: Sequence[Node], X: ArrayLike) -> Array:
    """The trees' majority vote on each row of X. A tie goes to the label that sorts first."""
    return majority_vote([predict_tree(tree, X) for tree in trees])


@dataclass(eq=False, repr=False, kw_only=True)
class _Forest(Bagged):
    """Bagging that takes its trees' parameters as its own."""

    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_leaf_nodes: int | None = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    _splitter: ClassVar[str] = "best"

    def _member(self) -> Any:
        tree = (
            DecisionTreeClassifier if isinstance(self, BaggedClassifier) else DecisionTreeRegressor
        )
        shared = {each.name for each in fields(tree)} - {"splitter", "random_state", "class_weight"}
        return tree(splitter=self._splitter, **{name: getattr(self, name) for name in shared})

    def apply(self, X: Any) -> Array:
        """The number of the leaf that each row reaches in each tree, shape (rows, trees)."""
        self._check_has_members()
        return member_leaves(self, self.estimators_, X)


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestClassifier(_Forest, BaggedClassifier):
    """Bagged trees in which each split sees only `max_features` features, drawn afresh.

    The trees take the parameters and the tables of `DecisionTreeClassifier`. The other parameters
    and the attributes are those of `BaggingClassifier`: `voting="hard"` is the majority vote, and
    `"soft"` averages the trees' probabilities. The two differ only where leaves are not pure.

    `class_weight` is a dict from labels to weights, or `"balanced"` to give all classes the same
    total. A row's chance of being drawn into a bootstrap sample is in proportion to that weight.
    Without a bootstrap the trees weight the rows instead. `"balanced_subsample"` draws the rows
    with equal chances, and then weights the classes of each sample to equal totals.
    """

    n_estimators: int = field(default=100, kw_only=False)
    criterion: str = "gini"
    max_features: MaxFeatures = "sqrt"
    class_weight: ClassWeight = None

    def _sampler(self, targets: Array, weights: Array) -> Sampler:
        sampler = super()._sampler(targets, weights)
        if self.class_weight in (None, "balanced_subsample") or not self.bootstrap:
            return sampler
        factors = class_weights(self.class_weight, self.classes_, targets, weights)
        chances = factors[sampler.candidates]
        return replace(sampler, chances=chances / chances.sum())

    def _tree_weights(self, counts: Array, targets: Array, weights: Array) -> Array:
        in_sample = weights * counts
        if self.class_weight == "balanced_subsample":
            return in_sample * class_weights("balanced", self.classes_, targets, in_sample)
        if self.bootstrap:  # The classes' weights have gone into the draw.
            return in_sample
        return in_sample * class_weights(self.class_weight, self.classes_, targets, in_sample)


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForestRegressor(_Forest, BaggedRegressor):
    """A forest of regression trees; see `DecisionTreeRegressor` and `BaggingRegressor`.

    As in scikit-learn, every feature competes at each split by default, which is plain bagging.
    `max_features=1/3` is the usual choice for a forest proper.
    """

    n_estimators: int = field(default=100, kw_only=False)
    criterion: str = "squared_error"
    max_features: MaxFeatures = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesClassifier(RandomForestClassifier):
    """A forest that tries one random threshold on each drawn feature, and by default on all rows.

    The parameters are those of `RandomForestClassifier`.
    """

    bootstrap: bool = False

    _splitter = "random"


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesRegressor(RandomForestRegressor):
    """Extra trees for regression. The parameters are those of `RandomForestRegressor`."""

    bootstrap: bool = False

    _splitter = "random"
