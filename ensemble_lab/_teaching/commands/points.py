"""Change the points of a question, or drop it with 0 points. Without QUESTION, list them.

Every mark, automatic or by hand, keeps its share of the points. Totals and late penalties follow at
once, and no notebook is run again. A dropped question gets its marks back with its points.
"""

import argparse

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    parser.add_argument("question", metavar="QUESTION", nargs="?", help="such as majority_vote")
    parser.add_argument("points", metavar="POINTS", nargs="?", type=float, help="its new points")
    parser.add_argument(
        "--marked-out-of",
        metavar="N",
        type=float,
        help="take the question's hand marks to be out of N. With N equal to POINTS, they stay "
        "as they were typed",
    )


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.folder import Course
    from ensemble_lab._teaching.classroom.listing import print_list
    from ensemble_lab._teaching.classroom.master import load_master
    from ensemble_lab._teaching.classroom.points import set_points
    from ensemble_lab._teaching.classroom.publish.marks import Status, read_marks

    course = Course.open(args.course)
    if args.question is None:
        questions = load_master(course, args.name).points
        for cell, points in questions.items():
            print(f"{points:6g}  {cell.removeprefix('test_')}")
        print(f"{sum(questions.values()):6g}  in all")
        return 0
    if args.points is None:
        raise UserError(f"give the new points too: ensemble-lab points {args.name} QUESTION POINTS")
    change = set_points(course, args.name, args.question, args.points, args.marked_out_of)
    print(
        f"{args.question} has {args.points:g} points, and had {change.before:g}. "
        f"{args.name} is out of {change.total:g}. Hand marks rescaled: {change.rescaled}.\n"
        f"Points that the notebook's text mentions are unchanged. If marks or feedback have gone "
        f"out, send them again: ensemble-lab export {args.name}"
    )
    unmarked = read_marks(course, args.name, going_out=False).having(Status.UNGRADED)
    print_list("Without a mark", [f"{r.person.label}: {r.cause}" for r in unmarked], most=10)
    return 0
