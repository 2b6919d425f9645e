"""The problems at the end of each chapter, in Chromium and in the chapter's notebook.

test_site.py also works every chapter's problems, while it has that page open.
"""

import json
import random
from string import ascii_uppercase

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from ensemble_lab._grader.folders import content_root
from ensemble_lab._grader.sections import CHAPTERS
from ensemble_lab._grader.typed import grammar
from ensemble_lab._grader.typed.form import Form
from ensemble_lab._grader.typed.parsing import value_of
from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.problems.instances import IN_THE_BOOK, practice
from tests.teaching.sets.samples import ENTRIES
from tests.teaching.site.browser import DESKTOP, PHONE, Tab
from tests.teaching.site.problems import DRAWN


def page_of(chapter):
    return f"book/{CHAPTERS[chapter - 1][0]}"


def first_with(wanted):
    """The first generator for whose first part `wanted` holds, and that part."""
    parts = ((each, practice(each)[0].parts[0]) for each in generators())
    return next((each, part) for each, part in parts if wanted(part))


def test_the_script_reads_every_entry_as_python_does(browser):
    outcomes = "right", "wrong", "waits"
    typed = [entry for part in ENTRIES for outcome in outcomes for entry in part.get(outcome, [])]
    rng = random.Random(0)
    symbols = [
        *"0123456789" * 4,
        *"..,,// -+*^%=eE()bB·²½'$",
        "375",
        "e999",
        "ln(",
        "sqrt",
        " bits",
    ]
    symbols += "\t\n\r\x1c\x85\xa0\u2009\u2028\u200b\u3000\ufeff٣😀İΣ"
    for entry in rng.choices(typed, k=1000):
        at = rng.randint(0, len(entry))
        typed.append(entry[:at] + rng.choice(symbols) + entry[at + rng.randint(0, 1) :])
    typed += ["".join(rng.choices(symbols, k=rng.randint(0, 7))) for _ in range(1000)]
    forms = Form(0), Form(2), Form(3), Form(letters=ascii_uppercase)
    cases = [(entry, form.kind, form.rounding) for entry in typed for form in forms]
    page = Tab(browser, DESKTOP).page
    page.add_script_tag(path=content_root() / "book/_static/entries.js")
    script = """(data) => {
      const [grammar, cases] = JSON.parse(data);
      return JSON.stringify(cases.map((each) => entryReader(grammar).valueOf(...each)));
    }"""
    values = json.loads(page.evaluate(script, json.dumps([grammar.as_json(), cases])))
    for case, value in zip(cases, values, strict=True):
        expected = value_of(*case)
        # The last digit of a logarithm or a power may differ.
        assert value == (pytest.approx(expected) if type(expected) is float else expected), case
    assert 0.1 < values.count(None) / len(values) < 0.9


def test_a_reader_works_a_problem_by_keyboard(browser, address):
    generator, part = first_with(lambda part: part.kind == "number" and part.mistakes)
    tab = Tab(browser, DESKTOP, "dark")
    page = tab.open(f"{address}/{page_of(generator.chapter)}.html")
    tab.context.set_offline(True)
    problem = page.locator(f"#problem-{generator.id}")
    entry, verdict = problem.get_by_role("textbox").first, problem.locator(".problem-verdict").first
    for text, said in [
        ("", "Type an answer first."),
        ("about half", "This could not be read."),
        ("123456", "Not quite. Check each step"),
        (f"{part.answer * 100:f}%", "Right."),
        (f"{part.answer * 8:f}/8".replace(".", ","), "Right."),
        (f"x = 1 + {part.answer:f} - 1", "Right."),
        (part.show(part.mistakes[0].value), part.mistakes[0].explanation.split("$")[0]),
    ]:
        entry.fill(text)
        expect(verdict).to_be_empty()
        page.keyboard.press("Enter")
        expect(verdict).to_contain_text(said)

    answer = problem.get_by_text(f"Answer: {part.answer_text}").first
    expect(answer).to_be_hidden()
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(answer).to_be_visible()
    findings = Axe().run(page, context=f"#problem-{generator.id}", options={"preload": False})
    assert not findings.response["violations"], findings.generate_report()

    seen = set()
    for _ in range(IN_THE_BOOK):
        problem.get_by_role("button", name="New numbers").press("Enter")
        page.evaluate(DRAWN)
        seen.add(problem.locator(".problem-instance").text_content())
    assert len(seen) == IN_THE_BOOK
    expect(problem).to_contain_text("You have now seen them all.")
    expect(answer).to_be_hidden()
    page.keyboard.press("Tab")
    expect(entry).to_be_focused()
    expect(entry).to_have_value("")
    assert not tab.outside and not tab.errors


def test_a_reader_taps_a_choice(browser, address):
    generator, part = first_with(lambda part: part.kind == "choice")
    page = Tab(browser, PHONE).open(f"{address}/{page_of(generator.chapter)}.html")
    form = page.locator(f"#problem-{generator.id} form").first
    form.get_by_role("button").tap()
    expect(form).to_contain_text("Choose an answer first.")
    for letter in part.letters:
        form.locator(f"label:has([value={letter}])").tap()
        form.get_by_role("button").tap()
        expect(form).to_contain_text("Right." if letter == part.answer else "Not quite.")


@pytest.mark.parametrize("chapter", range(1, len(CHAPTERS) + 1))
def test_a_notebook_ends_with_the_problems_and_folds_their_answers(site, chapter):
    problems = [practice(each)[0] for each in generators([chapter])]
    cells = nbformat.read(site / f"{page_of(chapter)}.ipynb", as_version=4).cells
    for problem, cell in zip(problems, cells[-len(problems) :], strict=True):
        assert problem.statement in cell.source
        assert ("<img " in cell.source) == bool(problem.figure)
        _, *folded = cell.source.split("<details>")
        for part, text in zip(problem.parts, folded, strict=True):
            assert all(step.text in text.split("</details>")[0] for step in part.steps)
