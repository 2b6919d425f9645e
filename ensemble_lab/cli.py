"""The `ensemble-lab` command."""

import argparse
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module, metadata, util
from types import ModuleType

from ensemble_lab._grader import command as check
from ensemble_lab._grader.errors import UserError

#: What installs all that a command needs, where that is not the `teach` extra.
_TO_INSTALL = {
    "book": 'In a clone of the project, run: pip install ".[book]"',
    "check": "Install the course again, with the command on the book's assignments page",
}
_TO_TEACH = 'In a clone of the project, run: pip install ".[teach]"'


def _commands() -> dict[str, ModuleType]:
    """By name. The students' wheel has only `check`."""
    found: dict[str, ModuleType] = {"check": check}
    if util.find_spec("ensemble_lab._teaching"):
        folder = import_module("ensemble_lab._teaching.commands")
        for module in pkgutil.iter_modules(folder.__path__):
            found[module.name] = import_module(f"{folder.__name__}.{module.name}")
    return found


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ensemble-lab", description="Read, practise and teach ensemble methods."
    )
    parser.add_argument("--version", action="version", version=metadata.version("ensemble-lab"))
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in sorted(_commands().items()):
        about = command.__doc__ or ""
        summary = about.split("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=about)
        command.configure(subparser)
        subparser.set_defaults(run=command.run, to_install=_TO_INSTALL.get(name, _TO_TEACH))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status: 2 for an error that the user can mend."""
    # If it can, jsonschema loads this for a format that notebooks never use, at a cost of seconds.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    args = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return args.run(args)
    except (UserError, OSError) as error:
        problem = str(error)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package == "ensemble_lab":
            raise
        problem = f"this command needs {package}, which is not installed. {args.to_install}"
    except KeyboardInterrupt:
        return 130
    print(f"ensemble-lab: {problem}", file=sys.stderr)
    return 2
