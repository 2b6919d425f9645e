"""What the second routes share. They search and enumerate where a generator uses a formula."""

from fractions import Fraction
from itertools import count, product
from math import prod

import numpy as np

HALF = Fraction(1, 2)
#: For each generator's id, a function from a `Reading` to the answer of each part.
ROUTES = {}


def route(function):
    ROUTES[function.__name__.replace("_", "-")] = function
    return function


def mean(values):
    values = list(values)
    total = sum(values)
    return Fraction(total, len(values)) if isinstance(total, int) else total / len(values)


def variance(values):
    return mean(value**2 for value in values) - mean(values) ** 2


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def best(options, score):
    """The option with the highest score. A tie makes the answer ambiguous, and is an error."""
    first, *others = sorted(options, key=score, reverse=True)
    assert not others or score(first) - score(others[0]) > 1e-9, f"{first} ties with {others[0]}"
    return first


def winner(votes):
    return best(set(votes), votes.count)


def smallest(slack):
    """The smallest whole number whose slack is positive. A slack of 0 would be ambiguous."""
    found = next(m for m in count(1) if slack(m) >= 0)
    assert slack(found) > 1e-12, f"{found} is exactly at the limit"
    return found


def solve(function, low, high):
    """The point between `low` and `high` at which the function changes sign, by bisection."""
    sign = function(low) > 0
    assert (function(high) > 0) != sign, "there is no solution"
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if (function(middle) > 0) == sign else (low, middle)
    return low


def vertex(parabola):
    """Where a parabola is lowest, from three of its points."""
    left, middle, right = (parabola(Fraction(x)) for x in (-1, 0, 1))
    assert left + right > 2 * middle, "the parabola has no lowest point"
    return (left - right) / (2 * (left + right - 2 * middle))


def outcomes(chances):
    """Every result of independent events as zeros and ones, with its probability."""
    for bits in product((0, 1), repeat=len(chances)):
        yield bits, prod(p if bit else 1 - p for bit, p in zip(bits, chances, strict=True))


def majority_wrong(rates):
    return sum(chance for bits, chance in outcomes(rates) if 2 * sum(bits) > len(rates))


def successes(trials, chance):
    """The probability of 0, 1, 2, ... successes, built up one trial at a time."""
    chances = [1.0]
    for _ in range(int(trials)):
        pairs = zip([*chances, 0], [0, *chances], strict=True)
        chances = [same * (1 - chance) + fewer * chance for same, fewer in pairs]
    return chances


def variance_of_mean(m, s2, rho):
    """The mean of the entries of the members' covariance matrix."""
    return (m * s2 + m * (m - 1) * rho * s2) / m**2


def gain(impurity, labels, goes_left):
    sides = [[y for y, left in zip(labels, goes_left, strict=True) if left == s] for s in (0, 1)]
    return impurity(labels) - sum(len(side) * impurity(side) for side in sides) / len(labels)


def gini(labels):
    return mean(a != b for a in labels for b in labels)


def load(code):
    """The function in a listing."""
    names = {"np": np}
    exec("\n".join(code.values()), names)
    return list(names.values())[-1]


def wrong_line(code, repairs, is_right):
    """The only line that one of the repairs can replace so that the function becomes right."""
    assert not is_right(load(code)), "the function has no mistake"
    lines = set()
    for line, repair in product(list(code)[1:], repairs):
        try:
            if is_right(load(code | {line: repair})):
                lines.add(line)
        except (SyntaxError, NameError, TypeError, KeyError, ValueError):
            continue
    (line,) = lines
    return line
