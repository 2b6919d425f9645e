"""Telling a wrong distribution from bad luck.

Each count is held against exact binomial bounds that a correct sampler oversteps with chance at
most 1e-12. A question compares fewer than 1,000 counts, so it fails a correct answer with chance
under 1e-9.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

FALSE_FAILURE = 1e-12


@cache
def bounds(trials: int, chance: float) -> tuple[int, int]:
    """The least and greatest believable number of successes in independent trials."""
    if chance in (0, 1):
        return round(trials * chance), round(trials * chance)
    k = np.arange(trials + 1)
    log_factorial = np.concatenate([[0.0], np.cumsum(np.log(k[1:]))])
    log_ways = log_factorial[-1] - log_factorial - log_factorial[::-1]
    mass = np.exp(log_ways + k * np.log(chance) + (trials - k) * np.log1p(-chance))
    too_few = int((np.cumsum(mass) <= FALSE_FAILURE / 2).sum())
    too_many = int((np.cumsum(mass[::-1]) <= FALSE_FAILURE / 2).sum())
    return too_few, trials - too_many


def believable(counts: ArrayLike, trials: int, chance: float) -> bool:
    """Whether each of `counts` could be the successes in `trials` independent trials."""
    least, greatest = bounds(int(trials), float(chance))
    array = np.asarray(counts)
    return bool(((least <= array) & (array <= greatest)).all())
