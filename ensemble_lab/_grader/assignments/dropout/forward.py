"""`forward`, the class scores of a network with inverted dropout."""

from functools import partial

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
from ensemble_lab._grader.assignments.dropout.slips import Passes, forward_working
from ensemble_lab._grader.judging.compare import equals_expected
from ensemble_lab._grader.judging.question import Criterion, Mistake, Question
from ensemble_lab.dropout import relu, softmax

FORWARD = Question(
    "forward",
    "forward",
    (*CRITERIA, Criterion("edges", "no hidden layer, and a single row", 1)),
    network_case("masks", *EXAMPLE),
    lambda rng: network_cases(rng, labelled=False),
    partial(equals_expected, atol=1e-5),
    (
        Mistake(
            "relu-on-scores",
            "The last layer goes through a ReLU too. Scores may be negative.",
            Passes(scores=lambda product, b, _: relu(product + b)),
        ),
        Mistake(
            "probabilities-not-scores",
            "The result has been through a softmax. Return the scores themselves.",
            Passes(scores=lambda product, b, _: softmax(product + b)),
        ),
        *FORWARD_MISTAKES,
        Mistake(
            "last-layer-left-out",
            "The result is the last hidden layer. One more layer turns that into the scores.",
            lambda case: Passes().forward(**case.inputs)[0][-1].output,
        ),
        MATRIX_SHAPES,
        Mistake(
            "whole-list-of-masks",
            "The scores have a third axis. Is a layer multiplied by the whole list `masks`? Each "
            "hidden layer has its own item in it.",
            when=lambda value: np.ndim(value) == 3,
            needs=lambda masks: masks is not None,
        ),
        Mistake(
            "wrong-shape",
            "The scores must have shape (rows, classes). Print each layer's shape to see where an "
            "axis is lost. `np.max` removes one, whereas the ReLU, `np.maximum`, keeps them all.",
            when=lambda value, expected: np.shape(value) != expected.shape,
        ),
        NO_MASKS,
        DEPTH,
        Mistake(
            "no-hidden-layer",
            "The function fails with a single layer or a single row. The result always has shape "
            "(rows, classes).",
            only="edges",
        ),
    ),
    shrink=shrink_network,
    working=forward_working,
)
