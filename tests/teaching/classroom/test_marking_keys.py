"""The marking page loses no key to a slow server, and no work to a second marker."""

import pytest
from playwright.sync_api import expect

from tests.teaching.classroom.marking import Marker, hand_in
from tests.teaching.classroom.marking_page import (
    LAPTOP,
    enter,
    press,
    rush,
    serving,
    shows,
    stalled,
)
from tests.teaching.site.browser import CHROMIUM, Tab, chromium

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(graded, browser):
    """It has the first of three answers open. The items have 2, 3, 2, 2 and 1 points."""
    hand_in(graded, {"s1": "One.", "s2": "Two."})
    tab = Tab(browser, LAPTOP)
    with serving(graded) as address:
        press(tab.open(address))
        yield tab.page
        tab.context.close()
    assert [error for error in tab.errors if "/api/" not in error] == []


@pytest.fixture
def other(graded, page):
    """A second marker, who has the page's answer open."""
    marker = Marker(graded, "other")
    marker.move("stay", page.url.rpartition("answer=")[2])
    return marker


def stored(marker):
    """The mark and the comment of each of the three answers, in the page's order."""
    rows = marker.ask("answers")["answers"]
    wanted = [row["id"] for row in rows if row["status"] in ("marked", "unmarked")]
    answers = [marker.ask("open", answer=id, move="stay")["answer"] for id in wanted]
    marker.ask("hold")
    return [(answer["mark"], answer["state"]["comment"]) for answer in answers]


def test_keys_do_the_same_when_the_server_has_answered_none_of_them(page, graded):
    with stalled(page):
        rush(page, "1", "n", "c", ["Say why, on your 2 runz"], "Backspace", ["s. "])
        page.keyboard.insert_text("Ещё раз")  # As an input method or a paste gives it.
        rush(page, "Shift+Enter", ["yes no"], "Control+Backspace", "Home", ["Oh "], "Escape")
        rush(page, "2", "Shift+Digit1", "a", ["-0,5"], "Enter", "n", "y", "5", "5", "u")
        rush(page, "r", ["why"], "Enter", "e", "Tab", "Tab", "Tab", ["1"], "Enter", "b", "f")
        expect(page.locator("#work")).to_have_css("opacity", "0.15")
    expect(page.locator("#flag")).to_be_visible()
    shows(page, 1.5)
    line = "Say why, on your 2 runs. Ещё раз"
    assert stored(Marker(graded)) == [("2", ""), ("1.5", f"{line}\nOh yes "), ("7", line)]


def test_keys_wait_for_a_server_that_fails_and_a_lost_reply_is_no_conflict(page, graded):
    page.route("**/api/save", lambda route: (route.fetch(), route.abort()), times=1)
    rush(page, "1", "n")
    expect(page.locator("#problem")).to_contain_text("Not saved")
    rush(page, "c", ["Any yes"], "Escape", "2")
    shows(page, 3)
    assert stored(Marker(graded))[:2] == [("2", ""), ("3", "Any yes")]
    press(page, "u", "u", "u")
    shows(page, "–")


def test_keys_for_an_answer_that_never_opened_are_shown_and_not_carried_out(page, other):
    other.give(2)
    rush(page, "1", "n", "c", ["my try"], "Enter", "y")
    expect(page.locator("#stopped")).to_be_visible()
    press(page, "Escape", "Escape")
    expect(page.locator("#unused-keys")).to_have_text("cmy try⏎y")
    press(page, "t")
    other.ask("hold")
    rush(page, "n", "0", "n", "0", "n", "c", ["no, y"])  # No answer is left to comment on.
    expect(page.locator("#unused-keys")).to_contain_text("no, y")
    assert stored(other) == [("3", ""), ("0", ""), ("0", "")]


def test_an_undo_leaves_what_another_marker_did_since(page, other):
    press(page, "1")
    shows(page, 2)
    other.move("stay")
    other.give(2)
    other.save(comment="Theirs.")
    press(page, "f")  # This clashes with nothing, and is saved.
    shows(page, 3)
    press(page, "3", "u", "u", "u")
    expect(page.locator("#message")).to_contain_text("another marker has changed the mark")
    assert not other.move("stay")["state"]["flagged"]
    assert stored(other)[0] == ("3", "Theirs.")


def test_a_clash_is_about_one_part_and_either_choice_can_be_undone(page, other):
    other.give(2)
    with stalled(page):
        rush(page, "1", "c", ["Mine."], "Enter")
    expect(page.locator("#conflict")).to_be_visible()
    press(page, "t")
    shows(page, 3)
    assert stored(other)[0] == ("3", "Mine.")
    press(page, "u")
    expect(page.locator("#conflict")).to_be_visible()
    press(page, "m")
    shows(page, 2)
    press(page, "u")
    shows(page, 3)


def test_two_markers_edit_one_rubric(page, other):
    def points():
        other.move("stay")
        return [item["points"] for item in other.items]

    press(page, "e")
    other.edit_item(2, points="1")
    rush(page, ["4"], "Enter")
    expect(page.locator("#message")).to_contain_text("The rubric is saved")
    assert points() == ["4", "1", "2", "2", "1"]
    other.edit_item(1, words="Their words.")
    press(page, "u")
    assert (points(), other.items[0]["words"]) == (["2", "1", "2", "2", "1"], "Their words.")

    press(page, "e")
    other.edit_item(1, points="3")
    page.click("#editor-add")
    rush(page, ["1"], "Tab", ["A new item."])
    page.locator("#editor-rows input").first.fill("5")
    press(page, "Enter")
    expect(page.locator("#editor-problem")).to_contain_text("now reads “3: Their words.”")
    press(page, "Enter")
    assert points() == ["5", "1", "2", "2", "1", "1"]
    other.give(6)
    press(page, "u")
    expect(page.locator("#message")).to_contain_text("another marker has given the item")
    assert other.move("stay")["mark"] == "1"


def test_a_number_typed_ahead_is_not_used_on_a_renumbered_rubric(page, other):
    other.edit(other.items[1:])
    with stalled(page):
        rush(page, "2", "n", "2")
    expect(page.locator("#unused-keys")).to_have_text("2")
    assert stored(other)[:2] == [("3", ""), ("", "")]


def test_work_that_changes_is_shown_before_it_is_marked_and_its_comment_is_old(page, graded):
    press(page, "w")
    enter(page, "l", "s1")
    press(page, "1")
    enter(page, "c", "Say why.")
    shows(page, 2)
    hand_in(graded, {"s1": "Other words."})
    press(page, "2")
    expect(page.locator("#problem")).to_contain_text("the student's work")
    expect(page.locator("#answer")).to_have_text("Other words.")
    press(page, "t")
    shows(page, "–")
    expect(page.locator("#old-comment")).to_be_visible()
    press(page, "k")
    shows(page, 2)
    expect(page.locator("#old-comment")).to_be_hidden()
    press(page, "u")
    shows(page, "–")
    expect(page.locator("#keep")).to_contain_text("Keep the mark and the comment")


def test_a_draft_that_an_earlier_release_kept_in_the_browser_is_offered(page, other):
    state = {"marked": False, "items": {}, "adjustment": "", "typed": None, "outdated": False}
    state |= {"comment": "Typed before the upgrade.", "flagged": False}
    draft = {"question": other.question, "version": "0" * 16, "state": state, "tab": "closed"}
    key = page.get_attribute("html", "data-key")
    name = f"ensemble-lab-mark-1:{key}:draft:{other.answer['id']}"
    page.evaluate("([name, draft]) => localStorage[name] = JSON.stringify(draft)", [name, draft])
    page.reload()
    press(page, "m")
    shows(page, "–")
    assert stored(other)[0] == ("", state["comment"])


def test_edits_to_a_rubric_outlast_esc_and_the_tab(page):
    press(page, "e", "Tab")
    rush(page, "Control+a", ["Better words."], "Escape")
    expect(page.locator("#rubric-notes")).to_contain_text("not saved yet")
    page.reload()
    enter(page, "e", "")
    expect(page.locator("#items li").first).to_contain_text("Better words.")
    press(page, "e", "7")
    page.click("#editor-discard")
    press(page, "e")
    expect(page.locator("#editor-rows input").first).to_have_value("2")
