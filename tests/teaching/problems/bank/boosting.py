"""Second routes for boosting: chapters 9, 11, 12 and 15.

They use nothing from `ensemble_lab`.
"""

from itertools import combinations, pairwise
from math import exp, log, sqrt

import numpy as np

from tests.teaching.problems.bank.reading import NUMBER, numbers
from tests.teaching.problems.bank.tools import (
    best,
    dot,
    load,
    majority_wrong,
    mean,
    route,
    smallest,
    solve,
    vertex,
    wrong_line,
)


@route
def subset_sizes(r):
    hits, misses = r.table["$h_1$ right"], r.table["$h_1$ wrong"]
    return 2 * min(sum(hits), sum(misses)), sum(hits + misses) - hits[0] - misses[1]


@route
def three_predictions(r):
    rows = r.columns("$h_1$", "$h_2$", "$h_3$", "True class")
    return [1 - mean(y == a == b or (a != b and y == c) for a, b, c, y in rows)]


@route
def three_errors(r):
    first, second, third, on_hits = r.given(r"\varepsilon_1, \varepsilon_2, \varepsilon_3, u")
    on_misses = solve(lambda rate: mean([on_hits, rate]) - second, 0.0, 1.0)
    after_hit, after_miss = on_hits * third, 1 - (1 - on_misses) * (1 - third)
    return on_misses, (1 - first) * after_hit + first * after_miss


@route
def boosting_levels(r):
    bounds = [float(r.given(r"\varepsilon"))]
    for _ in range(10):
        bounds.append(majority_wrong([bounds[-1]] * 3))
    target = r.find(rf"is below ({NUMBER})")
    return bounds[1], 3 ** smallest(lambda level: target - bounds[level])


@route
def derive_three_bound(r):
    return [r.given("n") * majority_wrong([r.given(r"\varepsilon")] * 3)]


def best_alpha(error):
    """The weight in the vote at which the total of the new row weights is lowest."""
    return solve(lambda alpha: error * exp(alpha) - (1 - error) * exp(-alpha), -9.0, 9.0)


def lowest_total(error):
    return error * exp(best_alpha(error)) + (1 - error) * exp(-best_alpha(error))


@route
def adaboost_rounds(r):
    weights = dict.fromkeys(range(1, int(r.given("n")) + 1), 1 / r.given("n"))
    errors = []
    for t in (1, 2):
        missed = numbers(r.find(rf"Member {t} is wrong on (rows [^.]*)"))
        error = sum(weights[i] for i in missed)
        weights = {i: w / (2 * (error if i in missed else 1 - error)) for i, w in weights.items()}
        errors.append(error)
    return best_alpha(errors[0]), errors[1], weights[r.find(r"weight of row (\d+)")]


@route
def adaboost_reversed(r):
    before, after = r.given("w, w'")
    sign = 1 if after > before else -1

    def updated(error):
        return before * ((1 - error) / error) ** (sign / 2) / (2 * sqrt(error * (1 - error)))

    error = solve(lambda error: updated(error) - after, 1e-6, 0.5)
    return error, best_alpha(error)


@route
def pictured_margin(r):
    row = dict(enumerate(r.given("x_1, x_2"), 1))
    alphas = r.table[r"$\alpha$"]
    share = dot(alphas, [tree.predict(row) == r.given("y") for tree in r.trees]) / sum(alphas)
    return [share - (1 - share)]


@route
def training_bound(r):
    n, edge = map(float, r.given(r"n, \gamma"))
    loss = np.prod([lowest_total(float(error)) for error in r.table[r"$\varepsilon_t$"]])
    return loss, smallest(lambda m: 1 / n - exp(-2 * m * edge**2))


@route
def faulty_round(r):
    def is_right(function):
        alpha, new = function(np.array([0.2, 0.3, 0.5]), np.array([True, False, False]))
        return np.allclose([alpha, *new], [log(2), 8 / 16, 3 / 16, 5 / 16])

    repairs = [
        "    e = weights @ wrong",
        "    alpha = np.log(1 / e - 1) / 2",
        "    new = weights * np.exp(alpha * (2 * wrong - 1))",
        "    return alpha, new / sum(new)",
    ]
    weights = np.array(r.table["`weights`"], dtype=float)
    _, new = load(r.code)(weights, np.array(r.table["`wrong`"]) == "True")
    return new[int(r.find(r"for row (\d)")) - 1], wrong_line(r.code, repairs, is_right)


@route
def derive_alpha(r):
    first, second = map(float, r.given(r"\varepsilon_1, \varepsilon_2"))
    return [lowest_total(first) * lowest_total(second)]


@route
def residual_rounds(r):
    y = dict(r.columns("$x$", "$y$"))
    model = dict.fromkeys(y, mean(y.values()))

    def stump(cut):
        return {x: mean(y[i] - model[i] for i in y if (i <= cut) == (x <= cut)) for x in y}

    def fit(cut):
        return -sum((y[x] - model[x] - step) ** 2 for x, step in stump(cut).items())

    answers = []
    for cut in r.given(r"\theta_1, \theta_2"):
        assert cut == best(map(mean, pairwise(y)), fit), "the stump is not the best one"
        model = {x: model[x] + r.given(r"\eta") * step for x, step in stump(cut).items()}
        answers.append(model[r.given("x")])
    return answers


@route
def absolute_leaf(r):
    rows = r.columns("Target", "Prediction so far")
    step = best(range(-50, 50), lambda v: -sum(abs(int(y) - int(h) - v) for y, h in rows))
    return [rows[int(r.find(r"for row (\d)")) - 1][1] + r.given(r"\eta") * step]


def parabola(rows, l2):
    """The change in the penalised loss as a function of v, from pairs (g, h)."""
    return lambda v: sum(g * v + h * v**2 / 2 for g, h in rows) + l2 * v**2 / 2


def lowest(rows, l2):
    change = parabola(rows, l2)
    return change(vertex(change))


def split_gain(left, right, l2):
    return lowest([*left, *right], l2) - lowest(left, l2) - lowest(right, l2)


def log_loss_terms(r):
    return [(P - 1 if y else P, P - P**2) for y, P in r.columns("$y$", "$P$")]


@route
def newton_step(r):
    v = vertex(parabola(log_loss_terms(r), 0))
    P = r.table["$P$"][0]
    odds = P / (1 - P) * exp(r.given(r"\eta") * v)
    return v, odds / (1 + odds)


@route
def stopping_round(r):
    seen = {}
    failures = 0
    for t, loss in r.series["Held-out rows"]:
        failures = 0 if all(loss < earlier for earlier in seen.values()) else failures + 1
        seen[t] = loss
        if failures == r.given("c"):
            return [best(seen, lambda t: -seen[t])]
    raise AssertionError("training never stops")


@route
def faulty_prediction(r):
    def call(function, start, outputs, rate):
        models = [lambda X, value=value: np.full(len(X), float(value)) for value in outputs]
        return function(float(start), models, np.zeros((1, 1)), float(rate))[0]

    repairs = [
        "        total = total + model(X)",
        "        total = total + learning_rate * model(X)",
        "    return start + learning_rate * total",
        "    return pred",
    ]
    line = wrong_line(r.code, repairs, lambda function: call(function, 10, [2, 4, 8], 0.5) == 17)
    start, rate = (r.find(rf"`{name} = ({NUMBER})`") for name in ("start", "learning_rate"))
    return call(load(r.code), start, r.table["`model(X)`"], rate), line


@route
def derive_training_fall(r):
    c, residual, rate = r.given(r"c, \bar r, \eta")
    return [c * (residual**2 - (residual - rate * residual) ** 2)]


@route
def second_order_gain(r):
    sides = {"L": [], "R": []}
    for side, terms in zip(r.table["Side"], log_loss_terms(r), strict=True):
        sides[side].append(terms)
    l2 = r.given(r"\lambda")
    return vertex(parabola(sides["L"], l2)), split_gain(sides["L"], sides["R"], l2)


@route
def histogram_split(r):
    lines = [f"{node}'s ${name}$" for node in ("Parent", "Left child") for name in "GH"]
    bins = [(G - left_G, H - left_H) for G, H, left_G, left_H in r.columns(*lines)]

    def score(last):
        return split_gain(bins[: last + 1], bins[last + 1 :], r.given(r"\lambda"))

    last = best(range(len(bins) - 1), score)
    return last, score(last)


@route
def leaf_penalty(r):
    residuals = [y - F for y, F in r.columns("Target $y$", "Score $F$")]
    v = r.given("v")
    return [sum(residual - v for residual in residuals) / v]


@route
def category_split(r):
    towns = set(r.columns("$G$", "$H$"))
    assert len(towns) == 4
    sets = [set(left) for size in (1, 2) for left in combinations(towns, size)]
    return [max(split_gain(left, towns - left, 0) for left in sets)]


@route
def faulty_gain(r):
    repairs = [
        "        return G * G / (H + l2)",
        "        return G * G / (H + l2) / 2",
        "    parent = score(G_left + G_right, H_left + H_right)",
        "    parent = score(G_left + G_right, H_left + H_right) / 2",
        "    return (score(G_left, H_left) + score(G_right, H_right) - parent) / 2",
    ]
    expected = float(split_gain([(5, 2)], [(-2, 4)], 3))
    line = wrong_line(r.code, repairs, lambda gain: np.isclose(gain(5, 2, -2, 4, 3), expected))
    return load(r.code)(*numbers(r.find(r"We call `split_gain(\(.*\))`"))), line


@route
def derive_split_gain(r):
    G, H, l2 = r.given(r"G, H, \lambda")
    return [vertex(parabola([(G, H)], l2))]
