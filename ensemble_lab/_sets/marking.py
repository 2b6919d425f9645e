"""Marking the typed answers of a notebook, from the text of its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

from ensemble_lab._entries.form import Form
from ensemble_lab._entries.parsing import Value, agree
from ensemble_lab._judging.verdict import GENERAL, Diagnosis, Result, Verdict
from ensemble_lab._sets.finding import Answer, Work
from ensemble_lab._sets.key import Check, Key

_WORDS = {
    "not-answered": GENERAL["not-answered"],
    "read-by-a-marker": "A marker read this answer, and gave it no points.",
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
    """The verdict on a part that is blank, or that was read with certainty."""
    key = check.key
    assert key and not answer.waits
    if answer.value is None:
        return _verdict(answer.entry, check, _general("not-answered"))
    if any(agree(answer.value, each, key.tolerance) for each in (key.answer, *key.also_accept)):
        return _verdict(answer.entry, check, None)
    return _verdict(answer.entry, check, _mistake(answer.value, key, check.form))


def decided(entry: str, check: Check, right: bool) -> Verdict:
    """The verdict on an entry that waited, once a marker has given or withheld its points."""
    return _verdict(entry, check, None if right else _general("read-by-a-marker"))


def _verdict(entry: str, check: Check, mistake: tuple[str, str] | None) -> Verdict:
    """All of a part's points or none. The verdict on a mistake gives the answer away."""
    assert check.key
    criteria = (Result("answer", "the answer is right", 1.0, mistake is None),)
    if mistake is None:
        return Verdict(check.part, 1.0, True, criteria, ())
    diagnosis = Diagnosis(
        *mistake,
        section=check.key.section if entry else None,
        expected=check.form.show(check.key.answer),
        actual=entry,
        working="\n".join(check.key.working),
    )
    return Verdict(check.part, 0.0, bool(entry), criteria, (diagnosis,))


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
