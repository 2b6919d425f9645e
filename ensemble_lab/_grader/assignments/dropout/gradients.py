"""`gradients`, judged from the last layer back."""

from functools import partial
from typing import Any

import numpy as np

from ensemble_lab._grader.assignments.dropout.passes import (
    CRITERIA,
    DEPTH,
    EXAMPLE,
    FORWARD_MISTAKES,
    MATRIX_SHAPES,
    NO_MASKS,
    network_case,
    network_cases,
    shrink_network,
)
from ensemble_lab._grader.assignments.dropout.slips import Layer, Passes, Step, backward_working
from ensemble_lab._grader.judging.compare import differs, same, show
from ensemble_lab._grader.judging.question import Case, Criterion, Failure, Mistake, Question
from ensemble_lab.dropout import relu, softmax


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


def _back(step: Step) -> Passes:
    """The gradient goes back through a hidden layer in this way."""
    return Passes(through_layer=step)


def _through_own_gate(delta: np.ndarray, layer: Layer, p: float) -> np.ndarray:
    """The right step back, whatever the forward pass did."""
    return delta * layer.mask * layer.on / (p if np.ndim(layer.mask) else 1)


def _shifted_softmax(axis: int | None, scores: np.ndarray) -> np.ndarray:
    """A softmax that shifts each row rightly, and then divides by sums along another axis."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def _softmax_without_keepdims(in_max: bool, in_sum: bool, shift: bool, scores: np.ndarray) -> Any:
    if shift:
        scores = scores - scores.max(axis=1, keepdims=in_max)
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=in_sum)


_WITHOUT_KEEPDIMS = [
    Passes(probabilities=partial(_softmax_without_keepdims, *way))
    for way in (
        (True, False, True),
        (False, False, True),
        (False, True, True),
        (True, False, False),
    )
]


GRADIENTS = Question(
    "gradients",
    "backward",
    (
        *CRITERIA,
        Criterion("edges", "no hidden layer, a single row, and a class that does not occur", 0.5),
        Criterion("large", "scores too large for a plain exp", 0.5),
    ),
    network_case("masks", *EXAMPLE, np.array([0])),
    lambda rng: network_cases(rng, labelled=True),
    _judge_gradients,
    (
        Mistake(
            "layers-reversed",
            "The gradients are listed from the last layer to the first. Use the order of `params`.",
            lambda expected: expected[::-1],
        ),
        Mistake(
            "pair-reversed",
            "Each pair has `db` first. The order is `(dW, db)`.",
            lambda expected: [(db, dW) for dW, db in expected],
        ),
        Mistake(
            "dw-transposed",
            "Each `dW` is transposed. It has the shape of its `W`, which is (inputs, units).",
            lambda expected: [(dW.T, db) for dW, db in expected],
        ),
        Mistake(
            "db-wrong-axis",
            "`db` has the wrong shape. It is a flat array with one entry for each unit, so sum "
            "over the rows only, and keep no extra axis.",
            when=lambda value, expected: all(
                same(dW, right[0]) and np.shape(db) != right[1].shape
                for (dW, db), right in zip(value, expected, strict=True)
            ),
        ),
        Mistake(
            "softmax-without-keepdims",
            "In the softmax, each row's sum or maximum is lined up with the columns. Keep it as a "
            "column, with `keepdims=True`.",
            *_WITHOUT_KEEPDIMS,
            raises=r"shapes \((\d+),\d+\) \(\1,\).*\n.*(sum|max)",
        ),
        Mistake(
            "labels-not-one-hot",
            "The class numbers in `y` are subtracted from the probabilities. Subtract 1 at each "
            "row's true class, and nothing elsewhere.",
            Passes(at_scores=lambda given, truth: (given - truth.argmax(axis=1)) / len(truth)),
            Passes(at_scores=lambda given, truth: (given.T - truth.argmax(axis=1)).T / len(truth)),
            raises=r"broadcast.*\n.*-=? ?y\b",
        ),
        Mistake(
            "parameters-not-gradients",
            "The result is the parameters after a step. Return the gradients themselves.",
            lambda params, expected: [
                (W - dW, b - db) for (W, b), (dW, db) in zip(params, expected, strict=True)
            ],
        ),
        Mistake(
            "sum-not-mean",
            "These are the gradients of the summed loss. The loss is the mean over the rows.",
            Passes(at_scores=lambda given, truth: given - truth),
        ),
        Mistake(
            "one-part-not-averaged",
            "Only one of `dW` and `db` is divided by the number of rows. The loss is a mean, so "
            "both are.",
            Passes(db=lambda delta: delta.sum(axis=0) * len(delta)),
            Passes(dW=lambda h, delta: h.T @ delta * len(h)),
        ),
        Mistake(
            "divided-by-classes",
            "The gradient is divided by the number of classes, or of all the scores. The loss is "
            "the mean over the rows.",
            Passes(at_scores=lambda given, truth: (given - truth) / truth.shape[1]),
            Passes(at_scores=lambda given, truth: (given - truth) / truth.size),
        ),
        Mistake(
            "true-class-not-subtracted",
            "The backward pass starts from the probabilities alone. Subtract 1 at each row's true "
            "class, and only then divide by the number of rows.",
            Passes(at_scores=lambda given, truth: given / len(truth)),
            Passes(at_scores=lambda given, truth: given / len(truth) - truth),
            Passes(at_scores=lambda given, truth: (given + truth) / len(truth)),
        ),
        Mistake(
            "divided-twice",
            "The gradient is divided by the number of rows more than once. Once that is done at "
            "the scores, `dW` and `db` are plain sums over the rows.",
            Passes(at_scores=lambda given, truth: (given - truth) / len(truth) ** 2),
            Passes(db=lambda delta: delta.mean(axis=0)),
            Passes(dW=lambda h, delta: h.T @ delta / len(h)),
        ),
        Mistake(
            "sign",
            "The sign is wrong. Return the gradient, and not its negative. At the scores it is "
            "the probabilities minus the truth.",
            Passes(at_scores=lambda given, truth: (truth - given) / len(truth)),
        ),
        Mistake(
            "mask-missing-backward",
            "The mask is missing from the backward pass. A dropped unit had no effect on the "
            "loss, so no gradient may flow back through it.",
            _back(lambda delta, layer, p: delta * layer.on),
            _back(lambda delta, layer, p: delta * layer.on * np.max(layer.gate)),
        ),
        Mistake(
            "scale-missing-backward",
            "The backward pass has the mask but not the division by `keep_prob`. The gradient goes "
            "through the same factor as the signal did.",
            _back(lambda delta, layer, p: delta * layer.mask * layer.on),
        ),
        Mistake(
            "wrong-scale-backward",
            "The backward pass scales by `keep_prob` in another way than the forward pass. The "
            "gradient goes through the same factor as the signal did, and through none at test "
            "time.",
            _back(lambda delta, layer, p: delta * layer.gate * layer.on * np.max(layer.gate)),
            _back(lambda delta, layer, p: delta * layer.gate * layer.on / np.max(layer.gate) ** 2),
            _back(lambda delta, layer, p: delta * layer.mask * layer.on / p),
        ),
        Mistake(
            "relu-of-the-gradient",
            "The ReLU, or its test, is applied to the gradient itself. What decides is whether "
            "the unit's z was positive in the forward pass.",
            _back(lambda delta, layer, p: relu(delta * layer.gate)),
        ),
        Mistake(
            "relu-slope-reversed",
            "The gradient passes through the units that were off. It passes where z was positive.",
            _back(lambda delta, layer, p: delta * layer.gate * (layer.z < 0)),
        ),
        Mistake(
            "z-for-activations",
            "`dW` uses the values from before the ReLU. It needs what the layer really received.",
            Passes(remembered=lambda layer: layer.z),
        ),
        Mistake(
            "dropout-only-backward",
            "The backward pass has the mask and the scaling, but the forward pass inside this "
            "function lacks one of them or both. It must drop and scale as `forward` does.",
            Passes(training_gate=lambda mask, p: 1.0, through_layer=_through_own_gate),
            Passes(training_gate=lambda mask, p: mask, through_layer=_through_own_gate),
        ),
        Mistake(
            "relu-missing-backward",
            "The ReLU is missing from the backward pass. A unit that was off passes no gradient. "
            "Note that after the ReLU every value is `>= 0`.",
            _back(lambda delta, layer, p: delta * layer.gate),
        ),
        Mistake(
            "relu-value-not-slope",
            "The gradient is multiplied by the ReLU's output. It needs the ReLU's slope, which is "
            "1 where the unit was on and 0 where it was off.",
            _back(lambda delta, layer, p: delta * layer.gate * relu(layer.z)),
            _back(lambda delta, layer, p: delta * layer.gate * layer.z),
            _back(lambda delta, layer, p: delta * layer.gate * layer.output),
        ),
        Mistake(
            "undropped-activations",
            "`dW` uses the layer's input from before dropout. It needs what the layer really "
            "received, after the mask and the scaling.",
            Passes(remembered=lambda layer: relu(layer.z)),
            Passes(remembered=lambda layer: relu(layer.z) * layer.mask),
        ),
        Mistake(
            "softmax-axis",
            "The softmax runs down the columns, or over the whole table. Each row's probabilities "
            "must sum to 1 by themselves.",
            Passes(probabilities=lambda s: softmax(s.T).T),
            Passes(probabilities=lambda s: softmax(s.ravel()).reshape(s.shape)),
            *(Passes(probabilities=partial(_shifted_softmax, axis)) for axis in (0, None)),
        ),
        Mistake(
            "whole-columns-marked",
            "Every row is told that it has every label in `y`, as happens with `[:, y]`. To reach "
            "one entry in each row, index with the row numbers too.",
            Passes(at_scores=lambda given, truth: (given - truth.max(axis=0)) / len(truth)),
        ),
        Mistake(
            "softmax-left-out",
            "The backward pass starts from the raw scores. Turn them into probabilities first.",
            Passes(probabilities=np.copy),
        ),
        *FORWARD_MISTAKES,
        Mistake(
            "overflow",
            "The softmax fails on large scores. Subtracting each row's largest score from that "
            "row leaves the probabilities as they are.",
            only="large",
        ),
        MATRIX_SHAPES,
        Mistake(
            "wrong-form",
            "The result needs one `(dW, db)` for each layer, with the shapes of its `W` and `b`. "
            "The number of classes is the last layer's width.",
        ),
        NO_MASKS,
        DEPTH,
        Mistake(
            "absent-class",
            "The function fails with a single layer, a single row, or a class that is not in `y`. "
            "Take the number of classes from the scores.",
            only="edges",
        ),
    ),
    shrink=shrink_network,
    working=backward_working,
)
