"""Every generator, found in the modules of `chapters/`."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from ensemble_lab._teaching.problems import chapters as chapter_modules
from ensemble_lab._teaching.problems.generator import Generator
from ensemble_lab._teaching.problems.problem import Problem


def generators(chapters: Iterable[int] | None = None) -> list[Generator]:
    """The generators of these chapters, or of all, in the book's order."""
    found = list(_by_id().values())
    if chapters is None:
        return found
    wanted = set(chapters)
    return [generator for generator in found if generator.chapter in wanted]


def generate(name: str, seed: int | str) -> Problem:
    """The problem that the generator with this id makes from the seed."""
    return _by_id()[name](seed)


@cache
def _by_id() -> dict[str, Generator]:
    found: dict[str, Generator] = {}
    for entry in pkgutil.iter_modules(chapter_modules.__path__):
        module = importlib.import_module(f"{chapter_modules.__name__}.{entry.name}")
        for value in vars(module).values():
            if not isinstance(value, Generator):
                continue
            if value.id in found:
                raise ValueError(f"Two generators have the id {value.id}.")
            found[value.id] = value
    return dict(sorted(found.items(), key=lambda item: item[1].chapter))
