"""Chapter 2: accuracy and diversity."""

import math

import numpy as np

from ensemble_lab._teaching.problems.generator import (
    Draft,
    Rng,
    generator,
    integer,
    number,
    require,
    written,
)
from ensemble_lab._teaching.problems.writing import (
    between,
    distinct,
    equals,
    evaluation,
    num,
    numbered,
    products,
    table,
)
from ensemble_lab.theory import majority_error, unequal_majority_error


@generator("A vote of five", 2, "The error of a majority", minutes=5)
def vote_of_five(rng: Rng) -> Draft:
    e = between(rng, 0.19, 0.81, 0.005)
    require(abs(e - 0.5) > 0.03)
    error = majority_error(5, e)
    terms = [math.comb(5, c) * e**c * (1 - e) ** (5 - c) for c in range(6)]
    statement = (
        "Five classifiers vote between two classes. Each is wrong with probability "
        rf"$\varepsilon = {num(e)}$, independently of the others."
    )
    part = number(
        "What is the probability that the majority vote is wrong?",
        error,
        [
            "The vote is wrong if 3, 4 or 5 members are wrong.",
            r"These have the probabilities $10 \varepsilon^3 (1 - \varepsilon)^2 "
            rf"{equals(terms[3])}$, $5 \varepsilon^4 (1 - \varepsilon) {equals(terms[4])}$ and "
            rf"$\varepsilon^5 {equals(terms[5])}$.",
            f"Their sum is {num(error)}.",
        ],
        [
            (1 - error, "This is the probability that the vote is right."),
            (terms[3], "This counts exactly three wrong members. Four or five also lose the vote."),
            (error + terms[2], "Two wrong members out of five do not lose the vote."),
            (
                terms[3] / 10 + terms[4] / 5 + terms[5],
                "The binomial coefficients are missing. They count which members are wrong.",
            ),
        ],
    )
    return Draft(statement, [part])


@generator("Three unequal voters", 2, "Unequal voters", minutes=4)
def unequal_voters(rng: Rng) -> Draft:
    rates = distinct(rng, 1, 9, 3) / 20
    a, b, c = rates
    error = unequal_majority_error(rates)
    pairs = [a * b * (1 - c), a * (1 - b) * c, (1 - a) * b * c]
    statement = (
        "Three classifiers vote between two classes. They make their mistakes independently."
        + numbered("Member", {"Error rate": rates})
    )
    part = number(
        "What is the probability that the majority vote is wrong?",
        error,
        [
            rf"Only members 1 and 2 are wrong with probability ${num(a)} \times {num(b)} \times "
            f"{num(1 - c)} {equals(pairs[0])}$. In the same way, members 1 and 3 give "
            f"{num(pairs[1])}, and members 2 and 3 give {num(pairs[2])}.",
            rf"All three are wrong with probability ${num(a)} \times {num(b)} \times {num(c)} "
            f"{equals(a * b * c)}$.",
            f"The four cases add up to {num(error)}.",
        ],
        [
            (sum(pairs), "This leaves out the case in which all three members are wrong."),
            (a * b + a * c + b * c, "This counts the case of three wrong members three times."),
            (a * b * c, "This needs all three to be wrong. Two are enough to lose the vote."),
            (rates.mean(), "This is the mean error rate of a member, and not that of the vote."),
        ],
    )
    return Draft(statement, [part])


@generator("Easy rows and hard rows", 2, "Correlated errors", minutes=5)
def hard_rows(rng: Rng) -> Draft:
    share = between(rng, 0.1, 0.45, 0.01)
    easy = between(rng, 0.1, 0.3, 0.1)
    hard = between(rng, 0.6, 0.9, 0.1)
    mix = np.array([1 - share, share])
    errors = [majority_error(3, easy), majority_error(3, hard)]
    member = mix @ [easy, hard]
    statement = (
        "A problem with two classes has two kinds of row. On a given row, the members are wrong "
        "independently of each other, each with the probability in the table."
        + table(
            "Kind of row",
            ["Easy", "Hard"],
            {"Share of rows": mix, "A member is wrong": [easy, hard]},
        )
    )
    three = number(
        "What is the error rate of a majority vote of three members, over all rows?",
        mix @ errors,
        [
            r"On one kind of row the vote's error is $3 \varepsilon^2 (1 - \varepsilon) + "
            rf"\varepsilon^3$. That is {num(errors[0])} on easy rows and {num(errors[1])} on "
            "hard rows.",
            f"Weight them by the shares: ${products(mix, errors)} {equals(mix @ errors)}$.",
        ],
        [
            (majority_error(3, member), "Find the vote's error on each kind of row, then average."),
            (np.mean(errors), "The two kinds of row are not equally common. Use their shares."),
        ],
    )
    limit = number(
        "What value does the vote's error rate approach as the number of members grows?",
        share,
        [
            "A very large vote is right where a member's error is below 1/2, and wrong where it "
            f"is above 1/2. So it is wrong on exactly the hard rows, a share of {num(share)}."
        ],
        [
            (0, "On the hard rows most members are wrong, so a larger vote does not help there."),
            (share * hard, "A very large vote is wrong on all hard rows, not only on some."),
        ],
    )
    return Draft(statement, [three, limit])


@generator("Where the mistakes fall", 2, "Three models and ten rows", minutes=4)
def rows_lost(rng: Rng) -> Draft:
    n = between(rng, 25, 60, 5)
    mistakes = distinct(rng, n // 3, n // 2, 3)
    total = mistakes.sum()
    require(total > n + 2 and mistakes.max() < n / 2)
    require(2 * mistakes.max() < total)
    fewest = math.ceil((total - n) / 2)
    require(fewest <= mistakes.min())
    statement = (
        f"Three classifiers vote between two classes on $n = {n}$ test rows. We know how many rows "
        "each one gets wrong, but not which rows." + numbered("Member", {"Mistakes": mistakes})
    )
    worst = integer(
        "What is the largest number of rows on which the majority vote can be wrong?",
        total // 2,
        [
            f"There are {total} mistakes, and it takes two of them to lose a row. No member has "
            f"more than half of them, so they can be put in pairs. That loses {total // 2} rows."
        ],
        [
            (
                mistakes.max(),
                "The vote can be worse than its worst member. Two mistakes lose a row.",
            ),
            (total // 3, "A row is lost with two mistakes. It does not need three."),
        ],
    )
    best = integer(
        "What is the smallest number of rows on which the majority vote can be wrong?",
        fewest,
        [
            f"Each row can take one mistake and still be right. That leaves ${total} - {n} = "
            f"{total - n}$ mistakes.",
            f"A lost row can take two more, so the fewest lost rows are ${total - n} / 2$, "
            f"rounded up: {fewest}.",
        ],
        [
            (0, "There are more mistakes than rows, so some must fall on the same row."),
            (total - n, "A lost row can hold three mistakes, and not only two."),
        ],
    )
    return Draft(statement, [worst, best])


@generator("The error falls exponentially", 2, "The error of a majority", 9, by_hand=True)
def derive_vote_bound(rng: Rng) -> Draft:
    statement = (
        "An odd number $m$ of classifiers vote between two classes. Each is wrong with probability "
        r"$\varepsilon$, independently of the others, and $0 < \varepsilon < 1/2$."
    )
    formula = written(
        "Write the probability that the majority is wrong as a sum. Explain each factor.",
        (
            1,
            r"One set of $c$ wrong members has probability $\varepsilon^c (1 - \varepsilon)^{m - "
            "c}$.",
        ),
        (
            1,
            r"There are $\binom{m}{c}$ such sets. Add these terms for $c$ from $(m + 1)/2$ to $m$.",
        ),
        result=r"$\sum_{c > m/2} \binom{m}{c} \varepsilon^c (1 - \varepsilon)^{m - c}$",
    )
    bound = written(
        r"Prove that this probability is at most $[4 \varepsilon (1 - \varepsilon)]^{m/2}$, and "
        "that it tends to 0 as $m$ grows.",
        (
            2,
            r"As $\varepsilon < 1 - \varepsilon$, the product $\varepsilon^c (1 - \varepsilon)^{m "
            "- c}$ falls as $c$ grows. For $c > m/2$ it is at most "
            r"$[\varepsilon (1 - \varepsilon)]^{m/2}$.",
        ),
        (1, "The binomial coefficients add up to at most $2^m = 4^{m/2}$."),
        (
            1,
            r"$4 \varepsilon (1 - \varepsilon) = 1 - (1 - 2 \varepsilon)^2 < 1$, so its "
            "powers tend to 0.",
        ),
    )
    m = 2 * between(rng, 2, 7) + 1
    e = between(rng, 0.15, 0.4, 0.01)
    example = evaluation(
        rf"Evaluate the bound for $m = {m}$ and $\varepsilon = {num(e)}$.",
        f"{num(4 * e * (1 - e))}^{{{m / 2}}}",
        (4 * e * (1 - e)) ** (m / 2),
    )
    return Draft(statement, [formula, bound, example])
