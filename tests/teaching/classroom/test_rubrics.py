"""Reading rubrics, typed numbers and students' text."""

import re

import pytest

from ensemble_lab._grader.assignments.exercise import assignments, read_exercise
from ensemble_lab._grader.errors import UserError
from ensemble_lab._teaching.classroom.publish.feedback import rubric_lines
from ensemble_lab._teaching.classroom.publish.rich_text import rich_text
from ensemble_lab._teaching.classroom.rubrics import Marking, read_number, read_scheme
from tests.teaching.classroom.marking import PIXEL
from tests.teaching.classroom.samples import MARKUP

ITEMS = ((2.0, "the ratio: $a/b$."), (1.5, "why it falls."))


@pytest.mark.parametrize("name", assignments())
def test_every_rubric_of_ours_is_read_and_adds_up(name):
    for block in read_exercise(name).blocks:
        if block.kind == "written":
            scheme = read_scheme(block.text)
            assert sum(points for points, _ in scheme.items) == block.points
            assert len(scheme.items) <= 9
            assert scheme.model_answer and "Rubric" not in scheme.model_answer


@pytest.mark.parametrize(
    "rubric",
    [
        "**Rubric.**\n\n- 2: the ratio: $a/b$.\n- 1.5: why it falls.",
        "## Rubric\r\n* 2 points: the ratio:\r\n  $a/b$.\r\n\r\n* 1,5 points: why it falls.\r\n",
        "Rubric:\n1. **2:** the ratio: $a/b$.\n2. **1.5 marks**: why it\nfalls.",
        "### BEGIN SOLUTION\n**Rubric**\n - +2: the ratio: $a/b$.\n - 1.5: why it falls.\n"
        "### END SOLUTION",
    ],
)
def test_a_rubric_reads_the_same_however_it_is_typed(rubric):
    assert read_scheme(f"**Model answer.** It falls.\n\n{rubric}") == ("It falls.", ITEMS, "")


def test_a_rubric_that_cannot_be_read_whole_is_left_as_text():
    scheme = read_scheme("It falls.\n\n**Rubric.**\n\n- 2: the ratio.\n- 1-2: style.")
    assert not scheme.items
    assert "1-2: style" in scheme.problem and "- 2: the ratio." in scheme.model_answer
    assert read_scheme("Rubric\n- 2: a.\n\nBe kind.").model_answer == "Be kind."


@pytest.mark.parametrize("text", ["7,5", "7.5", " 7,50 ", "+7.5", "７．５", "٧٫٥"])
def test_seven_and_a_half(text):
    assert read_number(text) == 7.5
    assert read_number(f"−{text.strip(' +')}") == -7.5


@pytest.mark.parametrize(
    "text", ["", "7 5", "7;5", "7/10", "1,000", "7,5,", "7²", "7½", "1e1", "nan", "1_0", "75%", "-"]
)
def test_anything_else_is_refused_and_not_made_into_a_number(text):
    with pytest.raises(UserError, match="is not a number of points"):
        read_number(text)


@pytest.mark.parametrize(
    ("given", "adjustment", "mark"),
    [((1, 1, 0), 0.2, 10), ((0, 1 / 4, 1), 0, 0), ((1, 1 / 4, 1), 0.05, 5.5), ((0, 0, 0), 0, 0)],
)
def test_the_lines_that_a_student_sees_add_up_to_the_mark(given, adjustment, mark):
    rubric = read_scheme("Rubric\n- 6: a. Give 1 for z.\n- 4: b.\n- -2: no units.").rubric(10)
    parts = {item.id: part for item, part in zip(rubric.items, given, strict=True) if part}
    marking = Marking(parts, adjustment)
    lines = rubric_lines(rubric, marking, 10)
    assert rubric.mark(marking, 10) == mark == pytest.approx(sum(line.points for line in lines))
    assert "Give 1" not in str(lines)


@pytest.mark.parametrize(
    "source",
    [
        "![a](attachment:a%20b.png)",
        '<img src="attachment:a b.png" width="300">',
        f"![a](data:image/png;base64,{PIXEL})",
        f"![a](attachment:a%20b.png) {'long ' * 10_000}",
    ],
    ids=["Jupyter", "resized", "Colab", "too long to convert"],
)
def test_a_pasted_picture_is_shown(source):
    html = rich_text(source, {"a b.png": {"image/png": PIXEL}})
    assert f'<img src="data:image/png;base64,{PIXEL}"' in html


@pytest.mark.parametrize(
    "source",
    [
        r"$x^2$",
        r"\(x^2\)",
        r"\\(x^2\\)",
        "$$\nx^2\n$$",
        r"so \begin{align*}y&=x^2\end{align*}",
        r"$$\begin{aligned}y&=x^2\\z&=1\end{aligned}$$",
    ],
)
def test_maths_is_typeset_or_left_as_tex_for_jupyter(source):
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in rich_text(source)
    assert re.search(r"\$.*x\^2.*\$", rich_text(source, mathml=False))


@pytest.mark.parametrize(
    "source",
    [
        "a <b and w> c",
        "$23% w$",
        "<!-- w -->",
        "[w]: note",
        "$$a$$ w\n\n$$b$$",
        r"$\frac{w$",
        "<script>w</script>",
        "![](w.png)",
    ],
)
def test_no_word_of_an_answer_is_lost(source):
    assert "w" in re.sub("<[^>]*>", "", rich_text(source))


def test_nothing_in_an_answer_can_act_or_load():
    links = "[a](javascript:alert(1)) [b](/api/save) ![c](https://example.org/c.png)"
    html = rich_text(f'{MARKUP} {links} <a href="x">d</a> $\\href{{x}}{{e}}$ </div><table>')
    tags = re.findall("<[^>]*>", html)
    assert not [tag for tag in tags if re.search("script|img|div|href|src|onerror", tag)]
    assert tags.count("<table>") == tags.count("</table>")
