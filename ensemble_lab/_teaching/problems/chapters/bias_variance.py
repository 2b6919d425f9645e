"""Chapter 4: bias and variance."""

import numpy as np

from ensemble_lab._teaching.problems.figures import Axis, plot
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import (
    equals,
    factor,
    listed,
    named,
    num,
    squares,
    table,
)
from ensemble_lab.theory import bias_variance


@generator("Bias and variance from a table", 4, "Measuring bias and variance", minutes=6)
def bias_variance_table(rng: Rng, draft: Draft) -> None:
    truth = rng.between(5, 15, size=2)
    predictions = truth + rng.between(-4, 4, size=(4, 2)) + [1, -1]
    means = predictions.mean(axis=0)
    require((means % 1 == 0).all())
    biases = means - truth
    squared_bias, variance = bias_variance(predictions, truth)
    spreads = predictions.var(axis=0)
    draft.statement = (
        "One learner is fitted to four independent training sets. The four models predict at two "
        "test points. The last line of the table is the truth, without noise. A variance here "
        "divides by the number of models."
        + table("Point", ["A", "B"], named("Model", predictions) | {"Truth": truth})
    )
    part = draft.number(
        "What is the squared bias, averaged over the two points?", squared_bias, decimals=2
    )
    part.step(f"The mean predictions are {listed(means)}, so the biases are {listed(biases)}.")
    part.step(f"Square them, then average: $({squares(biases)}) / 2 {equals(squared_bias)}$.")
    part.wrong(biases.mean() ** 2, "Square each point's bias before you average over the points.")
    part.wrong(squared_bias + variance, "This is the whole error. Average the models first.")
    part.wrong(2 * squared_bias, "This is the sum over the two points. Take their mean.")
    part = draft.number("What is the variance, averaged over the two points?", variance, decimals=2)
    part.step(
        f"At A it is $({squares(predictions[:, 0] - means[0])}) / 4 {equals(spreads[0])}$. "
        f"At B it is $({squares(predictions[:, 1] - means[1])}) / 4 {equals(spreads[1])}$."
    )
    part.step(f"The mean of the two is {num(variance)}.")
    part.wrong(variance * 4 / 3, "This divides by 3. Divide by the number of models, 4.")
    part.wrong(
        squared_bias + variance, "Measure distances from the mean prediction, not the truth."
    )
    part.wrong(np.sqrt(spreads).mean(), "These are standard deviations. Keep them squared.")


@generator("Which learner to average?", 4, "Averaging over fresh data sets", minutes=4)
def fresh_average(rng: Rng, draft: Draft) -> None:
    m = rng.pick([2, 4, 5, 10])
    noise = rng.between(1, 6)
    biases = rng.permutation([-1, 1, -1]) * np.sort(rng.distinct(1, 5, 3))
    variances = np.sort(rng.distinct(1, 45, 3))[::-1]
    order = rng.permutation(3)
    biases = biases[order]
    variances = variances[order]
    errors = biases**2 + variances / m + noise
    alone = biases**2 + variances + noise
    best = clear_best(-errors)
    draft.statement = (
        f"We fit a learner to $m = {m}$ independent training sets, and predict with the mean of "
        rf"the models. The noise in the target has variance $\sigma^2 = {noise}$. The table "
        "describes a single model from each of three learners, at one test point."
        + table("Learner", "ABC", {"Bias (not squared)": biases, "Variance": variances})
    )
    part = draft.choice(
        "Which learner gives the ensemble with the lowest expected squared error?",
        [f"Learner {name}" for name in "ABC"],
        best,
    )
    part.step(
        "Averaging divides only the variance by $m$, so the error is "
        r"$b^2 + s^2 / m + \sigma^2$."
    )
    part.step(f"That gives {listed(errors)}. Learner {'ABC'[best]} is best.")
    part.wrong(
        clear_best(-alone), "This learner is best as a single model. Averaging changes that."
    )
    part = draft.number(
        "What is that ensemble's expected squared error on a new, noisy target?",
        errors[best],
        decimals=2,
    )
    part.step(
        f"It is ${factor(biases[best])}^2 + {variances[best]} / {m} + {noise} "
        f"{equals(errors[best])}$."
    )
    part.wrong(errors[best] - noise, "This leaves out the noise.")
    part.wrong(
        alone[best] / m, "Averaging divides only the variance by $m$, not the bias or noise."
    )
    part.wrong(alone[best], "This is the error of one model. Divide its variance by $m$.")


@generator("Reading an error curve", 4, "Averaging over fresh data sets", minutes=4)
def error_curve(rng: Rng, draft: Draft) -> None:
    sizes = np.array(rng.pick([(2, 4), (2, 3), (2, 6), (3, 6), (2, 5), (3, 4), (4, 6)]))
    variance = rng.between(4, 36)
    require((variance % sizes == 0).all())
    squared_bias = rng.between(0.5, 5, 0.5)
    floor = rng.between(2, 8)
    noise = floor - squared_bias
    errors = floor + variance // sizes
    require(noise > 0 and errors[0] <= 14)
    low, high = sizes
    draft.statement = (
        "An ensemble averages $m$ models, each fitted by one learner to its own independent "
        "training set. The figure shows its expected squared error on new, noisy targets, for two "
        rf"values of $m$. The noise has variance $\sigma^2 = {num(noise)}$."
    )
    points = {"Ensemble": zip(sizes, errors, strict=True)}
    draft.figure = plot(
        Axis("Members m", range(1, 8)), Axis("Expected squared error", range(2, 15)), points
    )
    fall = errors[0] - errors[1]
    part = draft.number(
        "What is the variance $s^2$ of a single model?", variance, decimals=1, units=1
    )
    part.step(
        rf"The error is $b^2 + s^2 / m + \sigma^2$. It is {errors[0]} at $m = {low}$, and "
        f"{errors[1]} at $m = {high}$."
    )
    part.step(f"Subtract: $s^2 (1/{low} - 1/{high}) = {fall}$, so $s^2 = {variance}$.")
    part.wrong(fall, "This is the fall in the error, which is only a part of the variance.")
    part.wrong(variance / low, "This is the variance of the smaller ensemble, not of one model.")
    part = draft.number("What is the squared bias $b^2$?", squared_bias, decimals=1, units=0.5)
    part.step(f"$b^2 = {errors[0]} - {variance} / {low} - {num(noise)} {equals(squared_bias)}$.")
    part.wrong(floor, "This is the squared bias plus the noise. Subtract the noise.")
    part.wrong(errors[1] - noise, "The larger ensemble still has some variance. Subtract that too.")


@generator("The decomposition", 4, "The decomposition", 9, by_hand=True)
def derive_decomposition(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        "At a fixed point, the true value is $f$. A new target $y$ is $f$ plus noise with mean 0 "
        r"and variance $\sigma^2$. The prediction $h$ depends on a random training set, and is "
        r"independent of that noise. Write $\bar h = \mathbb{E}[h]$."
    )
    part = draft.written(
        r"Prove that $\mathbb{E}[(h - y)^2] = (\bar h - f)^2 + \mathbb{E}[(h - \bar h)^2] + "
        r"\sigma^2$."
    )
    part.step(r"Write $h - y = (h - \bar h) + (\bar h - f) + (f - y)$, and square it.")
    part.step("The expected values of the three squares are the three terms on the right.")
    part.step(r"The two cross terms with $\bar h - f$ are a constant times something with mean 0.")
    part.step(
        r"The factors of $(h - \bar h)(f - y)$ are independent with mean 0, so its mean is 0.",
        points=2,
    )
    part = draft.written(
        "Which step fails if $y$ is the target of a training row, and why?",
        result=r"The mean of $(h - \bar h)(f - y)$ need not be 0",
    )
    part.step(
        r"The mean of $(h - \bar h)(f - y)$ need not be 0, because $h$ depends on "
        "that row's noise."
    )
    truth, mean = rng.distinct(10, 19, 2)
    variance, noise = rng.distinct(1, 9, 2)
    draft.evaluation(
        rf"Evaluate the expected squared error for $f = {truth}$, $\bar h = {mean}$ and "
        rf"$\sigma^2 = {noise}$, if $h$ has the variance $s^2 = {variance}$.",
        f"({mean} - {truth})^2 + {variance} + {noise}",
        (mean - truth) ** 2 + variance + noise,
    )
