"""Chapter 12: gradient boosting."""

from functools import partial

import numpy as np

from ensemble_lab._teaching.problems.faulty import AS_IF_CORRECT, faulty
from ensemble_lab._teaching.problems.figures import Axis, plot
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import added, equals, factor, listed, num, numbered
from ensemble_lab.gradient_boosting import predict_gradient_boosting
from ensemble_lab.hist_gradient_boosting import gradients_and_hessians, leaf_value
from ensemble_lab.trees.impurity import impurity_decrease
from ensemble_lab.trees.split import thresholds


def _stump(x: np.ndarray, residuals: np.ndarray) -> tuple[float, np.ndarray]:
    """The best stump's threshold, and its prediction for each row."""
    cuts = thresholds(x)
    gains = [impurity_decrease(residuals, x <= cut, "squared_error") for cut in cuts]
    cut = cuts[clear_best(gains)]
    left = x <= cut
    return cut, np.where(left, residuals[left].mean(), residuals[~left].mean())


@generator("Two rounds of gradient boosting", 12, "Shrinkage", minutes=7)
def residual_rounds(rng: Rng, draft: Draft) -> None:
    rate = rng.pick([0.2, 0.4, 0.5, 0.6, 0.8])
    x = np.arange(1, 5)
    y = 2 * rng.distinct(1, 15, 4)
    start = y.mean()
    require(start % 1 == 0)
    first_cut, first = _stump(x, y - start)
    require((first % 1 == 0).all())
    once = start + rate * first
    second_cut, second = _stump(x, y - once)
    require(first_cut != second_cut)
    twice = once + rate * second
    row = rng.pick(range(4))
    leaf = (x <= second_cut) == (x[row] <= second_cut)
    draft.statement = (
        "Gradient boosting with squared loss starts from the best constant, and has the learning "
        rf"rate $\eta = {rate}$. Its trees are stumps. The first splits at $\theta_1 = "
        rf"{first_cut}$, and the second at $\theta_2 = {second_cut}$." + numbered("$x$", {"$y$": y})
    )
    part = draft.number(
        f"What does the model predict at $x = {x[row]}$ after one round?", once[row], decimals=2
    )
    part.step(f"The start is the mean, {num(start)}. The residuals are {listed(y - start)}.")
    part.step(
        f"This row's leaf has the mean residual ${num(first[row])}$. The prediction is "
        rf"${num(start)} + {rate} \times {factor(first[row])} {equals(once[row])}$."
    )
    part.wrong(start + first[row], "The stump must be multiplied by the learning rate.")
    part.wrong(rate * first[row], "The start is missing.")
    part.wrong(
        rate * (start + first[row]), "The learning rate scales the stump, but not the start."
    )
    part.wrong(start - rate * first[row], "A residual is the target minus the prediction.")
    part = draft.number("What does it predict there after two rounds?", twice[row], decimals=2)
    part.step(
        f"After one round the predictions are {listed(once)}. The new residuals are "
        f"{listed(y - once)}."
    )
    part.step(
        f"This row's new leaf has the mean residual ${num(second[row])}$. The prediction is "
        rf"${num(once[row])} + {rate} \times {factor(second[row])} {equals(twice[row])}$."
    )
    part.wrong(
        once[row] + rate * (y - start)[leaf].mean(),
        "This fits the first residuals again. Work them out afresh in each round.",
    )
    part.wrong(
        once[row] + rate * (y - start - first)[leaf].mean(),
        "These residuals take a full first step. The rate applies in training too.",
    )
    part.wrong(once[row] + second[row], "The second stump is also multiplied by the learning rate.")


@generator("A leaf under absolute loss", 12, "A line search in each leaf", minutes=3)
def absolute_leaf(rng: Rng, draft: Draft) -> None:
    rate = rng.between(0.1, 0.5, 0.1)
    current = rng.distinct(20, 50, 5)
    residuals = rng.permutation([*rng.distinct(-6, 12, 4), rng.between(25, 45)])
    require(residuals.all())
    step = np.median(residuals)
    row = rng.pick(range(5))
    prediction = current[row] + rate * step
    draft.statement = (
        "Gradient boosting uses the absolute loss, with a line search in each leaf. The learning "
        rf"rate is $\eta = {num(rate)}$. These five rows make up one leaf of the new tree."
        + numbered("Row", {"Target": current + residuals, "Prediction so far": current})
    )
    part = draft.number(
        f"What is the prediction for row {row + 1} after this round?", prediction, decimals=2
    )
    part.step(f"The targets minus the predictions are {listed(residuals)}.")
    part.step(f"The step with the lowest absolute loss is their median, ${num(step)}$.")
    part.step(
        rf"The row gets ${current[row]} + {num(rate)} \times {factor(step)} "
        f"{equals(prediction)}$."
    )
    part.wrong(
        current[row] + rate * residuals.mean(), "The mean is the best step for squared loss."
    )
    part.wrong(
        current[row] + rate * np.sign(residuals).mean(),
        "This is the mean of the signs. The line search replaces that value.",
    )
    part.wrong(current[row] + step, "The leaf's value must be multiplied by the learning rate.")


@generator("A Newton step", 12, "Two classes", minutes=6)
def newton_step(rng: Rng, draft: Draft) -> None:
    rate = rng.between(0.2, 0.5, 0.1)
    y = rng.permutation([0, 1, 1, rng.pick([0, 1])])
    P = rng.between(0.1, 0.9, 0.1, size=4)
    scores = np.log(P / (1 - P))
    g, h = gradients_and_hessians(y, scores)
    step = leaf_value(g.sum(), h.sum())
    require(abs(step) > 0.4)
    score = scores[0] + rate * step
    chance = 1 / (1 + np.exp(-score))
    draft.statement = (
        "Gradient boosting uses the log loss, and gives each leaf the value of one Newton step. "
        rf"The learning rate is $\eta = {num(rate)}$. These four rows make up one leaf of the new "
        "tree. $y$ is a row's class, and $P$ is its probability of class 1 so far."
        + numbered("Row", {"$y$": y, "$P$": P})
    )
    part = draft.number("What is the leaf's value $v$, before the learning rate is applied?", step)
    part.step(f"The residuals $y - P$ add up to ${added(-g)} {equals(-g.sum())}$.")
    part.step(
        f"The terms $P (1 - P)$ add up to ${added(h)} {equals(h.sum())}$. Divide the first sum "
        f"by the second: $v {equals(step)}$."
    )
    part.wrong(-g.mean(), "This is the mean residual. Divide by the sum of $P (1 - P)$, not by 4.")
    part.wrong(-step, "The sign is reversed. A residual is $y - P$.")
    part.wrong(np.mean(-g / h), "Add up the top and the bottom separately, and then divide.")
    part = draft.number("What is the probability of class 1 for row 1 after this round?", chance)
    part.step(
        rf"Its score was $\ln({num(P[0])} / {num(1 - P[0])}) {equals(scores[0])}$. Adding "
        rf"$\eta v$ makes it $G {equals(score)}$."
    )
    part.step(f"The probability is $1 / (1 + e^{{-G}}) {equals(chance)}$.")
    part.wrong(P[0] + rate * step, "The step is added to the log-odds, and not to the probability.")
    part.wrong(1 / (1 + np.exp(-scores[0] - step)), "The step must be multiplied by the rate.")
    part.wrong(score, "This is the new score. Turn it into a probability.")


@generator("When to stop", 12, "Early stopping", minutes=3)
def stopping_round(rng: Rng, draft: Draft) -> None:
    patience = rng.pick([2, 3])
    kept = rng.between(4, 10)
    stop = kept + patience
    lowest = 24
    # The loss falls, apart from one rise. Then it stalls, and later it gets lower still.
    falling = np.sort(rng.distinct(lowest + 1, 33, kept - 1))[::-1]
    rise = rng.between(1, kept - 2)
    falling[rise] = falling[rise - 1] + 1
    stalled = lowest + rng.between(1, 3, size=patience)
    later = rng.between(22, 27, size=14 - stop)
    require(later.min() < lowest)
    held_out = np.array([*falling, lowest, *stalled, *later])
    draft.statement = (
        "The figure shows a boosted model's loss on held-out rows after each round. We run it "
        "again, with early stopping. Training stops as soon as "
        f"$c = {patience}$ consecutive rounds have each failed to get below the lowest loss "
        "so far. The model then goes back to the best round that it has seen."
    )
    points = {"Held-out rows": enumerate(held_out, 1)}
    draft.figure = plot(Axis("Round", range(15)), Axis("Loss", range(22, 35)), points, joined=True)
    part = draft.integer("How many rounds does the final model keep?", kept)
    part.step(
        f"Round {kept} sets a new lowest loss, {lowest}. It is the first such "
        f"round that none of the next {patience} rounds improves on."
    )
    part.step(f"So training stops after round {stop}, and the model keeps {kept} rounds.")
    part.wrong(stop, "Training stops after this round. Then the model goes back to its best round.")
    part.wrong(
        held_out.argmin() + 1, "This is the lowest loss of all, but training stops before it."
    )
    part.wrong(rise, "This stops after one round that fails. The rule waits longer.")


@generator("A faulty prediction", 12, "Shrinkage", minutes=4)
def faulty_prediction(rng: Rng, draft: Draft) -> None:
    code = faulty(rng, "predict_gradient_boosting")
    start = rng.between(10, 40)
    rate = rng.pick([0.1, 0.2, 0.5])
    outputs = rng.distinct(-9, 12, 3)
    require(outputs.all())
    models = [partial(np.full_like, fill_value=value, shape=1) for value in outputs]
    X = np.zeros((1, 1))
    (returned,) = code.run(float(start), models, X, rate)
    (correct,) = predict_gradient_boosting(start, models, X, rate)
    draft.statement = (
        "This function should return the predictions of a gradient boosting model, but it has a "
        "mistake."
        + code.listing
        + f"We call it with `start = {start}.0`, `learning_rate = {rate}` and a table `X` of one "
        "row. For that row, the three models in the list return these values."
        + numbered("Model", {"`model(X)`": outputs})
    )
    part = draft.number(
        "What prediction does the function return, as it is written?", returned, decimals=2
    )
    part.step(f"A correct function gives {num(correct)}. This one {code.reason}.")
    part.step(f"It returns ${num(returned)}$.")
    part.wrong(correct, AS_IF_CORRECT)
    code.ask_which_line(draft)


@generator("The training error cannot rise", 12, "The training error cannot rise", 9, by_hand=True)
def derive_training_fall(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"One leaf of a new tree holds $c$ rows, with the residuals $r_1, \dots, r_c$. It predicts "
        r"their mean, $\bar r$. Gradient boosting adds $\eta \bar r$ to each row's prediction."
    )
    part = draft.written(
        "Derive the amount by which the sum of these rows' squared residuals falls.",
        result=r"$\eta (2 - \eta) c \bar r^2$",
    )
    part.step(r"The new residuals are $r_i - \eta \bar r$.")
    part.step(
        r"Their squares add up to $\sum_i r_i^2 - 2 \eta \bar r \sum_i r_i + c \eta^2 "
        r"\bar r^2$."
    )
    part.step(r"As $\sum_i r_i = c \bar r$, the fall is $\eta (2 - \eta) c \bar r^2$.", points=2)
    part = draft.written(
        r"Let $\bar r \ne 0$. For which $\eta$ does the sum fall, and for which does it fall most?",
        result=r"$0 < \eta < 2$; most at $\eta = 1$",
    )
    part.step(r"It falls if $\eta (2 - \eta) > 0$, which means $0 < \eta < 2$.")
    part.step(r"$\eta (2 - \eta) = 1 - (1 - \eta)^2$, so it falls most at $\eta = 1$.")
    c = rng.between(3, 12)
    mean = rng.between(2, 9)
    rate = rng.between(0.1, 0.6, 0.1)
    draft.evaluation(
        rf"Evaluate the fall for $c = {c}$, $\bar r = {mean}$ and $\eta = {num(rate)}$.",
        rf"{num(rate)} \times {num(2 - rate)} \times {c} \times {mean}^2",
        rate * (2 - rate) * c * mean**2,
    )
