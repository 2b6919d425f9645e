"""Which files beside an instructor's notebook reach students, and who can read a course."""

import gzip
import io
import json
import lzma
import os
import stat
import tarfile
import zipfile

import jupytext
import matplotlib.figure
import nbformat
import numpy as np
import pytest
from nbconvert import HTMLExporter

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._grader.assignments.notebooks import assignment_seed
from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.create import add_assignment, create_course, release
from ensemble_lab._teaching.classroom.master import load_config, load_master
from ensemble_lab._teaching.classroom.privacy import make_private
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from tests.teaching.classroom.samples import nbgrader, write


def zipped(name, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return file.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo("a")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def pdf(text):
    figure = matplotlib.figure.Figure()
    figure.text(0, 0, text, parse_math=False)
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(file := io.BytesIO(), format="pdf")
    return file.getvalue()


def put(course, files, name="voting"):
    for file, content in files.items():
        path = course.source(name).parent / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def released(course, name="voting"):
    folder = course.release(name).parent
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_only_files_without_solutions_are_released_or_put_in_the_working_folder(course):
    add_assignment(course, "bagging")
    add_assignment(course, "problems-1")
    source = course.source("voting").read_bytes()
    notebook = nbformat.reads(source.decode(), 4)
    voting = read_exercise("voting")
    solution = voting.solutions["majority_error"]
    renamed = solution.replace("majority_error", "f")
    model_answer = next(block.text for block in voting.blocks if block.kind == "written")
    in_word = "".join(f"<w:r><w:t>{word} </w:t></w:r>" for word in model_answer.split())
    keys = nbformat.read(course.source("problems-1"), 4).cells
    private = {
        "voting.ipynb.bak": source,
        "#voting.ipynb#": source,
        ".voting.ipynb.swp": b"b0VIM\0\0" + source,
        "old/2026/data.csv": source,
        "voting.py": jupytext.writes(notebook, "py:percent"),
        "voting.html": HTMLExporter().from_notebook_node(notebook)[0],
        "backup.zip": zipped("inner.zip", zipped("voting.ipynb", source)),
        "backup.tgz": tarred(zipped("a", source)),
        "notes.xz": lzma.compress(source),
        "notes.txt": renamed.encode("utf-16"),
        "notes.pdf": pdf(renamed),
        "notes.docx": zipped("word/document.xml", in_word),
        "utils.py": read_exercise("bagging").solutions["oob_error"],
        "mine.py": "def majority_vote(votes):\n    return mode(votes).mode\n",
        "answers.txt": "\n".join(c.source.split("\n")[1] for c in keys if c.id[:7] == "answer_"),
        "seed": course.seed,
        "settings.json": json.dumps({"s": assignment_seed(course.seed, "voting")}),
        "unknown.7z": b"7z\xbc\xaf\x27\x1c",
        "cut-off.zip": zipped("a", source)[:-40],
        ".git/objects/ab": b"x\x01",
        ".ipynb_checkpoints/voting-checkpoint.ipynb": source,
    }
    rng = np.random.default_rng(0)
    table = "\n".join(",".join(map(str, row)) for row in rng.integers(3, size=(2000, 8)))
    np.savez_compressed(arrays := io.BytesIO(), X=rng.normal(size=100))
    given = nbformat.read(course.release("voting"), 4)
    public = {
        "voting.csv": table,
        "data/solutions.csv.gz": gzip.compress(table.encode()),
        "data/arrays.npz": arrays.getvalue(),
        "helpers.py": "import numpy as np\n\ndef counts(x):\n    return np.unique(x)\n",
        "starter.py": jupytext.writes(given, "py:percent"),
        "handout.html": HTMLExporter().from_notebook_node(given)[0],
        "handout.pdf": pdf("Write majority_vote, and hand in your solution by Friday."),
        "empty": "",
    }
    put(course, private | public)
    release(course, "voting")
    assert released(course) == {"voting.ipynb", *public}
    assert set(load_master(course, "voting").files) == set(public)


def test_a_file_that_only_hidden_tests_use_is_graded_with_and_not_released(course):
    path = course.source("voting")
    end = "### END HIDDEN TESTS"
    write(path, path.read_text("utf-8").replace(end, f"open('expected.csv')\\n{end}", 1))
    put(course, {"expected.csv": "1,2"})
    release(course, "voting")
    assert released(course) == {"voting.ipynb"}
    assert list(load_master(course, "voting").files) == ["expected.csv"]


@pytest.mark.parametrize("slip", ["a second notebook", "no markers"])
def test_a_notebook_that_would_give_something_away_is_not_released(course, slip):
    path = course.source("voting")
    if slip == "no markers":
        write(path, path.read_text("utf-8").replace(" HIDDEN TESTS", " HIDDEN"))
    else:
        cells = map(nbformat.v4.new_code_cell, read_exercise("voting").solutions.values())
        nbformat.write(nbformat.v4.new_notebook(cells=list(cells)), path.with_name("mine.ipynb"))
    with pytest.raises(UserError, match="could not release"):
        release(course, "voting")
    assert released(course) == set()


def test_an_older_course_is_told_of_a_leak_and_hands_back_only_pages(graded):
    backup = graded.source("voting").read_text("utf-8")
    for folder in "source/voting", "release/voting", "autograded/101/voting":
        write(graded.root / folder / "solved.html", backup)
    marks = read_marks(graded, "voting")
    assert marks.results[0].score == 80
    assert "But release/voting/solved.html exists" in marks.notes[-1]
    nbgrader(graded.root, "generate_feedback", "voting", "--student=101")
    assert [path.name for path in graded.feedback("voting", "101").glob("*.html")] == [
        "voting.html"
    ]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("exists", [False, True])
def test_a_new_course_is_private_and_its_release_can_be_copied_for_students(tmp_path, exists):
    before = os.umask(0o022)
    try:
        if exists:
            (tmp_path / "new").mkdir()
        course = create_course(tmp_path / "new", ["problems-1"])
    finally:
        os.umask(before)
    assert mode(course.root) == 0o700
    assert mode(course.release("problems-1").parent) == 0o755


@pytest.mark.parametrize(
    ("before", "after"),
    [(0o755, 0o700), (0o777, 0o700), (0o775, 0o770), (0o2755, 0o2750), (0o750, 0o750)],
)
def test_an_older_course_is_closed_to_all_but_a_chosen_group(course, before, after):
    for folder in course.root.glob("*/"):
        folder.chmod(0o755)
    course.root.chmod(before)
    load_config(course.root)
    assert mode(course.root) == after


def test_an_exchange_inside_the_course_stays_open(course):
    (course.root / "exchange/ml/inbound").mkdir(parents=True)
    (course.root / "exchange").chmod(0o777)
    course.root.chmod(0o755)
    make_private(course.root)
    open_to_all = [path for path in course.root.iterdir() if mode(path) & 0o007]
    assert open_to_all == [course.root / "exchange"] and mode(course.root) == 0o755
