"""Chapter 16: explaining and trusting an ensemble."""

import math

import numpy as np

from ensemble_lab._teaching.problems.figures import Axis, Box, plot, trees
from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import (
    added,
    equals,
    factor,
    listed,
    mean_of,
    num,
    numbered,
    table,
)
from ensemble_lab.conformal import conformal_quantile
from ensemble_lab.explain import partial_dependence, shapley_values

#: Each set of three features, and the number whose bits say which features it holds.
SETS = {"None": 0, "1": 1, "2": 2, "3": 4, "1, 2": 3, "1, 3": 5, "2, 3": 6, "All": 7}


@generator("Partial dependence of a tree", 16, "Partial dependence", minutes=4)
def pictured_dependence(rng: Rng, draft: Draft) -> None:
    X = rng.between(1, 9, size=(5, 2))
    root, *cuts = rng.distinct(2, 7, 3) + 0.5
    leaves = rng.distinct(10, 60, 4).reshape(2, 2)
    value = rng.between(2, 8)

    def tree(rows: np.ndarray) -> np.ndarray:
        side = (rows[:, 1] > root).astype(int)
        return leaves[side, (rows[:, 0] > np.take(cuts, side)).astype(int)]

    result = partial_dependence(tree, X, 0, [value])
    reached = result.individual[:, 0]
    children = [
        Box([f"x₁ ≤ {cut}?"], [Box([str(leaf)]) for leaf in pair])
        for cut, pair in zip(cuts, leaves, strict=True)
    ]
    draft.statement = (
        "The figure shows a regression tree. Each leaf holds a prediction. We explain the tree "
        "with these five rows." + numbered("Row", {"$x_1$": X[:, 0], "$x_2$": X[:, 1]})
    )
    draft.figure = trees({"Tree": Box([f"x₂ ≤ {root}?"], children)})
    part = draft.number(
        f"What is the partial dependence on $x_1$ at $x_1 = {value}$?",
        result.average[0],
        decimals=1,
        units=1,
    )
    part.step(
        f"Set $x_1$ to {value} in every row, and leave $x_2$ as it is. The tree predicts "
        f"{listed(reached)}."
    )
    part.step(f"Take the mean: ${mean_of(reached)}$.")
    part.wrong(tree(X).mean(), "This uses each row's own $x_1$. Give them all the same value.")
    part.wrong(
        tree(np.array([[value, X[:, 1].mean()]]))[0],
        "This predicts for one average row. Predict for each row, and then average.",
    )
    part.wrong(np.unique(reached).mean(), "Each row counts once, so the leaves count unequally.")


@generator("A Shapley value", 16, "Shapley values", minutes=5)
def shapley_table(rng: Rng, draft: Draft) -> None:
    bits = np.array([1, 2, 4])
    holds = (np.arange(8)[:, None] & bits) > 0
    worth = rng.between(20, 40) + holds @ rng.between(-6, 12, size=3) + rng.distinct(-5, 5, 8)
    j = rng.pick(range(3))

    def model(rows: np.ndarray) -> np.ndarray:
        return worth[(rows @ bits).astype(int)]

    value = shapley_values(model, np.ones((1, 3)), np.zeros((1, 3))).values[0, j]
    without = np.flatnonzero(~holds[:, j])
    steps = worth[without + bits[j]] - worth[without]
    others = [feature + 1 for feature in range(3) if feature != j]
    draft.statement = (
        "We explain one prediction of a model with three features. The worth $u(A)$ is the mean "
        "prediction when the features in the set $A$ come from our row, and the others from the "
        "background." + table("Features in $A$", SETS, {"$u(A)$": worth[list(SETS.values())]})
    )
    part = draft.number(f"What is the Shapley value of feature {j + 1}?", value, decimals=2)
    part.step(
        f"Feature {j + 1} adds ${steps[0]}$ to the empty set, ${steps[1]}$ to feature "
        f"{others[0]} alone, ${steps[2]}$ to feature {others[1]} alone, and ${steps[3]}$ to "
        "both."
    )
    part.step("Of the six orders, two put it first and two put it last. Each other case has one.")
    part.step(
        rf"The value is $(2 \times {factor(steps[0])} + {factor(steps[1])} + "
        rf"{factor(steps[2])} + 2 \times {factor(steps[3])}) / 6 {equals(value)}$."
    )
    part.wrong(
        steps.mean(), "This is a mean over the four sets. Take the mean over the six orders."
    )
    part.wrong(steps[0], "This is what the feature adds when it comes first. Use every order.")
    part.wrong(steps[3], "This is what the feature adds when it comes last. Use every order.")


@generator("The area under a ROC curve", 16, "Rare classes", minutes=4)
def pictured_roc(rng: Rng, draft: Draft) -> None:
    positives = rng.between(4, 7)
    negatives = rng.between(8, 12)
    false = np.array([0, *np.sort(rng.distinct(1, negatives - 1, 2)), negatives])
    true = np.array([0, *np.sort(rng.distinct(1, positives, 2)), positives])
    widths = np.diff(false)
    areas = widths * (true[:-1] + true[1:]) / 2
    pairs = positives * negatives
    auc = areas.sum() / pairs
    require(auc > 0.6)
    draft.statement = (
        "A classifier gives only three different scores. The figure counts its true and false "
        "positives on a test set, as the threshold falls from above the highest score to below the "
        "lowest. A tie between a positive and a negative row counts as a half."
    )
    draft.figure = plot(
        Axis("False positives", range(negatives + 1)),
        Axis("True positives", range(positives + 1)),
        {"ROC curve": zip(false, true, strict=True)},
        joined=True,
    )
    part = draft.number("What is the classifier's AUC, from 0 to 1?", auc)
    part.step(
        f"The last point shows that there are {positives} positive and {negatives} negative "
        f"rows, which make {pairs} pairs."
    )
    part.step(f"The areas under the lines add up to ${added(areas)} {equals(areas.sum())}$.")
    part.step(f"The AUC is ${num(areas.sum())} / {pairs} {equals(auc)}$.")
    part.wrong(widths @ true[1:] / pairs, "This counts each tie as right. A tie counts as a half.")
    part.wrong(widths @ true[:-1] / pairs, "This counts each tie as wrong. A tie counts as a half.")
    part.wrong(1 - auc, "This is the area above the curve.")
    part.wrong(areas.sum(), "This counts pairs of rows. Divide by the number of all such pairs.")


@generator("A threshold from costs", 16, "Choosing the threshold", minutes=4)
def cost_threshold(rng: Rng, draft: Draft) -> None:
    false_alarm = rng.between(1, 7)
    miss = rng.between(8, 30)
    threshold = false_alarm / (false_alarm + miss)
    P = np.sort(rng.distinct(1, 40, 9)) / 50
    y = (rng.random(9) < P + 0.1).astype(int)
    alarms = threshold < P
    require(np.abs(P - threshold).min() > 0.005 and 3 <= alarms.sum() <= 8)
    require(y[alarms].any() and (P > 0.5).any() and 0.5 not in P)
    found = y[alarms].sum()
    precision = found / alarms.sum()
    draft.statement = (
        rf"A false alarm costs $c_{{\text{{FP}}}} = {false_alarm}$, and a missed positive costs "
        rf"$c_{{\text{{FN}}}} = {miss}$. A right decision costs nothing. A model gives each row a "
        "probability $P$ of being positive, which we take to be calibrated. Positive rows have "
        "$y = 1$." + numbered("Row", {"$P$": P, "$y$": y})
    )
    part = draft.number(
        "Above which probability does an alarm have a lower expected cost than no alarm?", threshold
    )
    part.step(
        rf"An alarm costs ${false_alarm} (1 - P)$ on average, and no alarm costs ${miss} P$. "
        f"They are equal at $P = {false_alarm} / {false_alarm + miss} {equals(threshold)}$."
    )
    part.wrong(1 - threshold, "The costs are swapped. A costly miss calls for a low threshold.")
    part.wrong(false_alarm / miss, "These are the odds. Divide by the sum of the two costs.")
    part.wrong(0.5, "This threshold is best only if the two costs are equal.")
    part = draft.number(
        "With that threshold, what is the precision on these nine rows, from 0 to 1?", precision
    )
    part.step(f"Rows {alarms.argmax() + 1} to 9 raise an alarm.")
    part.step(
        f"The share of them that is positive is ${found} / {alarms.sum()} {equals(precision)}$."
    )
    part.wrong(found / y.sum(), "This is the recall. Precision divides by the number of alarms.")
    part.wrong(y[P > 0.5].mean(), "This uses the threshold 0.5.")
    part.wrong(np.mean(alarms == y), "This is the accuracy. Precision looks only at the alarms.")


@generator("A conformal interval", 16, "Conformal intervals", minutes=4)
def conformal_interval(rng: Rng, draft: Draft) -> None:
    n = rng.between(8, 14)
    coverage = rng.between(0.6, 0.85, 0.05)
    misses = rng.distinct(1, 25, n)
    residuals = misses * rng.choice([-1, 1], size=n)
    prediction = rng.between(40, 90)
    reach = conformal_quantile(misses, coverage)
    ordered = np.sort(misses)
    rank = int((misses <= reach).sum())
    draft.statement = (
        "We make a split conformal interval, which is symmetric around the prediction. The "
        rf"required coverage is $\tau = {num(coverage)}$. On the $n = {n}$ calibration "
        f"rows, the targets minus the predictions are {listed(residuals)}. For a new row, the "
        f"model predicts $H = {prediction}$."
    )
    part = draft.integer("What is the upper end of the new row's interval?", prediction + reach)
    part.step(
        rf"$(n + 1) \tau = {n + 1} \times {num(coverage)} {equals((n + 1) * coverage)}$, so we "
        f"need the absolute error in place {rank}, counted from the smallest."
    )
    part.step(f"The sorted absolute errors are {listed(ordered)}. So $R = {num(reach)}$.")
    part.step(f"The upper end is ${prediction} + {num(reach)} = {num(prediction + reach)}$.")
    part.wrong(
        prediction + ordered[math.ceil(round(n * coverage, 9)) - 1],
        r"This takes the place from $n \tau$. Round up $(n + 1) \tau$.",
    )
    part.wrong(prediction + np.sort(residuals)[rank - 1], "Sort the errors without their signs.")
    part.wrong(reach, "This is the distance to each end. Add it to the prediction.")


@generator("Why a conformal interval covers", 16, "Conformal intervals", 9, by_hand=True)
def derive_coverage(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "A model was fitted without the $n$ calibration rows. These rows and one new row are drawn "
        "independently from the same source, and no two of their absolute errors are equal. The "
        r"required coverage is $\tau$, between 0 and 1. Let "
        r"$c \le n$ be $(n + 1) \tau$, rounded up. Let $R$ be the $c$-th smallest absolute error "
        "among the calibration rows."
    )
    part = draft.written(
        "Prove that the new row's absolute error is at most $R$ with a probability of at least "
        r"$\tau$."
    )
    part.step(
        "The $n + 1$ errors are exchangeable, so the new one is equally likely in each place.",
        points=2,
    )
    part.step("It is at most $R$ exactly when it is among the $c$ smallest of all $n + 1$.")
    part.step(r"That has the probability $c / (n + 1) \ge \tau$.")
    n = rng.between(20, 80)
    coverage = rng.between(0.8, 0.95, 0.05)
    rank = conformal_quantile(np.arange(1, n + 1), coverage)
    draft.evaluation(
        rf"Evaluate the exact coverage for $n = {n}$ and $\tau = {num(coverage)}$.",
        f"{num(rank)} / {n + 1}",
        rank / (n + 1),
    )
    part = draft.written(
        "Which step fails if we calibrate on the model's training rows? What usually happens to "
        "the coverage?",
        result="The errors are not exchangeable; the coverage falls",
    )
    part.step("The errors are no longer exchangeable, because the model was fitted to those rows.")
    part.step(r"Their errors are usually smaller, so the coverage falls below $\tau$.")
