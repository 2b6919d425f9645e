"""Add an assignment or a problem set to a course that lacks it. Without NAME, list them.

It is written to source/ with the course's own seed and book address, and released. Nothing else in
the course changes.
"""

import argparse

from ensemble_lab._teaching.commands import add_course_argument


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="the assignment to add")
    add_course_argument(parser)


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.create import add_assignment, missing_assignments
    from ensemble_lab._teaching.classroom.folder import Course

    course = Course.open(args.course)
    if args.name is None:
        print(f"Assignments that can be added: {', '.join(missing_assignments(course)) or 'none'}")
        return 0
    add_assignment(course, args.name)
    print(
        f"Added {args.name}. Give students {course.release(args.name)}, "
        "and set its due date in deadlines.toml."
    )
    return 0
