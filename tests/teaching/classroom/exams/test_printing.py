"""Every problem of the bank, on a paper and on a key."""

import re
import shutil
import subprocess

import pytest

from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._teaching.classroom.exams.exam import Exam, Version
from ensemble_lab._teaching.classroom.exams.pages import accepted, render
from ensemble_lab._teaching.problems import generators
from tests.teaching.problems.bank.audit import is_right
from tests.teaching.site.browser import CHROMIUM, DESKTOP, Tab, chromium


@pytest.fixture(scope="module")
def whole_bank():
    version = Version("A", tuple(each(0) for each in generators()))
    return Exam("Everything", tuple(range(1, len(CHAPTERS) + 1)), 500, (version,))


def test_the_range_on_a_key_is_what_the_marking_rule_accepts(whole_bank):
    parts = [part for each in whole_bank.problems for part in each.parts if part.kind == "number"]
    for part in parts:
        ends = (accepted(part) or part.answer_text).replace("−", "-").split(" to ")
        lowest, highest = float(ends[0]), float(ends[-1])
        unit = 10**-part.decimals
        entries = lowest - unit, lowest, highest, highest + unit
        states = [is_right(part, f"{entry:.6f}") for entry in entries]
        assert states == [False, True, True, False], part.prompt


#: Puts a word at the top and at the bottom of each problem, without moving anything.
_MARK_THE_ENDS = """(problems) => problems.forEach((problem, n) => {
  problem.style.position = "relative";
  for (const end of ["top", "bottom"]) {
    const style = `position: absolute; ${end}: 0; left: 50%; font: 4pt/1 sans-serif`;
    problem.insertAdjacentHTML("beforeend", `<i style="${style}">${end}@${n}@</i>`);
  }
})"""


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="needs Chromium, poppler")
def test_every_problem_prints_whole_on_a4_and_letter(whole_bank, tmp_path):
    with chromium() as browser:
        tab = Tab(browser, DESKTOP)
        for kind in "paper", "key":
            path = tmp_path / f"{kind}.html"
            path.write_text(render(kind, whole_bank, whole_bank.versions[0]), "utf-8")
            page = tab.open(path.as_uri())
            problems = page.locator(".problem")
            too_wide = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id)"
            assert not problems.evaluate_all(too_wide)
            heights = page.locator(".room").evaluate_all("(all) => all.map((e) => e.offsetHeight)")
            assert all(height * 25.4 / 96 > 28 for height in heights)  # millimetres to work in
            problems.evaluate_all(_MARK_THE_ENDS)
            for size in "A4", "Letter":
                pdf = page.pdf(format=size)
                text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode()
                sheets = text.split("\f")[:-1]
                assert text.count("top@") == len(whole_bank.problems)
                for number, sheet in enumerate(sheets, start=1):
                    assert re.findall(r"top@(\d+)@", sheet) == re.findall(r"bottom@(\d+)@", sheet)
                    assert f"Page {number} of {len(sheets)}" in sheet
        assert not tab.outside and not tab.errors
