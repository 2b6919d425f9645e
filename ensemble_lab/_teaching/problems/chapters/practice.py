"""Chapter 14: ensembles in practice."""

import math

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import equals, listed, named, num, numbered, products

MODELS = ["Linear", "Forest", "Boosting"]


@generator("An interval for an error rate", 14, "Test once, with an interval", minutes=3)
def error_interval(rng: Rng, draft: Draft) -> None:
    n = rng.pick([80, 100, 120, 150, 160, 200, 250, 300, 400])
    mistakes = rng.between(n // 8, 2 * n // 5)
    rate = mistakes / n
    spread = np.sqrt(rate * (1 - rate) / n)
    upper = rate + 2 * spread
    draft.statement = (
        f"A classifier makes $c = {mistakes}$ mistakes on $n = {n}$ independent test rows. We "
        "report its error rate, with an interval of two standard errors on each side. We estimate "
        "the standard error from the measured rate."
    )
    part = draft.number("What is the upper end of the interval, as a rate from 0 to 1?", upper)
    part.step(f"The measured rate is ${mistakes} / {n} {equals(rate)}$.")
    part.step(
        rf"The standard error is $\sqrt{{{num(rate)} \times {num(1 - rate)} / {n}}} "
        f"{equals(spread)}$."
    )
    part.step(f"The upper end is the rate plus twice that: {num(upper)}.")
    part.wrong(rate + spread, "This adds only one standard error.")
    part.wrong(rate + 2 * spread**2, "This adds variances. Take the square root first.")
    part.wrong(2 * spread, "This is the distance to each end. Add it to the rate.")
    part.wrong(rate + 2 * np.sqrt(rate / n), r"The factor $1 - \varepsilon$ is missing.")


@generator("How many test rows?", 14, "Test once, with an interval", minutes=3)
def rows_needed(rng: Rng, draft: Draft) -> None:
    rate = rng.between(0.04, 0.4, 0.01)
    reach = rng.between(0.015, 0.06, 0.005)
    bound = 4 * rate * (1 - rate) / reach**2
    require(reach < rate / 2 and 0.05 < bound % 1 < 0.95)
    draft.statement = (
        rf"A classifier's true error rate is $\varepsilon = {num(rate)}$. We will measure it on "
        "independent test rows. We want two standard errors of the measured rate to be at most "
        f"$a = {num(reach)}$."
    )
    part = draft.integer("What is the smallest number of test rows that is enough?", np.ceil(bound))
    part.step(r"We need $2 \sqrt{\varepsilon (1 - \varepsilon) / n} \le a$.")
    part.step(
        rf"So $n \ge 4 \times {num(rate)} \times {num(1 - rate)} / {num(reach)}^2 \approx "
        f"{bound:.2f}$. Round up, to {math.ceil(bound)}."
    )
    part.wrong(np.floor(bound), "This rounds down, so the interval is still a little too wide.")
    part.wrong(np.ceil(bound / 4), "This makes one standard error equal to $a$, and not two.")
    part.wrong(np.ceil(bound / 2), "The factor 2 must be squared along with the rest.")


@generator(
    "The same patient in several folds", 14, "Split the way the model will be used", minutes=3
)
def leaking_rows(rng: Rng, draft: Draft) -> None:
    n = rng.pick([12, 15, 18])
    patients = np.array(list("JKLMNPQRSTUVWX"))[rng.integers(14, size=n)]
    folds = np.repeat([1, 2, 3], n // 3)
    same_patient = patients[:, None] == patients
    leaks = (same_patient & (folds[:, None] != folds)).any(axis=1)
    has_relative = same_patient.sum(axis=1) > 1
    split = np.unique(patients[leaks])
    require(len(split) >= 2)
    draft.statement = (
        "A model will be used on new patients. Some patients have several rows in the data, but "
        "the rows were put in three folds for cross-validation at random. Each letter "
        "below is one row, and names its patient."
        + numbered("Position in the fold", named("Fold", patients.reshape(3, -1)))
    )
    part = draft.number(
        "What share of the rows get their out-of-fold prediction from a model that was trained on "
        "a row of the same patient? Give the share from 0 to 1.",
        leaks.mean(),
    )
    part.step(
        "A row is predicted by a model that was fitted to the other folds. Patients "
        f"{listed(split)} have rows in more than one fold."
    )
    part.step(f"They have {leaks.sum()} of the {n} rows, a share of {num(leaks.mean())}.")
    part.wrong(has_relative.mean(), "Rows in the same fold are held out together, and do not leak.")
    part.wrong(
        len(split) / len(set(patients)), "This is the share of the patients. Count the rows."
    )
    part.wrong((leaks.sum() - len(split)) / n, "Every row of such a patient leaks, the first too.")


@generator("Choosing by cross-validation", 14, "Compare by cross-validation", minutes=6)
def pooled_folds(rng: Rng, draft: Draft) -> None:
    sizes = 10 * rng.shares(10, 3)
    errors = rng.between(3, 9, size=(3, 3))
    pooled = np.sqrt(errors**2 @ sizes / 100)
    best = clear_best(-pooled, 0.05)
    draft.statement = (
        "Whole groups of rows were put in three folds, so the folds differ in size. For each "
        "model, the table gives the root mean squared error (RMSE) of its out-of-fold predictions "
        "in each fold. We compare the models by the RMSE over all 100 rows together."
        + numbered("Fold", {"Rows": sizes} | dict(zip(MODELS, errors, strict=True)))
    )
    part = draft.choice("Which model is best?", MODELS, best)
    part.step(
        "Square each RMSE, and weight it by its fold's share of the rows. The mean squared "
        f"errors are {listed(pooled**2)}."
    )
    part.step(f"The lowest belongs to the model “{MODELS[best]}”.")
    part.wrong(
        clear_best(-errors.sum(axis=1)), "This has the best plain mean. Pool the squared errors."
    )
    part = draft.number("What is that model's RMSE over all the rows?", pooled[best], decimals=2)
    part.step(
        rf"It is $\sqrt{{{products(sizes / 100, errors[best] ** 2)}}} {equals(pooled[best])}$."
    )
    part.wrong(errors[best].mean(), "This is the plain mean of the folds. Pool the squared errors.")
    part.wrong(errors[best] @ sizes / 100, "Square the errors before you take their weighted mean.")
    part.wrong(np.sqrt(np.mean(errors[best] ** 2)), "Weight each fold by its number of rows.")
    part.wrong(pooled[best] ** 2, "This is the mean squared error. Take its root.")


@generator("The winner's luck", 14, "A little tuning", minutes=4)
def lucky_winner(rng: Rng, draft: Draft) -> None:
    m = rng.between(3, 12)
    n = rng.between(8, 20)
    rate = rng.between(0.1, 0.3, 0.05)
    perfect = (1 - rate) ** n
    some = 1 - (1 - perfect) ** m
    require(0.1 < some < 0.9)
    draft.statement = (
        f"We try $m = {m}$ classifiers on $n = {n}$ validation rows, and report the lowest error. "
        rf"In truth they are equally good. Each is wrong on each row with probability "
        rf"$\varepsilon = {num(rate)}$, independently of the other rows and classifiers."
    )
    part = draft.number("What is the probability that the reported error is 0?", some, units=3)
    part.step(
        f"One classifier makes no mistake with probability ${num(1 - rate)}^{{{n}}} "
        f"{equals(perfect)}$."
    )
    part.step(
        f"At least one of them does so with probability $1 - (1 - {num(perfect)})^{{{m}}} "
        f"{equals(some)}$."
    )
    part.wrong(perfect, "This is the chance for one classifier. We report the best of them all.")
    part.wrong(m * perfect, "This is the expected number of classifiers that make no mistake.")
    part.wrong(1 - some, "This is the chance that every classifier makes a mistake.")


@generator("Why to compare in pairs", 14, "Test once, with an interval", 9, by_hand=True)
def derive_paired_variance(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "Two models are scored on the same $n$ independent test rows. On a random row, the loss of "
        r"each has variance $s^2 > 0$, and their two losses have correlation $\rho$. Let $D$ be "
        "the first model's mean loss minus the second model's."
    )
    part = draft.written("Derive the variance of $D$.", result=r"$2 (1 - \rho) s^2 / n$")
    part.step("$D$ is the mean over the rows of the difference between the two losses.")
    part.step(r"One row's difference has variance $s^2 + s^2 - 2 \rho s^2$.", points=2)
    part.step(r"The rows are independent, so $\operatorname{Var}(D) = 2 (1 - \rho) s^2 / n$.")
    part = draft.written(
        "Derive the variance of $D$ if each model gets its own $n$ independent test rows. When are "
        "shared rows better?",
        result=r"$2 s^2 / n$; if $\rho > 0$",
    )
    part.step("The two means are now independent, so their variances add up to $2 s^2 / n$.")
    part.step(r"Shared rows are better if $\rho > 0$, as when both find the same rows hard.")
    variance = rng.between(20, 90, 10)
    rho = rng.between(0.2, 0.9, 0.1)
    n = rng.pick([20, 25, 40, 50, 100])
    draft.evaluation(
        rf"Evaluate the variance with shared rows for $s^2 = {variance}$, $\rho = {num(rho)}$ and "
        f"$n = {n}$.",
        rf"2 \times {num(1 - rho)} \times {variance} / {n}",
        2 * (1 - rho) * variance / n,
    )
