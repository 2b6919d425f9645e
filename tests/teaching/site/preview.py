"""Build one page of the book by itself, and take screenshots of it.

    python -m tests.teaching.site.preview 06 /tmp/preview

The other pages, except the glossary, stand in as bare headings. So links to them are checked, but
nothing of theirs runs.
"""

import argparse
import io
import re
import shutil
import sys
import time
from pathlib import Path

import yaml
from PIL import Image

from ensemble_lab._grader.errors import UserError
from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.sections import CHAPTERS, SECTIONS
from ensemble_lab._teaching.site.build import build
from tests.teaching.site.browser import DESKTOP, PHONE, Tab, chromium
from tests.teaching.site.decks import photograph_deck

BOOK = content_root() / "book"
_TOO_WIDE_MATHS = """() => [...document.querySelectorAll("div.math")]
  .filter((e) => e.scrollWidth > e.clientWidth + 2).map((e) => e.textContent.trim().slice(0, 50))"""


def outlines():
    """Every page's headings, by page name."""
    pages = {name: [f"# {title}"] for name, title in CHAPTERS}
    for section in SECTIONS.values():
        pages[CHAPTERS[section.chapter - 1][0]].append(f"## {section.heading}")
    for path in BOOK.glob("*.md"):
        prose = re.sub(r"(?ms)^```.*?^```$", "", path.read_text(encoding="utf-8"))
        headings = re.findall(r"(?m)^#{1,3} .*", prose)
        pages[path.stem] = headings + [h for h in pages.get(path.stem, [])[1:] if h not in headings]
    return pages


def stage(source, pages, others=None):
    """Write a book to `source` in which only `pages`, a text for each name, are written out.

    The other pages have just their headings. `others` names them, if not all are wanted.
    """
    texts = {name: "\n\n".join(headings) for name, headings in outlines().items()}
    texts["bibliography"] = (BOOK / "bibliography.md").read_text(encoding="utf-8")
    texts = {name: texts[name] for name in others or texts}
    for folder in "_static", "diagrams":
        shutil.copytree(BOOK / folder, source / "book" / folder, dirs_exist_ok=True)
    shutil.copy2(BOOK / "references.bib", source / "book")
    shutil.copy2(content_root() / "_config.yml", source)
    for name, text in (texts | pages).items():
        path = source / "book" / f"{name}.md"
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    files = [{"file": f"book/{name}"} for name in sorted(texts | pages) if name != "index"]
    contents = {"format": "jb-book", "root": "book/index", "chapters": files}
    (source / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")


def save_sheets(png, stem, columns, height=1900):
    """Cut a tall screenshot into strips, and save them side by side."""
    page = Image.open(io.BytesIO(png))
    tops = range(0, page.height, height)
    for number, first in enumerate(range(0, len(tops), columns), start=1):
        sheet = Image.new("RGB", (columns * (page.width + 10), height), "grey")
        for column, top in enumerate(tops[first : first + columns]):
            strip = page.crop((0, top, page.width, min(top + height, page.height)))
            sheet.paste(strip, (column * (page.width + 10), 0))
        sheet.save(f"{stem}-{number}.png")


def photograph(browser, url, shots):
    """Save the page on a light desktop and a dark phone, and each explorer at its two ends."""
    page = Tab(browser, DESKTOP).open(url)
    page.add_style_tag(content=".bd-header-article, #pst-back-to-top { display: none !important }")
    save_sheets(page.locator("article.bd-article").screenshot(), shots / "desktop", columns=2)
    for number, explorer in enumerate(page.locator(".explorer").all(), start=1):
        ends = []
        for end in (0, -1):
            for slider in explorer.locator("[type=range]").all():
                slider.press("End" if end else "Home")
            for group in explorer.locator("fieldset").all():
                group.locator("input").nth(end).check()
            ends.append(Image.open(io.BytesIO(explorer.screenshot())))
        both = Image.new("RGB", (2 * ends[0].width, max(end.height for end in ends)), "white")
        for column, end in enumerate(ends):
            both.paste(end, (column * end.width, 0))
        both.save(shots / f"explorer-{number}.png")
    phone = Tab(browser, PHONE, "dark")
    page = phone.open(url)
    save_sheets(page.screenshot(full_page=True), shots / "phone", columns=5)
    print("Overflows on a phone:", phone.overflowing() or "nothing")
    print("Maths that scrolls on a phone:", page.evaluate(_TOO_WIDE_MATHS) or "none")
    broken = page.locator("mjx-merror, mjx-mtext[style*=red]").count()
    print("Maths that did not render:", broken or "none")


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("page", help="the start of a file's name in book/, such as 06")
    parser.add_argument("folder", type=Path, help="where to build")
    parser.add_argument("--no-shots", action="store_true", help="only build")
    parser.add_argument("--slides", action="store_true", help="photograph only the slides")
    args = parser.parse_args()
    matches = sorted(BOOK.glob(f"{args.page}*.md"))
    if len(matches) != 1:
        sys.exit(f"{len(matches)} pages in {BOOK} start with {args.page}")
    name, folder = matches[0].stem, args.folder.resolve()
    written_out = matches[0], BOOK / "glossary.md"
    stage(folder / "source", {path.stem: path.read_text(encoding="utf-8") for path in written_out})
    deck = BOOK / "slides" / f"{name}.md"
    shutil.rmtree(folder / "source/book/slides", ignore_errors=True)
    if deck.exists():
        (folder / "source/book/slides").mkdir()
        shutil.copy(deck, folder / "source/book/slides")
    started = time.perf_counter()
    try:
        build(folder / "source", folder / "html")
    except UserError as error:
        sys.exit(str(error))
    html = folder / "html" / "book" / f"{name}.html"
    print(f"{html}: {html.stat().st_size / 1e6:.2f} MB, {time.perf_counter() - started:.0f} s")
    if not args.no_shots:
        shots = folder / "shots" / name
        shutil.rmtree(shots, ignore_errors=True)
        shots.mkdir(parents=True)
        with chromium() as browser:
            if not args.slides:
                photograph(browser, html.as_uri(), shots)
            if deck.exists():
                photograph_deck(browser, (folder / f"html/slides/{name}.html").as_uri(), shots)
        print(*sorted(shots.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
