"""A small deck, as a lecturer presents and prints it, and as a student reads it on a phone."""

import re

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from ensemble_lab._grader.folders import content_root
from ensemble_lab._teaching.site.slides import write_deck
from tests.teaching.site.browser import PHONE, Tab
from tests.teaching.site.decks import SCREEN, open_deck

DECK = r"""# A trial
## List
- one
- two $\rho s^2 + (1 - \rho) s^2 / m$

after
@notes 1
Say $x^2$.
## Derivation
$$
\begin{aligned} a &= b \\ &\quad + c \\ &\le d \end{aligned}
$$
## Wrapped by Sphinx
$$
\begin{split} \begin{aligned} a &= b \\ &= c \\ &= d \end{aligned} \end{split}
$$
## Diagram
@diagram bagging
## Beside
@beside
@diagram bagging
1. one
2. two
## Together
@together
- one
- two
@pause
after
## Explorer
@explorer
## Quiz
@quiz
## Playground
@playground
## The explorer again
@explorer
"""
TITLES = ["", *re.findall("## (.*)", DECK)]


@pytest.fixture(scope="module")
def deck(site, tmp_path_factory):
    """The address of the deck, which takes one part of each kind from the chapter on bagging."""
    folder = tmp_path_factory.mktemp("deck")
    (folder / "book/slides").mkdir(parents=True)
    (folder / "_static").symlink_to(site / "_static")
    (folder / "book/diagrams").symlink_to(content_root() / "book/diagrams")
    chapter = BeautifulSoup((site / "book/06-bagging.html").read_text("utf-8"), "html.parser")
    kinds = ".explorer:has([type=radio]):has([type=range])", ".quiz-question", ".playground"
    parts = "".join(str(chapter.select(kind)[0]) for kind in kinds)
    (folder / "book/trial.html").write_text(f'<div class="bd-article">{parts}</div>', "utf-8")
    (folder / "book/trial.md").write_text("# A trial", "utf-8")
    (folder / "book/slides/trial.md").write_text(DECK, "utf-8")
    assert write_deck(folder, folder / "book/slides/trial.md", folder) == 1
    return (folder / "slides/trial.html").as_uri()


@pytest.fixture(scope="module")
def page(browser, deck):
    tab = Tab(browser, SCREEN)
    yield open_deck(tab, deck)
    tab.context.close()
    assert not tab.outside and not tab.errors


def go(page, title):
    page.evaluate("(n) => Reveal.slide(n, 0, -1)", TITLES.index(title))
    return page.locator("section.present")


@pytest.mark.parametrize(
    ("title", "parts", "counts"),
    [
        ("List", ".body :is(li, p)", [1, 2, 3]),
        ("Derivation", "mjx-mtr", [2, 3]),
        ("Wrapped by Sphinx", "mjx-mtr mjx-mtr", [1, 2, 3]),
        ("Diagram", "[data-step]", [0, 1, 2, 3, 4, 5]),
        ("Beside", "[data-step], li", [0, 2, 4, 5, 6, 7]),
        ("Together", ".body :is(li, p)", [2, 3]),
    ],
)
def test_a_slide_comes_in_steps(page, title, parts, counts):
    slide, seen = go(page, title), []
    shown = "(all) => all.filter((e) => !e.closest('.fragment:not(.visible)')).length"
    while slide.locator("h2").text_content() == title:
        seen.append(slide.locator(parts).evaluate_all(shown))
        page.keyboard.press("ArrowRight")
    assert seen == counts


@pytest.mark.parametrize("key", ["ArrowRight", " ", "PageDown"])
@pytest.mark.parametrize(
    ("title", "part"),
    [
        ("Explorer", "fieldset label"),
        ("Explorer", "label[for]"),
        ("Explorer", "[type=range]"),
        ("Quiz", "button span:last-child"),
    ],
)
def test_the_keys_turn_the_slides_after_a_click(page, title, part, key):
    go(page, title).locator(part).last.click()
    expect(page.locator(".slide :focus")).to_have_count(0)
    page.keyboard.press(key)
    assert page.evaluate("Reveal.getIndices().h") == TITLES.index(title) + 1


def test_the_keyboard_alone_answers_a_quiz(page):
    slide = go(page, "Quiz")
    slide.locator(".quiz-choice button").first.press(" ")
    expect(slide.locator(".quiz-why").first).to_be_visible()
    page.keyboard.press(" ")
    expect(slide.locator("h2")).to_have_text("Quiz")


def test_each_window_follows_the_other(browser, deck):
    """It has its own tab, since a message from the closing window can still turn the slide."""
    tab = Tab(browser, SCREEN)
    page = open_deck(tab, deck)
    go(page, "List")
    with page.expect_popup() as opening:
        page.keyboard.press("s")
    window = opening.value
    expect(window.locator(".speaker-controls-notes")).to_contain_text("1 min, until 1:00")
    speaker = window.locator("#current-slide iframe").element_handle().content_frame()
    speaker.locator("html.started").wait_for(state="attached")
    window.keyboard.press("ArrowRight")
    expect(page.locator("section.present .fragment.visible")).to_have_count(1)

    for leader, follower, end in (speaker, page, 0), (page, speaker, -1):
        slide, copy = go(leader, "Explorer"), follower.locator("section.present")
        slide.locator("[type=radio]").nth(end).check()
        slide.locator("[type=range]").first.press("End" if end else "Home")
        caption = slide.locator(".explorer-caption").text_content()
        expect(copy.locator(".explorer-caption")).to_have_text(caption)
        go(leader, "Quiz").locator(".quiz-choice button").nth(end).click()
        expect(copy.locator(".quiz-why").nth(end)).to_be_visible()
        expect(copy.locator(".quiz-why:visible")).to_have_count(1)

    page.evaluate("""addEventListener("playground-show", (event) => {
      event.stopPropagation();
      window.shown = event.detail;
    }, true)""")
    go(speaker, "Playground").locator(".playground").evaluate(
        "(e) => e.dispatchEvent(new CustomEvent('playground-change', {bubbles: true, detail: 7}))"
    )
    page.wait_for_function("window.shown === 7")
    tab.context.close()
    assert not tab.outside and not tab.errors


def n_pages(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


def test_printing_gives_a_slide_to_a_page_with_every_step_and_no_answer(page):
    go(page, "Quiz").locator("[data-right=true] button").click()
    assert n_pages(page) == len(TITLES)
    page.emulate_media(media="print")
    assert page.locator(".quiz-why:visible, .notes:visible, .fragment:not(:visible)").count() == 0
    assert page.locator(".slide:visible").count() == len(TITLES)
    page.emulate_media(media="null")


def test_the_notes_are_printed_on_request(browser, deck):
    tab = Tab(browser, SCREEN)
    page = open_deck(tab, f"{deck}?print-pdf&showNotes=separate-page")
    expect(page.locator(".notes").first).to_contain_text("Say", use_inner_text=True)
    assert n_pages(page) > len(TITLES)
    tab.context.close()


def test_a_phone_lists_the_slides_at_a_size_that_can_be_read(browser, deck):
    tab = Tab(browser, PHONE | {"is_mobile": True})
    page = open_deck(tab, deck)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    line = page.locator("li").first.bounding_box()["height"]
    assert 20 < line < 30
    assert page.locator("li mjx-math").bounding_box()["height"] < 1.2 * line
    page.locator("[data-right=true] button").tap()
    expect(page.locator(".quiz-why:visible")).to_contain_text("Right.")
    tab.context.close()
    assert not tab.outside and not tab.errors
