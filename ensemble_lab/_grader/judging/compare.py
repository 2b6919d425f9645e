"""Comparing untrusted results with right ones, and showing both."""

import sys
from typing import Any

import numpy as np

from ensemble_lab._grader.judging.question import Case, Failure, Judge

#: Wide enough for float32 arithmetic, and far narrower than any wrong formula.
RTOL, ATOL = 1e-4, 1e-6

#: The characters within which a failing input should be shown.
MOST_TO_SHOW = 400
#: An input with more rows than this is shown flat, to save the student some scrolling.
_MOST_LINES = 20


def _array_text(array: np.ndarray, prefix: str = "", exact: bool = False) -> str:
    digits = "{!r}" if exact else "{:.6g}"
    return np.array2string(
        array,
        separator=", ",
        prefix=prefix,
        threshold=sys.maxsize if exact else 40,
        edgeitems=3,
        max_line_width=88,
        formatter={"float_kind": lambda x: digits.format(float(x))},
    ).replace("\n\n", "\n")


def _inline(value: Any, exact: bool) -> str:
    if isinstance(value, np.ndarray):
        if exact:
            return f"np.array({value.tolist()})"
        return " ".join(_array_text(value).split())
    if isinstance(value, np.generic):
        return _inline(value.item(), exact)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{k!r}: {_inline(v, exact)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        shown = value if exact else value[:40]
        items = ", ".join(_inline(item, exact) for item in shown)
        if len(shown) < len(value):
            items += ", ..."
        if isinstance(value, list):
            return f"[{items}]"
        return f"({items},)" if len(value) == 1 else f"({items})"
    return f"{value:.6g}" if isinstance(value, float) and not exact else repr(value)


def _shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + " ..."


def show(value: Any) -> str:
    """A result in a few lines."""
    text = _array_text(value) if isinstance(value, np.ndarray) else _inline(value, exact=False)
    return _shorten(text, 500)


def _short_form(array: np.ndarray) -> str | None:
    """Code for a long array that counts up, repeats itself, or has a few runs of equal entries."""
    flat = array.ravel()
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1]))
    if len(starts) <= 5:
        code = f"np.repeat({flat[starts].tolist()}, {np.diff(starts, append=len(flat)).tolist()})"
    elif np.array_equal(flat, np.resize(flat[:2], len(flat))):
        code = f"np.resize({flat[:2].tolist()}, {len(flat)})"
    elif flat.dtype.kind in "if" and (flat % 1 == 0).all() and len(set(np.diff(flat))) == 1:
        step = flat[1] - flat[0]
        code = f"np.arange({flat[0]}, {flat[-1] + step}, {step})"
    else:
        return None
    return code if array.ndim == 1 else f"{code}.reshape{array.shape}"


def brief(value: Any) -> str:
    """A value on one line with four significant digits, for the working."""
    if isinstance(value, np.ndarray | np.generic):
        return brief(value.tolist())
    if isinstance(value, list | tuple):
        more = [f"... {len(value) - 12} more"] if len(value) > 12 else []
        return f"[{', '.join([*map(brief, value[:12]), *more])}]"
    return f"{round(value, 12) + 0.0:.4g}" if isinstance(value, float) else repr(value)


def _assignment(name: str, value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return f"{name} = {_inline(value, exact=True)}"
    prefix = f"{name} = np.array("
    if value.size == 0:
        return f"{name} = np.zeros({value.shape}, dtype={value.dtype.name!r})"
    if value.size > _MOST_LINES and (short := _short_form(value)):
        return f"{name} = {short}"
    if value.size > _MOST_LINES * value.shape[-1]:
        return f"{prefix}{_array_text(value.ravel(), prefix, exact=True)}).reshape{value.shape}"
    return f"{prefix}{_array_text(value, prefix, exact=True)})"


def show_call(question: str, case: Case) -> str:
    """A case as code that the student can paste into a cell."""
    call = case.call or f"{question}({', '.join(case.inputs)})"
    lines = [_assignment(name, value) for name, value in case.inputs.items()]
    if len("\n".join([*lines, call])) >= MOST_TO_SHOW:  # then tables go on one line, if they fit
        joined = (" ".join(line.split()) for line in lines)
        lines = [one if len(one) <= 100 else line for one, line in zip(joined, lines, strict=True)]
    return "\n".join([*lines, call])


def size(value: Any) -> float:
    """How much there is to read in an input. Of two bare integers the smaller is simpler."""
    if isinstance(value, np.ndarray):
        # Fewer entries matter more than shorter ones.
        return 3 * value.size + len(str(value.ravel().tolist()))
    if isinstance(value, dict):
        return size(list(value.values()))
    if isinstance(value, list | tuple):
        return sum(map(size, value))
    if isinstance(value, int):
        return len(str(value)) + abs(value) / 1e9
    return len(str(value))


def as_array(value: Any) -> np.ndarray | None:
    """`value` as an array of numbers or strings, or None if it is ragged or holds other things."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array if array.dtype.kind in "biufU" else None


def as_indices(value: Any) -> np.ndarray | None:
    """`value` as a vector that can index rows, or None. An empty vector may be of any type."""
    array = as_array(value)
    if array is None or array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        return None
    return array.astype(np.int64)


def same(actual: Any, expected: Any, rtol: float = RTOL, atol: float = ATOL) -> bool:
    """Whether a result is the expected one, whatever its containers and types, up to rounding.

    An expected tuple or list is compared part by part. Anything else has to match in shape.
    """
    if expected is None:
        return actual is None
    if isinstance(expected, tuple | list):
        return (
            isinstance(actual, tuple | list | np.ndarray)
            and len(actual) == len(expected)
            and all(same(a, e, rtol, atol) for a, e in zip(actual, expected, strict=True))
        )
    got, wanted = as_array(actual), np.asarray(expected)
    if got is None or got.shape != wanted.shape:
        return False
    if "U" in (got.dtype.kind, wanted.dtype.kind) or wanted.dtype.kind != "f":
        return got.tolist() == wanted.tolist()
    close = np.abs(got - wanted) <= atol + rtol * np.abs(wanted)
    return bool((close & np.isfinite(wanted)).all())


def differs(expected: Any, actual: Any, mistake: str | None = None) -> Failure:
    """The failure of a result that is not `expected`, with both shapes where they disagree."""
    got = as_array(actual)
    if isinstance(expected, np.ndarray) and got is not None and got.shape != expected.shape:
        return Failure(
            f"{show(expected)}  (shape {expected.shape})",
            f"{show(actual)}  (shape {got.shape})",
            mistake,
        )
    return Failure(show(expected), show(actual), mistake)


def equals_expected(case: Case, value: Any, atol: float = ATOL) -> Failure | None:
    """The judge of a question with one right answer."""
    return None if same(value, case.expected, atol=atol) else differs(case.expected, value)


def equals_in(*parts: int) -> Judge:
    """The judge of some parts of a pair, so that each can earn its own marks."""

    def judge(case: Case, value: Any) -> Failure | None:
        right = len(value) == 2 and all(same(value[i], case.expected[i]) for i in parts)
        return None if right else differs(case.expected, value)

    return judge
