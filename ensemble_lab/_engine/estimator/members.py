"""Fit a member of an ensemble and read its predictions, whichever library it comes from."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(eq=False)
class OneClass:
    """Stands in for a classifier whose training rows all had the same label."""

    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        return np.repeat(self.classes_, len(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.ones((len(X), 1))


def fit_member(model: Any, X: Any, y: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """The fitted model. Its `fit` needs to take `sample_weight` only if there are weights."""
    if weights is None:
        model.fit(X, y)
        return model
    parameters = inspect.signature(model.fit).parameters.values()
    if not any(
        each.name == "sample_weight" or each.kind == each.VAR_KEYWORD for each in parameters
    ):
        name = type(model).__name__
        raise ValueError(f"The rows have weights, but {name}.fit takes no sample_weight")
    model.fit(X, y, sample_weight=weights)
    return model


def fit_on_labels(model: Any, X: Any, labels: np.ndarray, weights: np.ndarray | None = None) -> Any:
    """As `fit_member`. Many classifiers refuse rows of one class, which a small subset can be."""
    if (labels == labels[0]).all():
        return OneClass(labels[:1])
    return fit_member(model, X, labels, weights)


def class_votes(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The model's predictions as one-hot rows, shape (rows, classes)."""
    votes = np.asarray(model.predict(X)).reshape(len(X), 1) == classes
    if not votes.any(axis=1).all():
        raise ValueError(f"{model!r} predicts labels that are not in y. Is it a regressor?")
    return votes.astype(float)


def class_probabilities(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The model's probabilities (rows, classes), with 0 for a class that it never saw."""
    known_probs = model.predict_proba(X)
    is_class = np.asarray(model.classes_)[:, None] == classes
    if not is_class.any(axis=1).all():
        raise ValueError(f"{model!r} was trained on labels that are not in y")
    probs = np.zeros((len(X), len(classes)))
    probs[:, is_class.argmax(axis=1)] = known_probs
    return probs


def quantities(model: Any, X: Any) -> np.ndarray:
    """A regressor's predictions, shape (rows,)."""
    return np.asarray(model.predict(X), dtype=float).reshape(len(X))
