"""Chapter 8: random forests."""

import math

import numpy as np

from ensemble_lab._teaching.problems.figures import Box, trees
from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import equals, mean_of, num, numbered, table
from ensemble_lab.voting import average_predictions

FEATURES = ["x₁", "x₂", "x₃"]


@generator("Few useful features", 8, "Where forests fail", minutes=4)
def useful_features(rng: Rng, draft: Draft) -> None:
    d = rng.between(8, 36)
    q = rng.between(3, 4)
    useful = rng.between(2, 5)
    misses = math.comb(d - useful, q) / math.comb(d, q)
    fractions = r" \times ".join(rf"\frac{{{d - useful - k}}}{{{d - k}}}" for k in range(q))
    draft.statement = (
        f"A table has $d = {d}$ features, and only $c = {useful}$ of them are useful. "
        f"At each node, a tree of a random forest draws $q = {q}$ different features at random."
    )
    part = draft.number(
        "What is the probability that a node draws at least one useful feature?", 1 - misses
    )
    part.step(
        "The features are drawn without replacement. None of them is useful with probability "
        f"${fractions} {equals(misses)}$."
    )
    part.step(f"Subtract this from 1, to get {num(1 - misses)}.")
    part.wrong(misses, "This is the probability that no useful feature is drawn.")
    part.wrong(
        1 - (1 - useful / d) ** q, "This draws with replacement. The features are different."
    )
    part.wrong(q * useful / d, "This is the expected number of useful features in the draw.")


@generator("Which feature wins the node?", 8, "Drawing features at each split", minutes=4)
def winning_feature(rng: Rng, draft: Draft) -> None:
    d = rng.between(6, 9)
    q = rng.between(2, 4)
    gains = rng.distinct(2, 45, d) / 100
    better = rng.between(1, 3)
    worse = d - 1 - better
    require(worse >= q - 1)
    feature = np.argsort(-gains)[better] + 1
    good = math.comb(worse, q - 1)
    draws = math.comb(d, q)
    draft.statement = (
        f"A node of a random forest draws $q = {q}$ different features at random, and splits on "
        "the best of them. The table gives the gain of each feature's best split at this node."
        + numbered("Feature", {"Gain": gains})
    )
    part = draft.number(
        f"What is the probability that the node splits on feature {feature}?", good / draws
    )
    part.step(
        f"Feature {feature} must be drawn, and the rest of the draw must come from the {worse} "
        "features with a lower gain."
    )
    part.step(
        rf"There are $\binom{{{worse}}}{{{q - 1}}} = {good}$ such draws, out of "
        rf"$\binom{{{d}}}{{{q}}} = {draws}$. The probability is {num(good / draws)}."
    )
    part.wrong(q / d, "This is the chance that it is drawn. It must also be the best in the draw.")
    part.wrong(
        1 / d, "The node does not choose at random among the drawn features. It takes the best."
    )
    part.wrong(0, "The better features are not always drawn, so this one can win.")


@generator("A forest in a picture", 8, "The random forest algorithm", minutes=3)
def pictured_forest(rng: Rng, draft: Draft) -> None:
    row = rng.between(2, 8, size=3)
    # In each tree, node 0 is the root, and nodes 1 and 2 are its "yes" and "no" children.
    features = np.array([rng.permutation(3), rng.permutation(3)])
    cuts = rng.between(2, 8, size=(2, 3))
    leaves = rng.distinct(10, 60, 8).reshape(2, 2, 2)

    def reached(says_no: np.ndarray) -> np.ndarray:
        sides = says_no[:, 0].astype(int)
        return leaves[[0, 1], sides, says_no[[0, 1], 1 + sides].astype(int)]

    def node(tree: int, position: int, children: list[Box]) -> Box:
        return Box([f"{FEATURES[features[tree, position]]} ≤ {cuts[tree, position]}?"], children)

    def drawn(tree: int) -> Box:
        below = [[Box([str(value)]) for value in pair] for pair in leaves[tree]]
        return node(tree, 0, [node(tree, 1, below[0]), node(tree, 2, below[1])])

    values = reached(row[features] > cuts)
    prediction = average_predictions(values[:, None])[0]
    draft.statement = (
        "The figure shows a random forest of two regression trees. Each leaf holds a prediction. "
        f"A new row has $x_1 = {row[0]}$, $x_2 = {row[1]}$ and $x_3 = {row[2]}$."
    )
    draft.figure = trees({"Tree 1": drawn(0), "Tree 2": drawn(1)})
    part = draft.number(
        "What does the forest predict for this row?", prediction, decimals=1, units=0.5
    )
    part.step(
        f"The row reaches the leaf {values[0]} in tree 1, and the leaf {values[1]} in tree 2."
    )
    part.step(f"The forest takes the mean: ${mean_of(values)}$.")
    part.wrong(
        reached(row[features] >= cuts).mean(), 'A value equal to the threshold goes to "yes".'
    )
    part.wrong(values.sum(), "This is the sum of the trees. A forest takes their mean.")


@generator("A forest against bagging", 8, "The effect of drawing features", minutes=5)
def forest_overtakes(rng: Rng, draft: Draft) -> None:
    variances = np.array([rng.between(8, 16, 2), rng.between(18, 40, 2)])
    rhos = np.array([rng.between(0.3, 0.6, 0.05), rng.between(0.05, 0.25, 0.05)])
    floors = rhos * variances
    own = variances - floors
    saving = floors[0] - floors[1]
    require(saving > 0.4)
    bound = (own[1] - own[0]) / saving
    require(bound > 5 and 0.1 < bound % 1 < 0.9)
    draft.statement = (
        "The trees of a random forest vary more than bagged trees do, but they are less "
        "correlated. Each ensemble predicts the mean of $m$ trees."
        + table(
            "Ensemble",
            ["Bagging", "Forest"],
            {"Variance of a tree": variances, "Correlation": rhos},
        )
    )
    part = draft.integer(
        "What is the smallest $m$ at which the forest has a lower variance than bagging with "
        "the same $m$?",
        np.ceil(bound),
    )
    part.step(
        rf"The variance is $\rho s^2 + (1 - \rho) s^2 / m$. That is ${num(floors[0])} + "
        f"{num(own[0])} / m$ for bagging, and ${num(floors[1])} + {num(own[1])} / "
        "m$ for the forest."
    )
    part.step(f"The forest's is lower if ${num(own[1] - own[0])} / m < {num(saving)}$.")
    part.step(f"So $m > {num(bound)}$, and the smallest such $m$ is {math.ceil(bound)}.")
    part.wrong(np.floor(bound), "This rounds down. At that size, bagging still has less variance.")
    part.wrong(
        np.floor((variances[1] - variances[0]) / saving + 1e-9) + 1,
        r"The terms with $m$ lack the factor $1 - \rho$.",
    )


@generator(
    "Noise does not make a better forest",
    8,
    "The effect of drawing features",
    9,
    by_hand=True,
)
def derive_added_noise(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"At one point, each tree has variance $s^2$, and any two have correlation $\rho > 0$. To "
        "make the trees less alike, somebody adds a random number to each tree's prediction. These "
        "numbers have mean 0 and variance $v > 0$. They are independent of each other and "
        "of the trees."
    )
    part = draft.written(
        "Derive the new correlation between two trees.", result=r"$\rho s^2 / (s^2 + v)$"
    )
    part.step("The variance of a tree becomes $s^2 + v$.")
    part.step(
        r"The covariance of two trees stays $\rho s^2$, because the added numbers "
        "are independent."
    )
    part.step(r"So the correlation falls to $\rho s^2 / (s^2 + v)$.")
    part = draft.written(
        "Derive the new variance of the mean of $m$ trees. Does the lower correlation help?",
        result=r"$\rho s^2 + ((1 - \rho) s^2 + v) / m$; no",
    )
    part.step(
        "The mean of the added numbers has variance $v / m$, so the total is "
        r"$\rho s^2 + ((1 - \rho) s^2 + v) / m$.",
        points=2,
    )
    part.step(
        "It does not help. The variance is larger for every $m$, and its limit is "
        r"still $\rho s^2$."
    )
    s2, v = rng.distinct(2, 20, 2)
    rho = rng.between(0.2, 0.8, 0.1)
    draft.evaluation(
        rf"Evaluate the new correlation for $s^2 = {s2}$, $\rho = {num(rho)}$ and $v = {v}$.",
        f"{num(rho * s2)} / {s2 + v}",
        rho * s2 / (s2 + v),
    )
