"""A function's code reduced to what survives renaming, reformatting and new comments."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

#: Tokens in one fingerprint: about a short line of code.
RUN = 8
_MAX_CHARACTERS = 100_000
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BUILTINS = frozenset(dir(builtins))


class Piece(NamedTuple):
    """A function or class: its name, its source, and a hash of each run of its tokens."""

    name: str
    source: str
    #: Sorted, and each once. An array takes a tenth of the memory of a set.
    prints: np.ndarray


def _does_no_work(node: ast.AST) -> bool:
    """Docstrings, prints, imports and guards, which a copier adds or drops at no cost."""
    match node:
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
        case ast.If(body=[ast.Raise()], orelse=[]):
            return True
    idle = (ast.Pass, ast.Assert, ast.Raise, ast.Import, ast.ImportFrom, ast.expr_context)
    return isinstance(node, idle)


def _tokens(node: ast.AST, bound: set[str]) -> Iterator[str]:
    """The tree in reading order. A name that the writer chose starts with a dollar sign."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case _ if _does_no_work(node):
            return
        case ast.Name(id=name) | ast.arg(arg=name):
            yield name if name in _BUILTINS and name not in bound else f"${name}"
            return
        case ast.Constant(value=value):
            yield repr(value) if len(repr(value)) < 12 else "constant"
        case ast.Attribute(attr=name) | ast.keyword(arg=name):
            yield f".{name}"
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            children = [target, value]
            yield "Assign"
        case ast.FunctionDef():
            children = [node.args, *node.body]
            yield "def"
        case _:
            yield type(node).__name__
    for child in children:
        yield from _tokens(child, bound)


def _fingerprint(run: list[str]) -> int:
    """Names are numbered afresh in each run, so only the pattern of their use is left."""
    return hash(tuple(run.index(token) if token[0] == "$" else token for token in run))


def _bound_names(node: ast.AST) -> set[str]:
    names = set()
    for inner in ast.walk(node):
        match inner:
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                names.add(name)
    return names


def _pieces(node: ast.AST, lines: list[str]) -> Iterator[Piece]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS):
            bound = _bound_names(child)
            tokens = [token for statement in child.body for token in _tokens(statement, bound)]
            runs = (tokens[at : at + RUN] for at in range(len(tokens) - RUN + 1))
            source = "\n".join(lines[child.lineno - 1 : child.end_lineno])
            prints = np.unique(np.fromiter(map(_fingerprint, runs), np.int64))
            yield Piece(child.name, source, prints)
        elif isinstance(child, ast.stmt):
            yield from _pieces(child, lines)


def pieces(code: str) -> list[Piece]:
    """The outermost definitions in a cell or a module; none if it is not Python."""
    if len(code) > _MAX_CHARACTERS or "def " not in code:
        return []
    without_magics = re.sub(r"(?m)^([ \t]*)[%!]+[A-Za-z].*", r"\1pass", code)
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_pieces(ast.parse(without_magics), code.split("\n")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
