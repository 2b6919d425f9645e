"""The API reference, from the docstrings of whatever an `__all__` names. It shows no source."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

import ensemble_lab

#: It needs nbgrader to be of any use, and only a course's own configuration calls it.
_NOT_LIBRARY = "ensemble_lab.course"
#: Methods that the page describes once, and not under each class.
_COMMON = {"get_params", "set_params", "score", "count", "index"}


def _public_modules(package: ModuleType) -> Iterator[ModuleType]:
    yield package
    for found in pkgutil.iter_modules(getattr(package, "__path__", []), f"{package.__name__}."):
        if "._" not in found.name and found.name != _NOT_LIBRARY:
            yield from _public_modules(import_module(found.name))


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def _about(value: Any) -> str:
    """The docstring as Markdown: a NumPy-style section, such as Parameters, becomes a list."""
    prose, *sections = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.MULTILINE)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        items = re.sub(r"^(\w[\w, ]*?)(?: : (.*))?$", _item, body, flags=re.MULTILINE)
        prose += f"**{title}**\n\n{items}"
    return prose


def _item(line: re.Match[str]) -> str:
    return f"- `{line[1]}`" + (f": *{line[2]}*." if line[2] else "")


def _directive(kind: str, heading: str, body: str, fence: str = ":::") -> str:
    return f"{fence}{{py:{kind}}} {heading}\n\n{body}\n{fence}\n"


def _members(cls: type) -> Iterator[str]:
    for name, member in inspect.getmembers(cls):
        if name.startswith("_") or name in _COMMON:
            continue
        if isinstance(member, property):
            yield _directive("attribute", name, _about(member))
        elif inspect.isfunction(member):
            yield _directive("method", name + _signature(member), _about(member))


def _entry(name: str, value: Any) -> str:
    about = _about(value)
    if inspect.isclass(value):
        body = "\n".join([about, "", *_members(value)])
        return _directive("class", name + _signature(value), body, fence="::::")
    if callable(value):
        return _directive("function", name + _signature(value), about)
    return _directive("data", name, f"`{value!r}`")


def reference() -> str:
    """MyST for each public module. What `ensemble_lab` itself offers is listed under that name."""
    parts = []
    for module in _public_modules(ensemble_lab):
        names = [
            name
            for name in getattr(module, "__all__", [])
            if module is ensemble_lab or name not in ensemble_lab.__all__
        ]
        if names:
            parts += [
                f"## `{module.__name__}`\n\n{inspect.getdoc(module)}\n",
                f"```{{py:currentmodule}} {module.__name__}\n```\n",
                *(_entry(name, getattr(module, name)) for name in names),
            ]
    return "\n".join(parts)
