"""Grade an assignment into nbgrader's gradebook and autograded/.

Reads submitted/STUDENT/NAME/ and never changes it. Skips what has not changed, keeps hand marks and
comments, and can be stopped and run again at any moment.
"""

import argparse
import sys

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    parser.add_argument(
        "--jobs", metavar="N", type=int, help="notebooks to run at once (default: one a core)"
    )
    parser.add_argument("--force", action="store_true", help="regrade what has not changed too")


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.folder import Course

    if args.jobs is not None and args.jobs < 1:
        raise UserError(f"--jobs must be 1 or more, not {args.jobs}")
    course = Course.open(args.course)
    course.source(args.name)
    if not course.students(args.name):
        raise UserError(
            f"nobody has handed in {args.name}: {course.submitted(args.name, 'STUDENT')} is where "
            "their work goes, and `ensemble-lab collect` puts it there"
        )

    from ensemble_lab._teaching.classroom.grade.batch import grade_class
    from ensemble_lab._teaching.classroom.grade.summary import summary_lines

    try:
        summary = grade_class(
            course, args.name, args.jobs, args.force, progress=sys.stderr.isatty()
        )
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to carry on.", file=sys.stderr)
        raise
    print(*summary_lines(course, args.name, summary), sep="\n")
    return 0
