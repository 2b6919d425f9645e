"""Second routes for stacking, comparing and explaining models: chapters 13, 14 and 16.

They use nothing from `ensemble_lab`.
"""

from fractions import Fraction
from itertools import pairwise, permutations, product
from math import sqrt

import numpy as np

from tests.teaching.problems.bank.reading import numbers
from tests.teaching.problems.bank.tools import (
    HALF,
    best,
    dot,
    mean,
    route,
    smallest,
    solve,
    successes,
    variance,
    vertex,
)


@route
def stacking_weight(r):
    """Write each error in terms of two independent ones with variance 1."""
    s1, s2, rho = r.given(r"s_1, s_2, \rho")

    def error(alpha):
        return (alpha * s1 + (1 - alpha) * s2 * rho) ** 2 + ((1 - alpha) * s2) ** 2 * (1 - rho**2)

    return vertex(error), error(vertex(error))


@route
def out_of_fold(r):
    rows = r.columns("$x$", "$y$", "Fold")

    def predict(x, fold):
        return best([row for row in rows if row[2] != fold], lambda row: -abs(row[0] - x))[1]

    return [mean((predict(x, fold) - y) ** 2 for x, y, fold in rows)]


@route
def pictured_importance(r):
    (root,) = r.trees
    credit = {1: 0, 2: 0}
    for node in (root, *root.children):
        n, impurity = node.numbers
        sizes, impurities = zip(*(child.numbers for child in node.children), strict=True)
        assert sum(sizes) == n and dot(sizes, impurities) < n * impurity, "no tree is like this"
        credit[node.feature] += n * (impurity - dot(sizes, impurities) / n)
    return [credit[r.find(r"importance of \$x_(\d)")] / sum(credit.values())]


@route
def shuffled_feature(r):
    def error(*features):
        rows = r.columns(*features, "$y$")
        return mean((dot(r.given(r"\beta_1, \beta_2"), x) - y) ** 2 for *x, y in rows)

    features = ["$x_1$", "$x_2$"]
    asked = r.find(r"importance of (\$x_\d\$)")
    assert sorted(r.table[asked]) == sorted(r.table[f"{asked} shuffled"])
    shuffled = [f"{name} shuffled" if name == asked else name for name in features]
    return [error(*shuffled) - error(*features)]


@route
def derive_permutation_rise(r):
    beta, spread, c = r.given(r"\beta, \operatorname{Var}(x), c")
    values = [-sqrt(spread), sqrt(spread)]
    return [c * mean((beta / c * (new - old)) ** 2 for old, new in product(values, repeat=2))]


@route
def error_interval(r):
    c, n = map(int, r.given("c, n"))
    rows = [1] * c + [0] * (n - c)
    return [mean(rows) + 2 * sqrt(variance(rows) / n)]


@route
def rows_needed(r):
    e, a = map(float, r.given(r"\varepsilon, a"))
    return [smallest(lambda n: a - 2 * sqrt(e * (1 - e) / n))]


@route
def leaking_rows(r):
    folds = r.lines("Fold")
    leaks = []
    for k, fold in enumerate(folds):
        trained_on = folds[k - 1] + folds[k - 2]
        leaks += [patient in trained_on for patient in fold]
    return [mean(leaks)]


@route
def pooled_folds(r):
    def rmse(model):
        return sqrt(mean(int(e) ** 2 for n, e in r.columns("Rows", model) for _ in range(int(n))))

    model = best(r.choices[0], lambda model: -rmse(model))
    return model, rmse(model)


@route
def lucky_winner(r):
    m, n, e = r.given(r"m, n, \varepsilon")
    return [sum(successes(m, successes(n, float(e))[0])[1:])]


@route
def derive_paired_variance(r):
    s2, rho, n = r.given(r"s^2, \rho, n")
    covariances = np.array([[1, rho], [rho, 1]]) * s2 / n
    return [[1, -1] @ covariances @ [1, -1]]


@route
def pictured_dependence(r):
    (tree,) = r.trees
    return [mean(tree.predict({1: r.given("x_1"), 2: x2}) for x2 in r.table["$x_2$"])]


@route
def shapley_table(r):
    worth = {}
    for name, amount in r.columns("Features in $A$", "$u(A)$"):
        worth[frozenset([1, 2, 3] if name == "All" else numbers(str(name)))] = amount
    j = r.find(r"value of feature (\d)")
    before = [frozenset(order[: order.index(j)]) for order in permutations([1, 2, 3])]
    return [mean(worth[features | {j}] - worth[features] for features in before)]


@route
def pictured_roc(r):
    """Give the rows their scores, and compare every positive with every negative."""
    negatives, positives = [], []
    for place, (start, end) in enumerate(pairwise(r.series["ROC curve"])):
        negatives += [-place] * int(end[0] - start[0])
        positives += [-place] * int(end[1] - start[1])
    return [mean(HALF if a == b else a > b for a, b in product(positives, negatives))]


@route
def cost_threshold(r):
    false_alarm, miss = r.given(r"c_{\text{FP}}, c_{\text{FN}}")

    def saving(P):
        return P * miss - (1 - P) * false_alarm

    assert all(map(saving, r.table["$P$"])), "a row is exactly at the threshold"
    return solve(saving, 0.0, 1.0), mean(y for P, y in r.columns("$P$", "$y$") if saving(P) > 0)


def covering_rank(n, coverage):
    return next(c for c in range(1, int(n) + 1) if Fraction(c, n + 1) >= coverage)


@route
def conformal_interval(r):
    misses = sorted(map(abs, numbers(r.find(r"the predictions (are [^.]*)"))))
    assert len(misses) == r.given("n")
    return [r.given("H") + misses[covering_rank(*r.given(r"n, \tau")) - 1]]


@route
def derive_coverage(r):
    n, coverage = r.given(r"n, \tau")
    return [covering_rank(n, coverage) / (n + 1)]
