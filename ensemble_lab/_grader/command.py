"""Check an assignment's notebook before handing it in.

The saved notebook is run from a clean start, as it will be for grading, and is not changed. The
exit status is 0 if every function passes its sample checks, 1 if not, and 2 if the file cannot be
read as an assignment. A problem set is not run: its status is 0 if every typed answer has the right
form.
"""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", type=Path, metavar="NOTEBOOK", help="such as voting.ipynb")


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._grader.notebook.hand_in import ProgressLine, dry_run

    print("Checking the saved notebook...", file=sys.stderr, flush=True)
    with ProgressLine(sys.stderr, overwrite=sys.stderr.isatty()) as progress:
        report = dry_run(args.notebook, progress)
    print(report.text())
    return 0 if report.passed else 1
