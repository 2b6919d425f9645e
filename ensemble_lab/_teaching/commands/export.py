"""Write an assignment's marks and feedback pages, and fill in your LMS's sheet.

Work that could not be graded is left blank and listed with its cause.
"""

import argparse
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: the course's exports/NAME)",
    )
    target = parser.add_mutually_exclusive_group()
    target.add_argument(
        "--sheet",
        type=Path,
        metavar="FILE",
        help="a sheet of marks from Canvas, Moodle, Blackboard or Brightspace, to fill in a copy",
    )
    target.add_argument(
        "--gradescope", action="store_true", help="write a Gradescope autograder instead"
    )
    parser.add_argument(
        "--column",
        metavar="TITLE",
        help="the whole title or number of the column, if it is not called NAME",
    )
    parser.add_argument(
        "--provisional",
        action="store_true",
        help="put scores in the sheet even where hand marks are still to come",
    )


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.folder import Course
    from ensemble_lab._teaching.classroom.listing import one_line, print_list, print_steps
    from ensemble_lab._teaching.classroom.publish.export import export
    from ensemble_lab._teaching.classroom.publish.gradescope import write_autograder
    from ensemble_lab._teaching.classroom.publish.marks import Status
    from ensemble_lab._teaching.classroom.publish.steps import upload_steps

    if (args.column or args.provisional) and not args.sheet:
        raise UserError("--column and --provisional are for filling in a sheet: add --sheet FILE.")
    course = Course.open(args.course)
    out = args.out or args.course / "exports" / args.name
    if out.is_file() or out.suffix.lower() in (".csv", ".zip"):
        raise UserError(f"--out takes a folder, since there may be several files, not {out}.")
    if args.gradescope:
        print(f"Wrote {write_autograder(course, args.name, out)}")
        print("It holds the solutions, so keep it private. It has not been tried on Gradescope.")
        return 0
    done = export(course, args.name, out, args.sheet, args.column, args.provisional)
    marks = done.marks
    for file, holds in done.files.items():
        print(one_line(f"Wrote {out / file} ({holds})"))
    for file in done.removed:
        print(f"Removed {out / file}, which was from an earlier export")
    if awaiting := marks.having(Status.AWAITING):
        where = "marks.csv gives the score so far"
        if args.sheet:
            where += ", as does the sheet" if args.provisional else "; the sheet has no mark"
        print_list(f"Awaiting hand marks; {where}", [r.person.label for r in awaiting], most=10)
        if args.sheet and not args.provisional:
            print("Add --provisional to fill in the scores so far.")
        print(f"To mark them, run: ensemble-lab mark {args.name}")
    print_list("No submission", [r.person.label for r in marks.having(Status.ABSENT)], most=10)
    doubts = [f"{r.person.label}: {note}" for r in marks.results for note in r.notes]
    if sheet := done.sheet:
        print_list(f"Marks in {sheet.title!r} that the upload replaces", sheet.replaced)
        print_list("Handed in work, but not in the sheet", sheet.not_in_sheet)
    print_list("Notes", marks.notes + (sheet.notes if sheet else []) + doubts)
    ungraded = [f"{r.person.label}: {r.cause}" for r in marks.having(Status.UNGRADED)]
    print_list("Could not be graded, and left blank", ungraded)
    if marks.hold and (marks.typed or marks.rubrics):
        print(f"\n{marks.hold.for_instructor()}")
    print_steps("To hand back, in this order", upload_steps(done))
    return 0
