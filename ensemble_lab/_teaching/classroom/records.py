"""What grading found in one submission, kept as `records/NAME/STUDENT.json`."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from nbformat import NotebookNode, from_dict

from ensemble_lab._grader.judging.verdict import Flag, Verdict
from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.folder import Course, require_format
from ensemble_lab._teaching.classroom.writing import write_atomically

FORMAT = 1
#: The id of the flag by which earlier releases stored `Record.earlier`.
_EARLIER = "earlier-hand-mark"


@dataclass(frozen=True)
class AutomaticMark:
    """A test cell's score out of its points, and the verdict that it comes from."""

    score: float
    points: float
    verdict: Verdict

    @classmethod
    def of(cls, verdict: Verdict, points: float) -> Self:
        return cls(verdict.score(points), points, verdict)


@dataclass
class Record:
    """One submission's outcome. Hand marks and penalties are in the gradebook alone."""

    student: str
    #: Why the submission needs review; None if it was graded.
    cause: str | None = None
    confined: bool = False
    #: What a person should look at.
    flags: list[Flag] = field(default_factory=list)
    #: What was mended before grading, in sentences.
    repairs: list[str] = field(default_factory=list)
    #: By test cell id.
    questions: dict[str, AutomaticMark] = field(default_factory=dict)
    #: By test cell id: a typed answer that has no verdict, since it is for a marker to decide.
    waiting: dict[str, str] = field(default_factory=dict)
    #: Only from an earlier release, for `migration.py`: by cell id, a digest of the work.
    work: dict[str, str] = field(default_factory=dict)
    #: Likewise: the cells whose hand marks were then for earlier work.
    earlier: list[str] = field(default_factory=list)
    #: A digest of the files handed in.
    submission_digest: str = ""
    #: A digest of all else that running it again could depend on; "" while it is being run.
    grader_digest: str = ""
    #: `Master.test_digests` when it was graded.
    test_digests: dict[str, str] = field(default_factory=dict)
    #: By graded cell id: the points that its notebook in `autograded/` shows.
    points: dict[str, float] = field(default_factory=dict)
    #: The notebook that was graded, as a path within the submission's folder.
    notebook: str = ""

    @property
    def graded(self) -> bool:
        """False means "needs review": the submission has no mark, which is not a mark of 0."""
        return self.cause is None

    @property
    def score(self) -> float:
        """The sum of the automatic marks."""
        return sum(mark.score for mark in self.questions.values())

    @property
    def automatic_points(self) -> float:
        return sum(mark.points for mark in self.questions.values())

    def to_json(self) -> dict[str, Any]:
        data = {each.name: getattr(self, each.name) for each in fields(self)}
        data["flags"] = [asdict(flag) for flag in self.flags]
        data["questions"] = {
            cell: {"score": mark.score, "points": mark.points, "verdict": mark.verdict.to_json()}
            for cell, mark in self.questions.items()
        }
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        record = cls(**{each.name: data[each.name] for each in fields(cls) if each.name in data})
        record.flags = [Flag(**flag) for flag in data["flags"] if flag["id"] != _EARLIER]
        record.earlier += [flag["cell"] for flag in data["flags"] if flag["id"] == _EARLIER]
        record.questions = {
            cell: AutomaticMark(mark["score"], mark["points"], Verdict.from_json(mark["verdict"]))
            for cell, mark in data["questions"].items()
        }
        return record


def read_record(course: Course, name: str, student: str) -> Record | None:
    """A submission's record, or None if it has none that can be read, and so must be graded."""
    path = course.record(name, student)
    try:
        stored = json.loads(path.read_text("utf-8"))
        require_format(path, stored["format"], FORMAT)
    except (FileNotFoundError, json.JSONDecodeError, UnicodeDecodeError):
        return None
    return Record.from_json(stored)


def read_autograded(course: Course, name: str, student: str) -> NotebookNode | None:
    """The graded notebook, or None if there is none that can be read. It is not validated."""
    try:
        return from_dict(json.loads(course.autograded(name, student).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def write_record(course: Course, name: str, record: Record) -> None:
    """Store a record. This is the last step of grading a submission."""
    text = json.dumps({"format": FORMAT, **record.to_json()}, indent=1)
    write_atomically(course.record(name, record.student), text.encode("ascii"))


def mark_unfinished(course: Course, name: str, student: str) -> None:
    """Note that a submission is being graded again, so that a run that is cut short is repeated."""
    record = read_record(course, name, student)
    if record and record.grader_digest:
        record.grader_digest = ""
        write_record(course, name, record)


def is_stale(course: Course, name: str, record: Record) -> bool:
    """Whether the student's files have changed since the record was made."""
    return record.submission_digest != folder_digest(course.submitted(name, record.student))
