"""Decision trees as estimators."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ensemble_lab._engine.estimator.base import Bunch, Classifier, Estimator, Regressor, clone
from ensemble_lab._engine.estimator.validation import (
    Array,
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_weights,
    make_rng,
)
from ensemble_lab._engine.estimator.weighting import ClassWeight, class_weights
from ensemble_lab._engine.trees.grove import Grove, as_shares
from ensemble_lab._engine.trees.growth import Rules, grow
from ensemble_lab._engine.trees.pruning import prune, pruning_path
from ensemble_lab._engine.trees.ranks import RankedTable

MaxFeatures = int | float | str | None


def count_features(max_features: MaxFeatures, n_features: int) -> int:
    """How many features `max_features` asks for."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        rule = check_choice("max_features", max_features, ("sqrt", "log2"))
        return max(1, int(math.sqrt(n_features) if rule == "sqrt" else math.log2(n_features)))
    if not isinstance(max_features, Integral):
        return max(1, int(check_number("max_features", max_features, high=1) * n_features))
    if check_integer("max_features", max_features) > n_features:
        raise ValueError(f"max_features is {max_features}, but X has {n_features} feature(s)")
    return int(max_features)


@dataclass(eq=False, repr=False, kw_only=True)
class Tree(Estimator):
    """What classification and regression trees share."""

    criterion: str
    splitter: str = "best"
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_features: MaxFeatures = None
    max_leaf_nodes: int | None = None
    random_state: Seed = None
    min_impurity_decrease: float = 0.0
    ccp_alpha: float = 0.0
    min_weight_fraction_leaf: float = 0.0

    _takes_any_table = True
    _criteria: ClassVar[tuple[str, ...]]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree. A row of weight 0 is left out."""
        table = RankedTable(self._matrix(self._learn_table(X)), self._columns.unordered)
        targets = self._learn_targets(y, len(table.X))
        weights = check_weights(sample_weight, len(targets))
        weights *= self._row_factors(self, targets, weights)
        rng = make_rng(self.random_state)
        self._grove = self._grow(table, [targets], [weights], self._rules(self), rng)
        return self

    def cost_complexity_pruning_path(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """The values of `ccp_alpha` at which a tree grown on this data loses a branch.

        The result has `ccp_alphas`, and `impurities`: the mean impurity of the leaves at each.
        """
        unpruned = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight)
        alphas, impurities = pruning_path(unpruned._grove)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def _row_factors(self, owner: Estimator, targets: Array, weights: Array) -> Array:
        """What `class_weight` multiplies each row's weight by."""
        return np.ones(len(targets))

    def _rules(self, owner: Estimator) -> Rules:
        """The checked settings, for the data that `owner` is being fitted to."""
        depth = math.inf if self.max_depth is None else check_integer("max_depth", self.max_depth)
        if self.max_leaf_nodes is not None:
            depth = min(depth, check_integer("max_leaf_nodes", self.max_leaf_nodes, 2) - 1)
        check_number("ccp_alpha", self.ccp_alpha, ends="[)")
        splitter = check_choice("splitter", self.splitter, ("best", "random"))
        return Rules(
            criterion=check_choice("criterion", self.criterion, self._criteria),
            n_classes=len(vars(owner)["classes_"]) if isinstance(self, Classifier) else 0,
            n_drawn=count_features(self.max_features, owner.n_features_in_),
            max_depth=depth,
            min_samples_split=check_integer("min_samples_split", self.min_samples_split, 2),
            min_samples_leaf=check_integer("min_samples_leaf", self.min_samples_leaf),
            max_leaf_nodes=self.max_leaf_nodes,
            random_thresholds=splitter == "random",
            min_impurity_decrease=check_number(
                "min_impurity_decrease", self.min_impurity_decrease, ends="[)"
            ),
            min_weight_fraction_leaf=check_number(
                "min_weight_fraction_leaf", self.min_weight_fraction_leaf, high=0.5, ends="[]"
            ),
        )

    def _grow(
        self,
        table: RankedTable,
        targets: Sequence[Array],
        weights: Sequence[Array],
        rules: Rules,
        rng: np.random.Generator,
    ) -> Grove:
        """One grown and pruned tree for each pair of targets and weights."""
        if not all(weight.any() for weight in weights):
            raise ValueError("class_weight leaves a tree with no row of weight above zero")
        grove = grow(table, targets, weights, rules, rng)
        if self.ccp_alpha > 0:
            prune(grove, self.ccp_alpha)
        return grove

    def _each_of(self, grove: Grove, owner: Estimator) -> list[Self]:
        """The trees that the ensemble `owner` grew with these settings, each as an estimator."""
        shared = ("_columns", "n_features_in_", "feature_names_in_", "classes_")
        model = copy.copy(self)
        vars(model).update({name: vars(owner)[name] for name in shared if name in vars(owner)})
        if not isinstance(self, Classifier):
            vars(model).pop("classes_", None)
        trees = [copy.copy(model) for _ in grove.roots]
        for i, tree in enumerate(trees):
            tree._grove = grove.only(slice(i, i + 1))
        return trees

    def _outputs(self, X: Any) -> Array:
        matrix = self._matrix(X)
        return next(self._grove.outputs(matrix))

    def apply(self, X: Any) -> Array:
        """The number of each row's leaf. The root is 0, and left branches are numbered first."""
        matrix = self._matrix(X)
        return self._grove.leaf_numbers(matrix)[:, 0]

    @property
    def feature_importances_(self) -> Array:
        """Each feature's share of the impurity that the splits remove."""
        self._check_fitted()
        return as_shares(self._grove.gains()[0])

    def get_depth(self) -> int:
        """The number of tests on the longest path from the root to a leaf."""
        self._check_fitted()
        return sum(1 for _ in self._grove.splits())

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        self._check_fitted()
        return 1 + sum(len(at) for at, _ in self._grove.splits())

    def to_dict(self) -> dict[str, Any]:
        """The tree as nested dicts, for reading and drawing.

        Every node has `"rows"` (its distinct training rows) and `"value"` (class shares, or the
        mean). A leaf has `"label"`. Any other node has `"feature"` (a column number), `"left"`,
        `"right"`, `"missing"` (the side that missing values take) and either `"threshold"`, where
        x <= threshold goes left, or `"category"`, which goes right while all others go left. An
        ordered category is compared by its position, and a time in seconds (a date, from 1970).
        An infinite threshold splits off the missing.
        """
        self._check_fitted()
        root: dict[str, Any] = {}
        waiting = [(int(self._grove.roots[0]), root)]
        while waiting:  # not recursive, because a tree may be thousands of levels deep
            at, node = waiting.pop()
            node.update(self._describe(at))
            if "label" not in node:
                left = int(self._grove.nodes.left[at])
                node.update(left={}, right={})
                waiting += [(left, node["left"]), (left + 1, node["right"])]
        return root

    def _describe(self, at: int) -> dict[str, Any]:
        """One node of `to_dict`, without its children."""
        nodes = self._grove.nodes
        node: dict[str, Any] = {"rows": int(nodes.n_rows[at])}
        if isinstance(self, Classifier):
            node["value"] = nodes.value[at].tolist()
            label = self.classes_.tolist()[nodes.value[at].argmax()]
        else:
            node["value"] = label = float(nodes.value[at, 0])
        if nodes.left[at] == at:
            return node | {"label": label}

        node["feature"] = feature = int(nodes.feature[at])
        threshold = float(nodes.threshold[at])
        categories = self._columns.categories[feature]
        if categories and self._columns.unordered[feature] and np.isfinite(threshold):
            node["category"] = categories[int(threshold)]
        else:
            node["threshold"] = threshold
        node["missing"] = "right" if nodes.missing_right[at] else "left"
        return node


@dataclass(eq=False, repr=False, kw_only=True)
class DecisionTreeClassifier(Tree, Classifier):
    """A classification tree.

    X may be an array or a DataFrame, with numbers, dates, times, text, categories and missing
    cells. An infinity is the largest value. A split on a text or categorical column separates one
    category from the rest, and a category first seen at prediction goes with the rest. Each split
    learns which way missing values go; if it met none, they follow the heavier side. Equally good
    splits are chosen between at random.

    Parameters
    ----------
    criterion : "gini" or "entropy"
    splitter : "best" or "random"
        Try every threshold, or one random threshold a feature as extra trees do.
    max_depth, max_leaf_nodes : int or None
        Limits on size. With `max_leaf_nodes`, the splits of highest gain are kept first.
    min_samples_split, min_samples_leaf : int
        The fewest distinct rows in a node that splits, and in a leaf.
    max_features : int, float, "sqrt", "log2" or None
        How many features are drawn at each node: a count, a share, or a function of their number,
        rounded down. If all of those are constant in the node, the draw goes on.
    random_state : int, numpy.random.Generator or None
    min_impurity_decrease : float
        A node splits only if the fall in impurity, times the node's share of the weight, is at
        least this.
    ccp_alpha : float
        The cost of a leaf in cost-complexity pruning. A branch stays only if it removes more
        impurity than this for each leaf that it adds. 0 means no pruning.
    min_weight_fraction_leaf : float
        The smallest share of the total weight that a leaf may hold, from 0 to 0.5.
    class_weight : dict, "balanced" or None
        A factor on the weight of each label's rows. With "balanced" it is inversely proportional
        to the number of those rows.
    """

    criterion: str = "gini"
    class_weight: ClassWeight = None

    _criteria = ("gini", "entropy")

    def _row_factors(self, owner: Estimator, targets: Array, weights: Array) -> Array:
        # Rows are counted and not weighed, or "balanced" would undo the weights of AdaBoost.
        return class_weights(self.class_weight, vars(owner)["classes_"], targets, weights > 0)

    def predict_proba(self, X: Any) -> Array:
        """The class shares in each row's leaf, shape (rows, classes)."""
        return self._outputs(X)


@dataclass(eq=False, repr=False, kw_only=True)
class DecisionTreeRegressor(Tree, Regressor):
    """A regression tree, which splits to lower the squared error.

    The other parameters, and the tables that it takes, are those of `DecisionTreeClassifier`. It
    has no `class_weight`.
    """

    criterion: str = "squared_error"

    _criteria = ("squared_error",)

    def predict(self, X: Any) -> Array:
        """The mean target in each row's leaf."""
        return self._outputs(X)[:, 0]
