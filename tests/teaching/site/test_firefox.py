"""A short pass through the site in Firefox, from disk and served under a path."""

import pytest

from tests.teaching.site.firefox import FIREFOX, firefox, wait_until


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def window(tmp_path_factory, downloads):
    if FIREFOX is None:
        pytest.skip("firefox is not on PATH")
    with firefox(tmp_path_factory.mktemp("profile"), downloads) as opened:
        yield opened


def test_a_chapter_shows_its_maths_moves_marks_and_downloads(window, top, downloads):
    window.open(f"{top}/book/07-out-of-bag.html")
    window.wait_for("!document.querySelector('article .math:not(:has(mjx-container))')")
    assert window.evaluate("""{
      const image = document.querySelector(".explorer img");
      const slider = document.querySelector(".explorer [type=range]");
      const before = image.src;
      slider.stepUp();
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      image.src !== before }""")
    assert window.evaluate("""{
      document.querySelector(".problem-more button").click();
      const form = document.querySelector(".problem form:has([type=text])");
      form.elements.entry.value = `${100 * form.dataset.answer} %`;
      form.requestSubmit();
      form.textContent.includes("Right.") }""")
    window.wait_for("!document.querySelector('.problem .math:not(:has(mjx-container))')")
    window.evaluate("document.querySelector('article a[download]').click()")
    address = f"]({top}/book/"
    wait_until(
        lambda: any(address in path.read_text("utf-8") for path in downloads.glob("*.ipynb"))
    )


def test_search_leads_to_a_marked_passage(window, top):
    window.open(f"{top}/search.html?q=out-of-bag")
    result = window.wait_for("document.querySelector('#search-results a')?.href")
    assert "07-out-of-bag" in result
    window.open(result)
    window.wait_for("""[...document.querySelectorAll("article mark")]
      .map((mark) => mark.getBoundingClientRect())
      .some((box) => box.height && box.top > 0 && box.bottom < innerHeight)""")


def test_a_deck_starts_and_turns(window, top):
    window.open(f"{top}/slides/07-out-of-bag.html")
    window.wait_for("Reveal.isReady()")
    assert window.evaluate("Reveal.next(), document.querySelector('.present h2').checkVisibility()")
