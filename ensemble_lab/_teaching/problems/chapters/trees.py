"""Chapter 5: decision trees."""

import numpy as np

from ensemble_lab._teaching.problems.figures import Axis, plot
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import (
    equals,
    listed,
    num,
    numbered,
    products,
    squares,
    table,
)
from ensemble_lab.trees.impurity import entropy, gini, impurity_decrease, information_gain
from ensemble_lab.trees.split import thresholds


@generator("Information gain", 5, "Information gain", minutes=6)
def entropy_gain(rng: Rng, draft: Draft) -> None:
    left = rng.between(1, 6, size=2)
    right = rng.between(1, 9, size=2)
    y = np.repeat([0, 1, 0, 1], [*left, *right])
    n = len(y)
    sizes = np.array([left.sum(), right.sum()])
    goes_left = np.arange(n) < sizes[0]
    parent = entropy(y)
    children = np.array([entropy(y[goes_left]), entropy(y[~goes_left])])
    gain = information_gain(y, goes_left)
    require(gain > 0.04)
    a, b = left + right
    draft.statement = (
        "A split divides the rows of a node between two children. The table counts the rows of "
        "each class. Measure entropy in bits, with logarithms to base 2."
        + table("Class", "AB", {"Left child": left, "Right child": right})
    )
    part = draft.number("What is the entropy of the node before the split?", parent, units=3)
    part.step(
        rf"It has {a} rows of A and {b} of B: $-\frac{{{a}}}{{{n}}} \log_2 \frac{{{a}}}{{{n}}} "
        rf"- \frac{{{b}}}{{{n}}} \log_2 \frac{{{b}}}{{{n}}} {equals(parent)}$."
    )
    part.wrong(parent * np.log(2), "This uses the natural logarithm. Use base 2.")
    part.wrong(parent * np.log10(2), "This uses the logarithm to base 10. Use base 2.")
    part.wrong(gini(y), "This is the Gini impurity, and not the entropy.")
    part.wrong(-parent, "The minus sign is missing. An entropy is never negative.")
    part = draft.number("What is the information gain of the split?", gain, units=3)
    part.step(f"The entropies of the children are {listed(children)}.")
    part.step(
        f"Weight them by their rows: $({products(sizes, children)}) / {n} {equals(parent - gain)}$."
    )
    part.step(f"Subtract this from the node's entropy. The gain is {num(gain)}.")
    part.wrong(parent - children.mean(), "Weight each child by its share of the rows.")
    part.wrong(parent - gain, "This is the entropy after the split. The gain is the fall.")
    part.wrong(gain * np.log(2), "This uses the natural logarithm. Use base 2.")
    part.wrong(parent - children.sum(), "Take a weighted mean of the children, and not their sum.")


@generator("A stump by hand", 5, "Finding the best split", minutes=7)
def best_stump(rng: Rng, draft: Draft) -> None:
    values = np.sort(rng.distinct(1, 20, 4))
    x = np.repeat(values, rng.permutation([1, 2, 2, 2]))
    y = rng.permutation(np.repeat(["A", "B"], rng.permutation([3, 4])))
    cuts = thresholds(x)
    gains = np.array([impurity_decrease(y, x <= cut, "gini") for cut in cuts])
    best = clear_best(gains, 0.01)
    left = x <= cuts[best]
    parent = gini(y)
    sides = [gini(y[left]), gini(y[~left])]
    draft.statement = (
        r"A stump sends the rows with $x \le \theta$ left. It tries each threshold $\theta$ that "
        "is halfway between two neighbouring distinct values of $x$. "
        "It takes the one with the highest gain in Gini "
        "impurity." + numbered("Row", {"$x$": x, "Class": y})
    )
    part = draft.number("Which threshold does it take?", cuts[best], decimals=1, units=0.5)
    part.step(f"The thresholds to try are {listed(cuts)}.")
    part.step(
        "For each, weight the Gini impurities of the two sides by their shares of the rows. "
        f"That gives {listed(parent - gains)}."
    )
    part.step(f"The lowest has the highest gain, so the threshold is {num(cuts[best])}.")
    for cut in np.delete(cuts, best):
        part.wrong(cut, "Another threshold leaves a lower weighted impurity.")
    part.wrong(
        values[best], "This divides the rows well, but it is not halfway between two values."
    )
    part = draft.number("What is the gain of that split?", gains[best])
    part.step(
        f"Before the split the impurity is $1 - (3/7)^2 - (4/7)^2 {equals(parent)}$. Subtract "
        f"the weighted impurity after it, {num(parent - gains[best])}, to get "
        f"{num(gains[best])}."
    )
    part.wrong(parent - gains[best], "This is the impurity after the split. The gain is the fall.")
    part.wrong(parent - np.mean(sides), "Weight each side by its share of the rows.")
    part.wrong(information_gain(y, left), "This is the gain in entropy. Use the Gini impurity.")


@generator("A split in a picture", 5, "Entropy and Gini impurity", minutes=5)
def pictured_split(rng: Rng, draft: Draft) -> None:
    X = 1 + np.column_stack(np.divmod(rng.distinct(0, 35, 10), 6))
    y = np.repeat([0, 1, 2], rng.permutation(rng.pick([(4, 3, 3), (5, 3, 2), (4, 4, 2)])))
    feature = rng.pick([0, 1])
    cut = rng.pick([2.5, 3.5, 4.5])
    left = X[:, feature] <= cut
    other = X[:, 1 - feature] <= cut
    require(3 <= left.sum() <= 7 and 0 < other.sum() < 10)
    gain = impurity_decrease(y, left, "gini")
    require(gain > 0.04)
    sides = [gini(y[left]), gini(y[~left])]
    counts = [np.bincount(y[side], minlength=3) for side in (left, ~left)]
    draft.statement = (
        "The figure shows ten rows in three classes. A split sends the rows with "
        rf"$x_{feature + 1} \le {cut}$ left, and the others right."
    )
    points = {f"Class {name}": sorted(map(tuple, X[y == k])) for k, name in enumerate("ABC")}
    draft.figure = plot(Axis("x₁", range(8)), Axis("x₂", range(8)), points)
    part = draft.number("What is the gain of this split in Gini impurity?", gain)
    part.step(
        f"The classes have {listed(np.bincount(y))} rows, so the impurity before the split is "
        f"$1 - ({squares(np.bincount(y) / 10)}) {equals(gini(y))}$."
    )
    part.step(
        f"The counts on the left are {listed(counts[0])}, with impurity {num(sides[0])}. "
        f"On the right they are {listed(counts[1])}, with impurity {num(sides[1])}."
    )
    part.step(
        f"The gain is ${num(gini(y))} - ({products([left.mean(), 1 - left.mean()], sides)}) "
        f"{equals(gain)}$."
    )
    part.wrong(gini(y) - gain, "This is the impurity after the split. The gain is the fall.")
    part.wrong(gini(y) - np.mean(sides), "Weight each side by its share of the rows.")
    part.wrong(impurity_decrease(y, other, "gini"), "This splits on the other feature.")
    part.wrong(information_gain(y, left), "This is the gain in entropy. Use the Gini impurity.")


@generator("The gain is never negative", 5, "Information gain", 9, by_hand=True)
def derive_gini_gain(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "There are two classes. A split sends a share $w$ of a node's rows left, with $0 < w < 1$. "
        "Class 1 has the share $a$ of the rows on the left, and the share $b$ of those "
        "on the right."
    )
    part = draft.written("Prove that the gain in Gini impurity is $2 w (1 - w) (a - b)^2$.")
    part.step(
        r"If class 1 has the share $\pi$, the impurity is $1 - \pi^2 - (1 - \pi)^2 = 2 \pi - 2 "
        r"\pi^2$."
    )
    part.step(r"In the node itself, $\pi = w a + (1 - w) b$.")
    part.step(
        r"In the gain the linear terms cancel, which leaves $2 [w a^2 + (1 - w) b^2 - \pi^2]$.",
        points=2,
    )
    part.step(r"Expand $\pi^2$. The bracket becomes $w (1 - w) (a^2 - 2 a b + b^2)$.")
    part = draft.written("Can the gain be negative? When is it 0?", result="No; when $a = b$")
    part.step("No factor is negative, so the gain is not. It is 0 exactly when $a = b$.")
    w = rng.between(0.2, 0.8, 0.1)
    a, b = rng.distinct(0, 10, 2) / 10
    draft.evaluation(
        f"Evaluate the gain for $w = {num(w)}$, $a = {num(a)}$ and $b = {num(b)}$.",
        rf"2 \times {num(w)} \times {num(1 - w)} \times {squares([a - b])}",
        2 * w * (1 - w) * (a - b) ** 2,
    )
