"""Small models of four systems: what they download, and what they make of an upload.

`MODELS[name].for_voting(students, maximum, due, zone)` makes one. `common.Model` lists its methods.
"""

from tests.teaching.classroom.lms.blackboard import Blackboard
from tests.teaching.classroom.lms.brightspace import Brightspace
from tests.teaching.classroom.lms.canvas import Canvas
from tests.teaching.classroom.lms.common import Student, as_csv
from tests.teaching.classroom.lms.moodle import Moodle

MODELS = {model.__name__.lower(): model for model in (Canvas, Moodle, Blackboard, Brightspace)}

__all__ = ["MODELS", "Blackboard", "Brightspace", "Canvas", "Moodle", "Student", "as_csv"]
