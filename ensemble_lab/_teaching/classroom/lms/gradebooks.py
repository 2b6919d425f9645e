"""Telling which LMS a sheet came from."""

from pathlib import Path

from ensemble_lab._teaching.classroom.lms.blackboard import Blackboard
from ensemble_lab._teaching.classroom.lms.brightspace import Brightspace
from ensemble_lab._teaching.classroom.lms.canvas import Canvas
from ensemble_lab._teaching.classroom.lms.moodle import Moodle
from ensemble_lab._teaching.classroom.lms.sheets import Sheet, read_sheet
from ensemble_lab._teaching.classroom.lms.system import System

#: Moodle comes last, since a worksheet in another language is known only by its shape.
SYSTEMS: tuple[type[System], ...] = (Canvas, Blackboard, Brightspace, Moodle)
WANTS = (
    "A Canvas gradebook has the columns Student and ID. A Moodle grading worksheet starts with "
    "cells such as Participant 123. A Blackboard sheet has Username and titles that end like "
    "|123. A Brightspace sheet has OrgDefinedId or Username, and End-of-Line Indicator."
)


def is_lms_header(header: list[str], first_row: list[str]) -> bool:
    return any(system.fits(header, first_row) for system in SYSTEMS)


def system_of(sheet: Sheet) -> System | None:
    first_row = next(iter(sheet.rows.values()), [])
    return next((system(sheet) for system in SYSTEMS if system.fits(sheet.header, first_row)), None)


def read_lms_sheet(path: Path) -> System:
    system = system_of(read_sheet(path, is_lms_header, WANTS))
    assert system, "the header was chosen because it fits one"
    return system
