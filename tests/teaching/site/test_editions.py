"""Editions, as a lecturer writes them. None of the book's chapters is run."""

import json
import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.sections import LOCAL_BOOK_URL, SECTIONS, edition_url
from ensemble_lab._teaching.edition import read_edition
from ensemble_lab._teaching.site import editions, staging
from ensemble_lab.cli import main
from tests.teaching.site.test_building import code

TITLE = "ML <b>2</b> & *more* {eval}`1` $5 $6"
FULL = "https://example.org/full"


def write(folder, settings, **files):
    """An edition. In the name of a file, __ stands for a slash, and .md may be left out."""
    for name, text in {"edition.toml": settings, **files}.items():
        path = folder / name.replace("__", "/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(path.suffix or ".md").write_text(text, encoding="utf-8-sig")
    return str(folder)


def staged(folder, settings, **files):
    """The text of each page of the edition."""
    source = folder / "source"
    staging.stage(read_edition(write(folder / "edition", settings, **files)), source, lite=True)
    return {path.stem: path.read_text("utf-8") for path in source.glob("book/*.md")}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("chapter = [1]", "no key chapter. The choices are: title, chapters"),
        ("chapters = [0]", 'chapters has 0. The choices are: 1 or "crowds"'),
        ("chapters = [true]", "chapters has True"),
        ('chapters = "1-3"', "chapters must be a list"),
        ("chapters = []", "chapters is empty"),
        ('chapters = [6, "Bagging"]', "chapters has 6 twice"),
        ("title = 7", "title must be text"),
        ("title = Mine", "line 1"),
        ('full_book = "example.org"', "full_book must start with https://"),
        ("chapters = [1]\nslides = [2]", "slides has '02-diversity'. The choices are: 01-crowds"),
        ('assignments = ["votes"]', "assignments has 'votes'. The choices are: voting"),
        ('[homework]\nquestions = ["gini"]', r"homework.questions must be a heading"),
        ("[homework.a]", "homework.a needs questions"),
        ('[homework.a]\nquestions = ["ginni"]', "homework.a.questions: .* Did you mean gini"),
        ("[homework.a]\nslides = []", r"Put slides above the first \[heading\]"),
        ('[exams.quiz]\nminutes = "30"', "exams.quiz.minutes must be a whole number"),
        ("chapters = [1]\n[exams.q]\nchapters = [2]", "exams.q.chapters has 2. The choices are: 1"),
        ('[exams.q]\nproblems = ["x"]', "exams.q.problems has 'x'. The choices are: crowd"),
    ],
)
def test_a_mistake_gets_the_key_and_the_choices(tmp_path, settings, complaint):
    with pytest.raises(UserError, match=f"edition.toml: .*{complaint}"):
        read_edition(write(tmp_path, settings))


def test_by_default_the_homework_is_all_that_needs_only_the_chosen_chapters(tmp_path):
    edition = read_edition(write(tmp_path, 'chapters = [1, 2, "03-combining", "Bagging"]'))
    work = {choice.name: choice for choice in edition.work}
    assert list(work) == [
        "voting",
        "bagging-part",
        "problems-1",
        "problems-2-part",
        "problems-3-part",
    ]
    assert work["bagging-part"].questions == ("bootstrap_indices", "fit_bagging")
    assert read_edition(write(tmp_path, "assignments = []")).work == []


@pytest.mark.parametrize("full_book", ["", FULL])
def test_pages_link_only_to_what_is_there(tmp_path, full_book):
    address = f'full_book = "{full_book}/"' if full_book else ""
    pages = staged(tmp_path, f"chapters = [8, 1, 3, 6]\n{address}")
    assert set(re.findall(r"\]\(([\w-]+)\.md", "".join(pages.values()))) <= set(pages)
    assert (f"{FULL}/book/05-trees.html" in pages["06-bagging"]) == bool(full_book)
    assert re.findall(r"(?m)^- \[(\d+)\. ", pages["index"]) == ["8", "1", "3", "6"]
    assert re.findall(r"(\d+)-\w+\.md\), to the end", pages["index"]) == ["08", "01", "06"]
    assert "\nBagging\n" in pages["glossary"] and "\nAdaBoost\n" not in pages["glossary"]
    assert not re.search("## dropout|## project|generate", pages["assignments"])


def test_feedback_links_to_the_edition_or_the_full_book_or_nowhere():
    inside, outside = SECTIONS["bootstrap"], SECTIONS["masks"]
    address = edition_url("https://example.org/mine/", [6], FULL)
    assert inside.url(address) == "https://example.org/mine/book/06-bagging.html#the-bootstrap"
    assert outside.url(address) == f"{FULL}/book/10-dropout.html#masks"
    assert not outside.url(edition_url("https://example.org/mine/", [6]))
    assert not inside.url(edition_url(LOCAL_BOOK_URL, [6]))


@pytest.mark.parametrize(
    "files",
    [
        {"data__hw.ipynb": '"### BEGIN SOLUTION"'},
        {"slides__key-A.html": '<body class="key">'},
        {"pages__old__private-seed.txt": "abc"},
        {"private-seed.txt": "abc"},
    ],
)
def test_nothing_secret_is_published(tmp_path, files):
    with pytest.raises(UserError, match="secrets|private"):
        staged(tmp_path, "chapters = [1]", **files)


def test_a_replaced_chapter_outlasts_an_upgrade_which_is_reported(tmp_path, monkeypatch):
    folder = write(tmp_path / "edition", "chapters = [6]")
    assert main(["book", "--edition", folder, "--copy", "bagging"]) == 0
    edition = read_edition(folder)
    assert not list(editions._upstream_changes(edition))
    shutil.copytree(staging.BOOK, tmp_path / "upgraded")
    monkeypatch.setattr(editions, "BOOK", tmp_path / "upgraded")
    (tmp_path / "upgraded/06-bagging.md").write_text("# New", encoding="utf-8")
    (edition.folder / "pages/06-bagging.md").write_text("# Mine", encoding="utf-8")
    assert main(["book", "--edition", folder, "--copy", "6"]) == 0
    [note] = editions._upstream_changes(edition)
    assert "Chapter 6, which you replaced, has changed upstream" in note
    assert staged(tmp_path, "chapters = [6]")["06-bagging"].startswith("# Mine")


def dead_links(site):
    for page in [site / "index.html", *site.glob("book/*.html"), *site.glob("slides/*.html")]:
        for link in BeautifulSoup(page.read_text("utf-8"), "html.parser").select("a[href]"):
            address = urlsplit(link["href"])
            target = page.parent / unquote(address.path) if address.path else page
            if address.scheme:
                continue
            anchor = address.fragment and f'id="{address.fragment}"'
            if not target.exists() or (anchor and anchor not in target.read_text("utf-8")):
                yield page.name, link["href"]


def test_a_lecturers_site(tmp_path, capsys):
    settings = f"title = {json.dumps(TITLE)}\nchapters = [6, 3]\nslides = ['day one']\n"
    settings += "[homework.hw-1]\nquestions = ['majority_vote', 'gini']"
    reads_data = code("print(open('data/n.csv', encoding='utf-8-sig').read())")
    folder = write(
        tmp_path / "my edition",
        settings,
        **{
            "pages__index": "# \\<b>Welcome\n\n<!-- generate contents -->",
            "pages__api": "# API\n\n## Differences from scikit-learn",
            "pages__03-combining": "# Combining\n\nAs in [chapter 2](02-diversity.md).\n\n"
            "![A plot](<größe 1.svg>)",
            "pages__größe 1.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
            "pages__06-bagging": "# Bagging\n\nSee [votes](03-combining.md#majority-voting).",
            "pages__our data": f"# Ours\n\n[The file](../data/n.csv){reads_data}",
            "data__n.csv": "4711",
            "book__08-forests": "# Misplaced",
            "slides__03-combining": "@section Votes\n## A vote\n@notes 80\n@section B\n## C",
            "slides__day one": "# Day 1\n@slides 03-combining: Votes\n## D\n[E](01-crowds.md)"
            "[F](<our data.md>)",
        },
    )
    site = tmp_path / "site"
    write(site, "", **{".doctrees__edition.json": '["book/gone.html"]', "book__gone.html": ""})
    write(site, "", **{"book__01-crowds.html": "of the full book", "book__mine.pdf": ""})
    write(site, "", **{"slides__day one.html": "left by a build that was killed"})
    assert main(["book", "--edition", folder, "--out", str(site), "--no-lite"]) == 0

    said = capsys.readouterr().out
    assert 'Chapter 6 leans on chapter 3, "Combining predictions" (comes later)' in said
    assert "hw-1 leans on chapter 5" in said and "day one takes 80 minutes" in said
    assert "08-forests.md is not used. A page goes in pages/" in said
    assert not list(dead_links(site))
    assert [path.name for path in site.glob("slides/*")] == ["day one.html"]
    assert [path.name for path in site.glob("assignments/*.ipynb")] == ["hw-1.ipynb"]
    assert not [*site.glob("book/gone*"), *site.glob("book/01*")]
    assert (site / "book/mine.pdf").exists() and (site / "_images/größe 1.svg").exists()
    assert "![A plot](data:image/svg" in (site / "book/03-combining.ipynb").read_text("utf-8")
    assert ">4711" in (site / "book/our data.html").read_text("utf-8")
    page = BeautifulSoup((site / "book/06-bagging.html").read_text("utf-8"), "html.parser")
    assert page.select_one("article h1").text == "6. Bagging#"
    assert page.select_one(".logo__title").text == TITLE and page.title.text.endswith(TITLE)
    assert not page.find("b")
    assert page.find(id="the-bootstrap")
    files = (path for path in site.rglob("*") if path.is_file())
    assert not [path for path in files if b"BEGIN SOLUTION" in path.read_bytes()]


def test_a_course_is_not_made_inside_its_public_edition(tmp_path, capsys):
    assert main(["init", str(tmp_path / "course"), "--edition", write(tmp_path, "")]) == 2
    assert "outside the edition" in capsys.readouterr().err
