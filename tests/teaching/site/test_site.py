"""The built site, as files and in Chromium."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import nbformat
import pytest
import yaml
from bs4 import BeautifulSoup
from myst_nb.core.read import read_myst_markdown_notebook
from playwright.sync_api import expect

import ensemble_lab
from ensemble_lab._grader.assignments.exercise import SOLUTION, assignments, read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.sections import CHAPTERS, SECTIONS
from ensemble_lab._teaching.site.lite.wheels import student_wheel_name
from tests.teaching.site.accessibility import serious_findings
from tests.teaching.site.browser import DESKTOP, PHONE, Tab
from tests.teaching.site.jupyterlab import jupyterlab
from tests.teaching.site.problems import work_the_problems

_CONTENTS = yaml.safe_load((content_root() / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [_CONTENTS["root"], *(c["file"] for part in _CONTENTS["parts"] for c in part["chapters"])]
CHAPTER_PAGES = [f"book/{name}" for name, _ in CHAPTERS]
PATIENCE = {"timeout": 90_000}


@pytest.fixture(scope="module")
def soups(site):
    """Every HTML page, parsed, by its path without the suffix."""
    return {
        path.relative_to(site).with_suffix("").as_posix(): BeautifulSoup(
            path.read_text(encoding="utf-8"), "html.parser"
        )
        for path in [*site.glob("*.html"), *site.glob("book/**/*.html")]
    }


@pytest.fixture(scope="module")
def ids(soups):
    return {page: {tag["id"] for tag in soup.find_all(id=True)} for page, soup in soups.items()}


def test_only_the_pages_in_the_contents_are_read(site):
    index = (site / "searchindex.js").read_text(encoding="utf-8")
    read = json.loads(index[index.index("(") + 1 : index.rindex(")")])["docnames"]
    assert sorted(read) == sorted(PAGES)
    assert [page for page in PAGES if page in CHAPTER_PAGES] == CHAPTER_PAGES


def test_the_front_page_is_at_the_top_and_leads_everywhere(soups):
    links = {link["href"] for link in soups["index"].select("article a")}
    wanted = [*CHAPTER_PAGES, "book/assignments", "book/teaching"]
    assert {f"{page}.html" for page in wanted} <= links


def test_no_link_is_broken(site, soups, ids):
    broken = []
    for page, soup in soups.items():
        for tag in soup.select("[href], [src]"):
            link = tag.get("href") or tag.get("src")
            if urlsplit(link).scheme:
                continue
            target = urlsplit(urljoin(f"/{page}.html", link))
            path, anchor = unquote(target.path[1:]), unquote(target.fragment)
            if not (site / path).is_file() or (anchor and anchor not in ids[path[:-5]]):
                broken.append((page, link))
    assert not broken


def test_every_released_page_and_heading_keeps_its_address(ids):
    """Add to `addresses.txt` at a release. Change a line only with a note in the changelog."""
    promised = Path(__file__).parents[2] / "promises" / "addresses.txt"
    for address in promised.read_text(encoding="utf-8").split():
        page, _, anchor = address.partition("#")
        page = page.removesuffix(".html")
        assert page in ids and (not anchor or anchor in ids[page]), address


def test_every_section_that_feedback_links_to_exists(soups):
    for section in SECTIONS.values():
        page, anchor = section.url("/")[1:].split(".html#")
        heading = soups[page].select_one(f"section#{anchor} > :is(h2, h3)")
        assert heading and heading.text.rstrip("#") == section.heading, section


def test_only_a_chapters_title_has_its_number(soups):
    for page in CHAPTER_PAGES:
        assert [n.parent.name for n in soups[page].select("article .section-number")] == ["h1"]


def test_no_page_is_over_2_mb(site):
    sizes = {page: (site / f"{page}.html").stat().st_size for page in PAGES}
    assert max(sizes.values()) <= 2_000_000, sizes


def test_every_chapter_has_explorers_and_questions(soups):
    for kind, in_all in [(".explorer", 20), (".quiz-question", 60)]:
        counts = {page: len(soups[page].select(kind)) for page in CHAPTER_PAGES}
        assert min(counts.values()) >= 1 and sum(counts.values()) >= in_all, (kind, counts)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_real_alt_text_and_shows_no_error(soups, page):
    article = soups[page].select_one("article")
    assert all(len(image.get("alt", "").split()) >= 6 for image in article.select("img"))
    assert not article.select(".stderr, .traceback, .system-message, .problematic")
    assert not re.search(r"\{(eval|cite:\w)\}|<!-- generate|^:::", article.text, re.MULTILINE)


def test_the_api_reference_has_every_top_level_name(soups):
    ids = {tag["id"] for tag in soups["book/api"].select("dt[id]")}
    assert {f"ensemble_lab.{name}" for name in ensemble_lab.__all__} <= ids
    assert not [name for name in ids if "._" in name]


def test_the_downloads_are_the_released_assignments(site, soups):
    offered = [link["href"] for link in soups["book/assignments"].select("a[download]")]
    files = [student_wheel_name(), *(f"{name}.ipynb" for name in assignments())]
    assert offered == [f"../assignments/{file}" for file in files]
    for name in assignments():
        notebook = nbformat.read(site / "assignments" / f"{name}.ipynb", as_version=4)
        nbformat.validate(notebook)
        assert notebook == released_notebook(name, notebook.metadata.ensemble_lab.book_url)


def test_no_solution_or_private_seed_is_on_the_site(site, soups):
    texts = {page: soup.text for page, soup in soups.items()}
    for path in [*site.glob("book/*.ipynb"), *site.glob("assignments/*.ipynb")]:
        texts[path.name] = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    secrets = ["BEGINSOLUTION", "HIDDENTESTS"]
    for name in assignments():
        for block in read_exercise(name).blocks:
            if block.kind == "written":
                secrets.append("".join(block.text.split())[:120])
            elif block.kind == "answer":
                for solution in SOLUTION.finditer(block.text):
                    secrets.append("".join(re.sub("### .*", "", solution[0]).split()))
    assert len(secrets) > 2
    for where, text in texts.items():
        squeezed = "".join(text.split())
        assert not [secret for secret in secrets if secret in squeezed], where
        assert not re.search(r"\bcheck\([^)]*seed=\d", text), where
    assert not list(site.rglob("*.py"))


@pytest.mark.parametrize("page", CHAPTER_PAGES)
def test_a_chapter_downloads_as_the_code_that_the_build_ran(site, soups, page):
    link = soups[page].select_one("article a[download]")["href"]
    notebook = nbformat.read(site / "book" / link, as_version=4)
    nbformat.validate(notebook)
    source = (content_root() / f"{page}.md").read_text(encoding="utf-8")
    ran = [c.source for c in read_myst_markdown_notebook(source).cells if c.cell_type == "code"]
    assert [cell.source for cell in notebook.cells if cell.cell_type == "code"] == ran
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"\{eval\}|\{cite|^:::|\]\((?!http)[^)]*\.md", prose, re.MULTILINE)
    assert prose.count("quiz-question") == len(soups[page].select(".quiz-question"))


def pictures(explorer):
    """A checksum of the pixels that an explorer shows."""
    return explorer.evaluate(
        """(explorer) => Promise.all([...explorer.querySelectorAll("img")].map(async (image) => {
          await image.decode();
          const [width, height] = [image.naturalWidth, image.naturalHeight];
          const pen = new OffscreenCanvas(width, height).getContext("2d");
          pen.drawImage(image, 0, 0);
          const pixels = new Int32Array(pen.getImageData(0, 0, width, height).data.buffer);
          return pixels.reduce((sum, pixel) => (sum * 31 + pixel) | 0, 0);
        }))"""
    )


def move_by_keyboard(explorer):
    """Take each control through its values, from its far end, until the picture changes."""
    for control in explorer.locator(".explorer-control").all():
        before = pictures(explorer)
        sliders = control.locator("[type=range]")
        keys = ["End", "Home", "ArrowRight"] if sliders.count() else ["ArrowRight"] * 3
        control.locator("[type=range], :checked").focus()
        for key in keys:
            explorer.page.keyboard.press(key)
            if pictures(explorer) != before:
                break
        else:
            pytest.fail(f"this control changes nothing: {control.inner_text()}")


@pytest.fixture(scope="module")
def phone(browser):
    return Tab(browser, PHONE)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_works_on_a_phone(phone, address, name):
    phone.outside.clear()
    phone.errors.clear()
    page = phone.open(f"{address}/{name}.html")
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-merror, mjx-mtext[style*=red]").count() == 0
    for explorer in page.locator(".explorer").all():
        move_by_keyboard(explorer)
    assert page.locator(".quiz-why:visible").count() == 0
    page.locator(".quiz-choice button").evaluate_all("(all) => all.forEach((b) => b.click())")
    assert page.locator(".quiz-why:visible").count() == page.locator(".quiz-choice").count()
    assert not phone.overflowing()
    assert not serious_findings(page)
    if name in CHAPTER_PAGES:
        work_the_problems(page, CHAPTER_PAGES.index(name) + 1)
    assert not phone.outside and not phone.errors


@pytest.mark.parametrize("name", ["index", "book/01-crowds", "book/assignments"])
def test_dark_mode_is_legible_and_works_from_disk(browser, site, name):
    tab = Tab(browser, DESKTOP, "dark")
    page = tab.open((site / f"{name}.html").as_uri())
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator(".search-button-field:visible").count() == 1
    for button in page.locator(".quiz-question").first.locator("button").all():
        button.click()
    assert not serious_findings(page)
    assert not tab.outside and not tab.errors


def test_touch_and_keyboard_work_a_chapter(phone, address):
    page = phone.open(f"{address}/book/01-crowds.html")
    explorer = page.locator(".explorer").first
    before = pictures(explorer)
    explorer.get_by_label("Crowd size").tap(position={"x": 320, "y": 15})
    assert pictures(explorer) != before
    expect(explorer.get_by_label("Crowd size")).to_have_attribute("aria-valuetext", "300")
    assert "A crowd of 300" in explorer.locator("img").get_attribute("alt")

    question = page.locator(".quiz-question").first
    question.locator("[data-right=false] button").first.tap()
    expect(question.locator(".quiz-why:visible")).to_contain_text("Not quite.")
    question.locator("[data-right=true] button").press("Enter")
    expect(question.get_by_text("Right.", exact=True)).to_be_visible()


def test_the_phone_menu_opens_and_leads_to_a_chapter(phone, address):
    page = phone.open(f"{address}/index.html")
    link = page.locator(".bd-docs-nav a", has_text="Wisdom of crowds")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").tap()
    link.tap()
    page.wait_for_url("**/book/01-crowds.html")


def test_a_downloaded_chapter_runs_in_jupyterlab(browser, site, tmp_path):
    shutil.copy(site / "book" / "01-crowds.ipynb", tmp_path)
    tab = Tab(browser, DESKTOP)
    with jupyterlab(tmp_path) as url_of:
        page = tab.page
        page.goto(url_of("01-crowds.ipynb"))
        page.locator("#jp-main-statusbar").get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
        expect(page.locator(".claim")).to_have_count(3, **PATIENCE)
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0

        explorer = page.locator(".jupyter-widgets.explorer").first
        before = pictures(explorer)
        explorer.locator(".noUi-handle").first.press("ArrowRight")
        expect(explorer).to_contain_text("A crowd of 4 ", **PATIENCE)
        assert pictures(explorer) != before

        question = page.locator(".jp-RenderedMarkdown .quiz-question").first
        expect(question.get_by_text("Right.", exact=True)).to_be_hidden()
        for choice in question.locator("summary").all():
            choice.click()
        expect(question.get_by_text("Right.", exact=True)).to_be_visible()
        expect(question.locator("mjx-container").first).to_be_visible()
        tab.context.close()
    assert not tab.outside
