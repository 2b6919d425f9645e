"""Chapter 15: inside XGBoost and LightGBM."""

import numpy as np

from ensemble_lab._teaching.problems.faulty import AS_IF_CORRECT, faulty
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import (
    added,
    equals,
    factor,
    listed,
    num,
    numbered,
    table,
)
from ensemble_lab.hist_gradient_boosting import (
    best_histogram_split,
    gradients_and_hessians,
    histogram,
    leaf_value,
    split_gain,
)

SUMS = "$G$ is a sum of gradients, and $H$ is a sum of hessians."
NO_HALF = "The factor 1/2 is missing."
NO_PENALTY = r"The penalty $\lambda$ is missing from the denominators."
NO_PARENT = "Subtract the term for the node before the split."


def _gain_working(G_left: float, H_left: float, G_right: float, H_right: float, l2: float) -> str:
    """The calculation of a gain in TeX, with its result."""
    sums = [(G_left, H_left), (G_right, H_right), (G_left + G_right, H_left + H_right)]
    left, right, both = (rf"\frac{{{factor(G)}^2}}{{{num(H + l2)}}}" for G, H in sums)
    gain = split_gain(G_left, H_left, G_right, H_right, l2)
    return rf"\frac{{1}}{{2}} [{left} + {right} - {both}] {equals(gain)}"


def _sides(G: np.ndarray, H: np.ndarray, last: int) -> tuple[float, float, float, float]:
    """G and H on the left and then on the right, for the split after a bin."""
    return G[: last + 1].sum(), H[: last + 1].sum(), G[last + 1 :].sum(), H[last + 1 :].sum()


@generator("A second-order gain", 15, "The leaf value and the gain", minutes=7)
def second_order_gain(rng: Rng, draft: Draft) -> None:
    l2 = rng.pick([0.5, 1, 2])
    y = rng.integers(2, size=5)
    P = rng.between(0.1, 0.9, 0.1, size=5)
    side = (np.arange(5) >= rng.pick([2, 3])).astype(int)
    g, h = gradients_and_hessians(y, np.log(P / (1 - P)))
    G, H = histogram(side, g, h, 2)
    sums = _sides(G, H, 0)
    gain = split_gain(*sums, l2)
    require(gain > 0.1)
    value = leaf_value(G[0], H[0], l2)
    draft.statement = (
        rf"Histogram boosting uses the log loss, with the penalty $\lambda = {l2}$. A split sends "
        "each of a node's five rows to the left (L) or the right (R). $y$ is a row's class, and "
        "$P$ is its probability of class 1 so far."
        + numbered("Row", {"$y$": y, "$P$": P, "Side": np.array(["L", "R"])[side]})
    )
    part = draft.number(
        "What is the value of the left leaf, before any learning rate is applied?", value
    )
    part.step(
        f"On the left, the gradients $P - y$ add up to $G_L = {num(G[0])}$. The hessians "
        f"$P (1 - P)$ add up to $H_L = {num(H[0])}$."
    )
    part.step(rf"The value is $-G_L / (H_L + \lambda) {equals(value)}$.")
    part.wrong(-value, "The sign is reversed. The gradient is $P - y$, and a leaf goes against it.")
    part.wrong(leaf_value(G[0], H[0]), r"The penalty $\lambda$ is missing from the denominator.")
    part.wrong(leaf_value(G[0], (side == 0).sum(), l2), "$H$ counts rows only for squared loss.")
    part = draft.number("What is the gain of the split? Include the factor 1/2.", gain)
    part.step(f"On the right, $G_R = {num(G[1])}$ and $H_R = {num(H[1])}$.")
    part.step(f"The gain is ${_gain_working(*sums, l2)}$.")
    part.wrong(2 * gain, NO_HALF)
    part.wrong(split_gain(*sums), NO_PENALTY)
    part.wrong(np.sum(G**2 / (H + l2)) / 2, NO_PARENT)


@generator("A split from a histogram", 15, "The best split from a histogram", minutes=8)
def histogram_split(rng: Rng, draft: Draft) -> None:
    l2 = rng.pick([1, 2])
    G, left_G = rng.between(-6, 6, size=(2, 4))
    H = rng.between(2, 6, size=4)
    left_H = rng.between(1, 3, size=4)
    gains = np.array([split_gain(*_sides(G, H, last), l2) for last in range(3)])
    clear_best(gains, 0.1)
    require(gains.max() > 0.5)
    found = best_histogram_split(G, H, l2)
    assert found is not None
    best, gain = found
    sums = _sides(G, H, best)
    parents = [split_gain(*_sides(G + left_G, H + left_H, last), l2) for last in range(3)]
    rows = {
        "Parent's $G$": G + left_G,
        "Parent's $H$": H + left_H,
        "Left child's $G$": left_G,
        "Left child's $H$": left_H,
    }
    draft.statement = (
        "A parent node has been split on one feature. The table gives histograms of a second "
        f"feature, for the parent and for its left child. {SUMS} We now split the **right** child "
        rf"on the second feature. The penalty is $\lambda = {l2}$." + table("Bin", range(4), rows)
    )
    part = draft.integer(
        "The split after bin $b$ sends bins 0 to $b$ to the left. Which $b$ has the highest gain?",
        best,
    )
    part.step(
        f"Subtract the left child from the parent. The right child's $G$ is {listed(G)}, and "
        f"its $H$ is {listed(H)}."
    )
    part.step(f"The splits after bins 0, 1 and 2 have the gains {listed(gains)}.")
    part.step(f"The highest is that after bin {best}.")
    for last in range(3):
        if last != best:
            part.wrong(last, "Another split of the right child has a higher gain.")
    part = draft.number("What is the gain of that split? Include the factor 1/2.", gain, decimals=2)
    part.step(f"It is ${_gain_working(*sums, l2)}$.")
    part.wrong(2 * gain, NO_HALF)
    part.wrong(split_gain(*sums), NO_PENALTY)
    part.wrong(max(parents), "This splits the parent. Subtract the left child's histogram first.")


@generator("Finding the penalty", 15, "The leaf value and the gain", minutes=4)
def leaf_penalty(rng: Rng, draft: Draft) -> None:
    n = rng.between(3, 5)
    l2 = rng.between(0.5, 16, 0.5)
    scores = rng.distinct(10, 30, n)
    g = rng.pick([-1, 1]) * rng.between(-3, 9, size=n)
    G = g.sum()
    value = leaf_value(G, n, l2)
    require(abs(value) >= 0.5 and round(value, 2) == round(value, 9))
    draft.statement = (
        r"Histogram boosting uses the squared loss $\frac{1}{2} (y - F)^2$. These rows make up one "
        f"leaf. Before the learning rate is applied, the leaf's value is $v = {num(value)}$."
        + numbered("Row", {"Target $y$": scores - g, "Score $F$": scores})
    )
    part = draft.number(r"What is the penalty $\lambda$?", l2, decimals=1, units=0.5)
    part.step(
        f"The gradients $F - y$ add up to $G = {added(g)} = {G}$. Each hessian is 1, so $H = {n}$."
    )
    part.step(
        rf"From $v = -G / (H + \lambda)$ we get $\lambda = -G / v - H = {num(n + l2)} - {n} "
        f"{equals(l2)}$."
    )
    part.wrong(n + l2, r"This is $H + \lambda$. Subtract $H$.")
    part.wrong(n + l2 - 1, "Each row has a hessian of 1, so $H$ is the number of rows.")
    part.wrong(-2 * n - l2, "A sign is reversed. The gradient is $F - y$, and $v$ goes against it.")


@generator("A split of categories", 15, "Missing values and categories", minutes=6)
def category_split(rng: Rng, draft: Draft) -> None:
    towns = np.array(list("ABCD"))
    G = rng.distinct(-8, 8, 4)
    H = rng.between(1, 5, size=4)
    require(len(set(G / H)) == 4)
    order = np.argsort(G / H)
    gains = [split_gain(*_sides(G[order], H[order], last)) for last in range(3)]
    best = clear_best(gains, 0.1)
    in_table_order = max(split_gain(*_sides(G, H, last)) for last in range(3))
    draft.statement = (
        "A feature names one of four towns. The table is its histogram at one node. "
        f"{SUMS} A split may send any set of towns to the left. There is no penalty and no minimum "
        "leaf size." + table("Town", towns, {"$G$": G, "$H$": H})
    )
    part = draft.number(
        "What is the gain of the best split? Include the factor 1/2.", gains[best], decimals=2
    )
    part.step(f"Sorted by $G / H$, the towns are {listed(towns[order])}.")
    part.step(f"The best split cuts this order in two. The three cuts gain {listed(gains)}.")
    part.step(f"The highest is ${_gain_working(*_sides(G[order], H[order], best), 0)}$.")
    part.wrong(in_table_order, "This keeps the towns in alphabetical order. Sort them by $G / H$.")
    part.wrong(2 * gains[best], NO_HALF)
    part.wrong(gains[best] + G.sum() ** 2 / H.sum() / 2, NO_PARENT)


@generator("A faulty gain", 15, "The leaf value and the gain", minutes=5)
def faulty_gain(rng: Rng, draft: Draft) -> None:
    code = faulty(rng, "split_gain")
    l2 = rng.between(1, 3)
    G = np.array([rng.between(1, 9), rng.between(-9, -1)])
    H = rng.between(1, 7, size=2)
    sums = _sides(G, H, 0)
    returned = code.run(*sums, l2)
    correct = split_gain(*sums, l2)
    draft.statement = (
        "This function should return the gain of a split, with the factor 1/2 and the penalty "
        "`l2`. It has a mistake."
        + code.listing
        + f"We call `split_gain({', '.join(map(num, [*sums, l2]))})`."
    )
    part = draft.number("What does the function return, as it is written?", returned, decimals=2)
    part.step(f"A correct function gives ${_gain_working(*sums, l2)}$.")
    part.step(f"This one {code.reason}. It returns ${num(returned)}$.")
    part.wrong(correct, AS_IF_CORRECT)
    code.ask_which_line(draft)


@generator("The leaf value and the gain", 15, "The leaf value and the gain", 9, by_hand=True)
def derive_split_gain(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"Adding $v$ to the score of row $i$ changes its loss by about $g_i v + \frac{1}{2} h_i "
        r"v^2$, with $h_i > 0$. A leaf adds the same $v$ to all its rows, and pays the penalty "
        r"$\frac{1}{2} \lambda v^2$, with $\lambda \ge 0$. Write $G$ and $H$ for the sums of $g_i$ "
        "and $h_i$ over a leaf."
    )
    part = draft.written(
        "Derive the best value $v$, and the amount by which it lowers the penalised loss.",
        result=r"$v = -G / (H + \lambda)$; by $\frac{1}{2} G^2 / (H + \lambda)$",
    )
    part.step(r"The total change is $G v + \frac{1}{2} (H + \lambda) v^2$.")
    part.step(r"This parabola opens upwards. Its derivative is 0 at $v = -G / (H + \lambda)$.")
    part.step(r"Putting that in, the loss falls by $\frac{1}{2} G^2 / (H + \lambda)$.")
    part = draft.written(
        "Derive the gain of a split into a left and a right leaf. Give numbers for which it is "
        "negative.",
        result="The left leaf's fall plus the right's, minus the parent's",
    )
    part.step(
        r"It is the fall for two leaves minus that for one: $\frac{1}{2} [\frac{G_L^2}{H_L + "
        r"\lambda} + \frac{G_R^2}{H_R + \lambda} - "
        r"\frac{(G_L + G_R)^2}{H_L + H_R + \lambda}]$.",
        points=2,
    )
    part.step(
        r"Any valid example counts. If all four sums and $\lambda$ are 1, the gain is $-1/6$."
    )
    G = rng.pick([-1, 1]) * rng.between(2, 12)
    H = rng.between(2, 9)
    l2 = rng.between(1, 3)
    draft.evaluation(
        rf"Evaluate the best value $v$ for $G = {G}$, $H = {H}$ and $\lambda = {l2}$.",
        f"{-G} / ({H} + {l2})",
        leaf_value(G, H, l2),
    )
