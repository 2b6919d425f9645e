"""The probe for a function that draws a sample."""

from typing import Any

import numpy as np

from ensemble_lab._worker.probes import Function, returned, stacked


def draws(function: Function, seed: int, repeats: int, **inputs: Any) -> Any:
    """Samples drawn one after another from one generator, which comes before any `fraction`."""
    rng = np.random.default_rng(seed)
    last = {"fraction": inputs.pop("fraction")} if "fraction" in inputs else {}
    return stacked(returned(function(*inputs.values(), rng, **last)) for _ in range(repeats))


def reseeded_draws(function: Function, seed: int, **inputs: Any) -> list[Any]:
    """A sample from a seed, from the same seed again, and from another."""
    return [draws(function, each, repeats=1, **inputs)[0] for each in (seed, seed, seed + 1)]
