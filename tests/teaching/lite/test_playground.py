"""A playground in a browser. Starting Python is slow, so each test that does goes a long way."""

import base64
import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from ensemble_lab._teaching.site.playground.scene import Scene
from tests.teaching.lite.playground import Playground
from tests.teaching.lite.student import Student
from tests.teaching.site.accessibility import serious_findings
from tests.teaching.site.browser import PHONE
from tests.teaching.site.test_playgrounds import run_code

CHAPTER = "book/08-forests.html"
START = Scene("forests", {}).data


def linked(state):
    return "?playground-forests=" + base64.urlsafe_b64encode(json.dumps(state).encode()).decode()


def state_in(link):
    return json.loads(base64.urlsafe_b64decode(urlsplit(link).query.partition("=")[2] + "=="))


def test_nothing_loads_until_the_reader_asks_and_a_failure_leaves_the_picture(student, top):
    student.page.goto(f"{top}/{CHAPTER}{linked({})}")
    names = {urlsplit(url).path.partition("/playground/")[2] for url in student.requests}
    assert names == {"", "playground.css", "start.js"}
    assert not student.outside and not any("/lite/" in url for url in student.requests)
    play = Playground(student.page, "forests")
    for _ in range(2):
        play.part("start").click()
        expect(play.status).to_contain_text("Python did not load from cdn.jsdelivr.net")
    expect(play.root.locator("img")).to_be_visible()


def test_from_disk_the_picture_stays_and_the_page_says_why(student, published):
    student.page.goto((published / CHAPTER).as_uri())
    play = Playground(student.page, "forests")
    expect(play.status).to_contain_text("from disk")
    expect(play.root.get_by_role("button")).to_have_count(0)
    expect(play.root.locator("img")).to_be_visible()


def test_the_chapters_notebook_has_the_picture_and_a_link(published):
    notebook = (published / "book/08-forests.ipynb.js").read_text(encoding="utf-8")
    assert "![A random forest on 100 points." in notebook
    assert f"/{CHAPTER}#playground-forests)" in notebook


def test_a_reader_edits_by_finger_mouse_and_keys_and_takes_the_result_away(browser, hosted):
    student = Student(browser, PHONE)
    page = student.page
    errors = []
    page.on("pageerror", errors.append)
    page.goto(f"{hosted}/{CHAPTER}{linked({'settings': {'trees': 25}, 'step': 7})}")
    play = Playground(page, "forests").start()
    expect(play.part("caption").first).to_have_text("The vote of 7 trees")

    play.drag(play.pixel(START.box(), START.sample[0]), play.pixel(START.box(), (2, 1)))
    play.choose("Add orange")
    page.touchscreen.tap(*play.pixel(START.box(), (-1, 1)))
    for key in "n", "Delete":
        play.board.press(key)
    play.choose("Relabel")
    for key in "n", "Enter":
        play.board.press(key)
    names, printed = run_code(play.code())
    assert len(names["changed"]) == 2 and len(names["erased"]) == 1
    assert names["X"][0] == pytest.approx([2, 1], abs=0.02)
    assert [*names["X"][-1], names["y"][-1]] == pytest.approx([-1, 1, 1], abs=0.02)
    assert all(play.figures()[label] == f"{float(value):.1%}" for label, value in printed.items())
    assert play.root.locator("label[data-vote=blue], label[data-vote=orange]").count() == 25

    play.press("Copy link")
    link = play.status.get_by_role("link").get_attribute("href")
    assert Scene("forests", state_in(link)).code() == play.code()
    assert not serious_findings(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    play.choose("empty")
    expect(play.part("votes")).to_have_text("Add at least one point of each colour.")
    play.press("Undo")
    assert Scene("forests", state_in(link)).code() == play.code()
    assert not errors and not student.outside
    student.context.close()


def test_on_a_slide_it_shares_the_keys_follows_the_speaker_and_reports_a_challenge(student, hosted):
    page = student.page
    page.goto(f"{hosted}/slides/08-forests.html{linked({'seed': '<b>'})}")
    page.wait_for_function("Reveal.isReady()")
    number = page.evaluate("Reveal.getSlides().findIndex((s) => s.querySelector('.playground'))")
    page.evaluate("(number) => Reveal.slide(number)", number)
    play = Playground(page, "forests").start()
    expect(play.status).to_contain_text("The link could not be used: the seed must be")

    play.root.evaluate("""(root) => {
      root.addEventListener("playground-change", (event) => (window.told = event.detail));
      root.addEventListener("task-done", (event) => (window.solved = event.target.dataset.task));
    }""")
    play.choose("none")
    play.choose("25")
    told, code = page.evaluate("window.told"), play.code()
    assert page.evaluate("window.solved") == "challenge-forests-gain"
    play.press("Reset")
    assert play.code() != code
    show = "(root, detail) => root.dispatchEvent(new CustomEvent('playground-show', { detail }))"
    play.root.evaluate(show, told)
    assert play.code() == code

    def slide_after(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("Reveal.getIndices().h")

    play.board.focus()
    assert slide_after("ArrowRight", "n", " ") == number
    assert slide_after("Escape", "ArrowRight") == number + 1
    page.evaluate("(number) => Reveal.slide(number)", number)
    play.choose("Erase")
    expect(play.root.locator(":focus")).to_have_count(0)
    assert slide_after("ArrowRight") == number + 1
