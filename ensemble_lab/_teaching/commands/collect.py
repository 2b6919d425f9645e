"""Bring an LMS's zip, or a folder of notebooks, into a course.

It reads the downloads of Canvas, Moodle, Blackboard and Brightspace. A resubmission replaces the
notebook to be graded; the earlier one is kept in collected/. The exit status is 1 if a file was
refused, and 2 if nothing was changed, as when the download can be read in two ways.
"""

import argparse
from pathlib import Path

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.commands import add_assignment_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    add_assignment_arguments(parser)
    source = parser.add_argument(
        "source", type=Path, metavar="ZIP_OR_FOLDER", help="the submissions; not with --undo"
    )
    source.required = False  # With nargs="?", argparse would miss a ZIP that follows an option.
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="SHEET",
        help="a class list or the LMS's sheet of grades, for ids, names and hand-in times",
    )
    parser.add_argument(
        "--layout",
        choices=("canvas", "moodle", "blackboard", "brightspace", "folders", "files"),
        help="how the names say whose each file is, where they can be read in two ways",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="show who would get which file and which time, and change nothing",
    )
    parser.add_argument(
        "--undo", action="store_true", help="take back the last collection; no file is deleted"
    )


def run(args: argparse.Namespace) -> int:
    from ensemble_lab._teaching.classroom.collect.filing import collect
    from ensemble_lab._teaching.classroom.collect.summary import print_summary, print_undone
    from ensemble_lab._teaching.classroom.collect.undo import undo
    from ensemble_lab._teaching.classroom.folder import Course

    course = Course.open(args.course)
    if args.undo:
        if args.source or args.roster or args.layout or args.dry_run:
            raise UserError("--undo takes no download and no other option but --course.")
        print_undone(undo(course, args.name), args.name)
        return 0
    if not args.source:
        raise UserError(f"name the zip or folder: ensemble-lab collect {args.name} ZIP_OR_FOLDER")
    done = collect(course, args.name, args.source, args.roster, args.layout, args.dry_run)
    print_summary(done, args.name, args.dry_run)
    return 0 if done.succeeded else 1
