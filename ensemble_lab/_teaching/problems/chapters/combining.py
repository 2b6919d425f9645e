"""Chapter 3: combining predictions."""

import math

import numpy as np

from ensemble_lab._teaching.problems.faulty import AS_IF_CORRECT, faulty
from ensemble_lab._teaching.problems.generator import (
    Draft,
    Rng,
    choice,
    generator,
    integer,
    number,
    require,
    written,
)
from ensemble_lab._teaching.problems.writing import (
    between,
    clear_best,
    distinct,
    equals,
    evaluation,
    listed,
    named,
    num,
    numbered,
    pick,
    products,
    shares,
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
def weighted_ballot(rng: Rng) -> Draft:
    votes = rng.permutation(np.repeat(CLASSES, rng.permutation([1, 2, 3])))
    weights = distinct(rng, 2, 25, 6) / 10
    support = tally_votes(votes[:, None], weights)[1][0]
    counts = tally_votes(votes[:, None])[1][0]
    winner = clear_best(support)
    statement = (
        "Six members vote on one row. A class's support is the total weight of the members that "
        "vote for it." + numbered("Member", {"Vote": votes, "Weight": weights})
    )
    sums = ", ".join(
        f"{name} has {num(total)}" for name, total in zip(CLASSES, support, strict=True)
    )
    wrong = []
    if counts.argmax() != winner:
        wrong.append(
            (int(counts.argmax()), "This class has the most votes, but not the most weight.")
        )
    which = choice(
        "Which class wins the weighted vote?",
        CLASS_NAMES,
        winner,
        [f"Add the weights for each class: {sums}. Class {CLASSES[winner]} wins."],
        wrong,
    )
    share = support[winner] / weights.sum()
    how_much = number(
        "What share of the total weight does the winning class get, from 0 to 1?",
        share,
        [f"The share is ${num(support[winner])} / {num(weights.sum())} {equals(share)}$."],
        [
            (counts[winner] / 6, "This is the share of the members. Use their weights."),
            (support[winner], "This is the support. Divide it by the total weight."),
            (support[winner] / 6, "Divide by the total weight, and not by the number of members."),
        ],
    )
    return Draft(statement, [which, how_much])


@generator("An expert against beginners", 3, "Weighted voting", minutes=4)
def expert_weight(rng: Rng) -> Draft:
    expert = between(rng, 0.02, 0.15, 0.01)
    beginner = between(rng, 0.3, 0.45, 0.01)
    strong, weak = log_odds_weights([1 - expert, 1 - beginner])
    ratio = strong / weak
    require(0.15 < ratio % 1 < 0.85)
    statement = (
        rf"There are two classes. An expert has the error rate $\varepsilon_1 = {num(expert)}$, "
        rf"and each beginner has $\varepsilon_2 = {num(beginner)}$. "
        "In a weighted vote, a member's weight is the log-odds that it is right, with the natural "
        "logarithm and no other factor."
    )
    weight = number(
        "What is the expert's weight?",
        strong,
        [rf"It is $\ln({num(1 - expert)} / {num(expert)}) {equals(strong)}$."],
        [
            (strong / 2, "This has AdaBoost's factor 1/2. The log-odds have no such factor."),
            (strong / np.log(10), "This uses the logarithm to base 10. Use the natural one."),
            (-strong, "The odds are upside down. Divide the chance of being right by the error."),
            (np.exp(strong), "These are the odds. Take their logarithm."),
        ],
    )
    needed = integer(
        "The beginners all vote against the expert. What is the smallest number of beginners "
        "whose total weight is greater than the expert's?",
        np.ceil(ratio),
        [
            rf"A beginner's weight is $\ln({num(1 - beginner)} / {num(beginner)}) {equals(weak)}$.",
            f"The expert weighs as much as {ratio:.2f} beginners, so it takes {math.ceil(ratio)}.",
        ],
        [
            (
                np.floor(ratio),
                "This rounds down, so the beginners still weigh less than the expert.",
            ),
            (2, "Two beginners win a plain vote, but this vote is weighted."),
        ],
    )
    return Draft(statement, [weight, needed])


@generator("Combining probabilities", 3, "Combining probabilities", minutes=5)
def product_rule(rng: Rng) -> Draft:
    probs = np.array([shares(rng, 10, 3) for _ in range(3)]) / 10
    pooled = {
        rule: pool_probabilities(probs[:, None], rule)[0] for rule in ("mean", "product", "min")
    }
    supports = probs.prod(axis=0)
    by_min = clear_best(pooled["min"])
    k = pick(rng, range(3))
    statement = "Three members give probabilities for the three classes of one row." + table(
        "Class", CLASSES, named("Member", probs)
    )
    product = number(
        "Apply the product rule, and rescale the three supports so that they add up to 1. "
        f"What does class {CLASSES[k]} get?",
        pooled["product"][k],
        [
            f"Multiply down each column. The supports are {listed(supports)}.",
            f"Divide by their total: ${num(supports[k])} / {num(supports.sum())} "
            f"{equals(pooled['product'][k])}$.",
        ],
        [
            (supports[k], "This is the product itself. Divide it by the total of the three."),
            (pooled["mean"][k], "This is the mean rule. Multiply the probabilities."),
        ],
    )
    minimum = choice(
        "Which class does the min rule predict?",
        CLASS_NAMES,
        by_min,
        [
            f"The smallest values in the columns are {listed(probs.min(axis=0))}. The largest of "
            f"these wins, so the rule predicts class {CLASSES[by_min]}."
        ],
        [
            (
                other,
                "Take the minimum over the members. Then the class with the *largest* one wins.",
            )
            for other in range(3)
            if other != by_min
        ],
    )
    return Draft(statement, [product, minimum])


@generator("Weights for an average", 3, "Averaging for regression", minutes=4)
def inverse_variance(rng: Rng) -> Draft:
    variances = rng.permutation([1, 2, 4, 5, 8, 10])[:3]
    predictions = distinct(rng, 20, 40, 3)
    inverses = 1 / variances
    best = average_predictions(predictions[:, None], inverses)[0]
    statement = (
        "Three unbiased members predict a number. Their errors are uncorrelated. We take the "
        "weighted mean whose error has the smallest variance. Its weights add up to 1."
        + numbered("Member", {"Variance of the error": variances, "Prediction": predictions})
    )
    part = number(
        "What does this weighted mean predict?",
        best,
        [
            f"The weights are in proportion to one over the variances: {listed(inverses)}.",
            f"The weighted sum is ${products(inverses, predictions)} "
            f"{equals(inverses @ predictions)}$.",
            f"Divide by the total weight: ${num(inverses @ predictions)} / {num(inverses.sum())} "
            f"{equals(best)}$.",
        ],
        [
            (
                predictions.mean(),
                "This is the plain mean. A member with less variance counts more.",
            ),
            (np.average(predictions, weights=variances), "Use one over the variance as a weight."),
            (inverses @ predictions, "The weights must be rescaled so that they add up to 1."),
            (
                np.average(predictions, weights=np.sqrt(inverses)),
                "Use one over the variance, and not one over the standard deviation.",
            ),
        ],
        decimals=2,
    )
    return Draft(statement, [part])


@generator("A faulty vote", 3, "Majority voting", minutes=4)
def faulty_vote(rng: Rng) -> Draft:
    code = faulty(rng, "majority_vote")
    votes = rng.permutation(np.repeat(distinct(rng, 1, 20, 3), [3, 2, 1]))[:, None]
    (returned,) = code.run(votes)
    (correct,) = majority_vote(votes)
    labels, counts = np.unique(votes, return_counts=True)
    statement = (
        "`votes` has one row for each member and one column for each sample. This function should "
        "return the most common label in each column, but it has a mistake."
        + code.listing
        + "We call it with six members and one sample:"
        + numbered("Member", {"Vote": votes[:, 0]})
    )
    result = integer(
        "Which label does the function return for this sample, as it is written?",
        returned,
        [
            f"The labels {listed(labels)} have the counts {listed(counts)}, so a correct function "
            f"returns {correct}.",
            f"This one {code.reason}. It returns {returned}.",
        ],
        [(correct, AS_IF_CORRECT)],
    )
    return Draft(statement, [result, code.which_line])


@generator("The best weights for a vote", 3, "Weighted voting", 9, by_hand=True)
def derive_log_odds(rng: Rng) -> Draft:
    statement = (
        "Two classes are equally likely. Member $t$ is wrong with probability "
        r"$\varepsilon_t$, whichever class is true, and $0 < \varepsilon_t < 1$. Given the true "
        "class, the members are wrong independently. We have seen their votes $h_t$."
    )
    proof = written(
        "Show that the most probable class is the winner of a weighted vote, and find each "
        r"member's weight $\alpha_t$.",
        (1, "By Bayes' rule with equal priors, the best class makes the votes most probable."),
        (
            2,
            r"If class $k$ is true, the votes have probability $\prod_{t: h_t = k} (1 - "
            r"\varepsilon_t) \prod_{t: h_t \ne k} \varepsilon_t$.",
        ),
        (
            1,
            r"Divide by $\prod_t \varepsilon_t$, which is the same for both classes. That leaves "
            r"$\prod_{t: h_t = k} (1 - \varepsilon_t) / \varepsilon_t$.",
        ),
        (
            2,
            "The logarithm keeps the order of the classes. It gives a sum, over the voters for "
            r"$k$, of the weights $\alpha_t = \ln((1 - \varepsilon_t) / \varepsilon_t)$.",
        ),
        result=r"$\alpha_t = \ln((1 - \varepsilon_t) / \varepsilon_t)$",
    )
    rates = distinct(rng, 5, 45, 2) / 100
    first, second = log_odds_weights(1 - rates)
    example = evaluation(
        rf"Two members have $\varepsilon_1 = {num(rates[0])}$ and "
        rf"$\varepsilon_2 = {num(rates[1])}$. Evaluate $\alpha_1 / \alpha_2$.",
        f"{num(first)} / {num(second)}",
        first / second,
    )
    return Draft(statement, [proof, example])
