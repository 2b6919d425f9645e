"""Chapter 2: accuracy and diversity."""

import math

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import equals, num, numbered, products, table
from ensemble_lab.theory import majority_error, unequal_majority_error


@generator("A vote of five", 2, "The error of a majority", minutes=5)
def vote_of_five(rng: Rng, draft: Draft) -> None:
    e = rng.between(0.19, 0.81, 0.005)
    require(abs(e - 0.5) > 0.03)
    error = majority_error(5, e)
    terms = [math.comb(5, c) * e**c * (1 - e) ** (5 - c) for c in range(6)]
    draft.statement = (
        "Five classifiers vote between two classes. Each is wrong with probability "
        rf"$\varepsilon = {num(e)}$, independently of the others."
    )
    part = draft.number("What is the probability that the majority vote is wrong?", error)
    part.step("The vote is wrong if 3, 4 or 5 members are wrong.")
    part.step(
        r"These have the probabilities $10 \varepsilon^3 (1 - \varepsilon)^2 "
        rf"{equals(terms[3])}$, $5 \varepsilon^4 (1 - \varepsilon) {equals(terms[4])}$ and "
        rf"$\varepsilon^5 {equals(terms[5])}$."
    )
    part.step(f"Their sum is {num(error)}.")
    part.wrong(1 - error, "This is the probability that the vote is right.")
    part.wrong(
        terms[3], "This counts exactly three wrong members. Four or five also lose the vote."
    )
    part.wrong(error + terms[2], "Two wrong members out of five do not lose the vote.")
    part.wrong(
        terms[3] / 10 + terms[4] / 5 + terms[5],
        "The binomial coefficients are missing. They count which members are wrong.",
    )


@generator("Three unequal voters", 2, "Unequal voters", minutes=4)
def unequal_voters(rng: Rng, draft: Draft) -> None:
    rates = rng.distinct(1, 9, 3) / 20
    a, b, c = rates
    error = unequal_majority_error(rates)
    pairs = [a * b * (1 - c), a * (1 - b) * c, (1 - a) * b * c]
    draft.statement = (
        "Three classifiers vote between two classes. They make their mistakes independently."
        + numbered("Member", {"Error rate": rates})
    )
    part = draft.number("What is the probability that the majority vote is wrong?", error)
    part.step(
        rf"Only members 1 and 2 are wrong with probability ${num(a)} \times {num(b)} \times "
        f"{num(1 - c)} {equals(pairs[0])}$. In the same way, members 1 and 3 give "
        f"{num(pairs[1])}, and members 2 and 3 give {num(pairs[2])}."
    )
    part.step(
        rf"All three are wrong with probability ${num(a)} \times {num(b)} \times {num(c)} "
        f"{equals(a * b * c)}$."
    )
    part.step(f"The four cases add up to {num(error)}.")
    part.wrong(sum(pairs), "This leaves out the case in which all three members are wrong.")
    part.wrong(a * b + a * c + b * c, "This counts the case of three wrong members three times.")
    part.wrong(a * b * c, "This needs all three to be wrong. Two are enough to lose the vote.")
    part.wrong(rates.mean(), "This is the mean error rate of a member, and not that of the vote.")


@generator("Easy rows and hard rows", 2, "Correlated errors", minutes=5)
def hard_rows(rng: Rng, draft: Draft) -> None:
    share = rng.between(0.1, 0.45, 0.01)
    easy = rng.between(0.1, 0.3, 0.1)
    hard = rng.between(0.6, 0.9, 0.1)
    mix = np.array([1 - share, share])
    errors = [majority_error(3, easy), majority_error(3, hard)]
    member = mix @ [easy, hard]
    draft.statement = (
        "A problem with two classes has two kinds of row. On a given row, the members are wrong "
        "independently of each other, each with the probability in the table."
        + table(
            "Kind of row",
            ["Easy", "Hard"],
            {"Share of rows": mix, "A member is wrong": [easy, hard]},
        )
    )
    part = draft.number(
        "What is the error rate of a majority vote of three members, over all rows?", mix @ errors
    )
    part.step(
        r"On one kind of row the vote's error is $3 \varepsilon^2 (1 - \varepsilon) + "
        rf"\varepsilon^3$. That is {num(errors[0])} on easy rows and {num(errors[1])} on "
        "hard rows."
    )
    part.step(f"Weight them by the shares: ${products(mix, errors)} {equals(mix @ errors)}$.")
    part.wrong(
        majority_error(3, member), "Find the vote's error on each kind of row, then average."
    )
    part.wrong(np.mean(errors), "The two kinds of row are not equally common. Use their shares.")
    part = draft.number(
        "What value does the vote's error rate approach as the number of members grows?", share
    )
    part.step(
        "A very large vote is right where a member's error is below 1/2, and wrong where it "
        f"is above 1/2. So it is wrong on exactly the hard rows, a share of {num(share)}."
    )
    part.wrong(0, "On the hard rows most members are wrong, so a larger vote does not help there.")
    part.wrong(share * hard, "A very large vote is wrong on all hard rows, not only on some.")


@generator("Where the mistakes fall", 2, "Three models and ten rows", minutes=4)
def rows_lost(rng: Rng, draft: Draft) -> None:
    n = rng.between(25, 60, 5)
    mistakes = rng.distinct(n // 3, n // 2, 3)
    total = mistakes.sum()
    require(total > n + 2 and mistakes.max() < n / 2)
    require(2 * mistakes.max() < total)
    fewest = math.ceil((total - n) / 2)
    require(fewest <= mistakes.min())
    draft.statement = (
        f"Three classifiers vote between two classes on $n = {n}$ test rows. We know how many rows "
        "each one gets wrong, but not which rows." + numbered("Member", {"Mistakes": mistakes})
    )
    part = draft.integer(
        "What is the largest number of rows on which the majority vote can be wrong?", total // 2
    )
    part.step(
        f"There are {total} mistakes, and it takes two of them to lose a row. No member has "
        f"more than half of them, so they can be put in pairs. That loses {total // 2} rows."
    )
    part.wrong(
        mistakes.max(), "The vote can be worse than its worst member. Two mistakes lose a row."
    )
    part.wrong(total // 3, "A row is lost with two mistakes. It does not need three.")
    part = draft.integer(
        "What is the smallest number of rows on which the majority vote can be wrong?", fewest
    )
    part.step(
        f"Each row can take one mistake and still be right. That leaves ${total} - {n} = "
        f"{total - n}$ mistakes."
    )
    part.step(
        f"A lost row can take two more, so the fewest lost rows are ${total - n} / 2$, "
        f"rounded up: {fewest}."
    )
    part.wrong(0, "There are more mistakes than rows, so some must fall on the same row.")
    part.wrong(total - n, "A lost row can hold three mistakes, and not only two.")


@generator("The error falls exponentially", 2, "The error of a majority", 9, by_hand=True)
def derive_vote_bound(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "An odd number $m$ of classifiers vote between two classes. Each is wrong with probability "
        r"$\varepsilon$, independently of the others, and $0 < \varepsilon < 1/2$."
    )
    part = draft.written(
        "Write the probability that the majority is wrong as a sum. Explain each factor.",
        result=r"$\sum_{c > m/2} \binom{m}{c} \varepsilon^c (1 - \varepsilon)^{m - c}$",
    )
    part.step(
        r"One set of $c$ wrong members has probability $\varepsilon^c (1 - \varepsilon)^{m - "
        "c}$."
    )
    part.step(
        r"There are $\binom{m}{c}$ such sets. Add these terms for $c$ from $(m + 1)/2$ to $m$."
    )
    part = draft.written(
        r"Prove that this probability is at most $[4 \varepsilon (1 - \varepsilon)]^{m/2}$, and "
        "that it tends to 0 as $m$ grows."
    )
    part.step(
        r"As $\varepsilon < 1 - \varepsilon$, the product $\varepsilon^c (1 - \varepsilon)^{m "
        "- c}$ falls as $c$ grows. For $c > m/2$ it is at most "
        r"$[\varepsilon (1 - \varepsilon)]^{m/2}$.",
        points=2,
    )
    part.step("The binomial coefficients add up to at most $2^m = 4^{m/2}$.")
    part.step(
        r"$4 \varepsilon (1 - \varepsilon) = 1 - (1 - 2 \varepsilon)^2 < 1$, so its "
        "powers tend to 0."
    )
    m = 2 * rng.between(2, 7) + 1
    e = rng.between(0.15, 0.4, 0.01)
    draft.evaluation(
        rf"Evaluate the bound for $m = {m}$ and $\varepsilon = {num(e)}$.",
        f"{num(4 * e * (1 - e))}^{{{m / 2}}}",
        (4 * e * (1 - e)) ** (m / 2),
    )
