"""Chapter 1: wisdom of crowds."""

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import (
    equals,
    mean_of,
    num,
    numbered,
    products,
    squares,
)
from ensemble_lab.theory import bias_variance


@generator("A crowd and its members", 1, "The crowd beats its average member", minutes=4)
def crowd_diversity(rng: Rng, draft: Draft) -> None:
    truth = rng.between(20, 60)
    guesses = truth + rng.distinct(-9, 9, 5)
    crowd = guesses.mean()
    errors = guesses - truth
    crowd_error, diversity = bias_variance(guesses[:, None], [truth])
    members_error = crowd_error + diversity
    require(abs(crowd - truth) > 1)
    draft.statement = (
        f"A jar holds $y = {truth}$ beans. Five people guess the number. "
        "The crowd's guess $H$ is the mean of their guesses."
        + numbered("Person", {"Guess $h_t$": guesses})
    )
    part = draft.number("What is the crowd's squared error?", crowd_error, decimals=2)
    part.step(f"The crowd's guess is $H = {mean_of(guesses)}$.")
    part.step(f"Its squared error is $({num(crowd)} - {truth})^2 {equals(crowd_error)}$.")
    part.wrong(members_error, "This is the members' mean squared error. Average the guesses first.")
    part.wrong(abs(crowd - truth), "This is the size of the error. It must still be squared.")
    part = draft.number(
        r"What is the diversity, $\frac{1}{m} \sum_t (h_t - H)^2$, of these $m = 5$ guesses?",
        diversity,
        decimals=2,
    )
    part.step(
        f"The members' mean squared error is $({squares(errors)}) / 5 {equals(members_error)}$."
    )
    part.step(
        "The diversity is the members' error minus the crowd's error: "
        f"${num(members_error)} - {num(crowd_error)} {equals(diversity)}$. "
        "Averaging the five values of $(h_t - H)^2$ gives the same."
    )
    part.wrong(members_error, "This measures distances from the truth. Measure them from $H$.")
    part.wrong(diversity * 5 / 4, "This divides by $m - 1$. The diversity divides by $m$.")
    part.wrong(diversity * 5, "This is the sum of the squares. Divide it by $m$.")


@generator("The error of a large crowd", 1, "How fast the error falls", minutes=4)
def crowd_error(rng: Rng, draft: Draft) -> None:
    m = rng.pick([4, 5, 8, 10, 20])
    bias = rng.between(2, 6)
    variance = rng.between(20, 90, 10)
    rho = rng.between(0.1, 0.7, 0.1)
    shared = rho * variance
    own = (1 - rho) * variance / m
    floor = bias**2 + shared
    draft.statement = (
        f"An ensemble predicts the mean of $m = {m}$ members. Each member's prediction has bias "
        f"$b = {bias}$ and variance $s^2 = {variance}$. The correlation between any two members' "
        rf"predictions is $\rho = {num(rho)}$. The truth is a fixed number, with no noise."
    )
    part = draft.number("What is the ensemble's expected squared error?", floor + own, decimals=2)
    part.step(
        r"The variance of the mean is $\rho s^2 + (1 - \rho) s^2 / m = "
        f"{num(shared)} + {num(own)} {equals(shared + own)}$."
    )
    part.step(f"Add the squared bias: ${bias}^2 + {num(shared + own)} {equals(floor + own)}$.")
    part.wrong(bias**2 + variance / m, "This treats the members as independent.")
    part.wrong(shared + own, "This is only the variance. Add the squared bias.")
    part.wrong(bias + shared + own, "The bias must be squared.")
    part.wrong(floor + variance / m, r"The last term lacks the factor $1 - \rho$.")
    part = draft.number(
        "What value does this error approach as more and more such members are added?",
        floor,
        decimals=2,
    )
    part.step(rf"Only the term with $m$ goes to 0. That leaves $b^2 + \rho s^2 {equals(floor)}$.")
    part.wrong(bias**2, "Averaging does not remove the variance that the members share.")
    part.wrong(shared, "Averaging does not remove the bias.")
    part.wrong(0, "The error goes to 0 only if there is no bias and no correlation.")


@generator("How many members?", 1, "How fast the error falls", minutes=4)
def crowd_size(rng: Rng, draft: Draft) -> None:
    variance = rng.between(20, 100, 10)
    rho = rng.between(0.1, 0.6, 0.05)
    room = rng.between(1, 6, 0.5)
    target = rho * variance + room
    own = (1 - rho) * variance
    bound = own / room
    require(3 < bound < 60 and 0.1 < bound % 1 < 0.9)
    draft.statement = (
        f"Each member of an ensemble has variance $s^2 = {variance}$. The correlation between any "
        rf"two members' predictions is $\rho = {num(rho)}$. The ensemble predicts their mean, $H$. "
        rf"We want $\operatorname{{Var}}(H) \le {num(target)}$."
    )
    part = draft.integer("What is the smallest number of members that is enough?", np.ceil(bound))
    part.step(
        rf"$\operatorname{{Var}}(H) = \rho s^2 + (1 - \rho) s^2 / m = {num(rho * variance)} "
        f"+ {num(own)} / m$."
    )
    part.step(
        rf"So we need ${num(own)} / m \le {num(room)}$, which is $m \ge {num(own)} / "
        f"{num(room)} {equals(bound)}$."
    )
    part.step(f"Round up, to {num(np.ceil(bound))} members.")
    part.wrong(np.floor(bound), "This rounds down, so the variance is still a little too large.")
    part.wrong(np.ceil(variance / target), "This treats the members as independent.")
    part.wrong(np.ceil(variance / room), r"The term with $m$ lacks the factor $1 - \rho$.")


@generator(
    "The crowd beats its average member", 1, "The crowd beats its average member", 9, by_hand=True
)
def derive_ambiguity(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"The members of an ensemble predict $h_1, \dots, h_m$ for a row whose target is $y$. "
        r"The ensemble predicts the weighted mean $H = \sum_t \alpha_t h_t$. "
        r"The weights $\alpha_t$ are positive and add up to 1."
    )
    part = draft.written(
        r"Prove that $(H - y)^2 = \sum_t \alpha_t (h_t - y)^2 - \sum_t \alpha_t (h_t - H)^2$."
    )
    part.step("Write $h_t - y = (h_t - H) + (H - y)$.")
    part.step("Square it: $(h_t - y)^2 = (h_t - H)^2 + (H - y)^2 + 2 (h_t - H)(H - y)$.")
    part.step(
        r"Multiply by $\alpha_t$ and sum over $t$. The last term gives 0, because "
        r"$\sum_t \alpha_t (h_t - H) = H - H = 0$.",
        points=2,
    )
    part.step(r"The middle term gives $(H - y)^2$, because $\sum_t \alpha_t = 1$. Rearrange.")
    part = draft.written(
        "When is the ensemble's squared error equal to the weighted mean of its members' "
        "squared errors? Give the reason.",
        result="When all members predict the same",
    )
    part.step("Only when all members predict the same: a sum of squares is 0 only if each is 0.")
    share = rng.between(0.1, 0.9, 0.1)
    first, second = rng.distinct(10, 25, 2)
    mean = share * first + (1 - share) * second
    distances = np.array([first, second]) - mean
    draft.evaluation(
        rf"Evaluate the last sum for two members, with $\alpha_1 = {num(share)}$, $h_1 = {first}$ "
        f"and $h_2 = {second}$.",
        products([share, 1 - share], distances**2),
        [share, 1 - share] @ distances**2,
    )
