"""Mistakes that several questions share."""

from typing import Any

import numpy as np

from ensemble_lab._grader.judging.compare import as_indices
from ensemble_lab._grader.judging.formulas import AnyOf
from ensemble_lab._grader.judging.question import Mistake

ONE_RESULT = Mistake(
    "one-result",
    "A single label comes back, but every sample needs its own. Is the `return` inside the loop, "
    "or the `append` after it? Or is an `axis` missing, so that all the samples count together?",
    when=lambda value, expected: np.size(value) == 1 < len(expected),
)
STRINGS_CUT_SHORT = Mistake(
    "strings-cut-short",
    "A label is cut short. A NumPy array of strings has a fixed width, which has to suit the "
    "longest label. A copy of one input may be too narrow, and `dtype=str` gives one character.",
    when=lambda value, expected: all(
        right.startswith(got) for right, got in zip(expected, value, strict=True)
    ),
)


def loop_mistakes(item: str, *names: str, hint: str = "") -> tuple[Mistake, ...]:
    """Ways to go wrong in a loop over the items of these terms. The hint is for the first."""
    return (
        Mistake(
            f"first-{item}-decides",
            f"Only the first {item} counts. Does the loop over {item}s end after its first turn, "
            f"as it does with a `return` inside it? {hint}".strip(),
            dict.fromkeys(names, slice(1)),
        ),
        Mistake(
            f"last-{item}-decides",
            f"Only the last {item} counts. Is the running result started again inside the loop "
            f"over {item}s, or replaced where the next {item} should be combined with it?",
            dict.fromkeys(names, slice(-1, None)),
        ),
        Mistake(
            f"first-{item}-left-out",
            f"The first {item} is left out. The loop over {item}s starts at 0.",
            dict.fromkeys(names, slice(1, None)),
        ),
        Mistake(
            f"last-{item}-left-out",
            f"The last {item} is left out. `range` already stops before its end.",
            dict.fromkeys(names, slice(-1)),
        ),
    )


def in_any_order(rows: Any) -> AnyOf:
    """These numbers of rows, in any order."""

    def allows(value: Any) -> bool:
        indices = as_indices(value)
        return indices is not None and sorted(indices.tolist()) == sorted(rows)

    return AnyOf(rows, allows)


#: For a function that returns the numbers of some of `n` rows.
ROW_MISTAKES = (
    Mistake(
        "mask-not-indices",
        "The result has one true or false for each row. The numbers of the rows are wanted.",
        lambda expected, n: np.isin(np.arange(n), expected),
        lambda expected, n: ~np.isin(np.arange(n), expected),
    ),
    Mistake(
        "nested",
        "The indices are wrapped in a tuple or a second axis, as `np.where` and `np.argwhere` "
        "return them. Return one flat sequence.",
        when=lambda value: np.ndim(value) == 2,
    ),
    Mistake(
        "count-not-rows",
        "The result is how many such rows there are. The numbers of those rows are wanted.",
        lambda expected: len(expected),
    ),
    Mistake(
        "first-only",
        "Only the first such row is reported. Is the `return` inside the loop, or is there a "
        "`[0]` too many?",
        lambda expected: expected[:1],
        lambda expected: expected[0],
    ),
    Mistake(
        "last-row-missed",
        "The last row is never reported. For n rows, `range(n)` already stops at the last one.",
        lambda expected, n: in_any_order(expected[expected < n - 1]),
    ),
    Mistake(
        "first-row-missed",
        "Row 0 is never reported. The rows are numbered from 0.",
        lambda expected: in_any_order(expected[expected > 0]),
    ),
)


def sum_mistakes(item: str, section: str) -> tuple[Mistake, ...]:
    """Ways to go wrong in adding a booster's `steps`, (items, rows), to its `start`."""
    return (
        Mistake(
            "start-left-out",
            f"The start is left out. The {item}s learnt only what it did not explain.",
            {"start": 0},
            section=section,
        ),
        Mistake(
            "not-shrunk",
            f"The learning rate is not used. Each {item} must count for the same fraction as it "
            "did in fitting.",
            {"learning_rate": 1},
        ),
        Mistake(
            "start-shrunk",
            f"The start is multiplied by the learning rate too. Only the {item}s are shrunk.",
            {"start": lambda start, learning_rate: learning_rate * start},
        ),
        Mistake(
            f"{item}s-averaged",
            f"The {item}s are averaged, as in bagging. In boosting each is a correction to those "
            "before it, so they are added.",
            {"learning_rate": lambda learning_rate, steps: learning_rate / len(steps)},
            section=section,
        ),
        Mistake(
            f"{item}s-subtracted",
            f"The {item}s are subtracted. Each correction already has its sign, so add it.",
            {"steps": lambda steps: -steps},
            section=section,
        ),
        *loop_mistakes(item, "steps"),
    )
