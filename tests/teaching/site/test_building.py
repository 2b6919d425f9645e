"""The machinery of the build, on pages of a few lines."""

import json
import socket
import subprocess
import sys
import urllib.request
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from jupyter_client.provisioning import local_provisioner
from pybtex.database import parse_file

from ensemble_lab._grader.folders import content_root, library_files
from ensemble_lab._grader.sections import LOCAL_BOOK_URL
from ensemble_lab._teaching.site import execution, notebooks, quiz
from ensemble_lab._teaching.site.execution import ChapterError
from ensemble_lab.cli import main
from tests.teaching.site.preview import stage

FRONT = "---\njupytext:\n  text_representation: {format_name: myst}\n"
FRONT += "kernelspec: {name: python3, display_name: Python, language: python}\n---\n\n# A page\n\n"
FEW = "index", "01-crowds", "notation", "glossary", "bibliography"
QUIZ = "Why $x$?\n\n- [x] One\n  > So.\n- [ ] Two\n  lines\n  > No,\n  > never.\n"
QUIZ += "- [ ] Three\n  > No.\n"


def code(source):
    return f"\n```{{code-cell}} ipython3\n{source}\n```\n\n"


def plain(myst, book_url="https://example.org/lab/"):
    works = parse_file(content_root() / "book" / "references.bib", encoding="utf-8")
    return notebooks.plain_markdown(
        myst, content_root() / "book", "book/01-crowds", works, book_url
    )


def test_numbers_take_their_value_at_their_place_and_prose_edits_run_nothing(tmp_path):
    text = FRONT + code("x = 0.1234") + "A {eval}`x:.1%`." + code("x = -x") + "B {eval}`x:.2f`."
    execution.execute(text, tmp_path)
    edited = execution.read(text.replace("A ", "Once "), str(tmp_path))
    assert [cell.source for cell in edited.cells[2::2]] == ["Once 12.3%.", "B −0.12."]
    for change in [text.replace("0.1234", "0.5"), text.replace("x:.2f", "x:.3f")]:
        assert not execution.cache_file(change, tmp_path).exists()


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (code("import warnings; warnings.warn('careful')"), "stderr"),
        (code("import matplotlib.pyplot as plt; plt.plot([1, 2]);"), "alt text"),
        ("A third is {eval}`1 / 3`.", "add a format"),
    ],
)
def test_what_a_reader_should_not_see_is_refused(tmp_path, body, complaint):
    with pytest.raises(ChapterError, match=complaint):
        execution.execute(FRONT + body, tmp_path)


def test_a_page_runs_though_another_program_takes_the_port_chosen_for_it(tmp_path, monkeypatch):
    launch = local_provisioner.launch_kernel

    def take_the_port_and_launch(command, **options):
        chosen = json.loads(Path(command[command.index("-f") + 1]).read_text(encoding="utf-8"))
        if chosen["transport"] == "tcp":
            taken.enter_context(socket.create_server(("127.0.0.1", chosen["shell_port"])))
        return launch(command, **options)

    monkeypatch.setattr(local_provisioner, "launch_kernel", take_the_port_and_launch)
    text = FRONT + "{eval}`6 * 7`"
    with ExitStack() as taken:
        execution.execute(text, tmp_path)
    assert execution.read(text, str(tmp_path)).cells[0].source.endswith("42")


def test_the_cache_expires_with_the_library_its_data_and_viz_but_not_the_graders(tmp_path):
    seen = [execution.fingerprint(library_files(tmp_path))]
    for name in ["forest.py", "viz/_style.py", "datasets/wine.csv.gz", "_grader/errors.py"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"new")
        seen.append(execution.fingerprint(library_files(tmp_path)))
    assert len(set(seen[:4])) == 4 and seen[4] == seen[3]


def test_plain_jupyter_book_fails_on_any_warning_and_reads_only_the_contents(tmp_path):
    pages = {"01-crowds": FRONT + code("print(6 * 7)") + "[Gone](nowhere.md)"}
    stage(tmp_path, pages, FEW)
    trap = FRONT + code(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name in [".venv/lib/trap.md", "exercises/trap.md", "book/trap.md"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(trap, encoding="utf-8")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", "."]

    def build():
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    for _ in range(2):
        failed = build()
        assert failed.returncode != 0 and "nowhere.md" in failed.stderr
    stage(tmp_path, {"01-crowds": pages["01-crowds"].replace("nowhere", "notation")}, FEW)
    (tmp_path / "book" / "trap.md").write_text(trap, encoding="utf-8")
    mended = build()
    assert mended.returncode == 0, mended.stderr
    assert ">42" in (tmp_path / "_build/html/book/01-crowds.html").read_text(encoding="utf-8")
    assert not (tmp_path / "ran").exists()


def test_a_quiz_is_read_and_its_answer_lands_anywhere():
    question, choices = quiz.parse(QUIZ)
    assert question == "Why $x$?"
    assert quiz.Choice("Two lines", "No,\nnever.", False) in choices
    places = Counter(
        [choice.right for choice in quiz.parse(f"{number}. {QUIZ}")[1]].index(True)
        for number in range(300)
    )
    assert len(places) == 3 and min(places.values()) > 70


@pytest.mark.parametrize(
    "source",
    [QUIZ.replace("[x]", "[ ]"), QUIZ.replace("[ ]", "[x]"), QUIZ.replace("  > So.\n", ""), "Why?"],
)
def test_a_malformed_quiz_is_refused(source):
    with pytest.raises(ChapterError):
        quiz.parse(source)


def test_myst_becomes_plain_markdown():
    works = "(https://example.org/lab/book/bibliography.html)"
    assert plain("{cite:t}`freund1997`") == f"[Freund and Schapire (1997)]{works}"
    assert plain("{cite:p}`geurts2006`") == f"([Geurts et al., 2006]{works})"
    assert plain("[a](06-bagging.md#b)") == "[a](https://example.org/lab/book/06-bagging.html#b)"
    box = plain(":::{admonition} Mind\n:class: correction\n\n$$\nx\n$$\n:::")
    assert "**Mind**\n\n$$\nx\n$$" in box and ":" not in box
    assert plain(f":::{{quiz}}\n{QUIZ}:::").count("<details>") == 3


def test_a_notebook_holds_the_images_beside_its_chapter(tmp_path):
    (tmp_path / "our plot.png").write_bytes(b"picture")
    myst = '![A [1]](our%20plot.png "T") ![B](<our plot.png>) ![C][c]\n\n[c]: ./our%20plot.png\n'
    web = "![D](https://example.org/our%20plot.png)"
    text = notebooks.plain_markdown(myst + web, tmp_path, "book/01-crowds", None, LOCAL_BOOK_URL)
    own = "data:image/png;base64,cGljdHVyZQ=="
    assert text == f'![A [1]]({own} "T") ![B]({own}) ![C][c]\n\n[c]: {own}\n{web}'


def test_a_notebook_links_to_an_editions_files_on_its_site():
    link = '<a href="../data/our%20n.csv">The file</a>'
    assert plain(link) == "[The file](https://example.org/lab/data/our%20n.csv)"
    assert plain(link, LOCAL_BOOK_URL) == "The file"


def test_with_no_address_a_notebook_names_the_chapter_and_has_no_link():
    myst = "[Bags](06-bagging.md#b), [chapter 7](07-out-of-bag.md), [it](#c), {term}`biases <Bias>`"
    assert plain(myst, LOCAL_BOOK_URL) == "Bags (chapter 6), chapter 7, it, biases"
    assert plain("[a](https://example.org/a.md)", LOCAL_BOOK_URL) == "[a](https://example.org/a.md)"


@pytest.mark.parametrize("myst", ["a {ref}`bias`", "```{figure} a.png\n```", "{cite:t}`nobody`"])
def test_myst_that_a_notebook_cannot_show_is_refused(myst):
    with pytest.raises(ChapterError):
        plain(myst)


def test_the_command_refuses_a_folder_with_other_things_in_it(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine", encoding="utf-8")
    assert main(["book", "--out", str(tmp_path)]) == 2
    assert "something other than the book" in capsys.readouterr().err
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_reports_a_busy_port_before_it_builds(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert main(["book", "--out", str(tmp_path), "--serve", "--port", port]) == 2
    assert f"port {port}" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_command_serves_what_it_built_and_links_notebooks_to_the_given_address(tmp_path):
    stage(tmp_path / "source", {}, FEW)
    small_book = (
        "import pathlib, sys, ensemble_lab.cli as cli\n"
        "from ensemble_lab._teaching.commands import book\n"
        "book.content_root = lambda: pathlib.Path('source').resolve()\n"
        "sys.exit(cli.main())"
    )
    command = [sys.executable, "-c", small_book, "book", "--serve", "--port", "0"]
    command += ["--book-url", "https://example.org/lab"]
    before = sorted((tmp_path / "source").rglob("*"))
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            url = next(line for line in server.stdout if line.startswith("Serving")).split()[3]
            assert url.startswith("http://127.0.0.1:")
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assert b"<h1>Ensemble Lab" in fetch(url).read()
            for notebook in ["book/01-crowds.ipynb", "assignments/voting.ipynb"]:
                assert b"https://example.org/lab/book/" in fetch(url + notebook).read()
        finally:
            server.terminate()
    assert sorted((tmp_path / "source").rglob("*")) == before
