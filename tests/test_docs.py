"""What the README and the guides show can be run. The instructor's guide has a test of its own."""

import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ensemble_lab.cli import _parser

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    ROOT / "book/teaching.md",
    ROOT / "book/assignments.md",
]


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page, program):
    """The arguments of each line in the page's shell blocks that starts `program`."""
    lines = [
        shlex.split(line, comments=True) for line in "".join(blocks(page, "sh|bash")).split("\n")
    ]
    return [words[1:] for words in lines if words[:1] == [program]]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def python(*arguments, cwd):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_link_exists(page):
    for arguments in commands(page, "ensemble-lab"):
        assert callable(_parser().parse_args(arguments).run)
    for target, *_ in commands(page, "make"):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
    for script, *flags in commands(page, "python"):
        if script.startswith("benchmarks/"):
            source = (ROOT / script).read_text("utf-8")
            assert all(f'"{flag}"' in source for flag in flags if flag.startswith("--"))
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))
    for link, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / link if link else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_example_runs(tmp_path):
    (example,) = blocks(ROOT / "README.md", "python")
    assert re.fullmatch(
        r"Out-of-bag accuracy: (9\d|100)%\n", python("-c", example, cwd=tmp_path).stdout
    )


def test_the_short_guides_take_a_notebook_from_release_to_export(tmp_path):
    init, *term = commands(ROOT / "book/teaching.md", "ensemble-lab")
    assert python("-m", "ensemble_lab", *init, cwd=tmp_path).returncode == 0

    released = tmp_path / "my-course/release/voting"
    (check,) = commands(ROOT / "docs/students.md", ".venv/bin/ensemble-lab")
    checked = python("-m", "ensemble_lab", *check, cwd=released)
    assert checked.returncode == 1 and "not answered yet" in checked.stdout

    with zipfile.ZipFile(tmp_path / "submissions.zip", "w") as archive:
        archive.write(released / "voting.ipynb", "student-001.ipynb")
    for arguments in term:
        done = python("-m", "ensemble_lab", *arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "student-001" in (tmp_path / "my-course/exports/voting/marks.csv").read_text("utf-8")
