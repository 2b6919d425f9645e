"""What an instructor can ask for, own questions included, and what is refused."""

import re

import pytest

from ensemble_lab._grader.words import in_words
from ensemble_lab._teaching.classroom.exams.chapters import read_chapters
from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.sets.drawing import SETS
from tests.teaching.classroom.exams.samples import SHORT, files, ids, soup


def test_the_limits_that_the_error_names_can_be_used(exam):
    said = exam("quiz", "--chapters", "1-2", "--minutes", 999, status=2)
    shortest, longest = map(int, re.search(r"from (\d+) to (\d+) minutes", said).groups())
    assert "no problem on chapter" in exam("quiz", "--chapters", "1-2", "--minutes", shortest)
    everything = exam("quiz", "--chapters", "1-2", "--minutes", longest)
    assert f"{len(generators([1, 2]))} problems" in everything
    for minutes in shortest - 1, longest + 1:
        exam("quiz", "--chapters", "1-2", "--minutes", minutes, status=2)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("5", "chapter 5"),
        ("1–8", "chapters 1 to 8"),
        (" 7, 1 - 4,3", "chapters 1 to 4 and 7"),
        ("15-16,2", "chapters 2, 15 and 16"),
    ],
)
def test_chapters_are_read_as_people_write_them(typed, words):
    assert in_words("chapter", read_chapters(typed)) == words


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["quiz", "--chapters", "0-3"], "no chapter 0"),
        (["quiz", "--chapters", "1-999999999"], "no chapter 999999999"),
        (["quiz", "--chapters", "8-1"], "Write 1-8"),
        *((["quiz", "--chapters", text], "like 1-8") for text in ["", "a", "1-", "1,,2", "1 2"]),
        (["quiz", "--minutes", "0"], "minutes, not 0"),
        (["quiz", "--minutes", "-5"], "minutes, not -5"),
        (["quiz", "--versions", "0"], "from 1 to 26"),
        (["quiz", "--versions", "27"], "from 1 to 26"),
        ([" "], "needs a name"),
        (["x" * 61], "limit is 60"),
        (["a\x1bb"], "cannot be printed"),
        (["a\udcffb"], "cannot be printed"),
        *(([name, *SHORT], "give --out") for name in ["../up", "..", "a/b", "Exam: 1"]),
        (["quiz", *SHORT, "--out", "course.toml"], "is a file"),
        (["quiz", *SHORT, "--out", "course.toml/quiz"], "is a file"),
        (["quiz", *SHORT, "--out", "release/quiz"], "can reach students"),
        (["quiz", "--include", "crowd_size"], "Did you mean crowd-size"),
        (["quiz", "--leave-out", "gini"], "no problem 'gini'"),
        (["quiz", "--include", "crowd-size", "--leave-out", "crowd-size"], "both"),
        (["quiz", "--include", "derive-alpha,oob-table", "--minutes", "10"], "from 17 to"),
        (["quiz", "--chapters", "1", "--leave-out", ",".join(SETS["problems-1"])], "no problem is"),
        (["quiz", "--own", "absent.md"], "absent.md"),
        (["quiz", "--course", ".."], "is not a course"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(
    exam, course, monkeypatch, arguments, complaint
):
    monkeypatch.chdir(course)
    before = sorted(course.parent.rglob("*"))
    assert complaint in exam(*arguments, status=2)
    assert sorted(course.parent.rglob("*")) == before


def test_a_course_that_has_lost_its_seed_gets_no_exam(exam, course):
    (course / "private-seed.txt").write_text("\n", "utf-8")
    assert "missing or empty" in exam("quiz", status=2)
    (course / "private-seed.txt").unlink()
    assert "missing or empty" in exam("quiz", status=2)


def test_the_name_stays_text(exam, tmp_path):
    name = "</title><b>Q&A</b> $1$ {{ 2 }}"
    exam(name, *SHORT, "--out", tmp_path / "out")
    for data in files(tmp_path / "out").values():
        assert soup(data).h1.bdi.text == name


OWN = """\
# My questions
<!-- from last year -->

## Bagging <stumps> (4 points, 6 minutes)

Why does $m \\to \\infty$ not help?

```python
## Answer
```

### Answer

Their error is mostly bias.
"""


def test_named_problems_and_own_questions_take_their_share_of_the_time(exam, course, tmp_path):
    (tmp_path / "own.md").write_bytes(OWN.replace("\n", "\r\n").encode("utf-8-sig"))
    named = "--include", "oob-table", "--leave-out", "crowd-size,crowd-error"
    said = exam("quiz", "--chapters", "1,3", "--minutes", 30, *named, "--own", tmp_path / "own.md")
    assert {"oob-table", "your own"} <= set(ids(said)) and "crowd-size" not in said
    paper, key = (soup((course / f"exams/quiz/{k}-A.html").read_bytes()) for k in ("paper", "key"))
    assert 25 <= int(key.select("tfoot td")[2].text) <= 27
    own = paper.select(".problem")[-1]
    assert "Bagging <stumps> 4 points" in own.h2.text and own.math and "## Answer" in own.pre.text
    assert "mostly bias" in key.text and not re.search("mostly bias|last year", paper.text)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no question"),
        (OWN.replace("### Answer", "**Answer.**"), "at the heading 'Bagging"),
        (OWN.replace(", 6 minutes", ""), "text before its first question"),
        (OWN + OWN.replace("4 points", "4 pts"), "at the heading 'Answer'"),
        (OWN + "![a tree](tree.png)", "has a picture"),
    ],
)
def test_a_slip_among_own_questions_prints_nothing(exam, course, tmp_path, text, complaint):
    (tmp_path / "own.md").write_text(text, "utf-8")
    assert complaint in exam("quiz", "--own", tmp_path / "own.md", status=2)
    assert not (course / "exams").exists()
