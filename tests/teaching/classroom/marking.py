"""A synthetic class with written answers, and a marker who asks for what the page would."""

import json
from dataclasses import replace

import nbformat

from ensemble_lab._teaching.classroom.digests import folder_digest
from ensemble_lab._teaching.classroom.grade.ledger import open_ledger
from ensemble_lab._teaching.classroom.grade.rescoring import write_notebook
from ensemble_lab._teaching.classroom.grade.submission import repair
from ensemble_lab._teaching.classroom.marking.actions import ACTIONS
from ensemble_lab._teaching.classroom.marking.assignment import Assignment
from ensemble_lab._teaching.classroom.master import load_master
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._teaching.classroom.writing import write_atomically
from tests.teaching.classroom.samples import WRITTEN

FIRST, SECOND = WRITTEN
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9"
    "awAAAABJRU5ErkJggg=="
)


def hand_in(course, answers, picture=None, files=None, cells=()):
    """Enter student 101's right code with these answers to the first question, as if graded.

    Each student also hands in these `files`, and adds these `cells` at the notebook's end.
    """
    with open_ledger(course, load_master(course, "voting")) as ledger:
        for student, answer in answers.items():
            stored = json.loads(course.autograded("voting", "101").read_bytes())
            notebook = nbformat.from_dict(stored)
            [cell] = [cell for cell in notebook.cells if cell.id == FIRST]
            cell.source = cell.source if answer is None else answer
            notebook.cells += cells
            if picture:
                cell.attachments = {"image.png": {"image/png": picture}}
            folder = course.submitted("voting", student)
            write_notebook(folder / "voting.ipynb", notebook)
            for name, content in (files or {}).items():
                write_atomically(folder / name, content)
            notebook.metadata = repair(course, ledger.master, student)[0].metadata
            write_notebook(course.autograded("voting", student), notebook)
            record = read_record(course, "voting", "101")
            ledger.enter(
                notebook, replace(record, student=student, submission_digest=folder_digest(folder))
            )


class Marker:
    """One tab. Requests and replies pass through JSON, as they do on the way to a browser."""

    def __init__(self, course, tab="tab", question=FIRST, name="voting"):
        self.assignment = Assignment(course, name)
        self.tab, self.question = tab, question
        self.view = {"answer": None}

    def ask(self, action, **request):
        self.assignment.refresh()
        request = {"tab": self.tab, "question": self.question} | request
        return json.loads(json.dumps(ACTIONS[action](self.assignment, request)))

    @property
    def answer(self):
        return self.view["answer"]

    @property
    def items(self):
        return self.view["rubric"]["items"]

    def move(self, move="unmarked", start=None):
        start = start or (self.answer and self.answer["id"])
        self.view = self.ask("open", answer=start, move=move, names=True)
        return self.answer

    def open(self, student):
        rows = self.ask("answers", names=True)["answers"]
        [row] = [row for row in rows if row["name"].rstrip(")").endswith(student)]
        return self.move("stay", row["id"])

    def save(self, **changes):
        answer = self.answer
        state = answer["state"] | changes
        reply = self.ask("save", answer=answer["id"], version=answer["version"], state=state)
        self.view |= reply | {"answer": answer | reply["answer"]}
        return self.answer["mark"]

    def give(self, *numbers, parts=None, adjustment=""):
        """Give the items of these numbers, and these parts of others."""
        given = dict.fromkeys(numbers, 1) | (parts or {})
        items = {self.items[number - 1]["id"]: part for number, part in given.items()}
        return self.save(
            marked=True, items=items, adjustment=adjustment, typed=None, outdated=False
        )

    def edit(self, items):
        rescored = self.ask("rubric", version=self.view["rubric"]["version"], items=items)
        self.move("stay")
        return rescored["rescored"]

    def edit_item(self, number, **changes):
        items = list(self.items)
        items[number - 1] = items[number - 1] | changes
        return self.edit(items)
