"""What AdaBoost for classes and for regression share: their learners, and their list of rounds."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._engine.estimator.base import Classifier, Ensemble, check_model, clone
from ensemble_lab._engine.estimator.frames import take_rows
from ensemble_lab._engine.estimator.members import class_votes, fit_member, quantities
from ensemble_lab._engine.estimator.progress import show_progress
from ensemble_lab._engine.estimator.validation import Array, Seed
from ensemble_lab._engine.trees import engine

#: No row's weight falls below this. Rounded to 0, it could never rise again.
SMALLEST_WEIGHT = 1e-200


class Round(NamedTuple):
    """A learner, its weight in the ensemble, and its weighted error."""

    member: Any
    alpha: float
    error: float


def keep_alone(member: Any, error: float, fault: str) -> Round:
    """The only round of a fit whose first learner is too poor to boost."""
    message = f"The first learner is {fault} (error {error:.3f}), so nothing was boosted."
    warnings.warn(message, stacklevel=4)
    return Round(member, 1.0, error)


class ModelLearner:
    """Fits copies of any model. A fit gives the member, and each row's predicted target."""

    def __init__(self, model: Any, owner: Ensemble, table: Any, targets: Array) -> None:
        self.model = model
        self.table = table
        self.classes = owner.classes_ if isinstance(owner, Classifier) else None
        self.y = targets if self.classes is None else self.classes[targets]

    def fit_weighted(self, weights: Array, rng: np.random.Generator) -> tuple[Any, Array]:
        # Weights that average 1 leave a model's own penalty at its usual strength.
        weights = weights * np.count_nonzero(weights)
        member = fit_member(clone(self.model, rng), self.table, self.y, weights)
        return member, self._predict(member)

    def fit_sample(self, rows: Array, rng: np.random.Generator) -> tuple[Any, Array]:
        member = fit_member(clone(self.model, rng), take_rows(self.table, rows), self.y[rows])
        return member, self._predict(member)

    def estimators(self, members: list[Any]) -> list[Any]:
        return members

    def _predict(self, member: Any) -> Array:
        if self.classes is None:
            return quantities(member, self.table)
        return class_votes(member, self.table, self.classes).argmax(axis=1)


class TreeLearner:
    """The same for this package's trees, which share one ranking of the table."""

    def __init__(
        self, tree: Any, owner: Ensemble, table: Any, targets: Array, weights: Array
    ) -> None:
        self.grower = engine.TreeGrower(tree, owner, table)
        self.targets = targets
        self.factors = self.grower.row_factors(targets, weights)
        self.classifies = isinstance(owner, Classifier)

    def fit_weighted(self, weights: Array, rng: np.random.Generator) -> tuple[Any, Array]:
        grove = self.grower.grow([self.targets], [weights * self.factors], rng)
        values = grove.nodes.value
        of_node = values.argmax(axis=1) if self.classifies else values[:, 0]
        return grove, of_node.take(self.grower.leaves(grove)[0])

    def fit_sample(self, rows: Array, rng: np.random.Generator) -> tuple[Any, Array]:
        return self.fit_weighted(np.bincount(rows, minlength=len(self.targets)), rng)

    def estimators(self, members: list[Any]) -> list[Any]:
        return self.grower.estimators(members)


def learner_for(
    model: Any, owner: Ensemble, table: Any, targets: Array, weights: Array
) -> ModelLearner | TreeLearner:
    """What fits the members of `owner`, one in each round."""
    if engine.can_grow(model, owner):
        return TreeLearner(model, owner, table, targets, weights)
    return ModelLearner(model, owner, table, targets)


@dataclass(eq=False, repr=False)
class Reweighted(Ensemble):
    """An ensemble with one member a round, each with its own weight."""

    estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 50
    learning_rate: float = 1.0
    random_state: Seed = None
    verbose: int = 0

    _takes_any_table = True

    def _model(self, default: Any) -> Any:
        return default if self.estimator is None else check_model("estimator", self.estimator)

    def _show_round(self, done: int) -> None:
        if done < self.n_estimators:  # `_keep` shows the last one.
            show_progress(self.verbose, done, self.n_estimators, "rounds")

    def _keep(self, rounds: list[Round], learner: ModelLearner | TreeLearner) -> None:
        show_progress(self.verbose, len(rounds), self.n_estimators, "rounds", last=True)
        self.estimators_ = learner.estimators([each.member for each in rounds])
        self.estimator_weights_ = np.array([each.alpha for each in rounds])
        self.estimator_errors_ = np.array([each.error for each in rounds])

    def _alphas(self) -> Array:
        self._check_has_members()
        if len(self.estimator_weights_) != len(self.estimators_):
            raise ValueError(
                f"estimators_ has {len(self.estimators_)} members, but estimator_weights_ has "
                f"{len(self.estimator_weights_)} weights. Change both in the same way"
            )
        return np.asarray(self.estimator_weights_)

    @property
    def feature_importances_(self) -> Array:
        """The learners' impurity importances, averaged with their alphas."""
        alphas = self._alphas()
        return engine.as_shares(alphas @ [m.feature_importances_ for m in self.estimators_])
