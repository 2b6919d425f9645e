"""Mark written answers in a browser, one question at a time, against the question's rubric.

Typed answers that the program could not read are decided there too. It prints the address of a page
that only this computer can open. Each mark and comment goes to the gradebook at once. Names are
hidden until you ask for them. Press ? on the page for its keys.
"""

import argparse
from collections.abc import Callable

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    parser.add_argument(
        "--port", metavar="N", type=int, help="the port (default: 8642, or any that is free)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    import asyncio
    from contextlib import ExitStack, suppress

    from ensemble_lab._teaching.classroom.folder import Course
    from ensemble_lab._teaching.classroom.marking.actions import piles
    from ensemble_lab._teaching.classroom.marking.assignment import Assignment
    from ensemble_lab._teaching.classroom.marking.launch import open_browser
    from ensemble_lab._teaching.classroom.marking.server import listen, serve

    assignment = Assignment(Course.open(args.course), args.name)

    def left() -> str:
        with assignment.transaction() as db:
            found = [pile.entries() for pile in piles(db, assignment).values()]
            ungraded = len(assignment.ungraded(db))
        if not any(found) and not assignment.has_records:
            raise UserError(
                f"nothing has been graded in {args.name} yet. Collect the work, and then run: "
                f"ensemble-lab grade {args.name}"
            )
        count = sum(entry.is_left for entries in found for entry in entries)
        left_out = f" Submissions left out, since they are not graded: {ungraded}."
        return f"Answers left to mark in {args.name}: {count}.{left_out if ungraded else ''}"

    def started(address: str) -> Callable[[], None]:
        print(f"{at_first} Stop with Ctrl+C. If no page opens, paste this into a browser:")
        print(address, flush=True)
        if not args.no_browser:
            with suppress(OSError):  # The address has been printed.
                launch.enter_context(open_browser(address))
        return launch.close

    at_first = left()
    with suppress(KeyboardInterrupt), ExitStack() as launch:
        asyncio.run(serve(assignment, listen(args.port), started))
    print(f"\n{left()}")
    return 0
