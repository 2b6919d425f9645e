"""What students type for a part, and whether it earns the points, earns none, or waits."""

import json
import random
import re

import pytest

from ensemble_lab._grader.runner.reading import read_notebook
from ensemble_lab._grader.runner.repair import repair_notebook
from ensemble_lab._grader.typed.entries import said_in
from ensemble_lab._grader.typed.form import Form
from ensemble_lab._grader.typed.marking import mark_parts
from ensemble_lab._grader.typed.parsing import agree
from ensemble_lab._teaching.classroom.folder import Course
from ensemble_lab._teaching.classroom.master import load_master
from tests.teaching.grading.samples import cell, code, insert_after
from tests.teaching.sets.samples import ENTRIES, NAME, answered


def outcome(typed, part):
    source = re.sub(r"\bX\b", "answer_1a", typed) if "X" in typed else f'answer_1a = "{typed}"'
    form = Form(part.get("decimals", 0), part.get("letters", ""))
    said = said_in([source], "1a")
    value = said.value(form)
    if value is None:
        return "waits" if said.text() else "blank"
    return "right" if agree(value, part["answer"], 4 * form.rounding * bool(form[0])) else "wrong"


@pytest.mark.parametrize("expected", ["right", "wrong", "waits"])
def test_each_entry_ends_as_it_should(expected):
    found = {typed: outcome(typed, part) for part in ENTRIES for typed in part.get(expected, [])}
    assert found and found == dict.fromkeys(found, expected)


@pytest.mark.parametrize(
    "typed",
    [
        "(" * 5000,
        "(" * 199,
        "2^" * 99,
        "a=" * 99,
        "0.3" + "+0" * 200,
        "1" * 100_000,
        "\0",
        "x" * 199,
    ],
    ids=lambda typed: repr(typed[:6]),
)
def test_a_long_or_deep_entry_waits(typed):
    assert outcome(typed, {"decimals": 3}) == "waits"


@pytest.mark.parametrize("typed", ["", "X = ' '", 'X = ""\nX', "import math\nX =\nprint(X)"])
def test_blank(typed):
    assert outcome(typed, {"decimals": 3}) == "blank"


def test_the_form_that_was_asked_for_settles_a_comma_before_three_digits():
    assert [Form(places).read("1,250") for places in (0, 2, 3)] == [1250, None, 1.25]


def test_no_text_raises():
    rng = random.Random(0)
    pieces = [*"0123456789.,/%-+*^()=\"' #;\\\n²٣e{}$", "ln(", "round(", r"\frac", "answer_1a ="]
    for _ in range(3000):
        source = "answer_1a = " + "".join(rng.choices(pieces, k=rng.randint(1, 9)))
        assert isinstance(said_in([source], "1a").value(Form(3)), float | None), source


@pytest.fixture(scope="module")
def master(with_a_set):
    return load_master(Course.open(with_a_set), NAME)


@pytest.fixture
def part_1a(with_a_set, master, tmp_path):
    """Mark a notebook with these cells after the cell `after`: 1a's share, "blank" or its entry."""

    def mark(typed, *added, after="test_1a", change=lambda notebook: None):
        notebook = answered(Course.open(with_a_set), a1=typed)
        insert_after(notebook, after, *added)
        change(notebook)
        (tmp_path / "mine.ipynb").write_text(json.dumps(notebook), "utf-8")
        repaired, _ = repair_notebook(read_notebook(tmp_path / "mine.ipynb"), master.released)
        verdicts, waiting = mark_parts(repaired.cells, master.typed, master.released.cells)
        assert verdicts.keys() ^ waiting.keys() == master.typed.keys()
        if "test_1a" in waiting:
            return waiting["test_1a"]
        return verdicts["test_1a"].fraction if verdicts["test_1a"].answered else "blank"

    return mark


def text(source, kind="markdown", **more):
    return {"cell_type": kind, "source": source, **more}


@pytest.mark.parametrize(
    ("added", "after"),
    [
        (text("It is three eighths."), "test_1a"),
        (text("0.375", "raw"), "answer_1a"),
        (text("The first is 0.375"), "hand-in"),
        (text("0.375"), "text-0"),
        (text("![](photo.jpg)"), "test_2a"),
        (code("3 / 8"), "answer_1a"),
        (code("3 / 8"), "test_1b"),
        (code("# 1(a): 0.375"), "test_2a"),
        (code("ans1a = 0.375"), "test_2a"),
        (text("And 1a is 0.375"), "written_3"),
    ],
)
def test_a_blank_part_waits_if_another_cell_could_hold_its_answer(part_1a, added, after):
    assert "".join(added["source"]) in part_1a('""', added, after=after)


@pytest.mark.parametrize("name", ["part-1a", "answer_1b"])
def test_so_it_does_if_the_answer_was_added_to_a_given_cell(part_1a, name):
    def change(notebook):
        cell(notebook, name)["source"] = "".join(cell(notebook, name)["source"]) + "\n# 0.375"

    assert "0.375" in part_1a('""', change=change)


def test_what_cannot_be_its_answer_leaves_a_part_blank(part_1a):
    assert part_1a('""') == "blank"
    top = text("Student number 20270113"), code("import numpy as np"), code("")
    assert part_1a('""', *top, after="text-0") == "blank"
    assert part_1a('""', code("5 * 7"), after="test_2a") == "blank"
    assert part_1a('""', text("Expand $x^2 + 1$."), after="written_3") == "blank"

    def unreadable_1b(notebook):
        cell(notebook, "answer_1b")["source"] = 'answer_1b = "some 1250 or so?"'

    assert part_1a('""', change=unreadable_1b) == "blank"


def test_answers_in_several_cells_count_only_if_they_agree(part_1a):
    assert part_1a('""', code("answer_1a = 3/8")) == 1
    assert part_1a('""', text("Here:\n`answer_1a = 3/8`")) == 1
    assert part_1a("0.375", code("answer_1a = 3/8\nanswer_11a = 3"), code("answer_1a == 4")) == 1
    assert part_1a("0.375", code("answer_1a = 0.5")) == "0.375\n0.5"
    assert part_1a("0.75", code("answer_1a /= 2")) == "0.75\nanswer_1a /= 2"
    assert part_1a("0.5", text("My working: 3 / 8")) == 0


def test_entries_are_equal_only_if_a_marker_would_see_the_same(part_1a):
    assert part_1a('"3  eighths"') == part_1a("'3 eighths';") == "3 eighths"
    by_name = {
        part_1a("p", code(f"k = {k}"), code("p = k / 8"), after="test_2a") for k in ("3", "5")
    }
    assert by_name == {f"p\n\n[In other cells]\n\nk = {k}\n\np = k / 8" for k in "35"}
    pictures = [
        text("![](attachment:a.png)", attachments={"a.png": {"image/png": data}})
        for data in ("AAAA", "BBBB")
    ]
    assert part_1a('"see below"', pictures[0]) != part_1a('"see below"', pictures[1])
    assert part_1a("x" * 5000 + "1") != part_1a("x" * 5000 + "2")


def test_a_huge_cell_is_read_in_one_pass(part_1a):
    for huge in "a" * 500_000, "answer_1a," * 20_000, "# " + "or " * 100_000:
        assert len(part_1a("p", code(huge))) < 5000


def test_the_key_as_a_marker_sees_it(master):
    keys = [each.key_text() for each in master.typed.values()]
    assert keys == ["0.375 (from 0.373 to 0.377)", "1250", "B"]
