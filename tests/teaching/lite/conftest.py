"""A site with JupyterLite. ENSEMBLE_LAB_SITE names a built one, in place of a small one."""

import os
import shutil
from pathlib import Path

import pytest

from ensemble_lab._teaching.site.build import build
from ensemble_lab._teaching.site.lite.app import write_lite
from tests.teaching.lite.pyodide import precompiled
from tests.teaching.lite.student import Student, served
from tests.teaching.site.browser import CHROMIUM, FOR_LITE, chromium
from tests.teaching.site.preview import BOOK, outlines, stage


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """The site as it is built by default, which takes Pyodide from its CDN."""
    if built := os.environ.get("ENSEMBLE_LAB_SITE"):
        return Path(built).resolve()
    folder = tmp_path_factory.mktemp("small-book")
    forests = "\n\n".join([*outlines()["08-forests"], ":::{playground} forests\n:::\n"])
    pages = {"assignments": (BOOK / "assignments.md").read_text("utf-8"), "08-forests": forests}
    stage(folder / "source", pages)
    (folder / "source/book/slides").mkdir(exist_ok=True)
    deck = "## Try it\n\n@playground forests\n\n## The end\n\nThat is all.\n"
    (folder / "source/book/slides/08-forests.md").write_text(deck, encoding="utf-8")
    build(folder / "source", folder / "site", lite=True)
    write_lite(folder / "site")
    return folder / "site"


@pytest.fixture(scope="module")
def top(published):
    """The address of that site. Its Python cannot be reached, so its pages start quickly."""
    with served(published) as address:
        yield address


@pytest.fixture(scope="module")
def hosted(published, tmp_path_factory):
    """The address of a copy that has a Pyodide of its own, under a path with a space in it."""
    site = tmp_path_factory.mktemp("hosted") / "our course"
    shutil.copytree(published, site, ignore=shutil.ignore_patterns(".doctrees"))
    write_lite(site, precompiled())
    with served(site) as top:
        yield top


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    with chromium(FOR_LITE) as launched:
        yield launched


@pytest.fixture
def student(browser):
    student = Student(browser)
    yield student
    student.context.close()
