"""Chapter 11: AdaBoost."""

import math

import numpy as np

from ensemble_lab._teaching.problems.faulty import AS_IF_CORRECT, faulty
from ensemble_lab._teaching.problems.figures import Box, trees
from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import added, equals, factor, listed, num, numbered
from ensemble_lab.adaboost import adaboost_round
from ensemble_lab.voting import average_predictions


@generator("Two rounds of AdaBoost", 11, "One round of AdaBoost", minutes=7)
def adaboost_rounds(rng: Rng, draft: Draft) -> None:
    n = rng.between(7, 12)
    first = rng.permutation(n) < rng.between(2, 4)
    second = rng.permutation(n) < rng.between(2, 6)
    error = first.mean()
    require(error < 0.45 and (first & second).sum() <= 1)
    alpha, weights = adaboost_round(np.full(n, 1 / n), first)
    next_error = weights[second].sum()
    require(next_error < 0.48)
    _, final = adaboost_round(weights, second)
    row = rng.pick(range(n))
    group = next_error if second[row] else 1 - next_error
    draft.statement = (
        f"AdaBoost runs on $n = {n}$ rows with two classes. The rows start with equal weights, and "
        "the weights add up to 1 after every round. Member 1 is wrong on rows "
        f"{listed(np.flatnonzero(first) + 1)}. Member 2 is wrong on rows "
        f"{listed(np.flatnonzero(second) + 1)}."
    )
    part = draft.number(
        r"What is member 1's weight in the vote, $\alpha_1$? Use the form with the factor 1/2.",
        alpha,
    )
    part.step(
        rf"Its error is $\varepsilon_1 = {first.sum()}/{n}$, so $\alpha_1 = \frac{{1}}{{2}} "
        rf"\ln({n - first.sum()}/{first.sum()}) {equals(alpha)}$."
    )
    part.wrong(2 * alpha, "The factor 1/2 is missing.")
    part.wrong(-alpha, r"The odds are upside down. Divide $1 - \varepsilon$ by $\varepsilon$.")
    part.wrong(alpha / np.log(10), "This uses the logarithm to base 10. Use the natural one.")
    part = draft.number(r"What is member 2's weighted error, $\varepsilon_2$?", next_error)
    part.step(
        f"After round 1, the misses share half of the weight, so each has 1/{2 * first.sum()}. "
        f"Each hit has 1/{2 * (n - first.sum())}."
    )
    part.step(
        f"Add the weights of member 2's misses: ${added(weights[second])} {equals(next_error)}$."
    )
    part.wrong(second.mean(), "This is the share of the rows. Add up their weights after round 1.")
    part.wrong(
        next_error * 2 * np.sqrt(error * (1 - error)),
        "The weights were not divided by their total after round 1.",
    )
    part = draft.number(f"What is the weight of row {row + 1} after round 2?", final[row])
    part.step(
        f"The row is among member 2's {'misses' if second[row] else 'hits'}, which weigh "
        rf"{num(group)} and must come to weigh 1/2. So it gets ${num(weights[row])} / (2 "
        rf"\times {num(group)}) {equals(final[row])}$."
    )
    part.wrong(weights[row], "This is its weight after round 1. Update it once more.")
    part.wrong(
        weights[row] / (2 * (1 - group)), "This swaps the hits and misses. A miss gets heavier."
    )


@generator("A round in reverse", 11, "One round of AdaBoost", minutes=4)
def adaboost_reversed(rng: Rng, draft: Draft) -> None:
    error = rng.between(0.08, 0.42, 0.01)
    missed = rng.pick([True, False])
    group = error if missed else 1 - error
    weight = 2 * group * rng.between(0.05, 0.3, 0.05)
    weights = [weight, group - weight, 1 - group]
    alpha, (after, _, _) = adaboost_round(weights, [missed, missed, not missed])
    draft.statement = (
        "In one round of AdaBoost with two classes, the member is better than guessing. One row's "
        f"weight changes from $w = {num(weight)}$ to $w' = {num(after)}$. The weights of all rows "
        "add up to 1, both before and after the round."
    )
    if missed:
        rule = r"The row got heavier, so it is a miss, and $w' = w / (2 \varepsilon)$."
        solved = rf"$\varepsilon = {num(weight)} / {num(2 * after)} {equals(error)}$"
    else:
        rule = r"The row got lighter, so it is a hit, and $w' = w / (2 (1 - \varepsilon))$."
        solved = rf"$\varepsilon = 1 - {num(weight)} / {num(2 * after)} {equals(error)}$"
    part = draft.number(r"What is the member's weighted error $\varepsilon$?", error)
    part.step(f"The misses and the hits each end with half of the weight. {rule}")
    part.step(f"So {solved}.")
    part.wrong(1 - error, "This is the weight of the hits. The error is the weight of the misses.")
    part.wrong(
        1 / (1 + max(after / weight, weight / after) ** 2),
        r"The change is not just $e^{\alpha}$ or $e^{-\alpha}$. It is also divided by $Z$.",
    )
    part = draft.number(
        r"What is its weight in the vote, $\alpha$? Use the form with the factor 1/2.", alpha
    )
    part.step(rf"$\alpha = \frac{{1}}{{2}} \ln({num(1 - error)} / {num(error)}) {equals(alpha)}$.")
    part.wrong(2 * alpha, "The factor 1/2 is missing.")
    part.wrong(-alpha, r"A member that is better than guessing has a positive $\alpha$.")
    part.wrong(abs(np.log(after / weight)), "The change in the row's weight also includes $Z$.")


@generator("The margin of a row", 11, "Margins", minutes=4)
def pictured_margin(rng: Rng, draft: Draft) -> None:
    row = rng.distinct(1, 9, 2)
    y = rng.pick([-1, 1])
    features = rng.permutation([0, 1, rng.pick([0, 1])])
    cuts = rng.distinct(1, 8, 3) + 0.5
    if_yes = np.array([rng.pick([-1, 1]) for _ in range(3)])
    alphas = rng.distinct(3, 14, 3) / 10
    votes = np.where(row[features] <= cuts, if_yes, -if_yes)
    total = votes @ alphas
    margin = y * average_predictions(votes[:, None], alphas)[0]
    stumps = {}
    for t in range(3):
        leaves = [Box(["+1" if vote > 0 else "−1"]) for vote in (if_yes[t], -if_yes[t])]
        stumps[f"Stump {t + 1}"] = Box([f"x{'₁₂'[features[t]]} ≤ {cuts[t]}?"], leaves)
    draft.statement = (
        "AdaBoost has fitted the three stumps in the figure. The table gives their weights in the "
        f"vote. A row has $x_1 = {row[0]}$, $x_2 = {row[1]}$ and the label $y = {y:+}$."
        + numbered("Stump", {r"$\alpha$": alphas})
    )
    draft.figure = trees(stumps)
    part = draft.number(
        "What is this row's normalised margin, with the weights scaled to add up to 1?", margin
    )
    part.step(f"The stumps vote {listed(votes)}, so $G = {added(votes * alphas)} {equals(total)}$.")
    part.step(
        rf"The margin is $y G / \sum_t \alpha_t = {factor(y)} \times {factor(total)} / "
        f"{num(alphas.sum())} {equals(margin)}$."
    )
    part.wrong(y * total, r"This is $y G$. Divide it by the sum of the weights $\alpha_t$.")
    part.wrong(-margin, "The sign is reversed. A margin is positive if the true class wins.")
    part.wrong(y * votes.mean(), r"This gives the stumps equal votes. Use the weights $\alpha_t$.")
    part.wrong(
        (1 + margin) / 2, "This is the true class's share. Subtract the other class's share."
    )


@generator("A bound on the training error", 11, "Why the training error falls", minutes=5)
def training_bound(rng: Rng, draft: Draft) -> None:
    n = rng.pick([50, 100, 200, 400, 500, 1000, 2000, 5000])
    errors = np.sort(rng.distinct(2, 8, 3)) / 20
    edge = rng.pick([0.05, 0.1, 0.125, 0.15, 0.2, 0.25])
    totals = 2 * np.sqrt(errors * (1 - errors))
    rounds = np.log(n) / (2 * edge**2)
    require(0.2 < rounds % 1 < 0.8)
    draft.statement = (
        f"AdaBoost runs on $n = {n}$ training rows with two classes. These are the weighted errors "
        "of its first three members." + numbered("Round", {r"$\varepsilon_t$": errors})
    )
    part = draft.number(
        r"After these three rounds, what is the exponential loss, $\frac{1}{n} \sum_i "
        r"e^{-y_i G(x_i)}$? Row $i$ has the features $x_i$ and the label $y_i = \pm 1$. "
        "$G$ is the weighted sum of the members' votes, and their weights have the usual "
        "factor 1/2.",
        totals.prod(),
    )
    part.step(
        r"It is the product of the totals $Z_t = 2 \sqrt{\varepsilon_t (1 - \varepsilon_t)}$, "
        f"which are {listed(totals)}."
    )
    part.step(f"Their product is {num(totals.prod())}.")
    part.wrong(totals.prod() / 8, "Each $Z_t$ has the factor 2: misses and hits weigh the same.")
    part.wrong(totals.prod() ** 2, "The square root is missing from each $Z_t$.")
    part.wrong(
        np.exp(-2 * np.sum((0.5 - errors) ** 2)),
        "This is the looser bound from the edges. The product of the $Z_t$ is exact.",
    )
    part = draft.integer(
        rf"In another run on these rows, every member has the edge $\gamma = {edge}$. The edge is "
        "1/2 minus the weighted error. What is the smallest number of rounds $m$ at which the "
        r"bound $e^{-2 m \gamma^2}$ proves that no training row is wrong?",
        np.ceil(rounds),
    )
    part.step("One wrong row makes an error rate of $1/n$, so the bound must be below $1/n$.")
    part.step(
        rf"That needs $m > \ln {n} / (2 \times {edge}^2) \approx {rounds:.2f}$, so "
        f"$m = {math.ceil(rounds)}$."
    )
    part.wrong(np.floor(rounds), "This rounds down, so the bound still allows one wrong row.")
    part.wrong(np.ceil(2 * rounds), "The factor 2 in the exponent is missing.")
    part.wrong(np.ceil(rounds / np.log(10)), "This uses the logarithm to base 10.")


@generator("A faulty round", 11, "One round of AdaBoost", minutes=6)
def faulty_round(rng: Rng, draft: Draft) -> None:
    code = faulty(rng, "adaboost_round")
    weights = rng.shares(20, 5) / 20
    wrong = rng.permutation(5) < rng.pick([1, 2])
    require(0.09 < weights[wrong].sum() < 0.41)
    row = rng.pick(range(5))
    alpha, returned = code.run(weights, wrong)
    correct = adaboost_round(weights, wrong)[1]
    draft.statement = (
        r"This function should do one round of AdaBoost. It should return the member's weight "
        r"$\alpha$, in the form with the factor 1/2, and new row weights that add up to 1. "
        "It has a mistake."
        + code.listing
        + "We call it with these arrays:"
        + numbered("Row", {"`weights`": weights, "`wrong`": wrong.astype(str)})
    )
    part = draft.number(
        f"What new weight does the function return for row {row + 1} of the table, as it is "
        "written?",
        returned[row],
    )
    part.step(f"The function {code.reason}. Its `alpha` is ${num(alpha)}$.")
    part.step(
        f"It returns the weights {listed(returned)}. Row {row + 1} gets {num(returned[row])}."
    )
    part.wrong(correct[row], AS_IF_CORRECT)
    code.ask_which_line(draft)


@generator("The best weight for a member", 11, "Why the training error falls", 9, by_hand=True)
def derive_alpha(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"The row weights add up to 1, and a member has the weighted error $\varepsilon$, with "
        r"$0 < \varepsilon < 1$. We multiply the weight of each miss by $e^{\alpha}$, and that of "
        r"each hit by $e^{-\alpha}$. The new weights have the total $Z$."
    )
    part = draft.written(
        r"Derive the $\alpha$ at which $Z$ is smallest, and that smallest $Z$.",
        result=r"$\alpha = \frac{1}{2} \ln((1 - \varepsilon) / \varepsilon)$, and "
        r"$Z = 2 \sqrt{\varepsilon (1 - \varepsilon)}$",
    )
    part.step(r"$Z = \varepsilon e^{\alpha} + (1 - \varepsilon) e^{-\alpha}$.")
    part.step(
        r"Its derivative is 0 where $\varepsilon e^{\alpha} = (1 - \varepsilon) e^{-\alpha}$. "
        "The second derivative is $Z > 0$, so that is the minimum."
    )
    part.step(r"Solving gives $\alpha = \frac{1}{2} \ln((1 - \varepsilon) / \varepsilon)$.")
    part.step(r"Then $Z = 2 \sqrt{\varepsilon (1 - \varepsilon)}$.")
    part = draft.written(
        r"With that $\alpha$, we divide the new weights by $Z$. Derive the same member's weighted "
        "error under the resulting weights.",
        result="1/2",
    )
    part.step(r"The misses weigh $\varepsilon e^{\alpha} = \sqrt{\varepsilon (1 - \varepsilon)}$.")
    part.step("That is half of $Z$, so the error is 1/2.")
    errors = rng.distinct(5, 45, 2) / 100
    totals = 2 * np.sqrt(errors * (1 - errors))
    draft.evaluation(
        rf"Two rounds have $\varepsilon_1 = {num(errors[0])}$ and "
        rf"$\varepsilon_2 = {num(errors[1])}$. Evaluate the product of their smallest totals $Z$.",
        rf"{num(totals[0])} \times {num(totals[1])}",
        totals.prod(),
    )
