"""Chapter 9: boosting."""

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import equals, listed, num, numbered, table
from ensemble_lab.boosting import predict_three, second_subset, third_subset
from ensemble_lab.theory import three_classifier_bound

METHOD = "We use Schapire's boosting, which fits three classifiers in turn: $h_1$, $h_2$ and $h_3$."


@generator("The sizes of the subsets", 9, "The three subsets", minutes=4)
def subset_sizes(rng: Rng, draft: Draft) -> None:
    both_right = rng.between(60, 120)
    only_first = rng.between(10, 35)
    only_second = rng.between(15, 35)
    neither = rng.between(3, 12)
    counts = [both_right, only_first, only_second, neither]
    first_right = np.repeat([True, True, False, False], counts)
    second_right = np.repeat([True, False, True, False], counts)
    hits = both_right + only_first
    misses = only_second + neither
    draft.statement = (
        f"{METHOD} There are two classes. The table counts all the training rows, by whether "
        "$h_1$ and $h_2$ get them right."
        + table(
            "Rows",
            ["$h_2$ right", "$h_2$ wrong"],
            {"$h_1$ right": [both_right, only_first], "$h_1$ wrong": [only_second, neither]},
        )
    )
    part = draft.integer(
        "The subset $S_2$, to which $h_2$ was fitted, is as large as it can be without repeating "
        "a row. How many rows does it have?",
        len(second_subset(first_right, rng)),
    )
    part.step(f"$h_1$ has {hits} hits and {misses} misses.")
    part.step(f"$S_2$ takes all the misses and equally many hits, which makes {2 * misses} rows.")
    part.wrong(misses, "These are only the misses of $h_1$. The subset has equally many hits.")
    part.wrong(2 * hits, "The smaller group sets the size, because no row may be repeated.")
    part.wrong(
        2 * (only_first + neither), "The subset is chosen by the results of $h_1$, not $h_2$."
    )
    disputed = len(third_subset(first_right, second_right))
    part = draft.integer(
        "How many rows are in the subset $S_3$, to which $h_3$ is fitted?", disputed
    )
    part.step(
        "$S_3$ holds the rows on which $h_1$ and $h_2$ disagree. With two classes, those are "
        f"the rows on which just one is right: ${only_first} + {only_second} = {disputed}$."
    )
    part.wrong(disputed + neither, "Where both are wrong they agree, so those rows are left out.")
    part.wrong(neither, "These are the rows that both get wrong. There they agree.")
    part.wrong(only_second, "They also disagree where $h_1$ is right and $h_2$ is wrong.")


@generator("Three classifiers predict", 9, "Predicting with three classifiers", minutes=3)
def three_predictions(rng: Rng, draft: Draft) -> None:
    n = rng.pick([7, 8, 9])
    y = rng.integers(3, size=n)
    votes = np.where(rng.random((3, n)) < 0.35, y, rng.integers(3, size=(3, n)))
    first, second, third = votes
    predictions = predict_three(first, second, third)
    wrong = np.flatnonzero(predictions != y)
    agreed = np.flatnonzero(first == second)
    require(0 < len(wrong) < 0.7 * n and 1 < len(agreed) < n - 1)
    error = len(wrong) / n
    labels = np.array(["A", "B", "C"])
    rows = {f"$h_{t}$": labels[row] for t, row in enumerate(votes, 1)}
    draft.statement = (
        f"{METHOD} There are three classes. Where $h_1$ and $h_2$ disagree, $h_3$ decides. These "
        "are their predictions for some test rows."
        + numbered("Row", rows | {"True class": labels[y]})
    )
    part = draft.number(
        "What is the boosted ensemble's error rate on these rows, from 0 to 1?", error
    )
    part.step(
        f"$h_1$ and $h_2$ agree on rows {listed(agreed + 1)}, so their label stands there. "
        "On the other rows, $h_3$ decides."
    )
    part.step(
        f"The ensemble predicts {listed(labels[predictions])}. It is wrong on {len(wrong)} of "
        f"the {n} rows, so the error rate is {num(error)}."
    )
    part.wrong(1 - error, "This is the share of the rows that the ensemble gets right.")
    part.wrong(
        np.mean(third != y), "This asks $h_3$ on every row. Ask it only to settle a dispute."
    )
    part.wrong(
        np.mean(np.where(second == third, second, first) != y),
        "This is a vote in which $h_1$ breaks a tie. If all three differ, $h_3$ decides.",
    )


@generator("Where the second classifier is wrong", 9, "Why three are better than one", minutes=6)
def three_errors(rng: Rng, draft: Draft) -> None:
    first = rng.between(0.2, 0.4, 0.05)
    second = rng.between(0.2, 0.45, 0.05)
    third = rng.between(0.1, 0.4, 0.1)
    on_hits = rng.between(0.1, 0.6, 0.1)
    on_misses = 2 * second - on_hits
    require(on_misses > 0.05)
    both = first * on_misses
    disputed = (1 - first) * on_hits + first * (1 - on_misses)
    error = both + third * disputed
    draft.statement = (
        f"{METHOD} There are two classes. Over all rows, $h_1$ has the error rate "
        rf"$\varepsilon_1 = {num(first)}$. Its *hits* are the rows that it gets right, and its "
        "*misses* are the others. On a mixture that is half hits and half "
        rf"misses, the classifier $h_2$ has $\varepsilon_2 = {num(second)}$. On the hits "
        f"alone, $h_2$ has the error rate $u = {num(on_hits)}$. On the rows where these two "
        rf"disagree, $h_3$ has $\varepsilon_3 = {num(third)}$."
    )
    part = draft.number(
        "What is the error rate of $h_2$ on the misses of $h_1$?", on_misses, decimals=2, units=0.5
    )
    part.step(
        "The mixture's error rate is the mean of the two rates. So the other one is "
        rf"$2 \times {num(second)} - {num(on_hits)} {equals(on_misses)}$."
    )
    part.wrong(second - on_hits / 2, "This is the misses' part of the mixture's error. Double it.")
    part.wrong(second, "This is its error rate on the whole mixture, hits included.")
    part.wrong(1 - on_misses, "This is the share of the misses that $h_2$ gets right.")
    part = draft.number("What is the ensemble's error rate over all rows?", error)
    part.step(rf"Both are wrong on a share ${num(first)} \times {num(on_misses)} {equals(both)}$.")
    part.step(
        rf"They disagree on a share ${num(1 - first)} \times {num(on_hits)} + {num(first)} "
        rf"\times {num(1 - on_misses)} {equals(disputed)}$."
    )
    part.step(
        rf"There $h_3$ decides. The error rate is ${num(both)} + {num(third)} \times "
        f"{num(disputed)} {equals(error)}$."
    )
    part.wrong(third * disputed, "The ensemble is also wrong where $h_1$ and $h_2$ are both wrong.")
    part.wrong(both, "The ensemble is also wrong where $h_3$ settles a dispute wrongly.")
    part.wrong(both + disputed, "This loses every dispute. $h_3$ settles most of them correctly.")


@generator("Boosting the booster", 9, "Boosting the booster", minutes=5)
def boosting_levels(rng: Rng, draft: Draft) -> None:
    e = rng.between(0.2, 0.42, 0.01)
    target = rng.between(0.01, 0.15, 0.01)
    bounds = [e]
    while bounds[-1] > target:
        bounds.append(three_classifier_bound(bounds[-1]))
    levels = len(bounds) - 1
    require(2 <= levels <= 5 and np.abs(np.array(bounds) - target).min() > 0.004)
    draft.statement = (
        "There are two classes. On any distribution of rows, a weak learner's error is at most "
        rf"$\varepsilon = {num(e)}$. A model of level 1 combines three weak classifiers, by "
        "Schapire's boosting. A model of level 2 combines three models of level 1 in the same way, "
        "and so on."
    )
    part = draft.number("What bound on the error does level 1 guarantee?", bounds[1])
    part.step(rf"The bound is $3 \varepsilon^2 - 2 \varepsilon^3 {equals(bounds[1])}$.")
    part.wrong(e**3, "This needs all three classifiers to be wrong. Two are enough.")
    part.wrong(3 * e**2, r"The term $-2 \varepsilon^3$ is missing.")
    part.wrong(3 * e**2 * (1 - e), "This leaves out the case in which all three are wrong.")
    part = draft.integer(
        f"We stop at the first level whose bound is below {num(target)}. How many weak "
        "classifiers are in one model of that level?",
        3**levels,
    )
    part.step(
        f"Apply the formula to its own result. From level 1 on, it gives {listed(bounds[1:])}."
    )
    part.step(
        f"Level {levels} is the first below the target. It holds $3^{levels} = {3**levels}$ "
        "classifiers."
    )
    part.wrong(levels, "This is the number of levels. Count the classifiers in them.")
    part.wrong(3 * levels, "Each level triples the number of classifiers. It does not add three.")
    part.wrong(3 ** (levels - 1), "At that level, the bound is still above the target.")


@generator("Why three are better than one", 9, "Why three are better than one", 9, by_hand=True)
def derive_three_bound(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "We boost with three classifiers, on a problem with two classes. Each has the error rate "
        r"$\varepsilon$ on its own kind of rows: $h_1$ on all rows, $h_2$ on a mixture that is "
        "half hits and half misses of $h_1$, and $h_3$ on the rows where those two disagree."
    )
    part = draft.written(
        r"Prove that the ensemble's error rate is $3 \varepsilon^2 - 2 \varepsilon^3$. "
        "Do not assume that the mistakes are independent."
    )
    part.step(
        "Let $h_2$ have the error rate $u$ on the hits of $h_1$, and $w$ on its misses. "
        r"Then $u + w = 2 \varepsilon$."
    )
    part.step(r"Both are wrong on a share $\varepsilon w$ of all rows.")
    part.step(r"They disagree on a share $(1 - \varepsilon) u + \varepsilon (1 - w)$.")
    part.step(
        r"The error rate is the first share plus $\varepsilon$ times the second. That is "
        r"$\varepsilon^2 + \varepsilon (1 - \varepsilon)(u + w) = 3 \varepsilon^2 - "
        r"2 \varepsilon^3$.",
        points=2,
    )
    part = draft.written(r"Show that this is below $\varepsilon$ if $0 < \varepsilon < 1/2$.")
    part.step(
        r"$\varepsilon$ minus it is $\varepsilon (1 - \varepsilon)(1 - 2 \varepsilon)$, and "
        "each factor is positive."
    )
    n = rng.between(1000, 9000, 1000)
    e = rng.between(0.1, 0.45, 0.01)
    draft.evaluation(
        f"How many mistakes do we expect the ensemble to make on $n = {n}$ rows, if "
        rf"$\varepsilon = {num(e)}$?",
        rf"{n} \times (3 \times {num(e)}^2 - 2 \times {num(e)}^3)",
        n * three_classifier_bound(e),
    )
