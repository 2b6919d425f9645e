"""The forward and backward passes, with any one step done wrongly.

A wrong answer is named by making the same slip here, and seeing whether the results agree.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.judging.compare import brief
from ensemble_lab.dropout import relu, softmax

Step = Callable[..., Any]


class Layer(NamedTuple):
    """What a hidden layer did in the forward pass."""

    z: np.ndarray
    on: np.ndarray  # where z is above 0
    gate: Any  # the factor of dropout
    mask: Any
    output: np.ndarray


@dataclass(frozen=True)
class Passes:
    """The steps of both passes. Each is right unless another is given in its place."""

    inputs: Step = lambda X, masks, p: X
    hidden: Step = lambda product, b: relu(product + b)
    mask: Step = lambda masks, layer: masks[layer]
    training_gate: Step = lambda mask, p: mask / p
    test_gate: Step = lambda p: 1.0
    scores: Step = lambda product, b, scale: product + b
    probabilities: Step = softmax
    at_scores: Step = lambda probabilities, truth: (probabilities - truth) / len(truth)
    dW: Step = lambda received, delta: received.T @ delta
    db: Step = lambda delta: delta.sum(axis=0)
    remembered: Step = lambda layer: layer.output
    through_layer: Step = lambda delta, layer, p: delta * layer.gate * layer.on

    def forward(self, params: Any, X: Any, masks: Any, keep_prob: float) -> tuple[list[Layer], Any]:
        """The hidden layers, and the scores."""
        layers = []
        below = self.inputs(X, masks, keep_prob)
        for number, (W, b) in enumerate(params[:-1]):
            product = below @ W
            if masks is None:
                mask, gate = 1.0, self.test_gate(keep_prob)
            else:
                mask = self.mask(masks, number).astype(float)
                gate = self.training_gate(mask, keep_prob)
            below = gate * self.hidden(product, b)
            layers.append(Layer(product + b, product + b > 0, gate, mask, below))
        W, b = params[-1]
        return layers, self.scores(below @ W, b, 1 if masks is None else 1 / keep_prob)

    def deltas(self, params: Any, layers: list[Layer], scores: Any, y: Any, p: float) -> list[Any]:
        """The gradient at each layer's z, in the order of the layers."""
        deltas = [self.at_scores(self.probabilities(scores), np.eye(scores.shape[1])[y])]
        for (W, _), layer in zip(params[:0:-1], layers[::-1], strict=True):
            deltas.append(self.through_layer(deltas[-1] @ W.T, layer, p))
        return deltas[::-1]

    def __call__(self, params: Any, X: Any, masks: Any, keep_prob: float, y: Any = None) -> Any:
        """The scores, or given `y` the gradients."""
        layers, scores = self.forward(params, X, masks, keep_prob)
        if y is None:
            return scores
        received = [X, *map(self.remembered, layers)]
        pairs = zip(received, self.deltas(params, layers, scores, y, keep_prob), strict=True)
        return [(self.dW(below, delta), self.db(delta)) for below, delta in pairs]


def forward_working(params: Any, X: Any, masks: Any, keep_prob: float) -> Iterator[str]:
    """Each layer's values."""
    layers, scores = Passes().forward(params, X, masks, keep_prob)
    for number, layer in enumerate(layers):
        yield f"layer {number}, after the weights and the bias: {brief(layer.z)}"
        yield f"    after the ReLU: {brief(relu(layer.z))}"
        if masks is not None:
            yield f"    after the mask: {brief(relu(layer.z) * layer.mask)}"
            yield f"    after scaling by {brief(1 / keep_prob)}: {brief(layer.output)}"
    yield f"layer {len(layers)} gives the scores: {brief(scores)}"


def backward_working(params: Any, X: Any, y: Any, masks: Any, keep_prob: float) -> Iterator[str]:
    """The forward pass, and then the gradient at each layer from the last to the first."""
    yield from forward_working(params, X, masks, keep_prob)
    layers, scores = Passes().forward(params, X, masks, keep_prob)
    deltas = Passes().deltas(params, layers, scores, y, keep_prob)
    gradients = Passes()(params, X, masks, keep_prob, y)
    yield f"the probabilities: {brief(softmax(scores))}"
    yield f"minus 1 at each true class, and divided by {len(y)}: {brief(deltas[-1])}"
    for number in reversed(range(len(params))):
        dW, db = gradients[number]
        yield f"layer {number}: dW {brief(dW)}, db {brief(db)}"
        if number:
            yield f"    back through its weights: {brief(deltas[number] @ params[number][0].T)}"
            steps = "the ReLU" if masks is None else "the mask, the scaling and the ReLU"
            yield f"    back through {steps}: {brief(deltas[number - 1])}"
