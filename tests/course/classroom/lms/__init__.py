"""Small models of four systems: what they download, and what they make of an upload.

`MODELS[name].for_voting(students, maximum, due, zone)` makes one. `common.Model` lists its methods.
"""

from tests.course.classroom.lms.blackboard import Blackboard
from tests.course.classroom.lms.brightspace import Brightspace
from tests.course.classroom.lms.canvas import Canvas
from tests.course.classroom.lms.common import Student, as_csv
from tests.course.classroom.lms.moodle import Moodle

MODELS = {model.__name__.lower(): model for model in (Canvas, Moodle, Blackboard, Brightspace)}

__all__ = ["MODELS", "Blackboard", "Brightspace", "Canvas", "Moodle", "Student", "as_csv"]
