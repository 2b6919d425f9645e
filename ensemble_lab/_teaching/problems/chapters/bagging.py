"""Chapter 6: bagging."""

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import equals, listed, mean_of, named, num, numbered
from ensemble_lab.learners import nearest
from ensemble_lab.theory import out_of_bag_share
from ensemble_lab.voting import average_predictions


@generator("Chances in a bootstrap sample", 6, "The bootstrap", minutes=4)
def bootstrap_chances(rng: Rng, draft: Draft) -> None:
    n = rng.between(4, 30)
    percent = rng.between(50, 200, 5)
    require(percent * n % 100 == 0)
    fraction = percent / 100
    draws = percent * n // 100
    require(draws >= 3)
    never = out_of_bag_share(n, fraction)
    once = draws / n * (1 - 1 / n) ** (draws - 1)
    draft.statement = (
        f"A training set has $n = {n}$ rows. A bootstrap sample makes "
        rf"$F \times n$ draws from it, with replacement, where $F = {num(fraction)}$."
    )
    part = draft.number(
        "What is the expected number of distinct rows in the sample?", n * (1 - never), decimals=2
    )
    part.step(
        f"All {draws} draws miss a given row with probability $({n - 1}/{n})^{{{draws}}} "
        f"{equals(never)}$."
    )
    part.step(
        rf"So we expect ${n} \times (1 - {num(never)}) {equals(n * (1 - never))}$ "
        "distinct rows."
    )
    part.wrong(n * never, "This is the expected number of rows that are left out.")
    part.wrong(n * (1 - out_of_bag_share(n)), "This makes $n$ draws. There are $F n$ draws.")
    part.wrong(
        n * (1 - np.exp(-fraction)), "This is the limit for a large $n$. Use the exact chance."
    )
    part.wrong(draws, "This is the number of draws. Some of them repeat a row.")
    part = draft.number(
        "What is the probability that the first row is drawn two or more times?", 1 - never - once
    )
    part.step(
        rf"It is drawn exactly once with probability ${draws} \times \frac{{1}}{{{n}}} \times "
        f"({n - 1}/{n})^{{{draws - 1}}} {equals(once)}$."
    )
    part.step(
        f"Subtract the chances of no draw and of one draw from 1, to get {num(1 - never - once)}."
    )
    part.wrong(1 - never, "This is the chance of one or more draws.")
    part.wrong(1 - never - once / draws, "A single draw of the row can be any of the $F n$ draws.")
    part.wrong(once * (draws - 1) / (2 * (n - 1)), "This is the chance of exactly two draws.")


@generator("Bagging by hand", 6, "The bagging algorithm", minutes=4)
def bagged_neighbours(rng: Rng, draft: Draft) -> None:
    x = np.sort(rng.distinct(1, 20, 5))
    y = rng.distinct(10, 40, 5)
    point = rng.between(4, 17)
    distances = np.abs(x - point)
    require(len(set(distances)) == 5 and distances.min() > 0)
    samples = np.sort(rng.integers(5, size=(4, 5)))
    used = np.array(
        [rows[nearest(x[rows, None], np.array([[point]]), 1)[0, 0]] for rows in samples]
    )
    require(len(set(used)) == 3)
    bagged = average_predictions(y[used, None])[0]
    draft.statement = (
        "A nearest-neighbour model predicts the $y$ of the row in its own sample whose $x$ is "
        "closest. We bag four such models on this training set."
        + numbered("Row", {"$x$": x, "$y$": y})
        + "Their bootstrap samples hold these row numbers."
        + numbered("Draw", named("Sample", samples + 1))
    )
    part = draft.number(f"What does the bagged model predict at $x = {point}$?", bagged, decimals=2)
    part.step(f"From nearest to farthest, the rows are {listed(np.argsort(distances) + 1)}.")
    part.step(f"The nearest rows within the four samples are {listed(used + 1)}.")
    part.step(f"The bagged model takes the mean of their targets: ${mean_of(y[used])}$.")
    part.wrong(
        y[distances.argmin()], "This is one model on all the rows. Some samples lack that row."
    )
    part.wrong(y[np.unique(used)].mean(), "Each member counts, also when two use the same row.")
    part.wrong(np.median(y[used]), "This is the median of the members. Bagging takes their mean.")


@generator("The correlation in a bag", 6, "What bagging does to bias and variance", minutes=4)
def bag_correlation(rng: Rng, draft: Draft) -> None:
    m = rng.pick([4, 5, 8, 10])
    variance = rng.between(8, 40, 4)
    rho = rng.between(0.1, 0.7, 0.05)
    floor = rho * variance
    bagged = floor + (variance - floor) / m
    larger = floor + (variance - floor) / (2 * m)
    draft.statement = (
        "At one test point, a tree that is fitted to a bootstrap sample has variance "
        f"$s^2 = {variance}$. The mean of $m = {m}$ such trees has variance "
        rf"$\operatorname{{Var}}(H) = {num(bagged)}$. Both variances are over training sets and "
        "bootstrap samples."
    )
    part = draft.number(r"What is the correlation $\rho$ between two of the trees?", rho)
    part.step(
        r"$\operatorname{Var}(H) = \rho s^2 + (1 - \rho) s^2 / m$, so "
        rf"${num(bagged)} = {num(variance / m)} + {num(variance - variance / m)} \rho$."
    )
    part.step(rf"Solving this gives $\rho = {num(rho)}$.")
    part.wrong(bagged / variance, "This treats the bag as if it had infinitely many trees.")
    part.wrong(bagged / variance - 1 / m, r"The term with $m$ lacks the factor $1 - \rho$.")
    part = draft.number(
        "What is the variance of the mean of twice as many trees?", larger, decimals=2
    )
    part.step(f"It is ${num(floor)} + {num(variance - floor)} / {2 * m} {equals(larger)}$.")
    part.wrong(
        bagged / 2, "Only the trees' own part of the variance is halved. The shared part stays."
    )
    part.wrong(floor, "This is the limit for infinitely many trees.")


@generator("The variance of a bag", 6, "What bagging does to bias and variance", 9, by_hand=True)
def derive_bag_variance(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"At one point, the predictions $h_1, \dots, h_m$ each have variance $s^2$. "
        r"Any two of them have correlation $\rho \ge 0$. The bagged prediction $H$ is their mean."
    )
    part = draft.written(
        r"Derive $\operatorname{Var}(H)$ in terms of $s^2$, $\rho$ and $m$.",
        result=r"$\rho s^2 + (1 - \rho) s^2 / m$",
    )
    part.step(
        r"$\operatorname{Var}(H) = \frac{1}{m^2} \sum_t \sum_u \operatorname{Cov}(h_t, h_u)$."
    )
    part.step(
        r"The $m$ terms with $t = u$ are $s^2$. The other $m (m - 1)$ terms are $\rho s^2$.",
        points=2,
    )
    part.step(r"So $\operatorname{Var}(H) = \rho s^2 + (1 - \rho) s^2 / m$.")
    part = draft.written(
        r"Give the limit for a large $m$. The bootstrap samples are drawn independently, so why is "
        r"$\rho$ usually above 0?",
        result=r"$\rho s^2$; the samples share one training set",
    )
    part.step(r"The limit is $\rho s^2$.")
    part.step(
        "All the samples come from one training set, which is itself random and affects them all."
    )
    variance = rng.between(4, 40, 2)
    rho = rng.between(0.1, 0.8, 0.1)
    m = rng.pick([4, 5, 10, 20])
    draft.evaluation(
        rf"Evaluate $\operatorname{{Var}}(H)$ for $s^2 = {variance}$, $\rho = {num(rho)}$ and "
        f"$m = {m}$.",
        f"{num(rho * variance)} + {num((1 - rho) * variance)} / {m}",
        rho * variance + (1 - rho) * variance / m,
    )
