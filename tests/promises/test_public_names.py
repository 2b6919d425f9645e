"""A program that follows the docs of a release keeps working.

`public.txt` lists the names on the API page, and the commands. Add a line when you make something
public, or give it another parameter. Remove a line only if users gain, and then give the upgrade
step in `CHANGELOG.md`.
"""

import inspect
import re
import tomllib
from pathlib import Path

import ensemble_lab
from ensemble_lab import course
from ensemble_lab._teaching.site.api import _public_modules
from ensemble_lab.cli import _parser

PROMISED = Path(__file__).with_name("public.txt")


def parameters(function):
    """In order, each with its default. Those that only a keyword reaches are starred."""
    for each in inspect.signature(function).parameters.values():
        if each.name != "self":
            star = "*" * (each.kind is each.KEYWORD_ONLY)
            yield star + str(each.replace(annotation=each.empty)).replace(" ", "")


def library():
    for module in *_public_modules(ensemble_lab), course:
        for name in getattr(module, "__all__", []):
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if module is not ensemble_lab and name in ensemble_lab.__all__:
                yield path, []  # described under its shorter name
                continue
            yield path, list(parameters(value)) if callable(value) else []
            for inner, member in inspect.getmembers(value) if inspect.isclass(value) else ():
                if not inner.startswith("_") and inspect.isfunction(member):
                    yield f"{path}.{inner}", list(parameters(member))
                elif not inner.startswith("_") and isinstance(member, property):
                    yield f"{path}.{inner}", []


def commands():
    for name, parser in _parser()._subparsers._group_actions[0].choices.items():
        words = [
            f"*{a.option_strings[-1]}" if a.option_strings else a.dest for a in parser._actions
        ]
        yield f"ensemble-lab:{name}", words


def offered():
    return dict([*library(), *commands()])


def promised():
    """A name has a line for each signature that it has been released with."""
    lines = PROMISED.read_text("utf-8").splitlines()
    return [(name, words) for name, *words in map(str.split, lines)]


def test_nothing_is_public_by_accident():
    released = promised()
    assert [each for each in offered().items() if each not in released] == []


def test_every_call_that_was_allowed_still_is():
    now = offered()
    for name, before in promised():
        by_position = [word for word in before if word[0] != "*"]
        assert [word for word in now[name] if word[0] != "*"][: len(by_position)] == by_position, (
            name
        )
        added = set(now[name]) - set(before)
        assert set(before) <= set(now[name]), name
        assert all("=" in word or word.startswith("*-") for word in added), name


def test_the_changelog_opens_with_this_version():
    root = Path(__file__).parents[2]
    version = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert re.findall(r"(?m)^## (.+)", (root / "CHANGELOG.md").read_text("utf-8"))[0] == version
