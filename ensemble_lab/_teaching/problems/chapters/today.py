"""Chapter 17: ensembles today."""

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import (
    added,
    equals,
    listed,
    mean_of,
    named,
    num,
    numbered,
    products,
    squares,
    table,
)
from ensemble_lab.deep import average_weights, split_uncertainty
from ensemble_lab.dropout import Params, forward, softmax
from ensemble_lab.selection import select_ensemble


@generator("Two parts of uncertainty", 17, "Two kinds of uncertainty", minutes=5)
def uncertainty_parts(rng: Rng, draft: Draft) -> None:
    P = rng.distinct(1, 19, 3) / 20
    probs = np.column_stack([1 - P, P])
    total, aleatoric, epistemic = (part[0] for part in split_uncertainty(probs[:, None]))
    own = split_uncertainty(probs[None]).total
    mean = P.mean()
    require(epistemic > 0.05)
    draft.statement = (
        "There are two classes. Three members give one row these probabilities of class 1. "
        "Measure uncertainty by the entropy, in bits." + numbered("Member", {"$P$": P})
    )
    part = draft.number("What is the ensemble's total uncertainty?", total)
    part.step(f"The mean probability is ${mean_of(P)}$.")
    part.step(
        rf"Its entropy is $-{num(mean)} \log_2 {num(mean)} - {num(1 - mean)} "
        rf"\log_2 {num(1 - mean)} {equals(total)}$."
    )
    part.wrong(aleatoric, "This is the mean of the entropies. Take the entropy of the mean.")
    part.wrong(total * np.log(2), "This uses natural logarithms. Bits need base 2.")
    part = draft.number("What is its epistemic uncertainty?", epistemic)
    part.step(f"The aleatoric part is the mean of the members' entropies: ${mean_of(own)}$.")
    part.step(
        f"The epistemic part is the rest: ${num(total)} - {num(aleatoric)} {equals(epistemic)}$."
    )
    part.wrong(aleatoric, "This is the aleatoric part. Subtract it from the total.")
    part.wrong(P.var(), "This is the variance of the probabilities. Use entropies.")


@generator("Averaged weights", 17, "Averaging weights", minutes=4)
def averaged_weights(rng: Rng, draft: Draft) -> None:
    x = rng.between(2, 5)
    into = rng.between(-4, 4, size=(2, 2))
    out = rng.between(1, 5, size=(2, 2))
    require(into.all() and (into[0] * into[1] < 0).any())
    networks = [
        [(a[None], np.zeros(2)), (v[:, None], np.zeros(1))] for a, v in zip(into, out, strict=True)
    ]

    def output(params: Params) -> float:
        return forward(params, [[x]], None, 1).item()

    each = [output(params) for params in networks]
    soup = output(average_weights(networks))
    draft.statement = (
        r"Two networks each compute $c \operatorname{ReLU}(a x) + d \operatorname{ReLU}(b x)$, "
        f"with these weights. The input is $x = {x}$."
        + table("Weight", ["$a$", "$b$", "$c$", "$d$"], named("Network", np.hstack([into, out])))
    )
    part = draft.number(
        "What is the mean of their predictions?", float(np.mean(each)), decimals=2, units=0.5
    )
    part.step(f"They predict {listed(each)}. The mean is ${mean_of(each)}$.")
    part.wrong(
        (out * into).sum() * x / 2, "This leaves out the ReLU, which turns a negative into 0."
    )
    mean_in, mean_out = into.mean(axis=0), out.mean(axis=0)
    part = draft.number(
        "We make one network from the mean of each weight. What does it predict?",
        soup,
        decimals=2,
        units=0.5,
    )
    part.step(f"The mean weights are {listed([*mean_in, *mean_out])}.")
    part.step(f"The output is ${products(mean_out, np.maximum(mean_in * x, 0))} {equals(soup)}$.")
    part.wrong(np.mean(each), "This is the mean prediction. Average the weights before the ReLU.")


@generator("Two steps of ensemble selection", 17, "Ensemble selection", minutes=5)
def greedy_selection(rng: Rng, draft: Draft) -> None:
    errors = rng.between(-6, 6, size=(3, 3))
    alone = (errors**2).mean(axis=1)
    first = clear_best(-alone)
    pairs = (errors[first] + errors) / 2
    losses = (pairs**2).mean(axis=1)
    second = clear_best(-losses)
    require(second != first and len(set(alone)) == 3)
    weights = select_ensemble(errors, np.zeros(3), lambda y, h: np.mean((h - y) ** 2), n_steps=2)
    answer = np.mean((weights @ errors) ** 2)
    draft.statement = (
        "The table gives three models' errors (prediction minus target) on three validation rows. "
        "Greedy ensemble selection starts with an empty ensemble, and uses the mean squared error. "
        "The ensemble predicts the mean of the chosen models. A model may be chosen again."
        + numbered("Row", named("Model", errors))
    )
    part = draft.choice(
        "Which model is added in the second step?", [f"Model {t}" for t in (1, 2, 3)], second
    )
    part.step(f"Alone, the models have the losses {listed(alone)}. So model {first + 1} is first.")
    part.step(f"Averaged with it, they have {listed(losses)}. So model {second + 1} is second.")
    part.wrong(first, "This is the first choice. Adding it again would leave the loss as it is.")
    part.wrong(
        3 - first - second, "Judge each model by the loss of its mean with the first choice."
    )
    part = draft.number(
        "What is the ensemble's mean squared error after that step?", answer, decimals=2
    )
    part.step(f"Square the mean errors: $({squares(pairs[second])}) / 3 {equals(answer)}$.")
    part.wrong(alone[[first, second]].mean(), "This averages the losses. Average the errors first.")
    part.wrong(4 * answer, "This adds the two models. The ensemble is their mean.")


@generator("A gate and three experts", 17, "Mixtures of experts", minutes=4)
def gated_experts(rng: Rng, draft: Draft) -> None:
    scores = rng.distinct(-2, 4, 3) / 2
    predictions = rng.distinct(1, 20, 3)
    draft.statement = (
        "A mixture has three experts. For one row, the table gives their predictions and the "
        "gate's scores. The softmax of the scores gives the experts' weights."
        + numbered("Expert", {"Score": scores, "Prediction": predictions})
    )
    weights = softmax(scores)
    top_expert = (predictions[scores.argmax()], "This uses only the expert with the highest score.")
    part = draft.number("What does the mixture predict?", weights @ predictions, decimals=2)
    part.step(f"The powers of $e$ are {listed(np.exp(scores))}. Divide each by their sum.")
    part.step(f"It predicts ${products(weights, predictions)} {equals(weights @ predictions)}$.")
    part.wrong(predictions.mean(), "This is the plain mean. Use the gate's weights.")
    part.wrong(*top_expert)
    kept = scores > scores.min()
    answer = softmax(scores[kept]) @ predictions[kept]
    part = draft.number(
        "A sparse gate keeps the two highest scores, and takes the softmax of only those. What "
        "does the mixture predict now?",
        answer,
        decimals=2,
    )
    part.step(
        f"It predicts ${products(softmax(scores[kept]), predictions[kept])} {equals(answer)}$."
    )
    part.wrong(weights[kept] @ predictions[kept], "The two weights that remain must add up to 1.")
    part.wrong(predictions[kept].mean(), "This is the plain mean of the two. Use their weights.")
    part.wrong(*top_expert)


@generator("A vote over sampled answers", 17, "Voting over sampled answers", minutes=3)
def sampled_answers(rng: Rng, draft: Draft) -> None:
    kinds = rng.shares(20, 4) / 20
    chances = np.array([rng.shares(20, 3) for _ in kinds]) / 20
    wins = np.array([clear_best(row) == 0 for row in chances])
    right = chances[:, 0]
    require(not wins.all() and 0.5 not in right)
    names = ["Right answer", "One wrong answer", "Another wrong answer"]
    rows = {"Share of questions": kinds} | dict(zip(names, chances.T, strict=True))
    draft.statement = (
        "A test has four kinds of question. For each kind, the table gives the probability that a "
        "language model samples each of three answers. The samples for one question are "
        "independent." + numbered("Kind", rows)
    )
    part = draft.number(
        "We take one sample for each question. What is the accuracy on the test, from 0 to 1?",
        kinds @ right,
    )
    part.step(f"It is ${products(kinds, right)} {equals(kinds @ right)}$.")
    part.wrong(right.mean(), "This counts the kinds equally. Weight them by their shares.")
    part = draft.number(
        "We return the most common answer. What does that accuracy approach with many samples?",
        kinds @ wins,
    )
    part.step("A large vote is right exactly where the right answer is the most probable one.")
    part.step(f"Those kinds have a share of ${added(kinds * wins)} {equals(kinds @ wins)}$.")
    part.wrong(kinds @ (right > 0.5), "The right answer needs the most votes, but no majority.")
    part.wrong(1, "The vote is wrong wherever a wrong answer is the most probable one.")


@generator("Epistemic uncertainty is not negative", 17, "Two kinds of uncertainty", 9, by_hand=True)
def derive_uncertainty(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"Member $t$ of $m$ gives class $k$ the probability $P_t(k) > 0$, and $\bar P$ is the mean "
        r"over the members. The entropy is $I(P) = -\sum_k P(k) \log_2 P(k)$. The epistemic "
        r"uncertainty is $E = I(\bar P) - \frac{1}{m} \sum_t I(P_t)$."
    )
    part = draft.written(
        r"Show that $E$ is the mean of $D_t = \sum_k P_t(k) \log_2 (P_t(k) / \bar P(k))$."
    )
    part.step(r"Split the logarithm: $D_t = -I(P_t) - \sum_k P_t(k) \log_2 \bar P(k)$.")
    part.step(
        r"The mean of $P_t(k)$ is $\bar P(k)$. So the sum over $k$ has the mean $-I(\bar P)$.",
        points=2,
    )
    part = draft.written(r"Prove from this that $E \ge 0$. You may use $\ln z \le z - 1$.")
    part.step(
        r"With $z = \bar P(k) / P_t(k)$, we get $-D_t \ln 2 \le \sum_k (\bar P(k) - P_t(k))$.",
        points=2,
    )
    part.step(r"Both sets of probabilities add up to 1. So each $D_t \ge 0$, and so is their mean.")
    P = rng.between(0.02, 0.4, 0.02)
    draft.evaluation(
        f"Evaluate $E$ for two classes and two members, which give class 1 the probabilities "
        f"$P_1 = {num(P)}$ and $P_2 = {num(1 - P)}$.",
        rf"1 + {num(P)} \log_2 {num(P)} + {num(1 - P)} \log_2 {num(1 - P)}",
        split_uncertainty([[[P, 1 - P]], [[1 - P, P]]]).epistemic[0],
    )
