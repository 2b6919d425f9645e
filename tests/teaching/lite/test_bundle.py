"""What is put in the site for the browser, and what is kept out."""

import ast
import io
import json
import re
import string
import sys
import tarfile
import tomllib
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from IPython.core.inputtransformer2 import TransformerManager
from myst_nb.core.read import read_myst_markdown_notebook
from packaging.requirements import Requirement

from ensemble_lab._grader.assignments.exercise import assignments, parse_exercise, read_exercise
from ensemble_lab._grader.assignments.notebooks import released_notebook
from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._teaching.commands import book
from ensemble_lab._teaching.site.lite.release import AT_START, ON_DEMAND, with_dependencies
from ensemble_lab._teaching.site.lite.wheels import BUNDLED
from ensemble_lab.cli import main
from tests.teaching.lite.pyodide import assembled, published_packages
from tests.teaching.lite.student import served
from tests.teaching.site.preview import BOOK, stage

_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
#: The modules that start or confine a worker process, which a browser never imports.
_NEED_PROCESSES = {
    "ensemble_lab/_grader/runner/channel.py",
    "ensemble_lab/_grader/runner/launch.py",
    "ensemble_lab/_worker/restrictions.py",
    "ensemble_lab/_worker/template.py",
}


def unpacked(name, data):
    """The name and bytes of a file and, if it is an archive, of all that it holds."""
    yield name, data
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for inner in archive.namelist():
                yield from unpacked(f"{name}/{inner}", archive.read(inner))


def letters(data):
    """Markup, escapes and line breaks differ between a source and a page. Letters do not."""
    return data.translate(None, _NOT_LETTERS)


@pytest.fixture(scope="module")
def wheel(published):
    (path,) = published.glob("lite/course/ensemble_lab-*.whl")
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_no_model_answer_rubric_or_seed_is_anywhere_in_the_site(published):
    written = [
        b.text for n in assignments() for b in read_exercise(n).blocks if b.kind == "written"
    ]
    sentences = [s for text in written for s in re.split(r"(?<=\.) |\n", text)]
    secrets = {letters(sentence.encode()) for sentence in sentences if len(sentence) > 80}
    assert len(secrets) > 5 * len(written)
    searched = []
    for path in filter(lambda path: path.is_file(), published.rglob("*")):
        for name, data in unpacked(str(path.relative_to(published)), path.read_bytes()):
            searched.append(name)
            text = letters(data)
            assert not [secret for secret in secrets if secret in text], name
            assert not re.search(rb"check\([^)]*seed=\d", data), name
    assert any(name.endswith(".whl/ensemble_lab/content/exercises/voting.md") for name in searched)


def test_the_wheel_has_each_assignment_without_its_answers(wheel):
    for name in assignments():
        text = wheel[f"ensemble_lab/content/exercises/{name}.md"].decode()
        assert text.count("BEGIN SOLUTION") == len(re.findall(r"BEGIN SOLUTION\s+### END", text))
        assert parse_exercise(name, text).points == read_exercise(name).points
    assert not [name for name in wheel if re.search(r"corpus\.txt|/_teaching/", name)]


def test_the_assignments_page_installs_the_wheel_that_the_browser_loads(published, browser):
    with served(published) as top:
        page = browser.new_page()
        page.goto(f"{top.rstrip('/')}/book/assignments.html")
        commands = page.locator(".install pre").all_text_contents()
        page.close()
        [address] = {re.search(r'pip install "(.*)"', command)[1] for command in commands}
        assert address.startswith(top)
    (loaded,) = published.glob("lite/course/ensemble_lab-*.whl")
    assert address.endswith(f"/assignments/{loaded.name}")
    assert (published / "assignments" / loaded.name).read_bytes() == loaded.read_bytes()


def imported(code):
    for node in ast.walk(ast.parse(TransformerManager().transform_cell(code))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.split(".")[0]


def test_every_import_is_in_pyodides_lock_file_or_in_the_bundle(wheel):
    packages = published_packages()
    loaded = with_dependencies(packages, AT_START + ON_DEMAND)
    there = {module for name in loaded for module in packages[name]["imports"]}
    there |= {*sys.stdlib_module_names, *BUNDLED, "ensemble_lab", "pyodide_js"}
    there.add("polars")  # imported only when a function is given a polars frame
    notebooks = [released_notebook(name) for name in assignments()]
    for name, _ in CHAPTERS:
        notebooks.append(read_myst_markdown_notebook((BOOK / f"{name}.md").read_text("utf-8")))
    code = [cell.source for book in notebooks for cell in book.cells if cell.cell_type == "code"]
    code += [wheel[name].decode() for name in wheel.keys() - _NEED_PROCESSES if name[-3:] == ".py"]
    assert {module for source in code for module in imported(source)} - there == set()


def test_every_chapter_and_assignment_has_a_link_that_names_its_notebook(published):
    notebooks = json.loads((published / "lite/course/contents.json").read_bytes())["notebooks"]
    linked = []
    for page in sorted(published.glob("book/*.html")):
        html = page.read_text("utf-8")
        linked += re.findall(r'"\.\./lite/lab/index\.html\?notebook=([^"]+)">Run in your', html)
    assert linked == [f"{name}.ipynb" for name in [*dict(CHAPTERS), *assignments()]]
    for name in linked:
        nbformat.validate(nbformat.read(published / notebooks[name], 4))


def test_colab_can_keep_its_ipywidgets():
    project = tomllib.loads((BOOK.parent / "pyproject.toml").read_text("utf-8"))["project"]
    (wanted,) = [r for r in map(Requirement, project["dependencies"]) if r.name == "ipywidgets"]
    assert "7.7.1" in wanted.specifier


def test_the_command_hosts_an_archive_and_then_leaves_it_all_out(tmp_path, monkeypatch, capsys):
    stage(tmp_path / "source", {"assignments": (BOOK / "assignments.md").read_text("utf-8")})
    monkeypatch.setattr(book, "content_root", lambda: tmp_path / "source")
    with tarfile.open(tmp_path / "release.tar", "w") as archive:
        archive.add(assembled(), "pyodide")
    site = tmp_path / "site"
    assert main(["book", "--out", str(site), "--pyodide", str(tmp_path / "release.tar")]) == 0
    assert "lacks matplotlib, pandas, scikit-learn" in capsys.readouterr().err
    assert (site / "lite/course/pyodide/pyodide.asm.wasm").is_file()
    assert "https:" not in (site / "lite/course/contents.json").read_text("utf-8")

    assert main(["book", "--out", str(site), "--no-lite"]) == 0
    assert not (site / "lite").exists()
    for page in "assignments", "01-crowds":
        soup = BeautifulSoup((site / f"book/{page}.html").read_text("utf-8"), "html.parser")
        assert "Run in your browser" not in soup.text and not soup.select("a[href*='lite/']")


@pytest.mark.parametrize(
    ("given", "files", "complaint"),
    [
        ("absent", {}, "there is no"),
        ("a.tar.bz2", {"a.tar.bz2": "BZh9"}, "cut off or not a tar archive"),
        ("p", {"p/pyodide.mjs": ""}, "has no pyodide-lock.json"),
        ("p", {"p/pyodide-lock.json": '{"info": {"python": "3.12.7"}, "packages": {}}'}, "3.12.7"),
        ("p", {"p/pyodide-lock.json": '{"info": {"python": "3.14.2"}, "packages": {}}'}, "numpy"),
        (".", {}, "overlaps"),
    ],
)
def test_a_wrong_pyodide_is_refused_before_the_build(given, files, complaint, tmp_path, capsys):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert main(["book", "--out", str(tmp_path / "site"), "--pyodide", str(tmp_path / given)]) == 2
    assert complaint in capsys.readouterr().err and not (tmp_path / "site").exists()
