"""Probes for the `bagging` assignment."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ensemble_lab._worker.probes import Function, Unusable, linear_model, pair, stacked


def _fit(
    function: Function, X: np.ndarray, y: np.ndarray, n_models: int, seed: int
) -> tuple[Any, Any, list[Any]]:
    """The models, the samples and each call's data. A model predicts its call's number."""
    calls: list[Any] = []

    def learn(X: Any, y: Any) -> Function:
        number = len(calls)
        calls.append((np.array(X), np.array(y)))
        return lambda X: np.full(len(X), number)

    models, samples = pair(function(X, y, learn, n_models, np.random.default_rng(seed)))
    if not isinstance(models, Iterable) or not isinstance(samples, Iterable):
        raise Unusable(f"a {type(models).__name__} and a {type(samples).__name__}, not two lists")
    return list(models), list(samples), calls


def members(function: Function, X: np.ndarray, y: np.ndarray, n_models: int, seed: int) -> Any:
    """The samples, and for each model the data that it learnt from (None if it is no model)."""
    models, samples, calls = _fit(function, X, y, n_models, seed)
    learnt = [calls[int(model(X[:1])[0])] if callable(model) else None for model in models]
    return {"learnt": learnt, "samples": samples}


def samples(function: Function, X: np.ndarray, y: np.ndarray, n_models: int, seed: int) -> Any:
    """The samples alone, for ensembles too large to record."""
    return stacked(_fit(function, X, y, n_models, seed)[1])


def reseeded_samples(function: Function, seed: int, **inputs: Any) -> list[Any]:
    """The samples from a seed, from the same seed again, and from another."""
    return [samples(function, seed=each, **inputs) for each in (seed, seed, seed + 1)]


def linear_models(function: Function, W: np.ndarray, X: np.ndarray) -> Any:
    """The function's result for models that predict `X @ w`, one for each row of `W`."""
    return function([linear_model(w) for w in W], X)
