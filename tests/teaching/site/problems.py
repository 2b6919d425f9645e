"""Working a chapter's practice problems in a browser."""

from playwright.sync_api import expect

from ensemble_lab._teaching.problems import generators
from ensemble_lab._teaching.problems.instances import practice

DRAWN = "async () => { await MathJax.startup.promise }"
_ANSWER = """(forms, typed) => forms.map((form, n) => typed[n].map((entry) => {
  form.elements.entry.value = entry;
  form.requestSubmit();
  return form.dataset.state;
}))"""
_TOO_WIDE = "(all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.id)"


def work_the_problems(page, chapter):
    """Ask for new numbers, give right answers and typical wrong ones, and open all the working."""
    expect(page.locator("article h2").last).to_contain_text("Practice problems")
    problems = page.locator("#practice-problems .problem")
    assert problems.count() == len(generators([chapter]))
    problems.locator(".problem-more button").evaluate_all("(all) => all.forEach((b) => b.click())")
    parts = [part for each in generators([chapter]) for part in practice(each)[1].parts]
    typed = [
        [part.answer_text, *(str(mistake.value) for mistake in part.mistakes[:1])]
        for part in parts
        if part.answer is not None
    ]
    states = problems.locator("form").evaluate_all(_ANSWER, typed)
    assert states == [["right", "wrong"][: len(texts)] for texts in typed]
    problems.locator("details").evaluate_all("(all) => all.forEach((d) => d.open = true)")
    page.evaluate(DRAWN)
    assert not problems.locator(".math:not(:has(mjx-container))").count()
    assert not problems.locator("mjx-merror, mjx-mtext[style*=red]").count()
    assert not problems.evaluate_all(_TOO_WIDE)
