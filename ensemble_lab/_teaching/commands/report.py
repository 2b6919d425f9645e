"""Write one offline page on how a class did in an assignment.

It shows the scores, the pass rate by question, the commonest mistakes with the sections to reteach,
the rubric items that were missed most, the submissions that need review, and close copies. It
changes no mark.
"""

import argparse
from pathlib import Path

from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="the page (default: the course's reports/NAME.html)",
    )


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.folder import Course
    from ensemble_lab._teaching.classroom.publish.report import write_report

    out = args.out / f"{args.name}.html" if args.out and args.out.is_dir() else args.out
    print(f"Wrote {write_report(Course.open(args.course), args.name, out)}")
    return 0
