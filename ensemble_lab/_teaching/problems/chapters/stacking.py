"""Chapter 13: stacking and feature importance."""

import numpy as np

from ensemble_lab._teaching.problems.figures import Box, trees
from ensemble_lab._teaching.problems.generator import Draft, Rng, clear_best, generator, require
from ensemble_lab._teaching.problems.writing import equals, factor, listed, num, numbered, squares
from ensemble_lab.learners import nearest


@generator("The best weights for two members", 13, "Learning the combination", minutes=5)
def stacking_weight(rng: Rng, draft: Draft) -> None:
    s1, s2 = rng.distinct(2, 7, 2)
    rho = rng.between(0.1, 0.8, 0.1)
    covariance = rho * s1 * s2
    top = s2**2 - covariance
    bottom = s1**2 + s2**2 - 2 * covariance
    alpha = top / bottom
    own = alpha**2 * s1**2 + (1 - alpha) ** 2 * s2**2
    shared = 2 * alpha * (1 - alpha) * covariance
    draft.statement = (
        r"A final model predicts $\alpha h_1 + (1 - \alpha) h_2$, where $\alpha$ can be any "
        "number. The two members' errors have mean 0, the standard deviations "
        rf"$s_1 = {s1}$ and $s_2 = {s2}$, and the correlation $\rho = {num(rho)}$."
    )
    part = draft.number(r"Which $\alpha$ gives the lowest expected squared error?", alpha)
    part.step(rf"The covariance of the errors is $\rho s_1 s_2 {equals(covariance)}$.")
    part.step(
        rf"$\alpha = (s_2^2 - \rho s_1 s_2) / (s_1^2 + s_2^2 - 2 \rho s_1 s_2) = {num(top)} / "
        f"{num(bottom)} {equals(alpha)}$."
    )
    part.wrong(s2**2 / (s1**2 + s2**2), "This is the best weight only for uncorrelated errors.")
    part.wrong(1 - alpha, "This is the weight of the second member.")
    part.wrong(top / (bottom + covariance), "The covariance counts twice in the denominator.")
    part = draft.number("What is that lowest expected squared error?", own + shared, decimals=2)
    part.step(
        r"It is $\alpha^2 s_1^2 + (1 - \alpha)^2 s_2^2 + 2 \alpha (1 - \alpha) \rho s_1 s_2 "
        f"{equals(own + shared)}$."
    )
    part.wrong(own, "The term with the covariance is missing.")
    part.wrong(own + shared / 2, "The term with the covariance has the factor 2.")
    part.wrong(np.sqrt(own + shared), "This is the root of the squared error.")


@generator("Out-of-fold predictions", 13, "Out-of-fold predictions", minutes=5)
def out_of_fold(rng: Rng, draft: Draft) -> None:
    x = np.sort(rng.distinct(1, 25, 6))
    y = rng.distinct(10, 22, 6)
    folds = rng.permutation(np.repeat(["A", "B", "C"], 2))

    def neighbour(row: int, allowed: np.ndarray) -> int:
        rows = np.flatnonzero(allowed)
        clear_best(-np.abs(x[rows] - x[row]))
        return rows[nearest(x[rows, None], x[[row], None], 1).item()]

    used = np.array([neighbour(row, folds != folds[row]) for row in range(6)])
    any_other = np.array([neighbour(row, np.arange(6) != row) for row in range(6)])
    errors = y[used] - y
    error = np.mean(errors**2)
    draft.statement = (
        "One member of a stack predicts the $y$ of the row in its training data whose $x$ is "
        "closest. The training set is cut into the three folds A, B and C."
        + numbered("Row", {"$x$": x, "$y$": y, "Fold": folds})
    )
    part = draft.number(
        "What is the mean squared error of this member's six out-of-fold predictions?",
        error,
        decimals=2,
    )
    part.step(f"For each row, find the nearest row in another fold. These are {listed(used + 1)}.")
    part.step(f"So the out-of-fold predictions are {listed(y[used])}.")
    part.step(f"The error is $({squares(errors)}) / 6 {equals(error)}$.")
    part.wrong(0, "This lets each row find itself. That is the leak which the folds prevent.")
    part.wrong(
        np.mean((y[any_other] - y) ** 2),
        "This leaves out only the row itself. Leave out its whole fold.",
    )
    part.wrong(np.abs(errors).mean(), "This is the mean absolute error. Square the errors.")


@generator("Importance from a tree", 13, "Impurity importance", minutes=6)
def pictured_importance(rng: Rng, draft: Draft) -> None:
    # Node 0 is the root. The children of node k are the nodes 2k + 1 and 2k + 2.
    leaves = rng.between(5, 30, 5, size=4)
    sizes = np.array([leaves.sum(), leaves[:2].sum(), leaves[2:].sum(), *leaves])
    impurities = np.array([rng.between(14, 24), *rng.distinct(7, 13, 2), *rng.distinct(1, 6, 4)])
    features = np.array(rng.pick([(1, 1, 2), (1, 2, 1), (2, 1, 2), (2, 2, 1)]))
    cuts = [rng.between(4, 6), rng.between(1, 3), rng.between(7, 9)]
    totals = sizes * impurities
    credits = totals[:3] - totals[1::2] - totals[2::2]
    asked = rng.pick([1, 2])

    def share(amounts: np.ndarray) -> float:
        return amounts[features == asked].sum() / amounts.sum()

    def box(node: int) -> Box:
        lines = [f"{sizes[node]} rows", f"I = {impurities[node]}"]
        if node >= 3:
            return Box(lines)
        question = f"x{'₁₂'[features[node] - 1]} ≤ {cuts[node]}?"
        return Box([question, *lines], [box(2 * node + 1), box(2 * node + 2)])

    own = credits[features == asked].sum()
    draft.statement = (
        "The figure shows a regression tree. Each node gives its number of training rows and its "
        "impurity $I$. The impurity importances of the two features add up to 1."
    )
    draft.figure = trees({"Tree": box(0)})
    part = draft.number(f"What is the impurity importance of $x_{asked}$?", share(credits))
    part.step(
        "A split's credit is the node's rows times its impurity, minus the same for each "
        f"child. At the root, that is ${totals[0]} - {totals[1]} - {totals[2]} = "
        f"{credits[0]}$."
    )
    part.step(f"The left split earns {credits[1]}, and the right split earns {credits[2]}.")
    part.step(f"The share of $x_{asked}$ is ${own} / {credits.sum()} {equals(share(credits))}$.")
    part.wrong(share(credits / sizes[:3]), "Each gain must be multiplied by the rows of its node.")
    part.wrong(share(np.ones(3)), "This counts the splits. Add up what each split gains.")
    part.wrong(own / totals[0], "Divide by the total credit, so that the importances add up to 1.")
    part.wrong(1 - share(credits), "This is the importance of the other feature.")


@generator("Shuffling one feature", 13, "Permutation importance", minutes=5)
def shuffled_feature(rng: Rng, draft: Draft) -> None:
    coefficients = rng.distinct(2, 4, 2)
    X = np.column_stack([rng.distinct(0, 5, 4), rng.distinct(0, 5, 4)])
    y = X @ coefficients + rng.between(-2, 2, size=4)
    j = rng.pick([0, 1])
    shuffled = X.copy()
    shuffled[:, j] = rng.permutation(X[:, j])
    require((shuffled != X).sum() >= 3)
    errors = X @ coefficients - y
    new_errors = shuffled @ coefficients - y
    before = np.mean(errors**2)
    after = np.mean(new_errors**2)
    require(after > before)
    rows = {"$x_1$": X[:, 0], "$x_2$": X[:, 1], "$y$": y, f"$x_{j + 1}$ shuffled": shuffled[:, j]}
    draft.statement = (
        r"A fitted model predicts $\beta_1 x_1 + \beta_2 x_2$, with "
        rf"$\beta_1 = {coefficients[0]}$ and $\beta_2 = {coefficients[1]}$. We measure its mean "
        f"squared error on four held-out rows. The table ends with one shuffle of $x_{j + 1}$."
        + numbered("Row", rows)
    )
    part = draft.number(
        f"What is the permutation importance of $x_{j + 1}$, from this one shuffle? Give it as a "
        "difference, in the units of the mean squared error.",
        after - before,
        decimals=2,
    )
    part.step(f"Before the shuffle, the error is $({squares(errors)}) / 4 {equals(before)}$.")
    part.step(
        f"After it, the model predicts {listed(shuffled @ coefficients)}. The error is "
        f"$({squares(new_errors)}) / 4 {equals(after)}$."
    )
    part.step(
        f"The importance is the rise, ${num(after)} - {factor(before)} {equals(after - before)}$."
    )
    part.wrong(after, "This is the error after the shuffle. Subtract the error before it.")
    part.wrong(
        before - after, "The importance is the rise in the error, so subtract the other way."
    )
    part.wrong(4 * (after - before), "This is the rise in the sum of squares. Take the mean.")


@generator("What a shuffle measures", 13, "Permutation importance", 9, by_hand=True)
def derive_permutation_rise(rng: Rng, draft: Draft) -> None:
    draft.statement = (
        r"A target is $y = \beta x + g + e$. Here $x$ is a feature, $g$ is a function of the other "
        "features, and the noise $e$ has mean 0 and is independent of all features. A model "
        r"predicts exactly $\beta x + g$. A shuffle replaces $x$ by $x'$, which has the same "
        "distribution and is independent of everything else."
    )
    part = draft.written(
        "Derive the rise in the expected squared error.",
        result=r"$2 \beta^2 \operatorname{Var}(x)$",
    )
    part.step(r"The error of a prediction changes from $-e$ to $\beta (x' - x) - e$.")
    part.step("In its square, the cross term has mean 0, because $e$ is independent with mean 0.")
    part.step(
        "$x' - x$ has mean 0, and the variances of its two independent terms add up. So the "
        r"rise is $2 \beta^2 \operatorname{Var}(x)$.",
        points=2,
    )
    part = draft.written(
        r"The table now holds $c$ equal columns of $x$, and the model gives each the coefficient "
        r"$\beta / c$. We shuffle one column at a time. Derive the sum of their importances.",
        result=r"$2 \beta^2 \operatorname{Var}(x) / c$",
    )
    part.step(r"Each has the importance $2 (\beta / c)^2 \operatorname{Var}(x)$.")
    part.step(r"The sum is $2 \beta^2 \operatorname{Var}(x) / c$, a share $1/c$ of what it was.")
    beta = rng.between(2, 9)
    variance = rng.between(2, 12)
    c = rng.between(2, 5)
    draft.evaluation(
        rf"Evaluate that sum for $\beta = {beta}$, $\operatorname{{Var}}(x) = {variance}$ and "
        f"$c = {c}$.",
        rf"2 \times {beta}^2 \times {variance} / {c}",
        2 * beta**2 * variance / c,
    )
