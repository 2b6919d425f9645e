"""Running the grammar on an entry. `book/_static/entries.js` does the same, step for step."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from ensemble_lab._grader.typed import grammar

Value = float | str

_TOKENS = {name: re.compile(f" ?(?:{text})", re.ASCII) for name, text in grammar.TOKENS.items()}


def agree(first: Value, second: Value, tolerance: float) -> bool:
    """Whether two answers are the same letter, or numbers within the tolerance."""
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    return abs(first - second) <= tolerance + grammar.SLACK


@lru_cache(maxsize=4096)  # Most of a class types the same few entries.
def value_of(entry: str, kind: str, rounding: float) -> Value | None:
    """The entry's number or capital letter, or None. Its steps may differ by `rounding`."""
    if len(entry) > grammar.MAX_LENGTH:
        return None
    text = unicodedata.normalize("NFKC", _rewritten(entry, grammar.BEFORE_NFKC, kind)).lower()
    found = _match(kind, _rewritten(text, grammar.REWRITES, kind), 0)
    return _evaluate(found[1], rounding) if found else None


def _rewritten(text: str, rewrites: Iterable[tuple[str, str, tuple[str, ...]]], kind: str) -> str:
    for pattern, replacement, kinds in rewrites:
        if kind in kinds:
            text = re.sub(pattern, replacement, text, flags=re.ASCII)
    return text


def _match(item: str, text: str, start: int) -> tuple[int, list[str]] | None:
    """Where an item of a rule ends, and its values and operations in postfix order."""
    if item.startswith(":"):
        return start, [item]
    if item in _TOKENS:
        token = _TOKENS[item].match(text, start)
        return (token.end(), list(token.groups())) if token else None
    for choice in grammar.RULES[item].split("|"):
        end, steps = start, []
        for each in choice.split():
            found = _match(each, text, end)
            if found is None:
                break
            end = found[0]
            steps += found[1]
        else:
            return end, steps
    return None


def _evaluate(steps: list[str], rounding: float) -> Value | None:
    # Each takes as many values from the stack as its lambda has arguments.
    operations: dict[str, Callable[..., Any]] = {
        ":add": lambda a, b: a + b,
        ":subtract": lambda a, b: a - b,
        ":multiply": lambda a, b: a * b,
        ":divide": lambda a, b: a / b,
        ":power": lambda a, b: math.pow(a, b),
        ":negate": lambda a: -a,
        ":percent": lambda a: a / 100,
        ":exp": lambda a: math.exp(a),
        ":ln": lambda a: math.log(a),
        ":log2": lambda a: math.log2(a),
        ":log10": lambda a: math.log10(a),
        ":sqrt": lambda a: math.sqrt(a),
        ":ceil": lambda a: float(math.ceil(a)),
        ":floor": lambda a: float(math.floor(a)),
        ":round": lambda a, places: math.floor(a * 10**places + 0.5) / 10**places,
        ":whole": lambda a: a if agree(a, math.floor(a + 0.5), 0) else math.nan,
        ":first": lambda a, b: a if agree(a, b, rounding) else math.nan,
        ":last": lambda a, b: b if agree(a, b, rounding) else math.nan,
    }
    stack: list[Value] = []
    for step in steps:
        if operation := operations.get(step):
            count = operation.__code__.co_argcount
            try:
                stack[-count:] = [operation(*stack[-count:])]
            except (ArithmeticError, ValueError):
                return None
        else:
            stack.append(step.upper() if step.isalpha() else float(step))
        if isinstance(stack[-1], float) and not math.isfinite(stack[-1]):
            return None
    return stack[0]
