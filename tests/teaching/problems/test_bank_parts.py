"""The pieces that generators are made from."""

import re
from pathlib import Path

import pytest

from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.problems.generator import (
    Draft,
    Unsuitable,
    clear_best,
    generator,
    require,
)
from ensemble_lab._teaching.problems.writing import equals, num
from tests.teaching.problems.bank.audit import audit
from tests.teaching.problems.bank.tools import ROUTES

PAGE = Path(__file__).parents[3] / "docs/problems.md"
PART = Draft().number("How much?", 0.375).part


@pytest.mark.parametrize(
    "make",
    [
        lambda: Draft().number("?", 0.5).wrong(0.504, "An entry of 0.502 would match both."),
        lambda: Draft().number("?", 0.5).wrong(float("nan"), "No number."),
        lambda: Draft().number("?", 0.001),
        lambda: Draft().integer("?", 3).wrong(3, "The same."),
        lambda: Draft().choice("?", ["a", "b"], 1).wrong(1, "The same."),
        lambda: clear_best([0.1 + 0.2, 0.3]),
    ],
)
def test_numbers_that_make_an_unfair_problem_are_refused(make):
    with pytest.raises(Unsuitable):
        make()


def test_of_two_mistakes_with_one_value_the_first_is_kept():
    asked = Draft().number("?", 1)
    asked.wrong(2, "First.")
    asked.wrong(2.001, "Second.")
    assert [mistake.explanation for mistake in asked.part.mistakes] == ["First."]


def test_a_generator_draws_until_its_conditions_hold():
    def even_number(rng, draft):
        n = rng.between(1, 9)
        require(n % 2 == 0)
        draft.integer("?", n)

    made = generator("Even", 1, "", 1)(even_number)
    assert {made(seed).parts[0].answer for seed in range(50)} == {2, 4, 6, 8}
    with pytest.raises(RuntimeError, match="no suitable numbers"):
        generator("Never", 1, "", 1)(lambda rng, draft: require(False))(0)


def test_numbers_are_rounded_as_people_round_them():
    assert [PART.show(value) for value in (0.1805, -0.1805, -0.0001)] == [
        "0.181",
        "-0.181",
        "0.000",
    ]
    assert [num(value) for value in (100, 0.1 + 0.2, -1e-9)] == ["100", "0.3", "0"]
    assert (equals(0.25), equals(1 / 3)) == ("= 0.25", r"\approx 0.3333")


def test_the_example_in_the_docs_passes_the_audit(monkeypatch):
    made, second = {}, {}
    generator_code, route_code = re.findall(r"(?s)```python\n(.*?)```", PAGE.read_text("utf-8"))
    monkeypatch.setitem(ROUTES, "weighted-mean", None)  # So that it is removed after the test.
    exec(generator_code, made)
    exec(route_code, second)
    for seed in range(10):
        audit(made["weighted_mean"](seed))


def test_the_docs_list_every_generator():
    page = PAGE.read_text("utf-8")
    assert [g.id for g in generators() if f"`{g.id}`" not in page] == []
