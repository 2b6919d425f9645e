"""A marker decides the typed answers that could not be read, once for the class."""

import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.create import create_course
from ensemble_lab._teaching.classroom.grade.batch import grade_class
from ensemble_lab._teaching.classroom.marking.answer import Conflict
from ensemble_lab._teaching.classroom.marking.assignment import TYPED
from ensemble_lab._teaching.classroom.publish.marks import read_marks
from tests.teaching.classroom.marking import Marker
from tests.teaching.classroom.marking_page import (
    LAPTOP,
    enter,
    press,
    rush,
    serving,
    shows,
    stalled,
)
from tests.teaching.sets.samples import NAME, answered, hand_in, source
from tests.teaching.site.browser import CHROMIUM, Tab, chromium

UNREAD = '"about <b>three</b> in every eight"'


@pytest.fixture
def course(tmp_path):
    """s1 and s2 typed the same words for 1a, and s3 typed others for 2a."""
    (tmp_path / "set.ipynb").write_text(json.dumps(source()), "utf-8")
    course = create_course(tmp_path / "course", sources={NAME: tmp_path / "set.ipynb"})
    for student in "s1", "s2":
        hand_in(course, student, answered(course, a1=UNREAD))
    hand_in(course, "s3", answered(course, a2='"whichever has the most votes"'))
    grade_class(course, NAME, jobs=1)
    return course


def marks(course, cell):
    return [result.marks.get(cell) for result in read_marks(course, NAME).results]


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")
def test_one_key_decides_an_entry_and_it_can_be_undone_or_changed(course):
    with serving(course, NAME) as address, chromium() as browser:
        tab = Tab(browser, LAPTOP)
        page = tab.open(address)
        expect(page.locator("#answer")).to_contain_text(UNREAD.strip('"'))
        expect(page.locator("#answer-notes")).to_contain_text("2 students typed this")
        expect(page.locator("#words")).to_contain_text("What share votes for it?")
        expect(page.locator(".key")).to_contain_text("0.375")
        assert Axe().run(page).response["violations"] == []
        with stalled(page):
            rush(page, "y", "n", "0")
        shows(page, 0, out_of=1)
        assert page.evaluate("document.querySelector('#words img').alt") == 'Three "bars"'
        assert (marks(course, "test_1a"), marks(course, "test_2a")) == ([2, 2, 2], [1, 1, 0])
        press(page, "u", "u")
        shows(page, "–", out_of=2)
        assert (marks(course, "test_1a"), marks(course, "test_2a")[2]) == ([None, None, 2], None)
        press(page, "y", "n")
        enter(page, "l", "eight")
        press(page, "0")
        shows(page, 0, out_of=2)
    assert (marks(course, "test_1a"), tab.errors) == ([0, 0, 2], [])


def test_a_decision_is_refused_if_it_is_partial_or_the_entry_has_changed(course):
    first, second = (Marker(course, tab, TYPED, NAME) for tab in "ab")
    assert first.move()["name"] == "s1, s2"
    with pytest.raises(UserError, match="all of its points or none"):
        first.give(adjustment="1")
    second.move("stay", first.answer["id"])
    first.give(adjustment="2")
    with pytest.raises(Conflict):
        second.give()
    first.move()
    hand_in(course, "s3", answered(course))
    with pytest.raises(Conflict):
        first.give()
    grade_class(course, NAME, jobs=1)
    with pytest.raises(UserError, match="is gone"):
        first.give()
    assert first.move() is None
