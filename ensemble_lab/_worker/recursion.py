"""Cutting short a recursion that has already been seen not to end.

Each endless recursion does its work a thousand times before Python stops it. A call that a mark
can depend on always has that full depth. So has one that feedback may show, which is the smallest
that fails: a recursion may be too deep for a large input, and right for a smaller one.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

#: How deep calls may then go: in a small failing case, and in a cell that may draw a plot.
CASE_DEPTH, CELL_DEPTH = 80, 200


def overflowed(outcome: dict[str, Any]) -> bool:
    """Whether a case ended at the limit on recursion."""
    return outcome.get("raised", "").startswith("RecursionError")


@contextmanager
def shallow_stack(calls: int) -> Iterator[None]:
    """Let the block go only so many calls deep."""
    limit = sys.getrecursionlimit()
    depth = len(list(traceback.walk_stack(sys._getframe())))
    sys.setrecursionlimit(min(limit, depth + calls))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
