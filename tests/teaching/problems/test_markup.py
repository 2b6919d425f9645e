"""Markdown and TeX as HTML: MathML for pages that stand alone, and MathJax for the book."""

import re

import pytest
from bs4 import BeautifulSoup

from ensemble_lab._teaching.classroom.mathml import formula
from ensemble_lab._teaching.markup import problem_parser, tex_pieces
from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.site import practice

to_html = problem_parser(formula).render


def soup(html):
    return BeautifulSoup(html, "html.parser")


def test_tables_code_and_formulas_are_shown():
    page = soup(
        to_html("A $x_1$.\n\n| a | b |\n|--|--|\n| $y$ | 2 |\n\n$$z^2$$\n\n```\n$c$ < 1\n```")
    )
    assert [tag.text for tag in page.select("p msub > *")] == ["x", "1"]
    assert page.select_one("td math").text == "y"
    assert page.select_one("math[display=block] msup")
    assert page.pre.text == "$c$ < 1\n"
    assert problem_parser(formula).renderInline("*a* and b") == "<em>a</em> and b"


@pytest.mark.parametrize("show", [formula, practice.formula], ids=["MathML", "MathJax"])
@pytest.mark.parametrize(
    "text",
    [
        "<script>run()</script> <img src=a.png>",
        "[a](https://example.org) ![b](b.png) <https://example.org>",
        r"$\text{<img src=a.png>}$ and $a <b> c$",
        r"$\text{&lt;img src=a.png&gt;}$",
        r"$\href{https://example.org}{a} \style{color: red}{b} \class{problem}{c}$",
        r"$\frac{<img src=a.png>$",
    ],
)
def test_markup_in_a_text_stays_text(text, show):
    page = soup(problem_parser(show).render(text))
    assert page.text.strip()
    assert not page.select("script, img, a, b, [href], [src], [style], .problem")


def test_a_formula_that_cannot_be_read_is_shown_as_typed():
    assert soup(formula("x^")).code.text == "$x^$"


def test_a_sign_touches_its_number_and_a_function_stands_apart():
    signs = [tag.get("form") for tag in soup(formula("a - b = -1")).select("mo")]
    assert signs == ["infix", "infix", "prefix"]
    assert len(soup(formula(r"2 \log x")).select("mspace")) == 2


def test_a_long_formula_can_break_after_an_operator_but_not_after_a_sign():
    tex = r"0.125 \times 0.25 + \frac{1 + 2 + 3 + 4 + 5 + 6}{7} = -0.12345 - 1"
    assert [tag.text[-1] for tag in soup(formula(tex)).select("math")] == ["+", "=", "1"]
    assert list(tex_pieces(tex)) == [
        r"0.125 \times 0.25 +{}",
        r"\frac{1 + 2 + 3 + 4 + 5 + 6}{7} ={}",
        "-0.12345 - 1",
    ]


@pytest.mark.parametrize(
    "tex",
    [
        r"\left( 1000 + 2000 + 3000 + 4000 \right)",
        r"1000 + 2000 + 3000 \over 4000",
        r"1000 + 2000 + 3000 \choose2",
        r"\sqrt[1000 + 2000 + 3000]{2}",
    ],
)
def test_a_formula_is_not_cut_where_that_would_change_it(tex):
    assert list(tex_pieces(tex)) == [tex]


@pytest.mark.parametrize("generator", generators(), ids=lambda generator: generator.id)
def test_every_text_of_the_bank_converts(generator):
    problem = generator(0)
    texts = [problem.statement]
    for part in problem.parts:
        texts += [part.prompt, *part.choices, *(step.text for step in part.steps)]
        texts += [mistake.explanation for mistake in part.mistakes]
    page = soup(to_html("\n\n".join(texts)))
    for listing in page.select("pre"):
        listing.decompose()
    assert not re.search(r"[$\\]|&#|\*\*", page.text)
