"""A student's way through the site, in Chromium. Starting Python is slow, so tests are long."""

import json
import re

import nbformat
import pytest
from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL

from ensemble_lab._grader.assignments.exercise import read_exercise
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.records import read_record
from ensemble_lab.cli import main
from tests.grader.notebooks import wrong
from tests.teaching.lite.student import served
from tests.teaching.site.browser import INSECURE_HOST

RIGHT = read_exercise("voting").solutions
VOTE, CHECK_VOTE = "def majority_vote", 'check("voting", "majority_vote"'
# matplotlib cannot be had here, so the pictures alone are stood in for.
EXPLORER = """\
from unittest.mock import Mock
from ensemble_lab.viz._explorer import Control, _display_live
frames = Mock(controls={"n": Control("Members", [1, 3, 5])})
frames.at = lambda setting: ([], f"Frame {setting[0]}", [])
frames.html = lambda pictures, caption: caption
_display_live(frames, "", "")"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("term") / "course"
    return create_course(folder, ["voting", "problems-1"], "https://example.org/book")


def graded(course, name, **files):
    """The record of each student's file."""
    for who, path in files.items():
        course.submitted(name, who).mkdir(parents=True)
        path.rename(course.submitted(name, who) / path.name)
    assert main(["grade", name, "--course", str(course.root), "--jobs", "1"]) == 0
    return {who: read_record(course, name, who) for who in files}


def run_from_book(student, top, page="assignments"):
    student.page.goto(f"{top}/book/{page}.html")
    student.page.get_by_role("link", name="Run in your browser").first.click()


def asked_for_matplotlib(student):
    return any("/matplotlib-" in url for url in student.requests)


def test_a_student_mends_a_mistake_reloads_and_hands_in(student, hosted, course, tmp_path):
    page = student.page
    page.goto(f"{hosted}/book/assignments.html")
    untouched = student.download(page.get_by_role("link", name="Download voting"), tmp_path / "a")
    run_from_book(student, hosted)
    student.sees("#course-storage", "in this browser")
    student.wait_for_python()
    assert re.search(r"step \d of 3", student.said_about_python())

    assert student.run("import datasets, viz") == ""
    student.type(VOTE, wrong("voting", "majority_vote", "strings-cut-short"))
    student.run(VOTE)
    said = student.run(CHECK_VOTE)
    assert "4 of 5 criteria met" in said and "cut short" in said
    assert f"{hosted}/book/03-combining.html#majority-voting" in said
    student.type(VOTE, RIGHT["majority_vote"])
    student.run(VOTE)
    assert "5 of 5 criteria met" in student.run(CHECK_VOTE)
    assert not asked_for_matplotlib(student)
    student.type("def weighted_vote", wrong("voting", "weighted_vote", "changed-input"))

    student.wait_until_saved()
    page.reload()
    student.wait_for_python()
    said = student.run("check_notebook")
    assert not asked_for_matplotlib(student)  # No experiment gets as far as its plot yet.
    assert "repaired" not in said and "did not finish" not in said
    promised = {name: int(share) for name, share in re.findall(r"(?m)^(\w+) +(\d+)%", said)}
    assert promised["majority_vote"] == 100 and 0 < promised["weighted_vote"] < 100
    file = student.download(page.get_by_role("button", name="to hand in"), tmp_path / "b")
    nbformat.validate(notebook := nbformat.read(file, 4))
    assert file.name == "voting.ipynb" and notebook.metadata.kernelspec.name == "python3"
    assert not student.outside

    records = graded(course, "voting", browser=file, site=untouched)
    marks = records["browser"].questions
    assert {name: round(100 * marks[f"test_{name}"].verdict.fraction) for name in RIGHT} == promised
    for record in records.values():
        assert record.graded and not record.flags and not record.repairs


def test_a_released_problem_set_and_a_widget_work_on_a_plain_http_host(
    student, hosted, course, tmp_path
):
    """Such a host gets no service worker, so Python cannot read the browser's files."""
    page = student.page
    page.goto(f"{hosted.replace('127.0.0.1', INSECURE_HOST)}/book/assignments.html")
    page.get_by_role("link", name="your notebooks in this browser").click()
    student.upload(course.release("problems-1"))
    student.wait_for_python()
    student.type("answer_1a =", 'answer_1a = "1"')
    student.run("answer_1a =")
    assert "1a: read as 1" in student.run('check_answer("problems-1", "1a"')
    assert re.search(r"1a +read as 1", student.run("check_notebook"))
    file = student.download(page.get_by_role("button", name="to hand in"), tmp_path)
    record = graded(course, "problems-1", browser=file)["browser"]
    assert record.questions["test_1a"].verdict.answered and not record.flags + record.repairs

    student.type("answer_1a =", EXPLORER)
    student.run("_display_live")
    student.sees(".explorer", "Frame 0")
    page.locator(".explorer [role=slider]").press("ArrowRight")
    student.sees(".explorer", "Frame 1")
    assert not student.outside


def test_only_the_click_asks_the_cdn_and_work_is_safe_without_it(
    student, published, course, tmp_path
):
    page = student.page
    with served(published) as top:
        page.goto(f"{top}/book/01-crowds.html")
        page.goto(f"{top}/book/assignments.html")
        assert not student.outside and not [url for url in student.requests if "/lite/" in url]
        run_from_book(student, top)
        student.sees("#course-python", "Python could not be loaded from cdn.jsdelivr.net")
        student.sees("#course-python", "Check your connection")
        assert {url.rpartition("/")[0] for url in student.outside} == {PYODIDE_CDN_URL}

        student.type(VOTE, "mine = 1")
        student.press("Get a fresh copy")
        student.sees("#course-notice", "kept as voting-earlier-1.ipynb")
        student.type(VOTE, "mine = 2")

        (tmp_path / "voting.ipynb").write_text('{"cells": [{"cell_', encoding="utf-8")
        student.upload(tmp_path / "voting.ipynb")
        student.sees("#course-notice", "Nothing was uploaded: voting.ipynb is cut off")
        (tmp_path / "voting.ipynb").write_text(
            course.release("voting").read_text("utf-8"), encoding="utf-8-sig", newline="\r\n"
        )
        student.upload(tmp_path / "voting.ipynb")
        student.sees("#course-notice", "kept as voting-earlier-2.ipynb")
        student.cell("https://example.org/book").wait_for()

        for number in 1, 2:
            name = f"voting-earlier-{number}.ipynb"
            page.locator(".jp-DirListing-item", has_text=name).dblclick()
            student.cell(f"mine = {number}").wait_for()
            file = student.download(student.button("Download"), tmp_path)
            assert file.name == name and f"mine = {number}" in json.dumps(nbformat.read(file, 4))

        student.wait_until_saved()
        student.page = student.context.new_page()
        student.page.goto(page.url)
        student.cell("mine = 2").wait_for()
        page.get_by_text("opened in another tab, so it is closed here").wait_for()

        run_from_book(student, top, "01-crowds")
        student.sees(".jp-NotebookPanel", "This is a chapter of Ensemble Lab")


def test_from_disk_the_page_says_what_to_do(student, published):
    run_from_book(student, published.as_uri())
    student.page.get_by_role("heading", name="cannot run notebooks").wait_for()
    student.page.get_by_role("link", name="run it on your own computer").click()
    student.sees("#on-your-own-computer", "pip install")
    assert not student.outside
