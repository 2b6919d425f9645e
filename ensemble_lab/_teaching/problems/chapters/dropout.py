"""Chapter 10: dropout."""

import numpy as np

from ensemble_lab._teaching.problems.generator import Draft, Rng, generator, require
from ensemble_lab._teaching.problems.writing import (
    equals,
    factor,
    listed,
    num,
    numbered,
    products,
    squares,
    table,
)
from ensemble_lab.dropout import (
    forward,
    gradients,
    inverted_dropout,
    mean_over_masks,
    vanilla_dropout,
)

SMALL_WEIGHTS = [-3, -2, -1, 1, 2, 3]


@generator("A pass with dropout", 10, "The forward pass", minutes=6)
def dropout_pass(rng: Rng, draft: Draft) -> None:
    p = rng.pick([0.25, 0.4, 0.8])
    x = rng.distinct(1, 4, 2)
    W = rng.between(-2, 3, size=(2, 4))
    b = rng.between(-2, 2, size=4)
    outgoing = rng.permutation(SMALL_WEIGHTS)[:4]
    bias = rng.pick(SMALL_WEIGHTS)
    mask = rng.permutation([0, 1, 1, 1])
    z = x @ W + b
    require((z > 0).sum() == 3)
    active = np.maximum(z, 0)
    params = [(W, b), (outgoing[:, None], np.array([bias]))]
    training = forward(params, [x], [mask], p).item()
    testing = forward(params, [x], None, p).item()
    passed_on = inverted_dropout(active, mask, p, training=True)
    rows = {"Weight from $x_1$": W[0], "Weight from $x_2$": W[1], "Bias term": b}
    draft.statement = (
        "A network has one hidden layer of four ReLU units. It uses inverted dropout on that "
        f"layer, with the keep probability $p = {p}$. A row has $x_1 = {x[0]}$ and $x_2 = {x[1]}$. "
        f"We follow the score of one class, whose own bias term is $b = {bias}$."
        + numbered("Hidden unit", rows | {"Weight to the score": outgoing, "Mask": mask})
    )
    part = draft.number("What is the score in training, with this mask?", training, decimals=2)
    part.step(f"The hidden sums are {listed(z)}. The ReLU makes them {listed(active)}.")
    part.step(f"Multiply by the mask and divide by $p$, to get {listed(passed_on)}.")
    part.step(
        f"The score is ${products(passed_on, outgoing)} + {factor(bias)} {equals(training)}$."
    )
    part.wrong(active * mask @ outgoing + bias, "Inverted dropout divides the kept units by $p$.")
    part.wrong(active * mask / (1 - p) @ outgoing + bias, "Divide by $p$, and not by $1 - p$.")
    part.wrong(active * mask * p @ outgoing + bias, "Divide by $p$. Do not multiply by it.")
    part.wrong(z * mask / p @ outgoing + bias, "The ReLU is missing. A negative sum becomes 0.")
    part.wrong(training - bias, "The score's own bias term is missing.")
    part = draft.number("What is the score at test time?", testing, decimals=2)
    part.step(
        f"There is no mask and no scaling: ${products(active, outgoing)} + {factor(bias)} "
        f"{equals(testing)}$."
    )
    part.wrong(p * active @ outgoing + bias, "Only vanilla dropout multiplies by $p$ at test time.")
    part.wrong(active * mask @ outgoing + bias, "The mask is not used at test time.")
    part.wrong(active / p @ outgoing + bias, "The division by $p$ is made only in training.")


@generator("The mean over all masks", 10, "Averaging over masks", minutes=5)
def mask_average(rng: Rng, draft: Draft) -> None:
    p = rng.pick([0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9])
    a = rng.distinct(1, 5, 2)
    W = rng.permutation([rng.between(1, 4), rng.between(-4, -1)])
    b = rng.between(1, 3)

    def unit(inputs: np.ndarray) -> float:
        return max(0.0, inputs @ W + b)

    exact = mean_over_masks(unit, a, p)
    scaled = unit(vanilla_dropout(a, None, p, training=False))
    require(scaled > 0)
    outputs = np.array([unit(a * mask) for mask in [(0, 0), (1, 0), (0, 1), (1, 1)]])
    chances = np.array([(1 - p) ** 2, p * (1 - p), p * (1 - p), p**2])
    draft.statement = (
        r"A unit computes $\operatorname{ReLU}(W_1 a_1 + W_2 a_2 + b)$, with the bias term "
        f"$b = {b}$. Vanilla (not inverted) dropout keeps each of its two inputs independently, "
        f"with probability $p = {p}$. The bias term is never dropped."
        + numbered("Input", {"$a$": a, "$W$": W})
    )
    part = draft.number(
        "What is the unit's expected output in training, over all masks?", exact, decimals=2
    )
    part.step(f"The masks (0, 0), (1, 0), (0, 1) and (1, 1) give the outputs {listed(outputs)}.")
    part.step(f"Their probabilities are {listed(chances)}.")
    part.step(f"The expected output is ${products(chances, outputs)} {equals(exact)}$.")
    part.wrong(outputs.mean(), "The four masks are equally likely only if $p = 0.5$.")
    part.wrong(scaled, "This is the scaled pass. Apply the ReLU for each mask, and then average.")
    part.wrong(chances[1:] @ outputs[1:], "The mask that keeps nothing also counts. It leaves $b$.")
    part.wrong(mean_over_masks(unit, a, 1 - p), "$p$ is the chance of keeping, not of dropping.")
    part = draft.number(
        "What is its output at test time, when no mask is used and the inputs are scaled instead?",
        scaled,
        decimals=2,
        units=0.5,
    )
    part.step(
        rf"Each input is multiplied by $p$, so the sum is ${p} \times ({products(W, a)}) + {b} "
        f"{equals(scaled)}$. The ReLU leaves that as it is."
    )
    part.wrong(unit(a), "Vanilla dropout multiplies the inputs by $p$ at test time.")
    part.wrong(p * unit(a), "Scale the inputs, and not the bias term or the output.")
    part.wrong(exact, "This is the exact mean. After a ReLU, the scaled pass need not equal it.")


@generator("Finding the keep probability", 10, "Vanilla and inverted dropout", minutes=3)
def keep_probability(rng: Rng, draft: Draft) -> None:
    p = rng.between(0.3, 0.95, 0.05)
    a = rng.distinct(2, 20, 5) * p
    mask = rng.permutation([0, 1, 1, 1, rng.pick([0, 1])])
    dropped = mask.argmin()
    kept = mask.argmax()
    passed_on = inverted_dropout(a, mask, p, training=True)
    vanilla = vanilla_dropout(a, None, p, training=False)[dropped]
    draft.statement = (
        "A layer uses inverted dropout. The table gives its values for one row in training, before "
        "and after the dropout." + numbered("Unit", {"Before": a, "After": passed_on})
    )
    part = draft.number("What is the keep probability $p$?", p, decimals=2, units=1)
    part.step(
        f"A kept unit is divided by $p$, so $p = {num(a[kept])} / {num(passed_on[kept])} "
        f"{equals(p)}$."
    )
    part.wrong(
        mask.mean(), "This is the share that one mask happened to keep. Look at the scaling."
    )
    part.wrong(1 - p, "This is the probability of dropping a unit.")
    part.wrong(1 / p, "This is the factor that a kept unit is multiplied by, which is $1/p$.")
    part = draft.number(
        "Another layer has the same values before dropout and the same $p$, but it uses vanilla "
        f"(not inverted) dropout. What is the output of its unit {dropped + 1} at test time?",
        vanilla,
        decimals=2,
    )
    part.step(
        "At test time no unit is dropped, and each is multiplied by $p$: "
        rf"${num(p)} \times {num(a[dropped])} {equals(vanilla)}$."
    )
    part.wrong(0, "No unit is dropped at test time.")
    part.wrong(a[dropped], "Only inverted dropout leaves the values as they are at test time.")
    part.wrong(a[dropped] * (1 - p), "Multiply by the probability of keeping, not of dropping.")


@generator("A gradient through a mask", 10, "The backward pass", minutes=6)
def dropout_gradient(rng: Rng, draft: Draft) -> None:
    p = rng.pick([0.25, 0.4, 0.8])
    x = rng.between(2, 5)
    W = rng.between(1, 4)
    outgoing = rng.permutation(SMALL_WEIGHTS)[:2]
    chance = rng.pick([0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9])
    probs = np.array([chance, 1 - chance])
    y = rng.pick([0, 1])
    passed_on = x * W / p
    # These bias terms make the network give the probabilities that the statement names.
    biases = np.log(probs) - passed_on * outgoing
    params = [(np.array([[W]]), np.zeros(1)), (outgoing[None], biases)]
    (into, _), (out_of, _) = gradients(params, [[x]], [y], [[1]], p)
    delta = probs - (np.arange(2) == y)
    back = delta @ outgoing
    draft.statement = (
        f"A network uses inverted dropout with the keep probability $p = {p}$. The batch is a "
        f"single row, whose true class is {'AB'[y]}. The loss is the cross-entropy of a softmax, "
        "with the natural logarithm. One unit of "
        rf"the last hidden layer computes $\operatorname{{ReLU}}(W x)$, with $W = {W}$ and "
        f"$x = {x}$, and the mask keeps this unit. The probabilities below come from that pass."
        + table("Class", "AB", {"Weight from the unit": outgoing, "Probability": probs})
    )
    part = draft.number(
        "What is the gradient of the loss with respect to the weight from this unit to class A?",
        out_of[0, 0],
        decimals=2,
    )
    part.step(
        rf"At the scores, $\delta$ is the probability, minus 1 for the true class: "
        f"{listed(delta)}."
    )
    part.step(
        f"The unit passed on ${x * W} / {p} {equals(passed_on)}$. The gradient is "
        rf"${num(passed_on)} \times {factor(delta[0])} {equals(out_of[0, 0])}$."
    )
    part.wrong(out_of[0, 0] * p, "Use what the unit really passed on, after the division by $p$.")
    part.wrong(-out_of[0, 0], r"The sign is reversed. $\delta$ is the probability minus the truth.")
    part.wrong(delta[0], "This is the gradient at the score. Multiply it by the weight's input.")
    part = draft.number(
        "What is the gradient of the loss with respect to $W$?", into.item(), decimals=2
    )
    part.step(f"Carry it back through both weights: ${products(delta, outgoing)} {equals(back)}$.")
    part.step(
        "The unit is kept and its sum is positive. So divide by $p$ and multiply by $x$, to "
        f"get ${num(into.item())}$."
    )
    part.wrong(back * x, "The backward pass has the same factor $1/p$ as the forward pass.")
    part.wrong(back / p, "This is the gradient at the unit's sum. Multiply it by $x$.")
    part.wrong(delta[y] * outgoing[y] * x / p, "The gradient comes back from both classes.")
    part.wrong(-into.item(), r"The sign is reversed. $\delta$ is the probability minus the truth.")


@generator("The noise that dropout adds", 10, "Vanilla and inverted dropout", 9, by_hand=True)
def derive_dropout_noise(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"In training with inverted dropout, a unit receives $z = \sum_j W_j a_j M_j / p$. The "
        "weights $W_j$ and the values $a_j$ are fixed. Each $M_j$ is 1 with probability $p$, and 0 "
        "otherwise, independently of the others."
    )
    part = draft.written(
        "Derive the mean and the variance of $z$.",
        result=r"$\sum_j W_j a_j$, and $\frac{1 - p}{p} \sum_j W_j^2 a_j^2$",
    )
    part.step(r"$\mathbb{E}[M_j] = p$, so $\mathbb{E}[z] = \sum_j W_j a_j$.")
    part.step(r"$\operatorname{Var}(M_j) = p (1 - p)$.")
    part.step(
        "The terms are independent, so their variances add up to "
        r"$\frac{1 - p}{p} \sum_j W_j^2 a_j^2$.",
        points=2,
    )
    part = draft.written(
        r"Prove that $\mathbb{E}[\operatorname{ReLU}(z)] \ge \operatorname{ReLU}(\mathbb{E}[z])$."
    )
    part.step(r"For every mask, $\operatorname{ReLU}(z)$ is at least $z$ and at least 0.")
    part.step(
        r"So its mean is at least the larger of $\mathbb{E}[z]$ and 0. Jensen's inequality for "
        "a convex function is also a full proof."
    )
    p = rng.pick([0.2, 0.25, 0.4, 0.8])
    terms = rng.distinct(1, 9, 2)
    draft.evaluation(
        f"Evaluate the variance for two inputs, with $W_1 a_1 = {terms[0]}$, "
        f"$W_2 a_2 = {terms[1]}$ and $p = {p}$.",
        rf"({num(1 - p)} / {p}) \times ({squares(terms)})",
        (1 - p) / p * np.sum(terms**2),
    )
