"""One student's answer to a question, with their stray work and the output that it speaks of."""

from typing import Any, NamedTuple

from ensemble_lab._teaching.classroom import seen_work
from ensemble_lab._teaching.classroom.digests import file_digest, value_digest
from ensemble_lab._teaching.classroom.marking.assignment import Assignment
from ensemble_lab._teaching.classroom.marking.files import Attached, attached_files
from ensemble_lab._teaching.classroom.publish.outputs import Output, cell_outputs
from ensemble_lab._teaching.classroom.publish.pages import read_notebook
from ensemble_lab._teaching.classroom.questions import written_answer
from ensemble_lab._teaching.classroom.records import Record, is_stale, read_record
from ensemble_lab._teaching.classroom.stray import Stray

Cell = dict[str, Any]


class Work(NamedTuple):
    """It is empty if `autograded/` lacks the notebook."""

    #: The answer's cell, and any cells that the student added straight after it.
    cells: list[Cell]
    #: What else could be the answer.
    stray: list[Cell]
    files: list[Attached]
    #: What the code since the question before has printed and drawn.
    outputs: list[Output]
    #: The same for the rest of the notebook.
    other_outputs: list[Output]
    #: By cell id: the digests that grading gave this notebook. Earlier releases gave none.
    graded: dict[str, str]
    #: Why it may not be the student's latest work.
    doubt: str

    @property
    def digest(self) -> str:
        """It leaves out the outputs, which a regrade may draw a little differently."""
        cells = [[cell["source"], cell.get("attachments")] for cell in self.cells + self.stray]
        return value_digest([cells, [file.digest for file in self.files], self.doubt])


def read_work(assignment: Assignment, student: str, question: str | None = None) -> Work:
    """Without a written `question`, it has only the stray work."""
    course, name = assignment.course, assignment.name
    path, folder = course.autograded(name, student), course.submitted(name, student)
    cells, metadata = read_notebook(path)
    stray, record = Stray.of(metadata), read_record(course, name, student)
    doubt = _doubt(assignment, record) if record else ""
    files = attached_files(folder, stray.files)
    if record and not doubt and any(cell["cell_type"] == "code" for cell in stray.cells):
        # A picture that such a cell drew may be only in the notebook as it was handed in.
        [own] = attached_files(folder, {record.notebook: ""})
        files.append(own._replace(digest=file_digest(own.path) if own.path else ""))
    work = Work([], stray.cells, files, [], [], metadata.get(seen_work.KEY, {}), doubt)
    ids = [cell["nbgrader"].get("grade_id") for cell in cells]
    if question is None or question not in ids:
        return work
    position = ids.index(question)
    answer = written_answer(assignment.master, cells, position)
    shown = {cell["source"].strip() for cell in answer}
    start = position
    while start > 0 and not cells[start - 1]["nbgrader"].get("grade"):
        start -= 1
    others = cells[:start] + [cell for cell in cells[position:] if cell not in answer]
    return work._replace(
        cells=answer,
        stray=[cell for cell in stray.cells if cell["file"] or cell["source"].strip() not in shown],
        outputs=_outputs(cells[start:position]),
        other_outputs=_outputs(others),
    )


def _outputs(cells: list[Cell]) -> list[Output]:
    untested = (cell for cell in cells if not cell["nbgrader"].get("grade"))
    return [output for cell in untested for output in cell_outputs(cell)]


def _doubt(assignment: Assignment, record: Record) -> str:
    """A cause is not quoted, since it may hold a file's name, and so a student's."""
    course, name = assignment.course, assignment.name
    if is_stale(course, name, record):
        return f"The student's files have changed since this. Run: ensemble-lab grade {name}"
    if not record.graded:
        return (
            "This submission could not be graded, so this may not be the student's answer. "
            "The class report says why."
        )
    return ""
