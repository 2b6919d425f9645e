"""Second routes for chapters 1 to 8. They use nothing from `ensemble_lab`."""

from fractions import Fraction
from itertools import combinations, pairwise, product
from math import exp, log, log2, prod, sqrt

import numpy as np

from tests.teaching.problems.bank.tools import (
    best,
    dot,
    gain,
    gini,
    load,
    majority_wrong,
    mean,
    route,
    smallest,
    solve,
    successes,
    variance,
    variance_of_mean,
    vertex,
    winner,
    wrong_line,
)

#: Stands for a number of members or rows that grows without limit.
MANY = 10**12


@route
def crowd_diversity(r):
    guesses = r.table["Guess $h_t$"]
    return (mean(guesses) - r.given("y")) ** 2, variance(guesses)


@route
def crowd_error(r):
    m, b, s2, rho = r.given(r"m, b, s^2, \rho")
    return [b**2 + variance_of_mean(size, s2, rho) for size in (m, MANY)]


@route
def crowd_size(r):
    s2, rho, target = r.given(r"s^2, \rho, \operatorname{Var}(H)")
    return [smallest(lambda m: target - variance_of_mean(m, s2, rho))]


@route
def derive_ambiguity(r):
    alpha, first, second = r.given(r"\alpha_1, h_1, h_2")
    return [alpha * (1 - alpha) * (first - second) ** 2]


@route
def vote_of_five(r):
    return [majority_wrong([r.given(r"\varepsilon")] * 5)]


@route
def unequal_voters(r):
    return [majority_wrong(r.table["Error rate"])]


@route
def hard_rows(r):
    kinds = r.columns("Share of rows", "A member is wrong")
    three = sum(share * majority_wrong([e] * 3) for share, e in kinds)
    return three, sum(share for share, e in kinds if e > 0.5)


@route
def rows_lost(r):
    """Try every number of rows on which all three, or a given two, are wrong."""
    mistakes = np.array(r.table["Mistakes"], dtype=int)
    three, *pairs = np.ogrid[(slice(mistakes.max() + 1),) * 4]
    alone = [mistakes[t] - three - pairs[t - 1] - pairs[t - 2] for t in range(3)]
    lost = three + sum(pairs)
    fits = (lost + sum(alone) <= int(r.given("n"))) & (alone[0] >= 0)
    possible = lost[fits & (alone[1] >= 0) & (alone[2] >= 0)]
    return possible.max(), possible.min()


@route
def derive_vote_bound(r):
    m, e = r.given(r"m, \varepsilon")
    return [(2 * sqrt(e * (1 - e))) ** m]


@route
def weighted_ballot(r):
    def support(name):
        return sum(weight for vote, weight in r.columns("Vote", "Weight") if vote == name)

    name = best("ABC", support)
    return f"Class {name}", support(name) / sum(r.table["Weight"])


@route
def expert_weight(r):
    expert, beginner = ((1 - e) / e for e in r.given(r"\varepsilon_1, \varepsilon_2"))
    return log(expert), smallest(lambda m: beginner**m - expert)


@route
def product_rule(r):
    probs = dict(zip("ABC", zip(*r.lines("Member"), strict=True), strict=True))
    share = prod(probs[r.find(r"does class (\w) get")]) / sum(map(prod, probs.values()))
    return share, "Class " + best("ABC", lambda name: min(probs[name]))


@route
def inverse_variance(r):
    members = r.columns("Variance of the error", "Prediction")
    return [vertex(lambda x: sum((x - h) ** 2 / s2 for s2, h in members))]


@route
def faulty_vote(r):
    repairs = [
        "        winners.append(max(counts, key=counts.get))",
        "            counts[label] = counts.get(label, 0) + 1",
        "        for t in range(len(votes)):",
    ]
    trial = np.array([[2, 1, 9], [7, 4, 3], [2, 6, 5], [8, 4, 5]])
    votes = np.array(r.table["Vote"], dtype=int)[:, None]
    line = wrong_line(r.code, repairs, lambda vote: list(vote(trial)) == [2, 4, 5])
    return load(r.code)(votes)[0], line


@route
def derive_log_odds(r):
    first, second = r.given(r"\varepsilon_1, \varepsilon_2")
    return [log(1 / first - 1, 1 / second - 1)]


@route
def bias_variance_table(r):
    points = list(zip(zip(*r.lines("Model"), strict=True), r.table["Truth"], strict=True))
    total = mean((h - truth) ** 2 for models, truth in points for h in models)
    spread = mean(variance(models) for models, _ in points)
    return total - spread, spread


@route
def fresh_average(r):
    m, noise = r.given(r"m, \sigma^2")
    learners = r.columns("Learner", "Bias (not squared)", "Variance")
    errors = {name: b**2 + variance_of_mean(m, s2, 0) + noise for name, b, s2 in learners}
    name = best(errors, lambda name: -errors[name])
    return f"Learner {name}", errors[name]


@route
def error_curve(r):
    sizes, errors = np.array(r.series["Ensemble"], dtype=float).T
    s2, floor = np.polyfit(1 / sizes, errors, 1)
    return s2, floor - r.given(r"\sigma^2")


@route
def derive_decomposition(r):
    f, h, noise, s2 = r.given(r"f, \bar h, \sigma^2, s^2")
    return [(s2 + h**2) - 2 * h * f + (noise + f**2)]


@route
def entropy_gain(r):
    def entropy(labels):
        return -mean(log2(labels.count(y) / len(labels)) for y in labels)

    left, right = (int(a) * "A" + int(b) * "B" for _, (a, b) in list(r.table.items())[-2:])
    sides = [1] * len(left) + [0] * len(right)
    return entropy(left + right), gain(entropy, left + right, sides)


@route
def best_stump(r):
    def score(cut):
        return gain(gini, r.table["Class"], [x <= cut for x in r.table["$x$"]])

    cut = best(map(mean, pairwise(sorted(set(r.table["$x$"])))), score)
    return cut, score(cut)


@route
def pictured_split(r):
    j = int(r.find(r"\$x_(\d) \\le"))
    rows = [(name, point) for name, points in r.series.items() for point in points]
    sides = [point[j - 1] <= r.given(f"x_{j}") for _, point in rows]
    return [gain(gini, [name for name, _ in rows], sides)]


@route
def derive_gini_gain(r):
    w, a, b = r.given("w, a, b")
    node, left, right = (1 - p**2 - (1 - p) ** 2 for p in (w * a + (1 - w) * b, a, b))
    return [node - w * left - (1 - w) * right]


@route
def bootstrap_chances(r):
    n, fraction = r.given("n, F")
    assert (n * fraction).denominator == 1
    distinct = 0
    for _ in range(int(n * fraction)):
        distinct += 1 - distinct / n
    return distinct, sum(successes(n * fraction, 1 / float(n))[2:])


@route
def bagged_neighbours(r):
    rows = {row: (x, y) for row, x, y in r.columns("Row", "$x$", "$y$")}
    point = r.given("x")
    used = [best(set(sample), lambda i: -abs(rows[i][0] - point)) for sample in r.lines("Sample")]
    return [mean(rows[i][1] for i in used)]


@route
def bag_correlation(r):
    s2, m, bagged = r.given(r"s^2, m, \operatorname{Var}(H)")
    rho = solve(lambda rho: variance_of_mean(m, s2, rho) - bagged, 0.0, 1.0)
    return rho, variance_of_mean(2 * m, s2, rho)


@route
def derive_bag_variance(r):
    return [variance_of_mean(*r.given(r"m, s^2, \rho"))]


@route
def oob_table(r):
    members = list(zip(r.lines("Sample"), r.lines("Member"), strict=True))
    wrong = []
    for i, truth in enumerate(r.table["True class"]):
        if votes := [labels[i] for sample, labels in members if i + 1 not in sample]:
            wrong.append(winner(votes) != truth)
    return [mean(wrong)]


@route
def oob_voters(r):
    m, n = r.given("m, n")
    voters = successes(m, successes(n, 1 / float(n))[0])
    return dot(range(len(voters)), voters), voters[0]


@route
def oob_fraction(r):
    m, c = r.given("m, c")
    return [solve(lambda fraction: m * exp(-fraction) - c, 0.0, 10.0)]


@route
def member_spread(r):
    return [sqrt(mean((a - b) ** 2 / 2 for a, b in product(r.table["Prediction"], repeat=2)))]


@route
def derive_oob_share(r):
    n, fraction = r.given("n, F")
    return [successes(n * fraction, 1 / float(n))[0]]


@route
def useful_features(r):
    """Place the useful features one at a time, each outside the draw."""
    d, c, q = r.given("d, c, q")
    return [1 - prod((d - q - placed) / (d - placed) for placed in range(int(c)))]


@route
def winning_feature(r):
    gains = dict(r.columns("Feature", "Gain"))
    asked = r.find(r"splits on feature (\d)")
    return [mean(best(draw, gains.get) == asked for draw in combinations(gains, int(r.given("q"))))]


@route
def pictured_forest(r):
    row = dict(enumerate(r.given("x_1, x_2, x_3"), 1))
    return [mean(tree.predict(row) for tree in r.trees)]


@route
def forest_overtakes(r):
    bagging, forest = r.columns("Variance of a tree", "Correlation")
    return [smallest(lambda m: variance_of_mean(m, *bagging) - variance_of_mean(m, *forest))]


@route
def derive_added_noise(r):
    s2, rho, v = r.given(r"s^2, \rho, v")
    return [rho / (1 + Fraction(v, s2))]
