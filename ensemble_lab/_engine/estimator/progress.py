"""A progress line for long fits."""

import sys


def show_progress(verbose: int, done: int, total: int, unit: str, last: bool = False) -> None:
    """If `verbose`, redraw a line such as "40/100 trees", and end it after the last step."""
    if verbose:
        end = "\n" if last or done == total else ""
        print(f"\r{done}/{total} {unit}", end=end, file=sys.stderr, flush=True)
