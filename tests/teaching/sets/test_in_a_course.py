"""A problem set from its release to its export."""

import csv
import json
import logging
import zipfile
from dataclasses import replace

import pytest
from nbgrader.auth import Authenticator
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import PACKAGE
from ensemble_lab._teaching.classroom import create, master
from ensemble_lab._teaching.classroom.folder import SEED_FILE
from ensemble_lab._teaching.classroom.grade import confinement
from ensemble_lab._teaching.classroom.grade.gradescope import grade_upload
from ensemble_lab._teaching.classroom.publish.feedback import feedback_page
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab._teaching.problems import bank
from ensemble_lab._teaching.sets.drawing import draw_problems
from ensemble_lab.cli import main
from tests.corpus.synthetic import write_class
from tests.promises.test_stored_courses import course as frozen  # noqa: F401
from tests.teaching.grading.samples import cell, code, edit, insert_after, snapshot
from tests.teaching.sets import samples
from tests.teaching.sets.samples import NAME, POINTS, answered, hand_in


def scores(course, name=NAME):
    return {result.person.id: result.score for result in read_marks(course, name).results}


def flags(course, student):
    return [(flag.id, flag.cell) for flag in read_record(course, NAME, student).flags]


def page(course, student):
    marks = read_marks(course, NAME)
    [result] = [each for each in marks.results if each.person.id == student]
    return feedback_page(course, marks, result)


def rewrite_source(course, change):
    notebook = json.loads(course.source(NAME).read_bytes())
    change(notebook)
    course.source(NAME).write_text(json.dumps(notebook), "utf-8")


def edit_key(course, old, new, test="test_1a"):
    def change(notebook):
        text = "".join(cell(notebook, test)["source"])
        assert old in text
        cell(notebook, test)["source"] = text.replace(old, new)

    rewrite_source(course, change)


def test_what_is_released_does_not_depend_on_the_key(course):
    before = course.release(NAME).read_bytes()
    assert [path.name for path in course.release(NAME).parent.iterdir()] == [f"{NAME}.ipynb"]
    assert cell(json.loads(before), "answer_1a")["source"] == ['answer_1a = ""']
    for secret in "0.375", "0.625", "1250", samples.WORKING, "Expand the square", course.seed:
        assert secret.encode() not in before
    edit(course.source(NAME), "0.375", "0.111")
    edit(course.source(NAME), "Expand the square", "Guess")
    create.release(course, NAME)
    assert course.release(NAME).read_bytes() == before
    sources = [[c["source"] for c in json.loads(before)["cells"]]]
    sources.append(
        [c.source.splitlines(True) for c in master.load_master(course, NAME).released.cells]
    )
    assert sources[0] == sources[1]


def test_a_key_outside_the_hidden_tests_is_not_released(course, lab):
    edit_key(course, "### BEGIN HIDDEN TESTS", "")
    edit_key(course, "### END HIDDEN TESTS", "")
    with pytest.raises(UserError):
        create.release(course, NAME)
    assert not course.release(NAME).exists()
    assert "the key in test_1a is outside the hidden tests" in lab("points", status=2)


def test_a_class_is_marked_from_the_text_and_none_of_its_code_runs(course, lab, monkeypatch):
    monkeypatch.setattr(confinement, "sys", type("Windows", (), {"platform": "win32"}))
    trace = course.root / "it ran"
    busy = code(f"open({str(trace)!r}, 'w')\nwhile True: pass")
    bare = [{"cell_type": c["cell_type"], "source": c["source"]} for c in answered(course)["cells"]]
    without_check = answered(course)
    without_check["cells"].remove(cell(without_check, "test_1a"))
    in_a_copy = answered(course, a1='""')
    copy = cell(in_a_copy, "test_1a")
    copy = copy | {"source": f"answer_1a = 3/8\n{copy['source']}"}
    work = {
        "in-a-copy-of-the-check": (insert_after(in_a_copy, "answer_1a", copy), 4),
        "right": (answered(course), 4),
        "habits": (answered(course, a1="0,375", b1="1,250", a2="b"), 4),
        "broken": (answered(course, a1="(((", b1="1250\n  x = if"), 2),
        "busy": (insert_after(answered(course), "text-1", busy), 4),
        "mistaken": (answered(course, a1="5/8", a2="A"), 1),
        "blank": (json.loads(course.release(NAME).read_bytes()), 0),
        "elsewhere": (insert_after(answered(course, a1='""'), "test_2a", code("answer_1a=3/8")), 4),
        "twice": (insert_after(answered(course, a1="0.5"), "test_2a", code("answer_1a=3/8")), 2),
        "bare": ({"cells": bare}, 4),
        "without-check": (without_check, 4),
    }
    for student, (notebook, _) in work.items():
        hand_in(course, student, notebook)
    said = lab("grade")
    assert scores(course) == {student: score for student, (_, score) in work.items()}
    assert not trace.exists() and "No student code is run" in said and "WARNING" not in said
    waiting = {student: read_record(course, NAME, student).waiting for student in work}
    assert {student for student in work if waiting[student]} == {"broken", "twice"}
    assert "Typed answers that wait for a marker: 2" in said
    assert "0 new or changed" in lab("grade")


def test_answers_to_other_problems_are_not_marked_wrong(course, lab):
    hand_in(course, "other-set", samples.source("problems-2"))
    hand_in(course, "last-year", samples.source(votes=2))
    said = lab("grade")
    assert "another assignment, 'problems-2'" in said and "which has other numbers" in said
    assert scores(course) == {"last-year": None, "other-set": None}


def test_feedback_names_the_mistake_and_the_report_accuses_nobody(course, lab):
    shared = code(PACKAGE.joinpath("trees", "growing.py").read_text("utf-8"))
    for student in "s1", "s2":
        notebook = answered(course, a1="5/8", b1='"<script>x</script>"', a2="A")
        hand_in(course, student, insert_after(notebook, "text-1", shared))
    hand_in(course, "s3", answered(course, a1="0.38"))
    hand_in(course, "s4", answered(course, a1="37.5"))
    lab("grade")
    first = page(course, "s1")
    for words in "3 of 8 vote", "share of the votes against", samples.WORKING, "y has most":
        assert words in first
    assert "<mfrac>" in first and "Weighted voting" in first and "data:image/svg+xml" in first
    assert "<script" not in first and "$" not in first
    assert "fewer decimal places" in page(course, "s3") and "% sign" in page(course, "s4")
    lab("report")
    report = (course.root / "reports" / f"{NAME}.html").read_text("utf-8")
    assert "share of the votes against" in report and "Weighted voting" in report
    assert "no evidence of copying" in report and "Close to" not in report
    assert "without confinement" not in report and "<script" not in report


def test_points_and_the_key_can_be_changed_after_grading(course, lab):
    hand_in(course, "s1", answered(course))
    hand_in(course, "s2", answered(course, a1="0.4"))
    lab("grade")
    lab("points", "1a", 5)
    assert scores(course) == {"s1": 7, "s2": 2}
    assert b'answer_1a = \\"\\"' in course.release(NAME).read_bytes()
    edit_key(course, '"also_accept": []', '"also_accept": [0.4]')
    assert scores(course) == {"s1": None, "s2": None}
    lab("grade")
    assert scores(course) == {"s1": 7, "s2": 7}
    edit_key(course, '"answer": 0.375', '"answer": 0.5')
    assert "fail these tests" in lab("grade")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"answer": 0.375', '"answer": "0.375"', "a number without quotes"),
        ('"answer": 0.375', '"answer": 3/8', "written out"),
        ('"answer": 0.375', '"answer": 0,375', "not valid Python"),
        ('"answer"', '"answers"', "these entries, and no others"),
        ('"also_accept": []', '"also_accept": 0.4', "must be lists"),
        ('"format": 1', '"format": 2', "upgrade ensemble-lab"),
        ("### END", "assert answer_1a\n### END", "would not be run"),
        ('"1a"', '"9z"', "no answer cell answer_9z"),
    ],
)
def test_a_key_that_was_edited_badly_is_refused(course, lab, old, new, said):
    edit_key(course, old, new)
    words = lab("points", status=2)
    assert said in words and "test_1a" in words


def test_an_instructors_own_question_in_code_is_run(course, lab):
    answer = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    test = code("assert double(2) == 4", "test_double", grade=True, locked=True, points=3)
    added = code(answer, "double", solution=True), test
    rewrite_source(course, lambda notebook: insert_after(notebook, "test_1a", *added))
    create.release(course, NAME)
    notebook = answered(course, a1="37.5%")
    cell(notebook, "double")["source"] = "def double(x): return x + x"
    hand_in(course, "s1", notebook)
    lab("grade")
    assert scores(course) == {"s1": 7} and not flags(course, "s1")


def test_from_canvas_and_back(course, lab, tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr(f"one_11_501_{NAME}.ipynb", json.dumps(answered(course)))
        archive.writestr(f"two_12_502_{NAME}-1.ipynb", json.dumps(answered(course, a2="A")))
    sheet = tmp_path / "canvas.csv"
    sheet.write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Problem Set 1 (7),Problem Set 2 (8)\n"
        "Points Possible,,,,,7,7\nOne,11,s1,s1,A,,\nTwo,12,s2,s2,A,,\n"
    )
    lab("collect", tmp_path / "download.zip", "--roster", sheet)
    assert "0 repaired" in lab("grade")
    lab("export", "--sheet", sheet)
    [upload] = (course.root / "exports" / NAME).glob("canvas*.csv")
    rows = csv.DictReader(upload.read_text("utf-8-sig").splitlines())
    assert [row["Problem Set 1 (7)"] for row in rows] == ["7", "4", "3"]


def test_through_nbgraders_exchange_and_autograde(course, tmp_path, monkeypatch):
    config = master.load_config(course.root)
    config.CourseDirectory.course_id = "ensembles"
    config.Exchange.root = str(tmp_path / "exchange")
    config.Exchange.cache = str(tmp_path / "cache")
    folders = CourseDirectory(config=config, assignment_id=NAME)
    home = tmp_path / "home"
    for folder in home, tmp_path / "exchange":
        folder.mkdir()

    def exchange(step, folder):
        monkeypatch.chdir(folder)
        make = getattr(ExchangeFactory(config=config), step)
        make(coursedir=folders, authenticator=Authenticator(), config=config).start()

    exchange("ReleaseAssignment", course.root)
    exchange("FetchAssignment", home)
    (home / NAME / f"{NAME}.ipynb").write_text(json.dumps(answered(course, a1="5/8")), "utf-8")
    exchange("Submit", home)
    exchange("Collect", course.root)
    for step in Autograde, GenerateFeedback:
        step(coursedir=folders, config=config, log=logging.getLogger()).start()
    assert list(scores(course).values()) == [2]
    exchange("ReleaseFeedback", course.root)
    exchange("FetchFeedback", home)
    [fetched] = home.glob(f"{NAME}/feedback/*/*.html")
    assert "share of the votes against" in fetched.read_text("utf-8")


def test_gradescope_gives_the_same_marks_and_holds_the_key_back(course, lab, tmp_path):
    lab("export", "--gradescope")
    with zipfile.ZipFile(course.root / "exports" / NAME / "gradescope-autograder.zip") as archive:
        own = [name for name in archive.namelist() if not name.startswith("lib/")]
        archive.extractall(tmp_path / "source", own)
    (tmp_path / "submission").mkdir()
    (tmp_path / "submission/mine.ipynb").write_text(json.dumps(answered(course, a1="1")), "utf-8")
    results = grade_upload(tmp_path, NAME, "no-such-account")
    assert {f"test_{t['name']}": t["score"] for t in results["tests"]} == POINTS | {"test_1a": 0}
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert "0.375" not in results["output"]


def test_add_needs_the_seed(course, capsys):
    (course.root / SEED_FILE).write_text("\n")
    assert main(["add", "problems-2", "--course", str(course.root)]) == 2
    assert "missing or empty" in capsys.readouterr().err and course.assignments() == [NAME]


def test_the_first_releases_course_takes_a_set_that_no_upgrade_changes(frozen, monkeypatch):  # noqa: F811
    before = snapshot(frozen.root)
    del before[frozen.root / "gradebook.db"]
    assert main(["add", NAME]) == 0
    assert before.items() <= snapshot(frozen.root).items()
    assert list(scores(frozen, "voting").values()) == [86, 60, None]
    write_class(frozen, NAME, 2)

    def graded():
        create.release(frozen, NAME)
        assert main(["grade", NAME, "--force"]) == 0
        files = frozen.source(NAME).read_bytes(), frozen.release(NAME).read_bytes()
        return files, scores(frozen), page(frozen, "student-002")

    first = graded()
    assert first[1]["student-001"] > first[1]["student-002"]
    problems = draw_problems(NAME, frozen.seed)

    def changed(generator):
        def write(rng, draft):
            rng.random(5)
            generator.write(rng, draft)

        return replace(generator, write=write)

    later = {id: changed(each) for id, each in bank._by_id().items()}
    monkeypatch.setattr(bank, "_by_id", lambda: later)
    monkeypatch.setattr(master, "package_digest", lambda: "a later release")
    assert draw_problems(NAME, frozen.seed) != problems
    assert graded() == first
