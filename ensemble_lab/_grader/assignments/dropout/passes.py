"""What `forward` and `gradients` share: their networks, and the slips that both can make."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from ensemble_lab._grader.assignments.dropout.dropout_mask import KEEP_AND_DROP
from ensemble_lab._grader.assignments.dropout.slips import Passes
from ensemble_lab._grader.judging.question import Case, Criterion, Mistake
from ensemble_lab._grader.judging.shrinking import Inputs, rounder, shrinker, subsets
from ensemble_lab.dropout import forward, gradients, relu


def _network(rng: Generator, n_rows: int, widths: tuple[int, ...], masked: bool) -> Any:
    """A network in which every hidden layer has units that are off, dropped and passed on."""
    while True:
        X = rng.integers(-9, 10, (n_rows, widths[0])) / 4
        params = [
            (rng.uniform(-1, 1, shape).round(1), rng.uniform(-1, 1, shape[1]).round(2))
            for shape in zip(widths, widths[1:], strict=False)
        ]
        masks = [rng.random((n_rows, width)) < 0.7 for width in widths[1:-1]]
        layer = X
        telling = True
        for (W, b), mask in zip(params, masks, strict=False):
            z = layer @ W + b
            on = z > 0
            telling &= all(kind.any() for kind in (on & mask, on & ~mask, ~on & mask))
            layer = np.maximum(z, 0) * (mask if masked else 1)
        if telling:
            return params, X, masks if masked else None


def _at_kink(params: Any, X: Any, masks: Any, keep_prob: float) -> bool:
    """Whether a unit is so near the ReLU's kink that the convention for its slope would count."""
    layers, _ = Passes().forward(params, X, masks, keep_prob)
    return any(np.abs(layer.z).min() < 1e-3 for layer in layers)


def _solve(*inputs: Any) -> Any:
    """The scores, or if the inputs include labels the gradients."""
    return forward(*inputs) if len(inputs) == 4 else gradients(*inputs)


def network_case(
    criterion: str, params: Any, X: Any, masks: Any, keep_prob: float, y: Any = None
) -> Case:
    labels = {} if y is None else {"y": y}
    inputs = {"params": params, "X": X, **labels, "masks": masks, "keep_prob": keep_prob}
    return Case(criterion, inputs, _solve(*inputs.values()))


def network_cases(rng: Generator, labelled: bool) -> Iterator[Case]:
    def case(criterion: str, n: int, widths: tuple[int, ...], masked: bool, p: float) -> Case:
        params, X, masks = _network(rng, n, widths, masked)
        while _at_kink(params, X, masks, p):
            params, X, masks = _network(rng, n, widths, masked)
        if masks and n % 2:
            masks = [mask.astype(float) for mask in masks]
        y = rng.permutation(n) % widths[-1]
        if criterion == "edges":
            y %= widths[-1] - 1  # the last class does not occur
        return network_case(criterion, params, X, masks, p, y if labelled else None)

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
        yield network_case(
            "large", params, np.c_[[2.5, 0.25, -2]], None, 1.0, rng.permutation(3) % 2
        )
        # Within these rows, only the largest score will do as the shift.
        params = [(np.array([[399.0, -399, -398]]), rng.uniform(-1, 0, 3).round(2))]
        yield network_case("large", params, np.c_[[2.5, 0.25, -2]], None, 1.0, rng.permutation(3))


def _with_units(inputs: Inputs, kept: dict[int, np.ndarray]) -> Inputs:
    """The network with only some of the units at some depths. Depth 0 is the features."""
    params, masks = inputs["params"], inputs["masks"]
    units = [kept.get(depth, slice(None)) for depth in range(len(params) + 1)]
    changes = {
        "params": [
            (W[units[i]][:, units[i + 1]], b[units[i + 1]]) for i, (W, b) in enumerate(params)
        ],
        "X": inputs["X"][:, units[0]],
        "masks": masks and [mask[:, units[i + 1]] for i, mask in enumerate(masks)],
    }
    if "y" in inputs:
        changes["y"] = inputs["y"] % len(changes["params"][-1][1])
    return changes


def _narrower(inputs: Inputs) -> Iterator[Inputs]:
    """Fewer units in every layer at once, or in one. Two classes always remain."""
    widths = [inputs["X"].shape[1], *(len(b) for _, b in inputs["params"])]
    for count, start in itertools.product((1, 2), range(3)):
        kept = {depth: np.unique((start + np.arange(count)) % n) for depth, n in enumerate(widths)}
        yield _with_units(inputs, kept | {0: np.arange(1), len(widths) - 1: np.arange(2)})
    for depth, width in enumerate(widths):
        for units in subsets(width, least=2 if depth == len(widths) - 1 else 1):
            yield _with_units(inputs, {depth: units})


def _fewer_rows(inputs: Inputs) -> Iterator[Inputs]:
    masks = inputs["masks"]
    for rows in subsets(len(inputs["X"]), least=1):
        changes = {name: inputs[name][rows] for name in ("X", "y") if name in inputs}
        yield changes | {"masks": masks and [mask[rows] for mask in masks]}


def _rounder_network(inputs: Inputs) -> Iterator[Inputs]:
    layers = [zip(rounder(W), rounder(b), strict=True) for W, b in inputs["params"]]
    for X, *params in zip(rounder(inputs["X"]), *layers, strict=True):
        yield from ({"params": params, "X": X}, {"params": params}, {"X": X})


def _is_allowed(case: Case) -> bool:
    """No unit is at the ReLU's kink, and the scores are within the contract's range."""
    network = [case.inputs[name] for name in ("params", "X", "masks", "keep_prob")]
    return not _at_kink(*network) and np.abs(Passes().forward(*network)[1]).max() <= 1000


shrink_network = shrinker(_solve, _narrower, _fewer_rows, _rounder_network, allowed=_is_allowed)


def _no_bias(product: np.ndarray, *_: Any) -> np.ndarray:
    return product


FORWARD_MISTAKES = (
    Mistake(
        "bias-left-out",
        "The bias terms `b` are not added, in some layers or in all.",
        Passes(hidden=lambda product, b: relu(product), scores=_no_bias),
        Passes(hidden=lambda product, b: relu(product)),
        section="forward",
    ),
    Mistake(
        "last-bias-left-out",
        "The last layer's bias term `b` is not added to the scores.",
        Passes(scores=_no_bias),
        section="forward",
    ),
    Mistake(
        "bias-after-relu",
        "The bias term is added after the ReLU. Add it first, so that the ReLU acts on the sum.",
        Passes(hidden=lambda product, b: relu(product) + b),
        section="forward",
    ),
    Mistake(
        "bias-not-added",
        "The bias terms are subtracted or multiplied. They are added.",
        Passes(
            hidden=lambda product, b: relu(product - b), scores=lambda product, b, _: product - b
        ),
        Passes(hidden=lambda product, b: relu(product - b)),
        Passes(hidden=lambda product, b: relu(product * b)),
        section="forward",
    ),
    Mistake(
        "no-relu",
        "The hidden layers have no ReLU, so the whole network is linear.",
        Passes(hidden=np.add),
        section="forward",
    ),
    Mistake(
        "not-a-relu",
        "The hidden layers use another function than the ReLU, which keeps positive values as they "
        "are and turns negative ones into 0.",
        *(
            Passes(hidden=lambda product, b, f=f: f(product + b))
            for f in (
                np.abs,
                np.tanh,
                lambda z: z > 0,
                lambda z: np.minimum(z, 0),
                lambda z: np.maximum(z, 1),
                lambda z: z.clip(0, 1),
                lambda z: 1 / (1 + np.exp(-z)),
            )
        ),
        section="forward",
    ),
    Mistake(
        "masks-ignored",
        "The masks are not used. In training, each hidden layer is dropped out after its ReLU.",
        Passes(training_gate=lambda mask, p: 1.0),
        Passes(training_gate=lambda mask, p: 1 / p),
        section="forward",
    ),
    Mistake(
        "mask-reversed",
        KEEP_AND_DROP,
        Passes(training_gate=lambda mask, p: (1 - mask) / p),
        section="masks",
    ),
    Mistake(
        "never-scaled",
        "Units are dropped, but the kept ones are not scaled up, as inverted dropout requires.",
        Passes(training_gate=lambda mask, p: mask),
        section="dropout-scaling",
    ),
    Mistake(
        "vanilla-dropout",
        "The layers are scaled at test time, and not in training. That is vanilla dropout, and "
        "this network uses inverted dropout.",
        Passes(training_gate=lambda mask, p: mask, test_gate=lambda p: p),
        section="dropout-scaling",
    ),
    Mistake(
        "wrong-scale",
        "The kept units are scaled wrongly. Divide them by `keep_prob`, once for each layer.",
        Passes(training_gate=lambda mask, p: mask / p**2),
        Passes(training_gate=lambda mask, p: mask * p),
        Passes(training_gate=lambda mask, p: mask / max(1 - p, 1e-9)),
        Passes(training_gate=lambda mask, p: mask / mask.mean()),
        section="dropout-scaling",
    ),
    Mistake(
        "scores-or-inputs-scaled",
        "The scores or the inputs are scaled by `keep_prob` too. Only the hidden layers are.",
        Passes(scores=lambda product, b, scale: (product + b) * scale),
        Passes(
            scores=lambda product, b, scale: (product + b) * scale,
            training_gate=lambda mask, p: mask,
        ),
        Passes(inputs=lambda X, masks, p: X if masks is None else X / p),
        section="dropout-scaling",
    ),
    Mistake(
        "scaled-at-test",
        "The layers are scaled although `masks` is None. With inverted dropout, `keep_prob` "
        "is not used at test time.",
        Passes(test_gate=lambda p: p),
        Passes(test_gate=lambda p: 1 / p),
        only="test",
        section="dropout-scaling",
    ),
    Mistake(
        "mask-of-another-layer",
        "A layer is given another layer's mask, or a mask is asked for that does not exist. "
        "`masks[i]` belongs to hidden layer i, counted from 0, and the scores have none.",
        Passes(mask=lambda masks, layer: masks[0]),
        Passes(mask=lambda masks, layer: masks[layer - 1]),
        Passes(mask=lambda masks, layer: masks[-1 - layer]),
        raises=r"(index out of range|broadcast).*\n.*masks\[",
    ),
    Mistake(
        "entrywise-product",
        "The weights are applied with `*`, which multiplies entry by entry. A layer needs the "
        "matrix product `@`.",
        raises=r"broadcast.*\n.*(\* ?W|W\w* ?\*)",
    ),
)
MATRIX_SHAPES = Mistake(
    "matrix-shapes",
    "The factors of a matrix product do not fit: the inner two numbers of their shapes "
    "must agree. Print both. Check their order and any transpose, and that each layer's "
    "weights meet that layer's own input, once.",
    raises="mismatch in its core dimension|not aligned",
)
DEPTH = Mistake(
    "one-hidden-layer",
    "The function fails with several hidden layers. Loop over all of `params`. Each hidden "
    "layer takes the output of the one before it, and has its own ReLU and its own mask.",
    only="deep",
)
NO_MASKS = Mistake(
    "none-not-handled",
    "`masks` is None at test time, and then cannot be indexed or looped over.",
    raises="NoneType",
    needs=lambda masks: masks is None,
)
CRITERIA = (
    Criterion("plain", "one hidden layer, without dropout", 2.5),
    Criterion("masks", "inverted dropout in training", 3),
    Criterion("test", "keep_prob has no effect when masks is None", 1),
    Criterion("deep", "several hidden layers, each with its own mask", 1.5),
)
EXAMPLE = (
    [
        (np.array([[1.0, -1, 2]]), np.array([0.0, 0, 1])),
        (np.array([[1.0, 0], [1, 1], [0, 1]]), np.array([0.0, 2])),
    ],
    np.array([[1.0]]),
    [np.array([[True, True, False]])],
    0.5,
)
