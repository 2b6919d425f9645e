"""`ensemble-lab mark` as a command, and its page in a browser, by keyboard alone."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ensemble_lab._grader.assignments.exercise import read_exercise
from tests.teaching.classroom.marking import FIRST, PIXEL, SECOND, hand_in
from tests.teaching.classroom.marking_page import LAPTOP, enter, press, serving, shows
from tests.teaching.classroom.samples import MARKUP, exported, hand_mark
from tests.teaching.site.browser import CHROMIUM, Tab, chromium

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

[MODEL] = [b.text.split("\n")[0] for b in read_exercise("voting").blocks if b.id == FIRST]


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@contextmanager
def marking(course, port=0, env=None):
    """The command's process and its address. It is killed, so it has no chance to tidy up."""
    command = [sys.executable, "-m", "ensemble_lab", "mark", "voting"]
    command += ["--course", course.root, "--port", str(port), *([] if env else ["--no-browser"])]
    with psutil.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=env) as process:
        try:
            assert "Answers left to mark" in process.stdout.readline()
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def status(address, path, token=None):
    connection = HTTPConnection(urlsplit(address).netloc)
    if token is None:
        connection.request("GET", path)
    else:
        connection.request("POST", path, json.dumps({}), {"Authorization": f"token {token}"})
    found = connection.getresponse().status
    connection.close()
    return found


def test_a_class_is_marked_by_keyboard_through_a_change_of_rubric_and_a_kill(graded, lab, browser):
    answers = {"s1": f"One. {MODEL}", "s2": "Two $x^2$ ![](attachment:image.png)", "s3": "Три."}
    hand_in(graded, answers, PIXEL)
    tab = Tab(browser, LAPTOP)
    with marking(graded) as (process, address):
        listening = [each for each in process.net_connections() if each.status == "LISTEN"]
        assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
        assert status(address, "/") == status(address, "/api/open", "wrong") == 403
        page = tab.open(address)
        for left in 4, 3, 2, 1:
            expect(page.locator("#left")).to_contain_text(f"{left} left of 6")
            assert not any(name in page.inner_text("main") for name in ("s1", "Student"))
            answer = page.inner_text("#answer")
            if answer.startswith("One."):
                for part in "#answer-box", "#controls":
                    expect(page.locator(part)).to_be_in_viewport(ratio=1)
                press(page, "y", "5")
                shows(page, 9)
                assert [v["id"] for v in Axe().run(page).response["violations"]] == []
            elif answer.startswith("Two"):
                assert page.evaluate("document.querySelector('#answer img').width")
                assert page.locator("#answer msup").count() == 1
                press(page, "1", "Shift+Digit2", "f")
                enter(page, "a", "7;5")
                expect(page.locator("#problem")).to_contain_text("“7;5” is not a number")
                press(page, "Escape")
                enter(page, "a", "0,5")
                enter(page, "c", "Say why, in 1 line.")
                shows(page, 3.5)
            elif answer == "Три.":
                press(page, "2", "3", "n", "u")
                shows(page, 3)
            else:
                assert (answer, page.title()) == (MARKUP, "Marking voting")
                press(page, "0")
                shows(page, 0)
            press(page, "n")
        expect(page.locator("#done")).to_contain_text("This question is marked")
        press(page, "e", "Tab", "Tab", "Tab")
        page.keyboard.type("1,5")
        press(page, "Enter")
        expect(page.locator("#message")).to_contain_text("Marks changed: 3.")
        press(page, "w")
        enter(page, "l", "s3")
        enter(page, "r", "why")
        shows(page, 1.5)
        press(page, "q", "ArrowDown", "Enter", "1", "2")
        shows(page, 5)
    with marking(graded) as (_, address):
        page = tab.open(address)
        expect(page.locator("#done")).to_contain_text("No answer is left")
        press(page, "g")
        shows(page, 3)
        expect(page.locator("#comment")).to_have_value("Say why, in 1 line.")
    assert tab.outside == []
    assert [url.rpartition("/")[2] for url in tab.errors] == ["save"]  # of "7;5"
    lab("export")
    rows = exported(graded)
    assert [rows[student]["score"] for student in answers] == ["87.5", "83", "81.5"]
    assert (rows["102"][FIRST], rows["102"][SECOND], rows["102"]["status"]) == ("0", "5", "marked")
    assert rows["s3"]["comments"] == f"{FIRST}: Say why, in 1 line."


def test_the_browser_is_started_without_the_token(graded, browser, tmp_path):
    home, seen = tmp_path / "home", tmp_path / "seen"
    home.mkdir()
    program = tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$@" > "{seen}.part" && mv "{seen}.part" "{seen}"\n')
    program.chmod(0o700)
    with marking(graded, env=os.environ | {"BROWSER": str(program), "HOME": str(home)}) as started:
        page = Tab(browser, LAPTOP).page
        while not seen.exists() and started[0].poll() is None:
            page.wait_for_timeout(50)
        [file] = home.glob("*/*.html")
        assert seen.read_text().split() == [file.as_uri()]
        assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
        page.goto(file.as_uri())
        expect(page.locator("#answer")).to_have_text(MARKUP)
        assert not file.parent.exists()


def test_a_number_typed_during_a_slow_save_is_refused_once(graded, browser):
    tab = Tab(browser, LAPTOP)
    with serving(graded) as address:
        page = tab.open(address)
        held = []
        page.route("**/api/save", lambda route: route.continue_() if held else held.append(route))
        with page.expect_request("**/api/save"):
            press(page, "1")
        enter(page, "a", "7;5")
        held[0].continue_()
        expect(page.locator("#problem")).to_contain_text("“7;5” is not a number")
        press(page, "Escape")
        shows(page, 2)
        press(page, "n")  # This waits for every save.
        expect(page.locator("#problem")).to_be_hidden()
    assert len(tab.errors) == 1


def test_a_failed_save_is_shown_and_loses_no_typing(graded, lab, browser):
    hand_in(graded, {"s1": "One."})
    tab = Tab(browser, LAPTOP)
    with marking(graded) as (_, address):
        waiting = tab.open(address)
        press(waiting)
        closed = tab.context.new_page()
        closed.goto(address)
        press(closed)
        assert {page.inner_text("#answer") for page in (waiting, closed)} == {"One.", MARKUP}
    for page in waiting, closed:
        press(page, "1")
        enter(page, "c", "Typed with no server.")
        press(page, "n")
        expect(page.locator("#problem")).to_contain_text("Not saved")
        expect(page.locator("#comment")).to_have_value("Typed with no server.")
        press(page, "Escape")  # This gives up the move to the next answer.
    closed.close()
    while len(waiting.evaluate("navigator.locks.query()")["held"]) > 1:
        waiting.wait_for_timeout(50)  # The closed tab has not let go of its lock yet.
    with marking(graded, urlsplit(address).port) as (_, address):
        reopened = tab.context.new_page()
        reopened.goto(address)
        for page in waiting, reopened:
            shows(page, 2)
            expect(page.locator("#problem")).to_be_hidden()

        students = {"One.": "s1", MARKUP: "102"}
        for page, choice, mark in (waiting, "t", 8), (reopened, "m", 5):
            hand_mark(graded, students[page.inner_text("#answer")], FIRST, 8)
            press(page, "2")
            expect(page.locator("#problem")).to_contain_text("The gradebook has the mark 8")
            press(page, choice)
            shows(page, mark)
    lab("export")
    rows = [exported(graded)[student] for student in ("s1", "102")]
    assert sorted(row[FIRST] for row in rows) == ["5", "8"]
    assert all(row["comments"].endswith("Typed with no server.") for row in rows)
