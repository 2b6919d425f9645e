"""Chapter 3: combining predictions."""

import math

import numpy as np

from ensemble_lab._teaching.problems.faulty import AS_IF_CORRECT, faulty
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import (
    equals,
    listed,
    named,
    num,
    numbered,
    products,
    table,
)
from ensemble_lab.voting import (
    average_predictions,
    log_odds_weights,
    majority_vote,
    pool_probabilities,
    tally_votes,
)

CLASSES = ["A", "B", "C"]
CLASS_NAMES = [f"Class {name}" for name in CLASSES]


@generator("A weighted vote", 3, "Weighted voting", minutes=3)
def weighted_ballot(rng: Rng, draft: Draft) -> None:
    votes = rng.permutation(np.repeat(CLASSES, rng.permutation([1, 2, 3])))
    weights = rng.distinct(2, 25, 6) / 10
    support = tally_votes(votes[:, None], weights)[1][0]
    counts = tally_votes(votes[:, None])[1][0]
    winner = clear_best(support)
    draft.statement = (
        "Six members vote on one row. A class's support is the total weight of the members that "
        "vote for it." + numbered("Member", {"Vote": votes, "Weight": weights})
    )
    sums = ", ".join(
        f"{name} has {num(total)}" for name, total in zip(CLASSES, support, strict=True)
    )
    part = draft.choice("Which class wins the weighted vote?", CLASS_NAMES, winner)
    part.step(f"Add the weights for each class: {sums}. Class {CLASSES[winner]} wins.")
    if counts.argmax() != winner:
        part.wrong(counts.argmax(), "This class has the most votes, but not the most weight.")
    share = support[winner] / weights.sum()
    part = draft.number(
        "What share of the total weight does the winning class get, from 0 to 1?", share
    )
    part.step(f"The share is ${num(support[winner])} / {num(weights.sum())} {equals(share)}$.")
    part.wrong(counts[winner] / 6, "This is the share of the members. Use their weights.")
    part.wrong(support[winner], "This is the support. Divide it by the total weight.")
    part.wrong(support[winner] / 6, "Divide by the total weight, and not by the number of members.")


@generator("An expert against beginners", 3, "Weighted voting", minutes=4)
def expert_weight(rng: Rng, draft: Draft) -> None:
    expert = rng.between(0.02, 0.15, 0.01)
    beginner = rng.between(0.3, 0.45, 0.01)
    strong, weak = log_odds_weights([1 - expert, 1 - beginner])
    ratio = strong / weak
    require(0.15 < ratio % 1 < 0.85)
    draft.statement = (
        rf"There are two classes. An expert has the error rate $\varepsilon_1 = {num(expert)}$, "
        rf"and each beginner has $\varepsilon_2 = {num(beginner)}$. "
        "In a weighted vote, a member's weight is the log-odds that it is right, with the natural "
        "logarithm and no other factor."
    )
    part = draft.number("What is the expert's weight?", strong)
    part.step(rf"It is $\ln({num(1 - expert)} / {num(expert)}) {equals(strong)}$.")
    part.wrong(strong / 2, "This has AdaBoost's factor 1/2. The log-odds have no such factor.")
    part.wrong(strong / np.log(10), "This uses the logarithm to base 10. Use the natural one.")
    part.wrong(-strong, "The odds are upside down. Divide the chance of being right by the error.")
    part.wrong(np.exp(strong), "These are the odds. Take their logarithm.")
    part = draft.integer(
        "The beginners all vote against the expert. What is the smallest number of beginners "
        "whose total weight is greater than the expert's?",
        np.ceil(ratio),
    )
    part.step(
        rf"A beginner's weight is $\ln({num(1 - beginner)} / {num(beginner)}) {equals(weak)}$."
    )
    part.step(
        f"The expert weighs as much as {ratio:.2f} beginners, so it takes {math.ceil(ratio)}."
    )
    part.wrong(
        np.floor(ratio), "This rounds down, so the beginners still weigh less than the expert."
    )
    part.wrong(2, "Two beginners win a plain vote, but this vote is weighted.")


@generator("Combining probabilities", 3, "Combining probabilities", minutes=5)
def product_rule(rng: Rng, draft: Draft) -> None:
    probs = np.array([rng.shares(10, 3) for _ in range(3)]) / 10
    pooled = {
        rule: pool_probabilities(probs[:, None], rule)[0] for rule in ("mean", "product", "min")
    }
    supports = probs.prod(axis=0)
    by_min = clear_best(pooled["min"])
    k = rng.pick(range(3))
    draft.statement = "Three members give probabilities for the three classes of one row." + table(
        "Class", CLASSES, named("Member", probs)
    )
    part = draft.number(
        "Apply the product rule, and rescale the three supports so that they add up to 1. "
        f"What does class {CLASSES[k]} get?",
        pooled["product"][k],
    )
    part.step(f"Multiply down each column. The supports are {listed(supports)}.")
    part.step(
        f"Divide by their total: ${num(supports[k])} / {num(supports.sum())} "
        f"{equals(pooled['product'][k])}$."
    )
    part.wrong(supports[k], "This is the product itself. Divide it by the total of the three.")
    part.wrong(pooled["mean"][k], "This is the mean rule. Multiply the probabilities.")
    part = draft.choice("Which class does the min rule predict?", CLASS_NAMES, by_min)
    part.step(
        f"The smallest values in the columns are {listed(probs.min(axis=0))}. The largest of "
        f"these wins, so the rule predicts class {CLASSES[by_min]}."
    )
    for other in range(3):
        if other != by_min:
            part.wrong(
                other,
                "Take the minimum over the members. Then the class with the *largest* one wins.",
            )


@generator("Weights for an average", 3, "Averaging for regression", minutes=4)
def inverse_variance(rng: Rng, draft: Draft) -> None:
    variances = rng.permutation([1, 2, 4, 5, 8, 10])[:3]
    predictions = rng.distinct(20, 40, 3)
    inverses = 1 / variances
    best = average_predictions(predictions[:, None], inverses)[0]
    draft.statement = (
        "Three unbiased members predict a number. Their errors are uncorrelated. We take the "
        "weighted mean whose error has the smallest variance. Its weights add up to 1."
        + numbered("Member", {"Variance of the error": variances, "Prediction": predictions})
    )
    part = draft.number("What does this weighted mean predict?", best, decimals=2)
    part.step(f"The weights are in proportion to one over the variances: {listed(inverses)}.")
    part.step(
        f"The weighted sum is ${products(inverses, predictions)} {equals(inverses @ predictions)}$."
    )
    part.step(
        f"Divide by the total weight: ${num(inverses @ predictions)} / {num(inverses.sum())} "
        f"{equals(best)}$."
    )
    part.wrong(
        predictions.mean(), "This is the plain mean. A member with less variance counts more."
    )
    part.wrong(np.average(predictions, weights=variances), "Use one over the variance as a weight.")
    part.wrong(inverses @ predictions, "The weights must be rescaled so that they add up to 1.")
    part.wrong(
        np.average(predictions, weights=np.sqrt(inverses)),
        "Use one over the variance, and not one over the standard deviation.",
    )


@generator("A faulty vote", 3, "Majority voting", minutes=4)
def faulty_vote(rng: Rng, draft: Draft) -> None:
    code = faulty(rng, "majority_vote")
    votes = rng.permutation(np.repeat(rng.distinct(1, 20, 3), [3, 2, 1]))[:, None]
    (returned,) = code.run(votes)
    (correct,) = majority_vote(votes)
    labels, counts = np.unique(votes, return_counts=True)
    draft.statement = (
        "`votes` has one row for each member and one column for each sample. This function should "
        "return the most common label in each column, but it has a mistake."
        + code.listing
        + "We call it with six members and one sample:"
        + numbered("Member", {"Vote": votes[:, 0]})
    )
    part = draft.integer(
        "Which label does the function return for this sample, as it is written?", returned
    )
    part.step(
        f"The labels {listed(labels)} have the counts {listed(counts)}, so a correct function "
        f"returns {correct}."
    )
    part.step(f"This one {code.reason}. It returns {returned}.")
    part.wrong(correct, AS_IF_CORRECT)
    code.ask_which_line(draft)


@generator("The best weights for a vote", 3, "Weighted voting", 9, by_hand=True)
def derive_log_odds(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "Two classes are equally likely. Member $t$ is wrong with probability "
        r"$\varepsilon_t$, whichever class is true, and $0 < \varepsilon_t < 1$. Given the true "
        "class, the members are wrong independently. We have seen their votes $h_t$."
    )
    part = draft.written(
        "Show that the most probable class is the winner of a weighted vote, and find each "
        r"member's weight $\alpha_t$.",
        result=r"$\alpha_t = \ln((1 - \varepsilon_t) / \varepsilon_t)$",
    )
    part.step("By Bayes' rule with equal priors, the best class makes the votes most probable.")
    part.step(
        r"If class $k$ is true, the votes have probability $\prod_{t: h_t = k} (1 - "
        r"\varepsilon_t) \prod_{t: h_t \ne k} \varepsilon_t$.",
        points=2,
    )
    part.step(
        r"Divide by $\prod_t \varepsilon_t$, which is the same for both classes. That leaves "
        r"$\prod_{t: h_t = k} (1 - \varepsilon_t) / \varepsilon_t$."
    )
    part.step(
        "The logarithm keeps the order of the classes. It gives a sum, over the voters for "
        r"$k$, of the weights $\alpha_t = \ln((1 - \varepsilon_t) / \varepsilon_t)$.",
        points=2,
    )
    rates = rng.distinct(5, 45, 2) / 100
    first, second = log_odds_weights(1 - rates)
    draft.evaluation(
        rf"Two members have $\varepsilon_1 = {num(rates[0])}$ and "
        rf"$\varepsilon_2 = {num(rates[1])}$. Evaluate $\alpha_1 / \alpha_2$.",
        f"{num(first)} / {num(second)}",
        first / second,
    )
