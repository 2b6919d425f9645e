"""Second routes for dropout: chapter 10.

They use nothing from `ensemble_lab`.
"""

from math import log

import numpy as np

from tests.teaching.problems.bank.tools import (
    dot,
    outcomes,
    route,
)


def slope(function, x):
    return (function(x + 1e-7) - function(x - 1e-7)) / 2e-7


@route
def dropout_pass(r):
    p, x1, x2, b = r.given("p, x_1, x_2, b")
    units = r.columns("Weight from $x_1$", "Weight from $x_2$", "Bias term", "Weight to the score")
    terms = [max(0, w1 * x1 + w2 * x2 + bias) * out for w1, w2, bias, out in units]
    return b + dot(terms, r.table["Mask"]) / p, b + sum(terms)


@route
def mask_average(r):
    b, p = r.given("b, p")
    terms = [a * W for a, W in r.columns("$a$", "$W$")]
    exact = sum(chance * max(0, b + dot(mask, terms)) for mask, chance in outcomes([p, p]))
    return exact, max(0, b + p * sum(terms))


@route
def keep_probability(r):
    (p,) = {before / after for before, after in r.columns("Before", "After") if after}
    return p, p * dict(r.columns("Unit", "Before"))[r.find(r"its unit (\d)")]


@route
def dropout_gradient(r):
    """Nudge each weight, and watch the loss."""
    p, W, x = map(float, r.given("p, W, x"))
    y = "AB".index(r.find(r"true class is (\w)"))
    outgoing = np.array(r.table["Weight from the unit"], dtype=float)
    probs = np.array(r.table["Probability"], dtype=float)

    def loss(into, to_a):
        change = max(0, into * x) / p * np.array([to_a, outgoing[1]]) - W * x / p * outgoing
        powers = probs * np.exp(change)
        return -log(powers[y] / powers.sum())

    return slope(lambda w: loss(W, w), outgoing[0]), slope(lambda w: loss(w, outgoing[0]), W)


@route
def derive_dropout_noise(r):
    *terms, p = r.given("W_1 a_1, W_2 a_2, p")
    masks = outcomes([p, p])
    return [sum(chance * (dot(mask, terms) / p - sum(terms)) ** 2 for mask, chance in masks)]
