"""A term, run from the text of the instructor's guide: its commands, cells and settings."""

import json
import re
import shlex
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.marking import server
from ensemble_lab.cli import main
from tests.teaching.classroom import samples
from tests.teaching.classroom.marking import Marker
from tests.teaching.classroom.samples import WRITTEN, exported, table, write, write_zip

DOCS = Path(__file__).parents[3] / "docs"
SOURCE = Path("source/voting/voting.ipynb")
MOODLE = samples.MOODLE.replace(
    "Monday, 5 July 2027, 4:58 PM", "Saturday, 6 February 2027, 5:00 AM"
)
MOODLE = MOODLE.replace("e1@", "student-007@")


def add_cell(code):
    """What the Create Assignment panel does for an answer cell, or for a test of 10 points."""
    answer = code.startswith("def ")
    about = {"grade_id": "agreement"} if answer else {"grade_id": "test_agreement", "points": 10}
    about |= {"solution": answer, "grade": not answer, "locked": not answer, "schema_version": 3}
    notebook = nbformat.read(SOURCE, 4)
    heading = [new_markdown_cell("## Agreement\n\nWrite `agreement`.")] if answer else []
    end = [cell.source.startswith("## Before you hand in") for cell in notebook.cells].index(True)
    cell = new_code_cell(code, metadata={"nbgrader": about | {"task": False}})
    notebook.cells[end:end] = [*heading, cell]
    nbformat.write(notebook, SOURCE)


def hand_in():
    """One student, 12 hours late, whose `agreement` passes the visible test alone."""
    released = Path("release/voting/voting.ipynb").read_text("utf-8")
    assert "def agreement" in released
    assert "Labels may be strings" not in released
    answers = {"agreement": "def agreement(a, b):\n    return 0.5", WRITTEN[0]: "Because."}
    work = samples.notebook(json.loads(released), **answers)
    write_zip(Path("submissions.zip"), {"Élève 1_31_assignsubmission_file/voting.ipynb": work})
    write(Path("lms.csv"), MOODLE)


async def mark(assignment, sockets, started):
    """In place of the page's server, which would wait for a browser: 8 of 10 from the rubric."""
    for socket in sockets:
        socket.close()
    marker = Marker(assignment.course)
    marker.move()
    marker.give(1, 2, 3, 5)


def guide():
    """The pages in the order of a term. A question is added before any work comes in."""
    first, course, *others = (
        (DOCS / f"{page}.md").read_text("utf-8")
        for page in ("instructors", "course", "lms", "grading")
    )
    release, collect = re.split(r"(?m)^(?=## 3\. Collect)", first)
    own_question, changes = re.split(r"(?m)^(?=## Due dates)", course)
    return "".join([release, own_question, collect, changes, *others])


#: What the guide asks for in words, by the heading under which it does.
BY_HAND = {"3. Collect": hand_in}


def test_the_term_as_the_guide_tells_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "serve", mark)
    monkeypatch.setattr(server, "USUAL_PORT", 0)
    steps = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$|^##+ ([^\n]*)", guide())
    settings, exports = "", []
    for language, block, heading in steps:
        for start, action in BY_HAND.items():
            if heading.startswith(start):
                action()
        if language == "python":
            add_cell(block)
        elif language == "toml":
            write(Path("deadlines.toml"), settings := settings + block)
        elif language == "sh":
            for program, *arguments in map(shlex.split, block.splitlines()):
                if program == "cd":
                    monkeypatch.chdir(*arguments)
                elif program == "nbgrader":
                    samples.nbgrader(Path(), *arguments)
                else:
                    assert (program, main(arguments)) == ("ensemble-lab", 0)
                if "--sheet" in arguments:
                    row = exported(Course.open("."))["student-007"]
                    in_sheet = table(Path("exports/voting/moodle-upload.csv"))[1][4]
                    exports.append((row["score"], row["max_score"], row["late_penalty"], in_sheet))
    assert exports == [("82.5", "110", "5.5", "37.5"), ("78", "90", "0", "43.33")]
    [page] = samples.pages(Course.open(".")).values()
    assert "Labels may be strings" in page
    assert "0.75" not in page.split("<h2>Agreement</h2>")[1].split("</section>")[0]
    assert Path("reports/voting.html").is_file()
    assert Path("exports/voting/gradescope-autograder.zip").is_file()
