"""Probes for the `dropout` assignment."""

from typing import Any

import numpy as np

from ensemble_lab._worker.probes import Function


def relu_unit(W: np.ndarray, b: float) -> Function:
    """The function to average: one ReLU unit if `W` is a vector, and a layer if it is a matrix."""
    return lambda v: np.maximum(v @ W + b, 0)


def averaged(function: Function, W: np.ndarray, b: float, x: np.ndarray, keep_prob: float) -> Any:
    """The function's mean of `relu_unit(W, b)`."""
    return function(relu_unit(W, b), x, keep_prob)
