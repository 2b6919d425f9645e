"""One module a subcommand.

A module's docstring is its help. It defines `configure(parser)` and `run(args)`, which returns the
exit status. It imports what an extra provides only inside `run`, so that the base install works.
"""

import argparse
from pathlib import Path


def add_assignment_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what names one assignment in one course."""
    parser.add_argument("name", metavar="NAME", help="the assignment, such as voting")
    add_course_argument(parser)


def add_course_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--course", metavar="DIR", type=Path, default=Path(), help="the course (default: here)"
    )
