"""Chapter 7: out of bag."""

from functools import partial

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import equals, listed, named, num, numbered, squares
from ensemble_lab.bagging import predict_with_spread
from ensemble_lab.bootstrap import oob_error, out_of_bag
from ensemble_lab.theory import out_of_bag_share
from ensemble_lab.voting import majority_vote


@generator("Out-of-bag error", 7, "Out-of-bag error", minutes=7)
def oob_table(rng: Rng, draft: Draft) -> None:
    n = 7
    y = rng.integers(2, size=n)
    samples = np.sort(rng.integers(n, size=(4, n)))
    unseen = np.array([np.isin(range(n), out_of_bag(sample, n)) for sample in samples])
    voters = unseen.sum(axis=0)
    judged = np.flatnonzero(voters)
    require(3 < len(judged) < n and voters.max() > 2)
    wrong = rng.random((4, n)) < np.where(unseen, rng.pick([0.3, 0.5, 0.7]), 0.1)
    misses = (wrong & unseen).sum(axis=0)
    require((2 * misses != voters)[judged].all())
    predictions = np.where(wrong, 1 - y, y)
    error = oob_error(predictions, list(samples), y)
    require(0 < error < 0.7)
    lost = np.flatnonzero(2 * misses > voters)
    labels = np.array(["A", "B"])
    draft.statement = (
        "Four bagged classifiers were fitted to bootstrap samples of seven training rows. The "
        "samples hold these row numbers."
        + numbered("Draw", named("Sample", samples + 1))
        + "Member 1 was fitted to sample 1, and so on. These are their predictions."
        + numbered("Row", named("Member", labels[predictions]) | {"True class": labels[y]})
    )
    ballots = "; ".join(
        f"row {row + 1} gets {', '.join(labels[predictions[unseen[:, row], row]])}"
        for row in judged
    )
    part = draft.number(
        "What is the out-of-bag error rate, from 0 to 1? Leave out any row that has no "
        "out-of-bag vote.",
        error,
    )
    part.step(
        f"Only the members whose samples lack a row vote on it. Rows {listed(judged + 1)} "
        "have such members."
    )
    part.step(f"The votes are: {ballots}.")
    part.step(
        f"The majority is wrong on {len(lost)} of these {len(judged)} rows, so the error is "
        f"{num(error)}."
    )
    part.wrong(len(lost) / n, "Divide by the number of rows that have a vote, not by all the rows.")
    part.wrong(
        misses.sum() / voters.sum(), "This scores single votes. Take each row's majority first."
    )
    part.wrong(
        np.mean(majority_vote(predictions) != y),
        "This lets every member vote. Use only those whose samples lack the row.",
    )


@generator("How many members can vote?", 7, "The rows left out", minutes=4)
def oob_voters(rng: Rng, draft: Draft) -> None:
    n = rng.between(4, 25)
    m = rng.between(3, 10)
    share = out_of_bag_share(n)
    none = (1 - share) ** m
    draft.statement = (
        f"We bag $m = {m}$ members on a training set of $n = {n}$ rows. Each member's bootstrap "
        "sample makes $n$ draws with replacement. Consider one training row. Use the exact "
        "probabilities, and not their limit for a large $n$."
    )
    part = draft.number(
        "For how many members do we expect this row to be out of bag?", m * share, decimals=2
    )
    part.step(
        f"One sample misses the row with probability $({n - 1}/{n})^{{{n}}} {equals(share)}$."
    )
    part.step(f"Multiply by the {m} members, to get {num(m * share)}.")
    part.wrong(m * (1 - share), "This counts the members whose samples hold the row.")
    part.wrong(m / np.e, "This uses the limit $1/e$. Use the exact probability for this $n$.")
    part.wrong(m * (1 - 1 / n), "This is for a single draw. All $n$ draws must miss the row.")
    part = draft.number("What is the probability that the row has no out-of-bag vote at all?", none)
    part.step(f"The row must be in every sample: $(1 - {num(share)})^{{{m}}} {equals(none)}$.")
    part.wrong(share**m, "This is the chance that the row is in none of the samples.")
    part.wrong(1 - none, "This is the chance that the row has at least one vote.")


@generator("The size of the samples", 7, "The rows left out", minutes=3)
def oob_fraction(rng: Rng, draft: Draft) -> None:
    m = rng.pick([100, 200, 400, 500])
    voters = round(m * rng.between(0.14, 0.8, 0.01))
    share = voters / m
    draft.statement = (
        f"A bagged model has $m = {m}$ members. Each bootstrap sample makes "
        r"$F \times n$ draws with replacement from $n$ rows, and $n$ is very large. On average, a "
        f"training row is out of bag for $c = {voters}$ members."
    )
    part = draft.number("What is $F$?", -np.log(share))
    part.step(r"A sample misses a row with probability $(1 - 1/n)^{F n} \approx e^{-F}$.")
    part.step(
        rf"So $e^{{-F}} = {voters} / {m}$, and $F = -\ln {num(share)} "
        f"{equals(-np.log(share))}$."
    )
    part.wrong(1 - share, "This is the share of distinct rows. With repeats, there are more draws.")
    part.wrong(
        -np.log(1 - share), "This uses the share that is in the bag. Use the share left out."
    )
    part.wrong(-np.log10(share), "This uses the logarithm to base 10. Use the natural one.")


@generator("The spread of the members", 7, "The spread of the members", minutes=3)
def member_spread(rng: Rng, draft: Draft) -> None:
    predictions = rng.between(20, 50) + rng.distinct(-9, 9, 5)
    require(predictions.sum() % 5 == 0)
    members = [partial(np.full_like, fill_value=value, shape=1) for value in predictions]
    (mean,), (spread,) = predict_with_spread(members, np.zeros((1, 1)))
    draft.statement = (
        "Five bagged trees predict a number for one row. Their spread is the standard deviation of "
        "the predictions, in which the sum of squares is divided by the number of trees."
        + numbered("Tree", {"Prediction": predictions})
    )
    part = draft.number("What is the spread?", spread, decimals=2)
    part.step(
        f"The mean is {num(mean)}. The mean squared distance from it is "
        f"$({squares(predictions - mean)}) / 5 {equals(spread**2)}$."
    )
    part.step(f"The spread is its square root, {num(spread)}.")
    part.wrong(spread**2, "This is the variance. Take its square root.")
    part.wrong(predictions.std(ddof=1), "This divides by 4. Divide by the number of trees, 5.")
    part.wrong(spread / np.sqrt(5), "This is the standard error of the mean, and not the spread.")
    part.wrong(np.abs(predictions - mean).mean(), "Square the distances before you average them.")


@generator("The share that is left out", 7, "The rows left out", 9, by_hand=True)
def derive_oob_share(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "A bootstrap sample makes $F n$ draws with replacement from $n$ rows. "
        "$F n$ is a whole number."
    )
    part = draft.written(
        "Derive the expected share of the rows that are out of bag.", result="$(1 - 1/n)^{F n}$"
    )
    part.step("One draw misses a given row with probability $1 - 1/n$.")
    part.step(
        "The draws are independent, so all of them miss it with probability $(1 - 1/n)^{F n}$."
    )
    part.step("Expected values add up over the rows, so this is also the expected share.")
    part = draft.written(
        "Find the limit of this share as $n$ grows, with $F$ fixed. Justify each step.",
        result="$e^{-F}$",
    )
    part.step(r"Its logarithm is $F n \ln(1 - 1/n)$.")
    part.step(r"$\ln(1 - 1/n) = -1/n - 1/(2 n^2) - \dots$, so the logarithm tends to $-F$.")
    part.step("The exponential function is continuous, so the share tends to $e^{-F}$.")
    n = rng.between(10, 60, 10)
    fraction = rng.between(0.3, 2.5, 0.1)
    draft.evaluation(
        f"Evaluate the exact share for $n = {n}$ and $F = {num(fraction)}$.",
        f"({n - 1}/{n})^{{{num(fraction * n)}}}",
        out_of_bag_share(n, fraction),
    )
