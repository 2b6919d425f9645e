"""Every chapter's code runs in Pyodide, and its claims hold there. Nothing is drawn."""

import re
from pathlib import Path

import pytest

from ensemble_lab._grader.sections import CHAPTERS
from tests.teaching.lite.inside.blank_plots import blank_plots

_CELL = re.compile(r"^```\{code-cell\}.*\n(?::[\w-]+:.*\n)*((?s:.*?))^```$", re.MULTILINE)


@pytest.mark.parametrize("chapter", [name for name, _ in CHAPTERS])
def test_a_chapter_runs_and_its_claims_hold(chapter, tmp_path, monkeypatch):
    cells = _CELL.findall(Path(f"book/{chapter}.md").read_text("utf-8"))
    assert cells
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    with blank_plots():
        for cell in cells:
            exec(cell, names)  # Outside a notebook, a claim that fails raises an error.
