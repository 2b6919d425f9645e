"""Ways in which wrong results can be related to the right ones, whatever the question.

A pattern is reported only if it holds on every wrong result. It says what the results are, and
asks about the cause, which it cannot know.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ensemble_lab._grader.judging.compare import as_array, same
from ensemble_lab._grader.judging.question import Case, Mistake
from ensemble_lab._grader.judging.trials import holds


class _Pair(NamedTuple):
    """A wrong result, or a part of one, with the right one."""

    got: Any
    right: Any
    case: Case


def _is_text(pair: _Pair) -> bool:
    return pair.got.dtype.kind == "U" != pair.right.dtype.kind


def _is_uncalled(pair: _Pair) -> bool:
    return any(kind in str(pair.got) for kind in ("<function>", "method>", "<_ArrayFunction"))


def _has_extra_axis(pair: _Pair) -> bool:
    return pair.got.ndim > pair.right.ndim and same(pair.got.squeeze(), pair.right.squeeze())


def _lacks_axis(pair: _Pair) -> bool:
    return pair.got.ndim < pair.right.ndim and same(pair.got.squeeze(), pair.right.squeeze())


def _is_beginning(pair: _Pair) -> bool:
    got = np.atleast_1d(pair.got)
    return 0 < len(got) < len(pair.right) and same(got, pair.right[: len(got)])


def _is_end(pair: _Pair) -> bool:
    got = np.atleast_1d(pair.got)
    return 0 < len(got) < len(pair.right) and same(got, pair.right[-len(got) :])


def _is_rounded(pair: _Pair) -> bool:
    return any(np.array_equal(pair.got, pair.right.round(digits)) for digits in (0, 1, 2, 3, 4))


def _is_an_input(pair: _Pair) -> bool:
    return any(np.size(x) > 1 and holds(same, pair.got, x) for x in pair.case.inputs.values())


def _is(change: Callable[[np.ndarray], Any]) -> Callable[[_Pair], bool]:
    return lambda pair: same(pair.got, change(pair.right))


def _is_wrong_only_at(place: int) -> Callable[[_Pair], bool]:
    return lambda pair: len(pair.right) > 1 and same(*(np.delete(a, place, 0) for a in pair[:2]))


def _is_right_only_at_first(pair: _Pair) -> bool:
    return pair.got.shape == pair.right.shape and same(pair.got[0], pair.right[0])


#: By id: the test of one result, and the words. They are tried in this order.
_FORMS: dict[str, tuple[Callable[[_Pair], bool], str]] = {
    "function-not-called": (
        _is_uncalled,
        "The result is a function or a method, not its value. Are the brackets of a call missing, "
        "as in `.mean` for `.mean()`?",
    ),
    "numbers-as-text": (
        _is_text,
        "The result is text where numbers are expected. Return the values as they are, without "
        "`str`, formatting, or an array that also holds strings.",
    ),
    "extra-axis": (
        _has_extra_axis,
        "The values are right, but they are wrapped in an extra list or axis. Look for a pair of "
        "square brackets too many, a `keepdims`, or a slice where one entry was meant.",
    ),
    "axis-lost": (
        _lacks_axis,
        "The values are right, but an axis of length 1 has been lost, as it is by `squeeze`.",
    ),
    "transposed": (_is(np.transpose), "The values are right, but rows and columns are exchanged."),
    "flattened": (_is(np.ravel), "The values are right, but flattened. Keep the shape."),
    "end-missing": (
        _is_beginning,
        "The result is right as far as it goes, but its end is missing. Does a loop stop too "
        "soon, or run over the wrong axis? Is the `return` inside it?",
    ),
    "beginning-missing": (
        _is_end,
        "The beginning of the result is missing. Does a loop start at 1? Or is the result "
        "started again inside the loop, or added to only after it?",
    ),
    "terms-not-added": (
        lambda pair: pair.got.ndim > pair.right.ndim and same(pair.got.sum(axis=0), pair.right),
        "The result still holds separate terms. Their sum is the right answer.",
    ),
    "terms-not-averaged": (
        lambda pair: pair.got.ndim > pair.right.ndim and same(pair.got.mean(axis=0), pair.right),
        "The result still holds separate terms. Their mean is the right answer.",
    ),
    "shape-differs": (
        lambda pair: pair.got.shape != pair.right.shape,
        "The result has the wrong shape. Print the `.shape` after each step. Check the `axis` of "
        "each sum, mean or maximum, and what each loop runs over.",
    ),
}
_VALUES: dict[str, tuple[Callable[[_Pair], bool], str]] = {
    "negated": (
        _is(np.negative),
        "The result has the right size and the wrong sign. Look for a missing minus, or a "
        "subtraction in the wrong order.",
    ),
    "one-minus": (_is(lambda right: 1 - right), "The result is 1 minus the right one."),
    "one-too-high": (
        _is(lambda right: right + 1),
        "The result is too high by exactly 1. Does a count or an index start at 1 in place of 0?",
    ),
    "one-too-low": (_is(lambda right: right - 1), "The result is too low by exactly 1."),
    "sign-lost": (_is(np.abs), "Negative values come back positive. Is there an `abs` too many?"),
    "negatives-lost": (_is(lambda right: right.clip(0)), "Negative values come back as 0."),
    "squared": (_is(np.square), "The result is the square of the right one."),
    "square-root": (
        _is(lambda right: np.abs(right) ** 0.5),
        "The result is the square root of the right one.",
    ),
    "upside-down": (
        _is(lambda right: 1 / right),
        "The result is 1 divided by the right one. Is a fraction upside down?",
    ),
    "always-zero": (
        _is(np.zeros_like),
        "The result is 0 on every input that fails. Look for a total that is never updated, a "
        "product that starts at 0, or fractions lost to `//` or to an array of integers.",
    ),
    "fractions-lost": (
        lambda pair: same(pair.got, np.trunc(pair.right)) or same(pair.got, np.floor(pair.right)),
        "The result has lost its fractions. That comes of `//`, of `int`, or of storing floats in "
        "an array of integers.",
    ),
    "result-rounded": (_is_rounded, "The result is rounded. Return it in full."),
    "input-returned": (
        _is_an_input,
        "The result is one of the inputs, unchanged. Is a new value worked out but never stored, "
        "or is the wrong variable returned?",
    ),
    "reversed": (_is(lambda right: right[::-1]), "The values are right, but in reverse order."),
    "reordered": (
        lambda pair: same(np.sort(pair.got), np.sort(pair.right)),
        "The values are right, but in the wrong order. Sorting, `set` and `np.unique` lose it. "
        "So does working on groups of rows, and joining their results.",
    ),
    "last-entry-wrong": (
        _is_wrong_only_at(-1),
        "Only the last entry is wrong. Does a loop stop one step too soon?",
    ),
    "first-entry-wrong": (
        _is_wrong_only_at(0),
        "Only the first entry is wrong. Does a loop start at 1 in place of 0?",
    ),
}

#: The patterns that are tested on all the results together.
_OTHERS = {
    "wrong-factor": "The result is the right one multiplied by a factor. Look for a multiplication "
    "or a division that is missing, or done twice.",
    "wrong-by-a-constant": "The result is always wrong by the same amount. Check the value that a "
    "total starts from.",
    "only-first-entry-right": "The first entry is always right, and later ones go wrong. Is "
    "something carried over from one turn of a loop to the next that should start again? Or is the "
    "`return` inside the loop?",
    "parts-swapped": "The parts of the result are right, but in reverse order.",
    "parts-miscounted": "The result does not have the parts that the contract asks for. Check what "
    "follows `return`.",
}
_WORDS = {id: words for id, (_, words) in (_FORMS | _VALUES).items()} | _OTHERS
PATTERNS = {id: Mistake(id, words) for id, words in _WORDS.items()}


def _quantities(case: Case) -> dict[str, float]:
    """The numbers in a case that a result could be multiplied by, with their names."""
    found: dict[str, float] = {}
    for name, value in case.inputs.items():
        if isinstance(value, np.ndarray):
            found |= {f"`{name}.shape[{axis}]`": float(n) for axis, n in enumerate(value.shape)}
        elif isinstance(value, int | float):
            found[f"`{name}`"] = float(value)
    return found


def _factors(pairs: Sequence[_Pair]) -> Iterator[tuple[str, list[float]]]:
    """Factors to try: in words, and the value for each result."""
    largest = max(pairs, key=lambda pair: np.abs(pair.right).sum())
    ratio = float((largest.got * largest.right).sum() / (largest.right**2).sum())
    yield f"multiplied by {ratio:.4g}", [ratio] * len(pairs)
    known = [_quantities(pair.case) for pair in pairs]
    for name in known[0]:
        values = np.array([own.get(name, np.nan) for own in known])
        yield f"multiplied by {name}", list(values)
        yield f"divided by {name}", list(1 / values)


def _arithmetic(pairs: Sequence[_Pair]) -> tuple[Mistake, str] | None:
    """A factor or a difference that all the results share."""
    for words, factors in _factors(pairs):
        if all(same(p.got, p.right * factor) for p, factor in zip(pairs, factors, strict=True)):
            return PATTERNS["wrong-factor"], f"Yours is the right result {words}."
    shift = float(np.mean(pairs[0].got - pairs[0].right))
    if all(same(pair.got, pair.right + shift) for pair in pairs):
        words = f"Yours differs from the right result by {shift:+.4g}."
        return PATTERNS["wrong-by-a-constant"], words
    return None


def _relation(pairs: Sequence[_Pair]) -> tuple[Mistake, str] | None:
    if not pairs or any(pair.got is None or pair.right is None for pair in pairs):
        return None
    for id, (test, _) in _FORMS.items():
        if all(holds(test, pair) for pair in pairs):
            return PATTERNS[id], ""
    # Among one or two values, many relations hold by chance.
    if len({value for pair in pairs for value in pair.right.ravel().tolist()}) < 3:
        return None
    for id, (test, _) in _VALUES.items():
        if all(holds(test, pair) for pair in pairs):
            return PATTERNS[id], ""
    are_floats = all(p.right.dtype.kind == "f" and p.got.shape == p.right.shape for p in pairs)
    if are_floats and holds(_arithmetic, pairs):
        return _arithmetic(pairs)
    # Among a few labels the first is often right by chance, so this takes many results.
    if len(pairs) >= 8 and all(holds(_is_right_only_at_first, pair) for pair in pairs):
        return PATTERNS["only-first-entry-right"], ""
    return None


def _pairs(results: Sequence[tuple[Case, Any, Any]]) -> list[_Pair]:
    return [
        _Pair(as_array(got), as_array(right), case)
        for case, got, right in results
        if not holds(same, got, right)
    ]


def find_pattern(wrong: Sequence[tuple[Case, Any]]) -> tuple[Mistake, str] | None:
    """What all these wrong results have in common, if anything, and the particulars."""
    if not wrong or any(case.expected is None for case, _ in wrong):
        return None
    expected = wrong[0][0].expected
    if not isinstance(expected, tuple):
        return _relation(_pairs([(case, got, case.expected) for case, got in wrong]))
    if not all(isinstance(got, tuple | list) and len(got) == len(expected) for _, got in wrong):
        return PATTERNS["parts-miscounted"], f"It should have {len(expected)}."
    if all(holds(same, got[::-1], case.expected) for case, got in wrong):
        return PATTERNS["parts-swapped"], ""
    for part in range(len(expected)):
        pairs = _pairs([(case, got[part], case.expected[part]) for case, got in wrong])
        if found := _relation(pairs):
            mistake, detail = found
            return mistake, f"This is about part {part + 1} of the result. {detail}".strip()
    return None
