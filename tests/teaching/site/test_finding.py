"""Searching, following links, printing and downloading, as a reader meets them."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from ensemble_lab._grader.sections import CHAPTERS
from tests.teaching.site.browser import DESKTOP, PHONE, Tab

CHAPTER = "book/07-out-of-bag"
WAIT = {"timeout": 60_000}


@cache
def article(site, page):
    return BeautifulSoup((site / f"{page}.html").read_text("utf-8"), "html.parser").article


def search(tab, top, words):
    page = tab.open(f"{top}/index.html")
    page.locator(".search-button-field:visible").click()
    page.keyboard.type(words)
    page.keyboard.press("Enter")
    expect(page.locator("#search-results [role=status]")).not_to_be_empty(**WAIT)
    return page.locator("#search-results li")


def expect_a_mark_in_view(page, words):
    seen = """(words) => [...document.querySelectorAll("article mark")].some((mark) => {
      const box = mark.getBoundingClientRect();
      return new RegExp(words, "i").test(mark.textContent) && box.height && box.top > 0
        && box.bottom < innerHeight;
    })"""
    page.wait_for_function(seen, arg=words, **WAIT)


@pytest.mark.parametrize("words", ["out-of-bag", "Out of bag"])
def test_a_chapters_subject_finds_it_first_with_a_real_excerpt(tab, top, words):
    results = search(tab, top, words)
    assert CHAPTER in results.first.locator("a").get_attribute("href")
    for excerpt in results.locator("p").all_text_contents():
        assert not re.search(r"\\[a-z(]|[{}]|Skip to|Download this", excerpt)
    assert len(results.first.locator("p").text_content().split()) > 10


@pytest.mark.parametrize("words", ["XGBoost", "jelly", "regularization"])
def test_a_result_leads_to_its_passage_which_is_marked(tab, top, words):
    search(tab, top, words).locator("a").first.click()
    expect_a_mark_in_view(tab.page, words[:7])


def test_a_students_words_find_the_chapter_among_the_first_three_results(tab, site):
    page = tab.open((site / "search.html").as_uri())
    lines = Path(__file__).with_name("queries.txt").read_text("utf-8").splitlines()[1:]
    best = "(typed) => bestPassages(typed).found.slice(0, 3).map(({ passage }) => passage.page)"
    missed = [
        typed
        for typed, wanted in (line.split(": ") for line in lines)
        if not re.search(f"book/({wanted.replace(' ', '|')})", " ".join(page.evaluate(best, typed)))
    ]
    assert not missed


@pytest.mark.parametrize("words", ["zzzz", "<img src=x onerror=alert(1)>", "(*["])
def test_a_search_for_nothing_in_the_book_says_so(tab, top, words):
    assert search(tab, top, words).count() == 0
    expect(tab.page.locator("#search-results [role=status]")).to_contain_text(words)


def test_a_glossary_link_leads_to_the_term_which_is_marked(tab, top):
    page = tab.open(f"{top}/book/glossary.html")
    page.locator("[id='term-Out-of-bag-error'] ~ dd a[href*='07-']").first.click()
    expect_a_mark_in_view(page, "out-of-bag|OOB")


def test_every_glossary_link_has_its_term_to_mark(tab, site):
    page = tab.open((site / "book/glossary.html").as_uri())
    chapters = {f"{name}.html": article(site, f"book/{name}") for name, _ in CHAPTERS}
    links = page.locator("dl.glossary dd a[href*='?find=']").evaluate_all(
        "(links) => links.map((a) => [a.href, new URL(a.href).searchParams.get('find')])"
    )
    assert len(links) > 50
    unmarked = []
    for href, terms in links:
        chapter = chapters[urlsplit(href).path.rpartition("/")[2]]
        passage = chapter.find(id=urlsplit(href).fragment) or chapter
        prose = [p.text for p in passage.select("p, h1, h2, h3") if not p.find_parent(role="group")]
        found = "([terms, text]) => phrasePattern(terms.split('|')).test(text)"
        if not page.evaluate(found, [terms, "\n".join(prose)]):
            unmarked.append(href)
    assert not unmarked


@pytest.mark.parametrize("name", [name for name, _ in CHAPTERS])
def test_a_chapter_links_each_term_once_to_the_glossary(site, name):
    links = [a["href"] for a in article(site, f"book/{name}").select("a[href*='glossary.html#']")]
    assert len(set(links)) == len(links) >= 4


def test_a_library_name_leads_to_its_api_entry(tab, top):
    page = tab.open(f"{top}/book/08-forests.html")
    link = page.locator("article a[href*='api.html#']").first
    name = link.text_content().partition("(")[0].rpartition(".")[2]
    link.click()
    expect(page.locator(":target")).to_contain_text(name)
    expect(page.locator(":target")).to_be_in_viewport()


def test_a_cited_work_is_marked(tab, top):
    page = tab.open(f"{top}/book/08-forests.html")
    page.locator("article a[href*='bibliography.html#']").first.click()
    expect(page.locator(".citation:target")).to_be_in_viewport()
    expect(page.locator(".citation:target")).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize("name", [CHAPTER, "book/assignments"])
def test_a_download_is_saved_and_links_to_the_copy_that_it_came_from(tab, top, site, name):
    page = tab.open(f"{top}/{name}.html")
    with page.expect_download() as saving:
        page.locator("article a[download]:not([href$='.whl'])").first.click()
    assert page.url.endswith(f"{name}.html")
    assert saving.value.suggested_filename.endswith(".ipynb")
    notebook = nbformat.read(saving.value.path(), as_version=4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    links = re.findall(r"\]\((\S+?/book/\S+?)\)", text)
    assert len(links) > 3 and ".invalid" not in text
    for link in links:
        assert link.startswith(top)
        assert (site / unquote(urldefrag(link).url.removeprefix(f"{top}/"))).is_file()
    assert set(re.findall(r'book_url="(.*?)"', text)) == (set() if name == CHAPTER else {top})


def test_a_notebook_fetched_without_the_page_has_no_dead_link(site):
    for path in [*site.glob("book/*.ipynb"), *site.glob("assignments/*.ipynb")]:
        cells = json.loads(path.read_bytes())["cells"]
        assert not re.search(r"127\.0\.0\.1|\.invalid", json.dumps(cells)), path.name


def test_a_page_prints_the_same_from_dark_mode(browser, top):
    looks = """() => ["p", ".highlight .k, .highlight .kn", ".panels img", ".explorer"]
      .map((part) => getComputedStyle(document.querySelector(`article :is(${part})`)))
      .map((style) => [style.color, style.backgroundColor, style.filter, style.breakInside])"""
    printed = {}
    for colours in ["light", "dark"]:
        tab = Tab(browser, DESKTOP, colours)
        page = tab.open(f"{top}/{CHAPTER}.html")
        page.emulate_media(media="print")
        page.evaluate(f"addEventListener('beforeprint', () => window.printed = ({looks})()), null")
        page.pdf(page_ranges="1")
        printed[colours] = page.evaluate("window.printed")
        expect(page.locator("html")).to_have_attribute("data-theme", colours)
        tab.context.close()
    assert printed["dark"] == printed["light"]
    assert printed["dark"][-1][-1] == "avoid"


def test_the_contents_drawer_closes_on_a_phone(browser, top):
    tab = Tab(browser, PHONE)
    page = tab.open(f"{top}/{CHAPTER}.html")
    page.locator(".secondary-toggle:visible").tap()
    link = page.locator("dialog[open] a:visible").nth(2)
    heading = page.locator(f"{link.get_attribute('href')} > :is(h2, h3)")
    link.tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(heading).to_be_in_viewport()
    tab.context.close()
