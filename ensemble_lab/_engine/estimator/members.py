"""Fit a member of an ensemble and read its predictions, whichever library it comes from."""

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


def fit_on_labels(model: Any, X: Any, labels: np.ndarray, **options: Any) -> Any:
    """The fitted classifier. Many refuse rows of one class, which a small subset can be."""
    if (labels == labels[0]).all():
        return OneClass(labels[:1])
    model.fit(X, labels, **options)
    return model


def class_votes(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The model's predictions as one-hot rows, shape (rows, classes)."""
    votes = np.asarray(model.predict(X)).reshape(len(X), 1) == classes
    if not votes.any(axis=1).all():
        raise ValueError(f"{model!r} predicts labels that are not in y. Is it a regressor?")
    return votes.astype(float)


def class_probabilities(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """The model's probabilities (rows, classes), with 0 for a class that it never saw."""
    is_class = np.asarray(model.classes_)[:, None] == classes
    if not is_class.any(axis=1).all():
        raise ValueError(f"{model!r} was trained on labels that are not in y")
    probs = np.zeros((len(X), len(classes)))
    probs[:, is_class.argmax(axis=1)] = model.predict_proba(X)
    return probs


def quantities(model: Any, X: Any) -> np.ndarray:
    """A regressor's predictions, shape (rows,)."""
    return np.asarray(model.predict(X), dtype=float).reshape(len(X))
