"""The Sphinx extension: runs the chapters, adds quizzes and problems, and writes the downloads."""

import posixpath
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from html import escape
from logging import WARNING, Handler, LogRecord, getLogger
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from pybtex.database import parse_file
from sphinx.application import ENV_PICKLE_FILENAME, Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle
from tqdm import tqdm

from ensemble_lab._engine.threads import usable_cores
from ensemble_lab._grader.assignments.exercise import assignments, read_exercise
from ensemble_lab._grader.folders import content_root, library_files, package_files
from ensemble_lab._grader.sections import CHAPTERS, LOCAL_BOOK_URL
from ensemble_lab._teaching.site import (
    execution,
    generated,
    links,
    notebooks,
    practice,
    progress,
    search,
    slides,
)
from ensemble_lab._teaching.site.diagrams import DiagramDirective
from ensemble_lab._teaching.site.downloads import run_link, write_download
from ensemble_lab._teaching.site.quiz import QuizDirective

_LOG = logging.getLogger(__name__)
#: The number of the chapter on each page.
_CHAPTER_PAGES = {f"book/{name}": number for number, (name, _) in enumerate(CHAPTERS, start=1)}
_MOST_KERNELS = 4
_MOST_PAGE_BYTES = 2_000_000


def _round() -> BracketStyle:
    return BracketStyle(left="(", right=")", sep="; ")


@dataclass
class _RoundCitations(AuthorYearReferenceStyle):
    """Breiman (2001), where the stock style has Breiman [2001]."""

    bracket_parenthetical: BracketStyle = field(default_factory=_round)
    bracket_textual: BracketStyle = field(default_factory=_round)


def _configure(app: Sphinx, config: Config) -> None:
    """Have MyST-NB read pages through `execution.read`, and reread all if the package changed."""
    cache = Path(app.doctreedir, "executed", execution.fingerprint(library_files()))
    for stale in cache.parent.glob("*"):
        if stale != cache:
            shutil.rmtree(stale)
    config.chapter_cache = str(cache)
    config.templates_path = [*config.templates_path, str(Path(__file__).with_name("templates"))]
    config.package_fingerprint = execution.fingerprint(package_files())
    config.nb_custom_formats = {".md": [f"{execution.__name__}.read", {"cache": str(cache)}]}


def _confine_output(app: Sphinx) -> None:
    """MyST-NB would otherwise write beside the output folder, which is not ours."""
    env: Any = app.env
    folder = Path(app.doctreedir, "notebooks")
    env.mystnb_config = env.mystnb_config.copy(output_folder=str(folder))


def _prepare(app: Sphinx, page: str) -> None:
    """Run one page and, if it is a chapter, write its notebook beside its HTML."""
    text = Path(app.env.doc2path(page)).read_text(encoding="utf-8-sig")
    execution.execute(text, Path(app.config.chapter_cache), Path(app.srcdir, "data"))
    executed = execution.read(text, app.config.chapter_cache)
    if page in _CHAPTER_PAGES:
        works = parse_file(Path(app.srcdir, "book", "references.bib"), encoding="utf-8")
        notebook_for = partial(
            notebooks.downloadable, executed, Path(app.srcdir, "book"), page, works
        )
        write_download(Path(app.outdir, f"{page}.ipynb"), notebook_for, app.config.book_url)


def _run_pages(app: Sphinx, _env: object, outdated: list[str]) -> None:
    missing = {page for page in _CHAPTER_PAGES if not Path(app.outdir, f"{page}.ipynb").exists()}
    outdated += sorted((missing & app.env.found_docs) - set(outdated))
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_KERNELS))
    try:
        # The last chapters are the slowest, so starting with them keeps every core busy.
        jobs = {page: pool.submit(_prepare, app, page) for page in sorted(outdated, reverse=True)}
        for page, job in tqdm(jobs.items(), "Running pages", unit="page", disable=None):
            try:
                job.result()
            except (ValueError, CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                _LOG.warning("%s", error, location=page)
    finally:
        pool.shutdown(cancel_futures=True)


def _generate(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "book/assignments":
        for exercise in (content_root() / "exercises").glob("*.md"):
            app.env.note_dependency(str(exercise))
    if page in _CHAPTER_PAGES:  # its links follow the glossary
        app.env.note_dependency(str(app.env.doc2path(links.GLOSSARY)))
    if execution.needs_running(source[0], Path(app.config.chapter_cache)):
        _LOG.warning("no outputs: its code failed, or changed during the build", location=page)
    source[0] = generated.expand(source[0], app.config.lite, app.config.book_url)
    if page in _CHAPTER_PAGES:
        source[0] += practice.section(_CHAPTER_PAGES[page])


def _load_mathjax(app: Sphinx, page: str, *_: object) -> None:
    """Sphinx loads MathJax for a page in which it found a formula, and cannot see the problems'."""
    app.set_html_assets_policy("always" if page in _CHAPTER_PAGES else "per_page")


def _escape_titles(
    _app: Sphinx, _page: str, _: str, context: dict[str, Any], *_tree: object
) -> None:
    """The theme writes these into the page as they are, and an edition's title may be any text."""
    context.update({key: escape(context.get(key, "")) for key in ("root_title", "pagetitle")})
    context["theme_logo"] = {"text": escape(context["docstitle"])}


def _find_images(_app: Sphinx, doctree: nodes.document) -> None:
    """MyST writes a space or an accent in a file's name with %, and Sphinx would not find that."""
    for image in doctree.findall(nodes.image):
        if ":" not in image["uri"]:
            image["uri"] = unquote(image["uri"])


def _offer_notebook(app: Sphinx, doctree: nodes.document) -> None:
    """Put a link to the chapter's notebook under its title."""
    title = doctree.next_node(nodes.title)
    if app.env.docname in _CHAPTER_PAGES and title is not None:
        name = posixpath.basename(app.env.docname)
        run = run_link(name) if app.config.lite else ""
        has_deck = Path(app.srcdir, "book", "slides", f"{name}.md").exists()
        deck = f' <a href="../slides/{name}.html">Slides</a>' if has_deck else ""
        link = (
            f'<p class="chapter-download">{run}<a href="{name}.ipynb" download>'
            "Download this chapter as a notebook</a> "
            f'<a href="assignments.html#setting-up">How to run it</a>{deck}</p>'
        )
        title.parent.insert(1, nodes.raw("", link, format="html"))


def _number_chapters(_app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Give each chapter the number by which the prose calls it, whichever others are left out."""
    for page in env.found_docs & _CHAPTER_PAGES.keys():
        number = (_CHAPTER_PAGES[page],)
        # Sphinx gives the page's number to any section that has no entry of its own.
        sections = {link["anchorname"]: () for link in env.tocs[page].findall(nodes.reference)}
        env.toc_secnumbers[page] = {**sections, "": number}
        for title in env.titles[page], env.tocs[page].next_node(nodes.reference):
            title["secnumber"] = number
    return []


def _add_links(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if page in _CHAPTER_PAGES:
        links.link_chapter(app, doctree, page)
    elif page == links.GLOSSARY:
        links.link_glossary(doctree)


def _write_front_page(app: Sphinx) -> None:
    """Replace the redirect at the top of the site with the front page itself."""

    def moved(link: re.Match[str]) -> str:
        return f'{link[1]}="{posixpath.join("book", link[2]).removeprefix("book/../") or "./"}"'

    page = Path(app.outdir, "book", "index.html").read_text(encoding="utf-8")
    page = re.sub(r'\b(href|src|action|data-content_root)="(?!#|\w+:)([^"]+)"', moved, page)
    Path(app.outdir, "index.html").write_text(page, encoding="utf-8")


def _write_decks(app: Sphinx) -> None:
    slides.copy_reveal(Path(app.outdir))
    cache = Path(app.config.chapter_cache)
    for path in sorted(Path(app.srcdir, "book", "slides").glob("*.md")):
        try:
            slides.write_deck(Path(app.outdir), path, cache, app.config.html_title)
        except execution.ChapterError as error:
            _LOG.warning("%s", error, location=f"{path}:")


def _finish(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.name != "html":
        return
    progress.write_tasks(Path(app.outdir), sorted(app.env.found_docs))
    _write_front_page(app)
    _write_decks(app)
    search.write_index(Path(app.outdir), sorted(app.env.found_docs))
    if not app.config.is_edition:
        exercises = map(read_exercise, assignments())
        generated.write_assignments(Path(app.outdir), exercises, app.config.book_url)
    for page in sorted(app.env.found_docs):
        size = Path(app.outdir, f"{page}.html").stat().st_size
        if size > _MOST_PAGE_BYTES:
            _LOG.warning("%.2f MB is over a page's limit of 2 MB", size / 1e6, location=page)


class _WarningsAreErrors(Handler):
    """A warning fails the build, whichever command started it."""

    def __init__(self, app: Sphinx) -> None:
        super().__init__(WARNING)
        self.app = app

    def emit(self, record: LogRecord) -> None:
        kind = getattr(record, "type", ""), getattr(record, "subtype", "")
        if not logging.is_suppressed_warning(*kind, self.app.config.suppress_warnings):
            self.app.statuscode = 1


def _forget_failed_build(app: Sphinx, _error: Exception | None) -> None:
    """A rebuild must read every page again, and so meet the same warnings."""
    if app.statuscode:
        Path(app.doctreedir, ENV_PICKLE_FILENAME).unlink(missing_ok=True)


def setup(app: Sphinx) -> dict[str, Any]:
    """Register everything with Sphinx."""
    app.add_config_value("book_url", LOCAL_BOOK_URL, "env")
    app.add_config_value("lite", False, "env")
    app.add_config_value("is_edition", False, "env")
    app.setup_extension("sphinx.ext.ifconfig")
    app.setup_extension("ensemble_lab._teaching.site.playground.page")
    app.add_config_value("terms_linked_by_hand", [], "html")
    app.add_config_value("chapter_cache", "", "env")
    app.add_config_value("package_fingerprint", "", "env")
    getLogger("sphinx").addHandler(_WarningsAreErrors(app))
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", _RoundCitations)
    app.add_directive("diagram", DiagramDirective)
    app.add_directive("quiz", QuizDirective)
    app.add_directive("practice", practice.PracticeDirective)
    app.connect("config-inited", _configure, priority=100)
    app.connect("builder-inited", _confine_output, priority=900)
    app.connect("env-before-read-docs", _run_pages)
    app.connect("source-read", _generate)
    app.connect("html-page-context", _load_mathjax, priority=100)
    app.connect("html-page-context", _escape_titles, priority=900)
    app.connect("doctree-read", _find_images, priority=100)
    app.connect("doctree-read", _offer_notebook)
    app.connect("env-get-updated", _number_chapters, priority=900)
    app.connect("doctree-resolved", _add_links)
    app.connect("build-finished", _finish, priority=900)
    app.connect("build-finished", _forget_failed_build, priority=901)
    return {"parallel_read_safe": True}
