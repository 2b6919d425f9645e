"""`forward` and `gradients`.

A wrong answer is named by making the same slip in `_slipped`, and seeing whether the results agree.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab import dropout
from ensemble_lab.checks._compare import differs, is_swapped, same, show
from ensemble_lab.checks._question import Case, Criterion, Failure, Mistake, Question


def _slipped(slip: str, params: Any, X: Any, masks: Any, keep_prob: float, y: Any = None) -> Any:
    """The scores, or given `y` the gradients, with one slip made."""
    p = keep_prob
    scale = {"unscaled": 1, "twice": p**-2, "times": p, "drop": 1 / max(1 - p, 1e-9)}.get(
        slip, 1 / p
    )
    gates = [{"test-down": p, "test-up": 1 / p}.get(slip, 1.0)] * (len(params) - 1)
    if masks is not None and slip != "no-mask":
        gates = [scale * mask for mask in masks]
    layers, active = [X], []
    for (W, b), gate in zip(params, [*gates, None], strict=True):
        z = layers[-1] @ W + b * (slip != "no-bias")
        active.append(np.maximum(z, 0) if slip == "back-relu-value" else z > 0)
        layers.append(z if gate is None else gate * (z if slip == "no-relu" else np.maximum(z, 0)))
    scores = layers.pop()
    if y is None:
        return {"relu-last": scores.clip(0), "softmax": dropout.softmax(scores)}.get(slip, scores)
    chances = scores if slip == "no-softmax" else dropout.softmax(scores)
    delta, grads = (chances - np.eye(scores.shape[1])[y]) / len(y), []
    for i in reversed(range(len(params))):
        inputs = layers[i]
        if slip == "undropped-input" and i:
            inputs = np.maximum(layers[i - 1] @ params[i - 1][0] + params[i - 1][1], 0)
        grads.append((inputs.T @ delta, delta.mean(0) if slip == "db-mean" else delta.sum(0)))
        if i:
            gate = gates[i - 1]
            gate = {"back-no-mask": 1, "back-scale-only": scale, "back-unscaled": gate != 0}.get(
                slip, gate
            )
            delta = delta @ params[i][0].T * gate * (1 if slip == "back-no-relu" else active[i - 1])
    return grads[::-1]


def _slip(*slips: str) -> Callable[[Case, Any], bool]:
    return lambda case, value: any(same(value, _slipped(s, **case.inputs)) for s in slips)


def _network(rng: Generator, n_rows: int, widths: tuple[int, ...], masked: bool) -> Any:
    """A network in which every hidden layer has units that are off, dropped and passed on."""
    while True:
        X = rng.integers(-9, 10, (n_rows, widths[0])) / 4
        params = [
            (rng.uniform(-1, 1, shape).round(1), rng.uniform(-1, 1, shape[1]).round(2))
            for shape in zip(widths, widths[1:], strict=False)
        ]
        masks = [rng.random((n_rows, width)) < 0.7 for width in widths[1:-1]]
        layer, telling = X, True
        for (W, b), mask in zip(params, masks, strict=False):
            z = layer @ W + b
            on = z > 0
            telling &= all(kind.any() for kind in (on & mask, on & ~mask, ~on & mask))
            layer = np.maximum(z, 0) * (mask if masked else 1)
        if telling:
            return params, X, masks if masked else None


def _at_kink(params: Any, X: Any, masks: Any, keep_prob: float) -> bool:
    """Whether a unit is so near the ReLU's kink that the convention for its slope would count."""
    depths = range(1, len(params))
    inputs = (dropout.forward(params[:n], X, masks and masks[: n - 1], keep_prob) for n in depths)
    return any(np.abs(z).min() < 1e-3 for z in inputs)


def _case(criterion: str, params: Any, X: Any, masks: Any, keep_prob: float, y: Any = None) -> Case:
    if y is None:
        inputs = {"params": params, "X": X, "masks": masks, "keep_prob": keep_prob}
        return Case(criterion, inputs, dropout.forward(**inputs))
    inputs = {"params": params, "X": X, "y": y, "masks": masks, "keep_prob": keep_prob}
    return Case(criterion, inputs, dropout.gradients(**inputs))


def _cases(rng: Generator, labelled: bool) -> Iterator[Case]:
    def case(criterion: str, n: int, widths: tuple[int, ...], masked: bool, p: float) -> Case:
        params, X, masks = _network(rng, n, widths, masked)
        while _at_kink(params, X, masks, p):
            params, X, masks = _network(rng, n, widths, masked)
        if masks and n % 2:
            masks = [mask.astype(float) for mask in masks]
        y = rng.permutation(n) % widths[-1]
        if criterion == "edges":
            y %= widths[-1] - 1  # the last class does not occur
        return _case(criterion, params, X, masks, p, y if labelled else None)

    for n, widths in (2, (1, 3, 2)), (5, (3, 4, 2)):
        yield case("plain", n, widths, False, 1.0)
        yield case("masks", n, widths, True, 0.8)
        yield case("test", n, widths, False, 0.8)
    yield case("masks", 7, (3, 6, 4), True, round(rng.uniform(0.25, 0.4), 2))
    yield case("deep", 6, (2, 5, 4, 3), True, 0.8)
    yield case("deep", 5, (3, 4, 4, 4, 2), True, 0.625)
    yield case("edges", 3, (2, 4), False, 1.0)
    yield case("edges", 1, (2, 4, 3), False, 1.0)
    if labelled:
        # The rows' scores are so far apart that each row needs a shift of its own.
        params = [(np.array([[400, 399.5]]), rng.uniform(-1, 0, 2).round(2))]
        yield _case("large", params, np.c_[[2.5, 0.25, -2]], None, 1.0, rng.permutation(3) % 2)


def _judge_scores(case: Case, value: Any) -> Failure | None:
    return None if same(value, case.expected, atol=1e-5) else differs(case.expected, value)


def _judge_gradients(case: Case, value: Any) -> Failure | None:
    """Show the last layer that is wrong, since the fault spreads backwards from there."""
    n_layers = len(case.expected)
    if len(value) != n_layers or any(len(layer) != 2 for layer in value):
        return Failure(f"a list of {n_layers} pairs (dW, db)", show(value), "wrong-form")
    for i in reversed(range(n_layers)):
        for name, got, right in zip(("dW", "db"), value[i], case.expected[i], strict=True):
            if not same(got, right, atol=1e-4 if case.criteria == "large" else 1e-5):
                failure = differs(right, got)
                mistake = "wrong-form" if np.shape(got) != right.shape else None
                return Failure(
                    f"{name} of params[{i}]:\n{failure.expected}", failure.actual, mistake
                )
    return None


def _scaled(factor: Callable[[int], float]) -> Callable[[Case, Any], bool]:
    """For `Mistake.when`: every gradient is too large by this function of the number of rows."""
    return lambda case, value: same(
        value, [[part * factor(len(case.inputs["X"])) for part in pair] for pair in case.expected]
    )


_FORWARD_MISTAKES = tuple(
    Mistake(id, words, _slip(*slips), None, "test" if "test-up" in slips else None, section)
    for id, slips, section, words in (
        ("bias-left-out", ["no-bias"], "forward", "The offsets `b` are not added."),
        (
            "no-relu",
            ["no-relu"],
            "forward",
            "The hidden layers have no ReLU, so the whole network is linear.",
        ),
        (
            "masks-ignored",
            ["no-mask"],
            "forward",
            "The masks are not used. In training, each hidden layer is dropped out after its ReLU.",
        ),
        (
            "never-scaled",
            ["unscaled"],
            "dropout-scaling",
            "Units are dropped, but the kept ones are not scaled up, as inverted dropout requires.",
        ),
        (
            "wrong-scale",
            ["twice", "times", "drop"],
            "dropout-scaling",
            "The kept units are scaled wrongly. Divide them by `keep_prob`, once for each layer.",
        ),
        (
            "scaled-at-test",
            ["test-down", "test-up"],
            "dropout-scaling",
            "The layers are scaled although `masks` is None. With inverted dropout, `keep_prob` "
            "plays no part at test time.",
        ),
    )
)
_DEPTH = Mistake(
    "one-hidden-layer",
    "The function fails with several hidden layers. Loop over all of `params`, and give each "
    "hidden layer its own mask.",
    only="deep",
)
_NO_MASKS = Mistake(
    "none-not-handled",
    "`masks` is None at test time, and then cannot be indexed or looped over.",
    raises="NoneType",
)
_CRITERIA = (
    Criterion("plain", "one hidden layer, without dropout", 2.5),
    Criterion("masks", "inverted dropout in training", 3),
    Criterion("test", "keep_prob has no effect when masks is None", 1),
    Criterion("deep", "several hidden layers, each with its own mask", 1.5),
)
_EXAMPLE = (
    [
        (np.array([[1.0, -1, 2]]), np.array([0.0, 0, 1])),
        (np.array([[1.0, 0], [1, 1], [0, 1]]), np.array([0.0, 2])),
    ],
    np.array([[1.0]]),
    [np.array([[True, True, False]])],
    0.5,
)

FORWARD = Question(
    "forward",
    "forward",
    (*_CRITERIA, Criterion("edges", "no hidden layer, and a single row", 1)),
    _case("masks", *_EXAMPLE),
    lambda rng: _cases(rng, labelled=False),
    _judge_scores,
    (
        Mistake(
            "relu-on-scores",
            "The last layer goes through a ReLU too. Scores may be negative.",
            _slip("relu-last"),
        ),
        Mistake(
            "probabilities-not-scores",
            "The result has been through a softmax. Return the scores themselves.",
            _slip("softmax"),
        ),
        *_FORWARD_MISTAKES,
        _NO_MASKS,
        _DEPTH,
        Mistake(
            "no-hidden-layer",
            "The function fails with a single layer or a single row. The result always has shape "
            "(rows, classes).",
            only="edges",
        ),
    ),
)

GRADIENTS = Question(
    "gradients",
    "backward",
    (
        *_CRITERIA,
        Criterion("edges", "no hidden layer, a single row, and a class that does not occur", 0.5),
        Criterion("large", "scores too large for a plain exp", 0.5),
    ),
    _case("masks", *_EXAMPLE, np.array([0])),
    lambda rng: _cases(rng, labelled=True),
    _judge_gradients,
    (
        Mistake(
            "layers-reversed",
            "The gradients are listed from the last layer to the first. Use the order of `params`.",
            is_swapped,
        ),
        Mistake(
            "sum-not-mean",
            "These are the gradients of the summed loss. The loss is the mean over the rows.",
            _scaled(lambda n: n),
        ),
        Mistake(
            "divided-twice",
            "The gradient is divided by the number of rows more than once. Once that is done at "
            "the scores, `dW` and `db` are plain sums over the rows.",
            lambda case, value: (
                _scaled(lambda n: 1 / n)(case, value) or _slip("db-mean")(case, value)
            ),
        ),
        Mistake(
            "sign",
            "The sign is wrong. Return the gradient, which points uphill, and not the step.",
            _scaled(lambda n: -1),
        ),
        Mistake(
            "mask-missing-backward",
            "The mask is missing from the backward pass. A dropped unit had no effect on the loss, "
            "so no gradient may flow back through it.",
            lambda case, value: (
                case.inputs["masks"] and _slip("back-no-mask", "back-scale-only")(case, value)
            ),
        ),
        Mistake(
            "scale-missing-backward",
            "The backward pass has the mask but not the division by `keep_prob`. The gradient goes "
            "through the same factor as the signal did.",
            _slip("back-unscaled"),
        ),
        Mistake(
            "relu-missing-backward",
            "The ReLU is missing from the backward pass. A unit that was off passes no gradient.",
            _slip("back-no-relu"),
        ),
        Mistake(
            "relu-value-not-slope",
            "The gradient is multiplied by the ReLU's output. It needs the ReLU's slope, which is "
            "1 where the unit was on and 0 where it was off.",
            _slip("back-relu-value"),
        ),
        Mistake(
            "undropped-activations",
            "`dW` uses the layer's input from before dropout. It needs what the layer really "
            "received, after the mask and the scaling.",
            _slip("undropped-input"),
        ),
        Mistake(
            "softmax-left-out",
            "The backward pass starts from the raw scores. Turn them into probabilities first.",
            _slip("no-softmax"),
        ),
        *_FORWARD_MISTAKES,
        Mistake(
            "overflow",
            "The softmax fails on large scores. Subtracting each row's largest score from that "
            "row leaves the probabilities as they are.",
            only="large",
        ),
        Mistake(
            "wrong-form",
            "The result needs one `(dW, db)` for each layer, with the shapes of its `W` and `b`. "
            "The number of classes is the last layer's width.",
        ),
        _NO_MASKS,
        _DEPTH,
        Mistake(
            "absent-class",
            "The function fails with a single layer, a single row, or a class that is not in `y`. "
            "Take the number of classes from the scores.",
            only="edges",
        ),
    ),
)
