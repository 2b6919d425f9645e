"""Marking the typed answers of a notebook, from the text of its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

from ensemble_lab._grader.judging.verdict import GENERAL, Diagnosis, Result, Verdict
from ensemble_lab._grader.typed.finding import Answer, Work
from ensemble_lab._grader.typed.form import Form
from ensemble_lab._grader.typed.key import Check, Key
from ensemble_lab._grader.typed.parsing import Value, agree

_WORDS = {
    "not-answered": GENERAL["not-answered"],
    "rounded": "The answer is close, but has fewer decimal places than the question asks for.",
    "percentage": "The answer is 100 times too large. A percentage needs its % sign.",
    "wrong-answer": "No typical mistake gives this answer. Compare your steps with the working.",
}


def mark_parts(
    cells: Sequence[Any], checks: Mapping[str, Check], released: Sequence[Any]
) -> tuple[dict[str, Verdict], dict[str, str]]:
    """By test cell id: the verdicts, and the entry of each part that waits for a marker."""
    work = Work(cells, released)
    verdicts, waiting = {}, {}
    for name, check in checks.items():
        answer = work.answer(check.part, check.form)
        if answer.waits:
            waiting[name] = answer.entry
        else:
            verdicts[name] = verdict_on(answer, check)
    return verdicts, waiting


def verdict_on(answer: Answer, check: Check) -> Verdict:
    """All of a part's points or none. The verdict on a wrong entry gives the answer away."""
    key, form, value = check.key, check.form, answer.value
    assert key and not answer.waits
    accepted = [key.answer, *key.also_accept]
    right = value is not None and any(agree(value, each, key.tolerance) for each in accepted)
    criteria = (Result("answer", "the answer is right", 1.0, right),)
    if right:
        return Verdict(check.part, 1.0, True, criteria, ())
    id, words = _general("not-answered") if value is None else _mistake(value, key, form)
    diagnosis = Diagnosis(
        id,
        words,
        section=None if value is None else key.section,
        detail="" if value is None else form.warning(value),
        expected=form.show(key.answer),
        actual=answer.entry,
        working="\n".join(key.working),
    )
    return Verdict(check.part, 0.0, value is not None, criteria, (diagnosis,))


def _mistake(value: Value, key: Key, form: Form) -> tuple[str, str]:
    """The id and the words of the diagnosis of a wrong value."""
    for number, (result, explanation) in enumerate(key.mistakes, 1):
        if agree(value, result, key.tolerance):
            return f"mistake-{number}", explanation
    if isinstance(value, float) and form.decimals:
        fewer_places = Form(form.decimals - 1)
        if form.decimals > 1 and value and value == float(fewer_places.show(key.answer)):
            return _general("rounded")
        if key.answer and agree(value / 100, key.answer, key.tolerance):
            return _general("percentage")
    return _general("wrong-answer")


def _general(id: str) -> tuple[str, str]:
    return id, _WORDS[id]
